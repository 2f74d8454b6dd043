// A fully connected layer of one row that multiplies its weights as it decodes them. Each is used
// once, so memory sets the speed, and fewer bytes are less time.
#include "body/requantise.h"

enum {
  M = WEFT_STEP_WEIGHTS,
  HEADER_BITS = 3,
  CHUNK = 4096,  // weights whose headers are read at once
  AHEAD = 2048,  // bytes
};

typedef struct {
  const uint8_t *headers, *body;
  size_t plane;
  int8_t kept;  // the largest size whose header is itself
} stream;

INLINE vu32 add_vector(vu32 sums, stream *s, const uint8_t *keys, const dot_element *inputs) {
  return v_dot(sums, v_load(inputs), v_take_subsets(s->body, &s->plane, keys, M));
}

INLINE vu32 sum_chunk(stream *s, const dot_element *inputs, size_t count) {
  uint8_t keys[CHUNK / M];
  for (size_t i = 0; i < count / M; i += VECTOR_BYTES) {
    const uint8_t *headers = s->headers + i / 8 * HEADER_BITS;
    __builtin_prefetch(headers + AHEAD / 4);
    const vi8 fields = (vi8)v_fields(headers, 0, HEADER_BITS);
    v_store(keys + i, v_size_keys((vu8)(fields - (fields > s->kept))));
  }
  s->headers += count / M / 8 * HEADER_BITS;
  vu32 sums[4] = {{0}};
  size_t at = 0;
#pragma GCC unroll 1
  for (; at + (size_t)4 * VECTOR_BYTES <= count;) {
    UNROLLED for (size_t v = 0; v < 4; v++, at += VECTOR_BYTES) {
      if (v * VECTOR_BYTES % 128 == 0) {
        __builtin_prefetch(s->body + s->plane + AHEAD);
      }
      sums[v] = add_vector(sums[v], s, keys + at / M, inputs + at);
    }
  }
#pragma GCC unroll 1
  for (; at < count; at += VECTOR_BYTES) {
    sums[0] = add_vector(sums[0], s, keys + at / M, inputs + at);
  }
  return sums[0] + sums[1] + sums[2] + sums[3];
}

static void sum_block(const weft_block *block, const dot_element *inputs, size_t positions,
                      size_t filters, uint32_t *sums) {
  stream s = {block->weights, block->weights + filters * positions / M / 8 * HEADER_BITS, 0,
              (int8_t)(block->omitted_size - 1)};
  for (size_t filter = 0; filter < filters; filter++) {
    vu32 lanes = {0};
    for (size_t at = 0; at < positions; at += CHUNK) {
      lanes += sum_chunk(&s, inputs + at, min_size(CHUNK, positions - at));
    }
    uint32_t sum = block->bias[filter];
    for (size_t lane = 0; lane < LANES; lane++) {
      sum += lanes[lane];
    }
    sums[filter] = sum;
  }
}

static void streamed_band(const weft_conv_plan *conv, weft_range blocks, const dot_element *staged,
                          weft_range rows, uint8_t *output) {
  alignas(VECTOR_BYTES) uint32_t sums[VECTOR_BYTES] = {0};
  for (size_t b = blocks.first; b < blocks.end; b++) {
    const size_t filters = min_size(VECTOR_BYTES, conv->out_channels - b * VECTOR_BYTES);
    sum_block(&conv->blocks[b], staged, weft_streamed_positions(conv->staging.channels), filters,
              sums);
    TIER(requantise)
    (&conv->blocks[b].rescales, conv->clamp, sums,
     &(output_rows){output + b * VECTOR_BYTES, rows.end, 0, filters, filters, filters, false});
  }
}

void TIER(streamed)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                    weft_worker worker) {
  if (QUICK_PLANES && DOT_DEPTH == 4) {  // no other tier plans it
    TIER(run_bands)(&plan->conv, streamed_band, inputs[0], output, worker);
  }
}
