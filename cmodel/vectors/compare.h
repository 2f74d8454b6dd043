// Compares one dump with one stage, streaming both.
#ifndef WEFT_VECTORS_COMPARE_H
#define WEFT_VECTORS_COMPARE_H

#include "vectors/manifest.h"

// Mismatches are kept for this many elements around the first, for diagnosis.
enum { WEFT_SAMPLE = 16384 };

typedef struct {
  weft_packing packing;   // of the dump
  weft_error unreadable;  // empty unless the dump could not be read to its end
  size_t most_digits;

  uint64_t words;                   // in the stage
  uint64_t missing, first_missing;  // words that the dump never gives
  uint64_t extra, first_extra;      // words that it gives past the end
  uint64_t reach;                   // the word after the last that it gives in the stage

  uint64_t wrong, unknown;  // elements
  uint64_t first;         // the first of either in the dump; this and the rest only if there is one
  uint64_t sample_first;  // a multiple of 64
  uint32_t flipped[WEFT_SAMPLE];
  bool is_unknown[WEFT_SAMPLE];
} weft_tally;

// Sets all of `tally` but `packing`, which it reads. Fails only if the set itself is damaged.
weft_status weft_compare(const weft_stored_case *stored, weft_stage stage, FILE *dump,
                         weft_tally *tally, weft_error *error);

#endif
