// Lowering layers with filters: gains go into the scales, and each group becomes a layer.
#include <math.h>
#include <stdio.h>

#include "datapath/elements.h"
#include "graph/memory.h"
#include "lower/lower.h"

// Leaves room in the accumulator for the products.
static const double MAX_BIAS = 0x1p30;

weft_window lower_window(const weft_axis *axis) {
  const int32_t covered =
      (axis->output - 1) * axis->stride + (axis->kernel - 1) * axis->dilation + 1;
  const int32_t after = covered - axis->pad - axis->input;
  return (weft_window){axis->stride, axis->dilation, false, axis->pad, after > 0 ? after : 0};
}

// Some of a layer's filters, with the channels that they read.
typedef struct {
  const weft_layer *layer;
  int32_t index, count;
  size_t first_filter, filters;
  size_t input;
  lower_format output;
  weft_weights weights;
  int32_t *bias;
} group;

static weft_status copy_filters(const lowering *state, group *part) {
  const weft_weights *all = &state->real->weights[part->layer->weights];
  weft_shape shape = all->shape;
  shape.dims[0] /= part->count;
  const size_t size = strlen(all->name) + sizeof "#2147483647";
  char *name = malloc(size);
  if (name == NULL) {
    return WEFT_OUT_OF_MEMORY(state->error);
  }
  snprintf(name, size, "%s#%d", all->name, part->index);
  weft_weights *weights = &part->weights;
  const weft_status status = weft_weights_init(weights, part->count > 1 ? name : all->name,
                                               all->type, &shape, all->depthwise, state->error);
  free(name);
  WEFT_TRY(status);
  const size_t count = weft_weights_count(weights);
  weights->bits = all->bits;
  memcpy(weights->values, all->values + part->index * count, count);
  memcpy(weights->scales, all->scales + part->first_filter, part->filters * sizeof(float));
  memcpy(weights->zero_points, all->zero_points + part->first_filter,
         part->filters * sizeof(int32_t));
  return WEFT_OK;
}

typedef struct {
  uint8_t *first;
  size_t count, step;
} filter_values;

static filter_values values_of(const weft_weights *weights, size_t filter) {
  return weights->depthwise
             ? (filter_values){weights->values + filter, weights->rows, weights->columns}
             : (filter_values){weights->values + filter * weights->columns, weights->columns, 1};
}

static bool is_zero(const weft_weights *weights, size_t filter) {
  const filter_values values = values_of(weights, filter);
  for (size_t i = 0; i < values.count; i++) {
    if (weft_load(weights->type, values.first, i * values.step) != weights->zero_points[filter]) {
      return false;
    }
  }
  return true;
}

// Multiplies a filter's steps from its zero point by a factor from -1 to 1.
static void scale_steps(weft_weights *weights, size_t filter, double factor) {
  const filter_values values = values_of(weights, filter);
  const int32_t zero_point = weights->zero_points[filter];
  // Mirroring the zero point keeps an asymmetric filter within its type.
  if (factor < 0 && zero_point != 0) {
    weights->zero_points[filter] = 2 * weft_lowest(weights->type) + 255 - zero_point;
  } else if (factor < 0 && weights->type == WEFT_UINT8) {
    weights->zero_points[filter] = 255;
  }
  for (size_t i = 0; i < values.count; i++) {
    const int32_t steps = weft_load(weights->type, values.first, i * values.step) - zero_point;
    values.first[i * values.step] = (uint8_t)weft_saturate(
        weights->type, llrint(steps * factor) + weights->zero_points[filter]);
  }
}

static weft_status apply_gain_and_bias(const lowering *state, group *part) {
  const float *gains = weft_real_constant(state->real, part->layer->real.gains);
  const float *biases = weft_real_constant(state->real, part->layer->real.bias);
  const double input_scale = lower_made(state, part->input)->scale;
  weft_weights *weights = &part->weights;
  for (size_t f = 0; f < part->filters; f++) {
    const double bias = biases != NULL ? biases[part->first_filter + f] : 0;
    double step = weights->scales[f] * (gains != NULL ? (double)gains[part->first_filter + f] : 1);
    if (!isfinite(bias) || !(fabs(step) < 0x1p100)) {
      return WEFT_FAIL(state->error, WEFT_ERR_FORMAT, "filter %zu has bias %g and scale %g",
                       part->first_filter + f, bias, step);
    }
    // A filter of zeros has an arbitrary scale, which must not make its bias coarse.
    const double fine = part->output.scale / input_scale / 256;
    if (fabs(step) > fine && is_zero(weights, f)) {
      step = fine;
    }
    // A nearly dead filter's bias would overflow in steps of its own scale.
    const double least = fmax(fabs(bias) / input_scale / MAX_BIAS, 0x1p-100);
    if (step < least) {
      scale_steps(weights, f, step / fmax(fabs(step), least));
    }
    weights->scales[f] = (float)fmin(fmax(fabs(step), least), 0x1p100);
    part->bias[f] = (int32_t)rint(
        fmin(fmax(bias / (input_scale * weights->scales[f]), -2 * MAX_BIAS), 2 * MAX_BIAS - 1));
  }
  return WEFT_OK;
}

