// The weights of a model in any file format, one tensor at a time (docs/weights.md).
#ifndef WEFT_SOURCE_H
#define WEFT_SOURCE_H

#include "weft/graph.h"
#include "weft/quantise.h"

WEFT_BEGIN_DECLS

typedef enum {
  WEFT_ROLE_CONV,  // grouped and transposed ones too
  WEFT_ROLE_DEPTHWISE,
  WEFT_ROLE_MATRIX,     // fully connected or recurrent
  WEFT_ROLE_EMBEDDING,  // a table of which an inference reads only some rows
} weft_role;

// "conv", "depthwise", "matrix" or "embedding".
const char *weft_role_name(weft_role role);

typedef struct {
  const char *name;  // any bytes but NUL; empty for a lone .npy tensor
  weft_role role;
  weft_shape shape;         // in stream order, as weft_weights will have it
  const char *stored_type;  // "float32", "bfloat16", "int8", "int4", ...
  uint64_t stored_bytes;    // of its elements in the file
  bool quantised_here;      // it is stored as floats, so a weft_quantisation applies to it
} weft_source_tensor;

// A constant of the file that is not among its weight tensors.
typedef struct {
  const char *name;
  const char *reason;  // a phrase, such as "tied to wte.weight"
  uint64_t elements, stored_bytes;
  bool minor;  // a bias or another vector or scalar: worth a count, but not a line of its own
} weft_left_out;

// Everything is read-only, and lasts until the source is closed.
typedef struct {
  const char *path;    // of the model's file, even if a folder was given
  const char *format;  // "TFLite", "ONNX", "safetensors" or "NumPy"
  weft_source_tensor *tensors;
  size_t tensor_count;  // at least 1
  weft_left_out *left_out;
  size_t left_out_count;
  struct weft_source_state *state;
} weft_source;

// Lists the tensors of a model file, an index of shards, or a folder that holds one model, without
// loading them. Fails if there are none. Messages start with the path. On failure `source` is
// zeroed.
weft_status weft_source_open(const char *path, weft_source *source, weft_error *error);

// Accepts a zeroed source.
void weft_source_close(weft_source *source);

// Fails if `output` is one of the source's files, shards and external data included.
weft_status weft_source_refuse_overwrite(const weft_source *source, const char *output,
                                         weft_error *error);

// Reads tensor `index` into new `weights`, which are zeroed on failure. Integers are kept as they
// are, and floats are quantised. Any number of threads may call it at once. It needs little memory
// beyond the result, and lets go of the file's pages that it has read.
weft_status weft_source_read(const weft_source *source, size_t index,
                             const weft_quantisation *quantisation, weft_weights *weights,
                             weft_error *error);

// Reads every tensor into `graph->weights` of an empty graph, and leaves it empty on failure.
weft_status weft_source_read_all(const weft_source *source, const weft_quantisation *quantisation,
                                 weft_graph *graph, weft_error *error);

WEFT_END_DECLS

#endif
