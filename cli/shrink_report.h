// What weft shrink prints.
#ifndef WEFT_CLI_SHRINK_REPORT_H
#define WEFT_CLI_SHRINK_REPORT_H

#include "weft/shrink.h"

typedef struct {
  const char *model, *output;
  const weft_graph *before, *after;
  const weft_shrinking *options;
  const weft_shrunk *result;  // NULL if only exact changes were made
  bool quantised;             // `before` was made from floats
  uint32_t epochs;
} shrink_report;

weft_status print_shrink_report(const shrink_report *report, bool json, weft_error *error);

// One line on standard error.
void print_shrink_candidate(const weft_shrinking *options, const weft_candidate *candidate);

#endif
