#include "datapath/golden.h"
#include "weft/engine.h"

static void accumulate(const weft_call *call) {
  void *sums = call->out;
  weft_conv_golden(&call->layer->conv, call->graph->weights[call->layer->weights].values, call->in,
                   NULL, sums);
}

// What each operator is called, and what computes it if it has no weights.
static const struct {
  const char *name;
  void (*run)(const weft_call *call);
} OPERATORS[] = {
    [WEFT_OP_CONV] = {"conv", NULL},
    [WEFT_OP_DEPTHWISE] = {"depthwise", NULL},
    [WEFT_OP_FULLY_CONNECTED] = {"fc", NULL},
    [WEFT_OP_ACCUMULATE] = {"accumulate", accumulate},
    [WEFT_OP_ADD] = {"add", weft_golden_binary},
    [WEFT_OP_SUB] = {"sub", weft_golden_binary},
    [WEFT_OP_MUL] = {"mul", weft_golden_binary},
    [WEFT_OP_SQUARED_DIFFERENCE] = {"squared-diff", weft_golden_binary},
    [WEFT_OP_PRELU] = {"prelu", weft_golden_binary},
    [WEFT_OP_MAXIMUM] = {"maximum", weft_golden_binary},
    [WEFT_OP_MINIMUM] = {"minimum", weft_golden_binary},
    [WEFT_OP_AVERAGE_POOL] = {"average-pool", weft_golden_pool},
    [WEFT_OP_MAX_POOL] = {"max-pool", weft_golden_pool},
    [WEFT_OP_MEAN_POOL] = {"mean-pool", weft_golden_pool},
    [WEFT_OP_MEAN] = {"mean", weft_golden_sum},
    [WEFT_OP_SUM] = {"sum", weft_golden_sum},
    [WEFT_OP_REDUCE_MAX] = {"reduce-max", weft_golden_extreme},
    [WEFT_OP_REDUCE_MIN] = {"reduce-min", weft_golden_extreme},
    [WEFT_OP_ARG_MAX] = {"arg-max", weft_golden_extreme},
    [WEFT_OP_ARG_MIN] = {"arg-min", weft_golden_extreme},
    [WEFT_OP_REQUANTISE] = {"requantise", weft_golden_table},
    [WEFT_OP_RELU] = {"relu", weft_golden_table},
    [WEFT_OP_LEAKY_RELU] = {"leaky-relu", weft_golden_table},
    [WEFT_OP_HARD_SWISH] = {"hard-swish", weft_golden_table},
    [WEFT_OP_GELU] = {"gelu", weft_golden_table},
    [WEFT_OP_EXP] = {"exp", weft_golden_table},
    [WEFT_OP_LOGISTIC] = {"logistic", weft_golden_table},
    [WEFT_OP_FUNCTION] = {"function", weft_golden_table},
    [WEFT_OP_TANH] = {"tanh", weft_golden_table},
    [WEFT_OP_SOFTMAX] = {"softmax", weft_golden_softmax},
    [WEFT_OP_LOG_SOFTMAX] = {"log-softmax", weft_golden_softmax},
    [WEFT_OP_PAD] = {"pad", weft_golden_pad},
    [WEFT_OP_TRANSPOSE] = {"transpose", weft_golden_view},
    [WEFT_OP_SLICE] = {"slice", weft_golden_view},
    [WEFT_OP_CONCATENATION] = {"concatenation", weft_golden_concatenation},
    [WEFT_OP_RESIZE_NEAREST] = {"resize-nearest", weft_golden_resize},
    [WEFT_OP_RESIZE_BILINEAR] = {"resize-bilinear", weft_golden_resize},
    [WEFT_OP_RESHAPE] = {"reshape", weft_golden_reshape},
    [WEFT_OP_QUANTISE] = {"quantise", weft_golden_quantise},
    [WEFT_OP_DEQUANTISE] = {"dequantise", weft_golden_dequantise},
};

const char *weft_op_name(weft_op op) { return OPERATORS[op].name; }

void weft_golden_operator(const weft_graph *graph, const weft_layer *layer, void *const *tensors) {
  const weft_tensor *output = &graph->tensors[layer->output];
  const weft_call call = {.graph = graph,
                          .layer = layer,
                          .tensors = tensors,
                          .input = &graph->tensors[layer->inputs[0]],
                          .output = output,
                          .in = tensors[layer->inputs[0]],
                          .out = tensors[layer->output],
                          .count = weft_shape_elements(&output->shape)};
  OPERATORS[layer->op].run(&call);
}
