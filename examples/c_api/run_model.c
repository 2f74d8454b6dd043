// Runs a model on a seeded input, and compares every layer of the host engine, and of the RTL if it
// is linked, with the golden model.
#include <inttypes.h>
#include <stdio.h>
#include <weft/host.h>
#include <weft/load.h>
#include <weft/rtl.h>
#include <weft/run.h>

typedef struct {
  weft_graph graph;
  weft_image image;
  weft_engine *engines[3];
  size_t engine_count;
} job;

static weft_status create_engines(job *j, weft_error *error) {
  WEFT_TRY(weft_golden_create(&j->graph, &j->image, &j->engines[j->engine_count++], error));
  WEFT_TRY(weft_host_create(&j->graph, &j->image, &j->engines[j->engine_count++], error));
#ifdef WITH_RTL
  weft_rtl_options options = {.seed = 1};
  WEFT_TRY(weft_hardware_named("base", &options.hardware, error));
  WEFT_TRY(weft_memory_named("sram", &options.memory, error));
  WEFT_TRY(weft_rtl_create(&j->graph, &j->image, &options, &j->engines[j->engine_count++], error));
#endif
  return WEFT_OK;
}

static weft_status compare(job *j, const char *path, weft_error *error) {
  WEFT_TRY(weft_load_network(path, &j->graph, error));
  const weft_codec codec = weft_codec_default();
  WEFT_TRY(weft_image_build(j->graph.weights, j->graph.weights_count, &codec, 1, weft_host_encode,
                            &j->image, error));
  WEFT_TRY(create_engines(j, error));

  weft_run run = {
      .graph = &j->graph, .engines = j->engines, .engine_count = j->engine_count, .rows = 1};
  WEFT_TRY(weft_run_rows(&run, error));
  for (size_t e = 0; e < j->engine_count; e++) {
    printf("%s ", j->engines[e]->name);
  }
  printf("ran %zu layers: %" PRIu64 " mismatches\n", j->graph.layer_count, run.mismatches);
  return run.mismatches == 0 ? WEFT_OK : WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the engines differ");
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "Usage: run_model MODEL\n");
    return 2;
  }
  job j = {0};
  weft_error error;
  const weft_status status = compare(&j, argv[1], &error);
  if (status != WEFT_OK) {
    fprintf(stderr, "%s\n", error.message);
  }
  for (size_t e = 0; e < j.engine_count; e++) {
    weft_engine_free(j.engines[e]);
  }
  weft_image_free(&j.image);
  weft_graph_free(&j.graph);
  return status != WEFT_OK;
}
