// From each framework's order of axes to stream order.
#include "formats/source/view.h"
#include "graph/memory.h"

enum { LARGEST_SUBSET = 16 };

static void move_axis(source_view *view, int from, int to) {
  int order[SOURCE_RANK];
  for (int axis = 0, next = 0; axis < view->rank; axis++) {
    next += next == from && axis != to;
    order[axis] = axis == to ? from : next++;
  }
  source_permute(view, order);
}

// IOHW to GOHWI.
static bool arrange_transposed(source_view *view, size_t groups) {
  size_t dims[SOURCE_RANK] = {groups, view->dims[0] / groups};
  memcpy(dims + 2, view->dims + 1, (size_t)(view->rank - 1) * sizeof *dims);
  if (!source_reshape(view, dims, view->rank + 1)) {
    return false;
  }
  move_axis(view, 1, view->rank - 1);
  return true;
}

// Moves the leading axes, which count filters, to the end.
static void make_depthwise(source_matrix *matrix) {
  for (int i = 0; i < matrix->row_axes; i++) {
    move_axis(&matrix->view, 0, matrix->view.rank - 1);
  }
  // The single input channel now stands between the taps and the filters.
  move_axis(&matrix->view, matrix->view.rank - 1 - matrix->row_axes, 0);
  matrix->row_axes = matrix->view.rank - matrix->row_axes;
  matrix->role = WEFT_ROLE_DEPTHWISE;
}

static bool arrange_convolution(source_matrix *matrix, source_layout layout, size_t groups) {
  source_view *view = &matrix->view;
  const int last = view->rank - 1;
  if (layout == SOURCE_OIHW) {
    move_axis(view, 1, last);
  } else if (layout == SOURCE_HWIO || layout == SOURCE_HWOI) {
    move_axis(view, layout == SOURCE_HWIO ? last : last - 1, 0);
  } else if (layout == SOURCE_IOHW) {
    matrix->row_axes = 2;
    if (!arrange_transposed(view, groups)) {
      return false;
    }
  } else {
    matrix->row_axes = layout == SOURCE_1HWC ? last : last - 1;
    matrix->role = WEFT_ROLE_DEPTHWISE;
    return layout == SOURCE_HWCM || view->dims[0] == 1;
  }
  if (groups > 1 && view->dims[view->rank - 1] == 1) {
    make_depthwise(matrix);
  }
  return true;
}

// The kernel's axes are from `first` to before `end`. A 1-D kernel has height 1.
static weft_shape convolution_shape(const size_t *dims, size_t outer, int first, int end,
                                    size_t inner) {
  weft_shape shape = {end - first == 1 ? 2 : 1, {(int32_t)outer, 1}};
  for (int axis = first; axis < end; axis++) {
    shape.dims[shape.rank++] = (int32_t)dims[axis];
  }
  shape.dims[shape.rank++] = (int32_t)inner;
  return shape;
}

static weft_shape stream_shape(const source_matrix *matrix, source_layout layout) {
  const source_view *view = &matrix->view;
  if (layout == SOURCE_OHWI) {
    weft_shape shape = {.rank = view->rank};
    for (int axis = 0; axis < view->rank; axis++) {
      shape.dims[axis] = (int32_t)view->dims[axis];
    }
    return shape;
  }
  if (matrix->role == WEFT_ROLE_DEPTHWISE) {
    return convolution_shape(view->dims, 1, layout != SOURCE_HWCM, matrix->row_axes,
                             source_columns(matrix));
  }
  if (matrix->role == WEFT_ROLE_CONV) {
    return convolution_shape(view->dims, source_rows(matrix), matrix->row_axes, view->rank - 1,
                             view->dims[view->rank - 1]);
  }
  return (weft_shape){2, {(int32_t)source_rows(matrix), (int32_t)source_columns(matrix)}};
}

static bool arrange_axes(source_matrix *matrix, source_layout layout, size_t groups) {
  const int rank = matrix->view.rank;
  if (layout == SOURCE_OHWI) {
    matrix->row_axes = rank >= 2;
    matrix->role = rank > 2 ? WEFT_ROLE_CONV : WEFT_ROLE_MATRIX;
    return true;
  }
  if (layout != SOURCE_OI && layout != SOURCE_IO && layout != SOURCE_TABLE) {
    matrix->row_axes = 1;
    matrix->role = WEFT_ROLE_CONV;
    return rank >= 3 && groups > 0 && arrange_convolution(matrix, layout, groups);
  }
  if (layout == SOURCE_IO && rank >= 2) {
    move_axis(&matrix->view, rank - 1, rank - 2);
  }
  matrix->row_axes = rank - 1;
  matrix->role = layout == SOURCE_TABLE ? WEFT_ROLE_EMBEDDING : WEFT_ROLE_MATRIX;
  return rank >= 1;
}

// weft_weights can hold a scale for each filter, or for equal runs along a row.
static bool scales_fit(source_matrix *matrix) {
  source_view *view = &matrix->view;
  bool per_filter = true;
  for (int axis = 0; axis < view->rank; axis++) {
    const bool varies =
        view->dims[axis] > 1 && (view->parts[SOURCE_SCALES].strides[axis] != 0 ||
                                 view->parts[SOURCE_ZERO_POINTS].strides[axis] != 0);
    per_filter = per_filter && (!varies || source_is_filter_axis(matrix, axis));
  }
  const int last = view->rank - 1;
  if (view->block == 0 || view->dims[view->block_axis] == 1 || view->block == 1) {
    view->block = 0;
    return per_filter;
  }
  return view->block_axis == last && matrix->role != WEFT_ROLE_DEPTHWISE &&
         (view->dims[last] % view->block == 0 || view->dims[last] == source_columns(matrix));
}

static bool has_weight_type(const source_view *view) {
  const source_type stored = view->parts[SOURCE_VALUES].type;
  if (source_is_level(view->level_type)) {
    return stored == view->level_type || source_is_float(stored);
  }
  return source_is_float(stored) && stored == view->level_type &&
         view->parts[SOURCE_SCALES].count == 0;
}

const char *source_arrange(source_view view, source_layout layout, size_t groups,
                           source_matrix *matrix, weft_shape *shape) {
  static const char *const TOO_LARGE = "past the limit of 2^29 - 1 weights, padding included";
  const source_array *zero_points = &view.parts[SOURCE_ZERO_POINTS];
  if (source_view_elements(&view) == 0) {
    return "empty";
  }
  if (source_view_elements(&view) > WEFT_MAX_POSITIONS) {
    return TOO_LARGE;
  }
  if (!has_weight_type(&view)) {
    return "not of a type for weights: floats, or integers of up to 8 bits";
  }
  if (zero_points->count > 0 && source_is_float(zero_points->type)) {
    return "its zero points are not integers";
  }
  *matrix = (source_matrix){.view = view};
  if (!arrange_axes(matrix, layout, groups)) {
    return "its shape does not suit its layer";
  }
  if (!scales_fit(matrix)) {
    return "its scales are not per tensor, per filter or per run of a filter's weights";
  }
  if (source_rows(matrix) * weft_round_up(source_columns(matrix), LARGEST_SUBSET) >
      WEFT_MAX_POSITIONS) {
    return TOO_LARGE;
  }
  *shape = stream_shape(matrix, layout);
  return NULL;
}
