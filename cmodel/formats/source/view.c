#include "formats/source/view.h"

#include "graph/memory.h"

const char *source_type_name(source_type type) {
  static const char *const NAMES[] = {"bfloat16", "int4", "uint4", "uint2"};
  return type < SOURCE_BFLOAT16 ? weft_dtype_name((weft_dtype)type) : NAMES[type - SOURCE_BFLOAT16];
}

unsigned source_type_bits(source_type type) {
  static const unsigned BITS[] = {16, 4, 4, 2};
  return type < SOURCE_BFLOAT16 ? 8 * (unsigned)weft_dtype_size((weft_dtype)type)
                                : BITS[type - SOURCE_BFLOAT16];
}

bool source_is_float(source_type type) {
  return type == SOURCE_FLOAT16 || type == SOURCE_BFLOAT16 || type == SOURCE_FLOAT32 ||
         type == SOURCE_FLOAT64;
}

bool source_is_level(source_type type) {
  return source_type_bits(type) <= 8 && type != SOURCE_BOOL;
}

uint64_t source_array_bytes(const source_array *array) {
  return ((uint64_t)array->count * source_type_bits(array->type) + 7) / 8;
}

size_t source_product(const size_t *dims, int first, int end) {
  size_t product = 1;
  for (int axis = first; axis < end; axis++) {
    if (__builtin_mul_overflow(product, dims[axis], &product)) {
      product = SIZE_MAX;
    }
  }
  return product;
}

source_view source_view_of(source_array values, const weft_shape *shape) {
  source_view view = {.rank = shape->rank, .level_type = values.type};
  values.count = 1;
  values.shape = *shape;
  for (int axis = shape->rank - 1; axis >= 0; axis--) {
    view.dims[axis] = (size_t)shape->dims[axis];
    values.strides[axis] = values.count;
    values.count *= view.dims[axis];
  }
  view.parts[SOURCE_VALUES] = values;
  return view;
}

size_t source_view_elements(const source_view *view) {
  return source_product(view->dims, 0, view->rank);
}

bool source_view_is_vector(const source_view *view) {
  int long_axes = 0;
  for (int axis = 0; axis < view->rank; axis++) {
    long_axes += view->dims[axis] > 1;
  }
  return long_axes <= 1;
}

void source_permute(source_view *view, const int *order) {
  const source_view old = *view;
  for (int axis = 0; axis < old.rank; axis++) {
    view->dims[axis] = old.dims[order[axis]];
    view->block_axis = order[axis] == old.block_axis ? axis : view->block_axis;
    for (source_part part = 0; part < SOURCE_PARTS; part++) {
      view->parts[part].strides[axis] = old.parts[part].strides[order[axis]];
    }
  }
}

static bool is_blocked(const source_view *view, int axis) {
  return view->block > 0 && axis == view->block_axis;
}

// Whether stepping past the end of `inner` is a step of `outer` in every part.
static bool continues(const source_view *view, int inner, int outer) {
  bool even = !is_blocked(view, inner) && !is_blocked(view, outer);
  for (source_part part = 0; part < SOURCE_PARTS; part++) {
    const size_t *strides = view->parts[part].strides;
    even = even && strides[outer] == strides[inner] * view->dims[inner];
  }
  return even;
}

// From the last axis back, each new axis is cut from a run of old ones that continue each other.
bool source_reshape(source_view *view, const size_t *dims, int rank) {
  const size_t elements = source_view_elements(view);
  if (elements == 0 || source_product(dims, 0, rank) != elements) {
    return false;
  }
  source_view result = *view;
  result.rank = rank;
  result.block = 0;
  int next = view->rank;
  int inner = 0, outer = 0;   // the run's ends
  size_t used = 1, left = 1;  // its elements, as a product
  for (int axis = rank - 1; axis >= 0; axis--) {
    while (left % dims[axis] != 0) {
      if (view->dims[--next] == 1) {
        continue;
      }
      if (left == 1) {
        inner = next;
        used = 1;
      } else if (!continues(view, outer, next)) {
        return false;
      }
      outer = next;
      left *= view->dims[next];
    }
    result.dims[axis] = dims[axis];
    for (source_part part = 0; part < SOURCE_PARTS; part++) {
      result.parts[part].strides[axis] = view->parts[part].strides[inner] * used;
    }
    if (dims[axis] > 1 && is_blocked(view, inner)) {
      if (dims[axis] != view->dims[inner]) {
        return false;
      }
      result.block = view->block;
      result.block_axis = axis;
    }
    used *= dims[axis];
    left /= dims[axis];
  }
  *view = result;
  return true;
}

bool source_attach(source_view *view, source_part part, source_view other) {
  source_array array = other.parts[SOURCE_VALUES];
  const int missing = view->rank - other.rank;
  if (missing < 0 || array.count == 0) {
    return false;
  }
  for (int axis = 0; axis < view->rank; axis++) {
    const size_t length = axis < missing ? 1 : other.dims[axis - missing];
    const size_t step = part != SOURCE_MASK && is_blocked(view, axis) ? view->block : 1;
    if (length != 1 && length != weft_ceil_div(view->dims[axis], step)) {
      return false;
    }
    array.strides[axis] = length == 1 ? 0 : other.parts[SOURCE_VALUES].strides[axis - missing];
  }
  view->parts[part] = array;
  return true;
}

bool source_attach_along(source_view *view, source_part part, source_view other, int axis) {
  const size_t count = source_view_elements(&other);
  const size_t dims[SOURCE_RANK] = {count, 1, 1, 1, 1, 1, 1};
  if (count > 1 && (axis < 0 || axis >= view->rank)) {
    return false;
  }
  return source_reshape(&other, dims, count > 1 ? view->rank - axis : 0) &&
         source_attach(view, part, other);
}
