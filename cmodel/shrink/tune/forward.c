#include "shrink/tune/forward.h"

#include <math.h>

#include "formats/source/vectorise.h"
#include "graph/memory.h"
#include "weft/host.h"

VECTORISED static void real_weights(const weft_weights *weights, float *restrict reals) {
  const int32_t flip = weights->type == WEFT_INT8 ? 128 : 0;
  const size_t columns = weights->columns;
  for (size_t row = 0; row < weights->rows; row++, reals += columns) {
    const uint8_t *values = weights->values + row * columns;
    for (size_t column = 0; column < columns; column++) {
      const size_t f = weights->depthwise ? column : row;
      reals[column] =
          weights->scales[f] * (float)((values[column] ^ flip) - flip - weights->zero_points[f]);
    }
  }
}

static void stop_engine(weft_forward *forward) {
  weft_engine_free(forward->engine);
  forward->engine = NULL;
  weft_image_free(&forward->image);
}

weft_status weft_forward_prepare(weft_forward *forward, const weft_graph *graph,
                                 weft_error *error) {
  if (forward->weights == NULL) {
    forward->weights = weft_allocate(graph->weights_count, sizeof(float *));
    if (forward->weights == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    forward->weights_count = graph->weights_count;
  }
  for (size_t i = 0; i < graph->weights_count; i++) {
    if (forward->weights[i] == NULL) {
      forward->weights[i] = weft_allocate(weft_weights_count(&graph->weights[i]), sizeof(float));
    }
    if (forward->weights[i] == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    real_weights(&graph->weights[i], forward->weights[i]);
  }
  stop_engine(forward);
  weft_codec codec = weft_codec_default();
  codec.schemes = WEFT_SCHEME_BIT(WEFT_SCHEME_RAW);
  WEFT_TRY(weft_image_build(graph->weights, graph->weights_count, &codec, 1, weft_host_encode,
                            &forward->image, error));
  return weft_host_create(graph, &forward->image, &forward->engine, error);
}

void weft_forward_free(weft_forward *forward) {
  stop_engine(forward);
  for (size_t i = 0; i < forward->weights_count; i++) {
    free(forward->weights[i]);
  }
  free((void *)forward->weights);
  *forward = (weft_forward){0};
}

void weft_load_row(const weft_graph *graph, const weft_samples *samples, size_t row,
                   void *const *tensors) {
  for (size_t i = 0; i < graph->input_count; i++) {
    const size_t bytes = weft_tensor_bytes(&graph->tensors[graph->inputs[i]]);
    memcpy(tensors[graph->inputs[i]], (const uint8_t *)samples->inputs[i].data + row * bytes,
           bytes);
  }
}

void weft_soften(const float *logits, size_t classes, float temperature, float *probabilities) {
  float largest = logits[0];
  for (size_t c = 1; c < classes; c++) {
    largest = fmaxf(largest, logits[c]);
  }
  float sum = 0;
  for (size_t c = 0; c < classes; c++) {
    sum += probabilities[c] = expf((logits[c] - largest) / temperature);
  }
  for (size_t c = 0; c < classes; c++) {
    probabilities[c] /= sum;
  }
}
