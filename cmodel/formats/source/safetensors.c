// A safetensors file is the length of a JSON header, that header, and the tensors' bytes.
#include <jansson.h>

#include "formats/kind.h"
#include "formats/source/named.h"
#include "graph/memory.h"

enum { LENGTH_BYTES = 8, MAX_JSON_BYTES = 100000000 };

static void release_json(void *json) { json_decref(json); }

// The result lasts as long as the source.
static weft_status parse(weft_source *source, weft_file text, const char *what, json_t **json,
                         weft_error *error) {
  if (text.size > MAX_JSON_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "%s is past the limit of %d bytes", what,
                     MAX_JSON_BYTES);
  }
  json_error_t cause;
  *json = json_loadb((const char *)text.bytes, text.size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL,
                     &cause);
  if (*json == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%s is not valid JSON: line %d: %s", what, cause.line,
                     cause.text);
  }
  return source_keep(source, *json, release_json, error);
}

static bool find_type(const char *name, source_type *type) {
  static const char *const NAMES[] = {
      [SOURCE_INT8] = "I8",      [SOURCE_UINT8] = "U8",    [SOURCE_INT16] = "I16",
      [SOURCE_UINT16] = "U16",   [SOURCE_INT32] = "I32",   [SOURCE_UINT32] = "U32",
      [SOURCE_INT64] = "I64",    [SOURCE_UINT64] = "U64",  [SOURCE_FLOAT16] = "F16",
      [SOURCE_FLOAT32] = "F32",  [SOURCE_FLOAT64] = "F64", [SOURCE_BOOL] = "BOOL",
      [SOURCE_BFLOAT16] = "BF16"};
  for (*type = 0; *type < sizeof NAMES / sizeof *NAMES; ++*type) {
    if (strcmp(name, NAMES[*type]) == 0) {
      return true;
    }
  }
  return false;
}

// Keeps the first WEFT_MAX_RANK dimensions, but counts the elements of all.
static bool read_shape(const json_t *dims, weft_shape *shape, uint64_t *elements) {
  *shape = (weft_shape){0};
  *elements = 1;
  for (size_t axis = 0; axis < json_array_size(dims); axis++) {
    const json_t *item = json_array_get(dims, axis);
    const json_int_t length = json_is_integer(item) ? json_integer_value(item) : -1;
    if (length < 0 || length > INT32_MAX || __builtin_mul_overflow(*elements, length, elements)) {
      return false;
    }
    if (axis < WEFT_MAX_RANK) {
      shape->dims[shape->rank++] = (int32_t)length;
    }
  }
  return json_is_array(dims) && *elements < UINT64_MAX / 128;
}

static weft_status read_entry(weft_source *source, const char *name, json_t *entry, weft_file data,
                              source_names *names, weft_error *error) {
  const char *type_name = NULL;
  json_t *dims = NULL;
  json_int_t start = 0, end = 0;
  weft_shape shape;
  uint64_t elements = 0;
  if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type_name, "shape", &dims, "data_offsets",
                  &start, &end) != 0 ||
      start < 0 || end < start || !read_shape(dims, &shape, &elements)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the header's entry for '%s' is damaged", name);
  }
  if ((uint64_t)end > data.size) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "truncated: tensor '%s' lies past its end; download it again", name);
  }
  const uint64_t size = (uint64_t)(end - start);
  struct weft_source_state *state = source->state;
  WEFT_TRY(source_grow(&state->entries, state->entry_count, sizeof *state->entries, error));
  state->entries[state->entry_count++] =
      (source_entry){name, type_name, dims, shape, {data.bytes + start, size}};
  source_array array = {.bytes = data.bytes + start, .mapped = true};
  const bool known = find_type(type_name, &array.type);
  if (!known || json_array_size(dims) > WEFT_MAX_RANK) {
    const char *reason = known ? source_text(source, "it has more than %d axes", WEFT_MAX_RANK)
                               : source_text(source, "its type is %.32s", type_name);
    return source_leave_out(source, (weft_left_out){name, reason, elements, size, false}, error);
  }
  const source_view view = source_view_of(array, &shape);
  if (source_array_bytes(&view.parts[SOURCE_VALUES]) != size) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "tensor '%s' has %zu bytes, which do not fit %s %s",
                     name, (size_t)size, weft_shape_format(&shape).text, type_name);
  }
  WEFT_TRY(source_grow(&names->items, names->count, sizeof *names->items, error));
  names->items[names->count++] = (source_named){.name = name, .view = view};
  return WEFT_OK;
}

