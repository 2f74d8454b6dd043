#include "shrink/tune/parameters.h"

#include "datapath/elements.h"
#include "formats/source/vectorise.h"
#include "graph/memory.h"
#include "shrink/tune/forward.h"
#include "weft/neural.h"

enum { SUBSET = 8, ROWS_FOR_MEANS = 64 };
static const float MOMENTUM = 0.9F, POWER_DECAY = 0.99F;
// An activation spreads over about this many steps.
static const float TYPICAL_BIAS = 16;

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
      kept[i] = !empty && (mask == NULL || mask[i] != 0) ? 1.0F : 0.0F;
      values[i] *= kept[i];
    }
  }
}

// What the filter's weights make of the mean input.
VECTORISED static double mean_response(const weft_weights *weights, const float *means, size_t f) {
  const int32_t flip = weights->type == WEFT_INT8 ? 128 : 0;
  const int32_t zero = flip + weights->zero_points[f];
  enum { PARTS = 16 };
  float sums[PARTS] = {0};
  if (weights->depthwise) {
    for (size_t row = 0; row < weights->rows; row++) {
      sums[0] += means[f] * (float)((weights->values[row * weights->columns + f] ^ flip) - zero);
    }
  }
  const uint8_t *values = weights->values + (weights->depthwise ? 0 : f * weights->columns);
  for (size_t first = 0; !weights->depthwise && first < weights->columns; first += PARTS) {
    const size_t count = weft_min_size(PARTS, weights->columns - first);
    for (size_t i = 0; i < count; i++) {
      sums[i] += means[first + i] * (float)((values[first + i] ^ flip) - zero);
    }
  }
  double sum = 0;
  for (size_t i = 0; i < PARTS; i++) {
    sum += sums[i];
  }
  return sum * weights->scales[f];
}

static void add_means(const weft_graph *graph, const weft_trained_layer *trained,
                      void *const *tensors, size_t rows) {
  const weft_layer *layer = &graph->layers[trained->layer];
  const weft_tensor *input = &graph->tensors[layer->inputs[0]];
  const size_t channels = (size_t)layer->conv.in_channels;
  const size_t pixels = weft_conv_inputs(&layer->conv) / channels;
  const size_t columns = weights_of(graph, trained)->columns;
  for (size_t c = 0; c < channels; c++) {
    int64_t sum = 0;
    for (size_t pixel = 0; pixel < pixels; pixel++) {
      sum += weft_load(input->type, tensors[layer->inputs[0]], pixel * channels + c) -
             input->zero_point;
    }
    const size_t copies = columns / channels;
    for (size_t i = 0; i < copies; i++) {
      trained->means[layer->conv.depthwise ? c * copies + i : i * channels + c] +=
          input->scale * (float)sum / (float)(pixels * rows);
    }
  }
}

static weft_status measure_means(weft_parameters *parameters, const weft_graph *graph,
                                 const weft_samples *samples, weft_error *error) {
  weft_forward forward = {0};
  void **tensors = NULL;
  weft_status status = weft_forward_prepare(&forward, graph, error);
  status = status == WEFT_OK ? weft_tensors_create(graph, &tensors, error) : status;
  const size_t rows = weft_min_size(samples->count, ROWS_FOR_MEANS);
  for (size_t row = 0; status == WEFT_OK && row < rows; row++) {
    weft_load_row(graph, samples, samples->rows[row], tensors);
    status = weft_walk(graph, forward.engine, tensors, error);
    for (size_t i = 0; i < parameters->layer_count; i++) {
      add_means(graph, &parameters->layers[i], tensors, rows);
    }
  }
  weft_tensors_free(tensors);
  weft_forward_free(&forward);
  return status;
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
    values[trained->weights + f] = (float)(weft_filter_bias(graph, trained->layer, f) +
                                           mean_response(weights, trained->means, f)) /
                                   output_scale(graph, trained);
    kept[trained->weights + f] = 1;
  }
}

