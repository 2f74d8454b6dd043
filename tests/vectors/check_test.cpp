// weft check: the spellings that it reads, what it fails, and the causes that it names.
#include <functional>

#include "vectors/sets.h"
#include "weft/conv.h"

namespace weft_test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
namespace fs = std::filesystem;

// A set as the first release wrote it. It must pass under every later one: never regenerate it.
class Version1 : public ::testing::Test {
 protected:
  Version1() {
    fs::create_directory(set_);
    WriteText(set_ + "/c.deltas.hex", "// c.deltas: int8 1x12\n0200ff01\n030000fd\n0000807f\n");
    WriteText(set_ + "/manifest.json", manifest_);
  }

  Outcome Check(const std::string &dump, const Words &options = {}) {
    WriteText(scratch_ / "c.deltas.hex", dump);
    return Weft(Words{"check", set_, scratch_ / "c.deltas.hex"} + options);
  }

  void ExpectFailure(const std::string &dump, const std::string &text, const Words &options = {}) {
    const Outcome outcome = Check(dump, options);
    EXPECT_EQ(outcome.status, 1) << dump;
    EXPECT_THAT(outcome.out, HasSubstr(text));
  }

  void ExpectBadManifest(const std::string &right, const std::string &wrong,
                         const std::string &text) {
    std::string changed = manifest_;
    WriteText(set_ + "/manifest.json", changed.replace(changed.find(right), right.size(), wrong));
    WriteText(scratch_ / "c.deltas.hex", "0");
    ExpectRefused({"check", set_, scratch_ / "c.deltas.hex"}, text);
  }

  const ScratchFolder scratch_;
  const std::string set_ = scratch_ / "set";
  const std::string manifest_ = R"({"kind": "weft-vectors", "manifest_version": 1, "forms": ["hex"],
      "byte_order": "little", "a_later_key": 0, "cases": [{"name": "c", "scheme": "raw", "subset_size": 4,
      "status": 0, "stages": {"a_later_stage": {}, "deltas": {"type": "int8", "shape": [1, 12], "bits": 8,
      "word_bits": 32, "crc32": "251ae12d"}}}]})";
};

TEST_F(Version1, PassesInEverySpelling) {
  for (const char *dump : {
           "0200ff01\n030000fd\n0000807f\n",
           "0200FF01\r\n030000Fd\r\n0000807F",
           "0200ff01\r030000fd // old Mac\r0000807f\r",
           "// 0x00000000\n0200ff01\n\n\n030000fd\n0000807f\n\n",
           "// memory data file (do not edit the following line)\n// format=hex\n@0 0200ff01 "
           "030000fd\n@2 0000807f\n",
           "\xef\xbb\xbf"
           "0200_ff01 /* two\nlines * / **/\t300_00fd//c\n807f",
           "@00000002 0000807f @1 030000fd\n@0_0\n0200ff01",
           "000000000200ff01 030000fd 0000807f @1 030000fd",
       }) {
    const Outcome outcome = Check(dump);
    EXPECT_EQ(outcome.status, 0) << dump << outcome.out << outcome.err;
  }
  EXPECT_EQ(
      Check("01ff0002fd000003 7f800000xxxxzzzz", {"--width", "64", "--byte-order", "big"}).status,
      0);
  EXPECT_EQ(Check("030000fd0200ff01 1234ZZXX0000807f", {"--width", "64"}).status, 0);
}

