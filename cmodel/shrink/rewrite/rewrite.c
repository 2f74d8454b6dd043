// Choosing the writer for a model's format.
#include "graph/memory.h"
#include "shrink/rewrite/channels.h"
#include "shrink/rewrite/edits.h"
#include "shrink/rewrite/tensors.h"
#include "weft/change.h"
#include "weft/tflite.h"

static bool is_tflite(const rewriting *job) {
  return weft_is_tflite(job->file.bytes, job->file.size);
}

static weft_status named(const rewriting *job, weft_status status) {
  if (status != WEFT_OK) {
    weft_error_prefix(job->error, "%s", job->path);
  }
  return status;
}

static weft_status find_rigid(const char *path, const weft_graph *graph, const weft_channels *kept,
                              bool *rigid, weft_error *error) {
  rewriting job;
  weft_status status = rewriting_open(path, graph, kept, &job, error);
  if (status == WEFT_OK) {
    status = named(&job, is_tflite(&job) ? tflite_find_rigid(&job) : onnx_find_rigid(&job));
  }
  for (size_t i = 0; status == WEFT_OK && i < job.count; i++) {
    const weft_layer *layer = &graph->layers[job.edits[i].first];
    rigid[layer->inputs[0]] |= job.edits[i].rigid_input;
    rigid[layer->output] |= job.edits[i].rigid_output;
  }
  rewriting_close(&job);
  return status;
}

weft_status weft_prune_channels(const char *model_path, weft_graph *graph, weft_channels *kept,
                                weft_error *error) {
  if (graph->real) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "channel pruning needs an integer graph");
  }
  if (graph->layer_count == 0) {
    return WEFT_OK;
  }
  bool *rigid = weft_allocate(graph->tensor_count, sizeof *rigid);
  weft_status status = rigid != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
  if (status == WEFT_OK && model_path != NULL) {
    status = find_rigid(model_path, graph, kept, rigid, error);
  }
  status = status == WEFT_OK ? prune_channels(graph, rigid, kept, error) : status;
  free(rigid);
  return status;
}

// Without `out` it only rehearses, as if every layer that can change had.
static weft_status rewrite(const char *path, const weft_graph *graph, const weft_channels *kept,
                           FILE *out, weft_error *error) {
  rewriting job;
  weft_status status = rewriting_open(path, graph, kept, &job, error);
  for (size_t i = 0; status == WEFT_OK && out == NULL && i < job.count; i++) {
    job.edits[i].differs |= weft_layer_is_changeable(graph, job.edits[i].first);
  }
  if (status == WEFT_OK) {
    status = named(&job, is_tflite(&job) ? tflite_rewrite(&job, out) : onnx_rewrite(&job, out));
  }
  rewriting_close(&job);
  return status;
}

weft_status weft_check_writable(const char *model_path, const weft_graph *graph,
                                weft_error *error) {
  return graph->layer_count > 0 ? rewrite(model_path, graph, NULL, NULL, error) : WEFT_OK;
}

weft_status weft_write_model(const char *model_path, const weft_graph *changed,
                             const weft_channels *kept, FILE *out, weft_error *error) {
  return changed->layer_count > 0 ? rewrite(model_path, changed, kept, out, error)
                                  : write_integer_tensors(model_path, changed, out, error);
}
