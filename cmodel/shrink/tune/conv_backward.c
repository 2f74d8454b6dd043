// Gradients of the layers with weights. A dense layer's are matrix products with its windows.
#include "calibrate/windows.h"
#include "formats/source/vectorise.h"
#include "graph/memory.h"
#include "shrink/tune/backward.h"
#include "weft/neural.h"

// A tile's windows stay in the second-level cache.
enum { TILE_FLOATS = 1 << 16, MIN_TILE_PIXELS = 64 };

static size_t pixel_count(const weft_conv *conv) {
  return weft_conv_outputs(conv) / (size_t)conv->out_channels;
}

static size_t tile_width(const weft_conv *conv, const weft_weights *weights) {
  const size_t filters = (size_t)conv->out_channels;
  return weights->columns > filters ? weights->columns : filters;
}

static size_t tile_pixels(const weft_conv *conv, const weft_weights *weights) {
  const size_t fitting = TILE_FLOATS / tile_width(conv, weights);
  const size_t tiles =
      weft_ceil_div(pixel_count(conv), fitting > MIN_TILE_PIXELS ? fitting : MIN_TILE_PIXELS);
  return weft_ceil_div(pixel_count(conv), tiles);
}

size_t weft_backward_scratch(const weft_graph *graph, const weft_layer *layer) {
  if (!weft_layer_has_weights(layer)) {
    return 0;
  }
  const weft_weights *weights = &graph->weights[layer->weights];
  return tile_pixels(&layer->conv, weights) * tile_width(&layer->conv, weights);
}

// product[rows][columns] = left[rows][depth] * right[depth][columns], as a 1 x 1 convolution.
static void multiply(weft_backward *pass, const float *left, const float *right, size_t rows,
                     size_t depth, size_t columns, bool add, float *product) {
  size_t wanted = pass->gemm_bytes;
  SimdNeuralConvolutionForward(right, columns, 1, depth, left, 1, 1, 0, 0, 1, 1, 1, 1,
                               pass->gemm_buffer, &wanted, product, columns, 1, rows, add);
  if (wanted > pass->gemm_bytes) {
    free(pass->gemm_buffer);
    pass->gemm_buffer = malloc(wanted);
    pass->gemm_bytes = pass->gemm_buffer != NULL ? wanted : 0;
  }
}

// In bands whose fixed height lets the compiler write each column with one store.
VECTORISED static void transpose(const float *restrict from, size_t rows, size_t columns,
                                 float *restrict to) {
  enum { BAND = 16 };
  size_t row = 0;
  for (; row + BAND <= rows; row += BAND) {
    for (size_t column = 0; column < columns; column++) {
      for (size_t i = 0; i < BAND; i++) {
        to[column * rows + row + i] = from[(row + i) * columns + column];
      }
    }
  }
  for (; row < rows; row++) {
    for (size_t column = 0; column < columns; column++) {
      to[column * rows + row] = from[row * columns + column];
    }
  }
}

INLINED void add_floats(const float *restrict from, size_t count, float *restrict to) {
  for (size_t i = 0; i < count; i++) {
    to[i] += from[i];
  }
}

// `at` is the window of the pixel before `pixel`. Within a line this spares the divisions.
INLINED window next_window(const weft_conv *conv, const float *input, window at, size_t pixel) {
  at.x += conv->x.stride;
  return at.x + conv->x.pad < conv->x.output * conv->x.stride ? at : window_at(conv, input, pixel);
}

VECTORISED static void gather_tile(const weft_conv *conv, const float *input, size_t first,
                                   size_t count, size_t columns, float *rows) {
  window at = window_at(conv, input, first);
  for (size_t i = 0; i < count; at = next_window(conv, input, at, first + ++i)) {
    gather(conv, at, (size_t)conv->in_channels, rows + i * columns);
  }
}

// The inverse of gather_tile(), into the input's gradient.
VECTORISED static void scatter_tile(const weft_conv *conv, float *input, size_t first, size_t count,
                                    const float *row) {
  const size_t depth = (size_t)conv->in_channels;
  window at = window_at(conv, input, first);
  for (size_t i = 0; i < count; at = next_window(conv, input, at, first + ++i)) {
    const int32_t run = adjacent_taps(conv, at, depth);
    for (int32_t ky = 0; ky < conv->y.kernel; ky++) {
      for (int32_t kx = 0; kx < conv->x.kernel; kx += run, row += run * depth) {
        float *tap = (float *)tap_of(conv, at, ky, kx);
        if (tap != NULL) {
          add_floats(row, run * depth, tap);
        }
      }
    }
  }
}

