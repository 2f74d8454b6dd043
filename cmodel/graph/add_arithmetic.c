// Layers that compute without weights. Which steps are in float and which in double is TFLite's
// choice, and shows in the multipliers.
#include <math.h>

#include "datapath/elements.h"
#include "datapath/golden.h"
#include "graph/node.h"

weft_status weft_broadcast(const weft_shape *a, const weft_shape *b, weft_shape *shape,
                           weft_error *error) {
  *shape = (weft_shape){.rank = a->rank > b->rank ? a->rank : b->rank};
  for (int32_t back = 1; back <= shape->rank; back++) {
    const int32_t from_a = back <= a->rank ? a->dims[a->rank - back] : 1;
    const int32_t from_b = back <= b->rank ? b->dims[b->rank - back] : 1;
    if (from_a != from_b && from_a != 1 && from_b != 1) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "shapes %s and %s do not broadcast",
                       weft_shape_format(a).text, weft_shape_format(b).text);
    }
    shape->dims[shape->rank - back] = from_a == 1 ? from_b : from_a;
  }
  return WEFT_OK;
}

// Brings both inputs to twice the larger scale, after a shift that keeps their precision.
static void align_inputs(float a, float b, float out, bool squared, weft_binary *binary) {
  const double common = 2.0 * fmaxf(a, b);
  binary->left_shift = squared ? 7 : 20;
  binary->inputs[0] = weft_multiplier_from(a / common);
  binary->inputs[1] = weft_multiplier_from(b / common);
  const double unit = ldexp(common, -binary->left_shift);
  binary->output = weft_multiplier_from((squared ? unit * unit : unit) / out);
}

weft_status weft_add_binary(const weft_node *node, weft_error *error) {
  const bool compares = node->op == WEFT_OP_MAXIMUM || node->op == WEFT_OP_MINIMUM;
  WEFT_TRY(compares ? weft_node_uniform(node, 2, error) : weft_node_quantised(node, 2, error));
  WEFT_TRY(weft_node_8bit(node, error));
  const weft_tensor *a = weft_node_input(node, 0);
  const weft_tensor *b = weft_node_input(node, 1);
  const float out = node->output.scale;
  weft_layer layer = {.binary = {.rounding = node->rounding}};
  weft_binary *binary = &layer.binary;
  const bool scaled = !compares && !weft_node_is_real(node);
  if (scaled && (node->op == WEFT_OP_MUL || node->op == WEFT_OP_PRELU)) {
    binary->inputs[0] = weft_multiplier_from(a->scale / out);
    binary->output = weft_multiplier_from(a->scale * b->scale / out);
  } else if (scaled) {
    align_inputs(a->scale, b->scale, out, node->op == WEFT_OP_SQUARED_DIFFERENCE, binary);
  }
  WEFT_TRY(weft_node_limits(node, &binary->out_min, &binary->out_max, error));
  weft_shape shape;
  WEFT_TRY(weft_broadcast(&a->shape, &b->shape, &shape, error));
  return weft_node_finish(node, &layer, &shape, error);
}

// multiplier / count, with the mantissa first shifted up as far as the count allows.
static weft_multiplier divide(weft_multiplier multiplier, size_t count) {
  int32_t shift = 0;
  while (count >> (shift + 1) != 0 && shift < 31 + multiplier.shift) {
    shift++;
  }
  return (weft_multiplier){(int32_t)(((uint64_t)multiplier.mantissa << shift) / count),
                           multiplier.shift - shift};
}

static weft_status derive_sum(const weft_node *node, size_t count, weft_reduction *reduction,
                              weft_error *error) {
  WEFT_TRY(weft_node_quantised(node, 1, error));
  if (count > WEFT_MAX_SUMMED) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "a sum of %zu elements is past the limit of %d", count,
                     WEFT_MAX_SUMMED);
  }
  const double ratio =
      weft_node_is_real(node) ? 1 : (double)weft_node_input(node, 0)->scale / node->output.scale;
  reduction->multiplier = divide(weft_multiplier_from(ratio), node->op == WEFT_OP_MEAN ? count : 1);
  return WEFT_OK;
}

