// LZ4 and zstd, on independent blocks that each start with their length.
#include <lz4.h>
#include <zstd.h>

#include "study/coders/family.h"

enum { BLOCK = 1 << 20, ROOM = BLOCK + BLOCK / 64, LENGTH_BITS = 32 };

static bool is_lz4(const coder_job *job) { return job->coder->family == &coder_lz4; }

// zstd models bytes, and does better if no delta straddles two.
static unsigned packed_bits(const coder_job *job) {
  return is_lz4(job) || 8 % job->matrix.bits == 0 ? job->matrix.bits : 8;
}

static void pack(const int8_t *deltas, size_t count, unsigned bits, uint8_t *packed) {
  for (size_t first = 0; first < count; first += 8) {
    uint64_t word = 0;
    for (size_t i = 0; i < weft_min_size(8, count - first); i++) {
      word |= (uint64_t)(deltas[first + i] & ((1 << bits) - 1)) << i * bits;
    }
    memcpy(packed + first / 8 * bits, &word, sizeof word);
  }
}

// 0 on failure.
static size_t compress(const coder_job *job, const void *from, size_t size, void *to) {
  if (is_lz4(job)) {
    return (size_t)LZ4_compress_default(from, to, (int)size, ROOM);
  }
  const size_t result = ZSTD_compress(to, ROOM, from, size, job->coder->setting);
  return ZSTD_isError(result) ? 0 : result;
}

// While planning, the region has no room and only counts.
static weft_status write(coder_job *job) {
  const unsigned bits = packed_bits(job);
  uint8_t *block = malloc(2 * ROOM);
  bool working = block != NULL;
  for (size_t first = 0; working && first < coder_count(job); first += BLOCK) {
    const size_t count = weft_min_size(BLOCK, coder_count(job) - first);
    const void *from = job->matrix.deltas + first;
    if (bits < 8) {
      pack(from, count, bits, block + ROOM);
      from = block + ROOM;
    }
    const size_t size = compress(job, from, weft_ceil_div(count * bits, 8), block);
    coder_put(job->regions, size, LENGTH_BITS);
    coder_put_bytes(job->regions, block, size);
    working = size > 0;
  }
  free(block);
  return working ? WEFT_OK : WEFT_OUT_OF_MEMORY(job->error);
}

static weft_status plan(coder_job *job) {
  WEFT_TRY(write(job));
  weft_append_region(&job->stream, job->regions[0].at);
  return WEFT_OK;
}

static weft_status read(coder_job *job, int8_t *deltas) {
  uint8_t *block = weft_allocate(BLOCK, 1);
  if (block == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  for (size_t first = 0; first < coder_count(job); first += BLOCK) {
    const size_t size = coder_take(job->regions, LENGTH_BITS);
    const void *from = job->regions[0].bytes + job->regions[0].at / 8;
    job->regions[0].at += 8 * size;
    // A failure shows as wrong deltas.
    if (is_lz4(job)) {
      LZ4_decompress_safe(from, (char *)block, (int)size, BLOCK);
    } else {
      ZSTD_decompress(block, BLOCK, from, size);
    }
    coder_bits packed = {block, UINT64_C(8) * BLOCK, 0};
    for (size_t i = first; i < weft_min_size(first + BLOCK, coder_count(job)); i++) {
      deltas[i] = (int8_t)coder_take(&packed, packed_bits(job));
    }
  }
  free(block);
  return WEFT_OK;
}

const struct weft_coder_family coder_lz4 = {plan, write, read};
const struct weft_coder_family coder_zstd = {plan, write, read};
