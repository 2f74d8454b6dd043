// Reads a user's description of an accelerator.
#include <jansson.h>
#include <math.h>
#include <strings.h>

#include "graph/memory.h"
#include "weft/file.h"
#include "weft/platform.h"

enum { MAX_FILE_BYTES = 1 << 20, MAX_LATENCY = 1 << 20 };
static const double LEAST = 1e-3, MOST = 1e6;

static weft_status check_keys(json_t *object, const char *const *keys, weft_error *error) {
  if (!json_is_object(object)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "expected an object, in braces");
  }
  for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
    const char *key = json_object_iter_key(at);
    char known[256] = "";
    size_t i = 0;
    for (; keys[i] != NULL && strcmp(key, keys[i]) != 0; i++) {
      snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", i > 0 ? ", " : "",
               keys[i]);
    }
    if (keys[i] == NULL) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "unknown key \"%.100s\": the keys are %s", key,
                       known);
    }
  }
  return WEFT_OK;
}

static weft_status expected(json_t *object, const char *key, const char *what, weft_error *error) {
  const json_t *value = json_object_get(object, key);
  if (value == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "\"%s\" is missing: expected %s", key, what);
  }
  char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
  weft_error_set(error, "\"%s\": expected %s, not %.100s", key, what, text != NULL ? text : "that");
  free(text);
  return WEFT_ERR_FORMAT;
}

static weft_status read_real(json_t *object, const char *key, double least, double *value,
                             weft_error *error) {
  const json_t *number = json_object_get(object, key);
  *value = json_number_value(number);
  if (!json_is_number(number) || *value < least || *value > MOST) {
    char what[64];
    snprintf(what, sizeof what, "a number from %g to %.0f", least, MOST);
    return expected(object, key, what, error);
  }
  return WEFT_OK;
}

static weft_status read_count(json_t *object, const char *key, uint32_t *count, weft_error *error) {
  const double value = json_number_value(json_object_get(object, key));
  if (value < 1 || value > UINT32_MAX || value != floor(value)) {
    return expected(object, key, "a whole number from 1 to 4294967295", error);
  }
  *count = (uint32_t)value;
  return WEFT_OK;
}

static weft_status read_memory(json_t *memory, weft_platform *platform, weft_error *error) {
  static const char *const KEYS[] = {"gigabytes_per_second", "latency_ns", "picojoules_per_byte",
                                     NULL};
  WEFT_TRY(check_keys(memory, KEYS, error));
  double bandwidth = 0;
  double latency = 0;
  double energy = 0;
  WEFT_TRY(read_real(memory, KEYS[0], LEAST, &bandwidth, error));
  WEFT_TRY(read_real(memory, KEYS[1], 0, &latency, error));
  if (json_object_get(memory, KEYS[2]) != NULL) {
    WEFT_TRY(read_real(memory, KEYS[2], 0, &energy, error));
  }
  platform->memory = (weft_memory_timing){
      "custom", (uint32_t)fmin(ceil(latency * platform->clock_mhz / 1000), MAX_LATENCY),
      bandwidth * 1000 / platform->clock_mhz, energy};
  return WEFT_OK;
}

static weft_status check_scheme(const char *name, const weft_coders *users, weft_error *error) {
  if (weft_coders_find(users, name) < users->count &&
      users->items[weft_coders_find(users, name)].kind == WEFT_CODER_USER) {
    return WEFT_OK;
  }
  weft_coders named = {0};
  const weft_codec codec = weft_codec_default();
  WEFT_TRY(weft_coders_add_named(&named, name, &codec, error));
  if (named.count > 1 || named.items[0].kind == WEFT_CODER_BOUND || strcasecmp(name, "auto") == 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "\"%s\" is not a format, so it has no rate", name);
  }
  return WEFT_OK;
}

static weft_status read_rates(json_t *rates, const weft_coders *users, weft_platform *platform,
                              weft_error *error) {
  for (void *at = json_object_iter(rates); at != NULL; at = json_object_iter_next(rates, at)) {
    const char *name = json_object_iter_key(at);
    WEFT_TRY(check_scheme(name, users, error));
    if (isnormal(weft_platform_rate(platform, name)) || platform->rate_count == WEFT_MAX_CODERS) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "\"%s\" is there twice, or is one too many", name);
    }
    weft_decode_rate *rate = &platform->rates[platform->rate_count++];
    snprintf(rate->scheme, sizeof rate->scheme, "%s", name);
    WEFT_TRY(read_real(rates, name, LEAST, &rate->weights_per_cycle, error));
  }
  return WEFT_OK;
}

