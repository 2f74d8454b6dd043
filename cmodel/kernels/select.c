// Chooses the tier at run time.
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

#include "tier.h"
#include "weft/host.h"

enum { MAX_TIERS = 3 };

static _Atomic(const weft_tier *) selected;

// The tiers that this processor runs, the best last.
static size_t usable_tiers(const weft_tier *tiers[MAX_TIERS]) {
  size_t count = 0;
  tiers[count++] = &weft_portable_tier;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    tiers[count++] = &weft_avx2_tier;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vnni") &&
        __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
        __builtin_cpu_supports("gfni")) {
      tiers[count++] = &weft_avx512_tier;
    }
  }
#endif
  return count;
}

weft_status weft_host_select(const char *tier, weft_error *error) {
  const weft_tier *tiers[MAX_TIERS];
  const size_t count = usable_tiers(tiers);
  const char *name = tier ? tier : getenv("WEFT_ISA");
  if (!name || !*name) {
    name = tiers[count - 1]->name;
  }
  for (size_t i = 0; i < count; i++) {
    if (strcasecmp(name, tiers[i]->name) == 0) {
      selected = tiers[i];
      return WEFT_OK;
    }
  }
  return WEFT_FAIL(
      error, WEFT_ERR_UNSUPPORTED, "%s '%s' is not one that this processor runs: %s%s%s%s%s",
      tier ? "the tier" : "WEFT_ISA: the tier", name, tiers[0]->name, count > 1 ? ", " : "",
      count > 1 ? tiers[1]->name : "", count > 2 ? ", " : "", count > 2 ? tiers[2]->name : "");
}

weft_status weft_current_tier(const weft_tier **tier, weft_error *error) {
  const weft_status status = selected ? WEFT_OK : weft_host_select(NULL, error);
  const weft_tier *tiers[MAX_TIERS];
  *tier = status == WEFT_OK ? selected : tiers[usable_tiers(tiers) - 1];
  return status;
}

const char *weft_host_tier(void) {
  const weft_tier *tier;
  weft_current_tier(&tier, NULL);
  return tier->name;
}
