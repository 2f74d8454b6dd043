// Sizing a matrix in any format, and proving the size by encoding and decoding.
#include "study/coders/family.h"

void coder_put(coder_bits *region, uint64_t value, unsigned count) {
  for (unsigned i = 0; i < count; i++, region->at++) {
    if (region->at < region->size) {
      region->bytes[region->at / 8] |= (uint8_t)((value >> i & 1) << region->at % 8);
    }
  }
}

uint32_t coder_take(coder_bits *region, unsigned count) {
  uint32_t value = 0;
  for (unsigned i = 0; i < count; i++, region->at++) {
    if (region->at < region->size) {
      value |= (uint32_t)(region->bytes[region->at / 8] >> region->at % 8 & 1) << i;
    }
  }
  return value;
}

void coder_put_bytes(coder_bits *region, const void *bytes, size_t count) {
  if (region->at + 8 * count <= region->size) {
    memcpy(region->bytes + region->at / 8, bytes, count);
  }
  region->at += 8 * count;
}

int8_t *coder_pad(const weft_matrix *matrix, size_t subset_size) {
  const size_t columns = weft_round_up(matrix->columns, subset_size);
  int8_t *padded = weft_allocate(matrix->rows, columns);
  for (size_t row = 0; padded != NULL && row < matrix->rows; row++) {
    memcpy(padded + row * columns, matrix->deltas + row * matrix->columns, matrix->columns);
  }
  return padded;
}

static weft_status named(const weft_coder *coder, weft_status status, weft_error *error) {
  if (status != WEFT_OK) {
    weft_error_prefix(error, "scheme %s", coder->name);
  }
  return status;
}

weft_status weft_coder_size(const weft_coder *coder, const weft_matrix *matrix,
                            const weft_survey *survey, weft_size *size, weft_error *error) {
  coder_job job = {.coder = coder, .matrix = *matrix, .survey = survey, .error = error};
  WEFT_TRY(named(coder, coder->family->plan(&job), error));
  if (job.refused) {
    job.stream = (weft_descriptor){0};
    WEFT_TRY(coder_raw.plan(&job));
  }
  const size_t words = coder->kind == WEFT_CODER_BOUND ? 0 : weft_descriptor_words(&job.stream);
  *size = (weft_size){.held = !job.refused,
                      .regions = job.stream.region_count,
                      .scheme = job.stream.scheme,
                      .descriptor_bytes = (uint32_t)(4 * words),
                      .bytes = 4 * words + weft_region_bytes(&job.stream)};
  return WEFT_OK;
}

static void rewind_regions(coder_job *job, uint8_t *bytes) {
  for (unsigned r = 0; r < job->stream.region_count; r++) {
    job->regions[r].bytes = bytes + job->stream.regions[r].address;
    job->regions[r].size = UINT64_C(8) * job->stream.regions[r].bytes;
    job->regions[r].at = 0;
  }
}

static weft_status round_trip(coder_job *job, uint8_t *bytes, int8_t *decoded) {
  const int8_t *deltas = job->matrix.deltas;
  rewind_regions(job, bytes);
  WEFT_TRY(job->coder->family->write(job));
  for (unsigned r = 0; r < job->stream.region_count; r++) {
    const size_t written = weft_ceil_div(job->regions[r].at, 8);
    if (written != job->stream.regions[r].bytes) {
      return WEFT_FAIL(job->error, WEFT_ERR_MISMATCH, "region %u takes %zu bytes, not %u", r,
                       written, job->stream.regions[r].bytes);
    }
  }
  rewind_regions(job, bytes);
  job->matrix.deltas = NULL;
  job->survey = NULL;
  WEFT_TRY(job->coder->family->read(job, decoded));
  for (size_t i = 0; i < coder_count(job); i++) {
    if ((deltas[i] ^ decoded[i]) & ((1 << job->matrix.bits) - 1)) {
      return WEFT_FAIL(job->error, WEFT_ERR_MISMATCH, "delta %zu is %d, and decodes to %d", i,
                       deltas[i], decoded[i]);
    }
  }
  return WEFT_OK;
}

weft_status weft_coder_verify(const weft_coder *coder, const weft_matrix *matrix,
                              const weft_survey *survey, uint8_t **bytes, weft_error *error) {
  if (bytes != NULL) {
    *bytes = NULL;
  }
  if (coder->family->write == NULL) {
    return WEFT_OK;
  }
  coder_job job = {.coder = coder, .matrix = *matrix, .survey = survey, .error = error};
  WEFT_TRY(named(coder, coder->family->plan(&job), error));
  if (job.refused) {
    return WEFT_OK;
  }
  uint8_t *encoded = weft_allocate(weft_region_bytes(&job.stream), 1);
  int8_t *decoded = weft_allocate(coder_count(&job), 1);
  const weft_status status =
      encoded && decoded ? round_trip(&job, encoded, decoded) : WEFT_OUT_OF_MEMORY(error);
  free(decoded);
  if (bytes != NULL && status == WEFT_OK) {
    *bytes = encoded;
  } else {
    free(encoded);
  }
  return named(coder, status, error);
}
