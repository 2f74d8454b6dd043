// The state of one job in the twin. The commands' meaning is in docs/accelerator.md.
#ifndef WEFT_TWIN_JOB_H
#define WEFT_TWIN_JOB_H

#include "weft/twin.h"

enum { SLOT_BYTES = 8 };

// Not a result that hardware has: the twin could not allocate.
enum { WEFT_RESULT_OUT_OF_MEMORY = 15 };

// A weft_result or a weft_stream_status.
typedef uint32_t twin_result;

#define TWIN_TRY(call)                      \
  do {                                      \
    const twin_result try_result_ = (call); \
    if (try_result_ != WEFT_RESULT_OK) {    \
      return try_result_;                   \
    }                                       \
  } while (0)

typedef struct {
  uint64_t mac_cycles, compute_cycles, weight_beats, read_beats, write_beats;
} twin_counters;

typedef struct {
  uint32_t *words;
  size_t count, next;
} twin_list;

// A non-empty subset of a filter, or the mark after its last.
typedef struct {
  int8_t deltas[SLOT_BYTES];
  uint32_t offset;
  bool ends_filter;
} twin_subset;

// The filters that are made and not yet used.
typedef struct {
  twin_subset *subsets;
  size_t first, end, capacity;
  size_t count;
} twin_filters;

typedef struct {
  const weft_hardware *hardware;
  const weft_geometry *geometry;
  weft_bus bus;
  weft_job_record registers;
  twin_counters counters;

  twin_list loads;
  uint32_t tiles;    // published and not retired
  uint8_t *buffer;   // the activation buffer, unsigned
  int32_t *sums;     // suspended: a block for each filter of a group
  uint8_t *results;  // of a COMPUTE: a group for each pixel

  uint32_t taps[WEFT_MAX_TAPS];
  int8_t *store;  // depthwise weights
  size_t stored;  // subsets in it
  twin_filters filters;
} twin_job;

// Runs both lists with the members up to `registers` set and the rest zeroed.
twin_result weft_twin_run(twin_job *job);

// Bus words that hold any of these bytes.
uint64_t weft_twin_beats(const twin_job *job, uint32_t address, uint32_t bytes);
bool weft_twin_read(twin_job *job, uint32_t address, void *bytes, uint32_t count);

// filters.c
twin_result weft_twin_stream(twin_job *job, weft_stream_record command, weft_descriptor stream);
twin_result weft_twin_depthwise(twin_job *job, weft_depthwise_record command);

// tiles.c
// Runs the load list's next command.
twin_result weft_twin_load(twin_job *job);
// `words` is a COMPUTE and its FILTER records. Its tile is published and its filters are made.
twin_result weft_twin_compute(twin_job *job, const uint32_t *words);

#endif
