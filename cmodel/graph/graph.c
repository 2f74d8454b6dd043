#include "weft/graph.h"

#include "graph/memory.h"

static void free_tensor(weft_tensor *tensor) {
  free(tensor->name);
  free(tensor->constant);
}

static void free_layer(weft_layer *layer) {
  free(layer->inputs);
  if (weft_layer_has_filters(layer)) {
    free(layer->conv.filters);
  }
}

void weft_graph_free(weft_graph *graph) {
  for (size_t i = 0; i < graph->tensor_count; i++) {
    free_tensor(&graph->tensors[i]);
  }
  for (size_t i = 0; i < graph->weights_count; i++) {
    weft_weights_free(&graph->weights[i]);
  }
  for (size_t i = 0; i < graph->layer_count; i++) {
    free_layer(&graph->layers[i]);
  }
  free(graph->tensors);
  free(graph->weights);
  free(graph->layers);
  free(graph->inputs);
  free(graph->outputs);
  *graph = (weft_graph){0};
}

// Makes room for one more element. The capacity is the count rounded up to a power of two.
static void *grow(void *array, size_t count, size_t size) {
  const bool full = (count & (count - 1)) == 0;
  return full ? realloc(array, (count > 0 ? 2 * count : 1) * size) : array;
}

weft_status weft_graph_add_tensor(weft_graph *graph, const weft_tensor *tensor, weft_error *error) {
  if (graph->tensor_count == WEFT_MAX_TENSORS) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "more than the limit of %d tensors", WEFT_MAX_TENSORS);
  }
  const size_t bytes = weft_tensor_bytes(tensor);
  if (bytes > WEFT_MAX_TENSOR_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "tensor '%s' (%s) is past the limit of %d MiB",
                     tensor->name, weft_shape_format(&tensor->shape).text,
                     (int)(WEFT_MAX_TENSOR_BYTES >> 20));
  }
  weft_tensor *tensors = grow(graph->tensors, graph->tensor_count, sizeof *tensors);
  if (tensors == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  graph->tensors = tensors;
  weft_tensor copy = *tensor;
  copy.name = weft_duplicate_text(tensor->name);
  copy.constant = tensor->constant != NULL ? weft_duplicate(tensor->constant, bytes) : NULL;
  if (copy.name == NULL || (tensor->constant != NULL && copy.constant == NULL)) {
    free_tensor(&copy);
    return WEFT_OUT_OF_MEMORY(error);
  }
  tensors[graph->tensor_count++] = copy;
  return WEFT_OK;
}

weft_status weft_graph_add_weights(weft_graph *graph, weft_weights *weights, weft_error *error) {
  weft_weights *all = grow(graph->weights, graph->weights_count, sizeof *all);
  if (all == NULL) {
    weft_weights_free(weights);
    return WEFT_OUT_OF_MEMORY(error);
  }
  graph->weights = all;
  all[graph->weights_count++] = *weights;
  *weights = (weft_weights){0};
  return WEFT_OK;
}

weft_status weft_graph_add_layer(weft_graph *graph, const weft_layer *layer, weft_error *error) {
  if (graph->layer_count == WEFT_MAX_LAYERS) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "more than the limit of %d layers", WEFT_MAX_LAYERS);
  }
  weft_layer *layers = grow(graph->layers, graph->layer_count, sizeof *layers);
  if (layers == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  graph->layers = layers;
  const bool has_filters = weft_layer_has_filters(layer);
  size_t *inputs = weft_duplicate(layer->inputs, layer->input_count * sizeof *layer->inputs);
  weft_filter *filters =
      has_filters
          ? weft_duplicate(layer->conv.filters, (size_t)layer->conv.out_channels * sizeof *filters)
          : NULL;
  if (inputs == NULL || (has_filters && filters == NULL)) {
    free(inputs);
    free(filters);
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_layer *copy = &layers[graph->layer_count++];
  *copy = *layer;
  copy->inputs = inputs;
  if (has_filters) {
    copy->conv.filters = filters;
  }
  return WEFT_OK;
}

static weft_status append_index(size_t **indices, size_t *count, size_t index, weft_error *error) {
  size_t *grown = grow(*indices, *count, sizeof *grown);
  if (grown == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  grown[(*count)++] = index;
  *indices = grown;
  return WEFT_OK;
}

weft_status weft_graph_add_input(weft_graph *graph, size_t tensor, weft_error *error) {
  return append_index(&graph->inputs, &graph->input_count, tensor, error);
}

weft_status weft_graph_add_output(weft_graph *graph, size_t tensor, weft_error *error) {
  return append_index(&graph->outputs, &graph->output_count, tensor, error);
}
