// Making, reading and dumping sets of vectors in tests.
#ifndef WEFT_TESTS_VECTORS_SETS_H
#define WEFT_TESTS_VECTORS_SETS_H

#include <cstring>
#include <sstream>

#include "support/command.h"

namespace weft_test {

inline const char *const kConformance = WEFT_SOURCE_DIR "/testvectors/conformance";

inline Words operator+(Words left, const Words &right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

inline void WriteText(const std::string &path, const std::string &text) {
  WriteFile(path, {text.begin(), text.end()});
}

inline Words Lines(const std::string &text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
  }
  return lines;
}

// A set that `weft vectors` writes, and an empty folder for its dumps.
class Set {
 public:
  explicit Set(const Words &options)
      : report(WeftJson(Words{"vectors", "-o", path} + options)),
        manifest(ParseJson(ReadText(path + "/manifest.json"))) {
    std::filesystem::create_directory(dump);
  }

  size_t Count() const { return json_array_size(At(manifest, {"cases"})); }
  json_t *Get(size_t index, const Words &keys) const {
    return At(manifest, Words{"cases", std::to_string(index)} + keys);
  }
  int64_t Integer(size_t index, const Words &keys) const {
    return json_integer_value(Get(index, keys));
  }
  bool Has(size_t index, const char *stage) const {
    return json_object_get(Get(index, {"stages"}), stage) != nullptr;
  }
  std::string Name(size_t index) const { return json_string_value(Get(index, {"name"})); }
  std::string File(size_t index, const std::string &suffix) const {
    return path + "/" + Name(index) + "." + suffix;
  }

  // The set needs the form bin.
  template <typename T>
  std::vector<T> Values(size_t index, const std::string &stage) const {
    const Bytes bytes = ReadFile(File(index, stage + ".bin"));
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  Outcome Check(const Words &options = {}) const {
    return Weft(Words{"check", path, dump} + options);
  }

  const ScratchFolder scratch;
  const std::string path = scratch / "set", dump = scratch / "dump";
  const Json report, manifest;
};

}  // namespace weft_test

#endif
