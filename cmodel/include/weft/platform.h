// An accelerator and its memory: weft's own, or one that a user describes (docs/measuring.md,
// "Your own hardware").
#ifndef WEFT_PLATFORM_H
#define WEFT_PLATFORM_H

#include "weft/coders.h"
#include "weft/hardware.h"

WEFT_BEGIN_DECLS

typedef struct {
  char scheme[WEFT_CODER_NAME_BYTES];
  double weights_per_cycle;
} weft_decode_rate;

typedef struct {
  char name[64];
  weft_memory_timing memory;
  uint32_t macs;
  bool skips_empty_subsets;

  bool own;  // weft's accelerator, which `hardware` describes
  weft_hardware hardware;

  // The rest is for other accelerators.
  double clock_mhz;
  uint32_t weight_buffer_bytes, activation_buffer_bytes, burst_bytes, batch;
  bool output_stationary;
  weft_decode_rate rates[WEFT_MAX_CODERS];
  size_t rate_count;
} weft_platform;

// Fails if the figures make no machine.
weft_status weft_platform_own(const weft_hardware *hardware, const weft_memory_timing *memory,
                              weft_platform *platform, weft_error *error);

// Reads a JSON description, whose decode rates may name built-in schemes and those of `users`.
// Messages start with the path.
weft_status weft_platform_read(const char *path, const weft_coders *users, weft_platform *platform,
                               weft_error *error);

// Those of weft's schemes that it decodes, as a WEFT_SCHEME_BIT set. Raw is always among them.
uint32_t weft_platform_schemes(const weft_platform *platform);

// Weights a cycle: 0 if it has no decoder for the scheme, infinite for raw unless it has a rate.
double weft_platform_rate(const weft_platform *platform, const char *scheme);

bool weft_platform_decodes(const weft_platform *platform, const weft_coder *coder);

// The memory's bytes per cycle, or the bus's if that is less.
double weft_platform_bandwidth(const weft_platform *platform);

WEFT_END_DECLS

#endif
