// Table-driven command-line options: one table parses them and prints their help.
#ifndef WEFT_CLI_OPTIONS_H
#define WEFT_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "weft/status.h"

typedef weft_status (*cli_parser)(const char *text, void *target, weft_error *error);

typedef struct {
  const char *name;
  const char *value;  // what the help calls its value; NULL for a flag
  const char *help;
  cli_parser parse;
  void *target;
} cli_option;

typedef struct cli_call cli_call;

typedef struct {
  const char *name;
  const char *operands;  // one word for each, such as "DIR DUMP"; "[MODEL]" is optional
  const char *summary;
  const char *example;
  weft_status (*run)(cli_call *call, weft_error *error);
} cli_command;

enum { CLI_MAX_OPERANDS = 2, CLI_MAX_OPTIONS = 64, CLI_MAX_TEXTS = 64 };

struct cli_call {
  const cli_command *command;
  int argc;
  char **argv;  // the whole command line, as typed
  // cli_parse() sets the rest.
  const char *operands[CLI_MAX_OPERANDS];  // NULL where an optional one is absent
  const char *given[CLI_MAX_OPTIONS];      // each option's name, or NULL if it was not given
  bool json;
};

// Parses the arguments after the subcommand. It adds --json and --help, which prints and exits, and
// -o stands for --output.
weft_status cli_parse(cli_call *call, const cli_option *options, size_t count, weft_error *error);

// Unless the option `needed` was given, says in one line on standard error which of `names`, a list
// that ends with NULL, were given in vain.
void cli_note_ignored(const cli_call *call, const char *const *names, const char *needed);

#define CLI_COUNT(array) (sizeof(array) / sizeof *(array))

// The values of an option that may be repeated.
typedef struct {
  const char *items[CLI_MAX_TEXTS];
  size_t count;
} cli_texts;

// One of `names`, a list that ends with NULL.
typedef struct {
  const char *const *names;
  int index;
} cli_choice;

// Parsers, each with the type of its target.
weft_status cli_flag(const char *text, void *target, weft_error *error);      // bool
weft_status cli_text(const char *text, void *target, weft_error *error);      // const char *
weft_status cli_append(const char *text, void *target, weft_error *error);    // cli_texts
weft_status cli_choose(const char *text, void *target, weft_error *error);    // cli_choice
weft_status cli_uint64(const char *text, void *target, weft_error *error);    // uint64_t
weft_status cli_uint32(const char *text, void *target, weft_error *error);    // uint32_t
weft_status cli_positive(const char *text, void *target, weft_error *error);  // uint32_t, not 0
weft_status cli_real(const char *text, void *target, weft_error *error);      // double, from 0
weft_status cli_fraction(const char *text, void *target, weft_error *error);  // double, 0 to 1

#endif
