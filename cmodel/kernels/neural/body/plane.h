// One plane convolved with one square kernel: Forward, and Backward, which is Forward with the
// kernel reversed over a padded source.
#ifndef WEFT_KERNELS_NEURAL_BODY_PLANE_H
#define WEFT_KERNELS_NEURAL_BODY_PLANE_H

#include "parts.h"

enum {
  MAX_KERNEL = 5,
  PREFETCH_COLUMNS = 48,
  LONG_ROW = 256,  // columns from which an image is taken to lie outside the caches
};

// GCC's own choice of induction variables spills registers in every strip, which costs up to a
// third.
#ifdef __clang__
#define INDEXED_AS_WRITTEN
#else
#define INDEXED_AS_WRITTEN __attribute__((optimize("no-ivopts", "no-tree-sink")))
#endif

// dst is 2 * pad - (k - 1) larger than src each way.
typedef struct {
  size_t src_stride, dst_stride;
  size_t src_width, src_height;
  size_t pad_x, pad_y;
  bool add;
} plane_shape;

// Some vectors of columns side by side, and the lanes that each kernel column reads for them.
typedef struct {
  size_t vectors;  // 1 or 2
  part lanes, taps[MAX_KERNEL];
} plane_strip;

// Feeds a source row to k rows of sums, the newest first.
INLINE void correlate_row(size_t k, const plane_strip *strip, const float *src, const vf32 *weights,
                          vf32 *sums) {
  UNROLLED for (size_t kx = 0; kx < k; kx++) {
    const vf32 x = f_held(get(src + kx, strip->taps[kx]));
    UNROLLED for (size_t ky = 0; ky < k; ky++) {
      sums[ky] = f_fma(x, weights[ky * k + kx], sums[ky]);
    }
  }
}

INLINE void load_sums(const plane_strip *strip, bool wanted, const float *dst,
                      vf32 sums[][MAX_KERNEL], size_t ky) {
  UNROLLED for (size_t v = 0; v < strip->vectors; v++) {
    sums[v][ky] = __builtin_expect(wanted, 1) ? get(dst + v * LANES, strip->lanes) : f_set(0);
  }
}

INLINE void store_sums(const plane_strip *strip, bool wanted, float *dst, vf32 sums[][MAX_KERNEL],
                       size_t ky) {
  if (__builtin_expect(wanted, 1)) {
    UNROLLED for (size_t v = 0; v < strip->vectors; v++) {
      put(dst + v * LANES, strip->lanes, sums[v][ky]);
    }
  }
}

// Adds source rows `first` up to `end` to one strip of dst. Each completes the oldest row of sums,
// and the unfinished ones wait in dst. A row above dst wraps round, and so counts as outside.
INLINE void correlate_strip(size_t k, const plane_shape *s, const plane_strip *strip, size_t first,
                            size_t end, const float *src, const vf32 *weights, float *dst) {
  const size_t height = s->src_height + 2 * s->pad_y - (k - 1), stride = s->dst_stride;
  size_t row = first + s->pad_y;
  src += first * s->src_stride;
  dst += row * stride;
  vf32 sums[2][MAX_KERNEL];
  UNROLLED for (size_t ky = 1; ky < k; ky++) {
    load_sums(strip, (s->add || first > 0) && row - ky < height, dst - ky * stride, sums, ky);
  }
  const size_t loaded = s->add ? height : 0;
  for (; row < end + s->pad_y; row++, src += s->src_stride, dst += stride) {
    if (strip->lanes.whole) {
      __builtin_prefetch(src + PREFETCH_COLUMNS);
      __builtin_prefetch(dst + PREFETCH_COLUMNS);
    }
    load_sums(strip, row < loaded, dst, sums, 0);
    UNROLLED for (size_t v = 0; v < strip->vectors; v++) {
      correlate_row(k, strip, src + v * LANES, weights, sums[v]);
    }
    store_sums(strip, row >= k - 1, dst - (k - 1) * stride, sums, k - 1);
    UNROLLED for (size_t v = 0; v < strip->vectors; v++) {
      UNROLLED for (size_t i = 1; i < k; i++) { sums[v][k - i] = sums[v][k - i - 1]; }
    }
  }
  UNROLLED for (size_t ky = 1; ky < k; ky++) {
    store_sums(strip, row - ky < height, dst - ky * stride, sums, ky);
  }
}

