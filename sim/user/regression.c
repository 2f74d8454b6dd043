// The main program of weft_add_user_design(): random cases, back to back, on one design under the
// fetch unit's bench. WEFT_DESIGN names the design.
#include <inttypes.h>
#include <stdio.h>

#include "fetch/bench.h"
#include "graph/memory.h"
#include "vectors/coverage.h"

extern const weft_fetch_design WEFT_DESIGN;

enum { CASES = 40, MEMORY_BYTES = 1 << 20, DEFAULT_SEEDS = 20 };

typedef struct {
  uint8_t memory[MEMORY_BYTES];
  weft_case cases[CASES];
  weft_fetch_job jobs[CASES];
  weft_fetch_bench *bench;
  weft_coverage_plan plan;
  uint64_t *hits;
} regression;

static weft_fetch_options draw_options(regression *run, uint64_t seed, const char *waves) {
  weft_random random = {seed};
  weft_fetch_options options = {.waves = waves, .any_reads = true};
  options.memory =
      (weft_axi_memory_options){.bytes = run->memory, .size = MEMORY_BYTES, .seed = seed};
  options.memory.base = seed % 2 == 0 ? 0 : (uint32_t)-MEMORY_BYTES;
  options.memory.timing.bytes_per_cycle = WEFT_AXI_MAX_BUS_BYTES;
  options.memory.timing.latency = 1U << weft_random_range(&random, 0, 5);
  options.memory.stall_percent = 25 * (uint32_t)weft_random_range(&random, 0, 2);
  options.memory.reorder = weft_random_percent(&random, 50);
  options.back_pressure_percent = 35 * (uint32_t)weft_random_range(&random, 0, 2);
  return options;
}

// Each image is followed by other memory here, so the bench predicts the status again.
static weft_status add_job(regression *run, size_t index, weft_error *error) {
  weft_case *test = &run->cases[index];
  const weft_descriptor *descriptor = &test->descriptor;
  const size_t positions =
      weft_fetch_bench_accepts(run->bench, descriptor) ? weft_descriptor_positions(descriptor) : 0;
  weft_array_free(&test->stages[WEFT_STAGE_DELTAS].array);
  WEFT_TRY(weft_case_add(test, WEFT_STAGE_DELTAS, WEFT_INT8, weft_list_shape(positions), 0, NULL,
                         error));
  int8_t *deltas = weft_stage_values(test, WEFT_STAGE_DELTAS);
  const weft_stream_status status = weft_fetch_bench_predict(run->bench, descriptor, deltas);
  run->jobs[index] = (weft_fetch_job){
      *descriptor,
      {test->about != NULL ? test->about : test->name, status, deltas, positions, 0, NULL}};
  return WEFT_OK;
}

static weft_status run_seed(regression *run, uint64_t seed, const char *waves, weft_error *error) {
  const weft_fetch_options bench_options = draw_options(run, seed, waves);
  WEFT_TRY(weft_fetch_bench_create(&WEFT_DESIGN, &bench_options, &run->bench, error));
  const weft_hardware *hardware = weft_fetch_bench_hardware(run->bench);
  weft_vector_options options = weft_vector_defaults();
  options.design = (weft_design){hardware->schemes, WEFT_BIT(hardware->subset_size),
                                 WEFT_BIT(hardware->header_bits), NULL};
  weft_random_cases cases = weft_random_defaults(CASES);
  cases.layers = false;
  WEFT_TRY(weft_plan_cases(&cases, &options, &run->plan, error));
  if (run->hits == NULL &&
      (run->hits = weft_allocate(weft_name_bins(&run->plan, NULL) / 64 + 1, 8)) == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  // A case takes at most a page for each region, and its own bytes.
  const uint32_t room = MEMORY_BYTES / CASES / WEFT_PAGE_BYTES * WEFT_PAGE_BYTES;
  for (uint32_t i = 0; i < CASES; i++) {
    weft_case *test = &run->cases[i];
    test->address = bench_options.memory.base + i * room;
    WEFT_TRY(weft_random_case(&options, &run->plan, seed * CASES + i, test, error));
    const weft_memory image = weft_case_memory(test);
    memcpy(run->memory + i * room, image.bytes, weft_min_size(image.size, room));
    weft_hit_bins(&run->plan, test, run->hits);
  }
  for (size_t i = 0; i < CASES; i++) {
    WEFT_TRY(add_job(run, i, error));
  }
  weft_fetch_result result;
  return weft_fetch_bench_run(run->bench, run->jobs, CASES, &result, error);
}

static void end_seed(regression *run) {
  weft_fetch_bench_free(run->bench);
  run->bench = NULL;
  memset(run->memory, 0, sizeof run->memory);
  for (size_t i = 0; i < CASES; i++) {
    weft_case_free(&run->cases[i]);
  }
}

static bool parse(int argc, char **argv, uint64_t *first, uint64_t *count, const char **waves) {
  bool valid = argc % 2 == 1;
  for (int i = 1; valid && i < argc; i += 2) {
    char *end = NULL;
    const uint64_t number = strtoull(argv[i + 1], &end, 10);
    const bool is_number = end != argv[i + 1] && *end == '\0' && number <= UINT32_MAX;
    if (strcmp(argv[i], "--seeds") == 0 && is_number && number > 0) {
      *count = number;
    } else if (strcmp(argv[i], "--seed") == 0 && is_number) {
      *first = number;
      *count = 1;
    } else {
      valid = strcmp(argv[i], "--waves") == 0;
      *waves = argv[i + 1];
    }
  }
  return valid;
}

int main(int argc, char **argv) {
  static regression run;
  uint64_t first = 0;
  uint64_t count = DEFAULT_SEEDS;
  const char *waves = NULL;
  if (!parse(argc, argv, &first, &count, &waves)) {
    fprintf(stderr, "Usage: %s [--seeds N | --seed S] [--waves F.fst]\n", argv[0]);
    return 2;
  }
  for (uint64_t seed = first; seed < first + count; seed++) {
    weft_error error;
    const weft_status status = run_seed(&run, seed, waves, &error);
    end_seed(&run);
    if (status != WEFT_OK) {
      printf("FAILED: %s\nTo repeat it: %s --seed %" PRIu64 " --waves failure.fst\n", error.message,
             argv[0], seed);
      return status == WEFT_ERR_MISMATCH ? 1 : 2;
    }
  }
  const size_t bins = weft_name_bins(&run.plan, NULL);
  int hit = 0;
  for (size_t w = 0; w <= bins / 64; w++) {
    hit += __builtin_popcountll(run.hits[w]);
  }
  printf("PASSED: %" PRIu64 " streams, which hit %d of %zu bins.\n", count * CASES, hit, bins);
  return 0;
}
