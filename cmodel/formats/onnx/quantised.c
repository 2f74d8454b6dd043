// QuantizeLinear and DequantizeLinear, and the operators that ONNX defines as a float operator
// between the two.
#include <string.h>

#include "datapath/elements.h"
#include "formats/onnx/import.h"

// NULL if it is left out.
static const onnx_value *optional(const onnx_import *import, size_t position) {
  return onnx_has_input(import, position) ? &import->inputs[position] : NULL;
}

static weft_status find_run(const onnx_import *import, const onnx_value *value, int32_t axis,
                            size_t count, size_t *run) {
  *run = 1;
  if (weft_onnx_int(import->node, "block_size", 0) != 0) {
    return ONNX_UNSUPPORTED(import, "the engines have no scales per block");
  }
  if (count != 1) {
    WEFT_TRY(weft_resolve_axis(value->shape.rank, &axis, import->error));
    if (count == 0 || count != (size_t)value->shape.dims[axis]) {
      return ONNX_FAIL(import, "%zu scales do not fit axis %d of shape %s", count, axis,
                       weft_shape_format(&value->shape).text);
    }
    *run = (size_t)onnx_view(value).strides[axis];
  }
  return WEFT_OK;
}

// Checks the scales and zero points that quantise `value` to `type`. Either may be NULL.
static weft_status read_scales(onnx_import *import, const onnx_value *value, weft_dtype type,
                               const onnx_value *scale, const onnx_value *zero_point, int32_t axis,
                               onnx_scales *result) {
  const onnx_value *given[] = {scale, zero_point};
  size_t count = 1;
  for (int k = 0; k < 2; k++) {
    WEFT_TRY(given[k] != NULL ? onnx_require_constant(import, given[k]) : WEFT_OK);
    if (given[k] != NULL && onnx_count(given[k]) != 1) {
      if (count != 1 && count != onnx_count(given[k])) {
        return ONNX_FAIL(import, "the scales and zero points differ in number");
      }
      count = onnx_count(given[k]);
    }
  }
  WEFT_TRY(weft_check_size(onnx_tensor(import, value), import->error));
  WEFT_TRY(find_run(import, value, axis, count, &result->run));
  onnx_value lists[2];
  for (int k = 0; k < 2; k++) {
    WEFT_TRY(onnx_constant(import, k == 0 ? WEFT_FLOAT32 : WEFT_INT32,
                           (weft_shape){1, {(int32_t)count}}, &lists[k]));
    for (size_t i = 0; i < count; i++) {
      const double entry =
          given[k] != NULL ? onnx_element(import, given[k], i % onnx_count(given[k])) : k == 0;
      const double lowest = k == 0 ? 0 : weft_is_8bit(type) ? weft_lowest(type) : INT32_MIN;
      const double highest = k == 1 && weft_is_8bit(type) ? lowest + 255 : WEFT_ONNX_MAX_SCALE;
      if (!(entry >= lowest && entry <= highest)) {
        return ONNX_FAIL(import, "invalid %s %g", k == 0 ? "scale" : "zero point", entry);
      }
      onnx_store(import, &lists[k], i, entry);
    }
  }
  result->scales = lists[0].tensor;
  result->zero_points = lists[1].tensor;
  return WEFT_OK;
}

static weft_tensor first_entry(const onnx_import *import, weft_dtype type, onnx_scales scales) {
  const weft_tensor *tensors = import->graph->tensors;
  return (weft_tensor){.name = (char *)import->name,
                       .type = type,
                       .scale = *(const float *)tensors[scales.scales].constant,
                       .zero_point = *(const int32_t *)tensors[scales.zero_points].constant};
}

static bool per_axis(const onnx_import *import, onnx_scales scales) {
  return scales.run != 0 && import->graph->tensors[scales.scales].shape.dims[0] > 1;
}

static weft_status convert(onnx_import *import, weft_op op, weft_tensor output, onnx_scales scales,
                           onnx_value *value) {
  const size_t inputs[] = {value->tensor, scales.scales, scales.zero_points};
  weft_node node = onnx_node(import, op, inputs, per_axis(import, scales) ? 3 : 1);
  node.output = output;
  WEFT_TRY(node.input_count == 3 ? weft_add_axis_conversion(&node, scales.run, import->error)
                                 : weft_add_conversion(&node, import->error));
  const char *origin = value->origin;
  WEFT_TRY(onnx_take_like(import, value));
  value->origin = origin;
  return WEFT_OK;
}

static weft_tensor real_output(const onnx_import *import) {
  return (weft_tensor){.name = (char *)import->name, .type = WEFT_FLOAT32};
}

