// AVX2, with or without AVX-VNNI and GFNI. portable.h gives each function's contract.
#ifndef WEFT_KERNELS_SIMD_AVX2_H
#define WEFT_KERNELS_SIMD_AVX2_H

#include <immintrin.h>

#define VECTOR_BYTES 32
#define ACCUMULATORS 12
#define INPUT_OFFSET 0
#define QUICK_PLANES 0
#define BYTE_SHUFFLES 1

#include "simd/vector.h"

#ifdef __AVXVNNI__
#define TIER(name) weft_avxvnni_##name
#define TIER_NAME "avxvnni"
typedef uint8_t dot_element;

// With the intrinsic, GCC 12 copies every accumulator on every step.
INLINE vu32 v_dot(vu32 sums, vu8 inputs, vu8 weights) {
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(inputs), "x"(weights));
  return sums;
}

INLINE void v_store_elements(dot_element *to, vu8 bytes) { v_store(to, bytes); }

INLINE void v_zip(const dot_element *const *sources, vu8 zipped[4]) {
  __m256i pairs[2][2];
  UNROLLED for (size_t i = 0; i < 2; i++) {
    const __m256i a = (__m256i)v_load(sources[2 * i]), b = (__m256i)v_load(sources[2 * i + 1]);
    pairs[i][0] = _mm256_unpacklo_epi8(a, b);
    pairs[i][1] = _mm256_unpackhi_epi8(a, b);
  }
  UNROLLED for (size_t half = 0; half < 2; half++) {
    zipped[2 * half] = (vu8)_mm256_unpacklo_epi16(pairs[0][half], pairs[1][half]);
    zipped[2 * half + 1] = (vu8)_mm256_unpackhi_epi16(pairs[0][half], pairs[1][half]);
  }
}

// As in avx512.h.
#define V_MATRICES_TO_DELTAS(x)                                                                    \
  _mm256_gf2p8affine_epi64_epi8(                                                                   \
      _mm256_gf2p8affine_epi64_epi8(_mm256_set1_epi64x((int64_t)0x8040201008040201), (__m256i)(x), \
                                    0),                                                            \
      _mm256_set1_epi64x((int64_t)0xc0a0908884828180), 0)
#else
#define TIER(name) weft_avx2_##name
#define TIER_NAME "avx2"
// Bytes would need vpmaddubsw, which saturates.
typedef int16_t dot_element;

INLINE vu32 v_dot(vu32 sums, vu8 inputs, vu8 weights) {
  // In one piece, or GCC makes all the products first and spills the sums.
  vu32 products;
  __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
          : "+x"(sums), "=x"(products)
          : "%x"(inputs), "xm"(weights));
  return sums;
}

INLINE void v_store_elements(dot_element *to, vu8 bytes) {
  v_store(to, (vu8)_mm256_cvtepu8_epi16(_mm256_castsi256_si128((__m256i)bytes)));
  v_store(to + 16, (vu8)_mm256_cvtepu8_epi16(_mm256_extracti128_si256((__m256i)bytes, 1)));
}

INLINE __m256i load_halves(const dot_element *from) {
  return _mm256_loadu2_m128i((const void *)(from + 16), (const void *)from);
}

INLINE void v_zip(const dot_element *const *sources, vu8 zipped[4]) {
  UNROLLED for (size_t half = 0; half < 2; half++) {
    const __m256i a = load_halves(sources[0] + 8 * half), b = load_halves(sources[1] + 8 * half);
    zipped[2 * half] = (vu8)_mm256_unpacklo_epi16(a, b);
    zipped[2 * half + 1] = (vu8)_mm256_unpackhi_epi16(a, b);
  }
}
#endif

