// A layer's files are all that the accelerator needs: load them, replay the writes, and compare.
#include "engine/bench.h"
#include "fetch/registers.h"
#include "vectors/sets.h"

namespace weft_test {
namespace {

TEST(Jobs, RunOnTheAccelerator) {
  for (const char *config : {"small", "base"}) {
    const Set set(
        {"--random", "24", "--kind", "layer", "--form", "bin", "--stack", "--config", config});
    weft_rtl_options options = {};
    Must(weft_hardware_named(config, &options.hardware, Error()));
    Must(weft_memory_named("sram", &options.memory, Error()));
    const weft_accelerator_design *design = nullptr;
    Must(weft_accelerator_design_of(&options.hardware, &design, Error()));
    Bytes memory(1 << 22);
    Owned<weft_accelerator_bench, weft_accelerator_close> bench;
    Must(weft_accelerator_open(&bench, design, &options, memory.data(), memory.size(), Error()));

    for (size_t i = 0; i < set.Count(); i++) {
      const auto place = [&](const char *stage) {
        return &memory.at(set.Integer(i, {"stages", stage, "address"}));
      };
      for (const char *stage : {"image", "input", "loads", "commands"}) {
        const Bytes bytes = set.Values<uint8_t>(i, stage);
        std::copy(bytes.begin(), bytes.end(), place(stage));
      }
      const auto writes = set.Values<uint32_t>(i, "job");
      for (size_t w = 0; w < writes.size(); w += 2) {
        bench.device.write(bench.device.context, writes[w], writes[w + 1]);
      }
      Must(weft_accelerator_run(&bench, 1'000'000, Error()));
      ASSERT_EQ(weft_device_finish(&bench.device), WEFT_RESULT_OK) << set.Name(i);
      const Bytes outputs = set.Values<uint8_t>(i, "outputs");
      ASSERT_TRUE(std::equal(outputs.begin(), outputs.end(), place("outputs"))) << set.Name(i);
    }
  }
}

TEST(Jobs, AddressTheFetchUnitsRegisters) {
  const Set set({"--random", "1", "--form", "bin"});
  std::vector<uint32_t> expected = {WEFT_FETCH_CONTROL, WEFT_FETCH_ENABLE};
  for (const uint32_t word : set.Values<uint32_t>(0, "descriptor")) {
    expected.insert(expected.end(), {WEFT_FETCH_DESCRIPTOR, word});
  }
  EXPECT_EQ(set.Values<uint32_t>(0, "registers"), expected);
}

}  // namespace
}  // namespace weft_test
