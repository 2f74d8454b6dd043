// Checks and times the float functions beside Simd and oneDNN. scripts/bench builds and runs it.
#include <dlfcn.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "weft/neural.h"
#include "weft/random.h"

static _Noreturn void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(2);
}

static any_function *find(void *library, const char *prefix, const char *name, const char *suffix) {
  char symbol[80];
  snprintf(symbol, sizeof symbol, "%s%s%s", prefix, name, suffix);
  const union {
    void *object;
    any_function *function;
  } found = {dlsym(library, symbol)};
  if (!found.object) {
    fail(dlerror());
  }
  return found.function;
}

any_function *bench_find(void *library, const char *name) {
  return library ? find(library, "SimdNeural", name, "") : NULL;
}

float *bench_floats(size_t count, float low) {
  static weft_random random;
  float *values = aligned_alloc(4096, (count / 1024 + 1) * 4096);
  if (!values) {
    fail("out of memory");
  }
  for (size_t i = 0; i < count; i++) {
    values[i] = low + (1 - low) * 0x1p-24f * (float)(weft_random_next(&random) >> 40);
  }
  return values;
}

void bench_compare(const char *name, const float *ours, const float *theirs, size_t count,
                   double tolerance) {
  float largest = 0;
  for (size_t i = 0; i < count; i++) {
    largest = fabsf(theirs[i]) > largest ? fabsf(theirs[i]) : largest;
  }
  for (size_t i = 0; i < count; i++) {
    if (!(fabsf(ours[i] - theirs[i]) <= tolerance * largest)) {
      fprintf(stderr, "%s: element %zu is %g, and the peer's is %g\n", name, i, ours[i], theirs[i]);
      exit(EXIT_FAILURE);
    }
  }
}

void bench_count(bench_ratios *ratios, double ratio) {
  if (!isnan(ratio)) {
    ratios->log_sum += log(ratio);
    ratios->least = ratios->count++ ? fmin(ratios->least, ratio) : ratio;
  }
}

void bench_summarise(const char *title, const bench_ratios *ratios) {
  if (ratios->count) {
    printf("%s: geometric mean %.2f, least %.2f, of %zu\n", title,
           exp(ratios->log_sum / (double)ratios->count), ratios->least, ratios->count);
  }
}

static double measure_limit(void *program) {
  double count = 0;
  weft_contestant limit = {
      .run = (void (*)(void *))find(program, "weft_neural_", weft_neural_tier(), "_limit"),
      .context = &count};
  weft_race(&limit, 1, 0.2);
  return count / limit.seconds;
}

int main(int argc, char **argv) {
  static const struct option options[] = {{"simd", required_argument, NULL, 'l'},
                                          {"only", required_argument, NULL, 'o'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {0}};
  static const char usage[] =
      "Usage: scripts/bench neural [--simd libSimd.so] [--only PART_OF_A_NAME] [--seconds "
      "FOR_A_ROW]";
  bench_setup setup = {.weft = dlopen(NULL, RTLD_NOW), .only = "", .seconds = 0.1};
  for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
    if (option == 'l') {
      if (!(setup.simd = dlopen(optarg, RTLD_NOW))) {
        fail(dlerror());
      }
    } else if (option == 'o') {
      setup.only = optarg;
    } else if (option != 's' || !((setup.seconds = atof(optarg)) > 0)) {
      fail(usage);
    }
  }
  if (optind < argc) {
    fail(usage);
  }
  if (!weft_neural_select(NULL)) {
    fail("WEFT_ISA is not a tier that this processor runs");
  }
  setup.limit = measure_limit(setup.weft);
  printf("Tier %s, one thread, limit %.0f GFLOP/s\n", weft_neural_tier(), 2e-9 * setup.limit);
  bench_functions(&setup);
  bench_layers(&setup);
  return 0;
}
