// Comparing a changed network's outputs with the original's.
#ifndef WEFT_SHRINK_JUDGE_H
#define WEFT_SHRINK_JUDGE_H

#include "shrink/pool.h"
#include "weft/shrink.h"

enum { SHRINK_MOST_PRECEDENTS = 16 };

typedef struct {
  const weft_graph *original;
  weft_samples samples;
  weft_metric metric;
  size_t *tensors;  // that each output is judged by
  float **before, **after;
  double *variance;
  size_t classes, examples;  // in a row of the first output; 0 unless the metric is about classes
  // Of earlier verdicts. Set the count to 0 when candidates start to be made in another way.
  struct {
    double distortion, drop;
  } precedents[SHRINK_MOST_PRECEDENTS];
  size_t precedent_count;
} shrink_judge;

// Runs the original on the samples.
weft_status shrink_judge_create(shrink_judge *judge, const weft_graph *original,
                                const weft_samples *samples, weft_metric metric, shrink_pool *pool,
                                weft_error *error);

// Runs `changed`, for the calls below.
weft_status shrink_hear(shrink_judge *judge, const weft_graph *changed, weft_error *error);

// A smooth measure of the change: a classifier's Kullback-Leibler divergence, and other outputs'
// noise over their variance.
double shrink_distortion(const shrink_judge *judge);

// `budget` is in the metric's units, or NAN.
weft_verdict shrink_verdict(shrink_judge *judge, double budget);

// The same for two graphs without layers.
weft_verdict shrink_weight_verdict(const weft_graph *original, const weft_graph *changed);

#endif