static bool allocate(weft_parameters *parameters, const weft_graph *graph) {
  *parameters =
      (weft_parameters){.layers = weft_allocate(graph->layer_count, sizeof(weft_trained_layer))};
  bool allocated = parameters->layers != NULL;
  for (size_t l = 0; allocated && l < graph->layer_count; l++) {
    if (weft_layer_is_changeable(graph, l)) {
      const weft_weights *weights = &graph->weights[graph->layers[l].weights];
      weft_trained_layer *trained = &parameters->layers[parameters->layer_count++];
      *trained = (weft_trained_layer){.layer = l,
                                      .first = parameters->count,
                                      .weights = weft_weights_count(weights),
                                      .filters = weft_weights_filters(weights),
                                      .means = weft_allocate(weights->columns, sizeof(float))};
      parameters->count += trained->weights + trained->filters;
      allocated = trained->means != NULL;
    }
  }
  parameters->values = weft_allocate((WEFT_STATE_ARRAYS + 1) * parameters->count, sizeof(float));
  return allocated && parameters->values != NULL;
}

weft_status weft_parameters_init(weft_parameters *parameters, const weft_graph *graph,
                                 uint8_t *const *masks, const weft_samples *samples,
                                 weft_error *error) {
  if (!allocate(parameters, graph)) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  parameters->kept = parameters->values + parameters->count;
  parameters->momentum = parameters->kept + parameters->count;
  parameters->power = parameters->momentum + parameters->count;
  parameters->steps = parameters->power + parameters->count;
  WEFT_TRY(measure_means(parameters, graph, samples, error));
  for (size_t i = 0; i < parameters->layer_count; i++) {
    weft_trained_layer *trained = &parameters->layers[i];
    read_layer(parameters, graph, trained,
               masks != NULL ? masks[graph->layers[trained->layer].weights] : NULL);
  }
  return WEFT_OK;
}

void weft_parameters_free(weft_parameters *parameters) {
  for (size_t i = 0; i < parameters->layer_count; i++) {
    free(parameters->layers[i].means);
  }
  free(parameters->layers);
  free(parameters->values);
  *parameters = (weft_parameters){0};
}

// From the gradient of the real weights to that of the parameters.
VECTORISED static void to_steps(const weft_weights *weights, const float *restrict means,
                                const float *restrict of_biases, float *restrict gradient) {
  const size_t columns = weights->columns;
  for (size_t row = 0; row < weights->rows; row++, gradient += columns) {
    for (size_t column = 0; column < columns; column++) {
      const size_t f = weights->depthwise ? column : row;
      gradient[column] = (gradient[column] - of_biases[f] * means[column]) * weights->scales[f];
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

// The gradient over its own recent root mean square, with momentum: Adam, but in the other order.
void weft_parameters_update(weft_parameters *parameters, const weft_graph *graph, float *gradient,
                            float rate, uint64_t step) {
  decay(parameters->momentum, parameters->power, parameters->count);
  memset(parameters->steps, 0, parameters->count * sizeof(float));
  const float terms = (1 - powf(POWER_DECAY, (float)step + 1)) / (1 - POWER_DECAY);
  const float epsilon = 1e-24F;
  const float fresh = 1 - MOMENTUM;
  for (size_t i = 0; i < parameters->layer_count; i++) {
    const weft_trained_layer *trained = &parameters->layers[i];
    const size_t starts[] = {trained->first, trained->first + trained->weights};
    const size_t counts[] = {trained->weights, trained->filters};
    const float typical[] = {trained->typical, TYPICAL_BIAS};
    to_steps(weights_of(graph, trained), trained->means, gradient + starts[1],
             gradient + starts[0]);
    for (int part = 0; part < 2; part++) {
      const size_t at = starts[part];
      const float alpha = rate * typical[part] * sqrtf(terms);
      SimdNeuralAdaptiveGradientUpdate(gradient + at, counts[part], 1, &alpha, &epsilon,
                                       parameters->power + at, parameters->steps + at);
      SimdNeuralUpdateWeights(parameters->steps + at, counts[part], &MOMENTUM, &fresh,
                              parameters->momentum + at, parameters->values + at);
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
                      (double)values[trained->weights + f] * output_scale(graph, trained) -
                          mean_response(weights, trained->means, f));
    }
  }
}
