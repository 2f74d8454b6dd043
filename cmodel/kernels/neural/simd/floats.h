// Float vectors, and what the compiler does well with them on any processor.
//
// A tier's header defines VECTOR_BYTES, REGISTERS and EACH_LANE, includes this one, and adds the
// rest: portable.h and quad.h give each function's contract.
#ifndef WEFT_KERNELS_NEURAL_SIMD_FLOATS_H
#define WEFT_KERNELS_NEURAL_SIMD_FLOATS_H

#include "kernels/simd/vector.h"

INLINE vf32 f_load(const float *from) {
  typedef vf32 unaligned __attribute__((aligned(4)));
  return *(const unaligned *)from;
}

INLINE void f_store(float *to, vf32 v) {
  typedef vf32 unaligned __attribute__((aligned(4)));
  *(unaligned *)to = v;
}

// Subtracting 0 keeps the sign of a zero, so it compiles to nothing.
INLINE vf32 f_set(float value) { return value - (vf32){0}; }

// Keeps a loaded vector in a register: GCC would load it again for every use.
INLINE vf32 f_held(vf32 v) {
#ifdef __x86_64__
  __asm__("" : "+v"(v));
#endif
  return v;
}

// `yes` in the lanes where a comparison holds, else `no`.
INLINE vf32 f_select(vi32 holds, vf32 yes, vf32 no) {
  return (vf32)((holds & (vi32)yes) | (~holds & (vi32)no));
}

// Lane i of each result is lane INDEX(i) of a and b laid end to end. A quad is four lanes.
#define SHUFFLE(a, b, INDEX) __builtin_shufflevector(a, b, EACH_LANE(INDEX))
#define SAME(i) (i)
#define NEXT(i) ((i) + 1)
#define EVEN(i) (2 * (i))
#define ODD(i) (2 * (i) + 1)
#define EVEN_QUADS(i) ((i) / 4 * 8 + (i) % 4)
#define ODD_QUADS(i) (EVEN_QUADS(i) + 4)
#define EVEN_IN_QUADS(i) ((i) / 4 * 4 + (i) % 2 * 2 + (i) % 4 / 2 * LANES)
#define ODD_IN_QUADS(i) (EVEN_IN_QUADS(i) + 1)
#define PAIRS_IN_ORDER(i) ((i) % (LANES / 2) / 2 * 4 + (i) / (LANES / 2) * 2 + (i) % 2)
#define ZIP_QUADS_LOW(i) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * LANES)
#define ZIP_QUADS_HIGH(i) (ZIP_QUADS_LOW(i) + 2)

INLINE void f_transpose(vf32 v[LANES]) {
  UNROLLED for (size_t i = 0; i < LANES; i += 4) {
    UNROLLED for (size_t round = 0; round < 2; round++) {
      const vf32 a = v[i], b = v[i + 1], c = v[i + 2], d = v[i + 3];
      v[i] = SHUFFLE(a, c, ZIP_QUADS_LOW);
      v[i + 1] = SHUFFLE(a, c, ZIP_QUADS_HIGH);
      v[i + 2] = SHUFFLE(b, d, ZIP_QUADS_LOW);
      v[i + 3] = SHUFFLE(b, d, ZIP_QUADS_HIGH);
    }
  }
  UNROLLED for (int round = 0; round < LANES / 8; round++) {
    vf32 next[LANES];
    UNROLLED for (size_t i = 0; i < LANES / 2; i++) {
      next[i] = SHUFFLE(v[EVEN_QUADS(i)], v[ODD_QUADS(i)], EVEN_QUADS);
      next[i + LANES / 2] = SHUFFLE(v[EVEN_QUADS(i)], v[ODD_QUADS(i)], ODD_QUADS);
    }
    UNROLLED for (size_t i = 0; i < LANES; i++) { v[i] = next[i]; }
  }
}

// Lane i of the result is the sum of the lanes of v[i], for i below `count`. Overwrites v.
INLINE vf32 f_sums(vf32 *v, size_t count) {
  UNROLLED for (int round = 0; round < __builtin_ctz(LANES); round++) {
    UNROLLED for (size_t i = 0; i < LANES / 2; i++) {
      if (2 * i < count) {
        const vf32 a = v[2 * i], b = v[2 * i + 1 < count ? 2 * i + 1 : 2 * i];
        v[i] = SHUFFLE(a, b, EVEN) + SHUFFLE(a, b, ODD);
      }
    }
    count = (count + 1) / 2;
  }
  return v[0];
}

#endif
