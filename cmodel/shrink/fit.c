#include "shrink/fit.h"

#include "shrink/prune.h"

// Rows beyond what fills this add little to layers that have so many pixels.
static const size_t MAX_LIVE_BYTES = (size_t)256 << 20;
enum { LEAST_ROWS = 32, PRUNING_EFFORT = 10 };
// A network with more weights is coarsened in a hurry.
static const size_t MOST_UNHURRIED_WEIGHTS = (size_t)1 << 21;

typedef struct {
  shrink_fitter *fitter;
  weft_graph *changed;
  shrink_visitor visit;
  void *context;
  shrink_activations original, following;
  const shrink_activations *inputs;
} tour;

static weft_status take_turn(tour *t, shrink_turn *turn, weft_error *error) {
  const shrink_fitter *fitter = t->fitter;
  WEFT_TRY(
      shrink_pose(&turn->problem, &fitter->original->weights[turn->weights], &turn->pool, error));
  turn->problem.curvature = fitter->plans[turn->weights].curvature;
  turn->problem.coherence = fitter->plans[turn->weights].coherence;
  if (turn->layer != SIZE_MAX) {
    WEFT_TRY(shrink_observe(&turn->problem, turn->layer, &t->original, t->inputs,
                            fitter->options->seed + turn->layer, &turn->pool, error));
  }
  return t->visit(t->fitter, turn, t->context, error);
}

static weft_status visit_tensor(tour *t, size_t weights, size_t layer, weft_error *error) {
  if (t->fitter->options->progress != NULL) {
    t->fitter->options->progress(weights, t->changed->weights_count);
  }
  shrink_turn turn = {.weights = weights, .layer = layer, .changed = t->changed};
  return pool_close(&turn.pool, take_turn(t, &turn, error));
}

static weft_status visit_layers(tour *t, bool follow, weft_error *error) {
  const weft_graph *graph = t->fitter->original;
  weft_samples samples = t->fitter->samples;
  samples.count =
      weft_min_size(samples.count, LEAST_ROWS + MAX_LIVE_BYTES / shrink_live_bytes(graph));
  WEFT_TRY(shrink_activations_open(&t->original, graph, &samples, error));
  t->inputs = follow ? &t->following : &t->original;
  if (follow) {
    WEFT_TRY(shrink_activations_open(&t->following, t->changed, &samples, error));
  }
  for (size_t l = 0; l < graph->layer_count; l++) {
    if (weft_layer_is_changeable(graph, l)) {
      WEFT_TRY(visit_tensor(t, graph->layers[l].weights, l, error));
    }
    WEFT_TRY(shrink_advance(&t->original, l, error));
    if (follow) {
      WEFT_TRY(shrink_advance(&t->following, l, error));
    }
  }
  return WEFT_OK;
}

weft_status shrink_visit(shrink_fitter *fitter, weft_graph *changed, bool follow,
                         shrink_visitor visit, void *context, weft_error *error) {
  tour t = {.fitter = fitter, .changed = changed, .visit = visit, .context = context};
  if (changed->layer_count == 0) {
    for (size_t w = 0; w < changed->weights_count; w++) {
      WEFT_TRY(visit_tensor(&t, w, SIZE_MAX, error));
    }
    return WEFT_OK;
  }
  const weft_status status = visit_layers(&t, follow, error);
  shrink_activations_close(&t.original);
  shrink_activations_close(&t.following);
  return status;
}

static double mean_product(const shrink_problem *problem, size_t filter, const int16_t *levels) {
  size_t blocks;
  const float *mean = problem->mean_input + shrink_blocks_of(problem, filter, &blocks)->offset;
  double sum = 0;
  for (size_t j = 0; j < problem->columns; j++) {
    sum += levels[j] * (double)mean[j];
  }
  return sum;
}

void shrink_store(const shrink_turn *turn, const shrink_rounding *rounding) {
  const shrink_problem *problem = &turn->problem;
  weft_weights *weights = &turn->changed->weights[turn->weights];
  for (size_t f = 0; f < problem->filters; f++) {
    const int16_t *levels = rounding->levels + f * problem->columns;
    const float step = rounding->steps[f];
    for (size_t j = 0; j < problem->columns; j++) {
      weights->values[shrink_stored_at(weights, f, j)] =
          (uint8_t)(levels[j] + weights->zero_points[f]);
    }
    weights->scales[f] = step;
    if (turn->layer != SIZE_MAX) {
      weft_set_filter(turn->changed, turn->layer, f, step,
                      problem->mean_output[f] - step * mean_product(problem, f, levels));
    }
  }
}

static void keep_mask(const shrink_problem *problem, const uint8_t *mask, uint8_t *stored) {
  for (size_t f = 0; stored != NULL && f < problem->filters; f++) {
    for (size_t j = 0; j < problem->columns; j++) {
      stored[shrink_stored_at(problem->weights, f, j)] =
          mask == NULL || mask[f * problem->columns + j] != 0;
    }
  }
}

static bool is_large(const weft_graph *graph) {
  size_t count = 0;
  for (size_t w = 0; w < graph->weights_count; w++) {
    count += weft_weights_count(&graph->weights[w]);
  }
  return count > MOST_UNHURRIED_WEIGHTS;
}

typedef struct {
  double price;
  bool hurried;
} fit_terms;

static weft_status fit_tensor(shrink_fitter *fitter, shrink_turn *turn, void *context,
                              weft_error *error) {
  const shrink_plan *plan = &fitter->plans[turn->weights];
  shrink_problem *problem = &turn->problem;
  const uint8_t *mask = plan->given;
  if (plan->groups > 0 && (plan->to_empty > 0 || mask != NULL)) {
    shrink_pruner pruner;
    WEFT_TRY(
        shrink_pruner_create(&pruner, problem, fitter->options->group, mask, &turn->pool, error));
    shrink_prune(&pruner, plan->to_empty, PRUNING_EFFORT, problem->target);
    mask = pruner.mask;
  }
  keep_mask(problem, mask, fitter->masks[turn->weights]);
  shrink_coarsener coarsener;
  WEFT_TRY(shrink_coarsener_create(&coarsener, problem, &fitter->options->target.codec, mask,
                                   &turn->pool, error));
  const fit_terms *terms = context;
  coarsener.hurried = terms->hurried;
  const double price = plan->held_price > 0 ? plan->held_price : terms->price;
  shrink_coarsen(&coarsener, price * plan->bit_cost / plan->sensitivity);
  shrink_store(turn, &coarsener.best);
  return WEFT_OK;
}

weft_status shrink_fit(shrink_fitter *fitter, double price, weft_graph *changed,
                       weft_error *error) {
  fit_terms terms = {price, is_large(fitter->original)};
  return shrink_visit(fitter, changed, true, fit_tensor, &terms, error);
}
