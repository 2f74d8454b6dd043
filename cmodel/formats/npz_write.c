#include <ctype.h>
#include <errno.h>
#include <zip.h>

#include "formats/source/named.h"
#include "graph/memory.h"
#include "weft/npy.h"
#include "weft/npz.h"

enum { MAX_KEY = 1000, KEY_ROOM = MAX_KEY + 32, ENTRY_ROOM = KEY_ROOM + 32, ARRAYS = 4 };
static const char *const SUFFIXES[ARRAYS] = {".npy", ".scale.npy", ".zero_point.npy", ".block.npy"};

static weft_status zip_failure(zip_error_t *cause, weft_error *error) {
  return WEFT_FAIL(error, WEFT_ERR_IO, "cannot write the .npz file: %s", zip_error_strerror(cause));
}

// Unzipping must stay inside the current folder, so no part of the path is empty or starts with a
// dot.
static void harmless_key(const char *name, char *key) {
  snprintf(key, MAX_KEY, "%s", name[0] != '\0' ? name : "weights");
  for (char *c = key; *c != '\0'; c++) {
    const bool starts_part = c == key || c[-1] == '/';
    const bool plain = isascii(*c) && isprint(*c) && strchr("\\:#", *c) == NULL;
    if (!plain || (starts_part && (*c == '.' || *c == '/'))) {
      *c = '_';
    }
  }
}

static bool key_taken(zip_t *archive, const char *key) {
  bool taken = false;
  for (int i = 0; i < ARRAYS; i++) {
    char entry[ENTRY_ROOM];
    snprintf(entry, sizeof entry, "%s%s", key, SUFFIXES[i]);
    taken = taken || zip_name_locate(archive, entry, 0) >= 0;
  }
  return taken;
}

static weft_status add_array(zip_t *archive, const char *entry, const weft_array *array,
                             weft_error *error) {
  char *bytes = NULL;
  size_t size = 0;
  FILE *memory = open_memstream(&bytes, &size);
  if (memory == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const bool written = weft_npy_write(memory, array, error) == WEFT_OK;
  zip_source_t *source =
      fclose(memory) == 0 && written ? zip_source_buffer(archive, bytes, size, 1) : NULL;
  if (source == NULL) {
    free(bytes);
    return WEFT_OUT_OF_MEMORY(error);
  }
  const zip_int64_t index = zip_file_add(archive, entry, source, 0);
  if (index < 0) {
    zip_source_free(source);
    return zip_failure(zip_get_error(archive), error);
  }
  // Weights hardly deflate. The fixed date, 1980-01-01, makes equal tensors give equal files.
  zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  zip_file_set_dostime(archive, index, 0, 1 << 5 | 1, 0);
  return WEFT_OK;
}

static weft_status add_arrays(zip_t *archive, const char *key, const weft_array *arrays, int count,
                              weft_error *error) {
  for (int i = 0; i < count; i++) {
    char entry[ENTRY_ROOM];
    snprintf(entry, sizeof entry, "%s%s", key, SUFFIXES[i]);
    WEFT_TRY(add_array(archive, entry, &arrays[i], error));
  }
  return WEFT_OK;
}

// The values get their blocks' zero points back.
static weft_status add_blocked(zip_t *archive, const char *key, const weft_weights *weights,
                               weft_error *error) {
  const size_t blocks = weft_row_blocks(weights);
  const size_t count = weft_weights_count(weights);
  int8_t *values = weft_allocate(count + weights->rows * blocks, 1);
  if (values == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  int8_t *zero_points =
      weights->block_zero_points != NULL ? weights->block_zero_points : values + count;
  for (size_t row = 0, i = 0; row < weights->rows; row++) {
    for (size_t column = 0; column < weights->columns; column++, i++) {
      values[i] =
          (int8_t)(weights->values[i] + zero_points[row * blocks + column / weights->block]);
    }
  }
  const weft_shape grid = {2, {(int32_t)weights->rows, (int32_t)blocks}};
  uint32_t block = (uint32_t)weights->block;
  const weft_array arrays[] = {{WEFT_INT8, weights->shape, values},
                               {WEFT_FLOAT32, grid, weights->block_scales},
                               {WEFT_INT8, grid, zero_points},
                               {WEFT_UINT32, {0}, &block}};
  const weft_status status = add_arrays(archive, key, arrays, ARRAYS, error);
  free(values);
  return status;
}

static weft_status add_weights(zip_t *archive, const weft_weights *weights, size_t index,
                               weft_error *error) {
  char key[KEY_ROOM];
  harmless_key(weights->name, key);
  if (key_taken(archive, key)) {
    snprintf(key + strlen(key), KEY_ROOM - MAX_KEY, "#%zu", index);
  }
  if (weights->block > 0) {
    return add_blocked(archive, key, weights, error);
  }
  const weft_shape filters = {1, {(int32_t)weft_weights_filters(weights)}};
  const weft_array arrays[] = {{weights->type, weights->shape, weights->values},
                               {WEFT_FLOAT32, filters, weights->scales},
                               {WEFT_INT32, filters, weights->zero_points}};
  return add_arrays(archive, key, arrays, ARRAYS - 1, error);
}

static weft_status copy_source(zip_source_t *source, FILE *file, weft_error *error) {
  if (zip_source_open(source) != 0) {
    return zip_failure(zip_source_error(source), error);
  }
  char block[1 << 16];
  zip_int64_t count = 0;
  while ((count = zip_source_read(source, block, sizeof block)) > 0) {
    fwrite(block, 1, (size_t)count, file);
  }
  zip_source_close(source);
  if (count < 0) {
    return zip_failure(zip_source_error(source), error);
  }
  return ferror(file)
             ? WEFT_FAIL(error, WEFT_ERR_IO, "cannot write the .npz file: %s", strerror(errno))
             : WEFT_OK;
}

// The archive is built in memory, because libzip seeks and `file` may be a pipe.
weft_status weft_npz_write_weights(FILE *file, const weft_graph *graph, weft_error *error) {
  zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
  zip_t *archive = memory != NULL ? zip_open_from_source(memory, ZIP_TRUNCATE, NULL) : NULL;
  if (archive == NULL) {
    zip_source_free(memory);
    return WEFT_OUT_OF_MEMORY(error);
  }
  zip_source_keep(memory);
  zip_set_archive_comment(archive, SOURCE_STREAM_ORDER_COMMENT,
                          strlen(SOURCE_STREAM_ORDER_COMMENT));
  weft_status status = WEFT_OK;
  for (size_t i = 0; i < graph->weights_count && status == WEFT_OK; i++) {
    status = add_weights(archive, &graph->weights[i], i, error);
  }
  if (status == WEFT_OK && zip_close(archive) != 0) {
    status = zip_failure(zip_get_error(archive), error);
  }
  if (status == WEFT_OK) {
    status = copy_source(memory, file, error);
  } else {
    zip_discard(archive);
  }
  zip_source_free(memory);
  return status;
}
