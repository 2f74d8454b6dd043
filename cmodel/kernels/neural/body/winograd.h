// 3 x 3 convolution of stride 1 by Winograd's F(4 x 4, 3 x 3): 36 multiplications for 144.
//
// Tiles of 6 x 6 inputs and the filters are transformed, multiplied point by point while summing
// over channels, and transformed back to 4 x 4 outputs. Channels or filters lie on the lanes, so
// any image fills them. The polynomials are evaluated at 0, +-P, +-Q and infinity, with P = 1 /
// sqrt(2) and Q = sqrt(2). Weights are transformed on every call, so all scaling is left to the
// outputs.
#ifndef WEFT_KERNELS_NEURAL_BODY_WINOGRAD_H
#define WEFT_KERNELS_NEURAL_BODY_WINOGRAD_H

#include "multiply.h"

enum {
  POINTS = 36,
  STRIP_TILES = 8,  // tiles of one row that are transformed together
  STRIP_PITCH = 4 * STRIP_TILES + 2 + LANES,
};

static const float point_p = 0.70710678f, point_q = 1.41421356f;

INLINE vf32 scaled_sum(float scale, vf32 a, vf32 b) { return f_fma(f_set(scale), a, b); }

INLINE void plus_and_minus(vf32 even, float point, vf32 odd, vf32 *to, size_t stride) {
  to[0] = scaled_sum(point, odd, even);
  to[stride] = scaled_sum(-point, odd, even);
}

// 3 weights to 6 points.
INLINE void transform_weights(const vf32 *from, size_t step, vf32 *to, size_t stride) {
  const vf32 g0 = from[0], g1 = from[step], g2 = from[2 * step];
  to[0] = g0;
  plus_and_minus(scaled_sum(0.5f, g2, g0), point_p, g1, to + stride, stride);
  plus_and_minus(scaled_sum(2, g2, g0), point_q, g1, to + 3 * stride, stride);
  to[5 * stride] = g2;
}

// 6 inputs to 6 points, perhaps in place.
INLINE void transform_inputs(const vf32 *from, size_t step, vf32 *to, size_t stride) {
  vf32 d[6];
  UNROLLED for (size_t i = 0; i < 6; i++) { d[i] = from[i * step]; }
  to[0] = scaled_sum(-2.5f, d[2], d[0] + d[4]);
  plus_and_minus(scaled_sum(-2, d[2], d[4]), point_p, scaled_sum(-2, d[1], d[3]), to + stride,
                 stride);
  plus_and_minus(scaled_sum(-0.5f, d[2], d[4]), point_q, scaled_sum(-0.5f, d[1], d[3]),
                 to + 3 * stride, stride);
  to[5 * stride] = scaled_sum(-2.5f, d[3], d[1] + d[5]);
}

// 6 points to 4 outputs.
INLINE void transform_outputs(const vf32 *from, size_t step, vf32 *to, size_t stride) {
  vf32 m[6];
  UNROLLED for (size_t i = 0; i < 6; i++) { m[i] = from[i * step]; }
  const vf32 even_p = (m[1] + m[2]) * (-2.0f / 3), odd_p = (m[1] - m[2]) * (-2 * point_p / 3);
  const vf32 even_q = (m[3] + m[4]) * (1.0f / 6), odd_q = (m[3] - m[4]) * (point_q / 6);
  to[0] = m[0] + (even_p + even_q);
  to[stride] = odd_p + odd_q;
  to[2 * stride] = scaled_sum(0.5f, even_p, even_q + even_q);
  to[3 * stride] = scaled_sum(0.5f, odd_p, scaled_sum(2, odd_q, m[5]));
}

// Lane r of to[i] becomes from[r * stride + i], or 0 from `rows` on. Zeros follow `count`, up to a
// multiple of LANES.
static void rows_to_lanes(const float *from, size_t stride, size_t rows, size_t count, vf32 *to) {
  for (size_t i = 0; i < count; i += LANES) {
    const part lanes = first_lanes(count - i);
    const float *row = from + i;
    vf32 v[LANES];
    UNROLLED for (size_t r = 0; r < LANES; r++, row += stride) {
      v[r] = r < rows ? get(row, lanes) : f_set(0);
    }
    f_transpose(v);
    UNROLLED for (size_t r = 0; r < LANES; r++) { to[i + r] = v[r]; }
  }
}

static void lanes_to_rows(const vf32 *from, size_t count, float *to, size_t stride, size_t rows,
                          bool add) {
  for (size_t i = 0; i < count; i += LANES) {
    const part lanes = first_lanes(count - i);
    float *row = to + i;
    vf32 v[LANES];
    UNROLLED for (size_t r = 0; r < LANES; r++) { v[r] = from[i + r]; }
    f_transpose(v);
    UNROLLED for (size_t r = 0; r < LANES; r++, row += stride) {
      if (r < rows) {
        put(row, lanes, add ? get(row, lanes) + v[r] : v[r]);
      }
    }
  }
}

