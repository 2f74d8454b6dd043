// Adding and removing an ONNX graph's nodes and constants.
#ifndef WEFT_SHRINK_REWRITE_ONNX_EDITOR_H
#define WEFT_SHRINK_REWRITE_ONNX_EDITOR_H

#include <jansson.h>

#include "formats/onnx/model.h"

typedef struct {
  weft_onnx_model model;
  Onnx__GraphProto *graph;
  weft_onnx_index index;  // of the graph as it was
  bool *gone;             // for each value of the index
  json_t *names;          // of the new values, as keys
  Onnx__NodeProto **nodes;
  size_t node_count;
  bool microsoft;  // a new node is in ONNX Runtime's own domain
  weft_error *error;
} onnx_editor;

// Leaves room for `additions` nodes and as many constants. Close it, on failure too.
weft_status editor_open(weft_file file, const char *path, size_t additions, onnx_editor *editor,
                        weft_error *error);
void editor_close(onnx_editor *editor);

// Memory that lasts as long as the editor. `result` is the address of a pointer.
weft_status editor_allocate(onnx_editor *editor, size_t count, size_t size, void *result);

// Takes away one use of a constant. What nothing needs any more goes, and its name is free.
void editor_release(onnx_editor *editor, const char *name);

// The name for a new value: `base` and `suffix`, made longer if that is taken.
weft_status editor_name(onnx_editor *editor, const char *base, const char *suffix, char **name);

// Does not copy the elements.
weft_status editor_add_constant(onnx_editor *editor, char *name, int32_t type, weft_shape shape,
                                const void *elements);

// Nodes, old or new, are in the written graph in the order that they are put there.
void editor_put(onnx_editor *editor, Onnx__NodeProto *node);
// A node that is not put anywhere yet.
weft_status editor_node(onnx_editor *editor, const char *type, char *const *inputs, size_t count,
                        char *output, Onnx__NodeProto **node);
weft_status editor_set_input(onnx_editor *editor, Onnx__NodeProto *node, size_t position,
                             char *name);
// Gives a new DequantizeLinear node the axis of its scales, if it has several; otherwise -1.
weft_status editor_set_axis(onnx_editor *editor, Onnx__NodeProto *node, int32_t axis);

// Writes one file, with any external data inside.
weft_status editor_write(onnx_editor *editor, FILE *out);

#endif