weft_status weft_add_reduction(const weft_node *node, uint32_t axes, bool keep_rank,
                               weft_error *error) {
  WEFT_TRY(weft_node_arity(node, 1, error));
  const weft_tensor *input = weft_node_input(node, 0);
  WEFT_TRY(weft_node_8bit(node, error));
  weft_shape shape = {0};
  size_t count = 1;
  for (int32_t axis = 0; axis < input->shape.rank; axis++) {
    const bool reduced = (axes >> axis & 1) != 0;
    count *= reduced ? input->shape.dims[axis] : 1;
    if (!reduced || keep_rank) {
      shape.dims[shape.rank++] = reduced ? 1 : input->shape.dims[axis];
    }
  }
  weft_layer layer = {.reduction = {.axes = axes, .rounding = node->rounding}};
  if (node->op == WEFT_OP_MEAN || node->op == WEFT_OP_SUM) {
    WEFT_TRY(derive_sum(node, count, &layer.reduction, error));
  } else if (node->op == WEFT_OP_REDUCE_MAX || node->op == WEFT_OP_REDUCE_MIN) {
    WEFT_TRY(weft_node_uniform(node, 1, error));
  } else if (node->output.type != WEFT_INT32 && node->output.type != WEFT_INT64) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "indices cannot be %s",
                     weft_dtype_name(node->output.type));
  }
  return weft_node_finish(node, &layer, &shape, error);
}

static weft_status add_real_table(const weft_node *node, float slope, weft_error *error) {
  WEFT_TRY(weft_node_uniform(node, 1, error));
  weft_node real = *node;
  real.real.parameter = slope;
  if (node->op != WEFT_OP_FUNCTION) {
    real.real.function = weft_real_function(node->op);
  }
  weft_layer layer = {0};
  return weft_node_finish(&real, &layer, &weft_node_input(node, 0)->shape, error);
}

weft_status weft_add_table(const weft_node *node, float slope, weft_error *error) {
  if (weft_node_is_real(node)) {
    return add_real_table(node, slope, error);
  }
  WEFT_TRY(weft_node_arity(node, 1, error));
  const weft_tensor *input = weft_node_input(node, 0);
  WEFT_TRY(weft_check_quantised(input, error));
  WEFT_TRY(weft_check_quantised(&node->output, error));
  if (!(fabsf(slope) <= 0x1p30F)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "invalid slope %g", slope);
  }
  if (node->op == WEFT_OP_HARD_SWISH && input->scale / 128 >= node->output.scale) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                     "the input's scale is at least 128 times the output's");
  }
  int32_t low, high;
  WEFT_TRY(weft_node_limits(node, &low, &high, error));
  const weft_activation activation = {node->op, input, &node->output, slope, node->rounding};
  weft_layer layer = {0};
  for (int32_t i = 0; i < 256; i++) {
    const int32_t element = weft_lowest(input->type) + i;
    layer.table.values[(uint8_t)element] =
        (uint8_t)weft_clamp_to(weft_activate(&activation, element), low, high);
  }
  return weft_node_finish(node, &layer, &input->shape, error);
}

static weft_status derive_softmax(const weft_node *node, weft_softmax *softmax, weft_error *error) {
  WEFT_TRY(weft_node_quantised(node, 1, error));
  const bool logarithm = node->op == WEFT_OP_LOG_SOFTMAX;
  const weft_tensor *output = &node->output;
  const float scale = logarithm ? 1.0F / 16 : 1.0F / 256;
  const int32_t zero_point = weft_lowest(output->type) + (logarithm ? 255 : 0);
  // Some exporters write 1/255, which TFLite treats as 1/256.
  if (fabsf(output->scale - scale) > scale / 100 || output->zero_point != zero_point) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                     "the output has scale %g and zero point %d, not %g and %d", output->scale,
                     output->zero_point, scale, zero_point);
  }
  // From a step of 16 on, everything below a row's maximum rounds to nothing anyway.
  const double step = (double)softmax->beta * weft_node_input(node, 0)->scale;
  softmax->input = weft_multiplier_from(fmin(fmax(step * 0x1p26, 1), 0x1p30 - 1));
  softmax->inverse =
      weft_multiplier_from(ldexp(1.0 / softmax->input.mantissa, 31 - softmax->input.shift));
  softmax->min_difference = -((31 << 26) >> softmax->input.shift);
  return WEFT_OK;
}

