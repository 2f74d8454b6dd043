// Operators with weights. A bias becomes an addition, which weft_fuse() folds in.
#include "datapath/elements.h"
#include "formats/onnx/import.h"
#include "weft/quantise.h"

// A constant, and where the weights of a layer lie in it, in stream order.
typedef struct {
  const onnx_value *value;
  weft_view view;
  bool depthwise;
} filter_source;

static void gather(const void *stored, size_t size, const weft_view *view, void *ordered) {
  const size_t count = weft_shape_elements(&view->shape);
  const size_t length = weft_row_length(&view->shape);
  const int64_t stride = weft_row_stride(view);
  for (size_t first = 0; first < count; first += length) {
    size_t place = weft_locate(view, first);
    for (size_t i = first; i < first + length; i++, place += (size_t)stride) {
      if (size == 1) {
        ((uint8_t *)ordered)[i] = ((const uint8_t *)stored)[place];
      } else {
        ((float *)ordered)[i] = ((const float *)stored)[place];
      }
    }
  }
}

static weft_status copy_integers(const onnx_import *import, const filter_source *source,
                                 weft_weights *weights) {
  const onnx_scales given = source->value->scales;
  const weft_tensor *scales = &import->graph->tensors[given.scales];
  const int32_t *zero_points = import->graph->tensors[given.zero_points].constant;
  const size_t entries = weft_shape_elements(&scales->shape);
  const size_t filters = weft_weights_filters(weights);
  const int64_t stride = source->view.strides[source->depthwise ? 3 : 0];
  if (entries > 1 && (entries != filters || given.run != (size_t)stride)) {
    return ONNX_UNSUPPORTED(import,
                            "weights '%.200s' have scales along another axis than their filters",
                            weights->name);
  }
  const weft_onnx_value *stored = weft_onnx_find(&import->index, weights->name);
  const int32_t type = stored != NULL && stored->constant != NULL ? stored->constant->data_type : 0;
  weights->bits = type == WEFT_ONNX_INT4 || type == WEFT_ONNX_UINT4 ? 4 : 8;
  gather(onnx_tensor(import, source->value)->constant, 1, &source->view, weights->values);
  for (size_t f = 0; f < filters; f++) {
    weights->scales[f] = ((const float *)scales->constant)[f % entries];
    weights->zero_points[f] = zero_points[f % entries];
  }
  return WEFT_OK;
}

static weft_status quantise_reals(onnx_import *import, const filter_source *source,
                                  weft_weights *weights, size_t *reals) {
  onnx_value settled = *source->value;
  onnx_value ordered;
  WEFT_TRY(onnx_require_float(import, &settled));
  WEFT_TRY(onnx_settle(import, &settled));
  WEFT_TRY(onnx_constant(import, WEFT_FLOAT32, source->view.shape, &ordered));
  float *elements = onnx_tensor(import, &ordered)->constant;
  gather(onnx_tensor(import, &settled)->constant, sizeof(float), &source->view, elements);
  *reals = ordered.tensor;
  const weft_quantisation quantisation = weft_quantisation_default();
  return weft_quantise(elements, &quantisation, weights, import->error);
}

// Layers that read an initialiser alike share their weights.
static weft_status keep_weights(onnx_import *import, const char *origin, weft_weights *weights,
                                size_t *index) {
  const weft_onnx_value *found = origin != NULL ? weft_onnx_find(&import->index, origin) : NULL;
  size_t unshared = 0;
  size_t *last = found != NULL ? &import->slots[found - import->index.values].weights : &unshared;
  if (*last == 0 || !weft_weights_equal(&import->graph->weights[*last - 1], weights)) {
    import->held += weft_weights_count(weights);
    WEFT_TRY(weft_graph_add_weights(import->graph, weights, import->error));
    *last = import->graph->weights_count;
  }
  *index = *last - 1;
  return WEFT_OK;
}

