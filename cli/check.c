// weft check.
#include "weft/check.h"

#include <limits.h>
#include <string.h>

#include "commands.h"
#include "junit.h"
#include "outputs.h"
#include "print.h"
#include "vectors_options.h"
#include "weft/file.h"
#include "weft/json.h"

enum { FAILURES_SHOWN_PER_STAGE = 2 };

typedef struct {
  char text[4096];
} details;

static details details_of(const weft_verdict *verdict) {
  const char *const labels[] = {"case:  ", "first: ", "where: ", "cause: "};
  const char *const texts[] = {verdict->about, verdict->first, verdict->context, verdict->cause};
  details result = {""};
  for (size_t i = 0; i < CLI_COUNT(texts); i++) {
    const size_t length = strlen(result.text);
    if (texts[i] != NULL) {
      snprintf(result.text + length, sizeof result.text - length, "  %s%s\n", labels[i], texts[i]);
    }
  }
  return result;
}

// The failure of a stage whose cause fits the most dumps, or NULL.
static const weft_verdict *leading_failure(const weft_check_report *report, weft_stage stage) {
  const weft_verdict *leading = NULL;
  for (size_t i = 0; i < report->verdict_count; i++) {
    const weft_verdict *verdict = &report->verdicts[i];
    if (verdict->stage == stage && verdict->problem != NULL &&
        (leading == NULL || verdict->cause_votes > leading->cause_votes)) {
      leading = verdict;
    }
  }
  return leading;
}

static void print_failure(const weft_verdict *verdict) {
  printf("FAIL %s.%s: %s\n%s", verdict->case_name, weft_stage_names[verdict->stage],
         verdict->problem, details_of(verdict).text);
}

// The first few failures of each stage, and one that shows its likeliest cause.
static void print_failures(const weft_check_report *report, bool all) {
  size_t shown[WEFT_STAGE_COUNT] = {0};
  const weft_verdict *leading[WEFT_STAGE_COUNT];
  for (int stage = 0; stage < WEFT_STAGE_COUNT; stage++) {
    leading[stage] = leading_failure(report, stage);
  }
  size_t hidden = 0;
  for (size_t i = 0; i < report->verdict_count; i++) {
    const weft_verdict *verdict = &report->verdicts[i];
    if (verdict->problem == NULL) {
      continue;
    }
    if (all || shown[verdict->stage]++ < FAILURES_SHOWN_PER_STAGE ||
        verdict == leading[verdict->stage]) {
      print_failure(verdict);
    } else {
      hidden++;
    }
  }
  if (hidden > 0) {
    printf("... and %zu more; --all shows them.\n", hidden);
  }
}

static void print_stage(const weft_check_report *report, weft_stage stage) {
  size_t dumps = 0;
  size_t failed = 0;
  uint64_t elements = 0;
  for (size_t i = 0; i < report->verdict_count; i++) {
    const weft_verdict *verdict = &report->verdicts[i];
    if (verdict->stage == stage) {
      dumps++;
      failed += verdict->problem != NULL;
      elements += verdict->elements;
    }
  }
  printf("%-12s %zu of %zu dumps pass, %s values\n", weft_stage_names[stage], dumps - failed, dumps,
         cli_count(elements).text);
  const weft_verdict *leading = leading_failure(report, stage);
  if (leading != NULL && leading->cause != NULL) {
    printf("  Likely cause, in %zu of %zu: %s\n", leading->cause_votes, failed, leading->cause);
  }
}

static void print_report(const weft_check_report *report, bool all) {
  print_failures(report, all);
  fputs(report->failed > 0 ? "\n" : "", stdout);
  for (uint32_t stages = report->stages; stages != 0; stages &= stages - 1) {
    print_stage(report, (weft_stage)__builtin_ctz(stages));
  }
  if (report->unjudged != 0) {
    fputs("Not checked: ", stdout);
    cli_print_stages(report->unjudged);
    puts(".");
  }
  if (report->skipped > 0) {
    printf("Skipped %zu cases of other schemes or sizes.\n", report->skipped);
  }
  printf("%s: %zu of %zu dumps from %zu case%s %s.\n", report->failed > 0 ? "FAILED" : "PASSED",
         report->failed > 0 ? report->failed : report->verdict_count, report->verdict_count,
         report->cases, report->cases == 1 ? "" : "s", report->failed > 0 ? "are wrong" : "match");
}

static json_t *text_or_null(const char *text) {
  return text != NULL ? weft_json_text(text) : json_null();
}

