#include "calibrate/spread.h"

#include <math.h>
#include <string.h>

enum { BIN_SHIFT = 19, NEGATIVE = WEFT_SPREAD_BINS / 2 };

bool weft_spread_add(weft_spread *spread, const float *values, size_t count) {
  // Floats of one sign are ordered as their bits are, and positive ones come first without a sign.
  int32_t highest = 0;
  uint32_t lowest = UINT32_C(1) << 31;
  for (size_t i = 0; i < count; i++) {
    uint32_t bits;
    memcpy(&bits, &values[i], sizeof bits);
    spread->counts[bits >> BIN_SHIFT]++;
    highest = (int32_t)bits > highest ? (int32_t)bits : highest;
    lowest = bits > lowest ? bits : lowest;
  }
  weft_clamp seen;
  memcpy(&seen.low, &lowest, sizeof lowest);
  memcpy(&seen.high, &highest, sizeof highest);
  spread->total += count;
  spread->extremes =
      (weft_clamp){fminf(spread->extremes.low, seen.low), fmaxf(spread->extremes.high, seen.high)};
  return isfinite(seen.low) && isfinite(seen.high);
}

// The magnitude that at most `allowed` of one sign's values exceed.
static float edge(const uint64_t *counts, double allowed) {
  uint32_t bins = NEGATIVE;
  for (uint64_t beyond = 0; bins > 0 && (double)(beyond + counts[bins - 1]) <= allowed; bins--) {
    beyond += counts[bins - 1];
  }
  const uint32_t bits = bins << BIN_SHIFT;
  float magnitude;
  memcpy(&magnitude, &bits, sizeof bits);
  return magnitude;
}

weft_clamp weft_spread_range(const weft_spread *spread, double clipped) {
  const double allowed = clipped * (double)spread->total;
  return (weft_clamp){fmaxf(spread->extremes.low, -edge(spread->counts + NEGATIVE, allowed)),
                      fminf(spread->extremes.high, edge(spread->counts, allowed))};
}
