// AVX-512 F, BW, DQ and VL. portable.h, quad.h and bits.h give each function's contract.
#ifndef WEFT_KERNELS_NEURAL_SIMD_AVX512_H
#define WEFT_KERNELS_NEURAL_SIMD_AVX512_H

#include <immintrin.h>

#define TIER weft_neural_avx512
#define TIER_NAME "avx512"
#define VECTOR_BYTES 64
#define REGISTERS 32
#define EACH_LANE(f)                                                                             \
  f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
      f(15)

#include "floats.h"

typedef __mmask16 f_mask;

INLINE f_mask f_span(int first, int end) {
  const vi32 lane = {EACH_LANE(SAME)};
  return _mm512_mask_cmplt_epi32_mask(
      _mm512_cmpge_epi32_mask((__m512i)lane, _mm512_set1_epi32(first)), (__m512i)lane,
      _mm512_set1_epi32(end));
}

INLINE f_mask f_first(size_t count) { return (f_mask)_bzhi_u32(~0u, (unsigned)count); }

INLINE vf32 f_load_masked(const float *from, f_mask mask) {
  return _mm512_maskz_loadu_ps(mask, from);
}

INLINE vf32 f_load_over(const float *from, f_mask mask, vf32 rest) {
  return _mm512_mask_loadu_ps(rest, mask, from);
}

INLINE void f_store_masked(float *to, f_mask mask, vf32 v) { _mm512_mask_storeu_ps(to, mask, v); }

INLINE vi32 f_load_bytes(const uint8_t *from) {
  return (vi32)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}

INLINE float f_sum(vf32 v) { return _mm512_reduce_add_ps(v); }

INLINE vu32 f_max_unsigned(vu32 a, vu32 b) {
  return (vu32)_mm512_max_epu32((__m512i)a, (__m512i)b);
}

INLINE bool f_any_above(vu32 a, vu32 b) {
  return _mm512_cmpgt_epu32_mask((__m512i)a, (__m512i)b) != 0;
}

INLINE vf32 f_fma(vf32 a, vf32 b, vf32 c) { return _mm512_fmadd_ps(a, b, c); }
INLINE vf32 f_max(vf32 a, vf32 b) { return _mm512_max_ps(a, b); }
INLINE vf32 f_floor(vf32 x) { return _mm512_floor_ps(x); }
INLINE vf32 f_where_positive(vf32 x, vf32 yes, vf32 no) {
  return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(x, f_set(0), _CMP_GT_OQ), no, yes);
}
INLINE vf32 f_inverse_root(vf32 x) { return _mm512_rsqrt14_ps(x); }
INLINE vf32 f_exponent(vf32 x) { return _mm512_getexp_ps(x); }
INLINE vf32 f_mantissa(vf32 x) {
  return _mm512_getmant_ps(x, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_zero);
}
INLINE vf32 f_scale(vf32 x, vf32 whole) { return _mm512_scalef_ps(x, whole); }

#endif
