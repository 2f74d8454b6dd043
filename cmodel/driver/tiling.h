// Arithmetic that the planner and the command generator share.
#ifndef WEFT_DRIVER_TILING_H
#define WEFT_DRIVER_TILING_H

#include "weft/driver.h"

static inline uint32_t min_u32(uint32_t a, uint32_t b) { return a < b ? a : b; }
static inline uint32_t max_u32(uint32_t a, uint32_t b) { return a > b ? a : b; }
static inline uint32_t ceil_div(uint32_t a, uint32_t b) { return a / b + (a % b != 0); }

// A stride splits an axis of the input into phases, so that neighbouring outputs read neighbouring
// slots. Tap k reads phase k % count, (k / count) * shift slots further on.
typedef struct {
  uint32_t count, shift;
} weft_phases;

static inline weft_phases weft_phases_of(const weft_axis *axis) {
  uint32_t divisor = (uint32_t)axis->stride;
  for (uint32_t other = (uint32_t)axis->dilation; other != 0;) {
    const uint32_t rest = divisor % other;
    divisor = other;
    other = rest;
  }
  return (weft_phases){min_u32((uint32_t)axis->kernel, (uint32_t)axis->stride / divisor),
                       (uint32_t)axis->dilation / divisor};
}

// Slots that a phase needs beyond one per output.
static inline uint64_t weft_halo(const weft_axis *axis, weft_phases phases, uint32_t phase) {
  return (uint64_t)(((uint32_t)axis->kernel - 1 - phase) / phases.count) * phases.shift;
}

// The input that `tap` reads for `output`.
static inline int64_t weft_input_of(const weft_axis *axis, uint32_t output, uint32_t tap) {
  return (int64_t)output * axis->stride - axis->pad + (int64_t)tap * axis->dilation;
}

typedef struct {
  uint32_t first, end;
} weft_range;

// Of `count` inputs a stride apart from `start`, those that are not padding.
static inline weft_range weft_inside(const weft_axis *axis, int64_t start, uint32_t count) {
  if (start >= 0 && start + ((int64_t)count - 1) * axis->stride < axis->input) {
    return (weft_range){0, count};
  }
  const int64_t before = start < 0 ? (axis->stride - 1 - start) / axis->stride : 0;
  const int64_t end = start < axis->input ? (axis->input - 1 - start) / axis->stride + 1 : 0;
  return (weft_range){(uint32_t)(before < count ? before : count),
                      (uint32_t)(end < count ? end : count)};
}

static inline uint32_t weft_taps(const weft_conv *conv) {
  return (uint32_t)conv->y.kernel * (uint32_t)conv->x.kernel;
}

// Blocks that cover `rows` by `columns` outputs, with the gaps between their rows.
static inline uint32_t weft_blocks(const weft_plan *plan, uint32_t rows, uint32_t columns) {
  return ceil_div((rows - 1) * plan->pitch + columns, plan->geometry.block_pixels);
}

// What one tile of the activation buffer holds.
typedef struct {
  uint32_t image;
  uint32_t y, x, rows, columns;      // output pixels
  uint32_t first_channel, channels;  // of the input
  weft_range depth;                  // the pass
  uint32_t slot;
} weft_tile;

// Hands `sink` the loads that fill a tile; the last publishes it.
void weft_tile_loads(const weft_job *job, const weft_tile *tile, weft_command_sink sink,
                     void *context);

#endif
