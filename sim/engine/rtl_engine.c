// The engine of weft/rtl.h: runs each layer with weights as one job, and the others on the host.
#include <inttypes.h>

#include "engine/bench.h"
#include "graph/memory.h"
#include "weft/cycles.h"
#include "weft/host.h"

enum {
  GUARD_BYTES = WEFT_LIST_ALIGNMENT,
  UNWRITTEN = 0x5a,
};

// The simulated memory holds the image from address 0, then these.
typedef struct {
  size_t input, output, loads, computes, end;
} memory_map;

typedef struct {
  weft_plan plan;
  weft_layer_cost predicted, cost;
} layer_state;

typedef struct {
  weft_engine base;
  const weft_graph *graph;
  weft_rtl_options options;
  weft_engine *host;
  int8_t **deltas;  // of each weight tensor, by the golden decoder
  weft_profile *profiles;
  layer_state *layers;
  memory_map map;
  uint8_t *memory;
  weft_accelerator_bench bench;
} rtl_engine;

static weft_job job_of(const rtl_engine *engine, size_t layer) {
  const weft_profile *profile = &engine->profiles[engine->graph->layers[layer].weights];
  return (weft_job){&engine->layers[layer].plan,
                    (uint32_t)engine->map.input,
                    (uint32_t)engine->map.output,
                    profile->stream,
                    profile->memory,
                    profile->restarts};
}

static weft_list list_at(const rtl_engine *engine, size_t address, size_t end) {
  return (weft_list){.words = (uint32_t *)(void *)(engine->memory + address),
                     .capacity = (end - address) / sizeof(uint32_t),
                     .address = (uint32_t)address};
}

// Far beyond the prediction, however often the bus stalls.
static uint64_t cycle_limit(const rtl_engine *engine, size_t layer) {
  const uint64_t slowdown = 1000 / (100 - engine->options.stall_percent);
  return (engine->layers[layer].predicted.cycles + 10000) * slowdown;
}

static weft_status simulate(rtl_engine *engine, size_t layer, const weft_job_record *registers,
                            uint64_t *cycles, weft_error *error) {
  weft_accelerator_bench *bench = &engine->bench;
  weft_device_start(&bench->device, registers);
  // As the CYCLES register counts, but without its limit: the job begins a cycle after `start`.
  const uint64_t first_cycle = bench->wiring.cycle + 1;
  WEFT_TRY(weft_accelerator_run(bench, cycle_limit(engine, layer), error));
  *cycles = bench->wiring.cycle - first_cycle;
  if (!bench->wiring.irq) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH,
                     "the design hangs: no interrupt in %" PRIu64 " cycles",
                     cycle_limit(engine, layer));
  }
  const uint32_t result = weft_device_finish(&bench->device);
  if (result != WEFT_RESULT_OK) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the job ended in %s", weft_result_name(result));
  }
  if (weft_scoreboard_pending(bench->wiring.scoreboard) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the job ended before its weights were all fetched");
  }
  return WEFT_OK;
}

static weft_status check_guards(const uint8_t *output, size_t bytes, weft_error *error) {
  for (size_t i = 0; i < GUARD_BYTES; i++) {
    if ((output - GUARD_BYTES)[i] != UNWRITTEN || output[bytes + i] != UNWRITTEN) {
      return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the design wrote outside the output tensor");
    }
  }
  return WEFT_OK;
}

static weft_status run_job(rtl_engine *engine, size_t index, void *const *tensors,
                           weft_error *error) {
  const weft_layer *layer = &engine->graph->layers[index];
  const memory_map *map = &engine->map;
  weft_accelerator_bench *bench = &engine->bench;
  const weft_job job = job_of(engine, index);
  weft_list loads = list_at(engine, map->loads, map->computes);
  weft_list computes = list_at(engine, map->computes, map->end);
  weft_job_record registers;
  WEFT_TRY(weft_job_write(&job, &loads, &computes, &registers, error));
  uint64_t descriptor_bytes = 0;
  WEFT_TRY(weft_accelerator_expect(bench, &job, engine->deltas[layer->weights], &descriptor_bytes,
                                   error));

  uint8_t *output = engine->memory + map->output;
  const size_t output_bytes = weft_conv_outputs(&layer->conv);
  memcpy(engine->memory + map->input, tensors[layer->inputs[0]], weft_conv_inputs(&layer->conv));
  memset(output - GUARD_BYTES, UNWRITTEN, output_bytes + 2 * GUARD_BYTES);
  const weft_axi_traffic before = *weft_axi_memory_traffic(bench->wiring.memory);
  uint64_t cycles = 0;
  WEFT_TRY(simulate(engine, index, &registers, &cycles, error));
  WEFT_TRY(check_guards(output, output_bytes, error));
  memcpy(tensors[layer->output], output, output_bytes);

  layer_state *state = &engine->layers[index];
  state->cost = (weft_layer_cost){
      .on_rtl = true, .cycles = cycles, .raw_weight_bytes = state->predicted.raw_weight_bytes};
  weft_accelerator_count(bench, &before, descriptor_bytes, &state->cost);
  return WEFT_OK;
}

static weft_status run_layer(weft_engine *base, size_t layer, void *const *tensors,
                             weft_error *error) {
  rtl_engine *engine = (rtl_engine *)base;
  if (!weft_layer_has_weights(&engine->graph->layers[layer])) {
    return engine->host->run_layer(engine->host, layer, tensors, error);
  }
  const weft_status status = run_job(engine, layer, tensors, error);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "layer %zu (%s)", layer, weft_layer_name(engine->graph, layer));
  }
  return status;
}

