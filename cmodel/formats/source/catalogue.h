// What the reader of each format fills in, and what a weft_source keeps.
#ifndef WEFT_FORMATS_SOURCE_CATALOGUE_H
#define WEFT_FORMATS_SOURCE_CATALOGUE_H

#include "formats/source/view.h"
#include "weft/file.h"

typedef struct source_archive source_archive;

// A tensor of a safetensors file, whatever it holds.
typedef struct {
  const char *name, *type;
  struct json_t *dims;
  weft_shape shape;  // the first of `dims`
  weft_file data;
} source_entry;

struct weft_source_state {
  source_matrix *matrices;  // one for each tensor
  source_archive *archive;  // or NULL
  const char **neighbours;  // the names of its other files, in the folder of `path`
  size_t neighbour_count;
  source_entry *entries;  // these only in safetensors
  size_t entry_count;
  struct json_t *metadata;
  struct source_resource *resources;
};

// Has `release` called on `resource` when the source is closed, or at once on failure. A NULL
// resource means that memory ran out.
weft_status source_keep(weft_source *source, void *resource, void (*release)(void *),
                        weft_error *error);
// Keeps the file mapped until then.
weft_status source_keep_file(weft_source *source, weft_file file, weft_error *error);
// Notes that the model has a file of that name beside it.
weft_status source_note_file(weft_source *source, const char *name, weft_error *error);
// Text that lasts until then; NULL if memory ran out.
const char *source_text(weft_source *source, const char *format, ...) WEFT_PRINTF(2);

// Makes room for item `count` of a list that only this function has grown, within WEFT_MAX_TENSORS.
// `list` is the address of the list's pointer.
weft_status source_grow(void *list, size_t count, size_t item_size, weft_error *error);

// Names and reasons must last as long as the source. NULL means that memory ran out.

// Lists weights or, if they cannot be read, why they are left out.
weft_status source_add(weft_source *source, const char *name, const source_view *view,
                       source_layout layout, size_t groups, weft_error *error);
weft_status source_leave_out(weft_source *source, weft_left_out entry, weft_error *error);
// The same for a stored array. A NULL `reason` is for vectors, which are minor.
weft_status source_leave_out_array(weft_source *source, const char *name, const source_array *array,
                                   const char *reason, weft_error *error);

// The same for a graph's constant. `reason` is NULL unless a layer wanted it as weights, and
// `reader`, the first operator that reads it, is NULL if there is none.
weft_status source_leave_out_constant(weft_source *source, const char *name,
                                      const weft_shape *shape, uint64_t bytes, const char *reason,
                                      const char *reader, weft_error *error);

// Moves all but one of each set of tied tensors to those left out.
weft_status source_merge_ties(weft_source *source, weft_error *error);

// Lets the system take back the mapped pages that hold these bytes.
void source_drop_pages(const void *bytes, size_t size);

// The readers. `file` stays mapped.
weft_status source_list_tflite(weft_source *source, weft_file file, weft_error *error);
weft_status source_list_onnx(weft_source *source, weft_file file, weft_error *error);
weft_status source_list_safetensors(weft_source *source, weft_file file, weft_error *error);
weft_status source_list_shards(weft_source *source, weft_file index, weft_error *error);
weft_status source_list_npy(weft_source *source, weft_file file, weft_error *error);
weft_status source_list_npz(weft_source *source, weft_file file, weft_error *error);

// Inflates an array whose bytes are NULL. The caller frees `*buffer`, on failure too. Thread-safe.
weft_status source_inflate(source_archive *archive, source_array *array, void **buffer,
                           weft_error *error);

#endif
