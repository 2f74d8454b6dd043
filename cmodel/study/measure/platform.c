// What a platform can decode, and how fast.
#include "weft/platform.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "weft/driver.h"

weft_status weft_platform_own(const weft_hardware *hardware, const weft_memory_timing *memory,
                              weft_platform *platform, weft_error *error) {
  *platform = (weft_platform){.memory = *memory,
                              .macs = hardware->macs,
                              .skips_empty_subsets = true,
                              .own = true,
                              .hardware = *hardware};
  snprintf(platform->name, sizeof platform->name, "%s", hardware->name);
  weft_geometry geometry;
  const weft_status status = weft_geometry_of(hardware, &geometry, error);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s with subsets of %u", hardware->name, hardware->subset_size);
  }
  return status;
}

double weft_platform_rate(const weft_platform *platform, const char *scheme) {
  for (size_t i = 0; i < platform->rate_count; i++) {
    if (strcasecmp(platform->rates[i].scheme, scheme) == 0) {
      return platform->rates[i].weights_per_cycle;
    }
  }
  return strcasecmp(scheme, "raw") == 0 ? INFINITY : 0;
}

uint32_t weft_platform_schemes(const weft_platform *platform) {
  uint32_t schemes = platform->own ? platform->hardware.schemes : 0;
  for (unsigned scheme = 0; scheme < WEFT_SCHEME_COUNT; scheme++) {
    if (weft_platform_rate(platform, weft_scheme_name(scheme)) > 0) {
      schemes |= WEFT_SCHEME_BIT(scheme);
    }
  }
  return schemes;
}

bool weft_platform_decodes(const weft_platform *platform, const weft_coder *coder) {
  const weft_codec *codec = &coder->codec;
  const bool schemes = codec->schemes != 0 && !(codec->schemes & ~weft_platform_schemes(platform));
  if (platform->own) {
    return schemes && codec->subset_size == platform->hardware.subset_size &&
           codec->header_bits == platform->hardware.header_bits;
  }
  return strcasecmp(coder->name, "auto") == 0 ? schemes
                                              : weft_platform_rate(platform, coder->name) > 0;
}

double weft_platform_bandwidth(const weft_platform *platform) {
  return fmin(platform->memory.bytes_per_cycle,
              platform->own ? (double)platform->hardware.bus_bytes : INFINITY);
}
