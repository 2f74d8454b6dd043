// Times the simulated accelerator beside its cycle model, on whole networks.
//
// Usage: weft_accelerator_speed CONFIG MEMORY MODEL.tflite...
#include <stdio.h>
#include <stdlib.h>

#include "timing.h"
#include "weft/cycles.h"
#include "weft/host.h"
#include "weft/load.h"

typedef struct {
  weft_rtl_options options;
  weft_graph graph;
  weft_image image;
  weft_engine *engine;
  void **tensors;
  weft_profile *profiles;
  weft_layer_cost *predicted;
  weft_status status;
  weft_error error;
} subject;

static void simulate(void *context) {
  subject *s = context;
  if (s->status == WEFT_OK) {
    s->status = weft_walk(&s->graph, s->engine, s->tensors, &s->error);
  }
}

static void predict(void *context) {
  subject *s = context;
  if (s->status == WEFT_OK) {
    s->status = weft_predict_graph(&s->options.hardware, &s->options.memory, &s->graph, s->profiles,
                                   s->predicted, &s->error);
  }
}

static weft_status prepare(subject *s, const char *path) {
  weft_codec codec = weft_codec_default();
  codec.schemes = s->options.hardware.schemes;
  const weft_graph *graph = &s->graph;
  WEFT_TRY(weft_load_network(path, &s->graph, &s->error));
  WEFT_TRY(weft_image_build(graph->weights, graph->weights_count, &codec, 1, weft_host_encode,
                            &s->image, &s->error));
  WEFT_TRY(weft_rtl_create(graph, &s->image, &s->options, &s->engine, &s->error));
  WEFT_TRY(weft_profiles_create(graph, &s->image, weft_host_decode, &s->profiles, &s->error));
  WEFT_TRY(weft_tensors_create(graph, &s->tensors, &s->error));
  s->predicted = calloc(graph->layer_count, sizeof *s->predicted);
  return s->predicted != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(&s->error);
}

static weft_status measure(subject *s, const char *path) {
  WEFT_TRY(prepare(s, path));
  weft_contestant contestants[] = {{.run = simulate, .context = s}, {.run = predict, .context = s}};
  weft_race(contestants, 2, 0.5);
  WEFT_TRY(s->status);
  double cycles = 0;
  double predicted = 0;
  for (size_t i = 0; i < s->graph.layer_count; i++) {
    cycles += (double)weft_rtl_cost(s->engine, i).cycles;
    predicted += (double)s->predicted[i].cycles;
  }
  const double rtl = contestants[0].seconds;
  const double model = contestants[1].seconds;
  printf("%11.0f %8.3f %10.2f %9.1f %7.0fx %+7.2f%%  %s\n", cycles, rtl, cycles / rtl / 1e6,
         model * 1e6, rtl / model, 100 * (predicted / cycles - 1), path);
  return WEFT_OK;
}

static void release(subject *s) {
  free(s->predicted);
  weft_tensors_free(s->tensors);
  weft_profiles_free(&s->graph, s->profiles);
  weft_engine_free(s->engine);
  weft_image_free(&s->image);
  weft_graph_free(&s->graph);
}

int main(int argc, char **argv) {
  weft_rtl_options options = {.seed = 1};
  weft_error error = {"usage: weft_accelerator_speed CONFIG MEMORY MODEL.tflite..."};
  if (argc < 4 || weft_hardware_named(argv[1], &options.hardware, &error) != WEFT_OK ||
      weft_memory_named(argv[2], &options.memory, &error) != WEFT_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 2;
  }
  printf("     cycles    RTL s  Mcycles/s  model us   faster    error\n");
  for (int i = 3; i < argc; i++) {
    subject s = {.options = options};
    const weft_status status = measure(&s, argv[i]);
    release(&s);
    if (status != WEFT_OK) {
      fprintf(stderr, "%s: %s\n", argv[i], s.error.message);
      return 1;
    }
  }
  return 0;
}