VECTORISED static void add_rows(const float *rows, size_t count, size_t width, float *sum) {
  for (size_t i = 0; i < count; i++) {
    add_floats(rows + i * width, width, sum);
  }
}

// What one layer's step reads and adds to; the results may be NULL.
typedef struct {
  const weft_conv *conv;
  const float *input, *weights, *from_output;
  float *to_input, *to_weights;
} step;

// `pass->transposed` holds the tile of the output's gradient.
static void dense_tile(weft_backward *pass, const step *s, size_t columns, size_t first,
                       size_t count) {
  const size_t filters = (size_t)s->conv->out_channels;
  if (s->to_weights != NULL) {
    gather_tile(s->conv, s->input, first, count, columns, pass->windows);
    multiply(pass, pass->transposed, pass->windows, filters, count, columns, true, s->to_weights);
  }
  if (s->to_input != NULL) {
    multiply(pass, s->from_output + first * filters, s->weights, count, filters, columns, false,
             pass->windows);
    scatter_tile(s->conv, s->to_input, first, count, pass->windows);
  }
}

VECTORISED static void add_products(const float *restrict a, const float *restrict b, size_t count,
                                    float *restrict sums) {
  for (size_t i = 0; i < count; i++) {
    sums[i] += a[i] * b[i];
  }
}

// `place` is the tap's in the input, and `row` its in the weights.
static void depthwise_tap(const step *s, const float *from_output, size_t place, size_t row) {
  const size_t filters = (size_t)s->conv->out_channels;
  const size_t multiplier = filters / (size_t)s->conv->in_channels;
  // Without a multiplier all channels go at once.
  const size_t run = multiplier == 1 ? filters : 1;
  for (size_t f = 0; f < filters; f += run) {
    if (s->to_weights != NULL) {
      add_products(from_output + f, s->input + place + f / multiplier, run,
                   s->to_weights + row + f);
    }
    if (s->to_input != NULL) {
      add_products(from_output + f, s->weights + row + f, run,
                   s->to_input + place + f / multiplier);
    }
  }
}

static void depthwise_tile(const step *s, size_t first, size_t count) {
  const weft_conv *conv = s->conv;
  for (size_t pixel = first; pixel < first + count; pixel++) {
    const window at = window_at(conv, s->input, pixel);
    for (int32_t tap = 0; tap < conv->y.kernel * conv->x.kernel; tap++) {
      const float *input = tap_of(conv, at, tap / conv->x.kernel, tap % conv->x.kernel);
      if (input != NULL) {
        depthwise_tap(s, s->from_output + pixel * conv->out_channels, (size_t)(input - s->input),
                      (size_t)tap * conv->out_channels);
      }
    }
  }
}

static float *sink(float **list, size_t layer) { return list != NULL ? list[layer] : NULL; }

void weft_backward_conv(weft_backward *pass, size_t index, const float *weights,
                        const weft_gradient_sinks *sinks) {
  const weft_layer *layer = &pass->graph->layers[index];
  const weft_conv *conv = &layer->conv;
  const weft_weights *shape = &pass->graph->weights[layer->weights];
  const size_t filters = (size_t)conv->out_channels;
  const step s = {conv,
                  pass->values[layer->inputs[0]],
                  weights,
                  pass->gradients[layer->output],
                  pass->gradients[layer->inputs[0]],
                  sink(sinks->weights, index)};
  float *curvature = sink(sinks->curvature, index);
  weft_backward_clamp(pass, layer, conv->out_min, conv->out_max);

  const size_t pixels = pixel_count(conv);
  const size_t tile = tile_pixels(conv, shape);
  for (size_t first = 0; first < pixels; first += tile) {
    const size_t count = weft_min_size(tile, pixels - first);
    const float *gradient = s.from_output + first * filters;
    if (curvature != NULL || (s.to_weights != NULL && !conv->depthwise)) {
      transpose(gradient, count, filters, pass->transposed);
    }
    if (curvature != NULL) {
      multiply(pass, pass->transposed, gradient, filters, count, filters, true, curvature);
    }
    if (s.to_weights != NULL) {
      add_rows(gradient, count, filters, sinks->biases[index]);
    }
    if (conv->depthwise) {
      depthwise_tile(&s, first, count);
    } else {
      dense_tile(pass, &s, shape->columns, first, count);
    }
  }
}
