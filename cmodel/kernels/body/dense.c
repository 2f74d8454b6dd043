// Convolution and fully connected: tiles of pixels by filters, summed in registers.
#include "body/requantise.h"

// Pixels whose sums wait together to be requantised: a whole number of any tile.
enum { STRIP = 48 };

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

// `count` outputs in rows of `width`, which lie `pitch` bytes apart.
typedef struct {
  uint8_t *bytes;
  size_t count, width, pitch;
} output_rows;

INLINE void requantise_rows(weft_rescale_form form, size_t vectors, const weft_rescales *rescales,
                            weft_byte_clamp clamp, const uint32_t *sums, output_rows out) {
  vector_rescale loaded[4];
  UNROLLED for (size_t v = 0; v < vectors; v++) { loaded[v] = load_rescale(rescales, v); }
  for (size_t done = 0, at = 0; done < out.count;
       done += out.width, at += out.pitch, sums += vectors * LANES) {
    vu32 values[4];
    vi32 results[4];
    UNROLLED for (size_t v = 0; v < vectors; v++) { values[v] = (vu32)v_load(sums + v * LANES); }
    rescale_quad(rescales, loaded, form, vectors, values, results);
    v_store_part(out.bytes + at, v_unzip(clamp_quad(results, clamp)),
                 min_size(out.width, out.count - done));
  }
}

INLINE void requantise_form(size_t vectors, const weft_rescales *rescales, weft_byte_clamp clamp,
                            const uint32_t *sums, output_rows out) {
  FOR_FORM(rescales->form, requantise_rows, vectors, rescales, clamp, sums, out);
}

// Calls an INLINE function with the number of vectors that hold `lanes` as a constant.
#define FOR_VECTORS(lanes, function, ...)           \
  ((lanes) > 3 * LANES   ? function(4, __VA_ARGS__) \
   : (lanes) > 2 * LANES ? function(3, __VA_ARGS__) \
   : (lanes) > LANES     ? function(2, __VA_ARGS__) \
                         : function(1, __VA_ARGS__))

// Each of these two needs all the registers.
__attribute__((noinline)) static void sum_strip(size_t filters, const strip *s) {
  FOR_VECTORS(filters, sum_tiles, *s);
}

__attribute__((noinline)) static void requantise_strip(const weft_rescales *rescales,
                                                       weft_byte_clamp clamp, const uint32_t *sums,
                                                       const output_rows *out) {
  FOR_VECTORS(out->width, requantise_form, rescales, clamp, sums, *out);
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
      requantise_strip(
          &conv->blocks[b].rescales, conv->clamp, sums,
          &(output_rows){output + first * channels + b * VECTOR_BYTES, count * filters,
                         narrow ? VECTOR_BYTES : filters, narrow ? VECTOR_BYTES : channels});
    }
  }
}

void TIER(dense)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                 void *scratch) {
  TIER(run_bands)(&plan->conv, dense_band, inputs[0], output, scratch);
}
