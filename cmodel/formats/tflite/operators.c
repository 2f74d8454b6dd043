// The operators that weft reads, and those of them that need only a few lines.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/tflite/import.h"

static weft_status read_binary(tflite_import *import) {
  const weft_dtype type = import->node.output.type;
  return type == WEFT_INT32 || type == WEFT_INT64 ? tflite_fold_binary(import)
                                                  : weft_add_binary(&import->node, import->error);
}

static weft_status read_reduction(tflite_import *import) {
  const weft_op op = import->node.op;
  const bool one_axis = op == WEFT_OP_ARG_MAX || op == WEFT_OP_ARG_MIN;
  int32_t axes[2 * WEFT_MAX_RANK];  // an axis may be named twice
  size_t count;
  WEFT_TRY(tflite_integers(import, 1, one_axis, one_axis ? 1 : 2 * WEFT_MAX_RANK, axes, &count));
  uint32_t mask = 0;
  for (size_t i = 0; i < count; i++) {
    WEFT_TRY(weft_resolve_axis(tflite_source(import)->shape.rank, &axes[i], import->error));
    mask |= 1U << axes[i];
  }
  return weft_add_reduction(&import->node, mask, import->op.options.keep_rank, import->error);
}

static weft_status read_table(tflite_import *import) {
  if (import->op.options.approximate) {
    return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED, "the approximate form is not supported");
  }
  return weft_add_table(&import->node, import->op.options.factor, import->error);
}

static weft_status add_relu(const tflite_import *import, float low, float high) {
  weft_node node = import->node;
  node.clamp = &(weft_clamp){low, high};
  return weft_add_table(&node, 0, import->error);
}

static weft_status read_relu(tflite_import *import) { return add_relu(import, 0, INFINITY); }
static weft_status read_relu6(tflite_import *import) { return add_relu(import, 0, 6); }
static weft_status read_relu_0_to_1(tflite_import *import) { return add_relu(import, 0, 1); }
static weft_status read_relu_n1_to_1(tflite_import *import) { return add_relu(import, -1, 1); }

static weft_status read_softmax(tflite_import *import) {
  const float beta = import->node.op == WEFT_OP_SOFTMAX ? import->op.options.factor : 1;
  return weft_add_softmax(&import->node, beta, import->error);
}

// A float16 model stores its constants in half precision, and widens them as it starts.
static weft_status widen_constant(const tflite_import *import) {
  weft_tensor wide = *tflite_source(import);
  const void *halves = wide.constant;
  wide.type = WEFT_FLOAT32;
  wide.constant = NULL;
  WEFT_TRY(weft_graph_add_tensor(import->graph, &wide, import->error));
  float *reals = malloc(weft_tensor_bytes(&wide));
  import->graph->tensors[import->graph->tensor_count - 1].constant = reals;
  for (size_t i = weft_shape_elements(&wide.shape); reals != NULL && i-- > 0;) {
    reals[i] = (float)weft_element(WEFT_FLOAT16, halves, i);
  }
  return reals != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(import->error);
}

static weft_status read_conversion(tflite_import *import) {
  const weft_tensor *source = tflite_source(import);
  if (import->node.op == WEFT_OP_DEQUANTISE && source->constant != NULL) {
    // Weights are known by the name of the tensor that stores them.
    import->node.output.name = source->name;
    if (source->type == WEFT_FLOAT16) {
      return widen_constant(import);
    }
  }
  if (import->node.op == WEFT_OP_QUANTISE && source->type != WEFT_FLOAT32) {
    import->node.op = WEFT_OP_REQUANTISE;
    return read_table(import);
  }
  return weft_add_conversion(&import->node, import->error);
}

static weft_status read_resize(tflite_import *import) {
  const tflite_options *options = &import->op.options;
  int32_t size[2];
  WEFT_TRY(tflite_integers(import, 1, 2, 2, size, NULL));
  return weft_add_resize(&import->node, size[0], size[1],
                         (weft_resize){options->align_corners, options->half_pixel_centres},
                         import->error);
}

static weft_status read_concatenation(tflite_import *import) {
  if (import->node.clamp != NULL) {
    return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED, "a fused activation is not supported");
  }
  return weft_add_concatenation(&import->node, import->op.options.axis, false, import->error);
}

static weft_status read_pack(tflite_import *import) {
  return weft_add_concatenation(&import->node, import->op.options.axis, true, import->error);
}

