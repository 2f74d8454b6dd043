// Runs a case on the accelerator: perhaps a job that meets a mishap, and then a good one. It checks
// each job's result, its counters and every byte of the memory.
#include <inttypes.h>
#include <string.h>

#include "regress/layer.h"
#include "regress/stimulus.h"

enum {
  WATCHDOG_CYCLES = 4096,  // that the design waits for itself before it gives up
  MOST_MEDDLING = 40,      // accesses in a job
};

typedef struct {
  const weft_regress_target *target;
  const weft_regress_case *test;
  weft_accelerator_bench bench;
  weft_scoreboard *scoreboard;
  weft_random random;
  // Of the job in hand:
  weft_regress_layer layer;
  weft_axi_traffic before;
  uint64_t descriptor_bytes, first_cycle, last_cycle;
  uint32_t job_words[WEFT_JOB_WORDS];
} job_run;

static uint32_t read_register(job_run *run, uint32_t offset) {
  return run->bench.device.read(&run->bench, offset);
}

// An assertion that has failed stops the design, and explains more than what is read after it.
static weft_status expect(job_run *run, const char *what, uint64_t expected, uint64_t actual,
                          weft_error *error) {
  WEFT_TRY(weft_accelerator_run(&run->bench, 0, error));
  return expected == actual
             ? WEFT_OK
             : WEFT_FAIL(error, WEFT_ERR_MISMATCH,
                         "cycle %" PRIu64 ": %s: expected %" PRIu64 ", actual %" PRIu64,
                         run->bench.wiring.cycle, what, expected, actual);
}

#define EXPECT_REGISTER(run, NAME, expected, error) \
  expect(run, "register " #NAME, expected, read_register(run, WEFT_REGISTER_##NAME), error)

static weft_status check_job_registers(job_run *run, weft_error *error) {
  for (uint32_t i = 0; i < WEFT_JOB_WORDS; i++) {
    const uint32_t actual = read_register(run, WEFT_REGISTER_JOB + 4 * i);
    WEFT_TRY(expect(run, "a word of register JOB", run->job_words[i], actual, error));
  }
  return WEFT_OK;
}

static weft_status check_counters(job_run *run, const weft_layer_cost *cost, weft_error *error) {
  const uint32_t bus = run->target->hardware.bus_bytes;
  const uint64_t read = cost->weight_bytes + cost->other_read_bytes;
  WEFT_TRY(EXPECT_REGISTER(run, CYCLES, cost->cycles, error));
  WEFT_TRY(EXPECT_REGISTER(run, WEIGHT_BEATS, (cost->weight_bytes - run->descriptor_bytes) / bus,
                           error));
  WEFT_TRY(EXPECT_REGISTER(run, READ_BEATS, read / bus, error));
  return EXPECT_REGISTER(run, WRITE_BEATS, cost->written_bytes / bus, error);
}

static weft_status check_reset_values(job_run *run, weft_error *error) {
  weft_geometry actual, expected;
  WEFT_TRY(EXPECT_REGISTER(run, STATUS, 0, error));
  WEFT_TRY(EXPECT_REGISTER(run, MAC_CYCLES, 0, error));
  WEFT_TRY(EXPECT_REGISTER(run, ID, WEFT_ACCELERATOR_ID, error));
  WEFT_TRY(weft_geometry_of(&run->target->hardware, &expected, error));
  if (weft_device_geometry(&run->bench.device, &actual, NULL) != WEFT_OK ||
      memcmp(&actual, &expected, sizeof actual) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "register SIZES is not that of '%s'",
                     run->target->hardware.name);
  }
  memset(run->job_words, 0, sizeof run->job_words);
  run->descriptor_bytes = 0;
  WEFT_TRY(check_job_registers(run, error));
  WEFT_TRY(check_counters(run, &(weft_layer_cost){0}, error));
  return expect(run, "the interrupt", 0, run->bench.wiring.irq, error);
}

// An idle design keeps every bit that is written to JOB.
static weft_status check_any_job_is_kept(job_run *run, weft_error *error) {
  weft_random_fill(&run->random, run->job_words, sizeof run->job_words);
  for (uint32_t i = 0; i < WEFT_JOB_WORDS; i++) {
    run->bench.device.write(&run->bench, WEFT_REGISTER_JOB + 4 * i, run->job_words[i]);
  }
  return check_job_registers(run, error);
}

