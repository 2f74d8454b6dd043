// Rounding and pruning, against the quadratic form that they claim to minimise.
#include <numeric>

#include "shrink/networks.h"

extern "C" {
#include "shrink/coarsen.h"
#include "shrink/prune.h"
}

namespace weft_test {
namespace {

class Methods : public ::testing::Test {
 protected:
  static constexpr size_t kFilters = 6, kColumns = 48;

  Methods() {
    Must(shrink_pose(&problem_, graph_.weights, &pool_, Error()));
    for (size_t i = 0; i < kColumns * kColumns; i++) {
      h_[i] = Correlation(i, kColumns, 0.9F);
    }
    for (size_t i = 0; i < kFilters * kFilters; i++) {
      g_[i] = Correlation(i, kFilters, 0.6F);
    }
    problem_.blocks[0].covariance = h_;
    problem_.curvature = g_;
  }
  ~Methods() override { pool_close(&pool_, WEFT_OK); }

  static Graph OneLayer() {
    Builder b({2, {1, kColumns}}, 2);
    return b.Finish(b.Conv(0, WEFT_OP_FULLY_CONNECTED, {2, {kFilters, kColumns}}, false));
  }

  static float Correlation(size_t index, size_t size, float decay) {
    const auto row = static_cast<int>(index / size);
    const auto column = static_cast<int>(index % size);
    return static_cast<float>((2 + row % 3) * (2 + column % 3) *
                              std::pow(decay, std::abs(row - column)));
  }

  // trace(G E H E^T), term by term.
  double Distortion(const std::vector<float> &weights) const {
    double sum = 0;
    for (size_t a = 0; a < weights.size(); a++) {
      for (size_t b = 0; b < weights.size(); b++) {
        sum += static_cast<double>(weights[a] - problem_.target[a]) *
               (weights[b] - problem_.target[b]) * g_[a / kColumns * kFilters + b / kColumns] *
               h_[a % kColumns * kColumns + b % kColumns];
      }
    }
    return sum;
  }

  shrink_coarsener Coarsener() {
    const weft_codec codec = weft_codec_default();
    shrink_coarsener coarsener;
    Must(shrink_coarsener_create(&coarsener, &problem_, &codec, nullptr, &pool_, Error()));
    return coarsener;
  }

  static std::vector<float> Reals(const shrink_rounding &rounding) {
    std::vector<float> reals(kFilters * kColumns);
    for (size_t i = 0; i < reals.size(); i++) {
      reals[i] = static_cast<float>(rounding.levels[i]) * rounding.steps[i / kColumns];
    }
    return reals;
  }

