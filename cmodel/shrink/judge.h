// Comparing a changed network's outputs with the original's.
#ifndef WEFT_SHRINK_JUDGE_H
#define WEFT_SHRINK_JUDGE_H

#include "shrink/pool.h"
#include "weft/shrink.h"

typedef struct {
  const weft_graph *original;
  weft_samples samples;
  weft_metric metric;
  size_t *tensors;  // that each output is judged by
  float **before, **after;
  double *variance;
  size_t classes, examples;  // in a row of the first output; 0 unless the metric is about classes
  float *handicaps;  // per example: how much of its margin it may owe to having been trained on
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

// The part of a verdict on classes that is mostly luck, unless candidates share it.
typedef struct {
  double distortion, drop, margin;
} shrink_evidence;

// `budget` is in the metric's units, or NAN. The verdict's bound leaves out `evidence`, which is
// set only if the metric is about classes.
weft_verdict shrink_verdict(shrink_judge *judge, double budget, shrink_evidence *evidence);

// A cautious estimate of the drop of candidate `own`, from all that were made in the same way.
double shrink_pooled_bound(const shrink_evidence *all, size_t count, size_t own);

// The verdict on two graphs without layers.
weft_verdict shrink_weight_verdict(const weft_graph *original, const weft_graph *changed);

#endif