// Sizes of memory are in vectors. Each array holds a matrix for each of the POINTS.
typedef struct {
  const convolution *conv;
  size_t across, tiles;                            // tiles in a row, and in all
  size_t block;                                    // tiles that are multiplied together
  size_t chunk;                                    // and channels
  size_t channel_vectors, filter_vectors;          // in a row of inputs, and of weights or outputs
  size_t input_pitch, weight_pitch, output_pitch;  // from one point to the next
  size_t weight_sets;  // all are kept if a second block will need them, else one at a time
} winograd_plan;

static winograd_plan plan_winograd(const convolution *conv) {
  winograd_plan p = {.conv = conv, .across = divide_up(conv->x.dst, 4)};
  p.tiles = p.across * divide_up(conv->y.dst, 4);
  // The sizes suit a second-level cache of about a megabyte. Weights that overflow it are streamed
  // once for each block, so blocks are then larger. Weights that serve one block go in small
  // chunks.
  const bool large = conv->channels * conv->filters > 4096;
  p.block = large ? even_piece(p.tiles, 64) : smaller(p.tiles, 24);
  p.chunk = even_piece(conv->channels, p.block < p.tiles ? 128
                                       : p.tiles > 16    ? 64
                                                         : 1024 / TILE_COLUMNS);
  p.channel_vectors = divide_up(conv->channels, LANES);
  p.filter_vectors = smaller(divide_up(conv->filters, LANES), TILE_VECTORS);
  // Odd pitches spread the points over the cache's sets.
  p.input_pitch = p.block * p.channel_vectors | 1;
  p.weight_pitch = p.chunk * p.filter_vectors | 1;
  p.output_pitch = p.block * p.filter_vectors | 1;
  p.weight_sets = p.block < p.tiles
                      ? divide_up(conv->channels, p.chunk) * divide_up(conv->filters, TILE_COLUMNS)
                      : 1;
  return p;
}

static size_t winograd_bytes(const winograd_plan *p) {
  return POINTS * (p->input_pitch + p->output_pitch + p->weight_sets * p->weight_pitch) *
             sizeof(vf32) +
         p->chunk * sizeof(size_t);
}

// Transforms `channels` channels of a vector of filters.
static void prepare_weights(const winograd_plan *p, size_t filter, size_t channel, size_t channels,
                            vf32 *to) {
  const convolution *conv = p->conv;
  const size_t pitch = p->weight_pitch, step = p->filter_vectors;
  const float *from = conv->weights + (filter * conv->channels + channel) * 9;
  for (size_t first = 0; first < channels; first += LANES) {
    const size_t count = smaller(channels - first, LANES);
    vf32 taps[9 * LANES];
    rows_to_lanes(from + 9 * first, 9 * conv->channels, conv->filters - filter, 9 * count, taps);
    for (size_t c = 0; c < count; c++, to += step) {
      // Each turn fetches one filter's share of the next chunk.
      UNROLLED for (size_t i = 0; i < 9 * (size_t)LANES; i += 16) {
        __builtin_prefetch(from + 9 * (c * conv->channels + first + p->chunk) + i, 0, 2);
      }
      vf32 half[6][3];
      UNROLLED for (size_t x = 0; x < 3; x++) {
        transform_weights(taps + 9 * c + x, 3, &half[0][0] + x, 3);
      }
      UNROLLED for (size_t y = 0; y < 6; y++) {
        transform_weights(half[y], 1, to + 6 * y * pitch, pitch);
      }
    }
  }
}

// Tiles that lie side by side, from destination pixel (x, y).
typedef struct {
  size_t x, y, tiles;
} strip;

static strip strip_at(const winograd_plan *p, size_t tile, size_t end) {
  const size_t column = tile % p->across;
  return (strip){4 * column, tile / p->across * 4,
                 smaller(smaller(p->across - column, end - tile), STRIP_TILES)};
}

// Transforms a strip of a vector of channels.
static void prepare_inputs(const winograd_plan *p, strip s, size_t channel, vf32 *to) {
  const convolution *conv = p->conv;
  const conv_axis x = conv->x, y = conv->y;
  const size_t columns = 4 * s.tiles + 2, pitch = p->input_pitch, step = p->channel_vectors;
  const size_t left = larger(s.x, x.pad), right = smaller(s.x + columns, x.pad + x.src);
  vf32 pixels[6 * STRIP_PITCH];
  for (size_t r = 0; r < 6; r++) {
    vf32 *line = pixels + r * STRIP_PITCH;
    const size_t row = s.y + r - y.pad;
    size_t filled = 0;
    if (row < y.src && left < right) {
      for (; filled < left - s.x; filled++) {
        line[filled] = f_set(0);
      }
      rows_to_lanes(conv->src + (channel * y.src + row) * x.src + (left - x.pad), y.src * x.src,
                    conv->channels - channel, right - left, line + filled);
      filled += round_up(right - left, LANES);
    }
    for (; filled < columns; filled++) {
      line[filled] = f_set(0);
    }
  }
  for (size_t i = 0; i < columns; i++) {
    transform_inputs(pixels + i, STRIP_PITCH, pixels + i, STRIP_PITCH);
  }
  for (size_t r = 0; r < 6; r++) {
    for (size_t t = 0; t < s.tiles; t++) {
      transform_inputs(pixels + r * STRIP_PITCH + 4 * t, 1, to + 6 * r * pitch + t * step, pitch);
    }
  }
}

