// Convolution and fully connected: tiles of pixels by filters, summed in registers.
#include "body/requantise.h"

// Sums `pixels` by `vectors` vectors of filters. Rows of sums are `pitch` apart, and may overlap.
INLINE void sum_tile(size_t pixels, size_t vectors, const weft_block *block,
                     const dot_element *staged, const uint32_t *pixel_offsets, uint32_t *sums,
                     size_t pitch) {
  const dot_element *inputs[WEFT_MAX_TILE_PIXELS];
  vu32 tile[WEFT_MAX_TILE_PIXELS][4];
  UNROLLED for (size_t p = 0; p < pixels; p++) {
    inputs[p] = staged + pixel_offsets[p];
    UNROLLED for (size_t v = 0; v < vectors; v++) {
      tile[p][v] = (vu32)v_load(block->bias + v * LANES);
    }
  }
  const uint8_t *packed = block->weights;
  for (size_t step = 0; step < block->steps; step++, packed += vectors * VECTOR_BYTES) {
    const size_t offset = block->offsets[step];
    vu8 weights[4];
    UNROLLED for (size_t v = 0; v < vectors; v++) {
      weights[v] = v_load(packed + v * VECTOR_BYTES);
    }
    UNROLLED for (size_t p = 0; p < pixels; p++) {
      const vu8 input = v_broadcast(inputs[p] + offset);
      UNROLLED for (size_t v = 0; v < vectors; v++) {
        tile[p][v] = v_dot(tile[p][v], input, weights[v]);
      }
    }
  }
  UNROLLED for (size_t p = 0; p < pixels; p++) {
    UNROLLED for (size_t v = 0; v < vectors; v++) {
      v_store(sums + p * pitch + v * LANES, (vu8)tile[p][v]);
    }
  }
}

// A strip of `count` pixels by one block of filters.
typedef struct {
  const weft_block *block;
  const dot_element *staged;
  const uint32_t *pixel_offsets;
  size_t count;
  uint32_t *sums;
  size_t pitch;
} strip;

INLINE void sum_tiles(size_t vectors, strip s) {
  const size_t full = min_size(ACCUMULATORS / vectors, WEFT_MAX_TILE_PIXELS), half = full / 2;
  size_t p = 0;
  for (; p + half < s.count; p += full) {
    sum_tile(full, vectors, s.block, s.staged, s.pixel_offsets + p, s.sums + p * s.pitch, s.pitch);
  }
  if (p + 1 == s.count) {
    sum_tile(1, vectors, s.block, s.staged, s.pixel_offsets + p, s.sums + p * s.pitch, s.pitch);
  } else if (p < s.count) {
    sum_tile(half, vectors, s.block, s.staged, s.pixel_offsets + p, s.sums + p * s.pitch, s.pitch);
  }
}

__attribute__((noinline)) static void sum_strip(size_t filters, const strip *s) {
  FOR_VECTORS(filters, sum_tiles, *s);
}

static void dense_band(const weft_conv_plan *conv, const dot_element *staged, size_t rows,
                       uint8_t *output) {
  alignas(VECTOR_BYTES) uint32_t sums[(STRIP + 1) * VECTOR_BYTES];
  const size_t pixels = rows * conv->out_width, channels = conv->out_channels;
  // Then a quad holds several whole pixels.
  const bool narrow = VECTOR_BYTES % channels == 0;
  const size_t strip_pixels = narrow ? STRIP * (VECTOR_BYTES / channels) : STRIP;
  for (size_t b = 0; b < conv->block_count; b++) {
    const size_t filters = min_size(VECTOR_BYTES, channels - b * VECTOR_BYTES);
    const size_t pitch = narrow ? channels : (filters + LANES - 1) / LANES * LANES;
    for (size_t first = 0; first < pixels; first += strip_pixels) {
      const size_t count = min_size(strip_pixels, pixels - first);
      sum_strip(filters,
                &(strip){&conv->blocks[b], staged, conv->pixels + first, count, sums, pitch});
      TIER(requantise)
      (&conv->blocks[b].rescales, conv->clamp, sums,
       &(output_rows){
           .bytes = output + first * channels + b * VECTOR_BYTES,
           .rows = 1,
           .length = (count - 1) * channels + filters,
           .width = narrow ? VECTOR_BYTES : filters,
           .pitch = narrow ? VECTOR_BYTES : channels,
       });
    }
  }
}

void TIER(dense)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                 void *scratch) {
  TIER(run_bands)(&plan->conv, dense_band, inputs[0], output, scratch);
}