static weft_status read_file(weft_source *source, weft_file file, source_names *names,
                             json_t **header, weft_error *error) {
  if (weft_kind_of(file) != WEFT_KIND_SAFETENSORS) {
    return weft_refuse_kind(file, "a safetensors file", error);
  }
  uint64_t length = 0;
  memcpy(&length, file.bytes, LENGTH_BYTES);
  if (length > file.size - LENGTH_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "truncated within its header; download it again");
  }
  const weft_file text = {file.bytes + LENGTH_BYTES, length};
  const weft_file data = {text.bytes + length, file.size - LENGTH_BYTES - length};
  WEFT_TRY(parse(source, text, "its header", header, error));
  const char *name = NULL;
  json_t *entry = NULL;
  json_object_foreach(*header, name, entry) {
    if (strcmp(name, "__metadata__") != 0) {
      WEFT_TRY(read_entry(source, name, entry, data, names, error));
    } else {
      source->state->metadata = entry;
    }
  }
  return WEFT_OK;
}

// `headers` holds those of the shards read so far.
static weft_status read_shard(weft_source *source, const char *shard, json_t *headers,
                              source_names *names, weft_error *error) {
  weft_file file;
  json_t *header = NULL;
  WEFT_TRY(weft_file_map_beside(source->path, shard, &file, error));
  WEFT_TRY(source_keep_file(source, file, error));
  WEFT_TRY(source_note_file(source, shard, error));
  const weft_status status = read_file(source, file, names, &header, error);
  source_drop_pages(file.bytes, file.size);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", shard);
    return status;
  }
  return json_object_set(headers, shard, header) == 0 ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}

static weft_status read_shards(weft_source *source, weft_file file, source_names *names,
                               weft_error *error) {
  json_t *index = NULL;
  json_t *headers = json_object();
  WEFT_TRY(source_keep(source, headers, release_json, error));
  WEFT_TRY(parse(source, weft_text_of(file), "it", &index, error));
  json_t *map = json_object_get(index, "weight_map");
  if (!json_is_object(map)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "JSON, but without the \"weight_map\" of an index of shards: name the model's "
                     "folder or its .safetensors file");
  }
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach(map, name, value) {
    const char *shard = json_string_value(value);
    if (shard == NULL) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "it names no file for tensor '%s'", name);
    }
    if (json_object_get(headers, shard) == NULL) {
      WEFT_TRY(read_shard(source, shard, headers, names, error));
    }
    if (json_object_get(json_object_get(headers, shard), name) == NULL) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "it puts tensor '%s' in %s, which lacks it", name,
                       shard);
    }
  }
  return WEFT_OK;
}

static int compare_naturally(const void *a, const void *b) {
  return strverscmp(((const source_named *)a)->name, ((const source_named *)b)->name);
}

// The order of a header or of shards means nothing, so layer 2 is put before layer 10.
static weft_status finish(weft_source *source, source_names names, weft_status status,
                          weft_error *error) {
  if (status == WEFT_OK && names.count > 0) {
    qsort(names.items, names.count, sizeof *names.items, compare_naturally);
    const bool ours = json_object_get(source->state->metadata, SOURCE_STREAM_ORDER_COMMENT) != NULL;
    status =
        source_add_named(source, names, ours ? SOURCE_ALL_AS_STORED : SOURCE_LIKE_PYTORCH, error);
  }
  free(names.items);
  return status;
}

weft_status source_list_safetensors(weft_source *source, weft_file file, weft_error *error) {
  source_names names = {0};
  json_t *header = NULL;
  const weft_status status = read_file(source, file, &names, &header, error);
  return finish(source, names, status, error);
}

weft_status source_list_shards(weft_source *source, weft_file index, weft_error *error) {
  source_names names = {0};
  const weft_status status = read_shards(source, index, &names, error);
  return finish(source, names, status, error);
}
