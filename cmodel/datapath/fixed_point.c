#include "datapath/fixed_point.h"

#include "datapath/elements.h"

static int32_t times(int32_t a, int32_t b) { return weft_fixed_multiply(a, b, 31); }

static int32_t shift_left(int32_t value, int32_t bits) {
  return weft_clamp_to(value * (INT64_C(1) << bits), INT32_MIN, INT32_MAX);
}

static int32_t half_sum(int32_t a, int32_t b) { return weft_fixed_shift_right((int64_t)a + b, 1); }

// How far a positive value can be shifted left.
static int32_t headroom(int32_t value) {
  int32_t bits = 0;
  while (value < 1 << (30 - bits)) {
    bits++;
  }
  return bits;
}

// e^x for -1/4 <= x < 0, in Q0.31: four terms of the Taylor series about -1/8.
static int32_t exp_of_fraction(int32_t x) {
  const int32_t exp_of_centre = 1895147668;
  const int32_t one_third = 715827883;
  const int32_t d = x + (1 << 28);
  const int32_t d2 = times(d, d);
  const int32_t d3_d4 = times(d2, d) + weft_fixed_shift_right(times(d2, d2), 2);
  const int32_t higher_terms = weft_fixed_shift_right(times(d3_d4, one_third) + d2, 1);
  return exp_of_centre + times(exp_of_centre, d + higher_terms);
}

int32_t weft_fixed_exp(int32_t x) {
  // e^-1/4, e^-1/2, ... e^-16.
  static const int32_t factors[] = {1672461947, 1302514674, 790015084, 290630308,
                                    39332535,   720401,     242};
  if (x == 0) {
    return INT32_MAX;
  }
  const int32_t quarter = 1 << 24;
  const int32_t fraction = (x & (quarter - 1)) - quarter;
  const int32_t quarters = (fraction - x) / quarter;
  int32_t result = exp_of_fraction(shift_left(fraction, 5));
  for (int32_t bit = 0; bit < 7; bit++) {
    if ((quarters >> bit & 1) != 0) {
      result = times(result, factors[bit]);
    }
  }
  return result;
}

// 1 / (1 + x) for 0 <= x < 1, in Q0.31: three Newton steps in Q2.29 on d = (1 + x) / 2, starting
// from 48/17 - 32/17 d.
static int32_t one_over_one_plus(int32_t x) {
  const int32_t d = half_sum(x, INT32_MAX);
  int32_t estimate = 1515870810 + times(d, -1010580540);
  for (int step = 0; step < 3; step++) {
    estimate += shift_left(times(estimate, (1 << 29) - times(d, estimate)), 2);
  }
  return shift_left(estimate, 1);
}

int32_t weft_fixed_reciprocal(int32_t x, int32_t *exponent) {
  const int32_t spare = headroom(x);
  *exponent = 11 - spare;
  return one_over_one_plus(((x << spare) - (1 << 30)) * 2);
}

// ln(r * 2^(1/4)) in Q6.25, for 2^-1/2 <= r < 1 in Q0.31: a rational function about 2^-1/4.
static int32_t log_of_fraction(int32_t r) {
  const int32_t centre = 1805811301;
  const int32_t p = half_sum(r, centre);
  const int32_t q = 2 * (r - centre);
  const int32_t q2 = times(q, q);
  // With k = 2^(1/4), the coefficients are 11k/240, 2/k - k, k/20 and k/4.
  const int32_t numerator = times(q, r) + times(times(q, q2), 117049297);
  const int32_t rest = times(p, 1057819769 + q + times(q2, 127690142)) + times(q, 638450708);
  return times(weft_fixed_shift_right(numerator, 6), one_over_one_plus(rest));
}

int32_t weft_fixed_log(int32_t x) {
  const int32_t root_half = 1518500250;
  const int32_t ln_2 = 1488522236;
  const int32_t quarter = 1 << 23;
  // x = r * 2^power both with a whole and with a half power; one has r in range, and the other
  // saturates. Powers are in Q6.25, less the quarter that log_of_fraction() adds.
  const int32_t half_spare = headroom(x);
  const int32_t half_r = shift_left(times(x << half_spare, root_half), 1);
  const int32_t half_power = (11 - half_spare) * (1 << 25) + quarter;
  const int32_t whole_spare = headroom(times(x, root_half));
  const int32_t whole_r = shift_left(x, whole_spare);
  const int32_t whole_power = (12 - whole_spare) * (1 << 25) - quarter;
  const int32_t r = half_r < whole_r ? half_r : whole_r;
  const int32_t power = half_power > whole_power ? half_power : whole_power;
  return shift_left(times(power, ln_2) + log_of_fraction(r), 1);
}
