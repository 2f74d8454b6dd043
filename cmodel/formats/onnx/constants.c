// Constants, and arithmetic on them. Every shape is fixed, so what a model works out from shapes
// at run time is worked out here.
#include <math.h>
#include <string.h>

#include "datapath/elements.h"
#include "formats/onnx/import.h"

// Constants keep to the types that onnx_store() writes.
static weft_dtype working_type(int64_t type) {
  switch (type) {
    case WEFT_ONNX_FLOAT:
    case WEFT_ONNX_FLOAT16:
    case WEFT_ONNX_BFLOAT16:
    case WEFT_ONNX_DOUBLE:
      return WEFT_FLOAT32;
    case WEFT_ONNX_INT8:
    case WEFT_ONNX_INT4:
      return WEFT_INT8;
    case WEFT_ONNX_UINT8:
    case WEFT_ONNX_UINT4:
      return WEFT_UINT8;
    case WEFT_ONNX_INT32:
      return WEFT_INT32;
    case WEFT_ONNX_BOOL:
      return WEFT_BOOL;
    default:
      return WEFT_INT64;
  }
}

weft_status onnx_load(onnx_import *import, const Onnx__TensorProto *proto, onnx_value *value) {
  weft_onnx_tensor stored;
  WEFT_TRY(weft_onnx_read_tensor(import->model, proto, &stored, import->error));
  const weft_dtype type = working_type(stored.type);
  WEFT_TRY(onnx_constant(import, type, stored.shape, value));
  weft_dtype stored_type;
  if (weft_onnx_dtype(stored.type, &stored_type) && stored_type == type && stored.size > 0) {
    memcpy(onnx_tensor(import, value)->constant, stored.bytes, stored.size);
    return WEFT_OK;
  }
  for (size_t i = 0; i < stored.count; i++) {
    onnx_store(import, value, i, weft_onnx_element(&stored, i));
  }
  return WEFT_OK;
}

weft_status onnx_read_constant(onnx_import *import, onnx_value *result) {
  const Onnx__AttributeProto *given =
      import->node->n_attribute == 1 ? import->node->attribute[0] : NULL;
  const char *name = given != NULL ? given->name : "";
  if (strcmp(name, "value") == 0 && given->t != NULL) {
    WEFT_TRY(onnx_load(import, given->t, result));
    result->origin = import->name;
    return WEFT_OK;
  }
  const bool integers = strncmp(name, "value_int", strlen("value_int")) == 0;
  if (!integers && strncmp(name, "value_float", strlen("value_float")) != 0) {
    return ONNX_UNSUPPORTED(import, "its value is not dense and numeric");
  }
  const bool list = name[strlen(name) - 1] == 's';
  const size_t count = !list ? 1 : integers ? given->n_ints : given->n_floats;
  WEFT_TRY(onnx_constant(import, integers ? WEFT_INT64 : WEFT_FLOAT32,
                         (weft_shape){list, {(int32_t)count}}, result));
  for (size_t i = 0; i < count; i++) {
    onnx_store(import, result, i,
               integers ? (double)(list ? given->ints[i] : given->i)
               : list   ? given->floats[i]
                        : given->f);
  }
  return WEFT_OK;
}

weft_status onnx_read_shape(onnx_import *import, onnx_value *result) {
  const weft_shape shape = result->shape;
  const int64_t start = weft_onnx_int(import->node, "start", 0);
  const int64_t end = weft_onnx_int(import->node, "end", shape.rank);
  const int32_t first = weft_clamp_to(start < 0 ? start + shape.rank : start, 0, shape.rank);
  const int32_t stop = weft_clamp_to(end < 0 ? end + shape.rank : end, first, shape.rank);
  WEFT_TRY(onnx_constant(import, WEFT_INT64, (weft_shape){1, {stop - first}}, result));
  for (int32_t axis = first; axis < stop; axis++) {
    onnx_store(import, result, (size_t)(axis - first), shape.dims[axis]);
  }
  return WEFT_OK;
}

typedef double (*combination)(const double *operands);

// Computes each element of `shape` from up to three constants, broadcast to it.
static weft_status fold(onnx_import *import, const onnx_value *operands, size_t count,
                        combination combine, weft_dtype type, weft_shape shape,
                        onnx_value *result) {
  weft_view views[3];
  for (size_t k = 0; k < count; k++) {
    WEFT_TRY(onnx_require_constant(import, &operands[k]));
    const weft_shape so_far = shape;
    WEFT_TRY(weft_broadcast(&so_far, &operands[k].shape, &shape, import->error));
  }
  for (size_t k = 0; k < count; k++) {
    onnx_value raised = operands[k];
    onnx_raise_rank(&raised, shape.rank);
    views[k] = onnx_view(&raised);
    for (int32_t axis = 0; axis < shape.rank; axis++) {
      views[k].strides[axis] *= raised.shape.dims[axis] > 1;
    }
    views[k].shape = shape;
  }
  WEFT_TRY(onnx_constant(import, type, shape, result));
  for (size_t i = onnx_count(result); i-- > 0;) {
    double elements[3] = {0};
    for (size_t k = 0; k < count; k++) {
      elements[k] = onnx_stored(import, &operands[k], weft_locate(&views[k], i));
    }
    onnx_store(import, result, i, combine(elements));
  }
  return WEFT_OK;
}

