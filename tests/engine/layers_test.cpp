// The accelerator against the golden model, and the cycle model against the accelerator.
#include <cmath>

#include "engine/on_rtl.h"
#include "support/reference.h"

namespace weft_test {
namespace {

using Layers = OnEveryConfiguration;
INSTANTIATE_ON_EVERY_CONFIGURATION(Layers);

void CheckSeeded(const weft_conv &conv, const weft_rtl_options &options, weft_random *random) {
  SCOPED_TRACE("seed " + std::to_string(options.seed) + ": " + Describe(conv));
  Graph graph = SyntheticGraph(conv, random);
  const double sparsity = std::max(weft_random_range(random, -5, 10), 0) / 10.0;
  Prune(&graph, sparsity, 1U << weft_random_range(random, 2, 6));
  unsigned scheme = weft_random_range(random, 0, WEFT_SCHEME_COUNT - 1);
  while ((options.hardware.schemes & WEFT_SCHEME_BIT(scheme)) == 0) {
    scheme--;
  }
  const Image image = CompressWith(graph, scheme);
  ASSERT_NO_THROW(RunAndCheck(graph, image, options));
}

TEST_P(Layers, RandomOnesAreExactUnderStalls) {
  for (uint64_t seed = 1; seed <= Seeds(120) && !HasFailure(); seed++) {
    weft_random random = {seed};
    const uint32_t stalls = seed % 2 == 0 ? 0 : weft_random_range(&random, 1, 80);
    weft_rtl_options options = Platform(GetParam(), "sram", stalls, seed);
    options.memory.latency = weft_random_range(&random, 1, 40);
    CheckSeeded(weft_random_conv(&random, seed % 4 == 0 ? 40 : 12, seed % 4 == 1 ? 80 : 20),
                options, &random);
  }
}

TEST_P(Layers, ThoseLargerThanTheBuffersAreExact) {
  uint64_t seed = 0;
  for (uint64_t round = 0; round < Seeds(1); round++) {
    for (const weft_conv &conv : AwkwardLayers()) {
      weft_random random = {++seed};
      CheckSeeded(conv, Platform(GetParam(), "sram", seed % 2 * 20, seed), &random);
    }
  }
}

TEST_P(Layers, AreModelledOnEveryMemory) {
  const char *const memories[] = {"sram", "lpddr4", "flash"};
  for (uint64_t seed = 1; seed <= Seeds(18); seed++) {
    weft_random random = {seed << 32};
    const bool slow = seed % 3 == 2;
    CheckSeeded(weft_random_conv(&random, slow ? 14 : 32, slow ? 32 : 96),
                Platform(GetParam(), memories[seed % 3], 0, seed), &random);
  }
}

TEST_P(Layers, WaitForHundredsOfOpenWrites) {
  weft_random random = {1};
  const Graph graph = SyntheticGraph(FullyConnected(600, 1, 16), &random);
  weft_rtl_options options = Platform(GetParam(), "sram", 1);
  options.memory.latency = 1000;
  RunAndCheck(graph, CompressWith(graph, WEFT_SCHEME_RAW), options);
}

// A lost cycle changes no result, and hides in the cycle model's tolerance. Update these figures
// when a change to the RTL or the driver is meant to move them.
TEST(Cycles, AreExactlyTheseOnSmall) {
  const struct {
    weft_conv conv;
    double sparsity;
    uint64_t from_sram, from_lpddr4;
  } cases[] = {{weft_square_conv(6, 8, 11, 3, 1, false), 0.75, 502, 562},
               {weft_square_conv(7, 3, 5, 3, 2, false), 0, 888, 1223},
               {weft_square_conv(6, 12, 12, 3, 1, true), 0.5, 606, 655},
               {FullyConnected(70, 2, 27), 0, 1302, 1350},
               {FullyConnected(40, 700, 2), 0.9, 3964, 4092},
               {FullyConnected(9, 2300, 3), 0.5, 4645, 4746}};
  for (const auto &[conv, sparsity, from_sram, from_lpddr4] : cases) {
    SCOPED_TRACE(Describe(conv));
    weft_random random = {1};
    Graph graph = SyntheticGraph(conv, &random);
    Prune(&graph, sparsity, 8);
    const Image image = CompressWith(graph, WEFT_SCHEME_HEADER_BODY);
    EXPECT_EQ(RunAndCheck(graph, image, Platform("small", "sram"))[0].cycles, from_sram);
    EXPECT_EQ(RunAndCheck(graph, image, Platform("small", "lpddr4"))[0].cycles, from_lpddr4);
  }
}

// A small mantissa brings the product so near a tie that its low bits decide.
void MakeTieCloser(weft_random *random, weft_filter *filter) {
  const int32_t bits = weft_random_range(random, 1, 31);
  const int32_t mantissa = weft_random_range(random, 1 << 30, INT32_MAX) >> (31 - bits);
  const int32_t right = bits + weft_random_range(random, 0, 23);
  const double tie = std::ldexp(weft_random_range(random, -100, 99) + 0.5, right);
  filter->bias = static_cast<int32_t>(tie / mantissa) + weft_random_range(random, -1, 1);
  filter->multiplier = {mantissa, 31 - right};
}

TEST_P(Layers, RoundTiesAndExtremesInEveryMode) {
  const auto requantiser_lanes = static_cast<int32_t>(Platform(GetParam()).hardware.macs / 32);
  for (const weft_rounding rounding : {WEFT_ROUND_DOUBLE, WEFT_ROUND_SINGLE, WEFT_ROUND_EVEN}) {
    weft_random random = {rounding};
    weft_conv conv = FullyConnected(requantiser_lanes, 1, 6000);
    conv.rounding = rounding;
    Graph graph = SyntheticGraph(conv, &random);
    Prune(&graph, 1, 1);
    for (int32_t f = 0; f < conv.out_channels; f++) {
      weft_random_rounding(&random, &graph.layers[0].conv.filters[f]);
      if (f % 2 == 1) {
        MakeTieCloser(&random, &graph.layers[0].conv.filters[f]);
      }
    }
    graph.layers[0].conv.filters[0] = {7984, {1583594044, -9}, 0};
    graph.layers[0].conv.filters[1] = {INT32_MIN, {INT32_MAX, -31}, 0};
    graph.layers[0].conv.filters[2] = {INT32_MAX, {INT32_MAX, 30}, 0};
    RunAndCheck(graph, CompressWith(graph, WEFT_SCHEME_HEADER_BODY), Platform(GetParam()));
  }
}

// Operands of 255 and -255, for long enough that the sums wrap.
TEST_P(Layers, TakeTheLargestProducts) {
  weft_random random = {1};
  weft_conv conv = FullyConnected(2, 34000, 2);
  conv.activation_type = conv.weight_type = WEFT_UINT8;
  conv.out_zero_point = 128;
  conv.out_min = 0;
  conv.out_max = 255;
  for (const int32_t zero_point : {0, 255}) {
    conv.in_zero_point = zero_point;
    Graph graph = SyntheticGraph(conv, &random);
    for (int32_t filter = 0; filter < 2; filter++) {
      graph.weights[0].zero_points[filter] = 255 * filter;
      graph.layers[0].conv.filters[filter] = {0, {1 << 30, -23}, 255 * filter};
      std::fill_n(graph.weights[0].values + filter * conv.in_channels, conv.in_channels,
                  255 - 255 * filter);
    }
    const Image image = CompressWith(graph, WEFT_SCHEME_HEADER_BODY);
    Bytes input(weft_conv_inputs(&conv), 255);
    std::fill_n(input.begin(), conv.in_channels, 0);
    EXPECT_EQ(Infer(graph, RtlEngine(graph, image, Platform(GetParam())).get(), input),
              Expected(graph, image, input));
  }
}

TEST_P(Layers, ReportTheBytesThatRawWeightsWouldTake) {
  for (const weft_conv &conv :
       {weft_square_conv(40, 24, 9, 3, 1, false), weft_square_conv(4, 1100, 1100, 3, 1, true),
        FullyConnected(3, 300001, 2)}) {
    weft_random random = {1};
    const Graph graph = SyntheticGraph(conv, &random);
    const weft_rtl_options options = Platform(GetParam());
    EXPECT_EQ(
        Predict(graph, CompressWith(graph, WEFT_SCHEME_COUNT - 1), options)[0].raw_weight_bytes,
        RunAndCheck(graph, CompressWith(graph, WEFT_SCHEME_RAW), options)[0].weight_bytes);
  }
}

// One row of each model under stalls; WEFT_SEEDS runs every row, without stalls too.
TEST_P(Layers, OfThePublicModelsGiveTheRecordedResults) {
  SKIP_WITHOUT_SHARED();
  const bool all = Seeds(1) > 1;
  for (const std::string &model : ReferenceModels()) {
    for (const uint32_t stalls : {25, 0}) {
      if (all || stalls > 0) {
        const weft_rtl_options options = Platform(GetParam(), "sram", stalls);
        const auto factory = [&](const weft_graph &graph, const weft_image &image) {
          return RtlEngine(graph, image, options);
        };
        ReferenceCheck(model, factory, CodecFor(options)).ExpectRecordedRows(all ? INT32_MAX : 1);
      }
    }
  }
}

}  // namespace
}  // namespace weft_test
