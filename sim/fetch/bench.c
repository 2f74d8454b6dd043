#include "fetch/bench.h"

#include <inttypes.h>
#include <stdlib.h>

#include "fetch/registers.h"
#include "weft/random.h"

// Cycles without a transfer that count as a hang, beyond those that the memory may take.
#define PATIENCE 10000

// How a run stops when it is time for the reset.
#define INTERRUPTED WEFT_ERR_LIMIT

// What the pins have shown in the current run.
typedef struct {
  uint64_t start, first_beat, last_beat;  // cycles
  uint64_t beats, bytes, expected_bytes, output_stalls;
} run_tally;

struct weft_fetch_bench {
  const weft_fetch_design *design;
  void *instance;
  weft_fetch_options options;
  weft_hardware hardware;
  weft_axi_memory *memory;
  weft_scoreboard *scoreboard;
  weft_random random;
  weft_fetch_inputs inputs;
  weft_fetch_outputs outputs;
  uint32_t config;
  uint64_t cycle, last_progress, patience;
  uint64_t reset_cycle;  // 0 for never
  run_tally run;
};

static bool holding(const weft_fetch_bench *bench, uint32_t cycles) {
  return bench->cycle < bench->run.start + cycles;
}

static weft_status take_beat(weft_fetch_bench *bench, weft_error *error) {
  run_tally *run = &bench->run;
  if (run->beats++ == 0) {
    run->first_beat = bench->cycle;
  }
  run->last_beat = bench->last_progress = bench->cycle;
  return weft_scoreboard_check(bench->scoreboard, &bench->outputs.beat, bench->cycle, error);
}

// Between transfers, the other signals of an APB port may serve another device.
static void add_noise(weft_fetch_bench *bench) {
  const uint64_t bits = weft_random_next(&bench->random);
  bench->inputs.pwdata = (uint32_t)bits;
  bench->inputs.paddr = bits >> 32 & 0x1c;
  bench->inputs.pwrite = (bits >> 40 & 1) != 0;
  bench->inputs.penable = (bits >> 41 & 1) != 0;
}

static weft_status run_cycle(weft_fetch_bench *bench, weft_error *error) {
  if (bench->reset_cycle != 0 && bench->cycle == bench->reset_cycle) {
    return INTERRUPTED;
  }
  if (bench->options.memory.noise && !bench->inputs.psel) {
    add_noise(bench);
  }
  const int32_t pressure = (int32_t)bench->options.back_pressure_percent;
  bench->inputs.tready = bench->scoreboard != NULL && !holding(bench, bench->options.hold_output) &&
                         (pressure == 0 || !weft_random_percent(&bench->random, pressure));
  bench->design->settle(bench->instance, &bench->inputs, &bench->outputs);

  if (bench->outputs.tvalid && bench->inputs.tready) {
    WEFT_TRY(take_beat(bench, error));
  }
  bench->run.output_stalls += bench->outputs.tvalid && !bench->inputs.tready;
  if (bench->inputs.axi->rvalid && bench->outputs.axi.rready) {
    bench->run.bytes += bench->hardware.bus_bytes;
    // Reading for ever is no progress.
    if (bench->run.bytes <= bench->run.expected_bytes) {
      bench->last_progress = bench->cycle;
    }
  }
  if (bench->memory != NULL) {
    const weft_axi_address *ar = &bench->outputs.axi.ar;
    if (ar->valid && ar->address % bench->hardware.bus_bytes != 0 && !bench->options.any_reads) {
      return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "an unaligned read of 0x%08x", ar->address);
    }
    weft_axi_memory_step(bench->memory, &bench->outputs.axi);
  }
  if (++bench->cycle - bench->last_progress > bench->patience) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the design hangs: no progress since cycle %" PRIu64,
                     bench->last_progress);
  }
  return bench->design->edge(bench->instance, error);
}

