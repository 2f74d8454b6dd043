// A quantised network: tensors, weight tensors, and layers in the order they run.
#ifndef WEFT_GRAPH_H
#define WEFT_GRAPH_H

#include "weft/conv.h"
#include "weft/operators.h"
#include "weft/status.h"
#include "weft/weights.h"

WEFT_BEGIN_DECLS

// Each group is headed by the member of weft_layer that holds its parameters.
typedef enum {
  // conv
  WEFT_OP_CONV,
  WEFT_OP_DEPTHWISE,
  WEFT_OP_FULLY_CONNECTED,
  WEFT_OP_ACCUMULATE,  // a convolution's int32 sums, from uncompressed weights on the host
  // binary
  WEFT_OP_ADD,
  WEFT_OP_SUB,
  WEFT_OP_MUL,
  WEFT_OP_SQUARED_DIFFERENCE,
  WEFT_OP_PRELU,
  WEFT_OP_MAXIMUM,
  WEFT_OP_MINIMUM,
  // pool
  WEFT_OP_AVERAGE_POOL,
  WEFT_OP_MAX_POOL,
  WEFT_OP_MEAN_POOL,
  // reduction
  WEFT_OP_MEAN,
  WEFT_OP_SUM,
  WEFT_OP_REDUCE_MAX,
  WEFT_OP_REDUCE_MIN,
  WEFT_OP_ARG_MAX,
  WEFT_OP_ARG_MIN,
  // table
  WEFT_OP_REQUANTISE,
  WEFT_OP_RELU,
  WEFT_OP_LEAKY_RELU,
  WEFT_OP_HARD_SWISH,
  WEFT_OP_GELU,
  WEFT_OP_EXP,
  WEFT_OP_LOGISTIC,
  WEFT_OP_FUNCTION,  // another function, or several in a row
  WEFT_OP_TANH,
  // softmax
  WEFT_OP_SOFTMAX,
  WEFT_OP_LOG_SOFTMAX,
  // pad
  WEFT_OP_PAD,
  // view
  WEFT_OP_TRANSPOSE,
  WEFT_OP_SLICE,
  // axis
  WEFT_OP_CONCATENATION,
  // resize
  WEFT_OP_RESIZE_NEAREST,
  WEFT_OP_RESIZE_BILINEAR,
  // conversion
  WEFT_OP_QUANTISE,    // from float32
  WEFT_OP_DEQUANTISE,  // to float32
  // none
  WEFT_OP_RESHAPE,
} weft_op;

// Whether the layer's parameters are a weft_table.
static inline bool weft_op_is_table(weft_op op) {
  return op >= WEFT_OP_REQUANTISE && op <= WEFT_OP_TANH;
}

// A short lower-case name for reports.
const char *weft_op_name(weft_op op);

typedef struct {
  weft_op op;
  size_t input_count;
  size_t *inputs;  // indices into the graph's tensors; weights and biases are not among them
  size_t output;   // its tensor's name is the layer's name
  size_t weights;  // index into the graph's weights, if weft_layer_has_filters()
  union {
    weft_conv conv;
    weft_binary binary;
    weft_pool pool;
    weft_reduction reduction;
    weft_table table;
    weft_softmax softmax;
    weft_pad pad;
    weft_view view;
    int32_t axis;
    weft_resize resize;
    weft_conversion conversion;
  };
  weft_real real;  // only in a real graph
} weft_layer;

static inline bool weft_layer_has_weights(const weft_layer *layer) {
  return layer->op == WEFT_OP_CONV || layer->op == WEFT_OP_DEPTHWISE ||
         layer->op == WEFT_OP_FULLY_CONNECTED;
}

static inline bool weft_layer_has_filters(const weft_layer *layer) {
  return weft_layer_has_weights(layer) || layer->op == WEFT_OP_ACCUMULATE;
}

// More than 1 only in a real graph.
static inline int32_t weft_conv_groups(const weft_conv *conv, const weft_weights *weights) {
  return conv->depthwise ? 1 : conv->in_channels / weights->shape.dims[weights->shape.rank - 1];
}

// A zeroed graph is empty. It owns all that it points to.
typedef struct {
  size_t tensor_count, weights_count, layer_count, input_count, output_count;
  weft_tensor *tensors;
  weft_weights *weights;  // layers may share one
  weft_layer *layers;
  size_t *inputs, *outputs;  // indices into tensors
  bool real;                 // it is not yet lowered for the integer engines (real.h)
  weft_rounding rounding;    // that lowering gives its float layers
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
