// The report of weft sweep. It is made from the same JSON whether that was just computed or comes
// from shards: a heading, and an entry for each variant.
#ifndef WEFT_CLI_SWEEP_REPORT_H
#define WEFT_CLI_SWEEP_REPORT_H

#include "sweep_plan.h"

// Its "points" and its "mask". `raw_bytes` is what savings are measured against.
json_t *sweep_variant_json(const sweep_plan *plan, const weft_variant *variant, uint64_t raw_bytes);

// Adds "points" with the front marked, "alignment" and "masks" to the heading.
weft_status sweep_finish(json_t *report, const json_t *variants, weft_error *error);

void sweep_print(const json_t *report);

// A test for each variant, unless `file` is NULL. A sweep judges nothing, so they all pass.
void sweep_write_junit(const json_t *variants, FILE *file);

#endif
