// Any convolution as a matrix product, with pixels on the lanes and the weights read where they
// lie.
//
// A band of the source is staged once for each kernel column, padded and with its stride removed.
// Its rows are then as long as the destination's, so a vector may span several, and every tap is an
// offset into the staged band.
#ifndef WEFT_KERNELS_NEURAL_BODY_DIRECT_H
#define WEFT_KERNELS_NEURAL_BODY_DIRECT_H

#include "multiply.h"

enum {
  STAGED_FLOATS = 32768,  // stay in the second-level cache
  BAND_PIXELS = 256,
};

typedef struct {
  convolution conv;
  bool pointwise;         // a band is one run of the source
  size_t band, channels;  // destination rows and channels that are staged together
  // Kernel rows `phases` apart read the same staged rows, `shift` further down.
  size_t phases, shift, extra_rows;
  size_t plane;  // floats staged for one channel, phase and kernel column
} direct_plan;

static size_t common_divisor(size_t a, size_t b) { return b ? common_divisor(b, a % b) : a; }

static bool is_pointwise(const conv_axis *a) {
  return a->kernel == 1 && a->stride == 1 && a->pad == 0;
}

static direct_plan plan_direct(const convolution *conv) {
  direct_plan p = {.conv = *conv, .pointwise = is_pointwise(&conv->x) && is_pointwise(&conv->y)};
  conv_axis *x = &p.conv.x, *y = &p.conv.y;
  if (p.pointwise) {
    y->src = y->dst = x->dst * y->dst;
    x->src = x->dst = 1;
  }
  // A band fills whole vectors, if few rows do.
  const size_t unit = LANES / common_divisor(x->dst, LANES);
  const size_t rows = larger(divide_up(BAND_PIXELS, x->dst), smaller(y->kernel, 4));
  p.band = rows * 3 / 2 >= y->dst ? y->dst
           : unit <= 2 * rows     ? smaller(round_up(rows, unit), y->dst)
                                  : rows;
  const size_t divisor = common_divisor(y->stride, y->dilation);
  p.shift = y->dilation / divisor;
  p.phases = p.shift < p.band ? smaller(y->stride / divisor, y->kernel) : y->kernel;
  p.extra_rows = (y->kernel - 1) / p.phases * p.shift;
  // An odd number of vectors spreads the planes over the cache's sets.
  p.plane = (divide_up((p.band + p.extra_rows) * x->dst, LANES) | 1) * LANES;
  p.channels =
      even_piece(conv->channels, larger(STAGED_FLOATS / (p.phases * x->kernel * p.plane), 1));
  return p;
}

static size_t staged_floats(const direct_plan *p) {
  return p->channels * p->phases * p->conv.x.kernel * p->plane + LANES;
}

static size_t direct_bytes(const direct_plan *p) {
  return staged_floats(p) * sizeof(float) +
         p->channels * p->conv.y.kernel * p->conv.x.kernel * sizeof(size_t);
}

// Stages one vector of columns, which starts at source column `left`, from source row `top` down.
INLINE void stage_columns(size_t stride, const convolution *conv, const float *src, ptrdiff_t left,
                          size_t top, size_t rows, part lanes, float *to) {
  const conv_axis x = conv->x, y = conv->y;
  const part low = lanes_inside(left, x.src), high = lanes_inside(left + LANES, x.src);
  for (size_t row = top; rows > 0; rows--, row += y.stride, to += x.dst) {
    vf32 v = f_set(0);
    if (row < y.src) {
      const float *from = src + row * x.src + left;
      v = stride == 1 ? get(from, low) : SHUFFLE(get(from, low), get(from + LANES, high), EVEN);
    }
    put(to, lanes, v);
  }
}

