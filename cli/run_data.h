// The arrays that weft run reads and writes.
#ifndef WEFT_CLI_RUN_DATA_H
#define WEFT_CLI_RUN_DATA_H

#include "options.h"
#include "weft/file.h"
#include "weft/run.h"

typedef struct {
  cli_texts input_paths, output_paths;
  const char *labels_path;
  uint32_t row_limit;  // 0 for all rows, or for one seeded row
  bool calibrates;     // the inputs came with --calibration
  bool converts;       // a float input takes an array of any type

  size_t rows;
  weft_array inputs[CLI_MAX_TEXTS];
  weft_array labels;
  weft_output files[CLI_MAX_TEXTS];
} run_data;

// Loads the inputs and labels, checks them against the graph, and opens the output files.
weft_status run_data_open(run_data *data, const char *model_path, const weft_graph *graph,
                          weft_error *error);

// Fails if writing `path` would replace a file that the run reads.
weft_status run_data_protect(const run_data *data, const char *model_path, const char *path,
                             weft_error *error);

weft_status run_data_write(run_data *data, const weft_array *outputs, weft_error *error);
void run_data_close(run_data *data);

// An array of `rows` rows for each of the graph's outputs. Free them after a failure too.
weft_status run_allocate_outputs(const weft_graph *graph, size_t rows, weft_array **outputs,
                                 weft_error *error);
void run_free_outputs(weft_array *outputs, size_t count);

#endif
