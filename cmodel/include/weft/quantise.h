// Float weights to integers (docs/weights.md, "Quantisation").
#ifndef WEFT_QUANTISE_H
#define WEFT_QUANTISE_H

#include "weft/weights.h"

WEFT_BEGIN_DECLS

// What shares a scale.
typedef enum {
  WEFT_PER_CHANNEL,  // a filter
  WEFT_PER_TENSOR,
  WEFT_PER_BLOCK,  // a run of a filter's weights; a whole filter in a depthwise tensor
} weft_granularity;

// "channel", "tensor" or "block".
const char *weft_granularity_name(weft_granularity granularity);

typedef struct {
  uint32_t bits;  // 2 to 8
  weft_granularity per;
  uint32_t block;  // weights in a block, at least 2
} weft_quantisation;

static inline weft_quantisation weft_quantisation_default(void) {
  const weft_quantisation quantisation = {8, WEFT_PER_CHANNEL, 32};
  return quantisation;
}

weft_status weft_quantisation_check(const weft_quantisation *quantisation, weft_error *error);

// Fills int8 `weights`, fresh from weft_weights_init(), from rows * columns `reals` in stream
// order. It is symmetric: scale = largest magnitude / (2^(bits - 1) - 1), or 1 if all are 0, and
// value = real / scale, rounded to even. Every machine gives the same integers. Fails on NaN and
// infinity.
weft_status weft_quantise(const float *reals, const weft_quantisation *quantisation,
                          weft_weights *weights, weft_error *error);

WEFT_END_DECLS

#endif
