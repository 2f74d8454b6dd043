// A checkpoint is a header and the parameters' state, in this machine's byte order. It serves one
// run of one build, and is no stored format.
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "shrink/tune/parameters.h"
#include "weft/file.h"

#define MAGIC "weft-tune " WEFT_VERSION

typedef struct {
  char magic[32];
  uint32_t run, epochs_done, checksum;
} header;

static size_t state_bytes(const weft_parameters *parameters) {
  return WEFT_STATE_ARRAYS * parameters->count * sizeof(float);
}

static uint32_t add(uint32_t sum, const void *bytes, size_t count) {
  return (uint32_t)crc32_z(sum, bytes, count);
}

uint32_t weft_checkpoint_run(const weft_parameters *parameters, const weft_graph *teacher,
                             const weft_graph *student, const weft_samples *samples,
                             const weft_tuning *tuning) {
  const double settings[] = {tuning->epochs,   tuning->batch,      tuning->rate,
                             tuning->sparsity, tuning->group.rows, tuning->group.columns,
                             tuning->by_macs};
  uint32_t sum = add(0, settings, sizeof settings);
  sum = add(sum, &tuning->seed, sizeof tuning->seed);
  sum = add(sum, parameters->values, state_bytes(parameters));
  sum = add(sum, samples->rows, samples->count * sizeof *samples->rows);
  for (size_t i = 0; teacher != NULL && i < teacher->weights_count; i++) {
    sum = add(sum, teacher->weights[i].values, weft_weights_count(&teacher->weights[i]));
  }
  for (size_t i = 0; i < student->input_count + (samples->labels != NULL); i++) {
    const weft_array *array = i < student->input_count ? &samples->inputs[i] : samples->labels;
    sum = add(sum, array->data, weft_shape_elements(&array->shape) * weft_dtype_size(array->type));
  }
  return sum;
}

weft_status weft_checkpoint_save(const char *path, uint32_t run, uint32_t epochs_done,
                                 const weft_parameters *parameters, weft_error *error) {
  const header head = {MAGIC, run, epochs_done,
                       add(epochs_done, parameters->values, state_bytes(parameters))};
  weft_output output;
  WEFT_TRY(weft_output_open(path, &output, error));
  fwrite(&head, sizeof head, 1, output.stream);
  fwrite(parameters->values, 1, state_bytes(parameters), output.stream);
  return weft_output_commit(&output, error);
}

// NULL if the file will do.
static const char *fault_of(weft_file file, uint32_t run, size_t bytes, header *head) {
  if (file.size < sizeof *head || memcmp(file.bytes, MAGIC, sizeof MAGIC) != 0) {
    return "is no checkpoint of this weft";
  }
  memcpy(head, file.bytes, sizeof *head);
  if (head->run != run) {
    return "is the checkpoint of a run with another model, other data or other options";
  }
  const bool whole = file.size == sizeof *head + bytes &&
                     head->checksum == add(head->epochs_done, file.bytes + sizeof *head, bytes);
  return whole ? NULL : "is damaged";
}

weft_status weft_checkpoint_load(const char *path, uint32_t run, uint32_t *epochs_done,
                                 weft_parameters *parameters, weft_error *error) {
  if (access(path, F_OK) != 0) {
    return WEFT_OK;
  }
  weft_file file;
  WEFT_TRY(weft_file_map(path, &file, error));
  header head = {0};
  const char *fault = fault_of(file, run, state_bytes(parameters), &head);
  if (fault == NULL) {
    memcpy(parameters->values, file.bytes + sizeof head, state_bytes(parameters));
    *epochs_done = head.epochs_done;
  }
  weft_file_unmap(&file);
  return fault == NULL
             ? WEFT_OK
             : WEFT_FAIL(error, WEFT_ERR_FORMAT, "%s %s: remove it or name another", path, fault);
}
