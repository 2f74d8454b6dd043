#include "shrink/rewrite/ranges.h"

#include "datapath/elements.h"
#include "graph/memory.h"
#include "weft/engine.h"

static channel_range whole_range(weft_dtype type) {
  return (channel_range){weft_lowest(type), weft_lowest(type) + 255};
}

static void include(channel_range *range, int32_t value) {
  range->low = value < range->low ? value : range->low;
  range->high = value > range->high ? value : range->high;
}

static bool reads_padding(const weft_axis *axis) {
  return axis->pad > 0 ||
         (axis->output - 1) * axis->stride + (axis->kernel - 1) * axis->dilation >= axis->input;
}

channel_range operand_range(const weft_graph *graph, const weft_layer *layer,
                            channel_range *const *ranges, size_t channel) {
  const weft_conv *conv = &layer->conv;
  const weft_tensor *input = &graph->tensors[layer->inputs[0]];
  const size_t length = weft_row_length(&input->shape);
  // A fully connected layer may see several rows as one, or a row as several.
  channel_range range = (size_t)conv->in_channels % length == 0
                            ? ranges[layer->inputs[0]][channel % length]
                            : whole_range(input->type);
  if (reads_padding(&conv->y) || reads_padding(&conv->x)) {
    include(&range, conv->in_zero_point);
  }
  return (channel_range){range.low - conv->in_zero_point, range.high - conv->in_zero_point};
}

// Requantisation keeps the order of sums that do not wrap.
static bool wraps(const weft_filter *filter, int64_t sum) {
  const int32_t shift = filter->multiplier.shift;
  return llabs(sum) > INT32_MAX >> (shift > 0 ? shift : 0);
}

static channel_range filter_range(const weft_conv *conv, const weft_weights *weights,
                                  const channel_range *operands, size_t f) {
  const weft_filter *filter = &conv->filters[f];
  const size_t channels = (size_t)conv->in_channels;
  const bool depthwise = weights->depthwise;
  const size_t own = depthwise ? f / (weights->columns / channels) : 0;
  int64_t low = filter->bias, high = filter->bias;
  for (size_t i = 0; i < (depthwise ? weights->rows : weights->columns); i++) {
    const size_t place = depthwise ? i * weights->columns + f : f * weights->columns + i;
    const int64_t weight = weft_load(weights->type, weights->values, place) - filter->zero_point;
    const channel_range operand = operands[depthwise ? own : i % channels];
    low += weight * (weight < 0 ? operand.high : operand.low);
    high += weight * (weight < 0 ? operand.low : operand.high);
  }
  if (low != high && (wraps(filter, low) || wraps(filter, high))) {
    return (channel_range){conv->out_min, conv->out_max};
  }
  return (channel_range){weft_conv_requantise(conv, (int32_t)f, (int32_t)low),
                         weft_conv_requantise(conv, (int32_t)f, (int32_t)high)};
}

static weft_status bound_filters(const weft_graph *graph, const weft_layer *layer,
                                 channel_range *const *ranges, weft_error *error) {
  channel_range *operands = weft_allocate((size_t)layer->conv.in_channels, sizeof *operands);
  if (operands == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t c = 0; c < (size_t)layer->conv.in_channels; c++) {
    operands[c] = operand_range(graph, layer, ranges, c);
  }
  for (size_t f = 0; f < (size_t)layer->conv.out_channels; f++) {
    ranges[layer->output][f] =
        filter_range(&layer->conv, &graph->weights[layer->weights], operands, f);
  }
  free(operands);
  return WEFT_OK;
}

// Whether no output falls when an input rises.
static bool is_monotonic(weft_op op) {
  return op == WEFT_OP_ADD || op == WEFT_OP_RELU || op == WEFT_OP_REQUANTISE ||
         (op >= WEFT_OP_MAXIMUM && op <= WEFT_OP_REDUCE_MIN) ||
         (op >= WEFT_OP_PAD && op <= WEFT_OP_RESIZE_NEAREST) || op == WEFT_OP_RESHAPE;
}

