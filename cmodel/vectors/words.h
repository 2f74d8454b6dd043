// How a stage's elements fall into words. The elements form one string of bits, which is cut into
// words; little-endian fills each from its least significant bit, big-endian from its most.
#ifndef WEFT_VECTORS_WORDS_H
#define WEFT_VECTORS_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint32_t element_bits;  // 1 to 32
  uint32_t element_size;  // bytes that hold an element in an array: 1, 2 or 4
  uint32_t word_bits;
  bool big_endian;
} weft_packing;

// In memory a word is this many bytes, least significant first.
static inline size_t weft_word_size(const weft_packing *packing) {
  return (packing->word_bits + 7) / 8;
}

static inline uint64_t weft_words_for(const weft_packing *packing, uint64_t elements) {
  return (elements * packing->element_bits + packing->word_bits - 1) / packing->word_bits;
}

// Elements `first` to `end`, less one, of a stage. `data` holds element `first`.
typedef struct {
  uint8_t *data;
  uint64_t first, end;
} weft_span;

// The bits that one element and one word share.
typedef struct {
  uint64_t element;
  uint32_t element_shift, word_shift, bits;
} weft_piece;

// The piece that follows the first `done` bits of a word.
weft_piece weft_piece_at(const weft_packing *packing, uint64_t word, uint32_t done);

// Up to 32 bits from a little-endian string of bits.
uint32_t weft_get_bits(const uint8_t *bytes, uint64_t first, uint32_t count);

// Writes `count` words, from word `first`. Elements from `span.end` on are 0.
void weft_pack_words(const weft_packing *packing, weft_span span, uint64_t first, size_t count,
                     uint8_t *words);

// The inverse, for words from `first` that hold exactly the span's elements, and padding.
void weft_unpack_words(const weft_packing *packing, const uint8_t *words, uint64_t first,
                       weft_span span);

#endif
