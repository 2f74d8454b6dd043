// Building a graph from operators as model files describe them: real scales, no derived shapes.
//
// Each weft_add_* function checks its operands, derives the output's shape and the layer's integer
// parameters as TFLite does, and appends the output tensor and the layer. The output is then the
// graph's last tensor. A layer that was added stays within its tensors when it runs.
//
// In a real graph the operands may also be float32, and a convolution may have groups.
#ifndef WEFT_LAYERS_H
#define WEFT_LAYERS_H

#include "weft/graph.h"

WEFT_BEGIN_DECLS

// What every operator has.
typedef struct {
  weft_graph *graph;
  weft_op op;
  const size_t *inputs;  // indices of tensors that the graph has
  size_t input_count;
  weft_tensor output;       // its name, type, scale and zero point
  const weft_clamp *clamp;  // the fused activation or a ReLU's bounds; NULL for none
  weft_rounding rounding;
  weft_real real;  // of a layer on float32 tensors, but for the clamp
} weft_node;

// One spatial axis of a convolution or pooling.
typedef struct {
  int32_t stride, dilation;
  bool same;              // pad until there are ceil(input / stride) outputs, the odd one after
  int32_t before, after;  // otherwise this padding
} weft_window;

typedef struct {
  size_t weights;       // index into the graph's weights
  const int32_t *bias;  // one per filter, or NULL
  bool float_product;   // round input scale * weight scale to float, as TFLite's per-tensor kernels
  weft_window y, x;     // unless fully connected
  bool keep_rank;       // a fully connected layer keeps its input's outer axes
} weft_conv_spec;

// Convolution, depthwise and fully connected. An int32 output makes it WEFT_OP_ACCUMULATE.
weft_status weft_add_conv(const weft_node *node, const weft_conv_spec *spec, weft_error *error);

weft_status weft_add_pool(const weft_node *node, int32_t height, int32_t width, weft_window y,
                          weft_window x, weft_error *error);

// The operators of weft_binary.
weft_status weft_add_binary(const weft_node *node, weft_error *error);

// The operators of weft_reduction. Bit i of `axes` reduces axis i.
weft_status weft_add_reduction(const weft_node *node, uint32_t axes, bool keep_rank,
                               weft_error *error);

// The operators of weft_table. `slope` is a leaky ReLU's; the others ignore it.
weft_status weft_add_table(const weft_node *node, float slope, weft_error *error);

// Softmax and log-softmax.
weft_status weft_add_softmax(const weft_node *node, float beta, weft_error *error);

// Quantise and dequantise.
weft_status weft_add_conversion(const weft_node *node, weft_error *error);
// The same with a list of scales and one of zero points, as weft_conversion describes.
weft_status weft_add_axis_conversion(const weft_node *node, size_t run, weft_error *error);

weft_status weft_add_resize(const weft_node *node, int32_t height, int32_t width,
                            weft_resize resize, weft_error *error);

// The rest move elements of any type. On constants they add no layer: the output is a constant.

// One dimension may be -1, and takes what the others leave.
weft_status weft_add_reshape(const weft_node *node, weft_shape shape, weft_error *error);

// `after` has an entry per axis. Only 8-bit tensors take a value other than 0.
weft_status weft_add_pad(const weft_node *node, const weft_pad *pad, const int32_t *after,
                         weft_error *error);

// Sees the input as `from`, makes its axis order[i] axis i, and sees the result as `to`. Either
// shape may be NULL.
weft_status weft_add_transpose(const weft_node *node, const weft_shape *from, const int32_t *order,
                               const weft_shape *to, weft_error *error);

// The indices start, start + step, ... of one axis.
typedef struct {
  int32_t start, step, count;
} weft_range;

// Takes a range of each axis, and sees the result as `to` unless that is NULL.
weft_status weft_add_slice(const weft_node *node, const weft_range *ranges, const weft_shape *to,
                           weft_error *error);

// Joins the inputs along `axis` of the output, which with `stack` is a new axis. A negative axis
// counts from the end.
weft_status weft_add_concatenation(const weft_node *node, int32_t axis, bool stack,
                                   weft_error *error);

// Fails unless the tensor has elements, and is within WEFT_MAX_TENSOR_BYTES.
weft_status weft_check_size(const weft_tensor *tensor, weft_error *error);

// Fills in a dimension of -1, and fails unless `shape` then has as many elements as `from`.
weft_status weft_resolve_shape(const weft_shape *from, weft_shape *shape, weft_error *error);

// The shape that both broadcast to, as in NumPy.
weft_status weft_broadcast(const weft_shape *a, const weft_shape *b, weft_shape *shape,
                           weft_error *error);

// Turns an axis from -rank to rank - 1 into one from 0.
weft_status weft_resolve_axis(int32_t rank, int32_t *axis, weft_error *error);

// Gives the shape a new axis of size 1, and resolves `axis` to its index.
weft_status weft_insert_axis(weft_shape *shape, int32_t *axis, weft_error *error);

WEFT_END_DECLS

#endif
