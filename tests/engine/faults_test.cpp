// The accelerator as firmware sees it: registers, odd addresses, faults, and the job after a fault.
#include <numeric>

#include "engine/bench.h"
#include "engine/on_rtl.h"

namespace weft_test {
namespace {

constexpr uint32_t kLoads = 0x10000, kComputes = 0x20000, kInput = 0x30003, kOutput = 0x40005;
constexpr uint32_t kMemoryBytes = 0x50000;
constexpr uint64_t kPatience = 1'000'000;

class Device : public OnEveryConfiguration {
 protected:
  void SetUp() override {
    const weft_rtl_options options = Platform(GetParam(), "lpddr4", 20);
    const weft_accelerator_design *design = nullptr;
    Must(weft_accelerator_design_of(&options.hardware, &design, Error()));
    Must(weft_accelerator_open(&bench_, design, &options, memory_.data(), memory_.size(), Error()));
    Prepare();
  }

  void TearDown() override { weft_accelerator_close(&bench_); }

  uint32_t *Words(uint32_t address) { return reinterpret_cast<uint32_t *>(&memory_[address]); }
  uint32_t Read(uint32_t offset) { return bench_.device.read(&bench_, offset); }

  // Undoes any damage.
  void Prepare() {
    std::fill(memory_.begin(), memory_.end(), 0);
    std::copy_n(image_.bytes, image_.size, memory_.begin());
    std::copy(input_.begin(), input_.end(), &memory_[kInput]);
    weft_axi_memory_fail(bench_.wiring.memory, 0, 0);
    weft_geometry geometry;
    Must(weft_device_geometry(&bench_.device, &geometry, Error()));
    weft_plan_layer(&geometry, &graph_.layers[0].conv, &plan_);
    const weft_job job = {&plan_, kInput, kOutput, image_.streams, weft_image_memory(&image_)};
    weft_list loads = {Words(kLoads), 0x4000, kLoads};
    weft_list computes = {Words(kComputes), 0x4000, kComputes};
    Must(weft_job_write(&job, &loads, &computes, &registers_, Error()));
  }

  // The first STREAM follows the nine TAPs.
  uint32_t *Stream() { return Words(kComputes) + 9 * WEFT_TAP_WORDS; }

  uint32_t Finish() {
    Must(weft_accelerator_run(&bench_, kPatience, Error()));
    EXPECT_TRUE(bench_.wiring.irq);
    EXPECT_TRUE(weft_device_done(&bench_.device));
    const uint32_t result = weft_device_finish(&bench_.device);
    EXPECT_FALSE(weft_device_done(&bench_.device));
    EXPECT_FALSE(bench_.wiring.irq);
    return result;
  }

  uint32_t RunJob() {
    weft_device_start(&bench_.device, &registers_);
    return Finish();
  }

  void ExpectAGoodJob() {
    Prepare();
    EXPECT_EQ(RunJob(), WEFT_RESULT_OK);
    EXPECT_TRUE(std::equal(expected_.begin(), expected_.end(), &memory_[kOutput]));
    EXPECT_EQ(memory_[kOutput - 1], 0);
    EXPECT_EQ(memory_[kOutput + expected_.size()], 0);
  }

  void ExpectFault(uint32_t result) {
    EXPECT_STREQ(weft_result_name(RunJob()), weft_result_name(result));
    ExpectAGoodJob();
  }

