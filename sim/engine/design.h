// One Verilated build of the module weft_accelerator, as C sees it. weft_add_accelerator_design()
// in sim/engine/CMakeLists.txt makes one.
#ifndef WEFT_SIM_ENGINE_DESIGN_H
#define WEFT_SIM_ENGINE_DESIGN_H

#include "bench/axi_memory.h"
#include "bench/scoreboard.h"

WEFT_BEGIN_DECLS

// Whatever answers the design's AXI4 port, in the manner of axi_memory.h.
typedef struct {
  const weft_axi_slave *outputs;
  void (*step)(void *context, const weft_axi_master *master);
  void *context;
} weft_axi_port;

// What surrounds the design.
typedef struct {
  weft_axi_port port;
  weft_axi_memory *memory;      // behind the port, unless the bench was attached to another
  weft_scoreboard *scoreboard;  // of the fetch core's output; NULL checks nothing
  bool reset, psel, penable, pwrite;
  uint8_t paddr;
  uint32_t pwdata;
  uint32_t prdata;  // these two are the design's outputs after the last edge
  bool irq;
  uint64_t cycle;  // edges since the first reset
} weft_accelerator_wiring;

typedef struct {
  // Leaves the instance just out of reset. `waves` may be NULL.
  weft_status (*create)(uint64_t seed, const char *waves, void **instance, weft_error *error);
  void (*destroy)(void *instance);
  // Runs `cycles` cycles, or fewer if the interrupt is high after one. Fails if a check does.
  weft_status (*run)(void *instance, weft_accelerator_wiring *wiring, uint64_t cycles,
                     weft_error *error);
} weft_accelerator_design;

extern const weft_accelerator_design weft_accelerator_small, weft_accelerator_base,
    weft_accelerator_wide;

WEFT_END_DECLS

#endif
