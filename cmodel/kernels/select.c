// Chooses the tier at run time.
#include <stdatomic.h>
#include <stdio.h>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include "choose.h"
#include "tier.h"
#include "weft/host.h"

enum { MAX_TIERS = 4 };

static _Atomic(const weft_tier *) selected, fallback;

#ifdef __x86_64__
// Clang's __builtin_cpu_supports() does not know it.
static bool has_avx_vnni(void) {
  unsigned a, b, c, d;
  return __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & bit_AVXVNNI);
}
#endif

// The tiers that this processor runs, the best last.
static size_t usable_tiers(const weft_tier *tiers[MAX_TIERS]) {
  size_t count = 0;
  tiers[count++] = &weft_portable_tier;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    tiers[count++] = &weft_avx2_tier;
    if (has_avx_vnni() && __builtin_cpu_supports("gfni")) {
      tiers[count++] = &weft_avxvnni_tier;
    }
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vnni") &&
        __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
        __builtin_cpu_supports("gfni")) {
      tiers[count++] = &weft_avx512_tier;
    }
  }
#elif defined(__aarch64__) && defined(__linux__)
  tiers[count++] = &weft_neon_tier;
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) {
    tiers[count++] = &weft_neondot_tier;
  }
#endif
  return count;
}

weft_status weft_host_select(const char *tier, weft_error *error) {
  const weft_tier *tiers[MAX_TIERS];
  const size_t count = usable_tiers(tiers);
  fallback = tiers[count - 1];
  for (size_t i = count; i-- > 0;) {
    if (weft_tier_is_wanted(tiers[i]->name, tier)) {
      selected = tiers[i];
      return WEFT_OK;
    }
  }
  char names[MAX_TIERS * 16];
  for (size_t i = 0, used = 0; i < count; i++) {
    used += snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", tiers[i]->name);
  }
  return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "%s '%s' is not one that this processor runs: %s",
                   tier ? "the tier" : "WEFT_ISA: the tier", weft_wanted_tier(tier), names);
}

weft_status weft_current_tier(const weft_tier **tier, weft_error *error) {
  const weft_status status = selected ? WEFT_OK : weft_host_select(NULL, error);
  *tier = status == WEFT_OK ? selected : fallback;
  return status;
}

const char *weft_host_tier(void) {
  const weft_tier *tier;
  weft_current_tier(&tier, NULL);
  return tier->name;
}
