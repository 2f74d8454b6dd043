// Prints the seconds that one fine-tuning step takes: a batch of 32 seeded rows, from labels.
// Usage: weft_tune_bench MODEL THREADS. bench/tune.py races it against PyTorch.
#include "weft/tune.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "weft/load.h"
#include "weft/random.h"
#include "weft/run.h"

enum { ROWS = 32 * 12 };

static double last_start, fastest = 1e9;

static void time_step(size_t done, size_t total) {
  (void)total;
  struct timespec time;
  timespec_get(&time, TIME_UTC);
  const double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
  fastest = done > 0 && now - last_start < fastest ? now - last_start : fastest;
  last_start = now;
}

static weft_status train(weft_graph *graph, weft_array *inputs, char **argv, weft_error *error) {
  WEFT_TRY(weft_load_network(argv[1], graph, error));
  const weft_tensor *input = &graph->tensors[graph->inputs[0]];
  WEFT_TRY(weft_allocate_rows(input, ROWS, inputs, error));
  weft_random random = {1};
  weft_random_fill(&random, inputs->data, ROWS * weft_tensor_bytes(input));
  uint8_t classes[ROWS];
  size_t rows[ROWS];
  for (size_t i = 0; i < ROWS; i++) {
    classes[i] = i % 2;
    rows[i] = i;
  }
  const weft_array labels = {WEFT_UINT8, {1, {ROWS}}, classes};
  weft_tuning tuning = weft_tuning_default();
  tuning.epochs = 1;
  tuning.threads = (uint32_t)strtoul(argv[2], NULL, 10);
  tuning.progress = time_step;
  return weft_tune(NULL, graph, NULL, &(weft_samples){inputs, &labels, rows, ROWS}, &tuning, error);
}

int main(int argc, char **argv) {
  weft_graph graph = {0};
  weft_array inputs = {0};
  weft_error error = {"usage: weft_tune_bench MODEL THREADS"};
  const bool trained = argc == 3 && train(&graph, &inputs, argv, &error) == WEFT_OK;
  weft_array_free(&inputs);
  weft_graph_free(&graph);
  if (!trained) {
    fprintf(stderr, "%s\n", error.message);
    return 2;
  }
  printf("%g\n", fastest);
  return 0;
}
