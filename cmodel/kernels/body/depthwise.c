// Depthwise convolution. A row of outputs is one flat array, whatever the number of channels, and
// the inputs of several taps are zipped together so that dot products apply.
#include "body/requantise.h"

INLINE void sum_taps(const weft_block *block, const dot_element *inputs, vu32 sums[4]) {
  UNROLLED for (size_t v = 0; v < 4; v++) { sums[v] = (vu32)v_load(block->bias + v * LANES); }
  for (size_t step = 0; step < block->steps; step++) {
    const dot_element *sources[DOT_DEPTH];
    vu8 zipped[4];
    UNROLLED for (size_t i = 0; i < DOT_DEPTH; i++) {
      sources[i] = inputs + block->offsets[step * DOT_DEPTH + i];
    }
    v_zip(sources, zipped);
    UNROLLED for (size_t v = 0; v < 4; v++) {
      sums[v] = v_dot(sums[v], zipped[v], v_load(block->weights + (4 * step + v) * VECTOR_BYTES));
    }
  }
}

// Computes the outputs of block `index` in every span of a band.
INLINE void run_block(weft_rescale_form form, const weft_conv_plan *conv, size_t index,
                      const dot_element *staged, size_t rows, uint8_t *restrict output) {
  const weft_block *block = &conv->blocks[index];
  const size_t row_length = conv->out_width * conv->out_channels, span = conv->span;
  const size_t first = index * VECTOR_BYTES, width = min_size(VECTOR_BYTES, span - first);
  const size_t row_pitch = conv->staging.stride * conv->staging.pitch;
  const weft_byte_clamp clamp = conv->clamp;
  vector_rescale loaded[4];
  UNROLLED for (size_t v = 0; v < 4; v++) { loaded[v] = load_rescale(&block->rescales, v); }
  for (size_t row = 0; row < rows; row++) {
    for (size_t i = first; i < row_length; i += span) {
      vu32 sums[4];
      vi32 results[4];
      sum_taps(block, staged + row * row_pitch + i, sums);
      rescale_quad(&block->rescales, loaded, form, 4, sums, results);
      v_store_part(output + row * row_length + i, clamp_quad(results, clamp),
                   min_size(width, row_length - i));
    }
  }
}

static void depthwise_band(const weft_conv_plan *conv, const dot_element *staged, size_t rows,
                           uint8_t *output) {
  for (size_t b = 0; b < conv->block_count; b++) {
    FOR_FORM(conv->blocks[b].rescales.form, run_block, conv, b, staged, rows, output);
  }
}

void TIER(depthwise)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                     void *scratch) {
  TIER(run_bands)(&plan->conv, depthwise_band, inputs[0], output, scratch);
}
