#include "study/study.h"

namespace weft_test {
namespace {

class Measure : public ::testing::Test {
 protected:
  // One int8 matrix of 64 by 256.
  std::string Matrix() {
    return Save(folder / "w.npy", Npy("|i1", {64, 256}, weights.As<int8_t>()));
  }

  // The members of `changes` replace the usual ones, and null removes one.
  Words Hardware(const std::string &changes) {
    const Json root = ParseJson(R"({"clock_mhz": 500, "macs": 64, "weight_buffer_bytes": 4096,
        "activation_buffer_bytes": 512, "burst_bytes": 1, "order": "weight-stationary", "batch": 8,
        "memory": {"gigabytes_per_second": 8, "latency_ns": 16, "picojoules_per_byte": 10},
        "decode_rate": {"huffman": 0.5}})");
    const Json changed = ParseJson(changes);
    const char *key = nullptr;
    json_t *value = nullptr;
    json_object_foreach(changed.get(), key, value) {
      json_is_null(value) ? json_object_del(root.get(), key)
                          : json_object_set(root.get(), key, value);
    }
    json_dump_file(root.get(), (folder / "h.json").c_str(), 0);
    return {"measure", Matrix(), "--hardware", folder / "h.json"};
  }

  const ScratchFolder folder;
  const Tensor weights = Random({64, 256}, -20, 20);
};

TEST_F(Measure, TotalsAreTheLayersSumsAndAgreeWithPack) {
  const Json report = WeftJson({"measure", kDemoModel, "--verify"});
  for (const Json &rank : Items(report, "ranking")) {
    const std::string scheme = TextAt(rank, {"scheme"});
    double bytes = 0;
    for (const Json &layer : Items(report, "layers")) {
      bytes += Number(layer, {"schemes", scheme});
    }
    EXPECT_EQ(Number(report, {"schemes", scheme}), bytes) << scheme;
    EXPECT_EQ(Number(rank, {"bytes"}), bytes) << scheme;
  }
  for (const char *scheme : {"auto", "header-body", "class-offset"}) {
    const Json packed = WeftJson({"pack", kDemoModel, "-o", folder / "m.weft", "--scheme", scheme});
    EXPECT_EQ(Number(report, {"weights"}), Number(packed, {"weights"}));
    EXPECT_EQ(Number(report, {"schemes", scheme}), Number(packed, {"stream_bytes"}));
  }
}

TEST_F(Measure, TrafficAndCyclesAreThoseOfRun) {
  const Words options = {kDemoModel, "--sparsity", "0.5", "--config", "small", "--memory", "flash"};
  const Json report = WeftJson(Words{"measure"} + options);
  const Json run = WeftJson(Words{"run", "--engine", "host"} + options);
  EXPECT_EQ(Number(RankOf(report, "auto"), {"fetched_bytes"}), Number(run, {"fetched_bytes"}));
  EXPECT_EQ(Number(RankOf(report, "auto"), {"cycles"}), Number(run, {"cycles"}));
  EXPECT_EQ(Number(RankOf(report, "raw"), {"fetched_bytes"}), Number(run, {"raw_bytes"}));
  EXPECT_TRUE(json_is_null(At(RankOf(report, "zstd"), {"cycles"})));
  EXPECT_EQ(TextAt(report, {"ranking", "3", "scheme"}), "raw");
}

TEST_F(Measure, FitsATerminalAndIgnoresTheNumberOfThreads) {
  for (const Words &options : {Words{}, Words{"--hardware", kHardware}, Words{"--sizes-only"}}) {
    const std::string command =
        Quoted(Words{WEFT_COMMAND, "measure", kDemoModel, "--sparsity", "0.3"} + options);
    const Outcome one = Shell("OMP_NUM_THREADS=1" + command);
    EXPECT_THAT(one.out, HasSubstr("holds none"));
    EXPECT_LE(WidestLine(one.out), 100);
    EXPECT_EQ(Shell("OMP_NUM_THREADS=5" + command).out, one.out);
  }
}

TEST_F(Measure, CountsScalesAndPackedBitsAndListsEmbeddingsApart) {
  const std::string model =
      Save(folder / "m.safetensors",
           Safetensors({F32("fc.weight", weights), F32("embed_tokens.weight", Random({10, 64}))}));
  const Json report = WeftJson({"measure", model, "--bits", "4", "--block", "32", "--verify"});
  const double count = 64 * 256 + 640;
  EXPECT_EQ(Number(report, {"schemes", "raw"}), count / 2 + count / 32 * 2 + 2 * 16);
  EXPECT_EQ(Number(report, {"embeddings", "weights"}), 640);
  EXPECT_EQ(Number(report, {"quantisation", "bits"}), 4);
}

TEST_F(Measure, TakesExtremeShapesAndNothingButZeros) {
  for (const Dims &dims : {Dims{1, 1}, Dims{1, 70001}, Dims{70001, 1}}) {
    const std::string model = Save(folder / "e.npy", Npy("|i1", dims, Random(dims).As<int8_t>()));
    EXPECT_EQ(Number(WeftJson({"measure", model, "--verify"}), {"weights"}), dims[0] * dims[1]);
  }
  const Json empty = WeftJson({"measure", kDemoModel, "--sparsity", "1", "--verify"});
  EXPECT_EQ(Number(empty, {"schemes", "entropy"}), 0);
  EXPECT_EQ(Number(RankOf(empty, "2:4"), {"tensors_held"}), 5);
}

TEST_F(Measure, OneThresholdPrunesTheSmallerTensorFirst) {
  const std::string model =
      Save(folder / "m.safetensors", Safetensors({F32("a.weight", Random({8, 32}, 1, 9)),
                                                  F32("b.weight", Random({8, 32}, 50, 99))}));
  const Json report = WeftJson({"measure", model, "--sparsity", "0.5", "--global"});
  EXPECT_EQ(Number(report, {"layers", "0", "zeros"}), 256);
  EXPECT_EQ(Number(report, {"layers", "1", "zeros"}), 0);
}

TEST_F(Measure, UsersHardwareRepeatsWhatIsNotStationary) {
  // 4 tiles of filters, and 4 of the batch's inputs.
  const double once = 64 * 256 + 4 * 16, inputs = 8 * 256, outputs = 8 * 64;
  const Json staying = WeftJson(Hardware("{}"));
  const Json raw = RankOf(staying, "raw");
  EXPECT_NEAR(Number(raw, {"fetched_bytes"}), once / 8, 0.5);
  EXPECT_EQ(Number(raw, {"activation_bytes"}), (4 * inputs + outputs) / 8);
  EXPECT_EQ(Number(raw, {"cycles"}), 64 * 256 / 64 + 1);
  EXPECT_DOUBLE_EQ(Number(raw, {"milliseconds"}), 257 / 500e3);
  EXPECT_DOUBLE_EQ(Number(raw, {"microjoules"}), Number(raw, {"traffic_bytes"}) * 10e-6);
  EXPECT_EQ(TextAt(raw, {"bound"}), "compute");
  EXPECT_EQ(TextAt(RankOf(staying, "huffman"), {"bound"}), "decode");
  EXPECT_EQ(Number(RankOf(staying, "huffman"), {"cycles"}), 64 * 256 * 2 / 8 + 1);
  // Huffman fetches the least, but takes the longest.
  EXPECT_EQ(TextAt(staying, {"ranking", "2", "scheme"}), "huffman");
  EXPECT_EQ(TextAt(staying, {"basis", "traffic"}), "estimated");

  const Json moving = RankOf(WeftJson(Hardware(R"({"order": "Output-Stationary"})")), "raw");
  EXPECT_EQ(Number(moving, {"fetched_bytes"}), 4 * once / 8);
  EXPECT_EQ(Number(moving, {"activation_bytes"}), (inputs + outputs) / 8);
  EXPECT_EQ(TextAt(moving, {"bound"}), "memory");

  const Json bursts = RankOf(WeftJson(Hardware(R"({"burst_bytes": 65, "batch": 1})")), "raw");
  EXPECT_EQ(Number(bursts, {"fetched_bytes"}), once + 3.5 * 64);
}

TEST_F(Measure, NamesWhatIsWrongWithAHardwareFile) {
  const std::pair<const char *, const char *> cases[] = {
      {R"({"clock": 1})", "h.json: unknown key \"clock\": the keys are name, clock_mhz"},
      {R"({"macs": null})", "\"macs\" is missing"},
      {R"({"macs": "64"})", "\"macs\": expected a whole number from 1 to 4294967295, not \"64\""},
      {R"({"batch": 1.5})", "\"batch\": expected a whole number"},
      {R"({"clock_mhz": 0})", "\"clock_mhz\": expected a number from 0.001"},
      {R"({"order": "row"})", "expected \"weight-stationary\" or \"output-stationary\""},
      {R"({"name": 7})", "\"name\": expected a text"},
      {R"({"skips_empty_subsets": 1})", "expected true or false"},
      {R"({"memory": {"latency": 1}})", "\"memory\": unknown key \"latency\""},
      {R"({"decode_rate": {"zsdt": 1}})", "\"decode_rate\": unknown scheme 'zsdt'"},
      {R"({"decode_rate": {"entropy": 1}})", "is not a format"},
      {R"({"decode_rate": {"lz4": 1, "LZ4": 2}})", "is there twice"}};
  for (const auto &[changes, cause] : cases) {
    ExpectRefused(Hardware(changes), cause);
  }
  const Words command = Hardware("{}");
  const std::string clean = Weft(command).out;
  Save(command.back(), "\xef\xbb\xbf" + ReadText(command.back()) + "\r\n");
  EXPECT_EQ(Weft(command).out, clean);
  Save(command.back(), "{\n\"macs\": 1,}");
  ExpectRefused(command, "line 2 is not valid JSON");
}

TEST_F(Measure, TakesAPluginAndACommand) {
  const Json report = WeftJson({"measure", Matrix(), "--schemes", "raw", "--plugin", STUDY_PLUGIN,
                                "--command", "gz=gzip -n '-9'"});
  const double zeros = Number(report, {"layers", "0", "zeros"});
  EXPECT_EQ(Number(report, {"schemes", "bitmask"}), 64 * 256 * 1.125 - zeros + 28);
  const Outcome gzip = Shell("gzip -n -9 <" + Quoted({Save(folder / "d", weights.As<int8_t>())}));
  EXPECT_EQ(Number(report, {"schemes", "gz"}), gzip.out.size() + 16);
}

TEST_F(Measure, ACommandRunsWithoutAShellAndMustDecodeBack) {
  const auto with = [&](const std::string &command) {
    return Words{"measure", Matrix(), "--command", command};
  };
  const Outcome lossy = Weft(with("x=sh -c 'head -c 100'"));
  EXPECT_EQ(lossy.status, 1);
  EXPECT_THAT(lossy.err, HasSubstr("scheme x: with -d it must give the 16384 bytes back"));
  ExpectRefused(with("x=false ; touch " + folder / "made"), "false ended with status 1");
  EXPECT_FALSE(std::filesystem::exists(folder / "made"));
  ExpectRefused(with("x=weft-no-such-program"), "cannot run weft-no-such-program");
  ExpectRefused(with("gzip -9"), "expected NAME=PROGRAM");
  ExpectRefused(with("zstd=zstd"), "there is a scheme called 'zstd' already");
  ExpectRefused(with("x=a 'b"), "not closed");
  const Json refused = WeftJson(with("x=sh -c 'test $WEFT_ROWS/$WEFT_COLUMNS = 64/256 && exit 3'"));
  EXPECT_EQ(TextAt(refused, {"layers", "0", "not_held", "0"}), "x");
  EXPECT_EQ(Number(refused, {"schemes", "x"}), Number(refused, {"schemes", "raw"}));
}

TEST_F(Measure, NamesStayTextInCsv) {
  std::vector<Stored> tensors;
  for (const char *name : {"=1+1", " +2", "-3", "@x", R"(\tt)", R"(a,\"b\"\nc)"}) {
    tensors.push_back(I8(name, Random({4, 8}, -9, 9, tensors.size())));
  }
  WeftJson(
      {"measure", Save(folder / "m.safetensors", Safetensors(tensors)), "--csv", folder / "c"});
  const std::string csv = ReadText(folder / "c");
  EXPECT_THAT(csv, ::testing::StartsWith("layer,role,weights,scheme,held,bytes,"));
  for (const std::string cell : {"'=1+1", "' +2", "'-3", "'@x", "'\tt", "a,\"\"b\"\"\nc"}) {
    EXPECT_THAT(csv, HasSubstr("\n\"" + cell + "\",\"matrix\",32,\"raw\",true,48,0,12.0,0.0,"));
  }
}

TEST_F(Measure, RefusesBadUsageAndLeavesNoFile) {
  ExpectRefused({"measure", Matrix(), "--schemes", "zip"}, "unknown scheme 'zip'");
  ExpectRefused({"measure", Matrix(), "--schemes", "raw,"}, "between commas");
  ExpectRefused({"measure", Matrix(), "--csv", Matrix()}, "w.npy");
  ExpectRefused({"measure", Matrix(), "--config", "wide", "--hardware", kHardware}, "give one");
  ExpectRefused({"measure", Matrix(), "--html", folder / "p", "--command", "x=false"}, "status 1");
  EXPECT_EQ(folder.Names(), Words{"w.npy"});
}

}  // namespace
}  // namespace weft_test
