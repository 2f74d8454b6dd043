// Exponents and mantissas by integer arithmetic, for tiers that have no instructions for them.
#ifndef WEFT_KERNELS_NEURAL_SIMD_BITS_H
#define WEFT_KERNELS_NEURAL_SIMD_BITS_H

#include "floats.h"

// A positive normal x is f_mantissa(x), from 1 up to 2, times 2 ^ f_exponent(x).
INLINE vf32 f_exponent(vf32 x) { return __builtin_convertvector(((vi32)x >> 23) - 127, vf32); }
INLINE vf32 f_mantissa(vf32 x) { return (vf32)(((vi32)x & 0x7fffff) | 0x3f800000); }

// x times 2 ^ whole, if x and the result are normal.
INLINE vf32 f_scale(vf32 x, vf32 whole) {
  // The sum has `whole` in its lowest bits.
  return (vf32)((vu32)x + ((vu32)(whole + 0x1.8p23f) << 23));
}

#endif
