// The operators that compute, against real arithmetic and against TFLite 2.19.1's own bytes.
#include <numeric>

#include "models/models.h"

namespace weft_test {
namespace {

// A quantisation of int8 or uint8, with the zero point counted from the type's lowest element.
struct Grid {
  Type type;
  float scale;
  int32_t zero;

  int32_t Lowest() const { return type == Type::INT8 ? -128 : 0; }
  TfliteTensor Tensor(const Ints &shape = {}, const Bytes &data = {}) const {
    return {type, shape, {scale}, {Lowest() + zero}, data};
  }
  double Real(uint8_t byte) const {
    return double{scale} * ((type == Type::INT8 ? byte ^ 0x80 : byte) - zero);
  }
  // The element for a real value, before rounding.
  double Ideal(double real) const { return Lowest() + std::clamp(real / scale + zero, 0.0, 255.0); }
};

class Arithmetic : public ::testing::TestWithParam<int> {
 protected:
  int32_t Pick(int32_t low, int32_t high) { return weft_random_range(&random_, low, high); }
  Grid RandomGrid(float near) {
    return {GetParam() % 2 == 0 ? Type::INT8 : Type::UINT8,
            near * static_cast<float>(Pick(500, 2000)) / 1000, Pick(0, 255)};
  }
  Bytes RandomBytes(size_t count) {
    Bytes bytes(count);
    weft_random_fill(&random_, bytes.data(), count);
    return bytes;
  }
  // Rounding twice may cost more than half a step, but never a whole one.
  static void ExpectClose(const Result &result, const Grid &grid, const Reals &reals,
                          double steps = 0.99) {
    ASSERT_EQ(result.elements.size(), reals.size());
    for (size_t i = 0; i < reals.size(); i++) {
      ASSERT_NEAR(result.elements[i], grid.Ideal(reals[i]), steps) << "element " << i;
    }
  }

