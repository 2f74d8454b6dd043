// Quantising a tensor whose floats are never all in memory at once.
#ifndef WEFT_FORMATS_SOURCE_BANDS_H
#define WEFT_FORMATS_SOURCE_BANDS_H

#include "weft/quantise.h"

// A matrix that is read `rows` rows at a time. A depthwise tensor is a single band.
typedef struct {
  // The `count` rows from `first`, valid until the next call.
  const float *(*read)(void *context, size_t first, size_t count);
  void *context;
  size_t rows;
} source_bands;

// As weft_quantise().
weft_status source_quantise(source_bands bands, const weft_quantisation *quantisation,
                            weft_weights *weights, weft_error *error);

// Fails if one of the tensor's `reals` is NaN or infinite.
weft_status source_check_finite(const float *reals, size_t count, const char *name,
                                weft_error *error);

#endif