static const tflite_rule RULES[] = {
    {"CONV_2D", tflite_read_conv, WEFT_OP_CONV, 0, 1},
    {"DEPTHWISE_CONV_2D", tflite_read_conv, WEFT_OP_DEPTHWISE, 0, 1},
    {"FULLY_CONNECTED", tflite_read_conv, WEFT_OP_FULLY_CONNECTED, 0, 1},
    {"ADD", read_binary, WEFT_OP_ADD, 0, 2},
    {"SUB", read_binary, WEFT_OP_SUB, 0, 2},
    {"MUL", read_binary, WEFT_OP_MUL, 0, 2},
    {"SQUARED_DIFFERENCE", read_binary, WEFT_OP_SQUARED_DIFFERENCE, 0, 2},
    {"PRELU", read_binary, WEFT_OP_PRELU, 0, 2},
    {"MAXIMUM", read_binary, WEFT_OP_MAXIMUM, 0, 2},
    {"MINIMUM", read_binary, WEFT_OP_MINIMUM, 0, 2},
    {"AVERAGE_POOL_2D", tflite_read_pool, WEFT_OP_AVERAGE_POOL, 0, 1},
    {"MAX_POOL_2D", tflite_read_pool, WEFT_OP_MAX_POOL, 0, 1},
    {"MEAN", read_reduction, WEFT_OP_MEAN, 0, 1},
    {"SUM", read_reduction, WEFT_OP_SUM, 0, 1},
    {"REDUCE_MAX", read_reduction, WEFT_OP_REDUCE_MAX, 0, 1},
    {"REDUCE_MIN", read_reduction, WEFT_OP_REDUCE_MIN, 0, 1},
    {"ARG_MAX", read_reduction, WEFT_OP_ARG_MAX, 0, 1},
    {"ARG_MIN", read_reduction, WEFT_OP_ARG_MIN, 0, 1},
    {"RELU", read_relu, WEFT_OP_RELU, 0, 1},
    {"RELU6", read_relu6, WEFT_OP_RELU, 0, 1},
    {"RELU_0_TO_1", read_relu_0_to_1, WEFT_OP_RELU, 0, 1},
    {"RELU_N1_TO_1", read_relu_n1_to_1, WEFT_OP_RELU, 0, 1},
    {"LEAKY_RELU", read_table, WEFT_OP_LEAKY_RELU, 0, 1},
    {"HARD_SWISH", read_table, WEFT_OP_HARD_SWISH, 0, 1},
    {"GELU", read_table, WEFT_OP_GELU, 0, 1},
    {"EXP", read_table, WEFT_OP_EXP, 0, 1},
    {"LOGISTIC", read_table, WEFT_OP_LOGISTIC, 0, 1},
    {"TANH", read_table, WEFT_OP_TANH, 0, 1},
    {"SOFTMAX", read_softmax, WEFT_OP_SOFTMAX, 0, 1},
    {"LOG_SOFTMAX", read_softmax, WEFT_OP_LOG_SOFTMAX, 0, 1},
    {"QUANTIZE", read_conversion, WEFT_OP_QUANTISE, 0, 1},
    {"DEQUANTIZE", read_conversion, WEFT_OP_DEQUANTISE, 0, 1},
    {"RESIZE_NEAREST_NEIGHBOR", read_resize, WEFT_OP_RESIZE_NEAREST, 0, 1},
    {"RESIZE_BILINEAR", read_resize, WEFT_OP_RESIZE_BILINEAR, 0, 1},
    {"CONCATENATION", read_concatenation, WEFT_OP_CONCATENATION, 0, 0},
    {"PACK", read_pack, WEFT_OP_CONCATENATION, 0, 0},
    {"RESHAPE", tflite_read_reshape, WEFT_OP_RESHAPE, 0, 1},
    {"SQUEEZE", tflite_read_squeeze, WEFT_OP_RESHAPE, 0, 1},
    {"EXPAND_DIMS", tflite_read_expand_dims, WEFT_OP_RESHAPE, 0, 1},
    {"PAD", tflite_read_pad, WEFT_OP_PAD, 0, 1},
    {"PADV2", tflite_read_pad, WEFT_OP_PAD, 0, 1},
    {"TRANSPOSE", tflite_read_transpose, WEFT_OP_TRANSPOSE, 0, 1},
    {"SPACE_TO_DEPTH", tflite_read_space_to_depth, WEFT_OP_TRANSPOSE, 0, 1},
    {"DEPTH_TO_SPACE", tflite_read_depth_to_space, WEFT_OP_TRANSPOSE, 0, 1},
    {"SPACE_TO_BATCH_ND", tflite_read_space_to_batch, WEFT_OP_PAD, 0, 1},
    {"BATCH_TO_SPACE_ND", tflite_read_batch_to_space, WEFT_OP_SLICE, 0, 1},
    {"SLICE", tflite_read_slice, WEFT_OP_SLICE, 0, 1},
    {"STRIDED_SLICE", tflite_read_strided_slice, WEFT_OP_SLICE, 0, 1},
    {"TILE", tflite_read_tile, WEFT_OP_SLICE, 0, 1},
    {"SPLIT", tflite_read_split, WEFT_OP_SLICE, 1, 1},
    {"SPLIT_V", tflite_read_split_v, WEFT_OP_SLICE, 0, 1},
    {"UNPACK", tflite_read_unpack, WEFT_OP_SLICE, 0, 1},
    // These add no layer.
    {.name = "SHAPE", .read = tflite_read_shape, .count = 1},
    {.name = "GATHER", .read = tflite_fold_gather, .count = 1},
    {.name = "REDUCE_PROD", .read = tflite_fold_product, .count = 1},
};

const tflite_rule *tflite_find_rule(const char *name) {
  for (size_t i = 0; i < sizeof RULES / sizeof *RULES; i++) {
    if (strcmp(RULES[i].name, name) == 0) {
      return &RULES[i];
    }
  }
  return NULL;
}
