// The integer and float forms of real tensors, and the layers that convert between them.
#include <math.h>

#include "datapath/elements.h"
#include "graph/memory.h"
#include "lower/lower.h"

lower_format lower_format_of(const weft_tensor *tensor) {
  return (lower_format){tensor->type, tensor->scale, tensor->zero_point};
}

lower_format lower_format_for(weft_clamp range) {
  // Padding needs an exact 0, and a tensor that is always 0 still needs a scale.
  const float low = fminf(range.low, 0);
  const float scale = fmaxf(fmaxf(range.high, 0) - low, 0x1p-16F) / 255;
  return (lower_format){WEFT_INT8, scale, (int32_t)fminf(rintf(-low / scale), 255) - 128};
}

lower_format lower_retype(lower_format format, weft_dtype type) {
  return (lower_format){type, format.scale,
                        format.zero_point - weft_lowest(format.type) + weft_lowest(type)};
}

bool lower_same_format(lower_format a, lower_format b) {
  return a.type == b.type && a.scale == b.scale && a.zero_point == b.zero_point;
}

weft_node lower_node(const lowering *state, weft_op op, size_t tensor, lower_format format,
                     const size_t *inputs, size_t input_count) {
  return (weft_node){.graph = state->graph,
                     .op = op,
                     .inputs = inputs,
                     .input_count = input_count,
                     .output = {.name = state->real->tensors[tensor].name,
                                .type = format.type,
                                .scale = format.scale,
                                .zero_point = format.zero_point},
                     .rounding = state->real->rounding};
}

static weft_clamp range_of(const float *values, size_t count) {
  weft_clamp range = {0, 0};
  for (size_t i = 0; i < count; i++) {
    range = (weft_clamp){fminf(range.low, values[i]), fmaxf(range.high, values[i])};
  }
  return range;
}

weft_status lower_wanted(const lowering *state, size_t tensor, lower_format *format) {
  const lower_tensor *known = &state->tensors[tensor];
  const weft_tensor *real = &state->real->tensors[tensor];
  if (real->constant != NULL) {
    *format = lower_format_for(range_of(real->constant, weft_shape_elements(&real->shape)));
  } else if (known->wanted.scale > 0) {
    *format = known->wanted;
  } else if (known->root != 0) {
    *format = lower_format_for(range_of(known->curve, 256));
  } else {
    return WEFT_FAIL(state->error, WEFT_ERR_ARGUMENT,
                     "a float model needs calibration: tensor '%.200s' has no scale", real->name);
  }
  return WEFT_OK;
}

static void own_curve(const weft_tensor *integer, float curve[256]) {
  for (int32_t i = 0; i < 256; i++) {
    const int32_t element = weft_lowest(integer->type) + i;
    curve[(uint8_t)element] = integer->scale * (float)(element - integer->zero_point);
  }
}

static weft_status add_table(lowering *state, weft_op op, size_t tensor, lower_format format,
                             size_t input, const float curve[256]) {
  const weft_node node = lower_node(state, op, tensor, format, &input, 1);
  WEFT_TRY(weft_check_quantised(&node.output, state->error));
  weft_layer layer = {0};
  for (size_t i = 0; i < 256; i++) {
    layer.table.values[i] = (uint8_t)weft_nearest(&node.output, rintf(curve[i] / format.scale));
  }
  return weft_node_fold(&node, &layer, &lower_made(state, input)->shape, state->error);
}

// Constants enter the new graph only when a layer reads them.
static weft_status copy_constant(lowering *state, size_t tensor) {
  const weft_tensor *real = &state->real->tensors[tensor];
  lower_tensor *known = &state->tensors[tensor];
  size_t *form = real->type == WEFT_FLOAT32 ? &known->floating : &known->integer;
  if (real->constant != NULL && *form == 0) {
    WEFT_TRY(weft_graph_add_tensor(state->graph, real, state->error));
    *form = state->graph->tensor_count;
  }
  return WEFT_OK;
}

weft_status lower_restate(lowering *state, size_t tensor, lower_format format, size_t *index) {
  WEFT_TRY(copy_constant(state, tensor));
  const lower_tensor *known = &state->tensors[tensor];
  const size_t integer = known->integer - 1;
  if (known->integer != 0 &&
      lower_same_format(lower_format_of(lower_made(state, integer)), format)) {
    *index = integer;
    return WEFT_OK;
  }
  if (known->root != 0) {
    const size_t root = state->tensors[known->root - 1].integer - 1;
    WEFT_TRY(add_table(state, known->op, tensor, format, root, known->curve));
  } else if (known->integer != 0) {
    float curve[256];
    own_curve(lower_made(state, integer), curve);
    WEFT_TRY(add_table(state, WEFT_OP_REQUANTISE, tensor, format, integer, curve));
  } else {
    const size_t floating = known->floating - 1;
    const weft_node node = lower_node(state, WEFT_OP_QUANTISE, tensor, format, &floating, 1);
    WEFT_TRY(weft_add_conversion(&node, state->error));
  }
  *index = lower_last(state);
  return WEFT_OK;
}

weft_status lower_integer(lowering *state, size_t tensor, size_t *index) {
  WEFT_TRY(copy_constant(state, tensor));
  lower_tensor *known = &state->tensors[tensor];
  if (known->integer == 0) {
    lower_format format;
    WEFT_TRY(lower_wanted(state, tensor, &format));
    WEFT_TRY(lower_restate(state, tensor, format, index));
    known->integer = *index + 1;
  }
  *index = known->integer - 1;
  return WEFT_OK;
}

weft_status lower_floating(lowering *state, size_t tensor, size_t *index) {
  WEFT_TRY(copy_constant(state, tensor));
  lower_tensor *known = &state->tensors[tensor];
  if (known->floating == 0) {
    size_t integer;
    WEFT_TRY(lower_integer(state, tensor, &integer));
    const weft_node node = lower_node(state, WEFT_OP_DEQUANTISE, tensor,
                                      (lower_format){.type = WEFT_FLOAT32}, &integer, 1);
    WEFT_TRY(weft_add_conversion(&node, state->error));
    known->floating = state->graph->tensor_count;
  }
  *index = known->floating - 1;
  return WEFT_OK;
}

weft_status lower_curve(lowering *state, size_t tensor, float curve[256]) {
  const lower_tensor *known = &state->tensors[tensor];
  if (known->root != 0) {
    memcpy(curve, known->curve, sizeof known->curve);
    return WEFT_OK;
  }
  size_t integer;
  WEFT_TRY(lower_integer(state, tensor, &integer));
  own_curve(lower_made(state, integer), curve);
  return WEFT_OK;
}
