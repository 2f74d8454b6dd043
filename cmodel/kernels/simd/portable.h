// The tier for any processor, which with short.h and plain.h gives the contract of every tier's
// header.
#ifndef WEFT_KERNELS_SIMD_PORTABLE_H
#define WEFT_KERNELS_SIMD_PORTABLE_H

#define TIER(name) weft_portable_##name
#define TIER_NAME "portable"
#define VECTOR_BYTES 16
// Vectors of sums that stay in registers beside their operands.
#define ACCUMULATORS 9
// What v_store_elements() subtracts, for dot products that take only signed inputs.
#define INPUT_OFFSET 0
// Whether v_take_subsets() is faster than memory. It needs dot elements of a byte.
#define QUICK_PLANES 0
// Whether v_look_up_16() is one instruction that gives 0 for 0x80, and there is v_load_16s().
#define BYTE_SHUFFLES 0

#include "simd/vector.h"

// One operand of v_dot(): an input from 0 to 255 or a weight from -128 to 127.
typedef int16_t dot_element;

// Adds to each lane the products of its elements, modulo 2^32.
INLINE vu32 v_dot(vu32 sums, vu8 inputs, vu8 weights) {
  const vu32 products = (vu32)((vi16)inputs * (vi16)weights);
  return sums + (vu32)((vi32)(products << 16) >> 16) + (vu32)((vi32)products >> 16);
}

// A quad is zipped if item i is in vector i / 4 % 4, lane i / 16 * 4 + i % 4: the order in which
// wide processors widen and narrow without crossing 128 bits.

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

INLINE vu8 v_min(vu8 a, vu8 b) { return b ^ ((a ^ b) & (vu8)(a < b)); }
INLINE vu8 v_max(vu8 a, vu8 b) { return b ^ ((a ^ b) & (vu8)(a > b)); }

// The signed products of the low halves of the 64-bit lanes.
INLINE vu64 v_multiply_low(vu64 a, vu64 b) {
  return (vu64){(uint64_t)((int64_t)(int32_t)a[0] * (int32_t)b[0]),
                (uint64_t)((int64_t)(int32_t)a[1] * (int32_t)b[1])};
}

INLINE bool v_any_negative(vi32 x) { return (x[0] | x[1] | x[2] | x[3]) < 0; }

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

#include "simd/short.h"

#endif
