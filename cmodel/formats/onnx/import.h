// Turning an ONNX graph into a real graph, one node at a time.
#ifndef WEFT_FORMATS_ONNX_IMPORT_H
#define WEFT_FORMATS_ONNX_IMPORT_H

#include "formats/onnx/model.h"
#include "weft/layers.h"

// Axis i in memory is axis axes[i] of a value.
typedef struct {
  int32_t axes[WEFT_MAX_RANK];
} onnx_order;

// Constants that turn integers into reals, as in weft_conversion. `run` is 0 if there are none.
typedef struct {
  size_t scales, zero_points, run;
} onnx_scales;

// An ONNX value: a tensor of the graph, seen with another shape and order of axes. So transposing
// and reshaping cost nothing until a layer needs its input in a certain way.
typedef struct {
  size_t tensor;
  weft_shape shape;
  onnx_order order;
  const char *origin;  // the initialiser whose elements a constant has, in their order; or NULL
  onnx_scales scales;  // yet to be applied to a constant, which may turn out to be weights
} onnx_value;

typedef struct {
  bool bound;
  onnx_value value;
  size_t weights;  // the last that were made of an initialiser: an index plus 1, or 0
} onnx_slot;

typedef struct {
  weft_onnx_model *model;
  weft_onnx_index index;
  onnx_slot *slots;  // one for each value of the index
  weft_graph *graph;
  weft_error *error;
  size_t counted;  // tensors whose bytes `held` includes
  uint64_t held;

  const Onnx__NodeProto *node;
  const char *name;  // for new tensors
  weft_op op;
  // The node's inputs, with a tensor of ONNX_ABSENT for those left out. Rules may change them.
  onnx_value *inputs;
  size_t input_count;
  float input_scale;  // of the first input of a QLinear operator
  bool accumulates;   // a convolution is to give its integer sums
} onnx_import;

#define ONNX_ABSENT SIZE_MAX

// How one operator is read. It gives the first output, and binds any others.
typedef weft_status onnx_reader(onnx_import *import, onnx_value *result);

typedef struct {
  const char *name;
  onnx_reader *read;
  size_t required;  // inputs
  weft_op op;
} onnx_rule;

// NULL for an operator that weft lacks.
const onnx_rule *onnx_find_rule(const char *domain, const char *name);

#define ONNX_FAIL(import, ...) WEFT_FAIL((import)->error, WEFT_ERR_FORMAT, __VA_ARGS__)
#define ONNX_UNSUPPORTED(import, ...) WEFT_FAIL((import)->error, WEFT_ERR_UNSUPPORTED, __VA_ARGS__)

#define ONNX_TRAINING_MODE "it is in training mode: call eval() before exporting"

// import.c

// Gives the node's output number `position` a value.
void onnx_bind(onnx_import *import, size_t position, const onnx_value *value);

// values.c

static inline const weft_tensor *onnx_tensor(const onnx_import *import, const onnx_value *value) {
  return &import->graph->tensors[value->tensor];
}

static inline bool onnx_is_constant(const onnx_import *import, const onnx_value *value) {
  return onnx_tensor(import, value)->constant != NULL;
}

static inline bool onnx_has_input(const onnx_import *import, size_t position) {
  return position < import->input_count && import->inputs[position].tensor != ONNX_ABSENT;
}

static inline size_t onnx_count(const onnx_value *value) {
  return weft_shape_elements(&value->shape);
}

#define ONNX_ROW_MAJOR ((onnx_order){{0, 1, 2, 3, 4, 5}})

// The type that ONNX sees.
weft_dtype onnx_type(const onnx_import *import, const onnx_value *value);
weft_status onnx_require_constant(const onnx_import *import, const onnx_value *value);
weft_status onnx_require_float(const onnx_import *import, const onnx_value *value);

// Where the value's elements lie in its tensor.
weft_view onnx_view(const onnx_value *value);

// The element at a place in a constant's tensor, and at a row-major index of the value.
double onnx_stored(const onnx_import *import, const onnx_value *value, size_t place);
double onnx_element(const onnx_import *import, const onnx_value *value, size_t index);

// A new constant of zeros, and a way to fill it that saturates integers.
weft_status onnx_constant(onnx_import *import, weft_dtype type, weft_shape shape,
                          onnx_value *value);
void onnx_store(const onnx_import *import, const onnx_value *value, size_t index, double element);
weft_status onnx_scalar(onnx_import *import, double element, onnx_value *value);

// Room that lasts until the model is read.
weft_status onnx_allocate_values(onnx_import *import, size_t count, onnx_value **values);

// A node on the tensors of `inputs`, whose output is like the first of them.
weft_node onnx_node(const onnx_import *import, weft_op op, const size_t *inputs, size_t count);
// Takes the graph's last tensor, whose axes are in `order`, as a value.
weft_status onnx_take(onnx_import *import, onnx_order order, onnx_value *value);
// The same for a tensor with the elements of `value`, in their order.
weft_status onnx_take_like(onnx_import *import, onnx_value *value);

// Each adds a layer only if it must.

// Applies a constant's scales.
weft_status onnx_settle(onnx_import *import, onnx_value *value);
// Gives the value a tensor with its axes in `order`, and of `shape` unless that is NULL.
weft_status onnx_arrange(onnx_import *import, onnx_value *value, onnx_order order,
                         const weft_shape *shape);