static double copy(const double *x) { return x[0]; }
static double add(const double *x) { return x[0] + x[1]; }
static double subtract(const double *x) { return x[0] - x[1]; }
static double multiply(const double *x) { return x[0] * x[1]; }
static double divide(const double *x) { return x[0] / x[1]; }
static double modulo(const double *x) { return x[0] - x[1] * floor(x[0] / x[1]); }
static double remainder_of(const double *x) { return fmod(x[0], x[1]); }
static double power(const double *x) { return pow(x[0], x[1]); }
static double larger(const double *x) { return fmax(x[0], x[1]); }
static double smaller(const double *x) { return fmin(x[0], x[1]); }
static double negate(const double *x) { return -x[0]; }
static double round_down(const double *x) { return floor(x[0]); }
static double round_up(const double *x) { return ceil(x[0]); }
static double root(const double *x) { return sqrt(x[0]); }
static double reciprocal(const double *x) { return 1 / x[0]; }
static double equal(const double *x) { return x[0] == x[1]; }
static double choose(const double *x) { return x[0] != 0 ? x[1] : x[2]; }

static const struct {
  const char *name;
  size_t inputs;
  combination combine;
} FOLDS[] = {
    {"Add", 2, add},
    {"Sub", 2, subtract},
    {"Mul", 2, multiply},
    {"Div", 2, divide},
    {"Mod", 2, modulo},
    {"Pow", 2, power},
    {"Max", 2, larger},
    {"Min", 2, smaller},
    {"Neg", 1, negate},
    {"Floor", 1, round_down},
    {"Ceil", 1, round_up},
    {"Sqrt", 1, root},
    {"Reciprocal", 1, reciprocal},
    {"Equal", 2, equal},
    {"Where", 3, choose},
};

weft_status onnx_try_fold(onnx_import *import, onnx_value *result, bool *folded) {
  const size_t count = import->input_count;
  for (size_t k = 0; k < count; k++) {
    if (!onnx_has_input(import, k) || !onnx_is_constant(import, &import->inputs[k])) {
      return WEFT_OK;
    }
  }
  for (size_t i = 0; i < sizeof FOLDS / sizeof *FOLDS; i++) {
    if (FOLDS[i].inputs == count && strcmp(FOLDS[i].name, import->node->op_type) == 0) {
      const combination combine =
          weft_onnx_int(import->node, "fmod", 0) != 0 ? remainder_of : FOLDS[i].combine;
      const weft_dtype type =
          combine == equal ? WEFT_BOOL : onnx_type(import, &import->inputs[combine == choose]);
      *folded = true;
      return fold(import, import->inputs, count, combine, type, (weft_shape){0}, result);
    }
  }
  return WEFT_OK;
}

weft_status onnx_read_only_constants(onnx_import *import, onnx_value *result) {
  (void)result;
  return ONNX_UNSUPPORTED(import, "unsupported operator, except on constants");
}

weft_status onnx_read_constant_of_shape(onnx_import *import, onnx_value *result) {
  const Onnx__AttributeProto *given = weft_onnx_attribute(import->node, "value");
  weft_shape shape;
  onnx_value element;
  WEFT_TRY(onnx_get_shape(import, 0, &shape));
  WEFT_TRY(given != NULL && given->t != NULL ? onnx_load(import, given->t, &element)
                                             : onnx_scalar(import, 0, &element));
  WEFT_TRY(onnx_reshape(import, &element, (weft_shape){0}));
  return fold(import, &element, 1, copy, onnx_type(import, &element), shape, result);
}

weft_status onnx_read_expand(onnx_import *import, onnx_value *result) {
  weft_shape asked, shape;
  WEFT_TRY(onnx_get_shape(import, 1, &asked));
  WEFT_TRY(weft_broadcast(&result->shape, &asked, &shape, import->error));
  return weft_shape_elements(&shape) == onnx_count(result)
             ? onnx_reshape(import, result, shape)
             : fold(import, import->inputs, 1, copy, onnx_type(import, result), shape, result);
}

weft_status onnx_read_product(onnx_import *import, onnx_value *result) {
  const onnx_value factors = *result;
  if (!onnx_is_constant(import, &factors) || factors.shape.rank != 1) {
    return onnx_read_only_constants(import, result);
  }
  double product = 1;
  for (size_t i = 0; i < onnx_count(&factors); i++) {
    product *= onnx_element(import, &factors, i);
  }
  const weft_shape shape = {weft_onnx_int(import->node, "keepdims", 1) != 0, {1}};
  WEFT_TRY(onnx_constant(import, onnx_type(import, &factors), shape, result));
  onnx_store(import, result, 0, product);
  return WEFT_OK;
}

weft_status onnx_read_cast(onnx_import *import, onnx_value *result) {
  const weft_dtype from = onnx_type(import, result);
  const weft_dtype to = onnx_has_input(import, 1)
                            ? onnx_type(import, &import->inputs[1])
                            : working_type(weft_onnx_int(import->node, "to", 0));
  if (from == to) {
    return WEFT_OK;
  }
  if (onnx_is_constant(import, result)) {
    return fold(import, import->inputs, 1, copy, to, (weft_shape){0}, result);
  }
  if (weft_is_8bit(from) && to == WEFT_FLOAT32) {
    return onnx_dequantise_with(import, result, 1, 0);
  }
  return ONNX_UNSUPPORTED(import, "cannot cast an activation from %s to %s", weft_dtype_name(from),
                          weft_dtype_name(to));
}