 private:
  weft_random random_{static_cast<uint64_t>(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(Seed, Arithmetic, ::testing::Range(0, 6));

TEST_P(Arithmetic, BinaryOperatorsBroadcastBothWays) {
  const std::pair<Op, double (*)(double, double)> operators[] = {
      {Op::ADD, [](double a, double b) { return a + b; }},
      {Op::SUB, [](double a, double b) { return a - b; }},
      {Op::MUL, [](double a, double b) { return a * b; }},
      {Op::SQUARED_DIFFERENCE, [](double a, double b) { return (a - b) * (a - b); }},
      {Op::PRELU, [](double a, double b) { return a >= 0 ? a : a * b; }},
      {Op::MAXIMUM, [](double a, double b) { return std::max(a, b); }},
      {Op::MINIMUM, [](double a, double b) { return std::min(a, b); }}};
  for (const auto &[op, function] : operators) {
    SCOPED_TRACE(fb::EnumNameBuiltin(op));
    const bool rescales = op != Op::MAXIMUM && op != Op::MINIMUM;
    const Grid a = RandomGrid(0.01F);
    const Grid b = rescales ? RandomGrid(0.01F) : a;
    const Grid out = rescales ? RandomGrid(0.03F) : a;
    const Bytes first = RandomBytes(6 * 7), second = RandomBytes(5 * 7);
    TfliteBuilder model(a.Tensor({6, 1, 7, 1}));
    model.Operator(op, {0, model.Tensor(b.Tensor({5, 1, 7}, second))}, out.Tensor());
    Reals expected;
    for (size_t i = 0; i < size_t{6} * 5 * 7 * 7; i++) {
      expected.push_back(
          function(a.Real(first[i / 245 * 7 + i / 7 % 7]), b.Real(second[i / 49 % 5 * 7 + i % 7])));
    }
    const Result result = RunModel(model, first);
    EXPECT_EQ(result.shape, "6x5x7x7");
    ExpectClose(result, out, expected);
  }
}

TEST_P(Arithmetic, FunctionsOfOneElement) {
  const std::pair<Op, double (*)(double)> operators[] = {
      {Op::QUANTIZE, [](double x) { return x; }},
      {Op::RELU, [](double x) { return std::max(x, 0.0); }},
      {Op::RELU6, [](double x) { return std::clamp(x, 0.0, 6.0); }},
      {Op::RELU_0_TO_1, [](double x) { return std::clamp(x, 0.0, 1.0); }},
      {Op::RELU_N1_TO_1, [](double x) { return std::clamp(x, -1.0, 1.0); }},
      {Op::LEAKY_RELU, [](double x) { return x < 0 ? -0.3 * x : x; }},
      {Op::HARD_SWISH, [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }},
      {Op::GELU, [](double x) { return x * (1 + std::erf(x / std::sqrt(2))) / 2; }},
      {Op::EXP, [](double x) { return std::exp(x); }},
      {Op::LOGISTIC, [](double x) { return (1 + std::tanh(x / 2)) / 2; }},
      {Op::TANH, [](double x) { return std::tanh(x); }}};
  Bytes input(256);
  std::iota(input.begin(), input.end(), 0);
  for (const auto &[op, function] : operators) {
    SCOPED_TRACE(fb::EnumNameBuiltin(op));
    const Grid in = RandomGrid(GetParam() < 4 ? 0.06F : 0.005F);
    const Grid out = RandomGrid(in.scale);
    TfliteBuilder model(in.Tensor({256}));
    model.Operator(op, {0}, out.Tensor(), fb::CreateLeakyReluOptions(model.file, -0.3F));
    Reals expected;
    for (const uint8_t byte : input) {
      expected.push_back(function(in.Real(byte)));
    }
    ExpectClose(RunModel(model, input), out, expected);
  }
}

TEST_P(Arithmetic, SoftmaxAndLogSoftmax) {
  for (const Op op : {Op::SOFTMAX, Op::LOG_SOFTMAX}) {
    const bool logarithm = op == Op::LOG_SOFTMAX;
    const Grid in = RandomGrid(GetParam() < 2 ? 0.01F : GetParam() < 4 ? 0.2F : 40);
    const Grid out = {in.type, logarithm ? 1.0F / 16 : 1.0F / 256, logarithm ? 255 : 0};
    const double beta = logarithm ? 1 : 0.5;
    const int32_t length = Pick(2, 30);
    const Bytes input = RandomBytes(size_t{20} * length);
    TfliteBuilder model(in.Tensor({4, 5, length}));
    model.Operator(op, {0}, out.Tensor(), fb::CreateSoftmaxOptions(model.file, 0.5F));
    Reals expected;
    for (size_t i = 0; i < input.size(); i++) {
      double sum = 0;
      for (int32_t j = 0; j < length; j++) {
        sum += std::exp(beta * (in.Real(input[i - i % length + j]) - in.Real(input[i])));
      }
      expected.push_back(logarithm ? -std::log(sum) : 1 / sum);
    }
    ExpectClose(RunModel(model, input), out, expected, 0.51);
  }
}

TEST_P(Arithmetic, MeanAndSumOverAxesThatAreNotAdjacent) {
  for (const Op op : {Op::MEAN, Op::SUM}) {
    const Grid in = RandomGrid(0.1F);
    const Grid out = RandomGrid(op == Op::SUM ? 3 : 0.1F);
    const Bytes input = RandomBytes(3 * 4 * 7);
    TfliteBuilder model(in.Tensor({3, 4, 7}));
    model.Operator(op, {0, model.Integers({-1, 0, 2})}, out.Tensor(),
                   fb::CreateReducerOptions(model.file, op == Op::MEAN));
    Reals expected(4);
    for (size_t i = 0; i < input.size(); i++) {
      expected[i / 7 % 4] += in.Real(input[i]) / (op == Op::MEAN ? 21 : 1);
    }
    const Result result = RunModel(model, input);
    EXPECT_EQ(result.shape, op == Op::MEAN ? "1x4x1" : "4");
    ExpectClose(result, out, expected);
  }
}

// The sums are of TFLite 2.19.1's outputs for every pair of int8 elements.
TEST(FixedPoint, EqualsTfliteOnEveryPair) {
  Bytes pairs;
  for (int i = 0; i < 65536; i++) {
    pairs.insert(pairs.end(), {static_cast<uint8_t>(i), static_cast<uint8_t>(i >> 8)});
  }
  const std::tuple<Op, TfliteTensor, double> cases[] = {
      {Op::SOFTMAX, Int8(1.0F / 256, -128), -3353455},
      {Op::LOG_SOFTMAX, Int8(1.0F / 16, 127), 1288732462},
      {Op::HARD_SWISH, Int8(0.02F, -100), -369278616}};
  for (const auto &[op, output, expected] : cases) {
    TfliteBuilder model(Int8(0.07F, 3, {65536, 2}));
    model.Operator(op, {0}, output, fb::CreateSoftmaxOptions(model.file, 1));
    const Reals elements = RunModel(model, pairs).elements;
    double weighted_sum = 0;
    for (size_t i = 0; i < elements.size(); i++) {
      weighted_sum += elements[i] * static_cast<double>(i % 251 + 1);
    }
    EXPECT_EQ(weighted_sum, expected) << fb::EnumNameBuiltin(op);
  }
}

TEST(FixedPoint, SoftmaxOfALongFlatRowRoundsToZero) {
  for (const int32_t length : {1001, 5000}) {
    TfliteBuilder model(Int8(0.5F, 0, {length}));
    model.Operator(Op::SOFTMAX, {0}, Int8(1.0F / 256, -128),
                   fb::CreateSoftmaxOptions(model.file, 1));
    EXPECT_THAT(RunModel(model, Bytes(length)).elements, ::testing::Each(-128));
  }
}

TEST(Floats, QuantiseRoundsTiesAwayAndSaturates) {
  TfliteBuilder model({Type::FLOAT32, {7}});
  model.Operator(Op::DEQUANTIZE, {model.Operator(Op::QUANTIZE, {0}, Int8(0.5F, 10))},
                 {Type::FLOAT32});
  const std::vector<float> input = {0.25F, -0.25F, 0.74F, 1e30F, -INFINITY, NAN, 0};
  EXPECT_EQ(RunModel(model, BytesOf(input)).elements, (Reals{0.5, -0.5, 0.5, 58.5, -69, -69, 0}));
}

TEST(Floats, SoftmaxAndLogSoftmax) {
  for (const Op op : {Op::SOFTMAX, Op::LOG_SOFTMAX}) {
    TfliteBuilder model({Type::FLOAT32, {2}});
    model.Operator(op, {0}, {Type::FLOAT32}, fb::CreateSoftmaxOptions(model.file, 2));
    const Reals expected =
        op == Op::SOFTMAX ? Reals{0.1192029, 0.8807971} : Reals{-1.3132617, -0.3132617};
    EXPECT_THAT(RunModel(model, BytesOf(std::vector<float>{500, 501})).elements,
                ::testing::Pointwise(::testing::DoubleNear(1e-6), expected));
  }
}

TEST(Pooling, LeavesPaddingOutAndRoundsTiesAway) {
  for (const Op op : {Op::AVERAGE_POOL_2D, Op::MAX_POOL_2D}) {
    TfliteBuilder model(Int8(1, 0, {1, 3, 3, 1}));
    model.Operator(op, {0}, Int8(1, 0),
                   fb::CreatePool2DOptions(model.file, fb::Padding::SAME, 2, 2, 2, 2));
    ExpectOutput(model, {1, 2, -3, 3, 4, -4, 9, 12, -7}, "1x2x2x1",
                 op == Op::MAX_POOL_2D ? Reals{4, -3, 12, -7} : Reals{3, -4, 11, -7});
  }
}

TEST(Pooling, TakesAFusedActivationAndAWindowThatIsNotSquare) {
  TfliteBuilder model(Int8(0.5F, -2, {2, 1, 3, 2}));
  model.Operator(
      Op::MAX_POOL_2D, {0}, Int8(0.5F, -2),
      fb::CreatePool2DOptions(model.file, fb::Padding::VALID, 1, 1, 2, 1, fb::Activation::RELU6));
  ExpectOutput(model, {1, -9, 2, -8, 30, 0, 4, 5, 3, 6, 2, 7}, "2x1x2x2",
               {2, -2, 10, 0, 4, 6, 3, 7});
}

TEST(Extremes, TheFirstOfEqualsWins) {
  const std::tuple<Op, Type, Reals> cases[] = {{Op::REDUCE_MAX, Type::INT8, {7, -1}},
                                               {Op::REDUCE_MIN, Type::INT8, {-2, -5}},
                                               {Op::ARG_MAX, Type::INT32, {1, 2}},
                                               {Op::ARG_MIN, Type::INT64, {0, 0}}};
  for (const auto &[op, type, expected] : cases) {
    TfliteBuilder model(Int8(1, 0, {2, 3}));
    model.Operator(op, {0, model.Integers({1})}, {type});
    ExpectOutput(model, {-2, 7, 7, -5, -5, -1}, "2", expected);
  }
}

TEST(Resize, NearestAndBilinearInEachMode) {
  const std::tuple<Op, bool, bool, Reals> cases[] = {
      {Op::RESIZE_NEAREST_NEIGHBOR, false, false, {10, 10, 10, 50, 50}},
      {Op::RESIZE_NEAREST_NEIGHBOR, true, false, {10, 10, 50, 50, 50}},
      {Op::RESIZE_NEAREST_NEIGHBOR, false, true, {10, 10, 50, 50, 50}},
      {Op::RESIZE_BILINEAR, false, false, {10, 26, 42, 50, 50}},
      {Op::RESIZE_BILINEAR, true, false, {10, 20, 30, 40, 50}},
      {Op::RESIZE_BILINEAR, false, true, {10, 14, 30, 46, 50}}};
  for (const auto &[op, corners, centres, expected] : cases) {
    for (const Type type : {Type::INT8, Type::UINT8}) {
      const bool tall = type == Type::INT8;
      TfliteBuilder model({type, {1, tall ? 2 : 1, tall ? 1 : 2, 1}});
      model.Operator(op, {0, model.Integers(tall ? Ints{5, 1} : Ints{1, 5})}, {type},
                     fb::CreateResizeBilinearOptions(model.file, corners, centres));
      ExpectOutput(model, {10, 50}, tall ? "1x5x1x1" : "1x1x5x1", expected);
    }
  }
}

}  // namespace
}  // namespace weft_test
