#include "cli/arrays.h"
#include "support/command.h"

namespace weft_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(RunOnRtl, GivesTheGoldenOutputsInEveryConfiguration) {
  const ScratchFolder folder;
  WeftJson({"run", kDemoModel, "--engine", "golden", "-o", folder / "golden.npy"});
  for (const char *config : {"small", "base", "wide"}) {
    const Json report = WeftJson(
        {"run", kDemoModel, "--config", config, "--stalls", "20", "-o", folder / "rtl.npy"});
    EXPECT_EQ(ReadFile(folder / "rtl.npy"), ReadFile(folder / "golden.npy"));
    EXPECT_STREQ(json_string_value(At(report, {"layers", "0", "engine"})), "rtl");
    EXPECT_STREQ(json_string_value(At(report, {"layers", "1", "engine"})), "host");
    EXPECT_EQ(Number(report, {"mismatches"}), 0);
    EXPECT_GT(Number(report, {"cycles"}), 0);
  }
}

TEST(RunOnRtl, TheRawBaselineIsWhatRawWeightsReallyFetch) {
  const Json compressed = WeftJson({"run", kDemoModel});
  const Json raw = WeftJson({"run", kDemoModel, "--scheme", "raw"});
  EXPECT_EQ(Number(compressed, {"raw_bytes"}), Number(raw, {"fetched_bytes"}));
  EXPECT_LT(Number(compressed, {"fetched_bytes"}), Number(raw, {"fetched_bytes"}) / 3);
}

TEST(RunOnRtl, HalfPrunedResNetFetchesAtMost56Percent) {
  SKIP_WITHOUT_SHARED();
  const Json report = WeftJson({"run", SharedPath("models/resnet_large_int8.tflite"), "--sparsity",
                                "0.5", "--group", "16", "--scheme", "header-body"});
  EXPECT_LE(Number(report, {"fetched_bytes"}), 0.56 * Number(report, {"raw_bytes"}));
}

TEST(RunOnRtl, AMismatchPrintsACommandThatRepeatsItWithWaves) {
  const ScratchFolder folder;
  const std::string in_folder = "cd" + Quoted({folder / ""}) + " &&";
  const Outcome first = Shell(in_folder + Quoted({WEFT_FAULTY_COMMAND, "run", kDemoModel, "--rows",
                                                  "3", "-o", "it's y.npy"}));
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.out, HasSubstr(": 1 mismatch\n"));
  EXPECT_THAT(first.err, ::testing::ContainsRegex(
                             "row 1: layer 2 .* rtl output 7: expected -?[0-9]+, actual -?[0-9]+"));
  EXPECT_THAT(folder.Names(), ElementsAre());

  const size_t last_line = first.err.rfind("\n  ");
  const Outcome again = Shell(in_folder + first.err.substr(last_line));
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.err, ::testing::StartsWith(first.err.substr(0, last_line)));
  EXPECT_THAT(folder.Names(), ElementsAre("weft.fst"));
  EXPECT_GT(ReadFile(folder / "weft.fst").size(), 10000U);
}

TEST(RunOnRtl, AScoreboardFailureStillGivesJson) {
  const Outcome outcome = Shell("WEFT_TEST_STOP=1" + Quoted({WEFT_FAULTY_COMMAND, "run", kDemoModel,
                                                             "--rows", "3", "--json"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("row 1: the scoreboard objects"));
  EXPECT_THAT(outcome.err, HasSubstr("--rows 2 --waves"));
  EXPECT_EQ(Number(ParseJson(outcome.out), {"mismatches"}), 1);
}

}  // namespace
}  // namespace weft_test
