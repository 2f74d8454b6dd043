// What every target checks, and the folder in which it lays out its input.
#ifndef WEFT_SIGNOFF_FUZZ_PROMISES_H
#define WEFT_SIGNOFF_FUZZ_PROMISES_H

#include <cstring>

#include "fuzz/target.h"
#include "support/files.h"

namespace weft_test::fuzz {

inline void Require(bool holds, const char *promise) {
  if (!holds) {
    throw std::logic_error(std::string("broken promise: ") + promise + "; " + Error()->message);
  }
}

// For Accepted(): an error that holds no earlier message.
inline weft_error *Fresh() {
  Error()->message[0] = '\0';
  return Error();
}

inline bool Accepted(weft_status status) {
  const char *message = Error()->message;
  Require(status == WEFT_OK || (message[0] != '\0' && std::strchr(message, '\n') == nullptr),
          "a refusal has a message of one line");
  return status == WEFT_OK;
}

// For a call that has no reason to fail but the fuzzer's cap on allocations.
inline bool Completed(weft_status status, const char *promise) {
  Require(status == WEFT_OK || status == WEFT_ERR_MEMORY, promise);
  return status == WEFT_OK;
}

template <typename Container>
std::string Text(const Container &bytes) {
  return {bytes.begin(), bytes.end()};
}

// Has `write` write to a stream, and returns its status.
template <typename Write>
weft_status WriteTo(const std::string &path, Write write) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "wb"), std::fclose);
  Require(file != nullptr, "the scratch folder has room");
  return write(file.get());
}

inline std::string Put(const std::string &path, const std::string &content) {
  WriteTo(path, [&](FILE *file) {
    std::fwrite(content.data(), 1, content.size(), file);
    return WEFT_OK;
  });
  return path;
}

// Returns the first file's path.
inline std::string PutAll(const ScratchFolder &folder, const Files &files) {
  for (const File &file : files) {
    Put(folder / file.name, file.content);
  }
  return folder / (files.empty() ? "" : files[0].name);
}

// One of `count` ways to go on. It follows from the input, so that a finding repeats.
inline size_t Choice(const std::string &input, size_t count) {
  return std::hash<std::string>()(input) % count;
}

}  // namespace weft_test::fuzz

#endif
