// A TFLite model for tests that damage it.
#ifndef WEFT_TESTS_MODELS_EVERY_LAYER_H
#define WEFT_TESTS_MODELS_EVERY_LAYER_H

#include "models/models.h"

namespace weft_test {

// One of every kind of layer. The output of a line's operator is in the comment.
inline Bytes EveryKindOfLayer() {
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

}  // namespace weft_test

#endif
