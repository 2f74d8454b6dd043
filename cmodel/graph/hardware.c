#include "weft/hardware.h"

#include <string.h>

#include "weft/stream.h"

static const weft_hardware CONFIGURATIONS[] = {
    {"small", 8, 8, 64, 32 << 10, 8, 3, WEFT_ALL_SCHEMES},
    {"base", 32, 32, 256, 128 << 10, 8, 3, WEFT_ALL_SCHEMES},
    {"wide", 128, 64, 1024, 512 << 10, 8, 3, WEFT_ALL_SCHEMES},
};

// At 500 MHz. docs/memories.md gives each figure's source.
static const weft_memory_timing MEMORIES[] = {
    {"sram", 32, 64, 1.6},
    {"flash", 64, 1, 2900},
    {"lpddr4", 52, 9.6, 64},
};

weft_status weft_hardware_named(const char *name, weft_hardware *hardware, weft_error *error) {
  for (size_t i = 0; i < sizeof CONFIGURATIONS / sizeof *CONFIGURATIONS; i++) {
    if (strcmp(name, CONFIGURATIONS[i].name) == 0) {
      *hardware = CONFIGURATIONS[i];
      return WEFT_OK;
    }
  }
  return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                   "unknown configuration '%s': choose small, base or wide", name);
}

weft_status weft_memory_named(const char *name, weft_memory_timing *timing, weft_error *error) {
  for (size_t i = 0; i < sizeof MEMORIES / sizeof *MEMORIES; i++) {
    if (strcmp(name, MEMORIES[i].name) == 0) {
      *timing = MEMORIES[i];
      return WEFT_OK;
    }
  }
  return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "unknown memory '%s': choose sram, flash or lpddr4",
                   name);
}