  weft_random random_ = {1};
  Graph graph_ = SyntheticGraph(weft_square_conv(9, 16, 70, 3, 1, false), &random_);
  Image image_ = CompressWith(graph_, WEFT_SCHEME_HEADER_BODY);
  Bytes input_ = RandomInput(graph_, &random_);
  Bytes expected_ = Expected(graph_, image_, input_);
  Bytes memory_ = Bytes(kMemoryBytes);
  weft_accelerator_bench bench_ = {};
  weft_plan plan_ = {};
  weft_job_record registers_ = {};
};
INSTANTIATE_ON_EVERY_CONFIGURATION(Device);

TEST_P(Device, HasTheSizesThatTheCycleModelAssumes) {
  const weft_plan plan = Plan(Platform(GetParam()).hardware, graph_.layers[0].conv);
  EXPECT_EQ(std::memcmp(&plan.geometry, &plan_.geometry, sizeof plan.geometry), 0);
}

TEST_P(Device, CountsWhatTheBenchCounts) {
  weft_device_start(&bench_.device, &registers_);
  const uint64_t start = bench_.wiring.cycle;
  EXPECT_EQ(Read(WEFT_REGISTER_STATUS), 1U);
  bench_.device.write(&bench_, WEFT_REGISTER_JOB, 0);
  EXPECT_EQ(Read(WEFT_REGISTER_JOB), kLoads) << "the job's registers are locked while it runs";
  Must(weft_accelerator_run(&bench_, kPatience, Error()));
  const uint64_t cycles = bench_.wiring.cycle - start - 1;
  EXPECT_EQ(Read(WEFT_REGISTER_CYCLES), cycles);

  const weft_axi_traffic &traffic = *weft_axi_memory_traffic(bench_.wiring.memory);
  const uint64_t bus = plan_.geometry.group_filters;
  const auto sum = [](const uint64_t *bytes, int ids) {
    return std::accumulate(bytes, bytes + ids, uint64_t{0});
  };
  EXPECT_EQ(Read(WEFT_REGISTER_WEIGHT_BEATS) * bus, sum(traffic.read, 8));
  EXPECT_EQ(Read(WEFT_REGISTER_READ_BEATS) * bus, sum(traffic.read, WEFT_AXI_IDS));
  EXPECT_EQ(Read(WEFT_REGISTER_WRITE_BEATS) * bus, sum(traffic.written, WEFT_AXI_IDS));
}

TEST_P(Device, SpendsNoMacCycleOnAnEmptySubset) {
  ExpectAGoodJob();
  const uint32_t dense = Read(WEFT_REGISTER_MAC_CYCLES);
  for (size_t i = 0; i < weft_weights_count(graph_.weights); i++) {
    graph_.weights[0].values[i] = i / 8 % 3 == 0 ? 1 : 0;
  }
  const Image pruned = CompressWith(graph_, WEFT_SCHEME_HEADER_BODY);
  std::copy_n(pruned.bytes, pruned.size, memory_.begin());
  const weft_job job = {&plan_, kInput, kOutput, pruned.streams};
  weft_list loads = {Words(kLoads), 0x4000, kLoads};
  weft_list computes = {Words(kComputes), 0x4000, kComputes};
  Must(weft_job_write(&job, &loads, &computes, &registers_, Error()));
  EXPECT_EQ(RunJob(), WEFT_RESULT_OK);
  EXPECT_EQ(Read(WEFT_REGISTER_MAC_CYCLES) * 3, dense);
}

TEST_P(Device, ReportsEveryBusErrorAndRecovers) {
  const std::pair<uint32_t, uint32_t> cases[] = {
      {kLoads, WEFT_RESULT_READ_ERROR},
      {kComputes + 4 * registers_.compute_words - 1, WEFT_RESULT_READ_ERROR},
      {kInput + 700, WEFT_RESULT_READ_ERROR},
      {0, WEFT_STREAM_BUS_ERROR},
      {image_.size - 1, WEFT_STREAM_BUS_ERROR},
      {kOutput, WEFT_RESULT_WRITE_ERROR},
      {kOutput + expected_.size() - 1, WEFT_RESULT_WRITE_ERROR}};
  for (const auto &[address, result] : cases) {
    SCOPED_TRACE(address);
    weft_axi_memory_fail(bench_.wiring.memory, address, 1);
    ExpectFault(result);
  }
}

TEST_P(Device, ReportsEveryBadStreamAndRecovers) {
  uint32_t *descriptor = Stream() + WEFT_STREAM_WORDS;
  descriptor[0] ^= 2;
  ExpectFault(WEFT_STREAM_BAD_DESCRIPTOR);
  descriptor[5] -= 1000;
  ExpectFault(WEFT_STREAM_TRUNCATED);
  descriptor[5] += 1000;
  ExpectFault(WEFT_STREAM_TRAILING);
}

TEST_P(Device, ReportsEveryBadDescriptorOfJunkAndRecovers) {
  for (int i = 0; i < 30; i++) {
    uint32_t *words = Stream() + WEFT_STREAM_WORDS;
    weft_random_fill(&random_, words, WEFT_MAX_DESCRIPTOR_WORDS * sizeof *words);
    words[0] |= 2;  // no version
    weft_descriptor junk;
    const size_t length = weft_descriptor_unpack(words, WEFT_MAX_DESCRIPTOR_WORDS, &junk);
    registers_.compute_words = static_cast<uint32_t>(words + length - Words(kComputes));
    EXPECT_EQ(RunJob(), WEFT_STREAM_BAD_DESCRIPTOR) << length << " words";
  }
  ExpectAGoodJob();
}

TEST_P(Device, ReportsEveryBadCommandAndRecovers) {
  Words(kComputes)[3] = 0;
  ExpectFault(WEFT_RESULT_BAD_COMMAND);
  Words(kLoads)[1] = 0;
  ExpectFault(WEFT_RESULT_BAD_COMMAND);
  Stream()[1] += 5;  // more filters than the stream has
  ExpectFault(WEFT_RESULT_BAD_COMMAND);
  Stream()[1] -= 1;  // fewer than the COMPUTEs wait for
  ExpectFault(WEFT_RESULT_BAD_COMMAND);
  registers_.load_words = 0;
  ExpectFault(WEFT_RESULT_BAD_COMMAND);
  registers_.compute_words -= 1;
  ExpectFault(WEFT_RESULT_BAD_COMMAND);
}

// Rows of 2^20 bytes once counted as empty, and the second row then asked for a burst of 255 beats
// across a 4 KiB boundary. They run off the end of the memory.
TEST_P(Device, KeepsTheBusRulesOnARowOfAMebibyte) {
  constexpr uint32_t kPixelBytes = 0x10000, kColumns = 16, kRows = 2;
  Words(kLoads)[0] = 0;
  Words(kLoads)[1] = kColumns << 16 | kRows;
  Words(kLoads)[2] = kPixelBytes;
  Words(kLoads)[3] = kMemoryBytes - 0x1c0 + 1;
  registers_.in_column_step = kPixelBytes;
  registers_.in_row_step = UINT32_MAX;
  ExpectFault(WEFT_RESULT_READ_ERROR);
}

TEST_P(Device, StopsAtAnyMomentAndRecovers) {
  for (const uint64_t cycles : {0, 60, 150, 300, 1000}) {
    weft_device_start(&bench_.device, &registers_);
    Must(weft_accelerator_run(&bench_, cycles, Error()));
    weft_device_stop(&bench_.device);
    EXPECT_EQ(Finish(), WEFT_RESULT_ABORTED);
    ExpectAGoodJob();
  }
}

TEST(RtlEngine, NamesTheWeightThatTheDesignGetsWrong) {
  weft_random random = {1};
  const Graph graph = SyntheticGraph(FullyConnected(1, 64, 4), &random);
  const Image image = CompressWith(graph, WEFT_SCHEME_RAW);
  const Engine engine = RtlEngine(graph, image, Platform("base"));
  // The engine has taken its expectations; now the design is sent one byte further on.
  image.streams[0].regions[0].address++;
  const Tensors tensors = CreateTensors(graph);
  EXPECT_EQ(weft_walk(&graph, engine.get(), tensors.get(), Error()), WEFT_ERR_MISMATCH);
  EXPECT_THAT(
      std::string(Error()->message),
      ::testing::MatchesRegex("layer 0 .layer.: .*cycle [0-9]+: weight 0: expected .*, actual .*"));
}

TEST(RtlEngine, RefusesWhatItWasNotBuiltFor) {
  weft_random random = {1};
  const Graph graph = SyntheticGraph(FullyConnected(1, 64, 4), &random);
  weft_rtl_options options = Platform("base");
  weft_engine *engine = nullptr;
  const uint32_t header_body = WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY);
  const Image other_m = Compress(graph, {header_body, 16, 3});
  EXPECT_FAILS(weft_rtl_create(&graph, &other_m, &options, &engine, Error()), WEFT_ERR_UNSUPPORTED,
               "subsets of 16");
  const Image other_h = Compress(graph, {header_body, 8, 4});
  EXPECT_FAILS(weft_rtl_create(&graph, &other_h, &options, &engine, Error()), WEFT_ERR_UNSUPPORTED,
               "cannot decode");
  Image image = CompressFor(graph, options);
  image.layout.interleave = 2;
  EXPECT_FAILS(weft_rtl_create(&graph, &image, &options, &engine, Error()), WEFT_ERR_UNSUPPORTED,
               "interleaved");
  options.hardware.macs *= 2;
  EXPECT_FAILS(weft_rtl_create(&graph, &image, &options, &engine, Error()), WEFT_ERR_UNSUPPORTED,
               "other figures");
}

}  // namespace
}  // namespace weft_test
