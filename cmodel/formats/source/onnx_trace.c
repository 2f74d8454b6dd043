#include "formats/source/onnx_trace.h"

#include "graph/memory.h"

// Steps from a layer back to a constant. A second operand gets fewer and cannot branch again, which
// bounds the work.
enum { MAX_STEPS = 12, OPERAND_STEPS = 4 };

static const char *const MISFIT = "its scales or zero points do not fit its shape";

static bool has_view(const onnx_trace *trace) { return trace->name && !trace->reason; }

static source_type type_of(int32_t onnx_type) {
  weft_dtype dtype = WEFT_BOOL;
  weft_onnx_dtype(onnx_type, &dtype);
  return onnx_type == WEFT_ONNX_BFLOAT16 ? SOURCE_BFLOAT16
         : onnx_type == WEFT_ONNX_INT4   ? SOURCE_INT4
         : onnx_type == WEFT_ONNX_UINT4  ? SOURCE_UINT4
                                         : (source_type)dtype;
}

static weft_status trace_constant(const onnx_scope *scope, const weft_onnx_value *value,
                                  onnx_trace *trace) {
  trace->name = value->name;
  constant_use *use = trace->uses[SOURCE_VALUES] = &scope->uses[value - scope->index.values];
  weft_onnx_tensor tensor = use->tensor;
  const weft_status status =
      tensor.name != NULL
          ? WEFT_OK
          : weft_onnx_read_tensor(scope->model, value->constant, &tensor, scope->error);
  if (status == WEFT_ERR_UNSUPPORTED) {
    trace->reason = "of a type or rank that weft does not read";
    return WEFT_OK;
  }
  WEFT_TRY(status);
  use->tensor = tensor;
  const bool external =
      value->constant->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
  const source_array array = {
      .type = type_of(tensor.type),
      .bytes = tensor.bytes,
      .mapped = tensor.size > 0 && (external || value->constant->raw_data.len > 0)};
  trace->view = source_view_of(array, &tensor.shape);
  return WEFT_OK;
}

static weft_status follow(const onnx_scope *scope, const char *name, int steps, onnx_trace *trace);

// NOLINTBEGIN(misc-no-recursion): bounded by MAX_STEPS

// A constant without scales or a mask of its own. Otherwise `name` is NULL.
static weft_status follow_operand(const onnx_scope *scope, const Onnx__NodeProto *node, int input,
                                  onnx_trace *operand) {
  WEFT_TRY(follow(scope, weft_onnx_input(node, (size_t)input), OPERAND_STEPS, operand));
  operand->name = has_view(operand) ? operand->name : NULL;
  return WEFT_OK;
}

// An attribute's integers or, without it, those of input 1. `count` is -1 if there are none.
static weft_status read_list(const onnx_scope *scope, const Onnx__NodeProto *node,
                             const char *attribute_name, int64_t *items, int *count) {
  const Onnx__AttributeProto *attribute = weft_onnx_attribute(node, attribute_name);
  onnx_trace operand;
  WEFT_TRY(follow(scope, weft_onnx_input(node, 1), 0, &operand));
  const source_array *array = &operand.view.parts[SOURCE_VALUES];
  const void *stored = attribute != NULL ? (const void *)attribute->ints : array->bytes;
  const size_t length = attribute != NULL ? attribute->n_ints : array->count;
  const bool found = attribute != NULL || (has_view(&operand) && array->type == SOURCE_INT64);
  *count = found && length <= WEFT_MAX_RANK ? (int)length : -1;
  if (*count > 0) {
    memcpy(items, stored, length * sizeof *items);
  }
  return WEFT_OK;
}

static bool transpose(const Onnx__NodeProto *node, source_view *view) {
  const Onnx__AttributeProto *perm = weft_onnx_attribute(node, "perm");
  if (perm != NULL && perm->n_ints != (size_t)view->rank) {
    return false;
  }
  int order[SOURCE_RANK];
  unsigned seen = 0;
  for (int axis = 0; axis < view->rank; axis++) {
    const int64_t from = perm != NULL ? perm->ints[axis] : view->rank - 1 - axis;
    if (from < 0 || from >= view->rank || (seen >> from & 1) != 0) {
      return false;
    }
    seen |= 1U << from;
    order[axis] = (int)from;
  }
  source_permute(view, order);
  return true;
}

