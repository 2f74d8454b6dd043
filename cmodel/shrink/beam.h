// A beam search for the levels of one filter: Babai's nearest plane, which is what Optimal Brain
// Compression and GPTQ compute, with several choices kept open until later weights show the best.
#ifndef WEFT_SHRINK_BEAM_H
#define WEFT_SHRINK_BEAM_H

#include <stdint.h>

#include "shrink/pool.h"

enum { SHRINK_WIDEST_BEAM = 32 };

// A Cholesky factor of a matrix in the given order. Elements are rounded from its last to its
// first.
typedef struct {
  size_t size;
  uint32_t *order;
  float *lower;  // NULL for the identity
} shrink_factor;

static inline float shrink_pivot(const shrink_factor *factor, size_t i) {
  return factor->lower != NULL ? factor->lower[i * factor->size + i] : 1;
}

// The arrays have an element for each of the factor's, in the filter's own order.
typedef struct {
  const float *costs;  // by level
  int32_t low, high;
  float step, weight;
  const float *wanted;
  const uint8_t *mask;  // may be NULL
  int16_t *levels;
} shrink_filter_job;

// A row for each path, twice over.
typedef struct {
  float *pending[2];
  int16_t *levels[2];
} shrink_beam;

shrink_beam shrink_beam_create(size_t most_columns, shrink_pool *pool);

// Sets the job's levels, and returns their distortion. A `width` of 1 takes each cheapest level.
double shrink_beam_search(shrink_beam beam, size_t width, const shrink_filter_job *job,
                          const shrink_factor *factor);

#endif
