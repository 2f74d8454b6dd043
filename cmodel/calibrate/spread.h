// How the values of a float tensor are spread.
#ifndef WEFT_CALIBRATE_SPREAD_H
#define WEFT_CALIBRATE_SPREAD_H

#include "weft/operators.h"

// A bin is a float's sign, exponent and first four fraction bits, so no range is needed beforehand.
enum { WEFT_SPREAD_BINS = 1 << 13 };

// Starts zeroed.
typedef struct {
  weft_clamp extremes;
  uint64_t total, counts[WEFT_SPREAD_BINS];
} weft_spread;

// False if a value is NaN or infinite.
bool weft_spread_add(weft_spread *spread, const float *values, size_t count);

// The range that leaves out at most the fraction `clipped` of the values at each end.
weft_clamp weft_spread_range(const weft_spread *spread, double clipped);

#endif
