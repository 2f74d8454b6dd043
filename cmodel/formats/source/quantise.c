#include <float.h>
#include <math.h>

#include "formats/source/bands.h"
#include "formats/source/vectorise.h"
#include "graph/memory.h"

const char *weft_granularity_name(weft_granularity granularity) {
  static const char *const NAMES[] = {
      [WEFT_PER_CHANNEL] = "channel", [WEFT_PER_TENSOR] = "tensor", [WEFT_PER_BLOCK] = "block"};
  return NAMES[granularity];
}

weft_status weft_quantisation_check(const weft_quantisation *quantisation, weft_error *error) {
  if (quantisation->bits < 2 || quantisation->bits > 8) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a weight has 2 to 8 bits, not %u",
                     quantisation->bits);
  }
  if (quantisation->per == WEFT_PER_BLOCK && quantisation->block < 2) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a block has at least 2 weights, not %u",
                     quantisation->block);
  }
  return WEFT_OK;
}

// Magnitudes order as their bits do, with NaN above infinity.
INLINED float largest_magnitude(const float *reals, size_t count, size_t stride) {
  int32_t largest = 0;
  for (size_t i = 0; i < count; i++) {
    int32_t bits = 0;
    memcpy(&bits, &reals[i * stride], sizeof bits);
    bits &= INT32_MAX;
    largest = bits > largest ? bits : largest;
  }
  float magnitude = 0;
  memcpy(&magnitude, &largest, sizeof magnitude);
  return magnitude;
}

VECTORISED static float largest_of(const float *reals, size_t count) {
  return largest_magnitude(reals, count, 1);
}

static weft_status check_largest(float largest, const char *name, weft_error *error) {
  if (isfinite(largest)) {
    return WEFT_OK;
  }
  return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                   "weight tensor '%s' holds %s, as after training that diverged or a conversion "
                   "that overflowed: use a checkpoint whose weights are finite",
                   name, isnan(largest) ? "NaN" : "infinity");
}

weft_status source_check_finite(const float *reals, size_t count, const char *name,
                                weft_error *error) {
  return check_largest(largest_of(reals, count), name, error);
}

// A subnormal scale would be too coarse to keep the values within `top`.
INLINED float scale_for(float largest, float top) {
  const float scale = largest / top;
  return largest == 0 ? 1 : scale < FLT_MIN ? FLT_MIN : scale;
}

INLINED float up_to_bfloat16(float scale) {
  uint32_t bits = 0;
  memcpy(&bits, &scale, sizeof bits);
  const uint32_t largest = 0x7f7f0000;
  bits = bits > largest ? largest : (bits + 0xffff) & 0xffff0000;
  memcpy(&scale, &bits, sizeof scale);
  return scale;
}

// Adding 1.5 * 2^23 leaves the nearest integer, ties to even, in the mantissa's low bits.
INLINED void divide(const float *restrict reals, size_t count, size_t stride, float scale,
                    uint8_t *restrict values) {
  for (size_t i = 0; i < count; i++) {
    const float shifted = reals[i * stride] / scale + 0x1.8p23F;
    uint32_t bits = 0;
    memcpy(&bits, &shifted, sizeof bits);
    values[i * stride] = (uint8_t)bits;
  }
}

VECTORISED static void divide_run(const float *reals, size_t count, float scale, uint8_t *values) {
  divide(reals, count, 1, scale, values);
}

INLINED float quantise_block(const float *reals, size_t count, float top, uint8_t *values) {
  const float scale = up_to_bfloat16(scale_for(largest_magnitude(reals, count, 1), top));
  divide(reals, count, 1, scale, values);
  return scale;
}

VECTORISED static void quantise_blocks(const float *reals, size_t count, size_t block, float top,
                                       float *scales, uint8_t *values) {
  for (size_t first = 0; first < count; first += block) {
    const size_t size = weft_min_size(block, count - first);
    // The usual size is unrolled.
    *scales++ = size == 32 ? quantise_block(reals + first, 32, top, values + first)
                           : quantise_block(reals + first, size, top, values + first);
  }
}

typedef struct {
  weft_weights *weights;
  float top;           // the largest integer
  float tensor_scale;  // 0 unless there is only one
  weft_error *error;
} quantiser;

static weft_status quantise_row(const quantiser *job, size_t row, const float *reals) {
  weft_weights *weights = job->weights;
  uint8_t *values = weights->values + row * weights->columns;
  float scale = job->tensor_scale;
  if (scale == 0) {
    const float largest = largest_of(reals, weights->columns);
    WEFT_TRY(check_largest(largest, weights->name, job->error));
    scale = scale_for(largest, job->top);
  }
  if (weights->block > 0) {
    quantise_blocks(reals, weights->columns, weights->block, job->top,
                    weights->block_scales + row * weft_row_blocks(weights), values);
  } else {
    weights->scales[row] = scale;
    divide_run(reals, weights->columns, scale, values);
  }
  return WEFT_OK;
}

static weft_status quantise_depthwise(const quantiser *job, const float *reals) {
  weft_weights *weights = job->weights;
  for (size_t filter = 0; filter < weights->columns; filter++) {
    const float largest = largest_magnitude(reals + filter, weights->rows, weights->columns);
    WEFT_TRY(check_largest(largest, weights->name, job->error));
    const float scale = job->tensor_scale > 0 ? job->tensor_scale : scale_for(largest, job->top);
    weights->scales[filter] = scale;
    divide(reals + filter, weights->rows, weights->columns, scale, weights->values + filter);
  }
  return WEFT_OK;
}

static weft_status find_tensor_scale(source_bands bands, quantiser *job) {
  const weft_weights *weights = job->weights;
  float largest = 0;
  for (size_t first = 0; first < weights->rows; first += bands.rows) {
    const size_t rows = weft_min_size(bands.rows, weights->rows - first);
    const float band = largest_of(bands.read(bands.context, first, rows), rows * weights->columns);
    WEFT_TRY(check_largest(band, weights->name, job->error));
    largest = fmaxf(largest, band);
  }
  job->tensor_scale = scale_for(largest, job->top);
  return WEFT_OK;
}

weft_status source_quantise(source_bands bands, const weft_quantisation *quantisation,
                            weft_weights *weights, weft_error *error) {
  WEFT_TRY(weft_quantisation_check(quantisation, error));
  weights->bits = quantisation->bits;
  quantiser job = {weights, (float)((1 << (weights->bits - 1)) - 1), 0, error};
  if (quantisation->per == WEFT_PER_TENSOR) {
    WEFT_TRY(find_tensor_scale(bands, &job));
  }
  if (weights->depthwise) {
    return quantise_depthwise(&job, bands.read(bands.context, 0, weights->rows));
  }
  if (quantisation->per == WEFT_PER_BLOCK) {
    WEFT_TRY(weft_weights_add_blocks(weights, quantisation->block, false, error));
  }
  for (size_t first = 0; first < weights->rows; first += bands.rows) {
    const size_t rows = weft_min_size(bands.rows, weights->rows - first);
    const float *reals = bands.read(bands.context, first, rows);
    for (size_t row = 0; row < rows; row++) {
      WEFT_TRY(quantise_row(&job, first + row, reals + row * weights->columns));
    }
  }
  return WEFT_OK;
}

static const float *whole_matrix(void *reals, size_t first, size_t count) {
  (void)first;
  (void)count;
  return reals;
}

weft_status weft_quantise(const float *reals, const weft_quantisation *quantisation,
                          weft_weights *weights, weft_error *error) {
  const source_bands bands = {whole_matrix, (void *)reals, weights->rows};
  return source_quantise(bands, quantisation, weights, error);
}
