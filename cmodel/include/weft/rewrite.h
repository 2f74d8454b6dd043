// Removing a network's dead channels, and writing a changed network (change.h) back to the format
// that it came in (library weft_rewrite, docs/rewriting.md).
//
// `model_path` is always the file that the graph was loaded from, which is only read. Messages
// about it start with its path.
#ifndef WEFT_REWRITE_H
#define WEFT_REWRITE_H

#include <stdio.h>

#include "weft/graph.h"

WEFT_BEGIN_DECLS

// What is left of an axis. If `indices` is NULL, all of it is.
typedef struct {
  size_t count;
  int32_t *indices;  // positions along the original axis, rising
} weft_kept;

// What channel pruning has left of each weight tensor. A zeroed one stands for everything.
typedef struct {
  size_t weights_count;
  weft_kept *filters;   // along the first axis; unused for depthwise weights
  weft_kept *channels;  // along the last axis
} weft_channels;

// Leaves `kept` zeroed.
void weft_channels_free(weft_channels *kept);

// Removes the channels that no layer uses, and those that are constant and fold into a bias, with
// all that only serves to compute them. Every output bit stays the same, and so do the indices of
// tensors, weights and layers. It leaves alone what weft_write_model() could not express in
// `model_path`, which may be NULL. `kept` starts zeroed, and accumulates over calls.
weft_status weft_prune_channels(const char *model_path, weft_graph *graph, weft_channels *kept,
                                weft_error *error);

// Fails as weft_write_model() would if every changeable layer of the unpruned `graph` had changed.
weft_status weft_check_writable(const char *model_path, const weft_graph *graph, weft_error *error);

// Below, `kept` may be NULL if no channels were pruned. After a failure `out` is to be discarded.

// Writes the model with the weights, scales, biases and channels of `changed`, and all else as it
// was. A graph without layers gives safetensors. WEFT_ERR_UNSUPPORTED means that the file has no
// way to hold the change.
weft_status weft_write_model(const char *model_path, const weft_graph *changed,
                             const weft_channels *kept, FILE *out, weft_error *error);

// Each writes safetensors with the names, shapes and layouts of the weights in `model_path`. A mask
// is true where a weight is not its zero point. Pruned channels are false, or 0.
weft_status weft_write_masks(const char *model_path, const weft_graph *changed,
                             const weft_channels *kept, FILE *out, weft_error *error);
weft_status weft_write_dequantised(const char *model_path, const weft_graph *changed,
                                   const weft_channels *kept, FILE *out, weft_error *error);

// Reads such masks for the unpruned `graph`, into a list for weft_masks_free() (change.h). A
// tensor without a mask in the file gets NULL. On failure `*masks` is NULL.
weft_status weft_read_masks(const char *mask_path, const char *model_path, const weft_graph *graph,
                            uint8_t ***masks, weft_error *error);

WEFT_END_DECLS

#endif
