// Text and JSON output that the subcommands share.
#ifndef WEFT_CLI_PRINT_H
#define WEFT_CLI_PRINT_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "weft/json.h"
#include "weft/status.h"
#include "weft/tensor.h"

typedef struct {
  char text[128];
} cli_string;

// "1,234,567".
cli_string cli_count(uint64_t value);

// "43.2%": how much less `part` is than `whole`.
cli_string cli_saving(uint64_t part, uint64_t whole);

// A name from a user's file in at most `width` ASCII characters. Converters join fused layers'
// names with ';' and put what tells layers apart last, so this is the end of the first part.
cli_string cli_short_name(const char *name, size_t width);

// Writes the word so that a POSIX shell reads it back as it is.
void cli_print_shell_word(FILE *file, const char *word);

// Shows how far long work has come, if standard error is a terminal. `done == total` clears it.
void cli_progress(size_t done, size_t total);

// null unless finite.
json_t *cli_json_real(double value);
void cli_json_set_count(json_t *object, const char *key, uint64_t value);

// Prints the object and releases it.
weft_status cli_print_json(json_t *object, weft_error *error);

// Prints `text` as ASCII from `column`, where the cursor is, in lines that end by column 100.
void cli_print_wrapped(const char *text, int column);

#endif
