// Running the weft command as a user would. Link weft_test_command.
#ifndef WEFT_TESTS_SUPPORT_COMMAND_H
#define WEFT_TESTS_SUPPORT_COMMAND_H

#include <jansson.h>
#include <sys/wait.h>

#include <algorithm>

#include "support/files.h"

namespace weft_test {

inline const char *const kDemoModel = WEFT_SOURCE_DIR "/testvectors/demo/fashion.tflite";

using Words = std::vector<std::string>;
using Json = std::shared_ptr<json_t>;

struct Outcome {
  int status;
  std::string out, err;
};

inline std::string ReadText(const std::string &path) {
  const Bytes bytes = ReadFile(path);
  return {bytes.begin(), bytes.end()};
}

inline std::string Quoted(const Words &words) {
  std::string line;
  for (const std::string &word : words) {
    line += " '";
    for (const char c : word) {
      line += c == '\'' ? "'\\''" : std::string(1, c);
    }
    line += "'";
  }
  return line;
}

inline Outcome Shell(const std::string &line) {
  const ScratchFolder folder;
  const std::string command =
      "(" + line + ") >" + Quoted({folder / "out"}) + " 2>" + Quoted({folder / "err"});
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadText(folder / "out"),
          ReadText(folder / "err")};
}

inline Outcome Weft(const Words &arguments) {
  return Shell(Quoted({WEFT_COMMAND}) + Quoted(arguments));
}

inline Json ParseJson(const std::string &text) {
  json_error_t error;
  Json parsed(json_loads(text.c_str(), 0, &error), json_decref);
  if (parsed == nullptr) {
    throw std::runtime_error(std::string(error.text) + " in: " + text);
  }
  return parsed;
}

// The report of a command that must succeed.
inline Json WeftJson(Words arguments) {
  arguments.emplace_back("--json");
  const Outcome outcome = Weft(arguments);
  if (outcome.status != 0) {
    throw std::runtime_error("weft" + Quoted(arguments) + ": " + outcome.err);
  }
  return ParseJson(outcome.out);
}

// Follows object keys, and array indices written as digits.
inline json_t *At(const Json &root, const Words &path) {
  json_t *node = root.get();
  for (const std::string &key : path) {
    node = json_is_array(node) ? json_array_get(node, std::stoul(key))
                               : json_object_get(node, key.c_str());
    if (node == nullptr) {
      throw std::runtime_error("the JSON has no" + Quoted(path));
    }
  }
  return node;
}

inline double Number(const Json &root, const Words &path) {
  return json_number_value(At(root, path));
}

// Exit status 2, and one line on standard error that holds `cause`.
inline void ExpectRefused(const Words &arguments, const std::string &cause) {
  SCOPED_TRACE("weft" + Quoted(arguments));
  const Outcome outcome = Weft(arguments);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, ::testing::HasSubstr(cause));
  EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 1) << outcome.err;
}

}  // namespace weft_test

#endif
