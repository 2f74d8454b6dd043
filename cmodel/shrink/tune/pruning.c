// Pruning during training. To second order, losing a weight costs its square times the square of
// its gradient. That is in units of the loss, so one threshold serves all layers.
#include <math.h>

#include "graph/memory.h"
#include "shrink/tune/parameters.h"

// A layer that loses everything cuts the network in two, which no estimate at the margin sees.
static const double MOST_OF_A_LAYER = 0.95;

typedef struct {
  double *harm;  // per group of all layers, for each unit of cost that it saves
  float *cost;
  uint8_t *survives, *mask;
  size_t groups;
} ranking;

static void rank_layer(const weft_parameters *parameters, const weft_graph *graph,
                       const weft_trained_layer *trained, const weft_tuning *tuning, ranking *all) {
  const weft_weights *weights = weights_of(graph, trained);
  const weft_conv *conv = &graph->layers[trained->layer].conv;
  const float uses =
      tuning->by_macs ? (float)weft_conv_outputs(conv) / (float)conv->out_channels : 1;
  const size_t across = weft_ceil_div(weights->columns, tuning->group.columns);
  const size_t groups = weft_group_count(weights, tuning->group);
  double *harm = all->harm + all->groups;
  float *cost = all->cost + all->groups;
  for (size_t row = 0, i = trained->first; row < weights->rows; row++) {
    for (size_t column = 0; column < weights->columns; column++, i++) {
      const size_t group = row / tuning->group.rows * across + column / tuning->group.columns;
      harm[group] += (double)parameters->values[i] * parameters->values[i] * parameters->power[i];
      cost[group] += uses;
    }
  }
  for (size_t g = 0; g < groups; g++) {
    harm[g] /= cost[g];
  }
  weft_reduced_mask(harm, groups,
                    weft_groups_to_prune(fmax(MOST_OF_A_LAYER, tuning->sparsity), groups),
                    all->survives);
  for (size_t g = 0; g < groups; g++) {
    harm[g] = all->survives[g] != 0 && harm[g] > 0 ? INFINITY : harm[g];
  }
  all->groups += groups;
}

static double share_lost(const ranking *all, size_t pruned) {
  weft_reduced_mask(all->harm, all->groups, pruned, all->survives);
  double lost = 0;
  double total = 0;
  for (size_t g = 0; g < all->groups; g++) {
    lost += all->survives[g] != 0 ? 0 : all->cost[g];
    total += all->cost[g];
  }
  return lost / total;
}

// Leaves in `survives` the most groups that reach the sparsity.
static void choose_groups(const ranking *all, double sparsity) {
  size_t too_few = 0;
  size_t enough = all->groups;
  while (enough - too_few > 1 + all->groups / 4096) {
    const size_t middle = too_few + (enough - too_few) / 2;
    *(share_lost(all, middle) >= sparsity ? &enough : &too_few) = middle;
  }
  weft_reduced_mask(all->harm, all->groups, enough, all->survives);
}

static void prune(weft_parameters *parameters, const weft_graph *graph, const weft_tuning *tuning,
                  double sparsity, ranking *all) {
  for (size_t i = 0; i < parameters->layer_count; i++) {
    rank_layer(parameters, graph, &parameters->layers[i], tuning, all);
  }
  choose_groups(all, sparsity);
  const uint8_t *survives = all->survives;
  for (size_t i = 0; i < parameters->layer_count; i++) {
    const weft_trained_layer *trained = &parameters->layers[i];
    weft_expand_mask(weights_of(graph, trained), tuning->group, survives, all->mask);
    survives += weft_group_count(weights_of(graph, trained), tuning->group);
    for (size_t w = 0; w < trained->weights; w++) {
      parameters->kept[trained->first + w] *= (float)all->mask[w];
      parameters->values[trained->first + w] *= (float)all->mask[w];
    }
  }
}

weft_status weft_parameters_prune(weft_parameters *parameters, const weft_graph *graph,
                                  const weft_tuning *tuning, double sparsity, weft_error *error) {
  size_t groups = 0;
  for (size_t i = 0; i < parameters->layer_count; i++) {
    groups += weft_group_count(weights_of(graph, &parameters->layers[i]), tuning->group);
  }
  ranking all = {weft_allocate(groups, sizeof(double)), weft_allocate(groups, sizeof(float)),
                 weft_allocate(groups, 1), weft_allocate(parameters->count, 1), 0};
  const bool allocated = all.harm && all.cost && all.survives && all.mask;
  if (allocated) {
    prune(parameters, graph, tuning, sparsity, &all);
  }
  free(all.harm);
  free(all.cost);
  free(all.survives);
  free(all.mask);
  return allocated ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}