// After a fault the output tensor is undefined, but nothing else may have changed.
static weft_status check_memory(const weft_regress_layer *layer, bool finished, weft_error *error) {
  const size_t output = layer->areas[WEFT_AREA_OUTPUT].offset;
  const size_t outputs = layer->areas[WEFT_AREA_OUTPUT].bytes;
  if (!finished) {
    memcpy(layer->expected + output, layer->memory + output, outputs);
  }
  if (memcmp(layer->memory, layer->expected, layer->size) == 0) {
    return WEFT_OK;
  }
  size_t at = 0;
  while (layer->memory[at] == layer->expected[at]) {
    at++;
  }
  if (at - output >= outputs) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "a write to 0x%08zx, outside the output tensor",
                     layer->base + at);
  }
  const bool is_signed = layer->plan.conv.activation_type == WEFT_INT8;
  return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "output %zu: expected %d, actual %d", at - output,
                   is_signed ? (int8_t)layer->expected[at] : layer->expected[at],
                   is_signed ? (int8_t)layer->memory[at] : layer->memory[at]);
}

static weft_status check_work(job_run *run, const weft_layer_cost *cost, weft_error *error) {
  const weft_layer_cost *model = &run->layer.predicted;
  WEFT_TRY(EXPECT_REGISTER(run, MAC_CYCLES, run->layer.mac_cycles, error));
  if (KNOB(run->test, MISALIGN) != 0) {
    return WEFT_OK;
  }
  WEFT_TRY(expect(run, "weight bytes", model->weight_bytes, cost->weight_bytes, error));
  WEFT_TRY(expect(run, "other bytes read", model->other_read_bytes, cost->other_read_bytes, error));
  return expect(run, "bytes written", model->written_bytes, cost->written_bytes, error);
}

// The cycle model knows nothing of stalls, which slow a job by at most this.
static uint64_t slowed(const job_run *run, uint64_t cycles) {
  return cycles * 100 / (100 - KNOB(run->test, STALLS)) * 100 /
         (100 - KNOB(run->test, WRITE_STALLS));
}

static void note_end(job_run *run) {
  if (run->bench.wiring.irq && run->last_cycle == 0) {
    run->last_cycle = run->bench.wiring.cycle;
  }
}

static weft_status run_for(job_run *run, uint64_t cycles, weft_error *error) {
  weft_accelerator_wiring *wiring = &run->bench.wiring;
  if (KNOB(run->test, NOISE) != 0) {  // a write to another device's registers
    wiring->pwrite = wiring->penable = true;
    wiring->paddr = WEFT_REGISTER_CONTROL;
    wiring->pwdata = (uint32_t)weft_random_next(&run->random);
  }
  WEFT_TRY(weft_accelerator_run(&run->bench, cycles, error));
  note_end(run);
  return WEFT_OK;
}

static weft_layer_cost cost_so_far(const job_run *run) {
  weft_layer_cost cost = {.cycles = run->last_cycle - run->first_cycle};
  weft_accelerator_count(&run->bench, &run->before, run->descriptor_bytes, &cost);
  return cost;
}

// A running job ignores every write but `stop`. It cannot end while it has written nothing.
static weft_status meddle(job_run *run, weft_error *error) {
  const weft_control_record harmless = {.start = 1, .acknowledge = 1};
  uint32_t control_bits = 0;
  weft_pack_control(&harmless, &control_bits);
  const uint32_t accesses = KNOB(run->test, MEDDLING) * MOST_MEDDLING / 100;
  for (uint32_t i = 0; i < accesses && cost_so_far(run).written_bytes == 0; i++) {
    const uint32_t offset = 4 * weft_pick(&run->random, 0, i % 2 == 0 ? 63 : 7);
    const uint32_t word = (offset - WEFT_REGISTER_JOB) / 4;
    const bool is_counter = offset >= WEFT_REGISTER_CYCLES && offset <= WEFT_REGISTER_WRITE_BEATS;
    if (weft_random_percent(&run->random, 50) || is_counter || offset < WEFT_REGISTER_CONTROL) {
      const uint32_t mask = offset == WEFT_REGISTER_CONTROL ? control_bits : UINT32_MAX;
      run->bench.device.write(&run->bench, offset, (uint32_t)weft_random_next(&run->random) & mask);
    } else {
      const uint32_t expected =
          word < WEFT_JOB_WORDS ? run->job_words[word] : offset == WEFT_REGISTER_STATUS;
      WEFT_TRY(
          expect(run, "a register of a running job", expected, read_register(run, offset), error));
    }
  }
  return WEFT_OK;
}

