#include "weft/load.h"

#include "formats/kind.h"
#include "weft/source.h"
#include "weft/tflite.h"

static weft_status read_network(weft_file file, void *graph, weft_error *error) {
  if (weft_kind_of(file) != WEFT_KIND_TFLITE) {
    return weft_refuse_kind(file, "a TFLite model", error);
  }
  return weft_tflite_read(file.bytes, file.size, graph, error);
}

static weft_status read_array(weft_file file, void *array, weft_error *error) {
  return weft_npy_read(file.bytes, file.size, array, error);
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
  weft_source source;
  WEFT_TRY(weft_source_open(path, &source, error));
  const weft_quantisation quantisation = weft_quantisation_default();
  const weft_status status = weft_source_read_all(&source, &quantisation, graph, error);
  weft_source_close(&source);
  return status;
}

weft_status weft_load_array(const char *path, weft_array *array, weft_error *error) {
  return load(path, read_array, array, error);
}
