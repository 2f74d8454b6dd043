// One plane convolved with one square kernel: Forward, and Backward, which is Forward with the
// kernel reversed over a padded source.
#ifndef WEFT_KERNELS_NEURAL_BODY_PLANE_H
#define WEFT_KERNELS_NEURAL_BODY_PLANE_H

#include "parts.h"

enum {
  MAX_KERNEL = 5,
  PLANE_ROWS = 4,  // rows that share each load
};

// dst is 2 * pad - (k - 1) larger than src each way.
typedef struct {
  size_t src_stride, dst_stride;
  size_t src_width, src_height;
  size_t pad_x, pad_y;
  bool add;
} plane_shape;

// A vector of columns in PLANE_ROWS rows.
typedef struct {
  ptrdiff_t first, end;  // the source rows that exist
  size_t rows;           // the destination rows that do
  part src[MAX_KERNEL], dst;
} plane_tile;

INLINE void correlate_tile(size_t k, const plane_shape *s, const plane_tile *t, const float *src,
                           const vf32 *weights, float *dst) {
  vf32 sums[PLANE_ROWS];
  UNROLLED for (size_t r = 0; r < PLANE_ROWS; r++) {
    sums[r] = s->add && r < t->rows ? get(dst + r * s->dst_stride, t->dst) : f_set(0);
  }
  UNROLLED for (size_t row = 0; row < PLANE_ROWS + k - 1; row++) {
    if ((ptrdiff_t)row < t->first || (ptrdiff_t)row >= t->end) {
      continue;
    }
    UNROLLED for (size_t kx = 0; kx < k; kx++) {
      const vf32 x = get(src + row * s->src_stride + kx, t->src[kx]);
      UNROLLED for (size_t r = 0; r < PLANE_ROWS; r++) {
        if (row - r < k) {
          sums[r] = f_fma(x, weights[(row - r) * k + kx], sums[r]);
        }
      }
    }
  }
  UNROLLED for (size_t r = 0; r < PLANE_ROWS; r++) {
    if (r < t->rows) {
      put(dst + r * s->dst_stride, t->dst, sums[r]);
    }
  }
}

INLINE void correlate(size_t k, plane_shape s, const float *src, const float *kernel, bool reversed,
                      float *dst) {
  vf32 weights[MAX_KERNEL * MAX_KERNEL];
  _Pragma("GCC unroll 25") for (size_t i = 0; i < k * k; i++) {
    weights[i] = f_set(kernel[reversed ? k * k - 1 - i : i]);
  }
  const size_t width = s.src_width + 2 * s.pad_x - (k - 1);
  const size_t height = s.src_height + 2 * s.pad_y - (k - 1);
  const plane_tile inner = {
      0, PLANE_ROWS + MAX_KERNEL, PLANE_ROWS, {WHOLE, WHOLE, WHOLE, WHOLE, WHOLE}, WHOLE};
  for (size_t y = 0; y < height; y += PLANE_ROWS) {
    const ptrdiff_t first = (ptrdiff_t)(s.pad_y - y);
    plane_tile edge = {.first = first, .end = first + (ptrdiff_t)s.src_height, .rows = height - y};
    const bool inner_rows = first <= 0 && edge.end >= (ptrdiff_t)(PLANE_ROWS + k - 1);
    const float *from = src - first * (ptrdiff_t)s.src_stride - s.pad_x;
    float *to = dst + y * s.dst_stride;
    for (size_t x = 0; x < width; x += LANES) {
      if (inner_rows && x >= s.pad_x && x + LANES + s.pad_x <= width) {
        correlate_tile(k, &s, &inner, from + x, weights, to + x);
        continue;
      }
      edge.dst = first_lanes(width - x);
      UNROLLED for (size_t kx = 0; kx < k; kx++) {
        edge.src[kx] =
            s.pad_x ? lanes_inside((ptrdiff_t)(x + kx - s.pad_x), s.src_width) : edge.dst;
      }
      correlate_tile(k, &s, &edge, from + x, weights, to + x);
    }
  }
}

#define DEFINE_PLANE_KERNELS(k)                                                                \
  static void forward_##k(const float *src, size_t src_stride, size_t width, size_t height,    \
                          const float *weights, float *dst, size_t dst_stride) {               \
    const plane_shape s = {src_stride, dst_stride, width + (k)-1, height + (k)-1, 0, 0, true}; \
    correlate(k, s, src, weights, false, dst);                                                 \
  }                                                                                            \
  static void padded_##k(const plane_shape *s, const float *src, const float *weights,         \
                         bool reversed, float *dst) {                                          \
    correlate(k, *s, src, weights, reversed, dst);                                             \
  }                                                                                            \
  static void backward_##k(const float *src, size_t src_stride, size_t width, size_t height,   \
                           const float *weights, float *dst, size_t dst_stride) {              \
    const plane_shape s = {src_stride, dst_stride, width, height, (k)-1, (k)-1, true};         \
    if (width && height) {                                                                     \
      padded_##k(&s, src, weights, true, dst);                                                 \
    }                                                                                          \
  }

DEFINE_PLANE_KERNELS(2)
DEFINE_PLANE_KERNELS(3)
DEFINE_PLANE_KERNELS(4)
DEFINE_PLANE_KERNELS(5)

#endif
