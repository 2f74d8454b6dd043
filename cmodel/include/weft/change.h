// Changing a network's weights (library weft_change).
//
// A changed model is an integer weft_graph like any other, and has the layers and the weight names
// of the graph that it came from. What may differ is its weights' values, scales and zero points,
// its filter tables, and, after channel pruning, its channel counts. Activations keep their scales.
#ifndef WEFT_CHANGE_H
#define WEFT_CHANGE_H

#include "weft/graph.h"
#include "weft/npy.h"

WEFT_BEGIN_DECLS

// Fills an empty `copy`, and leaves it empty on failure.
weft_status weft_graph_copy(const weft_graph *graph, weft_graph *copy, weft_error *error);

// Multiplications in one dense inference.
double weft_graph_macs(const weft_graph *graph);

// Whether the layer has weights, and no other layer shares them.
bool weft_layer_is_changeable(const weft_graph *graph, size_t layer);

// Whether the filters have one scale between them. A change must keep it so, for a format or a
// runtime may allow no other.
bool weft_weights_share_scale(const weft_weights *weights);

// In real units.
double weft_filter_bias(const weft_graph *graph, size_t layer, size_t filter);

// Gives a filter of a changeable layer a new weight scale and real bias, and derives its row of the
// filter table. Its values stay as they are.
void weft_set_filter(weft_graph *graph, size_t layer, size_t filter, float scale, double bias);

// The tensor that an output is judged by: the input of the softmax or arg-max that makes it, seen
// through conversions and reshapes, or else the last quantised tensor on the way to it.
size_t weft_judged_tensor(const weft_graph *graph, size_t output, bool *before_softmax);

// Rows of sample inputs.
typedef struct {
  const weft_array *inputs;  // one per graph input, as weft_count_rows() accepts them
  const weft_array *labels;  // as weft_check_labels() accepts them, or NULL
  const size_t *rows;        // the indices of those to use, in random order
  size_t count;
} weft_samples;

// A list of masks has an entry per weight tensor: NULL, or rows * columns bytes in stream order,
// with 0 where the weight must be its zero point. Accepts NULL.
void weft_masks_free(uint8_t **masks, size_t count);

WEFT_END_DECLS

#endif
