// Whatever has happened to a file, it is refused in one line or runs within its tensors.
#include "models/every_layer.h"

namespace weft_test {
namespace {

// Each tensor gets an allocation of its own, so that a sanitizer sees any step outside it.
void RunIfSmall(const weft_graph &graph, weft_random *random) {
  std::vector<Bytes> buffers(graph.tensor_count);
  std::vector<void *> tensors;
  for (size_t i = 0; i < graph.tensor_count; i++) {
    const weft_tensor &tensor = graph.tensors[i];
    if (weft_tensor_bytes(&tensor) > 4096) {
      return;
    }
    buffers[i].resize(weft_tensor_bytes(&tensor));
    weft_random_fill(random, buffers[i].data(), buffers[i].size());
    tensors.push_back(tensor.constant != nullptr ? tensor.constant : buffers[i].data());
  }
  const Image image = Compress(graph);
  Must(weft_walk(&graph, GoldenEngine(graph, image).get(), tensors.data(), Error()));
}

// Returns whether the file loaded.
bool Survive(const Bytes &file, weft_random *random) {
  Graph graph;
  Error()->message[0] = '\0';
  if (weft_tflite_read(file.data(), file.size(), &graph, Error()) == WEFT_OK) {
    RunIfSmall(graph, random);
    return true;
  }
  const std::string message = Error()->message;
  EXPECT_TRUE(!message.empty() && message.find('\n') == std::string::npos) << message;
  EXPECT_EQ(graph.tensor_count, 0);
  return false;
}

TEST(Damage, EveryTruncationIsRefused) {
  const Bytes file = EveryKindOfLayer();
  weft_random random = {0};
  EXPECT_EQ(ParseModel(file).layer_count, 26);
  for (size_t size = 0; size < file.size(); size++) {
    ASSERT_FALSE(Survive(Bytes(file.data(), file.data() + size), &random)) << size;
  }
}

TEST(Damage, CorruptFilesAreRefusedOrRun) {
  const Bytes original = EveryKindOfLayer();
  const auto words = static_cast<int32_t>(original.size() / 4);
  const int32_t extremes[] = {INT32_MIN, INT32_MAX, 65535, 1 << 30, 0x7fc00000, 0x20000000};
  // --gtest_shuffle --gtest_repeat=N makes the sweep N times as long.
  const int first = GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 0;
  const int cases = 10000;
  int loaded = 0;
  for (int seed = first * cases; seed < (first + 1) * cases; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {static_cast<uint64_t>(seed)};
    Bytes file = original;
    for (int32_t changes = weft_random_range(&random, 1, 2); changes > 0; changes--) {
      const int32_t value = weft_random_percent(&random, 75)
                                ? weft_random_range(&random, -3, 45)
                                : extremes[weft_random_range(&random, 0, 5)];
      const bool whole = weft_random_percent(&random, 80);
      const int32_t place = 4 * weft_random_range(&random, 0, words - 1) +
                            (whole ? 0 : weft_random_range(&random, 0, 3));
      std::memcpy(&file[place], &value, whole ? 4 : 1);
    }
    loaded += Survive(file, &random);
  }
  EXPECT_GT(loaded, cases / 20);
  EXPECT_LT(loaded, cases / 2);
}

}  // namespace
}  // namespace weft_test
