// Finding the range of each float tensor from sample inputs.
#include <math.h>

#include "calibrate/spread.h"
#include "graph/memory.h"
#include "weft/host.h"
#include "weft/real.h"

// A few outliers can make every other value coarse, but some networks need them. So each of these
// fractions is cut from the ranges in turn, and the outputs on some of the rows decide.
static const double CLIPPED[] = {0, 1e-5, 1e-4, 1e-3};
enum { JUDGED_ROWS = 32 };

typedef struct {
  const weft_graph *real;
  const weft_array *inputs;
  size_t judged_rows, judged_step;
  weft_spread **spreads;  // NULL for a tensor that is not computed in float
  weft_clamp *ranges;
  float *expected;  // all outputs of each judged row
  size_t row_outputs;
} calibration;

// What runs one graph.
typedef struct {
  weft_image image;
  weft_engine *engine;
  void **tensors;
} runner;

static void stop(runner *run) {
  weft_tensors_free(run->tensors);
  weft_engine_free(run->engine);
  weft_image_free(&run->image);
}

static void load_row(const calibration *state, const weft_graph *graph, size_t row,
                     void *const *tensors) {
  for (size_t i = 0; i < graph->input_count; i++) {
    const size_t bytes = weft_tensor_bytes(&graph->tensors[graph->inputs[i]]);
    memcpy(tensors[graph->inputs[i]], (const uint8_t *)state->inputs[i].data + row * bytes, bytes);
  }
}

static void copy_outputs(const weft_graph *graph, void *const *tensors, float *outputs) {
  for (size_t o = 0; o < graph->output_count; o++) {
    const weft_tensor *tensor = &graph->tensors[graph->outputs[o]];
    const size_t count = weft_shape_elements(&tensor->shape);
    for (size_t i = 0; i < count; i++) {
      *outputs++ = (float)weft_element(tensor->type, tensors[graph->outputs[o]], i);
    }
  }
}

static weft_status observe(const calibration *state, void *const *tensors, size_t index, size_t row,
                           weft_error *error) {
  const weft_tensor *tensor = &state->real->tensors[index];
  weft_spread **spread = &state->spreads[index];
  if (tensor->type != WEFT_FLOAT32) {
    return WEFT_OK;
  }
  *spread = *spread != NULL ? *spread : calloc(1, sizeof **spread);
  if (*spread == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  if (!weft_spread_add(*spread, tensors[index], weft_shape_elements(&tensor->shape))) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "calibration row %zu makes tensor '%.200s' NaN or infinite", row,
                     tensor->name);
  }
  return WEFT_OK;
}

static weft_status observe_row(const calibration *state, const runner *run, size_t row,
                               weft_error *error) {
  const weft_graph *real = state->real;
  load_row(state, real, row, run->tensors);
  for (size_t i = 0; i < real->input_count; i++) {
    WEFT_TRY(observe(state, run->tensors, real->inputs[i], row, error));
  }
  for (size_t i = 0; i < real->layer_count; i++) {
    WEFT_TRY(run->engine->run_layer(run->engine, i, run->tensors, error));
    WEFT_TRY(observe(state, run->tensors, real->layers[i].output, row, error));
  }
  const size_t judged = row / state->judged_step;
  if (row % state->judged_step == 0 && judged < state->judged_rows) {
    copy_outputs(real, run->tensors, state->expected + judged * state->row_outputs);
  }
  return WEFT_OK;
}

static weft_status observe_rows(const calibration *state, runner *run, size_t rows,
                                void (*progress)(size_t done, size_t total), weft_error *error) {
  WEFT_TRY(weft_real_create(state->real, &run->engine, error));
  WEFT_TRY(weft_tensors_create(state->real, &run->tensors, error));
  for (size_t row = 0; row < rows; row++) {
    if (progress != NULL) {
      progress(row, rows);
    }
    WEFT_TRY(observe_row(state, run, row, error));
  }
  return WEFT_OK;
}

