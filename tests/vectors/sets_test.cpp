// weft vectors: what a set holds, its forms, and how its folder is treated.
#include "vectors/sets.h"

#include <set>

#include "support/network.h"
#include "weft/load.h"
#include "weft/vectors.h"

namespace weft_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
namespace fs = std::filesystem;

const Words kEveryVariant = {"--scheme", "auto", "--subset", "4,8,16", "--header-bits", "3,4"};

std::string Differences(const std::string &a, const std::string &b) {
  const Outcome outcome = Shell("diff -r" + Quoted({a, b}));
  return (outcome.out + outcome.err).substr(0, 2000);
}

weft_descriptor DescriptorOf(const Set &set, size_t index) {
  const auto words = set.Values<uint32_t>(index, "descriptor");
  weft_descriptor descriptor;
  EXPECT_EQ(weft_descriptor_unpack(words.data(), words.size(), &descriptor), words.size());
  return descriptor;
}

// The rule of docs/vectors.md, on strings of '0' and '1'.
Words ExpectedWords(const Bytes &bytes, size_t size, size_t bits, size_t width, bool big) {
  std::string stream;
  for (size_t i = 0; i < bytes.size(); i += size) {
    for (size_t b = 0; b < bits; b++) {
      const size_t bit = big ? bits - 1 - b : b;
      stream += static_cast<char>('0' + (bytes[i + bit / 8] >> bit % 8 & 1));
    }
  }
  Words words;
  for (size_t i = 0; i < stream.size(); i += width) {
    std::string word = stream.substr(i, width);
    word.resize(width, '0');
    if (!big) {
      std::reverse(word.begin(), word.end());
    }
    word.insert(0, (4 - width % 4) % 4, '0');
    words.emplace_back();
    for (size_t d = 0; d < word.size(); d += 4) {
      words.back() += "0123456789abcdef"[std::stoi(word.substr(d, 4), nullptr, 2)];
    }
  }
  return words;
}

void ExpectTextForms(const Set &set, const std::string &stage, const Words &words, size_t width) {
  std::ostringstream hex, coe, mif;
  coe << "memory_initialization_radix=16;\nmemory_initialization_vector=\n";
  mif << "DEPTH = " << words.size() << ";\nWIDTH = " << width
      << ";\nADDRESS_RADIX = HEX;\nDATA_RADIX = HEX;\nCONTENT BEGIN\n";
  for (size_t i = 0; i < words.size(); i++) {
    hex << words[i] << "\n";
    coe << words[i] << (i + 1 < words.size() ? ",\n" : ";\n");
    mif << std::hex << i << " : " << words[i] << ";\n";
  }
  mif << "END;\n";
  for (const auto &[form, expected] : {std::pair{".hex", &hex}, {".coe", &coe}, {".mif", &mif}}) {
    const std::string text = ReadText(set.File(0, stage + form));
    EXPECT_TRUE(text.substr(text.find('\n') + 1) == expected->str()) << stage << form;
  }
}

TEST(Forms, FollowTheRuleAtAnyWidthAndOrder) {
  const Words stages = {"deltas", "accumulators", "headers", "bodies", "empty"};
  for (const size_t width : {1, 7, 8, 12, 32, 64, 72, 513}) {
    for (const bool big : {false, true}) {
      SCOPED_TRACE(std::to_string(width) + (big ? " big" : " little"));
      Words options = {
          "--random", "1",      "--kind",          "layer",        "--subset",
          "16",       "--form", "hex,bin,coe,mif", "--byte-order", big ? "big" : "little"};
      for (const std::string &stage : stages) {
        options = options + Words{"--width", stage + "=" + std::to_string(width)};
      }
      const Set set(options);
      for (const std::string &stage : stages) {
        const size_t bits = set.Integer(0, {"stages", stage, "bits"});
        ExpectTextForms(
            set, stage,
            ExpectedWords(ReadFile(set.File(0, stage + ".bin")), (bits + 7) / 8, bits, width, big),
            width);
        fs::copy(set.File(0, stage + ".hex"), set.dump);
      }
      EXPECT_EQ(set.Check().status, 0);
    }
  }
}

