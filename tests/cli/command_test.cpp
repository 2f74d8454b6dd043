#include "support/command.h"

#include <sstream>

#include "cli/arrays.h"
#include "support/tflite_builder.h"

namespace weft_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

const weft_shape kThreeImages = {4, {3, 28, 28, 1}};

Words Lines(const std::string &text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
  }
  return lines;
}

void ExpectFitsTheTerminal(const std::string &text) {
  for (const std::string &line : Lines(text)) {
    EXPECT_LE(line.size(), 100U) << line;
  }
}

TEST(Command, EverySubcommandHasHelpWithAnExample) {
  size_t commands = 0;
  for (const std::string &line : Lines(Weft({"--help"}).out)) {
    if (line.rfind("  ", 0) == 0) {
      const std::string name = line.substr(2, line.find(' ', 2) - 2);
      const Outcome help = Weft({name, "--help"});
      EXPECT_EQ(help.status, 0);
      EXPECT_THAT(help.out, HasSubstr("Example:\n  weft " + name));
      EXPECT_THAT(help.out, HasSubstr("--json"));
      commands++;
    }
  }
  EXPECT_GE(commands, 3U);
}

TEST(Command, RefusesBadUsage) {
  ExpectRefused({"fly"}, "unknown command 'fly'");
  ExpectRefused({"run"}, "expected MODEL");
  ExpectRefused({"run", kDemoModel, "more"}, "unexpected argument 'more'");
  ExpectRefused({"run", kDemoModel, "--fast"}, "unknown option '--fast'");
  ExpectRefused({"run", kDemoModel, "-engine", "host"}, "unknown option '-engine'");
  ExpectRefused({"check", "a", "b", "-o", "c"}, "unknown option '-o'");
  ExpectRefused({"run", kDemoModel, "--input"}, "no value after '--input'");
  ExpectRefused({"run", kDemoModel, "--sparsity", "50"}, "--sparsity: expected a fraction");
  ExpectRefused({"run", kDemoModel, "--sparsity", "nan"}, "--sparsity: expected a fraction");
  ExpectRefused({"run", kDemoModel, "--group", "0"}, "--group");
  ExpectRefused({"run", kDemoModel, "--rows", "-1"}, "--rows");
  ExpectRefused({"run", kDemoModel, "--engine", "gpu"}, "golden, host or rtl");
  ExpectRefused({"run", kDemoModel, "--config", "huge"}, "small, base or wide");
  ExpectRefused({"run", kDemoModel, "--subset", "5"}, "4, 8 or 16");
  ExpectRefused({"run", kDemoModel, "--subset", "4"}, "use --engine host");
  ExpectRefused({"run", kDemoModel, "--header-bits", "4"}, "--header-bits 3");
  ExpectRefused({"pack", kDemoModel}, "expected -o");
  EXPECT_EQ(Shell("WEFT_ISA=mmx" + Quoted({WEFT_COMMAND, "run", kDemoModel})).status, 2);
}

TEST(Command, NotesOptionsThatHaveNoEffect) {
  const ScratchFolder folder;
  const auto note = [](const Words &words) {
    const Outcome outcome = Weft(words);
    EXPECT_EQ(outcome.status, 0);
    return outcome.err;
  };
  EXPECT_EQ(note({"run", kDemoModel, "--engine", "host", "--group", "16"}),
            "weft: note: --group has no effect without --sparsity\n");
  EXPECT_EQ(note({"measure", kDemoModel, "--global", "--saliency=max"}),
            "weft: note: --saliency, --global have no effect without --sparsity\n");
  EXPECT_EQ(note({"vectors", kDemoModel, "-o", folder / "set", "--global"}),
            "weft: note: --global has no effect without --sparsity\n");
  EXPECT_EQ(note({"shrink", kDemoModel, "-o", folder / "m", "--max-drop", "0", "--rate", "0.1"}),
            "weft: note: --rate has no effect without --epochs\n");
  // A loop over sparsities may well start at 0.
  EXPECT_EQ(note({"measure", kDemoModel, "--group", "8", "--sparsity", "0"}), "");
  EXPECT_EQ(note({"measure", kDemoModel}), "");
}

