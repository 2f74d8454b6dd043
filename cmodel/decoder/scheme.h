// What a scheme gives the golden decoder.
#ifndef WEFT_DECODER_SCHEME_H
#define WEFT_DECODER_SCHEME_H

#include "weft/stream.h"

// Reads one region. Bits past its end read as 0, so that decoding can carry on and the region is
// judged afterwards.
typedef struct {
  const uint8_t *bytes;
  size_t size;
  uint64_t next_bit;
  bool illegal_value;
} weft_bit_reader;

// Takes up to 16 bits.
static inline uint32_t weft_take_bits(weft_bit_reader *reader, unsigned count) {
  const uint64_t first_byte = reader->next_bit / 8;
  uint32_t window = 0;
  for (unsigned i = 0; i < 3 && first_byte + i < reader->size; i++) {
    window |= (uint32_t)reader->bytes[first_byte + i] << (8 * i);
  }
  const uint32_t value = (window >> (reader->next_bit % 8)) & ((1U << count) - 1);
  reader->next_bit += count;
  return value;
}

static inline int8_t weft_delta_of_code(unsigned code) {
  return (int8_t)(code % 2 == 0 ? (int)code / 2 : -((int)code + 1) / 2);
}

typedef struct {
  const char *name;
  // The scheme's own rules for region and parameter counts, options, parameters and first bits.
  bool (*legal)(const weft_descriptor *descriptor);
  // Subsets that decode together. NULL means one.
  uint32_t (*granule)(const weft_descriptor *descriptor);
  // Decodes the next `subsets`: whole granules, or what is left of the stream.
  void (*decode)(const weft_descriptor *descriptor, weft_bit_reader *regions, uint32_t subsets,
                 int8_t *deltas);
} weft_scheme_decoder;

extern const weft_scheme_decoder weft_raw_decoder, weft_header_body_decoder,
    weft_class_offset_decoder;

// NULL for an unknown scheme.
const weft_scheme_decoder *weft_find_decoder(unsigned scheme);

#endif
