// Whatever stops a command, each output is the old one or the new one.
#include <csignal>
#include <map>
#include <set>

#include "cli/arrays.h"
#include "rewrite/layers.h"
#include "vectors/sets.h"

namespace weft_test {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

// The contents of each file, by its path; folders are empty.
using Tree = std::map<std::string, std::string>;

struct Writing {
  const char *name;
  std::string arguments;  // outputs lie in the current folder, and inputs above it
};

void PrintTo(const Writing &writing, std::ostream *out) { *out << writing.name; }

class Outputs : public ::testing::TestWithParam<Writing> {
 protected:
  void SetUp() override {
    Layers model;
    const int32_t first = model.Conv(0, 3, 2);
    model.outputs = {first, model.Dense(first, 32, 3)};
    WriteFile(inputs_ / "m.tflite", model.Finish());
    SaveArray(inputs_ / "x.npy", WEFT_INT8, {4, {8, 4, 4, 3}});
    WeftJson({"pack", inputs_ / "m.tflite", "-o", inputs_ / "m.weft"});
    WeftJson({"vectors", "--random=1", "--seed=9", "--stage=status", "-o", inputs_ / "set"});
    fs::create_directory(inputs_ / "dump");
    fs::copy(inputs_ / "set/case00000.status.hex", inputs_ / "dump");

    Restore({});
    ASSERT_EQ(Run(""), 0) << printed_;
    new_ = Read();
    for (const auto &[path, content] : new_) {
      if (path.rfind("set", 0) != 0 && path.rfind("shards", 0) != 0) {
        old_[path] = "old";
      }
    }
    if (new_.count("set") > 0) {
      Restore({});
      fs::copy(inputs_ / "set", here_ / "set");
      old_ = Read();
    }
    ASSERT_NE(new_, old_);
  }

  void Restore(const Tree &tree) const {
    fs::remove_all(here_);
    fs::create_directory(here_);
    for (const auto &[path, content] : tree) {
      if (content.empty()) {
        fs::create_directory(here_ / path);
      } else {
        WriteText(here_ / path, content);
      }
    }
  }

  Tree Read() const {
    enum { kWavesHeader = 330 };  // it has the date
    Tree tree;
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(here_)) {
      std::string &content = tree[entry.path().lexically_relative(here_)];
      content = entry.is_directory() ? "" : ReadText(entry.path());
      if (entry.path().extension() == ".fst" && content.size() > kWavesHeader) {
        content.replace(0, kWavesHeader, kWavesHeader, ' ');
      }
    }
    // Shards gather in a folder that stays.
    tree.erase("shards");
    return tree;
  }

  // Returns the wait status. A pipe takes what is printed, for it has no limit on size.
  int Run(const std::string &prefix) {
    const std::string line = "cd" + Quoted({here_}) + "&& exec env --default-signal TMPDIR=. " +
                             prefix + Quoted({WEFT_INTERRUPTED_COMMAND}) + GetParam().arguments +
                             " 2>&1";
    FILE *pipe = popen(line.c_str(), "r");
    printed_.clear();
    for (int c = 0; (c = fgetc(pipe)) != EOF;) {
      printed_ += static_cast<char>(c);
    }
    return pclose(pipe);
  }

  // The part of a tree that is one output.
  static Tree Part(const Tree &tree, const std::string &output) {
    Tree part;
    for (const auto &entry : tree) {
      if (entry.first == output || entry.first.rfind(output + "/", 0) == 0) {
        part.insert(entry);
      }
    }
    return part;
  }

  void ExpectEachWhole(bool may_leave_temporaries) const {
    const Tree found = Read();
    for (const auto &output : new_) {
      const std::string &path = output.first;
      const Tree part = Part(found, path);
      EXPECT_TRUE(part == Part(old_, path) || part == Part(new_, path)) << path;
    }
    for (const auto &entry : found) {
      EXPECT_TRUE(new_.count(entry.first) + old_.count(entry.first) > 0 ||
                  (may_leave_temporaries && entry.first.find(".tmp") != std::string::npos))
          << entry.first << " is left";
    }
    EXPECT_TRUE(may_leave_temporaries || found == old_ || found == new_);
  }

  const ScratchFolder inputs_;
  const fs::path here_ = inputs_ / "here";
  Tree old_, new_;
  std::string printed_;
};

