// Plans: all that a layer's kernel needs, worked out once when the engine is made.
//
// Kernels see every activation as an unsigned byte, its value minus its type's minimum. A `flip`
// converts by exclusive or: 0x80 for int8, 0 for uint8.
#ifndef WEFT_KERNELS_PLAN_PLAN_H
#define WEFT_KERNELS_PLAN_PLAN_H

#include <stdalign.h>

#include "weft/graph.h"

typedef struct {
  size_t lanes;          // 32-bit lanes in a vector
  size_t element_bytes;  // of a dot product's operands: 1 or 2
  uint8_t input_offset;  // a dot product's input is the unsigned byte less this
  bool quick_planes;     // decoding bit planes outruns memory
} weft_simd_shape;

typedef struct {
  size_t first, end;
} weft_range;

enum {
  WEFT_MAX_QUAD = 64,        // lanes in four of the widest vectors
  WEFT_MAX_TILE_PIXELS = 8,  // pixels that the dense kernel computes at once
  WEFT_STEP_WEIGHTS = 8,     // in a subset of the sparse and streamed kernels
  WEFT_MIN_RUN = 4,          // pixels that a lane of the sparse kernel computes
  WEFT_MAX_RUN = 8,
  WEFT_HEADER_SLACK = 256,  // bytes that the streamed kernel may read past its headers
};

// Each form can do all that those before it can, more slowly.
typedef enum {
  WEFT_RESCALE_PLAIN,   // `left` is 0, and negative values need no correction
  WEFT_RESCALE_SIGNED,  // `right` is not negative
  WEFT_RESCALE_ANY,
} weft_rescale_form;

// Multipliers for the lanes of a quad. With p = (value << left) * mantissa, the result is p divided
// by 2^(32 + right) and rounded.
typedef struct {
  alignas(64) uint32_t mantissa[WEFT_MAX_QUAD];
  int32_t right[WEFT_MAX_QUAD];
  uint32_t twice[WEFT_MAX_QUAD];  // 2^31 where two roundings are folded into the one, else 0
  uint32_t left[WEFT_MAX_QUAD];
  weft_rescale_form form;
  bool ties_to_even;
} weft_rescales;

// From a rescaled value to an output byte.
typedef struct {
  uint8_t zero_point, min, max, flip;
} weft_byte_clamp;

// Part of a staged row: padding, some input pixels, and more padding.
typedef struct {
  size_t before, after;   // elements
  size_t source, pixels;  // the first pixel's place in its input row, in bytes
} weft_run;

// How a band of input rows is copied to scratch memory, with its padding, as dot elements. A staged
// row is `phases` runs of `columns` pixels; pixel j of run p is padded column j * phases + p.
typedef struct {
  size_t height, width, channels;
  ptrdiff_t top;  // rows of padding
  size_t copies;  // each input channel is staged this many times over
  size_t phases, columns;
  const weft_run *runs;
  size_t pitch;           // elements from one staged row to the next
  size_t stride, extent;  // staged rows from one output row to the next, and under each
  uint8_t flip, padding;
  bool verbatim;  // the band is a plain copy
} weft_staging;

// One quad of outputs. Each step multiplies a vector of weights into each of its vectors of sums.
typedef struct {
  alignas(64) uint32_t bias[WEFT_MAX_QUAD];
  weft_rescales rescales;
  size_t steps;
  const uint32_t *offsets;  // of the staged inputs: one a step, or one an element if depthwise
  const uint8_t *weights;
  size_t top_steps, bottom_steps;  // dense: how many belong to the first and the last kernel row
  bool rolling;  // depthwise: there are three steps, which read alike from consecutive rows
  // Streamed: the rest of a header-body stream whose bodies are `weights`, a filter to a row.
  const uint8_t *headers;
  unsigned omitted_size;
} weft_block;

// Stream positions in a streamed filter: whole vectors, and whole bytes of headers.
static inline size_t weft_streamed_positions(size_t taps) {
  return (taps + WEFT_MAX_QUAD - 1) / WEFT_MAX_QUAD * WEFT_MAX_QUAD;
}

typedef struct {
  weft_staging staging;
  weft_byte_clamp clamp;
  size_t batch, out_height, out_width, out_channels;
  size_t band_rows;  // output rows
  // The blocks cover a span of outputs: one pixel's or, if depthwise, those of a few neighbours.
  size_t span, block_count;
  const weft_block *blocks;
  const uint32_t *pixels;  // dense: where each pixel of a band has its first staged input
  // Dense: under the first or the last row of outputs, that kernel row meets only inputs of 0.
  bool blank_top, blank_bottom;
} weft_conv_plan;