TEST_F(Version1, FailsAnythingElse) {
  ExpectFailure("0200ff01 030100fd 0000807f",
                "deltas[0, 6], word 1 of the dump: expected 0 (0x00), got 1 (0x01)");
  ExpectFailure("0200ff01 03x000fd 00z0807f", "2 of 12 hold x or z");
  ExpectFailure("0200ff01 030000fd xxxx807f", "expected 0 (0x00), got x or z");
  ExpectFailure("0200ff01 030000fd", "short: it lacks 1 of 3 words, from word 2");
  ExpectFailure("0200ff01 @2 0000807f", "lacks 1 of 3 words, from word 1");
  ExpectFailure("0200ff01 @0 0200ff01 030000fd", "lacks 1 of 3 words, from word 2");
  ExpectFailure("", "the dump is empty");
  ExpectFailure("0200ff01 030000fd 0000807f 0", "long: past its 3 words it has 1 more");
  ExpectFailure("0200ff01 030000fd 0000807f @0 0", "3 of 12 wrong");
  ExpectFailure("@0 0200ff01 @4 030000fd @8 0000807f", "counts words");
  ExpectFailure("01 ff 00 02 fd 00 00 03 7f 80 00 00", "words have 2 digits and the set's have 8");
  ExpectFailure("030000fd0200ff01", "line 1: a word of 16 digits does not fit in 32 bits");
  ExpectFailure("0x0200ff01", "starts with 0x");
  ExpectFailure("0200ff01\n030000fd\n0000807f\nDone", "line 4: 'o' is not a hexadecimal digit");
  ExpectFailure("0200ff01 030000fd 0000807f /* open", "cut short");
  ExpectFailure("@x 0", "address holds x or z");
  ExpectFailure("@ffffffffffffffff0 0", "more than 60 bits");
  ExpectFailure(std::string(3000, '0'), "past the limit");
  ExpectFailure(
      "\xff\xfe"
      "0",
      "UTF-16");
  ExpectFailure("01ff0002 fd000003 7f800000", "byte order");
}

TEST_F(Version1, IsNotTrustedOnceDamaged) {
  ExpectBadManifest("_version\": 1", "_version\": 2", "from a later weft");
  ExpectBadManifest("weft-vectors", "other", "not that of a set");
  ExpectBadManifest("]}", "", "is damaged");
  ExpectBadManifest("\"c\"", "\"../c\"", "entry 0 of its cases");
  ExpectBadManifest("\"bits\": 8", "\"bits\": 9", "entry 0 of its cases");
  ExpectBadManifest("[1, 12]", "[2000000000, 12]", "entry 0 of its cases");
  ExpectBadManifest("[1, 12]", "[100000000, 12]", "cut short");
  ExpectBadManifest("251ae12d", "12345678", "does not match its checksum");
}

using Edit = std::function<void(std::vector<int32_t> &)>;

// Dumps a stage of case 0, changed.
template <typename T>
std::string Judge(const Set &set, const std::string &stage, const Edit &edit,
                  const Words &options = {}) {
  const std::vector<T> stored = set.Values<T>(0, stage);
  std::vector<int32_t> values(stored.begin(), stored.end());
  edit(values);
  std::ostringstream text;
  for (const int32_t value : values) {
    text << std::hex << +static_cast<std::make_unsigned_t<T>>(value) << "\n";
  }
  WriteText(set.dump + "/" + set.Name(0) + "." + stage + ".hex", text.str());
  const Outcome outcome = set.Check(Words{"--stage", stage} + options);
  EXPECT_EQ(outcome.status, 1);
  return outcome.out;
}

Edit Each(const std::function<int64_t(int32_t, size_t)> &change) {
  return [=](std::vector<int32_t> &values) {
    for (size_t i = 0; i < values.size(); i++) {
      values[i] = static_cast<int32_t>(change(values[i], i));
    }
  };
}

