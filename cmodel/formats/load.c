#include "weft/load.h"

#include "formats/kind.h"
#include "weft/onnx.h"
#include "weft/real.h"
#include "weft/source.h"
#include "weft/tflite.h"

typedef weft_status (*reader)(weft_file file, const char *path, void *result, weft_error *error);

static weft_status read_model(weft_file file, const char *path, void *graph, weft_error *error) {
  const weft_kind kind = weft_kind_of(file);
  if (kind == WEFT_KIND_ONNX) {
    return weft_onnx_read(file.bytes, file.size, path, graph, error);
  }
  if (kind != WEFT_KIND_TFLITE) {
    return weft_refuse_kind(file, "a TFLite or ONNX model", error);
  }
  // Most models are 8-bit throughout, and need no lowering.
  const weft_status status = weft_tflite_read(file.bytes, file.size, graph, error);
  return status == WEFT_ERR_UNSUPPORTED ? weft_tflite_read_real(file.bytes, file.size, graph, error)
                                        : status;
}

static weft_status read_array(weft_file file, const char *path, void *array, weft_error *error) {
  (void)path;
  return weft_npy_read(file.bytes, file.size, array, error);
}

static weft_status load(const char *path, reader read, void *result, weft_error *error) {
  weft_file file;
  WEFT_TRY(weft_file_map(path, &file, error));
  const weft_status status = read(file, path, result, error);
  weft_file_unmap(&file);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", path);
  }
  return status;
}

weft_status weft_load_model(const char *path, weft_graph *graph, weft_error *error) {
  return load(path, read_model, graph, error);
}

weft_status weft_requantise_model(weft_graph *graph, const weft_quantisation *quantisation,
                                  weft_error *error) {
  for (size_t i = 0; i < graph->layer_count; i++) {
    const weft_layer *layer = &graph->layers[i];
    if (!weft_layer_has_weights(layer) || layer->real.weights == 0) {
      continue;
    }
    if (quantisation->per == WEFT_PER_BLOCK) {
      return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "the engines have no scales per block");
    }
    WEFT_TRY(weft_quantise(graph->tensors[layer->real.weights].constant, quantisation,
                           &graph->weights[layer->weights], error));
  }
  return WEFT_OK;
}

static weft_status load_lowered(const char *path, bool placeholders, weft_graph *graph,
                                weft_error *error) {
  WEFT_TRY(weft_load_model(path, graph, error));
  if (!graph->real) {
    return WEFT_OK;
  }
  weft_graph real = *graph;
  *graph = (weft_graph){0};
  const weft_status status =
      placeholders ? weft_lower_shapes(&real, graph, error) : weft_lower(&real, NULL, graph, error);
  weft_graph_free(&real);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", path);
  }
  return status;
}

weft_status weft_load_network(const char *path, weft_graph *graph, weft_error *error) {
  return load_lowered(path, false, graph, error);
}

weft_status weft_load_shapes(const char *path, weft_graph *graph, weft_error *error) {
  return load_lowered(path, true, graph, error);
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
