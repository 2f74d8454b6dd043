// Layers that move elements without changing them.
#include "datapath/elements.h"
#include "graph/node.h"

static weft_status check_same_elements(const weft_shape *from, const weft_shape *to,
                                       weft_error *error) {
  if (weft_shape_elements(from) != weft_shape_elements(to)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "shape %s cannot become %s",
                     weft_shape_format(from).text, weft_shape_format(to).text);
  }
  return WEFT_OK;
}

// A dimension past int32 is past the size limit too, which then reports it.
static int32_t dimension(int64_t size) { return weft_clamp_to(size, 0, INT32_MAX); }

weft_status weft_resolve_shape(const weft_shape *from, weft_shape *shape, weft_error *error) {
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    if (shape->dims[axis] == -1) {
      shape->dims[axis] = 1;
      const size_t others = weft_shape_elements(shape);
      const bool divides = others != 0 && weft_shape_elements(from) % others == 0;
      shape->dims[axis] = divides ? (int32_t)(weft_shape_elements(from) / others) : -1;
    }
  }
  return check_same_elements(from, shape, error);
}

weft_status weft_add_reshape(const weft_node *node, weft_shape shape, weft_error *error) {
  WEFT_TRY(weft_node_uniform(node, 1, error));
  WEFT_TRY(weft_resolve_shape(&weft_node_input(node, 0)->shape, &shape, error));
  weft_layer layer = {0};
  return weft_node_fold(node, &layer, &shape, error);
}

weft_status weft_add_pad(const weft_node *node, const weft_pad *pad, const int32_t *after,
                         weft_error *error) {
  WEFT_TRY(weft_node_uniform(node, 1, error));
  const weft_tensor *input = weft_node_input(node, 0);
  if (pad->value != 0) {
    WEFT_TRY(weft_check_8bit(input, error));
  }
  weft_shape shape = input->shape;
  for (int32_t axis = 0; axis < shape.rank; axis++) {
    if (pad->before[axis] < 0 || after[axis] < 0) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the padding of axis %d is negative", axis);
    }
    shape.dims[axis] = dimension((int64_t)pad->before[axis] + shape.dims[axis] + after[axis]);
  }
  weft_layer layer = {.pad = *pad};
  return weft_node_fold(node, &layer, &shape, error);
}

static weft_status add_view(const weft_node *node, weft_layer *layer, const weft_shape *to,
                            weft_error *error) {
  to = to != NULL ? to : &layer->view.shape;
  WEFT_TRY(check_same_elements(&layer->view.shape, to, error));
  return weft_node_fold(node, layer, to, error);
}

weft_status weft_add_transpose(const weft_node *node, const weft_shape *from, const int32_t *order,
                               const weft_shape *to, weft_error *error) {
  WEFT_TRY(weft_node_uniform(node, 1, error));
  const weft_shape *input = &weft_node_input(node, 0)->shape;
  from = from != NULL ? from : input;
  WEFT_TRY(check_same_elements(input, from, error));
  const weft_view whole = weft_whole_view(from);
  weft_layer layer = {.view = whole};
  uint32_t taken = 0;
  for (int32_t i = 0; i < from->rank; i++) {
    int32_t axis = order[i];
    WEFT_TRY(weft_resolve_axis(from->rank, &axis, error));
    if ((taken >> axis & 1) != 0) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the permutation names axis %d twice", axis);
    }
    taken |= 1U << axis;
    layer.view.shape.dims[i] = from->dims[axis];
    layer.view.strides[i] = whole.strides[axis];
  }
  return add_view(node, &layer, to, error);
}

weft_status weft_add_slice(const weft_node *node, const weft_range *ranges, const weft_shape *to,
                           weft_error *error) {
  WEFT_TRY(weft_node_uniform(node, 1, error));
  weft_layer layer = {.view = weft_whole_view(&weft_node_input(node, 0)->shape)};
  weft_view *view = &layer.view;
  for (int32_t axis = 0; axis < view->shape.rank; axis++) {
    const weft_range range = ranges[axis];
    const int32_t size = view->shape.dims[axis];
    const int64_t last = range.start + ((int64_t)range.count - 1) * range.step;
    if (range.count < 1 || range.start < 0 || range.start >= size || last < 0 || last >= size) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                       "cannot take %d elements from index %d of axis %d, which has %d",
                       range.count, range.start, axis, size);
    }
    view->offset += range.start * view->strides[axis];
    view->strides[axis] *= range.step;
    view->shape.dims[axis] = range.count;
  }
  return add_view(node, &layer, to, error);
}

// Adds the input's extent along `axis` to `joined`, if the other axes agree with the first input.
static weft_status join(const weft_node *node, size_t index, int32_t axis, bool stack,
                        int64_t *joined, weft_error *error) {
  const weft_tensor *input = weft_node_input(node, index);
  const weft_shape *first = &weft_node_input(node, 0)->shape;
  weft_shape expected = *first;
  if (!stack) {
    expected.dims[axis] = input->shape.dims[axis];
  }
  if (!weft_shape_equal(&input->shape, &expected)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "shapes %s and %s cannot be joined along axis %d",
                     weft_shape_format(first).text, weft_shape_format(&input->shape).text, axis);
  }
  if (weft_needs_rescaling(input, &node->output)) {
    WEFT_TRY(weft_check_quantised(input, error));
    WEFT_TRY(weft_check_quantised(&node->output, error));
  }
  *joined += stack ? 1 : input->shape.dims[axis];
  return WEFT_OK;
}

weft_status weft_add_concatenation(const weft_node *node, int32_t axis, bool stack,
                                   weft_error *error) {
  WEFT_TRY(weft_node_uniform(node, node->input_count > 0 ? node->input_count : 1, error));
  weft_shape shape = weft_node_input(node, 0)->shape;
  WEFT_TRY(stack ? weft_insert_axis(&shape, &axis, error)
                 : weft_resolve_axis(shape.rank, &axis, error));
  int64_t joined = 0;
  for (size_t i = 0; i < node->input_count; i++) {
    WEFT_TRY(join(node, i, axis, stack, &joined, error));
  }
  shape.dims[axis] = dimension(joined);
  weft_layer layer = {.axis = axis};
  return weft_node_fold(node, &layer, &shape, error);
}
