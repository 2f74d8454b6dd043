// Weight tensors and their order in a stream (docs/format.md, "Stream order").
#ifndef WEFT_WEIGHTS_H
#define WEFT_WEIGHTS_H

#include "weft/status.h"
#include "weft/tensor.h"

WEFT_BEGIN_DECLS

// A matrix of integer weights in stream order, a byte each, without padding.
typedef struct {
  char *name;
  weft_dtype type;   // WEFT_INT8 or WEFT_UINT8
  weft_shape shape;  // OHWI, OI, or 1HWC if depthwise
  bool depthwise;    // a row is a tap and a column a filter; otherwise a row is a filter
  size_t rows, columns;
  uint8_t *values;       // rows * columns
  float *scales;         // one per filter
  int32_t *zero_points;  // one per filter
  uint32_t bits;         // 2 to 8: what a weight takes in uncompressed, packed form
  // Unless `block` is 0, each run of that many weights in a row has a scale of its own. Then the
  // tensor is int8 and not depthwise, its filters have scale 1 and zero point 0, and each value has
  // had its block's zero point subtracted, modulo 256.
  size_t block;
  float *block_scales;        // rows * weft_row_blocks()
  int8_t *block_zero_points;  // as many, or NULL if all are 0
} weft_weights;

// A shape of rank below 2 is one filter, unless it is depthwise.
size_t weft_shape_filters(const weft_shape *shape, bool depthwise);

// Allocates zeroed values, zero points of 0 and scales of 1, sets 8 bits and copies the name. Fails
// on an empty tensor and past WEFT_MAX_POSITIONS.
weft_status weft_weights_init(weft_weights *weights, const char *name, weft_dtype type,
                              const weft_shape *shape, bool depthwise, weft_error *error);
void weft_weights_free(weft_weights *weights);

// Whether two tensors without blocks differ in nothing but their names.
bool weft_weights_equal(const weft_weights *a, const weft_weights *b);

static inline size_t weft_weights_count(const weft_weights *weights) {
  return weights->rows * weights->columns;
}

static inline size_t weft_weights_filters(const weft_weights *weights) {
  return weights->depthwise ? weights->columns : weights->rows;
}

// Gives fresh weights blocks of `block`, with scales and any zero points of 0.
weft_status weft_weights_add_blocks(weft_weights *weights, size_t block, bool zero_points,
                                    weft_error *error);

// 0 without blocks. A row's last block may be short.
static inline size_t weft_row_blocks(const weft_weights *weights) {
  return weights->block > 0 ? (weights->columns + weights->block - 1) / weights->block : 0;
}

// The real value of one weight. 9 bits times 24 is exact in a double.
static inline double weft_weights_real(const weft_weights *weights, size_t row, size_t column) {
  const uint8_t value = weights->values[row * weights->columns + column];
  if (weights->block > 0) {
    const size_t block = row * weft_row_blocks(weights) + column / weights->block;
    const int zero_point = weights->block_zero_points ? weights->block_zero_points[block] : 0;
    return ((int8_t)(value + zero_point) - zero_point) * (double)weights->block_scales[block];
  }
  const size_t filter = weights->depthwise ? column : row;
  const int32_t level = weights->type == WEFT_INT8 ? (int8_t)value : value;
  return (level - weights->zero_points[filter]) * (double)weights->scales[filter];
}

// The weights packed at `bits` each, without padding.
static inline uint64_t weft_weights_raw_bytes(const weft_weights *weights) {
  return ((uint64_t)weft_weights_count(weights) * weights->bits + 7) / 8;
}

// What the scales and zero points take, by their values alone (docs/weights.md, "Counting").
uint64_t weft_weights_scale_bytes(const weft_weights *weights);

// How the weights of a row fall into subsets.
typedef struct {
  uint32_t subset_size;  // m: 4, 8 or 16
  uint32_t interleave;   // subsets that share each run of interleave * m weights; 0 or 1: adjacent
} weft_layout;

// Stream positions in a row and in the tensor: the weights, each row padded to whole subsets.
size_t weft_row_positions(const weft_weights *weights, weft_layout layout);
size_t weft_positions(const weft_weights *weights, weft_layout layout);

// Writes weft_positions() deltas: weight - zero point, wrapped to int8, with 0 as padding.
void weft_weights_to_deltas(const weft_weights *weights, weft_layout layout, int8_t *deltas);

// The inverse: writes rows * columns bytes to `values`. Does not read `weights->values`.
void weft_weights_from_deltas(const weft_weights *weights, weft_layout layout, const int8_t *deltas,
                              uint8_t *values);

WEFT_END_DECLS

#endif
