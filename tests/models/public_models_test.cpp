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
  for (size_t layer = 1; layer < 4; layer++) {
    const weft_weights &weights = graph.weights[layer];
    size_t zeros = 0;
    for (size_t i = 0; i < weft_weights_count(&weights); i += 16) {
      zeros += std::count(weights.values + i, weights.values + i + 16, 0) == 16 ? 16 : 0;
    }
    EXPECT_GE(zeros, weft_weights_count(&weights) * 3 / 4) << weights.name;
  }
}

}  // namespace
}  // namespace weft_test
