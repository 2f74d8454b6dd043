// weft regress.
#include <zlib.h>

#include "commands.h"
#include "junit.h"
#include "measure_common.h"
#include "regress_run.h"
#include "shards.h"
#include "waves.h"

enum { DEFAULT_SEEDS = 100, MOST_SEEDS = 10000000 };

static const cli_work REGRESSION = {"regression", "seeds",
                                    "a regression with other options or by another build of weft",
                                    MOST_SEEDS};

typedef struct {
  regress_plan plan;
  cli_farm farm;
  const char *junit;
  cli_waves waves;
  json_t *report, *shards, *results;
  bool finished_before;
} regress_job;

static weft_status check_arguments(const regress_job *job, bool chooses, weft_error *error) {
  const regress_plan *plan = &job->plan;
  const cli_farm *farm = &job->farm;
  const char *problem = NULL;
  if (farm->merge != NULL && (chooses || farm->part.count > 0 || farm->results != NULL)) {
    problem = "--merge takes only --junit and --json: the shards hold the rest";
  } else if (farm->results != NULL && farm->part.count == 0) {
    problem = "--results DIR needs --shard I/N";
  } else if (plan->test != NULL && plan->unit != NULL) {
    problem = "--case names its unit: leave out --unit";
  } else if (plan->waves != NULL && (plan->seeds > 1 || farm->part.count > 0 ||
                                     (plan->test == NULL && plan->unit == NULL))) {
    problem = "--waves records one case: give --seed S with --case or --unit";
  } else if (plan->seeds > MOST_SEEDS) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "--seeds: the limit is %s", cli_count(MOST_SEEDS).text);
  }
  return problem != NULL ? WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s", problem) : WEFT_OK;
}

static weft_status parse_arguments(cli_call *call, regress_job *job, weft_error *error) {
  static const char *const UNITS[] = {"fetch", "accelerator", NULL};
  regress_plan *plan = &job->plan;
  cli_choice unit = {UNITS, -1};
  const char *config = NULL;
  const char *seed = NULL;
  const cli_option options[] = {
      {"seeds", "N", "how many seeds to run (default 100, or 1 with --seed)", cli_positive,
       &plan->seeds},
      {"seed", "S", "the first seed (default 0)", cli_text, &seed},
      {"config", "C", "small, base (default) or wide", cli_text, &config},
      {"unit", "fetch|accelerator", "only this unit (default: each seed runs both)", cli_choose,
       &unit},
      {"case", "UNIT,KNOB=V,...", "run this case, as a failure prints it", cli_text, &plan->test},
      {"waves", "F.fst", "record one case's signals", cli_text, &plan->waves},
      CLI_JUNIT_OPTION(&job->junit),
      CLI_FARM_OPTIONS(&job->farm),
  };
  WEFT_TRY(cli_parse(call, options, CLI_COUNT(options), error));
  if (seed != NULL && cli_uint32(seed, &plan->first_seed, error) != WEFT_OK) {
    weft_error_prefix(error, "--seed");
    return WEFT_ERR_ARGUMENT;
  }
  plan->unit = unit.index >= 0 ? UNITS[unit.index] : NULL;
  const bool chooses = plan->seeds > 0 || seed != NULL || config != NULL || plan->unit != NULL ||
                       plan->test != NULL || plan->waves != NULL;
  if (plan->seeds == 0) {
    plan->seeds = seed != NULL ? 1 : DEFAULT_SEEDS;
  }
  WEFT_TRY(check_arguments(job, chooses, error));
  return weft_hardware_named(config != NULL ? config : "base", &plan->hardware, error);
}