// Leaves the answer in bench->outputs.
static weft_status transfer(weft_fetch_bench *bench, bool write, uint8_t address, uint32_t value,
                            weft_error *error) {
  weft_fetch_inputs *inputs = &bench->inputs;
  inputs->psel = true;
  inputs->penable = false;
  inputs->pwrite = write;
  inputs->paddr = address;
  inputs->pwdata = value;
  WEFT_TRY(run_cycle(bench, error));
  inputs->penable = true;
  do {
    WEFT_TRY(run_cycle(bench, error));
  } while (!bench->outputs.pready);
  inputs->psel = inputs->penable = false;
  return WEFT_OK;
}

static weft_status access(weft_fetch_bench *bench, bool write, uint8_t address, uint32_t *value,
                          weft_error *error) {
  bench->last_progress = bench->cycle;
  WEFT_TRY(transfer(bench, write, address, write ? *value : 0, error));
  if (bench->outputs.pslverr) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the design refuses a %s of register 0x%02x",
                     write ? "write" : "read", address);
  }
  *value = bench->outputs.prdata;
  return WEFT_OK;
}

weft_status weft_fetch_bench_read(weft_fetch_bench *bench, uint8_t address, uint32_t *value,
                                  weft_error *error) {
  return access(bench, false, address, value, error);
}

weft_status weft_fetch_bench_write(weft_fetch_bench *bench, uint8_t address, uint32_t value,
                                   weft_error *error) {
  return access(bench, true, address, &value, error);
}

static weft_status start(weft_fetch_bench *bench, weft_error *error) {
  static const weft_axi_slave quiet_bus;
  weft_fetch_options *options = &bench->options;
  if (options->back_pressure_percent > 99) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "back-pressure of %u%% never takes the output",
                     options->back_pressure_percent);
  }
  bench->inputs.axi = &quiet_bus;
  bench->patience = PATIENCE;
  bench->random.state = ~options->memory.seed;
  WEFT_TRY(bench->design->create(options->memory.seed, options->waves, &bench->instance, error));

  WEFT_TRY(weft_fetch_bench_read(bench, WEFT_FETCH_CONFIG, &bench->config, error));
  const uint32_t config = bench->config;
  bench->hardware = (weft_hardware){.lanes = 1U << (config & 15),
                                    .bus_bytes = 1U << (config >> 4 & 15),
                                    .subset_size = 1U << (config >> 8 & 15),
                                    .header_bits = config >> 12 & 15,
                                    .schemes = config >> 16 & 255};
  options->memory.bus_bytes = bench->hardware.bus_bytes;
  WEFT_TRY(weft_axi_memory_create(&options->memory, &bench->memory, error));
  bench->inputs.axi = weft_axi_memory_outputs(bench->memory);
  bench->patience += (uint64_t)options->hold_output + options->hold_statuses +
                     options->memory.timing.latency +
                     (uint64_t)(bench->hardware.bus_bytes / options->memory.timing.bytes_per_cycle);
  return weft_scoreboard_create(bench->hardware.lanes, bench->hardware.subset_size,
                                &bench->scoreboard, error);
}

