// Pixels that are too few to fill a vector: a dot product for each filter and pixel.
#ifndef WEFT_KERNELS_NEURAL_BODY_DOTS_H
#define WEFT_KERNELS_NEURAL_BODY_DOTS_H

#include "parts.h"

enum { DOT_FILTERS = 4, DOT_PIXELS = REGISTERS == 32 ? 4 : 3 };

static size_t filter_length(const convolution *conv) {
  return conv->channels * conv->y.kernel * conv->x.kernel;
}

static size_t dots_bytes(const convolution *conv, size_t pixels) {
  return pixels * round_up(filter_length(conv), LANES) * sizeof(float);
}

// Copies the inputs of one pixel, in the order of a filter's weights.
static void gather_window(const convolution *conv, size_t pixel, float *to) {
  const conv_axis x = conv->x, y = conv->y;
  const size_t top = pixel / x.dst * y.stride - y.pad, left = pixel % x.dst * x.stride - x.pad;
  for (size_t ky = 0; ky < y.kernel; ky++) {
    for (size_t kx = 0; kx < x.kernel; kx++, to++) {
      const size_t row = top + ky * y.dilation, column = left + kx * x.dilation;
      const bool inside = row < y.src && column < x.src;
      for (size_t c = 0; c < conv->channels; c++) {
        to[c * y.kernel * x.kernel] = inside ? conv->src[(c * y.src + row) * x.src + column] : 0;
      }
    }
  }
}

INLINE void dot_step(size_t pixels, const float *const *filters, const float *windows, size_t pitch,
                     size_t i, part lanes, vf32 sums[][DOT_FILTERS]) {
  vf32 inputs[DOT_PIXELS];
  UNROLLED for (size_t p = 0; p < pixels; p++) {
    inputs[p] = f_held(get(windows + p * pitch + i, lanes));
  }
  UNROLLED for (size_t f = 0; f < DOT_FILTERS; f++) {
    const vf32 weights = f_held(get(filters[f] + i, lanes));
    UNROLLED for (size_t p = 0; p < pixels; p++) {
      sums[p][f] = f_fma(weights, inputs[p], sums[p][f]);
    }
  }
}

INLINE void dot_tile(size_t pixels, const convolution *conv, const float *windows, size_t filter,
                     size_t pixel) {
  const size_t length = filter_length(conv), pitch = round_up(length, LANES);
  const float *filters[DOT_FILTERS];
  vf32 sums[DOT_PIXELS][DOT_FILTERS];
  UNROLLED for (size_t f = 0; f < DOT_FILTERS; f++) {
    filters[f] = conv->weights + smaller(filter + f, conv->filters - 1) * length;
    UNROLLED for (size_t p = 0; p < pixels; p++) { sums[p][f] = f_set(0); }
  }
  size_t i = 0;
  for (; i + LANES <= length; i += LANES) {
    dot_step(pixels, filters, windows, pitch, i, WHOLE, sums);
  }
  if (i < length) {
    dot_step(pixels, filters, windows, pitch, i, first_lanes(length - i), sums);
  }
  UNROLLED for (size_t p = 0; p < pixels; p++) {
    const vf32 totals = f_sums(sums[p], DOT_FILTERS);
    for (size_t f = 0; f < smaller(DOT_FILTERS, conv->filters - filter); f++) {
      float *to = conv->dst + (filter + f) * conv->y.dst * conv->x.dst + pixel + p;
      *to = conv->add ? *to + totals[f] : totals[f];
    }
  }
}

// Computes the last `count` pixels of each plane.
static void convolve_dots(const convolution *conv, size_t count, float *windows) {
  const size_t first = conv->y.dst * conv->x.dst - count,
               pitch = round_up(filter_length(conv), LANES);
  for (size_t i = 0; i < count; i++) {
    gather_window(conv, first + i, windows + i * pitch);
  }
  for (size_t filter = 0; count > 0 && filter < conv->filters; filter += DOT_FILTERS) {
    size_t i = 0;
    for (; i + DOT_PIXELS <= count; i += DOT_PIXELS) {
      dot_tile(DOT_PIXELS, conv, windows + i * pitch, filter, first + i);
    }
    for (; i < count; i++) {
      dot_tile(1, conv, windows + i * pitch, filter, first + i);
    }
  }
}

#endif
