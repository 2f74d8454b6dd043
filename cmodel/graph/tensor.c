#include "weft/tensor.h"

#include <math.h>
#include <stdio.h>

static const struct {
  const char *name;
  size_t size;
} DTYPES[] = {
    [WEFT_INT8] = {"int8", 1},       [WEFT_UINT8] = {"uint8", 1},
    [WEFT_INT16] = {"int16", 2},     [WEFT_UINT16] = {"uint16", 2},
    [WEFT_INT32] = {"int32", 4},     [WEFT_UINT32] = {"uint32", 4},
    [WEFT_INT64] = {"int64", 8},     [WEFT_UINT64] = {"uint64", 8},
    [WEFT_FLOAT16] = {"float16", 2}, [WEFT_FLOAT32] = {"float32", 4},
    [WEFT_FLOAT64] = {"float64", 8}, [WEFT_BOOL] = {"bool", 1},
};

const char *weft_dtype_name(weft_dtype type) { return DTYPES[type].name; }

size_t weft_dtype_size(weft_dtype type) { return DTYPES[type].size; }

static double float16_value(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double magnitude = ldexp(1024 + fraction, exponent - 25);
  if (exponent == 0) {
    magnitude = ldexp(fraction, -24);
  } else if (exponent == 31) {
    magnitude = fraction == 0 ? INFINITY : NAN;
  }
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

double weft_element(weft_dtype type, const void *data, size_t index) {
  switch (type) {
    case WEFT_INT8:
      return ((const int8_t *)data)[index];
    case WEFT_UINT8:
    case WEFT_BOOL:
      return ((const uint8_t *)data)[index];
    case WEFT_INT16:
      return ((const int16_t *)data)[index];
    case WEFT_UINT16:
      return ((const uint16_t *)data)[index];
    case WEFT_INT32:
      return ((const int32_t *)data)[index];
    case WEFT_UINT32:
      return ((const uint32_t *)data)[index];
    case WEFT_INT64:
      return (double)((const int64_t *)data)[index];
    case WEFT_UINT64:
      return (double)((const uint64_t *)data)[index];
    case WEFT_FLOAT16:
      return float16_value(((const uint16_t *)data)[index]);
    case WEFT_FLOAT32:
      return ((const float *)data)[index];
    case WEFT_FLOAT64:
      return ((const double *)data)[index];
  }
  return NAN;
}

static size_t saturating_product(size_t a, size_t b) {
  return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

size_t weft_shape_elements(const weft_shape *shape) {
  size_t elements = 1;
  for (int32_t i = 0; i < shape->rank; i++) {
    if (shape->dims[i] < 0) {
      return SIZE_MAX;
    }
    elements = saturating_product(elements, (size_t)shape->dims[i]);
  }
  return elements;
}

bool weft_shape_equal(const weft_shape *a, const weft_shape *b) {
  bool equal = a->rank == b->rank;
  for (int32_t i = 0; equal && i < a->rank; i++) {
    equal = a->dims[i] == b->dims[i];
  }
  return equal;
}

weft_shape_text weft_shape_format(const weft_shape *shape) {
  weft_shape_text result = {"scalar"};
  size_t length = 0;
  for (int32_t i = 0; i < shape->rank; i++) {
    length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%d",
                               i > 0 ? "x" : "", shape->dims[i]);
  }
  return result;
}

size_t weft_tensor_bytes(const weft_tensor *tensor) {
  return saturating_product(weft_shape_elements(&tensor->shape), weft_dtype_size(tensor->type));
}