TEST(Causes, OfWrongDeltas) {
  const Set set({kDemoModel, "--layer", "0", "--form", "bin"});
  const auto cause = [&](const Edit &edit) { return Judge<int8_t>(set, "deltas", edit); };
  EXPECT_THAT(cause([](auto &v) { v.insert(v.begin(), 0x55); }),
              HasSubstr("offset by one word: one is repeated"));
  EXPECT_THAT(cause([](auto &v) { v.erase(v.begin() + 16, v.begin() + 24); }),
              HasSubstr("offset by one subset: one is dropped"));
  EXPECT_THAT(cause(Each([](int32_t d, size_t) { return -d; })), HasSubstr("sign is flipped"));
  EXPECT_THAT(cause(Each([](int32_t d, size_t) { return d < 0 ? -2 * d - 1 : 2 * d; })),
              HasSubstr("values are codes"));
  EXPECT_THAT(cause(Each([](int32_t d, size_t) { return d | 32; })),
              HasSubstr("bit 5 is stuck at 1"));
  EXPECT_THAT(cause(Each([](int32_t, size_t) { return 0; })), HasSubstr("every value is 0"));
  EXPECT_THAT(cause(Each([](int32_t d, size_t i) { return d + (i % 32 == 3) * 77; })),
              HasSubstr("only lane 3 of 32"));

  // Filters of 3x3x1 weights are padded to 16 positions.
  const auto headers = set.Values<uint8_t>(0, "headers");
  EXPECT_THAT(cause([](auto &v) { v[16 + 5]++; }),
              AllOf(HasSubstr(": 1 of "), HasSubstr("deltas[1, 5], weight[1, 1, 2, 0]"),
                    HasSubstr("subset 2 of "),
                    HasSubstr("header " + std::to_string(headers[2]) + " at 0x0 bit 6"),
                    HasSubstr("; body from 0x")));
  EXPECT_THAT(cause([](auto &v) { v[15]++; }), HasSubstr("deltas[0, 15], padding"));
}

TEST(Causes, OfWrongArithmetic) {
  const Set set({kDemoModel, "--layer", "0", "--form", "bin"});
  const auto sums = set.Values<int32_t>(0, "accumulators");
  const auto filters = set.Values<weft_filter>(0, "filters");
  const int64_t zero_point = set.Integer(0, {"layer", "out_zero_point"});
  const auto requantised = [&](weft_rounding rounding, int64_t limit) {
    return Judge<int8_t>(
        set, "outputs", Each([&](int32_t, size_t i) {
          return std::clamp<int64_t>(
              weft_rescale(sums[i], filters[i % filters.size()].multiplier, rounding) + zero_point,
              -limit, limit - 1);
        }));
  };
  EXPECT_THAT(requantised(WEFT_ROUND_SINGLE, 128),
              AllOf(HasSubstr("rounding mode: the design rounds once"), HasSubstr("mantissa ")));
  EXPECT_THAT(requantised(WEFT_ROUND_DOUBLE, INT32_MAX), HasSubstr("wrap instead of saturating"));

  const auto cause = [&](const Edit &edit) { return Judge<int32_t>(set, "accumulators", edit); };
  EXPECT_THAT(
      cause(Each([&](int32_t sum, size_t i) { return sum - filters[i % filters.size()].bias; })),
      HasSubstr("bias is not added"));
  EXPECT_THAT(cause(Each([](int32_t sum, size_t) { return static_cast<int16_t>(sum); })),
              HasSubstr("too narrow, and wraps"));
  EXPECT_THAT(cause(Each([](int32_t sum, size_t) { return __builtin_bswap32(sum); })),
              HasSubstr("bytes of each element are reversed"));
  EXPECT_THAT(cause(Each([&](int32_t sum, size_t i) { return sum + 1 + i % filters.size(); })),
              HasSubstr("off by a constant"));
  const size_t pixels = sums.size() / filters.size();
  EXPECT_THAT(cause(Each([&](int32_t, size_t i) {
                return sums[i % pixels * filters.size() + i / pixels];
              })),
              HasSubstr("channels first"));
  EXPECT_THAT(cause([](auto &v) { v[100] += 12345; }), Not(HasSubstr("cause")));
}

TEST(Causes, ComeFromThePlugInForItsOwnFormat) {
  const Set set({kDemoModel, "--layer", "0", "--form", "bin", "--plugin", WEFT_BITMASK_PLUGIN});
  EXPECT_THAT(
      Judge<int8_t>(set, "deltas", [](auto &v) { v[17]++; }, {"--plugin", WEFT_BITMASK_PLUGIN}),
      HasSubstr("mask byte 2 is 0x"));
}