weft_status weft_add_softmax(const weft_node *node, float beta, weft_error *error) {
  WEFT_TRY(weft_node_uniform(node, 1, error));
  const weft_tensor *input = weft_node_input(node, 0);
  if (input->shape.rank == 0 || !isfinite(beta) || beta < 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "invalid softmax: shape %s, beta %g",
                     weft_shape_format(&input->shape).text, beta);
  }
  weft_layer layer = {.softmax = {.beta = beta}};
  if (input->type != WEFT_FLOAT32) {
    WEFT_TRY(derive_softmax(node, &layer.softmax, error));
  }
  return weft_node_finish(node, &layer, &input->shape, error);
}

static weft_status add_conversion(const weft_node *node, size_t run, weft_error *error) {
  const weft_tensor *input = weft_node_input(node, 0);
  const bool quantises = node->op == WEFT_OP_QUANTISE;
  WEFT_TRY(weft_check_quantised(quantises ? &node->output : input, error));
  const weft_tensor *real = quantises ? input : &node->output;
  if (real->type != WEFT_FLOAT32) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "tensor '%s' is %s, not float32", real->name,
                     weft_dtype_name(real->type));
  }
  weft_layer layer = {.conversion = {run, node->rounding == WEFT_ROUND_EVEN}};
  return weft_node_fold(node, &layer, &input->shape, error);
}

weft_status weft_add_conversion(const weft_node *node, weft_error *error) {
  WEFT_TRY(weft_node_arity(node, 1, error));
  return add_conversion(node, 1, error);
}

weft_status weft_add_axis_conversion(const weft_node *node, size_t run, weft_error *error) {
  WEFT_TRY(weft_node_arity(node, 3, error));
  const weft_tensor *scales = weft_node_input(node, 1);
  const weft_tensor *zero_points = weft_node_input(node, 2);
  WEFT_TRY(weft_check_size(scales, error));
  if (run == 0 || scales->constant == NULL || scales->type != WEFT_FLOAT32 ||
      zero_points->constant == NULL || zero_points->type != WEFT_INT32 ||
      !weft_shape_equal(&scales->shape, &zero_points->shape)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "scales and zero points must be matching constants");
  }
  weft_tensor entry = node->op == WEFT_OP_QUANTISE ? node->output : *weft_node_input(node, 0);
  for (size_t i = 0; i < weft_shape_elements(&scales->shape); i++) {
    entry.scale = ((const float *)scales->constant)[i];
    entry.zero_point = ((const int32_t *)zero_points->constant)[i];
    WEFT_TRY(weft_check_quantised(&entry, error));
  }
  return add_conversion(node, run, error);
}

weft_status weft_add_resize(const weft_node *node, int32_t height, int32_t width,
                            weft_resize resize, weft_error *error) {
  WEFT_TRY(weft_node_uniform(node, 1, error));
  const weft_tensor *input = weft_node_input(node, 0);
  WEFT_TRY(weft_node_8bit(node, error));
  WEFT_TRY(weft_check_image(input, error));
  if (node->op == WEFT_OP_RESIZE_BILINEAR && resize.align_corners && resize.half_pixel_centres) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "aligned corners contradict half-pixel centres");
  }
  weft_layer layer = {.resize = resize};
  const weft_shape shape = {4, {input->shape.dims[0], height, width, input->shape.dims[3]}};
  return weft_node_finish(node, &layer, &shape, error);
}
