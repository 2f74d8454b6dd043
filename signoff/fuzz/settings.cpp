// The target for what steers a command: options, descriptions of hardware, shards and checkpoints.
#include <map>
#include <set>

#include "fuzz/promises.h"
#include "regress/knobs.h"
#include "rewrite/layers.h"
#include "weft/coders.h"

extern "C" {
#include "commands.h"
#include "shrink/tune/parameters.h"
}

namespace weft_test::fuzz {
namespace {

using Words = std::vector<std::string>;

// Runs a command in this process, and discards what it prints.
bool Command(const cli_command &command, Words words) {
  words.insert(words.begin(), {"weft", command.name});
  std::vector<char *> argv;
  for (std::string &word : words) {
    argv.push_back(word.data());
  }
  argv.push_back(nullptr);
  cli_call call = {&command, static_cast<int>(words.size()), argv.data()};
  return Accepted(WriteTo("/dev/null", [&](FILE *sink) {
    FILE *const shown = std::exchange(stdout, sink);
    const weft_status status = command.run(&call, Fresh());
    stdout = shown;
    // The report has said what failed.
    return status == WEFT_ERR_MISMATCH && &command == &cli_regress_command ? WEFT_OK : status;
  }));
}

std::string PutModel(const ScratchFolder &folder) {
  static const std::string file = [] {
    Layers model;
    model.Depthwise(model.Conv(0, 3, 2), 2);
    return Text(model.Finish());
  }();
  return Put(folder / "model.tflite", file);
}

// A command's name, then an option in each file. No option that names a file or a program is here,
// and only those that are here get through.
const std::vector<Files> &CommandLines() {
  static const std::vector<Files> lines = {
      {{"sweep"}, {"sparsity", "0,0.5"}, {"group", "2x4"}, {"offset", "1"}, {"bits", "4"}},
      {{"sweep"}, {"sparsity", "0.5"}, {"subset", "4,8"}, {"schemes", "nvdla,block-csr-1x8"}},
      {{"sweep"}, {"group", "1"}, {"config", "small"}, {"memory", "flash"}, {"block", "2"}},
      {{"measure"}, {"schemes", "header-body"}, {"sparsity", "0.5"}, {"group", "3"}},
      {{"measure"}, {"schemes", "raw"}, {"latency", "9"}, {"bandwidth", "0.5"}, {"energy", "2"}},
      {{"vectors"}, {"layer", "0-1"}, {"stage", "deltas,image"}, {"width", "deltas=64"}},
      {{"vectors"}, {"stage", "image"}, {"base", "0x1000"}, {"align", "16"}, {"scheme", "raw"}},
      {{"pack"}, {"interleave", "2"}, {"subset", "16"}, {"header-bits", "4"}, {"per", "tensor"}},
  };
  return lines;
}

bool UseOptions(const cli_command &command, const Files &files, const ScratchFolder &folder) {
  Words words = {PutModel(folder)};
  if (&command == &cli_vectors_command || &command == &cli_pack_command) {
    words.push_back("--output=" + folder / "out");
  }
  std::set<std::string> harmless;
  for (const Files &line : CommandLines()) {
    for (size_t i = 1; line[0].name == command.name && i < line.size(); i++) {
      harmless.insert(line[i].name);
    }
  }
  for (const File &file : files) {
    if (harmless.count(file.name) > 0 && file.content.size() < 40) {
      words.push_back("--" + file.name + "=" + file.content);
    }
  }
  return Command(command, words);
}

// Only parses it.
bool UseFilterLine(const std::string &line) {
  weft_coders coders = {};
  return Accepted(weft_coders_add_command(&coders, line.c_str(), Fresh()));
}

bool UseCase(const std::string &text) {
  weft_regress_case test;
  if (!Accepted(weft_regress_parse(text.c_str(), 1, &test, Fresh()))) {
    return false;
  }
  const std::string written = weft_regress_describe(&test).text;
  Must(weft_regress_parse(written.c_str(), 1, &test, Error()));
  Require(written == weft_regress_describe(&test).text, "a case reads back as it is printed");
  return true;
}

// Only a build with the RTL could write one.
constexpr const char *kRegressionShard = R"({"shard": 1,
  "heading": {"config": "small", "first_seed": 5, "seeds": 2, "digest": "0"},
  "coverage": {"bin": 3, "toggles": "0f"},
  "seeds": [0, [{"seed": 6, "case": "fetch", "message": "wrong",
                 "shrunk": {"case": "fetch,latency=1", "message": "still"}}]]})";

