// Emptying groups of weights, and moving the rest to make up for them.
#ifndef WEFT_SHRINK_PRUNE_H
#define WEFT_SHRINK_PRUNE_H

#include "shrink/problem.h"

// The eigenvectors, a row each, and eigenvalues of a matrix scaled to a diagonal of ones.
typedef struct {
  float *vectors;  // NULL for the identity
  float *values;
} shrink_spectrum;

// Matrices of weights are in units in which G and H have diagonals of ones.
typedef struct {
  const shrink_problem *problem;
  size_t group, groups;
  shrink_spectrum of_filters, *of_blocks;
  float *filter_units, *column_units;
  float *dense, *sparse, *dual, *work, *spare;
  double *energy;
  uint8_t *kept;
  const uint8_t *given;
  uint8_t *mask;  // the result: a row per filter
} shrink_pruner;

// For a problem that is not depthwise. `given` is a mask to stay within, or NULL.
weft_status shrink_pruner_create(shrink_pruner *pruner, const shrink_problem *problem, size_t group,
                                 const uint8_t *given, shrink_pool *pool, weft_error *error);

// Empties `count` groups, writes the weights to `pruned`, and returns their distortion. `effort` is
// the number of iterations at each stage.
double shrink_prune(shrink_pruner *pruner, size_t count, int effort, float *pruned);

#endif
