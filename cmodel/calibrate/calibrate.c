// Finding the range of each float tensor from sample inputs.
#include <math.h>

#include "graph/memory.h"
#include "weft/real.h"

enum { LANES = 16 };

// False if a value is NaN or infinite. Separate lanes let the compiler vectorise it.
static bool widen(weft_clamp *range, const float *values, size_t count) {
  float low[LANES] = {0};
  float high[LANES] = {0};
  float poison[LANES] = {0};
  for (size_t first = 0; first < count; first += LANES) {
    for (size_t i = 0; i < weft_min_size(LANES, count - first); i++) {
      const float x = values[first + i];
      low[i] = x < low[i] ? x : low[i];
      high[i] = x > high[i] ? x : high[i];
      poison[i] += x * 0;
    }
  }
  bool finite = true;
  for (size_t i = 0; i < LANES; i++) {
    *range = (weft_clamp){fminf(range->low, low[i]), fmaxf(range->high, high[i])};
    finite = finite && poison[i] == 0;
  }
  return finite;
}

typedef struct {
  const weft_graph *real;
  weft_engine *engine;
  void **tensors;
  weft_clamp *ranges;
} calibration;

static weft_status observe(const calibration *state, size_t index, size_t row, weft_error *error) {
  const weft_tensor *tensor = &state->real->tensors[index];
  if (tensor->type == WEFT_FLOAT32 &&
      !widen(&state->ranges[index], state->tensors[index], weft_shape_elements(&tensor->shape))) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "calibration row %zu makes tensor '%.200s' NaN or infinite", row,
                     tensor->name);
  }
  return WEFT_OK;
}

static weft_status observe_row(const calibration *state, const weft_array *inputs, size_t row,
                               weft_error *error) {
  const weft_graph *real = state->real;
  for (size_t i = 0; i < real->input_count; i++) {
    const size_t bytes = weft_tensor_bytes(&real->tensors[real->inputs[i]]);
    memcpy(state->tensors[real->inputs[i]], (const uint8_t *)inputs[i].data + row * bytes, bytes);
    WEFT_TRY(observe(state, real->inputs[i], row, error));
  }
  for (size_t i = 0; i < real->layer_count; i++) {
    WEFT_TRY(state->engine->run_layer(state->engine, i, state->tensors, error));
    WEFT_TRY(observe(state, real->layers[i].output, row, error));
  }
  return WEFT_OK;
}

weft_status weft_calibrate(const weft_graph *real, const weft_array *inputs, size_t rows,
                           void (*progress)(size_t done, size_t total), weft_graph *graph,
                           weft_error *error) {
  calibration state = {.real = real,
                       .ranges = weft_allocate(real->tensor_count, sizeof(weft_clamp))};
  weft_status status = state.ranges != NULL ? weft_real_create(real, &state.engine, error)
                                            : WEFT_OUT_OF_MEMORY(error);
  status = status == WEFT_OK ? weft_tensors_create(real, &state.tensors, error) : status;
  for (size_t row = 0; status == WEFT_OK && row < rows; row++) {
    if (progress != NULL) {
      progress(row, rows);
    }
    status = observe_row(&state, inputs, row, error);
  }
  weft_tensors_free(state.tensors);
  weft_engine_free(state.engine);
  status = status == WEFT_OK ? weft_lower(real, state.ranges, graph, error) : status;
  free(state.ranges);
  return status;
}
