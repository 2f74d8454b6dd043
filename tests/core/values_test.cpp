// Small facts of the core: what scales cost, names, and the settings that are refused.
#include <cmath>

#include "core/builder.h"
#include "support/network.h"
#include "weft/hardware.h"
#include "weft/sparsity.h"

namespace weft_test {
namespace {

TEST(Scales, PerFilterCostLessWhenEqual) {
  Builder builder;
  const weft_weights *weights = builder.OnlyWeights({2, {3, 4}});
  EXPECT_EQ(weft_row_blocks(weights), 0U);
  EXPECT_EQ(weft_weights_scale_bytes(weights), 4U);
  std::fill_n(weights->zero_points, 3, 5);
  EXPECT_EQ(weft_weights_scale_bytes(weights), 4U + 1);
  weights->zero_points[2] = 6;
  weights->scales[2] = 2;
  EXPECT_EQ(weft_weights_scale_bytes(weights), 3U * 4 + 3);
}

TEST(Scales, PerBlockCostTwoBytesIfTheyFitSixteenBits) {
  for (const bool zero_points : {false, true}) {
    Builder builder;
    weft_weights *weights = builder.OnlyWeights({2, {1, 5}});
    weights->bits = 4;
    Must(weft_weights_add_blocks(weights, 2, zero_points, Error()));
    const std::pair<float, uint64_t> cases[] = {
        {0x1.02p100F, 2}, {0x1.004p0F, 2}, {0x1.004p16F, 4}, {0x1.002p0F, 4}};
    for (const auto &[scale, bytes] : cases) {
      weights->block_scales[2] = scale;
      EXPECT_EQ(weft_weights_scale_bytes(weights), 3 * bytes + (zero_points ? 2 : 0)) << scale;
      EXPECT_EQ(weft_weights_real(weights, 0, 4), scale);
    }
  }
}

TEST(WeightTensors, AreEqualOnlyIfEveryFieldIs) {
  using Change = void (*)(weft_weights *);
  const Change changes[] = {
      [](weft_weights *w) { w->type = WEFT_UINT8; }, [](weft_weights *w) { w->bits = 4; },
      [](weft_weights *w) { w->depthwise = true; },  [](weft_weights *w) { w->shape.rank = 1; },
      [](weft_weights *w) { w->values[3] = 2; },     [](weft_weights *w) { w->scales[1] = 2; },
      [](weft_weights *w) { w->zero_points[1] = 2; }};
  for (const Change change : changes) {
    Builder builder;
    builder.Ones({2, {2, 2}});
    builder.Ones({2, {2, 2}});
    weft_weights *pair = builder.graph.weights;
    EXPECT_TRUE(weft_weights_equal(&pair[0], &pair[1]));
    change(&pair[1]);
    EXPECT_FALSE(weft_weights_equal(&pair[0], &pair[1]));
  }
}

TEST(Elements, OfFloat16IncludeInfinityAndNan) {
  const uint16_t bits[] = {0x7bff, 0xfc00, 0x7e00};
  EXPECT_EQ(weft_element(WEFT_FLOAT16, bits, 0), 65504);
  EXPECT_EQ(weft_element(WEFT_FLOAT16, bits, 1), -INFINITY);
  EXPECT_TRUE(std::isnan(weft_element(WEFT_FLOAT16, bits, 2)));
}

TEST(Elements, OfASeededFloatInputFillZeroToOne) {
  std::vector<float> values(1000, -1);
  const weft_tensor tensor = {nullptr, WEFT_FLOAT32, {1, {1000}}};
  weft_random random = {1};
  weft_random_tensor(&random, &tensor, values.data());
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  EXPECT_THAT(*least, ::testing::AllOf(::testing::Ge(0), ::testing::Lt(0.01)));
  EXPECT_THAT(*most, ::testing::AllOf(::testing::Gt(0.99), ::testing::Lt(1)));
}

TEST(Names, ThatAreUnknownAreSaidToBe) {
  EXPECT_STREQ(weft_scheme_name(WEFT_SCHEME_CLASS_OFFSET), "class-offset");
  EXPECT_STREQ(weft_scheme_name(15), "unknown");
  EXPECT_STREQ(weft_stream_status_name(static_cast<weft_stream_status>(6)), "unknown");
  weft_hardware hardware;
  weft_memory_timing memory;
  EXPECT_FAILS(weft_hardware_named("huge", &hardware, Error()), WEFT_ERR_ARGUMENT, "'huge'");
  EXPECT_EQ(weft_memory_named("LPDDR4", &memory, Error()), WEFT_OK);
  EXPECT_STREQ(memory.name, "lpddr4");
  EXPECT_FAILS(weft_memory_named("sram2", &memory, Error()), WEFT_ERR_ARGUMENT, "'sram2'");
  EXPECT_FAILS(weft_memory_named("tape\x7f", &memory, Error()), WEFT_ERR_ARGUMENT, "'tape?'");
}

TEST(Settings, ThatMeanNothingAreRefused) {
  Builder builder;
  builder.Ones({2, {1, 8}});
  const std::pair<weft_codec, const char *> codecs[] = {{{0, 8, 3}, "set of schemes 0x0"},
                                                        {{8, 8, 3}, "set of schemes 0x8"},
                                                        {{1, 8, 5}, "3 or 4 bits, not 5"}};
  for (const auto &[codec, cause] : codecs) {
    Image image;
    EXPECT_FAILS(
        weft_image_build(builder.graph.weights, 1, &codec, 1, weft_encode, &image, Error()),
        WEFT_ERR_ARGUMENT, cause);
  }
  for (const weft_group group : {weft_group{0, 8}, {1, 0}}) {
    const weft_pruning pruning = {0.5, group};
    EXPECT_FAILS(weft_prune(builder.graph.weights, 1, &pruning, nullptr, nullptr, Error()),
                 WEFT_ERR_ARGUMENT, "at least one weight");
  }
}

}  // namespace
}  // namespace weft_test
