// A fully connected layer of one row that multiplies its weights as it decodes them. Each is used
// once, so memory sets the speed, and fewer bytes are less time.
#include "body/requantise.h"

enum {
  M = WEFT_STEP_WEIGHTS,
  HEADER_BITS = 3,
  KEYS = 8 * WEFT_HEADER_SLACK / 4,  // headers that are read at once
  AHEAD = 8192,                      // bytes: more than arrive in one latency of memory
};

typedef struct {
  const uint8_t *headers, *body;
  size_t plane;
  int8_t kept;  // the largest size whose header is itself
  size_t used;  // keys
} stream;

INLINE void read_keys(stream *s, uint8_t keys[KEYS]) {
  for (size_t i = 0; i < KEYS; i += VECTOR_BYTES, s->headers += VECTOR_BYTES / 8 * HEADER_BITS) {
    __builtin_prefetch(s->headers + AHEAD / 8, 0, 2);
    const vi8 fields = (vi8)v_fields(s->headers, 0, HEADER_BITS);
    v_store(keys + i, v_size_keys((vu8)(fields - (fields > s->kept))));
  }
  s->used = 0;
}

INLINE vu32 add_vector(vu32 sums, stream *s, const uint8_t *keys, const dot_element *inputs) {
  return v_dot(sums, v_load(inputs), v_take_subsets(s->body, &s->plane, keys, M));
}

// Adds the products of the next subsets, until `end`.
INLINE void add_subsets(stream *s, const uint8_t *keys, const uint8_t *end,
                        const dot_element *inputs, vu32 sums[2]) {
  const size_t step = VECTOR_BYTES / M;
#pragma GCC unroll 1
  for (; keys + 2 * step <= end; keys += 2 * step, inputs += 2 * step * M) {
    __builtin_prefetch(s->body + s->plane + AHEAD, 0, 2);
    sums[0] = add_vector(sums[0], s, keys, inputs);
    sums[1] = add_vector(sums[1], s, keys + step, inputs + step * M);
  }
  if (keys < end) {
    sums[0] = add_vector(sums[0], s, keys, inputs);
  }
}

// Leaves each filter's sum spread over the lanes of its vector.
__attribute__((noinline)) static void sum_block(const weft_block *block, const dot_element *inputs,
                                                size_t subsets, size_t filters, vu8 *spread) {
  uint8_t keys[KEYS];
  stream s = {block->headers, block->weights, 0, (int8_t)(block->omitted_size - 1), KEYS};
  for (size_t filter = 0; filter < filters; filter++) {
    vu32 sums[2] = {{0}};
    for (size_t at = 0; at < subsets;) {
      if (s.used == KEYS) {
        read_keys(&s, keys);
      }
      const size_t count = min_size(KEYS - s.used, subsets - at);
      add_subsets(&s, keys + s.used, keys + s.used + count, inputs + at * M, sums);
      s.used += count;
      at += count;
    }
    spread[filter] = (vu8)(sums[0] + sums[1]);
  }
}

static void streamed_band(const weft_conv_plan *conv, weft_range blocks, const dot_element *staged,
                          weft_range rows, uint8_t *output) {
  vu8 spread[VECTOR_BYTES] = {{0}};
  for (size_t b = blocks.first; b < blocks.end; b++) {
    const weft_block *block = &conv->blocks[b];
    const size_t filters = min_size(VECTOR_BYTES, conv->out_channels - b * VECTOR_BYTES);
    sum_block(block, staged, weft_streamed_positions(conv->staging.channels) / M, filters, spread);
    vu32 sums[4];
    for (size_t v = 0; v < 4; v++) {
      v_transpose(spread + v * LANES);
      sums[v] = (vu32)v_load(block->bias + v * LANES);
      UNROLLED for (size_t i = 0; i < LANES; i++) { sums[v] += (vu32)spread[v * LANES + i]; }
    }
    TIER(requantise)
    (&block->rescales, conv->clamp, (const uint32_t *)sums,
     &(output_rows){output + b * VECTOR_BYTES, rows.end, 0, filters, filters, filters, false});
  }
}

void TIER(streamed)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                    weft_worker worker) {
  if (QUICK_PLANES) {  // no other tier plans it
    TIER(run_bands)(&plan->conv, streamed_band, inputs[0], output, worker);
  }
}
