// The target for ONNX models and their external data.
#include "fuzz/model.h"
#include "onnx/networks.h"

namespace weft_test::onnx {
namespace {

using fuzz::Inputs;

Fields Real(const std::string &name, float value) {
  return Nested(5, Nested(1, name) + Varint(2 << 3 | 5) + Raw<float>({value}));
}

// A model on an input of 1x4x2x4.
struct Seed : Builder {
  weft_random random = {3};

  explicit Seed(Type type) : Builder({1, 4, 2, 4}, type) {}

  std::string Any(const Dims &shape) { return RandomConstant(*this, shape, &random, 0.1F, 1); }
  std::string Levels(Type type, const Dims &shape, size_t bytes) {
    std::string data(bytes, 0);
    weft_random_fill(&random, data.data(), bytes);
    return Stored(type, shape, Nested(9, data));
  }
  std::string Then(const std::string &type, Names operands = {}, const Fields &attributes = {}) {
    operands.insert(operands.begin(), last);
    return Node(type, operands, attributes);
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a statement
#define SEED(...) [](Seed &m) { __VA_ARGS__; }
// NOLINTEND(bugprone-macro-parentheses)
using Recipes = std::vector<void (*)(Seed &)>;

Fields Window() {
  return Ints("kernel_shape", {2, 2}) + Ints("pads", {0, 1, 1, 0}) + Ints("strides", {1, 2}) +
         Ints("dilations", {1, 1});
}

Recipes FloatRecipes() {
  return {
    SEED(m.Then("Conv", {m.Any({2, 2, 2, 2}), m.Any({2})}, Window() + Int("group", 2))),
        SEED(m.Then("Conv", {m.Any({3, 4, 1, 1})}, Text("auto_pad", "SAME_UPPER")); m.Then("Relu");
             m.Then("Conv", {m.Any({3, 1, 1, 2}), m.Any({3})}, Int("group", 3));
             m.Then("GlobalMaxPool"); m.Then("Flatten", {}, Int("axis", 1));
             m.Then("MatMul", {m.Any({3, 2})}); m.Then("Add", {m.Any({2})})),
        SEED(m.Then("Reshape", {m.List({0, -1})}, Int("allowzero", 0));
             m.Then("Gemm", {m.Any({2, 32}), m.Any({2})},
                    Int("transB", 1) + Int("transA", 0) + Real("alpha", 2) + Real("beta", 1))),
        SEED(m.Then("BatchNormalization", {m.Any({4}), m.Any({4}), m.Any({4}), m.Any({4})},
                    Real("epsilon", 0.1F))),
        SEED(m.Then("AveragePool", {},
                    Window() + Int("ceil_mode", 1) + Int("count_include_pad", 1))),
        SEED(m.Then("MaxPool", {}, Window())),
        SEED(m.Then("Div", {m.Any({4})}); m.Then("Pow", {m.Scalar(2)}); m.Then("Sum", {"x", "x"})),
        SEED(m.Then("PRelu", {m.Any({4, 1, 1})}); m.Then("Min", {m.Any({2, 4})})),
        SEED(m.Then("LeakyRelu", {}, Real("alpha", 0.1F)); m.Then("Elu"); m.Then("Tanh")),
        SEED(m.Then("Gelu", {}, Text("approximate", "tanh")); m.Then("ms.QuickGelu")),
        SEED(m.Then("Clip", {m.Scalar(0), m.Scalar(1)});
             m.Then("HardSigmoid", {}, Real("beta", 1))),
        SEED(m.Then("Softmax", {}, Int("axis", 1)); m.Then("LogSoftmax")),
        SEED(m.Then("ReduceSum", {m.List({1, -1})}, Int("keepdims", 0))),
        SEED(m.Then("ArgMax", {}, Int("axis", 2) + Int("select_last_index", 0))),
        SEED(m.Then("Resize", {"", m.Floats({4}, {1, 1, 2, 1.5F})},
                    Text("mode", "linear") + Text("coordinate_transformation_mode", "half_pixel"))),
        SEED(m.Then("Resize", {"", "", m.List({4, 8})},
                    Ints("axes", {2, 3}) + Text("nearest_mode", "floor") +
                        Text("coordinate_transformation_mode", "asymmetric"))),
        SEED(m.Then("Squeeze", {m.List({0})}); m.Then("Unsqueeze", {m.List({1, -1})});
             m.Then("Dropout")),
        SEED(m.Then("Transpose", {}, Ints("perm", {0, 3, 1, 2})); m.Then("Cast", {}, Int("to", 1))),
        SEED(m.Then("DepthToSpace", {}, Int("blocksize", 2) + Text("mode", "CRD"));
             m.Then("SpaceToDepth", {}, Int("blocksize", 2))),
        SEED(m.Then("Slice", {m.List({3, 0}), m.List({0, 9}), m.List({1, 3}), m.List({-2, 1})})),
        SEED(m.Then("Split", {m.List({1, 3})}, Int("axis", 1) + Nested(2, "rest"));
             m.Then("Concat", {"rest"}, Int("axis", 1))),
        SEED(m.Then("Gather", {m.List({1, 2})}, Int("axis", 3))),
        SEED(m.Then("Pad", {m.List({1, 0, 2, 1}), m.Scalar(0), m.List({2, 3})},
                    Text("mode", "constant"))),
        SEED(m.Then("Shape", {}, Int("start", 1) + Int("end", 3)); m.Then("Mod", {m.List({3})});
             m.Then("Equal", {m.List({1, 1})}); m.Then("Where", {m.List({2, 1}), m.List({4})});
             m.Then("ConstantOfShape"); m.Node("Add", {"x", m.last})),
        SEED(m.Then("Shape"); m.Then("Cast", {}, Int("to", kFloat)); m.Then("Div", {m.Scalar(1)});
             m.Then("Floor"); m.Then("Cast", {}, Int("to", kInt64)); m.Then("ReduceProd");
             m.Node("Reshape", {"x", m.last})),
        SEED(m.Node(
            "Constant", {},
            Nested(5, Nested(1, "value") + Nested(5, Integer(2, kFloat16) + Integer(5, 999))));
             m.Then("CastLike", {"x"}); m.Then("Expand", {m.List({4, 2})});
             m.Node("MatMul", {"x", m.last})),
        SEED(m.Node("Transpose", {m.Any({2, 4})}); m.Then("Reshape", {m.List({4, 2})});
             m.Node("MatMul", {"x", m.last})),
        SEED(const std::string scales = m.Any({2});
             m.Node("QuantizeLinear", {m.Any({4, 2}), scales});
             m.Then("DequantizeLinear", {scales}); m.Node("MatMul", {"x", m.last})),
        SEED(m.Node("DequantizeLinear",
                    {m.Levels(kInt4, {4, 3}, 6), m.Any({2, 3}), m.Levels(kInt4, {2, 3}, 3)},
                    Int("axis", 0) + Int("block_size", 2));
             m.Node("MatMul", {"x", m.last})),
        SEED(m.Then("DynamicQuantizeLinear", {}, Nested(2, "scale") + Nested(2, "zero"));
             m.Then("MatMulInteger", {m.Levels(kInt8, {4, 2}, 8), "zero", m.Levels(kInt8, {}, 1)});
             const std::string sums = m.Then("Cast", {}, Int("to", kFloat));
             m.Node("Mul", {sums, m.Node("Mul", {"scale", m.Any({2})})})),
        SEED(m.Then("ms.MatMulNBits",
                    {m.Levels(kUint8, {2, 2, 8}, 32), m.Any({4}), m.Levels(kUint8, {2}, 2)},
                    Int("K", 20) + Int("N", 2) + Int("bits", 4) + Int("block_size", 16))),
        SEED(m.Then("ConvTranspose", {m.Any({4, 2, 1, 2})}, Int("group", 2))),
        SEED(m.Then("LSTM", {m.Any({1, 4, 2}), m.Any({1, 4, 1})})),
        SEED(m.Node("Gather", {m.Levels(kUint8, {3, 4}, 12), "x"});
             m.Then("DequantizeLinear", {m.Scalar(2)})),
        SEED(Seed branch(kFloat); branch.Then("MatMul", {branch.Any({4, 2})});
             m.Then("If", {}, Nested(5, Nested(1, "then_branch") + Nested(6, branch.graph)))),
        SEED(m.Then("MatMul", {m.Stored(kFloat, {4, 1},
                                        Integer(14, 1) +
                                            Nested(13, Nested(1, "location") + Nested(2, "data")) +
                                            Nested(13, Nested(1, "offset") + Nested(2, "4")) +
                                            Nested(13, Nested(1, "length") + Nested(2, "16")))})),
  };
}

// Constants c0 and c1 are a scale and a zero point.
Recipes QuantisedRecipes() {
  return {
    SEED(m.Then("QLinearConv",
                {"c0", "c1", m.Levels(kInt8, {2, 4, 2, 2}, 32), m.Any({2}),
                 m.Narrow(kInt8, {2}, {0, 0}), "c0", "c1", m.Narrow(kInt32, {2}, {9, -9})},
                Window());
         m.Then("Flatten"); m.Then(
             "QLinearMatMul", {"c0", "c1", m.Levels(kUint8, {8, 2}, 16), "c0", "c1", "c0", "c1"})),
        SEED(m.Then("Flatten"); m.Then(
            "ms.QGemm", {"c0", "c1", m.Levels(kUint8, {32, 1}, 32), "c0", "c1", "", "c0", "c1"})),
        SEED(m.Then("ConvInteger", {m.Levels(kUint8, {2, 4, 1, 1}, 8), "c1", "c1"})),
        SEED(m.Then("ms.QLinearAdd", {"c0", "c1", "x", "c0", "c1", "c0", "c1"})),
        SEED(m.Then("ms.QLinearSoftmax", {"c0", "c1", "c0", "c1"}, Int("opset", 13))),
        SEED(m.Then("ms.QLinearAveragePool", {"c0", "c1", "c0", "c1"},
                    Window() + Int("channels_last", 1))),
        SEED(m.Node("ms.QLinearConcat", {"c0", "c1", "x", "c0", "c1", "x", m.Scalar(1), "c1"},
                    Int("axis", 1))),
        SEED(const std::string input = m.Then("DequantizeLinear", {"c0", "c1"});
             m.Node("Conv", {input,
                             m.Node("DequantizeLinear",
                                    {m.Levels(kInt8, {2, 4, 1, 1}, 8), m.Any({2})}, Int("axis", 0)),
                             m.Node("DequantizeLinear", {m.Narrow(kInt32, {2}, {5, 6}), "c0"})});
             m.Then("QuantizeLinear", {"c0", "c1"})),
  };
}

Inputs Seeds() {
  Inputs seeds = {fuzz::Bundle({{"model", fuzz::Text(MobileNetwork().Finish())}})};
  for (const Type type : {kFloat, kUint8}) {
    for (const auto recipe : type == kFloat ? FloatRecipes() : QuantisedRecipes()) {
      Seed m(type);
      if (type == kUint8) {
        m.Scalar(0.05F);
        m.Narrow(kUint8, {}, {100});
      }
      recipe(m);
      fuzz::Files files = {{"model", fuzz::Text(m.Finish())}};
      if (files[0].content.find("location") != std::string::npos) {
        files.push_back({"data", Raw<float>({1, 2, 3, 4, 5})});
      }
      seeds.push_back(fuzz::Bundle(files));
    }
  }
  return seeds;
}

// Names of operators and attributes, and attributes' values.
Names Words() {
  std::istringstream words(
      "Conv Gemm MatMul Add Sum Sub Mul Div Max Min PRelu Pow Relu HardSwish Exp Sigmoid Clip Abs "
      "Erf Mish Neg Reciprocal Softplus Sqrt Swish Softmax AveragePool MaxPool GlobalAveragePool "
      "ReduceMean ReduceMax ReduceMin ReduceProd ArgMin Resize Upsample Identity Reshape Flatten "
      "Squeeze Unsqueeze Transpose Slice Split Gather Concat Pad Cast Shape ConstantOfShape Expand "
      "Ceil Equal Mod Where QuantizeLinear DequantizeLinear QLinearConv QLinearMatMul ConvInteger "
      "MatMulInteger QLinearMul QLinearLeakyRelu QLinearReduceMean QLinearGlobalAveragePool GRU "
      "ConvTranspose axis axes pads strides dilations group perm split starts ends shape scales "
      "min max value value_int value_ints value_float value_floats keepdims num_outputs fmod "
      "noop_with_empty_axes output_dtype block_size transA broadcast SAME_LOWER VALID nearest "
      "align_corners pytorch_half_pixel round_prefer_ceil DCR reflect");
  return {std::istream_iterator<std::string>(words), {}};
}

void Mutate(fuzz::Mutator &mutator, std::string &input) {
  static const Names words = Words();
  mutator.OneFile(input, [&](fuzz::File &file) {
    if (mutator.Percent(10)) {
      mutator.Blind(file.content);
    } else {
      mutator.Protobuf(file.content, words);
    }
  });
}

}  // namespace
}  // namespace weft_test::onnx

const weft_test::fuzz::Target weft_test::fuzz::kOnnx = {"onnx", onnx::Seeds, onnx::Mutate,
                                                        UseModel};
