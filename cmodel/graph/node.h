// What the weft_add_* functions share.
#ifndef WEFT_GRAPH_NODE_H
#define WEFT_GRAPH_NODE_H

#include "weft/layers.h"

static inline const weft_tensor *weft_node_input(const weft_node *node, size_t index) {
  return &node->graph->tensors[node->inputs[index]];
}

// Whether the node computes on float32 tensors, and so has no integer parameters.
static inline bool weft_node_is_real(const weft_node *node) {
  return node->graph->real && node->input_count > 0 &&
         weft_node_input(node, 0)->type == WEFT_FLOAT32;
}

// Fails unless the node has `count` inputs.
weft_status weft_node_arity(const weft_node *node, size_t count, weft_error *error);

// Fails unless the node has `count` inputs, all of the output's type.
weft_status weft_node_uniform(const weft_node *node, size_t count, weft_error *error);

// The same, and unless it is real they and the output must pass weft_check_quantised().
weft_status weft_node_quantised(const weft_node *node, size_t count, weft_error *error);

weft_status weft_check_8bit(const weft_tensor *tensor, weft_error *error);

// Fails unless the node is real or its first input has 8 bits.
weft_status weft_node_8bit(const weft_node *node, weft_error *error);

// 8 bits, a usable scale and a zero point within the type.
weft_status weft_check_quantised(const weft_tensor *tensor, weft_error *error);

// Fails unless the tensor has the four axes of an image.
weft_status weft_check_image(const weft_tensor *tensor, weft_error *error);

// The node's clamp in elements of its output.
weft_status weft_node_limits(const weft_node *node, int32_t *low, int32_t *high, weft_error *error);

// Appends the output, with `shape`, and `layer`, whose parameters are set.
weft_status weft_node_finish(const weft_node *node, weft_layer *layer, const weft_shape *shape,
                             weft_error *error);

// The same, but if every input is a constant, appends only the result as a constant.
weft_status weft_node_fold(const weft_node *node, weft_layer *layer, const weft_shape *shape,
                           weft_error *error);

#endif
