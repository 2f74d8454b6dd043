// Keeps a fully connected layer's weights as header-body streams, one for each block.
#include <math.h>
#include <stdlib.h>

#include "plan/planner.h"
#include "weft/host.h"

// Shorter filters do not repay their last sum.
enum { MIN_TAPS = 256 };

// Room for any one block.
typedef struct {
  int16_t *operands;
  int8_t *deltas;
  uint8_t *stream;
} workspace;

// False if an operand needs 9 bits.
static bool load_block(const weft_conv *conv, const uint8_t *weights, weft_range filters,
                       size_t positions, workspace work) {
  const size_t taps = (size_t)conv->in_channels;
  bool fits = true;
  for (size_t row = 0; filters.first + row < filters.end; row++) {
    const size_t filter = filters.first + row;
    for (size_t i = 0; i < taps; i++) {
      const int16_t operand = weft_operand(conv, filter, weights[filter * taps + i]);
      work.operands[row * taps + i] = operand;
      work.deltas[row * positions + i] = (int8_t)operand;
      fits &= operand >= INT8_MIN && operand <= INT8_MAX;
    }
  }
  return fits;
}

// Adds the block's bytes to `*bytes`, or as many as rule the kernel out.
static bool pack_block(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                       size_t first, workspace work, weft_block *block, double *bytes) {
  const size_t quad = 4 * planner.shape.lanes, taps = (size_t)conv->in_channels;
  const size_t rows = conv->out_channels - first < quad ? conv->out_channels - first : quad;
  const size_t positions = weft_streamed_positions(taps);
  if (!load_block(conv, weights, (weft_range){first, first + rows}, positions, work)) {
    *bytes = INFINITY;
    return true;
  }
  size_t filters[WEFT_MAX_QUAD];
  for (size_t lane = 0; lane < rows; lane++) {
    filters[lane] = first + lane;
  }
  weft_plan_outputs(planner.shape, block, conv, rows, filters, work.operands, rows, taps);
  const weft_codec codec = {WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY), WEFT_STEP_WEIGHTS, 3};
  weft_descriptor stream;
  weft_host_encode(&codec, work.deltas, rows * positions, work.stream, &stream);
  block->omitted_size = weft_omitted_size(&stream);
  // Whole vectors are read.
  block->weights = weft_arena_copy(planner.arena, work.stream, weft_region_bytes(&stream) + quad);
  *bytes += (double)weft_region_bytes(&stream);
  return block->weights != NULL;
}

bool weft_suits_streaming(weft_planner planner, const weft_conv *conv) {
  return planner.uncached && planner.shape.quick_planes && !conv->depthwise &&
         conv->y.kernel == 1 && conv->x.kernel == 1 &&
         weft_conv_outputs(conv) == (size_t)conv->out_channels && conv->in_channels >= MIN_TAPS;
}

bool weft_pack_streamed(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                        weft_conv_plan *plan) {
  const size_t quad = 4 * planner.shape.lanes;
  const size_t positions = (plan->out_channels < quad ? plan->out_channels : quad) *
                           weft_streamed_positions((size_t)conv->in_channels);
  if (positions > WEFT_MAX_POSITIONS) {
    return true;
  }
  const workspace work = {malloc(positions * sizeof *work.operands), calloc(positions, 1),
                          calloc(weft_encode_bound(positions) + quad, 1)};
  weft_block *blocks = weft_arena_alloc(planner.arena, plan->block_count * sizeof *blocks);
  const double most = 0.8 * (double)weft_conv_macs(conv);
  double bytes = 0;
  bool ok = work.operands && work.deltas && work.stream && blocks;
  for (size_t i = 0; ok && i < plan->block_count && bytes <= most; i++) {
    ok = pack_block(planner, conv, weights, i * quad, work, &blocks[i], &bytes);
  }
  plan->blocks = bytes <= most ? blocks : NULL;
  free(work.operands);
  free(work.deltas);
  free(work.stream);
  return ok;
}
