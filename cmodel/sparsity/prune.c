// Prunes whole models with the steps of mask.c, a band of rows at a time. The saliencies of small
// groups would take several times the weights' memory, so they are computed anew for each pass.
#include "graph/memory.h"
#include "sparsity/threshold.h"
#include "weft/sparsity.h"

enum { BAND_WEIGHTS = 1 << 14, DIGIT_BITS = 16, WEIGHTS_PER_CANDIDATE = 12, FEW_GROUPS = 1 << 16 };

// Tensors that share a threshold.
typedef struct {
  weft_weights *weights;
  size_t first, end;
  const weft_pruning *pruning;
  weft_mask_sink sink;
  void *context;
  size_t groups, room;  // in all, and in `candidates`
  double *candidates;
  double *reduced;               // of a band
  uint8_t *reduced_mask, *mask;  // of a band, but a sink gets a whole tensor's mask
} pruner;

typedef struct {
  size_t tensor, top, groups;
  weft_weights view;
} band;

static size_t band_rows(const weft_weights *weights, weft_group group) {
  return weft_round_up(weft_ceil_div(BAND_WEIGHTS, weights->columns), group.rows);
}

// The band that starts at row `top`.
static weft_weights view_from(weft_weights weights, weft_group group, size_t top) {
  const size_t filter = weights.depthwise ? 0 : top;
  weights.rows = weft_min_size(band_rows(&weights, group), weights.rows - top);
  weights.values += top * weights.columns;
  weights.scales += filter;
  weights.zero_points += filter;
  if (weights.block_scales != NULL) {
    weights.block_scales += top * weft_row_blocks(&weights);
  }
  if (weights.block_zero_points != NULL) {
    weights.block_zero_points += top * weft_row_blocks(&weights);
  }
  return weights;
}

// Start from a band that has only its `tensor` set.
static bool next_band(const pruner *job, band *at) {
  at->top += at->view.rows;
  if (at->top == job->weights[at->tensor].rows) {
    at->top = 0;
    if (++at->tensor == job->end) {
      return false;
    }
  }
  at->view = view_from(job->weights[at->tensor], job->pruning->group, at->top);
  at->groups = weft_group_count(&at->view, job->pruning->group);
  return true;
}

static const double *reduce_band(const pruner *job, const band *at) {
  weft_reduce(&at->view, job->pruning->group, job->pruning->saliency, job->reduced);
  return job->reduced;
}

// Until the candidates fit their room, or are all equal.
static weft_status narrow(const pruner *job, weft_threshold *cut, weft_error *error) {
  for (size_t left = job->groups; left > job->room && cut->known != UINT64_MAX;) {
    size_t *with_digit = weft_allocate(1 << DIGIT_BITS, sizeof *with_digit);
    if (with_digit == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    for (band at = {.tensor = job->first}; next_band(job, &at);) {
      weft_threshold_count(*cut, reduce_band(job, &at), at.groups, DIGIT_BITS, with_digit);
    }
    left = weft_threshold_narrow(cut, DIGIT_BITS, with_digit);
    free(with_digit);
  }
  return WEFT_OK;
}

static size_t gather_candidates(const pruner *job, weft_threshold cut) {
  size_t count = 0;
  for (band at = {.tensor = job->first}; cut.known != UINT64_MAX && next_band(job, &at);) {
    const double *reduced = reduce_band(job, &at);
    for (size_t g = 0; g < at.groups; g++) {
      if ((weft_saliency_key(reduced[g]) & cut.known) == cut.key) {
        job->candidates[count++] = reduced[g];
      }
    }
  }
  return count;
}

static weft_status prune_together(const pruner *job, weft_error *error) {
  weft_threshold cut = {.falling = weft_groups_to_prune(job->pruning->sparsity, job->groups)};
  if (cut.falling == job->groups) {
    cut.key = cut.known = UINT64_MAX;
  }
  WEFT_TRY(narrow(job, &cut, error));
  const size_t gathered = gather_candidates(job, cut);
  weft_threshold_finish(&cut, job->candidates, gathered);
  size_t done = 0;
  for (band at = {.tensor = job->first}; next_band(job, &at); done += at.groups) {
    const double *reduced =
        gathered == job->groups ? job->candidates + done : reduce_band(job, &at);
    uint8_t *mask = job->mask + (job->sink != NULL ? at.top * at.view.columns : 0);
    weft_threshold_mask(&cut, reduced, at.groups, job->reduced_mask);
    weft_expand_mask(&at.view, job->pruning->group, job->reduced_mask, mask);
    weft_apply_mask(&at.view, mask);
    if (job->sink != NULL && at.top + at.view.rows == job->weights[at.tensor].rows) {
      job->sink(job->context, at.tensor, job->mask);
    }
  }
  return WEFT_OK;
}

static weft_status allocate_and_prune(pruner job, weft_error *error) {
  size_t weights = 0;
  size_t band_groups = 0;
  size_t masked = 0;
  for (band at = {.tensor = job.first}; next_band(&job, &at);) {
    const size_t size = weft_weights_count(job.sink != NULL ? &job.weights[at.tensor] : &at.view);
    weights += weft_weights_count(&at.view);
    job.groups += at.groups;
    band_groups = at.groups > band_groups ? at.groups : band_groups;
    masked = size > masked ? size : masked;
  }
  job.room = weft_min_size(job.groups, FEW_GROUPS + weights / WEIGHTS_PER_CANDIDATE);
  job.candidates = weft_allocate(job.room, sizeof *job.candidates);
  job.reduced = weft_allocate(band_groups, sizeof *job.reduced);
  job.reduced_mask = weft_allocate(band_groups, 1);
  job.mask = weft_allocate(masked, 1);
  const weft_status status = job.candidates && job.reduced && job.reduced_mask && job.mask
                                 ? prune_together(&job, error)
                                 : WEFT_OUT_OF_MEMORY(error);
  free(job.candidates);
  free(job.reduced);
  free(job.reduced_mask);
  free(job.mask);
  return status;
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
  pruner job = {.weights = weights, .pruning = pruning, .sink = sink, .context = context};
  for (; job.first < count; job.first = job.end) {
    job.end = pruning->global ? count : job.first + 1;
    WEFT_TRY(allocate_and_prune(job, error));
  }
  return WEFT_OK;
}
