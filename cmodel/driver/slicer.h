// Cuts slices out of a job's weight stream.
#ifndef WEFT_DRIVER_SLICER_H
#define WEFT_DRIVER_SLICER_H

#include "weft/driver.h"

// The stream from a restart point onwards.
typedef struct {
  weft_descriptor rest;
  uint32_t subset;
} weft_cursor;

// Without a list of restart points, the stream is searched forwards from `here`, or else from
// `mark`, or else from its start.
typedef struct {
  const weft_job *job;
  weft_cursor here, mark;
} weft_slicer;

// `first` and `subsets` are multiples of the granule; the stream's end may cut the slice short.
weft_status weft_slicer_cut(weft_slicer *slicer, uint32_t first, uint32_t subsets,
                            weft_descriptor *slice, weft_error *error);

#endif
