// The bytes and cycles of weight tensors.
#include "graph/memory.h"
#include "weft/cycles.h"
#include "weft/host.h"
#include "weft/shrink.h"

static void count_deltas(const int8_t *deltas, size_t subset_size, weft_footprint *footprint) {
  bool seen[256] = {false};
  for (size_t s = 0; s < footprint->subsets; s++) {
    footprint->empty_subsets += weft_subset_empty(deltas + s * subset_size, subset_size);
  }
  for (size_t i = 0; i < footprint->subsets * subset_size; i++) {
    footprint->levels += !seen[(uint8_t)deltas[i]];
    seen[(uint8_t)deltas[i]] = true;
  }
}

static weft_status count_cycles(const weft_graph *graph, size_t index, const weft_target *target,
                                const weft_profile *profile, uint64_t *cycles, weft_error *error) {
  for (const weft_layer *layer = graph->layers; layer < graph->layers + graph->layer_count;
       layer++) {
    if (weft_layer_has_weights(layer) && layer->weights == index) {
      weft_layer_cost cost;
      WEFT_TRY(weft_predict_layer(&target->hardware, &target->memory, &layer->conv, profile, &cost,
                                  error));
      *cycles += cost.cycles;
    }
  }
  return WEFT_OK;
}

weft_status weft_footprint_of(const weft_graph *graph, size_t index, const weft_target *target,
                              weft_footprint *footprint, weft_error *error) {
  const weft_weights *weights = &graph->weights[index];
  weft_image image;
  WEFT_TRY(weft_image_build(weights, 1, &target->codec, 1, weft_host_encode, &image, error));
  *footprint = (weft_footprint){.bytes = weft_stream_bytes(image.streams),
                                .subsets = image.streams->subsets};
  int8_t *deltas = NULL;
  weft_status status = weft_image_decode(&image, 0, weights, weft_host_decode, &deltas, error);
  if (status == WEFT_OK) {
    count_deltas(deltas, target->codec.subset_size, footprint);
  }
  if (status == WEFT_OK && graph->layer_count > 0 &&
      target->codec.subset_size == target->hardware.subset_size) {
    weft_profile profile = {0};
    status = weft_profile_create(&image, 0, weights, deltas, &profile, error);
    if (status == WEFT_OK) {
      status = count_cycles(graph, index, target, &profile, &footprint->cycles, error);
      weft_profile_free(&profile);
    }
  }
  free(deltas);
  weft_image_free(&image);
  return status;
}

weft_status weft_total_footprint(const weft_graph *graph, const weft_target *target,
                                 weft_footprint *total, weft_error *error) {
  *total = (weft_footprint){0};
  for (size_t i = 0; i < graph->weights_count; i++) {
    weft_footprint part;
    WEFT_TRY(weft_footprint_of(graph, i, target, &part, error));
    total->bytes += part.bytes;
    total->cycles += part.cycles;
    total->subsets += part.subsets;
    total->empty_subsets += part.empty_subsets;
    total->levels = part.levels > total->levels ? part.levels : total->levels;
  }
  return WEFT_OK;
}
