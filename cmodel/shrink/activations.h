// Running a network on many rows, on the host engine.
#ifndef WEFT_SHRINK_ACTIVATIONS_H
#define WEFT_SHRINK_ACTIVATIONS_H

#include "weft/change.h"

// The tensors that are live between two layers, for every row.
typedef struct {
  const weft_graph *graph;
  size_t rows;
  uint8_t **tensors;  // NULL unless live
  size_t *last_use;
  void **row;
} shrink_activations;

// The most bytes that a layer's operands take in one row.
size_t shrink_live_bytes(const weft_graph *graph);

// Starts before the first layer. Close it after a failure too.
weft_status shrink_activations_open(shrink_activations *live, const weft_graph *graph,
                                    const weft_samples *samples, weft_error *error);
void shrink_activations_close(shrink_activations *live);

// Runs the next layer, with its weights as they are now.
weft_status shrink_advance(shrink_activations *live, size_t layer, weft_error *error);

uint8_t *shrink_row_of(const shrink_activations *live, size_t tensor, size_t row);

// Runs the whole graph. `values[i]` receives the real values of `tensors[i]`, row after row.
weft_status shrink_infer(const weft_graph *graph, const weft_samples *samples,
                         const size_t *tensors, size_t count, float *const *values,
                         weft_error *error);

#endif