static weft_status within(const char *context, weft_status status, weft_error *error) {
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", context);
  }
  return status;
}

static weft_status read_optional(json_t *root, weft_platform *platform, weft_error *error) {
  const json_t *name = json_object_get(root, "name");
  const json_t *skips = json_object_get(root, "skips_empty_subsets");
  if (name != NULL && !(json_string_length(name) - 1 < sizeof platform->name - 1)) {
    return expected(root, "name", "a text of 1 to 63 bytes", error);
  }
  if (name != NULL) {
    snprintf(platform->name, sizeof platform->name, "%s", json_string_value(name));
  }
  if (skips != NULL && !json_is_boolean(skips)) {
    return expected(root, "skips_empty_subsets", "true or false", error);
  }
  platform->skips_empty_subsets = json_is_true(skips);
  return json_object_get(root, "batch") != NULL ? read_count(root, "batch", &platform->batch, error)
                                                : WEFT_OK;
}

static bool is_text(const json_t *value, const char *text) {
  return json_is_string(value) && strcasecmp(json_string_value(value), text) == 0;
}

static weft_status read_root(json_t *root, const weft_coders *users, weft_platform *platform,
                             weft_error *error) {
  static const char *const KEYS[] = {
      "name",        "clock_mhz", "macs",  "weight_buffer_bytes", "activation_buffer_bytes",
      "burst_bytes", "order",     "batch", "skips_empty_subsets", "memory",
      "decode_rate", NULL};
  WEFT_TRY(check_keys(root, KEYS, error));
  WEFT_TRY(read_optional(root, platform, error));
  WEFT_TRY(read_real(root, "clock_mhz", LEAST, &platform->clock_mhz, error));
  WEFT_TRY(read_count(root, "macs", &platform->macs, error));
  WEFT_TRY(read_count(root, "weight_buffer_bytes", &platform->weight_buffer_bytes, error));
  WEFT_TRY(read_count(root, "activation_buffer_bytes", &platform->activation_buffer_bytes, error));
  WEFT_TRY(read_count(root, "burst_bytes", &platform->burst_bytes, error));
  platform->output_stationary = is_text(json_object_get(root, "order"), "output-stationary");
  if (!platform->output_stationary &&
      !is_text(json_object_get(root, "order"), "weight-stationary")) {
    return expected(root, "order", "\"weight-stationary\" or \"output-stationary\"", error);
  }
  json_t *memory = json_object_get(root, "memory");
  json_t *rates = json_object_get(root, "decode_rate");
  if (!json_is_object(memory)) {
    return expected(root, "memory", "{\"gigabytes_per_second\": 6.4, \"latency_ns\": 100} or such",
                    error);
  }
  if (!json_is_object(rates)) {
    return expected(root, "decode_rate", "weights a cycle by scheme, such as {\"nvdla\": 64}",
                    error);
  }
  WEFT_TRY(within("\"memory\"", read_memory(memory, platform, error), error));
  return within("\"decode_rate\"", read_rates(rates, users, platform, error), error);
}

static weft_status parse(weft_file file, const weft_coders *users, weft_platform *platform,
                         weft_error *error) {
  if (file.size > MAX_FILE_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "a description of hardware has at most 1 MiB");
  }
  if (memchr(file.bytes, '\0', file.size) != NULL) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "this is binary or UTF-16: expected JSON in UTF-8");
  }
  // Windows editors put a byte-order mark first.
  const size_t mark = file.size >= 3 && memcmp(file.bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  json_error_t problem;
  json_t *root = json_loadb((const char *)file.bytes + mark, file.size - mark,
                            JSON_REJECT_DUPLICATES, &problem);
  if (root == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "line %d is not valid JSON: %s", problem.line,
                     problem.text);
  }
  const weft_status status = read_root(root, users, platform, error);
  json_decref(root);
  return status;
}

weft_status weft_platform_read(const char *path, const weft_coders *users, weft_platform *platform,
                               weft_error *error) {
  *platform = (weft_platform){.batch = 1};
  const char *slash = strrchr(path, '/');
  snprintf(platform->name, sizeof platform->name, "%s", slash != NULL ? slash + 1 : path);
  weft_file file;
  WEFT_TRY(weft_file_map(path, &file, error));
  const weft_status status = parse(file, users, platform, error);
  weft_file_unmap(&file);
  return within(path, status, error);
}