static void stage_one_by_one(const convolution *conv, const float *src, size_t left, size_t top,
                             size_t rows, float *to) {
  const conv_axis x = conv->x, y = conv->y;
  for (size_t row = top; rows > 0; rows--, row += y.stride) {
    const size_t width = row < y.src ? x.src : 0;
    _Pragma("GCC unroll 4") for (size_t i = 0; i < x.dst; i++) {
      const size_t column = left + i * x.stride;
      *to++ = column < width ? src[row * x.src + column] : 0;
    }
  }
}

static void stage_plane(const convolution *conv, const float *src, size_t kx, size_t top,
                        size_t rows, float *to) {
  const conv_axis *x = &conv->x;
  if (x->stride > 2) {
    stage_one_by_one(conv, src, kx * x->dilation - x->pad, top, rows, to);
    return;
  }
  for (size_t column = 0; column < x->dst; column += LANES) {
    const ptrdiff_t left = (ptrdiff_t)(column * x->stride + kx * x->dilation - x->pad);
    const part lanes = first_lanes(x->dst - column);
    if (x->stride == 1) {
      stage_columns(1, conv, src, left, top, rows, lanes, to + column);
    } else {
      stage_columns(2, conv, src, left, top, rows, lanes, to + column);
    }
  }
}

// Stages one channel for `rows` destination rows from row `first`.
static void stage_channel(const direct_plan *p, const float *src, size_t first, size_t rows,
                          float *to) {
  const conv_axis *x = &p->conv.x, *y = &p->conv.y;
  if (p->pointwise) {
    for (size_t i = 0; i < rows; i += LANES) {
      f_store(to + i, get(src + first + i, first_lanes(rows - i)));
    }
    return;
  }
  for (size_t phase = 0; phase < p->phases; phase++) {
    // A row above the source wraps round, and so counts as outside.
    const size_t top = first * y->stride + phase * y->dilation - y->pad;
    for (size_t kx = 0; kx < x->kernel; kx++, to += p->plane) {
      // The last vector's spare lanes must not be slow subnormals.
      f_store(to + (rows + p->extra_rows) * x->dst, f_set(0));
      stage_plane(&p->conv, src, kx, top, rows + p->extra_rows, to);
    }
  }
}

static void list_offsets(const direct_plan *p, size_t *offsets) {
  const conv_axis *x = &p->conv.x, *y = &p->conv.y;
  const size_t taps = y->kernel * x->kernel;
  for (size_t ky = 0; ky < y->kernel; ky++) {
    const size_t row = ky % p->phases * x->kernel * p->plane + ky / p->phases * p->shift * x->dst;
    for (size_t kx = 0; kx < x->kernel; kx++) {
      offsets[ky * x->kernel + kx] = row + kx * p->plane;
    }
  }
  for (size_t i = taps; i < p->channels * taps; i++) {
    offsets[i] = offsets[i - taps] + p->phases * x->kernel * p->plane;
  }
}

// Computes the first `pixels` pixels of each plane.
static void convolve_direct(const direct_plan *p, size_t pixels, float *staged) {
  const convolution *conv = &p->conv;
  const conv_axis *x = &conv->x, *y = &conv->y;
  const size_t taps = y->kernel * x->kernel;
  size_t *offsets = (size_t *)(staged + staged_floats(p));
  list_offsets(p, offsets);
  for (size_t row = 0; row * x->dst < pixels; row += p->band) {
    const size_t rows = smaller(p->band, y->dst - row);
    for (size_t first = 0; first < conv->channels; first += p->channels) {
      const size_t channels = smaller(p->channels, conv->channels - first);
      for (size_t c = 0; c < channels; c++) {
        stage_channel(p, conv->src + (first + c) * y->src * x->src, row, rows,
                      staged + offsets[c * taps]);
      }
      const product sum = {offsets, channels * taps, conv->channels * taps, y->dst * x->dst,
                           conv->add || first > 0};
      multiply(&sum, conv->weights + first * taps, staged, conv->dst + row * x->dst, conv->filters,
               smaller(rows * x->dst, pixels - row * x->dst));
    }
  }
}

#endif
