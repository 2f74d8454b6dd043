// Operators that only change how a value sees its tensor.
#include "datapath/elements.h"
#include "formats/onnx/import.h"

void onnx_transpose(onnx_value *value, const int32_t *axes) {
  const onnx_value before = *value;
  for (int32_t i = 0; i < before.shape.rank; i++) {
    value->shape.dims[i] = before.shape.dims[axes[i]];
    for (int32_t place = 0; place < before.shape.rank; place++) {
      if (before.order.axes[place] == axes[i]) {
        value->order.axes[place] = i;
      }
    }
  }
}

void onnx_raise_rank(onnx_value *value, int32_t rank) {
  const onnx_value before = *value;
  const int32_t added = rank - before.shape.rank;
  value->shape.rank = rank;
  for (int32_t i = 0; i < rank; i++) {
    value->shape.dims[i] = i < added ? 1 : before.shape.dims[i - added];
    value->order.axes[i] = i < added ? i : before.order.axes[i - added] + added;
  }
}

onnx_order onnx_order_ending_with(const onnx_value *value, uint32_t axes) {
  onnx_order order = ONNX_ROW_MAJOR;
  int32_t filled = 0;
  for (uint32_t named = 0; named < 2; named++) {
    for (int32_t place = 0; place < value->shape.rank; place++) {
      if ((axes >> value->order.axes[place] & 1) == named) {
        order.axes[filled++] = value->order.axes[place];
      }
    }
  }
  return order;
}

// Numbers the runs of axes that have the same elements in both shapes. An axis of length 1 joins
// the run before it, and leading ones are run 0.
static void match_runs(const weft_shape *shapes[2], int32_t runs[2][WEFT_MAX_RANK]) {
  int32_t next[2] = {0, 0};
  size_t products[2] = {1, 1};
  int32_t run = 0;
  while (next[0] < shapes[0]->rank || next[1] < shapes[1]->rank) {
    int side = products[0] > products[1];
    for (int s = 0; s < 2; s++) {
      side = next[s] < shapes[s]->rank && shapes[s]->dims[next[s]] == 1 ? s : side;
    }
    const int32_t size = shapes[side]->dims[next[side]];
    run += size != 1 && products[0] == products[1];
    products[side] *= (size_t)size;
    runs[side][next[side]++] = run;
  }
}

// Runs keep their places in memory, so elements move only where a run's own axes are out of order.
static weft_status reshape_runs(onnx_import *import, onnx_value *value, const weft_shape *shape) {
  const weft_shape *shapes[2] = {&value->shape, shape};
  int32_t runs[2][WEFT_MAX_RANK] = {{0}};
  match_runs(shapes, runs);
  onnx_order orders[2] = {ONNX_ROW_MAJOR, ONNX_ROW_MAJOR};
  int32_t filled[2] = {0, 0};
  uint32_t placed = 0;
  for (int32_t place = -1; place < value->shape.rank; place++) {
    const int32_t axis = place >= 0 ? value->order.axes[place] : 0;
    const int32_t run = place >= 0 && value->shape.dims[axis] > 1 ? runs[0][axis] : 0;
    for (int side = 0; (placed >> run & 1) == 0 && side < 2; side++) {
      for (int32_t member = 0; member < shapes[side]->rank; member++) {
        if (runs[side][member] == run) {
          orders[side].axes[filled[side]++] = member;
        }
      }
    }
    placed |= 1U << run;
  }
  WEFT_TRY(onnx_arrange(import, value, orders[0], NULL));
  value->shape = *shape;
  value->order = orders[1];
  return WEFT_OK;
}

weft_status onnx_reshape(onnx_import *import, onnx_value *value, weft_shape shape) {
  WEFT_TRY(weft_check_size(onnx_tensor(import, value), import->error));
  WEFT_TRY(weft_resolve_shape(&value->shape, &shape, import->error));
  return reshape_runs(import, value, &shape);
}

weft_status onnx_read_identity(onnx_import *import, onnx_value *result) {
  (void)import;
  (void)result;
  return WEFT_OK;
}

weft_status onnx_read_dropout(onnx_import *import, onnx_value *result) {
  (void)result;
  float training = 0;
  WEFT_TRY(onnx_get_real(import, "training_mode", 2, &training));
  return training == 0 ? WEFT_OK : ONNX_UNSUPPORTED(import, ONNX_TRAINING_MODE);
}

static weft_status check_rank(const onnx_import *import, size_t rank) {
  return rank <= WEFT_MAX_RANK
             ? WEFT_OK
             : WEFT_FAIL(import->error, WEFT_ERR_LIMIT, "%zu axes are past the limit of %d", rank,
                         WEFT_MAX_RANK);
}

weft_status onnx_get_shape(const onnx_import *import, size_t position, weft_shape *shape) {
  onnx_list list;
  WEFT_TRY(onnx_get_list(import, "shape", position, &list));
  WEFT_TRY(check_rank(import, list.count));
  *shape = (weft_shape){.rank = (int32_t)list.count};
  for (size_t axis = 0; axis < list.count; axis++) {
    shape->dims[axis] = onnx_item(import, &list, axis, 0);
  }
  return WEFT_OK;
}

