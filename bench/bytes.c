// Stream bytes against those of Arm's codec, for weights as published and pruned.
#include <stdlib.h>

#include "host.h"
#include "weft/sparsity.h"

bool bench_prune(bench_network *network, double sparsity, uint32_t group) {
  const weft_pruning pruning = {.sparsity = sparsity, .group = {1, group}};
  weft_graph *graph = &network->graph;
  return weft_prune(graph->weights, graph->weights_count, &pruning, NULL, NULL, NULL) == WEFT_OK;
}

size_t bench_stream_bytes(const bench_network *network, const char *scheme) {
  const weft_graph *graph = &network->graph;
  weft_codec codec = weft_codec_default();
  codec.schemes = bench_schemes_named(scheme);
  weft_image image;
  if (weft_image_build(graph->weights, graph->weights_count, &codec, 1, weft_host_encode, &image,
                       NULL) != WEFT_OK) {
    return 0;
  }
  size_t bytes = 0;
  for (size_t i = 0; i < image.stream_count; i++) {
    bytes += weft_stream_bytes(&image.streams[i]);
  }
  weft_image_free(&image);
  return bytes;
}

// Arm's codec gets no padding.
static int arm_tensor_bytes(const weft_weights *weights, const bench_arm_codec *arm) {
  const size_t count = weft_weights_count(weights);
  int8_t *deltas = malloc(count);
  int16_t *wide = malloc(count * sizeof *wide);
  uint8_t *stream = NULL;
  int bytes = 0;
  if (deltas && wide) {
    weft_weights_to_deltas(weights, (weft_layout){.subset_size = 1}, deltas);
    for (size_t i = 0; i < count; i++) {
      wide[i] = deltas[i];
    }
    bytes = arm->encode(wide, (int)count, &stream, 0);
  }
  free(stream);
  free(wide);
  free(deltas);
  return bytes;
}

size_t bench_arm_bytes(const bench_network *network, const bench_arm_codec *arm) {
  size_t total = 0;
  for (size_t i = 0; i < network->graph.weights_count; i++) {
    const int bytes = arm_tensor_bytes(&network->graph.weights[i], arm);
    if (bytes <= 0) {
      return 0;
    }
    total += (size_t)bytes;
  }
  return total;
}
