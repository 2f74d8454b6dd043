#include "weft/cycles.h"

#include <math.h>
#include <stdlib.h>

#include "study/workload.h"

weft_status weft_predict_layer(const weft_hardware *hardware, const weft_memory_timing *memory,
                               const weft_conv *conv, const weft_profile *profile,
                               weft_layer_cost *cost, weft_error *error) {
  if (!(memory->bytes_per_cycle > 0)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a memory needs a bandwidth above 0");
  }
  weft_geometry geometry;
  WEFT_TRY(weft_geometry_of(hardware, &geometry, error));
  weft_plan plan;
  weft_plan_layer(&geometry, conv, &plan);
  weft_workload workload;
  const weft_status status = weft_workload_of(hardware, &plan, profile, &workload, cost, error);
  if (status == WEFT_OK) {
    cost->cycles = (uint64_t)fmin(weft_workload_cycles(&workload, &plan, memory) + 0.5, 0x1p63);
  }
  free(workload.tiles);
  free(workload.groups);
  return status;
}

weft_status weft_predict_graph(const weft_hardware *hardware, const weft_memory_timing *memory,
                               const weft_graph *graph, const weft_profile *profiles,
                               weft_layer_cost *costs, weft_error *error) {
  for (size_t i = 0; i < graph->layer_count; i++) {
    const weft_layer *layer = &graph->layers[i];
    costs[i] = (weft_layer_cost){0};
    if (weft_layer_has_weights(layer)) {
      WEFT_TRY(weft_predict_layer(hardware, memory, &layer->conv, &profiles[layer->weights],
                                  &costs[i], error));
    }
  }
  return WEFT_OK;
}
