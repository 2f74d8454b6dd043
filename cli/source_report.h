// What every subcommand that takes a model's weights says about where they came from.
#ifndef WEFT_CLI_SOURCE_REPORT_H
#define WEFT_CLI_SOURCE_REPORT_H

#include "print.h"
#include "weft/source.h"

// Says how floats were quantised, if any were, and which tensors were left out and why.
void cli_print_source(const weft_source *source, const weft_quantisation *quantisation);

// Says so if a quantisation was asked for and some tensors were integers already.
void cli_print_kept_integers(const weft_source *source, const weft_quantisation *quantisation);

// The same as the members "format", "quantisation" (null if nothing was quantised) and "left_out".
void cli_json_set_source(json_t *report, const weft_source *source,
                         const weft_quantisation *quantisation);

#endif