TEST(Forms, NumPyAndCHoldTheSameValues) {
  const Set set({"--random", "1", "--kind", "layer", "--form", "npy,c"});
  for (const std::string stage : {"image", "descriptor", "deltas", "accumulators"}) {
    const Bytes bytes = ReadFile(set.File(0, stage + ".bin"));
    Owned<weft_array, weft_array_free> array;
    Must(weft_load_array(set.File(0, stage + ".npy").c_str(), &array, Error()));
    ASSERT_EQ(weft_shape_elements(&array.shape) * weft_dtype_size(array.type), bytes.size());
    EXPECT_EQ(std::memcmp(array.data, bytes.data(), bytes.size()), 0);

    WriteText(set.scratch / "main.c",
              "#include <stdio.h>\n#include \"" + set.File(0, stage + ".h") +
                  "\"\nint main(void) { fwrite(ARRAY, 1, sizeof ARRAY, stdout); }\n");
    const Outcome run =
        Shell(Quoted({WEFT_C_COMPILER, "-Wall", "-Werror", "-DARRAY=weft_case00000_" + stage,
                      set.scratch / "main.c", "-o", set.scratch / "main"}) +
              " &&" + Quoted({set.scratch / "main"}));
    EXPECT_TRUE(run.out == std::string(bytes.begin(), bytes.end())) << run.err;
  }
}

TEST(RandomCases, DependOnTheSeedAndNotOnTheInstructionSet) {
  const Words options = Words{"--random", "80"} + kEveryVariant;
  const Set set(options);
  const std::string portable = set.scratch / "portable";
  ASSERT_EQ(
      Shell("WEFT_ISA=portable" + Quoted(Words{WEFT_COMMAND, "vectors", "-o", portable} + options))
          .status,
      0);
  EXPECT_EQ(Differences(set.path, portable), "");
  const Set other(options + Words{"--seed", "2"});
  EXPECT_NE(ReadText(set.File(0, "image.hex")), ReadText(other.File(0, "image.hex")));
}

TEST(RandomCases, KeepToWhatTheDesignSupports) {
  const Set set({"--random",
                 "200",
                 "--form",
                 "bin",
                 "--scheme",
                 "raw,header-body",
                 "--subset",
                 "4",
                 "--header-bits",
                 "4",
                 "--base",
                 "0xfff00000",
                 "--align",
                 "16",
                 "--errors",
                 "none",
                 "--no-slices",
                 "--max-subsets",
                 "9",
                 "--max-size",
                 "3",
                 "--max-channels",
                 "5",
                 "--rounding",
                 "even",
                 "--type",
                 "uint8"});
  std::set<int> schemes;
  for (size_t i = 0; i < set.Count(); i++) {
    const weft_descriptor stream = DescriptorOf(set, i);
    schemes.insert(stream.scheme);
    EXPECT_EQ(stream.subset_log2, 2);
    EXPECT_EQ(stream.options, stream.scheme == WEFT_SCHEME_RAW ? 0 : 4);
    EXPECT_EQ(set.Integer(i, {"status"}), 0);
    for (unsigned r = 0; r < stream.region_count; r++) {
      EXPECT_GE(stream.regions[r].address, 0xfff00000);
      EXPECT_EQ(stream.regions[r].address % 16 + stream.regions[r].first_bit, 0);
    }
    if (!set.Has(i, "outputs")) {
      EXPECT_LE(stream.subsets, 9);
      continue;
    }
    EXPECT_LE(set.Integer(i, {"stages", "input", "shape", "1"}), 3);
    EXPECT_LE(set.Integer(i, {"stages", "outputs", "shape", "3"}), 5);
    EXPECT_STREQ(json_string_value(set.Get(i, {"layer", "rounding"})), "even");
    EXPECT_STREQ(json_string_value(set.Get(i, {"stages", "weights", "type"})), "uint8");
  }
  EXPECT_THAT(schemes, ElementsAre(WEFT_SCHEME_RAW, WEFT_SCHEME_HEADER_BODY));
}

