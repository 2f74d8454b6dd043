// From 32-bit sums to output bytes.
//
// TFLite rounds the product p to a multiple of 2^31, ties up, and that to a multiple of D, ties
// away from zero. Both together are floor((p + 2^30 + D / 2 - (p < 0 ? 2^31 : 0)) / D), so one
// 64-bit addition and one shift do for every rounding mode.
#ifndef WEFT_KERNELS_BODY_REQUANTISE_H
#define WEFT_KERNELS_BODY_REQUANTISE_H

#include "body/body.h"

// One vector of a weft_rescales. The arrays are for the even and the odd lanes.
typedef struct {
  vu64 mantissa[2], addend[2], twice[2];
  vi32 right;
  vu32 left;
} vector_rescale;

INLINE void split_lanes(vu8 lanes, vu64 halves[2]) {
  halves[0] = (vu64)lanes & UINT32_MAX;
  halves[1] = (vu64)lanes >> 32;
}

INLINE vector_rescale load_rescale(const weft_rescales *rescales, size_t vector) {
  vector_rescale r;
  vu64 right[2];
  r.right = (vi32)v_load(rescales->right + vector * LANES);
  r.left = (vu32)v_load(rescales->left + vector * LANES);
  split_lanes(v_load(rescales->mantissa + vector * LANES), r.mantissa);
  split_lanes(v_load(rescales->twice + vector * LANES), r.twice);
  split_lanes((vu8)(r.right & 31), right);
  UNROLLED for (size_t i = 0; i < 2; i++) {
    r.addend[i] = (((vu64){0} + (UINT64_C(1) << 31)) << right[i]) + (r.twice[i] >> 1);
  }
  return r;
}

// For the plain and signed forms.
INLINE vi32 rescale(vu32 values, const vector_rescale *r, weft_rescale_form form) {
  if (form != WEFT_RESCALE_PLAIN) {
    values <<= r->left;
  }
  const vu64 halves[2] = {(vu64)values, v_high_to_low(values)};
  vu64 products[2];
  UNROLLED for (size_t i = 0; i < 2; i++) {
    products[i] = v_multiply_low(halves[i], r->mantissa[i]) + r->addend[i];
    if (form != WEFT_RESCALE_PLAIN) {
      products[i] -= halves[i] & r->twice[i];
    }
  }
  return v_high_halves(products[0], products[1]) >> r->right;
}

// Any form, lane by lane, in place. Results saturate at 32 bits.
void TIER(rescale_any)(const weft_rescales *rescales, size_t lanes, uint32_t *values);

// Rescales the first `vectors` of a quad, and repeats the first for the rest.
INLINE void rescale_quad(const weft_rescales *rescales, const vector_rescale *loaded,
                         weft_rescale_form form, size_t vectors, const vu32 *values,
                         vi32 results[4]) {
  uint32_t lanes[VECTOR_BYTES];
  if (form == WEFT_RESCALE_ANY) {
    UNROLLED for (size_t v = 0; v < vectors; v++) { v_store(lanes + v * LANES, (vu8)values[v]); }
    TIER(rescale_any)(rescales, vectors * LANES, lanes);
  }
  UNROLLED for (size_t v = 0; v < 4; v++) {
    results[v] = v >= vectors               ? results[0]
                 : form == WEFT_RESCALE_ANY ? (vi32)v_load(lanes + v * LANES)
                                            : rescale(values[v], &loaded[v], form);
  }
}

// For one multiplier in every lane.
INLINE void rescale_uniform(const weft_rescales *rescales, const vu32 values[4], vi32 results[4]) {
  const vector_rescale one = load_rescale(rescales, 0), loaded[4] = {one, one, one, one};
  if (rescales->form == WEFT_RESCALE_ANY) {
    rescale_quad(rescales, loaded, WEFT_RESCALE_ANY, 4, values, results);
  } else {
    rescale_quad(rescales, loaded, WEFT_RESCALE_SIGNED, 4, values, results);
  }
}

INLINE vu8 clamp_bytes(vu8 bytes, weft_byte_clamp clamp) {
  return v_min(v_max(bytes, v_bytes(clamp.min)), v_bytes(clamp.max)) ^ clamp.flip;
}

INLINE vu8 clamp_quad(const vi32 zipped[4], weft_byte_clamp clamp) {
  return clamp_bytes(v_narrow(zipped, clamp.zero_point), clamp);
}

// Where quads of sums go. Each of `rows` rows has `length` bytes, and takes a quad's first `width`
// results every `pitch` bytes.
typedef struct {
  uint8_t *bytes;
  size_t rows, row_pitch, length, width, pitch;
  bool zipped;
} output_rows;

// Sums wait in a buffer of this many quads, since making them and requantising them each need all
// the registers. It is a whole number of any tile.
enum { STRIP = 48 };

// Each quad in `sums` has just the vectors that hold `width` lanes, and all four if zipped.
void TIER(requantise)(const weft_rescales *rescales, weft_byte_clamp clamp, const uint32_t *sums,
                      const output_rows *out);

// Calls an INLINE function with the number of vectors that hold `lanes` as a constant.
#define FOR_VECTORS(lanes, function, ...)                   \
  ((lanes) > (size_t)3 * LANES   ? function(4, __VA_ARGS__) \
   : (lanes) > (size_t)2 * LANES ? function(3, __VA_ARGS__) \
   : (lanes) > LANES             ? function(2, __VA_ARGS__) \
                                 : function(1, __VA_ARGS__))

#endif
