// The forward pass: a graph on the host engine, and its weights as real numbers.
#ifndef WEFT_SHRINK_TUNE_FORWARD_H
#define WEFT_SHRINK_TUNE_FORWARD_H

#include "weft/change.h"
#include "weft/engine.h"

typedef struct {
  weft_image image;
  weft_engine *engine;
  float **weights;  // per weight tensor
  size_t weights_count;
} weft_forward;

// Takes the graph's weights as they are now. `forward` is zeroed, or was prepared for this graph
// before.
weft_status weft_forward_prepare(weft_forward *forward, const weft_graph *graph, weft_error *error);
void weft_forward_free(weft_forward *forward);

// Copies a row of the samples to the graph's inputs.
void weft_load_row(const weft_graph *graph, const weft_samples *samples, size_t row,
                   void *const *tensors);

// softmax(logits / temperature). `probabilities` may be `logits`.
void weft_soften(const float *logits, size_t classes, float temperature, float *probabilities);

#endif
