// What the files of this folder share.
#ifndef WEFT_STUDY_MEASURE_PARTS_H
#define WEFT_STUDY_MEASURE_PARTS_H

#include "graph/memory.h"
#include "weft/measure.h"

// A copy of the subject's tensor, which the caller frees on failure too.
weft_status study_read_tensor(const weft_subject *subject, size_t index, weft_weights *weights,
                              weft_error *error);

bool study_recipe_changes(const weft_recipe *recipe, const weft_weights *weights, size_t count);
weft_status study_apply_recipe(const weft_recipe *recipe, weft_weights *weights, size_t count,
                               weft_error *error);

// Gives `graph`, a shallow copy of the subject's, weights and layers of its own, after the recipe.
// Free them on failure too.
weft_status study_change_graph(const weft_subject *subject, const weft_recipe *recipe,
                               weft_graph *graph, weft_error *error);
void study_free_changes(weft_graph *graph);

// Bytes and cycles of one layer on a user's platform.
weft_traffic study_estimate(const weft_platform *platform, const weft_conv *conv,
                            const weft_measured *tensor, const weft_size *size, double rate);

// Of several failures in a parallel loop, the one that a serial loop would meet. Starts zeroed.
typedef struct {
  weft_status status;
  size_t index;
  weft_error error;
} study_failure;

void study_note(study_failure *failure, size_t index, weft_status status, const weft_error *error);
// Whether a lower index has failed, so that this one need not be tried.
bool study_is_moot(const study_failure *failure, size_t index);
weft_status study_outcome(const study_failure *failure, weft_error *error);

#endif
