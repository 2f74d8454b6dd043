// Cuts a set down to few cases that hit the same bins.
#include "graph/memory.h"
#include "vectors/coverage.h"

static size_t count_new(const uint64_t *hits, const uint64_t *covered, size_t words) {
  size_t count = 0;
  for (size_t w = 0; w < words; w++) {
    const uint64_t fresh = hits[w] & ~covered[w];
    count += fresh != 0 ? (size_t)__builtin_popcountll(fresh) : 0;
  }
  return count;
}

static void add_hits(const uint64_t *hits, uint64_t *covered, size_t words) {
  for (size_t w = 0; w < words; w++) {
    covered[w] |= hits[w];
  }
}

// The case that adds the most bins for its cost, or `count` if none adds any.
static size_t best_case(const uint64_t *hits, size_t words, const uint64_t *bytes, size_t count,
                        const uint64_t *covered) {
  // A case costs a simulator's start and a few files, however small it is.
  enum { FIXED_COST = 16384 };
  size_t best = count;
  uint64_t best_gain = 0;
  uint64_t best_cost = 1;
  for (size_t i = 0; i < count; i++) {
    const uint64_t gain = count_new(hits + i * words, covered, words);
    if (gain * best_cost > best_gain * (bytes[i] + FIXED_COST)) {
      best = i;
      best_gain = gain;
      best_cost = bytes[i] + FIXED_COST;
    }
  }
  return best;
}

weft_status weft_pick_cover(const uint64_t *hits, size_t words, const uint64_t *bytes, size_t count,
                            bool *picked, weft_error *error) {
  uint64_t *covered = weft_allocate(words, sizeof *covered);
  if (covered == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  memset(picked, 0, count * sizeof *picked);
  for (size_t i = 0; (i = best_case(hits, words, bytes, count, covered)) < count;) {
    picked[i] = true;
    add_hits(hits + i * words, covered, words);
  }
  // Later picks may have made an early one needless.
  for (size_t i = 0; i < count; i++) {
    if (picked[i]) {
      memset(covered, 0, words * sizeof *covered);
      for (size_t other = 0; other < count; other++) {
        if (picked[other] && other != i) {
          add_hits(hits + other * words, covered, words);
        }
      }
      picked[i] = count_new(hits + i * words, covered, words) > 0;
    }
  }
  free(covered);
  return WEFT_OK;
}
