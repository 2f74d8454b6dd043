#include "weft/source.h"

#include "graph/memory.h"
#include "weft/load.h"

struct weft_source_state {
  weft_graph graph;
};

const char *weft_role_name(weft_role role) {
  static const char *const NAMES[] = {"conv", "depthwise", "matrix", "embedding"};
  return NAMES[role];
}

weft_status weft_source_open(const char *path, weft_source *source, weft_error *error) {
  weft_graph graph = {0};
  *source = (weft_source){0};
  WEFT_TRY(weft_load_weights(path, &graph, error));
  source->state = weft_duplicate(&graph, sizeof graph);
  source->tensors = weft_allocate(graph.weights_count, sizeof *source->tensors);
  if (source->state == NULL || source->tensors == NULL) {
    weft_source_close(source);
    return WEFT_OUT_OF_MEMORY(error);
  }
  source->format = "TFLite";
  source->tensor_count = graph.weights_count;
  for (size_t i = 0; i < graph.weights_count; i++) {
    const weft_weights *weights = &graph.weights[i];
    const weft_role role = weights->depthwise        ? WEFT_ROLE_DEPTHWISE
                           : weights->shape.rank > 2 ? WEFT_ROLE_CONV
                                                     : WEFT_ROLE_MATRIX;
    source->tensors[i] = (weft_source_tensor){weights->name,
                                              role,
                                              weights->shape,
                                              weft_dtype_name(weights->type),
                                              weft_weights_count(weights),
                                              false};
  }
  return WEFT_OK;
}

void weft_source_close(weft_source *source) {
  if (source->state != NULL) {
    weft_graph_free(&source->state->graph);
  }
  free(source->state);
  free(source->tensors);
  *source = (weft_source){0};
}

weft_status weft_source_read(const weft_source *source, size_t index,
                             const weft_quantisation *quantisation, weft_weights *weights,
                             weft_error *error) {
  (void)quantisation;
  const weft_weights *from = &source->state->graph.weights[index];
  WEFT_TRY(
      weft_weights_init(weights, from->name, from->type, &from->shape, from->depthwise, error));
  memcpy(weights->values, from->values, weft_weights_count(from));
  memcpy(weights->scales, from->scales, 4 * weft_weights_filters(from));
  memcpy(weights->zero_points, from->zero_points, 4 * weft_weights_filters(from));
  return WEFT_OK;
}

weft_status weft_source_read_all(const weft_source *source, const weft_quantisation *quantisation,
                                 weft_graph *graph, weft_error *error) {
  weft_status status = WEFT_OK;
  for (size_t i = 0; i < source->tensor_count && status == WEFT_OK; i++) {
    weft_weights weights;
    status = weft_source_read(source, i, quantisation, &weights, error);
    if (status == WEFT_OK) {
      status = weft_graph_add_weights(graph, &weights, error);
    }
  }
  if (status != WEFT_OK) {
    weft_graph_free(graph);
  }
  return status;
}
