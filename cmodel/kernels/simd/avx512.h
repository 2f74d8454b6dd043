// AVX-512 with VNNI, VBMI2 and GFNI. portable.h, plain.h and planes.h give each function's
// contract.
#ifndef WEFT_KERNELS_SIMD_AVX512_H
#define WEFT_KERNELS_SIMD_AVX512_H

#include <immintrin.h>

#define TIER(name) weft_avx512_##name
#define TIER_NAME "avx512"
#define VECTOR_BYTES 64
#define ACCUMULATORS 24
#define INPUT_OFFSET 0
#define QUICK_PLANES 1

#include "simd/vector.h"

typedef uint8_t dot_element;

// With the intrinsic, GCC 12 copies every accumulator on every step.
INLINE vu32 v_dot(vu32 sums, vu8 inputs, vu8 weights) {
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
  return sums;
}

INLINE void v_store_elements(dot_element *to, vu8 bytes) { v_store(to, bytes); }

INLINE void zip_bytes(__m512i a, __m512i b, __m512i c, __m512i d, vu8 zipped[4]) {
  const __m512i ab[2] = {_mm512_unpacklo_epi8(a, b), _mm512_unpackhi_epi8(a, b)};
  const __m512i cd[2] = {_mm512_unpacklo_epi8(c, d), _mm512_unpackhi_epi8(c, d)};
  UNROLLED for (size_t half = 0; half < 2; half++) {
    zipped[2 * half] = (vu8)_mm512_unpacklo_epi16(ab[half], cd[half]);
    zipped[2 * half + 1] = (vu8)_mm512_unpackhi_epi16(ab[half], cd[half]);
  }
}

INLINE void v_zip(const dot_element *const *sources, vu8 zipped[4]) {
  zip_bytes((__m512i)v_load(sources[0]), (__m512i)v_load(sources[1]), (__m512i)v_load(sources[2]),
            (__m512i)v_load(sources[3]), zipped);
}

INLINE void v_widen(vu8 bytes, vu32 zipped[4]) {
  UNROLLED for (uint32_t i = 0; i < 4; i++) {
    const __m512i order = _mm512_broadcast_i32x4(_mm_setr_epi32(0, 1, 2, 3));
    zipped[i] =
        (vu32)_mm512_shuffle_epi8((__m512i)bytes, (__m512i)((vu32)order + (0x80808000 + 4 * i)));
  }
}

INLINE vu8 v_narrow(const vi32 zipped[4], int16_t offset) {
  const __m512i low = _mm512_packs_epi32((__m512i)zipped[0], (__m512i)zipped[1]);
  const __m512i high = _mm512_packs_epi32((__m512i)zipped[2], (__m512i)zipped[3]);
  const __m512i offsets = _mm512_set1_epi16(offset);
  return (vu8)_mm512_packus_epi16(_mm512_adds_epi16(low, offsets),
                                  _mm512_adds_epi16(high, offsets));
}

INLINE vu8 v_unzip(vu8 bytes) {
  const vu32 order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return (vu8)_mm512_permutexvar_epi32((__m512i)order, (__m512i)bytes);
}

INLINE vu8 v_transpose_bytes(vu8 x) {
  static const uint8_t order[16] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return (vu8)_mm512_shuffle_epi8((__m512i)x, (__m512i)v_table_16(order));
}