// 0 copies a dimension, and -1 takes what is left.
static bool reshape(source_view *view, const int64_t *shape, int rank) {
  size_t dims[SOURCE_RANK];
  int open = -1;
  for (int axis = 0; axis < rank; axis++) {
    open = shape[axis] < 0 ? axis : open;
    dims[axis] = shape[axis] > 0                         ? (size_t)shape[axis]
                 : shape[axis] == 0 && axis < view->rank ? view->dims[axis]
                                                         : 1;
  }
  const size_t known = source_product(dims, 0, rank);
  if (open >= 0 && known > 0) {
    dims[open] = source_view_elements(view) / known;
  }
  return rank >= 0 && source_reshape(view, dims, rank);
}

static bool names_axis(const int64_t *axes, int count, int axis, int rank) {
  bool named = false;
  for (int i = 0; i < count; i++) {
    named = named || axes[i] == axis || axes[i] == axis - rank;
  }
  return named;
}

static bool squeeze(source_view *view, const int64_t *axes, int count) {
  size_t dims[SOURCE_RANK];
  int rank = 0;
  for (int axis = 0; axis < view->rank; axis++) {
    dims[rank] = view->dims[axis];
    rank += count < 0 ? view->dims[axis] != 1 : !names_axis(axes, count, axis, view->rank);
  }
  return source_reshape(view, dims, rank);
}

static bool unsqueeze(source_view *view, const int64_t *axes, int count) {
  const int rank = view->rank + count;
  if (count < 0 || rank > WEFT_MAX_RANK) {
    return false;
  }
  size_t dims[SOURCE_RANK];
  for (int axis = 0, next = 0; axis < rank; axis++) {
    dims[axis] = names_axis(axes, count, axis, rank) || next == view->rank ? 1 : view->dims[next++];
  }
  return source_reshape(view, dims, rank);
}

static weft_status rearrange(const onnx_scope *scope, const Onnx__NodeProto *node,
                             onnx_trace *trace) {
  int64_t list[WEFT_MAX_RANK];
  int count = 0;
  WEFT_TRY(read_list(scope, node, onnx_is_op(node, "Reshape") ? "shape" : "axes", list, &count));
  const bool done = onnx_is_op(node, "Transpose") ? transpose(node, &trace->view)
                    : onnx_is_op(node, "Reshape") ? reshape(&trace->view, list, count)
                    : onnx_is_op(node, "Squeeze") ? squeeze(&trace->view, list, count)
                                                  : unsqueeze(&trace->view, list, count);
  trace->reason = done ? NULL : "rearranged in a way that weft does not follow";
  return WEFT_OK;
}

// Recurrent layers have a scale for each direction, or for each filter of each.
static bool attach_stacked(source_view *view, source_part part, source_view other) {
  const size_t dims[] = {view->dims[0], 1, source_view_elements(&other) / view->dims[0]};
  return source_reshape(&other, dims, 3) && source_attach(view, part, other);
}

static weft_status attach_input(const onnx_scope *scope, const Onnx__NodeProto *node, int input,
                                source_part part, int axis, onnx_trace *trace) {
  if (input == 0 || *weft_onnx_input(node, (size_t)input) == '\0' || !has_view(trace)) {
    return WEFT_OK;
  }
  onnx_trace operand;
  WEFT_TRY(follow_operand(scope, node, input, &operand));
  source_view *view = &trace->view;
  if (operand.name == NULL) {
    trace->reason = "its scales or zero points are not constants";
    return WEFT_OK;
  }
  const bool fits = view->block > 0 ? source_attach(view, part, operand.view)
                                    : source_attach_along(view, part, operand.view, axis) ||
                                          (view->rank == 3 && axis == 2 && view->dims[0] > 0 &&
                                           attach_stacked(view, part, operand.view));
  trace->reason = fits ? NULL : MISFIT;
  trace->uses[part] = operand.uses[SOURCE_VALUES];
  return WEFT_OK;
}

