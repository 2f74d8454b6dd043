#include <cfloat>
#include <cmath>

#include "sources/sources.h"
#include "weft/sparsity.h"

namespace weft_test {
namespace {

Weights Quantised(const Floats &reals, int rows, const weft_quantisation &quantisation,
                  bool depthwise = false) {
  const weft_shape shape = {2, {rows, static_cast<int32_t>(reals.size()) / rows}};
  Weights weights;
  Must(weft_weights_init(&weights, "w", WEFT_INT8, &shape, depthwise, Error()));
  Must(weft_quantise(reals.data(), &quantisation, &weights, Error()));
  return weights;
}

Dims Levels(const weft_weights &weights) {
  const auto *first = reinterpret_cast<const int8_t *>(weights.values);
  return {first, first + weft_weights_count(&weights)};
}

TEST(Quantise, IsSymmetricAndRoundsTiesToEven) {
  const Floats reals = {7, 0.5, 1.5, -2.5, 0, 0, 0, 0, -14, 3, 5, 1};
  const Weights filters = Quantised(reals, 3, {4, WEFT_PER_CHANNEL, 0});
  EXPECT_EQ(Levels(filters), (Dims{7, 0, 2, -2, 0, 0, 0, 0, -7, 2, 2, 0}));
  EXPECT_EQ(Floats(filters.scales, filters.scales + 3), (Floats{1, 1, 2}));
  EXPECT_EQ(weft_weights_raw_bytes(&filters), 6);
  EXPECT_EQ(weft_weights_scale_bytes(&filters), 12);
  const Weights whole = Quantised(reals, 3, {4, WEFT_PER_TENSOR, 0});
  EXPECT_EQ(Levels(whole), (Dims{4, 0, 1, -1, 0, 0, 0, 0, -7, 2, 2, 0}));
  EXPECT_EQ(weft_weights_scale_bytes(&whole), 4);
  const Weights blocks = Quantised({1, -1, 0.25, 8, -3, 0, 5, 5}, 2, {2, WEFT_PER_BLOCK, 3});
  EXPECT_EQ(Levels(blocks), (Dims{1, -1, 0, 1, -1, 0, 1, 1}));
  EXPECT_EQ(Floats(blocks.block_scales, blocks.block_scales + 4), (Floats{1, 8, 5, 5}));
  EXPECT_EQ(weft_weights_scale_bytes(&blocks), 8);
}

// The elements that share a scale have the same number.
size_t Share(const weft_weights &weights, weft_granularity per, size_t i) {
  const size_t row = i / weights.columns, column = i % weights.columns;
  if (per == WEFT_PER_TENSOR || weights.depthwise) {
    return per == WEFT_PER_TENSOR ? 0 : column;
  }
  return per == WEFT_PER_CHANNEL ? row : row * weft_row_blocks(&weights) + column / weights.block;
}

TEST(Quantise, AgreesWithPlainArithmeticAtAnyMagnitude) {
  for (uint64_t seed = 0; seed < 300; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    const int rows = weft_random_range(&random, 1, 4);
    Floats reals =
        Random({rows, weft_random_range(&random, 1, 150)}, -(1 << 24) + 1, (1 << 24) - 1, seed)
            .values;
    const int exponent = seed % 4 == 0 ? 104 : weft_random_range(&random, -160, 104);
    for (float &real : reals) {
      real = std::ldexp(real, exponent);
    }
    const weft_quantisation how = {static_cast<uint32_t>(2 + seed % 7),
                                   static_cast<weft_granularity>(seed % 3),
                                   seed % 2 == 0 ? 32U : 7U};
    const Weights weights = Quantised(reals, rows, how, seed % 5 == 0);
    std::map<size_t, float> largest;
    for (size_t i = 0; i < reals.size(); i++) {
      float &magnitude = largest[Share(weights, how.per, i)];
      magnitude = std::max(magnitude, std::fabs(reals[i]));
    }
    const int top = (1 << (how.bits - 1)) - 1;
    const Dims levels = Levels(weights);
    for (size_t i = 0; i < reals.size(); i++) {
      const size_t share = Share(weights, how.per, i);
      const float exact =
          largest[share] == 0 ? 1 : std::max(largest[share] / static_cast<float>(top), FLT_MIN);
      const float scale = (weights.block > 0 ? weights.block_scales : weights.scales)[share];
      ASSERT_NEAR(scale, exact, weights.block > 0 ? exact / 128 : 0);
      ASSERT_EQ(levels[i], std::nearbyint(reals[i] / scale));
      ASSERT_LE(std::abs(levels[i]), top);
    }
  }
}

TEST(Quantise, NamesNanAndInfinity) {
  for (const weft_granularity per : {WEFT_PER_CHANNEL, WEFT_PER_TENSOR, WEFT_PER_BLOCK}) {
    for (const bool depthwise : {false, true}) {
      EXPECT_THROW(Quantised({1, 2, NAN, 3}, 2, {8, per, 2}, depthwise), std::runtime_error);
      EXPECT_THAT(Error()->message, ::testing::HasSubstr("'w' holds NaN"));
      EXPECT_THROW(Quantised({1, -INFINITY}, 1, {8, per, 2}, depthwise), std::runtime_error);
      EXPECT_THAT(Error()->message, ::testing::HasSubstr("infinity"));
    }
  }
}

TEST(Quantise, PruningSeesBlockScales) {
  Weights weights = Quantised({100, 50, 1, 1}, 1, {8, WEFT_PER_BLOCK, 2});
  const weft_pruning pruning = {0.5, {1, 1}, WEFT_SALIENCY_MAX, false};
  Must(weft_prune(&weights, 1, &pruning, nullptr, nullptr, Error()));
  EXPECT_EQ(Levels(weights), (Dims{127, 63, 0, 0}));
}

}  // namespace
}  // namespace weft_test
