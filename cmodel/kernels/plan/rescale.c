// Turns multipliers into the cheapest form that is exact for the values that can occur.
#include <stdlib.h>

#include "plan/planner.h"

// A tie's result is half an odd multiple of the mantissa's odd part, so most ties saturate.
static bool ties_matter(weft_multiplier multiplier) {
  const uint32_t mantissa = (uint32_t)multiplier.mantissa;
  return mantissa != 0 && mantissa >> __builtin_ctz(mantissa) < 1024;
}

void weft_plan_rescales(weft_rescales *rescales, size_t lanes, const weft_multiplier *multipliers,
                        weft_rounding rounding, weft_value_range range) {
  bool any = false, plain = true;
  for (size_t lane = 0; lane < lanes; lane++) {
    const weft_multiplier multiplier = multipliers[lane];
    const bool twice = rounding == WEFT_ROUND_DOUBLE && multiplier.shift < 0;
    int32_t left = rounding == WEFT_ROUND_DOUBLE && multiplier.shift > 0 ? multiplier.shift : 0;
    int32_t right = left - multiplier.shift - 1;
    if (multiplier.mantissa == 0) {
      left = right = 0;
    } else if (right < 0 && range.magnitude < (UINT64_C(1) << 31) >> (left - right)) {
      left -= right;
      right = 0;
    }
    rescales->mantissa[lane] = (uint32_t)multiplier.mantissa;
    rescales->left[lane] = (uint32_t)left;
    rescales->right[lane] = right;
    rescales->twice[lane] = twice ? UINT32_C(1) << 31 : 0;
    any |= right < 0 || (rounding == WEFT_ROUND_EVEN && ties_matter(multiplier));
    plain &= left == 0 && (!twice || range.negatives_clamped);
  }
  rescales->ties_to_even = rounding == WEFT_ROUND_EVEN;
  rescales->form = any ? WEFT_RESCALE_ANY : plain ? WEFT_RESCALE_PLAIN : WEFT_RESCALE_SIGNED;
}

void weft_plan_outputs(weft_simd_shape shape, weft_block *block, const weft_conv *conv,
                       size_t lanes, const size_t *filters, const int16_t *operands, size_t rows,
                       size_t taps) {
  const uint32_t padding =
      (uint32_t)weft_unsigned(conv->activation_type, conv->in_zero_point) - shape.input_offset;
  weft_multiplier multipliers[WEFT_MAX_QUAD];
  weft_value_range range = {.negatives_clamped = conv->out_min >= conv->out_zero_point};
  for (size_t lane = 0; lane < lanes; lane++) {
    const weft_filter *filter = &conv->filters[filters[lane]];
    const int16_t *row = operands + lane % rows * taps;
    uint32_t sum = 0;
    uint64_t magnitude = 0;
    for (size_t tap = 0; tap < taps; tap++) {
      sum += (uint32_t)row[tap];
      magnitude += (uint64_t)abs(row[tap]);
    }
    // The kernels multiply inputs that still hold their zero point.
    block->bias[lane] = (uint32_t)filter->bias - padding * sum;
    multipliers[lane] = filter->multiplier;
    magnitude = 255 * magnitude + (uint64_t)llabs(filter->bias);
    if (filter->multiplier.shift >= 0 && magnitude > range.magnitude) {
      range.magnitude = magnitude;
    }
  }
  weft_plan_rescales(&block->rescales, lanes, multipliers, conv->rounding, range);
}
