// Runs a case on the fetch unit's bench, which does the checking.
#include <stdio.h>

#include "graph/memory.h"
#include "regress/stimulus.h"
#include "regress/streams.h"

typedef struct {
  char name[24];
  int8_t *deltas;
} prediction;

typedef struct {
  weft_fetch_bench *bench;
  weft_regress_streams streams;
  prediction *predictions;
  weft_fetch_job *jobs;
} fetch_run;

static weft_status predict(fetch_run *run, uint32_t index, weft_error *error) {
  const weft_descriptor *descriptor = &run->streams.descriptors[index];
  prediction *golden = &run->predictions[index];
  const bool accepted = weft_fetch_bench_accepts(run->bench, descriptor);
  weft_descriptor decoded = *descriptor;
  if (accepted && decoded.subsets > WEFT_MOST_DECODED_SUBSETS) {
    decoded.subsets = WEFT_MOST_DECODED_SUBSETS;
  }
  golden->deltas = weft_allocate(accepted ? weft_descriptor_positions(&decoded) : 0, 1);
  if (golden->deltas == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  snprintf(golden->name, sizeof golden->name, "stream %u", run->streams.first + index);
  run->jobs[index] =
      (weft_fetch_job){*descriptor,
                       {.name = golden->name,
                        .status = weft_fetch_bench_predict(run->bench, &decoded, golden->deltas),
                        .deltas = golden->deltas,
                        .positions = accepted ? weft_descriptor_positions(descriptor) : 0}};
  return WEFT_OK;
}

static void add_bus_error(const weft_regress_case *test, fetch_run *run) {
  weft_random random = weft_regress_random(test, WEFT_DRAW_PLACES, 0);
  const weft_descriptor *stream =
      &run->streams.descriptors[weft_pick(&random, 0, run->streams.count - 1)];
  const uint32_t regions = stream->region_count > 0 ? stream->region_count : 1;
  const weft_region *region = &stream->regions[weft_pick(&random, 0, regions - 1)];
  weft_axi_memory_fail(weft_fetch_bench_memory(run->bench),
                       region->address + weft_pick(&random, 0, region->bytes % (1U << 29)),
                       KNOB(test, FAILING_BYTES));
}

static void reverse(weft_fetch_job *jobs, size_t count) {
  for (size_t i = 0; i < count / 2; i++) {
    const weft_fetch_job job = jobs[i];
    jobs[i] = jobs[count - 1 - i];
    jobs[count - 1 - i] = job;
  }
}

static weft_status prepare(const weft_regress_target *target, const weft_regress_case *test,
                           fetch_run *run, weft_error *error) {
  const weft_fetch_options options = {.memory = weft_regress_memory(test),
                                      .back_pressure_percent = KNOB(test, BACK_PRESSURE),
                                      .hold_output = KNOB(test, HOLD_OUTPUT),
                                      .hold_statuses = KNOB(test, HOLD_STATUSES),
                                      .meddling_percent = KNOB(test, MEDDLING),
                                      .waves = target->waves};
  weft_regress_streams *streams = &run->streams;
  WEFT_TRY(weft_fetch_bench_create(target->fetch, &options, &run->bench, error));
  WEFT_TRY(
      weft_regress_streams_create(test, weft_fetch_bench_hardware(run->bench), streams, error));
  weft_axi_memory_map(weft_fetch_bench_memory(run->bench), streams->bytes, streams->size,
                      streams->base);
  add_bus_error(test, run);
  run->predictions = weft_allocate(streams->count, sizeof *run->predictions);
  run->jobs = weft_allocate(streams->count, sizeof *run->jobs);
  if (run->predictions == NULL || run->jobs == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (uint32_t i = 0; i < streams->count; i++) {
    WEFT_TRY(predict(run, i, error));
  }
  return WEFT_OK;
}

static weft_status simulate(const weft_regress_target *target, const weft_regress_case *test,
                            fetch_run *run, weft_error *error) {
  const size_t count = run->streams.count;
  if (KNOB(test, RESET_AT) > 0) {
    // In another order, so that what a reset fails to clear is of no use after it.
    reverse(run->jobs, count);
    WEFT_TRY(weft_fetch_bench_interrupt(run->bench, run->jobs, count, KNOB(test, RESET_AT),
                                        KNOB(test, RESET_CYCLES), error));
    reverse(run->jobs, count);
  }
  weft_fetch_result result;
  WEFT_TRY(weft_fetch_bench_run(run->bench, run->jobs, count, &result, error));
  for (size_t i = 0; target->observer.stream != NULL && i < count; i++) {
    target->observer.stream(target->observer.context, test, &run->jobs[i]);
  }
  return WEFT_OK;
}

weft_status weft_run_fetch_case(const weft_regress_target *target, const weft_regress_case *test,
                                weft_error *error) {
  fetch_run run = {0};
  weft_status status = prepare(target, test, &run, error);
  status = status == WEFT_OK ? simulate(target, test, &run, error) : status;
  weft_fetch_bench_free(run.bench);
  for (size_t i = 0; run.predictions != NULL && i < run.streams.count; i++) {
    free(run.predictions[i].deltas);
  }
  free(run.predictions);
  free(run.jobs);
  weft_regress_streams_free(&run.streams);
  // The bench's own accesses are all legal, so a refusal or a senseless CONFIG is the design's
  // fault.
  return status == WEFT_ERR_ARGUMENT ? WEFT_ERR_MISMATCH : status;
}
