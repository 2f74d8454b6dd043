#include "shrink/tune/parameters.h"

#include "datapath/elements.h"
#include "formats/source/vectorise.h"
#include "graph/memory.h"
#include "weft/neural.h"

enum { SUBSET = 8 };
static const float MOMENTUM = 0.9F, POWER_DECAY = 0.99F;
// An activation spreads over about this many steps.
static const float TYPICAL_BIAS = 16;

static const weft_weights *weights_of(const weft_graph *graph, const weft_trained_layer *trained) {
  return &graph->weights[graph->layers[trained->layer].weights];
}

static float output_scale(const weft_graph *graph, const weft_trained_layer *trained) {
  return graph->tensors[graph->layers[trained->layer].output].scale;
}

static void read_row(const weft_weights *weights, size_t row, const uint8_t *mask, float *values,
                     float *kept) {
  const size_t first = row * weights->columns;
  for (size_t start = 0; start < weights->columns; start += SUBSET) {
    const size_t end = weft_min_size(start + SUBSET, weights->columns);
    bool empty = true;
    for (size_t c = start; c < end; c++) {
      const int32_t level = weft_load(weights->type, weights->values, first + c);
      values[first + c] = (float)(level - weights->zero_points[weights->depthwise ? c : row]);
      empty &= values[first + c] == 0;
    }
    for (size_t i = first + start; i < first + end; i++) {
      kept[i] = !empty && (mask == NULL || mask[i] != 0);
      values[i] *= kept[i];
    }
  }
}

static void read_layer(weft_parameters *parameters, const weft_graph *graph,
                       weft_trained_layer *trained, const uint8_t *mask) {
  const weft_weights *weights = weights_of(graph, trained);
  float *values = parameters->values + trained->first;
  float *kept = parameters->kept + trained->first;
  for (size_t row = 0; row < weights->rows; row++) {
    read_row(weights, row, mask, values, kept);
  }
  double squares = 0;
  double count = 0;
  for (size_t i = 0; i < trained->weights; i++) {
    trained->low = fminf(trained->low, values[i]);
    trained->high = fmaxf(trained->high, values[i]);
    squares += values[i] * values[i];
    count += kept[i];
  }
  trained->typical = count > 0 ? (float)sqrt(squares / count) : 0;
  for (size_t f = 0; f < trained->filters; f++) {
    values[trained->weights + f] =
        (float)weft_filter_bias(graph, trained->layer, f) / output_scale(graph, trained);
    kept[trained->weights + f] = 1;
  }
}

