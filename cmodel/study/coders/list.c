// The built-in formats by name.
#include <stdio.h>
#include <strings.h>

#include "study/coders/family.h"

#define RAW WEFT_SCHEME_BIT(WEFT_SCHEME_RAW)
#define HEADER_BODY WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY)
#define CLASS_OFFSET WEFT_SCHEME_BIT(WEFT_SCHEME_CLASS_OFFSET)

enum { QUICK_ZSTD = 3, SLOW_ZSTD = 19 };

// A subset size of 0 stands for the caller's.
static const weft_coder BUILT_IN[] = {
    {"raw", .family = &coder_raw, .codec = {.schemes = RAW}},
    {"auto", .family = &coder_stream, .codec = {.schemes = WEFT_ALL_SCHEMES}},
    {"header-body", .family = &coder_stream, .codec = {.schemes = HEADER_BODY}},
    {"class-offset", .family = &coder_stream, .codec = {.schemes = CLASS_OFFSET}},
    {"header-body-m4-h3", .family = &coder_stream, .codec = {HEADER_BODY, 4, 3}},
    {"header-body-m4-h4", .family = &coder_stream, .codec = {HEADER_BODY, 4, 4}},
    {"header-body-m8-h3", .family = &coder_stream, .codec = {HEADER_BODY, 8, 3}},
    {"header-body-m8-h4", .family = &coder_stream, .codec = {HEADER_BODY, 8, 4}},
    {"header-body-m16-h3", .family = &coder_stream, .codec = {HEADER_BODY, 16, 3}},
    {"header-body-m16-h4", .family = &coder_stream, .codec = {HEADER_BODY, 16, 4}},
    {"nvdla", .family = &coder_nvdla},
    {"run-length", .family = &coder_run_length},
    {"csr", .family = &coder_csr, .setting = CODER_BLOCK_1X1},
    {"block-csr-1x8", .family = &coder_csr, .setting = CODER_BLOCK_1X8},
    {"block-csr-4x4", .family = &coder_csr, .setting = CODER_BLOCK_4X4},
    {"2:4", .family = &coder_two_of_four},
    {"palette", .family = &coder_palette},
    {"huffman", .family = &coder_huffman},
    {"lz4", WEFT_CODER_GENERAL, .family = &coder_lz4},
    {"zstd", WEFT_CODER_GENERAL, &coder_zstd, .setting = QUICK_ZSTD},
    {"zstd-19", WEFT_CODER_GENERAL, &coder_zstd, .setting = SLOW_ZSTD},
    {"entropy", WEFT_CODER_BOUND, .family = &coder_entropy},
};

static const size_t BUILT_IN_COUNT = sizeof BUILT_IN / sizeof *BUILT_IN;

size_t weft_coders_find(const weft_coders *coders, const char *name) {
  size_t index = 0;
  while (index < coders->count && strcasecmp(coders->items[index].name, name) != 0) {
    index++;
  }
  return index;
}

static weft_status append(weft_coders *coders, const weft_coder *coder, weft_error *error) {
  if (coders->count == WEFT_MAX_CODERS) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "more than %d schemes", WEFT_MAX_CODERS);
  }
  coders->items[coders->count++] = *coder;
  return WEFT_OK;
}

weft_status coder_add_users(weft_coders *coders, const weft_coder *coder, weft_error *error) {
  bool taken = weft_coders_find(coders, coder->name) < coders->count;
  for (size_t i = 0; i < BUILT_IN_COUNT; i++) {
    taken = taken || strcasecmp(BUILT_IN[i].name, coder->name) == 0;
  }
  if (taken) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "there is a scheme called '%s' already",
                     coder->name);
  }
  return append(coders, coder, error);
}

static bool goes_by(const weft_coder *coder, const char *name, const weft_codec *codec) {
  if (strcasecmp(name, coder->name) == 0) {
    return true;
  }
  // In a set, that one is called "header-body".
  if (coder->codec.subset_size == codec->subset_size &&
      coder->codec.header_bits == codec->header_bits) {
    return false;
  }
  return strcasecmp(name, "all") == 0 ||
         (strcasecmp(name, "default") == 0 && coder->setting != SLOW_ZSTD) ||
         (strcasecmp(name, "hardware") == 0 && coder->kind == WEFT_CODER_HARDWARE);
}

static weft_status fail_unknown(const char *name, weft_error *error) {
  char known[512] = "";
  for (size_t i = 0; i < BUILT_IN_COUNT; i++) {
    snprintf(known + strlen(known), sizeof known - strlen(known), "%.31s, ", BUILT_IN[i].name);
  }
  return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                   "unknown scheme '%s': choose from %sor the sets hardware, default and all", name,
                   known);
}

weft_status weft_coders_add_named(weft_coders *coders, const char *name, const weft_codec *codec,
                                  weft_error *error) {
  WEFT_TRY(weft_codec_check(codec, error));
  bool found = false;
  for (size_t i = 0; i < BUILT_IN_COUNT; i++) {
    weft_coder coder = BUILT_IN[i];
    if (!goes_by(&coder, name, codec)) {
      continue;
    }
    found = true;
    if (coder.codec.schemes != 0 && coder.codec.subset_size == 0) {
      const uint32_t schemes = coder.codec.schemes;
      coder.codec = *codec;
      coder.codec.schemes = schemes == WEFT_ALL_SCHEMES ? codec->schemes : schemes;
    }
    if (weft_coders_find(coders, coder.name) == coders->count) {
      WEFT_TRY(append(coders, &coder, error));
    }
  }
  return found ? WEFT_OK : fail_unknown(name, error);
}
