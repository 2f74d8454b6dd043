// Values as views of tensors, and the layers that put a tensor into the form that a node needs.
#include <math.h>

#include "datapath/elements.h"
#include "formats/onnx/import.h"
#include "graph/memory.h"

weft_dtype onnx_type(const onnx_import *import, const onnx_value *value) {
  return value->scales.run != 0 ? WEFT_FLOAT32 : onnx_tensor(import, value)->type;
}

weft_status onnx_require_constant(const onnx_import *import, const onnx_value *value) {
  return onnx_is_constant(import, value) ? WEFT_OK
                                         : ONNX_UNSUPPORTED(import, "'%.200s' must be a constant",
                                                            onnx_tensor(import, value)->name);
}

weft_status onnx_require_float(const onnx_import *import, const onnx_value *value) {
  const weft_dtype type = onnx_type(import, value);
  return type == WEFT_FLOAT32
             ? WEFT_OK
             : ONNX_UNSUPPORTED(import, "'%.200s' is %s, and this operator runs on floats",
                                onnx_tensor(import, value)->name, weft_dtype_name(type));
}

static weft_shape onnx_memory_shape(const onnx_value *value) {
  weft_shape shape = {.rank = value->shape.rank};
  for (int32_t i = 0; i < shape.rank; i++) {
    shape.dims[i] = value->shape.dims[value->order.axes[i]];
  }
  return shape;
}

weft_view onnx_view(const onnx_value *value) {
  const weft_shape memory = onnx_memory_shape(value);
  const weft_view whole = weft_whole_view(&memory);
  weft_view view = {.shape = value->shape};
  for (int32_t i = 0; i < memory.rank; i++) {
    view.strides[value->order.axes[i]] = whole.strides[i];
  }
  return view;
}

double onnx_stored(const onnx_import *import, const onnx_value *value, size_t place) {
  const weft_tensor *tensors = import->graph->tensors;
  const double element =
      weft_element(tensors[value->tensor].type, tensors[value->tensor].constant, place);
  if (value->scales.run == 0) {
    return element;
  }
  const weft_tensor *scales = &tensors[value->scales.scales];
  const size_t entry = place / value->scales.run % weft_shape_elements(&scales->shape);
  return (element - ((const int32_t *)tensors[value->scales.zero_points].constant)[entry]) *
         ((const float *)scales->constant)[entry];
}

double onnx_element(const onnx_import *import, const onnx_value *value, size_t index) {
  const weft_view view = onnx_view(value);
  return onnx_stored(import, value, weft_locate(&view, index));
}

// Counts the tensors added since the last call against WEFT_MAX_ACTIVATION_BYTES.
static weft_status hold(onnx_import *import) {
  for (; import->counted < import->graph->tensor_count; import->counted++) {
    const weft_tensor *tensor = &import->graph->tensors[import->counted];
    import->held += weft_tensor_bytes(tensor) + strlen(tensor->name);
  }
  if (import->held > WEFT_MAX_ACTIVATION_BYTES) {
    return WEFT_FAIL(import->error, WEFT_ERR_LIMIT,
                     "the model's tensors together are past the limit of %d MiB",
                     (int)(WEFT_MAX_ACTIVATION_BYTES >> 20));
  }
  return WEFT_OK;
}

weft_status onnx_allocate_values(onnx_import *import, size_t count, onnx_value **values) {
  import->held += count * sizeof **values;
  WEFT_TRY(hold(import));
  *values = weft_onnx_allocate(import->model, count, sizeof **values);
  return *values != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(import->error);
}

weft_status onnx_take(onnx_import *import, onnx_order order, onnx_value *value) {
  *value = (onnx_value){.tensor = import->graph->tensor_count - 1, .order = order};
  const weft_shape *memory = &onnx_tensor(import, value)->shape;
  value->shape.rank = memory->rank;
  for (int32_t i = 0; i < memory->rank; i++) {
    value->shape.dims[order.axes[i]] = memory->dims[i];
  }
  return hold(import);
}

weft_status onnx_take_like(onnx_import *import, onnx_value *value) {
  *value = (onnx_value){
      .tensor = import->graph->tensor_count - 1, .shape = value->shape, .order = value->order};
  return hold(import);
}

weft_status onnx_constant(onnx_import *import, weft_dtype type, weft_shape shape,
                          onnx_value *value) {
  // Beside an axis of 0, the others must still have a product.
  weft_tensor tensor = {.name = (char *)import->name, .type = type, .shape = shape};
  for (int32_t axis = 0; axis < shape.rank; axis++) {
    tensor.shape.dims[axis] += shape.dims[axis] == 0;
  }
  WEFT_TRY(weft_check_size(&tensor, import->error));
  tensor.shape = shape;
  WEFT_TRY(weft_graph_add_tensor(import->graph, &tensor, import->error));
  WEFT_TRY(onnx_take(import, ONNX_ROW_MAJOR, value));
  void *elements = weft_allocate(weft_tensor_bytes(&tensor), 1);
  import->graph->tensors[value->tensor].constant = elements;
  return elements != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(import->error);
}

