// Making plans. None of this depends on the instruction set, but for its weft_simd_shape.
#ifndef WEFT_KERNELS_PLAN_PLANNER_H
#define WEFT_KERNELS_PLAN_PLANNER_H

#include "plan/plan.h"

// Owns the memory of plans. A zeroed one is empty.
typedef struct {
  void *newest;
} weft_arena;

// Zeroed and aligned to 64 bytes, or NULL.
void *weft_arena_alloc(weft_arena *arena, size_t bytes);
void *weft_arena_copy(weft_arena *arena, const void *from, size_t bytes);
void weft_arena_release(weft_arena *arena);
// Moves all allocations to another arena.
void weft_arena_merge(weft_arena *into, weft_arena *from);

typedef struct {
  weft_simd_shape shape;
  weft_arena *arena;
  bool uncached;  // the weights come from memory on every inference
} weft_planner;

// Each fills a zeroed plan, and returns false if memory runs out.
bool weft_plan_conv(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                    weft_plan *plan);
bool weft_plan_operator(weft_planner planner, const weft_graph *graph, const weft_layer *layer,
                        weft_plan *plan);

// Leaves `plan` zeroed unless that is less work than the layer's `dense` plan.
bool weft_plan_sparse(weft_planner planner, const weft_conv *layer, const uint8_t *weights,
                      const weft_plan *dense, weft_plan *plan);

bool weft_suits_streaming(weft_planner planner, const weft_conv *conv);

// These finish a plan whose staging is set. The first gives no blocks if too few bytes are saved.
bool weft_pack_streamed(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                        weft_conv_plan *plan);
bool weft_pack_dense(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                     weft_conv_plan *plan);
bool weft_pack_channelwise(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                           weft_conv_plan *plan);

// What is known of the values that a lane rescales.
typedef struct {
  uint64_t magnitude;      // bounds those whose multiplier is 1/2 or more
  bool negatives_clamped;  // every result below 0 gives the output that 0 gives
} weft_value_range;

// Sets the first `lanes` lanes of a zeroed `rescales`. With ties to even, a result past 511
// either way may be off by one: it saturates anyway.
void weft_plan_rescales(weft_rescales *rescales, size_t lanes, const weft_multiplier *multipliers,
                        weft_rounding rounding, weft_value_range range);

// Gives the first `lanes` lanes of a block the bias and multiplier of `filters[lane]`.
// `operands` holds rows of `taps` weights less their zero point; lane i has row i mod `rows`.
void weft_plan_outputs(weft_simd_shape shape, weft_block *block, const weft_conv *conv,
                       size_t lanes, const size_t *filters, const int16_t *operands, size_t rows,
                       size_t taps);

static inline uint8_t weft_flip(weft_dtype type) { return type == WEFT_INT8 ? 0x80 : 0; }

static inline uint8_t weft_unsigned(weft_dtype type, int32_t value) {
  return (uint8_t)(value + weft_flip(type));
}

static inline weft_byte_clamp weft_plan_clamp(weft_dtype type, int32_t zero_point, int32_t min,
                                              int32_t max) {
  return (weft_byte_clamp){weft_unsigned(type, zero_point), weft_unsigned(type, min),
                           weft_unsigned(type, max), weft_flip(type)};
}

static inline weft_byte_clamp weft_conv_clamp(const weft_conv *conv) {
  return weft_plan_clamp(conv->activation_type, conv->out_zero_point, conv->out_min, conv->out_max);
}

// In a step of the sparse kernel.
static inline size_t weft_step_words(weft_simd_shape shape) {
  return 1 + WEFT_STEP_WEIGHTS * shape.element_bytes / 4;
}

// A stored weight less its filter's zero point: 9 bits.
static inline int16_t weft_operand(const weft_conv *conv, size_t filter, uint8_t weight) {
  const int32_t value = conv->weight_type == WEFT_INT8 ? (int8_t)weight : weight;
  return (int16_t)(value - conv->filters[filter].zero_point);
}

// Dot products take 8-bit weights, so a larger operand is spread over several steps. Moves as much
// of `*operand` as fits into element `index` of `weights`, and returns that much.
static inline int16_t weft_move_weight(weft_simd_shape shape, int16_t *operand, uint8_t *weights,
                                       size_t index) {
  const int16_t part = (int16_t)(*operand < INT8_MIN   ? INT8_MIN
                                 : *operand > INT8_MAX ? INT8_MAX
                                                       : *operand);
  *operand = (int16_t)(*operand - part);
  if (shape.element_bytes == 1) {
    weights[index] = (uint8_t)part;
  } else {
    ((int16_t *)(void *)weights)[index] = part;
  }
  return part;
}

// 255 is 127 + 127 + 1.
enum { WEFT_MAX_WEIGHT_PARTS = 3 };

static inline size_t weft_divide_up(size_t a, size_t b) { return (a + b - 1) / b; }

#endif
