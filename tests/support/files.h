// Files in tests: a scratch folder, and the optional folder of public models.
#ifndef WEFT_TESTS_SUPPORT_FILES_H
#define WEFT_TESTS_SUPPORT_FILES_H

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/check.h"

namespace weft_test {

inline std::string SharedPath(const std::string &relative) {
  const char *folder = std::getenv("WEFT_SHARED");
  // An absolute WEFT_SHARED replaces the left side.
  return std::filesystem::path(WEFT_SOURCE_DIR) / (folder != nullptr ? folder : "../shared") /
         relative;
}

#define SKIP_WITHOUT_SHARED()                                      \
  if (!std::filesystem::exists(::weft_test::SharedPath("models"))) \
  GTEST_SKIP() << "set WEFT_SHARED to the folder of public models"

inline Bytes ReadFile(const std::string &path) {
  Bytes bytes(std::filesystem::file_size(path));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char *>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

inline void WriteFile(const std::string &path, const Bytes &bytes) {
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char *>(bytes.data()),
             static_cast<std::streamsize>(bytes.size()));
}

class ScratchFolder {
 public:
  ScratchFolder() : path_(::testing::TempDir() + "weft-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::runtime_error("cannot create " + path_);
    }
  }
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string operator/(const std::string &name) const { return path_ + "/" + name; }

  std::vector<std::string> Names() const {
    std::vector<std::string> names;
    for (const auto &entry : std::filesystem::directory_iterator(path_)) {
      names.push_back(entry.path().filename());
    }
    return names;
  }

 private:
  std::string path_;
};

}  // namespace weft_test

#endif
