// A graph's outputs, to see what a recipe has done to them.
#include "study/measure/parts.h"
#include "weft/host.h"

static weft_status run_image(const weft_image *image, weft_run run, weft_error *error) {
  weft_engine *engine = NULL;
  WEFT_TRY(weft_host_create(run.graph, image, &engine, error));
  run.engines = &engine;
  run.engine_count = 1;
  const weft_status status = weft_run_rows(&run, error);
  weft_engine_free(engine);
  return status;
}

weft_status weft_outputs_create(const weft_graph *graph, const weft_array *inputs, size_t rows,
                                weft_array **outputs, weft_error *error) {
  *outputs = weft_allocate(graph->output_count, sizeof **outputs);
  if (*outputs == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t o = 0; o < graph->output_count; o++) {
    WEFT_TRY(weft_allocate_rows(&graph->tensors[graph->outputs[o]], rows, &(*outputs)[o], error));
  }
  weft_codec codec = weft_codec_default();
  codec.schemes = WEFT_SCHEME_BIT(WEFT_SCHEME_RAW);
  weft_image image;
  WEFT_TRY(weft_image_build(graph->weights, graph->weights_count, &codec, 1, weft_host_encode,
                            &image, error));
  const weft_run run = {
      .graph = graph, .rows = rows, .inputs = inputs, .seed = 1, .outputs = *outputs};
  const weft_status status = run_image(&image, run, error);
  weft_image_free(&image);
  return status;
}

void weft_outputs_free(const weft_graph *graph, weft_array *outputs) {
  for (size_t o = 0; outputs != NULL && o < graph->output_count; o++) {
    weft_array_free(&outputs[o]);
  }
  free(outputs);
}