static json_t *report_json(const weft_check_report *report) {
  json_t *failures = json_array();
  uint64_t mismatches = 0;
  for (size_t i = 0; i < report->verdict_count; i++) {
    const weft_verdict *verdict = &report->verdicts[i];
    mismatches += verdict->mismatches;
    if (verdict->problem != NULL) {
      json_array_append_new(
          failures,
          json_pack("{s:s, s:s, s:o, s:I, s:I, s:o, s:o, s:o, s:o, s:I}", "case",
                    verdict->case_name, "stage", weft_stage_names[verdict->stage], "about",
                    text_or_null(verdict->about), "elements", (json_int_t)verdict->elements,
                    "mismatches", (json_int_t)verdict->mismatches, "problem",
                    text_or_null(verdict->problem), "first", text_or_null(verdict->first),
                    "context", text_or_null(verdict->context), "cause",
                    text_or_null(verdict->cause), "cause_votes", (json_int_t)verdict->cause_votes));
    }
  }
  return json_pack("{s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:o}", "passed",
                   (json_int_t)(report->verdict_count - report->failed), "failed",
                   (json_int_t)report->failed, "mismatches", (json_int_t)mismatches, "cases",
                   (json_int_t)report->cases, "skipped", (json_int_t)report->skipped, "stages",
                   weft_json_set(report->stages, weft_stage_names), "not_checked",
                   weft_json_set(report->unjudged, weft_stage_names), "failures", failures);
}

static weft_status write_junit(const weft_check_report *report, weft_output *output,
                               weft_error *error) {
  cli_junit_begin(output->stream, "weft check", report->verdict_count, report->failed);
  for (size_t i = 0; i < report->verdict_count; i++) {
    const weft_verdict *verdict = &report->verdicts[i];
    cli_junit_test(output->stream, weft_stage_names[verdict->stage], verdict->case_name,
                   verdict->problem, details_of(verdict).text);
  }
  cli_junit_end(output->stream);
  return weft_output_commit(output, error);
}

// Refuses to replace the dump, or any file that is read from the set's or the dump's directory.
static weft_status open_junit(const cli_call *call, const char *path, weft_output *junit,
                              weft_error *error) {
  const char *name = basename(path);
  const char *dot = strrchr(name, '.');
  const bool is_read = strcmp(name, "manifest.json") == 0 ||
                       (dot != NULL && (strcmp(dot, ".hex") == 0 || strcmp(dot, ".bin") == 0));
  for (size_t i = 0; is_read && i < CLI_COUNT(call->operands); i++) {
    char input[PATH_MAX];
    snprintf(input, sizeof input, "%s/%s", call->operands[i], name);
    WEFT_TRY(weft_refuse_overwrite(path, input, error));
  }
  WEFT_TRY(weft_refuse_overwrite(path, call->operands[1], error));
  return cli_output_open(path, junit, error);
}

static weft_status check(cli_call *call, weft_output *junit, weft_check_report *report,
                         weft_error *error) {
  weft_check_options options = weft_check_defaults();
  weft_design design = {0};
  cli_subset stages = {weft_stage_names, 0};
  cli_choice byte_order = {weft_byte_order_names, -1};
  const char *junit_path = NULL;
  const char *plugin = NULL;
  bool all = false;
  const cli_option table[] = {
      {"stage", "NAME,...", "the stages to check (default: each that DUMP has a file of)",
       cli_choose_some, &stages},
      {"case", "NAME", "check only this case", cli_text, &options.case_name},
      CLI_JUNIT_OPTION(&junit_path),
      {"all", NULL, "show every failure, not the first few of each stage", cli_flag, &all},
      {"width", "[STAGE=]BITS,...", "bits in a dump's word (default: as in the set)", cli_word_bits,
       options.word_bits},
      {"byte-order", "little|big", "where a word's first element lies (default: as in the set)",
       cli_choose, &byte_order},
      {"scheme", "S,...", "skip cases of other schemes", cli_design_schemes, &design.schemes},
      {"subset", "M,...", "skip cases of other subset sizes", cli_design_subsets,
       &design.subset_sizes},
      {"header-bits", "H,...", "skip cases of other header sizes", cli_design_headers,
       &design.header_bits},
      {"plugin", "F.so", "the set's plug-in, to explain how a wrong delta is coded", cli_text,
       &plugin},
  };
  WEFT_TRY(cli_parse(call, table, CLI_COUNT(table), error));
  WEFT_TRY(cli_resolve_design(&design, plugin, &options.design, error));
  const bool big_endian = byte_order.index == 1;
  options.big_endian = byte_order.index >= 0 ? &big_endian : NULL;
  options.stages = stages.set;
  options.progress = cli_progress;
  if (junit_path != NULL) {
    WEFT_TRY(open_junit(call, junit_path, junit, error));
  }
  WEFT_TRY(weft_check(call->operands[0], call->operands[1], &options, report, error));
  cli_progress(0, 0);
  if (junit_path != NULL) {
    WEFT_TRY(write_junit(report, junit, error));
  }
  if (call->json) {
    WEFT_TRY(cli_print_json(report_json(report), error));
  } else {
    print_report(report, all);
  }
  error->message[0] = '\0';
  return report->failed > 0 ? WEFT_ERR_MISMATCH : WEFT_OK;
}

static weft_status run_check(cli_call *call, weft_error *error) {
  weft_output junit = {0};
  weft_check_report report = {0};
  const weft_status status = check(call, &junit, &report, error);
  weft_check_report_free(&report);
  weft_output_discard(&junit);
  return status;
}

const cli_command cli_check_command = {
    "check", "DIR DUMP", "Judge a simulator's dumps against a set of test vectors",
    "weft check vectors dump --stage deltas,status --junit results.xml", run_check};
