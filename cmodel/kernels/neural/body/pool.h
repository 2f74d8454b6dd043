// Max pooling. A window is clipped by repeating the last row, and by -infinity past the last
// column.
#ifndef WEFT_KERNELS_NEURAL_BODY_POOL_H
#define WEFT_KERNELS_NEURAL_BODY_POOL_H

#include <math.h>

#include "parts.h"

enum { POOL_ROWS = 4 };  // rows of a stride of 1 that share each load

// `from` has the row above, the rows of `to`, and the row below.
INLINE void max_3x3_tile(const float *const *from, size_t x, part left, part middle, part right,
                         float *to, size_t stride, size_t rows) {
  vf32 across[POOL_ROWS + 2];
  UNROLLED for (size_t r = 0; r < POOL_ROWS + 2; r++) {
    const vf32 centre = get(from[r] + x, middle);
    across[r] = f_max(f_max(get_over(from[r] + x - 1, left, centre), centre),
                      get_over(from[r] + x + 1, right, centre));
  }
  UNROLLED for (size_t r = 0; r < POOL_ROWS; r++) {
    if (r < rows) {
      // Two rows share the pair that lies in both of their windows.
      const vf32 pair = f_max(across[r / 2 * 2 + 1], across[r / 2 * 2 + 2]);
      put(to + r * stride + x, middle, f_max(pair, across[r + r % 2 * 2]));
    }
  }
}

static void pool_1x1_max_3x3(const float *src, size_t src_stride, size_t width, size_t height,
                             float *dst, size_t dst_stride) {
  for (size_t y = 0; y < height; y += POOL_ROWS) {
    const float *from[POOL_ROWS + 2];
    UNROLLED for (size_t r = 0; r < POOL_ROWS + 2; r++) {
      from[r] = src + (smaller(larger(y + r, 1), height) - 1) * src_stride;
    }
    float *to = dst + y * dst_stride;
    for (size_t x = 0; x < width; x += LANES) {
      if (x > 0 && x + LANES < width) {
        max_3x3_tile(from, x, WHOLE, WHOLE, WHOLE, to, dst_stride, height - y);
      } else {
        max_3x3_tile(from, x, lanes_inside((ptrdiff_t)x - 1, width), first_lanes(width - x),
                     first_lanes(width - x - 1), to, dst_stride, height - y);
      }
    }
  }
}

INLINE vf32 max_down(size_t k, const float *const *from, size_t x, part lanes) {
  vf32 most = get_over(from[0] + x, lanes, f_set(-INFINITY));
  UNROLLED for (size_t r = 1; r < k; r++) {
    most = f_max(most, get_over(from[r] + x, lanes, most));
  }
  return most;
}

// The windows that start in two vectors of columns. `beyond` is a column of the last window.
INLINE vf32 max_of_windows(size_t k, const float *const *from, size_t x, part low, part high,
                           size_t beyond) {
  const vf32 a = max_down(k, from, x, low), b = max_down(k, from, x + LANES, high);
  const vf32 even = SHUFFLE(a, b, EVEN), pairs = f_max(even, SHUFFLE(a, b, ODD));
  if (k == 2) {
    return pairs;
  }
  const vf32 last =
      f_max(f_max(f_set(from[0][beyond]), f_set(from[1][beyond])), f_set(from[2][beyond]));
  return f_max(pairs, SHUFFLE(even, last, NEXT));
}

INLINE void pool_by_two(size_t k, const float *src, size_t src_stride, size_t width, size_t height,
                        float *dst, size_t dst_stride) {
  const size_t columns = (width + 3 - k) / 2, rows = (height + 3 - k) / 2;
  const size_t whole = width / (2 * (size_t)LANES) * LANES, rest = width - 2 * whole;
  const part low = first_lanes(rest), high = first_lanes(larger(rest, LANES) - LANES);
  for (size_t y = 0; y < rows; y++) {
    const float *from[3];
    UNROLLED for (size_t r = 0; r < k; r++) {
      from[r] = src + smaller(2 * y + r, height - 1) * src_stride;
    }
    float *to = dst + y * dst_stride;
    for (size_t x = 0; x < whole; x += LANES) {
      f_store(to + x,
              max_of_windows(k, from, 2 * x, WHOLE, WHOLE, smaller(2 * (x + LANES), width - 1)));
    }
    if (whole < columns) {
      put(to + whole, first_lanes(columns - whole),
          max_of_windows(k, from, 2 * whole, low, high, width - 1));
    }
  }
}

static void pool_2x2_max_2x2(const float *src, size_t src_stride, size_t width, size_t height,
                             float *dst, size_t dst_stride) {
  pool_by_two(2, src, src_stride, width, height, dst, dst_stride);
}

static void pool_2x2_max_3x3(const float *src, size_t src_stride, size_t width, size_t height,
                             float *dst, size_t dst_stride) {
  pool_by_two(3, src, src_stride, width, height, dst, dst_stride);
}

#endif