// Layers that share weights go on sharing them, unless their gains differ.
static weft_status add_weights(lowering *state, group *part, size_t *index) {
  size_t *last = &state->weights[part->layer->weights];
  if (*last == 0 || !weft_weights_equal(&state->graph->weights[*last - 1], &part->weights)) {
    WEFT_TRY(weft_graph_add_weights(state->graph, &part->weights, state->error));
    *last = state->graph->weights_count;
  }
  *index = *last - 1;
  return WEFT_OK;
}

static weft_status add_real_group(lowering *state, group *part) {
  const weft_layer *layer = part->layer;
  WEFT_TRY(apply_gain_and_bias(state, part));
  weft_conv_spec spec = {.bias = part->bias,
                         .float_product = layer->conv.rounding == WEFT_ROUND_EVEN,
                         .y = lower_window(&layer->conv.y),
                         .x = lower_window(&layer->conv.x),
                         .keep_rank = state->real->tensors[layer->output].shape.rank != 2};
  WEFT_TRY(add_weights(state, part, &spec.weights));
  weft_node node = lower_node(state, layer->op, layer->output, part->output, &part->input, 1);
  node.clamp = &layer->real.clamp;
  return weft_add_conv(&node, &spec, state->error);
}

static weft_status add_integer_group(lowering *state, group *part) {
  weft_layer layer = *part->layer;
  WEFT_TRY(add_weights(state, part, &layer.weights));
  layer.conv.in_channels /= part->count;
  layer.conv.out_channels /= part->count;
  layer.conv.filters += part->first_filter;
  weft_shape shape = state->real->tensors[layer.output].shape;
  shape.dims[shape.rank - 1] /= part->count;
  const weft_node node = lower_node(state, layer.op, layer.output, part->output, &part->input, 1);
  return weft_node_finish(&node, &layer, &shape, state->error);
}

static weft_status slice_channels(lowering *state, group *part) {
  const weft_tensor *input = lower_made(state, part->input);
  const int32_t *dims = input->shape.dims;
  const int32_t channels = dims[3] / part->count;
  const weft_range ranges[] = {
      {0, 1, dims[0]}, {0, 1, dims[1]}, {0, 1, dims[2]}, {part->index * channels, 1, channels}};
  const weft_node node = lower_node(state, WEFT_OP_SLICE, part->layer->inputs[0],
                                    lower_format_of(input), &part->input, 1);
  WEFT_TRY(weft_add_slice(&node, ranges, NULL, state->error));
  part->input = lower_last(state);
  return WEFT_OK;
}

static weft_status add_group(lowering *state, group part) {
  if (part.count > 1) {
    WEFT_TRY(slice_channels(state, &part));
  }
  part.first_filter = part.index * part.filters;
  part.bias = weft_allocate(part.filters, sizeof *part.bias);
  weft_status status =
      part.bias != NULL ? copy_filters(state, &part) : WEFT_OUT_OF_MEMORY(state->error);
  if (status == WEFT_OK) {
    const bool real = state->real->tensors[part.layer->output].type == WEFT_FLOAT32;
    status = real ? add_real_group(state, &part) : add_integer_group(state, &part);
  }
  weft_weights_free(&part.weights);
  free(part.bias);
  return status;
}

static weft_status add_groups(lowering *state, group part, size_t *outputs) {
  for (; part.index < part.count; part.index++) {
    WEFT_TRY(add_group(state, part));
    outputs[part.index] = lower_last(state);
  }
  const weft_node node = lower_node(state, WEFT_OP_CONCATENATION, part.layer->output, part.output,
                                    outputs, (size_t)part.count);
  return part.count > 1 ? weft_add_concatenation(&node, 3, false, state->error) : WEFT_OK;
}

weft_status lower_conv(lowering *state, const weft_layer *layer) {
  const weft_weights *weights = &state->real->weights[layer->weights];
  const weft_tensor *output = &state->real->tensors[layer->output];
  if (layer->real.weights != 0 && state->ranges == NULL) {
    return WEFT_FAIL(state->error, WEFT_ERR_ARGUMENT,
                     "a float model needs calibration: weights '%.200s' are not quantised",
                     weights->name);
  }
  group part = {.layer = layer,
                .count = weft_conv_groups(&layer->conv, weights),
                .output = lower_format_of(output)};
  part.filters = (size_t)(layer->conv.out_channels / part.count);
  WEFT_TRY(lower_integer(state, layer->inputs[0], &part.input));
  if (output->type == WEFT_FLOAT32) {
    WEFT_TRY(lower_wanted(state, layer->output, &part.output));
    part.output = lower_retype(part.output, lower_made(state, part.input)->type);
  }
  size_t *outputs = weft_allocate((size_t)part.count, sizeof *outputs);
  const weft_status status =
      outputs != NULL ? add_groups(state, part, outputs) : WEFT_OUT_OF_MEMORY(state->error);
  free(outputs);
  return status;
}
