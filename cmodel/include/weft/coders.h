// Weight formats side by side: weft's own, other hardware's, general codecs and users' own
// (docs/measuring.md, "Schemes").
#ifndef WEFT_CODERS_H
#define WEFT_CODERS_H

#include "weft/codec.h"

WEFT_BEGIN_DECLS

// A weight tensor's deltas in stream order, without padding. A format needs to keep only the low
// `bits` of each: a weight is its delta plus its zero point, modulo 2^bits.
typedef struct {
  const int8_t *deltas;
  size_t rows, columns;
  size_t taps;  // in a row, each of columns / taps channels; 0 if depthwise, where a row is a tap
  uint32_t bits;
} weft_matrix;

enum { WEFT_SUBSET_SIZES = 3, WEFT_BODY_SIZES = 9, WEFT_GROUP_SIZES = 3 };

// 0, 1 or 2 for subsets of 4, 8 or 16.
static inline unsigned weft_subset_index(uint32_t subset_size) { return subset_size / 8; }

// All that the sizes of the hardware formats depend on.
typedef struct {
  uint32_t of_code[256];
  uint32_t of_body_size[WEFT_SUBSET_SIZES][WEFT_BODY_SIZES];
  uint32_t in_empty_groups[WEFT_SUBSET_SIZES][WEFT_GROUP_SIZES];  // positions, in groups of 8 << i
  uint32_t long_runs;      // sixteens of zeros in a row that come before another delta
  uint32_t busy_squares;   // blocks of 4x4 that hold more than zeros
  uint32_t crowded_quads;  // blocks of 1x4 with fewer than two zeros
} weft_survey;

// One pass over the matrix.
weft_status weft_survey_matrix(const weft_matrix *matrix, weft_survey *survey, weft_error *error);

typedef enum {
  WEFT_CODER_HARDWARE,  // sized from the survey alone
  WEFT_CODER_BOUND,     // a limit, not an encoding
  WEFT_CODER_GENERAL,   // sized by compressing
  WEFT_CODER_USER,      // sized by encoding and decoding back
} weft_coder_kind;

enum { WEFT_CODER_NAME_BYTES = 32, WEFT_MAX_CODERS = 128 };

typedef struct {
  char name[WEFT_CODER_NAME_BYTES];
  weft_coder_kind kind;
  const struct weft_coder_family *family;
  weft_codec codec;  // `schemes` is 0 unless weft's accelerator can have a decoder for it
  int setting;       // the family's own
  const void *context;
} weft_coder;

typedef struct {
  weft_coder items[WEFT_MAX_CODERS];
  size_t count;
} weft_coders;

// Adds a built-in format, or those that "hardware", "default" or "all" stands for, unless the list
// has them. "header-body", "class-offset" and "auto" follow `codec`.
weft_status weft_coders_add_named(weft_coders *coders, const char *name, const weft_codec *codec,
                                  weft_error *error);

// Loads and adds a plug-in (plugin.h).
weft_status weft_coders_add_plugin(weft_coders *coders, const char *path, uint32_t subset_size,
                                   weft_error *error);

// Adds "NAME=PROGRAM ARGUMENTS": a filter that compresses, and with -d decompresses. `text` must
// outlive the list.
weft_status weft_coders_add_command(weft_coders *coders, const char *text, weft_error *error);

// The index of the first format of that name, or `coders->count`.
size_t weft_coders_find(const weft_coders *coders, const char *name);

// Every format has a descriptor like weft's: 8 bytes, 4 for each parameter and 8 for each region.
typedef struct {
  bool held;  // if the format cannot hold the matrix, the rest describes it raw
  uint8_t regions;
  uint8_t scheme;  // the weft_scheme that "auto" chose
  uint32_t descriptor_bytes;
  uint64_t bytes;  // with the descriptor
} weft_size;

// Any number of threads may call this and the next at once.
weft_status weft_coder_size(const weft_coder *coder, const weft_matrix *matrix,
                            const weft_survey *survey, weft_size *size, weft_error *error);

// Encodes the matrix and decodes it. Fails with WEFT_ERR_MISMATCH unless it comes back, from just
// the bytes that weft_coder_size() counts. `bytes`, unless NULL, receives the regions back to back,
// which the caller frees, or NULL where a built-in encoder has no part.
weft_status weft_coder_verify(const weft_coder *coder, const weft_matrix *matrix,
                              const weft_survey *survey, uint8_t **bytes, weft_error *error);

WEFT_END_DECLS

#endif
