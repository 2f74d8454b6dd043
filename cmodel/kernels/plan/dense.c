// Packs the weights of a convolution or fully connected layer, a filter to a lane.
#include <stdlib.h>
#include <string.h>

#include "plan/planner.h"

// A filter's weights as runs whose staged inputs are consecutive.
typedef struct {
  size_t taps, run_length, runs_per_row;
  size_t run_pitch, row_pitch;  // in staged elements
} filter_runs;

// Room for the steps of any one block.
typedef struct {
  int16_t *operands;
  uint32_t *offsets;
  uint8_t *weights;
} workspace;

static filter_runs find_runs(const weft_conv *conv, const weft_staging *staging) {
  const size_t row_taps = conv->x.kernel * staging->channels;
  const size_t run_length = conv->x.dilation == 1 ? row_taps : staging->channels;
  return (filter_runs){
      .taps = conv->y.kernel * row_taps,
      .run_length = run_length,
      .runs_per_row = row_taps / run_length,
      .run_pitch = conv->x.dilation * staging->channels,
      .row_pitch = conv->y.dilation * staging->pitch,
  };
}

static size_t step_size(weft_simd_shape shape, size_t filters) {
  return weft_divide_up(filters, shape.lanes) * shape.lanes * 4;
}

// Fills one step from `count` operands of each filter. False if they were all 0.
static bool fill_step(weft_simd_shape shape, int16_t *operands, size_t taps, size_t filters,
                      size_t count, uint8_t *weights) {
  const size_t depth = 4 / shape.element_bytes;
  int moved = 0;
  for (size_t filter = 0; filter < filters; filter++) {
    for (size_t i = 0; i < count; i++) {
      moved |= weft_move_weight(shape, &operands[filter * taps + i], weights, filter * depth + i);
    }
  }
  return moved != 0;
}

// Steps whose weights are all 0 are left out.
static bool pack_steps(weft_planner planner, filter_runs runs, size_t filters, workspace work,
                       weft_block *block) {
  const size_t depth = 4 / planner.shape.element_bytes;
  const size_t step_bytes = step_size(planner.shape, filters);
  for (size_t run = 0; run * runs.run_length < runs.taps; run++) {
    const size_t offset =
        run / runs.runs_per_row * runs.row_pitch + run % runs.runs_per_row * runs.run_pitch;
    for (size_t i = 0; i < runs.run_length; i += depth) {
      const size_t count = runs.run_length - i < depth ? runs.run_length - i : depth;
      while (fill_step(planner.shape, work.operands + run * runs.run_length + i, runs.taps, filters,
                       count, memset(work.weights + block->steps * step_bytes, 0, step_bytes))) {
        work.offsets[block->steps++] = (uint32_t)(offset + i);
        block->top_steps += run < runs.runs_per_row;
        block->bottom_steps += (run + runs.runs_per_row) * runs.run_length >= runs.taps;
      }
    }
  }
  block->offsets =
      weft_arena_copy(planner.arena, work.offsets, block->steps * sizeof *work.offsets);
  block->weights = weft_arena_copy(planner.arena, work.weights, block->steps * step_bytes);
  return block->offsets && block->weights;
}

static bool pack_block(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                       filter_runs runs, size_t first, workspace work, weft_block *block) {
  const size_t quad = 4 * planner.shape.lanes, channels = (size_t)conv->out_channels;
  const size_t filters = channels - first < quad ? channels - first : quad;
  // The filters of a narrow layer repeat, so that several pixels are requantised at once.
  const size_t lanes = quad % channels == 0 ? quad : filters;
  size_t lane_filters[WEFT_MAX_QUAD];
  for (size_t lane = 0; lane < lanes; lane++) {
    lane_filters[lane] = first + lane % filters;
  }
  for (size_t row = 0; row < filters; row++) {
    for (size_t i = row * runs.taps; i < (row + 1) * runs.taps; i++) {
      work.operands[i] = weft_operand(conv, first + row, weights[first * runs.taps + i]);
    }
  }
  weft_plan_outputs(planner.shape, block, conv, lanes, lane_filters, work.operands, filters,
                    runs.taps);
  return pack_steps(planner, runs, filters, work, block);
}

// A tile may reach past the last pixel; the offsets there stay 0.
static const uint32_t *locate_pixels(weft_arena *arena, const weft_conv *conv,
                                     const weft_conv_plan *plan) {
  const size_t count = plan->band_rows * plan->out_width;
  uint32_t *pixels = weft_arena_alloc(arena, (count + WEFT_MAX_TILE_PIXELS) * sizeof *pixels);
  for (size_t i = 0; pixels && i < count; i++) {
    pixels[i] = (uint32_t)(i / plan->out_width * plan->staging.stride * plan->staging.pitch +
                           i % plan->out_width * conv->x.stride * plan->staging.channels);
  }
  return pixels;
}

bool weft_pack_dense(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                     weft_conv_plan *plan) {
  const filter_runs runs = find_runs(conv, &plan->staging);
  const size_t quad = 4 * planner.shape.lanes;
  const size_t max_steps = WEFT_MAX_WEIGHT_PARTS * runs.taps / runs.run_length *
                               weft_divide_up(runs.run_length, 4 / planner.shape.element_bytes) +
                           1;
  const size_t filters = plan->out_channels < quad ? plan->out_channels : quad;
  const workspace work = {calloc(filters * runs.taps, sizeof *work.operands),
                          malloc(max_steps * sizeof *work.offsets),
                          malloc(max_steps * step_size(planner.shape, filters))};
  weft_block *blocks = weft_arena_alloc(planner.arena, plan->block_count * sizeof *blocks);
  const weft_axis y = conv->y;
  const bool blank = plan->staging.padding == planner.shape.input_offset && y.kernel > 1;
  plan->blank_top = blank && y.pad > 0;
  plan->blank_bottom = blank && (y.output - 1) * plan->staging.stride + plan->staging.extent >
                                    (size_t)y.pad + y.input;
  plan->blocks = blocks;
  plan->pixels = locate_pixels(planner.arena, conv, plan);
  bool ok = work.operands && work.offsets && work.weights && blocks && plan->pixels;
  for (size_t i = 0; ok && i < plan->block_count; i++) {
    ok = pack_block(planner, conv, weights, runs, i * quad, work, &blocks[i]);
  }
  free(work.operands);
  free(work.offsets);
  free(work.weights);
  return ok;
}
