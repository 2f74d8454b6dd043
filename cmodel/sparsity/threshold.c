#include "sparsity/threshold.h"

#include "weft/sparsity.h"

static unsigned next_shift(weft_threshold cut, unsigned bits) {
  return 64 - (unsigned)__builtin_popcountll(cut.known) - bits;
}

void weft_threshold_count(weft_threshold cut, const double *reduced, size_t groups, unsigned bits,
                          size_t *with_digit) {
  const unsigned shift = next_shift(cut, bits);
  for (size_t g = 0; g < groups; g++) {
    const uint64_t key = weft_saliency_key(reduced[g]);
    if ((key & cut.known) == cut.key) {
      with_digit[(key ^ cut.key) >> shift]++;
    }
  }
}

size_t weft_threshold_narrow(weft_threshold *cut, unsigned bits, const size_t *with_digit) {
  const unsigned shift = next_shift(*cut, bits);
  uint64_t digit = 0;
  while (cut->falling >= with_digit[digit]) {
    cut->falling -= with_digit[digit++];
  }
  cut->key |= digit << shift;
  cut->known = UINT64_MAX << shift;
  return with_digit[digit];
}

void weft_threshold_finish(weft_threshold *cut, const double *reduced, size_t groups) {
  while (cut->known != UINT64_MAX) {
    size_t with_digit[256] = {0};
    weft_threshold_count(*cut, reduced, groups, 8, with_digit);
    weft_threshold_narrow(cut, 8, with_digit);
  }
}

void weft_threshold_mask(weft_threshold *cut, const double *reduced, size_t groups,
                         uint8_t *restrict reduced_mask) {
  for (size_t g = 0; g < groups; g++) {
    const uint64_t key = weft_saliency_key(reduced[g]);
    reduced_mask[g] = key >= cut->key;
    if (key == cut->key && cut->falling > 0) {
      reduced_mask[g] = 0;
      cut->falling--;
    }
  }
}

void weft_reduced_mask(const double *reduced, size_t groups, size_t prune, uint8_t *reduced_mask) {
  if (prune >= groups) {
    memset(reduced_mask, 0, groups);
    return;
  }
  weft_threshold cut = {.falling = prune};
  weft_threshold_finish(&cut, reduced, groups);
  weft_threshold_mask(&cut, reduced, groups, reduced_mask);
}
