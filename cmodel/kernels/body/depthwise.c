// Depthwise convolution. A row of outputs is one flat array, whatever the number of channels, and
// the inputs of several taps are zipped together so that dot products apply.
#include "body/requantise.h"

// One block of one band, with all that its loops need.
typedef struct {
  const weft_block *block;
  vector_rescale rescales[4];
  weft_byte_clamp clamp;
  size_t rows, in_pitch, out_pitch;
} block_walk;

INLINE void zip_taps(const uint32_t *offsets, const dot_element *inputs, vu8 zipped[4]) {
  const dot_element *sources[DOT_DEPTH];
  UNROLLED for (size_t i = 0; i < DOT_DEPTH; i++) { sources[i] = inputs + offsets[i]; }
  v_zip(sources, zipped);
}

INLINE void start_sums(const weft_block *block, vu32 sums[4]) {
  UNROLLED for (size_t v = 0; v < 4; v++) { sums[v] = (vu32)v_load(block->bias + v * LANES); }
}

INLINE void add_step(const uint8_t *weights, size_t step, const vu8 zipped[4], vu32 sums[4]) {
  UNROLLED for (size_t v = 0; v < 4; v++) {
    sums[v] = v_dot(sums[v], zipped[v], v_load(weights + (4 * step + v) * VECTOR_BYTES));
  }
}

INLINE void finish(weft_rescale_form form, const block_walk *walk, const vu32 sums[4],
                   uint8_t *output, size_t count) {
  vi32 results[4];
  rescale_quad(&walk->block->rescales, walk->rescales, form, 4, sums, results);
  v_store_part(output, clamp_quad(results, walk->clamp), count);
}

// Computes `count` neighbouring outputs in each row.
INLINE void any_column(weft_rescale_form form, const block_walk *walk, const dot_element *inputs,
                       uint8_t *output, size_t count) {
  const weft_block *block = walk->block;
  for (size_t row = 0; row < walk->rows; row++) {
    vu32 sums[4];
    vu8 zipped[4];
    start_sums(block, sums);
    for (size_t step = 0; step < block->steps; step++) {
      zip_taps(block->offsets + step * DOT_DEPTH, inputs + row * walk->in_pitch, zipped);
      add_step(block->weights, step, zipped, sums);
    }
    finish(form, walk, sums, output + row * walk->out_pitch, count);
  }
}

// The same, zipping each input row once for all the outputs that read it.
INLINE void rolling_column(weft_rescale_form form, size_t stride, const block_walk *walk,
                           const dot_element *inputs, uint8_t *output, size_t count) {
  const weft_block *block = walk->block;
  const uint8_t *weights = block->weights;
  const size_t pitch = walk->in_pitch / stride;
  uint32_t offsets[DOT_DEPTH];
  memcpy(offsets, block->offsets, sizeof offsets);
  vu32 sums[4], next[4], done[4];
  vu8 zipped[4];
  zip_taps(offsets, inputs, zipped);
  start_sums(block, sums);
  add_step(weights, 0, zipped, sums);
  if (stride == 1) {
    zip_taps(offsets, inputs += pitch, zipped);
    add_step(weights, 1, zipped, sums);
    start_sums(block, next);
    add_step(weights, 0, zipped, next);
  }
  for (size_t row = 0; row < walk->rows; row++) {
    if (stride == 2) {
      zip_taps(offsets, inputs += pitch, zipped);
      add_step(weights, 1, zipped, sums);
    }
    zip_taps(offsets, inputs += pitch, zipped);
    add_step(weights, 2, zipped, sums);
    UNROLLED for (size_t v = 0; v < 4; v++) { done[v] = sums[v]; }
    if (stride == 1) {
      add_step(weights, 1, zipped, next);
      UNROLLED for (size_t v = 0; v < 4; v++) { sums[v] = next[v]; }
    }
    start_sums(block, stride == 1 ? next : sums);
    add_step(weights, 0, zipped, stride == 1 ? next : sums);
    finish(form, walk, done, output + row * walk->out_pitch, count);
  }
}

// Computes the outputs of block `index` in every span of a band.
INLINE void run_block(weft_rescale_form form, const weft_conv_plan *conv, size_t index,
                      const dot_element *staged, size_t rows, uint8_t *output) {
  const size_t first = index * VECTOR_BYTES, stride = conv->staging.stride;
  block_walk walk;
  walk.block = &conv->blocks[index];
  walk.clamp = conv->clamp;
  walk.rows = rows;
  walk.in_pitch = stride * conv->staging.pitch;
  walk.out_pitch = conv->out_width * conv->out_channels;
  UNROLLED for (size_t v = 0; v < 4; v++) {
    walk.rescales[v] = load_rescale(&walk.block->rescales, v);
  }
  for (size_t i = first; i < walk.out_pitch; i += conv->span) {
    const size_t count = min_size(min_size(VECTOR_BYTES, conv->span - first), walk.out_pitch - i);
    if (DOT_DEPTH < 3 || form == WEFT_RESCALE_ANY || !walk.block->rolling) {
      any_column(form, &walk, staged + i, output + i, count);
    } else if (stride == 1) {
      rolling_column(form, 1, &walk, staged + i, output + i, count);
    } else {
      rolling_column(form, 2, &walk, staged + i, output + i, count);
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
