// weft pack and weft unpack.
#include <string.h>

#include "commands.h"
#include "common_options.h"
#include "outputs.h"
#include "source_report.h"
#include "weft/container.h"
#include "weft/file.h"
#include "weft/host.h"
#include "weft/npy.h"
#include "weft/npz.h"

static weft_status open_output(const cli_call *call, const char *path, weft_output *output,
                               weft_error *error) {
  if (path == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "expected -o FILE, as in: %s",
                     call->command->example);
  }
  WEFT_TRY(weft_refuse_overwrite(path, call->operands[0], error));
  return cli_output_open(path, output, error);
}

static uint64_t total_weights(const weft_graph *graph) {
  uint64_t total = 0;
  for (size_t i = 0; i < graph->weights_count; i++) {
    total += weft_weights_count(&graph->weights[i]);
  }
  return total;
}

// `image` may be NULL.
static json_t *tensors_json(const weft_graph *graph, const weft_image *image) {
  json_t *tensors = json_array();
  for (size_t i = 0; i < graph->weights_count; i++) {
    const weft_weights *weights = &graph->weights[i];
    json_t *tensor =
        json_pack("{s:o, s:s, s:o}", "name", weft_json_text(weights->name), "type",
                  weft_dtype_name(weights->type), "shape", weft_json_shape(&weights->shape));
    cli_json_set_count(tensor, "bits", weights->bits);
    cli_json_set_count(tensor, "block", weights->block);
    if (image != NULL) {
      json_object_set_new(tensor, "scheme",
                          json_string(weft_scheme_name(image->streams[i].scheme)));
      cli_json_set_count(tensor, "stream_bytes", weft_stream_bytes(&image->streams[i]));
    }
    json_array_append_new(tensors, tensor);
  }
  return json_pack("{s:I, s:o}", "weights", (json_int_t)total_weights(graph), "tensors", tensors);
}

typedef struct {
  weft_file file;
  weft_source source;
  weft_graph graph;
  weft_image image;
  weft_output output;
} resources;

static weft_status report_pack(const cli_call *call, const resources *held,
                               const weft_quantisation *quantisation, weft_error *error) {
  const weft_graph *graph = &held->graph;
  uint64_t stream_bytes = 0, raw_bytes = 0;
  for (size_t i = 0; i < graph->weights_count; i++) {
    stream_bytes += weft_stream_bytes(&held->image.streams[i]);
    raw_bytes += weft_weights_raw_bytes(&graph->weights[i]);
  }
  const uint64_t file_bytes = weft_container_bytes(graph, &held->image);
  if (call->json) {
    json_t *report = tensors_json(graph, &held->image);
    cli_json_set_count(report, "raw_bytes", raw_bytes);
    cli_json_set_count(report, "stream_bytes", stream_bytes);
    cli_json_set_count(report, "file_bytes", file_bytes);
    cli_json_set_source(report, &held->source, quantisation);
    return cli_print_json(report, error);
  }
  printf(
      "Packed %s weights in %zu tensor%s into streams of %s bytes (%s saved).\n"
      "With names, shapes and scales the file has %s bytes.\n",
      cli_count(total_weights(graph)).text, graph->weights_count,
      graph->weights_count == 1 ? "" : "s", cli_count(stream_bytes).text,
      cli_saving(stream_bytes, raw_bytes).text, cli_count(file_bytes).text);
  cli_print_source(&held->source, quantisation);
  cli_print_kept_integers(&held->source, quantisation);
  return WEFT_OK;
}

static weft_status with_resources(weft_status (*work)(cli_call *, resources *, weft_error *),
                                  cli_call *call, weft_error *error) {
  resources held = {0};
  const weft_status status = work(call, &held, error);
  weft_output_discard(&held.output);
  weft_image_free(&held.image);
  weft_graph_free(&held.graph);
  weft_source_close(&held.source);
  weft_file_unmap(&held.file);
  return status;
}

