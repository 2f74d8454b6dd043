// STREAM and DEPTHWISE: the commands that make filters.
#include "graph/memory.h"
#include "twin/job.h"

static twin_result append(twin_filters *filters, twin_subset subset) {
  if (filters->end == filters->capacity) {
    const size_t capacity = 2 * filters->capacity + 1024;
    twin_subset *grown = realloc(filters->subsets, capacity * sizeof *grown);
    if (grown == NULL) {
      return WEFT_RESULT_OUT_OF_MEMORY;
    }
    filters->subsets = grown;
    filters->capacity = capacity;
  }
  filters->subsets[filters->end++] = subset;
  filters->count += subset.ends_filter;
  return WEFT_RESULT_OK;
}

static twin_result add_subset(twin_job *job, const int8_t *deltas, uint32_t tap, uint32_t plane) {
  if (weft_subset_empty(deltas, SLOT_BYTES)) {
    return WEFT_RESULT_OK;
  }
  twin_subset subset = {.offset = job->taps[tap % WEFT_MAX_TAPS] + plane * job->registers.plane};
  memcpy(subset.deltas, deltas, SLOT_BYTES);
  return append(&job->filters, subset);
}

static twin_result end_filter(twin_job *job) {
  return append(&job->filters, (twin_subset){.ends_filter = true});
}

static int8_t *stored_subset(const twin_job *job, size_t index) {
  return job->store + index % weft_kept_subsets(job->geometry) * SLOT_BYTES;
}

static bool decodable(const weft_hardware *hardware, const weft_descriptor *stream) {
  return weft_descriptor_legal(stream) &&
         (hardware->schemes & WEFT_SCHEME_BIT(stream->scheme)) != 0 &&
         1U << stream->subset_log2 == SLOT_BYTES &&
         (stream->scheme != WEFT_SCHEME_HEADER_BODY ||
          weft_header_bits(stream) == hardware->header_bits);
}

// Gathers the regions in `bytes`, back to back.
static twin_result fetch(twin_job *job, weft_descriptor stream, uint8_t *bytes, int8_t *deltas) {
  uint32_t size = 0;
  for (unsigned r = 0; r < stream.region_count; r++) {
    weft_region *region = &stream.regions[r];
    job->counters.weight_beats += weft_twin_beats(job, region->address, region->bytes);
    if (!weft_twin_read(job, region->address, bytes + size, region->bytes)) {
      return WEFT_STREAM_BUS_ERROR;
    }
    region->address = size;
    size += region->bytes;
  }
  return weft_decode(&stream, (weft_memory){bytes, size, 0}, deltas);
}

static twin_result take_subsets(twin_job *job, weft_stream_record command, const int8_t *deltas,
                                uint32_t subsets) {
  const uint64_t wanted = (uint64_t)command.filters * command.taps * command.subsets;
  if (wanted == 0 || command.skip + wanted > subsets) {
    return WEFT_RESULT_BAD_COMMAND;
  }
  deltas += (size_t)command.skip * SLOT_BYTES;
  if (command.keep) {
    job->stored = command.rewind ? 0 : job->stored;
    for (size_t s = 0; s < wanted; s++) {
      memcpy(stored_subset(job, job->stored++), deltas + s * SLOT_BYTES, SLOT_BYTES);
    }
    return WEFT_RESULT_OK;
  }
  for (uint32_t f = 0; f < command.filters; f++) {
    for (uint32_t s = 0; s < command.taps * command.subsets; s++, deltas += SLOT_BYTES) {
      TWIN_TRY(add_subset(job, deltas, s / command.subsets, s % command.subsets));
    }
    TWIN_TRY(end_filter(job));
  }
  return WEFT_RESULT_OK;
}

twin_result weft_twin_stream(twin_job *job, weft_stream_record command, weft_descriptor stream) {
  if (!decodable(job->hardware, &stream)) {
    return WEFT_STREAM_BAD_DESCRIPTOR;
  }
  uint8_t *bytes = weft_allocate(weft_region_bytes(&stream), 1);
  int8_t *deltas = weft_allocate(weft_descriptor_positions(&stream), 1);
  twin_result result =
      bytes && deltas ? fetch(job, stream, bytes, deltas) : WEFT_RESULT_OUT_OF_MEMORY;
  if (result == WEFT_RESULT_OK) {
    result = take_subsets(job, command, deltas, stream.subsets);
  }
  free(bytes);
  free(deltas);
  return result;
}

twin_result weft_twin_depthwise(twin_job *job, weft_depthwise_record command) {
  if (command.taps == 0 || command.filters == 0 || command.run == 0) {
    return WEFT_RESULT_BAD_COMMAND;
  }
  for (uint32_t f = 0; f < command.filters; f++) {
    const uint32_t channel = f < command.first_run ? 0 : 1 + (f - command.first_run) / command.run;
    for (uint32_t tap = 0; tap < command.taps; tap++) {
      int8_t deltas[SLOT_BYTES] = {0};
      deltas[channel % SLOT_BYTES] =
          stored_subset(job, command.first + tap * command.step + f / SLOT_BYTES)[f % SLOT_BYTES];
      TWIN_TRY(add_subset(job, deltas, tap, channel / SLOT_BYTES));
    }
    TWIN_TRY(end_filter(job));
  }
  return WEFT_RESULT_OK;
}
