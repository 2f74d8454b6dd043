// Loading weft run's model, and quantising it if it is float.
#ifndef WEFT_CLI_RUN_CALIBRATION_H
#define WEFT_CLI_RUN_CALIBRATION_H

#include "run_data.h"
#include "run_report.h"

typedef struct {
  run_data samples;
  weft_graph real;
  bool quantised;
  run_quantisation result;
} run_calibration;

// Fills `graph`, and opens `data` for it before any long work.
weft_status run_calibration_load(run_calibration *calibration, const char *model, run_data *data,
                                 weft_graph *graph, weft_error *error);

// If the model was quantised, fills in the result from the inputs, or else from some samples.
weft_status run_calibration_compare(run_calibration *calibration, const run_data *data,
                                    const weft_graph *graph, weft_error *error);

void run_calibration_close(run_calibration *calibration);

#endif
