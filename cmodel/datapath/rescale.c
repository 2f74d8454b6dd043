#include <math.h>

#include "datapath/fixed_point.h"
#include "weft/conv.h"

weft_multiplier weft_multiplier_from(double real) {
  int shift = 0;
  int64_t mantissa = llround(ldexp(frexp(real, &shift), 31));
  if (mantissa == INT64_C(1) << 31) {
    mantissa /= 2;
    shift++;
  }
  if (shift < -31) {
    return (weft_multiplier){0, 0};
  }
  if (shift > 30) {
    return (weft_multiplier){INT32_MAX, 30};
  }
  return (weft_multiplier){(int32_t)mantissa, shift};
}

static int64_t round_ties_even(int64_t value, int32_t bits) {
  const int64_t unit = INT64_C(1) << bits;
  const int64_t nearest = weft_round_ties_up(value, bits);
  const bool tie = (value & (unit - 1)) == unit / 2;
  return tie && nearest % 2 != 0 ? nearest - 1 : nearest;
}

int64_t weft_rescale(int32_t value, weft_multiplier multiplier, weft_rounding rounding) {
  if (rounding == WEFT_ROUND_DOUBLE) {
    const int32_t left = multiplier.shift > 0 ? multiplier.shift : 0;
    const int32_t shifted = (int32_t)((uint32_t)value << left);
    const int64_t high = weft_round_ties_up((int64_t)shifted * multiplier.mantissa, 31);
    return weft_round_ties_away(high, left - multiplier.shift);
  }
  // Below 2^62 in magnitude, so adding half a unit of at most 2^62 cannot overflow.
  const int64_t product = (int64_t)value * multiplier.mantissa;
  const int32_t bits = 31 - multiplier.shift;
  return rounding == WEFT_ROUND_SINGLE ? weft_round_ties_up(product, bits)
                                       : round_ties_even(product, bits);
}
