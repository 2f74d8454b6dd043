// A quantised network: tensors, weight tensors, and layers in the order they run.
#ifndef WEFT_GRAPH_H
#define WEFT_GRAPH_H

#include "weft/conv.h"
#include "weft/status.h"
#include "weft/weights.h"

WEFT_BEGIN_DECLS

typedef enum {
  WEFT_OP_CONV,
  WEFT_OP_DEPTHWISE,
  WEFT_OP_FULLY_CONNECTED,
} weft_op;

// A short lower-case name for reports.
const char *weft_op_name(weft_op op);

typedef struct {
  weft_op op;
  size_t input_count;
  size_t *inputs;  // indices into the graph's tensors; weights and biases are not among them
  size_t output;   // its tensor's name is the layer's name
  size_t weights;  // index into the graph's weights, if weft_layer_has_weights()
  union {
    weft_conv conv;
  };
} weft_layer;

static inline bool weft_layer_has_weights(const weft_layer *layer) {
  return layer->op == WEFT_OP_CONV || layer->op == WEFT_OP_DEPTHWISE ||
         layer->op == WEFT_OP_FULLY_CONNECTED;
}

// A zeroed graph is empty. It owns all that it points to.
typedef struct {
  size_t tensor_count, weights_count, layer_count, input_count, output_count;
  weft_tensor *tensors;
  weft_weights *weights;  // layers may share one
  weft_layer *layers;
  size_t *inputs, *outputs;  // indices into tensors
} weft_graph;

// Frees what the graph owns and leaves it empty.
void weft_graph_free(weft_graph *graph);

static inline const char *weft_layer_name(const weft_graph *graph, size_t layer) {
  return graph->tensors[graph->layers[layer].output].name;
}

// Each appends one element, whose index is the count before the call. Pointers into the graph's
// arrays do not survive them.

// Copies the tensor, its name and its constant.
weft_status weft_graph_add_tensor(weft_graph *graph, const weft_tensor *tensor, weft_error *error);
// Takes over `weights`, on failure too.
weft_status weft_graph_add_weights(weft_graph *graph, weft_weights *weights, weft_error *error);
// Copies the layer, its inputs and its filter table.
weft_status weft_graph_add_layer(weft_graph *graph, const weft_layer *layer, weft_error *error);
weft_status weft_graph_add_input(weft_graph *graph, size_t tensor, weft_error *error);
weft_status weft_graph_add_output(weft_graph *graph, size_t tensor, weft_error *error);

WEFT_END_DECLS

#endif
