// Convolution and fully connected: tiles of pixels by filters, summed in registers. Whole tiles are
// requantised there too, on the pipes that the next tile's products leave idle.
#include "body/requantise.h"

// Some pixels of a band by one block of filters.
typedef struct {
  const weft_block *block;
  const dot_element *staged;
  const uint32_t *pixel_offsets;
  size_t count, filters, channels;
  uint8_t *output;
  weft_byte_clamp clamp;
  // Pixels whose offsets lie outside these bounds need not take the first or last kernel row.
  uint32_t top_end, bottom_first;
  const uint8_t *next;  // weights to fetch meanwhile, or NULL
} strip;

typedef vu32 tile_sums[WEFT_MAX_TILE_PIXELS][4];

INLINE size_t tile_pixels(size_t vectors) {
  return min_size(ACCUMULATORS / vectors, WEFT_MAX_TILE_PIXELS);
}

// Holds whichever operands are fewer in registers, and passes the others through one.
INLINE void add_step(size_t pixels, size_t vectors, const dot_element *const *inputs, size_t offset,
                     const uint8_t *weights, tile_sums tile) {
  const bool holds_inputs = pixels < vectors;
  const size_t fewer = min_size(pixels, vectors), more = pixels + vectors - fewer;
  vu8 held[4];
  UNROLLED for (size_t i = 0; i < fewer; i++) {
    held[i] = holds_inputs ? v_broadcast(inputs[i] + offset) : v_load(weights + i * VECTOR_BYTES);
  }
  UNROLLED for (size_t j = 0; j < more; j++) {
    const vu8 passing =
        holds_inputs ? v_load(weights + j * VECTOR_BYTES) : v_broadcast(inputs[j] + offset);
    UNROLLED for (size_t i = 0; i < fewer; i++) {
      if (holds_inputs) {
        tile[i][j] = v_dot(tile[i][j], held[i], passing);
      } else {
        tile[j][i] = v_dot(tile[j][i], passing, held[i]);
      }
    }
  }
}

// Sums `pixels` from `first` by `vectors` vectors of filters.
INLINE void sum_tile(size_t pixels, size_t vectors, const strip *s, size_t first, tile_sums tile) {
  const weft_block *block = s->block;
  const dot_element *inputs[WEFT_MAX_TILE_PIXELS];
  UNROLLED for (size_t p = 0; p < pixels; p++) {
    inputs[p] = s->staged + s->pixel_offsets[first + p];
    UNROLLED for (size_t v = 0; v < vectors; v++) {
      tile[p][v] = (vu32)v_load(block->bias + v * LANES);
    }
  }
  // A tile that reaches past the band has offsets of 0 there, so it looks at its last real pixel.
  const uint32_t last = s->pixel_offsets[min_size(first + pixels, s->count) - 1];
  const size_t start = last < s->top_end ? block->top_steps : 0;
  const size_t end =
      block->steps - (s->pixel_offsets[first] >= s->bottom_first ? block->bottom_steps : 0);
  const uint8_t *packed = block->weights + start * vectors * VECTOR_BYTES;
  // The first four tiles each fetch a quarter of the next block.
  const uint8_t *next = s->next && first < 4 * pixels
                            ? s->next + first / pixels * block->steps * VECTOR_BYTES
                            : block->weights;
  for (size_t step = start; step < end; step++, packed += vectors * VECTOR_BYTES) {
    if (vectors == 4 && pixels > 1) {
      __builtin_prefetch(next + step * VECTOR_BYTES, 0, 2);
    }
    add_step(pixels, vectors, inputs, block->offsets[step], packed, tile);
  }
}

// Rows of sums are `pitch` apart, and may overlap.
INLINE void buffer_tile(size_t pixels, size_t vectors, const strip *s, size_t first, uint32_t *sums,
                        size_t pitch) {
  tile_sums tile;
  sum_tile(pixels, vectors, s, first, tile);
  UNROLLED for (size_t p = 0; p < pixels; p++) {
    UNROLLED for (size_t v = 0; v < vectors; v++) {
      v_store(sums + (first + p) * pitch + v * LANES, (vu8)tile[p][v]);
    }
  }
}

INLINE void buffer_tiles(size_t vectors, strip s, uint32_t *sums, size_t pitch) {
  const size_t full = tile_pixels(vectors), half = full / 2;
  size_t p = 0;
  for (; p + half < s.count; p += full) {
    buffer_tile(full, vectors, &s, p, sums, pitch);
  }
  if (p + 1 == s.count) {
    buffer_tile(1, vectors, &s, p, sums, pitch);
  } else if (p < s.count) {
    buffer_tile(half, vectors, &s, p, sums, pitch);
  }
}

