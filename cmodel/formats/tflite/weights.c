// Operators that have weights or slide a window.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "datapath/elements.h"
#include "formats/tflite/import.h"
#include "weft/quantise.h"

weft_status tflite_check_precision(const tflite_import *import) {
  tflite_tensor input, weights;
  WEFT_TRY(tflite_input(import, 0, &input));
  WEFT_TRY(tflite_input(import, 1, &weights));
  const weft_dtype type = input.tensor.type;
  const bool real = import->graph->real && type == WEFT_FLOAT32;
  if (real ? weights.tensor.type == WEFT_FLOAT32 || weights.tensor.type == WEFT_INT8
           : weft_is_8bit(type) && weft_is_8bit(weights.tensor.type)) {
    return WEFT_OK;
  }
  const char *kind = type == WEFT_INT16                  ? "16-bit"
                     : type != WEFT_FLOAT32              ? "mixed"
                     : weft_is_8bit(weights.tensor.type) ? "hybrid"
                                                         : "float";
  return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED,
                   "a %s model, with %s activations and %s weights: quantise it fully to int8",
                   kind, weft_dtype_name(type), weft_dtype_name(weights.tensor.type));
}

static weft_status copy_quantisation(const tflite_tensor *source, weft_weights *weights,
                                     weft_error *error) {
  const size_t filters = weft_weights_filters(weights);
  const int32_t filter_axis = weights->depthwise ? weights->shape.rank - 1 : 0;
  const size_t scales = source->scale_count;
  // Some exporters leave the axis at 0 whatever the operator.
  const bool per_filter = scales == filters && (source->axis == filter_axis || source->axis == 0);
  if ((scales != 1 && !per_filter) ||
      (source->zero_point_count > 1 && source->zero_point_count != filters)) {
    return WEFT_FAIL(
        error, WEFT_ERR_FORMAT,
        "weights '%.200s' have %zu filters, but %zu scales and %zu zero points on axis %d",
        weights->name, filters, scales, source->zero_point_count, source->axis);
  }
  // Of TFLite's int8 kernels, only the per-tensor fully connected one reads a zero point.
  const bool symmetric = weights->type == WEFT_INT8 && (weights->shape.rank != 2 || scales > 1);
  for (size_t f = 0; f < filters; f++) {
    const float scale = source->scales[scales > 1 ? f : 0];
    const int32_t zero_point =
        source->zero_point_count > 1 ? tflite_zero_point(source, f) : source->tensor.zero_point;
    if (!isfinite(scale) || scale < 0 || weft_saturate(weights->type, zero_point) != zero_point) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "weights '%.200s' have scale %g and zero point %d",
                       weights->name, scale, zero_point);
    }
    weights->scales[f] = scale;
    weights->zero_points[f] = symmetric ? 0 : zero_point;
  }
  return WEFT_OK;
}

static weft_status add_weights(tflite_import *import, const tflite_tensor *source, bool depthwise) {
  const weft_tensor *tensor = &source->tensor;
  if (tensor->constant == NULL) {
    return WEFT_FAIL(
        import->error, WEFT_ERR_UNSUPPORTED, "weights '%.200s' are %s", tensor->name,
        source->sparse ? "in TFLite's sparse form: convert without it" : "not a constant");
  }
  WEFT_TRY(tflite_hold(import, weft_tensor_bytes(tensor) + strlen(tensor->name)));
  weft_weights weights;
  WEFT_TRY(weft_weights_init(&weights, tensor->name, tensor->type, &tensor->shape, depthwise,
                             import->error));
  memcpy(weights.values, tensor->constant, weft_weights_count(&weights));
  WEFT_TRY(weft_graph_add_weights(import->graph, &weights, import->error));
  weft_weights *added = &import->graph->weights[import->graph->weights_count - 1];
  WEFT_TRY(tflite_hold(import, weft_weights_filters(added) * (sizeof(float) + sizeof(int32_t))));
  return copy_quantisation(source, added, import->error);
}

// Adds the operator's weights to the graph, unless it has them already.
static weft_status tflite_weights(tflite_import *import, bool depthwise, size_t *index) {
  tflite_tensor source;
  WEFT_TRY(tflite_input(import, 1, &source));
  size_t *bound = &import->bindings[import->op.inputs.values[1]].weights[depthwise];
  if (*bound == 0) {
    WEFT_TRY(add_weights(import, &source, depthwise));
    *bound = import->graph->weights_count;
  }
  *index = *bound - 1;
  return WEFT_OK;
}

