// The part of weft regress that needs the RTL.
#ifndef WEFT_CLI_REGRESS_RUN_H
#define WEFT_CLI_REGRESS_RUN_H

#include "regress_report.h"

typedef struct {
  weft_hardware hardware;
  uint32_t first_seed, seeds;
  const char *unit;  // NULL for both
  const char *test;  // NULL, or the one case to run in place of those that the seed draws
  const char *waves;
} regress_plan;

// Runs the part's seeds, and gives `shard` their results as "seeds" and what they hit as
// "coverage".
weft_status regress_run(const regress_plan *plan, cli_part part, json_t *shard, weft_error *error);

#endif
