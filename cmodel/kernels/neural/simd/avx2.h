// AVX2 with FMA. portable.h, quad.h and bits.h give each function's contract.
#ifndef WEFT_KERNELS_NEURAL_SIMD_AVX2_H
#define WEFT_KERNELS_NEURAL_SIMD_AVX2_H

#include <immintrin.h>

#define TIER weft_neural_avx2
#define TIER_NAME "avx2"
#define VECTOR_BYTES 32
#define REGISTERS 16
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)

#include "bits.h"

typedef __m256i f_mask;

INLINE f_mask f_span(int first, int end) {
  const vi32 lane = {EACH_LANE(SAME)};
  return (f_mask)(~(lane < first) & (lane < end));
}

INLINE f_mask f_first(size_t count) { return (f_mask)v_first_bytes(4 * count); }

INLINE vf32 f_load_masked(const float *from, f_mask mask) { return _mm256_maskload_ps(from, mask); }

INLINE vf32 f_load_over(const float *from, f_mask mask, vf32 rest) {
  return _mm256_blendv_ps(rest, f_load_masked(from, mask), (__m256)mask);
}

INLINE void f_store_masked(float *to, f_mask mask, vf32 v) { _mm256_maskstore_ps(to, mask, v); }

INLINE vi32 f_load_bytes(const uint8_t *from) {
  return (vi32)_mm256_cvtepu8_epi32(_mm_loadu_si64(from));
}

INLINE float f_sum(vf32 v) {
  __m128 sums = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
  sums += _mm_movehl_ps(sums, sums);
  return sums[0] + sums[1];
}

INLINE vu32 f_max_unsigned(vu32 a, vu32 b) {
  return (vu32)_mm256_max_epu32((__m256i)a, (__m256i)b);
}
INLINE bool f_any_above(vu32 a, vu32 b) { return _mm256_movemask_ps((__m256)(a <= b)) != 0xff; }
INLINE vf32 f_fma(vf32 a, vf32 b, vf32 c) { return _mm256_fmadd_ps(a, b, c); }
INLINE vf32 f_max(vf32 a, vf32 b) { return _mm256_max_ps(a, b); }
INLINE vf32 f_floor(vf32 x) { return _mm256_floor_ps(x); }
INLINE vf32 f_where_positive(vf32 x, vf32 yes, vf32 no) {
  return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(x, f_set(0), _CMP_GT_OQ));
}
INLINE vf32 f_inverse_root(vf32 x) { return _mm256_rsqrt_ps(x); }

#endif
