// The golden kernels of the layers without weights.
#ifndef WEFT_DATAPATH_GOLDEN_H
#define WEFT_DATAPATH_GOLDEN_H

#include "weft/graph.h"

// One run of a layer.
typedef struct {
  const weft_graph *graph;
  const weft_layer *layer;
  void *const *tensors;
  const weft_tensor *input, *output;  // the first input
  const uint8_t *in;
  uint8_t *out;
  size_t count;  // of the output's elements
} weft_call;

void weft_golden_binary(const weft_call *call);
void weft_golden_table(const weft_call *call);
void weft_golden_quantise(const weft_call *call);
void weft_golden_dequantise(const weft_call *call);
void weft_golden_pool(const weft_call *call);
void weft_golden_sum(const weft_call *call);
void weft_golden_extreme(const weft_call *call);
void weft_golden_softmax(const weft_call *call);
void weft_golden_reshape(const weft_call *call);
void weft_golden_pad(const weft_call *call);
void weft_golden_view(const weft_call *call);
void weft_golden_concatenation(const weft_call *call);
void weft_golden_resize(const weft_call *call);

// An operator that becomes a weft_table.
typedef struct {
  weft_op op;
  const weft_tensor *input, *output;
  float slope;
  weft_rounding rounding;
} weft_activation;

// What a table operator computes before it is clamped; NULL for the identity.
weft_function weft_real_function(weft_op op);

// The output element for one input element, before it is clamped.
int64_t weft_activate(const weft_activation *activation, int32_t element);

#endif