weft_status onnx_trace_scaling(const onnx_scope *scope, const Onnx__NodeProto *node,
                               onnx_scaling scaling, onnx_trace *trace) {
  source_view *view = &trace->view;
  const int axis = scaling.axis < 0 ? scaling.axis + view->rank : scaling.axis;
  if (scaling.block > 0 && (axis < 0 || axis >= view->rank || scaling.block > INT32_MAX)) {
    trace->reason = MISFIT;
    return WEFT_OK;
  }
  if (scaling.scales != 0) {
    view->block = scaling.block;
    view->block_axis = axis;
    view->parts[SOURCE_SCALES] = view->parts[SOURCE_ZERO_POINTS] = (source_array){0};
  }
  WEFT_TRY(attach_input(scope, node, scaling.scales, SOURCE_SCALES, axis, trace));
  return attach_input(scope, node, scaling.zero_points, SOURCE_ZERO_POINTS, axis, trace);
}

static weft_status scale(const onnx_scope *scope, const Onnx__NodeProto *node, onnx_trace *trace) {
  const int64_t axis = weft_onnx_int(node, "axis", 1);
  const onnx_scaling scaling = {1, 2,
                                axis < -SOURCE_RANK || axis > SOURCE_RANK ? SOURCE_RANK : (int)axis,
                                (size_t)weft_onnx_int(node, "block_size", 0)};
  WEFT_TRY(onnx_trace_scaling(scope, node, scaling, trace));
  if (onnx_is_op(node, "QuantizeLinear")) {
    const source_array *zero_points = &trace->view.parts[SOURCE_ZERO_POINTS];
    const int64_t asked = weft_onnx_int(node, "output_dtype", 0);
    trace->view.level_type = zero_points->count > 0 ? zero_points->type
                             : asked != 0           ? type_of((int32_t)asked)
                                                    : SOURCE_UINT8;
  }
  return WEFT_OK;
}

// Floats times a mask, as pruning leaves them, or integers times their scales.
static weft_status multiply(const onnx_scope *scope, const Onnx__NodeProto *node,
                            onnx_trace *trace) {
  onnx_trace a, b;
  WEFT_TRY(follow_operand(scope, node, 0, &a));
  WEFT_TRY(follow_operand(scope, node, 1, &b));
  if (a.name == NULL || b.name == NULL) {
    return WEFT_OK;
  }
  const size_t count_a = source_view_elements(&a.view), count_b = source_view_elements(&b.view);
  const bool a_is_mask = !source_is_float(a.view.level_type) || strstr(a.name, "mask") != NULL;
  const bool swap = count_a != count_b ? count_a < count_b : a_is_mask;
  const onnx_trace *factor = swap ? &a : &b;
  *trace = swap ? b : a;
  const source_part part = source_is_float(trace->view.level_type) ? SOURCE_MASK : SOURCE_SCALES;
  trace->uses[part] = factor->uses[SOURCE_VALUES];
  trace->reason = source_attach(&trace->view, part, factor->view) ? NULL : MISFIT;
  return WEFT_OK;
}

static weft_status follow_node(const onnx_scope *scope, const Onnx__NodeProto *node, int steps,
                               onnx_trace *trace) {
  const bool may_branch = steps > OPERAND_STEPS;
  const bool widens =
      onnx_is_op(node, "Cast") && source_is_float(type_of((int32_t)weft_onnx_int(node, "to", 0)));
  const bool moves = onnx_is_op(node, "Transpose") || onnx_is_op(node, "Reshape") ||
                     onnx_is_op(node, "Squeeze") || onnx_is_op(node, "Unsqueeze");
  const bool scales =
      may_branch && (onnx_is_op(node, "DequantizeLinear") || onnx_is_op(node, "QuantizeLinear"));
  if (may_branch && onnx_is_op(node, "Mul")) {
    return multiply(scope, node, trace);
  }
  if (!widens && !moves && !scales && !onnx_is_op(node, "Identity")) {
    return WEFT_OK;
  }
  WEFT_TRY(follow(scope, weft_onnx_input(node, 0), steps - 1, trace));
  if (!has_view(trace)) {
    return WEFT_OK;
  }
  return scales ? scale(scope, node, trace) : moves ? rearrange(scope, node, trace) : WEFT_OK;
}

