// What the covered designs of this process have counted (docs/coverage.md).
#ifndef WEFT_SIM_COVERAGE_TOTALS_H
#define WEFT_SIM_COVERAGE_TOTALS_H

#include <jansson.h>

#include "weft/api.h"

WEFT_BEGIN_DECLS

// Adds to the object, if any covered design has run:
//
//   "line DESIGN FILE:LINE:COLUMN KIND": hits     "rose DESIGN SIGNAL WIDTH": hexadecimal mask
//   "bin DESIGN NAME": hits                       "fell DESIGN SIGNAL WIDTH": hexadecimal mask
void weft_coverage_list(json_t *coverage);

WEFT_END_DECLS

#endif