// Sums the squared errors of the graph's outputs on the judged rows.
static weft_status judge(const calibration *state, const weft_graph *graph, runner *run,
                         double *noise, weft_error *error) {
  weft_codec codec = weft_codec_default();
  codec.schemes = WEFT_SCHEME_BIT(WEFT_SCHEME_RAW);
  WEFT_TRY(weft_image_build(graph->weights, graph->weights_count, &codec, 1, weft_host_encode,
                            &run->image, error));
  WEFT_TRY(weft_host_create(graph, &run->image, &run->engine, error));
  WEFT_TRY(weft_tensors_create(graph, &run->tensors, error));
  float *actual = state->expected + state->judged_rows * state->row_outputs;
  for (size_t judged = 0; judged < state->judged_rows; judged++) {
    load_row(state, graph, judged * state->judged_step, run->tensors);
    WEFT_TRY(weft_walk(graph, run->engine, run->tensors, error));
    copy_outputs(graph, run->tensors, actual);
    for (size_t i = 0; i < state->row_outputs; i++) {
      const double difference = actual[i] - state->expected[judged * state->row_outputs + i];
      *noise += difference * difference;
    }
  }
  return WEFT_OK;
}

static weft_status lower_clipped(const calibration *state, double clipped, weft_graph *graph,
                                 weft_error *error) {
  for (size_t t = 0; t < state->real->tensor_count; t++) {
    if (state->spreads[t] != NULL) {
      state->ranges[t] = weft_spread_range(state->spreads[t], clipped);
    }
  }
  return weft_lower(state->real, state->ranges, graph, error);
}

static weft_status keep_best(const calibration *state, weft_graph *graph, weft_error *error) {
  double least = INFINITY;
  double best = CLIPPED[0];
  for (size_t i = 0; i < sizeof CLIPPED / sizeof *CLIPPED; i++) {
    runner run = {0};
    double noise = 0;
    // Clipping may leave a sparse tensor no usable scale. If all fail, so does the last lowering.
    if (lower_clipped(state, CLIPPED[i], graph, error) != WEFT_OK) {
      continue;
    }
    const weft_status status = judge(state, graph, &run, &noise, error);
    stop(&run);
    weft_graph_free(graph);
    WEFT_TRY(status);
    best = noise < least ? CLIPPED[i] : best;
    least = fmin(least, noise);
  }
  return lower_clipped(state, best, graph, error);
}

weft_status weft_calibrate(const weft_graph *real, const weft_array *inputs, size_t rows,
                           void (*progress)(size_t done, size_t total), weft_graph *graph,
                           weft_error *error) {
  if (rows == 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "calibration needs at least one row");
  }
  calibration state = {.real = real,
                       .inputs = inputs,
                       .judged_rows = weft_min_size(rows, JUDGED_ROWS),
                       .spreads = weft_allocate(real->tensor_count, sizeof(weft_spread *)),
                       .ranges = weft_allocate(real->tensor_count, sizeof(weft_clamp))};
  state.judged_step = rows / state.judged_rows;
  for (size_t o = 0; o < real->output_count; o++) {
    state.row_outputs += weft_shape_elements(&real->tensors[real->outputs[o]].shape);
  }
  // One more row holds a candidate's outputs.
  state.expected = weft_allocate((state.judged_rows + 1) * state.row_outputs, sizeof(float));
  runner run = {0};
  weft_status status = state.spreads != NULL && state.ranges != NULL && state.expected != NULL
                           ? observe_rows(&state, &run, rows, progress, error)
                           : WEFT_OUT_OF_MEMORY(error);
  stop(&run);
  status = status == WEFT_OK ? keep_best(&state, graph, error) : status;
  for (size_t t = 0; state.spreads != NULL && t < real->tensor_count; t++) {
    free(state.spreads[t]);
  }
  free(state.spreads);
  free(state.ranges);
  free(state.expected);
  return status;
}
