// Arithmetic on shapes. A model with a variable batch works out its reshapes at run time; weft runs
// it at its stored shape, so every such value is a constant.
#include "datapath/elements.h"
#include "formats/tflite/import.h"

// A scalar, or a vector no longer than a shape.
typedef struct {
  int32_t rank;
  size_t count;
  int32_t values[WEFT_MAX_RANK];
} small_vector;

static weft_status only_on_shapes(const tflite_import *import) {
  return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED,
                   "unsupported operator, except in arithmetic on shapes");
}

static weft_status read_vector(const tflite_import *import, size_t slot, small_vector *vector) {
  weft_tensor tensor;
  if (tflite_constant(import, slot, &tensor) != WEFT_OK || tensor.shape.rank > 1 ||
      tflite_integers(import, slot, 1, WEFT_MAX_RANK, vector->values, &vector->count) != WEFT_OK) {
    return only_on_shapes(import);
  }
  vector->rank = tensor.shape.rank;
  return WEFT_OK;
}

static weft_status add_vector(const tflite_import *import, small_vector vector) {
  weft_tensor output = import->node.output;
  if (output.type != WEFT_INT32 && output.type != WEFT_INT64) {
    return only_on_shapes(import);
  }
  int64_t wide[WEFT_MAX_RANK];
  for (size_t i = 0; i < vector.count; i++) {
    wide[i] = vector.values[i];
  }
  output.shape = (weft_shape){vector.rank, {(int32_t)vector.count}};
  output.constant = output.type == WEFT_INT32 ? (void *)vector.values : (void *)wide;
  WEFT_TRY(weft_check_size(&output, import->error));
  return weft_graph_add_tensor(import->graph, &output, import->error);
}

static int32_t saturate(int64_t value) { return weft_clamp_to(value, INT32_MIN, INT32_MAX); }

weft_status tflite_read_shape(tflite_import *import) {
  const weft_shape *shape = &tflite_source(import)->shape;
  small_vector result = {.rank = 1, .count = shape->rank};
  for (size_t i = 0; i < result.count; i++) {
    result.values[i] = shape->dims[i];
  }
  return add_vector(import, result);
}

weft_status tflite_fold_binary(tflite_import *import) {
  const weft_op op = import->node.op;
  small_vector a, b;
  WEFT_TRY(read_vector(import, 0, &a));
  WEFT_TRY(read_vector(import, 1, &b));
  if ((op != WEFT_OP_ADD && op != WEFT_OP_SUB && op != WEFT_OP_MUL) || import->node.clamp != NULL ||
      (a.count != b.count && a.count > 1 && b.count > 1)) {
    return only_on_shapes(import);
  }
  small_vector result = {.rank = a.rank | b.rank, .count = a.count > b.count ? a.count : b.count};
  for (size_t i = 0; i < result.count; i++) {
    const int64_t x = a.values[i % a.count];
    const int64_t y = b.values[i % b.count];
    result.values[i] = saturate(op == WEFT_OP_ADD ? x + y : op == WEFT_OP_SUB ? x - y : x * y);
  }
  return add_vector(import, result);
}

weft_status tflite_fold_product(tflite_import *import) {
  small_vector factors, axes;
  WEFT_TRY(read_vector(import, 0, &factors));
  WEFT_TRY(read_vector(import, 1, &axes));
  WEFT_TRY(weft_resolve_axis(factors.rank, &axes.values[0], import->error));
  small_vector result = {.rank = import->op.options.keep_rank, .count = 1, .values = {1}};
  for (size_t i = 0; i < factors.count; i++) {
    result.values[0] = saturate((int64_t)result.values[0] * factors.values[i]);
  }
  return add_vector(import, result);
}

weft_status tflite_fold_gather(tflite_import *import) {
  small_vector source, result;
  WEFT_TRY(read_vector(import, 0, &source));
  WEFT_TRY(read_vector(import, 1, &result));
  for (size_t i = 0; i < result.count; i++) {
    const int32_t index = result.values[i];
    if (index < 0 || (size_t)index >= source.count) {
      return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "a vector of %zu has no element %d",
                       source.count, index);
    }
    result.values[i] = source.values[index];
  }
  return add_vector(import, result);
}
