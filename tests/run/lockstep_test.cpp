#include <cmath>

#include "support/network.h"
#include "weft/run.h"

namespace weft_test {
namespace {

// The golden engine, but for one output element from its second call on.
struct FaultyEngine : weft_engine {
  FaultyEngine(weft_engine *good, bool forgets)
      : weft_engine{"faulty", Run, nullptr}, good_(good), forgets_(forgets) {}

  static weft_status Run(weft_engine *base, size_t layer, void *const *tensors, weft_error *error) {
    auto *self = static_cast<FaultyEngine *>(base);
    uint8_t &element = static_cast<uint8_t *>(tensors[1])[5];
    const uint8_t before = element;
    WEFT_TRY(self->good_->run_layer(self->good_, layer, tensors, error));
    if (self->calls_++ > 0) {
      element = self->forgets_ ? before : static_cast<uint8_t>(element ^ 1);
    }
    return WEFT_OK;
  }

  weft_engine *good_;
  bool forgets_;
  int calls_ = 0;
};

TEST(Lockstep, FindsAWrongOrUnwrittenElement) {
  for (const bool forgets : {false, true}) {
    weft_random random = {1};
    const Graph graph = SyntheticGraph(weft_square_conv(4, 3, 2, 3, 1, false), &random);
    const Image image = Compress(graph);
    const Engine golden = GoldenEngine(graph, image);
    FaultyEngine faulty(golden.get(), forgets);
    // The good engine in the middle leaves the right answer in the buffer.
    weft_engine *const engines[] = {golden.get(), golden.get(), &faulty};
    Owned<weft_array, weft_array_free> outputs;
    Must(weft_allocate_rows(&graph.tensors[1], 3, &outputs, Error()));
    weft_run run = {&graph, engines, 3, 3, nullptr, 7, &outputs};
    Must(weft_run_rows(&run, Error()));
    EXPECT_EQ(run.mismatches, 2U);
    EXPECT_STREQ(run.first_mismatch.engine, "faulty");
    EXPECT_EQ(run.first_mismatch.row, 1U);
    EXPECT_EQ(run.first_mismatch.index, 5U);
    EXPECT_NE(run.first_mismatch.expected, run.first_mismatch.actual);
    EXPECT_EQ(weft_element(WEFT_INT8, outputs.data, 32 + 5), run.first_mismatch.actual);
  }
}

// 0 if refused.
size_t Rows(weft_shape model, weft_shape given) {
  const weft_tensor tensor = {const_cast<char *>("x"), WEFT_INT8, model};
  const weft_array array = {WEFT_INT8, given, nullptr};
  size_t rows = 0;
  return weft_count_rows(&tensor, &array, &rows, Error()) == WEFT_OK ? rows : 0;
}

TEST(Rows, AreCountedHoweverTheBatchAxisWasSaved) {
  const weft_shape image = {4, {1, 28, 28, 1}};
  EXPECT_EQ(Rows(image, {4, {5, 28, 28, 1}}), 5U);
  EXPECT_EQ(Rows(image, {3, {28, 28, 28}}), 28U);
  EXPECT_EQ(Rows(image, {5, {5, 1, 28, 28, 1}}), 5U);
  EXPECT_EQ(Rows(image, {2, {28, 28}}), 1U);
  EXPECT_EQ(Rows({2, {4, 10}}, {2, {12, 10}}), 3U);
  EXPECT_EQ(Rows({2, {4, 10}}, {3, {2, 4, 10}}), 2U);
}

TEST(Rows, OfAnotherLayoutAreRefused) {
  const weft_shape image = {4, {1, 32, 32, 3}};
  EXPECT_EQ(Rows(image, {4, {5, 3, 32, 32}}), 0U);
  EXPECT_EQ(Rows(image, {2, {5, 3072}}), 0U);
  EXPECT_EQ(Rows(image, {4, {0, 32, 32, 3}}), 0U);
  EXPECT_EQ(Rows({2, {4, 10}}, {2, {6, 10}}), 0U);
}

TEST(Score, GivesTop1AndDriftInRealValues) {
  weft_tensor tensor = {const_cast<char *>("y"), WEFT_INT8, {2, {1, 2}}, 0.5, 1};
  size_t output = 0;
  weft_graph graph = {};
  graph.tensors = &tensor;
  graph.outputs = &output;
  graph.output_count = 1;
  int8_t original[] = {7, 1, 1, 9};
  int8_t moved[] = {7, 7, 9, 9};
  int32_t classes[] = {0, 1};
  const weft_array before = {WEFT_INT8, {2, {2, 2}}, original};
  const weft_array after = {WEFT_INT8, {2, {2, 2}}, moved};
  const weft_array labels = {WEFT_INT32, {1, {2}}, classes};
  EXPECT_EQ(weft_top1(&tensor, 2, &before, &labels), 1);
  EXPECT_EQ(weft_top1(&tensor, 2, &after, &labels), 0.5);
  const weft_drift drift = weft_output_drift(&graph, 2, &before, &after);
  EXPECT_EQ(drift.largest_change, 4);
  EXPECT_EQ(drift.snr_db, 0);
  EXPECT_EQ(drift.top1_agreement, 0.5);
  EXPECT_TRUE(std::isinf(weft_output_drift(&graph, 2, &before, &before).snr_db));
  classes[1] = 2;
  EXPECT_FAILS(weft_check_labels(&tensor, 2, &labels, Error()), WEFT_ERR_ARGUMENT, "label 1 is 2");
  EXPECT_FAILS(weft_check_labels(&tensor, 3, &labels, Error()), WEFT_ERR_ARGUMENT, "3 inputs");
}

}  // namespace
}  // namespace weft_test
