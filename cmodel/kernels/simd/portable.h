// The tier for any processor, and the contract of every tier's header.
#ifndef WEFT_KERNELS_SIMD_PORTABLE_H
#define WEFT_KERNELS_SIMD_PORTABLE_H

#define TIER(name) weft_portable_##name
#define TIER_NAME "portable"
#define VECTOR_BYTES 16
// Vectors of sums that stay in registers beside their operands.
#define ACCUMULATORS 9
// What v_store_elements() subtracts, for dot products that take only signed inputs.
#define INPUT_OFFSET 0
// Whether v_take_subsets() is faster than memory.
#define QUICK_PLANES 0

#include "simd/vector.h"

// One operand of v_dot(): an input from 0 to 255 or a weight from -128 to 127.
typedef int16_t dot_element;

// Adds to each lane the products of its elements, modulo 2^32.
INLINE vu32 v_dot(vu32 sums, vu8 inputs, vu8 weights) {
  const vu32 products = (vu32)((vi16)inputs * (vi16)weights);
  return sums + (vu32)((vi32)(products << 16) >> 16) + (vu32)((vi32)products >> 16);
}

// Stores each byte as one element.
INLINE void v_store_elements(dot_element *to, vu8 bytes) {
  const vu8 zero = {0};
  v_store(to, __builtin_shufflevector(bytes, zero, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22,
                                      7, 23));
  v_store(to + 8, __builtin_shufflevector(bytes, zero, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
                                          14, 30, 15, 31));
}

// A quad is zipped if item i is in vector i / 4 % 4, lane i / 16 * 4 + i % 4: the order in which
// wide processors widen and narrow without crossing 128 bits.

// Interleaves VECTOR_BYTES elements from each source, one source for each element of a lane.
INLINE void v_zip(const dot_element *const *sources, vu8 zipped[4]) {
  UNROLLED for (size_t half = 0; half < 2; half++) {
    const vi16 a = (vi16)v_load(sources[0] + 8 * half), b = (vi16)v_load(sources[1] + 8 * half);
    zipped[2 * half] = (vu8)__builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    zipped[2 * half + 1] = (vu8)__builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
  }
}

// Widens unsigned bytes to a zipped quad.
INLINE void v_widen(vu8 bytes, vu32 zipped[4]) {
  static const dot_element zeros[VECTOR_BYTES];
  dot_element elements[VECTOR_BYTES];
  vu8 quad[4];
  v_store_elements(elements, bytes);
  v_zip((const dot_element *[]){elements, zeros}, quad);
  memcpy(zipped, quad, sizeof quad);
}

// Narrows a zipped quad plus `offset`, from 0 to 255, to saturated unsigned bytes.
INLINE vu8 v_narrow(const vi32 zipped[4], int16_t offset) {
  vi16 halves[2];
  vi32 clamped[4];
  UNROLLED for (size_t i = 0; i < 4; i++) {
    const vi32 over = zipped[i] > 255 - offset, under = zipped[i] < -offset;
    clamped[i] = ((vi32)((vu32)zipped[i] + (uint32_t)offset) & ~under) | over;
  }
  UNROLLED for (size_t i = 0; i < 2; i++) {
    halves[i] = __builtin_shufflevector((vi16)clamped[2 * i], (vi16)clamped[2 * i + 1], 0, 2, 4, 6,
                                        8, 10, 12, 14);
  }
  return __builtin_shufflevector((vu8)halves[0], (vu8)halves[1], 0, 2, 4, 6, 8, 10, 12, 14, 16, 18,
                                 20, 22, 24, 26, 28, 30);
}

// Puts in order the bytes narrowed from a quad that was not zipped.
INLINE vu8 v_unzip(vu8 bytes) { return bytes; }

// Transposes each 16 bytes as a matrix of 4 by 4.
INLINE vu8 v_transpose_bytes(vu8 x) {
  const vu8 half =
      __builtin_shufflevector(x, x, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7);
  const vu8 y =
      __builtin_shufflevector(x, half, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const vu8 rest =
      __builtin_shufflevector(y, y, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7);
  return __builtin_shufflevector(y, rest, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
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

INLINE vu8 v_min(vu8 a, vu8 b) { return b ^ ((a ^ b) & (vu8)(a < b)); }
INLINE vu8 v_max(vu8 a, vu8 b) { return b ^ ((a ^ b) & (vu8)(a > b)); }

// The signed products of the low halves of the 64-bit lanes.
INLINE vu64 v_multiply_low(vu64 a, vu64 b) {
  return (vu64){(uint64_t)((int64_t)(int32_t)a[0] * (int32_t)b[0]),
                (uint64_t)((int64_t)(int32_t)a[1] * (int32_t)b[1])};
}

// Copies the high half of each 64-bit lane to its low half. The high half may become anything.
INLINE vu64 v_high_to_low(vu32 x) { return (vu64)x >> 32; }

INLINE bool v_any_negative(vi32 x) { return (x[0] | x[1] | x[2] | x[3]) < 0; }

// Interleaves the high halves of the 64-bit lanes.
INLINE vi32 v_high_halves(vu64 even, vu64 odd) {
  return __builtin_shufflevector((vi32)even, (vi32)odd, 1, 5, 3, 7);
}

// Exchanges the middle two of every four 32-bit lanes.
INLINE vu64 v_swap_middle(vu64 x) {
  return (vu64)__builtin_shufflevector((vu32)x, (vu32)x, 0, 2, 1, 3);
}

// Replaces each byte, from 0 to 15, by its entry in a table of v_table_16().
INLINE vu8 v_look_up_16(vu8 table, vu8 indices) {
  uint8_t entries[VECTOR_BYTES];
  v_store(entries, table);
  vu64 found = {0};
  UNROLLED for (size_t i = 0; i < VECTOR_BYTES; i++) {
    found[i / 8] |= (uint64_t)entries[indices[i]] << i % 8 * 8;
  }
  return (vu8)found;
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
