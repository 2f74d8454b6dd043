// Constrained-random regression of the fetch unit and the accelerator (docs/regress.md).
//
//   weft_regress_draw -> weft_regress_run -> on a mismatch, weft_regress_shrink
#ifndef WEFT_SIM_REGRESS_H
#define WEFT_SIM_REGRESS_H

#include "engine/bench.h"
#include "fetch/bench.h"
#include "regress/knobs.h"

WEFT_BEGIN_DECLS

// Hears of stimulus once the design has passed on it; a job that is reset has no result, and
// is left out. Either function may be NULL.
typedef struct {
  void (*stream)(void *context, const weft_regress_case *test, const weft_fetch_job *stream);
  void (*job)(void *context, const weft_regress_case *test, const weft_job *job, uint32_t result);
  void *context;
} weft_regress_observer;

// What cases run on. Only the design of a case's unit is needed.
typedef struct {
  const weft_fetch_design *fetch;  // with any parameters
  const weft_accelerator_design *accelerator;
  weft_hardware hardware;  // the accelerator's
  weft_regress_observer observer;
  const char *waves;  // path of an FST file to write, or NULL
} weft_regress_target;

// The designs of "small", "base" or "wide". Link weft_regress_named.
weft_status weft_regress_named(const char *config, weft_regress_target *target, weft_error *error);

// The same case on every machine, and for every design.
weft_regress_case weft_regress_draw(weft_unit unit, uint64_t seed);

// Runs the case on a new instance of the design. Fails with WEFT_ERR_MISMATCH if the design is
// wrong, breaks an assertion or hangs; any other failure is not the design's.
weft_status weft_regress_run(const weft_regress_target *target, const weft_regress_case *test,
                             weft_error *error);

// Lowers the knobs of a case that fails for as long as it still does, and gives its message.
void weft_regress_shrink(const weft_regress_target *target, weft_regress_case *test,
                         weft_error *error);

WEFT_END_DECLS

#endif
