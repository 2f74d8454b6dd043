#include <math.h>
#include <string.h>

#include "measure_report.h"
#include "source_report.h"
#include "weft/json.h"

static const double AS_FAST = 1.01;

// Some tensors under one scheme.
typedef struct {
  size_t coder, held;
  uint64_t weights, bytes, descriptor_bytes, scale_bytes;
  bool has_traffic, bound;
  weft_traffic traffic;
  double lag;  // its cycles, or 0 if they are next to the fewest
} total;

static total sum_of(const measure_report *report, size_t coder, bool embeddings_only) {
  const weft_measurement *found = report->measurement;
  total sum = {.coder = coder,
               .bound = found->coders[coder].kind == WEFT_CODER_BOUND,
               .has_traffic = weft_traffic_known(found, report->platform, coder)};
  for (size_t t = 0; t < found->tensor_count; t++) {
    const weft_measured *tensor = &found->tensors[t];
    if (!embeddings_only || tensor->role == WEFT_ROLE_EMBEDDING) {
      sum.held += tensor->sizes[coder].held;
      sum.weights += weft_measured_count(tensor);
      sum.bytes += tensor->sizes[coder].bytes + tensor->scale_bytes;
      sum.descriptor_bytes += tensor->sizes[coder].descriptor_bytes;
      sum.scale_bytes += tensor->scale_bytes;
      weft_traffic_add(&sum.traffic, &report->traffic[coder * found->tensor_count + t]);
    }
  }
  return sum;
}

static json_t *totals_json(const measure_report *report, bool embeddings_only) {
  json_t *schemes = json_object();
  for (size_t c = 0; c < report->options->coder_count; c++) {
    cli_json_set_count(schemes, report->options->coders[c].name,
                       sum_of(report, c, embeddings_only).bytes);
  }
  const total raw = sum_of(report, MEASURE_RAW, embeddings_only);
  return json_pack("{s:I, s:I, s:o}", "weights", (json_int_t)raw.weights, "scale_bytes",
                   (json_int_t)raw.scale_bytes, "schemes", schemes);
}

// Those that the hardware decodes come first; bounds and those that hold nothing come last.
static int by_rank(const void *left, const void *right) {
  double keys[2][7];
  for (int side = 0; side < 2; side++) {
    const total *sum = side == 0 ? left : right;
    const double key[] = {(sum->held == 0) + 2 * sum->bound,
                          !sum->has_traffic,
                          sum->lag,
                          sum->traffic.fetched_bytes,
                          sum->traffic.cycles,
                          (double)sum->bytes,
                          (double)sum->coder};
    memcpy(keys[side], key, sizeof key);
  }
  size_t i = 0;
  while (i + 1 < CLI_COUNT(*keys) && keys[0][i] == keys[1][i]) {
    i++;
  }
  return (keys[0][i] > keys[1][i]) - (keys[0][i] < keys[1][i]);
}

static json_t *rank_json(const measure_report *report, const total *sum, const total *raw) {
  static const char *const KINDS[] = {[WEFT_CODER_HARDWARE] = "hardware",
                                      [WEFT_CODER_BOUND] = "bound",
                                      [WEFT_CODER_GENERAL] = "general",
                                      [WEFT_CODER_USER] = "user"};
  const weft_coder *coder = &report->options->coders[sum->coder];
  json_t *row = json_pack("{s:s, s:s, s:I, s:I, s:I, s:f, s:f}", "scheme", coder->name, "kind",
                          coder->codec.schemes != 0 ? "weft" : KINDS[coder->kind], "tensors_held",
                          (json_int_t)sum->held, "bytes", (json_int_t)sum->bytes,
                          "descriptor_bytes", (json_int_t)sum->descriptor_bytes, "bits_per_weight",
                          8 * (double)sum->bytes / (double)sum->weights, "saving",
                          1 - (double)sum->bytes / (double)raw->bytes);
  measure_json_set_traffic(row, report->platform, sum->has_traffic ? &sum->traffic : NULL);
  const double share = sum->traffic.fetched_bytes / raw->traffic.fetched_bytes;
  json_object_set_new(row, "fetched_saving", cli_json_real(sum->has_traffic ? 1 - share : NAN));
  return row;
}

