// The steps from weights to a mask.
#include <math.h>

#include "graph/memory.h"
#include "weft/sparsity.h"

static size_t groups_across(const weft_weights *weights, weft_group group) {
  return weft_ceil_div(weights->columns, group.columns);
}

size_t weft_group_count(const weft_weights *weights, weft_group group) {
  return weft_ceil_div(weights->rows, group.rows) * groups_across(weights, group);
}

static bool is_unstructured(weft_group group) { return group.rows == 1 && group.columns == 1; }

static size_t filter_at(const weft_weights *weights, size_t row, size_t column) {
  return weights->depthwise ? column : row;
}

static double group_saliency(const weft_weights *weights, weft_group group, weft_saliency saliency,
                             size_t top, size_t left) {
  const size_t height = weft_min_size(group.rows, weights->rows - top);
  const size_t width = weft_min_size(group.columns, weights->columns - left);
  double largest = 0;
  double sum = 0;
  for (size_t row = top; row < top + height; row++) {
    for (size_t column = left; column < left + width; column++) {
      const double magnitude = fabs(weft_weights_real(weights, row, column));
      largest = magnitude > largest ? magnitude : largest;
      sum += magnitude;
    }
  }
  return saliency == WEFT_SALIENCY_MAX ? largest : sum / (double)(height * width);
}

static void take_magnitudes(const weft_weights *weights, double *restrict magnitudes) {
  for (size_t row = 0; row < weights->rows; row++) {
    for (size_t column = 0; column < weights->columns; column++) {
      *magnitudes++ = fabs(weft_weights_real(weights, row, column));
    }
  }
}

void weft_reduce(const weft_weights *weights, weft_group group, weft_saliency saliency,
                 double *reduced) {
  if (is_unstructured(group)) {
    take_magnitudes(weights, reduced);
    return;
  }
  for (size_t top = 0; top < weights->rows; top += group.rows) {
    for (size_t left = 0; left < weights->columns; left += group.columns) {
      *reduced++ = group_saliency(weights, group, saliency, top, left);
    }
  }
}

size_t weft_groups_to_prune(double sparsity, size_t groups) {
  // 0.29 * 100 is a hair under 29 in binary; a few units in the last place make up for it.
  const size_t count = (size_t)(sparsity * (double)groups * (1 + 0x1p-50));
  return weft_min_size(count, groups);
}

void weft_expand_mask(const weft_weights *weights, weft_group group, const uint8_t *reduced_mask,
                      uint8_t *mask) {
  if (is_unstructured(group)) {
    memcpy(mask, reduced_mask, weft_weights_count(weights));
    return;
  }
  for (size_t row = 0; row < weights->rows; row++) {
    const uint8_t *kept = reduced_mask + row / group.rows * groups_across(weights, group);
    for (size_t left = 0; left < weights->columns; left += group.columns) {
      memset(mask + row * weights->columns + left, *kept++,
             weft_min_size(group.columns, weights->columns - left));
    }
  }
}

void weft_apply_mask(weft_weights *weights, const uint8_t *mask) {
  const weft_weights matrix = *weights;  // which no store can change, so the loop is vectorised
  for (size_t row = 0; row < matrix.rows; row++) {
    for (size_t column = 0; column < matrix.columns; column++) {
      const size_t i = row * matrix.columns + column;
      const uint8_t zero = (uint8_t)matrix.zero_points[filter_at(&matrix, row, column)];
      const uint8_t value = matrix.values[i];
      matrix.values[i] = mask[i] != 0 ? value : zero;
    }
  }
}
