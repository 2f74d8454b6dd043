// Float operators without weights or windows.
#include <math.h>
#include <string.h>

#include "datapath/elements.h"
#include "formats/onnx/import.h"

// Whether `constant` varies only along the last axis of `lead`'s tensor, whatever shape that has.
static bool varies_along_rows(const onnx_import *import, const onnx_value *lead,
                              const onnx_value *constant) {
  const weft_view view = onnx_view(lead);
  const size_t count = onnx_count(constant);
  bool along = count == 1;
  for (int32_t axis = 0; axis < view.shape.rank; axis++) {
    along = along || ((size_t)constant->shape.dims[axis] == count && view.strides[axis] == 1 &&
                      (size_t)view.shape.dims[axis] == count &&
                      weft_row_length(&onnx_tensor(import, lead)->shape) == count);
  }
  return along && onnx_is_constant(import, constant);
}

static bool lie_alike(const onnx_import *import, const onnx_value *a, const onnx_value *b) {
  return weft_shape_equal(&a->shape, &b->shape) &&
         memcmp(a->order.axes, b->order.axes, (size_t)a->shape.rank * sizeof(int32_t)) == 0 &&
         weft_shape_equal(&onnx_tensor(import, a)->shape, &onnx_tensor(import, b)->shape);
}

weft_status onnx_binary(onnx_import *import, weft_op op, onnx_value *a, onnx_value b) {
  weft_shape shape;
  WEFT_TRY(weft_broadcast(&a->shape, &b.shape, &shape, import->error));
  onnx_value *operands[] = {a, &b};
  for (int k = 0; k < 2; k++) {
    WEFT_TRY(onnx_require_float(import, operands[k]));
    WEFT_TRY(onnx_settle(import, operands[k]));
    onnx_raise_rank(operands[k], shape.rank);
  }
  // The larger activation stays as it lies.
  const bool second = !onnx_is_constant(import, &b) &&
                      (onnx_is_constant(import, a) || onnx_count(&b) > onnx_count(a));
  onnx_value *lead = operands[second];
  onnx_value *other = operands[!second];
  if (varies_along_rows(import, lead, other)) {
    const weft_shape row = {onnx_count(other) > 1, {(int32_t)onnx_count(other)}};
    WEFT_TRY(onnx_arrange(import, other, other->order, &row));
  } else if (!lie_alike(import, lead, other)) {
    WEFT_TRY(onnx_place(import, lead, lead->order));
    WEFT_TRY(onnx_place(import, other, lead->order));
  }
  const size_t inputs[] = {a->tensor, b.tensor};
  const weft_node node = onnx_node(import, op, inputs, 2);
  WEFT_TRY(weft_add_binary(&node, import->error));
  a->order = lead->order;
  a->shape = shape;
  return onnx_take_like(import, a);
}

static weft_status with_scalar(onnx_import *import, weft_op op, onnx_value *value, float scalar) {
  onnx_value constant;
  WEFT_TRY(onnx_scalar(import, scalar, &constant));
  return onnx_binary(import, op, value, constant);
}

weft_status onnx_scale(onnx_import *import, onnx_value *value, float factor) {
  if (factor == 1) {
    return WEFT_OK;
  }
  if (!onnx_is_constant(import, value)) {
    return with_scalar(import, WEFT_OP_MUL, value, factor);
  }
  const onnx_value given = *value;
  WEFT_TRY(onnx_constant(import, WEFT_FLOAT32, given.shape, value));
  for (size_t i = 0; i < onnx_count(&given); i++) {
    onnx_store(import, value, i, factor * onnx_element(import, &given, i));
  }
  return WEFT_OK;
}

weft_status onnx_read_binary(onnx_import *import, onnx_value *result) {
  if (weft_onnx_attribute(import->node, "axis") != NULL ||
      (import->op == WEFT_OP_PRELU && import->model->opset < 7)) {
    return ONNX_UNSUPPORTED(import, "broadcasting from before opset 7 is not supported");
  }
  for (size_t k = 1; k < import->input_count; k++) {
    WEFT_TRY(onnx_has_input(import, k) ? onnx_binary(import, import->op, result, import->inputs[k])
                                       : WEFT_OK);
  }
  return WEFT_OK;
}

static weft_status add_table(onnx_import *import, weft_op op, weft_function function,
                             float parameter, const weft_clamp *clamp, onnx_value *value) {
  WEFT_TRY(onnx_require_float(import, value));
  WEFT_TRY(onnx_settle(import, value));
  weft_node node = onnx_node(import, op, &value->tensor, 1);
  node.clamp = clamp;
  node.real.function = function;
  WEFT_TRY(weft_add_table(&node, parameter, import->error));
  return onnx_take_like(import, value);
}

