#include "weft/load.h"

#include <string.h>

#include "weft/container.h"
#include "weft/file.h"
#include "weft/tflite.h"

static bool starts_with(weft_file file, const char *text) {
  return file.size >= strlen(text) && memcmp(file.bytes, text, strlen(text)) == 0;
}

static bool is_npy(weft_file file) { return starts_with(file, "\x93NUMPY"); }

// Names the kinds of file that users bring by mistake. NULL for any other.
static const char *mistaken_kind(weft_file file) {
  if (is_npy(file)) {
    return "a NumPy array";
  }
  if (weft_is_container(file.bytes, file.size)) {
    return "a .weft file, which holds weights for 'weft unpack'";
  }
  if (starts_with(file, "version https://git-lfs")) {
    return "a Git LFS pointer ('git lfs pull' fetches the real file)";
  }
  if (starts_with(file, "PK\x03\x04")) {
    return "a zip archive";
  }
  return starts_with(file, "\x89HDF") ? "an HDF5 (Keras) file" : NULL;
}

static weft_status refuse_mistaken_kind(weft_file file, weft_error *error) {
  const char *kind = weft_is_tflite(file.bytes, file.size) ? NULL : mistaken_kind(file);
  return kind != NULL ? WEFT_FAIL(error, WEFT_ERR_FORMAT, "not a TFLite model but %s", kind) : WEFT_OK;
}

static weft_status read_network(weft_file file, void *graph, weft_error *error) {
  WEFT_TRY(refuse_mistaken_kind(file, error));
  return weft_tflite_read(file.bytes, file.size, graph, error);
}

static weft_status read_array(weft_file file, void *array, weft_error *error) {
  return weft_npy_read(file.bytes, file.size, array, error);
}

static int32_t commonest_byte(const uint8_t *bytes, size_t count) {
  size_t histogram[256] = {0};
  for (size_t i = 0; i < count; i++) {
    histogram[bytes[i]]++;
  }
  int32_t commonest = 0;
  for (int32_t value = 1; value < 256; value++) {
    commonest = histogram[value] > histogram[commonest] ? value : commonest;
  }
  return commonest;
}

static weft_status add_lone_tensor(const weft_array *array, weft_graph *graph, weft_error *error) {
  if (array->type != WEFT_INT8 && array->type != WEFT_UINT8) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "the array is %s, and weights must be int8 or uint8",
                     weft_dtype_name(array->type));
  }
  weft_weights weights;
  WEFT_TRY(weft_weights_init(&weights, "", array->type, &array->shape, false, error));
  const size_t count = weft_weights_count(&weights);
  memcpy(weights.values, array->data, count);
  const int32_t zero_point = array->type == WEFT_UINT8 ? commonest_byte(weights.values, count) : 0;
  for (size_t f = 0; f < weft_weights_filters(&weights); f++) {
    weights.zero_points[f] = zero_point;
  }
  return weft_graph_add_weights(graph, &weights, error);
}

static weft_status read_weights(weft_file file, void *graph, weft_error *error) {
  if (!is_npy(file)) {
    WEFT_TRY(refuse_mistaken_kind(file, error));
    return weft_tflite_read_weights(file.bytes, file.size, graph, error);
  }
  weft_array array;
  WEFT_TRY(read_array(file, &array, error));
  const weft_status status = add_lone_tensor(&array, graph, error);
  weft_array_free(&array);
  return status;
}

static weft_status load(const char *path, weft_status (*read)(weft_file, void *, weft_error *),
                        void *result, weft_error *error) {
  weft_file file;
  WEFT_TRY(weft_file_map(path, &file, error));
  const weft_status status = read(file, result, error);
  weft_file_unmap(&file);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", path);
  }
  return status;
}

weft_status weft_load_network(const char *path, weft_graph *graph, weft_error *error) {
  return load(path, read_network, graph, error);
}

weft_status weft_load_weights(const char *path, weft_graph *graph, weft_error *error) {
  return load(path, read_weights, graph, error);
}

weft_status weft_load_array(const char *path, weft_array *array, weft_error *error) {
  return load(path, read_array, array, error);
}