static weft_status pack(cli_call *call, resources *held, weft_error *error) {
  const char *path = NULL;
  weft_codec codec = weft_codec_default();
  weft_quantisation quantisation = weft_quantisation_default();
  uint32_t interleave = 1;
  const cli_option options[] = {
      {"output", "F.weft", "the file to write", cli_text, &path},
      CLI_CODEC_OPTIONS(&codec, "auto"),
      CLI_QUANTISATION_OPTIONS(&quantisation),
      {"interleave", "K", "interleave each run of K subsets (default 1: adjacent)", cli_positive,
       &interleave},
  };
  WEFT_TRY(cli_parse(call, options, CLI_COUNT(options), error));
  WEFT_TRY(open_output(call, path, &held->output, error));
  WEFT_TRY(weft_source_open(call->operands[0], &held->source, error));
  WEFT_TRY(weft_source_refuse_overwrite(&held->source, path, error));
  WEFT_TRY(weft_source_read_all(&held->source, &quantisation, &held->graph, error));
  WEFT_TRY(weft_image_build(held->graph.weights, held->graph.weights_count, &codec, interleave,
                            weft_host_encode, &held->image, error));
  WEFT_TRY(weft_container_write(held->output.stream, &held->graph, &held->image, error));
  WEFT_TRY(weft_output_commit(&held->output, error));
  return report_pack(call, held, &quantisation, error);
}

static bool has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot != NULL && strcasecmp(dot, extension) == 0;
}

static bool has_scales(const weft_weights *weights) {
  bool scaled = weights->block > 0;
  for (size_t filter = 0; filter < weft_weights_filters(weights); filter++) {
    scaled = scaled || weights->scales[filter] != 1;
  }
  return scaled;
}

static weft_status unpack(cli_call *call, resources *held, weft_error *error) {
  const char *path = NULL;
  const cli_option options[] = {
      {"output", "OUT", "an .npz file to write; .npy for a lone tensor", cli_text, &path},
  };
  WEFT_TRY(cli_parse(call, options, CLI_COUNT(options), error));
  WEFT_TRY(open_output(call, path, &held->output, error));
  WEFT_TRY(weft_file_map(call->operands[0], &held->file, error));
  const weft_graph *graph = &held->graph;
  const weft_status status =
      weft_container_read(held->file.bytes, held->file.size, weft_host_decode, &held->graph, error);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", call->operands[0]);
    return status;
  }
  const bool single = graph->weights_count == 1;
  if (has_extension(path, ".tflite") || has_extension(path, ".onnx") ||
      has_extension(path, ".safetensors") || (has_extension(path, ".npy") && !single)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "%s holds the weight tensors of a model, which come back as .npz, not as %s",
                     call->operands[0], strrchr(path, '.'));
  }
  const bool lone = single && graph->weights[0].name[0] == '\0';
  const bool as_npy = has_extension(path, ".npy") || (lone && !has_extension(path, ".npz"));
  if (as_npy) {
    const weft_array array = {graph->weights[0].type, graph->weights[0].shape,
                              graph->weights[0].values};
    WEFT_TRY(weft_npy_write(held->output.stream, &array, error));
  } else {
    WEFT_TRY(weft_npz_write_weights(held->output.stream, graph, error));
  }
  WEFT_TRY(weft_output_commit(&held->output, error));
  if (call->json) {
    return cli_print_json(tensors_json(graph, NULL), error);
  }
  if (as_npy && has_scales(&graph->weights[0])) {
    puts("The tensor has scales, which only an .npz file would hold.");
  }
  printf("Restored %s weights in %zu tensor%s as %s.\n", cli_count(total_weights(graph)).text,
         graph->weights_count, single ? "" : "s", as_npy ? ".npy" : ".npz");
  return WEFT_OK;
}

static weft_status run_pack(cli_call *call, weft_error *error) {
  return with_resources(pack, call, error);
}

static weft_status run_unpack(cli_call *call, weft_error *error) {
  return with_resources(unpack, call, error);
}

const cli_command cli_pack_command = {
    "pack", "MODEL", "Compress the weights of a model, or a lone .npy tensor, into a .weft file",
    "weft pack model.tflite -o model.weft", run_pack};

const cli_command cli_unpack_command = {"unpack", "F.weft", "Restore the tensors of a .weft file",
                                        "weft unpack model.weft -o weights.npz", run_unpack};
