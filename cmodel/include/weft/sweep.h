// Measuring one model under many recipes, and finding the best trade-offs.
#ifndef WEFT_SWEEP_H
#define WEFT_SWEEP_H

#include "weft/measure.h"

WEFT_BEGIN_DECLS

// The whole model under one scheme on one platform.
typedef struct {
  uint64_t bytes;  // with scales
  bool held;       // every tensor
  bool has_traffic;
  weft_traffic traffic;
} weft_cost;

typedef struct {
  const weft_subject *subject;
  weft_recipe recipe;

  // weft_sweep_run() sets the rest. Figures that are not known are NAN.
  uint64_t weights, zeros;
  double empty[WEFT_SUBSET_SIZES];  // the share of subsets that hold only zeros
  double weight_snr_db;             // against the reference; infinite if nothing changed
  double output_snr_db, top1;
  weft_measured largest;  // the largest tensor, without its sizes
  weft_cost *costs;       // by coder, then by platform; the caller frees them, on failure too
} weft_variant;

typedef struct {
  const weft_subject *reference;  // the model before any change
  const weft_coder *coders;
  const weft_platform *platforms;
  size_t coder_count, platform_count;
  const weft_array *inputs, *labels;  // as in run.h, or NULL; they need subjects that run
  size_t rows;
  void (*progress)(size_t done, size_t total);  // may be NULL; called by one thread at a time
} weft_sweep;

// Each variant is pruned, surveyed and run once, whatever the coders and platforms. Uses all cores.
weft_status weft_sweep_run(const weft_sweep *sweep, weft_variant *variants, size_t count,
                           weft_error *error);

// A point competes with those of the same `league`. Less is better in each objective.
typedef struct {
  size_t league;
  double objectives[3];
  bool on_front;
} weft_contender;

// Marks the points that no other equals in every objective and beats in one.
void weft_mark_front(weft_contender *points, size_t count);

WEFT_END_DECLS

#endif
