#include "formats/source/catalogue.h"

#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "graph/memory.h"

static const char VECTOR_REASON[] = "a bias or another vector or scalar";

typedef struct source_resource {
  struct source_resource *next;
  void *pointer;
  void (*release)(void *);
} source_resource;

weft_status source_keep(weft_source *source, void *resource, void (*release)(void *),
                        weft_error *error) {
  if (resource == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const source_resource link = {source->state->resources, resource, release};
  source_resource *kept = weft_duplicate(&link, sizeof link);
  if (kept == NULL) {
    release(resource);
    return WEFT_OUT_OF_MEMORY(error);
  }
  source->state->resources = kept;
  return WEFT_OK;
}

static void release_file(void *file) {
  weft_file_unmap(file);
  free(file);
}

weft_status source_keep_file(weft_source *source, weft_file file, weft_error *error) {
  weft_file *kept = weft_duplicate(&file, sizeof file);
  if (kept == NULL) {
    weft_file_unmap(&file);
  }
  return source_keep(source, kept, release_file, error);
}

weft_status source_note_file(weft_source *source, const char *name, weft_error *error) {
  struct weft_source_state *state = source->state;
  WEFT_TRY(source_grow(&state->neighbours, state->neighbour_count, sizeof name, error));
  state->neighbours[state->neighbour_count++] = name;
  return WEFT_OK;
}

weft_status weft_source_refuse_overwrite(const weft_source *source, const char *output,
                                         weft_error *error) {
  const struct weft_source_state *state = source->state;
  const char *slash = strrchr(source->path, '/');
  const int folder = slash != NULL ? (int)(slash - source->path) + 1 : 0;
  for (size_t i = 0; i < state->neighbour_count; i++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", folder, source->path, state->neighbours[i]);
    WEFT_TRY(weft_refuse_overwrite(output, path, error));
  }
  return weft_refuse_overwrite(output, source->path, error);
}

const char *source_text(weft_source *source, const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return length >= 0 && source_keep(source, text, free, NULL) == WEFT_OK ? text : NULL;
}

void weft_source_close(weft_source *source) {
  if (source->state != NULL) {
    for (source_resource *link = source->state->resources, *next = NULL; link != NULL;
         link = next) {
      next = link->next;
      link->release(link->pointer);
      free(link);
    }
    free(source->state->matrices);
    free(source->state->neighbours);
    free(source->state->entries);
  }
  free(source->state);
  free(source->tensors);
  free(source->left_out);
  *source = (weft_source){0};
}

weft_status source_grow(void *list, size_t count, size_t item_size, weft_error *error) {
  if (count >= WEFT_MAX_TENSORS) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "it is past the limit of %d tensors", WEFT_MAX_TENSORS);
  }
  if ((count & (count - 1)) != 0) {
    return WEFT_OK;
  }
  void *items = NULL;
  memcpy(&items, list, sizeof items);
  void *grown = realloc(items, (count > 0 ? 2 * count : 1) * item_size);
  if (grown == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  memcpy(list, &grown, sizeof grown);
  return WEFT_OK;
}

weft_status source_leave_out(weft_source *source, weft_left_out entry, weft_error *error) {
  if (entry.name == NULL || entry.reason == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  WEFT_TRY(source_grow(&source->left_out, source->left_out_count, sizeof entry, error));
  source->left_out[source->left_out_count++] = entry;
  return WEFT_OK;
}

weft_status source_leave_out_array(weft_source *source, const char *name, const source_array *array,
                                   const char *reason, weft_error *error) {
  const weft_left_out entry = {name, reason != NULL ? reason : VECTOR_REASON, array->count,
                               source_array_bytes(array), reason == NULL};
  return source_leave_out(source, entry, error);
}

weft_status source_leave_out_constant(weft_source *source, const char *name,
                                      const weft_shape *shape, uint64_t bytes, const char *reason,
                                      const char *reader, weft_error *error) {
  const source_view view = source_view_of((source_array){0}, shape);
  const size_t elements = weft_shape_elements(shape);
  // Such as a table of paddings.
  const bool tiny = elements <= 2 * (size_t)WEFT_MAX_RANK;
  const bool minor = reason == NULL && (source_view_is_vector(&view) || tiny);
  if (reason == NULL) {
    reason =
        minor ? VECTOR_REASON
        : reader != NULL
            ? source_text(source, "an operand of %.100s, and not a known layer's weights", reader)
            : "not a known layer's weights";
  }
  const weft_left_out entry = {name, reason, elements <= SIZE_MAX / 128 ? elements : 0, bytes,
                               minor};
  return source_leave_out(source, entry, error);
}

weft_status source_add(weft_source *source, const char *name, const source_view *view,
                       source_layout layout, size_t groups, weft_error *error) {
  if (name == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const source_array *values = &view->parts[SOURCE_VALUES];
  source_matrix matrix;
  weft_shape shape;
  const char *reason = source_arrange(*view, layout, groups, &matrix, &shape);
  if (reason != NULL) {
    return source_leave_out_array(source, name, values, reason, error);
  }
  const size_t count = source->tensor_count;
  WEFT_TRY(source_grow(&source->tensors, count, sizeof *source->tensors, error));
  WEFT_TRY(source_grow(&source->state->matrices, count, sizeof matrix, error));
  source->state->matrices[count] = matrix;
  source->tensors[source->tensor_count++] = (weft_source_tensor){
      .name = name,
      .role = matrix.role,
      .shape = shape,
      .stored_type = source_type_name(values->type),
      .stored_bytes = source_array_bytes(values),
      .quantised_here = source_is_float(view->level_type),
  };
  return WEFT_OK;
}

void source_drop_pages(const void *bytes, size_t size) {
  const size_t before = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
  madvise((char *)bytes - before, before + size, MADV_DONTNEED);
}
