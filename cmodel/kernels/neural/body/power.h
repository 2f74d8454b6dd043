// Pow, as 2 ^ (exponent * log2 x) with a minimax polynomial for each half.
#ifndef WEFT_KERNELS_NEURAL_BODY_POWER_H
#define WEFT_KERNELS_NEURAL_BODY_POWER_H

#include <math.h>

#include "parts.h"

// log2(1 + t) within 3.1e-7, and 2 ^ t within 8.3e-8 of itself, for t from 0 to 1. Both are exact
// at 0, and so are whole powers of powers of two.
static const float log2_terms[] = {1.44266783f,  -0.720585466f, 0.473553389f, -0.325901903f,
                                   0.194294209f, -0.079557642f, 0.0155298901f};
static const float exp2_terms[] = {0.693151312f, 0.24016445f, 0.0557999139f, 0.00901702925f,
                                   0.00186713057f};

enum { POWER_VECTORS = 4 };  // computed in step, to hide each other's latency

// sums += terms[0] * t + terms[1] * t ^ 2 + ..., for `count` vectors.
INLINE void add_polynomial(size_t count, const float *terms, size_t degree, const vf32 *t,
                           vf32 *sums) {
  vf32 high[POWER_VECTORS];
  UNROLLED for (size_t v = 0; v < count; v++) { high[v] = f_set(terms[degree - 1]); }
  UNROLLED for (size_t i = 2; i <= degree; i++) {
    UNROLLED for (size_t v = 0; v < count; v++) {
      high[v] = f_held(f_fma(high[v], t[v], f_set(terms[degree - i])));
    }
  }
  UNROLLED for (size_t v = 0; v < count; v++) { sums[v] = f_fma(high[v], t[v], sums[v]); }
}

// The bit patterns from `lowest` to `lowest + span` are the positive numbers that are sure to be
// normal and to have a normal result.
typedef struct {
  float exponent;
  uint32_t lowest, span;
} power_range;

static inline power_range range_of(float exponent) {
  const float size = fabsf(exponent);
  const uint32_t octaves = size <= 1 ? 125 : size <= 125 ? (uint32_t)(125 / size) : 0;
  return (power_range){exponent, (127 - octaves) << 23, 2 * octaves << 23};
}

INLINE vu32 place_in_range(const power_range *range, vf32 x) { return (vu32)x - range->lowest; }

INLINE void power_in_range(size_t count, const power_range *range, vf32 *x) {
  vf32 t[POWER_VECTORS], whole[POWER_VECTORS];
  UNROLLED for (size_t v = 0; v < count; v++) {
    t[v] = f_mantissa(x[v]) - 1;
    x[v] = f_exponent(x[v]);
  }
  add_polynomial(count, log2_terms, 7, t, x);
  UNROLLED for (size_t v = 0; v < count; v++) {
    whole[v] = f_floor(x[v] * range->exponent);
    t[v] = x[v] * range->exponent - whole[v];
    x[v] = f_set(1);
  }
  add_polynomial(count, exp2_terms, 5, t, x);
  UNROLLED for (size_t v = 0; v < count; v++) { x[v] = f_scale(x[v], whole[v]); }
}

// Zeros and negative numbers are common, so they stay in the vector. powf takes the rest.
static __attribute__((noinline)) void power_of_any(const float *src, size_t size, power_range range,
                                                   float *dst) {
  const vf32 of_zero = f_set(powf(0, range.exponent)), of_sign = f_set(powf(-1, range.exponent));
  const vf32 one = f_set(1);
  const vu32 span = (vu32){0} + range.span;
  for (size_t i = 0; i < size; i += LANES) {
    const part lanes = first_lanes(size - i);
    const vf32 x = get(src + i, lanes);
    const vi32 zero = (vi32)x == 0;
    vf32 magnitude = f_select(zero, one, (vf32)((vi32)x & INT32_MAX));
    const vu32 place = place_in_range(&range, magnitude);
    power_in_range(1, &range, &magnitude);
    const vf32 result = magnitude * f_where_positive(x, one, of_sign);
    put(dst + i, lanes, f_select(zero, of_zero, result));
    if (f_any_above(place, span)) {
      for (size_t lane = 0; lane < smaller(size - i, LANES); lane++) {
        if (place[lane] > range.span) {
          dst[i + lane] = powf(x[lane], range.exponent);
        }
      }
    }
  }
}

// Does `count` vectors, unless one has a number outside the range.
INLINE bool power_vectors(size_t count, const power_range *range, const float *src, part lanes,
                          float *dst) {
  vf32 x[POWER_VECTORS];
  vu32 furthest = {0};
  UNROLLED for (size_t i = 0; i < count; i++) {
    x[i] = get_over(src + i * LANES, lanes, f_set(1));
    furthest = f_max_unsigned(furthest, place_in_range(range, x[i]));
  }
  if (f_any_above(furthest, (vu32){0} + range->span)) {
    return false;
  }
  power_in_range(count, range, x);
  UNROLLED for (size_t i = 0; i < count; i++) { put(dst + i * LANES, lanes, x[i]); }
  return true;
}

static void power(const float *src, size_t size, const float *exponent, float *dst) {
  const power_range range = range_of(*exponent);
  size_t i = 0;
  if (range.span == 0) {
    for (; i < size; i++) {
      dst[i] = powf(src[i], range.exponent);
    }
    return;
  }
  while (i + POWER_VECTORS * (size_t)LANES <= size &&
         power_vectors(POWER_VECTORS, &range, src + i, WHOLE, dst + i)) {
    i += POWER_VECTORS * (size_t)LANES;
  }
  for (; i < size; i += LANES) {
    if (!power_vectors(1, &range, src + i, first_lanes(size - i), dst + i)) {
      power_of_any(src + i, size - i, range, dst + i);
      return;
    }
  }
}

#endif
