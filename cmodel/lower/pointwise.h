// Real layers whose outputs each depend on one element of each input.
#ifndef WEFT_LOWER_POINTWISE_H
#define WEFT_LOWER_POINTWISE_H

#include "weft/graph.h"

static inline bool weft_op_is_binary(weft_op op) {
  return op >= WEFT_OP_ADD && op <= WEFT_OP_MINIMUM;
}

// Keeps NaN, so that calibration sees it.
static inline float weft_clamp_real(float x, weft_clamp clamp) {
  const float raised = x < clamp.low ? clamp.low : x;
  return raised > clamp.high ? clamp.high : raised;
}

// The elements of a float32 constant of a real graph; NULL for index 0.
static inline float *weft_real_constant(const weft_graph *graph, size_t tensor) {
  return tensor != 0 ? (float *)graph->tensors[tensor].constant : NULL;
}

typedef struct {
  const float *values;
  bool repeated;  // one value stands for all
} weft_operand_row;

// Computes `count` outputs of a binary or table layer from a row of each input.
void weft_real_pointwise(const weft_layer *layer, const weft_operand_row *inputs, size_t count,
                         float *out);

#endif
