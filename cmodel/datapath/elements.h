// Reading, writing and finding the elements of tensors.
#ifndef WEFT_DATAPATH_ELEMENTS_H
#define WEFT_DATAPATH_ELEMENTS_H

#include <math.h>

#include "weft/operators.h"

static inline bool weft_is_8bit(weft_dtype type) { return type == WEFT_INT8 || type == WEFT_UINT8; }

// These take an 8-bit type.

static inline int32_t weft_lowest(weft_dtype type) { return type == WEFT_INT8 ? -128 : 0; }

static inline int32_t weft_load(weft_dtype type, const void *data, size_t index) {
  return type == WEFT_INT8 ? ((const int8_t *)data)[index] : ((const uint8_t *)data)[index];
}

static inline int32_t weft_clamp_to(int64_t value, int32_t low, int32_t high) {
  return value < low ? low : value > high ? high : (int32_t)value;
}

static inline int32_t weft_saturate(weft_dtype type, int64_t value) {
  return weft_clamp_to(value, weft_lowest(type), weft_lowest(type) + 255);
}

// The element `steps` from the zero point, rounded away from zero at ties. NaN gives the lowest.
static inline int32_t weft_nearest(const weft_tensor *tensor, float steps) {
  const float bounded = fminf(fmaxf(roundf(steps), -256), 256);
  return weft_saturate(tensor->type, (int32_t)bounded + tensor->zero_point);
}

static inline int32_t weft_quantise_element(const weft_tensor *tensor, float real) {
  return weft_nearest(tensor, real / tensor->scale);
}

// Whether the same real value is another element in `to` than in `from`.
static inline bool weft_needs_rescaling(const weft_tensor *from, const weft_tensor *to) {
  return weft_is_8bit(to->type) && (from->scale != to->scale || from->zero_point != to->zero_point);
}

// All of a tensor, in its own order.
static inline weft_view weft_whole_view(const weft_shape *shape) {
  weft_view view = {.shape = *shape};
  int64_t stride = 1;
  for (int32_t axis = shape->rank - 1; axis >= 0; axis--) {
    view.strides[axis] = stride;
    stride *= shape->dims[axis];
  }
  return view;
}

// The input as seen from the output: an axis that is broadcast has stride 0.
static inline weft_view weft_broadcast_view(const weft_shape *input, const weft_shape *output) {
  const weft_view whole = weft_whole_view(input);
  weft_view view = {.shape = *output};
  for (int32_t axis = 0; axis < input->rank; axis++) {
    view.strides[axis + output->rank - input->rank] =
        input->dims[axis] > 1 ? whole.strides[axis] : 0;
  }
  return view;
}

// Where the view's element number `index` lies in the tensor.
static inline size_t weft_locate(const weft_view *view, size_t index) {
  int64_t place = view->offset;
  for (int32_t axis = view->shape.rank - 1; index != 0; axis--) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a view with this element has no empty axis
    place += (int64_t)(index % view->shape.dims[axis]) * view->strides[axis];
    index /= view->shape.dims[axis];
  }
  return (size_t)place;
}

// Elements along the last axis, and their distance in the tensor. A scalar is a row of one.
static inline size_t weft_row_length(const weft_shape *shape) {
  return shape->rank > 0 ? shape->dims[shape->rank - 1] : 1;
}

static inline int64_t weft_row_stride(const weft_view *view) {
  return view->shape.rank > 0 ? view->strides[view->shape.rank - 1] : 1;
}

#endif
