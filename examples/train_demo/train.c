// Trains the demo model from random weights. The template gives only the layers and the ranges of
// the activations. scripts/train-demo runs it. Usage: train_demo TEMPLATE.tflite X.npy LABELS.npy
// OUT.tflite
#include <math.h>
#include <stdlib.h>

#include "weft/file.h"
#include "weft/load.h"
#include "weft/random.h"
#include "weft/rewrite.h"
#include "weft/run.h"
#include "weft/tune.h"

// Uniform weights of up to this many steps leave room to grow fourfold.
enum { INITIAL_STEPS = 32 };

// He's initialisation: a variance of 2 over the number of inputs.
static void randomise(weft_graph *graph, size_t layer, weft_random *random) {
  weft_weights *weights = &graph->weights[graph->layers[layer].weights];
  for (size_t i = 0; i < weft_weights_count(weights); i++) {
    weights->values[i] = (uint8_t)weft_random_range(random, -INITIAL_STEPS, INITIAL_STEPS);
  }
  // Training keeps to the range that it finds.
  weights->values[0] = 127;
  weights->values[1] = (uint8_t)-127;
  for (size_t f = 0; f < weights->rows; f++) {
    weft_set_filter(graph, layer, f, sqrtf(6.0F / (float)weights->columns) / INITIAL_STEPS, 0);
  }
}

static void show_progress(size_t done, size_t total) {
  if (done % 500 == 0) {
    fprintf(stderr, "step %zu of %zu\n", done, total);
  }
}

typedef struct {
  weft_graph graph;
  weft_array images, labels;
  size_t *rows;
  weft_output output;
} job;

static weft_status train(job *j, char **argv, weft_error *error) {
  weft_graph *graph = &j->graph;
  size_t count = 0;
  WEFT_TRY(weft_load_network(argv[1], graph, error));
  WEFT_TRY(weft_load_array(argv[2], &j->images, error));
  WEFT_TRY(weft_load_array(argv[3], &j->labels, error));
  WEFT_TRY(weft_count_rows(&graph->tensors[graph->inputs[0]], &j->images, &count, error));
  WEFT_TRY(weft_check_labels(&graph->tensors[graph->outputs[0]], count, &j->labels, error));
  j->rows = calloc(count, sizeof *j->rows);
  if (j->rows == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < count; i++) {
    j->rows[i] = i;
  }
  weft_random random = {1};
  for (size_t layer = 0; layer < graph->layer_count; layer++) {
    if (weft_layer_has_weights(&graph->layers[layer])) {
      randomise(graph, layer, &random);
    }
  }
  const weft_tuning tuning = {.epochs = 8,
                              .batch = 64,
                              .rate = 0.04,
                              .seed = 1,
                              .threads = 4,
                              .sparsity = 0.75,
                              .group = {1, 16},
                              .progress = show_progress};
  WEFT_TRY(weft_tune(NULL, graph, NULL, &(weft_samples){&j->images, &j->labels, j->rows, count},
                     &tuning, error));
  WEFT_TRY(weft_output_open(argv[4], &j->output, error));
  WEFT_TRY(weft_write_model(argv[1], graph, NULL, j->output.stream, error));
  return weft_output_commit(&j->output, error);
}

int main(int argc, char **argv) {
  job j = {0};
  weft_error error = {"usage: train_demo TEMPLATE.tflite X.npy LABELS.npy OUT.tflite"};
  const bool trained = argc == 5 && train(&j, argv, &error) == WEFT_OK;
  weft_output_discard(&j.output);
  free(j.rows);
  weft_array_free(&j.labels);
  weft_array_free(&j.images);
  weft_graph_free(&j.graph);
  if (!trained) {
    fprintf(stderr, "%s\n", error.message);
  }
  return trained ? 0 : 2;
}
