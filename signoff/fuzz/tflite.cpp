// The target for TFLite models.
#include "fuzz/model.h"
#include "models/every_layer.h"
#include "rewrite/layers.h"

namespace weft_test::fuzz {
namespace {

std::string Input(const Bytes &file) { return Bundle({{"model", Text(file)}}); }

TfliteTensor Constant(Type type, const Ints &shape, int bits) {
  size_t count = 1;
  for (const int32_t size : shape) {
    count *= size;
  }
  Bytes data((count * bits + 7) / 8);
  for (size_t i = 0; i < data.size(); i++) {
    data[i] = static_cast<uint8_t>(50 + i * 7 % 13);
  }
  return {type, shape, {0.01F}, {type == Type::UINT8 ? 55 : 0}, data};
}

// Models of one operator each, on an input of 1x4x2x4.
void AddOperators(Type type, Inputs *seeds) {
  const bool real = type == Type::FLOAT32;
  const TfliteTensor q = real ? TfliteTensor{type} : TfliteTensor{type, {}, {0.1F}, {2}};
  const auto add = [&](const std::function<void(TfliteBuilder &)> &build) {
    TfliteBuilder m({type, {1, 4, 2, 4}, q.scales, q.zero_points});
    m.file.ForceDefaults(true);  // so that every field is there to be changed
    build(m);
    seeds->push_back(Input(m.Finish()));
  };
  const auto constant = [&](TfliteBuilder &m, const Ints &shape) {
    return m.Tensor(Constant(type, shape, real ? 32 : 8));
  };
  const std::vector<std::pair<Op, std::vector<Ints>>> with_lists = {
      {Op::RELU6, {}},
      {Op::RELU_N1_TO_1, {}},
      {Op::GELU, {}},
      {Op::EXP, {}},
      {Op::TANH, {}},
      {Op::LOGISTIC, {}},
      {Op::QUANTIZE, {}},
      {Op::SUM, {{1, -1}}},
      {Op::MEAN, {{1, 2}}},
      {Op::REDUCE_MAX, {{2}}},
      {Op::EXPAND_DIMS, {{1}}},
      {Op::RESHAPE, {{-1, 8}}},
      {Op::TILE, {{1, 2, 1, 2}}},
      {Op::SLICE, {{0, 1, 0, 1}, {1, 2, -1, 2}}},
      {Op::PADV2, {{0, 0, 1, 1, 2, 0, 0, 1}}},
      {Op::RESIZE_NEAREST_NEIGHBOR, {{3, 5}}}};
  for (const auto &entry : with_lists) {
    add([&](TfliteBuilder &m) {
      Ints operands = {0};
      for (const Ints &list : entry.second) {
        operands.push_back(m.Integers(list));
      }
      m.Operator(entry.first, operands, q);
    });
  }
  for (const Op op : {Op::SUB, Op::MUL, Op::PRELU, Op::MAXIMUM}) {
    add([&](TfliteBuilder &m) { m.Operator(op, {0, constant(m, {2, 4})}, q); });
  }
  add([&](TfliteBuilder &m) {
    m.Operator(Op::LEAKY_RELU, {0}, q, fb::CreateLeakyReluOptions(m.file, 0.2F));
    m.Operator(Op::SPACE_TO_DEPTH, {1}, q, fb::CreateSpaceToDepthOptions(m.file, 2));
    m.Operator(Op::SQUEEZE, {2}, q,
               fb::CreateSqueezeOptions(m.file, m.file.CreateVector<int>({0})));
  });
  add([&](TfliteBuilder &m) {
    m.Operator(Op::PACK, {0, 0}, q, fb::CreatePackOptions(m.file, 1));
    m.Operator(Op::UNPACK, {1}, q, fb::CreateUnpackOptions(m.file, 0));
    m.Operator(Op::SPLIT, {m.Integers({1}), 2}, q);
  });
  add([&](TfliteBuilder &m) {
    const TfliteTensor list = {Type::INT32};
    int32_t x = m.Operator(Op::SHAPE, {0}, list);
    x = m.Operator(Op::GATHER, {x, m.Integers({1, 2})}, list);
    x = m.Operator(Op::REDUCE_PROD, {x, m.Integers({0})}, list,
                   fb::CreateReducerOptions(m.file, true));
    x = m.Operator(Op::MUL, {x, m.Integers({2})}, list);
    x = m.Operator(Op::CONCATENATION, {x, m.Integers({-1})}, list);
    m.Operator(Op::RESHAPE, {0, x}, q);
  });
  add([&](TfliteBuilder &m) {
    const auto same = fb::Padding::SAME;
    const int32_t bias = real ? constant(m, {3}) : m.Integers({1, 2, 3});
    int32_t x = m.Operator(Op::CONV_2D, {0, constant(m, {3, 2, 1, 4}), bias}, q,
                           fb::CreateConv2DOptions(m.file, same, 1, 1));
    x = m.Operator(Op::DEPTHWISE_CONV_2D, {x, constant(m, {1, 1, 2, 3})}, q,
                   fb::CreateDepthwiseConv2DOptions(m.file, same, 1, 2));
    x = m.Operator(Op::MAX_POOL_2D, {x}, q, fb::CreatePool2DOptions(m.file, same, 2, 2, 2, 2));
    m.Operator(Op::FULLY_CONNECTED, {x, constant(m, {2, 3})}, q,
               fb::CreateFullyConnectedOptions(m.file));
  });
  for (const auto &stored : {std::pair{Type::INT8, 8}, {Type::INT4, 4}, {Type::FLOAT16, 16}}) {
    add([&](TfliteBuilder &m) {
      int32_t weights = m.Tensor(Constant(stored.first, {4, 1, 1, 2}, stored.second));
      if (stored.first == Type::FLOAT16) {
        weights = m.Operator(Op::DEQUANTIZE, {weights}, {Type::FLOAT32});
      }
      m.Operator(Op::CONV_2D, {0, weights}, q,
                 fb::CreateConv2DOptions(m.file, fb::Padding::VALID, 1, 1));
    });
  }
  for (const Op op : {Op::BATCH_MATMUL, Op::EMBEDDING_LOOKUP, Op::TRANSPOSE_CONV, Op::CUSTOM}) {
    add([&](TfliteBuilder &m) { m.Operator(op, {0, constant(m, {2, 1, 4, 3})}, q); });
  }
}

Inputs Seeds() {
  Inputs seeds = {Input(EveryKindOfLayer())};
  for (const Type type : {Type::INT8, Type::UINT8, Type::FLOAT32}) {
    AddOperators(type, &seeds);
  }
  for (const bool biased : {false, true}) {
    Layers m;
    m.biased = biased;
    const int32_t stem = m.Conv(0, 3, 4);
    const int32_t sum = m.Plain(Op::ADD, {stem, m.Depthwise(stem, 4)});
    m.Dense(m.Pool(Op::AVERAGE_POOL_2D, m.Conv(sum, 4, 3)), 12, 2);
    seeds.push_back(Input(m.Finish()));
  }
  return seeds;
}

void Mutate(Mutator &mutator, std::string &input) {
  mutator.OneFile(input, [&](File &file) { mutator.Binary(file.content, 4); });
}

}  // namespace

const Target kTflite = {"tflite", Seeds, Mutate, UseModel};

}  // namespace weft_test::fuzz
