// Running a network on rows of inputs: several engines in lockstep, and scoring the outputs.
#ifndef WEFT_RUN_H
#define WEFT_RUN_H

#include "weft/engine.h"
#include "weft/npy.h"

WEFT_BEGIN_DECLS

// Counts the rows, each one value of `tensor`, that `array` holds. Axes of length 1 do not matter,
// and a batch may be folded into the first axis. Fails on another type or shape.
weft_status weft_count_rows(const weft_tensor *tensor, const weft_array *array, size_t *rows,
                            weft_error *error);

// Allocates `rows` rows of `tensor`, which replace its batch axis if that has length 1.
weft_status weft_allocate_rows(const weft_tensor *tensor, size_t rows, weft_array *array,
                               weft_error *error);

// Where an engine first differed from the reference.
typedef struct {
  const char *engine;
  size_t row, layer, index;
  double expected, actual;
} weft_difference;

typedef struct {
  const weft_graph *graph;
  // The first is the reference. The others are compared with it after every layer, and go on from
  // its values, so that one wrong layer counts once. The outputs are those of the last.
  weft_engine *const *engines;
  size_t engine_count;
  size_t rows;
  const weft_array *inputs;  // one per graph input, or NULL for seeded values
  uint64_t seed;
  weft_array *outputs;  // one per graph output, from weft_allocate_rows(), or NULL
  // Unless NULL, called before each layer of each row.
  void (*progress)(size_t done, size_t total);

  size_t rows_done;
  uint64_t mismatches;  // elements, over all engines, layers and rows
  weft_difference first_mismatch;
} weft_run;

// Runs every row and fills in the results. Differences are not a failure; an engine's error is.
weft_status weft_run_rows(weft_run *run, weft_error *error);

// The best of several timings of each layer on `engine`, in seconds, on a seeded input.
weft_status weft_time_layers(const weft_graph *graph, weft_engine *engine, double *seconds,
                             weft_error *error);

// Checks that `labels` holds one class of `tensor` for each example in `rows` rows.
weft_status weft_check_labels(const weft_tensor *tensor, size_t rows, const weft_array *labels,
                              weft_error *error);

// The fraction of the first `rows` rows' examples whose first largest output is their label.
double weft_top1(const weft_tensor *tensor, size_t rows, const weft_array *outputs,
                 const weft_array *labels);

// How far outputs moved, in real values.
typedef struct {
  double largest_change;
  double snr_db;          // infinite if nothing moved
  double top1_agreement;  // on the first output; NAN if that is a single score
} weft_drift;

// `before` and `after` have an array of `rows` rows for each of the graph's outputs.
weft_drift weft_output_drift(const weft_graph *graph, size_t rows, const weft_array *before,
                             const weft_array *after);

WEFT_END_DECLS

#endif
