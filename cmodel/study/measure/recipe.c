// Narrowing and pruning, of tensors alone and within a graph.
#include <math.h>

#include "study/measure/parts.h"

static int32_t level_of(const weft_weights *weights, size_t filter, uint8_t value) {
  return (weights->type == WEFT_INT8 ? (int8_t)value : value) - weights->zero_points[filter];
}

// Each value moves towards the zero point, so it stays within its type.
static void narrow_filter(weft_weights *weights, size_t filter, uint32_t bits) {
  const size_t count = weights->depthwise ? weights->rows : weights->columns;
  const size_t step = weights->depthwise ? weights->columns : 1;
  uint8_t *values = weights->values + (weights->depthwise ? filter : filter * count);
  const int32_t top = (1 << (bits - 1)) - 1;
  int32_t largest = top;
  for (size_t i = 0; i < count; i++) {
    const int32_t magnitude = abs(level_of(weights, filter, values[i * step]));
    largest = magnitude > largest ? magnitude : largest;
  }
  for (size_t i = 0; i < count; i++) {
    const long level = lrint((double)(level_of(weights, filter, values[i * step]) * top) / largest);
    values[i * step] = (uint8_t)(level + weights->zero_points[filter]);
  }
  weights->scales[filter] *= (float)largest / (float)top;
}

static weft_status narrow(weft_weights *weights, uint32_t bits, weft_error *error) {
  if (weights->bits <= bits) {
    return WEFT_OK;
  }
  if (weights->block > 0) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                     "'%s' has %u-bit integers in blocks; for fewer bits use the float model",
                     weights->name, weights->bits);
  }
  for (size_t filter = 0; filter < weft_weights_filters(weights); filter++) {
    narrow_filter(weights, filter, bits);
  }
  weights->bits = bits;
  return WEFT_OK;
}

static void reverse(uint8_t *bytes, size_t count) {
  for (size_t i = 0; i < count / 2; i++) {
    const uint8_t byte = bytes[i];
    bytes[i] = bytes[count - 1 - i];
    bytes[count - 1 - i] = byte;
  }
}

// Brings element `first` to the front.
static void rotate(void *elements, size_t count, size_t size, size_t first) {
  reverse(elements, first * size);
  reverse((uint8_t *)elements + first * size, (count - first) * size);
  reverse(elements, count * size);
}

static void rotate_columns(weft_weights *weights, uint32_t offset, bool back) {
  const size_t columns = weights->columns;
  const size_t first = back ? columns - offset % columns : offset % columns;
  for (size_t row = 0; row < weights->rows; row++) {
    rotate(weights->values + row * columns, columns, 1, first);
  }
  if (weights->depthwise) {
    rotate(weights->scales, columns, sizeof *weights->scales, first);
    rotate(weights->zero_points, columns, sizeof *weights->zero_points, first);
  }
}

static weft_status prune(const weft_recipe *recipe, weft_weights *weights, size_t count,
                         weft_error *error) {
  for (size_t i = 0; recipe->offset > 0 && i < count; i++) {
    if (weights[i].block > 0) {
      return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                       "'%s' has a scale per block, so its groups can have no offset but 0",
                       weights[i].name);
    }
    rotate_columns(&weights[i], recipe->offset, false);
  }
  WEFT_TRY(weft_prune(weights, count, &recipe->pruning, NULL, NULL, error));
  for (size_t i = 0; recipe->offset > 0 && i < count; i++) {
    rotate_columns(&weights[i], recipe->offset, true);
  }
  return WEFT_OK;
}

bool study_recipe_changes(const weft_recipe *recipe, const weft_weights *weights, size_t count) {
  bool changes = count > 0 && recipe->pruning.sparsity > 0;
  for (size_t i = 0; i < count; i++) {
    changes = changes || weights[i].bits > recipe->bits;
  }
  return changes;
}

weft_status study_apply_recipe(const weft_recipe *recipe, weft_weights *weights, size_t count,
                               weft_error *error) {
  for (size_t i = 0; i < count; i++) {
    WEFT_TRY(narrow(&weights[i], recipe->bits, error));
  }
  return recipe->pruning.sparsity > 0 ? prune(recipe, weights, count, error) : WEFT_OK;
}

// Keeps the layer's real results as they were, though its weights have new scales.
static void follow_scales(const weft_weights *before, const weft_weights *after, weft_conv *conv) {
  for (size_t f = 0; f < weft_weights_filters(after); f++) {
    if (after->scales[f] != before->scales[f]) {
      const double ratio = (double)after->scales[f] / before->scales[f];
      weft_filter *filter = &conv->filters[f];
      filter->bias = (int32_t)lrint(filter->bias / ratio);
      filter->multiplier = weft_multiplier_from(
          ldexp(filter->multiplier.mantissa, filter->multiplier.shift - 31) * ratio);
    }
  }
}

weft_status study_change_graph(const weft_subject *subject, const weft_recipe *recipe,
                               weft_graph *graph, weft_error *error) {
  const weft_graph *original = &subject->graph;
  graph->weights = weft_allocate(original->weights_count, sizeof *graph->weights);
  graph->layers = weft_allocate(original->layer_count, sizeof *graph->layers);
  if (graph->weights == NULL || graph->layers == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < graph->weights_count; i++) {
    WEFT_TRY(study_read_tensor(subject, i, &graph->weights[i], error));
  }
  WEFT_TRY(study_apply_recipe(recipe, graph->weights, graph->weights_count, error));
  for (size_t i = 0; i < graph->layer_count; i++) {
    weft_layer *layer = &graph->layers[i];
    *layer = original->layers[i];
    if (weft_layer_has_weights(layer)) {
      weft_conv *conv = &layer->conv;
      conv->filters = weft_duplicate(conv->filters, conv->out_channels * sizeof *conv->filters);
      if (conv->filters == NULL) {
        return WEFT_OUT_OF_MEMORY(error);
      }
      follow_scales(&original->weights[layer->weights], &graph->weights[layer->weights], conv);
    }
  }
  return WEFT_OK;
}

void study_free_changes(weft_graph *graph) {
  for (size_t i = 0; graph->weights != NULL && i < graph->weights_count; i++) {
    weft_weights_free(&graph->weights[i]);
  }
  for (size_t i = 0; graph->layers != NULL && i < graph->layer_count; i++) {
    if (weft_layer_has_weights(&graph->layers[i])) {
      free(graph->layers[i].conv.filters);
    }
  }
  free(graph->weights);
  free(graph->layers);
}