TEST(RandomCases, HaveTheErrorsOfTheirLevel) {
  const auto statuses = [](const char *level) {
    const Set set(
        {"--random", "200", "--header-bits", "4", "--stage", "status", "--errors", level});
    std::set<int64_t> seen;
    for (size_t i = 0; i < set.Count(); i++) {
      seen.insert(set.Integer(i, {"status"}));
    }
    return seen;
  };
  EXPECT_THAT(statuses("format"), ElementsAre(0, 1, 3, 4, 5));
  EXPECT_THAT(statuses("all"), ElementsAre(0, 1, 2, 3, 4, 5));
}

// Rebuilds the deltas from the stages that hold a stream's fields.
std::vector<int8_t> FromFields(const Set &set, size_t index, const weft_descriptor &stream) {
  const auto stage = [&](const char *name) {
    return set.Has(index, name) ? set.Values<uint8_t>(index, name) : Bytes{};
  };
  const Bytes headers = stage("headers"), bodies = stage("bodies"), groups = stage("groups");
  const Bytes nonzero = stage("nonzero"), classes = stage("classes"), offsets = stage("offsets");
  std::vector<unsigned> codes(weft_descriptor_positions(&stream));
  for (size_t s = 0, plane = 0; s < headers.size(); s++) {
    for (unsigned p = 0; p < headers[s] + (headers[s] >= weft_omitted_size(&stream) ? 1U : 0U);
         p++, plane++) {
      for (size_t i = 0; i < 8; i++) {
        codes[8 * s + i] |= (bodies.at(plane) >> i & 1U) << p;
      }
    }
  }
  const weft_class_format format = weft_class_format_of(&stream);
  for (size_t i = 0, bit = 0, coded = 0; i < codes.size() && headers.empty(); i++) {
    if ((groups.empty() || groups.at(i >> format.group_log2)) &&
        (!format.masked || nonzero.at(bit++))) {
      codes[i] = (format.bases[classes.empty() ? 0 : classes.at(coded)] + offsets.at(coded)) % 256U;
      coded++;
    }
  }
  std::vector<int8_t> deltas(codes.size());
  std::transform(codes.begin(), codes.end(), deltas.begin(),
                 [](unsigned code) { return code % 2 ? ~(code / 2) : code / 2; });
  return deltas;
}

TEST(RandomCases, HaveFieldsThatSpellTheirDeltas) {
  const Set set({"--random", "120", "--form", "bin", "--scheme", "header-body,class-offset",
                 "--errors", "none", "--kind", "stream"});
  for (size_t i = 0; i < set.Count(); i++) {
    ASSERT_EQ(FromFields(set, i, DescriptorOf(set, i)), set.Values<int8_t>(i, "deltas"))
        << set.Name(i);
  }
}

TEST(Coverage, AMinimalSetHitsTheSameBinsWithTheSameCases) {
  const Words options = {"--random", "40", "--stage", "image"};
  const Set whole(options), minimal(options + Words{"--minimal"});
  EXPECT_GT(json_array_size(At(whole.report, {"coverage", "missed"})), 0);
  EXPECT_TRUE(json_equal(At(whole.report, {"coverage"}), At(minimal.report, {"coverage"})));
  EXPECT_LT(minimal.Count(), 30);
  for (size_t i = 0; i < minimal.Count(); i++) {
    EXPECT_EQ(ReadText(minimal.File(i, "image.hex")),
              ReadText(whole.path + "/" + minimal.Name(i) + ".image.hex"));
  }
}

