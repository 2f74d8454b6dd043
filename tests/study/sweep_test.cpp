#include "weft/sweep.h"

#include "study/study.h"

namespace weft_test {
namespace {

const Words kSweep = {"sweep", kDemoModel, "--sparsity", "0,0.5", "--bits", "8,5"};

TEST(Sweep, EachPointIsWhatMeasureGives) {
  const Json report = WeftJson({"sweep", kDemoModel, "--sparsity", "0.4", "--group", "2x8",
                                "--offset", "0", "--bits", "6", "--subset", "4,16", "--schemes",
                                "auto,nvdla", "--config", "small,wide", "--memory", "sram,flash"});
  // Subsets of 16 do not fit `small`, and no configuration decodes nvdla.
  ASSERT_EQ(Items(report, "points").size(), 4 + 2 + 2);
  for (const Json &point : Items(report, "points")) {
    const bool timed = !TextAt(point, {"hardware"}).empty();
    const std::string scheme = TextAt(point, {"scheme"});
    const Json rank = RankOf(
        WeftJson({"measure", kDemoModel, "--sparsity", "0.4", "--group", "2x8", "--bits", "6",
                  "--schemes", scheme, "--subset", Number(point, {"subset"}) == 4 ? "4" : "16",
                  "--config", timed ? TextAt(point, {"hardware"}) : "base", "--memory",
                  timed ? TextAt(point, {"memory"}) : "sram"}),
        scheme);
    for (const char *key : {"bytes", "fetched_bytes", "cycles", "microjoules"}) {
      EXPECT_TRUE(json_equal(At(point, {key}), At(rank, {key}))) << scheme << " " << key;
    }
  }
}

TEST(Sweep, AlignedGroupsEmptyTheMostSubsetsAtEqualSparsity) {
  const ScratchFolder folder;
  const std::string model =
      Save(folder / "w.npy", Npy("|i1", {64, 64}, Random({64, 64}, 1, 127).As<int8_t>()));
  const Json report = WeftJson({"sweep", model, "--sparsity", "0.5", "--group", "8,1"});
  const Json sides = Items(report, "alignment").at(0);
  for (const char *alignment : {"aligned", "unaligned", "unstructured"}) {
    EXPECT_EQ(Number(sides, {alignment, "zeros"}), 0.5);
  }
  EXPECT_EQ(Number(sides, {"aligned", "empty_subsets"}), 0.5);
  EXPECT_NEAR(Number(sides, {"unaligned", "empty_subsets"}), 0.25, 0.05);
  EXPECT_LT(Number(sides, {"unstructured", "empty_subsets"}), 0.02);
  EXPECT_LT(Number(sides, {"aligned", "bytes"}), Number(sides, {"unaligned", "bytes"}));
  EXPECT_LT(Number(sides, {"unaligned", "bytes"}), Number(sides, {"unstructured", "bytes"}));
  EXPECT_GT(Number(sides, {"unstructured", "weight_snr_db"}),
            Number(sides, {"aligned", "weight_snr_db"}));
}

TEST(Sweep, ScoresAsRunDoesAndNarrowingKeepsTheFunction) {
  const ScratchFolder folder;
  const Words data = {
      "--input", Save(folder / "x.npy", Npy("|i1", {8, 28, 28}, Random({8, 784}).As<int8_t>())),
      "--labels", Save(folder / "y.npy", Npy("|i1", {8}, std::string(8, 8)))};
  const std::vector<Json> points =
      Items(WeftJson(kSweep + Words{"--group", "16", "--offset", "0", "--schemes", "raw"} + data),
            "points");
  const Json run =
      WeftJson(Words{"run", kDemoModel, "--engine", "host", "--sparsity", "0.5"} + data);
  ASSERT_EQ(points.size(), 4);
  EXPECT_TRUE(json_is_null(At(points[0], {"output_snr_db"})));
  EXPECT_EQ(Number(points[1], {"top1"}), Number(run, {"top1"}));
  EXPECT_EQ(Number(points[1], {"output_snr_db"}), Number(run, {"pruning", "output_snr_db"}));
  EXPECT_GT(Number(points[2], {"output_snr_db"}), 10);
  EXPECT_GT(Number(points[2], {"weight_snr_db"}), 20);
}

TEST(Sweep, TheFrontIsWhatNothingBeats) {
  weft_random random = {1};
  std::vector<weft_contender> points(300);
  for (weft_contender &point : points) {
    point.league = weft_random_range(&random, 0, 2);
    for (double &objective : point.objectives) {
      objective = weft_random_range(&random, 0, 9);
    }
  }
  weft_mark_front(points.data(), points.size());
  for (const weft_contender &b : points) {
    EXPECT_EQ(b.on_front, std::none_of(points.begin(), points.end(), [&](const weft_contender &a) {
                const double *x = a.objectives, *y = b.objectives;
                return a.league == b.league && x[0] <= y[0] && x[1] <= y[1] && x[2] <= y[2] &&
                       x[0] + x[1] + x[2] < y[0] + y[1] + y[2];
              }));
  }
  for (const Json &point : Items(WeftJson(kSweep + Words{"--schemes", "raw,auto"}), "points")) {
    if (Number(point, {"sparsity"}) == 0 && Number(point, {"bits"}) == 5) {
      EXPECT_EQ(json_is_true(At(point, {"pareto"})), TextAt(point, {"scheme"}) == "auto");
    }
  }
}

TEST(Sweep, ShardsMergeToWhatOneRunGives) {
  const ScratchFolder folder;
  const auto files = [&](const std::string &name) {
    return Words{"--csv",   folder / name + ".csv", "--html", folder / name + ".html",
                 "--junit", folder / name + ".xml"};
  };
  const auto shard = [&](const char *part) {
    return kSweep + Words{"--shard", part, "--results", folder / "r"};
  };
  const Words merge = {"sweep", "--merge", folder / "r"};
  EXPECT_THAT(Weft(shard("3/3")).out, HasSubstr("is finished"));
  EXPECT_THAT(Weft(shard("1/3")).out, HasSubstr("is finished"));
  EXPECT_THAT(Weft(shard("1/3")).out, HasSubstr("was finished already"));
  ExpectRefused(merge, "run the sweep with --shard 2/3");
  ExpectRefused(shard("1/3") + Words{"--group", "4"}, "from a sweep of another model");
  WeftJson(shard("2/3") + Words{"--group", "32,1"});
  ExpectRefused(merge, "from a sweep of another model");
  Save(folder / "r/shard-2-of-3.json", "{");
  ExpectRefused(merge, "is damaged");
  std::filesystem::remove(folder / "r/shard-2-of-3.json");
  WeftJson(shard("2/3"));

  const Outcome whole =
      Shell("OMP_NUM_THREADS=1" + Quoted(Words{WEFT_COMMAND} + kSweep + files("a")));
  EXPECT_THAT(whole.out, HasSubstr("16 points"));
  EXPECT_LE(WidestLine(whole.out), 100);
  EXPECT_EQ(Weft(merge + files("b")).out, whole.out);
  EXPECT_EQ(ReadText(folder / "a.csv"), ReadText(folder / "b.csv"));
  EXPECT_EQ(ReadText(folder / "a.html"), ReadText(folder / "b.html"));
  EXPECT_EQ(ReadText(folder / "a.xml"), ReadText(folder / "b.xml"));
  EXPECT_THAT(ReadText(folder / "a.xml"), HasSubstr("8 bits, sparsity 0, group none"));
  EXPECT_EQ(Weft(merge + Words{"--json"}).out, Weft(kSweep + Words{"--json"}).out);
}

TEST(Sweep, RefusesBadUsage) {
  ExpectRefused({"sweep"}, "expected either MODEL or --merge DIR");
  ExpectRefused(kSweep + Words{"--sparsity", "50"}, "--sparsity: expected a fraction");
  ExpectRefused(kSweep + Words{"--shard", "0/4"}, "I from 1 to N");
  ExpectRefused(kSweep + Words{"--shard", "1/4"}, "go together");
  ExpectRefused(kSweep + Words{"--memory", "hbm"}, "unknown memory 'hbm'");
  ExpectRefused(kSweep + Words{"--hardware", kHardware, "--hardware", kHardware}, "already");
  std::string many = "1";
  for (int i = 2; i <= 60; i++) {
    many += "," + std::to_string(i);
  }
  ExpectRefused(kSweep + Words{"--group", many, "--offset", many, "--schemes", "all"},
                "more than 100000 points");
}

}  // namespace
}  // namespace weft_test