static json_t *ranking_json(const measure_report *report) {
  total sums[WEFT_MAX_CODERS];
  const size_t count = report->options->coder_count;
  double fewest = INFINITY;
  for (size_t c = 0; c < count; c++) {
    sums[c] = sum_of(report, c, false);
    fewest =
        sums[c].has_traffic && sums[c].held > 0 ? fmin(fewest, sums[c].traffic.cycles) : fewest;
  }
  for (size_t c = 0; c < count; c++) {
    sums[c].lag = sums[c].traffic.cycles > AS_FAST * fewest ? sums[c].traffic.cycles : 0;
  }
  const total raw = sum_of(report, MEASURE_RAW, false);
  qsort(sums, count, sizeof *sums, by_rank);
  json_t *ranking = json_array();
  for (size_t i = 0; i < count; i++) {
    json_array_append_new(ranking, rank_json(report, &sums[i], &raw));
  }
  return ranking;
}

static void add_schemes(const measure_report *report, size_t t, json_t *layer) {
  const weft_measurement *found = report->measurement;
  const weft_measured *tensor = &found->tensors[t];
  const double raw = (double)(tensor->sizes[MEASURE_RAW].bytes + tensor->scale_bytes);
  json_object_update_new(layer, json_pack("{s:{}, s:{}, s:{}, s:[], s:{}}", "schemes",
                                          "bits_per_weight", "saving", "not_held", "traffic"));
  for (size_t c = 0; c < report->options->coder_count; c++) {
    const char *name = found->coders[c].name;
    const uint64_t bytes = tensor->sizes[c].bytes + tensor->scale_bytes;
    cli_json_set_count(json_object_get(layer, "schemes"), name, bytes);
    json_object_set_new(json_object_get(layer, "bits_per_weight"), name,
                        json_real(8 * (double)bytes / (double)weft_measured_count(tensor)));
    json_object_set_new(json_object_get(layer, "saving"), name, json_real(1 - (double)bytes / raw));
    if (!tensor->sizes[c].held) {
      json_array_append_new(json_object_get(layer, "not_held"), json_string(name));
    }
    const weft_traffic *traffic = &report->traffic[c * found->tensor_count + t];
    if (traffic->macs > 0) {
      json_t *figures = json_pack("{s:I}", "macs", (json_int_t)traffic->macs);
      measure_json_set_traffic(figures, report->platform, traffic);
      json_object_set_new(json_object_get(layer, "traffic"), name, figures);
    }
  }
}

static uint32_t subset_size(const measure_report *report) {
  return report->options->coders[MEASURE_AUTO].codec.subset_size;
}

static json_t *layer_json(const measure_report *report, size_t t) {
  const weft_measured *tensor = &report->measurement->tensors[t];
  json_t *body_sizes = json_array();
  for (size_t size = 0; size < WEFT_BODY_SIZES; size++) {
    json_array_append_new(
        body_sizes,
        json_integer(tensor->of_body_size[weft_subset_index(subset_size(report))][size]));
  }
  json_t *layer = json_pack(
      "{s:o, s:s, s:o, s:I, s:i, s:I, s:I, s:o, s:s}", "name", weft_json_text(tensor->name), "role",
      weft_role_name(tensor->role), "shape", weft_json_shape(&tensor->shape), "weights",
      (json_int_t)weft_measured_count(tensor), "bits", (int)tensor->bits, "zeros",
      (json_int_t)tensor->zeros, "scale_bytes", (json_int_t)tensor->scale_bytes, "body_sizes",
      body_sizes, "auto", weft_scheme_name(tensor->sizes[MEASURE_AUTO].scheme));
  add_schemes(report, t, layer);
  return layer;
}

static json_t *hardware_json(const weft_platform *platform) {
  const weft_memory_timing *memory = &platform->memory;
  return json_pack(
      "{s:o, s:b, s:I, s:o, s:s, s:I, s:f, s:f}", "name", weft_json_text(platform->name), "own",
      platform->own, "macs", (json_int_t)platform->macs, "clock_mhz",
      cli_json_real(platform->own ? NAN : platform->clock_mhz), "memory", memory->name, "latency",
      (json_int_t)memory->latency, "bytes_per_cycle", weft_platform_bandwidth(platform),
      "picojoules_per_byte", memory->picojoules_per_byte);
}

