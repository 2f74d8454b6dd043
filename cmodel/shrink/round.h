// Rounding a problem's weights to steps, each error made up for by the weights not yet rounded.
#ifndef WEFT_SHRINK_ROUND_H
#define WEFT_SHRINK_ROUND_H

#include "shrink/beam.h"
#include "shrink/problem.h"

typedef struct {
  const shrink_problem *problem;
  shrink_factor of_filters, *of_blocks;
  float *importance;  // per filter: the mean cost of a weight's squared error
  float *errors, *wanted;
  shrink_beam beam;
} shrink_rounder;

weft_status shrink_rounder_create(shrink_rounder *rounder, const shrink_problem *problem,
                                  shrink_pool *pool, weft_error *error);

enum { SHRINK_MOST_LEVEL = 255 };

// What each level, a weight less its zero point, costs in the problem's units.
typedef struct {
  int32_t low, high;
  float of_level[2 * SHRINK_MOST_LEVEL + 1];  // from -SHRINK_MOST_LEVEL
} shrink_tariff;

typedef struct {
  float *steps;     // per filter
  int16_t *levels;  // a row per filter
  double distortion;
} shrink_rounding;

// The levels that a filter's type and zero point allow.
void shrink_level_range(const weft_weights *weights, size_t filter, int32_t *low, int32_t *high);

// Sets the levels and their distortion, given the steps. A weight whose `mask` is 0 gets level 0.
// `mask` has a row per filter, and may be NULL. With a beam's `width` above 1, each filter's step
// may be adjusted too.
void shrink_round(shrink_rounder *rounder, const shrink_tariff *tariff, const uint8_t *mask,
                  size_t width, shrink_rounding *rounding);

#endif