// Transforms a strip of a vector of filters back, into the destination.
static void finish_outputs(const winograd_plan *p, strip s, size_t filter, const vf32 *from) {
  const convolution *conv = p->conv;
  const size_t width = conv->x.dst, height = conv->y.dst, pitch = p->output_pitch;
  vf32 pixels[4 * STRIP_PITCH];
  for (size_t t = 0; t < s.tiles; t++, from += p->filter_vectors) {
    vf32 half[6 * 4];
    UNROLLED for (size_t y = 0; y < 6; y++) {
      transform_outputs(from + 6 * y * pitch, pitch, half + 4 * y, 1);
    }
    UNROLLED for (size_t x = 0; x < 4; x++) {
      transform_outputs(half + x, 4, pixels + 4 * t + x, STRIP_PITCH);
    }
  }
  for (size_t r = 0; r < smaller(4, height - s.y); r++) {
    lanes_to_rows(pixels + r * STRIP_PITCH, smaller(4 * s.tiles, width - s.x),
                  conv->dst + (filter * height + s.y + r) * width + s.x, height * width,
                  conv->filters - filter, conv->add);
  }
}

typedef struct {
  vf32 *inputs, *outputs, *weights;
  size_t *offsets;
} winograd_memory;

// Computes the points of tiles `first` up to `end`, for TILE_COLUMNS filters.
static void multiply_points(const winograd_plan *p, const winograd_memory *m, size_t first,
                            size_t end, size_t filter) {
  const size_t all = p->conv->channels;
  const size_t vectors = smaller(divide_up(p->conv->filters - filter, LANES), TILE_VECTORS);
  size_t set = filter / TILE_COLUMNS * divide_up(all, p->chunk);
  for (size_t channel = 0; channel < all; channel += p->chunk, set++) {
    const size_t channels = smaller(p->chunk, all - channel);
    vf32 *weights = m->weights + set % p->weight_sets * POINTS * p->weight_pitch;
    for (size_t v = 0; first == 0 && v < vectors; v++) {
      prepare_weights(p, filter + v * LANES, channel, channels, weights + v);
    }
    const product sum = {m->offsets, channels, p->channel_vectors * LANES,
                         p->filter_vectors * LANES, channel > 0};
    for (size_t i = 0; i < POINTS; i++) {
      multiply(&sum, (const float *)(m->inputs + i * p->input_pitch) + channel,
               (const float *)(weights + i * p->weight_pitch),
               (float *)(m->outputs + i * p->output_pitch), end - first, vectors * LANES);
    }
  }
}

static void convolve_block(const winograd_plan *p, const winograd_memory *m, size_t first,
                           size_t end) {
  strip s;
  for (size_t v = 0; v < p->channel_vectors; v++) {
    for (size_t tile = first; tile < end; tile += s.tiles) {
      s = strip_at(p, tile, end);
      prepare_inputs(p, s, v * LANES, m->inputs + (tile - first) * p->channel_vectors + v);
    }
  }
  for (size_t filter = 0; filter < p->conv->filters; filter += LANES) {
    const size_t v = filter / LANES % TILE_VECTORS;
    if (v == 0) {
      multiply_points(p, m, first, end, filter);
    }
    for (size_t tile = first; tile < end; tile += s.tiles) {
      s = strip_at(p, tile, end);
      finish_outputs(p, s, filter, m->outputs + (tile - first) * p->filter_vectors + v);
    }
  }
}

static void convolve_winograd(const winograd_plan *p, vf32 *scratch) {
  winograd_memory m = {.inputs = scratch, .outputs = scratch + POINTS * p->input_pitch};
  m.weights = m.outputs + POINTS * p->output_pitch;
  m.offsets = (size_t *)(m.weights + p->weight_sets * POINTS * p->weight_pitch);
  for (size_t c = 0; c < p->chunk; c++) {
    m.offsets[c] = c * p->filter_vectors * LANES;
  }
  for (size_t first = 0; first < p->tiles; first += p->block) {
    convolve_block(p, &m, first, smaller(first + p->block, p->tiles));
  }
}

#endif