weft_status onnx_dequantise_with(onnx_import *import, onnx_value *value, float scale,
                                 int32_t zero_point) {
  WEFT_TRY(onnx_relabel(import, value, scale, zero_point));
  return convert(import, WEFT_OP_DEQUANTISE, real_output(import), (onnx_scales){0}, value);
}

static weft_status dequantise(onnx_import *import, onnx_value *value, const onnx_value *scale,
                              const onnx_value *zero_point, int32_t axis) {
  const weft_dtype type = onnx_type(import, value);
  if (type == WEFT_FLOAT32) {
    return ONNX_FAIL(import, "'%.200s' is not an integer tensor", onnx_tensor(import, value)->name);
  }
  onnx_scales scales;
  WEFT_TRY(read_scales(import, value, type, scale, zero_point, axis, &scales));
  if (onnx_is_constant(import, value)) {
    value->scales = scales;
    return WEFT_OK;
  }
  const weft_tensor first = first_entry(import, type, scales);
  WEFT_TRY(onnx_relabel(import, value, first.scale, first.zero_point));
  return convert(import, WEFT_OP_DEQUANTISE, real_output(import), scales, value);
}

static weft_status quantise(onnx_import *import, onnx_value *value, weft_dtype type,
                            const onnx_value *scale, const onnx_value *zero_point, int32_t axis) {
  type = zero_point != NULL ? onnx_type(import, zero_point) : type;
  if (!weft_is_8bit(type)) {
    return ONNX_UNSUPPORTED(import, "only int8 and uint8 are supported");
  }
  onnx_scales scales;
  WEFT_TRY(onnx_settle(import, value));
  WEFT_TRY(read_scales(import, value, type, scale, zero_point, axis, &scales));
  return convert(import, WEFT_OP_QUANTISE, first_entry(import, type, scales), scales, value);
}

static int32_t axis_attribute(const onnx_import *import) {
  return weft_clamp_to(weft_onnx_int(import->node, "axis", 1), INT32_MIN, INT32_MAX);
}

weft_status onnx_read_dequantise(onnx_import *import, onnx_value *result) {
  return dequantise(import, result, optional(import, 1), optional(import, 2),
                    axis_attribute(import));
}

weft_status onnx_read_quantise(onnx_import *import, onnx_value *result) {
  // A 4-bit zero point has become a byte by now, and would saturate at the wrong values.
  const weft_onnx_value *stored = weft_onnx_find(&import->index, weft_onnx_input(import->node, 2));
  const int64_t named = stored != NULL && stored->constant != NULL
                            ? stored->constant->data_type
                            : weft_onnx_int(import->node, "output_dtype", 0);
  if (named != 0 && named != WEFT_ONNX_UINT8 && named != WEFT_ONNX_INT8) {
    return ONNX_UNSUPPORTED(import, "only int8 and uint8 are supported");
  }
  return quantise(import, result, named == WEFT_ONNX_INT8 ? WEFT_INT8 : WEFT_UINT8,
                  optional(import, 1), optional(import, 2), axis_attribute(import));
}

// The engines' scales are fixed, so the tensor stays float for calibration to find one.
weft_status onnx_read_dynamic_quantise(onnx_import *import, onnx_value *result) {
  const weft_onnx_value *output = weft_onnx_find(&import->index, import->name);
  if (output == NULL || output->consumer == NULL ||
      strstr(output->consumer->op_type, "Integer") == NULL) {
    return ONNX_UNSUPPORTED(import, "it must feed ConvInteger or MatMulInteger");
  }
  for (size_t position = 1; position < 3; position++) {
    onnx_value neutral;
    WEFT_TRY(onnx_scalar(import, position == 1, &neutral));
    onnx_bind(import, position, &neutral);
  }
  return onnx_require_float(import, result);
}

// Where an operator has its inputs. Its first operands are each followed by a scale and a zero
// point, as is the place of its output.
typedef struct {
  const char *name, *counterpart;
  size_t operands, output_scale, bias;
} signature;

static const signature SIGNATURES[] = {
    {"QLinearConv", "Conv", 2, 6, 8},
    {"QLinearMatMul", "MatMul", 2, 6, ONNX_ABSENT},
    {"QGemm", "Gemm", 2, 7, 6},
    {"QLinearAdd", "Add", 2, 6, ONNX_ABSENT},
    {"QLinearMul", "Mul", 2, 6, ONNX_ABSENT},
    {"QLinearSigmoid", "Sigmoid", 1, 3, ONNX_ABSENT},
    {"QLinearLeakyRelu", "LeakyRelu", 1, 3, ONNX_ABSENT},
    {"QLinearSoftmax", "Softmax", 1, 3, ONNX_ABSENT},
    {"QLinearAveragePool", "AveragePool", 1, 3, ONNX_ABSENT},
    {"QLinearGlobalAveragePool", "GlobalAveragePool", 1, 3, ONNX_ABSENT},
    {"QLinearReduceMean", "ReduceMean", 1, 3, ONNX_ABSENT},
};

