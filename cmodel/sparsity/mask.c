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

void weft_reduce(const weft_weights *weights, weft_group group, weft_saliency saliency,
                 double *reduced) {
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

// Doubles that are not negative are ordered as their bits are.
static uint64_t sort_key(double saliency) {
  uint64_t key = 0;
  memcpy(&key, &saliency, sizeof key);
  return key;
}

// Radix selection: finds the key at `*rank` in sorted order a digit at a time, in linear time and
// no extra memory. Leaves in `*rank` how many equal keys precede it.
static uint64_t select_key(const double *reduced, size_t groups, size_t *rank) {
  uint64_t prefix = 0;
  uint64_t known = 0;
  for (int shift = 56; shift >= 0; shift -= 8) {
    size_t with_digit[256] = {0};
    for (size_t g = 0; g < groups; g++) {
      const uint64_t key = sort_key(reduced[g]);
      if ((key & known) == prefix) {
        with_digit[(key >> shift) & 255]++;
      }
    }
    uint64_t digit = 0;
    while (*rank >= with_digit[digit]) {
      *rank -= with_digit[digit++];
    }
    prefix |= digit << shift;
    known |= UINT64_C(255) << shift;
  }
  return prefix;
}

void weft_reduced_mask(const double *reduced, size_t groups, size_t prune, uint8_t *reduced_mask) {
  if (prune >= groups) {
    memset(reduced_mask, 0, groups);
    return;
  }
  size_t ties_to_prune = prune;
  const uint64_t threshold = select_key(reduced, groups, &ties_to_prune);
  for (size_t g = 0; g < groups; g++) {
    const uint64_t key = sort_key(reduced[g]);
    const bool falling_tie = key == threshold && ties_to_prune > 0;
    ties_to_prune -= falling_tie;
    reduced_mask[g] = key >= threshold && !falling_tie;
  }
}

void weft_expand_mask(const weft_weights *weights, weft_group group, const uint8_t *reduced_mask,
                      uint8_t *mask) {
  for (size_t row = 0; row < weights->rows; row++) {
    const uint8_t *kept = reduced_mask + row / group.rows * groups_across(weights, group);
    for (size_t left = 0; left < weights->columns; left += group.columns) {
      memset(mask + row * weights->columns + left, *kept++,
             weft_min_size(group.columns, weights->columns - left));
    }
  }
}

void weft_apply_mask(weft_weights *weights, const uint8_t *mask) {
  for (size_t row = 0; row < weights->rows; row++) {
    for (size_t column = 0; column < weights->columns; column++) {
      const size_t i = row * weights->columns + column;
      const uint8_t zero = (uint8_t)weights->zero_points[filter_at(weights, row, column)];
      weights->values[i] = mask[i] != 0 ? weights->values[i] : zero;
    }
  }
}
