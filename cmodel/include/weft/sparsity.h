// The mask generator: groups, saliency, threshold, mask, pruning (docs/sparsity.md).
#ifndef WEFT_SPARSITY_H
#define WEFT_SPARSITY_H

#include "weft/weights.h"

WEFT_BEGIN_DECLS

// A block of the weight matrix: rows (filters; taps if depthwise) by stream positions. Blocks tile
// the matrix from its first weight, and those at the bottom and right edges are cut short.
typedef struct {
  uint32_t rows, columns;
} weft_group;

typedef enum {
  WEFT_SALIENCY_MAX,   // the largest absolute real value in the group
  WEFT_SALIENCY_MEAN,  // their mean, over the weights that the group really has
} weft_saliency;

typedef struct {
  double sparsity;  // 0 to 1: floor(sparsity * groups) groups fall
  weft_group group;
  weft_saliency saliency;
  bool global;  // one threshold across all tensors instead of one each
} weft_pruning;

// Elements of the reduced tensor.
size_t weft_group_count(const weft_weights *weights, weft_group group);

// The reduced tensor: one saliency per group, row-major.
void weft_reduce(const weft_weights *weights, weft_group group, weft_saliency saliency,
                 double *reduced);

// floor(sparsity * groups), taking `sparsity` as the decimal that it was written as.
size_t weft_groups_to_prune(double sparsity, size_t groups);

// The reduced mask: 0 for the `prune` least salient groups, ties falling in index order, else 1.
void weft_reduced_mask(const double *reduced, size_t groups, size_t prune, uint8_t *reduced_mask);

// Nearest-neighbour upsampling to a mask of rows * columns.
void weft_expand_mask(const weft_weights *weights, weft_group group, const uint8_t *reduced_mask,
                      uint8_t *mask);

// Sets each weight whose mask is 0 to its zero point.
void weft_apply_mask(weft_weights *weights, const uint8_t *mask);

// Receives the mask (rows * columns bytes) that was applied to tensor `index`.
typedef void (*weft_mask_sink)(void *context, size_t index, const uint8_t *mask);

// All of the above on `count` tensors, in place. `sink` may be NULL.
weft_status weft_prune(weft_weights *weights, size_t count, const weft_pruning *pruning,
                       weft_mask_sink sink, void *context, weft_error *error);

WEFT_END_DECLS

#endif
