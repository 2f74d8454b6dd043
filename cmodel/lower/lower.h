// Turning a real graph into an integer one.
#ifndef WEFT_LOWER_LOWER_H
#define WEFT_LOWER_LOWER_H

#include "graph/node.h"
#include "lower/pointwise.h"
#include "weft/real.h"

// How real values become 8-bit elements. A scale of 0 means that it is not known.
typedef struct {
  weft_dtype type;
  float scale;
  int32_t zero_point;
} lower_format;

// What a real tensor has become. Each form is made when a layer first needs it.
typedef struct {
  size_t integer, floating;  // an index in the new graph plus 1, or 0
  lower_format wanted;
  // Unless `root` is 0, the tensor is a function of the integer form of real tensor `root - 1`.
  size_t root;
  weft_op op;
  float curve[256];  // by the root's byte
} lower_tensor;

typedef struct {
  const weft_graph *real;
  const weft_clamp *ranges;
  weft_graph *graph;
  weft_error *error;
  lower_tensor *tensors;
  size_t *uses;     // of each real tensor
  size_t *weights;  // for each real one, its last lowered form plus 1, or 0
} lowering;

// Adds to `uses` how often each tensor is a layer's input or the graph's output.
void weft_count_uses(const weft_graph *graph, size_t *uses);

// operands.c. `tensor` is an index in the real graph, and `index` one in the new graph.

lower_format lower_format_of(const weft_tensor *tensor);
lower_format lower_format_for(weft_clamp range);
// The same real values in the other 8-bit type.
lower_format lower_retype(lower_format format, weft_dtype type);
bool lower_same_format(lower_format a, lower_format b);

// The format that the file or the calibration gives the tensor.
weft_status lower_wanted(const lowering *state, size_t tensor, lower_format *format);

// The tensor as integers in whatever format it has, in a given format, and as floats.
weft_status lower_integer(lowering *state, size_t tensor, size_t *index);
weft_status lower_restate(lowering *state, size_t tensor, lower_format format, size_t *index);
weft_status lower_floating(lowering *state, size_t tensor, size_t *index);

// The tensor's value for each byte of its root's integer form, or of its own if it has no root.
weft_status lower_curve(lowering *state, size_t tensor, float curve[256]);

// A node whose output has the name of a real tensor.
weft_node lower_node(const lowering *state, weft_op op, size_t tensor, lower_format format,
                     const size_t *inputs, size_t input_count);

static inline const weft_tensor *lower_made(const lowering *state, size_t index) {
  return &state->graph->tensors[index];
}

static inline size_t lower_last(const lowering *state) { return state->graph->tensor_count - 1; }

// conv.c

// The padding that gives the axis its outputs.
weft_window lower_window(const weft_axis *axis);

// A real or integer layer with filters. Its output becomes the new graph's last tensor.
weft_status lower_conv(lowering *state, const weft_layer *layer);

#endif
