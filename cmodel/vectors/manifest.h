// manifest.json, in both directions (docs/vectors.md, "The manifest").
#ifndef WEFT_VECTORS_MANIFEST_H
#define WEFT_VECTORS_MANIFEST_H

#include "vectors/case.h"
#include "vectors/words.h"
#include "weft/json.h"

#define WEFT_MANIFEST_NAME "manifest.json"
#define WEFT_INDEX_NAME "cases.txt"
#define WEFT_SIZES_NAME "weft_set.svh"

// Takes a width for each stage.
weft_status weft_check_word_bits(const uint32_t *word_bits, weft_error *error);

// How a stage's files are packed; `word_bits` = 0 gives each element a word.
weft_packing weft_stage_packing(const weft_stage_data *data, uint32_t word_bits, bool big_endian);

// All but "cases" and "coverage". Takes over `origin`.
json_t *weft_manifest_head(const weft_vector_options *options, json_t *origin);
json_t *weft_manifest_case(const weft_case *test, const weft_vector_options *options);

typedef struct {
  const char *folder;
  json_t *root;
  const json_t *cases;
  uint32_t forms;
  bool big_endian;
} weft_manifest;

// A stage as the manifest describes it.
typedef struct {
  bool present;
  weft_dtype type;
  weft_shape shape;
  uint64_t elements;
  weft_packing packing;
  uint32_t address, crc32;
} weft_stored_stage;

// A case as the manifest describes it. The texts last as long as the manifest.
typedef struct {
  const weft_manifest *manifest;
  const char *name, *about, *scheme;
  uint32_t subset_size, header_bits;
  unsigned status;
  weft_shape weights;  // of rank 0 if the case has no weight tensor
  bool has_conv;
  weft_conv conv;  // only what requantising needs, without the filters
  weft_stored_stage stages[WEFT_STAGE_COUNT];
} weft_stored_case;

// On failure there is nothing to close.
weft_status weft_manifest_open(const char *folder, weft_manifest *manifest, weft_error *error);
void weft_manifest_close(weft_manifest *manifest);

// Ignores stages and keys that this release does not know.
weft_status weft_manifest_read_case(const weft_manifest *manifest, size_t index,
                                    weft_stored_case *stored, weft_error *error);

// The index of `name` in a list that ends with NULL, or -1.
int weft_find_name(const char *const *names, const char *name);

#endif
