// Formats that say where the non-zero deltas are: zero run-length, CSR, block CSR and 2:4.
#include "study/coders/family.h"

enum { VALUES, PLACES, POINTERS };
enum { RUN_BITS = 4, LONGEST_RUN = (1 << RUN_BITS) - 1 };

// 0 outside the matrix.
static uint8_t delta_at(const weft_matrix *matrix, size_t row, size_t column) {
  const bool inside = row < matrix->rows && column < matrix->columns;
  return inside ? (uint8_t)matrix->deltas[row * matrix->columns + column] : 0;
}

static void take_delta(coder_job *job, size_t row, size_t column, int8_t *deltas) {
  const int8_t delta = (int8_t)coder_take(&job->regions[VALUES], job->matrix.bits);
  if (row < job->matrix.rows && column < job->matrix.columns) {
    deltas[row * job->matrix.columns + column] = delta;
  }
}

// An entry is a count of zeros and the delta after them, which is 0 too in a longer run.
static weft_status plan_runs(coder_job *job) {
  const uint64_t entries = coder_nonzeros(job) + job->survey->long_runs;
  coder_add_parameter(job, entries);
  weft_append_region(&job->stream, entries * (RUN_BITS + job->matrix.bits));
  return WEFT_OK;
}

static weft_status write_runs(coder_job *job) {
  size_t end = coder_count(job);
  while (end > 0 && job->matrix.deltas[end - 1] == 0) {
    end--;
  }
  unsigned run = 0;
  for (size_t i = 0; i < end; i++) {
    if (job->matrix.deltas[i] == 0 && run < LONGEST_RUN) {
      run++;
      continue;
    }
    coder_put(&job->regions[VALUES], run, RUN_BITS);
    coder_put(&job->regions[VALUES], (uint8_t)job->matrix.deltas[i], job->matrix.bits);
    run = 0;
  }
  return WEFT_OK;
}

static weft_status read_runs(coder_job *job, int8_t *deltas) {
  for (size_t entry = 0, i = 0; entry < job->stream.parameters[0]; entry++, i++) {
    i += coder_take(&job->regions[VALUES], RUN_BITS);
    take_delta(job, i / job->matrix.columns, i % job->matrix.columns, deltas);
  }
  return WEFT_OK;
}

const struct weft_coder_family coder_run_length = {plan_runs, write_runs, read_runs};

typedef struct {
  size_t height, width;  // of a block
  size_t down, across;   // blocks in the matrix
} block_grid;

static block_grid grid_of(const coder_job *job) {
  static const size_t SHAPES[][2] = {
      [CODER_BLOCK_1X1] = {1, 1}, [CODER_BLOCK_1X8] = {1, 8}, [CODER_BLOCK_4X4] = {4, 4}};
  const size_t *shape = SHAPES[job->coder->setting];
  return (block_grid){shape[0], shape[1], weft_ceil_div(job->matrix.rows, shape[0]),
                      weft_ceil_div(job->matrix.columns, shape[1])};
}

// A pointer says where a row of blocks ends. Indices and pointers have as few bits as will do.
static weft_status plan_csr(coder_job *job) {
  const block_grid grid = grid_of(job);
  const uint64_t busy[] = {
      [CODER_BLOCK_1X1] = coder_nonzeros(job),
      [CODER_BLOCK_1X8] = grid.down * grid.across - job->survey->of_body_size[1][0],
      [CODER_BLOCK_4X4] = job->survey->busy_squares};
  const uint64_t blocks = busy[job->coder->setting];
  coder_add_parameter(job, blocks);
  weft_append_region(&job->stream, blocks * grid.height * grid.width * job->matrix.bits);
  weft_append_region(&job->stream, blocks * coder_index_bits(grid.across));
  weft_append_region(&job->stream, (uint64_t)grid.down * coder_index_bits(blocks + 1));
  return WEFT_OK;
}

static bool put_block(coder_job *job, const block_grid *grid, size_t y, size_t x) {
  uint8_t block[16];
  const size_t size = grid->height * grid->width;
  unsigned any = 0;
  for (size_t i = 0; i < size; i++) {
    block[i] = delta_at(&job->matrix, y * grid->height + i / grid->width,
                        x * grid->width + i % grid->width);
    any |= block[i];
  }
  for (size_t i = 0; any != 0 && i < size; i++) {
    coder_put(&job->regions[VALUES], block[i], job->matrix.bits);
  }
  return any != 0;
}

static weft_status write_csr(coder_job *job) {
  const block_grid grid = grid_of(job);
  uint64_t blocks = 0;
  for (size_t y = 0; y < grid.down; y++) {
    for (size_t x = 0; x < grid.across; x++) {
      if (put_block(job, &grid, y, x)) {
        coder_put(&job->regions[PLACES], x, coder_index_bits(grid.across));
        blocks++;
      }
    }
    coder_put(&job->regions[POINTERS], blocks, coder_index_bits(job->stream.parameters[0] + 1));
  }
  return WEFT_OK;
}

static weft_status read_csr(coder_job *job, int8_t *deltas) {
  const block_grid grid = grid_of(job);
  const unsigned pointer_bits = coder_index_bits(job->stream.parameters[0] + 1);
  for (size_t y = 0, block = 0; y < grid.down; y++) {
    for (const size_t end = coder_take(&job->regions[POINTERS], pointer_bits); block < end;
         block++) {
      const size_t x = coder_take(&job->regions[PLACES], coder_index_bits(grid.across));
      for (size_t i = 0; i < grid.height * grid.width; i++) {
        take_delta(job, y * grid.height + i / grid.width, x * grid.width + i % grid.width, deltas);
      }
    }
  }
  return WEFT_OK;
}

const struct weft_coder_family coder_csr = {plan_csr, write_csr, read_csr};

static weft_status plan_pairs(coder_job *job) {
  const uint64_t kept = 2 * job->matrix.rows * weft_ceil_div(job->matrix.columns, 4);
  job->refused = job->survey->crowded_quads > 0;
  weft_append_region(&job->stream, kept * job->matrix.bits);
  weft_append_region(&job->stream, kept * 2);
  return WEFT_OK;
}

static weft_status write_pairs(coder_job *job) {
  for (size_t row = 0; row < job->matrix.rows; row++) {
    for (size_t left = 0; left < job->matrix.columns; left += 4) {
      for (unsigned place = 0, missing = 2; missing > 0; place++) {
        const uint8_t delta = delta_at(&job->matrix, row, left + place);
        if (delta != 0 || place + missing == 4) {
          coder_put(&job->regions[VALUES], delta, job->matrix.bits);
          coder_put(&job->regions[PLACES], place, 2);
          missing--;
        }
      }
    }
  }
  return WEFT_OK;
}

static weft_status read_pairs(coder_job *job, int8_t *deltas) {
  for (size_t row = 0; row < job->matrix.rows; row++) {
    for (size_t kept = 0; kept < 2 * weft_ceil_div(job->matrix.columns, 4); kept++) {
      take_delta(job, row, kept / 2 * 4 + coder_take(&job->regions[PLACES], 2), deltas);
    }
  }
  return WEFT_OK;
}

const struct weft_coder_family coder_two_of_four = {plan_pairs, write_pairs, read_pairs};