static float elu(float x, float alpha) { return x < 0 ? alpha * expm1f(x) : x; }
static float softplus(float x, float cutoff) { return x > cutoff ? x : log1pf(expf(x)); }
static float mish(float x, float cutoff) { return x * tanhf(softplus(x, cutoff)); }
static float swish(float x, float alpha) { return x / (1 + expf(-alpha * x)); }
static float scaled_erf(float x, float factor) { return factor * erff(x); }
static float scaled(float x, float factor) { return factor * x; }

static float tanh_gelu(float x, float cubic) {
  return 0.5F * x * (1 + tanhf(0.7978845608F * (x + cubic * x * x * x)));
}

weft_status onnx_read_function(onnx_import *import, onnx_value *result) {
  static const struct {
    const char *name;
    weft_function function;
    float parameter;
  } FUNCTIONS[] = {{"Elu", elu, 1},      {"Softplus", softplus, 20},   {"Mish", mish, 20},
                   {"Swish", swish, 1},  {"QuickGelu", swish, 1.702F}, {"Erf", scaled_erf, 1},
                   {"Neg", scaled, -1},  {"Sqrt", powf, 0.5F},         {"Reciprocal", powf, -1},
                   {"Abs", copysignf, 1}};
  for (size_t i = 0; i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++) {
    if (strcmp(FUNCTIONS[i].name, import->node->op_type) == 0) {
      const float parameter = weft_onnx_float(import->node, "alpha", FUNCTIONS[i].parameter);
      return add_table(import, WEFT_OP_FUNCTION, FUNCTIONS[i].function, parameter, NULL, result);
    }
  }
  return ONNX_UNSUPPORTED(import, "unsupported operator");
}

weft_status onnx_read_table(onnx_import *import, onnx_value *result) {
  if (onnx_text_is(import, "approximate", "none", "tanh")) {
    return add_table(import, WEFT_OP_FUNCTION, tanh_gelu, 0.044715F, NULL, result);
  }
  return add_table(import, import->op, NULL, weft_onnx_float(import->node, "alpha", 0.01F),
                   import->op == WEFT_OP_RELU ? &(weft_clamp){0, INFINITY} : NULL, result);
}

weft_status onnx_read_power(onnx_import *import, onnx_value *result) {
  float exponent = 1;
  WEFT_TRY(onnx_get_real(import, "exponent", 1, &exponent));
  if (import->inputs[1].shape.rank > result->shape.rank) {
    onnx_raise_rank(result, import->inputs[1].shape.rank);
  }
  return add_table(import, WEFT_OP_FUNCTION, powf, exponent, NULL, result);
}

weft_status onnx_read_divide(onnx_import *import, onnx_value *result) {
  const onnx_value divisor = import->inputs[1];
  if (onnx_is_constant(import, &divisor)) {
    WEFT_TRY(onnx_constant(import, WEFT_FLOAT32, divisor.shape, &import->inputs[1]));
    for (size_t i = 0; i < onnx_count(&divisor); i++) {
      onnx_store(import, &import->inputs[1], i, 1 / onnx_element(import, &divisor, i));
    }
  } else {
    WEFT_TRY(add_table(import, WEFT_OP_FUNCTION, powf, -1, NULL, &import->inputs[1]));
  }
  return onnx_read_binary(import, result);
}

weft_status onnx_read_clip(onnx_import *import, onnx_value *result) {
  weft_clamp clamp = {-INFINITY, INFINITY};
  WEFT_TRY(onnx_get_real(import, "min", 1, &clamp.low));
  WEFT_TRY(onnx_get_real(import, "max", 2, &clamp.high));
  clamp.low = fminf(clamp.low, clamp.high);
  return add_table(import, WEFT_OP_RELU, NULL, 0, &clamp, result);
}

weft_status onnx_read_hard_sigmoid(onnx_import *import, onnx_value *result) {
  WEFT_TRY(with_scalar(import, WEFT_OP_MUL, result, weft_onnx_float(import->node, "alpha", 0.2F)));
  WEFT_TRY(with_scalar(import, WEFT_OP_ADD, result, weft_onnx_float(import->node, "beta", 0.5F)));
  return add_table(import, WEFT_OP_RELU, NULL, 0, &(weft_clamp){0, 1}, result);
}

weft_status onnx_per_channel(onnx_import *import, onnx_value *vector, int32_t rank) {
  return onnx_reshape(import, vector, (weft_shape){rank - 1, {-1, 1, 1, 1, 1, 1}});
}

