// Turns a source of cases into a folder of files.
#ifndef WEFT_VECTORS_SET_WRITER_H
#define WEFT_VECTORS_SET_WRITER_H

#include <jansson.h>

#include "vectors/coverage.h"

typedef struct {
  size_t count;
  // Fills in a case that has only its address. The same index gives the same case at any time, and
  // indices rise in each pass. On failure the case has its name.
  weft_status (*make)(void *context, size_t index, weft_case *test, weft_error *error);
  void *context;
  const weft_coverage_plan *plan;
  json_t *origin;  // the manifest's "source", which is taken over
} weft_case_source;

weft_status weft_check_vector_options(const weft_vector_options *options, weft_error *error);

weft_status weft_write_set(const char *folder, const weft_case_source *source,
                           const weft_vector_options *options, weft_set_summary *summary,
                           weft_error *error);

#endif
