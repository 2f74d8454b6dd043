// The report of weft regress. It is made from the same JSON whether that was just computed or comes
// from shards: a heading, and for each seed a list of its failures, or 0.
#ifndef WEFT_CLI_REGRESS_REPORT_H
#define WEFT_CLI_REGRESS_REPORT_H

#include "common_options.h"
#include "print.h"

// Shrinking takes time, so it is spent on a run's first failures. Those are also among the first of
// their shards, which keeps a merge exact.
enum { REGRESS_SHRUNK_FAILURES = 3 };

// Adds a shard's coverage to the total.
void regress_add_coverage(json_t *total, json_t *coverage);

// Adds "passed", "failed" and "failures" to the heading. `program` starts each failure's command.
void regress_finish(json_t *report, const json_t *results, const char *program);

void regress_print(const json_t *report);

// `part` says which of the heading's seeds the report is of.
void regress_write_junit(const json_t *report, cli_part part, FILE *file);

#endif