// Needs a row of src, and pads below k.
INLINE void correlate(size_t k, plane_shape s, const float *src, const float *kernel, bool reversed,
                      float *dst) {
  vf32 weights[MAX_KERNEL * MAX_KERNEL];
  _Pragma("GCC unroll 25") for (size_t i = 0; i < k * k; i++) {
    weights[i] = f_set(kernel[reversed ? k * k - 1 - i : i]);
  }
  const size_t width = s.src_width + 2 * s.pad_x - (k - 1), band = band_rows(width, s.src_height);
  for (size_t y = 0; y < s.src_height; y += band) {
    const size_t end = smaller(y + band, s.src_height);
    for (size_t x = 0; x < width; x += LANES) {
      plane_strip strip = {1, WHOLE, {WHOLE, WHOLE, WHOLE, WHOLE, WHOLE}};
      const float *from = src + x - s.pad_x;
      // The smallest kernel has too little work in one vector to pay for the loop.
      if (k == 2 && LANES < 16 && x >= s.pad_x && x + 2 * (size_t)LANES + s.pad_x <= width) {
        strip.vectors = 2;
        correlate_strip(k, &s, &strip, y, end, from, weights, dst + x);
        x += LANES;
      } else if (x >= s.pad_x && x + LANES + s.pad_x <= width) {
        correlate_strip(k, &s, &strip, y, end, from, weights, dst + x);
      } else {
        strip.lanes = first_lanes(width - x);
        UNROLLED for (size_t kx = 0; kx < k; kx++) {
          strip.taps[kx] =
              (part){.mask = s.pad_x ? lanes_inside((ptrdiff_t)(x + kx - s.pad_x), s.src_width).mask
                                     : strip.lanes.mask};
        }
        correlate_strip(k, &s, &strip, y, end, from, weights, dst + x);
      }
    }
  }
}

// One vector of two rows under a 2 x 2 kernel.
INLINE void forward_pair(const float *src, size_t src_stride, const vf32 *w, float *dst,
                         size_t dst_stride, part lanes) {
  vf32 left = get(src, lanes), right = get(src + 1, lanes);
  UNROLLED for (size_t row = 0; row < 2; row++, dst += dst_stride) {
    const vf32 upper = f_fma(left, w[0], f_fma(right, w[1], get(dst, lanes)));
    src += src_stride;
    left = f_held(get(src, lanes));
    right = f_held(get(src + 1, lanes));
    put(dst, lanes, f_fma(left, w[2], f_fma(right, w[3], upper)));
  }
}

// On long rows a 2 x 2 kernel waits only for memory, which is quickest read along them.
// Does all rows but an odd last one.
static void forward_pairs(const float *src, size_t src_stride, size_t width, size_t height,
                          const float *kernel, float *dst, size_t dst_stride) {
  const vf32 w[] = {f_set(kernel[0]), f_set(kernel[1]), f_set(kernel[2]), f_set(kernel[3])};
  for (; height >= 2; height -= 2, src += 2 * src_stride, dst += 2 * dst_stride) {
    size_t x = 0;
    for (; x + LANES <= width; x += LANES) {
      forward_pair(src + x, src_stride, w, dst + x, dst_stride, WHOLE);
    }
    if (x < width) {
      forward_pair(src + x, src_stride, w, dst + x, dst_stride, first_lanes(width - x));
    }
  }
}

#define DEFINE_PLANE_KERNELS(k)                                                                 \
  static INDEXED_AS_WRITTEN void forward_##k(const float *src, size_t src_stride, size_t width, \
                                             size_t height, const float *weights, float *dst,   \
                                             size_t dst_stride) {                               \
    if ((k) == 2 && width > LONG_ROW) {                                                         \
      forward_pairs(src, src_stride, width, height, weights, dst, dst_stride);                  \
      if (height % 2 == 0) {                                                                    \
        return;                                                                                 \
      }                                                                                         \
      src += (height - 1) * src_stride, dst += (height - 1) * dst_stride, height = 1;           \
    }                                                                                           \
    const plane_shape s = {src_stride, dst_stride, width + (k)-1, height + (k)-1, 0, 0, true};  \
    correlate(k, s, src, weights, false, dst);                                                  \
  }                                                                                             \
  static INDEXED_AS_WRITTEN void padded_##k(const plane_shape *s, const float *src,             \
                                            const float *weights, bool reversed, float *dst) {  \
    correlate(k, *s, src, weights, reversed, dst);                                              \
  }                                                                                             \
  static void backward_##k(const float *src, size_t src_stride, size_t width, size_t height,    \
                           const float *weights, float *dst, size_t dst_stride) {               \
    const plane_shape s = {src_stride, dst_stride, width, height, (k)-1, (k)-1, true};          \
    if (width && height) {                                                                      \
      padded_##k(&s, src, weights, true, dst);                                                  \
    }                                                                                           \
  }

DEFINE_PLANE_KERNELS(2)
DEFINE_PLANE_KERNELS(3)
DEFINE_PLANE_KERNELS(4)
DEFINE_PLANE_KERNELS(5)

#endif
