// A graph's weight tensors, with the names and layouts that its file gives them.
#ifndef WEFT_SHRINK_REWRITE_STORED_H
#define WEFT_SHRINK_REWRITE_STORED_H

#include "formats/source/catalogue.h"
#include "shrink/rewrite/edits.h"

typedef struct {
  rewriting job;  // for a graph without layers, an edit for each tensor: `old` and `weights` alone
  weft_source source;
  struct json_t *positions;  // of the source's tensors, by name
} stored_model;

// Close it, on failure too.
weft_status stored_open(const char *path, const weft_graph *graph, const weft_channels *kept,
                        stored_model *model, weft_error *error);
void stored_close(stored_model *model);

// NULL if the file has these weights in stream order, or computes them.
const source_matrix *stored_matrix(const stored_model *model, const layer_edit *edit);

// These take such a matrix, or NULL for stream order.

weft_shape stored_shape(const source_matrix *matrix, const layer_edit *edit);
// Where the unpruned weight number `index` of the stream lies in a row-major array of that shape.
size_t stored_place(const source_matrix *matrix, size_t index);

#endif
