#include <algorithm>
#include <cmath>

#include "support/network.h"

namespace weft_test {
namespace {

using ::testing::ElementsAre;

std::vector<int64_t> InEachMode(int32_t value, weft_multiplier multiplier) {
  return {weft_rescale(value, multiplier, WEFT_ROUND_DOUBLE),
          weft_rescale(value, multiplier, WEFT_ROUND_SINGLE),
          weft_rescale(value, multiplier, WEFT_ROUND_EVEN)};
}

TEST(Rescale, DoubleRoundingDiffersFromSingle) {
  EXPECT_THAT(InEachMode(7984, {1583594044, -9}), ElementsAre(12, 11, 11));
}

TEST(Rescale, EachModeBreaksTiesItsOwnWay) {
  const weft_multiplier quarter = weft_multiplier_from(0.25);
  EXPECT_THAT(InEachMode(2, quarter), ElementsAre(1, 1, 0));
  EXPECT_THAT(InEachMode(6, quarter), ElementsAre(2, 2, 2));
  EXPECT_THAT(InEachMode(-2, quarter), ElementsAre(-1, 0, 0));
  EXPECT_THAT(InEachMode(-6, quarter), ElementsAre(-2, -1, -2));
  EXPECT_THAT(InEachMode(-1, weft_multiplier_from(0.5)), ElementsAre(0, 0, 0));
}

TEST(Rescale, HandlesTheEndsOfItsRanges) {
  EXPECT_THAT(InEachMode(INT32_MIN, {INT32_MAX, -31}), ElementsAre(-1, -1, -1));
  EXPECT_THAT(InEachMode(4, {1 << 30, 30}), ElementsAre(0, int64_t{1} << 31, int64_t{1} << 31));
  EXPECT_EQ(weft_multiplier_from(0).mantissa, 0);
  EXPECT_EQ(weft_multiplier_from(1e-12).mantissa, 0);
  const weft_multiplier one = weft_multiplier_from(1 - 1e-12);
  EXPECT_EQ(one.mantissa, 1 << 30);
  EXPECT_EQ(one.shift, 1);
}

TEST(Conv, ComputesAWorkedExampleWithPadding) {
  weft_conv conv = weft_square_conv(2, 1, 1, 3, 1, false);
  weft_filter filter = {100, weft_multiplier_from(0.5), 0};
  conv.filters = &filter;
  conv.in_zero_point = 1;
  conv.out_zero_point = 0;
  conv.out_max = 85;
  const Bytes weights = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const Bytes input = {2, 3, 4, 5};
  Bytes output(4);
  std::vector<int32_t> sums(4);
  weft_conv_golden(&conv, weights.data(), input.data(), output.data(), sums.data());
  EXPECT_THAT(sums, ElementsAre(177, 167, 147, 137));
  EXPECT_THAT(output, ElementsAre(85, 84, 74, 69));
  EXPECT_EQ(weft_conv_macs(&conv), 36U);
}

// Scatters each input to the outputs that it reaches, where the model gathers.
std::vector<double> ScatteredSums(const weft_conv &c, const uint8_t *weights, const Bytes &input) {
  const auto reached = [](const weft_axis &axis, int at, int tap) {
    const int offset = at + axis.pad - tap * axis.dilation;
    const bool hit = offset >= 0 && offset % axis.stride == 0 && offset / axis.stride < axis.output;
    return hit ? offset / axis.stride : -1;
  };
  const int taps = c.y.kernel * c.x.kernel;
  const int fan_out = c.depthwise ? c.out_channels / c.in_channels : c.out_channels;
  std::vector<double> sums(weft_conv_outputs(&c));
  for (int i = 0; i < static_cast<int>(input.size()); i++) {
    const int channel = i % c.in_channels;
    const int pixel = i / c.in_channels;
    const double a = weft_element(c.activation_type, input.data(), i) - c.in_zero_point;
    for (int tap = 0; tap < taps; tap++) {
      const int y = reached(c.y, pixel / c.x.input % c.y.input, tap / c.x.kernel);
      const int x = reached(c.x, pixel % c.x.input, tap % c.x.kernel);
      const int image = pixel / c.x.input / c.y.input;
      for (int k = 0; y >= 0 && x >= 0 && k < fan_out; k++) {
        const int f = c.depthwise ? channel * fan_out + k : k;
        const int w =
            c.depthwise ? tap * c.out_channels + f : (f * taps + tap) * c.in_channels + channel;
        sums[((image * c.y.output + y) * c.x.output + x) * c.out_channels + f] +=
            a * (weft_element(c.weight_type, weights, w) - c.filters[f].zero_point);
      }
    }
  }
  return sums;
}

TEST(Conv, AnyShapeFromCompressedWeightsAgreesWithRealArithmetic) {
  size_t outputs = 0;
  size_t clamped = 0;
  for (uint64_t seed = 0; seed < 300; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    const Graph graph = SyntheticGraph(weft_random_conv(&random, 9, 12), &random);
    const weft_conv &conv = graph.layers[0].conv;
    const Image image = Compress(graph);
    const Bytes input = RandomInput(graph, &random);
    const Bytes output = Infer(graph, GoldenEngine(graph, image).get(), input);
    const std::vector<double> sums = ScatteredSums(conv, graph.weights[0].values, input);
    for (size_t i = 0; i < sums.size(); i++, outputs++) {
      const weft_filter &filter = conv.filters[i % conv.out_channels];
      const double scale = std::ldexp(filter.multiplier.mantissa, filter.multiplier.shift - 31);
      const double real = (sums[i] + filter.bias) * scale + conv.out_zero_point;
      const double expected = std::clamp<double>(real, conv.out_min, conv.out_max);
      clamped += expected != real;
      ASSERT_NEAR(weft_element(conv.activation_type, output.data(), i), expected, 0.5 + scale) << i;
    }
  }
  EXPECT_LT(clamped, outputs / 2) << "clamped outputs would hide wrong sums";
}

}  // namespace
}  // namespace weft_test
