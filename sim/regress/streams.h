// The streams of a fetch case, good and bad, in one memory.
#ifndef WEFT_SIM_REGRESS_STREAMS_H
#define WEFT_SIM_REGRESS_STREAMS_H

#include "regress/regress.h"

// A damaged raw or header-body stream that claims more subsets is too short even for this many.
enum { WEFT_MOST_DECODED_SUBSETS = 1 << 14 };

typedef struct {
  uint32_t first, count;  // a stream depends on its number, not on those before it
  weft_descriptor *descriptors;
  uint8_t *bytes;
  size_t size;
  uint32_t base;
} weft_regress_streams;

// Free them on failure too.
weft_status weft_regress_streams_create(const weft_regress_case *test,
                                        const weft_hardware *hardware,
                                        weft_regress_streams *streams, weft_error *error);
void weft_regress_streams_free(weft_regress_streams *streams);

#endif
