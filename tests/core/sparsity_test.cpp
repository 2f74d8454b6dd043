#include "weft/sparsity.h"

#include <algorithm>
#include <numeric>

#include "support/network.h"

namespace weft_test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

Weights Matrix(int32_t rows, const std::vector<int> &values, weft_dtype type = WEFT_INT8) {
  const weft_shape shape = {2, {rows, static_cast<int32_t>(values.size()) / rows}};
  Weights weights;
  Must(weft_weights_init(&weights, "w", type, &shape, false, Error()));
  std::copy(values.begin(), values.end(), weights.values);
  return weights;
}

Bytes Values(const weft_weights &weights) {
  return {weights.values, weights.values + weft_weights_count(&weights)};
}

std::vector<double> Reduce(const weft_weights &weights, weft_group group, weft_saliency saliency) {
  std::vector<double> reduced(weft_group_count(&weights, group));
  weft_reduce(&weights, group, saliency, reduced.data());
  return reduced;
}

void Prune(weft_weights *weights, size_t count, const weft_pruning &pruning) {
  Must(weft_prune(weights, count, &pruning, nullptr, nullptr, Error()));
}

TEST(Saliency, IsTheMaximumOrTheMeanMagnitude) {
  const Weights weights = Matrix(1, {1, -7, 2, 2, 3, -3});
  EXPECT_THAT(Reduce(weights, {1, 4}, WEFT_SALIENCY_MAX), ElementsAre(7, 3));
  EXPECT_THAT(Reduce(weights, {1, 4}, WEFT_SALIENCY_MEAN), ElementsAre(3, 3));
}

TEST(Saliency, IsMeasuredOnRealValues) {
  Weights weights = Matrix(2, {0, 200, 210, 190}, WEFT_UINT8);
  weights.zero_points[0] = weights.zero_points[1] = 200;
  weights.scales[0] = 0.5;
  weights.scales[1] = 4;
  EXPECT_THAT(Reduce(weights, {1, 2}, WEFT_SALIENCY_MAX), ElementsAre(100, 40));
  weights.depthwise = true;
  EXPECT_THAT(Reduce(weights, {2, 1}, WEFT_SALIENCY_MAX), ElementsAre(100, 40));
}

TEST(Threshold, FloorOfSparsityTimesGroupsFall) {
  EXPECT_EQ(weft_groups_to_prune(0.5, 7), 3U);
  EXPECT_EQ(weft_groups_to_prune(1, 7), 7U);
  for (size_t percent = 0; percent <= 100; percent++) {
    for (size_t groups = 1; groups <= 1000; groups++) {
      ASSERT_EQ(weft_groups_to_prune(static_cast<double>(percent) / 100, groups),
                percent * groups / 100);
    }
  }
}

TEST(Threshold, TiesFallInIndexOrder) {
  for (uint64_t seed = 0; seed < 200; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    std::vector<double> reduced(weft_random_range(&random, 1, 100));
    for (double &saliency : reduced) {
      saliency = weft_random_range(&random, 0, 1 << seed % 12) * 0.37;
    }
    const size_t prune = weft_random_range(&random, 0, static_cast<int32_t>(reduced.size()));
    std::vector<size_t> order(reduced.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return reduced[a] < reduced[b]; });
    Bytes mask(reduced.size());
    weft_reduced_mask(reduced.data(), reduced.size(), prune, mask.data());
    for (size_t rank = 0; rank < order.size(); rank++) {
      ASSERT_EQ(mask[order[rank]], rank >= prune);
    }
  }
}

TEST(Mask, UpsamplesToTheNearestNeighbour) {
  const Weights weights = Matrix(3, std::vector<int>(9));
  const Bytes reduced_mask = {1, 0, 0, 1};
  Bytes mask(9);
  weft_expand_mask(&weights, {2, 2}, reduced_mask.data(), mask.data());
  EXPECT_THAT(mask, ElementsAre(1, 1, 0, 1, 1, 0, 0, 0, 1));
}

TEST(Mask, EachWeightIsInExactlyOneGroup) {
  const Weights weights = Matrix(5, std::vector<int>(5 * 19));
  for (const weft_group group :
       {weft_group{1, 1}, {1, 8}, {1, 16}, {2, 4}, {4, 4}, {2, 2}, {9, 99}}) {
    std::vector<int> memberships(weft_weights_count(&weights));
    for (size_t g = 0; g < weft_group_count(&weights, group); g++) {
      Bytes only(weft_group_count(&weights, group));
      only[g] = 1;
      Bytes mask(memberships.size());
      weft_expand_mask(&weights, group, only.data(), mask.data());
      std::transform(mask.begin(), mask.end(), memberships.begin(), memberships.begin(),
                     std::plus<>());
    }
    EXPECT_THAT(memberships, Each(1)) << group.rows << "x" << group.columns;
  }
}

TEST(Mask, APrunedWeightIsItsZeroPoint) {
  Weights weights = Matrix(2, {9, 130, 131, 250}, WEFT_UINT8);
  weights.zero_points[0] = 128;
  weights.zero_points[1] = 133;
  Prune(&weights, 1, {0.5, {1, 1}});
  EXPECT_THAT(Values(weights), ElementsAre(9, 128, 133, 250));
}

TEST(Prune, TakesOneThresholdPerTensorOrOneForAll) {
  for (const bool global : {false, true}) {
    const Weights large = Matrix(1, {50, 60});
    const Weights small = Matrix(1, {2, 1});
    weft_weights both[] = {large, small};
    Prune(both, 2, {0.5, {1, 1}, WEFT_SALIENCY_MAX, global});
    EXPECT_EQ(Values(large), (global ? Bytes{50, 60} : Bytes{0, 60}));
    EXPECT_EQ(Values(small), (global ? Bytes{0, 0} : Bytes{2, 0}));
  }
}

