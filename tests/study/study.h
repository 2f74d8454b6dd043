// Helpers for the tests of weft measure and weft sweep.
#ifndef WEFT_TESTS_STUDY_STUDY_H
#define WEFT_TESTS_STUDY_STUDY_H

#include <sstream>

#include "sources/sources.h"
#include "support/command.h"
#include "weft/coders.h"

namespace weft_test {

using ::testing::HasSubstr;
using ::testing::Not;

inline const char *const kHardware = WEFT_SOURCE_DIR "/examples/hardware/edge-npu.json";

inline Words operator+(Words left, const Words &right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

inline std::vector<Json> Items(const Json &root, const std::string &key) {
  std::vector<Json> items;
  for (size_t i = 0; i < json_array_size(At(root, {key})); i++) {
    items.emplace_back(json_incref(At(root, {key, std::to_string(i)})), json_decref);
  }
  return items;
}

// "" unless it is a string.
inline std::string TextAt(const Json &root, const Words &path) {
  const char *text = json_string_value(At(root, path));
  return text != nullptr ? text : "";
}

inline Json RankOf(const Json &report, const std::string &scheme) {
  for (const Json &rank : Items(report, "ranking")) {
    if (TextAt(rank, {"scheme"}) == scheme) {
      return rank;
    }
  }
  throw std::runtime_error(scheme + " is not ranked");
}

inline size_t WidestLine(const std::string &text) {
  size_t widest = 0;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    widest = std::max(widest, line.size());
  }
  return widest;
}

inline weft_coder Coder(const char *name, weft_codec codec = weft_codec_default()) {
  weft_coders coders = {};
  Must(weft_coders_add_named(&coders, name, &codec, Error()));
  return coders.items[0];
}

inline weft_survey Survey(const weft_matrix &matrix) {
  weft_survey survey;
  Must(weft_survey_matrix(&matrix, &survey, Error()));
  return survey;
}

inline weft_size SizeOf(const weft_coder &coder, const weft_matrix &matrix) {
  const weft_survey survey = Survey(matrix);
  weft_size size;
  Must(weft_coder_size(&coder, &matrix, &survey, &size, Error()));
  return size;
}

// Without the descriptor.
inline uint64_t RegionBytes(const char *name, const weft_matrix &matrix) {
  const weft_size size = SizeOf(Coder(name), matrix);
  return size.bytes - size.descriptor_bytes;
}

}  // namespace weft_test

#endif
