// Makes weft send itself signal $WEFT_SIGNAL after its $WEFT_STEP-th operation on a file.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static long setting(const char *name) {
  const char *text = getenv(name);
  return text != NULL ? strtol(text, NULL, 10) : 0;
}

static void step(void) {
  static long steps;
  const int cause = errno;
  if (++steps == setting("WEFT_STEP")) {
    raise((int)setting("WEFT_SIGNAL"));
  }
  errno = cause;
}

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier): the linker's names
#define WRAP(type, name, parameters, arguments) \
  type __real_##name parameters;                \
  type __wrap_##name parameters;                \
  type __wrap_##name parameters {               \
    type result = __real_##name arguments;      \
    step();                                     \
    return result;                              \
  }

WRAP(int, fclose, (FILE * file), (file))
WRAP(FILE *, fopen, (const char *path, const char *mode), (path, mode))
WRAP(int, fsync, (int file), (file))
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode))
WRAP(int, rename, (const char *from, const char *to), (from, to))
WRAP(int, unlinkat, (int folder, const char *name, int flags), (folder, name, flags))
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)
