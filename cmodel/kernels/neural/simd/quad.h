// Vectors of four lanes without masked loads and stores, which the portable and NEON tiers share.
#ifndef WEFT_KERNELS_NEURAL_SIMD_QUAD_H
#define WEFT_KERNELS_NEURAL_SIMD_QUAD_H

#define VECTOR_BYTES 16
#define EACH_LANE(f) f(0), f(1), f(2), f(3)

#include "bits.h"

// A set of lanes. Memory under the others is not touched, and need not exist.
typedef struct {
  int first, end;
} f_mask;

// The lanes from `first` up to `end`, which may lie outside the vector.
INLINE f_mask f_span(int first, int end) {
  return (f_mask){first > 0 ? first : 0, end < LANES ? end : LANES};
}

// `count` is at most LANES.
INLINE f_mask f_first(size_t count) { return (f_mask){0, (int)count}; }

// The other lanes come from `rest`.
static inline vf32 f_load_over(const float *from, f_mask mask, vf32 rest) {
  if (mask.end - mask.first == LANES) {
    return f_load(from);
  }
  UNROLLED for (int i = 0; i < LANES; i++) {
    if (i >= mask.first && i < mask.end) {
      rest[i] = from[i];
    }
  }
  return rest;
}

// The other lanes are 0.
INLINE vf32 f_load_masked(const float *from, f_mask mask) {
  return f_load_over(from, mask, f_set(0));
}

static inline void f_store_masked(float *to, f_mask mask, vf32 v) {
  if (mask.end - mask.first == LANES) {
    f_store(to, v);
    return;
  }
  UNROLLED for (int i = 0; i < LANES; i++) {
    if (i >= mask.first && i < mask.end) {
      to[i] = v[i];
    }
  }
}

// LANES bytes, one in each lane.
INLINE vi32 f_load_bytes(const uint8_t *from) { return (vi32){from[0], from[1], from[2], from[3]}; }

INLINE float f_sum(vf32 v) { return (v[0] + v[2]) + (v[1] + v[3]); }

INLINE vu32 f_max_unsigned(vu32 a, vu32 b) { return (vu32)f_select(a > b, (vf32)a, (vf32)b); }

// Whether any lane of a exceeds that of b.
INLINE bool f_any_above(vu32 a, vu32 b) {
  const vu64 above = (vu64)(a > b);
  return (above[0] | above[1]) != 0;
}

#endif
