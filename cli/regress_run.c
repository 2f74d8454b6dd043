#include "regress_run.h"

#ifndef WEFT_WITH_RTL

weft_status regress_run(const regress_plan *plan, cli_part part, json_t *shard, weft_error *error) {
  (void)plan;
  (void)part;
  (void)shard;
  return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                   "regress simulates the RTL, and this weft was built without it: install "
                   "Verilator and build with -DWEFT_RTL=ON");
}

#else

#include <inttypes.h>
#include <string.h>

#include "coverage/totals.h"
#include "regress/layer_bins.h"

typedef struct {
  weft_regress_case test;
  weft_error problem;
  json_t *entry;  // in the results
} first_failure;

typedef struct {
  const regress_plan *plan;
  weft_regress_target target;
  first_failure to_shrink[REGRESS_SHRUNK_FAILURES];
  size_t kept;
} regression;

static json_t *failure_json(const weft_regress_case *test, const weft_error *error) {
  return json_pack("{s:I, s:s, s:o}", "seed", (json_int_t)test->seed, "case",
                   weft_regress_describe(test).text, "message", weft_json_text(error->message));
}

static weft_status run_case(regression *run, weft_regress_case test, json_t *failures,
                            weft_error *error) {
  weft_error problem;
  const weft_status status = weft_regress_run(&run->target, &test, &problem);
  if (status != WEFT_ERR_MISMATCH) {
    return status == WEFT_OK
               ? WEFT_OK
               : WEFT_FAIL(error, status, "seed %" PRIu64 ": %s", test.seed, problem.message);
  }
  json_t *failure = failure_json(&test, &problem);
  // A case that was asked for, or whose waves were, is reported as it is.
  if (run->kept < REGRESS_SHRUNK_FAILURES && run->plan->test == NULL && run->plan->waves == NULL) {
    run->to_shrink[run->kept++] = (first_failure){test, problem, failure};
  }
  json_array_append_new(failures, failure);
  return WEFT_OK;
}

static weft_status run_seed(regression *run, uint64_t seed, json_t *failures, weft_error *error) {
  const regress_plan *plan = run->plan;
  if (plan->test != NULL) {
    weft_regress_case test;
    WEFT_TRY(weft_regress_parse(plan->test, seed, &test, error));
    return run_case(run, test, failures, error);
  }
  for (weft_unit unit = 0; unit < WEFT_UNIT_COUNT; unit++) {
    if (plan->unit == NULL || strcmp(plan->unit, weft_unit_names[unit]) == 0) {
      WEFT_TRY(run_case(run, weft_regress_draw(unit, seed), failures, error));
    }
  }
  return WEFT_OK;
}

// Only a program with covered designs has it.
#pragma weak weft_coverage_list

static json_t *coverage_json(const regress_plan *plan, const weft_layer_bins *bins) {
  json_t *coverage = json_object();
  for (size_t bin = 0; bin < WEFT_LAYER_BINS; bin++) {
    char name[256];
    snprintf(name, sizeof name, "bin weft_accelerator_%s %.200s", plan->hardware.name,
             weft_layer_bin_name(bin).text);
    cli_json_set_count(coverage, name, bins->hits[bin]);
  }
  if (weft_coverage_list != NULL) {
    weft_coverage_list(coverage);
  }
  return coverage;
}

weft_status regress_run(const regress_plan *plan, cli_part part, json_t *shard, weft_error *error) {
  regression run = {.plan = plan};
  weft_layer_bins bins = {0};
  WEFT_TRY(weft_regress_named(plan->hardware.name, &run.target, error));
  run.target.waves = plan->waves;
  run.target.observer = weft_layer_bins_observer(&bins);
  json_t *results = json_array();
  json_object_set_new(shard, "seeds", results);
  for (uint64_t i = part.index - 1; i < plan->seeds; i += part.count) {
    cli_progress(i, plan->seeds);
    json_t *failures = json_array();
    const weft_status status = run_seed(&run, plan->first_seed + i, failures, error);
    json_array_append_new(results,
                          json_array_size(failures) > 0 ? json_incref(failures) : json_integer(0));
    json_decref(failures);
    WEFT_TRY(status);
  }
  cli_progress(0, 0);
  json_object_set_new(shard, "coverage", coverage_json(plan, &bins));
  // Only now, since coverage that counted these runs would depend on the split.
  for (first_failure *first = run.to_shrink; first < run.to_shrink + run.kept; first++) {
    weft_regress_shrink(&run.target, &first->test, &first->problem);
    json_object_set_new(first->entry, "shrunk", failure_json(&first->test, &first->problem));
  }
  return WEFT_OK;
}

#endif