TEST(Coverage, NamesCasesThatHoldWhatTheBinsSay) {
  const Set set({"--random", "600", "--form", "bin", "--minimal"});
  const auto in_bin = [&](const char *bin) {
    size_t index = 0;
    while (set.Name(index) != json_string_value(At(set.manifest, {"coverage", bin}))) {
      index++;
    }
    return index;
  };
  using ::testing::Contains;
  EXPECT_THAT(set.Values<int8_t>(in_bin("header-body/m8h3/minus-128"), "deltas"), Contains(-128));
  EXPECT_THAT(set.Values<int8_t>(in_bin("header-body/all-empty"), "deltas"), ::testing::Each(0));
  EXPECT_THAT(set.Values<int32_t>(in_bin("layer/accumulator-min"), "accumulators"),
              Contains(INT32_MIN));
  EXPECT_THAT(set.Values<int32_t>(in_bin("layer/accumulator-max"), "accumulators"),
              Contains(INT32_MAX));
  EXPECT_THAT(set.Values<uint8_t>(in_bin("error/header-body/trailing-1"), "status"),
              ElementsAre(5));
  const weft_region bodies =
      DescriptorOf(set, in_bin("header-body/region-1-crosses-4k")).regions[1];
  EXPECT_NE(bodies.address / 4096, (bodies.address + bodies.bytes - 1) / 4096);
}

TEST(Conformance, RegeneratesByteForByte) {
  const ScratchFolder scratch;
  const Outcome outcome = Shell("WEFT=" WEFT_COMMAND +
                                Quoted({WEFT_SOURCE_DIR "/scripts/conformance", scratch / "set"}));
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("Coverage: [0-9]+ of [0-9]+ bins.\n$"));
  EXPECT_EQ(Differences(kConformance, scratch / "set"), "") << "run scripts/conformance";
  uintmax_t bytes = 0;
  for (const auto &entry : fs::directory_iterator(kConformance)) {
    bytes += entry.file_size();
  }
  EXPECT_LT(bytes, 1'000'000);
}

TEST(Models, GiveTheTensorsOfAGoldenInference) {
  Graph graph;
  Must(weft_load_network(kDemoModel, &graph, Error()));
  const Image image = Compress(graph);
  const Tensors tensors = CreateTensors(graph);
  weft_random random{9};
  weft_random_tensor(&random, &graph.tensors[graph.inputs[0]], tensors[graph.inputs[0]]);
  Must(weft_walk(&graph, GoldenEngine(graph, image).get(), tensors.get(), Error()));

  const Set whole({kDemoModel, "--seed", "9", "--form", "bin", "--stack", "--scheme", "auto"});
  ASSERT_EQ(whole.Count(), graph.weights_count);
  int64_t end = 0;
  for (size_t i = 0; i < whole.Count(); i++) {
    const weft_layer &layer = graph.layers[std::stoul(whole.Name(i).substr(5))];
    const weft_weights &weights = graph.weights[layer.weights];
    EXPECT_EQ(whole.Values<uint8_t>(i, "input"), TensorBytes(graph, tensors, layer.inputs[0]));
    EXPECT_EQ(whole.Values<uint8_t>(i, "outputs"), TensorBytes(graph, tensors, layer.output));
    EXPECT_EQ(whole.Values<uint8_t>(i, "weights"),
              Bytes(weights.values, weights.values + weft_weights_count(&weights)));
    EXPECT_GE(whole.Integer(i, {"stages", "image", "address"}), end);
    end = whole.Integer(i, {"stages", "commands", "address"}) +
          4 * whole.Integer(i, {"stages", "commands", "shape", "0"});
  }

  const size_t last = whole.Count() - 1;
  const Set chosen({kDemoModel, "--seed", "9", "--form", "bin", "--layer", "0-1", "--layer",
                    json_string_value(whole.Get(last, {"about"}))});
  ASSERT_EQ(chosen.Count(), 2);
  EXPECT_EQ(chosen.Values<int32_t>(1, "accumulators"), whole.Values<int32_t>(last, "accumulators"));
  const Set minimal({kDemoModel, "--seed", "9", "--form", "bin", "--minimal"});
  EXPECT_EQ(ReadFile(minimal.File(1, "outputs.bin")),
            ReadFile(whole.path + "/" + minimal.Name(1) + ".outputs.bin"));
  const Set given({kDemoModel, "--form", "npy", "--seed", "9", "--layer", "0"});
  const Set again({kDemoModel, "--form", "bin", "--input", given.File(0, "input.npy")});
  EXPECT_EQ(again.Values<uint8_t>(last, "outputs"), whole.Values<uint8_t>(last, "outputs"));
}

