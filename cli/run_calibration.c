#include "run_calibration.h"

#include <math.h>

#include "memory_cap.h"
#include "print.h"
#include "weft/host.h"
#include "weft/load.h"
#include "weft/real.h"

// Seeded inputs say nothing about accuracy, so without --input this many samples are compared.
enum { COMPARED_SAMPLES = 32 };

static weft_status calibrate(run_calibration *calibration, const char *model, run_data *data,
                             weft_graph *graph, weft_error *error) {
  run_data *samples = &calibration->samples;
  samples->calibrates = samples->converts = data->converts = true;
  for (size_t o = 0; o < data->output_paths.count; o++) {
    WEFT_TRY(run_data_protect(samples, model, data->output_paths.items[o], error));
  }
  WEFT_TRY(run_data_open(samples, model, &calibration->real, error));
  WEFT_TRY(run_data_open(data, model, &calibration->real, error));
  WEFT_TRY(cli_claim_blas_memory(error));
  const weft_status status = weft_calibrate(&calibration->real, samples->inputs, samples->rows,
                                            cli_progress, graph, error);
  cli_progress(0, 0);
  calibration->quantised = true;
  return status;
}

weft_status run_calibration_load(run_calibration *calibration, const char *model, run_data *data,
                                 weft_graph *graph, weft_error *error) {
  const bool has_samples = calibration->samples.input_paths.count > 0;
  weft_graph *real = &calibration->real;
  WEFT_TRY(weft_load_model(model, real, error));
  const weft_status status = real->real ? weft_lower(real, NULL, graph, error) : WEFT_OK;
  if (status == WEFT_ERR_ARGUMENT && has_samples) {
    return calibrate(calibration, model, data, graph, error);
  }
  if (status != WEFT_OK) {
    const weft_error cause = *error;
    weft_error_set(
        error, "%s: %s%s", model, cause.message,
        status == WEFT_ERR_ARGUMENT ? "; give sample inputs with --calibration X.npy" : "");
    return status;
  }
  if (has_samples) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s is quantised already: leave out --calibration",
                     model);
  }
  if (!real->real) {
    *graph = *real;
    *real = (weft_graph){0};
  }
  weft_graph_free(real);
  return run_data_open(data, model, graph, error);
}

typedef struct {
  weft_engine *engine;
  weft_array *outputs;
} side;

static weft_status run_side(side *own, const weft_graph *graph, const run_data *data, size_t rows,
                            weft_error *error) {
  WEFT_TRY(run_allocate_outputs(graph, rows, &own->outputs, error));
  weft_run run = {.graph = graph,
                  .engines = &own->engine,
                  .engine_count = 1,
                  .rows = rows,
                  .inputs = data->inputs,
                  .outputs = own->outputs,
                  .progress = cli_progress};
  const weft_status status = weft_run_rows(&run, error);
  cli_progress(0, 0);
  return status;
}

static weft_status compare(run_calibration *calibration, const run_data *data,
                           const weft_graph *graph, weft_image *image, side *sides,
                           weft_error *error) {
  run_quantisation *result = &calibration->result;
  result->calibration_rows = calibration->samples.rows;
  result->compared_on_inputs = data->input_paths.count > 0;
  const run_data *compared = result->compared_on_inputs ? data : &calibration->samples;
  const size_t rows = result->compared_on_inputs || compared->rows < COMPARED_SAMPLES
                          ? compared->rows
                          : COMPARED_SAMPLES;
  result->compared_rows = rows;
  weft_codec codec = weft_codec_default();
  codec.schemes = WEFT_SCHEME_BIT(WEFT_SCHEME_RAW);
  WEFT_TRY(weft_image_build(graph->weights, graph->weights_count, &codec, 1, weft_host_encode,
                            image, error));
  WEFT_TRY(weft_real_create(&calibration->real, &sides[0].engine, error));
  WEFT_TRY(weft_host_create(graph, image, &sides[1].engine, error));
  WEFT_TRY(run_side(&sides[0], &calibration->real, compared, rows, error));
  WEFT_TRY(run_side(&sides[1], graph, compared, rows, error));
  result->drift = weft_output_drift(graph, rows, sides[0].outputs, sides[1].outputs);
  result->float_top1 = data->labels_path != NULL ? weft_top1(&graph->tensors[graph->outputs[0]],
                                                             rows, sides[0].outputs, &data->labels)
                                                 : NAN;
  return WEFT_OK;
}

weft_status run_calibration_compare(run_calibration *calibration, const run_data *data,
                                    const weft_graph *graph, weft_error *error) {
  if (!calibration->quantised) {
    return WEFT_OK;
  }
  weft_image image = {0};
  side sides[2] = {{0}};
  const weft_status status = compare(calibration, data, graph, &image, sides, error);
  for (int s = 0; s < 2; s++) {
    weft_engine_free(sides[s].engine);
    run_free_outputs(sides[s].outputs, graph->output_count);
  }
  weft_image_free(&image);
  run_calibration_close(calibration);
  return status;
}

void run_calibration_close(run_calibration *calibration) {
  run_data_close(&calibration->samples);
  weft_graph_free(&calibration->real);
}
