// Copies bands of a convolution's input to scratch memory, so that its kernel meets no edges.
//
// Everything here writes whole vectors, in rising order: what spills over is overwritten next.
#include "body/body.h"

INLINE dot_element *fill(dot_element *to, size_t count, vu8 value) {
  for (size_t i = 0; i < count; i += VECTOR_BYTES) {
    v_store_elements(to + i, value);
  }
  return to + count;
}

// `end` is the end of the input, which no read passes.
INLINE dot_element *copy(dot_element *to, const uint8_t *from, size_t count, const uint8_t *end,
                         vu8 flip) {
  if ((size_t)(end - from) >= count + VECTOR_BYTES) {
    for (size_t i = 0; i < count; i += VECTOR_BYTES) {
      v_store_elements(to + i, v_load(from + i) ^ flip);
    }
  } else {
    for (size_t i = 0; i < count; i += VECTOR_BYTES) {
      v_store_elements(to + i, v_load_part(from + i, min_size(VECTOR_BYTES, count - i)) ^ flip);
    }
  }
  return to + count;
}

// How many pixels of a run lie left of input column `x`.
static size_t pixels_before(const weft_staging *staging, size_t phase, ptrdiff_t x) {
  const ptrdiff_t distance = x + staging->left - (ptrdiff_t)phase;
  return distance <= 0 ? 0
                       : min_size(((size_t)distance + staging->phases - 1) / staging->phases,
                                  staging->columns);
}

static void stage_run(const weft_staging *staging, const uint8_t *row, const uint8_t *end,
                      size_t phase, dot_element *to) {
  const size_t channels = staging->channels, copies = staging->copies, phases = staging->phases;
  const size_t first = pixels_before(staging, phase, 0),
               last = pixels_before(staging, phase, staging->width);
  const vu8 flip = v_bytes(staging->flip), padding = v_bytes(staging->padding);
  size_t at = (first * phases + phase - (size_t)staging->left) * channels;
  to = fill(to, first * channels * copies, padding);
  if (copies == 1 && phases == 1 && first < last) {
    to = copy(to, row + at, (last - first) * channels, end, flip);
  } else if (copies == 1) {
    for (size_t pixel = first; pixel < last; pixel++, at += phases * channels) {
      to = copy(to, row + at, channels, end, flip);
    }
  } else {
    for (size_t pixel = first; pixel < last; pixel++, at += phases * channels) {
      for (size_t channel = 0; channel < channels; channel++) {
        to = fill(to, copies, v_bytes(row[at + channel]) ^ flip);
      }
    }
  }
  fill(to, (staging->columns - last) * channels * copies, padding);
}

// Stages what `rows` output rows from `first_row` read of one image.
static void stage_band(const weft_staging *staging, const uint8_t *image, const uint8_t *end,
                       size_t first_row, size_t rows, dot_element *staged) {
  const size_t row_bytes = (size_t)staging->width * staging->channels;
  if (staging->verbatim) {
    copy(staged, image + first_row * row_bytes, rows * row_bytes, end, v_bytes(staging->flip));
    return;
  }
  const size_t run_elements = staging->columns * staging->channels * staging->copies;
  for (size_t i = 0; i < (rows - 1) * staging->stride + staging->extent; i++) {
    const ptrdiff_t y = (ptrdiff_t)(first_row * staging->stride + i) - staging->top;
    dot_element *to = staged + i * staging->pitch;
    if (y < 0 || y >= staging->height) {
      fill(to, staging->pitch, v_bytes(staging->padding));
      continue;
    }
    for (size_t phase = 0; phase < staging->phases; phase++) {
      stage_run(staging, image + (size_t)y * row_bytes, end, phase, to + phase * run_elements);
    }
  }
}

void TIER(run_bands)(const weft_conv_plan *conv, band_kernel *kernel, const uint8_t *input,
                     uint8_t *output, dot_element *staged) {
  const weft_staging *staging = &conv->staging;
  const size_t image_bytes = (size_t)(staging->height * staging->width) * staging->channels;
  const uint8_t *end = input + conv->batch * image_bytes;
  for (size_t image = 0; image < conv->batch; image++) {
    for (size_t row = 0; row < conv->out_height; row += conv->band_rows) {
      const size_t rows = min_size(conv->band_rows, conv->out_height - row);
      stage_band(staging, input + image * image_bytes, end, row, rows, staged);
      kernel(conv, staged, rows,
             output + (image * conv->out_height + row) * conv->out_width * conv->out_channels);
    }
  }
}
