#include "graph/memory.h"
#include "weft/engine.h"

enum { TENSOR_ALIGNMENT = 64 };

void weft_engine_free(weft_engine *engine) {
  if (engine != NULL) {
    engine->destroy(engine);
  }
}

static size_t buffer_bytes(const weft_tensor *tensor) {
  return tensor->constant != NULL ? 0 : weft_round_up(weft_tensor_bytes(tensor), TENSOR_ALIGNMENT);
}

// One block: the table of pointers, then the buffers.
weft_status weft_tensors_create(const weft_graph *graph, void ***tensors, weft_error *error) {
  const size_t table = weft_round_up((graph->tensor_count + 1) * sizeof(void *), TENSOR_ALIGNMENT);
  uint64_t buffers = 0;
  for (size_t i = 0; i < graph->tensor_count; i++) {
    buffers += buffer_bytes(&graph->tensors[i]);
  }
  if (buffers > WEFT_MAX_ACTIVATION_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "activations of %zu MiB are past the limit of %d MiB",
                     (size_t)(buffers >> 20), (int)(WEFT_MAX_ACTIVATION_BYTES >> 20));
  }
  void **block = aligned_alloc(TENSOR_ALIGNMENT, table + buffers);
  if (block == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  uint8_t *next = (uint8_t *)block + table;
  memset(next, 0, buffers);
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const weft_tensor *tensor = &graph->tensors[i];
    block[i] = tensor->constant != NULL ? tensor->constant : next;
    next += buffer_bytes(tensor);
  }
  *tensors = block;
  return WEFT_OK;
}

void weft_tensors_free(void **tensors) { free(tensors); }

weft_status weft_walk(const weft_graph *graph, weft_engine *engine, void *const *tensors,
                      weft_error *error) {
  for (size_t layer = 0; layer < graph->layer_count; layer++) {
    WEFT_TRY(engine->run_layer(engine, layer, tensors, error));
  }
  return WEFT_OK;
}