weft_status weft_fetch_bench_create(const weft_fetch_design *design,
                                    const weft_fetch_options *options, weft_fetch_bench **bench,
                                    weft_error *error) {
  weft_fetch_bench *self = calloc(1, sizeof *self);
  if (self == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  self->design = design;
  self->options = *options;
  const weft_status status = start(self, error);
  if (status != WEFT_OK) {
    weft_fetch_bench_free(self);
    return status;
  }
  *bench = self;
  return WEFT_OK;
}

void weft_fetch_bench_free(weft_fetch_bench *bench) {
  if (bench != NULL) {
    bench->design->destroy(bench->instance);
    weft_axi_memory_free(bench->memory);
    weft_scoreboard_free(bench->scoreboard);
    free(bench);
  }
}

const weft_hardware *weft_fetch_bench_hardware(const weft_fetch_bench *bench) {
  return &bench->hardware;
}

weft_axi_memory *weft_fetch_bench_memory(weft_fetch_bench *bench) { return bench->memory; }

bool weft_fetch_bench_accepts(const weft_fetch_bench *bench, const weft_descriptor *descriptor) {
  const weft_hardware *hardware = &bench->hardware;
  return weft_descriptor_legal(descriptor) &&
         (hardware->schemes & WEFT_SCHEME_BIT(descriptor->scheme)) != 0 &&
         1U << descriptor->subset_log2 == hardware->subset_size &&
         (descriptor->scheme != WEFT_SCHEME_HEADER_BODY ||
          weft_header_bits(descriptor) == hardware->header_bits);
}

weft_stream_status weft_fetch_bench_predict(const weft_fetch_bench *bench,
                                            const weft_descriptor *descriptor, int8_t *deltas) {
  if (!weft_fetch_bench_accepts(bench, descriptor)) {
    return WEFT_STREAM_BAD_DESCRIPTOR;
  }
  for (size_t r = 0; r < descriptor->region_count; r++) {
    const weft_region *region = &descriptor->regions[r];
    if (weft_axi_memory_fails(bench->memory, region->address, region->bytes)) {
      return WEFT_STREAM_BUS_ERROR;
    }
  }
  return weft_decode(descriptor, weft_axi_memory_contents(bench->memory), deltas);
}

// Each bus word that holds a byte of a region, once per region.
static uint64_t bytes_to_read(const weft_fetch_job *job, uint32_t bus_bytes) {
  uint64_t words = 0;
  for (size_t r = 0; r < job->descriptor.region_count; r++) {
    const weft_region *region = &job->descriptor.regions[r];
    if (region->bytes != 0) {
      words += (region->address % bus_bytes + region->bytes + bus_bytes - 1) / bus_bytes;
    }
  }
  return job->expected.status == WEFT_STREAM_BAD_DESCRIPTOR ? 0 : words * bus_bytes;
}

// The driver's place in a run.
typedef struct {
  const weft_fetch_job *jobs;
  size_t count, queued, ended;
  uint32_t words[WEFT_MAX_DESCRIPTOR_WORDS];
  size_t word;  // of jobs[queued]
} driver;

// A full queue refuses the word, and the next call offers it again.
static weft_status queue_word(weft_fetch_bench *bench, driver *self, weft_error *error) {
  const weft_descriptor *descriptor = &self->jobs[self->queued].descriptor;
  if (self->word == 0) {
    weft_descriptor_pack(descriptor, self->words);
  }
  WEFT_TRY(transfer(bench, true, WEFT_FETCH_DESCRIPTOR, self->words[self->word], error));
  if (!bench->outputs.pslverr && ++self->word == weft_descriptor_words(descriptor)) {
    self->word = 0;
    self->queued++;
  }
  return WEFT_OK;
}

static weft_status expect_register(weft_fetch_bench *bench, uint8_t address, const char *name,
                                   uint64_t expected, weft_error *error) {
  WEFT_TRY(transfer(bench, false, address, 0, error));
  if (bench->outputs.pslverr) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the design refuses a read of register %s", name);
  }
  const uint32_t actual = bench->outputs.prdata;
  if (actual != (uint32_t)expected) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH,
                     "cycle %" PRIu64 ": register %s: expected 0x%x, actual 0x%x", bench->cycle,
                     name, (uint32_t)expected, actual);
  }
  return WEFT_OK;
}

// Reads may go to any register that is not there, and writes to any that takes none.
static weft_status expect_refusal(weft_fetch_bench *bench, weft_error *error) {
  const uint64_t bits = weft_random_next(&bench->random);
  const uint8_t address = (uint8_t)(bits >> 32 & ((bits >> 40 & 1) != 0 ? 0xfc : 0x1c));
  if (address == WEFT_FETCH_CONTROL || address == WEFT_FETCH_DESCRIPTOR) {
    return WEFT_OK;
  }
  const bool write = address <= WEFT_FETCH_OUTPUT_STALLS || (bits >> 41 & 1) != 0;
  WEFT_TRY(transfer(bench, write, address, (uint32_t)bits, error));
  return bench->outputs.pslverr
             ? WEFT_OK
             : WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the design accepts a %s of register 0x%02x",
                         write ? "write" : "read", address);
}

