// Layers that slide a window: convolution, depthwise, fully connected and pooling.
#include <stdlib.h>

#include "graph/node.h"

static weft_status derive_axis(int32_t input, int32_t kernel, weft_window window, weft_axis *axis,
                               weft_error *error) {
  if (kernel < 1 || window.stride < 1 || window.dilation < 1 || window.before < 0 ||
      window.after < 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "invalid window: kernel %d, stride %d, dilation %d, padding %d and %d", kernel,
                     window.stride, window.dilation, window.before, window.after);
  }
  const int64_t span = (int64_t)(kernel - 1) * window.dilation + 1;
  if (span > WEFT_MAX_WINDOW || window.stride > WEFT_MAX_WINDOW ||
      window.dilation > WEFT_MAX_WINDOW || window.before > WEFT_MAX_WINDOW ||
      window.after > WEFT_MAX_WINDOW) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT,
                     "a window's span, stride, dilation or padding is past the limit of %d",
                     WEFT_MAX_WINDOW);
  }
  *axis = (weft_axis){input, 0, kernel, window.stride, window.dilation, window.before};
  if (window.same) {
    axis->output = (input - 1) / window.stride + 1;
    const int32_t padding = (axis->output - 1) * window.stride + (int32_t)span - input;
    axis->pad = padding > 0 ? padding / 2 : 0;
    return WEFT_OK;
  }
  const int32_t padded = window.before + input + window.after;
  if (span > padded) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "a window of %d does not fit an input of %d",
                     (int32_t)span, padded);
  }
  axis->output = (padded - (int32_t)span) / window.stride + 1;
  return WEFT_OK;
}

// Inputs and padding that the windows cover.
static int32_t covered(const weft_axis *axis) {
  return (axis->output - 1) * axis->stride + (axis->kernel - 1) * axis->dilation + 1;
}

// An engine may make a padded copy of its input.
static weft_status check_padded_size(const weft_tensor *input, const weft_axis *y,
                                     const weft_axis *x, weft_error *error) {
  weft_tensor padded = *input;
  padded.shape.dims[1] = covered(y);
  padded.shape.dims[2] = covered(x);
  return weft_check_size(&padded, error);
}

static weft_status mismatch(const weft_tensor *input, const weft_weights *weights,
                            weft_error *error) {
  return WEFT_FAIL(error, WEFT_ERR_FORMAT, "weights of shape %s do not fit an input of shape %s",
                   weft_shape_format(&weights->shape).text, weft_shape_format(&input->shape).text);
}

static weft_status shape_convolution(const weft_node *node, const weft_weights *weights,
                                     const weft_conv_spec *spec, weft_conv *conv, weft_shape *shape,
                                     weft_error *error) {
  const weft_tensor *input = weft_node_input(node, 0);
  WEFT_TRY(weft_check_image(input, error));
  const int32_t *in = input->shape.dims;
  const int32_t *kernel = weights->shape.dims;
  if (weights->shape.rank != 4) {
    return mismatch(input, weights, error);
  }
  const int32_t groups = in[3] / kernel[3];
  if (conv->depthwise ? kernel[0] != 1 || kernel[3] % in[3] != 0
                      : in[3] % kernel[3] != 0 || kernel[0] % groups != 0) {
    return mismatch(input, weights, error);
  }
  if (groups > 1 && !node->graph->real) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "convolution in %d groups is not supported",
                     groups);
  }
  conv->batch = in[0];
  conv->in_channels = in[3];
  WEFT_TRY(derive_axis(in[1], kernel[1], spec->y, &conv->y, error));
  WEFT_TRY(derive_axis(in[2], kernel[2], spec->x, &conv->x, error));
  *shape = (weft_shape){4, {in[0], conv->y.output, conv->x.output, conv->out_channels}};
  return check_padded_size(input, &conv->y, &conv->x, error);
}

static weft_status shape_fully_connected(const weft_tensor *input, const weft_weights *weights,
                                         const weft_conv_spec *spec, weft_conv *conv,
                                         weft_shape *shape, weft_error *error) {
  const size_t elements = weft_shape_elements(&input->shape);
  const int32_t last = input->shape.rank - 1;
  if (weights->shape.rank != 2 || elements % weights->columns != 0 ||
      (spec->keep_rank && (last < 0 || input->shape.dims[last] != weights->shape.dims[1]))) {
    return mismatch(input, weights, error);
  }
  const int32_t rows = (int32_t)(elements / weights->columns);
  conv->batch = 1;
  conv->in_channels = weights->shape.dims[1];
  conv->y = (weft_axis){1, 1, 1, 1, 1, 0};
  conv->x = (weft_axis){rows, rows, 1, 1, 1, 0};
  *shape = spec->keep_rank ? input->shape : (weft_shape){2, {rows}};
  shape->dims[shape->rank - 1] = conv->out_channels;
  return WEFT_OK;
}

