// A functional twin of the accelerator: the same registers and command lists, in plain C, without
// cycles (docs/systemc.md). For virtual platforms and for developing firmware.
#ifndef WEFT_TWIN_H
#define WEFT_TWIN_H

#include "weft/driver.h"

WEFT_BEGIN_DECLS

// The twin's view of memory. Each call returns false for a bus error.
typedef struct {
  bool (*read)(void *context, uint32_t address, uint8_t *bytes, uint32_t count);
  bool (*write)(void *context, uint32_t address, const uint8_t *bytes, uint32_t count);
  void *context;
} weft_bus;

typedef struct weft_twin weft_twin;

// `hardware` may have any figures that weft_geometry_of() accepts.
weft_status weft_twin_create(const weft_hardware *hardware, weft_bus bus, weft_twin **twin,
                             weft_error *error);
void weft_twin_free(weft_twin *twin);

// Its registers. CONTROL.start only makes it busy; a job then takes the two calls below.
weft_device weft_twin_device(weft_twin *twin);
weft_status_record weft_twin_status(const weft_twin *twin);

// Carries out the job of a busy twin, which stays busy. `compute_cycles` receives the cycles that
// the MAC array would need if it never waited. A job that faults is no failure; running out of
// memory is.
weft_status weft_twin_execute(weft_twin *twin, uint64_t *compute_cycles, weft_error *error);

// Ends the job and raises `done`. `cycles` goes to the CYCLES register.
void weft_twin_complete(weft_twin *twin, uint64_t cycles);

WEFT_END_DECLS

#endif
