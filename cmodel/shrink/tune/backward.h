// The backward pass through an integer graph, in float, for one row of inputs.
#ifndef WEFT_SHRINK_TUNE_BACKWARD_H
#define WEFT_SHRINK_TUNE_BACKWARD_H

#include "weft/change.h"

WEFT_BEGIN_DECLS

// Where a pass adds its results. Each list has an entry per layer; a list or an entry may be NULL.
typedef struct {
  float **weights;    // the gradient of the real weights, in stream order
  float **biases;     // of the real biases; needed wherever `weights` is
  float **curvature;  // as weft_filter_curvature() defines it
} weft_gradient_sinks;

typedef struct {
  const weft_graph *graph;
  float **values;     // per tensor, real; NULL where the pass needs none
  float **gradients;  // per tensor; NULL unless it lies between weights and a judged tensor
  float *windows, *transposed;
  void *gemm_buffer;
  size_t gemm_bytes;
} weft_backward;

// On failure, too, the pass must be freed.
weft_status weft_backward_init(weft_backward *pass, const weft_graph *graph, weft_error *error);
void weft_backward_free(weft_backward *pass);

// Takes the values from the tensors of a forward pass, and zeroes the gradients. The caller then
// sets those of the judged tensors.
void weft_backward_load(weft_backward *pass, void *const *tensors);

// `weights` has the real weights of each weight tensor.
void weft_backward_run(weft_backward *pass, float *const *weights,
                       const weft_gradient_sinks *sinks);

// Writes the real values of a tensor that is 8-bit or float32.
void weft_real_values(const weft_tensor *tensor, const void *data, float *values);

// The steps of weft_backward_run(). Each may overwrite the gradient of the layer's output.
void weft_backward_conv(weft_backward *pass, size_t index, const float *weights,
                        const weft_gradient_sinks *sinks);
void weft_backward_operator(const weft_backward *pass, const weft_layer *layer);
bool weft_has_backward(const weft_layer *layer);

// Zeroes the gradient of the layer's output where its value is at or past either stored element.
void weft_backward_clamp(const weft_backward *pass, const weft_layer *layer, int32_t low,
                         int32_t high);

// Floats that weft_backward_conv() needs in `windows` and in `transposed`.
size_t weft_backward_scratch(const weft_graph *graph, const weft_layer *layer);

WEFT_END_DECLS

#endif