// The program holds the RTL, so a shard that another build finished says nothing of this one.
static weft_status add_digest(json_t *heading, weft_error *error) {
  weft_file program = {0};
  WEFT_TRY(weft_file_map("/proc/self/exe", &program, error));
  uLong crc = crc32_z(0, program.bytes, program.size);
  weft_file_unmap(&program);
  char *options = json_dumps(heading, JSON_COMPACT);
  if (options == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  crc = crc32_z(crc, (const Bytef *)options, strlen(options));
  free(options);
  json_object_set_new(heading, "digest", json_sprintf("%08lx", crc));
  return WEFT_OK;
}

static weft_status run_shard(regress_job *job, cli_part part, weft_error *error) {
  const regress_plan *plan = &job->plan;
  job->report =
      json_pack("{s:s, s:I, s:I, s:s*, s:o*}", "config", plan->hardware.name, "first_seed",
                (json_int_t)plan->first_seed, "seeds", (json_int_t)plan->seeds, "unit", plan->unit,
                "case", plan->test != NULL ? weft_json_text(plan->test) : NULL);
  const bool keeps = job->farm.results != NULL;
  json_t *shard = NULL;
  WEFT_TRY(keeps ? add_digest(job->report, error) : WEFT_OK);
  const weft_status status =
      keeps ? cli_shard_find(&job->farm, job->report, &shard, error) : WEFT_OK;
  job->finished_before = shard != NULL;
  job->shards = json_pack("[o]", shard != NULL ? shard : json_object());
  WEFT_TRY(status);
  shard = json_array_get(job->shards, 0);
  if (!job->finished_before) {
    WEFT_TRY(regress_run(plan, part, shard, error));
    WEFT_TRY(keeps ? cli_shard_write(&job->farm, job->report, shard, error) : WEFT_OK);
  }
  job->results = json_incref(json_object_get(shard, "seeds"));
  return WEFT_OK;
}

static weft_status merge(regress_job *job, weft_error *error) {
  WEFT_TRY(cli_shards_merge(&job->farm, job->junit, &job->shards, &job->results, error));
  job->report = json_incref(json_object_get(json_array_get(job->shards, 0), "heading"));
  return WEFT_OK;
}

static void finish_report(regress_job *job, const char *program) {
  json_object_del(job->report, "digest");
  regress_finish(job->report, job->results, program);
  json_t *coverage = json_object();
  for (size_t i = 0; i < json_array_size(job->shards); i++) {
    regress_add_coverage(coverage, json_object_get(json_array_get(job->shards, i), "coverage"));
  }
  json_object_set_new(job->report, "coverage", coverage);
  if (job->farm.part.count > 0) {
    cli_shard_describe(job->report, job->farm.part, job->finished_before);
  }
}

static weft_status execute(cli_call *call, regress_job *job, weft_error *error) {
  WEFT_TRY(parse_arguments(call, job, error));
  WEFT_TRY(job->junit != NULL ? cli_check_writable(job->junit, error) : WEFT_OK);
  if (job->plan.waves != NULL) {
    WEFT_TRY(cli_waves_open(job->plan.waves, &job->waves, error));
    job->plan.waves = job->waves.scratch.path;
  }
  const cli_part part = job->farm.part.count > 0 ? job->farm.part : (cli_part){1, 1};
  WEFT_TRY(job->farm.merge != NULL ? merge(job, error) : run_shard(job, part, error));
  WEFT_TRY(cli_waves_commit(&job->waves, error));
  finish_report(job, call->argv[0]);
  if (job->junit != NULL) {
    weft_output junit;
    WEFT_TRY(cli_output_open(job->junit, &junit, error));
    regress_write_junit(job->report, part, junit.stream);
    WEFT_TRY(weft_output_commit(&junit, error));
  }
  if (call->json) {
    WEFT_TRY(cli_print_json(json_incref(job->report), error));
  } else {
    regress_print(job->report);
    if (job->farm.part.count > 0) {
      cli_shard_print(part, job->finished_before);
    }
  }
  return json_figure(job->report, "failed") > 0 ? WEFT_ERR_MISMATCH : WEFT_OK;
}

static weft_status run(cli_call *call, weft_error *error) {
  regress_job job = {.farm.work = &REGRESSION};
  const weft_status status = execute(call, &job, error);
  cli_waves_close(&job.waves);
  json_decref(job.report);
  json_decref(job.shards);
  json_decref(job.results);
  return status;
}

const cli_command cli_regress_command = {
    "regress", "", "Run constrained-random cases on the RTL against the golden model",
    "weft regress --seeds 1000 --config small --junit results.xml", run};
