// Seeded random numbers that are the same on every machine (SplitMix64).
#ifndef WEFT_RANDOM_H
#define WEFT_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "weft/api.h"

WEFT_BEGIN_DECLS

// Any state is a seed: `weft_random random = {seed};`.
typedef struct {
  uint64_t state;
} weft_random;

static inline uint64_t weft_random_next(weft_random *random) {
  uint64_t z = random->state += UINT64_C(0x9e3779b97f4a7c15);
  z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
  return z ^ (z >> 31);
}

// From `low` to `high`, both included.
static inline int32_t weft_random_range(weft_random *random, int32_t low, int32_t high) {
  const uint64_t span = (uint64_t)((int64_t)high - low) + 1;
  return (int32_t)(low + (int64_t)(((weft_random_next(random) >> 32) * span) >> 32));
}

static inline bool weft_random_percent(weft_random *random, int32_t percent) {
  return weft_random_range(random, 0, 99) < percent;
}

static inline void weft_random_fill(weft_random *random, void *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    ((uint8_t *)bytes)[i] = (uint8_t)weft_random_next(random);
  }
}

WEFT_END_DECLS

#endif