json_t *measure_json(const measure_report *report) {
  const weft_pruning *pruning = &report->options->recipe.pruning;
  json_t *json = json_pack("{s:o}", "model", weft_json_text(report->model));
  json_object_update_new(json, totals_json(report, false));
  json_t *ranking = ranking_json(report);
  const json_t *first = json_array_get(ranking, 0);
  json_t *layers = json_array();
  for (size_t t = 0; t < report->measurement->tensor_count; t++) {
    json_array_append_new(layers, layer_json(report, t));
  }
  json_object_update_new(
      json, json_pack("{s:o, s:s, s:o, s:i, s:f, s:[I, I], s:o, s:{s:s, s:s, s:s, s:s}, s:[], s:o}",
                      "ranking", ranking, "featured",
                      isnan(json_figure(first, "cycles")) ? "auto" : json_word(first, "scheme"),
                      "embeddings", totals_json(report, true), "subset", (int)subset_size(report),
                      "sparsity", pruning->sparsity, "group", (json_int_t)pruning->group.rows,
                      (json_int_t)pruning->group.columns, "hardware",
                      hardware_json(report->platform), "basis", "bytes", "computed", "traffic",
                      report->platform->own ? "computed" : "estimated", "cycles", "estimated",
                      "energy", "estimated", "notes", "layers", layers));
  cli_json_set_source(json, report->subject->source, &report->subject->quantisation);
  measure_add_notes(report, json);
  return json;
}

json_t *measure_json_picture(const weft_measured *tensor) {
  json_t *rows = json_array();
  for (size_t row = 0; row < tensor->rows && row < WEFT_PICTURE_ROWS; row++) {
    char digits[WEFT_PICTURE_COLUMNS + 1] = "";
    for (size_t column = 0; column < tensor->columns && column < WEFT_PICTURE_COLUMNS; column++) {
      digits[column] = (char)('0' + tensor->picture[row][column]);
    }
    json_array_append_new(rows, json_string(digits));
  }
  return rows;
}

static void copy_traffic(const json_t *from, json_t *row) {
  static const char *const KEYS[] = {"fetched_bytes", "activation_bytes", "traffic_bytes",
                                     "cycles",        "milliseconds",     "bound",
                                     "microjoules"};
  for (size_t i = 0; i < CLI_COUNT(KEYS); i++) {
    json_t *value = json_object_get(from, KEYS[i]);
    json_object_set(row, KEYS[i], value != NULL ? value : json_null());
  }
}

static bool holds(const json_t *layer, const char *scheme) {
  const json_t *refusing = json_object_get(layer, "not_held");
  bool held = true;
  for (size_t i = 0; i < json_array_size(refusing); i++) {
    held = held && strcmp(json_string_value(json_array_get(refusing, i)), scheme) != 0;
  }
  return held;
}

// A figure of the layer under the scheme, or of the total if `layer` is NULL.
static json_t *figure_of(const json_t *layer, const char *in_layer, const json_t *rank,
                         const char *in_rank) {
  return layer != NULL
             ? json_object_get(json_object_get(layer, in_layer), json_word(rank, "scheme"))
             : json_object_get(rank, in_rank);
}

json_t *measure_csv_rows(const json_t *report) {
  const json_t *layers = json_object_get(report, "layers");
  const json_t *ranking = json_object_get(report, "ranking");
  const double count = (double)json_array_size(layers);
  json_t *rows = json_array();
  for (size_t t = 0; t <= json_array_size(layers); t++) {
    const json_t *layer = json_array_get(layers, t);
    const json_t *part = layer != NULL ? layer : report;
    for (size_t c = 0; c < json_array_size(ranking); c++) {
      const json_t *rank = json_array_get(ranking, c);
      const char *scheme = json_word(rank, "scheme");
      json_t *row = json_pack(
          "{s:s, s:s, s:O, s:s, s:b, s:O, s:O, s:O, s:O}", "layer", json_word(layer, "name"),
          "role", layer != NULL ? json_word(layer, "role") : "total", "weights",
          json_object_get(part, "weights"), "scheme", scheme, "held",
          layer != NULL ? holds(layer, scheme) : json_figure(rank, "tensors_held") == count,
          "bytes", figure_of(layer, "schemes", rank, "bytes"), "scale_bytes",
          json_object_get(part, "scale_bytes"), "bits_per_weight",
          figure_of(layer, "bits_per_weight", rank, "bits_per_weight"), "saving",
          figure_of(layer, "saving", rank, "saving"));
      copy_traffic(layer != NULL ? figure_of(layer, "traffic", rank, NULL) : rank, row);
      json_array_append_new(rows, row);
    }
  }
  return rows;
}
