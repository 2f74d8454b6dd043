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

// The terms start with that of t ^ 1.
INLINE vf32 polynomial(vf32 constant, const float *terms, size_t count, vf32 t) {
  vf32 sum = f_set(terms[count - 1]);
  UNROLLED for (size_t i = 2; i <= count; i++) { sum = f_fma(sum, t, f_set(terms[count - i])); }
  return f_fma(sum, t, constant);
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

INLINE vf32 power_in_range(const power_range *range, vf32 x) {
  const vf32 t = polynomial(f_exponent(x), log2_terms, 7, f_mantissa(x) - 1) * range->exponent;
  const vf32 whole = f_floor(t);
  return f_scale(polynomial(f_set(1), exp2_terms, 5, t - whole), whole);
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
    const vf32 magnitude = f_select(zero, one, (vf32)((vi32)x & INT32_MAX));
    const vu32 place = place_in_range(&range, magnitude);
    const vf32 result = power_in_range(&range, magnitude) * f_where_positive(x, one, of_sign);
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
  vf32 x[4];
  vu32 furthest = {0};
  UNROLLED for (size_t i = 0; i < count; i++) {
    x[i] = get_over(src + i * LANES, lanes, f_set(1));
    furthest = f_max_unsigned(furthest, place_in_range(range, x[i]));
  }
  if (f_any_above(furthest, (vu32){0} + range->span)) {
    return false;
  }
  UNROLLED for (size_t i = 0; i < count; i++) {
    put(dst + i * LANES, lanes, power_in_range(range, x[i]));
  }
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
  while (i + 4 * (size_t)LANES <= size && power_vectors(4, &range, src + i, WHOLE, dst + i)) {
    i += 4 * (size_t)LANES;
  }
  for (; i < size; i += LANES) {
    if (!power_vectors(1, &range, src + i, first_lanes(size - i), dst + i)) {
      power_of_any(src + i, size - i, range, dst + i);
      return;
    }
  }
}

#endif
