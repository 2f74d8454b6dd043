// weft_check(): finds the dumps, has each compared and diagnosed, and lets them vote on the cause.
#include "weft/check.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "graph/memory.h"
#include "vectors/diagnose.h"
#include "vectors/forms.h"

static const uint32_t RESULTS = WEFT_BIT(WEFT_STAGE_DELTAS) | WEFT_BIT(WEFT_STAGE_EMPTY) |
                                WEFT_BIT(WEFT_STAGE_STATUS) | WEFT_BIT(WEFT_STAGE_ACCUMULATORS) |
                                WEFT_BIT(WEFT_STAGE_OUTPUTS);

typedef struct {
  weft_check_options options;
  const char *dump;
  bool dump_is_file;
  weft_manifest manifest;
  weft_check_report *report;
  json_t *candidates;               // per failed verdict, the causes that fit it
  json_t *votes[WEFT_STAGE_COUNT];  // per cause, the verdicts that it fits
  weft_stored_case stored;
  uint32_t wrong_stages;  // of that case, so far
  char case_name[NAME_MAX + 1];
  weft_diagnosis diagnosis;
  weft_tally tally;
} checker;

weft_check_options weft_check_defaults(void) {
  return (weft_check_options){.design = {WEFT_ALL_SCHEMES, UINT32_MAX, UINT32_MAX, NULL}};
}

void weft_check_report_free(weft_check_report *report) {
  for (size_t i = 0; i < report->verdict_count; i++) {
    const weft_verdict *verdict = &report->verdicts[i];
    free(verdict->case_name);
    free(verdict->problem);
    free(verdict->about);
    free(verdict->first);
    free(verdict->context);
    free(verdict->cause);
  }
  free(report->verdicts);
  *report = (weft_check_report){0};
}

// Every design must refuse a bad descriptor, whatever stream it was made from.
static bool is_for_design(const weft_stored_case *stored, const weft_design *design) {
  bool scheme_fits = design->schemes == WEFT_ALL_SCHEMES;
  for (unsigned scheme = 0; scheme < WEFT_SCHEME_COUNT; scheme++) {
    scheme_fits |= (design->schemes & WEFT_SCHEME_BIT(scheme)) != 0 &&
                   strcmp(stored->scheme, weft_scheme_name(scheme)) == 0;
  }
  return stored->status == WEFT_STREAM_BAD_DESCRIPTOR ||
         (scheme_fits && (design->subset_sizes & WEFT_BIT(stored->subset_size)) != 0 &&
          (stored->header_bits == 0 || (design->header_bits & WEFT_BIT(stored->header_bits)) != 0));
}

static bool is_chosen(const checker *check) {
  const char *name = check->options.case_name;
  return name == NULL || strcmp(name, check->stored.name) == 0;
}

static const char *dump_path(const checker *check, weft_stage stage, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/%s", check->dump,
           weft_vector_file(check->stored.name, stage, WEFT_FORM_HEX).text);
  return check->dump_is_file ? check->dump : path;
}

// A file called CASE.STAGE.hex says what the options do not.
static weft_status name_lone_dump(checker *check, weft_error *error) {
  weft_check_options *options = &check->options;
  const char *slash = strrchr(check->dump, '/');
  snprintf(check->case_name, sizeof check->case_name, "%s",
           slash != NULL ? slash + 1 : check->dump);
  char *rest = check->case_name;
  strsep(&rest, ".");
  const int stage = weft_find_name(weft_stage_names, strsep(&rest, "."));
  if (stage >= 0) {
    options->case_name = options->case_name != NULL ? options->case_name : check->case_name;
    options->stages = options->stages != 0 ? options->stages : WEFT_BIT(stage);
  }
  if (options->case_name == NULL || __builtin_popcount(options->stages) != 1) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "%s is one file: name it CASE.STAGE.hex, or give one --case and one --stage",
                     check->dump);
  }
  return WEFT_OK;
}

static weft_status find_dump(checker *check, weft_error *error) {
  struct stat dump;
  struct stat set;
  if (stat(check->dump, &dump) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "cannot read %s: %s", check->dump, strerror(errno));
  }
  if (stat(check->manifest.folder, &set) == 0 && set.st_dev == dump.st_dev &&
      set.st_ino == dump.st_ino) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "%s is the set itself; dumps go in a directory of their own", check->dump);
  }
  check->dump_is_file = !S_ISDIR(dump.st_mode);
  return check->dump_is_file ? name_lone_dump(check, error) : WEFT_OK;
}

