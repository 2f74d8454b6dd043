// Folding a real layer into the one that feeds it.
#include <math.h>

#include "datapath/elements.h"
#include "graph/memory.h"
#include "lower/lower.h"

void weft_count_uses(const weft_graph *graph, size_t *uses) {
  for (size_t i = 0; i < graph->layer_count; i++) {
    for (size_t k = 0; k < graph->layers[i].input_count; k++) {
      uses[graph->layers[i].inputs[k]]++;
    }
  }
  for (size_t o = 0; o < graph->output_count; o++) {
    uses[graph->outputs[o]]++;
  }
}

typedef struct {
  weft_graph *graph;
  size_t *uses;
  weft_layer **producers;
} fusion;

// The real layer whose output only `layer` reads, as input `slot` and at its own shape; or NULL.
static weft_layer *sole_producer(const fusion *state, const weft_layer *layer, size_t slot) {
  const size_t input = layer->inputs[slot];
  const weft_tensor *tensors = state->graph->tensors;
  const bool fits = state->uses[input] == 1 && tensors[input].type == WEFT_FLOAT32 &&
                    weft_shape_equal(&tensors[input].shape, &tensors[layer->output].shape);
  return fits ? state->producers[input] : NULL;
}

static bool can_clamp(const weft_layer *layer) {
  return weft_layer_has_weights(layer) || layer->op == WEFT_OP_ADD || layer->op == WEFT_OP_SUB ||
         layer->op == WEFT_OP_MUL || layer->op == WEFT_OP_MAX_POOL;
}

static bool takes_channel_constant(const weft_layer *conv, const weft_tensor *constant) {
  const size_t count = weft_shape_elements(&constant->shape);
  return weft_layer_has_weights(conv) && constant->constant != NULL &&
         conv->real.clamp.low == -INFINITY && conv->real.clamp.high == INFINITY &&
         count == weft_row_length(&constant->shape);
}

// Replaces a layer's gains or biases, which others may share, with their product or sum with
// `sign` times the constant.
static weft_status update(weft_graph *graph, size_t *vector, int32_t channels, float absent,
                          bool multiply, float sign, size_t constant, weft_error *error) {
  float *values = weft_allocate((size_t)channels, sizeof *values);
  if (values == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const float *old = weft_real_constant(graph, *vector);
  const weft_tensor *operand = &graph->tensors[constant];
  const bool repeated = weft_shape_elements(&operand->shape) == 1;
  for (int32_t c = 0; c < channels; c++) {
    const float x = old != NULL ? old[c] : absent;
    const float y = sign * ((const float *)operand->constant)[repeated ? 0 : c];
    values[c] = multiply ? x * y : x + y;
  }
  const weft_tensor tensor = {.type = WEFT_FLOAT32, .shape = {1, {channels}}, .constant = values};
  *vector = graph->tensor_count;
  const weft_status status = weft_graph_add_tensor(graph, &tensor, error);
  free(values);
  return status;
}

static weft_status fold_constant(weft_graph *graph, weft_layer *conv, weft_op op, size_t constant,
                                 weft_error *error) {
  const int32_t channels = conv->conv.out_channels;
  const bool multiply = op == WEFT_OP_MUL;
  if (multiply) {
    WEFT_TRY(update(graph, &conv->real.gains, channels, 1, true, 1, constant, error));
  }
  return update(graph, &conv->real.bias, channels, 0, multiply, op == WEFT_OP_SUB ? -1.0F : 1.0F,
                constant, error);
}

// Sets `target` to the layer that has taken over the work of `layer`, if one can.
static weft_status fold(const fusion *state, const weft_layer *layer, weft_layer **target,
                        weft_error *error) {
  if (layer->op == WEFT_OP_RELU) {
    weft_layer *producer = sole_producer(state, layer, 0);
    *target = producer != NULL && can_clamp(producer) ? producer : NULL;
    return WEFT_OK;
  }
  const bool commutes = layer->op == WEFT_OP_ADD || layer->op == WEFT_OP_MUL;
  for (size_t slot = 0; slot < (commutes ? 2U : layer->op == WEFT_OP_SUB); slot++) {
    weft_layer *producer = sole_producer(state, layer, slot);
    const size_t other = layer->inputs[1 - slot];
    if (producer != NULL && takes_channel_constant(producer, &state->graph->tensors[other])) {
      *target = producer;
      return fold_constant(state->graph, producer, layer->op, other, error);
    }
  }
  return WEFT_OK;
}

static weft_status fuse_layers(const fusion *state, weft_error *error) {
  weft_graph *graph = state->graph;
  weft_status status = WEFT_OK;
  size_t kept = 0;
  // After a failure the rest are only moved up, so that the graph can still be freed.
  for (size_t i = 0; i < graph->layer_count; i++) {
    const weft_layer layer = graph->layers[i];
    weft_layer *target = NULL;
    status = status == WEFT_OK ? fold(state, &layer, &target, error) : status;
    if (target != NULL) {
      const weft_clamp first = target->real.clamp;
      target->real.clamp = (weft_clamp){weft_clamp_real(first.low, layer.real.clamp),
                                        weft_clamp_real(first.high, layer.real.clamp)};
      // The tensor in between is gone, and should take no memory.
      graph->tensors[target->output].shape = (weft_shape){0};
      target->output = layer.output;
      free(layer.inputs);
    } else {
      target = &graph->layers[kept++];
      *target = layer;
    }
    state->producers[layer.output] = target;
  }
  graph->layer_count = kept;
  return status;
}

weft_status weft_fuse(weft_graph *real, weft_error *error) {
  const fusion state = {real, weft_allocate(real->tensor_count, sizeof(size_t)),
                        weft_allocate(real->tensor_count, sizeof(weft_layer *))};
  weft_status status = WEFT_OK;
  if (state.uses == NULL || state.producers == NULL) {
    status = WEFT_OUT_OF_MEMORY(error);
  } else {
    weft_count_uses(real, state.uses);
    status = fuse_layers(&state, error);
  }
  free(state.uses);
  free(state.producers);
  return status;
}
