// The examples, run as their documentation says.
#include "vectors/sets.h"

namespace weft_test {
namespace {

using ::testing::HasSubstr;

const Words kExampleSchemes = {"--scheme", "raw,header-body"};
const Words kBitmask = {"--plugin", WEFT_BITMASK_PLUGIN};

class Examples : public ::testing::Test {
 protected:
  // From the top of the source tree.
  Outcome Run(const Words &command) const {
    return Shell(
        "cd" + Quoted({WEFT_SOURCE_DIR}) + " && env" +
        Quoted({"WEFT=" WEFT_COMMAND, "WEFT_BUILD=" WEFT_BUILD_DIR, "DUMP=" + scratch_ / "dump"}) +
        Quoted(command));
  }

  void ExpectToPass(const Words &command, const char *text = "PASSED") const {
    const Outcome outcome = Run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr(text));
  }

  // A copy of the example decoder with one change.
  std::string Patched(const std::string &right, const std::string &wrong) const {
    std::string source = ReadText(WEFT_SOURCE_DIR "/examples/decoder/decoder.sv");
    WriteText(scratch_ / "decoder.sv", source.replace(source.find(right), right.size(), wrong));
    return scratch_ / "decoder.sv";
  }

  const ScratchFolder scratch_;
};

TEST_F(Examples, TheTutorialsCommandsPass) {
  const Words lines = Lines(ReadText(WEFT_SOURCE_DIR "/docs/verify-your-decoder.md"));
  const auto block = std::find(lines.begin(), lines.end(), "```sh");
  ASSERT_GT(lines.end() - block, 4);
  ASSERT_EQ(block[1], "scripts/demo");
  ASSERT_EQ(block[4], "```");
  // The first command has made the build that this test is part of.
  for (const char *name : {"examples", "testvectors"}) {
    std::filesystem::create_symlink(std::string(WEFT_SOURCE_DIR "/") + name, scratch_ / name);
  }
  std::filesystem::create_directory(scratch_ / "build");
  std::filesystem::create_symlink(WEFT_COMMAND, scratch_ / "build/weft");
  ExpectToPass(
      {"sh", "-c", "cd" + Quoted({scratch_ / "."}) + " && " + block[2] + " && " + block[3]});
}

TEST_F(Examples, AMissingSetOrSourceGivesOneLine) {
  EXPECT_EQ(Run({"examples/simulate", "absent"}).err, "absent is not a set of vectors.\n");
  const Outcome outcome = Run({"examples/simulate", kConformance, "absent.sv"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.err, "There is no source file absent.sv.\n");
}

TEST_F(Examples, TheDecoderConformsUnderIcarus) {
  ExpectToPass(Words{"examples/simulate", kConformance} + kExampleSchemes);
}

TEST_F(Examples, TheDecoderPassesWideWordsAtAHighAddressUnderVerilator) {
  const Set set(Words{"--random", "1000", "--minimal", "--subset", "4,8,16", "--header-bits", "3,4",
                      "--width", "72", "--byte-order", "big", "--base", "0xfff00000"} +
                kExampleSchemes);
  ExpectToPass({"examples/simulate", set.path, "--verilator"});
}

TEST_F(Examples, ThePythonDecoderConforms) {
  ExpectToPass({"/usr/bin/python3", "examples/python/decode.py", kConformance, scratch_ / "dump"},
               "");
  ExpectToPass(
      {WEFT_COMMAND, "check", kConformance, scratch_ / "dump", "--stage", "deltas,empty,status"});
}

TEST_F(Examples, TheBitmaskDecoderPassesItsPlugInsVectors) {
  for (const Words &cases :
       {Words{"--random", "500", "--minimal"}, Words{kDemoModel, "--layer", "0-2"}}) {
    const Set set(cases + kBitmask);
    ExpectToPass(Words{"examples/simulate", set.path, "examples/bitmask/decoder.sv"} + kBitmask);
  }
}

TEST_F(Examples, TheDpiBenchPassesBothDecoders) {
  ExpectToPass({"examples/dpi/run"});
  ExpectToPass({"examples/dpi/run", "examples/bitmask/decoder.sv", "+plugin=" WEFT_BITMASK_PLUGIN});
}

TEST_F(Examples, TheDpiBenchCatchesABug) {
  const Outcome outcome =
      Run({"examples/dpi/run", Patched("header >= omitted", "header > omitted")});
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.out + outcome.err,
              ::testing::ContainsRegex("stream [0-9]+, delta [0-9]+: expected"));
}

TEST_F(Examples, TheDpiSourcesNeedOnlyLibcAndLibm) {
  const std::string library = scratch_ / "weft_dpi.so";
  ExpectToPass({"env", "-C", "sim/dpi", WEFT_C_COMPILER, "-shared", "-fPIC", "-I../../cmodel",
                "-I../../cmodel/include", "@weft_c.f", "-lm", "-Wl,--no-undefined", "-o", library},
               "");
}

TEST_F(Examples, CocotbPassesTheFetchUnit) { ExpectToPass({"examples/cocotb/run"}); }

TEST_F(Examples, SlangElaboratesThem) {
  ExpectToPass({"tests/vectors/elaborate", WEFT_BUILD_DIR, kConformance}, "0 errors");
}

TEST_F(Examples, IcarusReadsAndWritesOurWords) {
  const Set set({kDemoModel, "--layer", "0", "--width", "accumulators=72"});
  WriteText(scratch_ / "copy.sv",
            "module copy;\n`include \"weft_set.svh\"\n"
            "logic [WEFT_ACCUMULATORS_BITS-1:0] m[0:WEFT_ACCUMULATORS_WORDS-1];\n"
            "initial begin $readmemh(\"" +
                set.File(0, "accumulators.hex") + "\", m); $writememh(\"" + set.dump +
                "/layer000.accumulators.hex\", m); end endmodule\n");
  ExpectToPass(
      {"iverilog", "-g2012", "-I", set.path, "-o", scratch_ / "copy", scratch_ / "copy.sv"}, "");
  ExpectToPass({"vvp", scratch_ / "copy"}, "");
  EXPECT_EQ(set.Check().status, 0);
}

struct Bug {
  const char *name, *right, *wrong;
  const char *cause;  // in a line of the summary
};

void PrintTo(const Bug &bug, std::ostream *out) { *out << bug.name; }

class PlantedBug : public Examples, public ::testing::WithParamInterface<Bug> {};

TEST_P(PlantedBug, IsCaughtAndNamedByTheConformanceSet) {
  const Bug &bug = GetParam();
  const Outcome outcome = Run(
      Words{"examples/simulate", kConformance, Patched(bug.right, bug.wrong)} + kExampleSchemes);
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  const size_t first = outcome.out.find("Likely cause");
  ASSERT_NE(first, std::string::npos) << outcome.out;
  EXPECT_THAT(Lines(outcome.out.substr(first))[0], HasSubstr(bug.cause)) << outcome.out;
  // A flag that is wrong because its deltas are must not lead elsewhere.
  EXPECT_EQ(outcome.out.find("follows the header") != std::string::npos,
            std::string(bug.name) == "FlagsByTheHeader");
}

const Bug kBugs[] = {
    {"NegatesWithoutTheOne", "~(codes[8*i+:8] >> 1)", "-(codes[8*i+:8] >> 1)",
     "negative deltas are one too high"},
    {"ReversesPlanes", "<< step_q;", "<< (size_q - 5'd1 - step_q);",
     "planes of a body are reversed"},
    {"ReversesLanes", "spread[8*i] = plane[i]", "if (i < m) spread[8*i] = plane[m-1-i]",
     "each subset is reversed"},
    {"KeepsOldPlanes", "codes_q  <= 0;", "", "not cleared"},
    {"MissesTheOmittedSize", "header >= omitted", "header > omitted", "equals the omitted size"},
    {"HasAThreeBitSize", "size_q   <= size;", "size_q   <= size == 8 ? 7 : size;", "size 8"},
    {"IgnoresTheFirstBit", "taken0_q <= {30'd0, length0_q[31:29]}", "taken0_q <= 0",
     "first bit other than 0"},
    {"DropsACarryAtFourKiB", "(second ? addr1_q : addr0_q) + {2'd0, fetched}",
     "{second ? addr1_q[31:12] : addr0_q[31:12], (second ? addr1_q[11:0] : addr0_q[11:0]) + "
     "fetched[11:0]}",
     "crosses a 4 KiB boundary"},
    {"FlagsByTheHeader", "out_empty_o  = codes_q == 0",
     "out_empty_o  = raw ? codes_q == 0 : size_q == 0", "flag follows the header"},
    {"IgnoresTrailingBytes", "judge = Trailing", "judge = Ok",
     "should end in trailing is accepted"},
    {"RanksErrorsWrongly", "bus_error_q ? BusError : region_fault",
     "region_fault != Ok ? region_fault : bus_error_q ? BusError : Ok",
     "is reported where bus-error wins"},
    {"NeverResetsAFlag", "{index_q, step_q, codes_q, bus_error_q, bad_header_q} <= 0;",
     "{index_q, step_q, codes_q, bad_header_q} <= 0;", "keeps an error from the stream before"},
};

INSTANTIATE_TEST_SUITE_P(Decoder, PlantedBug, ::testing::ValuesIn(kBugs),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace weft_test
