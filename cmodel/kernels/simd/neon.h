// 64-bit NEON, with or without the dot product extension. portable.h gives each function's
// contract.
#ifndef WEFT_KERNELS_SIMD_NEON_H
#define WEFT_KERNELS_SIMD_NEON_H

#include <arm_neon.h>

#define VECTOR_BYTES 16
#define ACCUMULATORS 24
#define QUICK_PLANES 0
#define BYTE_SHUFFLES 1

#include "simd/vector.h"

#ifdef __ARM_FEATURE_DOTPROD
#define TIER(name) weft_neondot_##name
#define TIER_NAME "neondot"
#define INPUT_OFFSET 128
typedef int8_t dot_element;

INLINE vu32 v_dot(vu32 sums, vu8 inputs, vu8 weights) {
  return (vu32)vdotq_s32((int32x4_t)sums, (int8x16_t)inputs, (int8x16_t)weights);
}
#else
#define TIER(name) weft_neon_##name
#define TIER_NAME "neon"
#define INPUT_OFFSET 0
typedef int16_t dot_element;

// 255 times -128 fits 16 bits.
INLINE vu32 v_dot(vu32 sums, vu8 inputs, vu8 weights) {
  return (vu32)vpadalq_s16((int32x4_t)sums, (int16x8_t)((vi16)inputs * (vi16)weights));
}
#endif

INLINE vu8 v_narrow(const vi32 zipped[4], int16_t offset) {
  int16x8_t halves[2];
  UNROLLED for (size_t i = 0; i < 2; i++) {
    halves[i] = vqaddq_s16(
        vqmovn_high_s32(vqmovn_s32((int32x4_t)zipped[2 * i]), (int32x4_t)zipped[2 * i + 1]),
        vdupq_n_s16(offset));
  }
  return (vu8)vqmovun_high_s16(vqmovun_s16(halves[0]), halves[1]);
}

INLINE vu8 v_min(vu8 a, vu8 b) { return (vu8)vminq_u8((uint8x16_t)a, (uint8x16_t)b); }
INLINE vu8 v_max(vu8 a, vu8 b) { return (vu8)vmaxq_u8((uint8x16_t)a, (uint8x16_t)b); }

INLINE vu64 v_multiply_low(vu64 a, vu64 b) {
  return (vu64)vmull_s32(vmovn_s64((int64x2_t)a), vmovn_s64((int64x2_t)b));
}

INLINE bool v_any_negative(vi32 x) { return vminvq_s32((int32x4_t)x) < 0; }

INLINE vu8 v_look_up_16(vu8 table, vu8 indices) {
  return (vu8)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)indices);
}

INLINE vu8 v_load_16s(const uint8_t *const *sources) { return v_load(sources[0]); }

#include "simd/short.h"

#endif