static weft_status add_weights(onnx_import *import, const filter_source *source, weft_real *real,
                               size_t *index) {
  const onnx_value *value = source->value;
  const weft_tensor *tensor = onnx_tensor(import, value);
  const bool integers = value->scales.run != 0 && weft_is_8bit(tensor->type);
  weft_weights weights;
  WEFT_TRY(weft_weights_init(&weights, value->origin != NULL ? value->origin : tensor->name,
                             integers ? tensor->type : WEFT_INT8, &source->view.shape,
                             source->depthwise, import->error));
  real->stored = value->origin != NULL ? source->view : (weft_view){0};
  import->held += weft_weights_filters(&weights) * sizeof(weft_filter);
  weft_status status = integers ? copy_integers(import, source, &weights)
                                : quantise_reals(import, source, &weights, &real->weights);
  status = status == WEFT_OK ? keep_weights(import, value->origin, &weights, index) : status;
  weft_weights_free(&weights);
  return status;
}

static weft_status add_layer(onnx_import *import, weft_op op, const onnx_value *input,
                             const filter_source *source, weft_conv_spec spec) {
  WEFT_TRY(import->accumulates ? WEFT_OK : onnx_require_float(import, input));
  weft_real real = {0};
  WEFT_TRY(add_weights(import, source, &real, &spec.weights));
  weft_node node = onnx_node(import, op, &input->tensor, 1);
  node.real = real;
  if (import->accumulates) {
    node.output = (weft_tensor){.name = node.output.name, .type = WEFT_INT32, .scale = 1};
  }
  return weft_add_conv(&node, &spec, import->error);
}

// An integer bias counts in units of the input's scale times its filter's.
static weft_status real_bias(onnx_import *import, float factor, onnx_value *bias) {
  if (onnx_type(import, bias) != WEFT_INT32) {
    return onnx_scale(import, bias, factor);
  }
  const weft_graph *graph = import->graph;
  const weft_weights *weights = &graph->weights[graph->layers[graph->layer_count - 1].weights];
  const onnx_value steps = *bias;
  WEFT_TRY(onnx_require_constant(import, &steps));
  if (onnx_count(&steps) != weft_weights_filters(weights)) {
    return ONNX_UNSUPPORTED(import, "an integer bias must have one element per filter");
  }
  WEFT_TRY(onnx_constant(import, WEFT_FLOAT32, steps.shape, bias));
  for (size_t f = 0; f < onnx_count(&steps); f++) {
    onnx_store(import, bias, f,
               onnx_element(import, &steps, f) * import->input_scale * weights->scales[f]);
  }
  return WEFT_OK;
}

// From OIHW or OIW to OHWI, or to 1HWO if depthwise.
static weft_view stream_order(const onnx_value *weights, bool depthwise) {
  const weft_view given = onnx_view(weights);
  const int32_t last = given.shape.rank - 1;
  const int32_t axes[] = {depthwise ? 1 : 0, last == 3 ? 2 : -1, last, depthwise ? 0 : 1};
  weft_view view = {.shape = {4, {1, 1, 1, 1}}};
  for (int i = 0; i < 4; i++) {
    if (axes[i] >= 0) {
      view.shape.dims[i] = given.shape.dims[axes[i]];
      view.strides[i] = given.strides[axes[i]];
    }
  }
  return view;
}

weft_status onnx_read_conv(onnx_import *import, onnx_value *result) {
  const onnx_value *weights = &import->inputs[1];
  const weft_shape shape = result->shape;
  WEFT_TRY(onnx_check_image(import, result));
  WEFT_TRY(onnx_require_constant(import, weights));
  const int32_t groups = weft_clamp_to(weft_onnx_int(import->node, "group", 1), 0, INT32_MAX);
  if (weights->shape.rank != shape.rank ||
      (int64_t)weights->shape.dims[1] * groups != shape.dims[1]) {
    return ONNX_FAIL(import, "weights of shape %s in %d groups do not fit an input of shape %s",
                     weft_shape_format(&weights->shape).text, groups,
                     weft_shape_format(&shape).text);
  }
  const bool depthwise = groups > 1 && groups == shape.dims[1];
  const filter_source source = {weights, stream_order(weights, depthwise), depthwise};
  weft_window windows[2];
  WEFT_TRY(onnx_get_windows(import, &shape, &source.view.shape.dims[1], windows));
  WEFT_TRY(onnx_place_image(import, result));
  WEFT_TRY(add_layer(import, depthwise ? WEFT_OP_DEPTHWISE : WEFT_OP_CONV, result, &source,
                     (weft_conv_spec){.y = windows[0], .x = windows[1]}));
  WEFT_TRY(onnx_take_image(import, shape.rank, result));
  if (!onnx_has_input(import, 2)) {
    return WEFT_OK;
  }
  WEFT_TRY(real_bias(import, 1, &import->inputs[2]));
  WEFT_TRY(onnx_per_channel(import, &import->inputs[2], shape.rank));
  return onnx_binary(import, WEFT_OP_ADD, result, import->inputs[2]);
}

