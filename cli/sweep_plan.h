// The lists that weft sweep is given, multiplied out.
#ifndef WEFT_CLI_SWEEP_PLAN_H
#define WEFT_CLI_SWEEP_PLAN_H

#include "measure_common.h"
#include "weft/sweep.h"

enum { SWEEP_MAX_POINTS = 100000, SWEEP_NO_PLATFORM = -1 };

// An empty list stands for its default.
typedef struct {
  cli_list sparsities, groups, offsets, bits, subsets, schemes, configs, memories;
  weft_pruning pruning;  // for its saliency and scope
  weft_quantisation quantisation;
} sweep_axes;

// A scheme at a subset size, on a platform that decodes it.
typedef struct {
  uint32_t subset_size;
  size_t coder;
  int platform;  // SWEEP_NO_PLATFORM if none does
} sweep_setting;

// A point is a variant under a setting.
typedef struct {
  weft_variant *variants;  // with their recipes alone
  weft_platform *platforms;
  sweep_setting *settings;
  size_t variant_count, platform_count, setting_count;
  weft_coders coders;  // the first is raw
} sweep_plan;

// `has_layers` says whether the model has a graph. Free the plan on failure too.
weft_status sweep_plan_create(sweep_axes *axes, const measure_files *files, bool has_layers,
                              sweep_plan *plan, weft_error *error);
void sweep_plan_free(sweep_plan *plan);

#endif
