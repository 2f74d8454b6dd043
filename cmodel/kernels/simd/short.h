// What the tiers with 16-byte vectors share: moves that compilers do well, and fields by shifts.
#ifndef WEFT_KERNELS_SIMD_SHORT_H
#define WEFT_KERNELS_SIMD_SHORT_H

INLINE void zip_bytes(vu8 a, vu8 b, vu8 zipped[2]) {
  zipped[0] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  zipped[1] =
      __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

INLINE void zip_pairs(const vu8 a[2], const vu8 b[2], vu8 zipped[4]) {
  UNROLLED for (size_t half = 0; half < 2; half++) {
    const vi16 x = (vi16)a[half], y = (vi16)b[half];
    zipped[2 * half] = (vu8)__builtin_shufflevector(x, y, 0, 8, 1, 9, 2, 10, 3, 11);
    zipped[2 * half + 1] = (vu8)__builtin_shufflevector(x, y, 4, 12, 5, 13, 6, 14, 7, 15);
  }
}

// Stores each byte as one element.
INLINE void v_store_elements(dot_element *to, vu8 bytes) {
  vu8 elements[2] = {bytes - INPUT_OFFSET};
  if (sizeof *to == 2) {
    zip_bytes(bytes, v_bytes(0), elements);
    v_store(to + 8, elements[1]);
  }
  v_store(to, elements[0]);
}

// Interleaves VECTOR_BYTES elements from each source, one source for each element of a lane.
INLINE void v_zip(const dot_element *const *sources, vu8 zipped[4]) {
  vu8 pairs[2][2];
  UNROLLED for (size_t i = 0; i < 2; i++) {
    if (sizeof(dot_element) == 1) {
      zip_bytes(v_load(sources[2 * i]), v_load(sources[2 * i + 1]), pairs[i]);
    } else {
      pairs[i][0] = v_load(sources[i]);
      pairs[i][1] = v_load(sources[i] + 8);
    }
  }
  zip_pairs(pairs[0], pairs[1], zipped);
}

// Widens unsigned bytes to a zipped quad.
INLINE void v_widen(vu8 bytes, vu32 zipped[4]) {
  vu8 pairs[2], quad[4];
  zip_bytes(bytes, v_bytes(0), pairs);
  zip_pairs(pairs, (const vu8[2]){{0}}, quad);
  UNROLLED for (size_t i = 0; i < 4; i++) { zipped[i] = (vu32)quad[i]; }
}

// Puts in order the bytes narrowed from a quad that was not zipped.
INLINE vu8 v_unzip(vu8 bytes) { return bytes; }

// Transposes each 16 bytes as a matrix of 4 by 4.
INLINE vu8 v_transpose_bytes(vu8 x) {
  UNROLLED for (size_t round = 0; round < 2; round++) {
    vu8 zipped[2];
    zip_bytes(x, (vu8)__builtin_shufflevector((vu64)x, (vu64)x, 1, 1), zipped);
    x = zipped[0];
  }
  return x;
}

// Exchanges lane j of row i with lane i of row j.
INLINE void v_transpose(vu8 rows[LANES]) {
  UNROLLED for (size_t round = 0; round < 2; round++) {
    const vu32 old[4] = {(vu32)rows[0], (vu32)rows[1], (vu32)rows[2], (vu32)rows[3]};
    UNROLLED for (size_t i = 0; i < 2; i++) {
      rows[2 * i] = (vu8)__builtin_shufflevector(old[i], old[i + 2], 0, 4, 1, 5);
      rows[2 * i + 1] = (vu8)__builtin_shufflevector(old[i], old[i + 2], 2, 6, 3, 7);
    }
  }
}

// Copies the high half of each 64-bit lane to its low half. The high half may become anything.
INLINE vu64 v_high_to_low(vu32 x) { return (vu64)x >> 32; }

// Interleaves the high halves of the 64-bit lanes.
INLINE vi32 v_high_halves(vu64 even, vu64 odd) {
  return __builtin_shufflevector((vi32)even, (vi32)odd, 1, 5, 3, 7);
}

// Exchanges the middle two of every four 32-bit lanes.
INLINE vu64 v_swap_middle(vu64 x) {
  return (vu64)__builtin_shufflevector((vu32)x, (vu32)x, 0, 2, 1, 3);
}

// Moves 8 consecutive fields to a byte each, and back. Byte i of `widths` is field i's, from 0 to
// 8, and that of `masks` has as many low bits set. `fields` has no bits outside `masks`.
INLINE uint64_t spread_fields(uint64_t bits, uint64_t widths, uint64_t masks) {
  const uint64_t starts = widths * EACH_BYTE << 8;
  uint64_t fields = 0;
  UNROLLED for (size_t i = 0; i < 64; i += 8) {
    fields |= (bits >> (starts >> i & 63) & 0xff) << i;
  }
  return fields & masks;
}

INLINE uint64_t join_fields(uint64_t fields, uint64_t widths, uint64_t masks) {
  (void)masks;
  const uint64_t starts = widths * EACH_BYTE << 8;
  uint64_t bits = 0;
  UNROLLED for (size_t i = 0; i < 64; i += 8) {
    bits |= (fields >> i & 0xff) << (starts >> i & 63);
  }
  return bits;
}

// The bits in those 8 fields.
INLINE unsigned field_bits(uint64_t widths, uint64_t masks) {
  (void)masks;
  return sum_bytes(widths);
}

// Moves the first bytes to the places whose bit is set in `present`, with 0 in the others, and
// back.
INLINE uint64_t expand_bytes(uint64_t bytes, uint8_t present) {
  const uint64_t ones = nonzero_bytes(present * EACH_BYTE & UINT64_C(0x8040201008040201));
  return spread_fields(bytes, ones * 8, ones * 0xff);
}

INLINE uint64_t compress_bytes(uint64_t bytes, uint8_t present) {
  const uint64_t ones = nonzero_bytes(present * EACH_BYTE & UINT64_C(0x8040201008040201));
  return join_fields(bytes & ones * 0xff, ones * 8, ones * 0xff);
}

#include "simd/plain.h"

#endif
