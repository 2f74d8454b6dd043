// Element types, shapes and tensors.
#ifndef WEFT_TENSOR_H
#define WEFT_TENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "weft/api.h"
#include "weft/limits.h"

WEFT_BEGIN_DECLS

// The values are stored in .weft files.
typedef enum {
  WEFT_INT8 = 0,
  WEFT_UINT8 = 1,
  WEFT_INT16 = 2,
  WEFT_UINT16 = 3,
  WEFT_INT32 = 4,
  WEFT_UINT32 = 5,
  WEFT_INT64 = 6,
  WEFT_UINT64 = 7,
  WEFT_FLOAT16 = 8,
  WEFT_FLOAT32 = 9,
  WEFT_FLOAT64 = 10,
  WEFT_BOOL = 11,
} weft_dtype;

// NumPy's name for the type.
const char *weft_dtype_name(weft_dtype type);
size_t weft_dtype_size(weft_dtype type);

// Element `index` of an array of any type.
double weft_element(weft_dtype type, const void *data, size_t index);

// Row-major; images are NHWC.
typedef struct {
  int32_t rank;
  int32_t dims[WEFT_MAX_RANK];
} weft_shape;

// The product of the dimensions; SIZE_MAX if one is negative or the product overflows.
size_t weft_shape_elements(const weft_shape *shape);
bool weft_shape_equal(const weft_shape *a, const weft_shape *b);

typedef struct {
  char text[WEFT_MAX_RANK * 12 + 1];
} weft_shape_text;

// "1x32x32x3", or "scalar".
weft_shape_text weft_shape_format(const weft_shape *shape);

// An activation, or a constant operand that is not a weight tensor.
typedef struct {
  char *name;
  weft_dtype type;
  weft_shape shape;
  float scale;  // real value = scale * (element - zero_point); 0 if not quantised
  int32_t zero_point;
  void *constant;  // NULL for an activation
} weft_tensor;

// SIZE_MAX on overflow.
size_t weft_tensor_bytes(const weft_tensor *tensor);

WEFT_END_DECLS

#endif
