// NumPy's .npy files.
#ifndef WEFT_NPY_H
#define WEFT_NPY_H

#include <stdio.h>

#include "weft/status.h"
#include "weft/tensor.h"

WEFT_BEGIN_DECLS

// Row-major, in the host's byte order.
typedef struct {
  weft_dtype type;
  weft_shape shape;
  void *data;
} weft_array;

// Reads versions 1 to 3, in either byte order and in C or Fortran order, into a new array. It
// allocates no more than `size` bytes. On failure the array is zeroed.
weft_status weft_npy_read(const void *bytes, size_t size, weft_array *array, weft_error *error);

// Frees the data and zeroes the array.
void weft_array_free(weft_array *array);

// Writes version 1.
weft_status weft_npy_write(FILE *file, const weft_array *array, weft_error *error);

WEFT_END_DECLS

#endif
