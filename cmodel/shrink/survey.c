// Measuring what changes to each tensor do to the network, and what they save.
#include <math.h>

#include "shrink/fit.h"
#include "shrink/prune.h"
#include "weft/tune.h"

const double SHRINK_CURVE_SPARSITIES[SHRINK_CURVE_POINTS] = {0, 0.15, 0.35, 0.55, 0.75, 0.9, 1};

// Probes aim at this distortion: well above the activations' own rounding, and still linear.
static const double PROBE_DISTORTION = 0.04;
// The multiplications that all probes, and the gradients, may take.
static const double PROBE_MACS = 1e12;
static const double GRADIENT_MACS = 3e10;
// G is measured on few rows and is only a model, so it is drawn towards a multiple of the identity.
static const float CURVATURE_DAMPING = 0.05F;
static const float CORRELATION_TRUST = 0.9F;

enum { MOST_ROWS = 512, LEAST_ROWS = 16, MOST_CURVED_FILTERS = 2048, PROBE_EFFORT = 2 };

static weft_samples affordable(const shrink_fitter *fitter, double macs) {
  const double per_row = 1 + weft_graph_macs(fitter->original);
  weft_samples samples = fitter->samples;
  samples.count =
      weft_min_size(samples.count, (size_t)fmin(fmax(macs / per_row, LEAST_ROWS), MOST_ROWS));
  return samples;
}

static void adopt(shrink_plan *plan, float *curvature, double coherent,
                  const weft_weights *weights) {
  const size_t n = weft_weights_filters(weights);
  double trace = 0;
  for (size_t f = 0; f < n; f++) {
    trace += curvature[f * n + f];
  }
  if (!(trace > 1e-30 && trace < 1e30)) {
    return;
  }
  const float trust = weights->depthwise ? 0 : CORRELATION_TRUST;
  for (size_t i = 0; i < n * n; i++) {
    const float value = (float)(curvature[i] * (double)n / trace);
    curvature[i] = i % (n + 1) == 0 ? value + CURVATURE_DAMPING : value * trust;
  }
  plan->curvature = curvature;
  plan->coherence = fmax(coherent / trace - 1, 0);
}

static weft_status measure_curvature(shrink_fitter *fitter, bool classifier, weft_error *error) {
  const weft_graph *graph = fitter->original;
  float **curvature = POOL_NEW(&fitter->pool, float *, graph->layer_count);
  for (size_t l = 0; curvature != NULL && l < graph->layer_count; l++) {
    const size_t n = weft_layer_is_changeable(graph, l) ? graph->layers[l].conv.out_channels : 0;
    curvature[l] = n > 0 && n <= MOST_CURVED_FILTERS ? POOL_NEW(&fitter->pool, float, n *n) : NULL;
  }
  double *coherent = POOL_NEW(&fitter->pool, double, graph->layer_count);
  WEFT_TRY(pool_check(&fitter->pool, error));
  const weft_samples samples = affordable(fitter, GRADIENT_MACS);
  const weft_status status = weft_filter_curvature(
      graph, &samples, classifier, fitter->options->seed, curvature, coherent, error);
  for (size_t l = 0; status == WEFT_OK && l < graph->layer_count; l++) {
    if (curvature[l] != NULL) {
      const size_t w = graph->layers[l].weights;
      adopt(&fitter->plans[w], curvature[l], coherent[l], &graph->weights[w]);
    }
  }
  // Without gradients, all filters of a layer count alike.
  return status == WEFT_ERR_UNSUPPORTED ? WEFT_OK : status;
}

typedef struct {
  shrink_fitter *fitter;
  shrink_turn *turn;
  shrink_plan *plan;
  shrink_judge *judge;
  shrink_coarsener coarsener;
  double signal;
  double floor;  // any change at all makes the activations round differently
  double best_miss;
} prober;