  Graph graph_ = OneLayer();
  shrink_pool pool_ = {};
  shrink_problem problem_ = {};
  float h_[kColumns * kColumns] = {}, g_[kFilters * kFilters] = {};
};

TEST_F(Methods, RoundingReportsItsTrueDistortionAndBeatsTheNearestLevel) {
  shrink_coarsener coarsener = Coarsener();
  shrink_coarsen_roughly(&coarsener, 1e-4 * shrink_signal(&coarsener));
  std::vector<float> reals = Reals(coarsener.best);
  const double distortion = Distortion(reals);
  EXPECT_NEAR(coarsener.best.distortion, distortion, 1e-3 * distortion);
  for (size_t i = 0; i < reals.size(); i++) {
    const float step = coarsener.best.steps[i / kColumns];
    reals[i] = std::round(problem_.target[i] / step) * step;
  }
  EXPECT_LT(distortion, Distortion(reals) / 3);
}

TEST_F(Methods, TheBeamBeatsTheCheapestLevelOnTheSameStepsAndKeepsTheMask) {
  shrink_coarsener coarsener = Coarsener();
  // With one scale for all filters, the wide beam cannot win by finer steps.
  std::fill_n(graph_.weights[0].scales, kFilters, graph_.weights[0].scales[0]);
  shrink_coarsen_roughly(&coarsener, 1e-4 * shrink_signal(&coarsener));
  Bytes mask(kFilters * kColumns, 1);
  const shrink_tariff free = {-SHRINK_MOST_LEVEL, SHRINK_MOST_LEVEL, {}};
  shrink_rounding &rounding = coarsener.best;
  const double greedy = Distortion(Reals(rounding));
  shrink_round(&coarsener.rounder, &free, mask.data(), SHRINK_WIDEST_BEAM, &rounding);
  EXPECT_LT(Distortion(Reals(rounding)), 0.95 * greedy);

  std::fill_n(mask.begin() + 20, 40, 0);
  shrink_round(&coarsener.rounder, &free, mask.data(), SHRINK_WIDEST_BEAM, &rounding);
  EXPECT_EQ(std::count(rounding.levels + 20, rounding.levels + 60, 0), 40);
  EXPECT_NEAR(rounding.distortion, Distortion(Reals(rounding)), 1e-3 * rounding.distortion);
}

TEST_F(Methods, KnowingTheCodecLowersDistortionPlusPricedBits) {
  shrink_coarsener coarsener = Coarsener();
  const double price = 1e-4 * shrink_signal(&coarsener);
  const auto cost = [&] {
    std::copy_n(coarsener.best.levels, kFilters * kColumns, graph_.weights[0].values);
    return Distortion(Reals(coarsener.best)) +
           price * 8 * static_cast<double>(Footprint(graph_).bytes);
  };
  shrink_coarsen_roughly(&coarsener, price);
  const double blind = cost();
  for (const bool hurried : {false, true}) {
    coarsener.hurried = hurried;
    shrink_coarsen(&coarsener, price);
    EXPECT_LT(cost(), blind);
  }
}

TEST_F(Methods, PruningEmptiesTheCountAndMendsTheRest) {
  shrink_pruner pruner;
  Must(shrink_pruner_create(&pruner, &problem_, 8, nullptr, &pool_, Error()));
  std::vector<float> reals(kFilters * kColumns);
  const double reported = shrink_prune(&pruner, 15, 6, reals.data());
  EXPECT_EQ(std::count(reals.begin(), reals.end(), 0.0F), 15 * 8);
  const double distortion = Distortion(reals);
  EXPECT_NEAR(reported, distortion, 1e-3 * distortion);
  for (size_t i = 0; i < reals.size(); i++) {
    reals[i] = pruner.mask[i] != 0 ? problem_.target[i] : 0;
  }
  EXPECT_LT(distortion, Distortion(reals) * 0.7);
}

TEST(Sorting, MovesWeakChannelsLastAndChangesNoOutput) {
  Builder b({4, {1, 6, 6, 4}}, 5);
  const size_t stem = b.Conv(0, WEFT_OP_CONV, {4, {16, 3, 3, 4}}, true);
  const size_t inner = b.Conv(stem, WEFT_OP_CONV, {4, {12, 3, 3, 16}}, true);
  const size_t branch = b.Conv(inner, WEFT_OP_CONV, {4, {16, 1, 1, 12}}, false);
  const size_t sum = b.Layer(weft_add_binary, WEFT_OP_ADD, {stem, branch});
  Graph residual = b.Finish(b.Conv(sum, WEFT_OP_FULLY_CONNECTED, {2, {10, 576}}, false));
  for (size_t f = 0; f < 16; f++) {
    residual.weights[2].values[f * 12 + 3] = 0;
  }
  Graph with_depthwise = ResidualNetwork();
  for (Graph *graph : {&residual, &with_depthwise}) {
    Rows rows(*graph, 20, 1);
    const Bytes before = Outputs(*graph, &rows);
    Must(weft_sort_channels(graph, Error()));
    EXPECT_EQ(Outputs(*graph, &rows), before);
  }
  for (size_t f = 0; f < 16; f++) {
    EXPECT_EQ(residual.weights[2].values[f * 12 + 11], 0);
  }
}

// With its input halved, a layer must double its weights to give the original's outputs.
TEST(Refitting, MendsWhatEarlierLayersChanged) {
  Builder b({4, {1, 8, 8, 4}}, 3);
  const size_t hidden = b.Conv(0, WEFT_OP_CONV, {4, {2, 1, 1, 4}}, false);
  const Graph original = b.Finish(b.Conv(hidden, WEFT_OP_CONV, {4, {3, 1, 1, 2}}, false));
  Graph changed;
  Must(weft_graph_copy(&original, &changed, Error()));
  for (size_t f = 0; f < 2; f++) {
    weft_set_filter(&changed, 0, f, original.weights[0].scales[f] / 2, 0);
  }
  weft_random random = {1};
  Rows rows(original, 64, 1);
  weft_random_fill(&random, rows.data.data(), rows.data.size());
  const weft_array inputs = rows.Array();
  std::vector<size_t> order(rows.count);
  std::iota(order.begin(), order.end(), 0);
  const weft_samples samples = {&inputs, nullptr, order.data(), order.size()};
  Owned<shrink_activations, shrink_activations_close> live[2];
  for (int side = 0; side < 2; side++) {
    Must(shrink_activations_open(&live[side], side == 0 ? &original : &changed, &samples, Error()));
    Must(shrink_advance(&live[side], 0, Error()));
  }
  for (const double coherence : {0, 8}) {
    shrink_pool pool = {};
    shrink_problem problem;
    Must(shrink_pose(&problem, &original.weights[1], &pool, Error()));
    problem.coherence = coherence;
    Must(shrink_observe(&problem, 1, &live[0], &live[1], 1, &pool, Error()));
    for (size_t i = 0; i < 6; i++) {
      EXPECT_NEAR(problem.target[i], 2 * weft_weights_real(&original.weights[1], i / 2, i % 2),
                  0.05);
    }
    pool_close(&pool, WEFT_OK);
  }
}

}  // namespace
}  // namespace weft_test