weft_status onnx_read_reshape(onnx_import *import, onnx_value *result) {
  weft_shape shape;
  WEFT_TRY(onnx_get_shape(import, 1, &shape));
  for (int32_t axis = 0; axis < shape.rank && axis < result->shape.rank; axis++) {
    if (shape.dims[axis] == 0 && weft_onnx_int(import->node, "allowzero", 0) == 0) {
      shape.dims[axis] = result->shape.dims[axis];
    }
  }
  return onnx_reshape(import, result, shape);
}

weft_status onnx_read_flatten(onnx_import *import, onnx_value *result) {
  weft_shape outer = result->shape;
  if (weft_onnx_int(import->node, "axis", 1) != outer.rank) {
    WEFT_TRY(onnx_get_axis(import, 1, result->shape.rank, &outer.rank));
  }
  return onnx_reshape(import, result, (weft_shape){2, {(int32_t)weft_shape_elements(&outer), -1}});
}

weft_status onnx_drop_axes(onnx_import *import, onnx_value *value, uint32_t axes) {
  weft_shape shape = {0};
  for (int32_t axis = 0; axis < value->shape.rank; axis++) {
    if ((axes >> axis & 1) == 0) {
      shape.dims[shape.rank++] = value->shape.dims[axis];
    }
  }
  return onnx_reshape(import, value, shape);
}

weft_status onnx_read_squeeze(onnx_import *import, onnx_value *result) {
  uint32_t named;
  uint32_t ones = 0;
  WEFT_TRY(onnx_get_axes(import, 1, result->shape.rank, &named));
  for (int32_t axis = 0; axis < result->shape.rank; axis++) {
    ones |= (uint32_t)(result->shape.dims[axis] == 1) << axis;
  }
  return onnx_drop_axes(import, result, named != 0 ? named : ones);
}

weft_status onnx_read_unsqueeze(onnx_import *import, onnx_value *result) {
  onnx_list list;
  WEFT_TRY(onnx_get_list(import, "axes", 1, &list));
  WEFT_TRY(check_rank(import, result->shape.rank + list.count));
  weft_shape shape = {.rank = result->shape.rank + (int32_t)list.count};
  uint32_t added;
  WEFT_TRY(onnx_get_axes(import, 1, shape.rank, &added));
  for (int32_t axis = 0, next = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = (added >> axis & 1) != 0 ? 1 : result->shape.dims[next++];
  }
  return onnx_reshape(import, result, shape);
}

weft_status onnx_read_transpose(onnx_import *import, onnx_value *result) {
  const int32_t rank = result->shape.rank;
  onnx_list list;
  WEFT_TRY(onnx_get_list(import, "perm", ONNX_ABSENT, &list));
  int32_t axes[WEFT_MAX_RANK];
  uint32_t taken = 0;
  for (int32_t i = 0; i < rank; i++) {
    axes[i] = onnx_item(import, &list, (size_t)i, rank - 1 - i);
    WEFT_TRY(weft_resolve_axis(rank, &axes[i], import->error));
    taken |= 1U << axes[i];
  }
  if (taken != (1U << rank) - 1 || (list.given && list.count != (size_t)rank)) {
    return ONNX_FAIL(import, "perm is no permutation of %d axes", rank);
  }
  onnx_transpose(result, axes);
  return WEFT_OK;
}

// A block that does not divide the image loses elements, which the reshape refuses.
static weft_status move_blocks(onnx_import *import, onnx_value *value, bool to_depth) {
  const int32_t *dims = value->shape.dims;
  const int32_t n = dims[0], c = dims[1], h = dims[2], w = dims[3];
  const int32_t b = weft_clamp_to(weft_onnx_int(import->node, "blocksize", 0), 0, INT32_MAX);
  if (value->shape.rank != 4 || b < 1 || (to_depth ? b > h || b > w : b > c / b)) {
    return ONNX_FAIL(import, "blocks of %d do not fit shape %s", b,
                     weft_shape_format(&value->shape).text);
  }
  if (to_depth) {
    WEFT_TRY(onnx_reshape(import, value, (weft_shape){6, {n, c, h / b, b, w / b, b}}));
    onnx_transpose(value, (const int32_t[]){0, 3, 5, 1, 2, 4});
    return onnx_reshape(import, value, (weft_shape){4, {n, -1, h / b, w / b}});
  }
  if (onnx_text_is(import, "mode", "DCR", "CRD")) {
    WEFT_TRY(onnx_reshape(import, value, (weft_shape){6, {n, c / b / b, b, b, h, w}}));
    onnx_transpose(value, (const int32_t[]){0, 1, 4, 2, 5, 3});
  } else {
    WEFT_TRY(onnx_reshape(import, value, (weft_shape){6, {n, b, b, c / b / b, h, w}}));
    onnx_transpose(value, (const int32_t[]){0, 3, 4, 1, 5, 2});
  }
  return onnx_reshape(import, value, (weft_shape){4, {n, -1, h * b, w * b}});
}

weft_status onnx_read_depth_to_space(onnx_import *import, onnx_value *result) {
  return move_blocks(import, result, false);
}

weft_status onnx_read_space_to_depth(onnx_import *import, onnx_value *result) {
  return move_blocks(import, result, true);
}
