// The gradient of a square kernel's weights: the Sum functions.
#ifndef WEFT_KERNELS_NEURAL_BODY_GRADIENT_H
#define WEFT_KERNELS_NEURAL_BODY_GRADIENT_H

#include "plane.h"

enum { GRADIENT_ROWS = 4 };  // rows that share each load

typedef struct {
  const float *src, *dst;
  size_t src_stride, dst_stride, width;
} gradient_rows;

// Adds one vector of columns, in `rows` rows, to the sums of kernel columns `first` up to `end`.
INLINE void gradient_tile(size_t k, size_t first, size_t end, size_t rows, const gradient_rows *g,
                          size_t x, part lanes, vf32 *sums) {
  vf32 errors[GRADIENT_ROWS];
  UNROLLED for (size_t r = 0; r < rows; r++) {
    errors[r] = f_held(get(g->dst + r * g->dst_stride + x, lanes));
  }
  UNROLLED for (size_t row = 0; row < rows + k - 1; row++) {
    UNROLLED for (size_t kx = first; kx < end; kx++) {
      const vf32 input = f_held(get(g->src + row * g->src_stride + x + kx, lanes));
      UNROLLED for (size_t r = 0; r < rows; r++) {
        if (row - r < k) {
          // Four sums would wait for each other, so a 2 x 2 kernel has two sets.
          vf32 *sum = &sums[(row - r) * k + kx + (k == 2 ? r % 2 * 4 : 0)];
          *sum = f_fma(input, errors[r], *sum);
        }
      }
    }
  }
}

INLINE void gradient_band(size_t k, size_t rows, gradient_rows *g, vf32 *sums) {
  // As many kernel columns at once as have their sums in registers.
  const size_t columns = (REGISTERS - GRADIENT_ROWS - 2) / k;
  UNROLLED for (size_t first = 0; first < k; first += columns) {
    const size_t end = smaller(first + columns, k);
    size_t x = 0;
    for (; x + LANES <= g->width; x += LANES) {
      if (first == 0 && g->width > LONG_ROW) {
        UNROLLED for (size_t r = 0; r < rows; r++) {
          __builtin_prefetch(g->dst + r * g->dst_stride + x + PREFETCH_COLUMNS);
          __builtin_prefetch(g->src + (k - 1 + r) * g->src_stride + x + PREFETCH_COLUMNS);
        }
      }
      gradient_tile(k, first, end, rows, g, x, WHOLE, sums);
    }
    if (x < g->width) {
      gradient_tile(k, first, end, rows, g, x, first_lanes(g->width - x), sums);
    }
  }
  g->src += rows * g->src_stride;
  g->dst += rows * g->dst_stride;
}

INLINE void gradient(size_t k, gradient_rows g, size_t height, float *totals) {
  vf32 sums[MAX_KERNEL * MAX_KERNEL];
  _Pragma("GCC unroll 25") for (size_t i = 0; i < MAX_KERNEL * MAX_KERNEL; i++) {
    sums[i] = f_set(0);
  }
  for (; height >= GRADIENT_ROWS; height -= GRADIENT_ROWS) {
    gradient_band(k, GRADIENT_ROWS, &g, sums);
  }
  for (; height > 0; height--) {
    gradient_band(k, 1, &g, sums);
  }
  if (k == 2) {
    UNROLLED for (size_t i = 0; i < 4; i++) { sums[i] += sums[i + 4]; }
  }
  UNROLLED for (size_t i = 0; i < k * k; i += LANES) {
    const size_t count = smaller(k * k - i, LANES);
    const vf32 total = f_sums(sums + i, count);
    const part lanes = count == LANES ? WHOLE : first_lanes(count);
    put(totals + i, lanes, get(totals + i, lanes) + total);
  }
}

#define DEFINE_SUM(k)                                                                           \
  static INDEXED_AS_WRITTEN void sum_##k(const float *src, size_t src_stride, const float *dst, \
                                         size_t dst_stride, size_t width, size_t height,        \
                                         float *sums) {                                         \
    gradient(k, (gradient_rows){src, dst, src_stride, dst_stride, width}, height, sums);        \
  }

DEFINE_SUM(2)
DEFINE_SUM(3)
DEFINE_SUM(4)
DEFINE_SUM(5)

#endif
