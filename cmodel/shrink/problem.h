// One weight tensor as a least-squares problem.
//
// Weights W cost trace(G E H E^T), with E = W - target. H is the covariance of the layer's inputs,
// and G says how much the network's outputs depend on each pair of filters.
#ifndef WEFT_SHRINK_PROBLEM_H
#define WEFT_SHRINK_PROBLEM_H

#include "shrink/activations.h"
#include "shrink/pool.h"

// Some columns of some filters. H is taken as 0 between blocks.
typedef struct {
  size_t first_filter, filters;
  size_t first_column, columns;
  size_t offset;      // of its inputs within a window
  float *covariance;  // the lower triangle, damped; NULL for the identity
} shrink_block;

// Matrices of weights have a row per filter, even if the layer is depthwise.
typedef struct {
  const weft_weights *weights;  // the original's
  size_t filters, columns;
  float *target;
  shrink_block *blocks;  // one per filter if depthwise; otherwise each has every filter
  size_t block_count;
  const float *curvature;  // G, or NULL for the identity
  // An error that a whole image shares survives pooling, so H has this many times the covariance
  // of the images' mean windows on top.
  double coherence;
  float *mean_input;    // of a window; NULL without a layer
  double *mean_output;  // that each filter should have
} shrink_problem;

// Where a matrix's element lies in `weights->values`.
static inline size_t shrink_stored_at(const weft_weights *weights, size_t filter, size_t column) {
  return weights->depthwise ? column * weights->columns + filter
                            : filter * weights->columns + column;
}

// The blocks that hold a filter are this many, from the one returned.
static inline const shrink_block *shrink_blocks_of(const shrink_problem *problem, size_t filter,
                                                   size_t *count) {
  *count = problem->weights->depthwise ? 1 : problem->block_count;
  return problem->blocks + (problem->weights->depthwise ? filter : 0);
}

// The problem of weights about whose inputs nothing is known.
weft_status shrink_pose(shrink_problem *problem, const weft_weights *weights, shrink_pool *pool,
                        weft_error *error);

// Measures the inputs of `layer` in `changed`, and makes the target those weights that best give
// the original's outputs from them. Both must have run up to the layer; they may be the same.
weft_status shrink_observe(shrink_problem *problem, size_t layer,
                           const shrink_activations *original, const shrink_activations *changed,
                           uint64_t seed, shrink_pool *pool, weft_error *error);

// LAPACK's `info` as a status.
weft_status shrink_factorised(int info, const shrink_problem *problem, weft_error *error);

#endif
