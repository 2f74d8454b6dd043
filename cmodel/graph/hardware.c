#include "weft/hardware.h"

#include <ctype.h>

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

// C11 has no strcasecmp().
static bool is_named(const char *text, const char *name) {
  for (; *name != '\0' && tolower((unsigned char)*text) == *name; text++, name++) {
  }
  return *text == '\0' && *name == '\0';
}

weft_status weft_hardware_named(const char *name, weft_hardware *hardware, weft_error *error) {
  for (size_t i = 0; i < sizeof CONFIGURATIONS / sizeof *CONFIGURATIONS; i++) {
    if (is_named(name, CONFIGURATIONS[i].name)) {
      *hardware = CONFIGURATIONS[i];
      return WEFT_OK;
    }
  }
  return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                   "unknown configuration '%s': choose small, base or wide", name);
}

weft_status weft_memory_named(const char *name, weft_memory_timing *timing, weft_error *error) {
  for (size_t i = 0; i < sizeof MEMORIES / sizeof *MEMORIES; i++) {
    if (is_named(name, MEMORIES[i].name)) {
      *timing = MEMORIES[i];
      return WEFT_OK;
    }
  }
  return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "unknown memory '%s': choose sram, flash or lpddr4",
                   name);
}
