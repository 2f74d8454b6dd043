// The reader of TensorFlow Lite models (docs/models.md).
#ifndef WEFT_TFLITE_H
#define WEFT_TFLITE_H

#include "weft/graph.h"

WEFT_BEGIN_DECLS

// Whether the bytes carry TFLite's file identifier.
bool weft_is_tflite(const void *bytes, size_t size);

// Fills an empty `graph` from the model's main subgraph, and leaves it empty on failure. The graph
// keeps no pointer into `bytes`, which are aligned to 8. Its layers stay within their tensors,
// whatever the file held.
weft_status weft_tflite_read(const void *bytes, size_t size, weft_graph *graph, weft_error *error);

// The same as a real graph (real.h), which may have float and hybrid layers and groups.
weft_status weft_tflite_read_real(const void *bytes, size_t size, weft_graph *real,
                                  weft_error *error);

WEFT_END_DECLS

#endif