static int32_t filter_axis(const onnx_import *import, const char *counterpart) {
  return strcmp(counterpart, "Conv") == 0 || weft_onnx_int(import->node, "transB", 0) != 0 ? 0 : -1;
}

// Reads the float operator on other inputs than the node's.
static weft_status read_counterpart(onnx_import *import, const char *name, onnx_value *operands,
                                    size_t count, onnx_value *result) {
  const onnx_rule *rule = onnx_find_rule("", name);
  onnx_value *inputs = import->inputs;
  const size_t input_count = import->input_count;
  const bool channels_last = weft_onnx_int(import->node, "channels_last", 0) != 0;
  if (channels_last && operands[0].shape.rank != 4) {
    return ONNX_UNSUPPORTED(import, "with channels_last, the input must be an image");
  }
  if (channels_last) {
    onnx_transpose(&operands[0], (const int32_t[]){0, 3, 1, 2});
  }
  import->op = rule->op;
  import->inputs = operands;
  import->input_count = count;
  *result = operands[0];
  const weft_status status = rule->read(import, result);
  import->inputs = inputs;
  import->input_count = input_count;
  if (status == WEFT_OK && channels_last && result->shape.rank == 4) {
    onnx_transpose(result, (const int32_t[]){0, 2, 3, 1});
  }
  return status;
}

static weft_status dequantise_operand(onnx_import *import, size_t position, int32_t axis,
                                      onnx_value *operand) {
  if (!onnx_has_input(import, position) || !onnx_has_input(import, position + 1)) {
    return ONNX_FAIL(import, "input %zu or its scale is missing", position);
  }
  *operand = import->inputs[position];
  return dequantise(import, operand, optional(import, position + 1), optional(import, position + 2),
                    axis);
}

weft_status onnx_read_qlinear(onnx_import *import, onnx_value *result) {
  const signature *form = SIGNATURES;
  while (strcmp(form->name, import->node->op_type) != 0) {
    form++;
  }
  const weft_dtype type = onnx_type(import, result);
  onnx_value operands[3] = {{0}};
  size_t count = 0;
  for (; count < form->operands; count++) {
    WEFT_TRY(dequantise_operand(import, 3 * count, filter_axis(import, form->counterpart),
                                &operands[count]));
  }
  WEFT_TRY(onnx_get_real(import, "scale", 1, &import->input_scale));
  if (onnx_has_input(import, form->bias)) {
    operands[count++] = import->inputs[form->bias];
  }
  WEFT_TRY(read_counterpart(import, form->counterpart, operands, count, result));
  const onnx_value *scale = optional(import, form->output_scale);
  return scale != NULL
             ? quantise(import, result, type, scale, optional(import, form->output_scale + 1), 1)
             : WEFT_OK;
}

weft_status onnx_read_qlinear_concat(onnx_import *import, onnx_value *result) {
  const size_t count = import->input_count / 3;
  onnx_value *operands;
  WEFT_TRY(onnx_allocate_values(import, count, &operands));
  for (size_t k = 0; k < count; k++) {
    WEFT_TRY(dequantise_operand(import, 2 + 3 * k, 1, &operands[k]));
  }
  WEFT_TRY(read_counterpart(import, "Concat", operands, count, result));
  return quantise(import, result, WEFT_UINT8, optional(import, 0), optional(import, 1), 1);
}

// Sums that no node reads are the model's output, as integers. Others are cast and scaled next.
weft_status onnx_read_integer(onnx_import *import, onnx_value *result) {
  const char *counterpart = import->op == WEFT_OP_CONV ? "Conv" : "MatMul";
  const weft_onnx_value *output = weft_onnx_find(&import->index, import->name);
  onnx_value operands[] = {import->inputs[0], import->inputs[1]};
  float zero_point = 0;
  WEFT_TRY(onnx_get_real(import, "zero point", 2, &zero_point));
  WEFT_TRY(dequantise(import, &operands[1], NULL, optional(import, 3),
                      filter_axis(import, counterpart)));
  if (onnx_type(import, result) != WEFT_FLOAT32) {
    const int32_t offset = (int32_t)fminf(fmaxf(zero_point, -256), 256);
    import->accumulates = output != NULL && output->consumer == NULL;
    WEFT_TRY(import->accumulates ? onnx_relabel(import, &operands[0], 1, offset)
                                 : onnx_dequantise_with(import, &operands[0], 1, offset));
  }
  return read_counterpart(import, counterpart, operands, 2, result);
}
