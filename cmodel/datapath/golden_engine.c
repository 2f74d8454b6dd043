#include "graph/memory.h"
#include "weft/engine.h"

typedef struct {
  weft_engine base;
  const weft_graph *graph;
  uint8_t *decoded[];  // the values of each weight tensor, restored from the image
} golden_engine;

static weft_status run_layer(weft_engine *base, size_t index, void *const *tensors,
                             weft_error *error) {
  (void)error;
  const golden_engine *engine = (const golden_engine *)base;
  const weft_layer *layer = &engine->graph->layers[index];
  if (weft_layer_has_weights(layer)) {
    weft_conv_golden(&layer->conv, engine->decoded[layer->weights], tensors[layer->inputs[0]],
                     tensors[layer->output], NULL);
  } else {
    weft_golden_operator(engine->graph, layer, tensors);
  }
  return WEFT_OK;
}

static void destroy(weft_engine *base) {
  golden_engine *engine = (golden_engine *)base;
  for (size_t i = 0; i < engine->graph->weights_count; i++) {
    free(engine->decoded[i]);
  }
  free(engine);
}

static weft_status decode_weights(golden_engine *engine, const weft_image *image,
                                  weft_error *error) {
  for (size_t i = 0; i < engine->graph->weights_count; i++) {
    const weft_weights *weights = &engine->graph->weights[i];
    engine->decoded[i] = weft_allocate(weft_weights_count(weights), 1);
    if (engine->decoded[i] == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    WEFT_TRY(weft_image_restore(image, i, weights, weft_decode, engine->decoded[i], error));
  }
  return WEFT_OK;
}

weft_status weft_golden_create(const weft_graph *graph, const weft_image *image,
                               weft_engine **engine, weft_error *error) {
  golden_engine *golden = calloc(1, sizeof *golden + graph->weights_count * sizeof(uint8_t *));
  if (golden == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  golden->base = (weft_engine){"golden", run_layer, destroy};
  golden->graph = graph;
  const weft_status status = decode_weights(golden, image, error);
  if (status != WEFT_OK) {
    destroy(&golden->base);
    return status;
  }
  *engine = &golden->base;
  return WEFT_OK;
}
