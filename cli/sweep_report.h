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

// Shard `index` of `count`, from 1, takes every count-th variant.
typedef struct {
  uint32_t index, count;
  const char *folder;
} sweep_shard;

// Whether the folder has the shard already. Fails if it has that of another sweep.
weft_status sweep_shard_finished(const sweep_shard *shard, const json_t *heading, bool *finished,
                                 weft_error *error);
weft_status sweep_shard_write(const sweep_shard *shard, json_t *heading, json_t *variants,
                              weft_error *error);

// Reads every shard in the folder. The caller releases both results, on failure too.
weft_status sweep_merge(const char *folder, json_t **heading, json_t **variants, weft_error *error);

#endif
