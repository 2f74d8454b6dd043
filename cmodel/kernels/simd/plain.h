// What tiers without byte masks and bit matrices share. portable.h describes the rest.
#ifndef WEFT_KERNELS_SIMD_PLAIN_H
#define WEFT_KERNELS_SIMD_PLAIN_H

#include "simd/planes.h"

// Copies fewer bytes than a vector's, in two moves that overlap.
INLINE void copy_short(uint8_t *to, const uint8_t *from, size_t count) {
  UNROLLED for (size_t size = VECTOR_BYTES / 2; size > 0; size /= 2) {
    if (count >= size) {
      memcpy(to, from, size);
      memcpy(to + count - size, from + count - size, size);
      return;
    }
  }
}

// The first `count` bytes, up to a whole vector. No others are touched.
INLINE vu8 v_load_part(const void *from, size_t count) {
  if (count == VECTOR_BYTES) {
    return v_load(from);
  }
  uint8_t bytes[VECTOR_BYTES] = {0};
  copy_short(bytes, from, count);
  return v_load(bytes);
}

INLINE void v_store_part(void *to, vu8 v, size_t count) {
  if (count == VECTOR_BYTES) {
    v_store(to, v);
  } else {
    uint8_t bytes[VECTOR_BYTES];
    v_store(bytes, v);
    copy_short(to, bytes, count);
  }
}

// Replaces each byte by its entry in a table of 256.
INLINE vu8 v_look_up(const uint8_t *table, vu8 indices) {
  uint8_t bytes[VECTOR_BYTES];
  v_store(bytes, indices);
  for (size_t i = 0; i < VECTOR_BYTES; i++) {
    bytes[i] = table[bytes[i]];
  }
  return v_load(bytes);
}

// The most fields for one call of take_fields(). Here they pass through general registers, and
// many at a time keep the vector loads well behind those stores.
enum { FIELD_BATCH = 512 };

// `count` consecutive fields, a multiple of VECTOR_BYTES, from bit `*bit`, which moves past them.
// Each has its width, from 0 to 7, and its mask of as many low bits. May read a vector beyond.
INLINE void take_fields(const uint8_t *from, size_t *bit, const uint8_t *widths,
                        const uint8_t *masks, size_t count, uint8_t *fields) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i += 8) {
    const uint64_t width = load_u64(widths + i), mask = load_u64(masks + i);
    store_u64(fields + i, spread_fields(load_u64(from + *bit / 8) >> *bit % 8, width, mask));
    *bit += field_bits(width, mask);
  }
}

// Fills 64 bytes: where `present` has a bit, with the next of `from`, and elsewhere with 0. Returns
// how many it used, and may read 64.
INLINE size_t expand_64(uint8_t *to, const uint8_t *from, uint64_t present) {
  size_t used = 0;
  UNROLLED for (size_t i = 0; i < 64; i += 8) {
    const uint8_t eight = (uint8_t)(present >> i);
    store_u64(to + i, expand_bytes(load_u64(from + used), eight));
    used += (size_t)__builtin_popcount(eight);
  }
  return used;
}

// The same, with a bit of `present` for every 8 bytes.
INLINE size_t expand_words(uint8_t *to, const uint8_t *from, uint8_t present) {
  size_t used = 0;
  UNROLLED for (size_t i = 0; i < 8; i++) {
    const uint64_t live = -(uint64_t)(present >> i & 1);
    store_u64(to + 8 * i, load_u64(from + used) & live);
    used += 8 & live;
  }
  return used;
}

// The inverse of expand_64(), for the bytes that are not 0. Returns how many it kept, and may
// write 64.
INLINE size_t compress_64(uint8_t *to, const uint8_t *from, uint64_t *present) {
  size_t kept = 0;
  *present = 0;
  UNROLLED for (size_t i = 0; i < 64; i += 8) {
    const uint64_t bytes = load_u64(from + i), ones = nonzero_bytes(bytes);
    const uint64_t eight = ones * UINT64_C(0x0102040810204080) >> 56;
    store_u64(to + kept, compress_bytes(bytes, (uint8_t)eight));
    kept += sum_bytes(ones);
    *present |= eight << i;
  }
  return kept;
}

#endif