INLINE void v_transpose(vu8 rows[LANES]) {
  __m512i x[LANES];
  UNROLLED for (size_t i = 0; i < LANES; i += 4) {
    UNROLLED for (size_t j = 0; j < 4; j += 2) {
      const __m512i *r = (const __m512i *)rows + i;
      const __m512i a = j ? _mm512_unpackhi_epi32(r[0], r[1]) : _mm512_unpacklo_epi32(r[0], r[1]);
      const __m512i b = j ? _mm512_unpackhi_epi32(r[2], r[3]) : _mm512_unpacklo_epi32(r[2], r[3]);
      x[i + j] = _mm512_unpacklo_epi64(a, b);
      x[i + j + 1] = _mm512_unpackhi_epi64(a, b);
    }
  }
  UNROLLED for (size_t i = 0; i < 4; i++) {
    const __m512i even[2] = {_mm512_shuffle_i32x4(x[i], x[i + 4], 0x88),
                             _mm512_shuffle_i32x4(x[i + 8], x[i + 12], 0x88)};
    const __m512i odd[2] = {_mm512_shuffle_i32x4(x[i], x[i + 4], 0xdd),
                            _mm512_shuffle_i32x4(x[i + 8], x[i + 12], 0xdd)};
    rows[i] = (vu8)_mm512_shuffle_i32x4(even[0], even[1], 0x88);
    rows[i + 4] = (vu8)_mm512_shuffle_i32x4(odd[0], odd[1], 0x88);
    rows[i + 8] = (vu8)_mm512_shuffle_i32x4(even[0], even[1], 0xdd);
    rows[i + 12] = (vu8)_mm512_shuffle_i32x4(odd[0], odd[1], 0xdd);
  }
}

INLINE vu8 v_min(vu8 a, vu8 b) { return (vu8)_mm512_min_epu8((__m512i)a, (__m512i)b); }
INLINE vu8 v_max(vu8 a, vu8 b) { return (vu8)_mm512_max_epu8((__m512i)a, (__m512i)b); }

INLINE vu64 v_multiply_low(vu64 a, vu64 b) {
  return (vu64)_mm512_mul_epi32((__m512i)a, (__m512i)b);
}

INLINE vu64 v_high_to_low(vu32 x) { return (vu64)_mm512_shuffle_epi32((__m512i)x, _MM_PERM_DDBB); }

INLINE bool v_any_negative(vi32 x) { return _mm512_movepi32_mask((__m512i)x) != 0; }

INLINE vi32 v_high_halves(vu64 even, vu64 odd) {
  return (vi32)_mm512_mask_shuffle_epi32((__m512i)odd, 0x5555, (__m512i)even, _MM_PERM_DDBB);
}

INLINE vu8 v_load_part(const void *from, size_t count) {
  return count == VECTOR_BYTES ? v_load(from)
                               : (vu8)_mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, count), from);
}

INLINE void v_store_part(void *to, vu8 v, size_t count) {
  if (count == VECTOR_BYTES) {
    v_store(to, v);
  } else {
    _mm512_mask_storeu_epi8(to, _bzhi_u64(UINT64_MAX, count), (__m512i)v);
  }
}

INLINE __m512i look_up_half(const uint8_t *table, vu8 indices) {
  return _mm512_permutex2var_epi8((__m512i)v_load(table), (__m512i)indices,
                                  (__m512i)v_load(table + 64));
}

INLINE vu8 v_look_up(const uint8_t *table, vu8 indices) {
  return (vu8)_mm512_mask_blend_epi8(_mm512_movepi8_mask((__m512i)indices),
                                     look_up_half(table, indices),
                                     look_up_half(table + 128, indices));
}

INLINE vu8 v_look_up_16(vu8 table, vu8 indices) {
  return (vu8)_mm512_shuffle_epi8((__m512i)table, (__m512i)indices);
}

#include "simd/bmi2.h"
// On Zen, expanding or compressing waits for the old value of the destination even when it zeroes
// the rest. Merging into a fresh zero, which the compiler cannot see to be one, does not.
INLINE __m512i fresh_zero(void) {
  __m512i zero;
  __asm__ volatile("vpxord %x0, %x0, %x0" : "=v"(zero));
  return zero;
}

#define BYTE_INDICES UINT64_C(0x0706050403020100)

INLINE vu8 v_fields(const uint8_t *from, unsigned first_bit, unsigned bits) {
  const vu64 bytes = (vu64){0, 1, 2, 3, 4, 5, 6, 7} * (bits * EACH_BYTE) + BYTE_INDICES;
  const vu64 shifts = (vu64){0} + (bits * BYTE_INDICES + first_bit * EACH_BYTE);
  const __m512i words = _mm512_permutexvar_epi8((__m512i)bytes, (__m512i)v_load(from));
  return (vu8)_mm512_multishift_epi64_epi8((__m512i)shifts, words) & (uint8_t)((1U << bits) - 1);
}