static weft_status read_windows(const tflite_import *import, weft_window *y, weft_window *x) {
  const tflite_options *options = &import->op.options;
  if (options->padding != 0 && options->padding != 1) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "unknown padding %d", options->padding);
  }
  *y = (weft_window){options->stride_y, options->dilation_y, options->padding == 0, 0, 0};
  *x = (weft_window){options->stride_x, options->dilation_x, options->padding == 0, 0, 0};
  return WEFT_OK;
}

static weft_status quantise_weights(tflite_import *import, bool depthwise, size_t *index) {
  weft_real *real = &import->node.real;
  WEFT_TRY(tflite_reals(import, 1, &real->weights));
  size_t *bound = &import->bindings[import->op.inputs.values[1]].weights[depthwise];
  if (*bound == 0) {
    const weft_tensor *reals = &import->graph->tensors[real->weights];
    WEFT_TRY(tflite_hold(import, weft_tensor_bytes(reals)));
    weft_weights weights;
    WEFT_TRY(weft_weights_init(&weights, reals->name, WEFT_INT8, &reals->shape, depthwise,
                               import->error));
    WEFT_TRY(weft_graph_add_weights(import->graph, &weights, import->error));
    *bound = import->graph->weights_count;
    const weft_quantisation quantisation = weft_quantisation_default();
    WEFT_TRY(weft_quantise(reals->constant, &quantisation, &import->graph->weights[*bound - 1],
                           import->error));
  }
  *index = *bound - 1;
  return WEFT_OK;
}

// A layer with float activations, and float or int8 weights.
static weft_status read_real_conv(tflite_import *import, weft_conv_spec spec) {
  const bool depthwise = import->node.op == WEFT_OP_DEPTHWISE;
  weft_real *real = &import->node.real;
  tflite_tensor stored;
  WEFT_TRY(tflite_input(import, 1, &stored));
  WEFT_TRY(stored.tensor.type == WEFT_FLOAT32 ? quantise_weights(import, depthwise, &spec.weights)
                                              : tflite_weights(import, depthwise, &spec.weights));
  const weft_weights *weights = &import->graph->weights[spec.weights];
  const size_t filters = weft_weights_filters(weights);
  real->stored = weft_whole_view(&weights->shape);
  WEFT_TRY(tflite_hold(import, filters * sizeof(weft_filter)));
  if (tflite_has_input(import, 2)) {
    WEFT_TRY(tflite_reals(import, 2, &real->bias));
    if (weft_shape_elements(&import->graph->tensors[real->bias].shape) != filters) {
      return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "the bias does not fit %zu filters",
                       filters);
    }
  }
  return weft_add_conv(&import->node, &spec, import->error);
}

weft_status tflite_read_conv(tflite_import *import) {
  const weft_node *node = &import->node;
  weft_conv_spec spec = {.keep_rank = import->op.options.keep_rank};
  WEFT_TRY(read_windows(import, &spec.y, &spec.x));
  tflite_tensor weights;
  WEFT_TRY(tflite_input(import, 1, &weights));
  if (import->op.options.shuffled) {
    return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED, "weights '%.200s' are shuffled",
                     weights.tensor.name);
  }
  if (tflite_source(import)->type == WEFT_FLOAT32 && import->graph->real) {
    return read_real_conv(import, spec);
  }
  WEFT_TRY(tflite_weights(import, node->op == WEFT_OP_DEPTHWISE, &spec.weights));
  spec.float_product = weights.scale_count == 1 &&
                       (node->op == WEFT_OP_FULLY_CONNECTED || node->output.type == WEFT_UINT8);
  const size_t filters = weft_weights_filters(&import->graph->weights[spec.weights]);
  WEFT_TRY(tflite_hold(import, filters * sizeof(weft_filter)));
  int32_t *bias = calloc(filters, sizeof *bias);
  if (bias == NULL) {
    return WEFT_OUT_OF_MEMORY(import->error);
  }
  spec.bias = bias;
  weft_status status = WEFT_OK;
  if (tflite_has_input(import, 2)) {
    status = tflite_integers(import, 2, filters, filters, bias, NULL);
  }
  if (status == WEFT_OK) {
    status = weft_add_conv(node, &spec, import->error);
  }
  free(bias);
  return status;
}

weft_status tflite_read_pool(tflite_import *import) {
  weft_window y, x;
  WEFT_TRY(read_windows(import, &y, &x));
  return weft_add_pool(&import->node, import->op.options.height, import->op.options.width, y, x,
                       import->error);
}
