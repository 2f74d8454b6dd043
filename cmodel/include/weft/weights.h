// Weight tensors and their order in a stream (docs/format.md, "Stream order").
#ifndef WEFT_WEIGHTS_H
#define WEFT_WEIGHTS_H

#include "weft/status.h"
#include "weft/tensor.h"

WEFT_BEGIN_DECLS

// A matrix of 8-bit weights in stream order, without padding.
typedef struct {
  char *name;
  weft_dtype type;   // WEFT_INT8 or WEFT_UINT8
  weft_shape shape;  // OHWI, OI, or 1HWC if depthwise
  bool depthwise;    // a row is a tap and a column a filter; otherwise a row is a filter
  size_t rows, columns;
  uint8_t *values;       // rows * columns
  float *scales;         // one per filter
  int32_t *zero_points;  // one per filter
} weft_weights;

// A shape of rank below 2 is one filter, unless it is depthwise.
size_t weft_shape_filters(const weft_shape *shape, bool depthwise);

// Allocates zeroed values, zero points of 0 and scales of 1, and copies the name. Fails on an empty
// tensor and past WEFT_MAX_POSITIONS.
weft_status weft_weights_init(weft_weights *weights, const char *name, weft_dtype type,
                              const weft_shape *shape, bool depthwise, weft_error *error);
void weft_weights_free(weft_weights *weights);

static inline size_t weft_weights_count(const weft_weights *weights) {
  return weights->rows * weights->columns;
}

static inline size_t weft_weights_filters(const weft_weights *weights) {
  return weights->depthwise ? weights->columns : weights->rows;
}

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
