// weft regress as a user meets it. The faulty command's fetch unit drops the sign of one lane.
#include "support/command.h"

#include <filesystem>

namespace weft_test {
namespace {

using ::testing::HasSubstr;

Outcome Faulty(const Words &arguments, const Words &more = {}) {
  return Shell(Quoted({WEFT_FAULTY_COMMAND, "regress"}) + Quoted(arguments) + Quoted(more));
}

const Words kFailing = {"--config", "small", "--unit", "fetch", "--seed", "3", "--seeds", "7"};

TEST(RegressCommand, PassesInEveryConfiguration) {
  for (const char *config : {"small", "base", "wide"}) {
    const Json report = WeftJson({"regress", "--config", config, "--seeds", "20"});
    EXPECT_EQ(Number(report, {"passed"}), 20);
    EXPECT_EQ(Number(report, {"failed"}), 0);
  }
  const Json part = WeftJson({"regress", "--seeds", "10", "--shard", "2/4"});
  EXPECT_EQ(Number(part, {"passed"}), 3);
}

TEST(RegressCommand, ShrinksAFailureToOneCommandThatRepeatsIt) {
  const Outcome outcome = Faulty({"--config", "small", "--seed", "1", "--json"});
  EXPECT_EQ(outcome.status, 1);
  const Json report = ParseJson(outcome.out);
  EXPECT_EQ(Number(report, {"failed"}), 1);
  const auto text = [&](const char *key) -> std::string {
    return json_string_value(At(report, {"failures", "0", key}));
  };
  EXPECT_THAT(text("case"), ::testing::MatchesRegex("fetch(,last-stream=[0-9]+)?(,subsets=.)?"));
  EXPECT_THAT(text("message"), ::testing::ContainsRegex("weight [0-9]+: expected -"));

  const ScratchFolder folder;
  const Outcome again = Shell(text("command") + Quoted({"--waves", folder / "failure.fst"}));
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, HasSubstr(text("message") + "\n  " + text("command") + "\n"));
  EXPECT_GT(ReadFile(folder / "failure.fst").size(), 1000);
  EXPECT_EQ(Weft({"regress", "--config", "small", "--seed", "1", "--case", text("case")}).status,
            0);
}

TEST(RegressCommand, FailingShardsMergeToWhatOneRunGives) {
  const ScratchFolder folder;
  const auto shard = [&](const char *part) {
    return Faulty(kFailing, {"--shard", part, "--results", folder / "r"});
  };
  const Words merge = {"--merge", folder / "r", "--junit", folder / "merged.xml"};
  EXPECT_THAT(shard("2/2").out, HasSubstr("is finished"));
  const Outcome repeated = shard("2/2");
  EXPECT_THAT(repeated.out, HasSubstr("was finished already"));
  EXPECT_EQ(repeated.status, 1);
  EXPECT_EQ(Faulty(merge).status, 2);
  EXPECT_THAT(ReadText(folder / "merged.xml"), HasSubstr("run the regression with --shard 1/2"));
  shard("1/2");

  const Outcome whole = Faulty(kFailing, {"--json", "--junit", folder / "whole.xml"});
  const Json report = ParseJson(whole.out);
  EXPECT_TRUE(json_is_true(At(report, {"failures", "2", "shrunk"})));
  EXPECT_TRUE(json_is_false(At(report, {"failures", "3", "shrunk"})));
  const Outcome merged = Faulty(merge, {"--json"});
  EXPECT_EQ(merged.status, 1);
  EXPECT_EQ(merged.out, whole.out);
  EXPECT_EQ(ReadText(folder / "merged.xml"), ReadText(folder / "whole.xml"));
  EXPECT_THAT(ReadText(folder / "whole.xml"), HasSubstr("name=\"seed 9\""));
  EXPECT_THAT(ReadText(folder / "whole.xml"), HasSubstr(" --case fetch"));
}

TEST(RegressCommand, RefusesTheShardsOfOtherWork) {
  const ScratchFolder folder;
  const auto shard = [&](const char *seeds, const char *part) {
    return Words{"regress", "--seeds", seeds, "--shard", part, "--results", folder / "r"};
  };
  WeftJson(shard("2", "1/2"));
  ExpectRefused(shard("3", "1/2"), "with other options");
  EXPECT_THAT(Shell(Quoted({WEFT_FAULTY_COMMAND}) + Quoted(shard("2", "1/2"))).err,
              HasSubstr("another build of weft"));
  WeftJson(shard("3", "2/2"));
  ExpectRefused({"regress", "--merge", folder / "r"}, "with other options");
  ExpectRefused({"sweep", "--merge", folder / "r"}, "is not from a sweep");
}

TEST(RegressCommand, AKilledShardLeavesNothing) {
  const ScratchFolder folder;
  const Outcome outcome = Shell(
      Quoted({"timeout", "-s", "KILL", "1", WEFT_COMMAND, "regress", "--seeds", "1000000",
              "--shard", "1/2", "--results", folder / "", "--junit", folder / "results.xml"}));
  EXPECT_EQ(outcome.status, 128 + SIGKILL);
  EXPECT_TRUE(std::filesystem::is_empty(folder / ""));
}

TEST(RegressCommand, RefusesBadUsage) {
  ExpectRefused({"regress", "--seeds", "0"}, "--seeds");
  ExpectRefused({"regress", "--seeds", "10000001"}, "the limit is 10,000,000");
  ExpectRefused({"regress", "--seed", "-1"}, "--seed");
  ExpectRefused({"regress", "--config", "huge"}, "'huge'");
  ExpectRefused({"regress", "--results", "r"}, "needs --shard");
  ExpectRefused({"regress", "--merge", "r", "--seeds", "5"}, "--merge takes only");
  ExpectRefused({"regress", "--waves", "w.fst"}, "records one case");
  ExpectRefused({"regress", "--seeds", "9999999", "--junit", "none/r.xml"}, "none/r.xml");
  ExpectRefused({"regress", "--case", "decoder"}, "starts with 'fetch' or 'accelerator'");
  ExpectRefused({"regress", "--case", "fetch,filters=2"}, "has no knob 'filters'");
  ExpectRefused({"regress", "--case", "fetch,stalls=100"}, "stalls must be from 0 to 95");
  ExpectRefused({"regress", "--case", "fetch,stalls"}, "stalls must be from 0 to 95");
  ExpectRefused({"regress", "--case", "accelerator,mishap=fire"}, "unknown mishap 'fire'");
  ExpectRefused({"regress", "--case", "accelerator,x-size=99999,y-size=99999"}, "more than");
}

TEST(SlurmScript, RefusesBadUsage) {
  const auto refusal = [](const Words &arguments) {
    const Outcome outcome =
        Shell(Quoted({WEFT_SOURCE_DIR "/scripts/weft-slurm", "--weft", WEFT_COMMAND}) +
              Quoted(arguments));
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  EXPECT_THAT(refusal({"--shards", "x[$(false)]", "regress"}), HasSubstr("not 'x[$(false)]'"));
  EXPECT_THAT(refusal({"--shards"}), HasSubstr("no value after '--shards'"));
  EXPECT_THAT(refusal({"--shards=2", "regress"}), HasSubstr("--results DIR is needed"));
  EXPECT_THAT(refusal({"--shards=2", "--results=r", "run"}), HasSubstr("regress or sweep"));
}

}  // namespace
}  // namespace weft_test