static bool is_elementwise(weft_op op) {
  return weft_op_is_table(op) || (op >= WEFT_OP_ADD && op <= WEFT_OP_MINIMUM);
}

// Runs the layer with every input at one end of its range, and includes what comes out.
static void run_extreme(const weft_graph *graph, const weft_layer *layer, void *const *tensors,
                        channel_range *const *ranges, bool high) {
  for (size_t k = 0; k < layer->input_count; k++) {
    const size_t t = layer->inputs[k];
    const weft_tensor *input = &graph->tensors[t];
    const size_t length = weft_row_length(&input->shape), count = weft_tensor_bytes(input);
    for (size_t i = 0; input->constant == NULL && i < count; i++) {
      const channel_range range = ranges[t][i % length];
      ((uint8_t *)tensors[t])[i] = (uint8_t)(high ? range.high : range.low);
    }
  }
  weft_golden_operator(graph, layer, tensors);
  const weft_tensor *output = &graph->tensors[layer->output];
  const size_t length = weft_row_length(&output->shape), count = weft_tensor_bytes(output);
  for (size_t i = 0; i < count; i++) {
    include(&ranges[layer->output][i % length], weft_load(output->type, tensors[layer->output], i));
  }
}

static bool inputs_are_fixed(const weft_graph *graph, const weft_layer *layer,
                             channel_range *const *ranges, size_t channel) {
  for (size_t k = 0; k < layer->input_count; k++) {
    const weft_tensor *input = &graph->tensors[layer->inputs[k]];
    const channel_range range = ranges[layer->inputs[k]][channel % weft_row_length(&input->shape)];
    if (input->constant == NULL && range.low != range.high) {
      return false;
    }
  }
  return true;
}

static void bound_operator(const weft_graph *graph, const weft_layer *layer, void *const *tensors,
                           channel_range *const *ranges) {
  bool known =
      ranges[layer->output] != NULL && (is_monotonic(layer->op) || is_elementwise(layer->op));
  for (size_t k = 0; k < layer->input_count; k++) {
    known = known && ranges[layer->inputs[k]] != NULL;
  }
  if (!known) {
    return;
  }
  const weft_tensor *output = &graph->tensors[layer->output];
  for (size_t c = 0; c < weft_row_length(&output->shape); c++) {
    // The others stay as wide as their type.
    if (is_monotonic(layer->op) || inputs_are_fixed(graph, layer, ranges, c)) {
      ranges[layer->output][c] = (channel_range){INT32_MAX, INT32_MIN};
    }
  }
  run_extreme(graph, layer, tensors, ranges, false);
  run_extreme(graph, layer, tensors, ranges, true);
}

static weft_status start_whole(const weft_graph *graph, weft_arena *arena, channel_range **ranges,
                               weft_error *error) {
  for (size_t t = 0; t < graph->tensor_count; t++) {
    const weft_tensor *tensor = &graph->tensors[t];
    const size_t length = weft_row_length(&tensor->shape);
    if (!weft_is_8bit(tensor->type)) {
      continue;
    }
    ranges[t] = weft_arena_allocate(arena, length, sizeof **ranges);
    if (ranges[t] == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    for (size_t c = 0; c < length; c++) {
      ranges[t][c] = whole_range(tensor->type);
    }
  }
  return WEFT_OK;
}

weft_status find_ranges(const weft_graph *graph, weft_arena *arena, channel_range ***ranges,
                        weft_error *error) {
  *ranges = (channel_range **)weft_arena_allocate(arena, graph->tensor_count, sizeof(void *));
  WEFT_TRY(*ranges != NULL ? start_whole(graph, arena, *ranges, error) : WEFT_OUT_OF_MEMORY(error));
  void **tensors = NULL;
  weft_status status = weft_tensors_create(graph, &tensors, error);
  for (size_t i = 0; status == WEFT_OK && i < graph->layer_count; i++) {
    const weft_layer *layer = &graph->layers[i];
    if (weft_layer_has_weights(layer)) {
      status = bound_filters(graph, layer, *ranges, error);
    } else {
      bound_operator(graph, layer, tensors, *ranges);
    }
  }
  weft_tensors_free(tensors);
  return status;
}
