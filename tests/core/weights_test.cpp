#include <numeric>

#include "support/network.h"

namespace weft_test {
namespace {

using ::testing::ElementsAre;

Weights Counting(weft_dtype type, weft_shape shape, bool depthwise) {
  Weights weights;
  Must(weft_weights_init(&weights, "w", type, &shape, depthwise, Error()));
  std::iota(weights.values, weights.values + weft_weights_count(&weights), uint8_t{1});
  return weights;
}

std::vector<int8_t> Deltas(const weft_weights &weights, weft_layout layout) {
  std::vector<int8_t> deltas(weft_positions(&weights, layout), 99);
  weft_weights_to_deltas(&weights, layout, deltas.data());
  return deltas;
}

TEST(StreamOrder, PadsEachFilter) {
  EXPECT_THAT(Deltas(Counting(WEFT_INT8, {4, {2, 1, 3, 1}}, false), {4, 1}),
              ElementsAre(1, 2, 3, 0, 4, 5, 6, 0));
}

TEST(StreamOrder, PadsEachDepthwiseTapAndSubtractsItsFiltersZeroPoints) {
  Weights weights = Counting(WEFT_INT8, {4, {1, 1, 2, 3}}, true);
  weights.zero_points[1] = 10;
  EXPECT_THAT(Deltas(weights, {4, 1}), ElementsAre(1, -8, 3, 0, 4, -5, 6, 0));
}

TEST(StreamOrder, DeltasWrap) {
  Weights weights = Counting(WEFT_UINT8, {2, {1, 2}}, false);
  weights.zero_points[0] = 200;
  EXPECT_THAT(Deltas(weights, {4, 1}), ElementsAre(57, 58, 0, 0));
}

TEST(StreamOrder, InterleavedSubsetsTakeEveryKthWeight) {
  EXPECT_THAT(Deltas(Counting(WEFT_INT8, {1, {17}}, false), {4, 3}),
              ElementsAre(1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12, 13, 15, 17, 0, 14, 16, 0, 0));
}

TEST(Image, RestoresAnyTensorInAnyLayout) {
  for (uint64_t seed = 0; seed < 200; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    const Graph graph = SyntheticGraph(weft_random_conv(&random, 1, 20), &random);
    const weft_weights &weights = graph.weights[0];
    const weft_codec codec = {WEFT_ALL_SCHEMES, 4U << seed % 3, 3};
    Image image;
    Must(weft_image_build(&weights, 1, &codec, seed % 4, weft_encode, &image, Error()));
    Bytes restored(weft_weights_count(&weights));
    Must(weft_image_restore(&image, 0, &weights, weft_decode, restored.data(), Error()));
    ASSERT_EQ(restored, Bytes(weights.values, weights.values + restored.size()));
  }
}

TEST(Limits, AreCheckedBeforeAllocating) {
  Weights weights;
  const auto init = [&](weft_shape shape) {
    return weft_weights_init(&weights, "w", WEFT_INT8, &shape, false, Error());
  };
  EXPECT_FAILS(init({4, {INT32_MAX, INT32_MAX, INT32_MAX, 9}}), WEFT_ERR_LIMIT, "past the limit");
  EXPECT_FAILS(init({2, {1 << 26, 1}}), WEFT_ERR_LIMIT, "padding included");
  EXPECT_FAILS(init({2, {3, 0}}), WEFT_ERR_FORMAT, "empty");
}

TEST(Messages, StayOnOneLine) {
  weft_error_set(Error(), "name '%s'", "a\nb\x1b");
  weft_error_prefix(Error(), "layer %d", 3);
  EXPECT_STREQ(Error()->message, "layer 3: name 'a?b?'");
}

}  // namespace
}  // namespace weft_test
