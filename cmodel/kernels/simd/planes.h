// Bit planes by shifts and masks, for tiers without instructions for them.
//
// `body` is a run of planes of m bits, and `*plane` counts those passed. Up to a vector past the
// bodies may be touched.
#ifndef WEFT_KERNELS_SIMD_PLANES_H
#define WEFT_KERNELS_SIMD_PLANES_H

// Exchanges the bits under `mask` with those `distance` above them.
INLINE vu64 swap_bits(vu64 x, uint64_t mask, int distance) {
  const vu64 change = (x ^ x >> distance) & mask;
  return x ^ change ^ change << distance;
}

// Each 64-bit lane is a matrix of 8 by 8 bits.
INLINE vu64 transpose_bits(vu64 x) {
  x = swap_bits(x, 0x00aa00aa00aa00aa, 7);
  x = swap_bits(x, 0x0000cccc0000cccc, 14);
  return swap_bits(x, 0x00000000f0f0f0f0, 28);
}

// From the 8 planes of each subset in turn to the 8 byte-wide planes of each 8 codes, and back.
INLINE vu64 planes_to_matrices(vu64 x, size_t m) {
  if (m == 4) {
    x = swap_bits(swap_bits(x, 0x00000000ffff0000, 16), 0x0000ff000000ff00, 8);
    return swap_bits(x, 0x00f000f000f000f0, 4);
  }
  if (m == 16) {
    return v_swap_middle(swap_bits(swap_bits(x, 0x0000ff000000ff00, 8), 0x00000000ffff0000, 16));
  }
  return x;
}

INLINE vu64 matrices_to_planes(vu64 x, size_t m) {
  if (m == 4) {
    x = swap_bits(x, 0x00f000f000f000f0, 4);
  } else if (m == 16) {
    x = v_swap_middle(x);
    return swap_bits(swap_bits(x, 0x00000000ffff0000, 16), 0x0000ff000000ff00, 8);
  }
  return m == 8 ? x : swap_bits(swap_bits(x, 0x0000ff000000ff00, 8), 0x00000000ffff0000, 16);
}

// The first `bytes` bytes at `from`; past 8 means 8.
INLINE uint64_t load_low_bytes(const uint8_t *from, size_t bytes) {
  static const uint64_t masks[17] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX, UINT64_MAX,   UINT64_MAX,     UINT64_MAX,
                                     UINT64_MAX, UINT64_MAX,   UINT64_MAX,     UINT64_MAX,
                                     UINT64_MAX};
  return load_u64(from) & masks[bytes];
}

INLINE uint64_t take_nibbles(const uint8_t *body, size_t *plane, size_t size) {
  const uint64_t bits = load_u64(body + *plane / 2) >> (*plane % 2 * 4);
  *plane += size;
  return bits & ((UINT64_C(1) << 4 * size) - 1);
}

// Each 64-bit lane holds the 8 planes of 8 codes.
INLINE vu8 matrices_to_deltas(vu64 x) {
#ifdef V_MATRICES_TO_DELTAS
  return (vu8)V_MATRICES_TO_DELTAS(x);
#elif BYTE_SHUFFLES
  // A delta's bit is the code's next one, inverted by its lowest: cheaper on planes than on codes.
  static const uint8_t lowest[16] = {0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8};
  return (vu8)transpose_bits(x >> 8 ^ (vu64)v_look_up_16((vu8)x, v_table_16(lowest)));
#else
  return v_deltas((vu8)transpose_bits(x));
#endif
}

#if BYTE_SHUFFLES
#define PLANE(i, first, size) ((i) < (size) ? (first) + (i) : 0x80)
#define EIGHT(f, ...)                                                                            \
  f(0, __VA_ARGS__), f(1, __VA_ARGS__), f(2, __VA_ARGS__), f(3, __VA_ARGS__), f(4, __VA_ARGS__), \
      f(5, __VA_ARGS__), f(6, __VA_ARGS__), f(7, __VA_ARGS__)
#define PAIR(a, b) \
  { EIGHT(PLANE, 0, a), EIGHT(PLANE, a, b) }
