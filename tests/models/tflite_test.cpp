// Layers with weights, and files that must be refused.
#include "models/models.h"

namespace weft_test {
namespace {

enum { kInput, kWeights, kBias, kOutput };

// Two 1x1 filters, {1, 2} and {3, -4}, on two pixels.
TfliteBuilder Convolution() {
  TfliteBuilder model(Int8(0.5F, 1, {1, 1, 2, 2}));
  model.Tensor({Type::INT8, {2, 1, 1, 2}, {1, 2}, {0, 0}, Narrow({1, 2, 3, -4})});
  model.Integers({10, -10});
  model.Operator(Op::CONV_2D, {kInput, kWeights, kBias}, Int8(0.5F, -3),
                 fb::CreateConv2DOptions(model.file, fb::Padding::VALID, 1, 1));
  return model;
}

TEST(Tflite, ConvolutionHasAScalePerFilter) {
  TfliteBuilder model = Convolution();
  ExpectOutput(model, {2, 3, 1, 0}, "1x1x2x2", {12, -33, 5, -15});
}

TEST(Tflite, BiasIsOptional) {
  for (const Ints &inputs : {Ints{kInput, kWeights}, Ints{kInput, kWeights, -1}}) {
    TfliteBuilder model = Convolution();
    model.operators[0].inputs = inputs;
    ExpectOutput(model, {2, 3, 1, 0}, "1x1x2x2", {2, -13, -5, 5});
  }
}

TEST(Tflite, OnlyTheCountOfABiasMatters) {
  TfliteBuilder model = Convolution();
  model.tensors[kBias].scales = {0.5F, 1};
  model.tensors[kBias].axis = 3;
  ExpectOutput(model, {2, 3, 1, 0}, "1x1x2x2", {12, -33, 5, -15});
}

TEST(Tflite, DataMayFollowTheFlatBuffer) {
  TfliteBuilder model = Convolution();
  model.tensors[kWeights].data = {};
  model.tensors[kWeights].offset = 4001;
  model.tensors[kWeights].size = 4;
  Bytes file = model.Finish();
  file.resize(4001);
  file.insert(file.end(), {5, 6, 7, 8});
  const Graph graph = ParseModel(file);
  EXPECT_EQ(Bytes(graph.weights[0].values, graph.weights[0].values + 4), (Bytes{5, 6, 7, 8}));
  Graph cut;
  EXPECT_FAILS(weft_tflite_read(file.data(), file.size() - 1, &cut, Error()), WEFT_ERR_FORMAT,
               "truncated: tensor 't1' lies past its end");
}

TEST(Tflite, SamePaddingWithAStrideLargerThanTheKernel) {
  TfliteBuilder model(Int8(1, 0, {1, 1, 8, 1}));
  model.Operator(Op::CONV_2D, {0, model.Tensor(Int8(1, 0, {1, 1, 1, 1}, {1}))}, Int8(1, 0),
                 fb::CreateConv2DOptions(model.file, fb::Padding::SAME, 4, 1));
  ExpectOutput(model, {1, 2, 3, 4, 5, 6, 7, 8}, "1x1x2x1", {1, 5});
}

TEST(Tflite, DilationAlongOneAxis) {
  TfliteBuilder model(Int8(1, 0, {1, 1, 4, 1}));
  model.Operator(
      Op::CONV_2D, {0, model.Tensor(Int8(1, 0, {1, 1, 2, 1}, {1, 10}))}, Int8(1, 0),
      fb::CreateConv2DOptions(model.file, fb::Padding::SAME, 1, 1, fb::Activation::NONE, 3, 1));
  ExpectOutput(model, {1, 2, 3, 4}, "1x1x4x1", {30, 41, 2, 3});
}

TEST(Tflite, TallDepthwiseKernelWithAStrideAMultiplierAndUint8ZeroPoints) {
  TfliteBuilder model({Type::UINT8, {1, 4, 1, 1}, {1}, {100}});
  const int32_t weights =
      model.Tensor({Type::UINT8, {1, 3, 1, 2}, {1}, {200}, {201, 0, 202, 200, 203, 255}});
  model.Operator(Op::DEPTHWISE_CONV_2D, {0, weights}, {Type::UINT8, {}, {1}, {150}},
                 fb::CreateDepthwiseConv2DOptions(model.file, fb::Padding::SAME, 1, 2));
  ExpectOutput(model, {101, 102, 101, 104}, "1x2x1x2", {158, 5, 159, 0});
}

TEST(Tflite, FullyConnectedReadsAZeroPointOnlyPerTensor) {
  for (const bool per_filter : {false, true}) {
    TfliteBuilder model(Int8(1, 0, {2, 1, 2}));
    TfliteTensor weights = Int8(1, 3, {2, 2}, {4, 5, 6, 7});
    weights.scales.resize(per_filter ? 2 : 1, 1);
    model.Operator(
        Op::FULLY_CONNECTED, {0, model.Tensor(weights)}, Int8(1, 0),
        fb::CreateFullyConnectedOptions(model.file, fb::Activation::RELU, 0, per_filter));
    ExpectOutput(model, {1, 2, -1, 0}, per_filter ? "2x1x2" : "2x2",
                 per_filter ? Reals{14, 20, 0, 0} : Reals{5, 11, 0, 0});
  }
}

// 0.1F * 0.3F is 0.0300000016 as a double and 0.0300000012 as a float.
TEST(Tflite, PerTensorKernelsMultiplyScalesInFloat) {
  const std::tuple<Op, Type, int32_t> cases[] = {{Op::CONV_2D, Type::INT8, 2061584415},
                                                 {Op::CONV_2D, Type::UINT8, 2061584384},
                                                 {Op::FULLY_CONNECTED, Type::INT8, 2061584384}};
  for (const auto &[op, type, mantissa] : cases) {
    TfliteBuilder model({type, {1, 1, 1, 1}, {0.1F}});
    const int32_t weights =
        model.Tensor({type, Ints(op == Op::CONV_2D ? 4 : 2, 1), {0.3F}, {}, {1}});
    model.Operator(op, {0, weights}, {type, {}, {1}},
                   fb::CreateConv2DOptions(model.file, {}, 1, 1));
    EXPECT_EQ(ParseModel(model.Finish()).layers[0].conv.filters[0].multiplier.mantissa, mantissa);
  }
}

TEST(Tflite, SharedWeightsAreStoredOnce) {
  TfliteBuilder model = Convolution();
  model.operators.push_back(model.operators[0]);
  model.operators[1].inputs[0] = kOutput;
  model.operators[1].outputs = {model.Tensor(Int8(1, 0))};
  const Graph graph = ParseModel(model.Finish());
  EXPECT_EQ(graph.layer_count, 2);
  EXPECT_EQ(graph.weights_count, 1);
}

void ExpectRefused(const Bytes &file, weft_status status, const std::string &cause) {
  Graph graph;
  EXPECT_FAILS(weft_tflite_read(file.data(), file.size(), &graph, Error()), status, cause);
  EXPECT_EQ(graph.tensor_count + graph.layer_count + graph.weights_count, 0);
}

TEST(Tflite, RefusesOtherFiles) {
  ExpectRefused({}, WEFT_ERR_FORMAT, "the file is empty");
  ExpectRefused({'T', 'F'}, WEFT_ERR_FORMAT, "not a TFLite model");
  ExpectRefused(Bytes(100, 'x'), WEFT_ERR_FORMAT, "not a TFLite model");
  Bytes half = Convolution().Finish();
  half.resize(half.size() / 2);
  ExpectRefused(half, WEFT_ERR_FORMAT, "truncated");
}

using Model = TfliteBuilder;
using Fault = std::pair<const char *, void (*)(Model &)>;

// Each fault changes Convolution(), and comes with a part of its message.
void ExpectFaults(weft_status status, std::initializer_list<Fault> faults) {
  for (const auto &[cause, change] : faults) {
    SCOPED_TRACE(cause);
    Model model = Convolution();
    change(model);
    ExpectRefused(model.Finish(), status, cause);
  }
}

// An operator on the convolution's 1x1x2x2 output and some lists of integers.
void Append(Model &model, Op op, std::initializer_list<Ints> lists = {}) {
  Ints inputs = {kOutput};
  for (const Ints &list : lists) {
    inputs.push_back(model.Integers(list));
  }
  model.Operator(op, inputs, Int8(0.5F, -3));
}

TEST(Tflite, NamesWhatIsUnsupported) {
  ExpectFaults(
      WEFT_ERR_UNSUPPORTED,
      {{"operator 1 (LSTM): unsupported operator", [](Model &m) { Append(m, Op::LSTM); }},
       {"(CUSTOM Mine): unsupported", [](Model &m) { Append(m, Op::CUSTOM); }},
       {"(builtin 999): unsupported", [](Model &m) { Append(m, static_cast<Op>(999)); }},
       {"(GATHER): unsupported", [](Model &m) { Append(m, Op::GATHER, {{0}}); }},
       {"size 1 can repeat",
        [](Model &m) {
          Append(m, Op::TILE, {{1, 1, 2, 1}});
        }},
       {"a hybrid model", [](Model &m) { m.tensors[kInput].type = Type::FLOAT32; }},
       {"a 16-bit model", [](Model &m) { m.tensors[kInput].type = Type::INT16; }},
       {"a float model",
        [](Model &m) { m.tensors[kInput] = m.tensors[kWeights] = {Type::FLOAT32}; }},
       {"type 17 INT4", [](Model &m) { m.tensors[kWeights].type = Type::INT4; }},
       {"sparse form", [](Model &m) { m.tensors[kWeights].sparse = true; }},
       {"not a constant", [](Model &m) { m.tensors[kWeights].data = {}; }},
       {"'t2' must be a constant", [](Model &m) { m.tensors[kBias].data = {}; }},
       {"2 groups", [](Model &m) { m.tensors[kInput].shape[3] = 4; }},
       {"no elements", [](Model &m) { m.tensors[kInput].shape[0] = 0; }},
       {"but the output is uint8", [](Model &m) { m.tensors[kOutput].type = Type::UINT8; }},
       {"only weights may have several",
        [](Model &m) {
          m.tensors[kOutput].scales = {1, 1};
        }},
       {"not 0.00390625 and -128", [](Model &m) { Append(m, Op::SOFTMAX); }},
       {"schema version 4", [](Model &m) { m.version = 4; }}});
}

TEST(Tflite, NamesWhatIsInconsistent) {
  ExpectFaults(
      WEFT_ERR_FORMAT,
      {{"no tensor 9", [](Model &m) { m.operators[0].inputs[0] = 9; }},
       {"no tensor -2", [](Model &m) { m.outputs = {-2}; }},
       {"input 1 is missing", [](Model &m) { m.operators[0].inputs = {0}; }},
       {"no input", [](Model &m) { m.inputs = {}; }},
       {"read before it is written", [](Model &m) { m.operators[0].inputs[0] = kOutput; }},
       {"written twice", [](Model &m) { m.operators[0].outputs = {kInput}; }},
       {"3 bytes, too few", [](Model &m) { m.tensors[kWeights].data.pop_back(); }},
       {"2 filters, but 3 scales", [](Model &m) { m.tensors[kWeights].scales.push_back(1); }},
       {"on axis 3", [](Model &m) { m.tensors[kWeights].axis = 3; }},
       {"scale -1", [](Model &m) { m.tensors[kWeights].scales[1] = -1; }},
       {"multiplier of", [](Model &m) { m.tensors[kWeights].scales[1] = 1e20F; }},
       {"no usable scale", [](Model &m) { m.tensors[kOutput].scales = {NAN}; }},
       {"zero point 128", [](Model &m) { m.tensors[kInput].zero_points = {128}; }},
       {"'t2' is 1 int32", [](Model &m) { m.tensors[kBias].shape = {1}; }},
       {"do not fit", [](Model &m) { m.tensors[kInput].shape[3] = 3; }},
       {"not an NHWC image",
        [](Model &m) {
          m.tensors[kInput].shape = {2, 2};
        }},
       {"stride 0", [](Model &m) { m.operators[0].options = {}; }},
       {"cannot become 5", [](Model &m) { Append(m, Op::RESHAPE, {{5}}); }},
       {"axis 1 twice",
        [](Model &m) {
          Append(m, Op::TRANSPOSE, {{0, 1, 1, 3}});
        }},
       {"no axis 4", [](Model &m) { Append(m, Op::MEAN, {{4}}); }},
       {"negative",
        [](Model &m) {
          Append(m, Op::PAD, {{0, 0, 0, 0, 0, -1, 0, 0}});
        }},
       {"cannot take 2",
        [](Model &m) {
          Append(m, Op::SLICE, {{0, 0, 0, 1}, {1, 1, 1, 2}});
        }},
       {"do not broadcast",
        [](Model &m) {
          m.Operator(Op::ADD, {kOutput, m.Tensor(Int8(1, 0, {3}, {1, 2, 3}))}, Int8(1, 0));
        }},
       {"cannot be joined", [](Model &m) {
          m.Operator(Op::CONCATENATION, {kOutput, m.Tensor(Int8(1, 0, {1}, {1}))}, Int8(1, 0));
        }}});
}

TEST(Tflite, NamesTheLimitThatIsPassed) {
  ExpectFaults(WEFT_ERR_LIMIT,
               {{"limit of 6 axes", [](Model &m) { m.tensors[kInput].shape = Ints(7, 1); }},
                {"limit of 1024 MiB", [](Model &m) { m.tensors[kInput].shape = Ints(4, 1 << 20); }},
                {"limit of 1024 MiB",
                 [](Model &m) {
                   Append(m, Op::PAD, {{INT32_MAX, INT32_MAX, 0, 0, 0, 0, 0, 0}});
                 }},
                {"limit of 65535",
                 [](Model &m) {
                   m.operators[0].options =
                       fb::CreateConv2DOptions(m.file, {}, INT32_MAX, 1).Union();
                 }},
                {"together are past the limit of 4096 MiB", [](Model &m) {
                   m.tensors[kInput].shape = {1, 1 << 14, 1 << 15, 2};
                   for (int i = 0; i < 3; i++) {
                     Append(m, Op::RELU);
                   }
                 }}});
}

}  // namespace
}  // namespace weft_test
