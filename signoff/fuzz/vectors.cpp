// The target for a set of vectors and a simulator's dumps, whose names in a bundle start "dump-".
#include <zlib.h>

#include "fuzz/promises.h"
#include "weft/check.h"

namespace weft_test::fuzz {
namespace {

constexpr std::string_view kDump = "dump-";

// A set of one case, with a dump of one stage that is wrong in its last word.
std::string Seed(uint64_t seed, weft_stage stage) {
  const bool layer = stage >= WEFT_STAGE_WEIGHTS, binary = seed % 4 != 0;
  weft_random_cases cases = weft_random_defaults(1);
  cases.streams = !layer;
  cases.layers = layer;
  cases.errors = stage == WEFT_STAGE_STATUS ? WEFT_ERRORS_ALL : WEFT_ERRORS_NONE;
  cases.max_subsets = 12;
  cases.max_size = cases.max_channels = 3;
  weft_vector_options options = weft_vector_defaults();
  options.seed = seed;
  options.design.schemes = WEFT_SCHEME_BIT(seed % WEFT_SCHEME_COUNT);
  options.forms = WEFT_BIT(WEFT_FORM_HEX) | (binary ? WEFT_BIT(WEFT_FORM_BIN) : 0);
  options.stages =
      WEFT_BIT(stage) | (layer ? WEFT_BIT(WEFT_STAGE_FILTERS) | WEFT_BIT(WEFT_STAGE_ACCUMULATORS)
                               : WEFT_BIT(WEFT_STAGE_IMAGE) | WEFT_BIT(WEFT_STAGE_DESCRIPTOR));
  options.word_bits[stage] = seed % 2 * 64;
  options.big_endian = seed % 5 == 0;
  const ScratchFolder folder;
  weft_set_summary summary;
  Must(weft_vectors_random((folder / "").c_str(), &cases, &options, &summary, Error()));
  std::free(summary.bins);

  const auto read = [&](const std::string &name) { return Text(ReadFile(folder / name)); };
  // Coverage is most of a manifest, and nothing reads it.
  const std::string manifest = read("manifest.json");
  Files files = {{"manifest.json", manifest.substr(0, manifest.rfind("\"coverage\"")) + "\"\":0}"}};
  std::vector<std::string> names = folder.Names();
  std::sort(names.begin(), names.end());
  for (const std::string &name : names) {
    if (name.find(binary ? ".bin" : ".hex") != std::string::npos) {
      files.push_back({name, read(name)});
    }
    if (name.find(std::string(".") + weft_stage_names[stage] + ".hex") != std::string::npos) {
      std::string dump = "/* a */ @0 // b\n" + read(name);
      char &digit = dump[dump.size() - 2];
      digit = seed % 7 == 0 ? 'x' : digit == '0' ? '1' : '0';
      files.push_back({std::string(kDump) + name, dump});
    }
  }
  return Bundle(files);
}

Inputs Seeds() {
  Inputs seeds;
  for (const weft_stage stage : {WEFT_STAGE_DELTAS, WEFT_STAGE_EMPTY, WEFT_STAGE_DELTAS,
                                 WEFT_STAGE_STATUS, WEFT_STAGE_ACCUMULATORS, WEFT_STAGE_OUTPUTS}) {
    for (int i = 0; i < 3; i++) {
      seeds.push_back(Seed(seeds.size() + 1, stage));
    }
  }
  return seeds;
}

std::string Checksum(const std::string &bytes) {
  char text[9];
  std::snprintf(text, sizeof text, "%08lx",
                crc32_z(0, reinterpret_cast<const Bytef *>(bytes.data()), bytes.size()));
  return text;
}

void Mutate(Mutator &mutator, std::string &input) {
  std::string before, after;
  mutator.OneFile(input, [&](File &file) {
    if (file.name.find(".bin") == std::string::npos) {
      mutator.Text(file.content);
      return;
    }
    before = Checksum(file.content);
    mutator.Binary(file.content, 4);
    after = Checksum(file.content);
  });
  const size_t place = input.find(before);
  if (place != std::string::npos) {
    input.replace(place, before.size(), after);
  }
}

bool Run(const std::string &input) {
  const ScratchFolder set, dumps;
  std::string last_dump = dumps / "";
  for (const File &file : Unbundle(input)) {
    if (file.name.rfind(std::string(kDump) + "case", 0) == 0) {
      last_dump = Put(dumps / file.name.substr(kDump.size()), file.content);
    } else {
      Put(set / file.name, file.content);
    }
  }
  weft_check_options options = weft_check_defaults();
  const size_t choice = Choice(input, 40);
  if (choice < 4) {
    const uint32_t widths[] = {8, 32, 128, WEFT_MAX_WORD_BITS};
    std::fill_n(options.word_bits, WEFT_STAGE_COUNT, widths[choice]);
  }
  const std::string dump = choice % 5 == 0 ? last_dump : dumps / "";
  Owned<weft_check_report, weft_check_report_free> report;
  if (!Accepted(weft_check((set / "").c_str(), dump.c_str(), &options, &report, Fresh()))) {
    return false;
  }
  size_t failed = 0;
  for (size_t i = 0; i < report.verdict_count; i++) {
    const weft_verdict &verdict = report.verdicts[i];
    failed += verdict.problem != nullptr;
    Require(verdict.mismatches == 0 || verdict.problem != nullptr, "a mismatch fails its case");
  }
  Require(report.verdict_count > 0 && failed == report.failed, "every verdict is counted");
  return true;
}

}  // namespace

const Target kVectors = {"vectors", Seeds, Mutate, Run};

}  // namespace weft_test::fuzz
