#include "vectors/manifest.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <zlib.h>

#include "graph/memory.h"
#include "vectors/generate.h"

static const char KIND[] = "weft-vectors";

int weft_find_name(const char *const *names, const char *name) {
  for (int i = 0; name != NULL && names[i] != NULL; i++) {
    if (strcmp(names[i], name) == 0) {
      return i;
    }
  }
  return -1;
}

weft_status weft_check_word_bits(const uint32_t *word_bits, weft_error *error) {
  for (int stage = 0; stage < WEFT_STAGE_COUNT; stage++) {
    if (word_bits[stage] > WEFT_MAX_WORD_BITS) {
      return WEFT_FAIL(error, WEFT_ERR_LIMIT, "a word of %u bits is past the limit of %d",
                       word_bits[stage], WEFT_MAX_WORD_BITS);
    }
  }
  return WEFT_OK;
}

weft_packing weft_stage_packing(const weft_stage_data *data, uint32_t word_bits, bool big_endian) {
  return (weft_packing){data->bits, (uint32_t)weft_dtype_size(data->array.type),
                        word_bits > 0 ? word_bits : data->bits, big_endian};
}

json_t *weft_manifest_head(const weft_vector_options *options, json_t *origin) {
  const weft_design *design = &options->design;
  json_t *schemes = json_array();
  for (uint32_t left = weft_design_schemes(design); left != 0; left &= left - 1) {
    json_array_append_new(
        schemes, json_string(weft_design_scheme_name(design, (unsigned)__builtin_ctz(left))));
  }
  // A string, because JSON's numbers do not hold 64 bits everywhere.
  char seed[24];
  snprintf(seed, sizeof seed, "%" PRIu64, options->seed);
  return json_pack(
      "{s:s, s:i, s:i, s:s, s:s, s:o, s:{s:o, s:b, s:o, s:o, s:I, s:i, s:s}, s:b, s:b, s:o, s:s}",
      "kind", KIND, "manifest_version", WEFT_MANIFEST_VERSION, "format_version",
      WEFT_STREAM_VERSION, "weft_version", WEFT_VERSION, "seed", seed, "source", origin, "design",
      "schemes", schemes, "plugin", design->plugin != NULL, "subset_sizes",
      weft_json_set(design->subset_sizes, NULL), "header_bits",
      weft_json_set(design->header_bits, NULL), "base", (json_int_t)options->base, "alignment",
      (int)options->alignment, "accelerator", options->hardware.name, "stacked", options->stacked,
      "minimal", options->minimal, "forms", weft_json_set(options->forms, weft_form_names),
      "byte_order", weft_byte_order_names[options->big_endian]);
}

static json_t *stage_json(const weft_stage_data *data, const weft_packing *packing) {
  const weft_array *array = &data->array;
  const size_t count = weft_shape_elements(&array->shape);
  char checksum[9];
  snprintf(checksum, sizeof checksum, "%08x",
           (uint32_t)crc32_z(0, array->data, count * packing->element_size));
  return json_pack("{s:s, s:o, s:i, s:i, s:o*, s:s}", "type", weft_dtype_name(array->type), "shape",
                   weft_json_shape(&array->shape), "bits", (int)packing->element_bits, "word_bits",
                   (int)packing->word_bits, "address",
                   data->placed ? json_integer(data->address) : NULL, "crc32", checksum);
}

static json_t *conv_json(const weft_conv *conv) {
  const weft_axis *y = &conv->y;
  const weft_axis *x = &conv->x;
  return json_pack("{s:[ii], s:[ii], s:[ii], s:[ii], s:i, s:i, s:i, s:i, s:s}", "kernel", y->kernel,
                   x->kernel, "stride", y->stride, x->stride, "dilation", y->dilation, x->dilation,
                   "pad", y->pad, x->pad, "in_zero_point", conv->in_zero_point, "out_zero_point",
                   conv->out_zero_point, "out_min", conv->out_min, "out_max", conv->out_max,
                   "rounding", weft_rounding_names[conv->rounding]);
}

