// How fast the fetch unit simulates, how much of that time is the bench's, and its throughput.
//
// The bench's C (memory, scoreboard, driver) is timed alone against a replay of the design's pins.
// The assertions' cost is the difference from a build without them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fetch/bench.h"
#include "timing.h"
#include "weft/random.h"

extern const weft_fetch_design weft_fetch_small_bare, weft_fetch_base_bare, weft_fetch_wide_bare;

enum { BEATS = 16384, LATENCY = 100, MAX_LANES = 128, MAX_CYCLES = 4 * BEATS };

static weft_error error;

static void must(weft_status status) {
  if (status != WEFT_OK) {
    fprintf(stderr, "%s\n", error.message);
    exit(1);
  }
}

// A design that records another's outputs, and then plays them back.
static struct {
  const weft_fetch_design *source;  // NULL while playing back
  size_t cycle, lanes;
  weft_fetch_outputs outputs[MAX_CYCLES];
  int8_t deltas[MAX_CYCLES * MAX_LANES];
} tape;

static weft_status tape_create(uint64_t seed, const char *waves, void **instance, weft_error *e) {
  tape.cycle = 0;
  return tape.source != NULL ? tape.source->create(seed, waves, instance, e) : WEFT_OK;
}

static void tape_destroy(void *instance) {
  if (tape.source != NULL) {
    tape.source->destroy(instance);
  }
}

static void tape_settle(void *instance, const weft_fetch_inputs *inputs, weft_fetch_outputs *out) {
  weft_fetch_outputs *frame = &tape.outputs[tape.cycle];
  if (tape.source != NULL) {
    tape.source->settle(instance, inputs, frame);
    frame->beat.deltas =
        memcpy(&tape.deltas[tape.cycle * tape.lanes], frame->beat.deltas, tape.lanes);
  }
  *out = *frame;
}

static weft_status tape_edge(void *instance, weft_error *e) {
  if (++tape.cycle == MAX_CYCLES) {
    return WEFT_FAIL(e, WEFT_ERR_LIMIT, "the run is too long to record");
  }
  return tape.source != NULL ? tape.source->edge(instance, e) : WEFT_OK;
}

static const weft_fetch_design tape_design = {tape_create, tape_destroy, tape_settle, tape_edge};

static int8_t deltas[BEATS * MAX_LANES];
static uint8_t memory[2 * BEATS * MAX_LANES];
static weft_fetch_job job = {.expected = {.name = "stream", .deltas = deltas}};
static weft_fetch_result result;

// Bell-shaped deltas, with groups of 16 pruned at random.
static void make_stream(size_t positions, weft_scheme scheme, int32_t pruned_percent) {
  weft_random random = {1};
  for (size_t group = 0; group < positions; group += 16) {
    const bool pruned = weft_random_percent(&random, pruned_percent);
    for (size_t i = group; i < group + 16; i++) {
      const int32_t delta =
          weft_random_range(&random, -63, 63) + weft_random_range(&random, -63, 63);
      deltas[i] = (int8_t)(pruned ? 0 : delta);
    }
  }
  weft_codec codec = weft_codec_default();
  codec.schemes = WEFT_SCHEME_BIT(scheme);
  weft_encode(&codec, deltas, positions, memory, &job.descriptor);
  job.expected.positions = positions;
}

static void simulate(void *design) {
  const weft_fetch_options options = {
      .memory = {.bytes = memory, .size = sizeof memory, .timing = {"", LATENCY, 64, 0}}};
  weft_fetch_bench *bench = NULL;
  must(weft_fetch_bench_create(design, &options, &bench, &error));
  must(weft_fetch_bench_run(bench, &job, 1, &result, &error));
  weft_fetch_bench_free(bench);
}

static void decode(void *unused) {
  (void)unused;
  weft_decode(&job.descriptor, (weft_memory){memory, sizeof memory, 0}, deltas);
}

static void measure(const weft_hardware *hardware, const weft_fetch_design *design,
                    const weft_fetch_design *bare, weft_scheme scheme, int32_t pruned_percent) {
  make_stream((size_t)BEATS * hardware->lanes, scheme, pruned_percent);
  tape.source = design;
  tape.lanes = hardware->lanes;
  simulate((void *)&tape_design);
  tape.source = NULL;

  weft_contestant times[] = {{.run = simulate, .context = (void *)design},
                             {.run = simulate, .context = (void *)bare},
                             {.run = simulate, .context = (void *)&tape_design},
                             {.run = decode}};
  weft_race(times, sizeof times / sizeof *times, 0.5);
  const double whole = times[0].seconds, cycles = (double)result.cycles;
  const double bus_cycles = (double)weft_region_bytes(&job.descriptor) / hardware->bus_bytes;
  printf("%-6s %-12s %5d%% %13.1f %8.1f%% %10.2f %7.1f%% %10.1f%% %14.1f%%\n", hardware->name,
         weft_scheme_name(scheme), pruned_percent, (double)job.expected.positions / cycles,
         100 * (bus_cycles > BEATS ? bus_cycles : BEATS) / cycles, cycles / whole / 1e6,
         100 * times[2].seconds / whole, 100 * (1 - times[1].seconds / whole),
         100 * times[3].seconds / whole);
}

int main(void) {
  static const struct {
    const char *name;
    const weft_fetch_design *design, *bare;
  } configs[] = {{"small", &weft_fetch_small, &weft_fetch_small_bare},
                 {"base", &weft_fetch_base, &weft_fetch_base_bare},
                 {"wide", &weft_fetch_wide, &weft_fetch_wide_bare}};
  printf("Streams of %d beats, %d cycles of latency. Shares are of the simulation's time.\n", BEATS,
         LATENCY);
  printf("%-6s %-12s %6s %13s %9s %10s %8s %11s %15s\n", "config", "scheme", "pruned",
         "weights/cycle", "of limit", "Mcycles/s", "C bench", "assertions", "golden decoder");
  for (size_t c = 0; c < sizeof configs / sizeof *configs; c++) {
    weft_hardware hardware;
    must(weft_hardware_named(configs[c].name, &hardware, &error));
    measure(&hardware, configs[c].design, configs[c].bare, WEFT_SCHEME_RAW, 0);
    for (weft_scheme scheme = WEFT_SCHEME_HEADER_BODY; scheme < WEFT_SCHEME_COUNT; scheme++) {
      for (int32_t pruned = 0; pruned <= 50; pruned += 50) {
        measure(&hardware, configs[c].design, configs[c].bare, scheme, pruned);
      }
    }
  }
  return 0;
}
