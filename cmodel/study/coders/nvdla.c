// NVDLA's compressed int8 weights for direct convolution, after its manual's "In-memory data
// formats". It has no narrower weights. A depthwise filter is taken as a kernel of one channel.
#include "study/coders/family.h"

enum { GROUP_KERNELS = 32, CUBE_CHANNELS = 64, SURFACE_BITS = 8 * 128, GROUP_SIZE_BITS = 32 };
enum { WEIGHTS, MASK, GROUP_SIZES, SURFACES };

typedef struct {
  size_t kernels, taps, channels;
  size_t kernel_step, tap_step;
} kernel_layout;

static kernel_layout layout_of(const weft_matrix *matrix) {
  if (matrix->taps == 0) {
    return (kernel_layout){matrix->columns, matrix->rows, 1, 1, matrix->columns};
  }
  const size_t channels = matrix->columns / matrix->taps;
  return (kernel_layout){matrix->rows, matrix->taps, channels, matrix->columns, channels};
}

static weft_status plan(coder_job *job) {
  const size_t groups = weft_ceil_div(layout_of(&job->matrix).kernels, GROUP_KERNELS);
  weft_append_region(&job->stream, weft_round_up(8 * coder_nonzeros(job), SURFACE_BITS));
  weft_append_region(&job->stream, weft_round_up(coder_count(job), SURFACE_BITS));
  weft_append_region(&job->stream, weft_round_up(groups * GROUP_SIZE_BITS, SURFACE_BITS));
  return WEFT_OK;
}

// Reads into `out`, or writes if that is NULL.
static void move_cube(coder_job *job, size_t first, size_t count, int8_t *out) {
  for (size_t i = first; i < first + count; i++) {
    if (out != NULL) {
      out[i] = (int8_t)coder_take(&job->regions[WEIGHTS], 8 * coder_take(&job->regions[MASK], 1));
    } else {
      const uint8_t delta = (uint8_t)job->matrix.deltas[i];
      coder_put(&job->regions[MASK], delta != 0, 1);
      coder_put(&job->regions[WEIGHTS], delta, delta != 0 ? 8 : 0);
    }
  }
}

// Returns the group's bytes. The channels of a cube change fastest, then kernels, taps and cubes.
static uint64_t move_group(coder_job *job, size_t first_kernel, int8_t *out) {
  const kernel_layout layout = layout_of(&job->matrix);
  const size_t end = weft_min_size(first_kernel + GROUP_KERNELS, layout.kernels);
  const uint64_t start = job->regions[WEIGHTS].at;
  for (size_t channel = 0; channel < layout.channels; channel += CUBE_CHANNELS) {
    for (size_t tap = 0; tap < layout.taps; tap++) {
      for (size_t kernel = first_kernel; kernel < end; kernel++) {
        move_cube(job, kernel * layout.kernel_step + tap * layout.tap_step + channel,
                  weft_min_size(CUBE_CHANNELS, layout.channels - channel), out);
      }
    }
  }
  return (job->regions[WEIGHTS].at - start) / 8;
}

static weft_status write(coder_job *job) {
  for (size_t kernel = 0; kernel < layout_of(&job->matrix).kernels; kernel += GROUP_KERNELS) {
    coder_put(&job->regions[GROUP_SIZES], move_group(job, kernel, NULL), GROUP_SIZE_BITS);
  }
  for (int surface = 0; surface < SURFACES; surface++) {
    job->regions[surface].at = weft_round_up(job->regions[surface].at, SURFACE_BITS);
  }
  return WEFT_OK;
}

static weft_status read(coder_job *job, int8_t *deltas) {
  for (size_t kernel = 0; kernel < layout_of(&job->matrix).kernels; kernel += GROUP_KERNELS) {
    if (move_group(job, kernel, deltas) !=
        coder_take(&job->regions[GROUP_SIZES], GROUP_SIZE_BITS)) {
      return WEFT_FAIL(job->error, WEFT_ERR_MISMATCH, "the group of kernel %zu has a wrong size",
                       kernel);
    }
  }
  return WEFT_OK;
}

const struct weft_coder_family coder_nvdla = {plan, write, read};
