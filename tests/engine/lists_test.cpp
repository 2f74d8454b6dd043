// Command lists that the driver never writes: unfinished, illegal, or with very large counts.
#include "engine/bench.h"
#include "engine/on_rtl.h"

namespace weft_test {
namespace {

using Words = std::vector<uint32_t>;

constexpr uint32_t kZeros = 0, kLoadList = 0x100000, kComputeList = 0x180000,
                   kRoomyMemory = 0x200000;
constexpr uint32_t kWatchdog = 4096;

template <typename Record>
Words Packed(void (*pack)(const Record *, uint32_t *), size_t length, const Record &record) {
  Words words(length);
  pack(&record, words.data());
  return words;
}

Words operator+(Words first, const Words &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words Load(uint32_t rows, uint32_t columns, uint32_t bytes, bool fill = false) {
  return Packed(weft_pack_load, WEFT_LOAD_WORDS, {0, 0, fill, 0, rows, columns, bytes, kZeros});
}

Words Compute(uint32_t filters, uint32_t blocks, uint32_t rows, uint32_t columns) {
  return Packed(weft_pack_compute, WEFT_COMPUTE_WORDS,
                {WEFT_OPCODE_COMPUTE, 0, 0, 0, filters, 0, blocks, rows, columns, kZeros});
}

Words RawDescriptor(uint32_t address, uint32_t subsets) {
  const uint32_t format = 0x30101;  // version 1, one region, m = 8
  return {format, subsets, address, 8 * subsets};
}

// Keeps `wanted` subsets of a stream of zeros.
Words KeepZeros(uint32_t wanted, uint32_t subsets) {
  return Packed(weft_pack_stream, WEFT_STREAM_WORDS, {WEFT_OPCODE_STREAM, 1, 1, 0, 1, wanted, 1}) +
         RawDescriptor(kZeros, subsets);
}

class Lists : public OnEveryConfiguration {
 protected:
  void SetUp() override {
    const weft_accelerator_design *design = nullptr;
    Must(weft_accelerator_design_of(&options_.hardware, &design, Error()));
    Must(
        weft_accelerator_open(&bench_, design, &options_, memory_.data(), memory_.size(), Error()));
    job_.load_list = kLoadList;
    job_.compute_list = kComputeList;
    job_.plane = 1;
  }

  void TearDown() override { weft_accelerator_close(&bench_); }

  uint32_t Read(uint32_t offset) { return bench_.device.read(&bench_, offset); }

  void Start(const Words &loads, const Words &computes) {
    std::copy(loads.begin(), loads.end(), reinterpret_cast<uint32_t *>(&memory_[kLoadList]));
    std::copy(computes.begin(), computes.end(),
              reinterpret_cast<uint32_t *>(&memory_[kComputeList]));
    job_.load_words = static_cast<uint32_t>(loads.size());
    job_.compute_words = static_cast<uint32_t>(computes.size());
    weft_device_start(&bench_.device, &job_);
  }

  uint32_t Run(const Words &loads, const Words &computes) {
    Start(loads, computes);
    Must(weft_accelerator_run(&bench_, 50'000, Error()));
    EXPECT_TRUE(bench_.wiring.irq);
    return weft_device_finish(&bench_.device);
  }

  uint32_t BusWords(size_t bytes) const { return static_cast<uint32_t>((bytes + bus_ - 1) / bus_); }

  weft_rtl_options options_ = Platform(GetParam());
  uint32_t bus_ = options_.hardware.bus_bytes;
  Bytes memory_ = Bytes(kRoomyMemory);
  weft_accelerator_bench bench_ = {};
  weft_job_record job_ = {};
};
INSTANTIATE_ON_EVERY_CONFIGURATION(Lists);

// The watchdog would give the same result, much later.
TEST_P(Lists, WithAnIllegalCommandEndAtOnce) {
  const std::pair<Words, Words> lists[] = {{Load(0, 1, 1), {}},
                                           {Load(1, 0, 1), {}},
                                           {Load(1, 1, 0), {}},
                                           {{}, {0}},
                                           {{}, {5}},
                                           {{}, {6}},
                                           {{}, {7}},
                                           {{}, Compute(0, 1, 1, 1)},
                                           {{}, Compute(bus_ + 1, 1, 1, 1)},
                                           {{}, Compute(128 + 1, 1, 1, 1)},
                                           {{}, Compute(1, 0, 1, 1)},
                                           {{}, Compute(1, 1, 0, 1)},
                                           {{}, Compute(1, 1, 1, 0)},
                                           {{}, KeepZeros(2, 1)}};
  for (const auto &[loads, computes] : lists) {
    SCOPED_TRACE(::testing::PrintToString(loads + computes));
    EXPECT_EQ(Run(loads, computes), WEFT_RESULT_BAD_COMMAND);
    EXPECT_LT(Read(WEFT_REGISTER_CYCLES), 100U);
  }
}

TEST_P(Lists, HoldAsManyWordsOfABadDescriptorAsItClaims) {
  for (uint32_t count = 0; count < 16; count++) {
    Words descriptor(2 + 3 * count);
    descriptor[0] = count << 12 | count << 8;  // parameters and regions
    EXPECT_EQ(Run({}, Words{WEFT_OPCODE_STREAM, 1} + descriptor), WEFT_STREAM_BAD_DESCRIPTOR);
  }
}

TEST_P(Lists, LoadToTheEndOfASlotAndNoFurther) {
  const uint32_t ones = 0x100, output = 0x200;
  std::fill_n(&memory_[ones], 8, 1);
  job_.in_zero_point = 7;
  job_.out_max = 255;
  // Sums slot 1 onto a bias of 100.
  const Words computes =
      Packed(weft_pack_tap, WEFT_TAP_WORDS, {WEFT_OPCODE_TAP, 0, 1}) +
      Packed(weft_pack_stream, WEFT_STREAM_WORDS, {WEFT_OPCODE_STREAM, 0, 0, 0, 1, 1, 1}) +
      RawDescriptor(ones, 1) +
      Packed(weft_pack_compute, WEFT_COMPUTE_WORDS,
             {WEFT_OPCODE_COMPUTE, 0, 0, 1, 1, 0, 1, 1, 1, output}) +
      Packed(weft_pack_filter, WEFT_FILTER_WORDS, {100, 1U << 30, 1, 0});
  const Words zeros_in_slot_1 =
      Packed(weft_pack_load, WEFT_LOAD_WORDS, {1, 0, 0, 0, 1, 1, 8, kZeros});
  for (uint32_t first = 0; first < 8; first++) {
    const Words fill_slot_0 =
        Packed(weft_pack_load, WEFT_LOAD_WORDS, {0, first, 1, 1, 1, 1, 8 - first, kZeros});
    memory_[output] = 0;
    EXPECT_EQ(Run(zeros_in_slot_1 + fill_slot_0, computes), WEFT_RESULT_OK);
    EXPECT_EQ(memory_[output], 100 - 8 * 7) << "from byte " << first;
  }
}

TEST_P(Lists, ThatEndInsideACommandWaitForTheWatchdog) {
  const Words stream = KeepZeros(1, 1);
  const std::pair<Words, Words> lists[] = {{{0}, {}},
                                           {{}, {stream[0]}},
                                           {{}, {stream.begin(), stream.end() - 1}},
                                           {{}, Compute(1, 1, 1, 1)}};
  for (const auto &[loads, computes] : lists) {
    SCOPED_TRACE(::testing::PrintToString(loads + computes));
    EXPECT_EQ(Run(loads, computes), WEFT_RESULT_BAD_COMMAND);
    const uint32_t cycles = Read(WEFT_REGISTER_CYCLES);
    EXPECT_GT(cycles, kWatchdog);
    EXPECT_LT(cycles, kWatchdog + 100);
  }
}

// A word that is read, and then ends the job at once, takes as long as one that leaves it waiting.
TEST_P(Lists, WaitExactlyAsLongAsTheWatchdogAllows) {
  EXPECT_EQ(Run({}, {0}), WEFT_RESULT_BAD_COMMAND);
  const uint32_t at_once = Read(WEFT_REGISTER_CYCLES);
  EXPECT_EQ(Run({}, {WEFT_OPCODE_STREAM}), WEFT_RESULT_BAD_COMMAND);
  EXPECT_EQ(Read(WEFT_REGISTER_CYCLES) - at_once, kWatchdog - 2);
}

TEST_P(Lists, ThatWorkWithoutTheBusKeepTheWatchdogAway) {
  EXPECT_EQ(Run(Load(1, kWatchdog + 100, 1, true), {}), WEFT_RESULT_OK);
  const Words filters = Packed(weft_pack_depthwise, WEFT_DEPTHWISE_WORDS,
                               {WEFT_OPCODE_DEPTHWISE, 128, 40, 1, 1, 0, 0});
  EXPECT_EQ(Run({}, KeepZeros(5, 5) + filters), WEFT_RESULT_OK);
  EXPECT_GT(Read(WEFT_REGISTER_CYCLES), 128U * 40);
}

TEST_P(Lists, LoadLongRectanglesToTheirEnds) {
  job_.in_column_step = job_.in_row_step = bus_;
  const uint32_t list = BusWords(4 * WEFT_LOAD_WORDS), count = 0x1fff;
  for (const Words &load : {Load(count, 1, 1), Load(1, count, 1), Load(1, 1, count * bus_)}) {
    EXPECT_EQ(Run(load, {}), WEFT_RESULT_OK);
    EXPECT_EQ(Read(WEFT_REGISTER_READ_BEATS), list + count);
  }
}

TEST_P(Lists, OfManyWordsAreReadOnce) {
  Words loads;
  while (loads.size() < 17'000) {
    loads = std::move(loads) + Load(1, 1, 1, true);
  }
  EXPECT_EQ(Run(loads, Words(loads.size(), WEFT_OPCODE_TAP)), WEFT_RESULT_OK);
  EXPECT_EQ(Read(WEFT_REGISTER_READ_BEATS), 2 * BusWords(4 * loads.size()));
}

}  // namespace
}  // namespace weft_test
