// Each draw is a statement of its own: C leaves the order within an expression to the compiler,
// and a seed must give the same bytes under every one.
#include "weft/synthetic.h"

#include <math.h>

#include "graph/memory.h"

static int32_t type_min(weft_dtype type) { return type == WEFT_INT8 ? -128 : 0; }

weft_conv weft_square_conv(int32_t size, int32_t in_channels, int32_t out_channels, int32_t kernel,
                           int32_t stride, bool depthwise) {
  const int32_t pad = kernel / 2;
  const weft_axis axis = {size, (size + 2 * pad - kernel) / stride + 1, kernel, stride, 1, pad};
  return (weft_conv){.depthwise = depthwise,
                     .batch = 1,
                     .in_channels = in_channels,
                     .out_channels = out_channels,
                     .y = axis,
                     .x = axis,
                     .activation_type = WEFT_INT8,
                     .weight_type = WEFT_INT8,
                     .in_zero_point = -3,
                     .out_zero_point = 5,
                     .out_min = -128,
                     .out_max = 127};
}

static int32_t one_or_up_to(weft_random *random, int32_t percent_one, int32_t most) {
  return weft_random_percent(random, percent_one) ? 1 : weft_random_range(random, 1, most);
}

static weft_axis random_axis(weft_random *random, int32_t max_size) {
  weft_axis axis;
  axis.input = weft_random_range(random, 1, max_size);
  axis.kernel = weft_random_percent(random, 40) ? 3 : one_or_up_to(random, 30, 7);
  axis.stride = one_or_up_to(random, 50, 4);
  axis.dilation = one_or_up_to(random, 70, 3);
  const int32_t span = (axis.kernel - 1) * axis.dilation + 1;
  const int32_t most_pad = weft_random_percent(random, 85) ? span / 2 : span + 1;
  axis.pad = weft_random_range(random, 0, most_pad);
  const int32_t padded = axis.input + axis.pad + weft_random_range(random, 0, most_pad);
  axis.output = padded > span ? (padded - span) / axis.stride + 1 : 1;
  return axis;
}

static int32_t random_channels(weft_random *random, int32_t most) {
  const int32_t channels = weft_random_range(random, 1, most);
  return channels >= 8 && weft_random_percent(random, 40) ? channels / 8 * 8 : channels;
}

weft_conv weft_random_conv(weft_random *random, int32_t max_size, int32_t max_channels) {
  weft_conv conv = {0};
  const int32_t kind = weft_random_range(random, 0, 9);
  conv.depthwise = kind < 3;
  conv.batch = one_or_up_to(random, 80, 3);
  conv.in_channels = random_channels(random, max_channels);
  conv.out_channels = conv.depthwise ? conv.in_channels * one_or_up_to(random, 60, 4)
                                     : random_channels(random, max_channels);
  if (kind == 9) {
    const int32_t rows = one_or_up_to(random, 60, max_size);
    conv.y = (weft_axis){1, 1, 1, 1, 1, 0};
    conv.x = (weft_axis){rows, rows, 1, 1, 1, 0};
  } else {
    conv.y = random_axis(random, max_size);
    conv.x = random_axis(random, max_size);
  }
  conv.activation_type = weft_random_percent(random, 65) ? WEFT_INT8 : WEFT_UINT8;
  conv.weight_type = conv.activation_type;
  if (weft_random_percent(random, 10)) {
    conv.weight_type = conv.activation_type == WEFT_INT8 ? WEFT_UINT8 : WEFT_INT8;
  }
  const int32_t low = type_min(conv.activation_type);
  conv.in_zero_point = low + weft_random_range(random, 0, 255);
  conv.out_zero_point = low + weft_random_range(random, 0, 255);
  conv.out_min = low + (weft_random_percent(random, 30) ? weft_random_range(random, 0, 100) : 0);
  conv.out_max =
      low + (weft_random_percent(random, 30) ? weft_random_range(random, 150, 255) : 255);
  conv.rounding = (weft_rounding)weft_random_range(random, WEFT_ROUND_DOUBLE, WEFT_ROUND_EVEN);
  return conv;
}

// Bell-shaped, like trained weights, and reaching both ends of the range.
static weft_status add_weights(const weft_conv *conv, weft_random *random, weft_graph *graph,
                               weft_error *error) {
  const weft_shape shape = {
      4,
      {conv->depthwise ? 1 : conv->out_channels, conv->y.kernel, conv->x.kernel,
       conv->depthwise ? conv->out_channels : conv->in_channels}};
  weft_weights weights;
  WEFT_TRY(
      weft_weights_init(&weights, "weights", conv->weight_type, &shape, conv->depthwise, error));
  const int32_t zero_point =
      conv->weight_type == WEFT_UINT8 ? weft_random_range(random, 64, 192) : 0;
  for (int32_t filter = 0; filter < conv->out_channels; filter++) {
    weights.zero_points[filter] = zero_point;
  }
  for (size_t i = 0; i < weft_weights_count(&weights); i++) {
    const uint64_t bits = weft_random_next(random);
    const int32_t bell =
        (int32_t)((bits & 63) + (bits >> 6 & 63) + (bits >> 12 & 63) + (bits >> 18 & 63)) - 126;
    const bool outlier = (bits >> 24 & 255) == 0;
    weights.values[i] = outlier ? (uint8_t)(bits >> 32) : (uint8_t)(zero_point + bell);
  }
  return weft_graph_add_weights(graph, &weights, error);
}

