// weft shrink, as a user runs it.
#include "support/command.h"

#include "cli/arrays.h"
#include "shrink/networks.h"
#include "weft/load.h"

namespace weft_test {
namespace {

using ::testing::HasSubstr;

class ShrinkCommand : public ::testing::Test {
 protected:
  static constexpr int32_t kRows = 48;

  Words With(const Words &more) const {
    Words words = {"shrink", kDemoModel, "-o", out_, "--calibration", x_};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  static Graph Load(const std::string &path) {
    Graph graph;
    Must(weft_load_network(path.c_str(), &graph, Error()));
    return graph;
  }

  const ScratchFolder folder_;
  const std::string out_ = folder_ / "it's $(small).tflite";
  const std::string x_ = SaveArray(folder_ / "x.npy", WEFT_INT8, {4, {kRows, 28, 28, 1}},
                                   SmoothRows(size_t{kRows} * 28 * 28, 1));
};

TEST_F(ShrinkCommand, ReportsWhatTheWrittenModelTakes) {
  const Json report = WeftJson(With({"--min-snr", "12"}));
  EXPECT_GE(Number(report, {"accuracy", "snr_db"}), 12);
  EXPECT_EQ(Number(report, {"accuracy", "held_out_rows"}), kRows / 2);
  EXPECT_EQ(Number(report, {"before", "bytes"}), Footprint(Load(kDemoModel)).bytes);
  EXPECT_LT(Number(report, {"after", "bytes"}), Number(report, {"before", "bytes"}) * 0.7);
  EXPECT_EQ(Number(report, {"after", "bytes"}),
            Number(WeftJson({"measure", out_}), {"schemes", "auto"}));
  // The report takes each stream to start on a bus word.
  EXPECT_NEAR(Number(report, {"after", "cycles"}),
              Number(WeftJson({"run", out_, "--engine", "host"}), {"cycles"}), 20);
}

TEST_F(ShrinkCommand, ExactNeedsNoRows) {
  const Outcome outcome = Weft({"shrink", kDemoModel, "-o", out_, "--max-drop", "0"});
  EXPECT_THAT(outcome.out, HasSubstr("every output bit")) << outcome.err;
  const Graph original = Load(kDemoModel);
  Rows rows(original, 20, 2);
  EXPECT_EQ(Outputs(Load(out_), &rows), Outputs(original, &rows));
}

TEST_F(ShrinkCommand, WarnsOfFewRows) {
  EXPECT_THAT(Weft(With({})).out, HasSubstr("too few rows"));
}

// The score is the size of the weights, so the budget is how many bytes may go.
TEST_F(ShrinkCommand, EvalGetsThePathAsOneArgument) {
  const std::string score = "size() {" + Quoted({WEFT_COMMAND}) +
                            R"( run "$1" --engine host --json |
                            sed -n 's/.*"fetched_bytes": *\([0-9]*\).*/\1/p' | head -1; }; size)";
  const Json report = WeftJson(With({"--eval", score, "--max-drop", "9000", "--rows", "8"}));
  const auto fetched = [](const std::string &model) {
    return Number(WeftJson({"run", model, "--engine", "host"}), {"fetched_bytes"});
  };
  const double drop = fetched(kDemoModel) - fetched(out_);
  const double judged = Number(report, {"accuracy", "drop"});
  EXPECT_THAT(judged, ::testing::AllOf(::testing::Gt(4000), ::testing::Le(9000)));
  // Dead channels go after the judging.
  EXPECT_NEAR(drop, judged, 500);
}

TEST_F(ShrinkCommand, ExportedMasksComeBackIn) {
  const std::string masks = folder_ / "masks.safetensors";
  const Json first = WeftJson(With({"--sparsity", "0.85", "--export-masks", masks}));
  EXPECT_GE(Number(first, {"after", "empty"}), 0.849);
  const Json second = WeftJson(With({"--mask", masks}));
  EXPECT_GE(Number(second, {"after", "empty"}), Number(first, {"after", "empty"}));
}

TEST_F(ShrinkCommand, HarmfulFineTuningIsLeftOut) {
  EXPECT_THAT(Weft(With({"--sparsity", "0.8", "--epochs", "2", "--rate", "1"})).out,
              HasSubstr("2 epochs did no better"));
}

TEST_F(ShrinkCommand, SortedAndTunedForCyclesTheFileIsWhatWasJudged) {
  const Json report = WeftJson(With({"--objective", "cycles", "--min-snr", "12", "--epochs", "1"}));
  EXPECT_LT(Number(report, {"after", "cycles"}), Number(report, {"before", "cycles"}) * 0.97);
  const Graph original = Load(kDemoModel);
  Graph written = Load(out_);
  Graph logits;
  Must(weft_graph_copy(&original, &logits, Error()));
  bool chooses = false;
  for (Graph *graph : {&logits, &written}) {
    graph->outputs[0] = weft_judged_tensor(graph, 0, &chooses);
  }
  Rows fresh(original, 100, 7);
  EXPECT_GT(Drift(logits, written, &fresh).snr_db, 11);
}

TEST_F(ShrinkCommand, WeightsAloneGiveSafetensors) {
  const std::string weights = SaveArray(folder_ / "w.npy", WEFT_INT8, {2, {32, 64}});
  const std::string out = folder_ / "w.safetensors";
  const Json report = WeftJson({"shrink", weights, "-o", out, "--min-snr", "18"});
  EXPECT_NEAR(Number(report, {"accuracy", "snr_db"}), 19, 1);
  EXPECT_EQ(Number(report, {"after", "bytes"}),
            Number(WeftJson({"measure", out}), {"schemes", "auto"}));
}

TEST_F(ShrinkCommand, RefusalsLeaveNothingBehind) {
  ExpectRefused({"shrink", kDemoModel}, "-o OUT");
  ExpectRefused({"shrink", kDemoModel, "-o", out_}, "--calibration");
  ExpectRefused(With({"-o", x_}), "x.npy");
  ExpectRefused(With({"--export-masks", out_}), "two outputs");
  ExpectRefused(With({"--max-drop", "0", "--sparsity", "0.5"}), "changes no output");
  ExpectRefused(With({"-o", folder_ / "small.onnx"}), "is TFLite, not ONNX");
  ExpectRefused(With({"--rows", "1"}), "too few calibration rows");
  ExpectRefused(With({"--eval", "false"}), "status 1");
  ExpectRefused(With({"--eval", "echo"}), "must end with a number");
  EXPECT_EQ(folder_.Names(), Words{"x.npy"});

  const std::string model = folder_ / "model.tflite";
  WriteFile(model, ReadFile(kDemoModel));
  ExpectRefused({"shrink", model, "-o", model, "--max-drop", "0"}, "model.tflite");
  EXPECT_EQ(ReadFile(model), ReadFile(kDemoModel));
}

}  // namespace
}  // namespace weft_test