void onnx_store(const onnx_import *import, const onnx_value *value, size_t index, double element) {
  const weft_tensor *tensor = onnx_tensor(import, value);
  if (tensor->type == WEFT_FLOAT32) {
    ((float *)tensor->constant)[index] = (float)element;
    return;
  }
  const int64_t integer = (int64_t)fmin(fmax(element, -0x1p62), 0x1p62);
  if (tensor->type == WEFT_INT64) {
    ((int64_t *)tensor->constant)[index] = integer;
  } else if (tensor->type == WEFT_INT32) {
    ((int32_t *)tensor->constant)[index] = weft_clamp_to(integer, INT32_MIN, INT32_MAX);
  } else {
    ((uint8_t *)tensor->constant)[index] =
        tensor->type == WEFT_BOOL ? element != 0 : (uint8_t)weft_saturate(tensor->type, integer);
  }
}

weft_status onnx_scalar(onnx_import *import, double element, onnx_value *value) {
  WEFT_TRY(onnx_constant(import, WEFT_FLOAT32, (weft_shape){0}, value));
  onnx_store(import, value, 0, element);
  return WEFT_OK;
}

weft_node onnx_node(const onnx_import *import, weft_op op, const size_t *inputs, size_t count) {
  weft_node node = {.graph = import->graph,
                    .op = op,
                    .inputs = inputs,
                    .input_count = count,
                    .output = import->graph->tensors[inputs[0]],
                    .rounding = WEFT_ROUND_EVEN};
  node.output.name = (char *)import->name;
  return node;
}

weft_status onnx_settle(onnx_import *import, onnx_value *value) {
  if (value->scales.run == 0) {
    return WEFT_OK;
  }
  onnx_value reals;
  WEFT_TRY(onnx_constant(import, WEFT_FLOAT32, onnx_tensor(import, value)->shape, &reals));
  for (size_t place = onnx_count(value); place-- > 0;) {
    onnx_store(import, &reals, place, onnx_stored(import, value, place));
  }
  value->tensor = reals.tensor;
  value->scales = (onnx_scales){0};
  return WEFT_OK;
}

// Axes of length 1 may lie anywhere.
static bool lies_in_order(const onnx_value *value, onnx_order order) {
  onnx_value other = *value;
  other.order = order;
  const weft_view have = onnx_view(value);
  const weft_view want = onnx_view(&other);
  for (int32_t axis = 0; axis < value->shape.rank; axis++) {
    if (value->shape.dims[axis] > 1 && have.strides[axis] != want.strides[axis]) {
      return false;
    }
  }
  return true;
}

static weft_status move_axes(onnx_import *import, onnx_value *value, onnx_order order,
                             const weft_shape *shape) {
  int32_t places[WEFT_MAX_RANK] = {0};
  int32_t moves[WEFT_MAX_RANK] = {0};
  for (int32_t i = 0; i < value->shape.rank; i++) {
    places[value->order.axes[i]] = i;
  }
  for (int32_t i = 0; i < value->shape.rank; i++) {
    moves[i] = places[order.axes[i]];
  }
  const weft_shape from = onnx_memory_shape(value);
  const weft_node node = onnx_node(import, WEFT_OP_TRANSPOSE, &value->tensor, 1);
  WEFT_TRY(weft_add_transpose(&node, &from, moves, shape, import->error));
  return onnx_take_like(import, value);
}

weft_status onnx_arrange(onnx_import *import, onnx_value *value, onnx_order order,
                         const weft_shape *shape) {
  WEFT_TRY(weft_check_size(onnx_tensor(import, value), import->error));
  const bool ordered = lies_in_order(value, order);
  if (!ordered || shape != NULL) {
    WEFT_TRY(onnx_settle(import, value));
  }
  if (!ordered) {
    WEFT_TRY(move_axes(import, value, order, shape));
  } else if (shape != NULL && !weft_shape_equal(shape, &onnx_tensor(import, value)->shape)) {
    const weft_node node = onnx_node(import, WEFT_OP_RESHAPE, &value->tensor, 1);
    WEFT_TRY(weft_add_reshape(&node, *shape, import->error));
    WEFT_TRY(onnx_take_like(import, value));
  }
  value->order = order;
  return WEFT_OK;
}

weft_status onnx_place(onnx_import *import, onnx_value *value, onnx_order order) {
  const onnx_value placed = {.shape = value->shape, .order = order};
  const weft_shape shape = onnx_memory_shape(&placed);
  return onnx_arrange(import, value, order, &shape);
}

weft_status onnx_relabel(onnx_import *import, onnx_value *value, float scale, int32_t zero_point) {
  weft_graph *graph = import->graph;
  weft_tensor *tensor = &graph->tensors[value->tensor];
  // An input has no scale until its first use.
  if (graph->layer_count == 0 && tensor->scale == 0) {
    tensor->scale = scale;
    tensor->zero_point = zero_point;
  }
  if (tensor->scale == scale && tensor->zero_point == zero_point) {
    return WEFT_OK;
  }
  weft_node node = onnx_node(import, WEFT_OP_RESHAPE, &value->tensor, 1);
  node.output.scale = scale;
  node.output.zero_point = zero_point;
  WEFT_TRY(weft_add_reshape(&node, tensor->shape, import->error));
  return onnx_take_like(import, value);
}
