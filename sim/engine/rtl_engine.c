// The fetch unit decodes each layer's weights in RTL, and the golden datapath computes from them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fetch/bench.h"
#include "weft/rtl.h"

typedef struct {
  weft_engine base;
  const weft_graph *graph;
  const weft_image *image;
  weft_fetch_bench *bench;
  weft_layer_cost costs[];
} rtl_engine;

// Decodes the layer's stream into `decoded`; `golden` is scratch of the same size.
static weft_status fetch(rtl_engine *engine, size_t layer, int8_t *golden, int8_t *decoded,
                         weft_error *error) {
  const weft_descriptor *stream = &engine->image->streams[engine->graph->layers[layer].weights];
  const size_t positions = weft_descriptor_positions(stream);
  char name[256];
  snprintf(name, sizeof name, "layer %zu (%s)", layer, weft_layer_name(engine->graph, layer));
  const weft_stream_status status = weft_fetch_bench_predict(engine->bench, stream, golden);
  if (status != WEFT_STREAM_OK) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%s: its stream is damaged: %s", name,
                     weft_stream_status_name(status));
  }
  const weft_fetch_job job = {*stream, {name, status, golden, positions, 0, decoded}};
  weft_fetch_result result;
  WEFT_TRY(weft_fetch_bench_run(engine->bench, &job, 1, &result, error));

  const size_t bus = weft_fetch_bench_hardware(engine->bench)->bus_bytes;
  const weft_descriptor raw = {.region_count = 1};
  engine->costs[layer] = (weft_layer_cost){
      .on_rtl = true,
      .cycles = result.cycles,
      .weight_bytes = result.bytes + sizeof(uint32_t) * weft_descriptor_words(stream),
      .raw_weight_bytes = (positions + bus - 1) / bus * bus + weft_stream_bytes(&raw)};
  return WEFT_OK;
}

static weft_status run_layer(weft_engine *base, size_t index, void *const *tensors,
                             weft_error *error) {
  rtl_engine *engine = (rtl_engine *)base;
  const weft_layer *layer = &engine->graph->layers[index];
  if (!weft_layer_has_weights(layer)) {
    weft_golden_operator(engine->graph, layer, tensors);
    return WEFT_OK;
  }
  const size_t positions = weft_descriptor_positions(&engine->image->streams[layer->weights]);
  int8_t *scratch = malloc(2 * positions);
  if (scratch == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const weft_status status = fetch(engine, index, scratch, scratch + positions, error);
  if (status == WEFT_OK) {
    uint8_t *values = (uint8_t *)scratch;
    weft_weights_from_deltas(&engine->graph->weights[layer->weights], engine->image->layout,
                             scratch + positions, values);
    weft_conv_golden(&layer->conv, values, tensors[layer->inputs[0]], tensors[layer->output], NULL);
  }
  free(scratch);
  return status;
}

static void destroy(weft_engine *base) {
  weft_fetch_bench_free(((rtl_engine *)base)->bench);
  free(base);
}

static weft_status start(rtl_engine *engine, const weft_rtl_options *options, weft_error *error) {
  const char *name = options->hardware.name;
  const weft_fetch_design *design = strcmp(name, "small") == 0  ? &weft_fetch_small
                                    : strcmp(name, "base") == 0 ? &weft_fetch_base
                                    : strcmp(name, "wide") == 0 ? &weft_fetch_wide
                                                                : NULL;
  if (design == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "no RTL was built for configuration %s", name);
  }
  const weft_fetch_options bench = {.memory = {.bytes = engine->image->bytes,
                                               .size = engine->image->size,
                                               .timing = options->memory,
                                               .stall_percent = options->stall_percent,
                                               .seed = options->seed},
                                    .back_pressure_percent = options->stall_percent,
                                    .waves = options->waves};
  WEFT_TRY(weft_fetch_bench_create(design, &bench, &engine->bench, error));
  for (size_t i = 0; i < engine->image->stream_count; i++) {
    if (!weft_fetch_bench_accepts(engine->bench, &engine->image->streams[i])) {
      return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                       "%s: configuration %s does not decode its scheme, subset size or header",
                       engine->graph->weights[i].name, name);
    }
  }
  return WEFT_OK;
}

weft_status weft_rtl_create(const weft_graph *graph, const weft_image *image,
                            const weft_rtl_options *options, weft_engine **engine,
                            weft_error *error) {
  rtl_engine *rtl = calloc(1, sizeof *rtl + graph->layer_count * sizeof(weft_layer_cost));
  if (rtl == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  rtl->base = (weft_engine){"rtl", run_layer, destroy};
  rtl->graph = graph;
  rtl->image = image;
  const weft_status status = start(rtl, options, error);
  if (status != WEFT_OK) {
    destroy(&rtl->base);
    return status;
  }
  *engine = &rtl->base;
  return WEFT_OK;
}

weft_layer_cost weft_rtl_cost(const weft_engine *engine, size_t layer) {
  return ((const rtl_engine *)engine)->costs[layer];
}
