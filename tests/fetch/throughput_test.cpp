// Cycles and bytes are exact, so the rates are tests.
#include "fetch/registers.h"
#include "fetch/rig.h"

namespace weft_test {
namespace {

constexpr uint32_t kLatency = 100;

// Uniform deltas of `bits` bits, with groups of 16 pruned at random.
Deltas Pruned(Rig &rig, size_t beats, int bits, int pruned_percent) {
  Deltas deltas(beats * rig.hardware.lanes);
  bool pruned = false;
  for (size_t i = 0; i < deltas.size(); i++) {
    pruned = i % 16 == 0 ? weft_random_percent(&rig.random, pruned_percent) : pruned;
    deltas[i] = static_cast<int8_t>(pruned ? 0 : rig.Pick(-128, 127) >> (8 - bits));
  }
  return deltas;
}

// The share of the lower of the decode rate and the bus rate, start-up included.
double Efficiency(Rig &rig, const weft_descriptor &stream, double bytes_per_cycle) {
  Must(rig.Run({stream}));
  const double bus_cycles = static_cast<double>(weft_region_bytes(&stream)) / bytes_per_cycle;
  return std::max(static_cast<double>(rig.result.beats), bus_cycles) /
         static_cast<double>(rig.result.cycles);
}

class ThroughputTest : public ::testing::TestWithParam<NamedDesign> {};

TEST_P(ThroughputTest, IsTheNamedConfiguration) {
  const Rig rig(*GetParam().design, Latency(1));
  weft_hardware named;
  Must(weft_hardware_named(GetParam().name, &named, Error()));
  EXPECT_EQ(rig.hardware.lanes, named.lanes);
  EXPECT_EQ(rig.hardware.bus_bytes, named.bus_bytes);
  EXPECT_EQ(rig.hardware.subset_size, named.subset_size);
  EXPECT_EQ(rig.hardware.header_bits, named.header_bits);
  EXPECT_EQ(rig.hardware.schemes, named.schemes);
}

TEST_P(ThroughputTest, LongStreamsReachTheLowerOfDecodeAndBusRate) {
  constexpr size_t kBeats = 8192;
  for (const auto &[scheme, bits, pruned] :
       {std::tuple{WEFT_SCHEME_RAW, 8, 0}, std::tuple{WEFT_SCHEME_HEADER_BODY, 8, 0},
        std::tuple{WEFT_SCHEME_HEADER_BODY, 8, 5}, std::tuple{WEFT_SCHEME_HEADER_BODY, 8, 55},
        std::tuple{WEFT_SCHEME_HEADER_BODY, 4, 0}, std::tuple{WEFT_SCHEME_HEADER_BODY, 8, 100}}) {
    Rig rig(*GetParam().design, Latency(kLatency, 140 * kBeats));
    const weft_descriptor stream = rig.Store(Pruned(rig, kBeats, bits, pruned), scheme, 3);
    EXPECT_GE(Efficiency(rig, stream, rig.hardware.bus_bytes), 0.965)
        << weft_scheme_name(scheme) << ", " << bits << " bits, " << pruned << "% pruned";
  }
}

// Every layer at its least and its most, and mixtures on either side of the bus rate.
TEST_P(ThroughputTest, ClassOffsetReachesThatRateOnAnyData) {
  constexpr uint32_t kBeats = 8192;
  const struct {
    uint8_t group_log2;
    bool masked;
    uint8_t class_bits, narrowest, widest;
    int32_t group_percent, mask_percent;
  } cases[] = {{3, false, 0, 0, 0, 0, 0},     {3, true, 4, 0, 0, 100, 100},
               {3, true, 4, 7, 7, 100, 100},  {0, false, 4, 4, 4, 100, 100},
               {0, false, 4, 0, 7, 100, 100}, {0, false, 0, 7, 7, 100, 100},
               {0, true, 4, 0, 7, 100, 50},   {0, true, 3, 0, 0, 100, 100},
               {4, false, 4, 2, 6, 50, 100},  {5, true, 3, 3, 5, 95, 95}};
  for (size_t i = 0; i < std::size(cases); i++) {
    Rig rig(*GetParam().design, Latency(kLatency, 200 * kBeats));
    weft_class_format format = {cases[i].group_log2, cases[i].masked, cases[i].class_bits};
    for (uint8_t &width : format.widths) {
      width = static_cast<uint8_t>(rig.Pick(cases[i].narrowest, cases[i].widest));
    }
    const weft_descriptor stream =
        rig.Store(MakeClassStream(&rig.random, format, 8, kBeats * rig.hardware.lanes / 8,
                                  cases[i].group_percent, cases[i].mask_percent));
    EXPECT_GE(Efficiency(rig, stream, rig.hardware.bus_bytes), 0.95) << "case " << i;
  }
}

TEST_P(ThroughputTest, KeepsASlowMemoryBusy) {
  weft_fetch_options options = Latency(kLatency, 1 << 18);
  options.memory.timing.bytes_per_cycle = 2.5;
  Rig rig(*GetParam().design, options);
  const size_t beats = (1 << 17) / rig.hardware.lanes;
  const weft_descriptor stream = rig.Store(Pruned(rig, beats, 8, 25), WEFT_SCHEME_HEADER_BODY);
  EXPECT_NEAR(Efficiency(rig, stream, 2.5), 0.995, 0.005);
}

TEST_P(ThroughputTest, StartsAFixedTimeAfterTheMemoryAnswers) {
  // Enabling and six words take 14 cycles on APB, and the queue 2 more.
  constexpr uint64_t kRegisters = 16, kCore = 9;
  for (const uint32_t latency : {3, 100}) {
    Rig rig(*GetParam().design, Latency(latency));
    Must(rig.Run({rig.Store(Pruned(rig, 1, 1, 0), WEFT_SCHEME_HEADER_BODY)}));
    uint32_t cycles = 0;
    Must(weft_fetch_bench_read(rig.bench, WEFT_FETCH_CYCLES, &cycles, Error()));
    EXPECT_EQ(cycles, latency + kCore);
    EXPECT_EQ(rig.result.cycles, latency + kRegisters + kCore);
  }
}

// APB takes 14 cycles to queue a descriptor and read its status.
TEST_P(ThroughputTest, StreamsFollowWithoutAGap) {
  weft_fetch_options options = Latency(kLatency, 1 << 20);
  options.hold_output = 2 * kLatency;
  Rig rig(*GetParam().design, options);
  Descriptors streams;
  for (int i = 0; i < 300; i++) {
    Deltas deltas = Pruned(rig, rig.Pick(14, 20), 3, 30);
    deltas.resize(deltas.size() - rig.Pick(0, 15) * 8 % rig.hardware.lanes);
    streams.push_back(rig.Store(deltas, WEFT_SCHEME_HEADER_BODY, rig.Pick(0, 63)));
  }
  Must(rig.Run(streams));
  EXPECT_EQ(rig.result.output_cycles, rig.result.beats);
}

TEST_P(ThroughputTest, PrefetchedStreamsOfOneBeatFollowWithoutAGap) {
  weft_fetch_options options = Latency(kLatency);
  options.hold_output = 1000;
  Rig rig(*GetParam().design, options);
  Descriptors streams;
  for (int i = 0; i < 32; i++) {
    const weft_scheme scheme = static_cast<weft_scheme>(i % 3);
    streams.push_back(rig.Store(Pruned(rig, 1, 8, 0), scheme, rig.Pick(0, 63)));
  }
  Must(rig.Run(streams));
  EXPECT_EQ(rig.result.output_cycles, 32);
}

INSTANTIATE_TEST_SUITE_P(Fetch, ThroughputTest,
                         ::testing::Values(NamedDesign{"small", &weft_fetch_small},
                                           NamedDesign{"base", &weft_fetch_base},
                                           NamedDesign{"wide", &weft_fetch_wide}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace weft_test
