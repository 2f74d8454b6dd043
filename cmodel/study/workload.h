// A job as amounts of work for the blocks that run side by side.
#ifndef WEFT_STUDY_WORKLOAD_H
#define WEFT_STUDY_WORKLOAD_H

#include "weft/cycles.h"
#include "weft/driver.h"

// The loads up to one that publishes.
typedef struct {
  double commands;      // that read; each waits for the memory's latency
  double words;         // read from the bus
  double pieces;        // cycles spent taking those words apart
  double other_cycles;  // spent filling, and between commands
} weft_tile_work;

// One COMPUTE, or the filling of the depthwise store, which has no MAC cycles.
typedef struct {
  double weight_words, list_words;  // read from the bus
  double streams;
  double pick_cycles;
  double entries;  // for the ring
  double mac_cycles;
  double replay_cycles;              // of those, the ones after the last entry has arrived
  double store_words, store_pieces;  // 0 if nothing is stored
  bool retire;
} weft_group_work;

typedef struct {
  weft_tile_work *tiles;
  weft_group_work *groups;
  size_t tile_count, group_count;
  uint32_t taps;  // TAP commands
} weft_workload;

// Also sets the bytes of `cost`. The caller frees both arrays, on failure too.
weft_status weft_workload_of(const weft_hardware *hardware, const weft_plan *plan,
                             const weft_profile *profile, weft_workload *workload,
                             weft_layer_cost *cost, weft_error *error);

// How long the work takes when the blocks wait for each other and share the memory.
double weft_workload_cycles(const weft_workload *workload, const weft_plan *plan,
                            const weft_memory_timing *memory);

#endif
