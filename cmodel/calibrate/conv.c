#include "calibrate/conv.h"

#include <cblas.h>

#include "calibrate/windows.h"
#include "graph/memory.h"
#include "lower/pointwise.h"

// Windows are gathered this many at a time, which is enough for sgemm to reach its speed.
enum { MAX_WINDOWS = 512, MAX_GATHERED = 1 << 22 };

static size_t pixels(const weft_conv *conv) {
  return weft_conv_outputs(conv) / (size_t)conv->out_channels;
}

static size_t windows_at_once(const weft_weights *weights) {
  return weft_min_size(MAX_WINDOWS, weft_ceil_div(MAX_GATHERED, weights->columns));
}

size_t weft_real_conv_scratch(const weft_graph *real, const weft_layer *layer) {
  const weft_weights *weights = &real->weights[layer->weights];
  return weights->depthwise ? 0 : windows_at_once(weights) * weights->columns;
}

static void dense(const weft_conv *conv, const weft_weights *shape, const float *weights,
                  const float *input, float *output, float *scratch) {
  const int32_t groups = weft_conv_groups(conv, shape);
  const size_t depth = (size_t)(conv->in_channels / groups);
  const int filters = conv->out_channels / groups;
  const int columns = (int)shape->columns;
  const size_t step = windows_at_once(shape);
  for (size_t first = 0; first < pixels(conv); first += step) {
    const size_t count = weft_min_size(step, pixels(conv) - first);
    for (size_t g = 0; g < (size_t)groups; g++) {
      for (size_t i = 0; i < count; i++) {
        gather(conv, window_at(conv, input + g * depth, first + i), depth, scratch + i * columns);
      }
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, filters, columns, 1, scratch,
                  columns, weights + g * filters * columns, columns, 0,
                  output + first * conv->out_channels + g * filters, conv->out_channels);
    }
  }
}

static void add_tap(const weft_conv *conv, const float *tap, const float *weights,
                    float *restrict sums) {
  const int32_t multiplier = conv->out_channels / conv->in_channels;
  if (multiplier == 1) {
    for (int32_t f = 0; f < conv->out_channels; f++) {
      sums[f] += tap[f] * weights[f];
    }
    return;
  }
  for (int32_t f = 0; f < conv->out_channels; f++) {
    sums[f] += tap[f / multiplier] * weights[f];
  }
}

static void depthwise(const weft_conv *conv, const float *weights, const float *input,
                      float *output) {
  memset(output, 0, weft_conv_outputs(conv) * sizeof *output);
  const size_t count = pixels(conv);
  for (size_t pixel = 0; pixel < count; pixel++, output += conv->out_channels) {
    const window at = window_at(conv, input, pixel);
    const float *row = weights;
    for (int32_t ky = 0; ky < conv->y.kernel; ky++) {
      for (int32_t kx = 0; kx < conv->x.kernel; kx++, row += conv->out_channels) {
        const float *tap = tap_of(conv, at, ky, kx);
        if (tap != NULL) {
          add_tap(conv, tap, row, output);
        }
      }
    }
  }
}

void weft_real_conv(const weft_graph *real, const weft_layer *layer, const float *weights,
                    const float *input, float *output, float *scratch) {
  const weft_conv *conv = &layer->conv;
  if (conv->depthwise) {
    depthwise(conv, weights, input, output);
  } else {
    dense(conv, &real->weights[layer->weights], weights, input, output, scratch);
  }
  const float *gains = weft_real_constant(real, layer->real.gains);
  const float *bias = weft_real_constant(real, layer->real.bias);
  const weft_clamp clamp = layer->real.clamp;
  for (size_t pixel = pixels(conv); pixel > 0; pixel--, output += conv->out_channels) {
    for (int32_t f = 0; f < conv->out_channels; f++) {
      const float scaled = gains != NULL ? output[f] * gains[f] : output[f];
      output[f] = weft_clamp_real(bias != NULL ? scaled + bias[f] : scaled, clamp);
    }
  }
}
