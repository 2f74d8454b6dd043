// weft's own streams, described from the survey as the encoder would describe them.
#include "encoder/class_plan.h"
#include "study/coders/family.h"
#include "weft/host.h"

static void describe_header_body(const coder_job *job, weft_descriptor *stream) {
  const weft_codec *codec = &job->coder->codec;
  const uint32_t *of_size = job->survey->of_body_size[weft_subset_index(codec->subset_size)];
  unsigned omitted = codec->header_bits == 3;
  uint64_t planes = 0;
  for (unsigned size = 1; size < WEFT_BODY_SIZES; size++) {
    planes += (uint64_t)size * of_size[size];
    omitted = omitted > 0 && size < 8 && of_size[size] < of_size[omitted] ? size : omitted;
  }
  stream->options = weft_header_body_options(codec->header_bits, omitted);
  weft_append_region(stream, (uint64_t)stream->subsets * codec->header_bits);
  weft_append_region(stream, (planes + (omitted > 0 ? of_size[omitted] : 0)) * codec->subset_size);
}

static void describe_class_offset(const coder_job *job, weft_descriptor *stream) {
  weft_census census = {0};
  memcpy(census.of_code, job->survey->of_code, sizeof census.of_code);
  census.of_code[0] += (uint32_t)(weft_descriptor_positions(stream) - coder_count(job));
  memcpy(census.in_empty_groups + WEFT_LEAST_GROUP_LOG2,
         job->survey->in_empty_groups[weft_subset_index(job->coder->codec.subset_size)],
         sizeof *job->survey->in_empty_groups);
  weft_class_search search;
  weft_search_classes(census.of_code, &search);
  weft_plan_classes(&census, &search, stream);
}

static weft_status plan(coder_job *job) {
  const weft_codec *codec = &job->coder->codec;
  const size_t subsets = job->matrix.rows * weft_ceil_div(job->matrix.columns, codec->subset_size);
  for (unsigned scheme = 0; scheme < WEFT_SCHEME_COUNT; scheme++) {
    if ((codec->schemes & WEFT_SCHEME_BIT(scheme)) == 0) {
      continue;
    }
    weft_descriptor stream = {.version = WEFT_STREAM_VERSION,
                              .scheme = (uint8_t)scheme,
                              .subset_log2 = (uint8_t)coder_index_bits(codec->subset_size),
                              .subsets = (uint32_t)subsets};
    if (scheme == WEFT_SCHEME_HEADER_BODY) {
      describe_header_body(job, &stream);
    } else if (scheme == WEFT_SCHEME_CLASS_OFFSET) {
      describe_class_offset(job, &stream);
    } else {
      weft_append_region(&stream, UINT64_C(8) * weft_descriptor_positions(&stream));
    }
    if (job->stream.subsets == 0 || weft_stream_bytes(&stream) < weft_stream_bytes(&job->stream)) {
      job->stream = stream;
    }
  }
  return WEFT_OK;
}

static weft_status write(coder_job *job) {
  const size_t positions = weft_descriptor_positions(&job->stream);
  int8_t *padded = coder_pad(&job->matrix, job->coder->codec.subset_size);
  uint8_t *out = weft_allocate(weft_encode_bound(positions), 1);
  const bool allocated = padded != NULL && out != NULL;
  weft_descriptor made = {0};
  if (allocated) {
    weft_host_encode(&job->coder->codec, padded, positions, out, &made);
  }
  for (unsigned r = 0; r < made.region_count; r++) {
    coder_put_bytes(&job->regions[r], out + made.regions[r].address, made.regions[r].bytes);
  }
  free(padded);
  free(out);
  return allocated ? WEFT_OK : WEFT_OUT_OF_MEMORY(job->error);
}

static weft_status read(coder_job *job, int8_t *deltas) {
  const size_t positions = weft_descriptor_positions(&job->stream);
  int8_t *padded = weft_allocate(positions, 1);
  if (padded == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  const weft_memory memory = {job->regions[0].bytes, weft_region_bytes(&job->stream), 0};
  const weft_stream_status status = weft_host_decode(&job->stream, memory, padded);
  const weft_matrix *matrix = &job->matrix;
  for (size_t row = 0; row < matrix->rows; row++) {
    memcpy(deltas + row * matrix->columns, padded + row * (positions / matrix->rows),
           matrix->columns);
  }
  free(padded);
  return status == WEFT_STREAM_OK
             ? WEFT_OK
             : WEFT_FAIL(job->error, WEFT_ERR_MISMATCH, "the stream ends with status %s",
                         weft_stream_status_name(status));
}

const struct weft_coder_family coder_stream = {plan, write, read};