// One lane of a weft_block, ready to broadcast.
typedef struct {
  uint64_t mantissa, addend, twice;
  uint32_t bias, left;
  int32_t right;
} weft_sparse_filter;

#define WEFT_NO_PIXEL UINT32_MAX

// Each lane of a tile computes a run of neighbouring pixels, and reads `slots` input pixels. Those
// are staged a chunk of channels at a time, as [subset][slot][dot product][lane].
typedef struct {
  size_t run, slots, tiles, chunk, chunks;
  size_t in_channels, out_channels, input_bytes, staged_bytes;
  // Byte offsets of the input [tile][slot][lane] and output [tile][run][lane], or WEFT_NO_PIXEL.
  const uint32_t *sources, *targets;
  // A step is the byte offset of a run of staged slots, then a subset of weights that is not empty.
  const uint32_t *steps;
  const uint32_t *starts;  // [chunk][filter]: the first word of its steps
  const weft_sparse_filter *filters;
  weft_rescale_form form;
  uint8_t flip, padding;  // the padding is not yet flipped
  weft_byte_clamp clamp;
} weft_sparse_plan;

// Add, subtract or multiply.
typedef struct {
  weft_op op;
  size_t count;
  // A broadcast input repeats after `period` elements, and is written out to `chunk` in scratch.
  size_t broadcast, period, chunk;
  uint8_t flip;
  uint32_t left_shift, zero_points[2];
  const weft_rescales *rescales;  // for each input, then the output
  weft_byte_clamp clamp;
  // The estimate of a sum is (offset + the inputs times their factors) >> fraction_bits. It is
  // exact if the sum has any of `certain_bits`: then it is not close to a rounding boundary.
  uint32_t factors[2], offset, certain_bits;
  int32_t fraction_bits;
} weft_binary_plan;

typedef struct {
  size_t count;
  const uint8_t *values;
} weft_table_plan;

typedef struct {
  weft_pool shape;
  weft_byte_clamp clamp;  // the zero point is that of the stored elements' 0
  // A mean pool has the output's zero point there, and a multiplier for each number of terms.
  uint32_t in_zero_point;
  const weft_rescales **by_terms;
} weft_pool_plan;

// The number of inputs under one output, and the first of them.
static inline size_t weft_clip(weft_axis axis, int32_t output, size_t *first) {
  const int64_t start = (int64_t)output * axis.stride - axis.pad, end = start + axis.kernel;
  *first = start < 0 ? 0 : (size_t)start;
  return (size_t)(end < axis.input ? end : axis.input) - *first;
}

// Sums the middle axis of an outer x terms x inner array.
typedef struct {
  size_t outer, terms, inner;
  uint8_t flip;
  uint32_t bias;
  const weft_rescales *rescales;
  weft_byte_clamp clamp;
} weft_sum_plan;

typedef struct {
  size_t count;
  float scale;
  weft_byte_clamp clamp;
  bool ties_to_even;
} weft_quantise_plan;

typedef struct {
  size_t rows, length;
  uint8_t in_flip, out_flip;
  const int32_t *exponentials;  // in Q0.31, by distance from the row's maximum
} weft_softmax_plan;

typedef enum {
  WEFT_KERNEL_GOLDEN,  // none: the golden model computes the layer
  WEFT_KERNEL_DENSE,
  WEFT_KERNEL_SPARSE,
  WEFT_KERNEL_STREAMED,
  WEFT_KERNEL_DEPTHWISE,
  WEFT_KERNEL_BINARY,
  WEFT_KERNEL_TABLE,
  WEFT_KERNEL_AVERAGE_POOL,
  WEFT_KERNEL_MAX_POOL,
  WEFT_KERNEL_MEAN_POOL,
  WEFT_KERNEL_SUM,
  WEFT_KERNEL_QUANTISE,
  WEFT_KERNEL_SOFTMAX,
  WEFT_KERNEL_COUNT,
} weft_kernel_kind;

typedef struct {
  weft_kernel_kind kernel;
  size_t scratch_bytes;
  double work;  // the time, counted in dot products; 0 if threads cannot share the kernel
  union {
    weft_conv_plan conv;
    weft_sparse_plan sparse;
    weft_binary_plan binary;
    weft_table_plan table;
    weft_pool_plan pool;
    weft_sum_plan sum;
    weft_quantise_plan quantise;
    weft_softmax_plan softmax;
    const uint8_t *golden_weights;
  };
} weft_plan;

#endif
