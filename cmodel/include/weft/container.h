// .weft files: compressed weight tensors with all that restores them (docs/weft-file.md).
#ifndef WEFT_CONTAINER_H
#define WEFT_CONTAINER_H

#include <stdio.h>

#include "weft/graph.h"
#include "weft/image.h"

WEFT_BEGIN_DECLS

#define WEFT_CONTAINER_VERSION 1

// Whether the bytes start as a .weft file does.
bool weft_is_container(const void *bytes, size_t size);

// Writes the graph's weight tensors, which `image` holds.
weft_status weft_container_write(FILE *file, const weft_graph *graph, const weft_image *image,
                                 weft_error *error);

// The size of that file.
uint64_t weft_container_bytes(const weft_graph *graph, const weft_image *image);

// Checks the whole file, then fills `weights` and its values in an empty `graph` by `decode`. On
// failure the graph is left empty.
weft_status weft_container_read(const void *bytes, size_t size, weft_decoder decode,
                                weft_graph *graph, weft_error *error);

WEFT_END_DECLS

#endif
