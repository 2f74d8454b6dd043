// The windows of a convolution on float tensors.
#ifndef WEFT_CALIBRATE_WINDOWS_H
#define WEFT_CALIBRATE_WINDOWS_H

#include <string.h>

#include "weft/conv.h"

// The window of one output pixel: its image, and its first row and column there.
typedef struct {
  const float *image;
  int32_t y, x;
} window;

static inline window window_at(const weft_conv *conv, const float *input, size_t pixel) {
  const size_t row = pixel / conv->x.output;
  return (window){input + row / conv->y.output * (weft_conv_inputs(conv) / conv->batch),
                  (int32_t)(row % conv->y.output) * conv->y.stride - conv->y.pad,
                  (int32_t)(pixel % conv->x.output) * conv->x.stride - conv->x.pad};
}

// NULL in the padding.
static inline const float *tap_of(const weft_conv *conv, window at, int32_t ky, int32_t kx) {
  const int32_t y = at.y + ky * conv->y.dilation;
  const int32_t x = at.x + kx * conv->x.dilation;
  const bool inside = y >= 0 && y < conv->y.input && x >= 0 && x < conv->x.input;
  return inside ? at.image + ((size_t)y * conv->x.input + x) * conv->in_channels : NULL;
}

// How many taps of a window's row lie side by side in the image: all of them, or 1.
static inline int32_t adjacent_taps(const weft_conv *conv, window at, size_t depth) {
  const bool inside = at.x >= 0 && at.x + conv->x.kernel <= conv->x.input;
  return inside && conv->x.dilation == 1 && depth == (size_t)conv->in_channels ? conv->x.kernel : 1;
}

static inline void gather(const weft_conv *conv, window at, size_t depth, float *row) {
  const int32_t run = adjacent_taps(conv, at, depth);
  for (int32_t ky = 0; ky < conv->y.kernel; ky++) {
    for (int32_t kx = 0; kx < conv->x.kernel; kx += run, row += run * depth) {
      const float *tap = tap_of(conv, at, ky, kx);
      if (tap != NULL) {
        memcpy(row, tap, run * depth * sizeof *row);
      } else {
        memset(row, 0, run * depth * sizeof *row);
      }
    }
  }
}

#endif