static weft_status follow(const onnx_scope *scope, const char *name, int steps, onnx_trace *trace) {
  *trace = (onnx_trace){0};
  const weft_onnx_value *value = NULL;
  while (scope != NULL && (value = weft_onnx_find(&scope->index, name)) == NULL) {
    scope = scope->outer;
  }
  if (value != NULL && value->constant != NULL) {
    return trace_constant(scope, value, trace);
  }
  return value != NULL && value->producer != NULL && steps > 0
             ? follow_node(scope, value->producer, steps, trace)
             : WEFT_OK;
}

// NOLINTEND(misc-no-recursion)

weft_status onnx_trace_value(const onnx_scope *scope, const char *name, onnx_trace *trace) {
  return follow(scope, name, MAX_STEPS, trace);
}

// Sees bytes as rows of `length` narrow elements, each row padded to a multiple of `padding`.
static bool unpack_rows(source_view *view, source_type type, size_t rows, size_t length,
                        size_t padding) {
  source_array *array = &view->parts[SOURCE_VALUES];
  const size_t pitch = weft_round_up(length, padding);
  if (array->type != SOURCE_UINT8 || array->count * (8 / source_type_bits(type)) != rows * pitch) {
    return false;
  }
  array->type = view->level_type = type;
  array->count = rows * pitch;
  array->strides[0] = pitch;
  array->strides[1] = 1;
  view->rank = 2;
  view->dims[0] = rows;
  view->dims[1] = length;
  return true;
}

static bool is_size(int64_t value) { return value > 0 && value <= INT32_MAX; }

weft_status onnx_trace_packed(const onnx_scope *scope, const Onnx__NodeProto *node,
                              onnx_trace *trace) {
  const int64_t filters = weft_onnx_int(node, "N", 0), length = weft_onnx_int(node, "K", 0);
  const int64_t bits = weft_onnx_int(node, "bits", 4), block = weft_onnx_int(node, "block_size", 0);
  onnx_trace scales, zero_points;
  WEFT_TRY(follow_operand(scope, node, 2, &scales));
  WEFT_TRY(follow_operand(scope, node, 3, &zero_points));
  const bool offset = *weft_onnx_input(node, 3) != '\0';
  if ((bits != 2 && bits != 4 && bits != 8) || *weft_onnx_input(node, 4) != '\0' ||
      scales.name == NULL ||
      (offset && (!zero_points.name || zero_points.view.level_type != SOURCE_UINT8))) {
    trace->reason = "a MatMulNBits with g_idx, float zero points, or other than 2, 4 or 8 bits";
    return WEFT_OK;
  }
  trace->reason = "damaged: it does not fit its MatMulNBits";
  const source_type type = bits == 2 ? SOURCE_UINT2 : bits == 4 ? SOURCE_UINT4 : SOURCE_UINT8;
  source_view *view = &trace->view;
  if (!is_size(filters) || !is_size(length) || !is_size(block) || trace->uses[SOURCE_SCALES] ||
      trace->uses[SOURCE_ZERO_POINTS] ||
      !unpack_rows(view, type, (size_t)filters, (size_t)length, (size_t)block)) {
    return WEFT_OK;
  }
  view->block = (size_t)block;
  view->block_axis = 1;
  view->zero = SOURCE_ZERO_IS_MIDDLE;
  const size_t grid[] = {(size_t)filters, weft_ceil_div((size_t)length, view->block)};
  if (source_reshape(&scales.view, grid, 2) && source_attach(view, SOURCE_SCALES, scales.view) &&
      (!offset || (unpack_rows(&zero_points.view, type, grid[0], grid[1], 8 / (size_t)bits) &&
                   source_attach(view, SOURCE_ZERO_POINTS, zero_points.view)))) {
    trace->reason = NULL;
    trace->uses[SOURCE_SCALES] = scales.uses[SOURCE_VALUES];
    trace->uses[SOURCE_ZERO_POINTS] = zero_points.uses[SOURCE_VALUES];
  }
  return WEFT_OK;
}
