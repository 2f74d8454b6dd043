// What training changes: a real number behind each integer weight and bias, and the optimiser's
// state.
#ifndef WEFT_SHRINK_TUNE_PARAMETERS_H
#define WEFT_SHRINK_TUNE_PARAMETERS_H

#include "weft/tune.h"

// One changeable layer's place in the arrays below. Its biases follow its weights.
typedef struct {
  size_t layer, first, weights, filters;
  float low, high;  // the range of its weights, in steps from the zero point
  float typical;    // the root mean square of those that may change
  float *means;     // of the input under each column of the weights
} weft_trained_layer;

static inline const weft_weights *weights_of(const weft_graph *graph,
                                             const weft_trained_layer *trained) {
  return &graph->weights[graph->layers[trained->layer].weights];
}

// Weights count steps of their filter's scale. In place of a bias stands the filter's output for
// the mean input, in steps of the output. Changing or pruning a weight then leaves that mean where
// it was, which steadies training much as batch norm would.
typedef struct {
  weft_trained_layer *layers;
  size_t layer_count, count;
  // One block of WEFT_STATE_ARRAYS arrays, which starts at `values`: all that a checkpoint holds.
  float *values;
  float *kept;      // 1, or 0 for a weight that must stay 0
  float *momentum;  // the running mean of the steps
  float *power;     // the running sum of the gradient's square
  float *steps;     // scratch
} weft_parameters;

enum { WEFT_STATE_ARRAYS = 4 };

// On failure, too, the parameters must be freed.
weft_status weft_parameters_init(weft_parameters *parameters, const weft_graph *graph,
                                 uint8_t *const *masks, const weft_samples *samples,
                                 weft_error *error);
void weft_parameters_free(weft_parameters *parameters);

// Step number `step`, from 0. `gradient` is that of the real weights and biases, and is
// overwritten.
void weft_parameters_update(weft_parameters *parameters, const weft_graph *graph, float *gradient,
                            float rate, uint64_t step);

// Rounds the parameters into the graph's weights and filter tables.
void weft_parameters_store(const weft_parameters *parameters, weft_graph *graph);

// Prunes the groups that matter least until `sparsity` is reached, as weft_tuning counts it.
weft_status weft_parameters_prune(weft_parameters *parameters, const weft_graph *graph,
                                  const weft_tuning *tuning, double sparsity, weft_error *error);

// A checkpoint. `run` tells one run's from another's.
weft_status weft_checkpoint_save(const char *path, uint32_t run, uint32_t epochs_done,
                                 const weft_parameters *parameters, weft_error *error);
// Changes nothing if there is no file.
weft_status weft_checkpoint_load(const char *path, uint32_t run, uint32_t *epochs_done,
                                 weft_parameters *parameters, weft_error *error);
// Takes the parameters before any training.
uint32_t weft_checkpoint_run(const weft_parameters *parameters, const weft_graph *teacher,
                             const weft_graph *student, const weft_samples *samples,
                             const weft_tuning *tuning);

#endif
