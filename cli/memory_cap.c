// As it loads, OpenBLAS starts a thread for each core. Each maps 128 MiB, and tries for ever if it
// cannot, so under `ulimit -v` no command would end. Only the environment can ask for fewer.
#include "memory_cap.h"

#include <cblas.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define THREADS "OPENBLAS_NUM_THREADS="

static rlim_t cap_of(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

// Starts the program again with a thread for each GiB, unless the user has chosen a number.
static void fit_threads_to_cap(int argc, char **argv, char **environment) {
  (void)argc;
  const rlim_t space = cap_of(RLIMIT_AS);
  const rlim_t data = cap_of(RLIMIT_DATA);
  const rlim_t threads = (space < data ? space : data) >> 30;
  if (threads >= (rlim_t)sysconf(_SC_NPROCESSORS_CONF)) {
    return;
  }
  size_t count = 0;
  for (; environment[count] != NULL; count++) {
    if (strncmp(environment[count], THREADS, strlen(THREADS)) == 0 ||
        strcmp(environment[count], "OMP_NUM_THREADS=1") == 0) {
      return;
    }
  }
  char setting[64];
  snprintf(setting, sizeof setting, THREADS "%u", threads > 0 ? (unsigned)threads : 1);
  char **longer = (char **)calloc(count + 2, sizeof *longer);
  if (longer != NULL) {
    memcpy((void *)longer, (void *)environment, count * sizeof *longer);
    longer[count] = setting;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): this entry is an address
    execve((const char *)getauxval(AT_EXECFN), argv, longer);
    free((void *)longer);
  }
}

// This runs before the constructors of shared libraries.
__attribute__((section(".preinit_array"),
               used)) static void (*const early)(int, char **, char **) = fit_threads_to_cap;

weft_status cli_claim_blas_memory(weft_error *error) {
  static bool claimed;
  if (claimed) {
    return WEFT_OK;
  }
  const size_t bytes = (size_t)129 << 20;
  void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) {
    return WEFT_FAIL(error, WEFT_ERR_MEMORY,
                     "out of memory: OpenBLAS needs 128 MiB more than the limit leaves");
  }
  munmap(room, bytes);
  // It keeps the buffer that its first product takes.
  const float factor = 1;
  float product = 0;
  cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, 1, 1, 1, &factor, 1, 0, &product, 1);
  claimed = true;
  return WEFT_OK;
}
