// A changed graph in the terms of the file that it came from: what lowering did is undone.
#ifndef WEFT_SHRINK_REWRITE_EDITS_H
#define WEFT_SHRINK_REWRITE_EDITS_H

#include "formats/arena.h"
#include "weft/file.h"
#include "weft/rewrite.h"

// One of the file's layers with filters.
typedef struct {
  const weft_layer *layer;  // of the model as it was loaded
  const weft_weights *old;
  size_t first, groups;  // its layers in the changed graph: the first, and how many there are

  weft_weights weights;
  weft_kept filters, channels;  // the same, if it is depthwise
  float input_scale;
  int32_t *biases;       // of the filter table
  double *bias_changes;  // to add to the layer's own real biases, if it has float tensors
  bool biases_differ, differs;

  bool rigid_input, rigid_output;  // the file cannot give that tensor fewer channels
} layer_edit;

typedef struct {
  weft_file file;
  const char *path;
  weft_graph original;
  layer_edit *edits;  // in the order of the file
  size_t count;
  weft_arena arena;
  weft_error *error;
} rewriting;

// Close it, on failure too.
weft_status rewriting_open(const char *path, const weft_graph *changed, const weft_channels *kept,
                           rewriting *job, weft_error *error);
void rewriting_close(rewriting *job);

// Fails with WEFT_ERR_UNSUPPORTED.
weft_status rewriting_refuse(const rewriting *job, const layer_edit *edit, const char *reason);

static inline size_t kept_index(weft_kept kept, size_t index) {
  return kept.indices != NULL ? (size_t)kept.indices[index] : index;
}

// Where the edit's weight number `index` was among the old ones.
size_t edit_old_place(const layer_edit *edit, size_t index);

// `names` has a space before and after each.
bool is_among(const char *name, const char *names);

// For each format: marks what is rigid, and writes the file unless `out` is NULL.
weft_status tflite_find_rigid(rewriting *job);
weft_status tflite_rewrite(rewriting *job, FILE *out);
weft_status onnx_find_rigid(rewriting *job);
weft_status onnx_rewrite(rewriting *job, FILE *out);

#endif
