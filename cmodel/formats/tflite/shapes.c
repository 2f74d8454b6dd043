// Operators that reshape, pad or transpose, or that do so in blocks.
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

static int32_t real_zero(const weft_tensor *tensor) {
  return weft_is_8bit(tensor->type) ? weft_saturate(tensor->type, tensor->zero_point) : 0;
}

static weft_status find_pad_value(const tflite_import *import, int32_t *value) {
  const weft_tensor *output = &import->node.output;
  *value = real_zero(output);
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

// How a dilated convolution is often exported: blocks of an image or a sequence move to the batch
// and back. A sequence is taken as an image of width 1.
typedef struct {
  int32_t block[2];
  int32_t margins[4];  // before and after the height, then the width
} batching;

static weft_status read_batching(const tflite_import *import, batching *b) {
  const weft_shape *shape = &tflite_source(import)->shape;
  *b = (batching){.block = {1, 1}};
  if (shape->rank != 3 && shape->rank != 4) {
    return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED, "shape %s is no image or sequence",
                     weft_shape_format(shape).text);
  }
  const size_t axes = shape->rank - 2;
  WEFT_TRY(tflite_integers(import, 1, axes, axes, b->block, NULL));
  if (b->block[0] < 1 || b->block[1] < 1) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "blocks of %dx%d", b->block[0], b->block[1]);
  }
  return tflite_integers(import, 2, 2 * axes, 2 * axes, b->margins, NULL);
}

// A block that does not divide its axis loses elements, which the transposition refuses.
static weft_status move_batches(const tflite_import *import, const int32_t *block, bool to_batch) {
  static const int32_t TO_BATCH[] = {2, 4, 0, 1, 3, 5}, TO_SPACE[] = {2, 3, 0, 4, 1, 5};
  weft_shape to = tflite_source(import)->shape;
  const int32_t n = to.dims[0], h = to.dims[1], w = to.rank == 4 ? to.dims[2] : 1;
  const int32_t c = to.dims[to.rank - 1], y = block[0], x = block[1];
  if (to_batch ? y > h || x > w : y > n / x) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "blocks of %dx%d do not fit shape %s", y, x,
                     weft_shape_format(&to).text);
  }
  const weft_shape from = to_batch ? (weft_shape){6, {n, h / y, y, w / x, x, c}}
                                   : (weft_shape){6, {y, x, n / y / x, h, w, c}};
  to.dims[0] = to_batch ? n * y * x : n / y / x;
  for (int32_t axis = 1; axis < to.rank - 1; axis++) {
    to.dims[axis] = to_batch ? to.dims[axis] / block[axis - 1] : to.dims[axis] * block[axis - 1];
  }
  weft_node node = import->node;
  node.op = WEFT_OP_TRANSPOSE;
  return weft_add_transpose(&node, &from, to_batch ? TO_BATCH : TO_SPACE, &to, import->error);
}

weft_status tflite_read_space_to_batch(tflite_import *import) {
  batching b;
  WEFT_TRY(read_batching(import, &b));
  const weft_pad pad = {{0, b.margins[0], b.margins[2]}, real_zero(&import->node.output)};
  const int32_t after[WEFT_MAX_RANK] = {0, b.margins[1], b.margins[3]};
  WEFT_TRY(weft_add_pad(&import->node, &pad, after, import->error));
  tflite_continue(import);
  return move_batches(import, b.block, true);
}

weft_status tflite_read_batch_to_space(tflite_import *import) {
  batching b;
  WEFT_TRY(read_batching(import, &b));
  WEFT_TRY(move_batches(import, b.block, false));
  tflite_continue(import);
  const weft_shape *shape = &tflite_source(import)->shape;
  const int32_t before[] = {0, b.margins[0], b.margins[2], 0};
  const int32_t after[] = {0, b.margins[1], b.margins[3], 0};
  weft_range ranges[4];
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    const int64_t kept = (int64_t)shape->dims[axis] - before[axis] - after[axis];
    ranges[axis] = (weft_range){before[axis], 1, weft_clamp_to(kept, 0, INT32_MAX)};
  }
  return weft_add_slice(&import->node, ranges, NULL, import->error);
}
