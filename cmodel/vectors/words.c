#include "vectors/words.h"

#include "graph/memory.h"

weft_piece weft_piece_at(const weft_packing *packing, uint64_t word, uint32_t done) {
  const uint64_t bit = word * packing->word_bits + done;
  const uint32_t into = (uint32_t)(bit % packing->element_bits);
  const uint32_t element_left = packing->element_bits - into;
  const uint32_t word_left = packing->word_bits - done;
  const uint32_t bits = element_left < word_left ? element_left : word_left;
  return (weft_piece){.element = bit / packing->element_bits,
                      .element_shift = packing->big_endian ? element_left - bits : into,
                      .word_shift = packing->big_endian ? word_left - bits : done,
                      .bits = bits};
}

uint32_t weft_get_bits(const uint8_t *bytes, uint64_t first, uint32_t count) {
  uint64_t window = 0;
  for (uint32_t i = 0; 8 * i < first % 8 + count; i++) {
    window |= (uint64_t)bytes[first / 8 + i] << (8 * i);
  }
  return (uint32_t)((window >> first % 8) & ((UINT64_C(1) << count) - 1));
}

static void or_bits(uint8_t *bytes, uint32_t first, uint32_t value) {
  bytes += first / 8;
  for (uint64_t window = (uint64_t)value << first % 8; window != 0; window >>= 8) {
    *bytes++ |= (uint8_t)window;
  }
}

// Whether words and elements are the same bytes in memory.
static bool is_plain(const weft_packing *packing) {
  if (packing->word_bits == packing->element_bits) {
    return weft_word_size(packing) == packing->element_size;
  }
  return !packing->big_endian && packing->word_bits % 8 == 0 &&
         packing->element_bits == 8 * packing->element_size;
}

// Whether they are, once the elements in each word are reversed.
static bool is_mirrored(const weft_packing *packing) {
  return packing->big_endian && packing->element_bits == 8 * packing->element_size &&
         packing->word_bits % packing->element_bits == 0;
}

// Copies `bytes` bytes of elements to their words, or back.
static void copy_mirrored(const weft_packing *packing, const uint8_t *from, size_t bytes,
                          bool to_words, uint8_t *to) {
  const size_t word_size = weft_word_size(packing);
  const size_t within_element = packing->element_size - 1;
  for (size_t start = 0; start < bytes; start += word_size) {
    const size_t length = weft_min_size(word_size, bytes - start);
    for (size_t i = 0; i < length; i++) {
      const size_t mirrored = start + ((word_size - 1 - i) ^ within_element);
      to[to_words ? mirrored : start + i] = from[to_words ? start + i : mirrored];
    }
  }
}

void weft_pack_words(const weft_packing *packing, weft_span span, uint64_t first, size_t count,
                     uint8_t *words) {
  const size_t word_size = weft_word_size(packing);
  const size_t size = packing->element_size;
  if (is_plain(packing) || is_mirrored(packing)) {
    const size_t offset = first * word_size - span.first * size;
    const size_t bytes = weft_min_size(count * word_size, (span.end - span.first) * size - offset);
    memset(words + (count - 1) * word_size, 0, word_size);
    if (is_plain(packing)) {
      memcpy(words, span.data + offset, bytes);
    } else {
      copy_mirrored(packing, span.data + offset, bytes, true, words);
    }
    return;
  }
  memset(words, 0, count * word_size);
  for (size_t w = 0; w < count; w++) {
    weft_piece piece;
    for (uint32_t done = 0; done < packing->word_bits; done += piece.bits) {
      piece = weft_piece_at(packing, first + w, done);
      if (piece.element >= span.end) {
        return;
      }
      const uint8_t *element = span.data + (piece.element - span.first) * size;
      or_bits(words + w * word_size, piece.word_shift,
              weft_get_bits(element, piece.element_shift, piece.bits));
    }
  }
}

void weft_unpack_words(const weft_packing *packing, const uint8_t *words, uint64_t first,
                       weft_span span) {
  const size_t size = packing->element_size;
  const size_t bytes = (span.end - span.first) * size;
  if (is_plain(packing)) {
    memcpy(span.data, words, bytes);
    return;
  }
  if (is_mirrored(packing)) {
    copy_mirrored(packing, words, bytes, false, span.data);
    return;
  }
  memset(span.data, 0, bytes);
  for (uint64_t w = first;; w++, words += weft_word_size(packing)) {
    weft_piece piece;
    for (uint32_t done = 0; done < packing->word_bits; done += piece.bits) {
      piece = weft_piece_at(packing, w, done);
      if (piece.element >= span.end) {
        return;
      }
      or_bits(span.data + (piece.element - span.first) * size, piece.element_shift,
              weft_get_bits(words, piece.word_shift, piece.bits));
    }
  }
}