static weft_status fill_filters(const weft_node *node, const weft_conv_spec *spec, weft_conv *conv,
                                weft_error *error) {
  const weft_weights *weights = &node->graph->weights[spec->weights];
  const float input_scale = weft_node_input(node, 0)->scale;
  for (int32_t f = 0; f < conv->out_channels; f++) {
    const float scale = weights->scales[f];
    const double product = spec->float_product ? input_scale * scale : (double)input_scale * scale;
    const double ratio = product / node->output.scale;
    // ONNX's multiplier is a float.
    const double real = node->rounding == WEFT_ROUND_EVEN && ratio < 0x1p30 ? (float)ratio : ratio;
    if (!(real >= 0 && real < 0x1p30)) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the scales of filter %d give a multiplier of %g", f,
                       real);
    }
    conv->filters[f] = (weft_filter){.bias = spec->bias != NULL ? spec->bias[f] : 0,
                                     .multiplier = weft_multiplier_from(real),
                                     .zero_point = weights->zero_points[f]};
  }
  return WEFT_OK;
}

weft_status weft_add_conv(const weft_node *node, const weft_conv_spec *spec, weft_error *error) {
  const bool accumulates = node->output.type == WEFT_INT32 && node->graph->real;
  WEFT_TRY(weft_node_arity(node, 1, error));
  const weft_tensor *input = weft_node_input(node, 0);
  WEFT_TRY(accumulates ? weft_check_quantised(input, error) : weft_node_quantised(node, 1, error));
  const weft_weights *weights = &node->graph->weights[spec->weights];
  if (weights->depthwise != (node->op == WEFT_OP_DEPTHWISE)) {
    return mismatch(input, weights, error);
  }
  weft_layer layer = {.weights = spec->weights,
                      .conv = {.depthwise = weights->depthwise,
                               .out_channels = (int32_t)weft_weights_filters(weights),
                               .activation_type = input->type,
                               .weight_type = weights->type,
                               .in_zero_point = input->zero_point,
                               .out_zero_point = node->output.zero_point,
                               .rounding = node->rounding}};
  weft_conv *conv = &layer.conv;
  weft_shape shape;
  WEFT_TRY(node->op == WEFT_OP_FULLY_CONNECTED
               ? shape_fully_connected(input, weights, spec, conv, &shape, error)
               : shape_convolution(node, weights, spec, conv, &shape, error));
  WEFT_TRY(weft_node_limits(node, &conv->out_min, &conv->out_max, error));
  conv->filters = calloc(conv->out_channels, sizeof(weft_filter));
  if (conv->filters == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_status status = weft_node_is_real(node) ? WEFT_OK : fill_filters(node, spec, conv, error);
  if (status == WEFT_OK) {
    weft_node finished = *node;
    finished.op = accumulates ? WEFT_OP_ACCUMULATE : node->op;
    status = weft_node_finish(&finished, &layer, &shape, error);
  }
  free(conv->filters);
  return status;
}

static bool every_window_has_an_input(const weft_axis *axis) {
  return axis->pad < axis->kernel && (axis->output - 1) * axis->stride - axis->pad < axis->input;
}

weft_status weft_add_pool(const weft_node *node, int32_t height, int32_t width, weft_window y,
                          weft_window x, weft_error *error) {
  WEFT_TRY(node->op == WEFT_OP_MEAN_POOL ? weft_node_quantised(node, 1, error)
                                         : weft_node_uniform(node, 1, error));
  const weft_tensor *input = weft_node_input(node, 0);
  WEFT_TRY(weft_node_8bit(node, error));
  WEFT_TRY(weft_check_image(input, error));
  const int32_t *in = input->shape.dims;
  weft_layer layer = {.pool = {.batch = in[0], .channels = in[3]}};
  weft_pool *pool = &layer.pool;
  WEFT_TRY(derive_axis(in[1], height, y, &pool->y, error));
  WEFT_TRY(derive_axis(in[2], width, x, &pool->x, error));
  if (y.dilation != 1 || x.dilation != 1 || !every_window_has_an_input(&pool->y) ||
      !every_window_has_an_input(&pool->x)) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "a pooling window is dilated or all padding");
  }
  if ((int64_t)height * width > WEFT_MAX_SUMMED) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "a window of %dx%d is past the limit of %d elements",
                     height, width, WEFT_MAX_SUMMED);
  }
  WEFT_TRY(check_padded_size(input, &pool->y, &pool->x, error));
  WEFT_TRY(weft_node_limits(node, &pool->out_min, &pool->out_max, error));
  const weft_shape shape = {4, {in[0], pool->y.output, pool->x.output, in[3]}};
  return weft_node_finish(node, &layer, &shape, error);
}
