#include "regress_report.h"

#include <string.h>

#include "junit.h"
#include "measure_common.h"

static long long number_at(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

static unsigned digit_value(char digit) { return (digit <= '9' ? digit : digit + 9) & 15; }

// The bits that are set in either of two hexadecimal masks. `before` may be NULL.
static json_t *join_masks(const char *before, const char *mask) {
  char *joined = strdup(mask);
  for (size_t i = 0; joined != NULL && before != NULL && before[i] != 0 && mask[i] != 0; i++) {
    joined[i] = "0123456789abcdef"[digit_value(before[i]) | digit_value(mask[i])];
  }
  json_t *value = json_string(joined);
  free(joined);
  return value;
}

void regress_add_coverage(json_t *total, json_t *coverage) {
  const char *name = NULL;
  const json_t *hits = NULL;
  json_object_foreach(coverage, name, hits) {
    const json_t *before = json_object_get(total, name);
    if (json_is_string(hits)) {
      json_object_set_new(total, name,
                          join_masks(json_string_value(before), json_string_value(hits)));
    } else {
      cli_json_set_count(total, name,
                         (uint64_t)json_integer_value(before) + (uint64_t)json_integer_value(hits));
    }
  }
}

static json_t *command_json(const char *program, const char *config, long long seed,
                            const char *test) {
  char *text = NULL;
  size_t size = 0;
  FILE *file = open_memstream(&text, &size);
  if (file == NULL) {
    return json_null();
  }
  cli_print_shell_word(file, program);
  fputs(" regress --config ", file);
  cli_print_shell_word(file, config);
  fprintf(file, " --seed %lld --case ", seed);
  cli_print_shell_word(file, test);
  json_t *command = fclose(file) == 0 ? weft_json_text(text) : json_null();
  free(text);
  return command;
}

void regress_finish(json_t *report, const json_t *results, const char *program) {
  json_t *failures = json_array();
  size_t failed = 0;
  for (size_t i = 0; i < json_array_size(results); i++) {
    const json_t *of_seed = json_array_get(results, i);
    failed += json_array_size(of_seed) > 0;
    for (size_t f = 0; f < json_array_size(of_seed); f++) {
      const json_t *found = json_array_get(of_seed, f);
      const json_t *shrunk = json_object_get(found, "shrunk");
      const bool small = shrunk != NULL && json_array_size(failures) < REGRESS_SHRUNK_FAILURES;
      const char *test = json_word(small ? shrunk : found, "case");
      const long long seed = number_at(found, "seed");
      json_array_append_new(
          failures,
          json_pack("{s:I, s:s, s:b, s:s, s:o}", "seed", seed, "case", test, "shrunk", small,
                    "message", json_word(small ? shrunk : found, "message"), "command",
                    command_json(program, json_word(report, "config"), seed, test)));
    }
  }
  cli_json_set_count(report, "passed", json_array_size(results) - failed);
  cli_json_set_count(report, "failed", failed);
  json_object_set_new(report, "failures", failures);
}

void regress_print(const json_t *report) {
  const json_t *failures = json_object_get(report, "failures");
  const size_t count = json_array_size(failures);
  for (size_t f = 0; f < count && f < REGRESS_SHRUNK_FAILURES; f++) {
    const json_t *failure = json_array_get(failures, f);
    printf("Seed %lld fails: %s\n  %s\n", number_at(failure, "seed"), json_word(failure, "message"),
           json_word(failure, "command"));
  }
  if (count > REGRESS_SHRUNK_FAILURES) {
    printf("--json and --junit list the other failures, which are not shrunk.\n");
  }
  printf("%s: %s passed, %s failed.\n", json_word(report, "config"),
         cli_count((uint64_t)number_at(report, "passed")).text,
         cli_count((uint64_t)number_at(report, "failed")).text);
}

void regress_write_junit(const json_t *report, cli_part part, FILE *file) {
  const json_t *failures = json_object_get(report, "failures");
  const size_t failed = (size_t)number_at(report, "failed");
  const size_t seeds = (size_t)number_at(report, "passed") + failed;
  const uint64_t first = (uint64_t)number_at(report, "first_seed") + part.index - 1;
  cli_junit_begin(file, "weft regress", seeds, failed);
  size_t next = 0;
  for (size_t i = 0; i < seeds; i++) {
    const unsigned long long seed = first + i * part.count;
    const json_t *failure = NULL;
    for (const json_t *f; (f = json_array_get(failures, next)) != NULL &&
                          (unsigned long long)number_at(f, "seed") == seed;
         next++) {
      failure = failure != NULL ? failure : f;
    }
    char name[32];
    snprintf(name, sizeof name, "seed %llu", seed);
    cli_junit_test(file, json_word(report, "config"), name,
                   failure != NULL ? json_word(failure, "message") : NULL,
                   json_word(failure, "command"));
  }
  cli_junit_end(file);
}