// Runs the network with the turn's tensor as it is now, for which the problem predicts `predicted`.
// The probe that comes closest to the aim sets the sensitivity.
static weft_status probe(prober *p, double predicted, double *measured, weft_error *error) {
  *measured = predicted / p->signal;
  if (p->turn->layer != SIZE_MAX) {
    WEFT_TRY(shrink_hear(p->judge, p->turn->changed, error));
    *measured = fmax(shrink_distortion(p->judge), PROBE_DISTORTION / 1000);
  }
  const double miss = fabs(log(*measured / PROBE_DISTORTION));
  if (predicted > 0 && miss < p->best_miss) {
    p->best_miss = miss;
    p->plan->sensitivity = fmax(*measured - p->floor, *measured / 4) / predicted;
  }
  return WEFT_OK;
}

static weft_status footprint(const prober *p, weft_footprint *found, weft_error *error) {
  return weft_footprint_of(p->turn->changed, p->turn->weights, &p->fitter->options->target, found,
                           error);
}

static double cost_of(const prober *p, const weft_footprint *found) {
  return p->fitter->options->for_cycles ? (double)found->cycles : 8 * (double)found->bytes;
}

// What a bit costs in cycles: nothing unless the layer waits for its weights.
static weft_status price_bits(prober *p, const weft_footprint *whole, weft_error *error) {
  weft_footprint coarse;
  WEFT_TRY(footprint(p, &coarse, error));
  const double saved = 8 * ((double)whole->bytes - (double)coarse.bytes);
  const double of_empties = ((double)coarse.empty_subsets - (double)whole->empty_subsets) /
                            (double)whole->subsets * cost_of(p, whole);
  const double gain = cost_of(p, whole) - cost_of(p, &coarse) - fmax(of_empties, 0);
  p->plan->bit_cost = saved > 0 ? fmax(gain, 0) / saved : 0;
  return WEFT_OK;
}

// Takes the slope between the best probe and one that is 16 times as gentle.
static weft_status remove_floor(prober *p, double price, double predicted, weft_error *error) {
  const double measured = p->plan->sensitivity * predicted;
  shrink_coarsen_roughly(&p->coarsener, price / 16);
  shrink_store(p->turn, &p->coarsener.best);
  const double gentle = p->coarsener.best.distortion;
  double found;
  p->best_miss = 0;
  WEFT_TRY(probe(p, gentle, &found, error));
  if (gentle < predicted / 2) {
    p->plan->sensitivity =
        fmax((measured - found) / (predicted - gentle), p->plan->sensitivity / 4);
    p->floor = fmax(found - p->plan->sensitivity * gentle, 0);
  }
  return WEFT_OK;
}

static weft_status probe_steps(prober *p, const weft_footprint *whole, weft_error *error) {
  const double count = (double)weft_weights_count(p->turn->problem.weights);
  double price = PROBE_DISTORTION * p->signal / count;
  double measured = PROBE_DISTORTION;
  for (int i = 0; i < 3 && p->best_miss > log(2); i++) {
    price *= fmin(fmax(PROBE_DISTORTION / measured, 1.0 / 16), 16);
    shrink_coarsen_roughly(&p->coarsener, price);
    shrink_store(p->turn, &p->coarsener.best);
    if (i == 0 && p->fitter->options->for_cycles) {
      WEFT_TRY(price_bits(p, whole, error));
    }
    p->best_miss = INFINITY;
    WEFT_TRY(probe(p, p->coarsener.best.distortion, &measured, error));
  }
  return remove_floor(p, price, p->coarsener.best.distortion, error);
}

