// ConvolutionForward: chooses an algorithm by the shape, and finds its scratch memory.
#ifndef WEFT_KERNELS_NEURAL_BODY_CONVOLUTION_H
#define WEFT_KERNELS_NEURAL_BODY_CONVOLUTION_H

#include <stdlib.h>

#include "direct.h"
#include "dots.h"
#include "plane.h"
#include "winograd.h"

static bool is_dense_square(const convolution *conv) {
  return conv->x.kernel == conv->y.kernel && conv->x.stride == 1 && conv->y.stride == 1 &&
         conv->x.dilation == 1 && conv->y.dilation == 1;
}

// Staging would cost more than so few filters save by it.
static bool suits_planes(const convolution *conv) {
  return is_dense_square(conv) && conv->x.kernel >= 2 && conv->x.kernel <= MAX_KERNEL &&
         conv->x.pad < conv->x.kernel && conv->y.pad < conv->y.kernel &&
         conv->channels * conv->y.src > 0 && conv->filters <= 3 && 2 * conv->x.dst >= LANES;
}

// How many pixels to leave to dot products, because they would waste most of a vector.
static size_t pixels_for_dots(const convolution *conv) {
  const size_t pixels = conv->y.dst * conv->x.dst, spare = pixels % LANES;
  const size_t vectors = filter_length(conv) / LANES;
  if (pixels < 8 * (size_t)LANES && spare <= LANES / 4 && vectors >= 8 * spare) {
    return spare;
  }
  const bool wasteful = pixels < 2 * (size_t)LANES && 4 * pixels < 3 * round_up(pixels, LANES);
  return wasteful && vectors >= 2 + pixels / 2 ? pixels : 0;
}

// Compares the work in vector multiplications, with measured costs for the transforms.
static bool suits_winograd(const convolution *conv) {
  if (!is_dense_square(conv) || conv->x.kernel != 3) {
    return false;
  }
  const size_t tiles = divide_up(conv->x.dst, 4) * divide_up(conv->y.dst, 4);
  const size_t channels = divide_up(conv->channels, LANES),
               filters = divide_up(conv->filters, LANES);
  const size_t direct =
      divide_up(conv->x.dst * conv->y.dst, LANES) * conv->channels * 9 * (conv->filters + 4);
  return (42 * tiles + 250) * conv->channels * filters + 500 * tiles * (channels + filters) <
         direct;
}

static void convolve_planes(const convolution *conv) {
  static __typeof__(padded_2) *const kernels[] = {padded_2, padded_3, padded_4, padded_5};
  const conv_axis *x = &conv->x, *y = &conv->y;
  const float *weights = conv->weights;
  for (size_t f = 0; f < conv->filters; f++) {
    for (size_t c = 0; c < conv->channels; c++, weights += x->kernel * x->kernel) {
      const plane_shape s = {x->src, x->dst, x->src, y->src, x->pad, y->pad, conv->add || c > 0};
      kernels[x->kernel - 2](&s, conv->src + c * y->src * x->src, weights, false,
                             conv->dst + f * y->dst * x->dst);
    }
  }
}

static float one_output(const convolution *conv, size_t filter, size_t pixel) {
  const conv_axis *x = &conv->x, *y = &conv->y;
  const size_t length = filter_length(conv);
  float sum = 0;
  for (size_t i = 0; i < length; i++) {
    const size_t c = i / x->kernel / y->kernel, ky = i / x->kernel % y->kernel, kx = i % x->kernel;
    const size_t row = pixel / x->dst * y->stride + ky * y->dilation - y->pad;
    const size_t column = pixel % x->dst * x->stride + kx * x->dilation - x->pad;
    if (row < y->src && column < x->src) {
      sum += conv->src[(c * y->src + row) * x->src + column] * conv->weights[filter * length + i];
    }
  }
  return sum;
}

// For empty sums, and for when memory runs out: the interface has no way to report that.
static void convolve_plainly(const convolution *conv) {
  const size_t pixels = conv->y.dst * conv->x.dst;
  for (size_t i = 0; i < conv->filters * pixels; i++) {
    conv->dst[i] = (conv->add ? conv->dst[i] : 0) + one_output(conv, i / pixels, i % pixels);
  }
}

// Aligned memory from the caller's buffer or else the heap, which `*owned` then holds; or NULL.
static void *find_scratch(size_t bytes, void *buffer, size_t *size, void **owned) {
  bytes += VECTOR_BYTES;
  if (!buffer || !size || *size < bytes) {
    buffer = *owned = malloc(bytes);
    if (size) {
      *size = bytes;
    }
  }
  return buffer ? (char *)buffer + -(uintptr_t)buffer % VECTOR_BYTES : NULL;
}

// These two give false if they find no memory.
static bool try_winograd(const convolution *conv, void *buffer, size_t *size, void **owned) {
  const winograd_plan plan = plan_winograd(conv);
  vf32 *scratch = find_scratch(winograd_bytes(&plan), buffer, size, owned);
  if (scratch) {
    convolve_winograd(&plan, scratch);
  }
  return scratch;
}

static bool try_products(const convolution *conv, void *buffer, size_t *size, void **owned) {
  const direct_plan plan = plan_direct(conv);
  const size_t dots = pixels_for_dots(conv), direct = conv->y.dst * conv->x.dst - dots;
  const size_t bytes = larger(direct ? direct_bytes(&plan) : 0, dots_bytes(conv, dots));
  float *scratch = find_scratch(bytes, buffer, size, owned);
  if (scratch) {
    if (direct) {
      convolve_direct(&plan, direct, scratch);
    }
    convolve_dots(conv, dots, scratch);
  }
  return scratch;
}

static void convolve(const convolution *conv, void *buffer, size_t *size) {
  if (suits_planes(conv)) {
    convolve_planes(conv);
    return;
  }
  void *owned = NULL;
  const bool empty = filter_length(conv) == 0 || conv->filters * conv->y.dst * conv->x.dst == 0;
  if (empty || !(suits_winograd(conv) ? try_winograd : try_products)(conv, buffer, size, &owned)) {
    convolve_plainly(conv);
  }
  free(owned);
}

#endif