// The same, with the tensor's axes those of the value.
weft_status onnx_place(onnx_import *import, onnx_value *value, onnx_order order);
// Gives an 8-bit value a tensor with this scale and zero point, and the same elements.
weft_status onnx_relabel(onnx_import *import, onnx_value *value, float scale, int32_t zero_point);

// attributes.c

// Integers from an attribute or, in later opsets, from a constant input.
typedef struct {
  bool given;
  size_t count;
  const int64_t *attribute;
  const onnx_value *input;
} onnx_list;

// `position` may be ONNX_ABSENT.
weft_status onnx_get_list(const onnx_import *import, const char *name, size_t position,
                          onnx_list *list);
// Saturated to 32 bits; `absent` past the end.
int32_t onnx_item(const onnx_import *import, const onnx_list *list, size_t index, int32_t absent);
// The list as a set of axes: bit i for axis i.
weft_status onnx_get_axes(const onnx_import *import, size_t position, int32_t rank, uint32_t *axes);
// The attribute `axis`, resolved.
weft_status onnx_get_axis(const onnx_import *import, int32_t absent, int32_t rank, int32_t *axis);
// Leaves `value` alone if there is neither the attribute nor the input.
weft_status onnx_get_real(const onnx_import *import, const char *name, size_t position,
                          float *value);
bool onnx_text_is(const onnx_import *import, const char *name, const char *absent,
                  const char *text);

// shapes.c

weft_status onnx_reshape(onnx_import *import, onnx_value *value, weft_shape shape);
weft_status onnx_drop_axes(onnx_import *import, onnx_value *value, uint32_t axes);
// The attribute `shape`, or the input at `position`.
weft_status onnx_get_shape(const onnx_import *import, size_t position, weft_shape *shape);
// The value's own order, but with a set of axes moved to the end.
onnx_order onnx_order_ending_with(const onnx_value *value, uint32_t axes);
// Makes the value's axis axes[i] its axis i.
void onnx_transpose(onnx_value *value, const int32_t *axes);
// Adds leading axes of 1.
void onnx_raise_rank(onnx_value *value, int32_t rank);
onnx_reader onnx_read_identity, onnx_read_dropout, onnx_read_reshape, onnx_read_flatten,
    onnx_read_squeeze, onnx_read_unsqueeze, onnx_read_transpose, onnx_read_depth_to_space,
    onnx_read_space_to_depth;

// slices.c

weft_status onnx_slice(onnx_import *import, onnx_value *value, int32_t axis, weft_range range);
weft_status onnx_concatenate(onnx_import *import, onnx_value *values, size_t count, int32_t axis,
                             onnx_value *result);
weft_status onnx_pad(onnx_import *import, onnx_value *value, const int32_t *before,
                     const int32_t *after, int32_t element);
onnx_reader onnx_read_slice, onnx_read_split, onnx_read_gather, onnx_read_concat, onnx_read_pad;

// constants.c: what is worked out while reading

weft_status onnx_load(onnx_import *import, const Onnx__TensorProto *proto, onnx_value *value);
// Sets `folded` if the node's inputs are constants and it is arithmetic.
weft_status onnx_try_fold(onnx_import *import, onnx_value *result, bool *folded);
onnx_reader onnx_read_constant, onnx_read_shape, onnx_read_constant_of_shape, onnx_read_cast,
    onnx_read_expand, onnx_read_product, onnx_read_only_constants;

// arithmetic.c

// Replaces `a` with the result.
weft_status onnx_binary(onnx_import *import, weft_op op, onnx_value *a, onnx_value b);
weft_status onnx_scale(onnx_import *import, onnx_value *value, float factor);
// Gives a vector the axes to broadcast along axis 1 of a tensor of `rank` axes.
weft_status onnx_per_channel(onnx_import *import, onnx_value *vector, int32_t rank);
weft_status onnx_reduce(onnx_import *import, weft_op op, onnx_value *value, uint32_t axes);
onnx_reader onnx_read_binary, onnx_read_divide, onnx_read_power, onnx_read_table,
    onnx_read_function, onnx_read_clip, onnx_read_hard_sigmoid, onnx_read_batch_norm,
    onnx_read_reduction, onnx_read_softmax;

// windows.c

weft_status onnx_check_image(const onnx_import *import, const onnx_value *value);
// Sees an NCHW or NCW value as an NHWC tensor, and back.
weft_status onnx_place_image(onnx_import *import, onnx_value *value);
weft_status onnx_take_image(onnx_import *import, int32_t rank, onnx_value *value);
// `kernel` has the height and the width.
weft_status onnx_get_windows(const onnx_import *import, const weft_shape *input,
                             const int32_t *kernel, weft_window *windows);
onnx_reader onnx_read_pool, onnx_read_global_pool, onnx_read_resize;

// filters.c

onnx_reader onnx_read_conv, onnx_read_gemm, onnx_read_matmul;

// quantised.c

weft_status onnx_dequantise_with(onnx_import *import, onnx_value *value, float scale,
                                 int32_t zero_point);
onnx_reader onnx_read_quantise, onnx_read_dequantise, onnx_read_dynamic_quantise, onnx_read_qlinear,
    onnx_read_qlinear_concat, onnx_read_integer;

#endif
