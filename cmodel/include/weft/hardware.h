// The named hardware configurations and memories.
#ifndef WEFT_HARDWARE_H
#define WEFT_HARDWARE_H

#include <stdint.h>

#include "weft/status.h"

WEFT_BEGIN_DECLS

typedef struct {
  const char *name;
  uint32_t lanes;      // weights decoded per cycle
  uint32_t bus_bytes;  // AXI4 data width
  uint32_t macs;
  uint32_t buffer_bytes;  // the budget for all buffers together
  uint32_t subset_size, header_bits;
  uint32_t schemes;  // WEFT_SCHEME_BIT set
} weft_hardware;

// "small", "base" or "wide".
weft_status weft_hardware_named(const char *name, weft_hardware *hardware, weft_error *error);

// A memory as the accelerator's clock sees it.
typedef struct {
  const char *name;
  uint32_t latency;        // cycles from a read's address to its first data
  double bytes_per_cycle;  // reads and writes together; the bus may be narrower
  double picojoules_per_byte;
} weft_memory_timing;

// "sram", "flash" or "lpddr4".
weft_status weft_memory_named(const char *name, weft_memory_timing *timing, weft_error *error);

WEFT_END_DECLS

#endif
