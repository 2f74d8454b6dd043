// An ONNX file as protobuf-c messages, with its tensors and the names of its values.
#ifndef WEFT_ONNX_MODEL_H
#define WEFT_ONNX_MODEL_H

#include <stdbool.h>

#include "formats/arena.h"
#include "onnx.pb-c.h"
#include "weft/file.h"
#include "weft/tensor.h"

// Of a QuantizeLinear or DequantizeLinear, read or written.
#define WEFT_ONNX_MAX_SCALE 0x1p30

WEFT_BEGIN_DECLS

// A mapped file of external data.
typedef struct weft_onnx_external {
  struct weft_onnx_external *next;
  const char *location;
  weft_file file;
} weft_onnx_external;

// Every raw_data points into the caller's bytes. No name, op_type, domain, key or value string is
// NULL. Fields that the schema does not know are kept, so packing `proto` loses nothing.
typedef struct {
  Onnx__ModelProto *proto;  // has a graph
  int64_t opset;            // of the default domain; 0 if it is not imported
  const char *path;
  weft_arena arena;
  weft_onnx_external *externals;
} weft_onnx_model;

// `bytes` and `path` outlive the model. External data is looked for beside `path`, and refused if
// that is NULL. On failure there is nothing to close.
weft_status weft_onnx_open(const void *bytes, size_t size, const char *path, weft_onnx_model *model,
                           weft_error *error);
void weft_onnx_close(weft_onnx_model *model);

// Zeroed memory that lasts until the model is closed; NULL if there is none.
void *weft_onnx_allocate(weft_onnx_model *model, size_t count, size_t size);

// TensorProto.DataType, of which the packaged schema knows only the first 16.
typedef enum {
  WEFT_ONNX_FLOAT = 1,
  WEFT_ONNX_UINT8,
  WEFT_ONNX_INT8,
  WEFT_ONNX_UINT16,
  WEFT_ONNX_INT16,
  WEFT_ONNX_INT32,
  WEFT_ONNX_INT64,
  WEFT_ONNX_STRING,
  WEFT_ONNX_BOOL,
  WEFT_ONNX_FLOAT16,
  WEFT_ONNX_DOUBLE,
  WEFT_ONNX_UINT32,
  WEFT_ONNX_UINT64,
  WEFT_ONNX_BFLOAT16 = 16,
  WEFT_ONNX_UINT4 = 21,
  WEFT_ONNX_INT4,
} weft_onnx_type;

// "float32", "int4", ...; "unknown" for a number that weft does not know.
const char *weft_onnx_type_name(int32_t type);
// False if weft_dtype has no such type.
bool weft_onnx_dtype(int32_t type, weft_dtype *dtype);

// Elements as raw_data holds them: row-major, little-endian, NOT ALIGNED, and two 4-bit elements
// to a byte with the first in the low half.
typedef struct {
  const char *name;
  int32_t type;  // a weft_onnx_type
  weft_shape shape;
  size_t count, size;  // elements and bytes
  const uint8_t *bytes;
} weft_onnx_tensor;

// Finds the elements wherever they are stored, and checks their number against the shape. Only
// integers in the typed fields are copied. Other types than those above, strings, and more than
// WEFT_MAX_RANK axes give WEFT_ERR_UNSUPPORTED. Messages name the tensor. Not thread-safe.
weft_status weft_onnx_read_tensor(weft_onnx_model *model, const Onnx__TensorProto *proto,
                                  weft_onnx_tensor *tensor, weft_error *error);

double weft_onnx_element(const weft_onnx_tensor *tensor, size_t index);

// A value of a graph: an input, an initialiser or a node's output.
typedef struct {
  const char *name;
  const Onnx__TensorProto *constant;  // an initialiser, or a Constant node's `value`; or NULL
  const Onnx__NodeProto *producer;    // or NULL
  const Onnx__NodeProto *consumer;    // the first, or NULL
  size_t uses;                        // as a node's input or the graph's output
} weft_onnx_value;

typedef struct {
  weft_onnx_value *values;  // sorted by name
  size_t count;
} weft_onnx_index;

// Lists the values of the main graph or of a subgraph. Fails if one is defined twice.
weft_status weft_onnx_index_graph(weft_onnx_model *model, const Onnx__GraphProto *graph,
                                  weft_onnx_index *index, weft_error *error);
// NULL if there is none, as for the "" of an omitted input.
weft_onnx_value *weft_onnx_find(const weft_onnx_index *index, const char *name);

bool weft_onnx_default_domain(const char *domain);

// The name of an input; "" if the node has none there.
static inline const char *weft_onnx_input(const Onnx__NodeProto *node, size_t position) {
  return position < node->n_input ? node->input[position] : "";
}

// NULL if the node has none of that name.
const Onnx__AttributeProto *weft_onnx_attribute(const Onnx__NodeProto *node, const char *name);
int64_t weft_onnx_int(const Onnx__NodeProto *node, const char *name, int64_t absent);
float weft_onnx_float(const Onnx__NodeProto *node, const char *name, float absent);

WEFT_END_DECLS

#endif
