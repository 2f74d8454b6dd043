// The host engine: a plan for each layer, and the tier that runs them.
#include <stdlib.h>

#include "plan/planner.h"
#include "tier.h"
#include "weft/host.h"

typedef struct {
  weft_engine base;
  const weft_graph *graph;
  const weft_tier *tier;
  weft_arena arena;
  weft_plan *plans;
  void *scratch;  // shared by all layers, so that it stays in the cache
} host_engine;

static weft_status run_layer(weft_engine *engine, size_t index, void *const *tensors,
                             weft_error *error) {
  (void)error;
  const host_engine *host = (const host_engine *)engine;
  const weft_layer *layer = &host->graph->layers[index];
  const weft_plan *plan = &host->plans[index];
  const uint8_t *inputs[] = {tensors[layer->inputs[0]],
                             tensors[layer->inputs[layer->input_count - 1]]};
  if (plan->kernel != WEFT_KERNEL_GOLDEN) {
    host->tier->kernels[plan->kernel](plan, inputs, tensors[layer->output], host->scratch);
  } else if (weft_layer_has_weights(layer)) {
    weft_conv_golden(&layer->conv, plan->golden_weights, inputs[0], tensors[layer->output], NULL);
  } else {
    weft_golden_operator(host->graph, layer, tensors);
  }
  return WEFT_OK;
}

static void destroy(weft_engine *engine) {
  host_engine *host = (host_engine *)engine;
  weft_arena_free(&host->arena);
  free(host);
}

static weft_status plan_layer(host_engine *host, const weft_image *image, const weft_layer *layer,
                              weft_plan *plan, weft_error *error) {
  const weft_planner planner = {host->tier->shape, &host->arena};
  if (!weft_layer_has_weights(layer)) {
    return weft_plan_operator(planner, host->graph, layer, plan) ? WEFT_OK
                                                                 : WEFT_OUT_OF_MEMORY(error);
  }
  const weft_weights *weights = &host->graph->weights[layer->weights];
  uint8_t *values = malloc(weft_weights_count(weights));
  if (!values) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_status status =
      weft_image_restore(image, layer->weights, weights, weft_host_decode, values, error);
  if (status == WEFT_OK && !weft_plan_conv(planner, &layer->conv, values, plan)) {
    status = WEFT_OUT_OF_MEMORY(error);
  }
  free(values);
  return status;
}

static weft_status plan_graph(host_engine *host, const weft_image *image, weft_error *error) {
  WEFT_TRY(weft_current_tier(&host->tier, error));
  host->plans = weft_arena_alloc(&host->arena, host->graph->layer_count * sizeof *host->plans);
  if (!host->plans) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  size_t scratch_bytes = 0;
  for (size_t i = 0; i < host->graph->layer_count; i++) {
    WEFT_TRY(plan_layer(host, image, &host->graph->layers[i], &host->plans[i], error));
    if (host->plans[i].scratch_bytes > scratch_bytes) {
      scratch_bytes = host->plans[i].scratch_bytes;
    }
  }
  host->scratch = weft_arena_alloc(&host->arena, scratch_bytes);
  return host->scratch ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}

weft_status weft_host_create(const weft_graph *graph, const weft_image *image, weft_engine **engine,
                             weft_error *error) {
  *engine = NULL;
  host_engine *host = malloc(sizeof *host);
  if (!host) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  *host = (host_engine){.base = {.name = "host", .run_layer = run_layer, .destroy = destroy},
                        .graph = graph};
  const weft_status status = plan_graph(host, image, error);
  if (status == WEFT_OK) {
    *engine = &host->base;
  } else {
    destroy(&host->base);
  }
  return status;
}
