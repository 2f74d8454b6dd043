// One Verilated build of the module weft_fetch, as C sees it. weft_add_fetch_design() in
// sim/fetch/CMakeLists.txt makes one.
#ifndef WEFT_SIM_FETCH_DESIGN_H
#define WEFT_SIM_FETCH_DESIGN_H

#include "bench/axi_memory.h"
#include "bench/scoreboard.h"

WEFT_BEGIN_DECLS

typedef struct {
  bool psel, penable, pwrite, tready;
  uint8_t paddr;
  uint32_t pwdata;
  const weft_axi_slave *axi;
  bool reset;
} weft_fetch_inputs;

typedef struct {
  bool pready, pslverr, irq, tvalid;
  uint32_t prdata;
  weft_beat beat;  // its deltas last until the edge
  weft_axi_master axi;
} weft_fetch_outputs;

typedef struct {
  // Leaves the instance just out of reset. `waves` may be NULL.
  weft_status (*create)(uint64_t seed, const char *waves, void **instance, weft_error *error);
  void (*destroy)(void *instance);
  // The two halves of a cycle. The edge fails if an assertion does.
  void (*settle)(void *instance, const weft_fetch_inputs *inputs, weft_fetch_outputs *outputs);
  weft_status (*edge)(void *instance, weft_error *error);
} weft_fetch_design;

extern const weft_fetch_design weft_fetch_small, weft_fetch_base, weft_fetch_wide;

WEFT_END_DECLS

#endif
