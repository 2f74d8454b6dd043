// Weight tensors as NumPy files.
#ifndef WEFT_NPZ_H
#define WEFT_NPZ_H

#include <stdio.h>

#include "weft/graph.h"

WEFT_BEGIN_DECLS

// Writes an .npz archive with three arrays for each of the graph's weight tensors: KEY, KEY.scale
// and KEY.zero_point, and KEY.block if it has blocks. KEY is the tensor's name, with '_' for
// whatever would not be a harmless relative path, and "#INDEX" after it if it would clash with
// another key.
weft_status weft_npz_write_weights(FILE *file, const weft_graph *graph, weft_error *error);

WEFT_END_DECLS

#endif
