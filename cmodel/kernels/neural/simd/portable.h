// Any processor, through the vector types of GCC and Clang.
#ifndef WEFT_KERNELS_NEURAL_SIMD_PORTABLE_H
#define WEFT_KERNELS_NEURAL_SIMD_PORTABLE_H

#include <math.h>

#define TIER weft_neural_portable
#define TIER_NAME "portable"
#define REGISTERS 16

#include "quad.h"

// a * b + c, rounded once or twice.
INLINE vf32 f_fma(vf32 a, vf32 b, vf32 c) { return a * b + c; }

// Either of them, if one is NaN.
INLINE vf32 f_max(vf32 a, vf32 b) { return f_select(a > b, a, b); }

INLINE vf32 f_where_positive(vf32 x, vf32 yes, vf32 no) { return f_select(x > 0, yes, no); }

// For magnitudes below 2 ^ 22.
INLINE vf32 f_floor(vf32 x) {
  const vf32 nearest = (x + 0x1.8p23f) - 0x1.8p23f;
  return f_select(nearest > x, nearest - 1, nearest);
}

// 1 / sqrt(x) to 11 bits or more.
INLINE vf32 f_inverse_root(vf32 x) {
  return 1 / (vf32){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

#endif
