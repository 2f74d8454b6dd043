#include "weft/tune.h"

#include <numeric>

#include "support/files.h"
#include "tune/builder.h"
#include "weft/run.h"

namespace weft_test {
namespace {

constexpr int32_t kRows = 256;

Graph Classifier(uint64_t seed) {
  Builder b({4, {1, 4, 4, 8}}, seed);
  const size_t features = b.Conv(0, WEFT_OP_CONV, {4, {16, 2, 2, 8}}, true, 2);
  const size_t flat =
      b.Layer(weft_add_reshape, WEFT_OP_RESHAPE, {features}, weft_shape{2, {1, 64}});
  return b.Finish(b.Layer(weft_add_softmax, WEFT_OP_SOFTMAX,
                          {b.Conv(flat, WEFT_OP_FULLY_CONNECTED, {2, {4, 64}}, false)}, 1.0F));
}

Bytes AllWeights(const weft_graph &graph) {
  Bytes bytes;
  for (size_t i = 0; i < graph.weights_count; i++) {
    bytes.insert(bytes.end(), graph.weights[i].values,
                 graph.weights[i].values + weft_weights_count(&graph.weights[i]));
  }
  return bytes;
}

double EmptyShare(const weft_graph &graph) {
  const Bytes bytes = AllWeights(graph);
  double empty = 0;
  for (size_t i = 0; i < bytes.size(); i += 8) {
    empty += weft_subset_empty(reinterpret_cast<const int8_t *>(&bytes[i]), 8) ? 8 : 0;
  }
  return empty / static_cast<double>(bytes.size());
}

// Noisy inputs whose class is their brightest channel among the first four.
class Tune : public ::testing::Test {
 protected:
  Tune() {
    weft_random random = {1};
    for (size_t i = 0; i < pixels_.size(); i++) {
      classes_[i / 128] = static_cast<uint8_t>(i / 128 % 4);
      pixels_[i] = static_cast<int8_t>(weft_random_range(&random, -40, 40) +
                                       (i % 8 == classes_[i / 128] ? 30 : 0));
    }
    std::iota(rows_.begin(), rows_.end(), 0);
    tuning_.rate = 0.08;
    tuning_.epochs = 16;
  }

  double Accuracy(const weft_graph &graph) const {
    const Image image = Compress(graph);
    const Engine golden = GoldenEngine(graph, image);
    weft_engine *engine = golden.get();
    Owned<weft_array, weft_array_free> outputs;
    const weft_tensor &scores = graph.tensors[graph.outputs[0]];
    Must(weft_allocate_rows(&scores, kRows, &outputs, Error()));
    weft_run run = {&graph, &engine, 1, kRows, &inputs_, 0, &outputs};
    Must(weft_run_rows(&run, Error()));
    return weft_top1(&scores, kRows, &outputs, &labels_);
  }

  Graph Trained(const weft_graph *teacher = nullptr, uint8_t *const *masks = nullptr,
                uint64_t seed = 1) {
    Graph student = Classifier(seed);
    const weft_samples samples = {&inputs_, teacher == nullptr ? &labels_ : nullptr, rows_.data(),
                                  rows_.size()};
    Must(weft_tune(teacher, &student, masks, &samples, &tuning_, Error()));
    return student;
  }

  std::vector<int8_t> pixels_ = std::vector<int8_t>(kRows * 128);
  Bytes classes_ = Bytes(kRows);
  std::vector<size_t> rows_ = std::vector<size_t>(kRows);
  const weft_array inputs_ = {WEFT_INT8, {4, {kRows, 4, 4, 8}}, pixels_.data()};
  const weft_array labels_ = {WEFT_UINT8, {1, {kRows}}, classes_.data()};
  weft_tuning tuning_ = weft_tuning_default();
};

TEST_F(Tune, LearnsFromLabelsAndThenFromATeacherUnderAMask) {
  EXPECT_LT(Accuracy(Classifier(2)), 0.6);
  const Graph teacher = Trained();
  EXPECT_GT(Accuracy(teacher), 0.95);
  Bytes mask(16 * 32);
  for (size_t i = 0; i < mask.size(); i++) {
    mask[i] = i % 3 != 0;
  }
  uint8_t *const masks[] = {mask.data(), nullptr};
  const Graph student = Trained(&teacher, masks, 2);
  EXPECT_GT(Accuracy(student), 0.95);
  for (size_t i = 0; i < mask.size(); i += 3) {
    ASSERT_EQ(student.weights[0].values[i], 0) << i;
  }
}

TEST_F(Tune, ReachesItsSparsityAndKeepsLearning) {
  tuning_.sparsity = 0.6;
  const Graph student = Trained();
  EXPECT_NEAR(EmptyShare(student), 0.61, 0.011);
  EXPECT_GT(Accuracy(student), 0.95);
}

TEST_F(Tune, GivesTheSameWeightsAtAnyThreadCount) {
  const Bytes alone = AllWeights(Trained());
  tuning_.threads = 3;
  EXPECT_EQ(AllWeights(Trained()), alone);
}

TEST_F(Tune, ResumesToTheSameWeightsAndRefusesAnotherRunsCheckpoint) {
  static std::string path;
  static Bytes saved;
  static size_t first_step;
  const ScratchFolder folder;
  path = folder / "state";
  tuning_.sparsity = 0.5;
  tuning_.checkpoint = path.c_str();
  tuning_.progress = [](size_t done, size_t) {
    saved = done == 19 ? ReadFile(path) : saved;
    first_step = std::min(first_step, done);
  };
  const Bytes whole = AllWeights(Trained());
  EXPECT_TRUE(folder.Names().empty());

  WriteFile(path, saved);
  first_step = SIZE_MAX;
  EXPECT_EQ(AllWeights(Trained()), whole);
  EXPECT_EQ(first_step, 16U);

  const auto refusal =
      ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("remove it"));
  WriteFile(path, Bytes(saved.begin(), saved.end() - 1));
  EXPECT_THAT([&] { Trained(); }, refusal);
  WriteFile(path, saved);
  tuning_.seed++;
  EXPECT_THAT([&] { Trained(); }, refusal);
  EXPECT_EQ(ReadFile(path), saved);
}

}  // namespace
}  // namespace weft_test
