// Changing every weight tensor of a network in turn.
#ifndef WEFT_SHRINK_FIT_H
#define WEFT_SHRINK_FIT_H

#include "shrink/coarsen.h"
#include "shrink/judge.h"

enum { SHRINK_CURVE_POINTS = 7 };
extern const double SHRINK_CURVE_SPARSITIES[SHRINK_CURVE_POINTS];

// What is known of one weight tensor, and what is to be done to it.
typedef struct {
  float *curvature;    // of shrink_problem
  double coherence;    // likewise
  uint8_t *given;      // the user's mask, with a row per filter, or NULL
  double sensitivity;  // the network's distortion for one of the problem's
  double bit_cost;     // in the objective's units
  size_t groups;       // that can be emptied
  // The network's distortion for each unit of the objective saved, between points of the curve.
  double slopes[SHRINK_CURVE_POINTS - 1];

  size_t to_empty;
  double held_price;  // unless 0, stands in for the search's price
} shrink_plan;

typedef struct {
  const weft_graph *original;
  const weft_shrinking *options;
  weft_metric metric;  // that sensitivity follows
  weft_samples samples;
  shrink_plan *plans;  // per weight tensor
  uint8_t **masks;     // of the last fit, as change.h describes them
  shrink_pool pool;
} shrink_fitter;

static inline bool shrink_prunes(const weft_shrinking *options) {
  return options->for_cycles || options->sparsity > 0;
}

// One tensor's turn.
typedef struct {
  size_t weights, layer;  // `layer` is SIZE_MAX in a graph without layers
  shrink_problem problem;
  weft_graph *changed;
  shrink_pool pool;
} shrink_turn;

typedef weft_status (*shrink_visitor)(shrink_fitter *fitter, shrink_turn *turn, void *context,
                                      weft_error *error);

// Poses each changeable tensor's problem in the order of the layers. With `follow`, a problem takes
// its inputs from `changed` as the visitor has left it; otherwise from the original.
weft_status shrink_visit(shrink_fitter *fitter, weft_graph *changed, bool follow,
                         shrink_visitor visit, void *context, weft_error *error);

// Puts a rounding into the changed graph, with biases that keep each filter's mean output.
void shrink_store(const shrink_turn *turn, const shrink_rounding *rounding);

// Measures each tensor's sensitivity and costs.
weft_status shrink_survey(shrink_fitter *fitter, weft_error *error);

// Each sets the plans' `to_empty`. `price` is the distortion that a unit of the objective is worth.
void shrink_share_by_price(shrink_fitter *fitter, double price);
weft_status shrink_share_sparsity(shrink_fitter *fitter, double sparsity, weft_error *error);

// Changes `changed`, a copy of the original, by the plans. A price of 0 keeps the steps.
weft_status shrink_fit(shrink_fitter *fitter, double price, weft_graph *changed, weft_error *error);

#endif