// Computes any strip, through a buffer of sums.
__attribute__((noinline)) static void run_buffered(const strip *whole) {
  alignas(VECTOR_BYTES) uint32_t sums[(STRIP + 1) * VECTOR_BYTES];
  strip s = *whole;
  // Then a quad holds several whole pixels.
  const bool narrow = VECTOR_BYTES % s.channels == 0;
  const size_t most = narrow ? STRIP * (VECTOR_BYTES / s.channels) : STRIP;
  const size_t pitch = narrow ? s.channels : (s.filters + LANES - 1) / LANES * LANES;
  for (size_t first = 0; first < whole->count; first += most) {
    s.count = min_size(most, whole->count - first);
    s.pixel_offsets = whole->pixel_offsets + first;
    FOR_VECTORS(s.filters, buffer_tiles, s, sums, pitch);
    TIER(requantise)
    (&s.block->rescales, s.clamp, sums,
     &(output_rows){
         .bytes = s.output + first * s.channels,
         .rows = 1,
         .length = (s.count - 1) * s.channels + s.filters,
         .width = narrow ? VECTOR_BYTES : s.filters,
         .pitch = narrow ? VECTOR_BYTES : s.channels,
     });
  }
}

INLINE void rescale_tile(weft_rescale_form form, size_t vectors, const vector_rescale *loaded,
                         tile_sums tile) {
  UNROLLED for (size_t v = 0; v < vectors; v++) {
    RELOAD(loaded);
    UNROLLED for (size_t p = 0; p < tile_pixels(vectors); p++) {
      tile[p][v] = (vu32)rescale(tile[p][v], &loaded[v], form);
    }
  }
}

// Narrows `per_quad` pixels at once; more than one only if they fill the quad.
INLINE void store_tile(size_t per_quad, size_t vectors, const strip *s, uint8_t *output,
                       tile_sums tile) {
  RELOAD(s);
  const weft_byte_clamp clamp = s->clamp;
  const size_t channels = s->channels, filters = s->filters;
  UNROLLED for (size_t p = 0; p < tile_pixels(vectors); p += per_quad) {
    vi32 quad[4];
    UNROLLED for (size_t i = 0; i < 4; i++) {
      quad[i] = (vi32)tile[p + i / vectors % per_quad][i % vectors];
    }
    v_store_part(output + p * channels, v_unzip(clamp_quad(quad, clamp)),
                 per_quad > 1 ? VECTOR_BYTES : filters);
  }
}

// Computes the whole tiles of a strip, and returns how many pixels they hold.
INLINE size_t fuse_tiles(size_t vectors, const strip *job) {
  const strip s = *job;
  const size_t full = tile_pixels(vectors);
  vector_rescale loaded[4];
  UNROLLED for (size_t v = 0; v < vectors; v++) { loaded[v] = load_rescale(&s.block->rescales, v); }
  size_t p = 0;
  for (; p + full <= s.count; p += full) {
    tile_sums tile;
    sum_tile(full, vectors, job, p, tile);
    if (s.block->rescales.form == WEFT_RESCALE_PLAIN) {
      rescale_tile(WEFT_RESCALE_PLAIN, vectors, loaded, tile);
    } else {
      rescale_tile(WEFT_RESCALE_SIGNED, vectors, loaded, tile);
    }
    if (vectors <= 2 && s.channels == vectors * LANES) {
      store_tile(4 / vectors, vectors, job, s.output + p * s.channels, tile);
    } else {
      store_tile(1, vectors, job, s.output + p * s.channels, tile);
    }
  }
  return p;
}

__attribute__((noinline)) static size_t run_fused(const strip *s) {
  return FOR_VECTORS(s->filters, fuse_tiles, s);
}

static void dense_band(const weft_conv_plan *conv, weft_range blocks, const dot_element *staged,
                       weft_range rows, uint8_t *output) {
  const size_t channels = conv->out_channels, count = rows.end - rows.first;
  const uint32_t row_pitch = (uint32_t)(conv->staging.stride * conv->staging.pitch);
  for (size_t b = blocks.first; b < blocks.end; b++) {
    uint8_t *first = output + b * VECTOR_BYTES;
    strip s = {
        .block = &conv->blocks[b],
        .staged = staged,
        .pixel_offsets = conv->pixels,
        .count = count * conv->out_width,
        .filters = min_size(VECTOR_BYTES, channels - b * VECTOR_BYTES),
        .channels = channels,
        .output = first,
        .clamp = conv->clamp,
        .top_end = conv->blank_top && rows.first == 0 ? row_pitch : 0,
        .bottom_first = conv->blank_bottom && rows.end == conv->out_height
                            ? (uint32_t)(count - 1) * row_pitch
                            : UINT32_MAX,
        .next = b + 1 < blocks.end ? conv->blocks[b + 1].weights : NULL,
    };
    // Very few filters requantise faster from the buffer, where they lie without gaps.
    if (s.block->rescales.form != WEFT_RESCALE_ANY && channels > LANES / 2 &&
        s.count >= WEFT_MAX_TILE_PIXELS) {
      const size_t done = run_fused(&s);
      s.count -= done;
      s.pixel_offsets += done;
      s.output += s.count ? done * channels : 0;
    }
    if (s.count > 0) {
      s.next = NULL;
      run_buffered(&s);
    }
  }
}

void TIER(dense)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                 weft_worker worker) {
  TIER(run_bands)(&plan->conv, dense_band, inputs[0], output, worker);
}
