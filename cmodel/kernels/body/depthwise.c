// Depthwise convolution. A row of outputs is one flat array, whatever the number of channels, and
// the inputs of several taps are zipped together so that dot products apply.
#include "body/requantise.h"

// More would leave a strip too few columns.
enum { MAX_STRIP_ROWS = 16 };

// One block's quads of sums for `rows` rows of `columns` spans.
typedef struct {
  const weft_block *block;
  const dot_element *staged;
  size_t rows, columns;
  size_t span, pitch, stride;  // as in the plan
  uint32_t *sums;
} strip;

INLINE void zip_taps(const uint32_t *offsets, const dot_element *inputs, vu8 zipped[4]) {
  const dot_element *sources[DOT_DEPTH];
  UNROLLED for (size_t i = 0; i < DOT_DEPTH; i++) { sources[i] = inputs + offsets[i]; }
  v_zip(sources, zipped);
}

INLINE void load_quad(const void *from, size_t index, vu8 quad[4]) {
  UNROLLED for (size_t v = 0; v < 4; v++) {
    quad[v] = v_load((const uint8_t *)from + (4 * index + v) * VECTOR_BYTES);
  }
}

INLINE void store_quad(uint32_t *to, size_t index, const vu8 quad[4]) {
  UNROLLED for (size_t v = 0; v < 4; v++) { v_store(to + (4 * index + v) * LANES, quad[v]); }
}

INLINE void add_step(const vu8 sums[4], const vu8 zipped[4], const vu8 weights[4], vu8 results[4]) {
  UNROLLED for (size_t v = 0; v < 4; v++) {
    results[v] = (vu8)v_dot((vu32)sums[v], zipped[v], weights[v]);
  }
}

// Two quads share each step's weights and offsets. An odd one out is computed twice.
static void sum_any(const strip *job) {
  const strip s = *job;
  for (size_t row = 0; row < s.rows; row += 2) {
    const size_t rows[2] = {row, min_size(row + 1, s.rows - 1)};
    for (size_t column = 0; column < s.columns; column++) {
      vu8 sums[2][4], weights[4], zipped[4];
      UNROLLED for (size_t i = 0; i < 2; i++) { load_quad(s.block->bias, 0, sums[i]); }
      for (size_t step = 0; step < s.block->steps; step++) {
        load_quad(s.block->weights, step, weights);
        UNROLLED for (size_t i = 0; i < 2; i++) {
          zip_taps(s.block->offsets + step * DOT_DEPTH,
                   s.staged + rows[i] * s.stride * s.pitch + column * s.span, zipped);
          add_step(sums[i], zipped, weights, sums[i]);
        }
      }
      UNROLLED for (size_t i = 0; i < 2; i++) {
        store_quad(s.sums, rows[i] * s.columns + column, sums[i]);
      }
    }
  }
}

// Walks down each column, and zips each input row once for all the outputs that read it.
INLINE void sum_rolling(size_t stride, strip s) {
  uint32_t offsets[DOT_DEPTH];
  vu8 bias[4], weights[3][4];
  memcpy(offsets, s.block->offsets, sizeof offsets);
  load_quad(s.block->bias, 0, bias);
  UNROLLED for (size_t step = 0; step < 3; step++) {
    load_quad(s.block->weights, step, weights[step]);
  }
  for (size_t column = 0; column < s.columns; column++) {
    const dot_element *inputs = s.staged + column * s.span;
    vu8 zipped[4], one_row[4], two_rows[4];  // sums over the first kernel rows
    zip_taps(offsets, inputs, zipped);
    add_step(bias, zipped, weights[0], one_row);
    for (size_t row = 0; row < s.rows; row++) {
      if (stride == 2 || row == 0) {
        zip_taps(offsets, inputs += s.pitch, zipped);
        add_step(one_row, zipped, weights[1], two_rows);
        if (stride == 1) {
          add_step(bias, zipped, weights[0], one_row);
        }
      }
      zip_taps(offsets, inputs += s.pitch, zipped);
      add_step(two_rows, zipped, weights[2], two_rows);
      store_quad(s.sums, row * s.columns + column, two_rows);
      if (stride == 1) {
        add_step(one_row, zipped, weights[1], two_rows);
      }
      add_step(bias, zipped, weights[0], one_row);
    }
  }
}

__attribute__((noinline)) static void sum_strip(const strip *s) {
  if (DOT_DEPTH < 3 || !s->block->rolling) {
    sum_any(s);
  } else if (s->stride == 1) {
    sum_rolling(1, *s);
  } else {
    sum_rolling(2, *s);
  }
}

// Computes the outputs of one block in every span of a few rows.
static void run_block(const weft_conv_plan *conv, size_t index, const dot_element *staged,
                      size_t rows, uint8_t *output) {
  alignas(VECTOR_BYTES) uint32_t sums[STRIP * VECTOR_BYTES];
  const weft_block *block = &conv->blocks[index];
  const size_t row_length = conv->out_width * conv->out_channels, span = conv->span;
  const size_t first = index * VECTOR_BYTES, max_columns = STRIP / rows;
  for (size_t at = first; at < row_length; at += max_columns * span) {
    const size_t length = min_size(max_columns * span, row_length - at);
    sum_strip(&(strip){block, staged + at, rows, (length + span - 1) / span, span,
                       conv->staging.pitch, conv->staging.stride, sums});
    TIER(requantise)
    (&block->rescales, conv->clamp, sums,
     &(output_rows){output + at, rows, row_length, length, min_size(VECTOR_BYTES, span - first),
                    span, true});
  }
}

static void depthwise_band(const weft_conv_plan *conv, weft_range blocks, const dot_element *staged,
                           weft_range band, uint8_t *output) {
  const size_t rows = band.end - band.first;
  for (size_t row = 0; row < rows; row += MAX_STRIP_ROWS) {
    for (size_t b = blocks.first; b < blocks.end; b++) {
      run_block(conv, b, staged + row * conv->staging.stride * conv->staging.pitch,
                min_size(MAX_STRIP_ROWS, rows - row),
                output + row * conv->out_width * conv->out_channels);
    }
  }
}

void TIER(depthwise)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                     weft_worker worker) {
  TIER(run_bands)(&plan->conv, depthwise_band, inputs[0], output, worker);
}
