// How a name or $WEFT_ISA picks a tier, in both kernel libraries.
#ifndef WEFT_KERNELS_CHOOSE_H
#define WEFT_KERNELS_CHOOSE_H

#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

static inline const char *weft_wanted_tier(const char *request) {
  return request ? request : getenv("WEFT_ISA");
}

// Any tier will do when none is named, so ask about the best first.
static inline bool weft_tier_is_wanted(const char *name, const char *request) {
  const char *wanted = weft_wanted_tier(request);
  return !wanted || !*wanted || strcasecmp(wanted, name) == 0;
}

#endif
