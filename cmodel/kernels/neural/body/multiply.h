// The matrix product under the direct and Winograd convolutions.
#ifndef WEFT_KERNELS_NEURAL_BODY_MULTIPLY_H
#define WEFT_KERNELS_NEURAL_BODY_MULTIPLY_H

#include "parts.h"

#define TILE_VECTORS (REGISTERS / 8)
enum { TILE_ROWS = 6, TILE_COLUMNS = TILE_VECTORS * LANES };

// c = a * b, or c += a * b. Row i of b starts at b + offsets[i], and is read in whole vectors.
typedef struct {
  const size_t *offsets;
  size_t depth, a_stride, c_stride;
  bool add;
} product;

// `last` is the number of columns in the last vector.
INLINE void multiply_tile(size_t rows, size_t vectors, const product *p, const float *a,
                          const float *b, float *c, size_t last) {
  const size_t a_stride = p->a_stride, c_stride = p->c_stride;
  vf32 sums[TILE_ROWS][TILE_VECTORS];
  UNROLLED for (size_t r = 0; r < rows; r++) {
    UNROLLED for (size_t v = 0; v < vectors; v++) { sums[r][v] = f_set(0); }
  }
  size_t i = 0;
  do {
    const float *row = b + p->offsets[i];
    vf32 columns[TILE_VECTORS];
    UNROLLED for (size_t v = 0; v < vectors; v++) { columns[v] = f_held(f_load(row + v * LANES)); }
    UNROLLED for (size_t r = 0; r < rows; r++) {
      const vf32 factor = f_set(a[r * a_stride + i]);
      UNROLLED for (size_t v = 0; v < vectors; v++) {
        sums[r][v] = f_fma(factor, columns[v], sums[r][v]);
      }
    }
  } while (++i < p->depth);
  const part tail = first_lanes(last);
  if (p->add) {
    UNROLLED for (size_t r = 0; r < rows; r++) {
      UNROLLED for (size_t v = 0; v < vectors; v++) {
        sums[r][v] += get(c + r * c_stride + v * LANES, v + 1 < vectors ? WHOLE : tail);
      }
    }
  }
  UNROLLED for (size_t r = 0; r < rows; r++) {
    UNROLLED for (size_t v = 0; v < vectors; v++) {
      put(c + r * c_stride + v * LANES, v + 1 < vectors ? WHOLE : tail, sums[r][v]);
    }
  }
}

#if TILE_VECTORS == 4
#define EACH_WIDTH(X, rows) X(rows, 1) X(rows, 2) X(rows, 3) X(rows, 4)
#else
#define EACH_WIDTH(X, rows) X(rows, 1) X(rows, 2)
#endif
#define EACH_TILE(X) EACH_WIDTH(X, 1) EACH_WIDTH(X, 2) EACH_WIDTH(X, 4) EACH_WIDTH(X, 6)

#define DEFINE_TILE(rows, vectors)                                                                \
  static void tile_##rows##_##vectors(const product *p, const float *a, const float *b, float *c, \
                                      size_t last) {                                              \
    multiply_tile(rows, vectors, p, a, b, c, last);                                               \
  }
EACH_TILE(DEFINE_TILE)

#define TILE_ENTRY(rows, vectors) [(rows) / 2][(vectors)-1] = tile_##rows##_##vectors,
static __typeof__(tile_1_1) *const tile_kernels[][TILE_VECTORS] = {EACH_TILE(TILE_ENTRY)};

static void multiply(const product *p, const float *a, const float *b, float *c, size_t rows,
                     size_t columns) {
  while (rows > 0) {
    // Eight rows go as 4 + 4, since two alone would wait on their loads.
    const size_t height = rows >= TILE_ROWS && rows != 8 ? TILE_ROWS
                          : rows >= 4                    ? 4
                                                         : smaller(rows, 2);
    for (size_t x = 0; x < columns; x += TILE_COLUMNS) {
      const size_t width = smaller(columns - x, TILE_COLUMNS), more = (width - 1) / LANES;
      tile_kernels[height / 2][more](p, a, b + x, c + x, width - more * LANES);
    }
    a += height * p->a_stride;
    c += height * p->c_stride;
    rows -= height;
  }
}

#endif
