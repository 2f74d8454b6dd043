// A job as amounts of work for the blocks that run side by side.
#ifndef WEFT_STUDY_WORKLOAD_H
#define WEFT_STUDY_WORKLOAD_H

#include "study/fetch.h"
#include "weft/cycles.h"
#include "weft/driver.h"

typedef struct {
  double cycles;   // to put its pieces in the buffer
  uint32_t words;  // on the bus; 0 for a fill
  uint32_t runs;   // of adjacent bytes; each takes a cycle to request
  bool publish;
} weft_load_work;

// A command of the compute list. The TAPs count as one.
typedef struct {
  uint32_t list_words;  // of 32 bits
  uint32_t filters;     // 0 unless it is a COMPUTE
  uint32_t store_words, store_pieces;
  bool retire;
  size_t segments_end;  // one past the last segment that it makes or, if a COMPUTE, uses
  double taken_at;      // by the dispatcher; the timeline sets it
} weft_command_work;

// What the queues between the blocks hold. The words are those that the decoder has used up.
typedef enum { WEFT_WORDS, WEFT_ENTRIES, WEFT_FILTERS, WEFT_AMOUNTS } weft_amount;

// A short stretch of the weights' way from the bus to the MAC array.
typedef struct {
  double totals[WEFT_AMOUNTS];  // up to its end
  double bus_words;
  double pick_cycles, mac_cycles;
  double replay_cycles;     // the MAC cycles that cannot come before its last entry
  size_t maker, user;       // commands; the user is WEFT_NO_USER if it makes no entries
  double begin[2], end[2];  // of picking and of multiplying; the timeline sets them
} weft_segment;

#define WEFT_NO_USER SIZE_MAX

// An array that grows.
#define WEFT_ARRAY(type) \
  struct {               \
    type *items;         \
    size_t count, room;  \
  }

typedef struct {
  const weft_plan *plan;
  double latency;
  double word_cycles;  // of the memory
  uint32_t chunk;      // bus words that the model moves at once
  weft_decoder_timing decoder;
  WEFT_ARRAY(weft_load_work) loads;
  WEFT_ARRAY(weft_command_work) commands;
  WEFT_ARRAY(weft_segment) segments;
  uint64_t compute_list_words;
} weft_workload;

// Also sets the bytes of `cost`. The workload needs freeing after a failure too.
weft_status weft_workload_of(const weft_hardware *hardware, const weft_memory_timing *memory,
                             const weft_plan *plan, const weft_profile *profile,
                             weft_workload *workload, weft_layer_cost *cost, weft_error *error);
void weft_workload_free(weft_workload *workload);

// How long the work takes when the blocks wait for each other and share the memory.
double weft_workload_cycles(weft_workload *workload);

#endif