struct Checkpoint : weft_parameters {
  float state[WEFT_STATE_ARRAYS] = {};
  Checkpoint() : weft_parameters{.count = 1, .values = state} {}
};

Inputs Seeds() {
  Inputs seeds = {
      Bundle({{"hardware", Text(ReadFile(WEFT_SOURCE_DIR "/examples/hardware/edge-npu.json"))}}),
      Bundle({{"shard-1-of-1.json", kRegressionShard}}),
      Bundle({{"case", "accelerator,filters=12,mishap=stop,latency=3"}}),
      Bundle({{"filter", "xz=xz -9 'a b' \"c\""}})};
  for (const Files &line : CommandLines()) {
    seeds.push_back(Bundle(line));
  }
  const ScratchFolder folder;
  const auto take = [&](const std::string &name) {
    return File{name, Text(ReadFile(folder / name))};
  };
  const Checkpoint checkpoint;
  Must(weft_checkpoint_save((folder / "checkpoint").c_str(), 1, 2, &checkpoint, Error()));
  seeds.push_back(Bundle({take("checkpoint")}));
  for (const char *part : {"1/2", "2/2", "1/1"}) {
    Require(Command(cli_sweep_command, {PutModel(folder), "--sparsity=0,0.5", "--group=1",
                                        "--shard", part, "--results", folder / ""}),
            "a shard is written");
  }
  seeds.push_back(Bundle({take("shard-1-of-1.json")}));
  seeds.push_back(Bundle({take("shard-1-of-2.json"), take("shard-2-of-2.json")}));
  return seeds;
}

void Mutate(Mutator &mutator, std::string &input) {
  mutator.OneFile(input, [&](File &file) {
    if (file.name.rfind("shard", 0) == 0 && mutator.Percent(2)) {
      mutator.Blind(file.name);
    } else {
      mutator.Text(file.content);
    }
  });
}

bool Run(const std::string &input) {
  const Files files = Unbundle(input);
  const std::string kind = files.empty() ? "" : files[0].name;
  const ScratchFolder folder;
  for (const cli_command *command :
       {&cli_sweep_command, &cli_measure_command, &cli_vectors_command, &cli_pack_command}) {
    if (kind == command->name) {
      return UseOptions(*command, files, folder);
    }
  }
  if (kind == "filter") {
    return UseFilterLine(files[0].content);
  }
  if (kind == "case") {
    return UseCase(files[0].content);
  }
  const std::string path = PutAll(folder, files);
  if (kind == "checkpoint") {
    Checkpoint checkpoint;
    uint32_t epochs = 0;
    return Accepted(weft_checkpoint_load(path.c_str(), 1, &epochs, &checkpoint, Fresh()));
  }
  const char *const forms[] = {"--json", "--csv=/dev/null", "--html=/dev/null"};
  const char *form = forms[Choice(input, 3)];
  if (kind == "hardware") {
    return Command(cli_measure_command,
                   {PutModel(folder), "--hardware", path, "--schemes=header-body,nvdla", form});
  }
  const Words merge = {"--merge", folder / "", "--junit=/dev/null"};
  if (input.find("first_seed") != std::string::npos) {
    return Command(cli_regress_command, merge);
  }
  return Command(cli_sweep_command, {merge[0], merge[1], merge[2], form});
}

}  // namespace

const Target kSettings = {"settings", Seeds, Mutate, Run};

}  // namespace weft_test::fuzz