weft_status onnx_read_batch_norm(onnx_import *import, onnx_value *result) {
  enum { SCALE = 1, BIAS, MEAN, VARIANCE };
  const onnx_value *inputs = import->inputs;
  const weft_shape channels = {1, {result->shape.dims[1]}};
  for (int k = SCALE; k <= VARIANCE; k++) {
    WEFT_TRY(onnx_require_constant(import, &inputs[k]));
    if (result->shape.rank < 2 || !weft_shape_equal(&inputs[k].shape, &channels)) {
      return ONNX_FAIL(import, "input %d does not have one element per channel of shape %s", k,
                       weft_shape_format(&result->shape).text);
    }
  }
  if (weft_onnx_int(import->node, "training_mode", 0) != 0) {
    return ONNX_UNSUPPORTED(import, ONNX_TRAINING_MODE);
  }
  const double epsilon = weft_onnx_float(import->node, "epsilon", 1e-5F);
  onnx_value gains, offsets;
  WEFT_TRY(onnx_constant(import, WEFT_FLOAT32, channels, &gains));
  WEFT_TRY(onnx_constant(import, WEFT_FLOAT32, channels, &offsets));
  for (size_t c = 0; c < onnx_count(&gains); c++) {
    const double gain = onnx_element(import, &inputs[SCALE], c) /
                        sqrt(onnx_element(import, &inputs[VARIANCE], c) + epsilon);
    onnx_store(import, &gains, c, gain);
    onnx_store(
        import, &offsets, c,
        onnx_element(import, &inputs[BIAS], c) - gain * onnx_element(import, &inputs[MEAN], c));
  }
  WEFT_TRY(onnx_per_channel(import, &gains, result->shape.rank));
  WEFT_TRY(onnx_per_channel(import, &offsets, result->shape.rank));
  WEFT_TRY(onnx_binary(import, WEFT_OP_MUL, result, gains));
  return onnx_binary(import, WEFT_OP_ADD, result, offsets);
}

weft_status onnx_reduce(onnx_import *import, weft_op op, onnx_value *value, uint32_t axes) {
  WEFT_TRY(op == WEFT_OP_MEAN || op == WEFT_OP_SUM ? onnx_require_float(import, value) : WEFT_OK);
  WEFT_TRY(onnx_place(import, value, value->order));
  uint32_t places = 0;
  for (int32_t place = 0; place < value->shape.rank; place++) {
    places |= (axes >> value->order.axes[place] & 1) << place;
  }
  weft_node node = onnx_node(import, op, &value->tensor, 1);
  if (op == WEFT_OP_ARG_MAX || op == WEFT_OP_ARG_MIN) {
    node.output = (weft_tensor){.name = node.output.name, .type = WEFT_INT64};
  }
  WEFT_TRY(weft_add_reduction(&node, places, true, import->error));
  return onnx_take(import, value->order, value);
}

weft_status onnx_read_reduction(onnx_import *import, onnx_value *result) {
  const int32_t rank = result->shape.rank;
  uint32_t axes;
  WEFT_TRY(onnx_get_axes(import, 1, rank, &axes));
  if (weft_onnx_int(import->node, "select_last_index", 0) != 0) {
    return ONNX_UNSUPPORTED(import, "select_last_index is not supported");
  }
  if (import->op == WEFT_OP_ARG_MAX || import->op == WEFT_OP_ARG_MIN) {
    int32_t axis;
    WEFT_TRY(onnx_get_axis(import, 0, rank, &axis));
    axes = 1U << axis;
  } else if (axes == 0 && weft_onnx_int(import->node, "noop_with_empty_axes", 0) != 0) {
    return WEFT_OK;
  }
  axes = axes != 0 ? axes : (1U << rank) - 1;
  WEFT_TRY(onnx_reduce(import, import->op, result, axes));
  return weft_onnx_int(import->node, "keepdims", 1) != 0 ? WEFT_OK
                                                         : onnx_drop_axes(import, result, axes);
}

weft_status onnx_read_softmax(onnx_import *import, onnx_value *result) {
  // Before opset 13 it runs over the axis and all that follow, as one.
  const bool flattens = weft_onnx_int(import->node, "opset", import->model->opset) < 13;
  const int32_t rank = result->shape.rank;
  int32_t first;
  WEFT_TRY(onnx_require_float(import, result));
  WEFT_TRY(onnx_get_axis(import, flattens ? 1 : -1, rank, &first));
  const uint32_t axes = flattens ? ~0U << first : 1U << first;
  int32_t length = 1;
  for (int32_t axis = 0; axis < rank; axis++) {
    length *= (axes >> axis & 1) != 0 ? result->shape.dims[axis] : 1;
  }
  weft_shape rows = onnx_tensor(import, result)->shape;
  if (length > 0 && (rows.rank == 0 || rows.dims[rows.rank - 1] != length)) {
    rows = (weft_shape){2, {(int32_t)onnx_count(result) / length, length}};
  }
  WEFT_TRY(onnx_arrange(import, result, onnx_order_ending_with(result, axes), &rows));
  const weft_node node = onnx_node(import, import->op, &result->tensor, 1);
  WEFT_TRY(weft_add_softmax(&node, 1, import->error));
  return onnx_take_like(import, result);
}