INLINE void v_widen(vu8 bytes, vu32 zipped[4]) {
  const __m256i zero = _mm256_setzero_si256();
  const __m256i halves[2] = {_mm256_unpacklo_epi8((__m256i)bytes, zero),
                             _mm256_unpackhi_epi8((__m256i)bytes, zero)};
  UNROLLED for (size_t half = 0; half < 2; half++) {
    zipped[2 * half] = (vu32)_mm256_unpacklo_epi16(halves[half], zero);
    zipped[2 * half + 1] = (vu32)_mm256_unpackhi_epi16(halves[half], zero);
  }
}

INLINE vu8 v_narrow(const vi32 zipped[4], int16_t offset) {
  const __m256i low = _mm256_packs_epi32((__m256i)zipped[0], (__m256i)zipped[1]);
  const __m256i high = _mm256_packs_epi32((__m256i)zipped[2], (__m256i)zipped[3]);
  const __m256i offsets = _mm256_set1_epi16(offset);
  return (vu8)_mm256_packus_epi16(_mm256_adds_epi16(low, offsets),
                                  _mm256_adds_epi16(high, offsets));
}

INLINE vu8 v_unzip(vu8 bytes) {
  return (vu8)_mm256_permutevar8x32_epi32((__m256i)bytes,
                                          _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

INLINE vu8 v_transpose_bytes(vu8 x) {
  static const uint8_t order[16] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return (vu8)_mm256_shuffle_epi8((__m256i)x, (__m256i)v_table_16(order));
}

INLINE void v_transpose(vu8 rows[LANES]) {
  __m256i x[LANES];
  UNROLLED for (size_t i = 0; i < LANES; i += 4) {
    UNROLLED for (size_t j = 0; j < 4; j += 2) {
      const __m256i *r = (const __m256i *)rows + i;
      const __m256i a = j ? _mm256_unpackhi_epi32(r[0], r[1]) : _mm256_unpacklo_epi32(r[0], r[1]);
      const __m256i b = j ? _mm256_unpackhi_epi32(r[2], r[3]) : _mm256_unpacklo_epi32(r[2], r[3]);
      x[i + j] = _mm256_unpacklo_epi64(a, b);
      x[i + j + 1] = _mm256_unpackhi_epi64(a, b);
    }
  }
  UNROLLED for (size_t i = 0; i < 4; i++) {
    rows[i] = (vu8)_mm256_permute2x128_si256(x[i], x[i + 4], 0x20);
    rows[i + 4] = (vu8)_mm256_permute2x128_si256(x[i], x[i + 4], 0x31);
  }
}

INLINE vu8 v_min(vu8 a, vu8 b) { return (vu8)_mm256_min_epu8((__m256i)a, (__m256i)b); }
INLINE vu8 v_max(vu8 a, vu8 b) { return (vu8)_mm256_max_epu8((__m256i)a, (__m256i)b); }

INLINE vu64 v_multiply_low(vu64 a, vu64 b) {
  return (vu64)_mm256_mul_epi32((__m256i)a, (__m256i)b);
}

INLINE vu64 v_high_to_low(vu32 x) { return (vu64)_mm256_shuffle_epi32((__m256i)x, 0xf5); }

INLINE bool v_any_negative(vi32 x) { return _mm256_movemask_ps((__m256)x) != 0; }

INLINE vi32 v_high_halves(vu64 even, vu64 odd) {
  return (vi32)_mm256_blend_epi32((__m256i)(even >> 32), (__m256i)odd, 0xaa);
}

INLINE vu64 v_swap_middle(vu64 x) { return (vu64)_mm256_shuffle_epi32((__m256i)x, 0xd8); }

INLINE vu8 v_look_up_16(vu8 table, vu8 indices) {
  return (vu8)_mm256_shuffle_epi8((__m256i)table, (__m256i)indices);
}

// Each 16 bytes from a source of their own.
INLINE vu8 v_load_16s(const uint8_t *const *sources) {
  return (vu8)_mm256_loadu2_m128i((const void *)sources[1], (const void *)sources[0]);
}

#include "simd/bmi2.h"
#include "simd/plain.h"

#endif