// Decides which stages are judged, and counts the verdicts that there can be.
static weft_status survey(checker *check, size_t *most, weft_error *error) {
  weft_check_report *report = check->report;
  uint32_t in_set = 0;
  uint32_t dumped = 0;
  for (size_t i = 0; i < json_array_size(check->manifest.cases); i++) {
    WEFT_TRY(weft_manifest_read_case(&check->manifest, i, &check->stored, error));
    if (!is_chosen(check)) {
      continue;
    }
    const bool judged = is_for_design(&check->stored, &check->options.design);
    ++*(judged ? &report->cases : &report->skipped);
    for (int stage = 0; judged && stage < WEFT_STAGE_COUNT; stage++) {
      char path[PATH_MAX];
      if (check->stored.stages[stage].present) {
        ++*most;
        in_set |= WEFT_BIT(stage);
        dumped |=
            (dumped & WEFT_BIT(stage)) == 0 && access(dump_path(check, stage, path), F_OK) == 0
                ? WEFT_BIT(stage)
                : 0;
      }
    }
  }
  const char *folder = check->manifest.folder;
  if (report->cases == 0) {
    return report->skipped > 0 ? WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                                           "no case in %s has the design's scheme, m and h", folder)
                               : WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s has no case '%s'", folder,
                                           check->options.case_name);
  }
  if ((check->options.stages & ~in_set) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "no chosen case in %s has the stage '%s'", folder,
                     weft_stage_names[__builtin_ctz(check->options.stages & ~in_set)]);
  }
  // With no dump at all, the results are missing.
  const uint32_t by_default = dumped != 0               ? dumped
                              : (in_set & RESULTS) != 0 ? in_set & RESULTS
                                                        : in_set;
  report->stages = check->options.stages != 0 ? check->options.stages : by_default;
  report->unjudged = in_set & RESULTS & ~report->stages;
  return report->stages != 0 ? WEFT_OK
                             : WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                                         "%s has no stage that this weft knows", folder);
}

static char *copy_unless_empty(const char *text, bool *copied) {
  weft_error clean;
  weft_error_set(&clean, "%s", text);
  char *copy = text[0] != '\0' ? weft_duplicate_text(clean.message) : NULL;
  *copied &= copy != NULL || text[0] == '\0';
  return copy;
}

// Once a case's data is wrong, the stages made from it can show any pattern.
static void blame_earlier_stage(checker *check, weft_stage stage) {
  const bool after_deltas = stage == WEFT_STAGE_EMPTY || stage == WEFT_STAGE_STATUS;
  const weft_stage earlier = after_deltas ? WEFT_STAGE_DELTAS : WEFT_STAGE_ACCUMULATORS;
  if ((after_deltas || stage == WEFT_STAGE_OUTPUTS) &&
      (check->wrong_stages & WEFT_BIT(earlier)) != 0) {
    weft_error_set(&check->diagnosis.causes[0], "the case's %s are wrong too",
                   weft_stage_names[earlier]);
    check->diagnosis.cause_count = 1;
  }
}

static weft_status record_failure(checker *check, weft_verdict *verdict, weft_error *error) {
  const weft_diagnosis *diagnosis = &check->diagnosis;
  json_t *causes = json_array();
  json_t *votes = check->votes[verdict->stage];
  bool copied = json_array_append_new(check->candidates, causes) == 0;
  for (size_t i = 0; copied && i < diagnosis->cause_count; i++) {
    const char *cause = diagnosis->causes[i].message;
    json_array_append_new(causes, json_string(cause));
    json_object_set_new(votes, cause,
                        json_integer(json_integer_value(json_object_get(votes, cause)) + 1));
  }
  verdict->problem = copy_unless_empty(diagnosis->problem.message, &copied);
  verdict->about = copy_unless_empty(check->stored.about, &copied);
  verdict->first = copy_unless_empty(diagnosis->first.message, &copied);
  verdict->context = copy_unless_empty(diagnosis->context.message, &copied);
  check->report->failed++;
  return copied ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}

