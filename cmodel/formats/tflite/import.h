// Turning a TFLite subgraph into a graph, one operator at a time.
#ifndef WEFT_FORMATS_TFLITE_IMPORT_H
#define WEFT_FORMATS_TFLITE_IMPORT_H

#include "formats/tflite/access.h"
#include "weft/layers.h"

// What one of the file's tensors has become in the graph: an index plus 1, or 0 if nothing yet.
typedef struct {
  size_t tensor;
  size_t weights[2];  // as filters, and as depthwise taps
} tflite_binding;

typedef struct {
  weft_graph *graph;
  weft_error *error;
  tflite_subgraph subgraph;
  tflite_binding *bindings;
  uint64_t held;  // bytes of the graph and its activations so far
  tflite_operator op;
  weft_node node;
  size_t halfway;  // the input of an operator's second layer
} tflite_import;

// Counts bytes against WEFT_MAX_ACTIVATION_BYTES. Tensors may share data and names in a file, so
// the file's size is no bound.
weft_status tflite_hold(tflite_import *import, uint64_t bytes);

static inline bool tflite_has_input(const tflite_import *import, size_t slot) {
  return slot < import->op.inputs.count && import->op.inputs.values[slot] != -1;
}

// The operator's input, as the file has it.
weft_status tflite_input(const tflite_import *import, size_t slot, tflite_tensor *tensor);

// An input that must be a constant, from the file or worked out earlier. Its data may be unaligned.
weft_status tflite_constant(const tflite_import *import, size_t slot, weft_tensor *tensor);

// Brings an input that must be a float32 constant into the graph, ahead of the operator's output.
weft_status tflite_reals(tflite_import *import, size_t slot, size_t *index);

// Its `least` to `most` integers, saturated to 32 bits. `count` may be NULL.
weft_status tflite_integers(const tflite_import *import, size_t slot, size_t least, size_t most,
                            int32_t *values, size_t *count);

// Makes an output the node's, and binds it to the graph's next tensor. A rule starts with output 0.
weft_status tflite_output(tflite_import *import, size_t slot);

// For an operator that takes two layers: what was just added becomes the node's input.
void tflite_continue(tflite_import *import);

// The node's first input.
static inline const weft_tensor *tflite_source(const tflite_import *import) {
  return &import->graph->tensors[import->node.inputs[0]];
}

// How one operator is read.
typedef struct {
  const char *name;
  weft_status (*read)(tflite_import *import);
  weft_op op;
  size_t first, count;  // the inputs that become the node's; a count of 0 takes all
} tflite_rule;

// NULL for an operator that weft lacks.
const tflite_rule *tflite_find_rule(const char *name);

// weights.c

// Fails if the operator, which has weights, is not quantised to 8 bits throughout. A real graph
// also takes float activations.
weft_status tflite_check_precision(const tflite_import *import);
weft_status tflite_read_conv(tflite_import *import);
weft_status tflite_read_pool(tflite_import *import);

// shapes.c

weft_status tflite_read_reshape(tflite_import *import);
weft_status tflite_read_squeeze(tflite_import *import);
weft_status tflite_read_expand_dims(tflite_import *import);
weft_status tflite_read_pad(tflite_import *import);
weft_status tflite_read_transpose(tflite_import *import);
weft_status tflite_read_space_to_depth(tflite_import *import);
weft_status tflite_read_depth_to_space(tflite_import *import);
weft_status tflite_read_space_to_batch(tflite_import *import);
weft_status tflite_read_batch_to_space(tflite_import *import);

// slices.c

weft_status tflite_read_slice(tflite_import *import);
weft_status tflite_read_tile(tflite_import *import);
weft_status tflite_read_strided_slice(tflite_import *import);
weft_status tflite_read_split(tflite_import *import);
weft_status tflite_read_split_v(tflite_import *import);
weft_status tflite_read_unpack(tflite_import *import);

// constants.c: arithmetic on shapes, done while reading

weft_status tflite_read_shape(tflite_import *import);
weft_status tflite_fold_binary(tflite_import *import);
weft_status tflite_fold_product(tflite_import *import);
weft_status tflite_fold_gather(tflite_import *import);

#endif
