// Options that weft vectors and weft check share.
#ifndef WEFT_CLI_VECTORS_OPTIONS_H
#define WEFT_CLI_VECTORS_OPTIONS_H

#include "options.h"
#include "weft/vectors.h"

// Some of `names`, given with commas between them or by repeating the option.
typedef struct {
  const char *const *names;
  uint32_t set;  // a bit per index; 0 until the option is given
} cli_subset;

weft_status cli_choose_some(const char *text, void *target, weft_error *error);  // cli_subset

// Each adds to a uint32_t set that starts empty, as weft_design has them.
weft_status cli_design_schemes(const char *text, void *target, weft_error *error);
weft_status cli_design_subsets(const char *text, void *target, weft_error *error);
weft_status cli_design_headers(const char *text, void *target, weft_error *error);

// Takes what the options gave from `given`, and leaves the rest of `design` as it is.
weft_status cli_resolve_design(const weft_design *given, const char *plugin_path,
                               weft_design *design, weft_error *error);

// "BITS" for the stages of bytes, or "STAGE=BITS", into an array with a width for each stage.
weft_status cli_word_bits(const char *text, void *target, weft_error *error);

// "deltas, empty, status".
void cli_print_stages(uint32_t stages);

#endif
