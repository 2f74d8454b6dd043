// The reader of ONNX models (docs/onnx.md).
#ifndef WEFT_ONNX_H
#define WEFT_ONNX_H

#include "weft/graph.h"

WEFT_BEGIN_DECLS

// Whether the bytes start as an ONNX model does. The format has no magic number, so try this last.
bool weft_is_onnx(const void *bytes, size_t size);

WEFT_END_DECLS

#endif
