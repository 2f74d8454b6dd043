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
  if (k == 2) {
    // Shuffles within quads are the cheapest.
    const vf32 most = f_max(SHUFFLE(a, b, EVEN_IN_QUADS), SHUFFLE(a, b, ODD_IN_QUADS));
    return SHUFFLE(most, most, PAIRS_IN_ORDER);
  }
  const vf32 even = SHUFFLE(a, b, EVEN);
  return f_max(f_max(even, SHUFFLE(a, b, ODD)), SHUFFLE(even, next, NEXT));
}

// `whole` columns, a multiple of two vectors, and then `rest`, which take `vectors` more.
INLINE void pool_row(size_t k, size_t vectors, window_row row, size_t whole, size_t rest,
                     float *dst) {
  const vf32 none = f_set(-INFINITY);
  const part low = vectors == 2 ? WHOLE : first_lanes(rest);
  const vf32 edge = vectors > 0 ? max_down(k, row, whole, low) : none;
  if (k == 2) {
    for (size_t x = 0; x < whole / 2; x += LANES) {
      f_store(dst + x, max_of_windows(k, max_down(k, row, 2 * x, WHOLE),
                                      max_down(k, row, 2 * x + LANES, WHOLE), none));
    }
  } else if (whole > 0) {
    vf32 a = max_down(k, row, 0, WHOLE);
    for (size_t x = LANES; x <= whole / 2; x += LANES) {
      const vf32 next = x < whole / 2 ? max_down(k, row, 2 * x, WHOLE) : edge;
      f_store(dst + x - LANES, max_of_windows(k, a, max_down(k, row, 2 * x - LANES, WHOLE), next));
      a = next;
    }
  }
  if (vectors > 0) {
    const vf32 b = vectors == 2 ? max_down(k, row, whole + LANES, first_lanes(rest - LANES)) : none;
    put(dst + whole / 2, first_lanes((rest + 3 - k) / 2), max_of_windows(k, edge, b, none));
  }
}

INLINE void pool_rows(size_t k, size_t vectors, window_row row, size_t height, size_t whole,
                      size_t rest, float *dst, size_t dst_stride) {
  for (; height >= k; height -= 2, row.src += 2 * row.stride, dst += dst_stride) {
    pool_row(k, vectors, row, whole, rest, dst);
  }
  if (height == k - 1) {
    row.last -= row.stride;
    pool_row(k, vectors, row, whole, rest, dst);
  }
}

INLINE void pool_by_two(size_t k, const float *src, size_t src_stride, size_t width, size_t height,
                        float *dst, size_t dst_stride) {
  const size_t rest = width % (2 * (size_t)LANES), whole = width - rest;
  const window_row top = {src, src_stride, (k - 1) * src_stride};
  if (rest > LANES) {
    pool_rows(k, 2, top, height, whole, rest, dst, dst_stride);
  } else if (rest > 0) {
    pool_rows(k, 1, top, height, whole, rest, dst, dst_stride);
  } else {
    pool_rows(k, 0, top, height, whole, 0, dst, dst_stride);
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