enum { FIELD_BATCH = VECTOR_BYTES };

INLINE void take_fields(const uint8_t *from, size_t *bit, const uint8_t *widths,
                        const uint8_t *masks, size_t count, uint8_t *fields) {
  (void)count;
  // Each 64-bit lane finds its first bit from the sums of the lanes below it, fetches the 8 bytes
  // from there, and picks its fields out of them.
  const vu64 ends = (vu64)v_load(widths) * EACH_BYTE;
  const vu64 last_bytes = (vu64){0} + (8 * BYTE_INDICES + 7 * EACH_BYTE);
  const __m512i below =
      _mm512_maskz_permutexvar_epi8(0x7f3f1f0f07030100, (__m512i)last_bytes, (__m512i)ends);
  const vu64 passed = (vu64)_mm512_sad_epu8(below, _mm512_setzero_si512());
  const __m512i starts = (__m512i)(passed + *bit % 8);
  const vu8 bytes = (vu8)_mm512_multishift_epi64_epi8(_mm512_set1_epi8(3), starts) +
                    (vu8)((vu64){0} + BYTE_INDICES);
  const vu8 shifts =
      ((vu8)_mm512_multishift_epi64_epi8(_mm512_setzero_si512(), starts) & 7) + (vu8)(ends << 8);
  const __m512i words = _mm512_permutexvar_epi8((__m512i)bytes, (__m512i)v_load(from + *bit / 8));
  *bit += (passed + (ends >> 56))[7];
  v_store(fields, (vu8)_mm512_multishift_epi64_epi8((__m512i)shifts, words) & v_load(masks));
}

INLINE size_t expand_64(uint8_t *to, const uint8_t *from, uint64_t present) {
  v_store(to, (vu8)_mm512_mask_expand_epi8(fresh_zero(), present, (__m512i)v_load(from)));
  return (size_t)__builtin_popcountll(present);
}

INLINE size_t expand_words(uint8_t *to, const uint8_t *from, uint8_t present) {
  v_store(to, (vu8)_mm512_mask_expand_epi64(fresh_zero(), present, (__m512i)v_load(from)));
  return 8 * (size_t)__builtin_popcount(present);
}

INLINE size_t compress_64(uint8_t *to, const uint8_t *from, uint64_t *present) {
  const __m512i bytes = (__m512i)v_load(from);
  *present = _mm512_test_epi8_mask(bytes, bytes);
  v_store(to, (vu8)_mm512_mask_compress_epi8(fresh_zero(), *present, bytes));
  return (size_t)__builtin_popcountll(*present);
}

// `low` and `high` are the 16 bytes that are looked up, or the order of every 16.
INLINE __m512i sixteen_bytes(uint64_t low, uint64_t high) {
  return (__m512i)(vu64){low, high, low, high, low, high, low, high};
}

// A key has one bit for each plane that is present.
INLINE vu8 v_size_keys(vu8 sizes) {
  return (vu8)_mm512_shuffle_epi8(sixteen_bytes(0x7f3f1f0f07030100, 0xff), (__m512i)sizes);
}

// The keys of the subsets whose planes fill a vector, a byte or two to a plane.
INLINE uint64_t present_planes(const uint8_t *keys, size_t m, size_t *plane) {
  uint64_t present = 0;
  memcpy(&present, keys, m == 16 ? 4 : 8);
  *plane += (size_t)__builtin_popcountll(present);
  return present;
}

// Eight subsets of four, a plane to a byte.
INLINE __m512i take_nibbles(const uint8_t *body, size_t *plane, const uint8_t *keys) {
  const vu8 nibbles = v_fields(body + *plane / 2, *plane % 2 * 4, 4);
  return _mm512_mask_expand_epi8(fresh_zero(), present_planes(keys, 4, plane), (__m512i)nibbles);
}

