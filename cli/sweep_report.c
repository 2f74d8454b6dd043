#include "sweep_report.h"

#include <math.h>
#include <string.h>

#include "junit.h"
#include "measure_report.h"
#include "weft/json.h"

static const char *alignment_of(const weft_recipe *recipe, uint32_t subset_size) {
  const weft_group group = recipe->pruning.group;
  if (recipe->pruning.sparsity == 0) {
    return "dense";
  }
  if (group.rows == 1 && group.columns == 1) {
    return "unstructured";
  }
  return group.columns % subset_size == 0 && recipe->offset % subset_size == 0 ? "aligned"
                                                                               : "unaligned";
}

static json_t *pattern_json(const weft_variant *variant, uint32_t subset_size) {
  const weft_recipe *recipe = &variant->recipe;
  const weft_group group = recipe->pruning.group;
  return json_pack(
      "{s:i, s:f, s:o, s:I, s:i, s:s, s:f, s:f}", "bits", (int)recipe->bits, "sparsity",
      recipe->pruning.sparsity, "group",
      recipe->pruning.sparsity > 0 ? json_sprintf("%ux%u", group.rows, group.columns) : json_null(),
      "offset", (json_int_t)recipe->offset, "subset", (int)subset_size, "alignment",
      alignment_of(recipe, subset_size), "zeros", (double)variant->zeros / (double)variant->weights,
      "empty_subsets", variant->empty[weft_subset_index(subset_size)]);
}

static json_t *point_json(const sweep_plan *plan, const weft_variant *variant,
                          const sweep_setting *setting, uint64_t raw_bytes) {
  const size_t p = setting->platform == SWEEP_NO_PLATFORM ? 0 : (size_t)setting->platform;
  const weft_platform *platform = &plan->platforms[p];
  const weft_cost *cost = &variant->costs[setting->coder * plan->platform_count + p];
  const bool timed = setting->platform != SWEEP_NO_PLATFORM && cost->has_traffic;
  json_t *point = pattern_json(variant, setting->subset_size);
  json_object_update_new(
      point, json_pack("{s:s, s:o, s:s?, s:b, s:I, s:f, s:f}", "scheme",
                       plan->coders.items[setting->coder].name, "hardware",
                       timed ? weft_json_text(platform->name) : json_null(), "memory",
                       timed ? platform->memory.name : NULL, "held", cost->held, "bytes",
                       (json_int_t)cost->bytes, "bits_per_weight",
                       8 * (double)cost->bytes / (double)variant->weights, "saving",
                       1 - (double)cost->bytes / (double)raw_bytes));
  measure_json_set_traffic(point, platform, timed ? &cost->traffic : NULL);
  json_object_update_new(
      point, json_pack("{s:o, s:o, s:o}", "weight_snr_db", cli_json_real(variant->weight_snr_db),
                       "output_snr_db", cli_json_real(variant->output_snr_db), "top1",
                       cli_json_real(variant->top1)));
  return point;
}

json_t *sweep_variant_json(const sweep_plan *plan, const weft_variant *variant,
                           uint64_t raw_bytes) {
  json_t *points = json_array();
  for (size_t s = 0; s < plan->setting_count; s++) {
    json_array_append_new(points, point_json(plan, variant, &plan->settings[s], raw_bytes));
  }
  json_t *mask = pattern_json(variant, plan->settings[0].subset_size);
  json_object_set_new(mask, "name", weft_json_text(variant->largest.name));
  json_object_set_new(mask, "picture", measure_json_picture(&variant->largest));
  return json_pack("{s:o, s:o}", "points", points, "mask", mask);
}

// The member of `table` for the point's values of `keys`, which starts as `fresh`.
static json_t *entry_for(json_t *table, const json_t *point, const char *const *keys,
                         json_t *fresh) {
  json_t *values = json_array();
  for (; *keys != NULL; keys++) {
    json_array_append(values, json_object_get(point, *keys));
  }
  char *text = json_dumps(values, JSON_COMPACT);
  if (json_object_get(table, text) == NULL) {
    json_object_set(table, text, fresh);
  }
  json_t *entry = json_object_get(table, text);
  free(text);
  json_decref(values);
  json_decref(fresh);
  return entry;
}

