// The cut between the groups that fall and those that stay.
#ifndef WEFT_SPARSITY_THRESHOLD_H
#define WEFT_SPARSITY_THRESHOLD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Radix selection fixes the key a digit at a time, from the top. Groups below it fall, and so do
// the first `falling` of the candidates: those that match it in the bits that are `known`.
typedef struct {
  uint64_t key, known;
  size_t falling;
} weft_threshold;

// Doubles that are not negative are ordered as their bits are.
static inline uint64_t weft_saliency_key(double saliency) {
  uint64_t key = 0;
  memcpy(&key, &saliency, sizeof key);
  return key;
}

// Counts the candidates by their next `bits` bits.
void weft_threshold_count(weft_threshold cut, const double *reduced, size_t groups, unsigned bits,
                          size_t *with_digit);

// Fixes those bits from the counts of all candidates, and returns how many candidates are left.
size_t weft_threshold_narrow(weft_threshold *cut, unsigned bits, const size_t *with_digit);

// Fixes the remaining bits, given every candidate.
void weft_threshold_finish(weft_threshold *cut, const double *reduced, size_t groups);

// The reduced mask of the next `groups` groups.
void weft_threshold_mask(weft_threshold *cut, const double *reduced, size_t groups,
                         uint8_t *reduced_mask);

#endif
