// Reads a stage of a stored set through a sliding window.
#ifndef WEFT_VECTORS_EXPECTED_H
#define WEFT_VECTORS_EXPECTED_H

#include "vectors/manifest.h"

typedef struct weft_expected weft_expected;

// The case has the stage, and outlives the reader.
weft_status weft_expected_open(const weft_stored_case *stored, weft_stage stage,
                               weft_expected **expected, weft_error *error);
// Accepts NULL.
void weft_expected_close(weft_expected *expected);

// Gives a span that holds at least the elements from `first` to `end`, until the next call. After
// the first step back it keeps all that it reads. Reading the last element checks the checksum.
weft_status weft_expected_view(weft_expected *expected, uint64_t first, uint64_t end,
                               weft_span *span, weft_error *error);

// Copies `count` elements to a new buffer, which the caller frees. NULL if the set does not have
// them, for any reason.
void *weft_load_elements(const weft_stored_case *stored, weft_stage stage, uint64_t first,
                         uint64_t count);

#endif
