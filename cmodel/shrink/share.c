// Sharing empty groups among tensors, so that the last one costs the same everywhere.
#include <math.h>

#include "shrink/fit.h"
#include "weft/sparsity.h"

enum { SEGMENTS = SHRINK_CURVE_POINTS - 1 };

static double middle(int segment) {
  return (SHRINK_CURVE_SPARSITIES[segment] + SHRINK_CURVE_SPARSITIES[segment + 1]) / 2;
}

// A segment's slope holds at its middle, and changes geometrically from one middle to the next.
static double sparsity_at(const double *slopes, double price) {
  if (price < slopes[0]) {
    return middle(0) * fmax(2 * price / slopes[0] - 1, 0);
  }
  for (int i = 1; i < SEGMENTS; i++) {
    if (price < slopes[i]) {
      const double part = log(price / slopes[i - 1]) / log(slopes[i] / slopes[i - 1]);
      return middle(i - 1) + part * (middle(i) - middle(i - 1));
    }
  }
  return 1 - (1 - middle(SEGMENTS - 1)) * slopes[SEGMENTS - 1] / price;
}

void shrink_share_by_price(shrink_fitter *fitter, double price) {
  for (size_t w = 0; w < fitter->original->weights_count; w++) {
    shrink_plan *plan = &fitter->plans[w];
    if (plan->groups > 0) {
      plan->to_empty = (size_t)rint(sparsity_at(plan->slopes, price) * (double)plan->groups);
    }
  }
}

static size_t emptied_at(shrink_fitter *fitter, double log_price) {
  shrink_share_by_price(fitter, exp(log_price));
  size_t count = 0;
  for (size_t w = 0; w < fitter->original->weights_count; w++) {
    count += fitter->plans[w].to_empty;
  }
  return count;
}

weft_status shrink_share_sparsity(shrink_fitter *fitter, double sparsity, weft_error *error) {
  const weft_graph *graph = fitter->original;
  size_t groups = 0;
  for (size_t w = 0; w < graph->weights_count; w++) {
    groups += weft_group_count(&graph->weights[w], (weft_group){1, fitter->options->group});
  }
  const size_t wanted = weft_groups_to_prune(sparsity, groups);
  double low = -200;
  double high = 200;
  const size_t most = emptied_at(fitter, high);
  if (most < wanted) {
    return WEFT_FAIL(
        error, WEFT_ERR_ARGUMENT,
        "the sparsity can be at most %.3f: depthwise and shared weights are not pruned",
        floor(1000 * (double)most / (double)groups) / 1000);
  }
  for (int i = 0; i < 64; i++) {
    const double between = (low + high) / 2;
    *(emptied_at(fitter, between) < wanted ? &low : &high) = between;
  }
  emptied_at(fitter, high);
  return WEFT_OK;
}
