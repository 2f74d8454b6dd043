// What each kind of format implements.
#ifndef WEFT_STUDY_CODERS_FAMILY_H
#define WEFT_STUDY_CODERS_FAMILY_H

#include "encoder/scheme.h"
#include "graph/memory.h"
#include "weft/coders.h"

// A region as a string of bits. Past its end writes are lost and reads give 0, but `at` goes on.
typedef struct {
  uint8_t *bytes;
  uint64_t size, at;  // in bits
} coder_bits;

void coder_put(coder_bits *region, uint64_t value, unsigned count);
uint32_t coder_take(coder_bits *region, unsigned count);
void coder_put_bytes(coder_bits *region, const void *bytes, size_t count);

typedef struct {
  const weft_coder *coder;
  weft_matrix matrix;         // a reader gets no deltas
  const weft_survey *survey;  // nor this
  weft_descriptor stream;
  bool refused;  // the format cannot hold the matrix
  coder_bits regions[WEFT_MAX_REGIONS];
  weft_error *error;
} coder_job;

struct weft_coder_family {
  // Sets the stream's regions and parameters, or `refused`.
  weft_status (*plan)(coder_job *job);
  // Both NULL for a bound, and where `plan` has done their work. `deltas` starts as zeros.
  weft_status (*write)(coder_job *job);
  weft_status (*read)(coder_job *job, int8_t *deltas);
};

extern const struct weft_coder_family coder_raw, coder_palette, coder_huffman, coder_entropy,
    coder_stream, coder_nvdla, coder_run_length, coder_csr, coder_two_of_four, coder_lz4,
    coder_zstd;

// The settings of coder_csr.
enum { CODER_BLOCK_1X1, CODER_BLOCK_1X8, CODER_BLOCK_4X4 };

// Fails if the list is full, or the name is taken or is that of a built-in format.
weft_status coder_add_users(weft_coders *coders, const weft_coder *coder, weft_error *error);

// A copy of the matrix with each row padded to whole subsets, or NULL.
int8_t *coder_pad(const weft_matrix *matrix, size_t subset_size);

static inline size_t coder_count(const coder_job *job) {
  return job->matrix.rows * job->matrix.columns;
}

static inline uint64_t coder_nonzeros(const coder_job *job) {
  return coder_count(job) - job->survey->of_code[0];
}

// The bits that tell `count` things apart.
static inline unsigned coder_index_bits(uint64_t count) {
  return count > 1 ? 64 - (unsigned)__builtin_clzll(count - 1) : 0;
}

static inline void coder_add_parameter(coder_job *job, uint64_t value) {
  job->stream.parameters[job->stream.parameter_count++] = (uint32_t)value;
}

static inline int8_t coder_delta_of_code(unsigned code) {
  return (int8_t)(code >> 1 ^ -(code & 1));
}

#endif
