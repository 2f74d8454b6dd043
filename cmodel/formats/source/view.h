// A stored tensor seen through transposes and reshapes, with nothing copied.
#ifndef WEFT_FORMATS_SOURCE_VIEW_H
#define WEFT_FORMATS_SOURCE_VIEW_H

#include "weft/source.h"

// The first are those of weft_dtype. Narrow elements fill a byte from its low end.
typedef enum {
  SOURCE_INT8 = WEFT_INT8,
  SOURCE_UINT8 = WEFT_UINT8,
  SOURCE_INT16 = WEFT_INT16,
  SOURCE_UINT16 = WEFT_UINT16,
  SOURCE_INT32 = WEFT_INT32,
  SOURCE_UINT32 = WEFT_UINT32,
  SOURCE_INT64 = WEFT_INT64,
  SOURCE_UINT64 = WEFT_UINT64,
  SOURCE_FLOAT16 = WEFT_FLOAT16,
  SOURCE_FLOAT32 = WEFT_FLOAT32,
  SOURCE_FLOAT64 = WEFT_FLOAT64,
  SOURCE_BOOL = WEFT_BOOL,
  SOURCE_BFLOAT16,
  SOURCE_INT4,
  SOURCE_UINT4,
  SOURCE_UINT2,
} source_type;

const char *source_type_name(source_type type);
unsigned source_type_bits(source_type type);
bool source_is_float(source_type type);
// An integer of at most 8 bits.
bool source_is_level(source_type type);

static inline bool source_is_signed_level(source_type type) {
  return type == SOURCE_INT8 || type == SOURCE_INT4;
}

// Splitting channels into groups takes one more axis.
enum { SOURCE_RANK = WEFT_MAX_RANK + 1 };

typedef struct {
  source_type type;
  size_t count;                 // elements stored; 0 if there is no such array
  weft_shape shape;             // as the file gives it
  bool fortran;                 // its first axis varies fastest
  const uint8_t *bytes;         // not aligned; NULL while they are in an archive
  bool swapped;                 // big-endian
  bool mapped;                  // the bytes lie in a mapped file
  uint64_t member;              // in an archive, the array ends this entry
  uint32_t checksum;            // of that entry
  size_t strides[SOURCE_RANK];  // in elements; 0 repeats one
} source_array;

uint64_t source_array_bytes(const source_array *array);

typedef enum {
  SOURCE_VALUES,
  SOURCE_MASK,  // multiplies the values
  SOURCE_SCALES,
  SOURCE_ZERO_POINTS,
  SOURCE_PARTS
} source_part;

typedef enum {
  SOURCE_ZERO_IS_0,
  SOURCE_ZERO_IS_MIDDLE,     // of an unsigned range
  SOURCE_ZERO_IS_COMMONEST,  // among unsigned values
} source_zero;

typedef struct {
  int rank;
  size_t dims[SOURCE_RANK];
  source_array parts[SOURCE_PARTS];
  // Unless 0, so many weights along `block_axis` share each scale and zero point.
  size_t block;
  int block_axis;
  source_type level_type;  // the values' type, or the one that floats with scales are rounded to
  source_zero zero;        // without zero points
} source_view;

// The row-major array of that shape. Sets the array's count and strides.
source_view source_view_of(source_array values, const weft_shape *shape);

size_t source_view_elements(const source_view *view);

// Whether at most one axis is longer than 1.
bool source_view_is_vector(const source_view *view);

// Axis i becomes what was axis order[i].
void source_permute(source_view *view, const int *order);

// Each of these returns false, and changes nothing, where strides cannot express the result.

bool source_reshape(source_view *view, const size_t *dims, int rank);
// Takes the values of `other` as a part, broadcast as in NumPy. Set the view's blocks first.
bool source_attach(source_view *view, source_part part, source_view other);
// The same for a single value, or for a vector that runs along `axis`.
bool source_attach_along(source_view *view, source_part part, source_view other, int axis);

// How an operator or framework orders a weight tensor's axes. HW stands for 1 to 3 of them.
typedef enum {
  SOURCE_OHWI,  // or OI: stream order already
  SOURCE_OIHW,
  SOURCE_IOHW,  // a transposed convolution; O counts one group's filters
  SOURCE_HWIO,
  SOURCE_HWOI,
  SOURCE_1HWC,  // depthwise
  SOURCE_HWCM,  // depthwise, with M filters a channel
  SOURCE_OI,    // a matrix or a stack of them
  SOURCE_IO,
  SOURCE_TABLE,  // an embedding
} source_layout;

// A weight tensor whose axes are in stream order.
typedef struct {
  source_view view;
  int row_axes;  // the leading axes, which count rows
  weft_role role;
} source_matrix;

// Returns NULL, or why the view cannot be weights. With a group for each input channel, a
// convolution is depthwise.
const char *source_arrange(source_view view, source_layout layout, size_t groups,
                           source_matrix *matrix, weft_shape *shape);

// The product of the dimensions from `first` to before `end`.
size_t source_product(const size_t *dims, int first, int end);

static inline size_t source_rows(const source_matrix *matrix) {
  return source_product(matrix->view.dims, 0, matrix->row_axes);
}

static inline size_t source_columns(const source_matrix *matrix) {
  return source_product(matrix->view.dims, matrix->row_axes, matrix->view.rank);
}

// Whether the axis counts filters, and not places within one.
static inline bool source_is_filter_axis(const source_matrix *matrix, int axis) {
  return (axis < matrix->row_axes) != (matrix->role == WEFT_ROLE_DEPTHWISE);
}

// Converts `count` rows of one part, from row `first`, to row-major floats.
void source_gather(const source_matrix *matrix, source_part part, size_t first, size_t count,
                   float *out);

// How many rows to gather at once for speed.
size_t source_band_rows(const source_matrix *matrix);

#endif
