// weft's side of the table in docs/schemes.md, to the byte. `scripts/bench sizes` adds Arm's.
#include <array>

#include "support/reference.h"
#include "weft/sparsity.h"

namespace weft_test {
namespace {

constexpr weft_pruning kPrunings[] = {{0, {1, 1}}, {0.5, {1, 1}}, {0.5, {1, 8}}, {0.75, {1, 16}}};
using Sizes = std::array<size_t, std::size(kPrunings)>;

Sizes ClassOffsetBytes(const std::string &model) {
  const Bytes file = ReadFile(SharedPath("models/" + model + ".tflite"));
  Sizes sizes = {};
  for (size_t p = 0; p < sizes.size(); p++) {
    const Graph graph = ParseModel(file);
    Must(weft_prune(graph.weights, graph.weights_count, &kPrunings[p], nullptr, nullptr, Error()));
    const Image image = Compress(graph, {WEFT_SCHEME_BIT(WEFT_SCHEME_CLASS_OFFSET), 8, 3});
    for (size_t i = 0; i < image.stream_count; i++) {
      sizes[p] += weft_stream_bytes(&image.streams[i]);
    }
  }
  return sizes;
}

TEST(PublicModels, ClassOffsetTakesTheseBytes) {
  SKIP_WITHOUT_SHARED();
  const std::pair<const char *, Sizes> expected[] = {
      {"ad01_int8", {180712, 123538, 101301, 52354}},
      {"kws_dscnn_int8", {21676, 13428, 11497, 5972}},
      {"lenet300_mnist_int8", {205467, 136329, 114201, 57998}},
      {"micro_kws_m_int8", {24239, 15338, 13112, 6719}},
      {"mobilenetv1_025_128_uint8", {366053, 236387, 199242, 100630}},
      {"mobilenetv2_224_int8", {3196172, 2015432, 1687073, 839606}},
      {"person_detect_int8", {197321, 123636, 104261, 52213}},
      {"resnet8_int8", {72191, 45401, 38319, 19270}},
      {"resnet_large_int8", {404529, 272801, 222999, 111967}},
      {"vww_mobilenetv1_int8", {39532, 31297, 28507, 19116}},
  };
  for (const auto &[model, sizes] : expected) {
    EXPECT_EQ(ClassOffsetBytes(model), sizes) << model;
  }
}

}  // namespace
}  // namespace weft_test