static weft_status start_job(job_run *run, bool checks_weights, weft_error *error) {
  weft_accelerator_bench *bench = &run->bench;
  weft_scoreboard_clear(run->scoreboard);
  weft_pack_job(&run->layer.registers, run->job_words);
  run->before = *weft_axi_memory_traffic(bench->wiring.memory);
  run->descriptor_bytes = 0;
  bench->wiring.scoreboard = checks_weights ? run->scoreboard : NULL;
  if (checks_weights) {
    WEFT_TRY(weft_accelerator_expect(bench, &run->layer.job, run->layer.deltas,
                                     &run->descriptor_bytes, error));
  }
  weft_device_start(&bench->device, &run->layer.registers);
  run->first_cycle = bench->wiring.cycle + 1;
  run->last_cycle = 0;
  // A job that was never acknowledged keeps the interrupt up until this one has begun.
  return weft_accelerator_run(bench, 1, error);
}

static weft_status await_result(job_run *run, uint32_t *result, weft_error *error) {
  const uint64_t limit = slowed(run, 3 * run->layer.predicted.cycles + 500) + 2 * WATCHDOG_CYCLES;
  WEFT_TRY(run->bench.wiring.irq ? WEFT_OK : run_for(run, limit, error));
  if (!run->bench.wiring.irq) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH,
                     "the design hangs: no interrupt in %" PRIu64 " cycles", limit);
  }
  const uint32_t word = read_register(run, WEFT_REGISTER_STATUS);
  *result = weft_unpack_status(&word).result;
  uint32_t done = 0;
  weft_pack_status(&(weft_status_record){.done = 1, .result = *result}, &done);
  return expect(run, "register STATUS", done, word, error);
}

static weft_status check_end(job_run *run, uint32_t expected, uint32_t result, weft_error *error) {
  if (result != expected) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the job's result: expected %s, actual %s",
                     weft_result_name(expected), weft_result_name(result));
  }
  weft_layer_cost cost = cost_so_far(run);
  if (run->last_cycle == 0) {  // it ended during a register access
    cost.cycles = read_register(run, WEFT_REGISTER_CYCLES);
  }
  WEFT_TRY(check_memory(&run->layer, result == WEFT_RESULT_OK, error));
  WEFT_TRY(check_counters(run, &cost, error));
  WEFT_TRY(result == WEFT_RESULT_OK ? check_work(run, &cost, error) : WEFT_OK);
  WEFT_TRY(check_job_registers(run, error));
  WEFT_TRY(expect(run, "the interrupt", 1, run->bench.wiring.irq, error));
  if (weft_random_percent(&run->random, 70)) {
    weft_device_finish(&run->bench.device);
    const bool done = weft_device_done(&run->bench.device);
    WEFT_TRY(expect(run, "done, once acknowledged", 0, done || run->bench.wiring.irq, error));
  }
  const weft_regress_observer *observer = &run->target->observer;
  if (observer->job != NULL) {
    observer->job(observer->context, run->test, &run->layer.job, result);
  }
  return WEFT_OK;
}

static weft_status run_good_job(job_run *run, weft_error *error) {
  uint32_t result = 0;
  WEFT_TRY(start_job(run, true, error));
  WEFT_TRY(meddle(run, error));
  WEFT_TRY(await_result(run, &result, error));
  return check_end(run, WEFT_RESULT_OK, result, error);
}

// The moments reach a little past the job's likely end.
static weft_status run_to_moment(job_run *run, weft_error *error) {
  const uint64_t cycles = run->layer.predicted.cycles;
  const uint64_t span = cycles + (slowed(run, cycles) - cycles) / 4;
  WEFT_TRY(start_job(run, true, error));
  return run_for(run, span * KNOB(run->test, MOMENT) / 950, error);
}

static weft_status run_and_reset(job_run *run, weft_error *error) {
  WEFT_TRY(run_to_moment(run, error));
  if (weft_random_percent(&run->random, 20)) {  // so that the reset finds the bus draining
    weft_device_stop(&run->bench.device);
    read_register(run, WEFT_REGISTER_STATUS);
  }
  weft_accelerator_reset(&run->bench, KNOB(run->test, RESET_CYCLES));
  weft_scoreboard_clear(run->scoreboard);
  WEFT_TRY(check_reset_values(run, error));
  return check_memory(&run->layer, false, error);
}

