// weft run on float and ONNX models.
#include "support/command.h"

#include "cli/arrays.h"
#include "onnx/networks.h"
#include "weft/load.h"

namespace weft_test::onnx {
namespace {

class FloatCommand : public ::testing::Test {
 protected:
  FloatCommand() {
    weft_random random = {5};
    WriteFile(model, MobileNetwork().Finish());
    SaveArray(rows, WEFT_FLOAT32, {4, {3, 4, 6, 6}}, Row(Uniform(3UL * 4 * 6 * 6, &random)));
  }

  ScratchFolder folder;
  const std::string model = folder / "m.onnx", rows = folder / "x.npy";
};

TEST_F(FloatCommand, QuantisesAndSaysHowFarOutputsMoved) {
  const Words run = {"run", model, "--calibration", rows, "--engine", WEFT_TEST_ENGINE};
  const Json report = WeftJson(run);
  EXPECT_EQ(Number(report, {"mismatches"}), 0);
  EXPECT_EQ(Number(report, {"quantisation", "calibration_rows"}), 3);
  EXPECT_GT(Number(report, {"quantisation", "output_snr_db"}), 30);
  EXPECT_GT(Number(report, {"quantisation", "largest_output_change"}), 0);
  EXPECT_THAT(Weft(run).out,
              ::testing::HasSubstr("Quantised by weft to int8 from 3 calibration rows"));
}

TEST_F(FloatCommand, LayersHaveTheWeightsThatPackFinds) {
  Graph shapes, alone;
  Must(weft_load_shapes(model.c_str(), &shapes, Error()));
  Must(weft_load_weights(model.c_str(), &alone, Error()));
  // The others have gains folded in, or are in groups.
  for (const auto &[layer, tensor] : {std::pair{1, 1}, {5, 4}}) {
    EXPECT_STREQ(shapes.weights[layer].name, alone.weights[tensor].name);
    EXPECT_TRUE(weft_weights_equal(&shapes.weights[layer], &alone.weights[tensor])) << layer;
  }
}

TEST_F(FloatCommand, NamesWhatIsWrong) {
  ExpectRefused({"run", model}, "--calibration X.npy");
  ExpectRefused({"run", kDemoModel, "--calibration", rows}, "quantised already");
  ExpectRefused({"run", model, "--calibration", rows, "--output", rows}, "would overwrite");
  ExpectRefused({"run", model, "--calibration",
                 SaveArray(folder / "nhwc.npy", WEFT_FLOAT32, {4, {3, 6, 6, 4}})},
                "takes rows of 1x4x6x6");
}

TEST_F(FloatCommand, AFolderHasItsModelsGraph) {
  const Words cycles = {"ranking", "0", "cycles"};
  EXPECT_GT(Number(WeftJson({"measure", folder / "."}), cycles), 0);
  const Outcome sweep = Weft({"sweep", folder / ".", "--sparsity", "0", "--calibration", rows});
  EXPECT_EQ(sweep.status, 0) << sweep.err;
}

TEST_F(FloatCommand, KeepsTheModelsExternalData) {
  Builder m({1, 4, 6, 6});
  const Fields location = Nested(13, Nested(1, "location") + Nested(2, "w"));
  m.Node("Conv", {"x", m.Stored(kFloat, {1, 4, 1, 1}, Integer(14, 1) + location)});
  WriteFile(model, m.Finish());
  WriteFile(folder / "w", Row<float>({1, 2, 3, 4}));
  ExpectRefused({"run", model, "--calibration", rows, "--output", folder / "w"}, "would overwrite");
}

TEST_F(FloatCommand, RefusesInputsThatAreNotFinite) {
  Reals values(2UL * 4 * 6 * 6);
  values.back() = INFINITY;
  const std::string bad =
      SaveArray(folder / "bad.npy", WEFT_FLOAT32, {4, {2, 4, 6, 6}}, Row(values));
  for (const char *command : {"run", "sweep"}) {
    ExpectRefused({command, model, "--calibration", rows, "--input", bad}, "bad.npy: row 1 holds");
  }
}

TEST_F(FloatCommand, MeasureSaysWhatAReaderWouldNotAssume) {
  using ::testing::HasSubstr;
  const std::string groups = Weft({"measure", model}).out;
  EXPECT_THAT(groups, HasSubstr("Each group of a grouped convolution"));
  EXPECT_THAT(groups, Not(HasSubstr("One input is all of")));
  Builder m({8, 2});
  m.Node("MatMul", {"x", m.Floats({2, 1}, {1, 2})});
  WriteFile(model, m.Finish());
  for (const char *command : {"measure", "sweep"}) {
    const std::string batch = Weft({command, model}).out;
    EXPECT_THAT(batch, HasSubstr("One input is all of 8x2"));
    EXPECT_THAT(batch, Not(HasSubstr("Each group")));
  }
  EXPECT_THAT(Weft({"measure", kDemoModel, "--block", "8"}).out, HasSubstr("change nothing"));
}

TEST_F(FloatCommand, WhatIsLeftOutFitsTheTerminal) {
  Builder m({1, 2});
  m.Node("MatMul", {"x", m.Floats({2, 1}, {1, 2})});
  m.Node("MatMul", {m.last, m.Narrow(kInt32, {2, 2}, {1, 2, 3, 4})});
  WriteFile(model, m.Finish());
  const std::string report = Weft({"measure", model}).out;
  EXPECT_THAT(report, ::testing::HasSubstr("not of a type for weights"));
  EXPECT_THAT(report, Not(::testing::ContainsRegex("[^\n]{101}")));
}

TEST_F(FloatCommand, ReportsSayWhatWasQuantised) {
  using ::testing::HasSubstr;
  EXPECT_THAT(Weft({"sweep", model, "--sparsity", "0", "--per", "tensor"}).out,
              HasSubstr("quantised to each width, with a scale per tensor"));
  EXPECT_THAT(Weft({"pack", kDemoModel, "--bits", "4", "-o", folder / "p"}).out,
              HasSubstr("integer tensors unchanged"));
}

TEST(PublicModels, Resnet8KeepsItsFloatAccuracy) {
  SKIP_WITHOUT_SHARED();
  // A sanitized build would take long over all the samples.
  const ScratchFolder folder;
  Bytes samples = ReadFile(SharedPath("samples/cifar10_train4000_x.npy"));
  samples.erase(samples.begin(), samples.end() - 100L * 32 * 32 * 3);
  const Json report = WeftJson(
      {"run", SharedPath("models/resnet8_float.tflite"), "--engine", "host", "--calibration",
       SaveArray(folder / "c.npy", WEFT_UINT8, {4, {100, 32, 32, 3}}, samples), "--input",
       SharedPath("samples/cifar10_test1000_x.npy"), "--labels",
       SharedPath("samples/cifar10_test1000_y.npy")});
  EXPECT_NEAR(Number(report, {"quantisation", "float_top1"}), 0.88, 0.005);
  EXPECT_NEAR(Number(report, {"top1"}), Number(report, {"quantisation", "float_top1"}), 0.01);
}

TEST(PublicModels, QuantisedOnnxRunsAsItIs) {
  SKIP_WITHOUT_SHARED();
  for (const char *name : {"models/micro_kws_m_qdq.onnx", "models/micro_kws_m_qoperator.onnx"}) {
    const Json report = WeftJson({"run", SharedPath(name), "--engine", WEFT_TEST_ENGINE});
    EXPECT_EQ(Number(report, {"weights"}), 27040);
    EXPECT_EQ(Number(report, {"mismatches"}), 0);
  }
}

}  // namespace
}  // namespace weft_test::onnx