// Turns off the unit, its interrupt or both for a moment.
static weft_status suspend(weft_fetch_bench *bench, weft_error *error) {
  const uint32_t control = (uint32_t)weft_random_range(&bench->random, 0, 2);
  WEFT_TRY(transfer(bench, true, WEFT_FETCH_CONTROL, control, error));
  WEFT_TRY(expect_register(bench, WEFT_FETCH_CONTROL, "CONTROL", control, error));
  if (bench->outputs.irq && (control & WEFT_FETCH_IRQ_ENABLE) == 0) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the interrupt is high while it is disabled");
  }
  return transfer(bench, true, WEFT_FETCH_CONTROL, WEFT_FETCH_ENABLE | WEFT_FETCH_IRQ_ENABLE,
                  error);
}

// The unit is busy from a descriptor's last word to its last beat, and then until the status shows.
static weft_status check_state(weft_fetch_bench *bench, const driver *self, weft_error *error) {
  const bool status_waited = bench->outputs.irq;
  WEFT_TRY(transfer(bench, false, WEFT_FETCH_STATE, 0, error));
  const bool working = weft_scoreboard_pending(bench->scoreboard) > self->count - self->queued;
  const uint32_t due = (working ? WEFT_FETCH_BUSY : 0) | (status_waited ? WEFT_FETCH_DONE : 0);
  if ((bench->outputs.prdata & due) != due) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH,
                     "cycle %" PRIu64 ": register STATE: expected the bits 0x%x, actual 0x%x",
                     bench->cycle, due, bench->outputs.prdata);
  }
  if (self->ended < self->queued &&
      (bench->outputs.prdata & (WEFT_FETCH_BUSY | WEFT_FETCH_DONE)) == 0) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH,
                     "cycle %" PRIu64 ": register STATE is neither busy nor done", bench->cycle);
  }
  return WEFT_OK;
}

static weft_status meddle(weft_fetch_bench *bench, const driver *self, weft_error *error) {
  switch (weft_random_range(&bench->random, 0, 7)) {
    case 0:
      return expect_register(bench, WEFT_FETCH_CONFIG, "CONFIG", bench->config, error);
    case 1:
      return expect_register(bench, WEFT_FETCH_DESCRIPTOR, "DESCRIPTOR", 0, error);
    case 2:
      return suspend(bench, error);
    case 3:
    case 4:
      return expect_refusal(bench, error);
    default:
      return check_state(bench, self, error);
  }
}

static weft_status drive(weft_fetch_bench *bench, driver *self, weft_error *error) {
  const int32_t meddling = (int32_t)bench->options.meddling_percent;
  while (self->ended < self->count) {
    if (meddling != 0 && weft_random_percent(&bench->random, meddling)) {
      WEFT_TRY(meddle(bench, self, error));
    }
    if (bench->outputs.irq && !holding(bench, bench->options.hold_statuses)) {
      const uint32_t status = WEFT_FETCH_STATUS_VALID | self->jobs[self->ended].expected.status;
      WEFT_TRY(expect_register(bench, WEFT_FETCH_STATUS, "STATUS", status, error));
      bench->last_progress = bench->cycle;
      self->ended++;
    } else if (self->queued < self->count) {
      WEFT_TRY(queue_word(bench, self, error));
    } else {
      WEFT_TRY(run_cycle(bench, error));
    }
  }
  return WEFT_OK;
}

