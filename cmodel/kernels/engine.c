// The host engine: a plan for each layer, and the tier that runs them.
#include <math.h>
#include <stdlib.h>

#include "plan/planner.h"
#include "tier.h"
#include "weft/host.h"

typedef struct {
  weft_engine base;
  const weft_graph *graph;
  const weft_tier *tier;
  weft_arena arena, scratch_arena;
  weft_plan *plans;
  bool uncached;
  size_t threads, scratch_bytes;
  uint8_t *scratch;  // for each thread; shared by all layers, so that it stays in the cache
} host_engine;

static _Atomic size_t cache_bytes = WEFT_HOST_DEFAULT_CACHE;

void weft_host_assume_cache(size_t bytes) { cache_bytes = bytes; }

static bool outgrows_cache(const weft_graph *graph) {
  size_t bytes = 0;
  for (size_t i = 0; i < graph->weights_count; i++) {
    bytes += weft_weights_count(&graph->weights[i]);
  }
  return bytes > cache_bytes;
}

// Prefetchers follow a walk down a column far past its end, and would take another thread's lines.
enum { SCRATCH_GAP = 1 << 20 };

// The least work that repays waking a thread: about two microseconds.
static const double thread_work = 12e3;

static void run_kernel(const host_engine *host, const weft_plan *plan, const uint8_t *const *inputs,
                       uint8_t *output) {
  weft_kernel *kernel = host->tier->kernels[plan->kernel];
  if (host->threads == 1 || plan->work < 2 * thread_work) {
    kernel(plan, inputs, output, (weft_worker){host->scratch, 0, 1});
    return;
  }
  const size_t count = (size_t)fmin((double)host->threads, plan->work / thread_work);
  // The team keeps its size from layer to layer, since OpenMP ends the threads that it leaves out.
#pragma omp parallel for num_threads((int)host->threads) schedule(static, 1)
  for (size_t i = 0; i < count; i++) {
    kernel(plan, inputs, output,
           (weft_worker){host->scratch + i * (host->scratch_bytes + SCRATCH_GAP), i, count});
  }
}

static weft_status run_layer(weft_engine *engine, size_t index, void *const *tensors,
                             weft_error *error) {
  (void)error;
  const host_engine *host = (const host_engine *)engine;
  const weft_layer *layer = &host->graph->layers[index];
  const weft_plan *plan = &host->plans[index];
  const uint8_t *inputs[] = {tensors[layer->inputs[0]],
                             tensors[layer->inputs[layer->input_count - 1]]};
  if (plan->kernel != WEFT_KERNEL_GOLDEN) {
    run_kernel(host, plan, inputs, tensors[layer->output]);
  } else if (weft_layer_has_weights(layer)) {
    weft_conv_golden(&layer->conv, plan->golden_weights, inputs[0], tensors[layer->output], NULL);
  } else {
    weft_golden_operator(host->graph, layer, tensors);
  }
  return WEFT_OK;
}

static void destroy(weft_engine *engine) {
  host_engine *host = (host_engine *)engine;
  weft_arena_release(&host->arena);
  weft_arena_release(&host->scratch_arena);
  free(host);
}

static weft_status plan_layer(host_engine *host, const weft_image *image, const weft_layer *layer,
                              weft_plan *plan, weft_error *error) {
  const weft_planner planner = {host->tier->shape, &host->arena, host->uncached};
  if (!weft_layer_has_weights(layer)) {
    return weft_plan_operator(planner, host->graph, layer, plan) ? WEFT_OK
                                                                 : WEFT_OUT_OF_MEMORY(error);
  }
  const weft_weights *weights = &host->graph->weights[layer->weights];
  uint8_t *values = malloc(weft_weights_count(weights));
  if (!values) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_status status =
      weft_image_restore(image, layer->weights, weights, weft_host_decode, values, error);
  if (status == WEFT_OK && !weft_plan_conv(planner, &layer->conv, values, plan)) {
    status = WEFT_OUT_OF_MEMORY(error);
  }
  free(values);
  return status;
}

static weft_status plan_graph(host_engine *host, const weft_image *image, weft_error *error) {
  WEFT_TRY(weft_current_tier(&host->tier, error));
  host->plans = weft_arena_alloc(&host->arena, host->graph->layer_count * sizeof *host->plans);
  if (!host->plans) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < host->graph->layer_count; i++) {
    WEFT_TRY(plan_layer(host, image, &host->graph->layers[i], &host->plans[i], error));
    if (host->plans[i].scratch_bytes > host->scratch_bytes) {
      host->scratch_bytes = weft_divide_up(host->plans[i].scratch_bytes, 64) * 64;
    }
  }
  return weft_host_set_threads(&host->base, 1, error);
}

weft_status weft_host_set_threads(weft_engine *engine, uint32_t threads, weft_error *error) {
  if (engine->run_layer != run_layer) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the %s engine has no threads", engine->name);
  }
  if (threads < 1 || threads > WEFT_HOST_MAX_THREADS) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "expected 1 to %d threads, not %u",
                     WEFT_HOST_MAX_THREADS, threads);
  }
  host_engine *host = (host_engine *)engine;
  weft_arena arena = {0};
  uint8_t *scratch =
      weft_arena_alloc(&arena, threads * host->scratch_bytes + (threads - 1) * (size_t)SCRATCH_GAP);
  if (!scratch) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_arena_release(&host->scratch_arena);
  host->scratch_arena = arena;
  host->scratch = scratch;
  host->threads = threads;
  return WEFT_OK;
}

const char *weft_host_kernel(const weft_engine *engine, size_t layer) {
  switch (((const host_engine *)engine)->plans[layer].kernel) {
    case WEFT_KERNEL_GOLDEN:
      return "golden";
    case WEFT_KERNEL_DENSE:
      return "dense";
    case WEFT_KERNEL_SPARSE:
      return "sparse";
    case WEFT_KERNEL_STREAMED:
      return "streamed";
    case WEFT_KERNEL_DEPTHWISE:
      return "depthwise";
    default:
      return "operator";
  }
}

weft_status weft_host_create(const weft_graph *graph, const weft_image *image, weft_engine **engine,
                             weft_error *error) {
  *engine = NULL;
  host_engine *host = malloc(sizeof *host);
  if (!host) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  *host = (host_engine){.base = {.name = "host", .run_layer = run_layer, .destroy = destroy},
                        .graph = graph,
                        .uncached = outgrows_cache(graph)};
  const weft_status status = plan_graph(host, image, error);
  if (status == WEFT_OK) {
    *engine = &host->base;
  } else {
    destroy(&host->base);
  }
  return status;
}
