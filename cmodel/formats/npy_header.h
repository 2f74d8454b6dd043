// The header of a .npy file, for readers that leave the data where it is.
#ifndef WEFT_FORMATS_NPY_HEADER_H
#define WEFT_FORMATS_NPY_HEADER_H

#include "weft/npy.h"

typedef struct {
  weft_array array;  // without data
  bool swapped, fortran;
  size_t size;  // the header's, and so where the data starts
} weft_npy_header;

// `bytes` are the first `size` of a file of `file_size`, which must hold all the data.
weft_status weft_npy_read_header(const void *bytes, size_t size, uint64_t file_size,
                                 weft_npy_header *parsed, weft_error *error);

#endif