TEST(Models, TakeTheRoundingOfTheDesign) {
  const Set usual({kDemoModel, "--stage", "outputs"});
  const Set single({kDemoModel, "--stage", "outputs", "--rounding", "single"});
  EXPECT_STREQ(json_string_value(usual.Get(0, {"layer", "rounding"})), "double");
  EXPECT_STREQ(json_string_value(single.Get(0, {"layer", "rounding"})), "single");
  EXPECT_NE(ReadText(single.File(0, "outputs.hex")), ReadText(usual.File(0, "outputs.hex")));
}

TEST(Models, ThatCannotRunStillGiveTheDecodersStages) {
  const Set tensor({"--random", "1", "--kind", "layer", "--type", "int8", "--form", "npy"});
  const std::string lone = tensor.File(0, "weights.npy");
  const Set set({lone, "--form", "bin", "--sparsity", "0.5", "--group", "1"});
  EXPECT_EQ(set.Name(0), "tensor000");
  EXPECT_FALSE(set.Has(0, "outputs"));
  EXPECT_THAT(json_string_value(At(set.report, {"weights_only"})), HasSubstr("NumPy"));
  const auto before = tensor.Values<int8_t>(0, "weights"), after = set.Values<int8_t>(0, "weights");
  const auto mask = set.Values<uint8_t>(0, "mask");
  EXPECT_EQ(set.Values<int8_t>(0, "unpruned"), before);
  EXPECT_EQ(std::count(mask.begin(), mask.end(), 0), mask.size() / 2);
  for (size_t i = 0; i < mask.size(); i++) {
    ASSERT_EQ(after[i], before[i] * mask[i]);
  }
  ExpectRefused({"vectors", lone, "--stage", "outputs", "-o", set.scratch / "no"}, "NumPy");
}

TEST(Models, KeepLayerNamesHarmless) {
  for (const std::string name : {"../../up", "/abs/x", "a\"; system(\"x\"); //",
                                 "*/ #error\n#error \\", "x\r\n@ff", "\xff\xfe", "?\?/"}) {
    weft_random random{1};
    Graph graph = SyntheticGraph(weft_square_conv(2, 2, 2, 1, 1, false), &random);
    free(graph.tensors[1].name);
    graph.tensors[1].name = strdup(name.c_str());
    weft_vector_options options = weft_vector_defaults();
    options.forms = WEFT_BIT(WEFT_FORM_COUNT) - 1;
    options.stages = WEFT_BIT(WEFT_STAGE_STATUS);
    const weft_model_cases model = {name.c_str(), &graph};
    const ScratchFolder scratch;
    weft_set_summary summary;
    Must(weft_vectors_model((scratch / "set").c_str(), &model, &options, &summary, Error()));
    free(summary.bins);

    EXPECT_THAT(scratch.Names(), ElementsAre("set"));
    const std::string stem = scratch / "set/layer000.status";
    for (const char *form : {".hex", ".h", ".coe", ".mif"}) {
      EXPECT_THAT(Lines(ReadText(stem + form))[0],
                  ::testing::MatchesRegex("(//|;|--) layer000.status: [-A-Za-z0-9 _/.,:]+"));
    }
    EXPECT_EQ(Lines(ReadText(stem + ".hex")).size(), 2);
    EXPECT_EQ(Lines(ReadText(stem + ".h"))[1], "#pragma once");
    const Json manifest = ParseJson(ReadText(scratch / "set/manifest.json"));
    EXPECT_EQ(json_string_value(At(manifest, {"cases", "0", "about"})),
              name[0] == '\xff' ? "??" : name);
  }
}

