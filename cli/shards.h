// Work that is split into shards, each a file in one folder. Shard I of N, from 1, takes every N-th
// item. Its file holds the heading, which is the same in all of them, and a result for each item.
#ifndef WEFT_CLI_SHARDS_H
#define WEFT_CLI_SHARDS_H

#include <jansson.h>

#include "common_options.h"

typedef struct {
  const char *name;    // "sweep"
  const char *items;   // the key of their number in a heading, and of their results in a shard
  const char *others;  // what a shard with another "digest" in its heading is from
  size_t most_items;
} cli_work;

typedef struct {
  const cli_work *work;
  cli_part part;  // of 0 shards if the work is not split
  const char *results, *merge;
} cli_farm;

// clang-format off
#define CLI_FARM_OPTIONS(farm) \
  {"shard", "I/N", "do only part I of N, unless --results has it already", cli_shard, &(farm)->part}, \
  {"results", "DIR", "where a shard is written", cli_text, &(farm)->results}, \
  {"merge", "DIR", "report on the shards in DIR, and run nothing", cli_text, &(farm)->merge}
// clang-format on

// The shard, or NULL if it has yet to be done. Fails if the folder has that of other work.
weft_status cli_shard_find(const cli_farm *farm, const json_t *heading, json_t **shard,
                           weft_error *error);

// Adds its number and the heading to `shard`, which has the results, and writes it whole or not at
// all.
weft_status cli_shard_write(const cli_farm *farm, json_t *heading, json_t *shard,
                            weft_error *error);

// Say that a shard is finished, in JSON and in text.
void cli_shard_describe(json_t *report, cli_part part, bool finished_before);
void cli_shard_print(cli_part part, bool finished_before);

// Gives every shard in `farm->merge`, and their results in the order of one run. The caller
// releases both lists, on failure too. Unless `junit` is NULL, a failure is also written there, so
// that a CI server does not show an earlier run's results.
weft_status cli_shards_merge(const cli_farm *farm, const char *junit, json_t **shards,
                             json_t **results, weft_error *error);

// Fails if no output could be written at `path`, which is better learnt before the work than after.
weft_status cli_check_writable(const char *path, weft_error *error);

#endif
