// The host's layers with weights against the golden datapath.
#include "kernels/tiers.h"

namespace weft_test {
namespace {

TEST_ON_EVERY_TIER(HostConv);

TEST_P(HostConv, RandomLayers) {
  ForSeeds(600, [](weft_random *random) {
    const bool deep = weft_random_percent(random, 25);
    ExpectGoldenOutput(
        SyntheticGraph(weft_random_conv(random, deep ? 5 : 14, deep ? 150 : 20), random), random);
  });
}

TEST_P(HostConv, EveryWidthAroundTheTiles) {
  weft_random random = {1};
  for (int32_t channels = 1; channels <= 130; channels++) {
    SCOPED_TRACE(channels);
    const int32_t size = 1 + channels % 11, stride = 1 + channels % 3 / 2;
    ExpectGoldenOutput(SyntheticGraph(weft_square_conv(size, 5, channels, 1, 1, false), &random),
                       &random);
    ExpectGoldenOutput(
        SyntheticGraph(weft_square_conv(size, channels, channels, 3, stride, true), &random),
        &random);
  }
}

TEST_P(HostConv, ImagesOfSeveralBands) {
  weft_random random = {2};
  for (const weft_conv &conv :
       {weft_square_conv(101, 3, 8, 3, 2, false), weft_square_conv(61, 9, 4, 1, 1, false),
        weft_square_conv(75, 7, 1, 3, 1, false), weft_square_conv(47, 24, 24, 3, 1, true),
        weft_square_conv(45, 70, 70, 3, 2, true), weft_square_conv(3, 600, 600, 3, 1, true)}) {
    ExpectGoldenOutput(SyntheticGraph(conv, &random), &random);
  }
}

// As after a ReLU, padding is the lowest value, so that kernel rows over it are skipped.
TEST_P(HostConv, PaddingThatAddsNothing) {
  ForSeeds(150, [](weft_random *random) {
    weft_conv conv = weft_random_conv(random, 12, 6);
    const int32_t lowest = conv.activation_type == WEFT_INT8 ? -128 : 0;
    conv.in_zero_point = lowest + (weft_random_percent(random, 70) ? 0 : 128);
    ExpectGoldenOutput(SyntheticGraph(conv, random), random);
  });
}

// Multipliers that tie often, vanish or overflow, and sums that wrap.
void MakeExtreme(weft_filter *filter, weft_random *random) {
  const int32_t mantissas[] = {
      0, 1, 3 << 20, 1 << 30, 5 << 28, INT32_MAX, filter->multiplier.mantissa};
  filter->multiplier.mantissa = mantissas[weft_random_range(random, 0, 6)];
  if (weft_random_percent(random, 30)) {
    filter->multiplier.shift = weft_random_range(random, -31, 30);
  }
  if (weft_random_percent(random, 30)) {
    filter->bias = weft_random_range(random, INT32_MIN, INT32_MAX);
  }
}

TEST_P(HostConv, ExtremeFilterTables) {
  ForSeeds(400, [](weft_random *random) {
    const Graph graph = SyntheticGraph(weft_random_conv(random, 8, 6), random);
    const weft_conv &conv = graph.layers[0].conv;
    const int32_t percent = weft_random_range(random, 0, 100);
    for (int32_t f = 0; f < conv.out_channels; f++) {
      if (weft_random_percent(random, percent)) {
        MakeExtreme(&conv.filters[f], random);
      }
    }
    ExpectGoldenOutput(graph, random);
  });
}

// With a weight of 1 the sums are the inputs, so that every rounding boundary is crossed.
TEST_P(HostConv, RoundsEverySmallSumExactly) {
  ForSeeds(300, [](weft_random *random) {
    weft_conv conv = weft_square_conv(32, 1, 3, 1, 1, weft_random_percent(random, 50));
    conv.rounding = static_cast<weft_rounding>(weft_random_range(random, 0, 2));
    conv.out_zero_point = weft_random_range(random, -20, 20);
    conv.out_min = weft_random_percent(random, 50) ? conv.out_zero_point : -128;
    const Graph graph = SyntheticGraph(conv, random);
    for (size_t f = 0; f < 3; f++) {
      graph.weights[0].values[f] = 1;
      graph.layers[0].conv.filters[f] = {
          0,
          {weft_random_percent(random, 50) ? weft_random_range(random, 4, 7) << 28
                                           : weft_random_range(random, 1 << 30, INT32_MAX),
           weft_random_range(random, -4, 1)}};
    }
    ExpectGoldenOutput(graph, random);
  });
}

TEST_P(HostConv, NineBitOperandsAndEmptyWeights) {
  ForSeeds(200, [](weft_random *random) {
    const Graph graph = SyntheticGraph(weft_random_conv(random, 6, 12), random);
    const weft_conv &conv = graph.layers[0].conv;
    const weft_weights &weights = graph.weights[0];
    const int32_t low = conv.weight_type == WEFT_INT8 ? -128 : 0;
    const int32_t zero_point = low + 255 * weft_random_range(random, 0, 1);
    for (int32_t f = 0; f < conv.out_channels; f++) {
      conv.filters[f].zero_point = weights.zero_points[f] = zero_point;
    }
    const int32_t percent = 33 * weft_random_range(random, 0, 3);
    for (size_t i = 0; i < weft_weights_count(&weights); i++) {
      const bool far = weft_random_percent(random, percent);
      weights.values[i] = static_cast<uint8_t>(far ? 2 * low + 255 - zero_point : zero_point);
    }
    ExpectGoldenOutput(graph, random);
  });
}

TEST_P(HostConv, DilationFarBeyondTheImage) {
  weft_random random = {3};
  weft_conv conv = weft_square_conv(4, 2, 2, 3, 1, false);
  conv.y.dilation = conv.x.dilation = conv.y.pad = conv.x.pad = 1 << 20;
  ExpectGoldenOutput(SyntheticGraph(conv, &random), &random);
}

TEST_P(HostConv, RefusesADamagedImage) {
  weft_random random = {4};
  const Graph graph = SyntheticGraph(weft_square_conv(4, 8, 8, 3, 1, false), &random);
  const Image image = Compress(graph);
  image.streams[0].regions[0].bytes--;
  weft_engine *engine = nullptr;
  EXPECT_FAILS(weft_host_create(&graph, &image, &engine, Error()), WEFT_ERR_FORMAT, "truncated");
  EXPECT_EQ(engine, nullptr);
}

}  // namespace
}  // namespace weft_test
