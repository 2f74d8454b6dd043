// libFuzzer's entry points. `--target=NAME` chooses the target, and `--seed-into=FOLDER` writes its
// seeds there first. Without a target it lists them.
#include <sanitizer/asan_interface.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "fuzz/target.h"

namespace {

const weft_test::fuzz::Target *target;

const char *Option(char **argv, const char *prefix) {
  for (; *argv != nullptr; argv++) {
    if (std::strncmp(*argv, prefix, std::strlen(prefix)) == 0) {
      return *argv + std::strlen(prefix);
    }
  }
  return "";
}

size_t RestOfPage(size_t size) { return -size % static_cast<size_t>(getpagesize()); }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the tools' names
extern "C" {

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);
int __real_munmap(void *address, size_t size);

// weft maps its inputs, and a read just past a mapped file's end would go unseen.
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
  auto *bytes = static_cast<char *>(__real_mmap(address, size, protection, flags, file, offset));
  if (file >= 0 && reinterpret_cast<intptr_t>(bytes) != -1) {
    ASAN_POISON_MEMORY_REGION(bytes + size, RestOfPage(size));
  }
  return bytes;
}

int __wrap_munmap(void *address, size_t size) {
  ASAN_UNPOISON_MEMORY_REGION(static_cast<char *>(address) + size, RestOfPage(size));
  return __real_munmap(address, size);
}

// A small file may legally ask for gigabytes. Refusing them tests how weft fails.
const char *__asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=24:quarantine_size_mb=32:"
         "malloc_context_size=4";
}

int LLVMFuzzerInitialize(const int * /*argc*/, char ***argv) {
  for (const auto *candidate : weft_test::fuzz::kTargets) {
    target = std::strcmp(candidate->name, Option(*argv, "--target=")) == 0 ? candidate : target;
  }
  if (target == nullptr) {
    for (const auto *candidate : weft_test::fuzz::kTargets) {
      std::puts(candidate->name);
    }
    std::exit(*Option(*argv, "--target=") != '\0' ? EXIT_FAILURE : EXIT_SUCCESS);
  }
  const std::string folder = Option(*argv, "--seed-into=");
  if (!folder.empty()) {
    int count = 0;
    for (const std::string &seed : target->seeds()) {
      std::ofstream(folder + "/seed" + std::to_string(count++), std::ios::binary) << seed;
    }
  }
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  weft_test::fuzz::Mutator mutator(seed, [](std::string &bytes) {
    const size_t old_size = bytes.size();
    bytes.resize(old_size + 64);
    bytes.resize(
        LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(bytes.data()), old_size, bytes.size()));
  });
  std::string input(reinterpret_cast<const char *>(data), size);
  target->mutate(mutator, input);
  return input.copy(reinterpret_cast<char *>(data), max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  target->run({reinterpret_cast<const char *>(data), size});
  return 0;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
