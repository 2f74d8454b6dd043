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
  const weft_status status =
      weft_workload_of(hardware, memory, &plan, profile, &workload, cost, error);
  const double cycles = status == WEFT_OK ? weft_workload_cycles(&workload) : 0;
  weft_workload_free(&workload);
  WEFT_TRY(status);
  if (!(cycles < 0x1p53)) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the layer does not end within 2^53 cycles");
  }
  cost->cycles = (uint64_t)llround(cycles);
  return WEFT_OK;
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