INLINE void put_nibbles(uint8_t *body, size_t *plane, const uint8_t *keys, __m512i planes) {
  uint8_t *to = body + *plane / 2;
  const vu64 shift = (vu64){0} + *plane % 2 * 4;
  const __m512i nibbles =
      _mm512_mask_compress_epi8(fresh_zero(), present_planes(keys, 4, plane), planes);
  const __m512i packed = _mm512_zextsi256_si512(
      _mm512_cvtepi16_epi8(_mm512_maddubs_epi16(nibbles, _mm512_set1_epi16(0x1001))));
  const __m512i below = _mm512_alignr_epi64(packed, _mm512_setzero_si512(), 7);
  v_store(to, (vu8)((vu64)_mm512_shldv_epi64(packed, below, (__m512i)shift) | (vu64){*to}));
}

INLINE vu64 pick_words(vu64 a, vu64 indices, vu64 b) {
  return (vu64)_mm512_permutex2var_epi64((__m512i)a, (__m512i)indices, (__m512i)b);
}

// Bit matrices for GFNI. The mapping between deltas and codes is linear over GF(2), so it comes
// free with the bit reversal that a transposition needs.
#define IDENTITY _mm512_set1_epi64((int64_t)0x8040201008040201)
#define ZIGZAG _mm512_set1_epi64((int64_t)0xc0a0908884828180)

// Waits for no other register, and keeps the load apart: the form that reads memory is slower.
INLINE __m512i expand_in_place(__m512i bytes, __mmask64 present) {
  __asm__("vpexpandb %0, %0%{%1%}%{z%}" : "+v"(bytes) : "Yk"(present));
  return bytes;
}

INLINE vu8 v_take_subsets(const uint8_t *body, size_t *plane, const uint8_t *keys, size_t m) {
  __m512i planes;
  if (m == 4) {
    const vu64 even = {0, 2, 4, 6, 8, 10, 12, 14};
    const vu64 first = (vu64)take_nibbles(body, plane, keys);
    const vu64 second = (vu64)take_nibbles(body, plane, keys + 8);
    planes = (__m512i)(pick_words(first, even, second) | pick_words(first, even + 1, second) << 4);
  } else {
    planes = (__m512i)v_load(body + *plane * (m / 8));
    const uint64_t present = present_planes(keys, m, plane);
    planes = m == 8 ? expand_in_place(planes, present)
                    : _mm512_shuffle_epi8(
                          _mm512_mask_expand_epi16(fresh_zero(), (__mmask32)present, planes),
                          sixteen_bytes(0x0e0c0a0806040200, 0x0f0d0b0907050301));
  }
  return (vu8)_mm512_gf2p8affine_epi64_epi8(_mm512_gf2p8affine_epi64_epi8(IDENTITY, planes, 0),
                                            ZIGZAG, 0);
}

INLINE void v_put_subsets(uint8_t *body, size_t *plane, const uint8_t *keys, size_t m, vu8 deltas) {
  __m512i planes = _mm512_gf2p8affine_epi64_epi8(
      _mm512_gf2p8affine_epi64_epi8(ZIGZAG, (__m512i)deltas, 0), IDENTITY, 0);
  if (m == 4) {
    const vu64 turns = {0, 8, 1, 9, 2, 10, 3, 11};
    const vu64 even = (vu64)planes & 15 * EACH_BYTE, odd = (vu64)planes >> 4 & 15 * EACH_BYTE;
    put_nibbles(body, plane, keys, (__m512i)pick_words(even, turns, odd));
    put_nibbles(body, plane, keys + 8, (__m512i)pick_words(even, turns + 4, odd));
    return;
  }
  uint8_t *to = body + *plane * (m / 8);
  const uint64_t present = present_planes(keys, m, plane);
  planes =
      m == 8
          ? _mm512_mask_compress_epi8(fresh_zero(), present, planes)
          : _mm512_mask_compress_epi16(
                fresh_zero(), (__mmask32)present,
                _mm512_shuffle_epi8(planes, sixteen_bytes(0x0b030a0209010800, 0x0f070e060d050c04)));
  v_store(to, (vu8)planes);
}

#endif
