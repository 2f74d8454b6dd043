#include "weft/twin.h"

#include "engine/cases.h"
#include "firmware.h"

namespace weft_test {
namespace {

// The twin with a memory, and firmware to drive it.
class Board {
 public:
  explicit Board(const weft_hardware &hardware) {
    const auto read = [](void *self, uint32_t address, uint8_t *bytes, uint32_t count) {
      const Bytes &memory = static_cast<Board *>(self)->memory_;
      return size_t{address} + count <= memory.size() &&
             std::memcpy(bytes, &memory[address], count) != nullptr;
    };
    const auto write = [](void *self, uint32_t address, const uint8_t *bytes, uint32_t count) {
      Bytes &memory = static_cast<Board *>(self)->memory_;
      return size_t{address} + count <= memory.size() &&
             std::memcpy(&memory[address], bytes, count) != nullptr;
    };
    weft_twin *twin = nullptr;
    Must(weft_twin_create(&hardware, {read, write, this}, &twin, Error()));
    twin_.reset(twin);
  }

  void ExpectGolden(const weft_conv &shape, weft_random *random) {
    SCOPED_TRACE(Describe(shape));
    Graph graph = SyntheticGraph(shape, random);
    Prune(&graph, 0.25 * weft_random_range(random, 0, 3), 8);
    const Image image = CompressWith(graph, weft_random_range(random, 0, WEFT_SCHEME_COUNT - 1));
    const Bytes input = RandomInput(graph, random);
    const Bytes expected = Infer(graph, GoldenEngine(graph, image).get(), input);
    std::copy_n(image.bytes, image.size, memory_.begin());
    const auto execute = [](void *twin) {
      uint64_t cycles = 0;
      Must(weft_twin_execute(static_cast<weft_twin *>(twin), &cycles, Error()));
      weft_twin_complete(static_cast<weft_twin *>(twin), cycles);
    };
    const firmware_board board = {weft_twin_device(twin_.get()), execute, memory_.data(),
                                  memory_.size()};
    Bytes output(expected.size());
    Must(firmware_run_layer(&board, &graph.layers[0].conv, &image, 0, input.data(), output.data(),
                            Error()));
    ASSERT_EQ(output, expected);
  }

 private:
  Bytes memory_ = Bytes(size_t{8} << 20);
  std::unique_ptr<weft_twin, void (*)(weft_twin *)> twin_{nullptr, weft_twin_free};
};

TEST(Twin, ComputesAnyLayerInEveryConfiguration) {
  for (const char *config : {"small", "base", "wide"}) {
    weft_hardware hardware = Platform(config).hardware;
    hardware.schemes = WEFT_ALL_SCHEMES;
    Board board(hardware);
    for (uint64_t seed = 0; seed < 60; seed++) {
      SCOPED_TRACE(std::string(config) + ", seed " + std::to_string(seed));
      weft_random random = {seed};
      board.ExpectGolden(weft_random_conv(&random, 14, 40), &random);
    }
    weft_random random = {1};
    for (const weft_conv &conv : AwkwardLayers()) {
      board.ExpectGolden(conv, &random);
    }
  }
}

}  // namespace
}  // namespace weft_test
