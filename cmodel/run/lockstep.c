// Drives engines through a network layer by layer, comparing or timing them.
#include <math.h>
#include <time.h>

#include "graph/memory.h"
#include "weft/run.h"
#include "weft/synthetic.h"

static void fill_inputs(const weft_graph *graph, const weft_array *inputs, size_t row,
                        weft_random *random, void *const *tensors) {
  for (size_t i = 0; i < graph->input_count; i++) {
    const weft_tensor *tensor = &graph->tensors[graph->inputs[i]];
    const size_t bytes = weft_tensor_bytes(tensor);
    if (inputs != NULL) {
      memcpy(tensors[graph->inputs[i]], (const uint8_t *)inputs[i].data + row * bytes, bytes);
    } else {
      weft_random_tensor(random, tensor, tensors[graph->inputs[i]]);
    }
  }
}

static void compare(weft_run *run, const weft_engine *engine, size_t layer, const uint8_t *expected,
                    const uint8_t *actual) {
  const weft_tensor *tensor = &run->graph->tensors[run->graph->layers[layer].output];
  const size_t bytes = weft_tensor_bytes(tensor);
  if (memcmp(expected, actual, bytes) == 0) {
    return;
  }
  const size_t size = weft_dtype_size(tensor->type);
  for (size_t i = 0; i * size < bytes; i++) {
    if (memcmp(expected + i * size, actual + i * size, size) != 0 && run->mismatches++ == 0) {
      run->first_mismatch = (weft_difference){engine->name,
                                              run->rows_done,
                                              layer,
                                              i,
                                              weft_element(tensor->type, expected, i),
                                              weft_element(tensor->type, actual, i)};
    }
  }
}

// `checked` has buffers of its own. A layer borrows one for its output, and reads the reference's.
static weft_status run_layer(weft_run *run, size_t layer, void **reference, void *const *checked,
                             weft_error *error) {
  WEFT_TRY(run->engines[0]->run_layer(run->engines[0], layer, reference, error));
  const size_t output = run->graph->layers[layer].output;
  const size_t bytes = weft_tensor_bytes(&run->graph->tensors[output]);
  uint8_t *expected = reference[output];
  for (size_t e = 1; e < run->engine_count; e++) {
    uint8_t *actual = checked[output];
    // An element that the engine fails to write must not pass.
    for (size_t i = 0; i < bytes; i++) {
      actual[i] = (uint8_t)~expected[i];
    }
    reference[output] = actual;
    const weft_status status = run->engines[e]->run_layer(run->engines[e], layer, reference, error);
    reference[output] = expected;
    WEFT_TRY(status);
    compare(run, run->engines[e], layer, expected, actual);
  }
  return WEFT_OK;
}

static bool is_computed(const weft_graph *graph, size_t tensor) {
  bool computed = graph->tensors[tensor].constant == NULL;
  for (size_t i = 0; i < graph->input_count; i++) {
    computed = computed && graph->inputs[i] != tensor;
  }
  return computed;
}

static weft_status run_all(weft_run *run, void **reference, void *const *checked,
                           weft_error *error) {
  const weft_graph *graph = run->graph;
  weft_random random = {run->seed};
  for (; run->rows_done < run->rows; run->rows_done++) {
    const size_t row = run->rows_done;
    fill_inputs(graph, run->inputs, row, &random, reference);
    for (size_t layer = 0; layer < graph->layer_count; layer++) {
      if (run->progress != NULL) {
        run->progress(row * graph->layer_count + layer, run->rows * graph->layer_count);
      }
      WEFT_TRY(run_layer(run, layer, reference, checked, error));
    }
    for (size_t o = 0; run->outputs != NULL && o < graph->output_count; o++) {
      const size_t tensor = graph->outputs[o];
      const size_t bytes = weft_tensor_bytes(&graph->tensors[tensor]);
      const void *from =
          checked != NULL && is_computed(graph, tensor) ? checked[tensor] : reference[tensor];
      memcpy((uint8_t *)run->outputs[o].data + row * bytes, from, bytes);
    }
  }
  return WEFT_OK;
}

weft_status weft_run_rows(weft_run *run, weft_error *error) {
  run->rows_done = 0;
  run->mismatches = 0;
  void **reference = NULL;
  void **checked = NULL;
  weft_status status = weft_tensors_create(run->graph, &reference, error);
  if (status == WEFT_OK && run->engine_count > 1) {
    status = weft_tensors_create(run->graph, &checked, error);
  }
  if (status == WEFT_OK) {
    status = run_all(run, reference, checked, error);
  }
  weft_tensors_free(reference);
  weft_tensors_free(checked);
  return status;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static weft_status time_passes(const weft_graph *graph, weft_engine *engine, void *const *tensors,
                               double *seconds, weft_error *error) {
  const double deadline = now() + 0.02;
  for (int pass = 0; pass < 2 || (pass < 20 && now() < deadline); pass++) {
    for (size_t layer = 0; layer < graph->layer_count; layer++) {
      const double start = now();
      WEFT_TRY(engine->run_layer(engine, layer, tensors, error));
      seconds[layer] = fmin(pass == 0 ? INFINITY : seconds[layer], now() - start);
    }
  }
  return WEFT_OK;
}

weft_status weft_time_layers(const weft_graph *graph, weft_engine *engine, double *seconds,
                             weft_error *error) {
  void **tensors = NULL;
  WEFT_TRY(weft_tensors_create(graph, &tensors, error));
  weft_random random = {0};
  fill_inputs(graph, NULL, 0, &random, tensors);
  const weft_status status = time_passes(graph, engine, tensors, seconds, error);
  weft_tensors_free(tensors);
  return status;
}
