// Max pooling. A window is clipped by repeating the last row, and by -infinity past the last
// column.
#ifndef WEFT_KERNELS_NEURAL_BODY_POOL_H
#define WEFT_KERNELS_NEURAL_BODY_POOL_H

#include <math.h>

#include "parts.h"

INLINE vf32 max_across(const float *at, part left, part middle, part right) {
  const vf32 centre = f_held(get(at, middle));
  return f_max(get_over(at - 1, left, centre), f_max(centre, get_over(at + 1, right, centre)));
}

// One strip of `rows` rows. `above` and `below` lead to their neighbours, or are 0 at an edge.
INLINE void max_3x3_strip(const float *src, size_t src_stride, size_t above, size_t below,
                          size_t rows, part left, part middle, part right, float *dst,
                          size_t dst_stride) {
  vf32 here = max_across(src, left, middle, right);
  vf32 pair = above ? f_max(here, max_across(src - above, left, middle, right)) : here;
  for (; rows > 1; rows--, dst += dst_stride) {
    src += src_stride;
    const vf32 next = max_across(src, left, middle, right);
    put(dst, middle, f_max(pair, next));
    pair = f_max(here, next);
    here = next;
  }
  put(dst, middle, below ? f_max(pair, max_across(src + below, left, middle, right)) : pair);
}

static void pool_1x1_max_3x3(const float *src, size_t src_stride, size_t width, size_t height,
                             float *dst, size_t dst_stride) {
  const size_t band = band_rows(width, height);
  for (size_t y = 0; y < height; y += band, src += band * src_stride, dst += band * dst_stride) {
    const size_t rows = smaller(band, height - y);
    const size_t above = y > 0 ? src_stride : 0, below = y + rows < height ? src_stride : 0;
    for (size_t x = 0; x < width; x += LANES) {
      if (x > 0 && x + LANES < width) {
        max_3x3_strip(src + x, src_stride, above, below, rows, WHOLE, WHOLE, WHOLE, dst + x,
                      dst_stride);
      } else {
        max_3x3_strip(src + x, src_stride, above, below, rows,
                      lanes_inside((ptrdiff_t)x - 1, width), first_lanes(width - x),
                      first_lanes(width - x - 1), dst + x, dst_stride);
      }
    }
  }
}

// One row of windows. Its last source row is `last` floats down.
typedef struct {
  const float *src;
  size_t stride, last;
} window_row;

INLINE vf32 max_down(size_t k, window_row row, size_t x, part lanes) {
  const vf32 none = f_set(-INFINITY);
  const vf32 ends =
      f_max(get_over(row.src + x, lanes, none), get_over(row.src + row.last + x, lanes, none));
  return k == 2 ? ends : f_max(ends, get_over(row.src + row.stride + x, lanes, none));
}

// The windows that start in columns a and b, which `next` follows.
INLINE vf32 max_of_windows(size_t k, vf32 a, vf32 b, vf32 next) {
  const vf32 even = SHUFFLE(a, b, EVEN), pairs = f_max(even, SHUFFLE(a, b, ODD));
  return k == 2 ? pairs : f_max(pairs, SHUFFLE(even, next, NEXT));
}

// The last `rest` columns, from x. They fill `vectors` vectors, the last perhaps in part.
INLINE void pool_edge(size_t k, size_t vectors, window_row row, size_t x, size_t rest, float *dst) {
  const vf32 none = f_set(-INFINITY);
  const vf32 a = max_down(k, row, x, vectors == 2 ? WHOLE : first_lanes(rest));
  const vf32 b = vectors == 2 ? max_down(k, row, x + LANES, first_lanes(rest - LANES)) : none;
  put(dst + x / 2, first_lanes((rest + 3 - k) / 2), max_of_windows(k, a, b, none));
}

INLINE void pool_edges(size_t k, size_t vectors, window_row row, size_t height, size_t x,
                       size_t rest, float *dst, size_t dst_stride) {
  for (; height >= k; height -= 2, row.src += 2 * row.stride, dst += dst_stride) {
    pool_edge(k, vectors, row, x, rest, dst);
  }
  if (height == k - 1) {
    row.last -= row.stride;
    pool_edge(k, vectors, row, x, rest, dst);
  }
}

// The first `whole` columns, a multiple of two vectors. Column `beyond` ends the last window.
INLINE void pool_whole_vectors(size_t k, window_row row, size_t whole, size_t beyond, float *dst) {
  vf32 a = max_down(k, row, 0, WHOLE);
  size_t x = LANES;
  for (; x + LANES < whole; x += 2 * (size_t)LANES, dst += LANES) {
    const vf32 next = max_down(k, row, x + LANES, WHOLE);
    f_store(dst, max_of_windows(k, a, max_down(k, row, x, WHOLE), next));
    a = next;
  }
  const float *column = row.src + beyond;
  const vf32 next =
      k == 2 ? a
             : f_max(f_max(f_set(column[0]), f_set(column[row.stride])), f_set(column[row.last]));
  f_store(dst, max_of_windows(k, a, max_down(k, row, x, WHOLE), next));
}

INLINE void pool_by_two(size_t k, const float *src, size_t src_stride, size_t width, size_t height,
                        float *dst, size_t dst_stride) {
  const size_t rest = width % (2 * (size_t)LANES), whole = width - rest;
  const window_row top = {src, src_stride, (k - 1) * src_stride};
  for (size_t y = 0; whole > 0 && y + k - 1 <= height; y += 2) {
    const window_row row = {src + y * src_stride, src_stride,
                            top.last - (y + k > height ? src_stride : 0)};
    pool_whole_vectors(k, row, whole, rest ? whole : whole - 1, dst + y / 2 * dst_stride);
  }
  if (rest > LANES) {
    pool_edges(k, 2, top, height, whole, rest, dst, dst_stride);
  } else if (rest >= k - 1) {
    pool_edges(k, 1, top, height, whole, rest, dst, dst_stride);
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
