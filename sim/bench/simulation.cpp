#include "bench/simulation.h"

#include <cerrno>
#include <cinttypes>
#include <climits>
#include <cstdarg>
#include <cstdio>

#include "bench/verilator_hooks.h"

namespace {

thread_local char first_failure[512];

}  // namespace

// Keeps the first "[time] %Error: text". What a design displays on purpose goes to standard error.
void weft_verilator_print(const char *format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);

  static const char kMarker[] = "] %Error: ";
  const char *failure = std::strstr(text, kMarker);
  if (failure == nullptr) {
    std::fputs(text, stderr);
  } else if (first_failure[0] == '\0') {
    failure += sizeof kMarker - 1;
    std::snprintf(first_failure, sizeof first_failure, "%.*s",
                  static_cast<int>(std::strcspn(failure, "\n")), failure);
  }
}

void vl_stop_maybe(const char *file, int line, const char * /*hierarchy*/, bool /*maybe*/) {
  weft::SimulationBase::stopped = true;
  if (first_failure[0] == '\0') {
    std::snprintf(first_failure, sizeof first_failure, "%s:%d: $stop", file, line);
  }
}

namespace weft {

SimulationBase::SimulationBase(uint64_t seed) {
  context_.threads(1);
  context_.traceEverOn(true);
  context_.randReset(2);
  // Verilator takes a seed of 0 to mean the time of day.
  context_.randSeed(static_cast<int>(seed % INT_MAX) + 1);
}

SimulationBase::~SimulationBase() { Report(nullptr); }

weft_status SimulationBase::OpenTrace(const char *path, weft_error *error) {
  // The FST writer does not survive a path that it cannot create.
  std::FILE *file = std::fopen(path, "wb");
  if (file == nullptr) {
    const int cause = errno;
    trace_.reset();
    return WEFT_FAIL(error, WEFT_ERR_IO, "cannot write %s: %s", path, std::strerror(cause));
  }
  std::fclose(file);
  trace_->open(path);
  return WEFT_OK;
}

weft_status SimulationBase::Report(weft_error *error) const {
  weft_error_set(error, "cycle %" PRIu64 ": %s", cycle_ - 1, first_failure);
  first_failure[0] = '\0';
  stopped = false;
  return WEFT_ERR_MISMATCH;
}

}  // namespace weft