TEST(Run, WritesTheOutputsOfEachRowAndScoresThem) {
  const ScratchFolder folder;
  const std::string x = SaveArray(folder / "x.npy", WEFT_INT8, kThreeImages);
  const Bytes images = Data(ParseArray(ReadFile(x)));
  const Graph graph = ParseModel(ReadFile(kDemoModel));
  const Image image = Compress(graph);
  Bytes expected;
  Bytes labels;
  for (int row = 0; row < 3; row++) {
    const Bytes y = Infer(graph, GoldenEngine(graph, image).get(),
                          {&images[row * 784], &images[row * 784] + 784});
    const std::vector<int8_t> scores(y.begin(), y.end());
    expected.insert(expected.end(), y.begin(), y.end());
    labels.push_back(
        static_cast<uint8_t>(std::max_element(scores.begin(), scores.end()) - scores.begin()));
  }
  labels[2] = labels[2] == 0 ? 1 : 0;
  const std::string l = SaveArray(folder / "l.npy", WEFT_UINT8, {1, {3}}, labels);
  for (const char *engine : {"golden", "host"}) {
    const Json report = WeftJson({"run", kDemoModel, "--engine", engine, "--input", x, "--labels",
                                  l, "-o", folder / "y.npy"});
    const Array outputs = ParseArray(ReadFile(folder / "y.npy"));
    EXPECT_STREQ(weft_shape_format(&outputs.shape).text, "3x10");
    EXPECT_EQ(Data(outputs), expected);
    EXPECT_NEAR(Number(report, {"top1"}), 2.0 / 3, 1e-9);
    EXPECT_EQ(Number(report, {"weights"}), 79440);
    EXPECT_EQ(json_array_size(At(report, {"layers"})), graph.layer_count);
  }
}

TEST(Run, TakesAThreadCountForTheHostEngine) {
  const Words host = {"run", kDemoModel, "--engine", "host", "--sparsity", "0.5", "--threads"};
  const auto change = [&](const char *threads) {
    Words words = host;
    words.emplace_back(threads);
    return Number(WeftJson(words), {"pruning", "largest_output_change"});
  };
  EXPECT_EQ(change("3"), change("1"));
  ExpectRefused({"run", kDemoModel, "--threads", "257"}, "--threads: expected 1 to 256");
}

TEST(Run, PrunesOnlyWhenAskedAndSaysHowFarTheOutputsMoved) {
  const Words plain = {"run", kDemoModel, "--engine", "host", "--rows", "4"};
  const Json before = WeftJson(plain);
  EXPECT_EQ(json_object_get(before.get(), "pruning"), nullptr);
  Words pruned = plain;
  pruned.insert(pruned.end(), {"--sparsity", "0.9", "--group", "2x8"});
  const Json after = WeftJson(pruned);
  EXPECT_LT(Number(after, {"fetched_bytes"}), 0.8 * Number(before, {"fetched_bytes"}));
  EXPECT_GT(Number(after, {"pruning", "largest_output_change"}), 0);
  const std::string table = Weft(pruned).out;
  EXPECT_THAT(table, HasSubstr("90% of the 2x8 groups"));
  ExpectFitsTheTerminal(table.substr(table.find('\n')));
}

TEST(Run, CountsTheWeightsThatPruningReallyMasks) {
  const auto masked = [](const char *sparsity, const char *group) {
    return Number(
        WeftJson({"run", kDemoModel, "--engine", "host", "--sparsity", sparsity, "--group", group}),
        {"pruning", "masked_weights"});
  };
  EXPECT_EQ(masked("0.5", "1"), 79440 / 2);
  EXPECT_EQ(masked("0.9", "100000x100000"), 0);
}

TEST(Run, ClaimsNoTopClassForASingleScore) {
  const ScratchFolder folder;
  TfliteBuilder score(Int8(1, 0, {1, 1}));
  score.Operator(fb::Builtin::RELU, {0}, Int8(1, 0, {1, 1}));
  WriteFile(folder / "m", score.Finish());
  const Json report = WeftJson({"run", folder / "m", "--engine", "host", "--sparsity", "0.5"});
  EXPECT_TRUE(json_is_null(At(report, {"pruning", "top1_agreement"})));
}

TEST(Run, GivesNoTrafficOrCyclesForSubsetsThatTheAcceleratorDoesNotTake) {
  const Words command = {"run", kDemoModel, "--engine", "host", "--subset", "16"};
  const Json report = WeftJson(command);
  EXPECT_GT(Number(report, {"fetched_bytes"}), 0);
  for (const char *key : {"cycles", "total_bytes", "written_bytes", "memory_microjoules"}) {
    EXPECT_TRUE(json_is_null(At(report, {key}))) << key;
  }
  EXPECT_THAT(Weft(command).out, HasSubstr("unknown: the accelerator takes subsets of 8, not 16"));
}

