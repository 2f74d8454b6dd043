// Float models: what reading and lowering make of them.
#include <numeric>

#include "datapath/elements.h"
#include "onnx/networks.h"
#include "support/tflite_builder.h"
#include "weft/load.h"
#include "weft/tflite.h"

namespace weft_test::onnx {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

// Calibrates on a random row, and holds the result for it to the float model's.
Graph Quantised(const Builder &model, double least_snr = 30) {
  const Graph real = Read(model.Finish());
  weft_random random = {11};
  const Bytes input = Row(Uniform(weft_shape_elements(&real.tensors[0].shape), &random));
  Graph graph = Calibrate(real, input);
  EXPECT_GT(Snr(RunFloat(real, input), RunIntegers(graph, input)), least_snr);
  return graph;
}

TEST(FloatModel, AMobileNetworkTakesOneTransposition) {
  EXPECT_EQ(Operators(Quantised(MobileNetwork())),
            "transpose quantise conv depthwise function mean conv mul slice conv slice "
            "conv concatenation add mean fc dequantise");
}

TEST(FloatModel, NeedsCalibrationButNotForItsShapes) {
  const Graph real = Read(MobileNetwork().Finish());
  Graph graph;
  EXPECT_FAILS(weft_lower(&real, nullptr, &graph, Error()), WEFT_ERR_ARGUMENT, "needs calibration");
  Must(weft_lower_shapes(&real, &graph, Error()));
  const Graph calibrated = Quantised(MobileNetwork());
  EXPECT_EQ(Operators(graph), Operators(calibrated));
  ASSERT_EQ(graph.weights_count, 6U);
  for (size_t i = 0; i < graph.weights_count; i++) {
    const weft_weights &weights = graph.weights[i];
    EXPECT_EQ(memcmp(weights.values, calibrated.weights[i].values, weft_weights_count(&weights)),
              0);
  }
  EXPECT_STREQ(graph.weights[0].name, "c0");
  EXPECT_THAT(graph.weights[4].name, ::testing::EndsWith("#1"));
}

TEST(FloatModel, BatchNormFoldsWhateverItsGains) {
  Builder m({1, 2, 1, 1});
  m.Node("Conv", {"x", m.Floats({4, 2, 1, 1}, {1, 2, 1, 2, 1, 2, 0, 0})});
  const std::string ones = m.Floats({4}, {1, 1, 1, 1});
  // Negative, nearly dead, dead, and on a filter of zeros.
  m.Node("BatchNormalization", {m.last, m.Floats({4}, {-2, 1e-12F, 0, 900}),
                                m.Floats({4}, {1, 2, 3, 900.5F}), ones, ones});
  const Graph real = Read(m.Finish());
  const Bytes input = Row<float>({1, 0.5F});
  const Graph graph = Calibrate(real, input);
  EXPECT_EQ(Operators(real), "reshape conv reshape");
  EXPECT_THAT(RunFloat(real, input), Pointwise(DoubleNear(0.01), Values{-1, 2, 3, 0.5}));
  EXPECT_THAT(RunIntegers(graph, input), Pointwise(DoubleNear(0.03), Values{-1, 2, 3, 0.5}));
}

TEST(FloatModel, NothingFoldsIntoALayerThatOthersRead) {
  Builder m({1, 2});
  const std::string sums = m.Node("MatMul", {"x", m.Floats({2, 2}, {1, 0, 0, 1})});
  m.Node("Add", {m.Node("Relu", {sums}), m.Node("Mul", {sums, m.Floats({2}, {10, 100})})});
  EXPECT_THAT(RunFloat(Read(m.Finish()), Row<float>({-1, 2})), ElementsAre(-10, 202));
}

TEST(FloatModel, AnOffsetAfterAReluIsNoBias) {
  Builder m({1, 1});
  m.Node("Add", {m.Node("Relu", {m.Node("MatMul", {"x", m.Floats({1, 1}, {1})})}), m.Scalar(3)});
  EXPECT_THAT(RunFloat(Read(m.Finish()), Row<float>({-1})), ElementsAre(3));
}

TEST(FloatModel, ARunOfFunctionsIsOneTable) {
  Builder m({1, 64});
  m.Node("Clip", {m.Node("Add", {"x", m.Scalar(0.5F)}), m.Scalar(0), m.Scalar(1)});
  m.Node("Div", {m.Node("Mul", {"x", m.last}), m.Scalar(6)});
  EXPECT_EQ(Operators(Quantised(m)), "quantise function dequantise");
}

TEST(FloatModel, AChannelShuffleIsOneTransposition) {
  weft_random random = {1};
  Builder m({1, 3, 3, 4});
  m.Node("Transpose", {"x"}, Ints("perm", {0, 3, 1, 2}));
  m.Node("Conv", {m.last, RandomConstant(m, {6, 4, 1, 1}, &random)});
  m.Node("Transpose", {m.Node("Reshape", {m.last, m.List({1, 2, 3, 3, 3})})},
         Ints("perm", {0, 2, 1, 3, 4}));
  m.Node("Conv", {m.Node("Reshape", {m.last, m.List({0, -1, 3, 3})}),
                  RandomConstant(m, {2, 6, 1, 1}, &random)});
  m.Node("Transpose", {m.last}, Ints("perm", {0, 2, 3, 1}));
  EXPECT_EQ(Operators(Quantised(m)), "quantise conv transpose reshape conv dequantise");
}

// Row-major elements, moved at once by each operator.
struct Plain {
  Dims shape;
  Values values;
};

Plain Transposed(const Plain &from, const Dims &axes) {
  Plain to;
  Dims strides;
  for (const int64_t axis : axes) {
    to.shape.push_back(from.shape[axis]);
    strides.push_back(
        std::accumulate(from.shape.begin() + axis + 1, from.shape.end(), 1L, std::multiplies<>()));
  }
  for (size_t i = 0; i < from.values.size(); i++) {
    size_t place = 0;
    for (size_t axis = axes.size(), rest = i; axis-- > 0; rest /= to.shape[axis]) {
      place += rest % to.shape[axis] * strides[axis];
    }
    to.values.push_back(from.values[place]);
  }
  return to;
}

TEST(FloatModel, DeferredReshapesAndTranspositionsMoveTheRightElements) {
  for (uint64_t seed = 0; seed < 300; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    const Reals input = Uniform(72, &random);
    Builder m({72});
    Plain plain = {{72}, {input.begin(), input.end()}};
    for (int step = 0; step < 3; step++) {
      plain.shape = Dims(1 + weft_random_next(&random) % 6, 1);
      for (const int factor : {2, 2, 2, 3, 3}) {
        plain.shape[weft_random_next(&random) % plain.shape.size()] *= factor;
      }
      Dims axes;
      for (size_t i = 0; i < plain.shape.size(); i++) {
        axes.insert(axes.begin() + static_cast<int>(weft_random_next(&random) % (i + 1)),
                    static_cast<int>(i));
      }
      m.Node("Transpose", {m.Node("Reshape", {m.last, m.List(plain.shape)})}, Ints("perm", axes));
      plain = Transposed(plain, axes);
    }
    ASSERT_EQ(RunFloat(Read(m.Finish()), Row(input)), plain.values);
  }
}

TEST(FloatModel, WeightsKnowWhereTheyAreStored) {
  weft_random random = {2};
  const Reals stored = Uniform(3UL * 2 * 2 * 2, &random);
  Builder m({1, 2, 4, 4});
  const std::string name = m.Floats({3, 2, 2, 2}, stored);
  m.Node("Conv",
         {"x", m.Node("Transpose", {m.Node("Identity", {name})}, Ints("perm", {0, 1, 3, 2}))});
  const Graph real = Read(m.Finish());
  const weft_real &layer = real.layers[1].real;
  EXPECT_EQ(real.weights[0].name, name);
  for (size_t i = 0; i < stored.size(); i++) {
    EXPECT_EQ(static_cast<const float *>(real.tensors[layer.weights].constant)[i],
              stored[weft_locate(&layer.stored, i)]);
  }
}

TEST(FloatModel, TiedWeightsAreOneTensor) {
  weft_random random = {3};
  Builder m({1, 8});
  const std::string weights = RandomConstant(m, {8, 8}, &random);
  m.Node("MatMul", {m.Node("MatMul", {"x", weights}), weights});
  EXPECT_EQ(Quantised(m).weights_count, 1U);
}

TEST(FloatModel, WeightsMayTakeFewerBits) {
  Builder m({1, 2});
  m.Node("MatMul", {"x", m.Floats({2, 1}, {-0.7F, 0.21F})});
  Graph real = Read(m.Finish());
  weft_quantisation quantisation = {4, WEFT_PER_CHANNEL, 32};
  Must(weft_requantise_model(&real, &quantisation, Error()));
  const Graph graph = Calibrate(real, Row<float>({1, 1}));
  EXPECT_EQ(graph.weights[0].bits, 4U);
  EXPECT_EQ(Bytes(graph.weights[0].values, graph.weights[0].values + 2), (Bytes{256 - 7, 2}));
  quantisation.per = WEFT_PER_BLOCK;
  EXPECT_FAILS(weft_requantise_model(&real, &quantisation, Error()), WEFT_ERR_UNSUPPORTED,
               "per block");
}

TEST(FloatModel, HalfPrecisionRunsAsFloat) {
  Builder m({1, 2}, kFloat16);
  m.Node("MatMul", {"x", m.Narrow(kFloat16, {2, 1}, {0x3C00, 0xC000})});
  EXPECT_THAT(RunFloat(Read(m.Finish()), Row<float>({5, 1})), ElementsAre(3));
}

TEST(FloatModel, DynamicQuantisationIsCalibrated) {
  Builder m({1, 2});
  const std::string steps =
      m.Node("DynamicQuantizeLinear", {"x"}, Nested(2, "scale") + Nested(2, "zero"));
  const std::string sums =
      m.Node("MatMulInteger", {steps, m.Narrow(kInt8, {2, 1}, {100, -20}), "zero"});
  m.Node("Mul",
         {m.Node("Cast", {sums}, Int("to", kFloat)), m.Node("Mul", {"scale", m.Scalar(0.5F)})});
  EXPECT_THAT(RunFloat(Read(m.Finish()), Row<float>({1, 2})), ElementsAre(30));
  EXPECT_EQ(Operators(Quantised(m)), "quantise fc dequantise");
}

TEST(FloatModel, AnOutlierIsClippedOnlyIfTheOutputsGain) {
  weft_random random = {4};
  Reals input = Uniform(20000, &random);
  input[0] = 100;
  for (const auto &[type, range] : {std::pair{"Tanh", 2}, {"Neg", 101}}) {
    Builder m({1, 20000});
    m.Node(type, {"x"});
    const Graph graph = Calibrate(Read(m.Finish()), Row(input));
    EXPECT_NEAR(graph.tensors[graph.layers[0].output].scale * 255, range, 0.1) << type;
  }
}

TEST(FloatModel, CalibrationNamesWhatIsNotFinite) {
  Builder m({1, 2});
  m.Node("Sqrt", {"x"});
  const Graph real = Read(m.Finish());
  for (const auto &[value, tensor] : {std::pair{-1.0F, "'t0'"}, {INFINITY, "'x'"}}) {
    Reals rows = {1, 1, 1, value};
    const weft_array array = {.data = rows.data()};
    Graph graph;
    EXPECT_FAILS(weft_calibrate(&real, &array, 2, nullptr, &graph, Error()), WEFT_ERR_FORMAT,
                 std::string("row 1 makes tensor ") + tensor);
  }
}

using TfliteType = fb::TensorType;

TfliteTensor FloatTensor(const weft_test::Ints &shape = {}, const Reals &values = {}) {
  return {TfliteType::FLOAT32, shape, {}, {}, BytesOf(values)};
}

Graph ReadTflite(TfliteBuilder &model) {
  const Bytes file = model.Finish();
  Graph real;
  Must(weft_tflite_read_real(file.data(), file.size(), &real, Error()));
  return real;
}

TEST(FloatTflite, WeightsMayBeFloatHalfOrInt8) {
  for (const TfliteTensor &stored :
       {FloatTensor({2, 2}, {1, 2, -2, 0}), Int8(0.5F, 0, {2, 2}, {2, 4, 252, 0}),
        TfliteTensor{
            TfliteType::FLOAT16, {2, 2}, {}, {}, BytesOf<uint16_t>({0x3C00, 0x4000, 0xC000, 0})}}) {
    TfliteBuilder model(FloatTensor({1, 2}));
    int32_t weights = model.Tensor(stored);
    if (stored.type == TfliteType::FLOAT16) {
      weights = model.Operator(fb::Builtin::DEQUANTIZE, {weights}, FloatTensor());
    }
    const int32_t sums =
        model.Operator(fb::Builtin::FULLY_CONNECTED,
                       {0, weights, model.Tensor(FloatTensor({2}, {1, -1}))}, FloatTensor());
    const int32_t scaled = model.Operator(
        fb::Builtin::MUL, {sums, model.Tensor(FloatTensor({2}, {2, -0.5F}))}, FloatTensor());
    model.Operator(fb::Builtin::RELU6, {scaled}, FloatTensor());
    const Graph real = ReadTflite(model);
    const Bytes input = Row<float>({1, 2});
    const Graph graph = Calibrate(real, input);
    EXPECT_THAT(RunFloat(real, input), ElementsAre(6, 1.5));
    EXPECT_THAT(RunIntegers(graph, input), Pointwise(DoubleNear(0.03), Values{6, 1.5}));
    EXPECT_EQ(Operators(graph), "quantise fc dequantise");
    EXPECT_STREQ(graph.weights[0].name, "t1");
  }
}

TEST(FloatTflite, Int8GroupsNeedNoCalibration) {
  TfliteBuilder model(Int8(1, 0, {1, 1, 1, 4}));
  const int32_t weights =
      model.Tensor({TfliteType::INT8, {2, 1, 1, 2}, {1, 2}, {0, 0}, {1, 2, 3, 4}});
  model.Operator(fb::Builtin::CONV_2D, {0, weights, model.Integers({1, 2})}, Int8(1, 0),
                 fb::CreateConv2DOptions(model.file, fb::Padding::VALID, 1, 1));
  EXPECT_THAT(RunIntegers(Lower(ReadTflite(model)), {1, 2, 3, 4}), ElementsAre(6, 54));
}

}  // namespace
}  // namespace weft_test::onnx
