// The smallest or fastest weights within an accuracy budget (docs/shrink.md; library weft_shrink).
#ifndef WEFT_SHRINK_H
#define WEFT_SHRINK_H

#include "weft/change.h"
#include "weft/codec.h"
#include "weft/hardware.h"

WEFT_BEGIN_DECLS

// What a drop is measured in.
typedef enum {
  WEFT_METRIC_TOP1,        // points of top-1 accuracy
  WEFT_METRIC_AGREEMENT,   // per cent of rows whose class changes
  WEFT_METRIC_OUTPUT_SNR,  // the worst output's noise, in per cent of its variance
  WEFT_METRIC_WEIGHT_SNR,  // the weights' noise, in per cent of their power
  WEFT_METRIC_USER,        // the units of the user's score
} weft_metric;

// Top-1 with labels, agreement for a lone softmax or arg-max, weight SNR for a graph without
// layers, and otherwise output SNR.
weft_metric weft_default_metric(const weft_graph *graph, bool labels);

// How a changed model compares with its original on rows that were kept out of the fitting.
typedef struct {
  size_t rows;
  double before, after;  // top-1 or agreement in per cent, SNR in dB, or the user's score
  double drop;           // as counted
  double error;          // the standard error of `drop`; NAN if unknown
  double bound;          // the cautious estimate that is held to the budget; at least `drop`
  bool too_few_rows;     // to tell a drop of the budget from none
  double agreement;      // per cent; NAN unless the metric is about classes
  double snr_db;
} weft_verdict;

// Where weights are stored and run.
typedef struct {
  weft_codec codec;
  weft_hardware hardware;
  weft_memory_timing memory;
} weft_target;

// What a weight tensor takes.
typedef struct {
  uint64_t bytes;   // with its descriptor
  uint64_t cycles;  // of the layers that use it, by the cycle model; 0 if that cannot tell
  uint64_t subsets, empty_subsets;
  uint32_t levels;  // distinct deltas
} weft_footprint;

// Of the graph's weight tensor `index`.
weft_status weft_footprint_of(const weft_graph *graph, size_t index, const weft_target *target,
                              weft_footprint *footprint, weft_error *error);
// Of all of them, with the most levels that one has.
weft_status weft_total_footprint(const weft_graph *graph, const weft_target *target,
                                 weft_footprint *total, weft_error *error);

// Reorders the channels between layers from the most used to the least, so that weak ones share
// subsets and fall together. No output changes. After a failure the graph is only fit to be freed.
weft_status weft_sort_channels(weft_graph *graph, weft_error *error);

// A model that the search has just tried. Later ones may revise its bound.
typedef struct {
  weft_footprint total;
  weft_verdict verdict;
  bool tuned, within_budget;
} weft_candidate;

typedef struct {
  weft_target target;
  bool for_cycles;  // the objective; otherwise bytes
  weft_metric metric;
  double max_drop;        // above 0, or NAN to apply `sparsity` and `masks` and nothing more
  double sparsity;        // the fraction of all groups to empty, or NAN to leave it to the search
  uint32_t group;         // adjacent weights in a group
  uint8_t *const *masks;  // as change.h describes them, or NULL
  uint64_t seed;

  void *context;  // of the callbacks, which may be NULL
  // Gives WEFT_METRIC_USER; higher is better.
  weft_status (*score)(void *context, const weft_graph *graph, double *score, weft_error *error);
  // Improves a candidate in place, under `masks`. `round` counts the calls from 0.
  weft_status (*tune)(void *context, weft_graph *graph, uint8_t *const *masks,
                      const weft_samples *samples, uint32_t round, weft_error *error);
  void (*tried)(void *context, const weft_candidate *candidate);
  void (*progress)(size_t done, size_t total);
} weft_shrinking;

typedef struct {
  weft_verdict verdict;
  size_t fitted_rows;
  uint32_t candidates;
  bool changed;  // if not, nothing that was tried did better within the budget
  bool tuned;
} weft_shrunk;

// Fills an empty `changed` with the best model found, and leaves it empty on failure. `inputs` has
// `rows` rows for each of the graph's inputs, and `labels` may be NULL. A graph without layers
// needs neither. Fails with WEFT_ERR_MISMATCH if `sparsity` or `masks` alone break the budget.
//
// The result depends only on the arguments and on OpenBLAS's kernels for the processor.
weft_status weft_shrink(const weft_graph *graph, const weft_array *inputs, const weft_array *labels,
                        size_t rows, const weft_shrinking *options, weft_graph *changed,
                        weft_shrunk *result, weft_error *error);

WEFT_END_DECLS

#endif
