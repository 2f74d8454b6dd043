#include "body/requantise.h"

void TIER(rescale_any)(const weft_rescales *restrict rescales, size_t lanes,
                       uint32_t *restrict values) {
  const int64_t even = rescales->ties_to_even;
  for (size_t i = 0; i < lanes; i++) {
    const uint32_t value = values[i] << rescales->left[i], twice = rescales->twice[i];
    const int64_t shift = 32 + rescales->right[i];
    int64_t x = (int64_t)(int32_t)value * rescales->mantissa[i];
    x -= ~(x >> shift) & even;
    x = (((x + twice / 2 - (value & twice)) >> (shift - 1)) + 1) >> 1;
    x = x < INT32_MIN ? INT32_MIN : x;
    values[i] = (uint32_t)(x > INT32_MAX ? INT32_MAX : x);
  }
}

INLINE void requantise_rows(weft_rescale_form form, size_t vectors, const weft_rescales *rescales,
                            weft_byte_clamp clamp, const uint32_t *sums, output_rows out) {
  vector_rescale loaded[4];
  UNROLLED for (size_t v = 0; v < vectors; v++) { loaded[v] = load_rescale(rescales, v); }
  for (size_t row = 0; row < out.rows; row++) {
    for (size_t at = 0; at < out.length; at += out.pitch, sums += vectors * LANES) {
      vu32 values[4];
      vi32 results[4];
      UNROLLED for (size_t v = 0; v < vectors; v++) { values[v] = (vu32)v_load(sums + v * LANES); }
      rescale_quad(rescales, loaded, form, vectors, values, results);
      const vu8 bytes = clamp_quad(results, clamp);
      v_store_part(out.bytes + row * out.row_pitch + at,
                   vectors == 4 && out.zipped ? bytes : v_unzip(bytes),
                   min_size(out.width, out.length - at));
    }
  }
}

INLINE void requantise_form(size_t vectors, const weft_rescales *rescales, weft_byte_clamp clamp,
                            const uint32_t *sums, const output_rows *out) {
  if (rescales->form == WEFT_RESCALE_PLAIN) {
    requantise_rows(WEFT_RESCALE_PLAIN, vectors, rescales, clamp, sums, *out);
  } else if (rescales->form == WEFT_RESCALE_SIGNED) {
    requantise_rows(WEFT_RESCALE_SIGNED, vectors, rescales, clamp, sums, *out);
  } else {
    requantise_rows(WEFT_RESCALE_ANY, vectors, rescales, clamp, sums, *out);
  }
}

void TIER(requantise)(const weft_rescales *rescales, weft_byte_clamp clamp, const uint32_t *sums,
                      const output_rows *out) {
  FOR_VECTORS(out->zipped ? VECTOR_BYTES : out->width, requantise_form, rescales, clamp, sums, out);
}