#define PAIRS(b)                                                                                  \
  PAIR(0, b), PAIR(1, b), PAIR(2, b), PAIR(3, b), PAIR(4, b), PAIR(5, b), PAIR(6, b), PAIR(7, b), \
      PAIR(8, b)

// With m = 8, one shuffle spreads the planes of two subsets.
INLINE vu64 take_pairs(const uint8_t *body, size_t *plane, const uint8_t *sizes) {
  static const _Alignas(16) uint8_t spreads[81][16] = {
      PAIRS(0), PAIRS(1), PAIRS(2), PAIRS(3), PAIRS(4), PAIRS(5), PAIRS(6), PAIRS(7), PAIRS(8)};
  const uint8_t *bodies[VECTOR_BYTES / 16], *orders[VECTOR_BYTES / 16];
  UNROLLED for (size_t i = 0; i < VECTOR_BYTES / 16; i++) {
    const size_t first = sizes[2 * i], second = sizes[2 * i + 1];
    bodies[i] = body + *plane;
    orders[i] = spreads[first + 9 * second];
    *plane += first + second;
  }
  return (vu64)v_look_up_16(v_load_16s(bodies), v_load_16s(orders));
}
#endif

// Body sizes in the form that the next two functions take them.
INLINE vu8 v_size_keys(vu8 sizes) { return sizes; }

// These read and write the bodies of one vector of deltas.
INLINE vu8 v_take_subsets(const uint8_t *body, size_t *plane, const uint8_t *sizes, size_t m) {
#if BYTE_SHUFFLES
  if (m == 8) {
    return matrices_to_deltas(take_pairs(body, plane, sizes));
  }
#endif
  vu64 x = {0};
  UNROLLED for (size_t i = 0; i < VECTOR_BYTES / 8; i++) {
    if (m == 4) {
      const uint64_t first = take_nibbles(body, plane, sizes[2 * i]);
      x[i] = first | take_nibbles(body, plane, sizes[2 * i + 1]) << 32;
    } else if (m == 8) {
      x[i] = load_low_bytes(body + *plane, sizes[i]);
      *plane += sizes[i];
    } else if (i % 2 == 0) {
      const size_t bytes = (size_t)2 * sizes[i / 2];
      x[i] = load_low_bytes(body + 2 * *plane, bytes);
      x[i + 1] = load_low_bytes(body + 2 * *plane + 8, bytes < 8 ? 0 : bytes - 8);
      *plane += sizes[i / 2];
    }
  }
  return matrices_to_deltas(planes_to_matrices(x, m));
}

INLINE void v_put_subsets(uint8_t *body, size_t *plane, const uint8_t *sizes, size_t m,
                          vu8 deltas) {
  const vu8 codes = v_codes(deltas);
  uint8_t planes[VECTOR_BYTES];
  v_store(planes, (vu8)matrices_to_planes(transpose_bits((vu64)codes), m));
  // The planes past a subset's size are zero, and the next subset overwrites them.
  UNROLLED for (size_t i = 0; i * m < VECTOR_BYTES; i++) {
    uint8_t *to = body + *plane * m / 8;
    if (m == 4) {
      uint32_t nibbles;
      memcpy(&nibbles, planes + 4 * i, sizeof nibbles);
      store_u64(to, *to | (uint64_t)nibbles << (*plane % 2 * 4));
    } else {
      memcpy(to, planes + m * i, m);
    }
    *plane += sizes[i];
  }
}

// Consecutive fields of `bits` bits, at most 4, one to a byte. May read a whole vector.
INLINE vu8 v_fields(const uint8_t *from, unsigned first_bit, unsigned bits) {
  vu64 x = {0};
  UNROLLED for (size_t i = 0; i < VECTOR_BYTES / 8; i++) { x[i] = load_u64(from + i * bits); }
  x >>= first_bit;
  const uint64_t four = (UINT64_C(1) << 4 * bits) - 1;
  const uint64_t two = ((UINT64_C(1) << 2 * bits) - 1) * 0x0000000100000001;
  const uint64_t one = ((UINT64_C(1) << bits) - 1) * 0x0001000100010001;
  x = (x & four) | (x >> 4 * bits & four) << 32;
  x = (x & two) | (x >> 2 * bits & two) << 16;
  return (vu8)((x & one) | (x >> bits & one) << 8);
}

#endif