static void fill_filters(const weft_conv *conv, const weft_weights *weights, weft_random *random) {
  // A sum of n products has a deviation of about 2^12 * sqrt(n), and an output one of 2^6.
  int32_t sum_bits = 12;
  for (size_t terms = weft_weights_count(weights) / (size_t)conv->out_channels; terms >= 4;
       terms /= 4) {
    sum_bits++;
  }
  for (int32_t f = 0; f < conv->out_channels; f++) {
    weft_filter *filter = &conv->filters[f];
    filter->bias = weft_random_range(random, -(1 << sum_bits), 1 << sum_bits);
    filter->multiplier.mantissa = weft_random_range(random, 1 << 30, INT32_MAX);
    if (conv->rounding == WEFT_ROUND_EVEN) {
      filter->multiplier.mantissa &= ~127;
    }
    filter->multiplier.shift = 6 - sum_bits + weft_random_range(random, -1, 0);
    filter->zero_point = weights->zero_points[f];
  }
}

weft_status weft_synthetic_graph(const weft_conv *conv, weft_random *random, weft_graph *graph,
                                 weft_error *error) {
  const weft_tensor input = {
      .name = "input",
      .type = conv->activation_type,
      .shape = {4, {conv->batch, conv->y.input, conv->x.input, conv->in_channels}},
      .scale = 1,
      .zero_point = conv->in_zero_point};
  const weft_tensor output = {
      .name = "layer",
      .type = conv->activation_type,
      .shape = {4, {conv->batch, conv->y.output, conv->x.output, conv->out_channels}},
      .scale = 1,
      .zero_point = conv->out_zero_point};
  WEFT_TRY(weft_graph_add_tensor(graph, &input, error));
  WEFT_TRY(weft_graph_add_tensor(graph, &output, error));
  WEFT_TRY(weft_graph_add_input(graph, 0, error));
  WEFT_TRY(weft_graph_add_output(graph, 1, error));
  WEFT_TRY(add_weights(conv, random, graph, error));

  weft_layer layer = {.op = conv->depthwise ? WEFT_OP_DEPTHWISE : WEFT_OP_CONV,
                      .input_count = 1,
                      .inputs = graph->inputs,
                      .output = 1,
                      .conv = *conv};
  layer.conv.filters = weft_allocate((size_t)conv->out_channels, sizeof(weft_filter));
  if (layer.conv.filters == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  fill_filters(&layer.conv, &graph->weights[0], random);
  const weft_status status = weft_graph_add_layer(graph, &layer, error);
  free(layer.conv.filters);
  return status;
}

void weft_random_rounding(weft_random *random, weft_filter *filter) {
  const int32_t shift = weft_random_range(random, -31, 30);
  const int32_t dropped = weft_random_percent(random, 60) ? weft_random_range(random, 28, 30) : 0;
  const int32_t mantissa = weft_random_range(random, 0, INT32_MAX) >> dropped << dropped;
  const double tie = weft_random_range(random, -140, 140) + 0.5;
  const double near = ldexp(tie, 31 - shift) / fmax(mantissa, 1) + weft_random_range(random, -1, 1);
  const int32_t any = weft_random_range(random, INT32_MIN, INT32_MAX);
  filter->bias = weft_random_percent(random, 80) ? (int32_t)fmin(fmax(near, INT32_MIN), INT32_MAX)
                                                 : any >> weft_random_range(random, 0, 31);
  filter->multiplier = (weft_multiplier){mantissa, shift};
}

void weft_random_deltas(weft_random *random, int8_t *deltas, size_t positions, size_t subset_size) {
  const int32_t change_percent = weft_random_percent(random, 50) ? 100 : 10;
  const int32_t empty_percent = 25 * weft_random_range(random, 0, 3);
  const int32_t zero_percent = 30 * weft_random_range(random, 0, 2);
  const int32_t largest = weft_random_percent(random, 70) ? 8 : weft_random_range(random, 1, 8);
  int32_t bits = 0;
  for (size_t i = 0; i < positions; i++) {
    if (i % subset_size == 0 && (i == 0 || weft_random_percent(random, change_percent))) {
      bits = weft_random_percent(random, empty_percent) ? 0 : weft_random_range(random, 0, largest);
    }
    const int32_t half = (1 << bits) / 2;
    const bool zero = bits == 0 || weft_random_percent(random, zero_percent);
    deltas[i] = (int8_t)(zero ? 0 : weft_random_range(random, -half, half - 1));
  }
}

void weft_random_tensor(weft_random *random, const weft_tensor *tensor, void *buffer) {
  if (tensor->type != WEFT_FLOAT32) {
    weft_random_fill(random, buffer, weft_tensor_bytes(tensor));
    return;
  }
  const size_t count = weft_shape_elements(&tensor->shape);
  for (size_t i = 0; i < count; i++) {
    ((float *)buffer)[i] = (float)(weft_random_next(random) >> 40) * 0x1p-24F;
  }
}
