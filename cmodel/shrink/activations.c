#include "shrink/activations.h"

#include "graph/memory.h"
#include "shrink/tune/forward.h"

enum { ALIGNMENT = 64 };

static size_t row_stride(const weft_graph *graph, size_t tensor) {
  return weft_round_up(weft_tensor_bytes(&graph->tensors[tensor]), ALIGNMENT);
}

static void find_last_uses(const weft_graph *graph, size_t *last_use) {
  for (size_t l = 0; l < graph->layer_count; l++) {
    last_use[graph->layers[l].output] = l;
    for (size_t i = 0; i < graph->layers[l].input_count; i++) {
      last_use[graph->layers[l].inputs[i]] = l;
    }
  }
}

size_t shrink_live_bytes(const weft_graph *graph) {
  size_t most = 1;
  for (size_t l = 0; l < graph->layer_count; l++) {
    const weft_layer *layer = &graph->layers[l];
    size_t bytes = row_stride(graph, layer->output);
    for (size_t i = 0; i < layer->input_count; i++) {
      bytes += row_stride(graph, layer->inputs[i]);
    }
    most = bytes > most ? bytes : most;
  }
  return most;
}

uint8_t *shrink_row_of(const shrink_activations *live, size_t tensor, size_t row) {
  uint8_t *constant = live->graph->tensors[tensor].constant;
  return constant != NULL ? constant
                          : live->tensors[tensor] + row * row_stride(live->graph, tensor);
}

static weft_status make_live(shrink_activations *live, size_t tensor, weft_error *error) {
  free(live->tensors[tensor]);
  live->tensors[tensor] = aligned_alloc(ALIGNMENT, live->rows * row_stride(live->graph, tensor));
  return live->tensors[tensor] != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}

weft_status shrink_activations_open(shrink_activations *live, const weft_graph *graph,
                                    const weft_samples *samples, weft_error *error) {
  *live = (shrink_activations){graph, samples->count,
                               (uint8_t **)weft_allocate(graph->tensor_count, sizeof(uint8_t *)),
                               weft_allocate(graph->tensor_count, sizeof(size_t)),
                               (void **)weft_allocate(graph->tensor_count, sizeof(void *))};
  if (live->tensors == NULL || live->last_use == NULL || live->row == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  find_last_uses(graph, live->last_use);
  for (size_t i = 0; i < graph->input_count; i++) {
    WEFT_TRY(make_live(live, graph->inputs[i], error));
  }
  for (size_t row = 0; row < live->rows; row++) {
    for (size_t i = 0; i < graph->input_count; i++) {
      live->row[graph->inputs[i]] = shrink_row_of(live, graph->inputs[i], row);
    }
    weft_load_row(graph, samples, samples->rows[row], live->row);
  }
  return WEFT_OK;
}

void shrink_activations_close(shrink_activations *live) {
  for (size_t t = 0; live->tensors != NULL && t < live->graph->tensor_count; t++) {
    free(live->tensors[t]);
  }
  free((void *)live->tensors);
  free(live->last_use);
  free((void *)live->row);
  *live = (shrink_activations){0};
}

static void release_if_dead(shrink_activations *live, size_t tensor, size_t layer) {
  if (live->last_use[tensor] == layer) {
    free(live->tensors[tensor]);
    live->tensors[tensor] = NULL;
  }
}

weft_status shrink_advance(shrink_activations *live, size_t layer, weft_error *error) {
  weft_layer own = live->graph->layers[layer];
  WEFT_TRY(make_live(live, own.output, error));
  weft_graph alone = *live->graph;
  alone.layers = &own;
  alone.layer_count = 1;
  alone.weights_count = weft_layer_has_filters(&own);
  alone.weights = alone.weights_count > 0 ? &alone.weights[own.weights] : NULL;
  own.weights = 0;
  weft_forward run = {0};
  weft_status status = weft_forward_prepare(&run, &alone, error);
  for (size_t row = 0; status == WEFT_OK && row < live->rows; row++) {
    for (size_t i = 0; i < own.input_count; i++) {
      live->row[own.inputs[i]] = shrink_row_of(live, own.inputs[i], row);
    }
    live->row[own.output] = shrink_row_of(live, own.output, row);
    status = run.engine->run_layer(run.engine, 0, live->row, error);
  }
  weft_forward_free(&run);
  for (size_t i = 0; i < own.input_count; i++) {
    release_if_dead(live, own.inputs[i], layer);
  }
  release_if_dead(live, own.output, layer);
  return status;
}

static void store_real(const weft_tensor *tensor, const void *data, size_t row, float *values) {
  const size_t count = weft_shape_elements(&tensor->shape);
  for (size_t i = 0; i < count; i++) {
    const float element = (float)weft_element(tensor->type, data, i);
    values[row * count + i] =
        tensor->scale > 0 ? tensor->scale * (element - (float)tensor->zero_point) : element;
  }
}

weft_status shrink_infer(const weft_graph *graph, const weft_samples *samples,
                         const size_t *tensors, size_t count, float *const *values,
                         weft_error *error) {
  void **buffers = NULL;
  WEFT_TRY(weft_tensors_create(graph, &buffers, error));
  weft_forward run = {0};
  weft_status status = weft_forward_prepare(&run, graph, error);
  for (size_t row = 0; status == WEFT_OK && row < samples->count; row++) {
    weft_load_row(graph, samples, samples->rows[row], buffers);
    status = weft_walk(graph, run.engine, buffers, error);
    for (size_t i = 0; i < count; i++) {
      store_real(&graph->tensors[tensors[i]], buffers[tensors[i]], row, values[i]);
    }
  }
  weft_forward_free(&run);
  weft_tensors_free(buffers);
  return status;
}