// Multiplies the value's last axis by the matrix that starts at `offset` in `weights`.
static weft_status multiply(onnx_import *import, onnx_value *value, const onnx_value *weights,
                            int64_t offset) {
  const weft_view given = onnx_view(weights);
  const int32_t columns = given.shape.rank - 1;
  const int32_t last = value->shape.rank - 1;
  const filter_source source = {
      .value = weights,
      .view = {{2, {given.shape.dims[columns], given.shape.dims[columns - 1]}},
               offset,
               {given.strides[columns], given.strides[columns - 1]}}};
  if (last < 0 || value->shape.dims[last] != source.view.shape.dims[1]) {
    return ONNX_FAIL(import, "shapes %s and %s cannot be multiplied",
                     weft_shape_format(&value->shape).text, weft_shape_format(&given.shape).text);
  }
  WEFT_TRY(onnx_settle(import, value));
  WEFT_TRY(onnx_arrange(import, value, onnx_order_ending_with(value, 1U << last), NULL));
  WEFT_TRY(add_layer(import, WEFT_OP_FULLY_CONNECTED, value, &source, (weft_conv_spec){0}));
  value->shape.dims[last] = source.view.shape.dims[0];
  return onnx_take_like(import, value);
}

weft_status onnx_read_gemm(onnx_import *import, onnx_value *result) {
  static const int32_t SWAP[] = {1, 0};
  onnx_value *weights = &import->inputs[1];
  WEFT_TRY(onnx_require_constant(import, weights));
  if (result->shape.rank != 2 || weights->shape.rank != 2) {
    return ONNX_FAIL(import, "its inputs are not matrices");
  }
  if (weft_onnx_int(import->node, "transA", 0) != 0) {
    onnx_transpose(result, SWAP);
  }
  if (weft_onnx_int(import->node, "transB", 0) != 0) {
    onnx_transpose(weights, SWAP);
  }
  WEFT_TRY(multiply(import, result, weights, 0));
  const float alpha = weft_onnx_float(import->node, "alpha", 1);
  import->input_scale *= alpha;
  if (!onnx_has_input(import, 2)) {
    return onnx_scale(import, result, alpha);
  }
  WEFT_TRY(real_bias(import, weft_onnx_float(import->node, "beta", 1), &import->inputs[2]));
  WEFT_TRY(onnx_scale(import, result, alpha));
  return onnx_binary(import, WEFT_OP_ADD, result, import->inputs[2]);
}

// A stack of matrices becomes a layer for each.
static weft_status multiply_stack(onnx_import *import, onnx_value *result,
                                  const onnx_value *weights) {
  const int32_t count = weights->shape.dims[0];
  if (weights->shape.rank != 3 || result->shape.rank != 3 || result->shape.dims[0] != count ||
      count < 1 || count > WEFT_MAX_LAYERS) {
    return ONNX_UNSUPPORTED(import, "the weights must be a matrix, or one for each of a batch");
  }
  onnx_value *parts;
  WEFT_TRY(onnx_allocate_values(import, (size_t)count, &parts));
  for (int32_t i = 0; i < count; i++) {
    parts[i] = *result;
    WEFT_TRY(onnx_slice(import, &parts[i], 0, (weft_range){i, 1, 1}));
    WEFT_TRY(multiply(import, &parts[i], weights, i * onnx_view(weights).strides[0]));
  }
  return onnx_concatenate(import, parts, (size_t)count, 0, result);
}

weft_status onnx_read_matmul(onnx_import *import, onnx_value *result) {
  const onnx_value *weights = &import->inputs[1];
  if (!onnx_is_constant(import, weights)) {
    return ONNX_UNSUPPORTED(import, "its second input is not a constant, so it has no weights");
  }
  return weights->shape.rank == 2 ? multiply(import, result, weights, 0)
                                  : multiply_stack(import, result, weights);
}