weft_status weft_parameters_init(weft_parameters *parameters, const weft_graph *graph,
                                 uint8_t *const *masks, weft_error *error) {
  *parameters =
      (weft_parameters){.layers = weft_allocate(graph->layer_count, sizeof(weft_trained_layer))};
  for (size_t l = 0; parameters->layers != NULL && l < graph->layer_count; l++) {
    if (weft_layer_is_changeable(graph, l)) {
      const weft_weights *weights = &graph->weights[graph->layers[l].weights];
      parameters->layers[parameters->layer_count++] =
          (weft_trained_layer){.layer = l,
                               .first = parameters->count,
                               .weights = weft_weights_count(weights),
                               .filters = weft_weights_filters(weights)};
      parameters->count += weft_weights_count(weights) + weft_weights_filters(weights);
    }
  }
  parameters->values = weft_allocate(WEFT_STATE_ARRAYS * parameters->count, sizeof(float));
  if (parameters->layers == NULL || parameters->values == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  parameters->kept = parameters->values + parameters->count;
  parameters->momentum = parameters->kept + parameters->count;
  parameters->power = parameters->momentum + parameters->count;
  for (size_t i = 0; i < parameters->layer_count; i++) {
    weft_trained_layer *trained = &parameters->layers[i];
    read_layer(parameters, graph, trained,
               masks != NULL ? masks[graph->layers[trained->layer].weights] : NULL);
  }
  return WEFT_OK;
}

void weft_parameters_free(weft_parameters *parameters) {
  free(parameters->layers);
  free(parameters->values);
  *parameters = (weft_parameters){0};
}

VECTORISED static void to_steps(const weft_weights *weights, float *restrict gradient) {
  const size_t columns = weights->columns;
  for (size_t row = 0; row < weights->rows; row++, gradient += columns) {
    for (size_t column = 0; column < columns; column++) {
      gradient[column] *= weights->scales[weights->depthwise ? column : row];
    }
  }
}

// Values too small for a normal float would slow every later step many times over.
VECTORISED static void decay(float *restrict momentum, float *restrict power, size_t count) {
  for (size_t i = 0; i < count; i++) {
    momentum[i] = fabsf(momentum[i]) > 1e-16F ? momentum[i] : 0;
    power[i] = power[i] > 1e-32F ? power[i] * POWER_DECAY : 0;
  }
}

VECTORISED static void confine(float *restrict values, const float *restrict kept, float low,
                               float high, size_t count) {
  for (size_t i = 0; i < count; i++) {
    values[i] = kept[i] * (values[i] < low ? low : values[i] > high ? high : values[i]);
  }
}

// Each step is the momentum over its own recent root mean square, so a weight moves by about
// rate * typical whatever the size of its gradient.
void weft_parameters_update(weft_parameters *parameters, const weft_graph *graph, float *gradient,
                            float rate, uint64_t step) {
  for (size_t i = 0; i < parameters->layer_count; i++) {
    const weft_trained_layer *trained = &parameters->layers[i];
    to_steps(weights_of(graph, trained), gradient + trained->first);
    for (size_t f = 0; f < trained->filters; f++) {
      gradient[trained->first + trained->weights + f] *= output_scale(graph, trained);
    }
  }
  const float fresh = 1 - MOMENTUM;
  // The kernel also adds the momentum to an array; the spent gradient takes it.
  SimdNeuralUpdateWeights(gradient, parameters->count, &MOMENTUM, &fresh, parameters->momentum,
                          gradient);
  decay(parameters->momentum, parameters->power, parameters->count);
  const float terms = (1 - powf(POWER_DECAY, (float)step + 1)) / (1 - POWER_DECAY);
  const float epsilon = 1e-24F;
  for (size_t i = 0; i < parameters->layer_count; i++) {
    const weft_trained_layer *trained = &parameters->layers[i];
    const size_t starts[] = {trained->first, trained->first + trained->weights};
    const size_t counts[] = {trained->weights, trained->filters};
    const float typical[] = {trained->typical, TYPICAL_BIAS};
    for (int part = 0; part < 2; part++) {
      const float alpha = rate * typical[part] * sqrtf(terms);
      SimdNeuralAdaptiveGradientUpdate(parameters->momentum + starts[part], counts[part], 1, &alpha,
                                       &epsilon, parameters->power + starts[part],
                                       parameters->values + starts[part]);
    }
    confine(parameters->values + trained->first, parameters->kept + trained->first,
            trained->low - 0.49F, trained->high + 0.49F, trained->weights);
  }
}

VECTORISED static void round_weights(const float *restrict values, weft_weights *weights) {
  const int32_t lowest = weft_lowest(weights->type);
  const size_t columns = weights->columns;
  const bool depthwise = weights->depthwise;
  const int32_t *restrict zero_points = weights->zero_points;
  for (size_t row = 0; row < weights->rows; row++, values += columns) {
    uint8_t *restrict out = weights->values + row * columns;
    for (size_t column = 0; column < columns; column++) {
      const int32_t level =
          (int32_t)(values[column] + 256.5F) - 256 + zero_points[depthwise ? column : row];
      out[column] = (uint8_t)(level < lowest         ? lowest
                              : level > lowest + 255 ? lowest + 255
                                                     : level);
    }
  }
}

void weft_parameters_store(const weft_parameters *parameters, weft_graph *graph) {
  for (size_t i = 0; i < parameters->layer_count; i++) {
    const weft_trained_layer *trained = &parameters->layers[i];
    const float *values = parameters->values + trained->first;
    weft_weights *weights = &graph->weights[graph->layers[trained->layer].weights];
    round_weights(values, weights);
    for (size_t f = 0; f < trained->filters; f++) {
      weft_set_filter(graph, trained->layer, f, weights->scales[f],
                      (double)values[trained->weights + f] * output_scale(graph, trained));
    }
  }
}