TEST(Prune, APrunedGroupIsWholeEmptySubsets) {
  for (const uint32_t m : {4, 8, 16}) {
    for (const uint32_t subsets_per_group : {1, 2, 3}) {
      for (const uint32_t interleave : {1U, subsets_per_group}) {
        weft_random random = {m};
        std::vector<int> values(4 * 96);
        std::generate(values.begin(), values.end(),
                      [&] { return weft_random_range(&random, 65, 127); });
        Weights weights = Matrix(4, values);
        Prune(&weights, 1, {0.75, {1, m * subsets_per_group}});
        const weft_codec codec = {WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY), m, 3};
        Image image;
        Must(weft_image_build(&weights, 1, &codec, interleave, weft_encode, &image, Error()));
        EXPECT_EQ(image.streams[0].regions[1].bytes, values.size() / 4)
            << "m " << m << ", n/m " << subsets_per_group << ", interleave " << interleave;
      }
    }
  }
}

TEST(Prune, HandsOutTheMaskThatItApplied) {
  Weights weights = Matrix(1, {0, 9, 1, 1});
  const weft_pruning pruning = {0.5, {1, 2}};
  Bytes seen;
  const auto keep = [](void *context, size_t, const uint8_t *mask) {
    static_cast<Bytes *>(context)->assign(mask, mask + 4);
  };
  Must(weft_prune(&weights, 1, &pruning, keep, &seen, Error()));
  EXPECT_THAT(seen, ElementsAre(1, 1, 0, 0));
}

// Three tensors of many bands: plain, depthwise, and with a scale per block.
std::vector<Weights> LargeTensors(int largest_level, bool scaled) {
  weft_random random = {7};
  std::vector<Weights> tensors(3);
  for (size_t t = 0; t < tensors.size(); t++) {
    weft_weights &weights = tensors[t];
    const weft_shape shape = {2, {301, 333}};
    Must(weft_weights_init(&weights, "w", WEFT_INT8, &shape, t == 1, Error()));
    if (t == 2) {
      Must(weft_weights_add_blocks(&weights, 32, true, Error()));
    }
    std::generate_n(weights.values, weft_weights_count(&weights),
                    [&] { return weft_random_range(&random, -largest_level, largest_level); });
    const size_t scales =
        t == 2 ? weights.rows * weft_row_blocks(&weights) : weft_weights_filters(&weights);
    for (size_t i = 0; i < scales; i++) {
      const int step = scaled ? static_cast<int>(weft_random_range(&random, 0, 99)) : 0;
      (t == 2 ? weights.block_scales : weights.scales)[i] = 1 + static_cast<float>(step) / 100;
      if (t == 2) {
        weights.block_zero_points[i] = static_cast<int8_t>(step);
      } else {
        weights.zero_points[i] = step % 3;
      }
    }
  }
  return tensors;
}

void ExpectTheStepsOnWholeTensors(const std::vector<Weights> &owned, const weft_pruning &pruning) {
  std::vector<weft_weights> tensors(owned.begin(), owned.end());
  std::vector<double> reduced;
  for (const weft_weights &weights : tensors) {
    const std::vector<double> part = Reduce(weights, pruning.group, pruning.saliency);
    reduced.insert(reduced.end(), part.begin(), part.end());
  }
  Bytes kept(reduced.size());
  const size_t share = reduced.size() / tensors.size();
  const size_t step = pruning.global ? reduced.size() : share;
  for (size_t first = 0; first < reduced.size(); first += step) {
    weft_reduced_mask(&reduced[first], step, weft_groups_to_prune(pruning.sparsity, step),
                      &kept[first]);
  }
  std::vector<Bytes> expected;
  for (size_t t = 0; t < tensors.size(); t++) {
    Bytes mask(weft_weights_count(&tensors[t]));
    weft_expand_mask(&tensors[t], pruning.group, &kept[t * share], mask.data());
    weft_weights copy = tensors[t];
    copy.values = expected.emplace_back(Values(copy)).data();
    weft_apply_mask(&copy, mask.data());
  }
  Prune(tensors.data(), tensors.size(), pruning);
  for (size_t t = 0; t < tensors.size(); t++) {
    EXPECT_TRUE(Values(tensors[t]) == expected[t]) << "tensor " << t;
  }
}

TEST(Prune, InBandsGivesTheMaskOfWholeTensors) {
  for (const weft_pruning &pruning : {weft_pruning{0.5, {1, 1}},
                                      {0.4, {1, 1}, WEFT_SALIENCY_MAX, true},
                                      {1, {1, 1}},
                                      {0.7, {1, 2}, WEFT_SALIENCY_MEAN, true},
                                      {0.3, {3, 16}, WEFT_SALIENCY_MEAN}}) {
    SCOPED_TRACE(pruning.sparsity);
    ExpectTheStepsOnWholeTensors(LargeTensors(127, true), pruning);
    ExpectTheStepsOnWholeTensors(LargeTensors(1, false), pruning);  // nearly all are ties
  }
}

TEST(Prune, RefusesSparsityOutsideZeroToOne) {
  Weights weights = Matrix(1, {1});
  const weft_pruning pruning = {50, {1, 8}};
  EXPECT_FAILS(weft_prune(&weights, 1, &pruning, nullptr, nullptr, Error()), WEFT_ERR_ARGUMENT,
               "from 0 to 1");
}

}  // namespace
}  // namespace weft_test
