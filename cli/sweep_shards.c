// Shards of a sweep as files. Their numbers keep every digit, so that a merge is exact.
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sweep_report.h"

typedef struct {
  char text[PATH_MAX + 64];
} shard_path;

static shard_path path_of(const sweep_shard *shard) {
  shard_path path;
  snprintf(path.text, sizeof path.text, "%s/shard-%u-of-%u.json", shard->folder, shard->index,
           shard->count);
  return path;
}

// `heading` may be NULL. The caller releases the result, on failure too.
static weft_status read_shard(const sweep_shard *shard, const json_t *heading, json_t **content,
                              weft_error *error) {
  const shard_path path = path_of(shard);
  json_error_t problem;
  *content = json_load_file(path.text, 0, &problem);
  const json_t *own = json_object_get(*content, "heading");
  const double total = json_figure(own, "variants");
  if (!(total >= 1 && total <= SWEEP_MAX_POINTS) ||
      json_figure(*content, "shard") != shard->index ||
      json_array_size(json_object_get(*content, "variants")) !=
          ((size_t)total + shard->count - shard->index) / shard->count) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%s is damaged: remove it and run that shard again",
                     path.text);
  }
  if (heading != NULL && strcmp(json_word(own, "digest"), json_word(heading, "digest")) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "%s is from a sweep of another model, other inputs or other options: give "
                     "each sweep a folder of its own",
                     path.text);
  }
  return WEFT_OK;
}

weft_status sweep_shard_finished(const sweep_shard *shard, const json_t *heading, bool *finished,
                                 weft_error *error) {
  if (mkdir(shard->folder, 0777) != 0 && errno != EEXIST) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "cannot create %s: %s", shard->folder, strerror(errno));
  }
  *finished = access(path_of(shard).text, F_OK) == 0;
  json_t *content = NULL;
  const weft_status status = *finished ? read_shard(shard, heading, &content, error) : WEFT_OK;
  json_decref(content);
  return status;
}

weft_status sweep_shard_write(const sweep_shard *shard, json_t *heading, json_t *variants,
                              weft_error *error) {
  weft_output output;
  WEFT_TRY(weft_output_open(path_of(shard).text, &output, error));
  json_t *content = json_pack("{s:I, s:O, s:O}", "shard", (json_int_t)shard->index, "heading",
                              heading, "variants", variants);
  json_dumpf(content, output.stream, JSON_COMPACT);
  json_decref(content);
  return weft_output_commit(&output, error);
}

static weft_status count_shards(sweep_shard *shard, weft_error *error) {
  DIR *folder = opendir(shard->folder);
  if (folder == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "cannot open %s: %s", shard->folder, strerror(errno));
  }
  bool mixed = false;
  for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
    unsigned count = 0;
    int end = 0;
    if (sscanf(entry->d_name, "shard-%*u-of-%9u.json%n", &count, &end) == 1 && end > 0 &&
        entry->d_name[end] == '\0') {
      mixed = mixed || (shard->count != 0 && shard->count != count);
      shard->count = count;
    }
  }
  closedir(folder);
  if (mixed || shard->count == 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s has %s", shard->folder,
                     mixed ? "shards of several splits: keep those of one" : "no shards");
  }
  return WEFT_OK;
}

static weft_status read_shards(sweep_shard *shard, json_t *contents, weft_error *error) {
  for (shard->index = 1; shard->index <= shard->count; shard->index++) {
    if (access(path_of(shard).text, F_OK) != 0) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s is missing: run the sweep with --shard %u/%u",
                       path_of(shard).text, shard->index, shard->count);
    }
    json_t *content = NULL;
    const weft_status status =
        read_shard(shard, json_object_get(json_array_get(contents, 0), "heading"), &content, error);
    json_array_append_new(contents, content);
    WEFT_TRY(status);
  }
  return WEFT_OK;
}

weft_status sweep_merge(const char *folder, json_t **heading, json_t **variants,
                        weft_error *error) {
  sweep_shard shard = {.folder = folder};
  WEFT_TRY(count_shards(&shard, error));
  json_t *contents = json_array();
  const weft_status status = read_shards(&shard, contents, error);
  *heading = json_incref(json_object_get(json_array_get(contents, 0), "heading"));
  *variants = json_array();
  for (size_t i = 0; status == WEFT_OK && i < (size_t)json_figure(*heading, "variants"); i++) {
    const json_t *part = json_object_get(json_array_get(contents, i % shard.count), "variants");
    json_array_append(*variants, json_array_get(part, i / shard.count));
  }
  json_decref(contents);
  return status;
}
