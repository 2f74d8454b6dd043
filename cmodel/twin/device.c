// The twin's registers.
#include <stdlib.h>

#include "twin/job.h"

struct weft_twin {
  weft_hardware hardware;
  weft_geometry geometry;
  weft_bus bus;
  uint32_t job[WEFT_JOB_WORDS];
  weft_status_record status;
  twin_counters counters;
  uint64_t cycles;
};

weft_status weft_twin_create(const weft_hardware *hardware, weft_bus bus, weft_twin **twin,
                             weft_error *error) {
  weft_geometry geometry;
  WEFT_TRY(weft_geometry_of(hardware, &geometry, error));
  if (geometry.subset_size != SLOT_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "the accelerator takes subsets of %d",
                     SLOT_BYTES);
  }
  *twin = malloc(sizeof **twin);
  if (*twin == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  **twin = (weft_twin){.hardware = *hardware, .geometry = geometry, .bus = bus};
  return WEFT_OK;
}

void weft_twin_free(weft_twin *twin) { free(twin); }

static uint32_t log2_of(uint32_t value) {
  uint32_t bits = 0;
  while (value >> bits > 1) {
    bits++;
  }
  return bits;
}

// WEFT_JOB_WORDS or more for any other register.
static uint32_t job_word(uint32_t offset) { return (offset - WEFT_REGISTER_JOB) / 4; }

static uint32_t read_register(void *context, uint32_t offset) {
  const weft_twin *twin = context;
  uint32_t word = 0;
  switch (offset) {
    case WEFT_REGISTER_ID:
      return WEFT_ACCELERATOR_ID;
    case WEFT_REGISTER_SIZES:
#define TO_LOG2(name, first, bits) .name = log2_of(twin->geometry.name),
      weft_pack_sizes(&(weft_sizes_record){WEFT_SIZES_FIELDS(TO_LOG2)}, &word);
      return word;
    case WEFT_REGISTER_STATUS:
      weft_pack_status(&twin->status, &word);
      return word;
    case WEFT_REGISTER_CYCLES:
      return (uint32_t)twin->cycles;
    case WEFT_REGISTER_MAC_CYCLES:
      return (uint32_t)twin->counters.mac_cycles;
    case WEFT_REGISTER_WEIGHT_BEATS:
      return (uint32_t)twin->counters.weight_beats;
    case WEFT_REGISTER_READ_BEATS:
      return (uint32_t)twin->counters.read_beats;
    case WEFT_REGISTER_WRITE_BEATS:
      return (uint32_t)twin->counters.write_beats;
    default:
      return job_word(offset) < WEFT_JOB_WORDS ? twin->job[job_word(offset)] : 0;
  }
}

static void control(weft_twin *twin, weft_control_record action) {
  if (action.acknowledge) {
    twin->status.done = 0;
  }
  if (!twin->status.busy && action.start) {
    twin->status = (weft_status_record){.busy = 1};
    twin->counters = (twin_counters){0};
    twin->cycles = 0;
  } else if (twin->status.busy && action.stop && twin->status.result == WEFT_RESULT_OK) {
    twin->status.result = WEFT_RESULT_ABORTED;
  }
}

static void write_register(void *context, uint32_t offset, uint32_t value) {
  weft_twin *twin = context;
  if (offset == WEFT_REGISTER_CONTROL) {
    control(twin, weft_unpack_control(&value));
  } else if (job_word(offset) < WEFT_JOB_WORDS && !twin->status.busy) {
    twin->job[job_word(offset)] = value;
  }
}

weft_device weft_twin_device(weft_twin *twin) {
  return (weft_device){read_register, write_register, twin};
}

weft_status_record weft_twin_status(const weft_twin *twin) { return twin->status; }

weft_status weft_twin_execute(weft_twin *twin, uint64_t *compute_cycles, weft_error *error) {
  *compute_cycles = 0;
  if (!twin->status.busy || twin->status.result != WEFT_RESULT_OK) {
    return WEFT_OK;
  }
  twin_job job = {.hardware = &twin->hardware,
                  .geometry = &twin->geometry,
                  .bus = twin->bus,
                  .registers = weft_unpack_job(twin->job)};
  const twin_result result = weft_twin_run(&job);
  if (result == WEFT_RESULT_OUT_OF_MEMORY) {
    twin->status.result = WEFT_RESULT_ABORTED;
    return WEFT_OUT_OF_MEMORY(error);
  }
  // A bus call may have let the caller write CONTROL.stop meanwhile.
  twin->status.result = twin->status.result != WEFT_RESULT_OK ? twin->status.result : result;
  twin->counters = job.counters;
  *compute_cycles = job.counters.compute_cycles;
  return WEFT_OK;
}

void weft_twin_complete(weft_twin *twin, uint64_t cycles) {
  twin->status.done |= twin->status.busy;
  twin->status.busy = 0;
  twin->cycles = cycles;
}
