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

// With `overread`, whole vectors may be read.
INLINE dot_element *copy(bool overread, dot_element *to, const uint8_t *from, size_t count,
                         vu8 flip) {
  size_t i = 0;
  for (; i + VECTOR_BYTES < count; i += VECTOR_BYTES) {
    v_store_elements(to + i, v_load(from + i) ^ flip);
  }
  v_store_elements(to + i, v_load_part(from + i, overread ? VECTOR_BYTES : count - i) ^ flip);
  return to + count;
}

INLINE dot_element *copy_pixels(bool overread, const weft_staging *staging, dot_element *to,
                                const uint8_t *from, size_t pixels) {
  const size_t channels = staging->channels, step = staging->phases * channels;
  const vu8 flip = v_bytes(staging->flip);
  if (staging->copies > 1) {
    for (size_t pixel = 0; pixel < pixels; pixel++) {
      for (size_t channel = 0; channel < channels; channel++) {
        to = fill(to, staging->copies, v_bytes(from[pixel * step + channel]) ^ flip);
      }
    }
  } else if (staging->phases == 1) {
    to = copy(overread, to, from, pixels * channels, flip);
  } else {
    for (size_t pixel = 0; pixel < pixels; pixel++) {
      to = copy(overread, to, from + pixel * step, channels, flip);
    }
  }
  return to;
}

INLINE void stage_row(bool overread, const weft_staging *staging, const uint8_t *row,
                      dot_element *to) {
  const vu8 padding = v_bytes(staging->padding);
  for (size_t phase = 0; phase < staging->phases; phase++) {
    const weft_run run = staging->runs[phase];
    to = fill(to, run.before, padding);
    to = copy_pixels(overread, staging, to, row + run.source, run.pixels);
    to = fill(to, run.after, padding);
  }
}

// Stages what `rows` output rows from `first_row` read of one image. No read passes `end`.
static void stage_band(const weft_staging *plan, const uint8_t *image, const uint8_t *end,
                       size_t first_row, size_t rows, dot_element *staged) {
  const weft_staging staging = *plan;  // which the stores then cannot alias
  const size_t row_bytes = staging.width * staging.channels;
  if (staging.verbatim) {
    copy(false, staged, image + first_row * row_bytes, rows * row_bytes, v_bytes(staging.flip));
    return;
  }
  for (size_t i = 0; i < (rows - 1) * staging.stride + staging.extent;
       i++, staged += staging.pitch) {
    const size_t y = first_row * staging.stride + i - (size_t)staging.top;
    if (y >= staging.height) {  // rows above the image have wrapped around
      fill(staged, staging.pitch, v_bytes(staging.padding));
    } else if ((y + 1) * row_bytes + VECTOR_BYTES <= (size_t)(end - image)) {
      stage_row(true, &staging, image + y * row_bytes, staged);
    } else {
      stage_row(false, &staging, image + y * row_bytes, staged);
    }
  }
}

// Sharing rows keeps each thread on the outputs that it made in the layer before. Sharing blocks
// reads each weight once, which counts for more when the pixels are few.
static bool shares_blocks(const weft_conv_plan *conv, size_t workers) {
  const size_t rows = conv->batch * conv->out_height;
  return rows < 4 * workers ? conv->block_count > rows
                            : rows * conv->out_width <= 64 && conv->block_count >= 4 * workers;
}

void TIER(run_bands)(const weft_conv_plan *conv, band_kernel *kernel, const uint8_t *input,
                     uint8_t *output, weft_worker worker) {
  const weft_staging *staging = &conv->staging;
  const size_t image_bytes = staging->height * staging->width * staging->channels;
  const size_t height = conv->out_height;
  weft_range rows = {0, conv->batch * height}, blocks = {0, conv->block_count};
  if (shares_blocks(conv, worker.count)) {
    blocks = weft_share(worker, blocks.end, 1);
  } else {
    rows = weft_share(worker, rows.end, 1);
  }
  for (size_t at = rows.first; at < rows.end;) {
    const size_t row = at % height;
    const size_t count = min_size(conv->band_rows, min_size(height - row, rows.end - at));
    stage_band(staging, input + at / height * image_bytes, input + conv->batch * image_bytes, row,
               count, worker.scratch);
    kernel(conv, blocks, worker.scratch, (weft_range){row, row + count},
           output + at * conv->out_width * conv->out_channels);
    at += count;
  }
}
