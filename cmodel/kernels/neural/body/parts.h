// Whole and partial vectors behind one interface, so that a kernel is written once for both.
#ifndef WEFT_KERNELS_NEURAL_BODY_PARTS_H
#define WEFT_KERNELS_NEURAL_BODY_PARTS_H

#include "../tier.h"

INLINE size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
INLINE size_t larger(size_t a, size_t b) { return a > b ? a : b; }
INLINE size_t divide_up(size_t a, size_t b) { return (a + b - 1) / b; }
INLINE size_t round_up(size_t a, size_t b) { return divide_up(a, b) * b; }

// The size of the equal pieces, none above `most`, that cover `total`.
INLINE size_t even_piece(size_t total, size_t most) {
  return total <= most ? total : divide_up(total, divide_up(total, most));
}

// `whole` is a constant wherever it is tested, so only one kind of access is compiled.
typedef struct {
  bool whole;
  f_mask mask;
} part;

#define WHOLE ((part){.whole = true})

INLINE part first_lanes(size_t count) { return (part){.mask = f_first(smaller(count, LANES))}; }

// The lanes that lie inside a row of `width`, when lane 0 is at column x.
INLINE part lanes_inside(ptrdiff_t x, size_t width) {
  const ptrdiff_t end = (ptrdiff_t)width - x;
  const ptrdiff_t first = x > 0 ? 0 : x < -LANES ? LANES : -x;
  return (part){.mask = f_span((int)first, (int)(end < 0 ? 0 : end > LANES ? LANES : end))};
}

INLINE vf32 get(const float *from, part lanes) {
  return lanes.whole ? f_load(from) : f_load_masked(from, lanes.mask);
}

INLINE vf32 get_over(const float *from, part lanes, vf32 rest) {
  return lanes.whole ? f_load(from) : f_load_over(from, lanes.mask, rest);
}

INLINE void put(float *to, part lanes, vf32 v) {
  if (lanes.whole) {
    f_store(to, v);
  } else {
    f_store_masked(to, lanes.mask, v);
  }
}

// Image kernels walk down strips one vector wide. Unless the image fits the first-level cache, they
// do so in bands of a few rows, which the processor can prefetch.
INLINE size_t band_rows(size_t width, size_t height) { return width * height <= 4096 ? height : 8; }

// The elements before the first whole vector of memory.
INLINE size_t before_alignment(const float *at) { return -(uintptr_t)at / sizeof(float) % LANES; }

#endif