static weft_status mark_front(json_t *points, const char *quality, weft_error *error) {
  static const char *const PLATFORM[] = {"hardware", "memory", NULL};
  const size_t count = json_array_size(points);
  weft_contender *contenders = calloc(count + 1, sizeof *contenders);
  if (contenders == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  json_t *leagues = json_object();
  for (size_t i = 0; i < count; i++) {
    const json_t *point = json_array_get(points, i);
    const double cycles = json_figure(point, "cycles");
    // An SNR is null where it is infinite.
    const double merit = fmin(json_figure(point, quality), INFINITY);
    contenders[i] = (weft_contender){
        .league =
            json_integer_value(entry_for(leagues, point, PLATFORM, json_integer((json_int_t)i))),
        .objectives = {json_figure(point, isnan(cycles) ? "bytes" : "fetched_bytes"),
                       fmax(cycles, 0), -merit}};
  }
  weft_mark_front(contenders, count);
  for (size_t i = 0; i < count; i++) {
    json_object_set_new(json_array_get(points, i), "pareto", json_boolean(contenders[i].on_front));
  }
  json_decref(leagues);
  free(contenders);
  return WEFT_OK;
}

// Sets the first point of each alignment side by side, where all else is equal.
static json_t *compare_alignments(const json_t *points) {
  static const char *const SAME[] = {"group", "bits", "sparsity", "subset", "scheme", NULL};
  const char *const *but_group = SAME + 1;
  json_t *cases = json_object();
  json_t *loose = json_object();
  for (size_t i = 0; i < json_array_size(points); i++) {
    json_t *point = json_array_get(points, i);
    const char *alignment = json_word(point, "alignment");
    json_t *entry = strcmp(alignment, "unstructured") == 0
                        ? entry_for(loose, point, but_group, json_object())
                        : entry_for(cases, point, SAME, json_object());
    if (json_object_get(entry, alignment) == NULL) {
      json_object_set(entry, alignment, point);
    }
  }
  json_t *list = json_array();
  for (void *at = json_object_iter(cases); at != NULL; at = json_object_iter_next(cases, at)) {
    json_t *entry = json_object_iter_value(at);
    const json_t *aligned = json_object_get(entry, "aligned");
    if (aligned == NULL) {
      continue;
    }
    json_object_update(entry, entry_for(loose, aligned, but_group, json_object()));
    if (json_object_size(entry) > 1) {
      json_array_append(list, entry);
    }
    for (const char *const *key = SAME; *key != NULL; key++) {
      json_object_set(entry, *key, json_object_get(aligned, *key));
    }
  }
  json_decref(cases);
  json_decref(loose);
  return list;
}

// Those of the first width at the sparsity that is nearest a half.
static json_t *choose_masks(const json_t *variants) {
  enum { MOST_MASKS = 8 };
  const double bits = json_figure(json_object_get(json_array_get(variants, 0), "mask"), "bits");
  double nearest = INFINITY;
  json_t *masks = json_array();
  for (size_t i = 0; i < json_array_size(variants); i++) {
    json_t *mask = json_object_get(json_array_get(variants, i), "mask");
    const double sparsity = json_figure(mask, "sparsity");
    if (sparsity > 0 && fabs(sparsity - 0.5) < fabs(nearest - 0.5)) {
      nearest = sparsity;
      json_array_clear(masks);
    }
    if (sparsity == nearest && json_figure(mask, "bits") == bits &&
        json_array_size(masks) < MOST_MASKS) {
      json_array_append(masks, mask);
    }
  }
  return masks;
}

weft_status sweep_finish(json_t *report, const json_t *variants, weft_error *error) {
  json_t *points = json_array();
  for (size_t i = 0; i < json_array_size(variants); i++) {
    json_array_extend(points, json_object_get(json_array_get(variants, i), "points"));
  }
  json_object_set_new(report, "points", points);
  WEFT_TRY(mark_front(points, json_word(report, "quality"), error));
  json_object_set_new(report, "alignment", compare_alignments(points));
  json_object_set_new(report, "masks", choose_masks(variants));
  return WEFT_OK;
}

void sweep_write_junit(const json_t *variants, FILE *file) {
  if (file == NULL) {
    return;
  }
  cli_junit_begin(file, "weft sweep", json_array_size(variants), 0);
  for (size_t i = 0; i < json_array_size(variants); i++) {
    const json_t *mask = json_object_get(json_array_get(variants, i), "mask");
    const char *group = json_word(mask, "group");
    char name[160];
    snprintf(name, sizeof name, "%g bits, sparsity %g, group %s, offset %g",
             json_figure(mask, "bits"), json_figure(mask, "sparsity"),
             group[0] != '\0' ? group : "none", json_figure(mask, "offset"));
    cli_junit_test(file, "variants", name, NULL, NULL);
  }
  cli_junit_end(file);
}
