// Bytes and cycles of each tensor's layers: from the cycle model on weft's own accelerator, and
// from estimate.c on any other.
#include <math.h>

#include "study/measure/parts.h"
#include "weft/cycles.h"
#include "weft/host.h"

enum { USUAL_SUBSET = 8 };

void weft_traffic_add(weft_traffic *sum, const weft_traffic *part) {
  sum->fetched_bytes += part->fetched_bytes;
  sum->other_bytes += part->other_bytes;
  sum->macs += part->macs;
  sum->cycles += part->cycles;
  sum->compute_cycles += part->compute_cycles;
  sum->memory_cycles += part->memory_cycles;
  sum->decode_cycles += part->decode_cycles;
}

const char *weft_traffic_bound(const weft_traffic *traffic) {
  if (traffic->decode_cycles > fmax(traffic->compute_cycles, traffic->memory_cycles)) {
    return "decode";
  }
  return traffic->memory_cycles > traffic->compute_cycles ? "memory" : "compute";
}

bool weft_traffic_known(const weft_measurement *measurement, const weft_platform *platform,
                        size_t coder) {
  size_t matrices = 0;
  size_t embeddings = 0;
  for (size_t t = 0; t < measurement->tensor_count; t++) {
    matrices += measurement->tensors[t].role == WEFT_ROLE_MATRIX;
    embeddings += measurement->tensors[t].role == WEFT_ROLE_EMBEDDING;
  }
  const bool plain = matrices > 0 && matrices + embeddings == measurement->tensor_count;
  return weft_platform_decodes(platform, &measurement->coders[coder]) &&
         (measurement->graph.layer_count > 0 || (plain && !platform->own));
}

static void find_limits(const weft_platform *platform, const weft_coder *coder,
                        const weft_conv *conv, const weft_measured *tensor, weft_traffic *traffic) {
  const uint32_t m = coder->codec.schemes != 0 ? coder->codec.subset_size : USUAL_SUBSET;
  const double skipped = platform->skips_empty_subsets ? weft_measured_empty(tensor, m) : 0;
  traffic->macs = (double)weft_conv_macs(conv);
  traffic->compute_cycles = traffic->macs * (1 - skipped) / platform->macs;
  traffic->memory_cycles =
      (traffic->fetched_bytes + traffic->other_bytes) / weft_platform_bandwidth(platform);
}

static void add_estimate(const weft_measurement *measurement, size_t c,
                         const weft_platform *platform, const weft_conv *conv, size_t t,
                         weft_traffic *traffic) {
  const weft_coder *coder = &measurement->coders[c];
  const weft_measured *tensor = &measurement->tensors[t];
  const weft_size *size = &tensor->sizes[c];
  const char *scheme = strcmp(coder->name, "auto") == 0 ? weft_scheme_name(size->scheme)
                       : size->held                     ? coder->name
                                                        : "raw";
  weft_traffic layer =
      study_estimate(platform, conv, tensor, size, weft_platform_rate(platform, scheme));
  find_limits(platform, coder, conv, tensor, &layer);
  layer.cycles = fmax(fmax(layer.compute_cycles, layer.memory_cycles), layer.decode_cycles) +
                 (double)platform->memory.latency / platform->batch;
  weft_traffic_add(&traffic[t], &layer);
}

static void estimate(const weft_measurement *measurement, size_t coder,
                     const weft_platform *platform, weft_traffic *traffic) {
  const weft_graph *graph = &measurement->graph;
  for (size_t i = 0; i < graph->layer_count; i++) {
    const weft_layer *layer = &graph->layers[i];
    if (weft_layer_has_weights(layer)) {
      add_estimate(measurement, coder, platform, &layer->conv, layer->weights, traffic);
    }
  }
  for (size_t t = 0; graph->layer_count == 0 && t < measurement->tensor_count; t++) {
    const weft_measured *tensor = &measurement->tensors[t];
    const weft_axis point = {1, 1, 1, 1, 1, 0};
    const weft_conv conv = {.batch = 1,
                            .in_channels = (int32_t)tensor->columns,
                            .out_channels = (int32_t)tensor->rows,
                            .y = point,
                            .x = point};
    if (tensor->role == WEFT_ROLE_MATRIX) {
      add_estimate(measurement, coder, platform, &conv, t, traffic);
    }
  }
}

typedef struct {
  weft_image image;
  weft_profile *profiles;
} encoding;

static weft_status predict(const weft_measurement *measurement, const weft_coder *coder,
                           const weft_platform *platform, encoding *shared, weft_traffic *traffic,
                           weft_error *error) {
  const weft_graph *graph = &measurement->graph;
  if (shared->profiles == NULL) {
    WEFT_TRY(weft_image_build(graph->weights, graph->weights_count, &coder->codec, 1,
                              weft_host_encode, &shared->image, error));
    WEFT_TRY(
        weft_profiles_create(graph, &shared->image, weft_host_decode, &shared->profiles, error));
  }
  for (size_t i = 0; i < graph->layer_count; i++) {
    const weft_layer *layer = &graph->layers[i];
    if (!weft_layer_has_weights(layer)) {
      continue;
    }
    weft_layer_cost cost;
    WEFT_TRY(weft_predict_layer(&platform->hardware, &platform->memory, &layer->conv,
                                &shared->profiles[layer->weights], &cost, error));
    weft_traffic part = {.fetched_bytes = (double)cost.weight_bytes,
                         .other_bytes = (double)(cost.other_read_bytes + cost.written_bytes),
                         .cycles = (double)cost.cycles};
    find_limits(platform, coder, &layer->conv, &measurement->tensors[layer->weights], &part);
    weft_traffic_add(&traffic[layer->weights], &part);
  }
  return WEFT_OK;
}

static weft_status traffic_under(const weft_measurement *measurement, size_t coder,
                                 const weft_platform *platforms, size_t platform_count,
                                 weft_traffic *traffic, weft_error *error) {
  memset(traffic, 0, platform_count * measurement->tensor_count * sizeof *traffic);
  encoding shared = {0};
  weft_status status = WEFT_OK;
  for (size_t p = 0; p < platform_count && status == WEFT_OK; p++) {
    weft_traffic *own = traffic + p * measurement->tensor_count;
    if (!weft_traffic_known(measurement, &platforms[p], coder)) {
      continue;
    }
    if (platforms[p].own) {
      status =
          predict(measurement, &measurement->coders[coder], &platforms[p], &shared, own, error);
    } else {
      estimate(measurement, coder, &platforms[p], own);
    }
  }
  weft_profiles_free(&measurement->graph, shared.profiles);
  weft_image_free(&shared.image);
  return status;
}

weft_status weft_traffic_of(const weft_measurement *measurement, const weft_platform *platforms,
                            size_t platform_count, weft_traffic *traffic, weft_error *error) {
  study_failure failure = {0};
#pragma omp parallel for schedule(dynamic)
  for (size_t c = 0; c < measurement->coder_count; c++) {
    weft_traffic *part = traffic + c * platform_count * measurement->tensor_count;
    weft_error own;
    study_note(&failure, c, traffic_under(measurement, c, platforms, platform_count, part, &own),
               &own);
  }
  return study_outcome(&failure, error);
}
