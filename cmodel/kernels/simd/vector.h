// Vectors of VECTOR_BYTES bytes, and what the compiler does well with them on any processor.
//
// A tier's header defines VECTOR_BYTES, includes this one, and adds the rest: portable.h gives each
// function's contract.
#ifndef WEFT_KERNELS_SIMD_VECTOR_H
#define WEFT_KERNELS_SIMD_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host kernels are little-endian");

// For functions whose constant arguments must shape the code.
#define INLINE static inline __attribute__((always_inline))
// Before a short loop over registers.
#ifdef WEFT_ROLLED
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t vi8 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));

// 32-bit lanes in a vector. Four such vectors, a quad, narrow to one vector of bytes.
enum { LANES = VECTOR_BYTES / 4 };

INLINE vu8 v_load(const void *from) {
  vu8 v;
  memcpy(&v, from, sizeof v);
  return v;
}

INLINE void v_store(void *to, vu8 v) { memcpy(to, &v, sizeof v); }

INLINE vu8 v_bytes(uint8_t value) { return (vu8){0} + value; }

// The four bytes at `from` in every lane.
INLINE vu8 v_broadcast(const void *from) {
  uint32_t word;
  memcpy(&word, from, sizeof word);
  return (vu8)((vu32){0} + word);
}

INLINE uint64_t load_u64(const void *from) {
  uint64_t word;
  memcpy(&word, from, sizeof word);
  return word;
}

INLINE void store_u64(void *to, uint64_t word) { memcpy(to, &word, sizeof word); }

#define EACH_BYTE UINT64_C(0x0101010101010101)

// The sum must fit a byte.
INLINE unsigned sum_bytes(uint64_t bytes) { return (unsigned)(bytes * EACH_BYTE >> 56); }

// 1 in each byte that is not 0.
INLINE uint64_t nonzero_bytes(uint64_t bytes) {
  return (((bytes & 0x7f * EACH_BYTE) + 0x7f * EACH_BYTE) | bytes) >> 7 & EACH_BYTE;
}

// All ones in the first `count` bytes, up to a whole vector.
INLINE vu8 v_first_bytes(size_t count) {
  static const uint64_t edge[16] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                    UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
  return v_load((const uint8_t *)edge + 64 - count);
}

// The table of v_look_up_16(): 16 bytes, repeated.
INLINE vu8 v_table_16(const uint8_t *entries) {
  static const uint64_t odd[8] = {0, UINT64_MAX, 0, UINT64_MAX, 0, UINT64_MAX, 0, UINT64_MAX};
  const uint64_t low = load_u64(entries), high = load_u64(entries + 8);
  return (vu8)(low ^ ((vu64)v_load(odd) & (low ^ high)));
}

// Between deltas and their codes (docs/format.md).
INLINE vu8 v_codes(vu8 deltas) { return (deltas + deltas) ^ (vu8)((vi8)deltas < 0); }
INLINE vu8 v_deltas(vu8 codes) { return codes >> 1 ^ -(codes & 1); }

INLINE size_t min_size(size_t a, size_t b) { return a < b ? a : b; }

#endif