json_t *weft_manifest_case(const weft_case *test, const weft_vector_options *options) {
  json_t *stages = json_object();
  for (int stage = 0; stage < WEFT_STAGE_COUNT; stage++) {
    if ((options->stages & WEFT_BIT(stage)) != 0 && weft_stage_elements(test, stage) > 0) {
      const weft_stage_data *data = &test->stages[stage];
      const weft_packing packing =
          weft_stage_packing(data, options->word_bits[stage], options->big_endian);
      json_object_set_new(stages, weft_stage_names[stage], stage_json(data, &packing));
    }
  }
  const weft_variant *variant = &test->variant;
  const weft_array *weights = &test->stages[WEFT_STAGE_WEIGHTS].array;
  const bool has_headers = variant->scheme == WEFT_SCHEME_HEADER_BODY;
  return json_pack("{s:s, s:o*, s:s, s:i, s:o*, s:i, s:o*, s:o*, s:o*, s:o}", "name", test->name,
                   "about", test->about != NULL ? weft_json_text(test->about) : NULL, "scheme",
                   weft_design_scheme_name(&options->design, variant->scheme), "subset_size",
                   (int)variant->subset_size, "header_bits",
                   has_headers ? json_integer(variant->header_bits) : NULL, "status",
                   (int)test->status, "weights",
                   weights->data != NULL ? weft_json_shape(&weights->shape) : NULL, "depthwise",
                   weights->data != NULL ? json_boolean(test->depthwise) : NULL, "layer",
                   test->has_conv ? conv_json(&test->conv) : NULL, "stages", stages);
}

static weft_status damaged(const weft_manifest *manifest, const char *detail, weft_error *error) {
  return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%s/" WEFT_MANIFEST_NAME " is damaged: %s",
                   manifest->folder, detail);
}

static weft_status read_head(weft_manifest *manifest, weft_error *error) {
  const char *kind = json_string_value(json_object_get(manifest->root, "kind"));
  const json_int_t version =
      json_integer_value(json_object_get(manifest->root, "manifest_version"));
  if (kind == NULL || strcmp(kind, KIND) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "%s/" WEFT_MANIFEST_NAME " is not that of a set of vectors", manifest->folder);
  }
  if (version > WEFT_MANIFEST_VERSION) {
    return WEFT_FAIL(
        error, WEFT_ERR_UNSUPPORTED,
        "%s is from a later weft: its manifest has version %lld, and this one reads %d",
        manifest->folder, (long long)version, WEFT_MANIFEST_VERSION);
  }
  const json_t *forms = json_object_get(manifest->root, "forms");
  for (size_t i = 0; i < json_array_size(forms); i++) {
    const int form = weft_find_name(weft_form_names, json_string_value(json_array_get(forms, i)));
    manifest->forms |= form >= 0 ? WEFT_BIT(form) : 0;
  }
  const int order = weft_find_name(
      weft_byte_order_names, json_string_value(json_object_get(manifest->root, "byte_order")));
  manifest->big_endian = order == 1;
  manifest->cases = json_object_get(manifest->root, "cases");
  if (version < 1 || order < 0 || manifest->forms == 0 || json_array_size(manifest->cases) == 0) {
    return damaged(manifest, "it lacks its version, forms, byte order or cases", error);
  }
  return WEFT_OK;
}

weft_status weft_manifest_open(const char *folder, weft_manifest *manifest, weft_error *error) {
  *manifest = (weft_manifest){.folder = folder};
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/" WEFT_MANIFEST_NAME, folder);
  FILE *file = fopen(path, "rbe");
  if (file == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "%s is not a set of vectors: cannot read %s: %s", folder,
                     path, strerror(errno));
  }
  json_error_t problem;
  manifest->root = json_loadf(file, 0, &problem);
  fclose(file);
  const weft_status status =
      manifest->root != NULL ? read_head(manifest, error) : damaged(manifest, problem.text, error);
  if (status != WEFT_OK) {
    weft_manifest_close(manifest);
  }
  return status;
}

void weft_manifest_close(weft_manifest *manifest) {
  json_decref(manifest->root);
  *manifest = (weft_manifest){0};
}

