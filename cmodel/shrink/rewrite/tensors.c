#include "shrink/rewrite/tensors.h"

#include <float.h>
#include <jansson.h>
#include <math.h>

#include "datapath/elements.h"
#include "formats/source/named.h"
#include "graph/memory.h"
#include "shrink/rewrite/stored.h"

typedef enum { MASK, REALS, INTEGERS, SCALES, ZERO_POINTS, COPY } content;

// A tensor to be written.
typedef struct {
  content holds;
  const layer_edit *edit;
  const source_matrix *matrix;
  json_t *entry;   // in the header
  weft_file data;  // its size, and a copy's bytes
} item;

typedef struct {
  stored_model model;
  content holds;
  bool like_input;  // the input is safetensors, whose other tensors go along
  json_t *header;
  item *items;
  size_t count;
  weft_error *error;
} exporting;

// Takes over `dims`.
static weft_status add_item(exporting *job, const char *name, const char *type, json_t *dims,
                            item added) {
  added.entry = json_pack("{s:s, s:o}", "dtype", type, "shape", dims);
  if (name == NULL || added.entry == NULL) {
    json_decref(added.entry);
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  const bool repeated = json_object_get(job->header, name) != NULL;
  if (json_object_set_new(job->header, name, added.entry) != 0 || repeated) {
    return WEFT_FAIL(job->error, WEFT_ERR_UNSUPPORTED,
                     "%s: safetensors cannot hold tensor '%.200s', as its name is %s",
                     job->model.job.path, name, repeated ? "repeated" : "not UTF-8");
  }
  job->items[job->count++] = added;
  return WEFT_OK;
}

static weft_status add_part(exporting *job, item part, weft_shape shape) {
  static const char *const SUFFIXES[COPY] = {[SCALES] = "_scale", [ZERO_POINTS] = "_zero_point"};
  const weft_weights *weights = &part.edit->weights;
  const bool real = part.holds == REALS || part.holds == SCALES;
  const char *integer = weights->type == WEFT_INT8 ? "I8" : "U8";
  json_t *dims = json_array();
  for (int32_t axis = 0; axis < shape.rank; axis++) {
    json_array_append_new(dims, json_integer(shape.dims[axis]));
  }
  part.data.size = weft_shape_elements(&shape) * (real ? sizeof(float) : 1);
  const char *suffix = SUFFIXES[part.holds];
  const char *name = weft_arena_text(&job->model.job.arena, "%s%s",
                                     *weights->name != '\0' ? weights->name : "weight",
                                     suffix != NULL ? suffix : "");
  return add_item(job, name, real ? "F32" : part.holds == MASK ? "BOOL" : integer, dims, part);
}

// A vector of scales can run along only one of the stored axes, and along all of it.
static bool scales_fit(const source_matrix *matrix, const weft_weights *weights) {
  const size_t filters = weft_weights_filters(weights);
  bool fit = matrix == NULL || filters == 1;
  for (int axis = 0; !fit && axis < matrix->view.rank; axis++) {
    const source_array *values = &matrix->view.parts[SOURCE_VALUES];
    const bool counts = matrix->view.dims[axis] == filters && source_is_filter_axis(matrix, axis);
    size_t stride = 1;
    for (int32_t stored = values->shape.rank; counts && stored-- > 0;) {
      fit |= stride == values->strides[axis] && (size_t)values->shape.dims[stored] == filters;
      stride *= (size_t)values->shape.dims[stored];
    }
  }
  return fit && weights->block == 0;
}

// Whether it is a part of one of the source's weight tensors, or a copy of one.
static bool is_replaced(const weft_source *source, const source_entry *entry) {
  for (size_t i = 0; entry->data.size > 0 && i < source->tensor_count; i++) {
    for (source_part part = SOURCE_VALUES; part < SOURCE_PARTS; part++) {
      if (source->state->matrices[i].view.parts[part].bytes == entry->data.bytes) {
        return true;
      }
    }
  }
  for (size_t i = 0; i < source->left_out_count; i++) {
    const weft_left_out *other = &source->left_out[i];
    if (other->name == entry->name && strstr(other->reason, "tied to ") == other->reason) {
      return true;
    }
  }
  return false;
}

// Whether a tensor that goes along would be read as the integers' scales or zero points.
static bool has_false_companion(const weft_source *source, const char *name) {
  const size_t length = strlen(name);
  for (size_t i = 0; i < source->state->entry_count; i++) {
    const source_entry *entry = &source->state->entries[i];
    if (strncmp(entry->name, name, length) != 0) {
      continue;
    }
    const char *rest = entry->name + length;
    if ((strcmp(rest, ".scale") == 0 || strcmp(rest, ".zero_point") == 0 ||
         strcmp(rest, "_zero_point") == 0) &&
        !is_replaced(source, entry)) {
      return true;
    }
  }
  return false;
}

static weft_status add_weights(exporting *job, const layer_edit *edit) {
  const weft_weights *weights = &edit->weights;
  item part = {.holds = job->holds, .edit = edit};
  // Another format's layout could not be told from the names when the file is read again.
  part.matrix = part.holds != INTEGERS || job->like_input ? stored_matrix(&job->model, edit) : NULL;
  if (part.holds == INTEGERS && (!scales_fit(part.matrix, weights) ||
                                 has_false_companion(&job->model.source, weights->name))) {
    part.holds = REALS;
  }
  WEFT_TRY(add_part(job, part, stored_shape(part.matrix, edit)));
  if (part.holds != INTEGERS) {
    return WEFT_OK;
  }
  const size_t filters = weft_weights_filters(weights);
  const weft_shape list = {1, {(int32_t)filters}};
  part.holds = SCALES;
  WEFT_TRY(add_part(job, part, list));
  part.holds = ZERO_POINTS;
  const bool symmetric = weights->type == WEFT_INT8 && weights->zero_points[0] == 0 &&
                         !weft_words_vary(weights->zero_points, filters);
  return symmetric ? WEFT_OK : add_part(job, part, list);
}

// Layers that share their weights are listed once.
static bool is_listed(const exporting *job, const layer_edit *edit) {
  for (size_t i = 0; edit->layer != NULL && i < job->count; i++) {
    const layer_edit *other = job->items[i].edit;
    if (other->old == edit->old && weft_shape_equal(&other->weights.shape, &edit->weights.shape) &&
        memcmp(other->weights.values, edit->weights.values, weft_weights_count(&edit->weights)) ==
            0) {
      return true;
    }
  }
  return false;
}

static weft_status list_items(exporting *job) {
  rewriting *edits = &job->model.job;
  const struct weft_source_state *state = job->model.source.state;
  job->like_input = state->entry_count > 0 && job->holds != MASK;
  job->items =
      weft_arena_allocate(&edits->arena, 3 * edits->count + state->entry_count, sizeof(item));
  json_t *metadata = job->like_input          ? json_incref(state->metadata)
                     : job->holds == INTEGERS ? json_pack("{s:s}", SOURCE_STREAM_ORDER_COMMENT, "")
                                              : NULL;
  if ((metadata != NULL && json_object_set_new(job->header, "__metadata__", metadata) != 0) ||
      job->items == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  for (size_t i = 0; i < edits->count; i++) {
    WEFT_TRY(is_listed(job, &edits->edits[i]) ? WEFT_OK : add_weights(job, &edits->edits[i]));
  }
  for (size_t i = 0; job->like_input && i < state->entry_count; i++) {
    const source_entry *entry = &state->entries[i];
    if (!is_replaced(&job->model.source, entry)) {
      WEFT_TRY(add_item(job, entry->name, entry->type, json_incref(entry->dims),
                        (item){.holds = COPY, .data = entry->data}));
    }
  }
  return WEFT_OK;
}

static void fill(const item *part, void *bytes) {
  const weft_weights *weights = &part->edit->weights;
  if (part->holds == SCALES) {
    memcpy(bytes, weights->scales, part->data.size);
  }
  for (size_t f = 0; part->holds == ZERO_POINTS && f < part->data.size; f++) {
    ((uint8_t *)bytes)[f] = (uint8_t)weights->zero_points[f];
  }
  for (size_t i = 0; part->holds < SCALES && i < weft_weights_count(weights); i++) {
    const size_t row = i / weights->columns, column = i % weights->columns;
    const size_t place = stored_place(part->matrix, edit_old_place(part->edit, i));
    const uint8_t zero = (uint8_t)weights->zero_points[weights->depthwise ? column : row];
    if (part->holds == REALS) {
      // The rounding of a scale can carry the largest weight past the largest float.
      const double real = weft_weights_real(weights, row, column);
      ((float *)bytes)[place] = (float)fmax(-FLT_MAX, fmin(real, FLT_MAX));
    } else {
      ((uint8_t *)bytes)[place] =
          part->holds == MASK ? weights->values[i] != zero : weights->values[i];
    }
  }
}

static weft_status write_item(const item *part, FILE *out, weft_error *error) {
  if (part->holds == COPY) {
    fwrite(part->data.bytes, 1, part->data.size, out);
    return WEFT_OK;
  }
  void *bytes = weft_allocate(part->data.size, 1);
  if (bytes == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  fill(part, bytes);
  fwrite(bytes, 1, part->data.size, out);
  free(bytes);
  return WEFT_OK;
}

enum { ALIGNMENT = 8 };

// The format allows no gaps, so the sizes that keep the next tensor aligned come first.
static size_t alignment_after(const item *part) {
  const size_t size = part->data.size | ALIGNMENT;
  return size & (~size + 1);
}

static weft_status write_header(const exporting *job, FILE *out) {
  json_int_t offset = 0;
  int failed = 0;
  for (size_t alignment = ALIGNMENT; alignment > 0; alignment /= 2) {
    for (const item *part = job->items; part < job->items + job->count; part++) {
      if (alignment_after(part) == alignment) {
        const json_int_t start = offset;
        offset += (json_int_t)part->data.size;
        failed |=
            json_object_set_new(part->entry, "data_offsets", json_pack("[II]", start, offset));
      }
    }
  }
  char *text = failed == 0 ? json_dumps(job->header, JSON_COMPACT) : NULL;
  if (text == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  const uint64_t length = weft_round_up(strlen(text), ALIGNMENT);
  fwrite(&length, sizeof length, 1, out);
  fprintf(out, "%-*s", (int)length, text);
  free(text);
  return WEFT_OK;
}

static weft_status write_items(exporting *job, FILE *out) {
  WEFT_TRY(list_items(job));
  WEFT_TRY(write_header(job, out));
  for (size_t alignment = ALIGNMENT; alignment > 0; alignment /= 2) {
    for (const item *part = job->items; part < job->items + job->count; part++) {
      WEFT_TRY(alignment_after(part) == alignment ? write_item(part, out, job->error) : WEFT_OK);
    }
  }
  return WEFT_OK;
}

static weft_status write_tensors(const char *path, const weft_graph *changed,
                                 const weft_channels *kept, content holds, FILE *out,
                                 weft_error *error) {
  exporting job = {.holds = holds, .header = json_object(), .error = error};
  weft_status status = stored_open(path, changed, kept, &job.model, error);
  status = status == WEFT_OK ? write_items(&job, out) : status;
  json_decref(job.header);
  stored_close(&job.model);
  return status;
}

weft_status write_integer_tensors(const char *model_path, const weft_graph *changed, FILE *out,
                                  weft_error *error) {
  return write_tensors(model_path, changed, NULL, INTEGERS, out, error);
}

weft_status weft_write_masks(const char *model_path, const weft_graph *changed,
                             const weft_channels *kept, FILE *out, weft_error *error) {
  return write_tensors(model_path, changed, kept, MASK, out, error);
}

weft_status weft_write_dequantised(const char *model_path, const weft_graph *changed,
                                   const weft_channels *kept, FILE *out, weft_error *error) {
  return write_tensors(model_path, changed, kept, REALS, out, error);
}
