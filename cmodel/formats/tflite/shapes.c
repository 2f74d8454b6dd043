// Operators that reshape, pad or transpose.
#include <string.h>

#include "datapath/elements.h"
#include "formats/tflite/import.h"

// A second input that is a vector of integers wins over the option.
static weft_status find_new_shape(const tflite_import *import, weft_shape *shape) {
  weft_tensor second = {0};
  if (tflite_has_input(import, 1)) {
    WEFT_TRY(tflite_constant(import, 1, &second));
  }
  if (second.shape.rank == 1) {
    size_t rank;
    WEFT_TRY(tflite_integers(import, 1, 0, WEFT_MAX_RANK, shape->dims, &rank));
    shape->rank = (int32_t)rank;
    return WEFT_OK;
  }
  const tflite_list option = import->op.options.list;
  *shape = import->node.output.shape;
  if (option.count > 0 && option.count <= WEFT_MAX_RANK && option.values[0] != 0) {
    shape->rank = (int32_t)option.count;
    memcpy(shape->dims, option.values, option.count * sizeof *option.values);
  }
  return WEFT_OK;
}

weft_status tflite_read_reshape(tflite_import *import) {
  weft_shape shape = {0};
  WEFT_TRY(find_new_shape(import, &shape));
  return weft_add_reshape(&import->node, shape, import->error);
}

weft_status tflite_read_squeeze(tflite_import *import) {
  const weft_shape *from = &tflite_source(import)->shape;
  const tflite_list axes = import->op.options.list;
  if (axes.count > WEFT_MAX_RANK) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "%zu axes to remove", axes.count);
  }
  bool named[WEFT_MAX_RANK] = {false};
  for (size_t i = 0; i < axes.count; i++) {
    int32_t axis = axes.values[i];
    WEFT_TRY(weft_resolve_axis(from->rank, &axis, import->error));
    named[axis] = true;
  }
  weft_shape shape = {0};
  for (int32_t axis = 0; axis < from->rank; axis++) {
    if (axes.count > 0 ? !named[axis] : from->dims[axis] != 1) {
      shape.dims[shape.rank++] = from->dims[axis];
    }
  }
  return weft_add_reshape(&import->node, shape, import->error);
}

weft_status tflite_read_expand_dims(tflite_import *import) {
  weft_shape shape = tflite_source(import)->shape;
  int32_t axis;
  WEFT_TRY(tflite_integers(import, 1, 1, 1, &axis, NULL));
  WEFT_TRY(weft_insert_axis(&shape, &axis, import->error));
  return weft_add_reshape(&import->node, shape, import->error);
}

static weft_status find_pad_value(const tflite_import *import, int32_t *value) {
  const weft_tensor *output = &import->node.output;
  *value = weft_is_8bit(output->type) ? weft_saturate(output->type, output->zero_point) : 0;
  if (!tflite_has_input(import, 2)) {
    return WEFT_OK;
  }
  weft_tensor given;
  WEFT_TRY(tflite_constant(import, 2, &given));
  if (given.type != output->type || !weft_is_8bit(given.type) ||
      weft_shape_elements(&given.shape) != 1) {
    return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED,
                     "the padding value '%.200s' is not one 8-bit element of the output's type",
                     given.name);
  }
  *value = weft_load(given.type, given.constant, 0);
  return WEFT_OK;
}

weft_status tflite_read_pad(tflite_import *import) {
  const size_t rank = tflite_source(import)->shape.rank;
  int32_t pairs[2 * WEFT_MAX_RANK], after[WEFT_MAX_RANK] = {0};
  WEFT_TRY(tflite_integers(import, 1, 2 * rank, 2 * rank, pairs, NULL));
  weft_pad pad = {0};
  WEFT_TRY(find_pad_value(import, &pad.value));
  for (size_t axis = 0; axis < rank; axis++) {
    pad.before[axis] = pairs[2 * axis];
    after[axis] = pairs[2 * axis + 1];
  }
  return weft_add_pad(&import->node, &pad, after, import->error);
}

weft_status tflite_read_transpose(tflite_import *import) {
  const size_t rank = tflite_source(import)->shape.rank;
  int32_t order[WEFT_MAX_RANK];
  WEFT_TRY(tflite_integers(import, 1, rank, rank, order, NULL));
  return weft_add_transpose(&import->node, NULL, order, NULL, import->error);
}

// Both directions swap the middle two of six axes. A block that does not divide the image loses
// elements, which the transposition refuses.
static weft_status move_blocks(const tflite_import *import, bool to_depth) {
  static const int32_t ORDER[] = {0, 1, 3, 2, 4, 5};
  const weft_shape *image = &tflite_source(import)->shape;
  const int32_t b = import->op.options.block_size;
  const int32_t n = image->dims[0], h = image->dims[1], w = image->dims[2], c = image->dims[3];
  if (image->rank != 4 || b < 1 || (to_depth ? b > h || b > w : b > c / b)) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "blocks of %d do not fit shape %s", b,
                     weft_shape_format(image).text);
  }
  const weft_shape from = to_depth ? (weft_shape){6, {n, h / b, b, w / b, b, c}}
                                   : (weft_shape){6, {n, h, w, b, b, c / b / b}};
  const weft_shape to = to_depth ? (weft_shape){4, {n, h / b, w / b, c * b * b}}
                                 : (weft_shape){4, {n, h * b, w * b, c / b / b}};
  return weft_add_transpose(&import->node, &from, ORDER, &to, import->error);
}

weft_status tflite_read_space_to_depth(tflite_import *import) { return move_blocks(import, true); }
weft_status tflite_read_depth_to_space(tflite_import *import) { return move_blocks(import, false); }
