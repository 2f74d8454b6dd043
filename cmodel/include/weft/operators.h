// Parameters of the layers without weights. layers.h derives them from scales and shapes.
//
// Below, a and b are input elements minus their tensors' zero points, z is the output's zero point,
// and rescale() is weft_rescale(). Types, shapes and zero points are those of the layer's tensors.
#ifndef WEFT_OPERATORS_H
#define WEFT_OPERATORS_H

#include "weft/conv.h"

WEFT_BEGIN_DECLS

// Two inputs of the output's type, broadcast to its shape as in NumPy. Either may be a constant.
// With a' = rescale(a << left_shift, inputs[0]) and b' likewise, the result is
// clamp(rescale(x, output) + z), where x is:
//   add: a' + b'    sub: a' - b'    squared difference: (a' - b')^2    mul: a * b
// PReLU gives clamp(rescale(a, inputs[0]) + z) if a >= 0, and otherwise what mul gives.
// Maximum and minimum compare the stored elements, and use no parameter.
typedef struct {
  int32_t left_shift;
  weft_multiplier inputs[2], output;
  weft_rounding rounding;
  int32_t out_min, out_max;
} weft_binary;

// NHWC pooling of the stored elements, zero point included, then the clamp. Dilation is 1, and
// every window holds an input. An average divides by the number of inputs in the window, padding
// left out, and rounds ties away from zero. A mean pool instead gives clamp(rescale(sum of a) + z),
// by the input's scale over the output's and that number, with ties to even.
typedef struct {
  int32_t batch, channels;
  weft_axis y, x;
  int32_t out_min, out_max;
} weft_pool;

// Mean and sum give saturate(rescale(sum of a, multiplier) + z): the multiplier holds a mean's
// division. The other reductions compare the stored elements, and the first of equals wins.
typedef struct {
  uint32_t axes;  // bit i: the input's axis i is reduced
  weft_multiplier multiplier;
  weft_rounding rounding;
} weft_reduction;

// Any function of one 8-bit element: output byte = values[input byte].
typedef struct {
  uint8_t values[256];
} weft_table;

// Softmax and log-softmax of beta times the input, along the last axis. A float32 layer uses only
// `beta`; an 8-bit one uses only the rest, and works in fixed point.
typedef struct {
  float beta;
  weft_multiplier input;    // from a difference of elements to Q5.26
  weft_multiplier inverse;  // and back
  int32_t min_difference;   // an element further below its row's maximum counts for nothing
} weft_softmax;

typedef struct {
  int32_t before[WEFT_MAX_RANK];  // elements added before each axis; the rest come after
  int32_t value;                  // the stored element that they hold
} weft_pad;

// A transposition or slice. The output element at (i0, i1, ...) is the input's element number
// offset + i0 * strides[0] + i1 * strides[1] + ...
typedef struct {
  weft_shape shape;  // as many elements as the output has
  int64_t offset, strides[WEFT_MAX_RANK];
} weft_view;

// Resizing of an NHWC image to the output's height and width.
typedef struct {
  bool align_corners, half_pixel_centres;
} weft_resize;

// With three inputs, the constants inputs[1] (float32) and inputs[2] (int32) hold scales and zero
// points that take the place of the tensor's own. Element i uses entry i / run, modulo their
// number.
typedef struct {
  size_t run;
  bool ties_to_even;  // otherwise away from zero
} weft_conversion;

// Real bounds on a layer's output; either may be infinite.
typedef struct {
  float low, high;
} weft_clamp;

typedef float (*weft_function)(float x, float parameter);

// What a layer on float32 tensors computes. Its other parameters give only its geometry.
typedef struct {
  weft_clamp clamp;
  weft_function function;  // of a table operator; NULL for the identity
  float parameter;
  // Indices of float32 constants, or 0 for none. A filter gives gain * (sum of products) + bias.
  // `weights` are in stream order, and there are none if the file has only the integers.
  size_t weights, gains, bias;
  // Where each weight lies in the file's tensor whose name the layer's weft_weights have. The rank
  // is 0 if they were computed.
  weft_view stored;
} weft_real;

WEFT_END_DECLS

#endif
