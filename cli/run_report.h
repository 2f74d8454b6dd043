// What weft run found, as a table or as JSON.
#ifndef WEFT_CLI_RUN_REPORT_H
#define WEFT_CLI_RUN_REPORT_H

#include "weft/rtl.h"
#include "weft/run.h"
#include "weft/sparsity.h"

// What quantising a float model did to its outputs, before any pruning.
typedef struct {
  size_t calibration_rows, compared_rows;
  bool compared_on_inputs;  // and not on calibration rows
  weft_drift drift;
  double float_top1;  // NAN without labels
} run_quantisation;

typedef struct {
  const char *model, *engine;
  bool on_rtl;  // whether the costs were counted in RTL or computed
  const weft_graph *graph;
  const weft_image *image;
  const weft_codec *codec;
  const weft_pruning *pruning;
  const weft_rtl_options *platform;
  const weft_layer_cost *costs;  // per layer
  bool streams_only;             // the accelerator does not take them: only weight bytes are known
  const double *host_seconds;    // per layer, or NULL

  bool seeded;
  size_t rows;
  uint64_t mismatches;
  const char *failure;                // the first mismatch, or NULL
  const run_quantisation *quantised;  // NULL unless weft did it
  const weft_drift *drift;            // NULL unless pruned
  uint64_t masked_weights;            // by the pruning
  double top1, unpruned_top1;         // NAN without labels
} run_report;

void print_run_table(const run_report *report);
weft_status print_run_json(const run_report *report, weft_error *error);

#endif