TEST(Run, RefusesBadFilesAndLeavesTheOutputAsItWas) {
  const ScratchFolder in;
  const ScratchFolder out;
  WriteFile(out / "y.npy", {'o'});
  const auto refuse = [&](const Words &arguments, const std::string &cause) {
    Words words = {"run", "--output", out / "y.npy"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    ExpectRefused(words, cause);
  };
  const auto file = [&](const Bytes &bytes) {
    WriteFile(in / "file", bytes);
    return in / "file";
  };
  const Bytes model = ReadFile(kDemoModel);
  const std::string x = SaveArray(in / "x.npy", WEFT_INT8, kThreeImages);
  const Bytes inputs = ReadFile(x);
  TfliteBuilder custom(Int8(1, 0, {1, 4}));
  custom.Operator(fb::Builtin::CUSTOM, {0}, Int8(1, 0, {1, 4}));

  refuse({in / "absent"}, "No such file");
  refuse({in / "."}, "directory");
  refuse({file({})}, "is empty");
  refuse({file({model.begin(), model.begin() + 5000})}, "truncated");
  refuse({x}, "NumPy array");
  refuse({file(custom.Finish())}, "Mine");
  refuse({kDemoModel, "--input", kDemoModel}, ".npy");
  refuse({kDemoModel, "--input", file({inputs.begin(), inputs.end() - 1})}, "truncated");
  refuse({kDemoModel, "--input", SaveArray(in / "u.npy", WEFT_UINT8, kThreeImages)}, "is uint8");
  refuse({kDemoModel, "--input", SaveArray(in / "s.npy", WEFT_INT8, {2, {3, 783}})}, "wrong shape");
  refuse({kDemoModel, "--input", x, "--labels", SaveArray(in / "l.npy", WEFT_UINT8, {1, {2}})},
         "3 inputs");
  refuse({kDemoModel, "--input", out / "y.npy"}, "y.npy");
  refuse({kDemoModel, "--waves", out / "./y.npy"}, "two outputs");
  ExpectRefused({"run", kDemoModel, "-o", out / "new", "--waves", out / "./new"}, "two outputs");
  ExpectRefused({"run", kDemoModel, "--input", x, "--output", x}, "would overwrite");
  EXPECT_EQ(ReadFile(x), inputs);
  EXPECT_THAT(out.Names(), ElementsAre("y.npy"));
  EXPECT_THAT(ReadFile(out / "y.npy"), ElementsAre('o'));
}

TEST(Run, LeavesNoFileWhenInterrupted) {
  const ScratchFolder folder;
  const std::string run = Quoted({WEFT_COMMAND, "run", kDemoModel, "--engine", "golden", "--rows",
                                  "1000000", "-o", folder / "y.npy"});
  const std::string appeared = "[ -n \"$(ls" + Quoted({folder / ""}) + ")\" ]";
  const Outcome outcome = Shell(run + " & for i in $(seq 600); do " + appeared +
                                " && break; sleep 0.05; done; sleep 0.05; kill $!; wait $!");
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_THAT(folder.Names(), ElementsAre());
}

TEST(Pack, ALoneTensorComesBackAsItWas) {
  const ScratchFolder folder;
  for (const weft_dtype type : {WEFT_INT8, WEFT_UINT8}) {
    for (const weft_shape shape : {weft_shape{0, {}}, {1, {1001}}, {4, {5, 3, 3, 7}}}) {
      const std::string x = SaveArray(folder / "x.npy", type, shape);
      const Json report = WeftJson({"pack", x, "-o", folder / "x.weft", "--scheme", "header-body",
                                    "--subset", "4", "--interleave", "2"});
      EXPECT_EQ(Number(report, {"file_bytes"}), ReadFile(folder / "x.weft").size());
      WeftJson({"unpack", folder / "x.weft", "-o", folder / "back"});
      EXPECT_EQ(ReadFile(folder / "back"), ReadFile(x));
    }
  }
}

TEST(Pack, AModelsTensorsComeBackWithTheirScales) {
  const ScratchFolder folder;
  WeftJson({"pack", kDemoModel, "-o", folder / "m.weft"});
  EXPECT_LT(ReadFile(folder / "m.weft").size(), 79440U / 3);
  WeftJson({"unpack", folder / "m.weft", "-o", folder / "m.npz"});
  const Graph graph = ParseModel(ReadFile(kDemoModel));
  const auto arrays = ReadArchive(folder / "m.npz");
  ASSERT_EQ(arrays.size(), 3 * graph.weights_count);
  for (size_t i = 0; i < graph.weights_count; i++) {
    const weft_weights &weights = graph.weights[i];
    const weft_shape filters = {1, {static_cast<int32_t>(weft_weights_filters(&weights))}};
    EXPECT_EQ(arrays[3 * i].first, weights.name + std::string(".npy"));
    EXPECT_EQ(Data(arrays[3 * i].second), Data({weights.type, weights.shape, weights.values}));
    EXPECT_EQ(Data(arrays[3 * i + 1].second), Data({WEFT_FLOAT32, filters, weights.scales}));
  }
  ExpectRefused({"unpack", folder / "m.weft", "-o", folder / "m.npy"}, "come back as .npz");
  ExpectRefused({"unpack", kDemoModel, "-o", folder / "m.npy"}, "not a .weft file");
  ExpectRefused({"run", folder / "m.weft"}, "weft unpack");
  EXPECT_THAT(folder.Names(), UnorderedElementsAre("m.weft", "m.npz"));
}

TEST(Pack, AWriteThatFailsLeavesNoFile) {
  const ScratchFolder folder;
  const Outcome outcome =
      Shell("ulimit -f 8;" + Quoted({WEFT_COMMAND, "pack", kDemoModel, "-o", folder / "m.weft"}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("File too large"));
  EXPECT_THAT(folder.Names(), ElementsAre());
}

}  // namespace
}  // namespace weft_test
