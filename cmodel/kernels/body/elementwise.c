// Operators that map each element, or pair of elements, to one.
#include "body/requantise.h"

void TIER(rescale_any)(const weft_rescales *rescales, size_t lanes, uint32_t *values) {
  for (size_t i = 0; i < lanes; i++) {
    const uint32_t value = values[i] << rescales->left[i], twice = rescales->twice[i];
    const int shift = 32 + rescales->right[i];
    int64_t x = (int64_t)(int32_t)value * rescales->mantissa[i];
    if (rescales->ties_to_even) {
      x += (x >> shift & 1) - 1;
    }
    x = (x + (INT64_C(1) << (shift - 1)) + twice / 2 - (value & twice)) >> shift;
    values[i] = (uint32_t)(x < INT32_MIN ? INT32_MIN : x > INT32_MAX ? INT32_MAX : x);
  }
}

INLINE void add_arrays(weft_rescale_form form, const weft_add_plan *plan,
                       const uint8_t *const *inputs, uint8_t *restrict output) {
  const weft_add_plan add = *plan;
  vector_rescale loaded[3][4];
  UNROLLED for (size_t i = 0; i < 3; i++) {
    loaded[i][0] = loaded[i][1] = loaded[i][2] = loaded[i][3] = load_rescale(&add.rescales[i], 0);
  }
  for (size_t at = 0; at < add.count; at += VECTOR_BYTES) {
    const size_t count = min_size(VECTOR_BYTES, add.count - at);
    vu32 values[4];
    vi32 terms[2][4];
    UNROLLED for (size_t i = 0; i < 2; i++) {
      v_widen(v_load_part(inputs[i] + at, count) ^ add.flip, values);
      UNROLLED for (size_t v = 0; v < 4; v++) {
        values[v] = (values[v] - add.zero_points[i]) << add.left_shift;
      }
      rescale_quad(&add.rescales[i], loaded[i], form, 4, values, terms[i]);
    }
    UNROLLED for (size_t v = 0; v < 4; v++) {
      values[v] = (vu32)(add.subtract ? terms[0][v] - terms[1][v] : terms[0][v] + terms[1][v]);
    }
    rescale_quad(&add.rescales[2], loaded[2], form, 4, values, terms[0]);
    v_store_part(output + at, clamp_quad(terms[0], add.clamp), count);
  }
}

void TIER(add)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
               void *scratch) {
  (void)scratch;
  const weft_rescales *rescales = plan->add.rescales;
  if (rescales[0].form == WEFT_RESCALE_ANY || rescales[1].form == WEFT_RESCALE_ANY ||
      rescales[2].form == WEFT_RESCALE_ANY) {
    add_arrays(WEFT_RESCALE_ANY, &plan->add, inputs, output);
  } else {
    add_arrays(WEFT_RESCALE_SIGNED, &plan->add, inputs, output);
  }
}

void TIER(table)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                 void *scratch) {
  (void)scratch;
  const weft_table_plan table = plan->table;
  for (size_t at = 0; at < table.count; at += VECTOR_BYTES) {
    const size_t count = min_size(VECTOR_BYTES, table.count - at);
    v_store_part(output + at, v_look_up(table.values, v_load_part(inputs[0] + at, count)), count);
  }
}
