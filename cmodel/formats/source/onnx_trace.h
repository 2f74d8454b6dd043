// Tracing an ONNX value back to the constants that it is made of.
#ifndef WEFT_FORMATS_SOURCE_ONNX_TRACE_H
#define WEFT_FORMATS_SOURCE_ONNX_TRACE_H

#include <string.h>

#include "formats/onnx/model.h"
#include "formats/source/view.h"

// What has become of one of a graph's constants.
typedef struct {
  bool taken;               // as weights, or as their mask, scales or zero points
  const char *reason;       // why a layer's weights could not be
  weft_onnx_tensor tensor;  // once it has been read, which may copy it; `name` is NULL until then
} constant_use;

typedef struct onnx_scope {
  const struct onnx_scope *outer;
  weft_onnx_model *model;
  weft_onnx_index index;
  constant_use *uses;  // one for each value of the index
  weft_error *error;
} onnx_scope;

typedef struct {
  const char *name;    // of the constant that holds the values; NULL if the value is not constant
  const char *reason;  // NULL, or why there is no view of it
  source_view view;
  constant_use *uses[SOURCE_PARTS];  // NULL where there is no such part
} onnx_trace;

static inline bool onnx_is_op(const Onnx__NodeProto *node, const char *op) {
  return node != NULL && strcmp(node->op_type, op) == 0;
}

// Fails only if the file is damaged.
weft_status onnx_trace_value(const onnx_scope *scope, const char *name, onnx_trace *trace);

// Where an operator has its scales and zero points.
typedef struct {
  int scales, zero_points;  // inputs; 0 if there is none
  int axis;                 // from the end if negative
  size_t block;
} onnx_scaling;

// Adds them to a trace that has a view, or sets its reason.
weft_status onnx_trace_scaling(const onnx_scope *scope, const Onnx__NodeProto *node,
                               onnx_scaling scaling, onnx_trace *trace);

// The same for MatMulNBits, whose packed bytes become a matrix of filters.
weft_status onnx_trace_packed(const onnx_scope *scope, const Onnx__NodeProto *node,
                              onnx_trace *trace);

#endif