static bool read_shape(const json_t *dims, weft_shape *shape) {
  shape->rank = (int32_t)weft_min_size(json_array_size(dims), WEFT_MAX_RANK);
  bool valid = shape->rank > 0 && json_array_size(dims) <= WEFT_MAX_RANK;
  for (int32_t i = 0; i < shape->rank; i++) {
    const json_int_t length = json_integer_value(json_array_get(dims, (size_t)i));
    valid &= length > 0 && length <= INT32_MAX;
    shape->dims[i] = (int32_t)length;
  }
  return valid && weft_shape_elements(shape) <= INT32_MAX;
}

static bool read_stage(json_t *json, bool big_endian, weft_stored_stage *stage) {
  const char *type = NULL;
  const char *checksum = NULL;
  json_t *shape = NULL;
  int bits = 0;
  int word_bits = 0;
  json_int_t address = 0;
  if (json_unpack(json, "{s:s, s:o, s:i, s:i, s?I, s:s}", "type", &type, "shape", &shape, "bits",
                  &bits, "word_bits", &word_bits, "address", &address, "crc32", &checksum) != 0 ||
      !read_shape(shape, &stage->shape)) {
    return false;
  }
  while (stage->type < WEFT_UINT32 && strcmp(weft_dtype_name(stage->type), type) != 0) {
    stage->type++;
  }
  const uint32_t size = (uint32_t)weft_dtype_size(stage->type);
  stage->present = true;
  stage->elements = weft_shape_elements(&stage->shape);
  stage->packing = (weft_packing){(uint32_t)bits, size, (uint32_t)word_bits, big_endian};
  stage->address = (uint32_t)address;
  stage->crc32 = (uint32_t)strtoul(checksum, NULL, 16);
  return strcmp(weft_dtype_name(stage->type), type) == 0 && bits > 0 &&
         (uint32_t)bits <= 8 * size && word_bits > 0 && word_bits <= WEFT_MAX_WORD_BITS;
}

static bool read_conv(json_t *json, weft_conv *conv) {
  const char *name = NULL;
  const bool complete =
      json_unpack(json, "{s:i, s:i, s:i, s:s}", "out_zero_point", &conv->out_zero_point, "out_min",
                  &conv->out_min, "out_max", &conv->out_max, "rounding", &name) == 0;
  const int rounding = weft_find_name(weft_rounding_names, name);
  conv->rounding = (weft_rounding)rounding;
  return complete && rounding >= 0;
}

// A name becomes part of a path.
static bool is_case_name(const char *name) {
  const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
  return length > 0 && length < 64 && name[length] == '\0';
}

weft_status weft_manifest_read_case(const weft_manifest *manifest, size_t index,
                                    weft_stored_case *stored, weft_error *error) {
  *stored = (weft_stored_case){.manifest = manifest, .about = ""};
  json_t *layer = NULL;
  json_t *stages = NULL;
  json_t *weights = NULL;
  bool valid =
      json_unpack(json_array_get(manifest->cases, index),
                  "{s:s, s?s, s:s, s:i, s?i, s:i, s?o, s?o, s:o}", "name", &stored->name, "about",
                  &stored->about, "scheme", &stored->scheme, "subset_size", &stored->subset_size,
                  "header_bits", &stored->header_bits, "status", &stored->status, "weights",
                  &weights, "layer", &layer, "stages", &stages) == 0;
  stored->has_conv = layer != NULL;
  valid = valid && is_case_name(stored->name) && stored->subset_size - 1 < 16 &&
          64 % stored->subset_size == 0 && stored->header_bits < 16 &&
          (weights == NULL || read_shape(weights, &stored->weights)) &&
          (layer == NULL || read_conv(layer, &stored->conv));
  for (int stage = 0; valid && stage < WEFT_STAGE_COUNT; stage++) {
    json_t *json = json_object_get(stages, weft_stage_names[stage]);
    valid = json == NULL || read_stage(json, manifest->big_endian, &stored->stages[stage]);
  }
  char detail[64];
  snprintf(detail, sizeof detail, "entry %zu of its cases is not valid", index);
  return valid ? WEFT_OK : damaged(manifest, detail, error);
}
