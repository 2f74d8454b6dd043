#include "run_data.h"

#include <math.h>
#include <stdlib.h>

#include "outputs.h"
#include "weft/load.h"
#include "weft/source.h"

static weft_status about(const char *path, weft_status status, weft_error *error) {
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", path);
  }
  return status;
}

static weft_status convert_to_float(weft_array *array, weft_error *error) {
  const size_t count = weft_shape_elements(&array->shape);
  float *reals = calloc(count + 1, sizeof *reals);
  if (reals == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < count; i++) {
    reals[i] = (float)weft_element(array->type, array->data, i);
  }
  free(array->data);
  *array = (weft_array){WEFT_FLOAT32, array->shape, reals};
  return WEFT_OK;
}

// They are compared with a float model's outputs, which would have no finite error.
static weft_status check_finite(const weft_array *array, size_t rows, weft_error *error) {
  const size_t count = array->type == WEFT_FLOAT32 ? weft_shape_elements(&array->shape) : 0;
  for (size_t i = 0; i < count; i++) {
    if (!isfinite(((const float *)array->data)[i])) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "row %zu holds NaN or infinity", i / (count / rows));
    }
  }
  return WEFT_OK;
}

static weft_status load_inputs(run_data *data, const weft_graph *graph, weft_error *error) {
  if (data->input_paths.count != graph->input_count) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "the model has %zu inputs: give --%s once for each, not %zu times",
                     graph->input_count, data->calibrates ? "calibration" : "input",
                     data->input_paths.count);
  }
  for (size_t i = 0; i < graph->input_count; i++) {
    const char *path = data->input_paths.items[i];
    size_t rows = 0;
    WEFT_TRY(weft_load_array(path, &data->inputs[i], error));
    if (data->converts && graph->tensors[graph->inputs[i]].type == WEFT_FLOAT32 &&
        data->inputs[i].type != WEFT_FLOAT32) {
      WEFT_TRY(convert_to_float(&data->inputs[i], error));
    }
    WEFT_TRY(about(
        path, weft_count_rows(&graph->tensors[graph->inputs[i]], &data->inputs[i], &rows, error),
        error));
    if (data->converts) {
      WEFT_TRY(about(path, check_finite(&data->inputs[i], rows, error), error));
    }
    if (i > 0 && rows != data->rows) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s has %zu rows, and %s has %zu", path, rows,
                       data->input_paths.items[0], data->rows);
    }
    data->rows = rows;
  }
  return WEFT_OK;
}

static weft_status load_labels(run_data *data, const weft_graph *graph, weft_error *error) {
  if (data->input_paths.count == 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "--labels needs the --input that they label");
  }
  WEFT_TRY(weft_load_array(data->labels_path, &data->labels, error));
  return about(
      data->labels_path,
      weft_check_labels(&graph->tensors[graph->outputs[0]], data->rows, &data->labels, error),
      error);
}

weft_status run_data_protect(const run_data *data, const char *model_path, const char *path,
                             weft_error *error) {
  for (size_t i = 0; i < data->input_paths.count; i++) {
    WEFT_TRY(weft_refuse_overwrite(path, data->input_paths.items[i], error));
  }
  if (data->labels_path != NULL) {
    WEFT_TRY(weft_refuse_overwrite(path, data->labels_path, error));
  }
  // Only a source knows of the model's external data, and a model without weights is not one.
  weft_source source;
  const weft_status status = weft_source_open(model_path, &source, NULL) == WEFT_OK
                                 ? weft_source_refuse_overwrite(&source, path, error)
                                 : weft_refuse_overwrite(path, model_path, error);
  weft_source_close(&source);
  return status;
}

weft_status run_data_open(run_data *data, const char *model_path, const weft_graph *graph,
                          weft_error *error) {
  data->rows = data->row_limit > 0 ? data->row_limit : 1;
  if (data->input_paths.count > 0) {
    WEFT_TRY(load_inputs(data, graph, error));
  }
  if (data->labels_path != NULL) {
    WEFT_TRY(load_labels(data, graph, error));
  }
  if (data->row_limit > 0 && data->row_limit < data->rows) {
    data->rows = data->row_limit;
  }
  if (data->output_paths.count > 0 && data->output_paths.count != graph->output_count) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "the model has %zu outputs: give --output once for each, not %zu times",
                     graph->output_count, data->output_paths.count);
  }
  for (size_t o = 0; o < data->output_paths.count; o++) {
    WEFT_TRY(run_data_protect(data, model_path, data->output_paths.items[o], error));
    WEFT_TRY(cli_output_open(data->output_paths.items[o], &data->files[o], error));
  }
  return WEFT_OK;
}

weft_status run_data_write(run_data *data, const weft_array *outputs, weft_error *error) {
  for (size_t o = 0; o < data->output_paths.count; o++) {
    WEFT_TRY(about(data->output_paths.items[o],
                   weft_npy_write(data->files[o].stream, &outputs[o], error), error));
  }
  return weft_output_commit_all(data->files, data->output_paths.count, error);
}

void run_data_close(run_data *data) {
  for (size_t i = 0; i < CLI_MAX_TEXTS; i++) {
    weft_array_free(&data->inputs[i]);
    weft_output_discard(&data->files[i]);
  }
  weft_array_free(&data->labels);
}

weft_status run_allocate_outputs(const weft_graph *graph, size_t rows, weft_array **outputs,
                                 weft_error *error) {
  *outputs = calloc(graph->output_count, sizeof **outputs);
  if (*outputs == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t o = 0; o < graph->output_count; o++) {
    WEFT_TRY(weft_allocate_rows(&graph->tensors[graph->outputs[o]], rows, &(*outputs)[o], error));
  }
  return WEFT_OK;
}

void run_free_outputs(weft_array *outputs, size_t count) {
  for (size_t o = 0; outputs != NULL && o < count; o++) {
    weft_array_free(&outputs[o]);
  }
  free(outputs);
}