TEST(Folders, AreReplacedOnlyIfTheyHoldNothingElse) {
  const Set set({"--random", "9"});
  const Words again = {"vectors", "--random", "2", "-o", set.path + "/"};
  EXPECT_EQ(Weft(again).status, 0);
  EXPECT_FALSE(fs::exists(set.File(8, "image.hex")));
  for (const std::string name : {"notes.txt", "case00008.image.hex", ".git"}) {
    WriteText(set.path + "/" + name, "mine");
    ExpectRefused(again, "holds other files, such as '" + name);
    EXPECT_EQ(ReadText(set.path + "/" + name), "mine");
    fs::remove(set.path + "/" + name);
  }
  WriteText(set.path + "/manifest.json", "{\"kind\": \"another tool's\"}");
  ExpectRefused(again, "holds other files");
  ExpectRefused({"vectors", "--random", "2", "-o", set.path + "/manifest.json"}, "Not a directory");
  EXPECT_EQ(Weft({"vectors", "--random", "2", "-o", set.dump}).status, 0);
  EXPECT_EQ(set.scratch.Names().size(), 2);
}

TEST(Folders, StayAsTheyWereAfterAFailureOrASignal) {
  const Set set({"--random", "2"}), copy({"--random", "2"});
  const std::string command = Quoted({WEFT_COMMAND, "vectors", "-o", set.path});
  const Outcome full = Shell("ulimit -f 20;" + command + Quoted({kDemoModel}));
  EXPECT_EQ(full.status, 2);
  EXPECT_THAT(full.err, HasSubstr("File too large"));
  const Outcome stopped = Shell(command + " --random 100000 & until ls -d" + Quoted({set.path}) +
                                ".*.tmp; do sleep 0.01; done; kill $!; wait $!");
  EXPECT_EQ(stopped.status, 128 + SIGTERM);
  EXPECT_EQ(Differences(set.path, copy.path), "");
  EXPECT_EQ(set.scratch.Names().size(), 2);
}

TEST(Options, ThatMakeNoSenseAreRefused) {
  const ScratchFolder scratch;
  const Words random = {"vectors", "-o", scratch / "set", "--random", "20"};
  const Words model = {"vectors", "-o", scratch / "set", kDemoModel};
  ExpectRefused({"vectors", "--random", "1"}, "expected -o DIR");
  ExpectRefused(random + Words{kDemoModel}, "either MODEL or --random");
  ExpectRefused(random + Words{"--random", "100001"}, "from 1 to 100000");
  ExpectRefused(random + Words{"--stage", "deltas,nope"}, "not 'nope'");
  ExpectRefused(random + Words{"--stage", "classes"}, "no case has any of the stages");
  ExpectRefused(random + Words{"--width", "8193"}, "limit of 8192");
  ExpectRefused(random + Words{"--base", "32"}, "multiple of 64");
  ExpectRefused(random + Words{"--base", "0xffffffc0"}, "end of 32-bit memory");
  ExpectRefused(random + Words{"--align", "3"}, "power of two");
  ExpectRefused(random + Words{"--subset", "5"}, "expected 4, 8 or 16");
  ExpectRefused(random + Words{"--sparsity", "0.5"}, "for a model");
  ExpectRefused(random + Words{"--plugin", kDemoModel}, "cannot load the plug-in");
  ExpectRefused(random + Words{"--plugin", WEFT_BUILD_DIR "/libweft_dpi.so"},
                "no weft_plugin_entry");
  ExpectRefused(model + Words{"--subset", "4,8"}, "one subset size");
  ExpectRefused(model + Words{"--calibration", "x.npy"}, "quantised already");
  ExpectRefused(model + Words{"--calibration", "x.npy", "--bits", "4"}, "leave out --bits");
  ExpectRefused(model + Words{"--bits", "4"}, "quantised already; leave out --bits");
  ExpectRefused(random + Words{"--block", "16"}, "leave out --bits");
  ExpectRefused(model + Words{"--max-subsets", "9"}, "are for --random");
  ExpectRefused(model + Words{"--rounding", "single,even"}, "one rounding mode");
  ExpectRefused(model + Words{"--layer", "99"}, "nor numbers from 0 to");
  ExpectRefused(model + Words{"--layer", "1"}, "no 8-bit weights in the chosen layers");
  ExpectRefused({"vectors", "-o", scratch / "set", scratch / "absent.tflite"}, "No such file");
  EXPECT_THAT(scratch.Names(), ElementsAre());
}

}  // namespace
}  // namespace weft_test
