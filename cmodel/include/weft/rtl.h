// The RTL engine: the Verilated design on a bench with a memory model and a scoreboard.
#ifndef WEFT_RTL_H
#define WEFT_RTL_H

#include "weft/engine.h"
#include "weft/hardware.h"

WEFT_BEGIN_DECLS

typedef struct {
  weft_hardware hardware;  // one of the named configurations
  weft_memory_timing memory;
  uint32_t stall_percent;  // chance that a bus channel stalls in a cycle
  uint64_t seed;           // of the stalls and the registers' initial values
  const char *waves;       // path of an FST file to write, or NULL
} weft_rtl_options;

// What the last run of a layer cost. Bytes are what crossed the simulated bus.
typedef struct {
  bool on_rtl;  // if false the host computed the layer, and the rest is 0
  uint64_t cycles;
  uint64_t weight_bytes;      // streams and their descriptors
  uint64_t raw_weight_bytes;  // what the same hardware fetches if the weights are raw
  uint64_t other_read_bytes;  // activations, filter tables and commands
  uint64_t written_bytes;
} weft_layer_cost;

// Running a layer fails with WEFT_ERR_MISMATCH if the design breaks a bus rule, hangs, or decodes a
// weight that differs from the golden decoder's. The message names the layer, the weight's index,
// both values and the cycle.
weft_status weft_rtl_create(const weft_graph *graph, const weft_image *image,
                            const weft_rtl_options *options, weft_engine **engine,
                            weft_error *error);

weft_layer_cost weft_rtl_cost(const weft_engine *engine, size_t layer);

WEFT_END_DECLS

#endif