static weft_status check_totals(weft_fetch_bench *bench, weft_error *error) {
  const run_tally run = bench->run;
  if (weft_scoreboard_pending(bench->scoreboard) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "a status came before its stream's last beat");
  }
  if (run.bytes != run.expected_bytes && !bench->options.any_reads) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "bytes read: expected %" PRIu64 ", actual %" PRIu64,
                     run.expected_bytes, run.bytes);
  }
  WEFT_TRY(expect_register(bench, WEFT_FETCH_STATE, "STATE", WEFT_FETCH_ROOM, error));
  WEFT_TRY(expect_register(bench, WEFT_FETCH_BYTES, "BYTES", run.bytes, error));
  uint32_t input_stalls = 0, output_stalls = 0;
  WEFT_TRY(weft_fetch_bench_read(bench, WEFT_FETCH_INPUT_STALLS, &input_stalls, error));
  WEFT_TRY(weft_fetch_bench_read(bench, WEFT_FETCH_OUTPUT_STALLS, &output_stalls, error));
  // While statuses are held, a last beat can wait without showing on the pins.
  if (bench->options.hold_statuses == 0) {
    WEFT_TRY(expect_register(bench, WEFT_FETCH_OUTPUT_STALLS, "OUTPUT_STALLS", run.output_stalls,
                             error));
  }
  return expect_register(bench, WEFT_FETCH_CYCLES, "CYCLES",
                         run.beats + input_stalls + output_stalls, error);
}

weft_status weft_fetch_bench_run(weft_fetch_bench *bench, const weft_fetch_job *jobs, size_t count,
                                 weft_fetch_result *result, weft_error *error) {
  run_tally *run = &bench->run;
  *run = (run_tally){.start = bench->cycle, .first_beat = bench->cycle, .last_beat = bench->cycle};
  for (size_t j = 0; j < count; j++) {
    WEFT_TRY(weft_scoreboard_expect(bench->scoreboard, &jobs[j].expected, error));
    run->expected_bytes += bytes_to_read(&jobs[j], bench->hardware.bus_bytes);
  }
  // Even a design that reads a whole word for each byte is making progress.
  run->expected_bytes *= bench->options.any_reads ? 2 * bench->hardware.bus_bytes : 1;
  WEFT_TRY(weft_fetch_bench_write(
      bench, WEFT_FETCH_CONTROL,
      WEFT_FETCH_ENABLE | WEFT_FETCH_IRQ_ENABLE | WEFT_FETCH_CLEAR_COUNTERS, error));
  driver self = {.jobs = jobs, .count = count};
  WEFT_TRY(drive(bench, &self, error));
  *result = (weft_fetch_result){.bytes = run->bytes,
                                .cycles = run->last_beat - run->start + 1,
                                .beats = run->beats,
                                .output_cycles = run->last_beat - run->first_beat + 1};
  return check_totals(bench, error);
}

static weft_status check_reset_values(weft_fetch_bench *bench, weft_error *error) {
  static const char *const NAMES[] = {"CONFIG", "CONTROL", "STATE",        "DESCRIPTOR",   "STATUS",
                                      "BYTES",  "CYCLES",  "INPUT_STALLS", "OUTPUT_STALLS"};
  const uint32_t values[sizeof NAMES / sizeof *NAMES] = {[WEFT_FETCH_CONFIG / 4] = bench->config,
                                                         [WEFT_FETCH_STATE / 4] = WEFT_FETCH_ROOM};
  for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
    WEFT_TRY(expect_register(bench, (uint8_t)(4 * i), NAMES[i], values[i], error));
  }
  return WEFT_OK;
}

weft_status weft_fetch_bench_interrupt(weft_fetch_bench *bench, const weft_fetch_job *jobs,
                                       size_t count, uint32_t after, uint32_t length,
                                       weft_error *error) {
  weft_fetch_result result;
  bench->reset_cycle = bench->cycle + after;
  const weft_status status = weft_fetch_bench_run(bench, jobs, count, &result, error);
  bench->reset_cycle = 0;
  WEFT_TRY(status == INTERRUPTED ? WEFT_OK : status);
  // The reset is synchronous, so in its first cycle the other inputs are still those of the run.
  bench->inputs.reset = true;
  for (uint32_t i = 0; i < length; i++, bench->cycle++) {
    bench->design->settle(bench->instance, &bench->inputs, &bench->outputs);
    WEFT_TRY(bench->design->edge(bench->instance, error));
    weft_axi_memory_reset(bench->memory);
    bench->inputs.psel = false;
  }
  bench->inputs.reset = false;
  bench->last_progress = bench->cycle;
  weft_scoreboard_clear(bench->scoreboard);
  return check_reset_values(bench, error);
}
