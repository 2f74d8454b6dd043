#include "support/reference.h"

namespace weft_test {
namespace {

TEST(PublicModels, GoldenEngineGivesTfliteResults) {
  SKIP_WITHOUT_SHARED();
  const std::vector<std::string> models = ReferenceModels();
  ASSERT_FALSE(models.empty());
  for (const std::string &model : models) {
    ReferenceCheck check(model, GoldenEngine);
    check.ExpectRecordedRows();
    check.ExpectTestSet(4);
  }
}

TEST(PublicModels, FloatAndHybridModelsSaySo) {
  SKIP_WITHOUT_SHARED();
  for (const auto &[model, cause] : {std::pair{"resnet8_float", "a float model"},
                                     {"kws_dscnn_float_hybrid", "a hybrid model"},
                                     {"mnist_pruned90_hybrid", "a hybrid model"}}) {
    const Bytes bytes = ReadFile(SharedPath("models/" + std::string(model) + ".tflite"));
    Graph graph;
    EXPECT_FAILS(weft_tflite_read(bytes.data(), bytes.size(), &graph, Error()),
                 WEFT_ERR_UNSUPPORTED, cause);
  }
}

TEST(DemoModel, IsThreeQuartersEmptyGroupsOf16) {
  const Graph graph = ParseModel(ReadFile(WEFT_SOURCE_DIR "/testvectors/demo/fashion.tflite"));
  ASSERT_EQ(graph.weights_count, 5);
  size_t all = 0;
  size_t in_empty_groups = 0;
  for (size_t index = 0; index < graph.weights_count; index++) {
    const weft_weights &weights = graph.weights[index];
    const size_t group = std::min<size_t>(16, weights.columns);
    ASSERT_EQ(weights.columns % group, 0U);
    for (size_t i = 0; i < weft_weights_count(&weights); i += group, all += group) {
      in_empty_groups +=
          weft_subset_empty(reinterpret_cast<int8_t *>(weights.values + i), group) ? group : 0;
    }
  }
  EXPECT_GE(in_empty_groups, all * 3 / 4);
}

}  // namespace
}  // namespace weft_test