// Several windows long, at widths that do not divide each other.
TEST(Check, TakesALongDumpInAnyOrder) {
  const Words options = {"--random",   "1",   "--kind",  "layer",        "--seed", "3",
                         "--max-size", "256", "--stage", "accumulators", "--width"};
  const Set set(options + Words{"accumulators=24"}), other(options + Words{"accumulators=72"});
  Words lines = Lines(ReadText(other.File(0, "accumulators.hex")));
  ASSERT_GT(lines.size(), 20000);
  const auto check = [&](bool backwards) {
    std::ostringstream text;
    for (size_t n = 1; n < lines.size(); n++) {
      const size_t i = backwards ? lines.size() - n : n;
      text << "@" << std::hex << i - 1 << " " << lines[i] << "\n";
    }
    WriteText(set.scratch / "log", text.str());
    return Shell("cat" + Quoted({set.scratch / "log"}) + " |" +
                 Quoted({WEFT_COMMAND, "check", set.path, "/dev/stdin", "--case", "case00000",
                         "--stage", "accumulators", "--width", "accumulators=72"}));
  };
  EXPECT_EQ(check(false).status, 0);
  EXPECT_EQ(check(true).status, 0);
  lines[19001].back() = lines[19001].back() == '0' ? '1' : '0';
  EXPECT_THAT(check(false).out, AllOf(HasSubstr(": 1 of "), HasSubstr("word 19000 of the dump")));
  EXPECT_THAT(check(true).out, AllOf(HasSubstr(": 1 of "), HasSubstr("word 19000 of the dump")));
}

TEST(Check, WantsEveryCaseOfEachStageThatItJudges) {
  const Set set({"--random", "24", "--kind", "stream", "--subset", "4,8"});
  const Outcome nothing = set.Check();
  EXPECT_EQ(nothing.status, 1);
  EXPECT_THAT(nothing.out, HasSubstr("status       0 of 24 dumps pass"));
  for (size_t i = 0; i < set.Count(); i++) {
    if (set.Integer(i, {"subset_size"}) == 8 || set.Integer(i, {"status"}) == 1) {
      fs::copy(set.File(i, "status.hex"), set.dump);
    }
  }
  EXPECT_THAT(set.Check().out, HasSubstr("the case is missing"));
  const Outcome narrow = set.Check({"--subset", "8"});
  EXPECT_EQ(narrow.status, 0);
  EXPECT_THAT(narrow.out, AllOf(HasSubstr("Skipped "), HasSubstr("Not checked: deltas, empty.")));
  EXPECT_EQ(set.Check({"--subset", "8", "--stage", "status,deltas"}).status, 1);

  ExpectRefused({"check", set.path, set.path + "/."}, "the set itself");
  ExpectRefused({"check", set.dump, set.path}, "not a set of vectors");
  ExpectRefused({"check", set.path, set.scratch / "absent"}, "No such file");
  ExpectRefused({"check", set.path, set.dump, "--stage", "outputs"}, "has the stage 'outputs'");
  ExpectRefused({"check", set.path, set.dump, "--case", "nope"}, "has no case 'nope'");
  for (const std::string &input : {set.path + "/manifest.json", set.File(0, "status.hex")}) {
    ExpectRefused({"check", set.path, set.dump, "--junit", input}, "would overwrite");
  }
  ExpectRefused({"check", set.path, kDemoModel}, "give one --case and one --stage");
}

TEST(Check, WritesJsonAndJUnit) {
  const Set set({"--random", "3", "--stage", "status"});
  WriteText(set.dump + "/case00000.status.hex", "0");
  WriteText(set.dump + "/case00001.status.hex", "<");
  WriteText(set.dump + "/case00002.status.hex", "4");
  const Outcome outcome = set.Check({"--json", "--junit", set.scratch / "out.xml"});
  EXPECT_EQ(outcome.status, 1);
  const Json report = ParseJson(outcome.out);
  EXPECT_EQ(Number(report, {"passed"}), 1);
  EXPECT_EQ(Number(report, {"failed"}), 2);
  EXPECT_STREQ(json_string_value(At(report, {"failures", "1", "first"})),
               "expected 0 (ok), got 4 (truncated)");
  EXPECT_THAT(ReadText(set.scratch / "out.xml"),
              AllOf(HasSubstr("tests=\"3\" failures=\"2\""), HasSubstr("name=\"case00000\"/>"),
                    HasSubstr("<failure message=\"line 1: &#39;&#60;&#39; is not")));
}

}  // namespace
}  // namespace weft_test
