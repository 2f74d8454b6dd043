// A TFLite file as plain C structures, which point into its bytes. Nothing here interprets a model.
#ifndef WEFT_FORMATS_TFLITE_ACCESS_H
#define WEFT_FORMATS_TFLITE_ACCESS_H

#include "weft/status.h"
#include "weft/tensor.h"

WEFT_BEGIN_DECLS

typedef struct {
  const uint8_t *bytes;
  size_t size, subgraph_count;
} tflite_file;

typedef struct {
  const int32_t *values;
  size_t count;
} tflite_list;

typedef struct {
  const tflite_file *file;
  size_t index, tensor_count, operator_count;
  tflite_list inputs, outputs;
} tflite_subgraph;

typedef struct {
  weft_tensor tensor;  // with the first scale and zero point; `constant` may be unaligned
  bool sparse;         // the data is in TFLite's compressed form, and `constant` is NULL
  size_t scale_count, zero_point_count;
  const float *scales;
  const void *zero_points;  // for tflite_zero_point()
  int32_t axis;             // that several scales run along
} tflite_tensor;

// A tensor of any type, as it is stored. Nothing about it has been checked.
typedef struct {
  tflite_tensor plain;    // but for its type
  const char *type_name;  // "INT4"; empty if unknown
  size_t size;            // of its data; 0 if it is not a constant
  const char *obstacle;   // NULL, or why the data is not an array of that shape with those scales
} tflite_stored;

// The options of all operators. Those that an operator lacks are 0.
typedef struct {
  int32_t activation;  // 0 none, 1 ReLU, 2 ReLU from -1 to 1, 3 ReLU6
  int32_t padding;     // 0 same, 1 valid
  int32_t stride_y, stride_x, dilation_y, dilation_x, height, width;
  int32_t axis, block_size;
  uint32_t begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask;
  bool end_is_offset, keep_rank, shuffled, approximate, align_corners, half_pixel_centres;
  bool adjoint[2];   // a batched matrix product transposes this operand
  float factor;      // a softmax's beta or a leaky ReLU's slope
  tflite_list list;  // a reshape's shape or a squeeze's axes
} tflite_options;

typedef struct {
  char name[96];  // "CONV_2D", "CUSTOM name" or "builtin 300"
  tflite_list inputs, outputs;
  tflite_options options;
} tflite_operator;

// Verifies the FlatBuffer, so that no call below reads outside `bytes`.
weft_status tflite_open(const void *bytes, size_t size, tflite_file *file, weft_error *error);

// `index` is below the subgraph count.
tflite_subgraph tflite_get_subgraph(const tflite_file *file, size_t index);

// `index` is below the operator count.
weft_status tflite_get_operator(const tflite_subgraph *subgraph, size_t index, tflite_operator *op,
                                weft_error *error);

// Checks `index`, the rank, the type, and that a constant's data fills its shape.
weft_status tflite_get_tensor(const tflite_subgraph *subgraph, int32_t index, tflite_tensor *tensor,
                              weft_error *error);

// `index` is below the tensor count.
weft_status tflite_get_stored(const tflite_subgraph *subgraph, int32_t index, tflite_stored *stored,
                              weft_error *error);

// Saturated to 32 bits. `index` is below the zero point count.
int32_t tflite_zero_point(const tflite_tensor *tensor, size_t index);

WEFT_END_DECLS

#endif
