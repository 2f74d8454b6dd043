// Changes that keep enough of a format's structure to get past its first checks.
#ifndef WEFT_SIGNOFF_FUZZ_MUTATOR_H
#define WEFT_SIGNOFF_FUZZ_MUTATOR_H

#include <functional>
#include <string>
#include <vector>

#include "weft/random.h"

namespace weft_test::fuzz {

// Several files as one input, each after a line "<<<NAME>>>".
struct File {
  std::string name, content;
};
using Files = std::vector<File>;

std::string Bundle(const Files &files);
// Drops files whose names are not plain, so that none can lie outside its folder.
Files Unbundle(const std::string &input);

class Mutator {
 public:
  using Change = std::function<void(std::string &)>;

  // `blind` is libFuzzer's own mutator, where there is one.
  explicit Mutator(uint64_t seed, Change blind = nullptr)
      : random_{seed}, blind_(std::move(blind)) {}

  bool Percent(int32_t percent) { return weft_random_percent(&random_, percent); }
  size_t Below(size_t count) { return weft_random_next(&random_) % count; }

  void Blind(std::string &bytes);
  // A little-endian integer or float, at a multiple of `alignment`.
  void Binary(std::string &bytes, size_t alignment);
  // A number, word, string or bracketed list of JSON or of text like it.
  void Text(std::string &text);
  // A field at any depth. A string may become one of `words`.
  void Protobuf(std::string &message, const std::vector<std::string> &words);
  // Applies `change` to one file of a bundle.
  void OneFile(std::string &input, const std::function<void(File &)> &change);

 private:
  int64_t Integer(int64_t old);

  weft_random random_;
  Change blind_;
};

}  // namespace weft_test::fuzz

#endif
