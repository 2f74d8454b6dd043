// Reading a user's masks.
#include "graph/memory.h"
#include "shrink/rewrite/stored.h"
#include "weft/change.h"

static const char SUFFIX[] = "_mask";  // as in torch.nn.utils.prune

typedef struct {
  stored_model model;
  weft_source file;
  bool *used;  // for each of its entries
  const weft_graph *graph;
  uint8_t **masks;
  weft_error *error;
} reading;

static const source_entry *find_mask(const reading *job, const char *name) {
  const struct weft_source_state *state = job->file.state;
  name = *name != '\0' ? name : "weight";
  const size_t length = strlen(name);
  const source_entry *found = NULL;
  for (size_t i = 0; i < state->entry_count; i++) {
    const char *other = state->entries[i].name;
    if (strncmp(other, name, length) == 0 &&
        (strcmp(other + length, SUFFIX) == 0 || (other[length] == '\0' && found == NULL))) {
      found = &state->entries[i];
      job->used[i] = true;
    }
  }
  return found;
}

// Any type will do. A float's sign does not count, as 0 times a negative weight is -0.
static bool is_set(const source_entry *mask, size_t width, size_t place) {
  const uint8_t *bytes = mask->data.bytes + place * width;
  uint8_t any = bytes[width - 1] & (strchr(mask->type, 'F') != NULL ? 0x7F : 0xFF);
  for (size_t i = 0; i + 1 < width; i++) {
    any |= bytes[i];
  }
  return any != 0;
}

// The graph's weights for one group of the file's tensor. Every call moves `layer` on.
static size_t next_weights(const reading *job, const layer_edit *edit, size_t *layer) {
  if (edit->layer == NULL) {
    return (size_t)(edit->old - job->graph->weights);
  }
  while (!weft_layer_has_filters(&job->graph->layers[*layer])) {
    ++*layer;
  }
  return job->graph->layers[(*layer)++].weights;
}

static weft_status read_mask(const reading *job, const layer_edit *edit) {
  const source_entry *mask = find_mask(job, edit->old->name);
  if (mask == NULL) {
    return WEFT_OK;
  }
  const source_matrix *matrix = stored_matrix(&job->model, edit);
  const weft_shape shape = stored_shape(matrix, edit);
  const size_t count = weft_weights_count(edit->old), width = mask->data.size / count;
  if (!weft_shape_equal(&mask->shape, &shape) || width == 0) {
    return WEFT_FAIL(job->error, WEFT_ERR_FORMAT, "mask '%.200s' is %s, but its weights are %s",
                     mask->name, weft_shape_format(&mask->shape).text,
                     weft_shape_format(&shape).text);
  }
  for (size_t first = 0, layer = edit->first; first < count;) {
    const size_t index = next_weights(job, edit, &layer);
    const size_t size = weft_weights_count(&job->graph->weights[index]);
    free(job->masks[index]);
    uint8_t *bytes = job->masks[index] = malloc(size);
    if (bytes == NULL) {
      return WEFT_OUT_OF_MEMORY(job->error);
    }
    for (size_t i = 0; i < size; i++) {
      bytes[i] = is_set(mask, width, stored_place(matrix, first++));
    }
  }
  return WEFT_OK;
}

// A checkpoint has other tensors too, but what is plainly a mask must not be passed over.
static weft_status check_used(const reading *job) {
  const struct weft_source_state *state = job->file.state;
  bool any = false;
  for (size_t i = 0; i < state->entry_count; i++) {
    const source_entry *entry = &state->entries[i];
    const char *suffix = strrchr(entry->name, '_');
    const bool mask = strcmp(entry->type, "BOOL") == 0 || (suffix && strcmp(suffix, SUFFIX) == 0);
    if (mask && !job->used[i]) {
      return WEFT_FAIL(job->error, WEFT_ERR_FORMAT, "the model has no weights for mask '%.200s'",
                       entry->name);
    }
    any |= job->used[i];
  }
  return any ? WEFT_OK
             : WEFT_FAIL(job->error, WEFT_ERR_FORMAT,
                         "no tensor is named after any of the model's weights, such as '%.200s'",
                         job->model.source.tensors[0].name);
}

static weft_status read_file(reading *job, weft_file file) {
  WEFT_TRY(source_keep_file(&job->file, file, job->error));
  WEFT_TRY(source_list_safetensors(&job->file, file, job->error));
  job->used = weft_arena_allocate(&job->model.job.arena, job->file.state->entry_count, 1);
  if (job->used == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  for (size_t i = 0; i < job->model.job.count; i++) {
    WEFT_TRY(read_mask(job, &job->model.job.edits[i]));
  }
  return check_used(job);
}

static weft_status read_masks(reading *job, const char *mask_path, const char *model_path) {
  WEFT_TRY(stored_open(model_path, job->graph, NULL, &job->model, job->error));
  job->masks = (uint8_t **)weft_allocate(job->graph->weights_count, sizeof *job->masks);
  job->file.state = weft_allocate(1, sizeof *job->file.state);
  if (job->masks == NULL || job->file.state == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  weft_file file;
  WEFT_TRY(weft_file_map(mask_path, &file, job->error));
  const weft_status status = read_file(job, file);
  if (status != WEFT_OK) {
    weft_error_prefix(job->error, "%s", mask_path);
  }
  return status;
}

weft_status weft_read_masks(const char *mask_path, const char *model_path, const weft_graph *graph,
                            uint8_t ***masks, weft_error *error) {
  reading job = {.graph = graph, .error = error};
  const weft_status status = read_masks(&job, mask_path, model_path);
  stored_close(&job.model);
  weft_source_close(&job.file);
  if (status != WEFT_OK) {
    weft_masks_free(job.masks, graph->weights_count);
  }
  *masks = status == WEFT_OK ? job.masks : NULL;
  return status;
}
