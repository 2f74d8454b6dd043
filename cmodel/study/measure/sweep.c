#include "weft/sweep.h"

#include <math.h>
#include <omp.h>

#include "study/measure/parts.h"

typedef struct {
  weft_measurement measurement;
  weft_traffic *traffic;
  weft_array *outputs;
} workspace;

static void summarise(const weft_measurement *found, weft_variant *variant) {
  double signal = 0;
  double noise = 0;
  double subsets[WEFT_SUBSET_SIZES] = {0};
  for (size_t t = 0; t < found->tensor_count; t++) {
    const weft_measured *tensor = &found->tensors[t];
    variant->weights += weft_measured_count(tensor);
    variant->zeros += tensor->zeros;
    signal += tensor->signal;
    noise += tensor->noise;
    for (unsigned i = 0; i < WEFT_SUBSET_SIZES; i++) {
      variant->empty[i] += tensor->of_body_size[i][0];
      subsets[i] += (double)(tensor->rows * weft_ceil_div(tensor->columns, (size_t)4 << i));
    }
    if (weft_measured_count(tensor) > weft_measured_count(&variant->largest)) {
      variant->largest = *tensor;
      variant->largest.sizes = NULL;
    }
  }
  for (unsigned i = 0; i < WEFT_SUBSET_SIZES; i++) {
    variant->empty[i] /= subsets[i];
  }
  variant->weight_snr_db = noise > 0 ? 10 * log10(signal / noise) : INFINITY;
}

static weft_cost cost_of(const weft_measurement *found, size_t coder, const weft_platform *platform,
                         const weft_traffic *traffic) {
  weft_cost cost = {.held = true, .has_traffic = weft_traffic_known(found, platform, coder)};
  for (size_t t = 0; t < found->tensor_count; t++) {
    cost.bytes += found->tensors[t].sizes[coder].bytes + found->tensors[t].scale_bytes;
    cost.held = cost.held && found->tensors[t].sizes[coder].held;
    weft_traffic_add(&cost.traffic, &traffic[t]);
  }
  return cost;
}

static weft_status find_costs(const weft_sweep *sweep, weft_variant *variant, workspace *work,
                              weft_error *error) {
  const weft_measurement *found = &work->measurement;
  const size_t count = sweep->coder_count * sweep->platform_count;
  work->traffic = weft_allocate(count * found->tensor_count, sizeof *work->traffic);
  variant->costs = weft_allocate(count, sizeof *variant->costs);
  if (work->traffic == NULL || variant->costs == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  WEFT_TRY(weft_traffic_of(found, sweep->platforms, sweep->platform_count, work->traffic, error));
  for (size_t i = 0; i < count; i++) {
    variant->costs[i] =
        cost_of(found, i / sweep->platform_count, &sweep->platforms[i % sweep->platform_count],
                work->traffic + i * found->tensor_count);
  }
  return WEFT_OK;
}

static weft_status score(const weft_sweep *sweep, const weft_array *before, weft_variant *variant,
                         workspace *work, weft_error *error) {
  const weft_graph *graph = &work->measurement.graph;
  if (!variant->subject->runnable) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "the model cannot run at %u bits: %.500s",
                     variant->recipe.bits, variant->subject->no_layers.message);
  }
  const weft_array *after = before;
  if (work->measurement.changed || variant->subject != sweep->reference) {
    WEFT_TRY(weft_outputs_create(graph, sweep->inputs, sweep->rows, &work->outputs, error));
    after = work->outputs;
  }
  variant->output_snr_db = weft_output_drift(graph, sweep->rows, before, after).snr_db;
  if (sweep->labels != NULL) {
    variant->top1 =
        weft_top1(&graph->tensors[graph->outputs[0]], sweep->rows, after, sweep->labels);
  }
  return WEFT_OK;
}

static weft_status run_variant(const weft_sweep *sweep, const weft_array *before,
                               weft_variant *variant, workspace *work, weft_error *error) {
  *variant = (weft_variant){variant->subject, variant->recipe, .output_snr_db = NAN, .top1 = NAN};
  const weft_measure_options options = {.recipe = variant->recipe,
                                        .coders = sweep->coders,
                                        .coder_count = sweep->coder_count,
                                        .reference = sweep->reference};
  WEFT_TRY(weft_measure(variant->subject, &options, &work->measurement, error));
  summarise(&work->measurement, variant);
  WEFT_TRY(find_costs(sweep, variant, work, error));
  return before != NULL ? score(sweep, before, variant, work, error) : WEFT_OK;
}

static weft_status run_variants(const weft_sweep *sweep, const weft_array *before,
                                weft_variant *variants, size_t count, weft_error *error) {
  study_failure failure = {0};
  size_t done = 0;
  // With few variants and nothing to run, the cores are better spent within each.
  const bool together = before != NULL || count >= (size_t)omp_get_max_threads();
#pragma omp parallel for schedule(dynamic) if (together)
  for (size_t i = 0; i < count; i++) {
    if (!study_is_moot(&failure, i)) {
      workspace work = {0};
      weft_error own;
      study_note(&failure, i, run_variant(sweep, before, &variants[i], &work, &own), &own);
      weft_outputs_free(&work.measurement.graph, work.outputs);
      free(work.traffic);
      weft_measurement_free(&work.measurement);
    }
#pragma omp critical(weft_study_progress)
    if (sweep->progress != NULL) {
      sweep->progress(++done, count);
    }
  }
  return study_outcome(&failure, error);
}

weft_status weft_sweep_run(const weft_sweep *sweep, weft_variant *variants, size_t count,
                           weft_error *error) {
  const weft_graph *graph = &sweep->reference->graph;
  weft_array *before = NULL;
  weft_status status = sweep->inputs != NULL
                           ? weft_outputs_create(graph, sweep->inputs, sweep->rows, &before, error)
                           : WEFT_OK;
  if (status == WEFT_OK) {
    status = run_variants(sweep, before, variants, count, error);
  }
  weft_outputs_free(graph, before);
  return status;
}

static bool beats(const weft_contender *a, const weft_contender *b) {
  bool as_good = a->league == b->league;
  bool better = false;
  for (size_t i = 0; as_good && i < sizeof a->objectives / sizeof *a->objectives; i++) {
    as_good = a->objectives[i] <= b->objectives[i];
    better = better || a->objectives[i] < b->objectives[i];
  }
  return as_good && better;
}

void weft_mark_front(weft_contender *points, size_t count) {
  size_t champion = 0;  // what beat the last point is likely to beat the next
  for (size_t i = 0; i < count; i++) {
    size_t tried = 0;
    for (; tried < count && !beats(&points[champion], &points[i]); tried++) {
      champion = (champion + 1) % count;
    }
    points[i].on_front = tried == count;
  }
}
