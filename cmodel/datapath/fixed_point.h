// The fixed-point arithmetic by which TFLite defines rescaling, softmax and hard-swish. A number in
// Qi.f has i integer bits, f fraction bits and a sign; a product has the integer bits of both its
// factors.
#ifndef WEFT_DATAPATH_FIXED_POINT_H
#define WEFT_DATAPATH_FIXED_POINT_H

#include <stdint.h>

// Each divides by 2^bits. They rely on >> of a negative number rounding down, as it does under
// every compiler that weft supports.

static inline int64_t weft_round_ties_up(int64_t value, int32_t bits) {
  return (value + (INT64_C(1) << bits) / 2) >> bits;
}

static inline int64_t weft_round_ties_away(int64_t value, int32_t bits) {
  return value < 0 ? -weft_round_ties_up(-value, bits) : weft_round_ties_up(value, bits);
}

// a * b / 2^bits, with ties towards +infinity. `a` and `b` are not both -2^bits.
static inline int32_t weft_fixed_multiply(int32_t a, int32_t b, int32_t bits) {
  return (int32_t)weft_round_ties_up((int64_t)a * b, bits);
}

// value / 2^bits, with ties away from zero.
static inline int32_t weft_fixed_shift_right(int64_t value, int32_t bits) {
  return (int32_t)weft_round_ties_away(value, bits);
}

// e^x in Q0.31, for x <= 0 in Q5.26.
int32_t weft_fixed_exp(int32_t x);

// 1 / x = result * 2^-exponent with the result in Q0.31, for x >= 1 in Q12.19.
int32_t weft_fixed_reciprocal(int32_t x, int32_t *exponent);

// ln x in Q5.26, for x >= 1 in Q12.19.
int32_t weft_fixed_log(int32_t x);

#endif
