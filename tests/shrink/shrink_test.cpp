// The search, judged on rows that it never saw.
#include "shrink/networks.h"
#include "weft/tune.h"

namespace weft_test {
namespace {

class Shrink : public ::testing::Test {
 protected:
  weft_status Run(const weft_graph &graph, Graph *changed, const weft_array *labels = nullptr) {
    Rows rows(graph, rows_, 1);
    const weft_array inputs = rows.Array();
    return weft_shrink(&graph, &inputs, labels, rows.count, &options_, changed, &result_, Error());
  }

  Graph Shrunk(const weft_graph &graph, const weft_array *labels = nullptr) {
    Graph changed;
    Must(Run(graph, &changed, labels));
    return changed;
  }

  static weft_drift FreshDrift(const weft_graph &original, const weft_graph &changed) {
    Rows fresh(original, 4000, 99);
    return Drift(original, changed, &fresh);
  }

  static double Ratio(uint64_t a, uint64_t b) {
    return static_cast<double>(a) / static_cast<double>(b);
  }

  const Graph original_ = ResidualNetwork();
  size_t rows_ = 600;
  weft_shrinking options_ = {BaseTarget(), false, WEFT_METRIC_OUTPUT_SNR, 1, NAN, 8, nullptr, 1};
  weft_shrunk result_ = {};
};

TEST_F(Shrink, MeetsAnSnrBudgetOnFreshRowsAndUsesIt) {
  const Graph changed = Shrunk(original_);
  EXPECT_GT(FreshDrift(original_, changed).snr_db, 19.7);
  EXPECT_NEAR(result_.verdict.snr_db, 20.75, 0.75);
  EXPECT_EQ(result_.verdict.rows + result_.fitted_rows, rows_);
  EXPECT_GT(Ratio(Footprint(original_).bytes, Footprint(changed).bytes), 2);

  options_.max_drop = 5;
  EXPECT_LT(Footprint(Shrunk(original_)).bytes, Footprint(changed).bytes * 9 / 10);
}

TEST_F(Shrink, DependsOnTheSeedAlone) {
  rows_ = 100;
  const Graph first = Shrunk(original_);
  // A copy lies elsewhere in memory.
  Graph copy;
  Must(weft_graph_copy(&original_, &copy, Error()));
  const Graph again = Shrunk(copy);
  options_.seed = 2;
  const Graph other = Shrunk(original_);
  EXPECT_EQ(FreshDrift(first, again).largest_change, 0);
  EXPECT_GT(FreshDrift(first, other).largest_change, 0);
}

TEST_F(Shrink, KeepsTheOriginalIfNothingFitsTheBudget) {
  rows_ = 40;
  options_.metric = WEFT_METRIC_USER;
  options_.context = const_cast<Graph *>(&original_);
  options_.score = [](void *original, const weft_graph *graph, double *score, weft_error *) {
    *score = graph == original ? 10 : 0;
    return WEFT_OK;
  };
  EXPECT_EQ(FreshDrift(original_, Shrunk(original_)).largest_change, 0);
  EXPECT_FALSE(result_.changed);
}

TEST_F(Shrink, SpendsABudgetThatEndsWithinOneTensorsLeap) {
  rows_ = 20;
  options_.metric = WEFT_METRIC_USER;
  // One price for all tensors gets no closer to this than 13%.
  uint64_t least = Footprint(original_).bytes / 3;
  options_.context = &least;
  options_.score = [](void *limit, const weft_graph *graph, double *score, weft_error *) {
    *score = Footprint(*graph).bytes < *static_cast<uint64_t *>(limit) ? -2 : 0;
    return WEFT_OK;
  };
  EXPECT_NEAR(Ratio(Footprint(Shrunk(original_)).bytes, least), 1.05, 0.05);
}

TEST_F(Shrink, HoldsTop1AndSaysWhenRowsAreTooFew) {
  rows_ = 1500;
  Rows rows(original_, rows_, 1);
  const Bytes outputs = Outputs(original_, &rows);
  Bytes classes(rows_);
  for (size_t row = 0; row < rows_; row++) {
    const auto *scores = reinterpret_cast<const int8_t *>(&outputs[10 * row]);
    classes[row] = static_cast<uint8_t>(std::max_element(scores, scores + 10) - scores);
  }
  const weft_array labels = {WEFT_UINT8, {}, classes.data()};
  options_.metric = WEFT_METRIC_TOP1;
  options_.max_drop = 15;
  const Graph changed = Shrunk(original_, &labels);
  EXPECT_EQ(result_.verdict.before, 100);
  EXPECT_FALSE(result_.verdict.too_few_rows);
  const double lost = 100 * (1 - FreshDrift(original_, changed).top1_agreement);
  EXPECT_THAT(lost, ::testing::AllOf(::testing::Gt(5), ::testing::Lt(17)));
  EXPECT_NEAR(result_.verdict.drop, lost, 4 * result_.verdict.error);

  rows_ = 20;
  options_.max_drop = 1;
  Shrunk(original_, &labels);
  EXPECT_TRUE(result_.verdict.too_few_rows);
}

TEST_F(Shrink, CyclesFallUnderTheirObjective) {
  options_.max_drop = 10;
  const uint64_t for_bytes = Footprint(Shrunk(original_)).cycles;
  options_.for_cycles = true;
  const Graph changed = Shrunk(original_);
  EXPECT_GT(Ratio(for_bytes, Footprint(changed).cycles), 1.02);
  EXPECT_GT(FreshDrift(original_, changed).snr_db, 9.5);
}

TEST_F(Shrink, AFixedSparsityIsMetAndBeatsPruningByMagnitude) {
  options_.sparsity = 0.5;
  options_.max_drop = NAN;
  const Graph changed = Shrunk(original_);
  const weft_footprint footprint = Footprint(changed);
  EXPECT_NEAR(Ratio(footprint.empty_subsets, footprint.subsets), 0.505, 0.006);

  Graph plain;
  Must(weft_graph_copy(&original_, &plain, Error()));
  const weft_pruning pruning = {0.5, {1, 8}};
  Must(weft_prune(plain.weights, plain.weights_count, &pruning, nullptr, nullptr, Error()));
  EXPECT_GT(FreshDrift(original_, changed).snr_db, FreshDrift(original_, plain).snr_db + 5);

  Graph none;
  options_.max_drop = 0.001;
  EXPECT_FAILS(Run(original_, &none), WEFT_ERR_MISMATCH, "past the budget");
  options_.sparsity = 1;
  EXPECT_FAILS(Run(original_, &none), WEFT_ERR_ARGUMENT, "at most 0.9");
}

TEST_F(Shrink, FineTuningMendsHeavyPruningWithinItsMask) {
  options_.sparsity = 0.8;
  options_.max_drop = NAN;
  const Graph one_shot = Shrunk(original_);
  options_.context = const_cast<Graph *>(&original_);
  options_.tune = [](void *teacher, weft_graph *graph, uint8_t *const *masks,
                     const weft_samples *samples, uint32_t, weft_error *error) {
    const weft_tuning tuning = weft_tuning_default();
    return weft_tune(static_cast<Graph *>(teacher), graph, masks, samples, &tuning, error);
  };
  const Graph tuned = Shrunk(original_);
  EXPECT_TRUE(result_.tuned);
  EXPECT_GE(Footprint(tuned).empty_subsets, Footprint(one_shot).empty_subsets);
  EXPECT_GT(FreshDrift(original_, tuned).snr_db, FreshDrift(original_, one_shot).snr_db);
}

TEST_F(Shrink, MaskedWeightsAreZero) {
  std::vector<Bytes> masks;
  std::vector<uint8_t *> list;
  for (size_t w = 0; w < original_.weights_count; w++) {
    masks.emplace_back(weft_weights_count(&original_.weights[w]), 1);
    for (size_t i = w; i < masks[w].size(); i += 5) {
      masks[w][i] = 0;
    }
    list.push_back(masks[w].data());
  }
  options_.masks = list.data();
  options_.max_drop = 30;
  const Graph changed = Shrunk(original_);
  for (size_t w = 0; w < masks.size(); w++) {
    for (size_t i = w; i < masks[w].size(); i += 5) {
      ASSERT_EQ(changed.weights[w].values[i], 0) << w << " " << i;
    }
  }
  EXPECT_GT(FreshDrift(original_, changed).snr_db, 5);
}

// Any geometry, type and zero point. A scale that the filters share stays shared.
TEST_F(Shrink, TakesAnyLayer) {
  rows_ = 120;
  options_.max_drop = 3;
  uint32_t changed_layers = 0;
  for (uint64_t seed = 0; seed < 24; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    const weft_conv conv = weft_random_conv(&random, 8, 12);
    const Graph synthetic = SyntheticGraph(conv, &random);
    Graph graph;
    Must(weft_graph_copy(&synthetic, &graph, Error()));
    graph.tensors[0].scale = graph.tensors[1].scale = 1;
    const size_t filters = weft_weights_filters(graph.weights);
    const size_t terms = weft_weights_count(graph.weights) / filters;
    for (size_t f = 0; f < filters; f++) {
      weft_set_filter(&graph, 0, f, 0.005F / std::sqrt(static_cast<float>(terms)), 3);
    }
    const Graph changed = Shrunk(graph);
    changed_layers += result_.changed;
    EXPECT_TRUE(weft_weights_share_scale(changed.weights));
    EXPECT_GT(FreshDrift(graph, changed).snr_db, 14);
  }
  EXPECT_GT(changed_layers, 16U);
}

TEST_F(Shrink, WideLayersAreFittedInBlocks) {
  Builder b({2, {1, 2400}}, 4);
  const Graph graph = b.Finish(b.Conv(0, WEFT_OP_FULLY_CONNECTED, {2, {4, 2400}}, false));
  rows_ = 64;
  options_.max_drop = 2;
  const Graph changed = Shrunk(graph);
  EXPECT_GT(FreshDrift(graph, changed).snr_db, 15);
  EXPECT_GT(Ratio(Footprint(graph).bytes, Footprint(changed).bytes), 2);
}

TEST_F(Shrink, RefusesASingleRow) {
  rows_ = 1;
  Graph changed;
  EXPECT_FAILS(Run(original_, &changed), WEFT_ERR_ARGUMENT, "too few calibration rows");
  EXPECT_EQ(changed.layer_count, 0U);
}

}  // namespace
}  // namespace weft_test
