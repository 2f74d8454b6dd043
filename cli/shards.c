// The numbers in a shard keep every digit, so that a merge is exact.
#include "shards.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "junit.h"
#include "measure_common.h"

typedef struct {
  char text[PATH_MAX + 64];
} shard_path;

static shard_path path_of(const char *folder, cli_part part) {
  shard_path path;
  snprintf(path.text, sizeof path.text, "%s/shard-%u-of-%u.json", folder, part.index, part.count);
  return path;
}

// `heading` may be NULL. The caller releases the shard, on failure too.
static weft_status read_shard(const cli_work *work, const char *path, cli_part part,
                              const json_t *heading, json_t **shard, weft_error *error) {
  json_error_t problem;
  *shard = json_load_file(path, 0, &problem);
  const json_t *own = json_object_get(*shard, "heading");
  const double total = json_figure(own, work->items);
  if (json_word(own, "digest")[0] != '\0' && json_object_get(own, work->items) == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s is not from a %s", path, work->name);
  }
  if (!(total >= 1 && total <= (double)work->most_items) ||
      json_figure(*shard, "shard") != part.index ||
      json_array_size(json_object_get(*shard, work->items)) !=
          ((size_t)total + part.count - part.index) / part.count) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%s is damaged: remove it and run that shard again",
                     path);
  }
  if (heading != NULL && (strcmp(json_word(own, "digest"), json_word(heading, "digest")) != 0 ||
                          total != json_figure(heading, work->items))) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s is from %s: give each a folder of its own", path,
                     work->others);
  }
  return WEFT_OK;
}

weft_status cli_check_writable(const char *path, weft_error *error) {
  struct stat existing;
  // Opening and closing a pipe would end its reader's input.
  if (stat(path, &existing) == 0 && S_ISFIFO(existing.st_mode)) {
    return WEFT_OK;
  }
  weft_output trial;
  WEFT_TRY(weft_output_open(path, &trial, error));
  weft_output_discard(&trial);
  return WEFT_OK;
}

weft_status cli_shard_find(const cli_farm *farm, const json_t *heading, json_t **shard,
                           weft_error *error) {
  *shard = NULL;
  if (mkdir(farm->results, 0777) != 0 && errno != EEXIST) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "cannot create %s: %s", farm->results, strerror(errno));
  }
  const shard_path path = path_of(farm->results, farm->part);
  return access(path.text, F_OK) == 0
             ? read_shard(farm->work, path.text, farm->part, heading, shard, error)
             : cli_check_writable(path.text, error);
}

weft_status cli_shard_write(const cli_farm *farm, json_t *heading, json_t *shard,
                            weft_error *error) {
  weft_output output;
  WEFT_TRY(weft_output_open(path_of(farm->results, farm->part).text, &output, error));
  json_object_set_new(shard, "shard", json_integer(farm->part.index));
  json_object_set(shard, "heading", heading);
  json_dumpf(shard, output.stream, JSON_COMPACT);
  return weft_output_commit(&output, error);
}

void cli_shard_describe(json_t *report, cli_part part, bool finished_before) {
  cli_json_set_count(report, "shard", part.index);
  cli_json_set_count(report, "shards", part.count);
  json_object_set_new(report, "finished_before", json_boolean(finished_before));
}

void cli_shard_print(cli_part part, bool finished_before) {
  printf("Shard %u of %u %s.\n", part.index, part.count,
         finished_before ? "was finished already" : "is finished");
}

static weft_status count_shards(const char *path, uint32_t *shards, weft_error *error) {
  DIR *folder = opendir(path);
  if (folder == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "cannot open %s: %s", path, strerror(errno));
  }
  bool mixed = false;
  for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
    unsigned count = 0;
    int end = 0;
    if (sscanf(entry->d_name, "shard-%*u-of-%9u.json%n", &count, &end) == 1 && end > 0 &&
        entry->d_name[end] == '\0') {
      mixed = mixed || (*shards != 0 && *shards != count);
      *shards = count;
    }
  }
  closedir(folder);
  if (mixed || *shards == 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s has %s", path,
                     mixed ? "shards of several splits: keep those of one" : "no shards");
  }
  return WEFT_OK;
}

static weft_status merge(const cli_farm *farm, json_t *shards, json_t *results, weft_error *error) {
  const cli_work *work = farm->work;
  cli_part part = {0};
  WEFT_TRY(count_shards(farm->merge, &part.count, error));
  const json_t *heading = NULL;
  for (part.index = 1; part.index <= part.count; part.index++) {
    const shard_path path = path_of(farm->merge, part);
    if (access(path.text, F_OK) != 0) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s is missing: run the %s with --shard %u/%u",
                       path.text, work->name, part.index, part.count);
    }
    json_t *shard = NULL;
    const weft_status status = read_shard(work, path.text, part, heading, &shard, error);
    json_array_append_new(shards, shard);
    WEFT_TRY(status);
    heading = json_object_get(shard, "heading");
  }
  const size_t count = json_array_size(shards);
  for (size_t i = 0; i < (size_t)json_figure(heading, work->items); i++) {
    const json_t *own = json_object_get(json_array_get(shards, i % count), work->items);
    json_array_append(results, json_array_get(own, i / count));
  }
  return WEFT_OK;
}

weft_status cli_shards_merge(const cli_farm *farm, const char *junit, json_t **shards,
                             json_t **results, weft_error *error) {
  *shards = json_array();
  *results = json_array();
  const weft_status status = merge(farm, *shards, *results, error);
  weft_output output;
  if (status != WEFT_OK && junit != NULL && weft_output_open(junit, &output, NULL) == WEFT_OK) {
    cli_junit_begin(output.stream, farm->work->name, 1, 1);
    cli_junit_test(output.stream, "shards", "merge", error->message, NULL);
    cli_junit_end(output.stream);
    weft_output_commit(&output, NULL);
  }
  return status;
}
