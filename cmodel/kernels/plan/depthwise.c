// Packs depthwise weights: an output to a lane, in zipped order, and a tap to each of its elements.
#include <stdlib.h>
#include <string.h>

#include "plan/planner.h"

static uint32_t tap_offset(const weft_conv *conv, const weft_staging *staging, size_t tap) {
  const size_t row = tap / conv->x.kernel * conv->y.dilation;
  const size_t column = tap % conv->x.kernel * conv->x.dilation;
  const size_t pixel = column % staging->phases * staging->columns + column / staging->phases;
  return (uint32_t)(row * staging->pitch + pixel * conv->out_channels);
}

// Whether each of three adjacent kernel rows fits one step.
static bool can_roll(const weft_conv *conv, size_t depth, const int16_t *operands, size_t count) {
  bool fits = conv->y.kernel == 3 && conv->y.dilation == 1 && conv->y.stride <= 2 &&
              (size_t)conv->x.kernel <= depth;
  for (size_t i = 0; fits && i < count; i++) {
    fits = operands[i] >= INT8_MIN && operands[i] <= INT8_MAX;
  }
  return fits;
}

// Unless the block rolls, each tap takes as many elements as its largest operand needs: none if
// they are all 0.
static bool pack_steps(weft_planner planner, const weft_conv *conv, const weft_staging *staging,
                       int16_t *operands, size_t taps, weft_block *block) {
  const size_t quad = 4 * planner.shape.lanes, depth = 4 / planner.shape.element_bytes;
  const size_t max_steps = WEFT_MAX_WEIGHT_PARTS * weft_divide_up(taps, depth) + 1;
  block->rolling = can_roll(conv, depth, operands, quad * taps);
  uint32_t *offsets = calloc(max_steps * depth, sizeof *offsets);
  uint8_t *weights = calloc(max_steps, quad * 4);
  size_t used = 0;
  for (size_t tap = 0; offsets && weights && tap < taps;) {
    int moved = 0;
    for (size_t lane = 0; lane < quad; lane++) {
      moved |= weft_move_weight(planner.shape, &operands[lane * taps + tap], weights,
                                (used / depth * quad + lane) * depth + used % depth);
    }
    if (moved || block->rolling) {
      offsets[used++] = tap_offset(conv, staging, tap);
    }
    tap += !moved || block->rolling;
    if (block->rolling && tap % conv->x.kernel == 0) {
      used = tap / conv->x.kernel * depth;
    }
  }
  if (offsets && weights) {
    block->steps = weft_divide_up(used, depth);
    block->offsets =
        weft_arena_copy(planner.arena, offsets, block->steps * depth * sizeof *offsets);
    block->weights = weft_arena_copy(planner.arena, weights, block->steps * quad * 4);
  }
  free(offsets);
  free(weights);
  return block->offsets && block->weights;
}

bool weft_pack_channelwise(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                           weft_conv_plan *plan) {
  const size_t lanes = planner.shape.lanes, quad = 4 * lanes;
  const size_t taps = (size_t)conv->y.kernel * conv->x.kernel, channels = plan->out_channels;
  weft_block *blocks = weft_arena_alloc(planner.arena, plan->block_count * sizeof *blocks);
  int16_t *operands = calloc(quad * taps, sizeof *operands);
  bool ok = blocks && operands;
  for (size_t b = 0; ok && b < plan->block_count; b++) {
    size_t filters[WEFT_MAX_QUAD];
    for (size_t i = 0; i < quad; i++) {
      const size_t lane = i / 4 % 4 * lanes + i / 16 * 4 + i % 4;
      const size_t filter = filters[lane] = (b * quad + i) % channels;
      for (size_t tap = 0; tap < taps; tap++) {
        operands[lane * taps + tap] = weft_operand(conv, filter, weights[tap * channels + filter]);
      }
    }
    weft_plan_outputs(planner.shape, &blocks[b], conv, quad, filters, operands, quad, taps);
    ok = pack_steps(planner, conv, &plan->staging, operands, taps, &blocks[b]);
  }
  free(operands);
  plan->blocks = blocks;
  return ok;
}