TEST_P(Outputs, SurviveASignalAtEveryStepAndAFullDisk) {
  int step = 1;
  for (bool ended = false; !ended && !HasFailure(); step++) {
    for (const int signal : {SIGKILL, step % 2 == 0 ? SIGINT : SIGTERM}) {
      SCOPED_TRACE("signal " + std::to_string(signal) + " at step " + std::to_string(step));
      Restore(old_);
      const int status =
          Run("WEFT_STEP=" + std::to_string(step) + " WEFT_SIGNAL=" + std::to_string(signal));
      ended = status == 0;
      EXPECT_TRUE(ended ? Read() == new_ : WTERMSIG(status) == signal) << printed_;
      ExpectEachWhole(signal == SIGKILL);
    }
  }
  EXPECT_GT(step, 4);

  // Room for nothing, for half of each file, and for all but its last byte.
  std::set<size_t> limits = {0};
  for (const auto &[path, content] : new_) {
    if (!content.empty()) {
      limits.insert({content.size() / 2, content.size() - 1});
    }
  }
  for (const size_t limit : limits) {
    SCOPED_TRACE("room for " + std::to_string(limit) + " bytes");
    Restore(old_);
    EXPECT_NE(Run("prlimit --core=0 --fsize=" + std::to_string(limit)), 0);
    EXPECT_THAT(printed_, ::testing::ContainsRegex("File too large|full disk|command ended with"));
    EXPECT_TRUE(Read() == old_);
  }
}

const Writing kCommands[] = {
    {"pack", " pack ../m.tflite -o f"},
    {"unpack", " unpack ../m.weft -o f.npz"},
    {"run", " run ../m.tflite --engine golden -o a.npy -o b.npy"},
#if WEFT_WITH_RTL
    {"waves", " run ../m.tflite --config small --waves f.fst"},
    {"regress", " regress --config small --seed 1 --case fetch --junit f.xml"},
    {"regress_waves", " regress --config small --seed 1 --case fetch --waves f.fst"},
#endif
    {"vectors", " vectors --random 1 --stage status -o set"},
    {"measure", " measure ../m.tflite --schemes raw --csv a --html b"},
    {"sweep", " sweep ../m.tflite --sparsity 0 --csv a --html b --junit c"},
    {"shard", " sweep ../m.tflite --sparsity 0 --shard 1/1 --results shards"},
    {"shrink", " shrink ../m.tflite --max-drop 0 -o a --export-masks b --export-weights c"},
    {"eval", " shrink ../m.tflite --calibration ../x.npy --sparsity 0.5 --eval 'echo 1 #' -o a"},
    {"check", " check ../set ../dump --junit f.xml"},
};

INSTANTIATE_TEST_SUITE_P(Of, Outputs, ::testing::ValuesIn(kCommands),
                         [](const auto &command) { return command.param.name; });

#if WEFT_WITH_RTL
// These are longer than the simulator's other files, so it notices nothing.
TEST(Waves, ThatAreCutShortDoNotReplaceOlderOnes) {
  const ScratchFolder folder;
  const Words run = {"regress",  "--config=small",
                     "--seed=1", "--case=fetch,streams=20,last-stream=19,subsets=1000",
                     "--waves",  folder / "f.fst"};
  WeftJson(run);
  const std::string whole = ReadText(folder / "f.fst");
  const Outcome outcome = Shell(
      Quoted(Words{"prlimit", "--fsize=" + std::to_string(whole.size() - 9), WEFT_COMMAND} + run));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("the waves were cut short"));
  EXPECT_TRUE(ReadText(folder / "f.fst") == whole);
  EXPECT_EQ(folder.Names().size(), 1U);
}
#endif

TEST(StandardOutput, HoldsOnlyTheDataWhenItIsTheOutput) {
  const ScratchFolder folder;
  WeftJson({"pack", kDemoModel, "-o", folder / "m.weft"});
  const std::string packed = ReadText(folder / "m.weft");
  const std::string pack = Quoted({WEFT_COMMAND, "pack", kDemoModel, "-o", "/dev/stdout"});
  for (const char *end : {"", " | cat"}) {
    const Outcome outcome = Shell("printf before;" + pack + end);
    EXPECT_TRUE(outcome.out == "before" + packed);
    EXPECT_THAT(outcome.err, HasSubstr("Packed"));
  }
  const Outcome table = Weft({"measure", kDemoModel, "--schemes=raw", "--csv=/dev/stdout"});
  WeftJson({"measure", kDemoModel, "--schemes=raw", "--csv", folder / "f.csv"});
  EXPECT_EQ(table.out, ReadText(folder / "f.csv"));
  ExpectRefused({"measure", kDemoModel, "--csv=/dev/stdout", "--html=/dev/stdout"}, "two outputs");
  EXPECT_EQ(Shell(pack + " >/dev/null").err, "");
}

TEST(StandardOutput, ThatIsFullOrClosedFailsTheCommand) {
  const ScratchFolder folder;
  for (const Words &arguments : {Words{"--version"},
                                 {"pack", "--help"},
                                 {"pack", kDemoModel, "-o", folder / "f"},
                                 {"pack", kDemoModel, "-o", folder / "f", "--json"}}) {
    for (const char *redirection : {" >/dev/full", " >&-"}) {
      const Outcome outcome = Shell(Quoted({WEFT_COMMAND}) + Quoted(arguments) + redirection);
      EXPECT_EQ(outcome.status, 2) << Quoted(arguments) << redirection;
      EXPECT_THAT(outcome.err, HasSubstr("standard output"));
    }
  }
}

}  // namespace
}  // namespace weft_test
