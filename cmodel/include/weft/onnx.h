// The reader of ONNX models (docs/onnx.md).
#ifndef WEFT_ONNX_H
#define WEFT_ONNX_H

#include "weft/graph.h"

WEFT_BEGIN_DECLS

// Whether the bytes start as an ONNX model does. The format has no magic number, so try this last.
bool weft_is_onnx(const void *bytes, size_t size);

// Fills an empty graph with a real one (real.h), and leaves it empty on failure. It keeps no
// pointer into `bytes`. External data is looked for beside `path`, and refused if that is NULL.
weft_status weft_onnx_read(const void *bytes, size_t size, const char *path, weft_graph *real,
                           weft_error *error);

WEFT_END_DECLS

#endif
