// Keeps a fully connected layer's weights as header-body streams, one for each block.
#include <stdlib.h>
#include <string.h>

#include "plan/planner.h"
#include "weft/host.h"

// Shorter filters do not repay their last sum.
enum { MIN_TAPS = 256 };

typedef struct {
  // Room for any one block.
  int16_t *operands;
  int8_t *deltas;
  uint8_t *stream;
  // The blocks' regions follow each other, so that fetching ahead runs from one into the next.
  uint8_t *headers, *bodies;
  size_t body_bytes;
} workspace;

static bool load_row(const weft_conv *conv, size_t filter, const uint8_t *weights,
                     int16_t *restrict operands, int8_t *restrict deltas) {
  int lost = 0;
  for (int32_t i = 0; i < conv->in_channels; i++) {
    operands[i] = weft_operand(conv, filter, weights[i]);
    deltas[i] = (int8_t)operands[i];
    lost |= operands[i] ^ deltas[i];
  }
  return lost == 0;
}

// False if an operand needs 9 bits.
static bool pack_block(weft_simd_shape shape, const weft_conv *conv, const uint8_t *weights,
                       size_t first, workspace *work, weft_block *block) {
  const size_t quad = 4 * shape.lanes, taps = (size_t)conv->in_channels;
  const size_t rows = conv->out_channels - first < quad ? conv->out_channels - first : quad;
  const size_t positions = weft_streamed_positions(taps);
  size_t filters[WEFT_MAX_QUAD];
  bool fits = true;
  for (size_t row = 0; row < rows; row++) {
    filters[row] = first + row;
    fits &= load_row(conv, first + row, weights + (first + row) * taps, work->operands + row * taps,
                     work->deltas + row * positions);
  }
  weft_plan_outputs(shape, block, conv, rows, filters, work->operands, rows, taps);
  const weft_codec codec = {WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY), WEFT_STEP_WEIGHTS, 3};
  weft_descriptor stream;
  weft_host_encode(&codec, work->deltas, rows * positions, work->stream, &stream);
  const weft_region headers = stream.regions[0], bodies = stream.regions[1];
  block->omitted_size = weft_omitted_size(&stream);
  block->headers = memcpy(work->headers, work->stream + headers.address, headers.bytes);
  block->weights =
      memcpy(work->bodies + work->body_bytes, work->stream + bodies.address, bodies.bytes);
  work->headers += headers.bytes;
  work->body_bytes += bodies.bytes;
  return fits;
}

bool weft_suits_streaming(weft_planner planner, const weft_conv *conv) {
  return planner.uncached && planner.shape.quick_planes && !conv->depthwise &&
         conv->y.kernel == 1 && conv->x.kernel == 1 &&
         weft_conv_outputs(conv) == (size_t)conv->out_channels && conv->in_channels >= MIN_TAPS;
}

// Moves the bodies from where they were gathered to the arena.
static bool keep_bodies(weft_arena *arena, const workspace *work, weft_block *blocks,
                        size_t count) {
  const uint8_t *bodies = weft_arena_copy(arena, work->bodies, work->body_bytes + WEFT_MAX_QUAD);
  for (size_t i = 0; bodies && i < count; i++) {
    blocks[i].weights = bodies + (blocks[i].weights - work->bodies);
  }
  return bodies != NULL;
}

bool weft_pack_streamed(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                        weft_conv_plan *plan) {
  const size_t quad = 4 * planner.shape.lanes, filters = plan->out_channels;
  const size_t row = weft_streamed_positions((size_t)conv->in_channels);
  const size_t positions = (filters < quad ? filters : quad) * row;
  if (positions > WEFT_MAX_POSITIONS) {
    return true;
  }
  // With more, decoding takes longer than it saves.
  const size_t most = (size_t)weft_conv_macs(conv) / 4 * 3;
  workspace work = {
      .operands = malloc(positions * sizeof *work.operands),
      .deltas = calloc(positions, 1),
      .stream = malloc(weft_encode_bound(positions)),
      .headers = weft_arena_alloc(planner.arena, filters * row / 64 * 3 + WEFT_HEADER_SLACK),
      .bodies = calloc(most + positions + WEFT_MAX_QUAD, 1),
  };
  weft_block *blocks = weft_arena_alloc(planner.arena, plan->block_count * sizeof *blocks);
  bool ok = work.operands && work.deltas && work.stream && work.headers && work.bodies && blocks;
  bool suits = ok;
  for (size_t i = 0; suits && i < plan->block_count; i++) {
    suits = pack_block(planner.shape, conv, weights, i * quad, &work, &blocks[i]) &&
            work.body_bytes <= most;
  }
  if (suits) {
    ok = keep_bodies(planner.arena, &work, blocks, plan->block_count);
    plan->blocks = blocks;
  }
  free(work.operands);
  free(work.deltas);
  free(work.stream);
  free(work.bodies);
  return ok;
}
