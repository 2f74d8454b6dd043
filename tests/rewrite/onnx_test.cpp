#include "onnx/networks.h"
#include "rewrite/rewriting.h"

namespace weft_test::onnx {
namespace {

// Networks on an input of 3x4x4.
struct Network : Builder {
  weft_random random = {5};

  Network() : Builder({1, 3, 4, 4}) {}

  std::string Any(const Dims &shape) { return RandomConstant(*this, shape, &random, -0.4F, 0.4F); }

  std::string Levels(const Dims &shape, size_t count) {
    std::string bytes(count, 0);
    weft_random_fill(&random, bytes.data(), count);
    return Stored(kInt8, shape, Nested(9, bytes));
  }

  // The operands of a QLinear operator.
  Names Quantised(const std::string &weights, const std::string &zero) {
    return {last, Scalar(0.05F), zero, weights, Scalar(0.003F), zero, Scalar(0.05F), zero};
  }
};

TEST(WriteOnnx, AFloatModelKeepsItsIntegersThroughBatchNormAndGroups) {
  Builder net = MobileNetwork();
  const std::string unknown = Nested(999, "from a later version");
  net.graph += unknown;
  Rewriting model(net.Finish());
  model.Coarsen();
  const Bytes file = model.RoundTrip();
  EXPECT_TRUE(Holds(file, unknown));
  EXPECT_FALSE(Holds(file, std::string("com.microsoft")));
  EXPECT_LT(file.size(), ReadFile(model.path).size());
}

TEST(WriteOnnx, ChannelsGoThroughDepthwiseLayersPoolsAndBiases) {
  Network net;
  net.opset = 11;
  net.Node("Relu", {net.Node("Conv", {"x", net.Any({6, 3, 1, 1}), net.Any({6})})});
  net.Node("Conv", {net.last, net.Any({6, 1, 3, 3})}, Int("group", 6));
  net.Node("Flatten", {net.Node("GlobalAveragePool", {net.last})});
  net.Node("MatMul", {net.last, net.Any({6, 5})});
  net.Node("Add", {net.last, net.Any({5})});
  net.Node("Gemm", {net.last, net.Any({5, 3})});
  Rewriting model(net.Finish());
  model.Coarsen();
  model.Ignore(2, 4);
  model.Ignore(3, 0);
  model.Prune();
  EXPECT_EQ(Filters(model.graph), (Counts{5, 5, 4, 3}));
  // This opset's own DequantizeLinear has no axis.
  EXPECT_TRUE(Holds(model.RoundTrip(), std::string("com.microsoft")));
}

TEST(WriteOnnx, ChannelsStayWhereANodeHasANumberForEach) {
  Network net;
  net.Node("Conv", {"x", net.Any({4, 3, 1, 1})});
  net.Node("Mul", {net.last, net.Any({4, 1, 1})});
  net.Node("Conv", {net.last, net.Any({2, 4, 1, 1})});
  Rewriting model(net.Finish());
  model.Ignore(1, 2);
  model.Prune();
  EXPECT_EQ(Filters(model.graph), (Counts{4, 2}));
  model.RoundTrip();
}

TEST(WriteOnnx, QLinearOperatorsGainBiases) {
  Network net;
  const std::string zero = net.Narrow(kInt8, {}, {0});
  net.Node("QuantizeLinear", {"x", net.Scalar(0.05F), zero});
  net.Node("QLinearConv", net.Quantised(net.Levels({4, 3, 4, 4}, 192), zero));
  net.Node("Flatten", {net.last});
  net.Node("QLinearMatMul", net.Quantised(net.Levels({4, 9}, 36), zero));
  Rewriting model(net.Finish(), weft_load_network);
  model.Ignore(1, 1);
  model.Prune();
  EXPECT_EQ(Filters(model.graph), (Counts{3, 9}));
  EXPECT_TRUE(Holds(model.RoundTrip(), std::string("QLinearMatMul")));
  model.Coarsen();
  EXPECT_FALSE(Holds(model.RoundTrip(), std::string("QLinearMatMul")));
}

TEST(WriteOnnx, AQdqModelKeepsItsNames) {
  Network net;
  const std::string zero = net.Narrow(kInt8, {}, {0}), scale = net.Scalar(0.05F);
  const auto round = [&](const std::string &value) {
    return net.Node("DequantizeLinear",
                    {net.Node("QuantizeLinear", {value, scale, zero}), scale, zero});
  };
  const std::string steps = net.Floats({2}, {0.002F, 0.003F});
  const Names operands = {
      round("x"),
      net.Node("DequantizeLinear", {net.Levels({2, 3, 3, 3}, 54), steps}, Int("axis", 0)),
      net.Node("DequantizeLinear",
               {net.Narrow(kInt32, {2}, {900, -700}), net.Floats({2}, {1e-4F, 1.5e-4F})},
               Int("axis", 0))};
  round(net.Node("Conv", operands));
  Rewriting model(net.Finish(), weft_load_network);
  model.Coarsen();
  const Bytes file = model.RoundTrip();
  for (const std::string &name : operands) {
    EXPECT_TRUE(Holds(file, Nested(2, name))) << name;
  }
  EXPECT_TRUE(Holds(file, Nested(8, steps)));
  EXPECT_FALSE(Holds(file, Raw(Reals{0.002F, 0.003F})));
}

TEST(WriteOnnx, RefusesToChangeAnOperatorWithoutScales) {
  Network net;
  net.Node("QuantizeLinear", {"x", net.Scalar(0.05F)});
  net.Node("Cast", {net.Node("ConvInteger", {net.last, net.Levels({2, 3, 1, 1}, 6)})},
           Int("to", kFloat));
  net.Node("Mul", {net.last, net.Scalar(0.001F)});
  Rewriting model(net.Finish());
  model.RoundTrip();
  EXPECT_FAILS(weft_check_writable(model.path.c_str(), &model.graph, Error()), WEFT_ERR_UNSUPPORTED,
               "have no scales");
  model.Coarsen();
  EXPECT_FAILS(model.Write(), WEFT_ERR_UNSUPPORTED, "use the float or QDQ model");
}

}  // namespace
}  // namespace weft_test::onnx
