// Sorting values with their indices.
#ifndef WEFT_SHRINK_RANK_H
#define WEFT_SHRINK_RANK_H

#include <stdint.h>
#include <stdlib.h>

typedef struct {
  float value;
  uint32_t index;
} shrink_ranked;

static inline int shrink_compare_ranked(const void *left, const void *right) {
  const shrink_ranked *a = left;
  const shrink_ranked *b = right;
  if (a->value != b->value) {
    return a->value < b->value ? -1 : 1;
  }
  return a->index < b->index ? -1 : 1;
}

// The least comes first, and of equal values the lower index.
static inline void shrink_rank(shrink_ranked *ranks, size_t count) {
  qsort(ranks, count, sizeof *ranks, shrink_compare_ranked);
}

#endif
