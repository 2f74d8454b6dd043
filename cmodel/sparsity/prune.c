// Prunes whole models with the steps of mask.c.
#include "graph/memory.h"
#include "weft/sparsity.h"

typedef struct {
  double *reduced;
  uint8_t *reduced_mask, *mask;
} workspace;

// Prunes the tensors from `first` to before `end` with one threshold.
static void prune_together(weft_weights *weights, size_t first, size_t end,
                           const weft_pruning *pruning, const workspace *work, weft_mask_sink sink,
                           void *context) {
  size_t groups = 0;
  for (size_t i = first; i < end; i++) {
    weft_reduce(&weights[i], pruning->group, pruning->saliency, work->reduced + groups);
    groups += weft_group_count(&weights[i], pruning->group);
  }
  weft_reduced_mask(work->reduced, groups, weft_groups_to_prune(pruning->sparsity, groups),
                    work->reduced_mask);
  const uint8_t *reduced_mask = work->reduced_mask;
  for (size_t i = first; i < end; i++) {
    weft_expand_mask(&weights[i], pruning->group, reduced_mask, work->mask);
    weft_apply_mask(&weights[i], work->mask);
    reduced_mask += weft_group_count(&weights[i], pruning->group);
    if (sink != NULL) {
      sink(context, i, work->mask);
    }
  }
}

weft_status weft_prune(weft_weights *weights, size_t count, const weft_pruning *pruning,
                       weft_mask_sink sink, void *context, weft_error *error) {
  if (!(pruning->sparsity >= 0 && pruning->sparsity <= 1)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "sparsity is a fraction from 0 to 1, not %g",
                     pruning->sparsity);
  }
  if (pruning->group.rows == 0 || pruning->group.columns == 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a group has at least one weight");
  }
  size_t most_groups = 0;
  size_t most_weights = 0;
  for (size_t i = 0; i < count; i++) {
    const size_t groups =
        weft_group_count(&weights[i], pruning->group) + (pruning->global ? most_groups : 0);
    const size_t size = weft_weights_count(&weights[i]);
    most_groups = groups > most_groups ? groups : most_groups;
    most_weights = size > most_weights ? size : most_weights;
  }
  const workspace work = {weft_allocate(most_groups, sizeof(double)), weft_allocate(most_groups, 1),
                          weft_allocate(most_weights, 1)};
  const bool allocated = work.reduced && work.reduced_mask && work.mask;
  const size_t step = pruning->global ? count : 1;
  for (size_t first = 0; allocated && first < count; first += step) {
    prune_together(weights, first, first + step, pruning, &work, sink, context);
  }
  free(work.reduced);
  free(work.reduced_mask);
  free(work.mask);
  return allocated ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}