static weft_status probe_pruning(prober *p, const weft_footprint *whole, weft_error *error) {
  shrink_problem *problem = &p->turn->problem;
  shrink_pruner pruner;
  WEFT_TRY(shrink_pruner_create(&pruner, problem, p->fitter->options->group, p->plan->given,
                                &p->turn->pool, error));
  p->coarsener.mask = pruner.mask;
  p->best_miss = INFINITY;
  double distortion = 0;
  double cost = cost_of(p, whole);
  double measured = 0;
  double *slopes = p->plan->slopes;
  for (int i = 0; i + 1 < SHRINK_CURVE_POINTS; i++) {
    const size_t count = (size_t)(SHRINK_CURVE_SPARSITIES[i + 1] * (double)pruner.groups);
    const double predicted = shrink_prune(&pruner, count, PROBE_EFFORT, problem->target);
    shrink_coarsen_roughly(&p->coarsener, 0);
    shrink_store(p->turn, &p->coarsener.best);
    if (measured < PROBE_DISTORTION / 2) {
      WEFT_TRY(probe(p, predicted, &measured, error));
    }
    weft_footprint found;
    WEFT_TRY(footprint(p, &found, error));
    const double saved = fmax(cost - cost_of(p, &found), cost_of(p, whole) / 1000);
    // A later group never comes cheaper than an earlier one.
    slopes[i] = fmax((predicted - distortion) / saved, i > 0 ? 1.1 * slopes[i - 1] : 1e-30);
    distortion = predicted;
    cost = cost_of(p, &found);
  }
  for (int i = 0; i + 1 < SHRINK_CURVE_POINTS; i++) {
    slopes[i] *= p->plan->sensitivity;
  }
  return WEFT_OK;
}

static void restore(const weft_graph *original, const shrink_turn *turn) {
  const weft_weights *from = &original->weights[turn->weights];
  weft_weights *to = &turn->changed->weights[turn->weights];
  const size_t filters = weft_weights_filters(from);
  memcpy(to->values, from->values, weft_weights_count(from));
  memcpy(to->scales, from->scales, filters * sizeof *to->scales);
  if (turn->layer != SIZE_MAX) {
    memcpy(turn->changed->layers[turn->layer].conv.filters,
           original->layers[turn->layer].conv.filters, filters * sizeof(weft_filter));
  }
}

static weft_status survey_tensor(shrink_fitter *fitter, shrink_turn *turn, void *judge,
                                 weft_error *error) {
  const shrink_problem *problem = &turn->problem;
  shrink_plan *plan = &fitter->plans[turn->weights];
  prober p = {.fitter = fitter, .turn = turn, .plan = plan, .judge = judge, .best_miss = INFINITY};
  WEFT_TRY(shrink_coarsener_create(&p.coarsener, problem, &fitter->options->target.codec, NULL,
                                   &turn->pool, error));
  p.signal = fmax(shrink_signal(&p.coarsener), 1e-30);
  plan->sensitivity = 1 / p.signal;
  plan->bit_cost = 1;
  if (!problem->weights->depthwise) {
    plan->groups = problem->filters * weft_ceil_div(problem->columns, fitter->options->group);
  }
  weft_footprint whole;
  WEFT_TRY(footprint(&p, &whole, error));
  WEFT_TRY(probe_steps(&p, &whole, error));
  if (plan->groups > 0 && shrink_prunes(fitter->options)) {
    WEFT_TRY(probe_pruning(&p, &whole, error));
  }
  restore(fitter->original, turn);
  return WEFT_OK;
}

weft_status shrink_survey(shrink_fitter *fitter, weft_error *error) {
  const weft_graph *graph = fitter->original;
  shrink_judge judge = {0};
  if (graph->layer_count > 0) {
    const weft_samples samples = affordable(fitter, PROBE_MACS / 3 / (double)graph->weights_count);
    WEFT_TRY(shrink_judge_create(&judge, graph, &samples, fitter->metric, &fitter->pool, error));
    WEFT_TRY(measure_curvature(fitter, judge.classes > 0, error));
  }
  weft_graph probed;
  WEFT_TRY(weft_graph_copy(graph, &probed, error));
  const weft_status status = shrink_visit(fitter, &probed, false, survey_tensor, &judge, error);
  weft_graph_free(&probed);
  return status;
}
