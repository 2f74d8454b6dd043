// Models that bring their own scales.
#include "onnx/networks.h"

namespace weft_test::onnx {
namespace {

using ::testing::ElementsAre;

// A scale and a zero point, as a node's inputs.
Names Format(Builder &m, float scale, int zero_point, Type type = kUint8) {
  return {m.Scalar(scale), m.Narrow(type, {}, {zero_point})};
}

Names Join(std::initializer_list<Names> parts) {
  Names all;
  for (const Names &part : parts) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

Values Result(const Builder &model, const Bytes &input) {
  return RunIntegers(Lower(Read(model.Finish())), input);
}

TEST(Quantised, TiesRoundToEven) {
  Builder reals({4});
  reals.Node("QuantizeLinear", Join({{"x"}, Format(reals, 2, 11)}));
  EXPECT_THAT(Result(reals, Row<float>({1, 3, -1, -3})), ElementsAre(11, 13, 11, 9));

  Builder m({4, 1}, kUint8);
  m.Node("QLinearMatMul", Join({{"x"},
                                Format(m, 1, 3),
                                {m.Narrow(kUint8, {1, 1}, {1})},
                                Format(m, 1, 0),
                                Format(m, 2, 11)}));
  EXPECT_THAT(Result(m, {4, 6, 2, 0}), ElementsAre(11, 13, 11, 9));
}

TEST(Quantised, TheMultiplierIsAFloat) {
  Builder m({1, 1}, kUint8);
  m.Node("QLinearMatMul", Join({{"x"},
                                Format(m, 0.1F, 0),
                                {m.Narrow(kUint8, {1, 1}, {1})},
                                Format(m, 0.3F, 0),
                                Format(m, 0.7F, 0)}));
  const weft_multiplier multiplier = Lower(Read(m.Finish())).layers[0].conv.filters[0].multiplier;
  EXPECT_EQ(std::ldexp(multiplier.mantissa, multiplier.shift - 31), 0.1F * 0.3F / 0.7F);
}

TEST(Quantised, QdqAndQOperatorGiveTheSameLayer) {
  for (const bool qdq : {false, true}) {
    Builder m({1, 2, 1, 1}, kUint8);
    const Names input = Join({{"x"}, Format(m, 0.5F, 10)});
    const Names weights = {m.Narrow(kInt8, {2, 2, 1, 1}, {1, 2, 3, -4}), m.Floats({2}, {1, 2}),
                           m.Narrow(kInt8, {2}, {0, 1})};
    const std::string bias = m.Narrow(kInt32, {2}, {10, -10});
    const Names output = Format(m, 0.5F, 100);
    if (qdq) {
      m.Node(
          "Conv",
          {m.Node("DequantizeLinear", input), m.Node("DequantizeLinear", weights, Int("axis", 0)),
           m.Node("DequantizeLinear", {bias, m.Floats({2}, {0.5F, 1})}, Int("axis", 0))});
      m.Node("QuantizeLinear", Join({{m.last}, output}));
    } else {
      m.Node("QLinearConv", Join({input, weights, output, {bias}}));
    }
    const Graph graph = Lower(Read(m.Finish()));
    EXPECT_EQ(Operators(graph), "reshape conv reshape");
    EXPECT_EQ(graph.weights[0].name, weights[0]);
    EXPECT_EQ(Bytes(graph.weights[0].values, graph.weights[0].values + 4), (Bytes{1, 2, 3, 252}));
    EXPECT_THAT(RunIntegers(graph, {12, 13}), ElementsAre(118, 58));
  }
}

TEST(Quantised, TrainedScalesMayQuantiseFloatWeights) {
  Builder m({1, 2}, kUint8);
  const Names scales = {m.Floats({2}, {0.5F, 0.25F}), m.Narrow(kInt8, {2}, {0, 0})};
  const std::string stored = m.Floats({2, 2}, {1.1F, 2, -1, 0.3F});
  m.Node("QuantizeLinear", Join({{stored}, scales}), Int("axis", 0));
  const std::string weights =
      m.Node("Transpose", {m.Node("DequantizeLinear", Join({{m.last}, scales}), Int("axis", 0))});
  m.Node("Relu", {m.Node("MatMul", {m.Node("DequantizeLinear", {"x", m.Scalar(1)}), weights})});
  m.Node("QuantizeLinear", Join({{m.last}, Format(m, 0.25F, -5, kInt8)}));
  EXPECT_EQ(Lower(Read(m.Finish())).weights[0].name, stored);
  EXPECT_THAT(Result(m, {3, 4}), ElementsAre(39, -5));
}

TEST(Quantised, Int4WeightsAreWidened) {
  Builder m({1, 3}, kUint8);
  const std::string weights =
      m.Node("DequantizeLinear", {m.Stored(kInt4, {3, 1}, Nested(9, "\x87\x02")), m.Scalar(1)});
  m.Node("MatMul", {m.Node("DequantizeLinear", {"x", m.Scalar(1)}), weights});
  m.Node("QuantizeLinear", {m.last, m.Scalar(1)});
  EXPECT_THAT(Result(m, {10, 1, 3}), ElementsAre(68));
  EXPECT_EQ(Lower(Read(m.Finish())).weights[0].bits, 4U);
}

TEST(Quantised, AnAverageIsRoundedOnce) {
  Builder m({1, 1, 3, 1}, kUint8);
  m.Node("ms.QLinearAveragePool", Join({{"x"}, Format(m, 1, 1), Format(m, 0.125F, 2)}),
         Ints("kernel_shape", {1, 2}) + Ints("pads", {0, 1, 0, 0}) + Int("count_include_pad", 1) +
             Int("channels_last", 1));
  EXPECT_THAT(Result(m, {2, 3, 7}), ElementsAre(6, 14, 34));
}

TEST(Quantised, AnInterpolationIsRoundedOnce) {
  Builder m({1, 1, 1, 2}, kUint8);
  m.Node("Resize",
         {m.Node("DequantizeLinear", {"x", m.Scalar(1)}), "", m.Floats({4}, {1, 1, 1, 2})},
         Text("mode", "linear"));
  m.Node("QuantizeLinear", {m.last, m.Scalar(0.125F)});
  EXPECT_THAT(Result(m, {0, 1}), ElementsAre(0, 2, 6, 8));
}

TEST(Quantised, MicrosoftOperatorsAreTheirFloatCounterparts) {
  const auto run = [](const char *type, const Fields &attributes, bool binary) {
    Builder m({1, 1, 2}, kUint8);
    const Names second = Join({{m.Narrow(kUint8, {2}, {1, 8})}, Format(m, 0.25F, 0)});
    m.Node(type,
           Join({{"x"}, Format(m, 0.5F, 4), binary ? second : Names{}, Format(m, 1.0F / 16, 100)}),
           attributes);
    return Result(m, {2, 8});  // -1 and 2
  };
  EXPECT_THAT(run("ms.QLinearAdd", {}, true), ElementsAre(88, 164));
  EXPECT_THAT(run("ms.QLinearMul", {}, true), ElementsAre(96, 164));
  EXPECT_THAT(run("ms.QLinearSigmoid", {}, false), ElementsAre(104, 114));
  EXPECT_THAT(run("ms.QLinearLeakyRelu", {}, false), ElementsAre(100, 132));
  EXPECT_THAT(run("ms.QLinearSoftmax", Int("opset", 13), false), ElementsAre(101, 115));
  EXPECT_THAT(run("ms.QLinearGlobalAveragePool", {}, false), ElementsAre(108));
  EXPECT_THAT(run("ms.QLinearReduceMean", Ints("axes", {2}), false), ElementsAre(108));
}

TEST(Quantised, QGemmTakesAnIntegerBias) {
  Builder m({1, 2}, kUint8);
  m.Node("ms.QGemm",
         Join({{"x"},
               Format(m, 0.5F, 0),
               {m.Narrow(kInt8, {1, 2}, {3, -1})},
               Format(m, 4, 0, kInt8),
               {m.Narrow(kInt32, {1}, {7})},
               Format(m, 1, 0)}),
         Int("transB", 1));
  EXPECT_THAT(Result(m, {2, 1}), ElementsAre(24));
}

TEST(Quantised, OnlyQLinearConcatRescales) {
  for (const bool linear : {false, true}) {
    Builder m({2});
    const Names formats[] = {Format(m, 1, 0), Format(m, 2, 10)};
    const std::string a = m.Node("QuantizeLinear", Join({{"x"}, formats[0]}));
    const std::string b = m.Node("QuantizeLinear", Join({{"x"}, formats[1]}));
    m.Node(linear ? "ms.QLinearConcat" : "Concat",
           linear ? Join({formats[0], {a}, formats[0], {b}, formats[1]}) : Names{a, b},
           Int("axis", 0));
    EXPECT_EQ(Result(m, Row<float>({2, 4})), (linear ? Values{2, 4, 2, 4} : Values{2, 4, 11, 12}));
  }
}

TEST(Quantised, AFloatStretchIsNamed) {
  Builder m({1, 2}, kUint8);
  m.Node("Add", {m.Node("DequantizeLinear", {"x", m.Scalar(1)}), m.Floats({2}, {1, 2})});
  const Graph real = Read(m.Finish());
  Graph graph;
  EXPECT_FAILS(weft_lower(&real, nullptr, &graph, Error()), WEFT_ERR_ARGUMENT,
               "'" + m.last + "' has no scale");
}

}  // namespace
}  // namespace weft_test::onnx
