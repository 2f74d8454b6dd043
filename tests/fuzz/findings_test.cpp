// What the fuzzers have found, each as the smallest input that shows it.
#include <cfloat>

#include "rewrite/layers.h"
#include "sources/onnx_writer.h"
#include "support/onnx_builder.h"
#include "vectors/sets.h"
#include "weft/tflite.h"

namespace weft_test {
namespace {

Bytes BytesOfText(const std::string &text) { return {text.begin(), text.end()}; }

TEST(Finding, AnOnnxVersionThatIsOverriddenMustStillBeOne) {
  ExpectFileRefused(wire::File(wire::Initialiser("w", wire::kFloat, Random({2, 2})) +
                               wire::Node("MatMul", {"x", "w"}, "y")) +
                        wire::Field(1, 1 << 19),
                    "damaged");
}

TEST(Finding, AScaleThatWouldNotReadBackIsNotWrittenToOnnx) {
  onnx::Builder builder({1, 2});
  builder.Node("MatMul", {"x", builder.Floats({2, 1}, {1e12F, 2e12F})});
  builder.Node("Mul", {builder.last, builder.Scalar(1e-12F)});
  Rewriting model(builder.Finish());
  model.Ignore(0, 0);
  EXPECT_FAILS(model.Write(), WEFT_ERR_UNSUPPORTED, "past the limit of 2^30");
}

// Rewriting kept only a table's own bytes, and moved the offsets among them.
TEST(Finding, ATfliteFieldOutsideItsTableOrOverAnOffsetIsRefused) {
  Layers layers;
  layers.Conv(0, 3, 2);
  const Bytes whole = layers.Finish();
  const auto *root = flatbuffers::GetRoot<flatbuffers::Table>(whole.data());
  const auto places = static_cast<size_t>(root->GetVTable() - whole.data());
  const size_t description = places + fb::Model::VT_BUFFERS - 2, size = places + 2;
  const auto expect_refused = [&](size_t at, uint16_t value) {
    Bytes file = whole;
    std::memcpy(&file[at], &value, sizeof value);
    EXPECT_FAILS(Rewriting(file).Write(), WEFT_ERR_FORMAT, "damaged");
  };
  expect_refused(size, root->GetOptionalFieldOffset(fb::Model::VT_VERSION));
  expect_refused(description, root->GetOptionalFieldOffset(fb::Model::VT_BUFFERS));
}

// Only the first layer to use integer weights was asked, so the others ran on the wrong order.
TEST(Finding, ShuffledWeightsAreRefusedWhenSharedOrFloat) {
  for (const TfliteTensor &weights :
       {Int8(1, 0, {1, 1}, {3}), {fb::TensorType::FLOAT32, {1, 1}, {}, {}, Bytes(4, 60)}}) {
    const TfliteTensor activation = {weights.type, {1, 1}, weights.scales, weights.zero_points};
    TfliteBuilder model(activation);
    const Ints operands = {0, model.Tensor(weights)};
    for (const int8_t format : {int8_t{0}, int8_t{1}}) {
      model.Operator(fb::Builtin::FULLY_CONNECTED, operands, activation,
                     fb::CreateFullyConnectedOptions(model.file, fb::Activation::NONE, format));
    }
    const Bytes file = model.Finish();
    Graph graph;
    EXPECT_FAILS(weft_tflite_read_real(file.data(), file.size(), &graph, Error()),
                 WEFT_ERR_UNSUPPORTED, "shuffled");
  }
}

TEST(Finding, WeightsThatAreWrittenWithScalesReadBack) {
  const std::vector<Stored> models[] = {
      {F32("lone", Random({5}))},
      {F32("depthwise_kernel", Random({2, 3, 1, 2}))},
      {F32("pos_embed", Random({1, 3, 4}))},
      // Of two equal tensors only one is written, and the other showed that both are transposed.
      {I8("a.c_proj.weight", Random({2, 6})), I8("b.c_attn.weight", Random({2, 6}))},
      {F32("stack", Random({1, 3, 4}))},
      {F32("up.weight", Random({4, 1, 2, 2})), F32("up.bias", Random({2}))}};
  for (const std::vector<Stored> &tensors : models) {
    SCOPED_TRACE(tensors[0].name);
    Rewriting(BytesOfText(Safetensors(tensors)), weft_load_weights).RoundTrip();
  }
}

TEST(Finding, AStrayZeroPointDoesNotAttachToRewrittenWeights) {
  const Tensor weights = {{2, 2}, {127, 1, -127, 2}};
  const Rewriting model(
      BytesOfText(Safetensors({F32("w", weights), I8("w.zero_point", {{2}, {5, 5}})})),
      weft_load_weights);
  Must(model.Write());
  Loaded(ReadText(model.output)).Expect("w", WEFT_ROLE_MATRIX, weights);
}

TEST(Finding, TheLargestFloatStaysFiniteWhenDequantised) {
  const Rewriting model(BytesOfText(Safetensors({F32("w", {{2, 2}, {FLT_MAX, 1, -FLT_MAX, 1}})})),
                        weft_load_weights);
  Must(model.Write(weft_write_dequantised));
  EXPECT_TRUE(Holds(ReadFile(model.output), Raw(Floats{FLT_MAX, 0, -FLT_MAX, 0})));
}

TEST(Finding, AShardsNoteMayNotBeText) {
  const ScratchFolder folder;
  WeftJson({"sweep", kDemoModel, "--sparsity=0", "--shard=1/1", "--results", folder / ""});
  const std::string path = folder / "shard-1-of-1.json";
  std::string shard = ReadText(path);
  WriteText(path, shard.insert(shard.find("\"notes\":[") + 9, "7,"));
  EXPECT_EQ(Weft({"sweep", "--merge", folder / ""}).status, 0);
}

}  // namespace
}  // namespace weft_test
