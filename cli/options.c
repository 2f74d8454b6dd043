#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "outputs.h"

enum { FIRST_OPTION = 256, JSON_OPTION = 255 };

static void print_option(const char *name, const char *value, const char *help) {
  char left[64];
  snprintf(left, sizeof left, "%s--%s %s", strcmp(name, "output") == 0 ? "-o, " : "", name,
           value != NULL ? value : "");
  printf("  %-24s %s\n", left, help);
}

static void print_help(const cli_command *command, const cli_option *options, size_t count) {
  printf("Usage: weft %s %s%s[options]\n\n%s.\n\nOptions:\n", command->name, command->operands,
         command->operands[0] != '\0' ? " " : "", command->summary);
  for (size_t i = 0; i < count; i++) {
    print_option(options[i].name, options[i].value, options[i].help);
  }
  print_option("json", NULL, "print one JSON object instead of text");
  print_option("help", NULL, "print this help");
  printf("\nExample:\n  %s\n", command->example);
}

static size_t occurrences(const char *text, char c) {
  size_t count = 0;
  for (; *text != '\0'; text++) {
    count += *text == c;
  }
  return count;
}

static weft_status add_operand(cli_call *call, size_t *count, const char *operand,
                               weft_error *error) {
  const char *names = call->command->operands;
  if (names[0] == '\0' || *count > occurrences(names, ' ')) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "unexpected argument '%s'", operand);
  }
  call->operands[(*count)++] = operand;
  return WEFT_OK;
}

static weft_status check_operands(const cli_command *command, size_t count, weft_error *error) {
  const char *names = command->operands;
  if (names[0] != '\0' && count + occurrences(names, '[') <= occurrences(names, ' ')) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "expected %s, as in: %s", names, command->example);
  }
  return WEFT_OK;
}

static weft_status apply(const cli_option *option, weft_error *error) {
  const weft_status status = option->parse(optarg, option->target, error);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "--%s", option->name);
  }
  return status;
}

weft_status cli_parse(cli_call *call, const cli_option *options, size_t count, weft_error *error) {
  struct option known[CLI_MAX_OPTIONS + 3] = {{"help", no_argument, NULL, 'h'},
                                              {"json", no_argument, NULL, JSON_OPTION}};
  const cli_option *output = NULL;
  for (size_t i = 0; i < count && i < CLI_MAX_OPTIONS; i++) {
    known[i + 2] =
        (struct option){options[i].name, options[i].value != NULL, NULL, FIRST_OPTION + (int)i};
    output = strcmp(options[i].name, "output") == 0 ? &options[i] : output;
  }
  size_t operands = 0;
  optind = 2;
  // The leading '-' keeps the arguments in order, so that the command can be repeated as typed.
  for (int found = 0, word = optind;
       (found = getopt_long(call->argc, call->argv, "-:ho:", known, NULL)) != -1; word = optind) {
    if (found == 'h') {
      print_help(call->command, options, count);
      WEFT_TRY(cli_flush_report(error));
      exit(EXIT_SUCCESS);
    } else if (found == JSON_OPTION) {
      call->json = true;
    } else if (found == 1) {
      WEFT_TRY(add_operand(call, &operands, optarg, error));
    } else if (found >= FIRST_OPTION || (found == 'o' && output != NULL)) {
      const cli_option *option = found == 'o' ? output : &options[found - FIRST_OPTION];
      call->given[option - options] = option->name;
      WEFT_TRY(apply(option, error));
    } else {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s '%s'; see 'weft %s --help'",
                       found == ':' ? "no value after" : "unknown option", call->argv[word],
                       call->command->name);
    }
  }
  for (; optind < call->argc; optind++) {
    WEFT_TRY(add_operand(call, &operands, call->argv[optind], error));
  }
  return check_operands(call->command, operands, error);
}

static bool was_given(const cli_call *call, const char *name) {
  for (size_t i = 0; i < CLI_MAX_OPTIONS; i++) {
    if (call->given[i] != NULL && strcmp(call->given[i], name) == 0) {
      return true;
    }
  }
  return false;
}

void cli_note_ignored(const cli_call *call, const char *const *names, const char *needed) {
  if (was_given(call, needed)) {
    return;
  }
  size_t count = 0;
  for (; *names != NULL; names++) {
    if (was_given(call, *names)) {
      fprintf(stderr, "%s--%s", count++ == 0 ? "weft: note: " : ", ", *names);
    }
  }
  if (count > 0) {
    fprintf(stderr, " %s no effect without --%s\n", count == 1 ? "has" : "have", needed);
  }
}

weft_status cli_flag(const char *text, void *target, weft_error *error) {
  (void)text;
  (void)error;
  *(bool *)target = true;
  return WEFT_OK;
}

weft_status cli_text(const char *text, void *target, weft_error *error) {
  *(const char **)target = text;
  return text[0] != '\0' ? WEFT_OK : WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the value is empty");
}

weft_status cli_append(const char *text, void *target, weft_error *error) {
  cli_texts *texts = target;
  if (texts->count == CLI_MAX_TEXTS) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "given more than %d times", CLI_MAX_TEXTS);
  }
  return cli_text(text, &texts->items[texts->count++], error);
}

weft_status cli_choose(const char *text, void *target, weft_error *error) {
  cli_choice *choice = target;
  char list[256] = "";
  for (int i = 0; choice->names[i] != NULL; i++) {
    if (strcasecmp(text, choice->names[i]) == 0) {
      choice->index = i;
      return WEFT_OK;
    }
    const char *separator = choice->names[i + 1] != NULL ? ", " : " or ";
    snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", i > 0 ? separator : "",
             choice->names[i]);
  }
  return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "expected %s, not '%s'", list, text);
}

static weft_status parse_integer(const char *text, uint64_t low, uint64_t high, uint64_t *value,
                                 weft_error *error) {
  char *end = NULL;
  errno = 0;
  // Not base 0, under which a leading zero would mean octal.
  *value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
  if (!isdigit((unsigned char)text[0]) || *end != '\0' || errno != 0 || *value < low ||
      *value > high) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "expected a whole number from %ju to %ju, not '%s'",
                     (uintmax_t)low, (uintmax_t)high, text);
  }
  return WEFT_OK;
}

static weft_status parse_uint32(const char *text, uint32_t low, uint32_t *target,
                                weft_error *error) {
  uint64_t value = 0;
  WEFT_TRY(parse_integer(text, low, UINT32_MAX, &value, error));
  *target = (uint32_t)value;
  return WEFT_OK;
}

weft_status cli_uint64(const char *text, void *target, weft_error *error) {
  return parse_integer(text, 0, UINT64_MAX, target, error);
}

weft_status cli_uint32(const char *text, void *target, weft_error *error) {
  return parse_uint32(text, 0, target, error);
}

weft_status cli_positive(const char *text, void *target, weft_error *error) {
  return parse_uint32(text, 1, target, error);
}

static bool parse_real(const char *text, double *value) {
  char *end = NULL;
  *value = strtod(text, &end);
  return end != text && *end == '\0' && isfinite(*value) && *value >= 0;
}

weft_status cli_real(const char *text, void *target, weft_error *error) {
  if (!parse_real(text, target)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "expected a number that is not negative, not '%s'",
                     text);
  }
  return WEFT_OK;
}

weft_status cli_fraction(const char *text, void *target, weft_error *error) {
  if (!parse_real(text, target) || *(double *)target > 1) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "expected a fraction from 0 to 1, such as 0.5, not '%s'", text);
  }
  return WEFT_OK;
}
