#include "weft/weights.h"

#include <math.h>

#include "graph/memory.h"

// The tensor must fit a descriptor at any subset size.
enum { LARGEST_SUBSET = 16 };

size_t weft_shape_filters(const weft_shape *shape, bool depthwise) {
  if (shape->rank < (depthwise ? 1 : 2)) {
    return 1;
  }
  return (size_t)shape->dims[depthwise ? shape->rank - 1 : 0];
}

weft_status weft_weights_init(weft_weights *weights, const char *name, weft_dtype type,
                              const weft_shape *shape, bool depthwise, weft_error *error) {
  *weights = (weft_weights){.type = type, .shape = *shape, .depthwise = depthwise, .bits = 8};
  const size_t count = weft_shape_elements(shape);
  if (count == 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "weight tensor '%s' is empty (%s)", name,
                     weft_shape_format(shape).text);
  }
  const size_t filters = weft_shape_filters(shape, depthwise);
  weights->rows = depthwise ? count / filters : filters;
  weights->columns = depthwise ? filters : count / filters;
  if (count > WEFT_MAX_POSITIONS ||
      weft_positions(weights, (weft_layout){LARGEST_SUBSET, 1}) > WEFT_MAX_POSITIONS) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT,
                     "weight tensor '%s' (%s) is past the limit of %u weights, padding included",
                     name, weft_shape_format(shape).text, WEFT_MAX_POSITIONS);
  }
  weights->name = weft_duplicate_text(name);
  weights->values = weft_allocate(count, 1);
  weights->scales = weft_allocate(filters, sizeof *weights->scales);
  weights->zero_points = weft_allocate(filters, sizeof *weights->zero_points);
  if (!weights->name || !weights->values || !weights->scales || !weights->zero_points) {
    weft_weights_free(weights);
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t filter = 0; filter < filters; filter++) {
    weights->scales[filter] = 1;
  }
  return WEFT_OK;
}

void weft_weights_free(weft_weights *weights) {
  free(weights->name);
  free(weights->values);
  free(weights->scales);
  free(weights->zero_points);
  free(weights->block_scales);
  free(weights->block_zero_points);
  *weights = (weft_weights){0};
}

weft_status weft_weights_add_blocks(weft_weights *weights, size_t block, bool zero_points,
                                    weft_error *error) {
  weights->block = block;
  const size_t count = weights->rows * weft_row_blocks(weights);
  weights->block_scales = weft_allocate(count, sizeof *weights->block_scales);
  weights->block_zero_points = zero_points ? weft_allocate(count, 1) : NULL;
  const bool allocated = weights->block_scales && (weights->block_zero_points || !zero_points);
  return allocated ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}

// Whether all are bfloat16 numbers, or all have no more digits and range than float16.
static bool fit_16_bits(const float *scales, size_t count) {
  uint32_t digits = 0;
  bool in_range = true;
  for (size_t i = 0; i < count; i++) {
    uint32_t bits = 0;
    memcpy(&bits, &scales[i], sizeof bits);
    digits |= bits;
    in_range &= fabsf(scales[i]) <= 65504;
  }
  return (digits & 0xffff) == 0 || ((digits & 0x1fff) == 0 && in_range);
}

uint64_t weft_weights_scale_bytes(const weft_weights *weights) {
  if (weights->block > 0) {
    const uint64_t count = weights->rows * weft_row_blocks(weights);
    return count * (fit_16_bits(weights->block_scales, count) ? 2 : 4) +
           (weights->block_zero_points != NULL ? (count * weights->bits + 7) / 8 : 0);
  }
  const size_t filters = weft_weights_filters(weights);
  const bool zero_points_vary = weft_words_vary(weights->zero_points, filters);
  return 4 * (weft_words_vary(weights->scales, filters) ? filters : 1) +
         (zero_points_vary ? filters : weights->zero_points[0] != 0);
}

size_t weft_row_positions(const weft_weights *weights, weft_layout layout) {
  return weft_round_up(weights->columns, layout.subset_size);
}

size_t weft_positions(const weft_weights *weights, weft_layout layout) {
  return weights->rows * weft_row_positions(weights, layout);
}

// Where a column lies in its row's positions. A row's last run may have fewer subsets.
static size_t interleaved_position(size_t column, size_t row_positions, weft_layout layout) {
  const size_t run = (size_t)layout.interleave * layout.subset_size;
  const size_t start = column / run * run;
  const size_t subsets = weft_min_size(run, row_positions - start) / layout.subset_size;
  const size_t index = column - start;
  return start + index % subsets * layout.subset_size + index / subsets;
}

static uint8_t zero_point_at(const weft_weights *weights, size_t row, size_t column) {
  return (uint8_t)weights->zero_points[weights->depthwise ? column : row];
}

// to = from + sign * zero point, modulo 256, along one row.
static void shift_row(const weft_weights *weights, size_t row, int sign,
                      const uint8_t *restrict from, uint8_t *restrict to) {
  const size_t columns = weights->columns;
  if (weights->depthwise) {
    for (size_t column = 0; column < columns; column++) {
      to[column] = (uint8_t)(from[column] + sign * weights->zero_points[column]);
    }
    return;
  }
  const uint8_t offset = (uint8_t)(sign * weights->zero_points[row]);
  for (size_t column = 0; column < columns; column++) {
    to[column] = (uint8_t)(from[column] + offset);
  }
}

void weft_weights_to_deltas(const weft_weights *weights, weft_layout layout, int8_t *deltas) {
  const size_t row_positions = weft_row_positions(weights, layout);
  for (size_t row = 0; row < weights->rows; row++) {
    const uint8_t *from = weights->values + row * weights->columns;
    uint8_t *to = (uint8_t *)deltas + row * row_positions;
    if (layout.interleave <= 1) {
      shift_row(weights, row, -1, from, to);
      memset(to + weights->columns, 0, row_positions - weights->columns);
      continue;
    }
    memset(to, 0, row_positions);
    for (size_t column = 0; column < weights->columns; column++) {
      to[interleaved_position(column, row_positions, layout)] =
          (uint8_t)(from[column] - zero_point_at(weights, row, column));
    }
  }
}

void weft_weights_from_deltas(const weft_weights *weights, weft_layout layout, const int8_t *deltas,
                              uint8_t *values) {
  const size_t row_positions = weft_row_positions(weights, layout);
  for (size_t row = 0; row < weights->rows; row++) {
    const uint8_t *from = (const uint8_t *)deltas + row * row_positions;
    uint8_t *to = values + row * weights->columns;
    if (layout.interleave <= 1) {
      shift_row(weights, row, 1, from, to);
      continue;
    }
    for (size_t column = 0; column < weights->columns; column++) {
      to[column] = (uint8_t)(from[interleaved_position(column, row_positions, layout)] +
                             zero_point_at(weights, row, column));
    }
  }
}

bool weft_weights_equal(const weft_weights *a, const weft_weights *b) {
  const size_t filters = weft_weights_filters(a);
  return a->type == b->type && a->bits == b->bits && a->depthwise == b->depthwise &&
         weft_shape_equal(&a->shape, &b->shape) &&
         memcmp(a->values, b->values, weft_weights_count(a)) == 0 &&
         memcmp(a->scales, b->scales, filters * sizeof *a->scales) == 0 &&
         memcmp(a->zero_points, b->zero_points, filters * sizeof *a->zero_points) == 0;
}