static void destroy(weft_engine *base) {
  rtl_engine *engine = (rtl_engine *)base;
  weft_scoreboard_free(engine->bench.wiring.scoreboard);
  weft_accelerator_close(&engine->bench);
  for (size_t i = 0; engine->deltas != NULL && i < engine->graph->weights_count; i++) {
    free(engine->deltas[i]);
  }
  weft_profiles_free(engine->graph, engine->profiles);
  weft_engine_free(engine->host);
  free((void *)engine->deltas);
  free(engine->layers);
  free(engine->memory);
  free(engine);
}

static weft_status decode_weights(rtl_engine *engine, const weft_image *image, weft_error *error) {
  const weft_hardware *hardware = &engine->options.hardware;
  for (size_t i = 0; i < engine->graph->weights_count; i++) {
    const weft_weights *weights = &engine->graph->weights[i];
    WEFT_TRY(weft_image_decode(image, i, weights, weft_decode, &engine->deltas[i], error));
    const weft_descriptor *stream = &image->streams[i];
    if ((hardware->schemes & WEFT_SCHEME_BIT(stream->scheme)) == 0 ||
        (stream->scheme == WEFT_SCHEME_HEADER_BODY &&
         weft_header_bits(stream) != hardware->header_bits)) {
      return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                       "'%s' cannot decode the %s stream of weights '%s'", hardware->name,
                       weft_scheme_name(stream->scheme), weights->name);
    }
    WEFT_TRY(
        weft_profile_create(image, i, weights, engine->deltas[i], &engine->profiles[i], error));
  }
  return WEFT_OK;
}

static size_t at_least(size_t size, size_t bytes) {
  return size > bytes ? size : weft_round_up(bytes, WEFT_LIST_ALIGNMENT);
}

// Plans every layer, and makes room for the largest.
static weft_status plan_layers(rtl_engine *engine, const weft_geometry *geometry,
                               size_t image_bytes, weft_error *error) {
  memory_map sizes = {0};
  for (size_t i = 0; i < engine->graph->layer_count; i++) {
    const weft_layer *layer = &engine->graph->layers[i];
    if (!weft_layer_has_weights(layer)) {
      continue;
    }
    WEFT_TRY(weft_predict_layer(&engine->options.hardware, &engine->options.memory, &layer->conv,
                                &engine->profiles[layer->weights], &engine->layers[i].predicted,
                                error));
    weft_plan_layer(geometry, &layer->conv, &engine->layers[i].plan);
    const weft_job job = job_of(engine, i);
    weft_list loads = {0};
    weft_list computes = {0};
    weft_job_record registers;
    WEFT_TRY(weft_job_write(&job, &loads, &computes, &registers, error));
    sizes.input = at_least(sizes.input, weft_conv_inputs(&layer->conv));
    sizes.output = at_least(sizes.output, weft_conv_outputs(&layer->conv));
    sizes.loads = at_least(sizes.loads, loads.count * sizeof(uint32_t));
    sizes.computes = at_least(sizes.computes, computes.count * sizeof(uint32_t));
  }
  memory_map *map = &engine->map;
  map->input = at_least(0, image_bytes);
  map->output = map->input + sizes.input + GUARD_BYTES;
  map->loads = map->output + sizes.output + GUARD_BYTES;
  map->computes = map->loads + sizes.loads;
  map->end = map->computes + sizes.computes;
  if (map->end > UINT32_MAX) {
    return WEFT_FAIL(
        error, WEFT_ERR_LIMIT,
        "the network needs %zu bytes of memory, past the accelerator's 32-bit addresses", map->end);
  }
  return WEFT_OK;
}

static weft_status start(rtl_engine *engine, const weft_accelerator_design *design,
                         const weft_image *image, weft_error *error) {
  const weft_graph *graph = engine->graph;
  const weft_hardware *hardware = &engine->options.hardware;
  engine->deltas = (int8_t **)weft_allocate(graph->weights_count, sizeof *engine->deltas);
  engine->profiles = weft_allocate(graph->weights_count, sizeof *engine->profiles);
  engine->layers = weft_allocate(graph->layer_count, sizeof *engine->layers);
  if (engine->deltas == NULL || engine->profiles == NULL || engine->layers == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_geometry geometry;
  WEFT_TRY(weft_geometry_of(hardware, &geometry, error));
  WEFT_TRY(decode_weights(engine, image, error));
  WEFT_TRY(plan_layers(engine, &geometry, image->size, error));
  WEFT_TRY(weft_host_create(graph, image, &engine->host, error));
  engine->memory = weft_allocate(engine->map.end, 1);
  if (engine->memory == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  if (image->size > 0) {
    memcpy(engine->memory, image->bytes, image->size);
  }
  weft_accelerator_bench *bench = &engine->bench;
  WEFT_TRY(weft_accelerator_open(bench, design, &engine->options, engine->memory, engine->map.end,
                                 error));
  return weft_scoreboard_create(hardware->lanes, hardware->subset_size, &bench->wiring.scoreboard,
                                error);
}

weft_status weft_rtl_create_on(const weft_accelerator_design *design, const weft_graph *graph,
                               const weft_image *image, const weft_rtl_options *options,
                               weft_engine **engine, weft_error *error) {
  rtl_engine *rtl = calloc(1, sizeof *rtl);
  if (rtl == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  rtl->base = (weft_engine){"rtl", run_layer, destroy};
  rtl->graph = graph;
  rtl->options = *options;
  const weft_status status = start(rtl, design, image, error);
  if (status != WEFT_OK) {
    destroy(&rtl->base);
    return status;
  }
  *engine = &rtl->base;
  return WEFT_OK;
}

weft_layer_cost weft_rtl_cost(const weft_engine *engine, size_t layer) {
  return ((const rtl_engine *)engine)->layers[layer].cost;
}