static weft_status judge(checker *check, weft_stage stage, weft_verdict *verdict,
                         weft_error *error) {
  const weft_check_options *options = &check->options;
  const weft_stored_stage *expected = &check->stored.stages[stage];
  *verdict = (weft_verdict){weft_duplicate_text(check->stored.name), stage,
                            .elements = expected->elements};
  if (verdict->case_name == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  char buffer[PATH_MAX];
  const char *path = dump_path(check, stage, buffer);
  FILE *file = fopen(path, "rbe");
  if (file == NULL) {
    const int reason = errno;
    memset(&check->diagnosis, 0, sizeof check->diagnosis);
    weft_error_set(&check->diagnosis.problem, "the case is missing: cannot read %s: %s", path,
                   strerror(reason));
    return record_failure(check, verdict, error);
  }
  weft_tally *tally = &check->tally;
  tally->packing = expected->packing;
  tally->packing.word_bits =
      options->word_bits[stage] > 0 ? options->word_bits[stage] : expected->packing.word_bits;
  tally->packing.big_endian =
      options->big_endian != NULL ? *options->big_endian : expected->packing.big_endian;
  const weft_status status = weft_compare(&check->stored, stage, file, tally, error);
  fclose(file);
  WEFT_TRY(status);
  verdict->mismatches = tally->wrong + tally->unknown;
  if (verdict->mismatches + tally->missing + tally->extra == 0 &&
      tally->unreadable.message[0] == '\0') {
    return WEFT_OK;
  }
  weft_diagnose(&check->stored, stage, tally, options->design.plugin, &check->diagnosis);
  blame_earlier_stage(check, stage);
  check->wrong_stages |= tally->wrong > 0 ? WEFT_BIT(stage) : 0;
  return record_failure(check, verdict, error);
}

// A cause can fit one dump by chance. The true one fits most of them.
static void elect_causes(const checker *check) {
  size_t failure = 0;
  for (size_t i = 0; i < check->report->verdict_count; i++) {
    weft_verdict *verdict = &check->report->verdicts[i];
    const json_t *causes =
        verdict->problem != NULL ? json_array_get(check->candidates, failure++) : NULL;
    const char *best = NULL;
    for (size_t c = 0; c < json_array_size(causes); c++) {
      const char *cause = json_string_value(json_array_get(causes, c));
      const size_t votes =
          (size_t)json_integer_value(json_object_get(check->votes[verdict->stage], cause));
      if (votes > verdict->cause_votes) {
        best = cause;
        verdict->cause_votes = votes;
      }
    }
    verdict->cause = best != NULL ? weft_duplicate_text(best) : NULL;
  }
}

static weft_status judge_all(checker *check, weft_error *error) {
  weft_check_report *report = check->report;
  size_t most = 0;
  WEFT_TRY(find_dump(check, error));
  WEFT_TRY(survey(check, &most, error));
  report->verdicts = weft_allocate(most, sizeof *report->verdicts);
  if (report->verdicts == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const size_t count = json_array_size(check->manifest.cases);
  for (size_t i = 0; i < count; i++) {
    if (check->options.progress != NULL) {
      check->options.progress(i, count);
    }
    WEFT_TRY(weft_manifest_read_case(&check->manifest, i, &check->stored, error));
    check->wrong_stages = 0;
    const bool judged = is_chosen(check) && is_for_design(&check->stored, &check->options.design);
    for (uint32_t stages = judged ? report->stages : 0; stages != 0; stages &= stages - 1) {
      const weft_stage stage = (weft_stage)__builtin_ctz(stages);
      if (check->stored.stages[stage].present) {
        WEFT_TRY(judge(check, stage, &report->verdicts[report->verdict_count++], error));
      }
    }
  }
  elect_causes(check);
  return WEFT_OK;
}

weft_status weft_check(const char *folder, const char *dump, const weft_check_options *options,
                       weft_check_report *report, weft_error *error) {
  *report = (weft_check_report){0};
  WEFT_TRY(weft_check_word_bits(options->word_bits, error));
  checker *check = calloc(1, sizeof *check);
  if (check == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  check->options = *options;
  check->dump = dump;
  check->report = report;
  check->candidates = json_array();
  for (int stage = 0; stage < WEFT_STAGE_COUNT; stage++) {
    check->votes[stage] = json_object();
  }
  weft_status status = weft_manifest_open(folder, &check->manifest, error);
  if (status == WEFT_OK) {
    status = judge_all(check, error);
  }
  if (status != WEFT_OK) {
    weft_check_report_free(report);
  }
  for (int stage = 0; stage < WEFT_STAGE_COUNT; stage++) {
    json_decref(check->votes[stage]);
  }
  json_decref(check->candidates);
  weft_manifest_close(&check->manifest);
  free(check);
  return status;
}
