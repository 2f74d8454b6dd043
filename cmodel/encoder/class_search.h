// Finds the best class-offset tables by dynamic programming over the codes, from the highest down.
// Layers differ only in how many zeros they leave to the table, and 0 is the last code, so one pass
// serves them all. It is inline so that each SIMD tier compiles it with its own vectors.
#ifndef WEFT_ENCODER_CLASS_SEARCH_H
#define WEFT_ENCODER_CLASS_SEARCH_H

#include <string.h>

#include "weft/stream.h"

enum {
  WEFT_CODES = 256,
  WEFT_CLASS_REACH = WEFT_CODES + (1 << WEFT_MAX_CLASS_WIDTH),  // a class may run past code 255
};

// Code 0 is not counted. Sums fit 32 bits: there are fewer than 2^29 positions, of at most 7 bits.
typedef struct {
  int end;                              // one past the highest code that occurs, and at least 1
  uint32_t at_least[WEFT_CLASS_REACH];  // positions with this code or a higher one
  uint32_t one_class[WEFT_MAX_CLASS_WIDTH + 1][WEFT_CLASS_REACH];  // offset bits, by width and base
  // bits[k][code]: the fewest offset bits for the codes from `code` up, in k classes.
  uint32_t bits[WEFT_MAX_CLASSES][WEFT_CLASS_REACH];
  int lowest[WEFT_MAX_CLASSES];  // from below this code, k classes cannot reach the end
} weft_class_search;

// Below this code, a class of `width` and `more` after it cannot reach the end.
static inline int weft_lowest_base(const weft_class_search *s, unsigned width, unsigned more) {
  return s->lowest[more] - (1 << width);
}

// The offset bits of one class, and of the best `more` after it.
static inline uint32_t weft_bits_from(const weft_class_search *s, int base, unsigned width,
                                      unsigned more) {
  return s->one_class[width][base] + s->bits[more][base + (1 << width)];
}

// Fills bits[more + 1]. `gaps` lists the codes above 0 that do not occur, downwards.
static inline void weft_add_class(weft_class_search *s, unsigned more, const uint8_t *gaps,
                                  size_t gap_count) {
  uint32_t row[WEFT_CODES];
  memset(row, 0xff, sizeof row);
  for (unsigned width = 0; width <= WEFT_MAX_CLASS_WIDTH; width++) {
    const int lowest = weft_lowest_base(s, width, more);
    for (int base = lowest > 0 ? lowest : 0; base < s->end; base++) {
      const uint32_t bits = weft_bits_from(s, base, width, more);
      row[base] = bits < row[base] ? bits : row[base];
    }
  }
  for (size_t i = 0; i < gap_count; i++) {
    row[gaps[i]] = row[gaps[i] + 1];
  }
  while (row[s->lowest[more + 1]] == UINT32_MAX) {
    s->lowest[more + 1]++;
  }
  memcpy(s->bits[more + 1], row, (size_t)s->end * sizeof *row);
}

static inline void weft_search_classes(const uint32_t of_code[WEFT_CODES], weft_class_search *s) {
  memset(s, 0, sizeof *s);
  s->end = WEFT_CODES;
  while (s->end > 1 && of_code[s->end - 1] == 0) {
    s->end--;
  }
  uint8_t gaps[WEFT_CODES];
  size_t gap_count = 0;
  for (int code = s->end - 1; code > 0; code--) {
    s->at_least[code] = s->at_least[code + 1] + of_code[code];
    gaps[gap_count] = (uint8_t)code;
    gap_count += of_code[code] == 0;
  }
  s->at_least[0] = s->at_least[1];
  for (unsigned width = 0; width <= WEFT_MAX_CLASS_WIDTH; width++) {
    for (int base = 0; base < s->end; base++) {
      s->one_class[width][base] = width * (s->at_least[base] - s->at_least[base + (1 << width)]);
    }
  }
  s->lowest[0] = s->end;
  for (unsigned more = 0; more + 1 < WEFT_MAX_CLASSES; more++) {
    weft_add_class(s, more, gaps, gap_count);
  }
}

#endif
