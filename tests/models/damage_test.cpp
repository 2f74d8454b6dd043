// Whatever has happened to a file, it is refused in one line or runs within its tensors.
#include "models/models.h"

namespace weft_test {
namespace {

// One of every kind of layer. The output of a line's operator is in the comment.
Bytes EveryKindOfLayer() {
  const TfliteTensor q = Int8(0.1F, 2);
  TfliteBuilder m({Type::FLOAT32, {1, 4, 4, 2}});
  auto &file = m.file;
  const auto same = fb::Padding::SAME;
  const auto weights = [&m](const Ints &shape, size_t count) {
    return m.Tensor(Int8(0.01F, 0, shape, Bytes(count, 7)));
  };
  int32_t x = m.Operator(Op::QUANTIZE, {0}, q);
  x = m.Operator(Op::PAD, {x, m.Integers({0, 0, 1, 1, 2, 0, 0, 0})}, q);  // 1x6x6x2
  x = m.Operator(Op::CONV_2D, {x, weights({2, 3, 1, 2}, 12), m.Integers({5, 6})}, q,
                 fb::CreateConv2DOptions(file, same, 2, 2, fb::Activation::RELU, 2, 2));  // 1x3x3x2
  x = m.Operator(Op::DEPTHWISE_CONV_2D, {x, weights({1, 2, 2, 4}, 16)}, q,
                 fb::CreateDepthwiseConv2DOptions(file, same, 1, 1));  // 1x3x3x4
  x = m.Operator(Op::AVERAGE_POOL_2D, {x}, q, fb::CreatePool2DOptions(file, same, 2, 2, 3, 3));
  x = m.Operator(Op::DEPTH_TO_SPACE, {x}, q, fb::CreateDepthToSpaceOptions(file, 2));  // 1x4x4x1
  for (const Op op : {Op::SPACE_TO_BATCH_ND, Op::BATCH_TO_SPACE_ND}) {
    x = m.Operator(op, {x, m.Integers({2, 3}), m.Integers({0, 0, 1, 1})}, q);
  }
  x = m.Operator(Op::RESIZE_BILINEAR, {x, m.Integers({3, 6})}, q);     // 1x3x6x1
  const int32_t mean = m.Operator(Op::MEAN, {x, m.Integers({2})}, q);  // 1x3x1
  x = m.Operator(Op::TRANSPOSE, {x, m.Integers({0, 3, 1, 2})}, q);     // 1x1x3x6
  x = m.Operator(Op::ADD, {x, m.Operator(Op::HARD_SWISH, {mean}, q)}, q);
  x = m.Operator(Op::SQUARED_DIFFERENCE, {x, mean}, q);
  const int32_t half = m.Tensor(q);
  x = m.Operator(Op::SPLIT_V, {x, m.Integers({2, -1}), m.Integers({3})}, q);
  m.operators.back().outputs.push_back(half);
  x = m.Operator(Op::CONCATENATION, {half, x}, q, fb::CreateConcatenationOptions(file, 3));
  x = m.Operator(Op::STRIDED_SLICE,
                 {x, m.Integers({0, 1, 5}), m.Integers({0, 1, 1}), m.Integers({1, 1, -2})}, q,
                 fb::CreateStridedSliceOptions(file, 8, 8, 1, 2, 8));  // 1x1x3x1x2
  x = m.Operator(Op::RESHAPE, {x, m.Operator(Op::SHAPE, {x}, {Type::INT32})}, q);
  x = m.Operator(Op::FULLY_CONNECTED, {x, weights({4, 3}, 12)}, q);  // 2x4
  m.Operator(Op::ARG_MAX, {x, m.Integers({1})}, {Type::INT64});
  m.Operator(Op::LOG_SOFTMAX, {x}, Int8(1.0F / 16, 127));
  x = m.Operator(Op::SOFTMAX, {x}, Int8(1.0F / 256, -128), fb::CreateSoftmaxOptions(file, 1));
  m.Operator(Op::DEQUANTIZE, {x}, {Type::FLOAT32});
  return m.Finish();
}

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