// A job that had all its results on their way ends well in spite of the stop.
static weft_status run_and_stop(job_run *run, weft_error *error) {
  WEFT_TRY(run_to_moment(run, error));
  const bool ended = run->bench.wiring.irq;
  weft_device_stop(&run->bench.device);
  read_register(run, WEFT_REGISTER_STATUS);  // the engine is in reset after this
  const uint32_t mac_cycles = read_register(run, WEFT_REGISTER_MAC_CYCLES);
  const uint32_t write_beats = read_register(run, WEFT_REGISTER_WRITE_BEATS);
  uint32_t result = 0;
  WEFT_TRY(await_result(run, &result, error));
  WEFT_TRY(EXPECT_REGISTER(run, MAC_CYCLES, mac_cycles, error));
  WEFT_TRY(EXPECT_REGISTER(run, WRITE_BEATS, write_beats, error));
  const bool in_time = !ended && result != WEFT_RESULT_OK;
  return check_end(run, in_time ? WEFT_RESULT_ABORTED : WEFT_RESULT_OK, result, error);
}

static weft_status run_damaged_job(job_run *run, weft_mishap mishap, weft_error *error) {
  weft_axi_memory *memory = run->bench.wiring.memory;
  uint32_t expected = weft_regress_damage_job(run->test, &run->layer, memory);
  // Where a stride or the padding passes over the failing byte, the job is good.
  const bool avoidable = mishap == WEFT_MISHAP_INPUT_ERROR;
  uint32_t result = 0;
  WEFT_TRY(start_job(run, avoidable, error));
  WEFT_TRY(await_result(run, &result, error));
  if (avoidable && weft_axi_memory_traffic(memory)->failed == run->before.failed) {
    expected = WEFT_RESULT_OK;
  }
  weft_axi_memory_fail(memory, 0, 0);
  return check_end(run, expected, result, error);
}

static weft_status run_job(job_run *run, weft_mishap mishap, weft_error *error) {
  weft_regress_layer *layer = &run->layer;
  weft_regress_layer_free(layer);
  WEFT_TRY(weft_regress_layer_create(run->test, &run->target->hardware, mishap != WEFT_MISHAP_NONE,
                                     layer, error));
  weft_axi_memory_map(run->bench.wiring.memory, layer->memory, layer->size, layer->base);
  switch (mishap) {
    case WEFT_MISHAP_NONE:
    case WEFT_MISHAP_ANOTHER_JOB:
      return run_good_job(run, error);
    case WEFT_MISHAP_STOP:
      return run_and_stop(run, error);
    case WEFT_MISHAP_RESET:
      return run_and_reset(run, error);
    default:
      return run_damaged_job(run, mishap, error);
  }
}

static weft_status run_jobs(job_run *run, weft_error *error) {
  const weft_regress_target *target = run->target;
  const weft_hardware *hardware = &target->hardware;
  weft_axi_memory_options memory = weft_regress_memory(run->test);
  memory.bus_bytes = hardware->bus_bytes;
  WEFT_TRY(
      weft_accelerator_open_on(&run->bench, target->accelerator, &memory, target->waves, error));
  WEFT_TRY(weft_scoreboard_create(hardware->lanes, hardware->subset_size, &run->scoreboard, error));
  if (KNOB(run->test, MEDDLING) != 0) {
    WEFT_TRY(check_reset_values(run, error));
    WEFT_TRY(check_any_job_is_kept(run, error));
  }
  const weft_mishap mishap = (weft_mishap)KNOB(run->test, MISHAP);
  if (mishap == WEFT_MISHAP_NONE) {
    return run_job(run, WEFT_MISHAP_NONE, error);
  }
  const char *which = "the first job";
  weft_status status = run_job(run, mishap, error);
  if (status == WEFT_OK) {
    which = "the second job";
    status = run_job(run, WEFT_MISHAP_NONE, error);
  }
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", which);
  }
  return status;
}

weft_status weft_run_accelerator_case(const weft_regress_target *target,
                                      const weft_regress_case *test, weft_error *error) {
  job_run run = {.target = target, .test = test};
  run.random = weft_regress_random(test, WEFT_DRAW_MEDDLING, 0);
  const weft_status status = run_jobs(&run, error);
  weft_accelerator_close(&run.bench);
  weft_scoreboard_free(run.scoreboard);
  weft_regress_layer_free(&run.layer);
  return status;
}
