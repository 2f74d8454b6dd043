// Coverage bins (docs/vectors.md). All but the faults are measured on a case's values.
#ifndef WEFT_VECTORS_COVERAGE_H
#define WEFT_VECTORS_COVERAGE_H

#include "vectors/generate.h"

// What decides which bins there are.
typedef struct {
  weft_design design;
  weft_random_cases cases;
  uint32_t alignment;
  weft_fault faults[WEFT_MAX_FAULTS];
  size_t fault_count;
} weft_coverage_plan;

// Checks the options of random cases, and lists their faults.
weft_status weft_plan_cases(const weft_random_cases *cases, const weft_vector_options *options,
                            weft_coverage_plan *plan, weft_error *error);

// Fills in a case that has only its address.
weft_status weft_random_case(const weft_vector_options *options, const weft_coverage_plan *plan,
                             size_t index, weft_case *test, weft_error *error);

// Returns the number of bins, and names them unless `bins` is NULL.
size_t weft_name_bins(const weft_coverage_plan *plan, weft_bin *bins);

// Sets bit i of `hits` if the case hits bin i.
void weft_hit_bins(const weft_coverage_plan *plan, const weft_case *test, uint64_t *hits);

// Picks cases that together hit all that `count` cases hit, none of them needless. `hits` has
// `words` words for each case; cases of few `bytes` are preferred.
weft_status weft_pick_cover(const uint64_t *hits, size_t words, const uint64_t *bytes, size_t count,
                            bool *picked, weft_error *error);

#endif
