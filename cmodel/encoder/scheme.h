// What a scheme gives the golden encoder.
#ifndef WEFT_ENCODER_SCHEME_H
#define WEFT_ENCODER_SCHEME_H

#include "weft/codec.h"

// Appends to a zeroed region.
typedef struct {
  uint8_t *bytes;
  uint64_t next_bit;
} weft_bit_writer;

static inline void weft_put_bits(weft_bit_writer *writer, uint32_t value, unsigned count) {
  for (unsigned i = 0; i < count; i++, writer->next_bit++) {
    writer->bytes[writer->next_bit / 8] |= (uint8_t)(((value >> i) & 1U) << (writer->next_bit % 8));
  }
}

static inline unsigned weft_code_of_delta(int8_t delta) {
  return (unsigned)(delta >= 0 ? 2 * delta : -2 * delta - 1);
}

// Adds a region of `bits` right after the descriptor's others.
void weft_append_region(weft_descriptor *descriptor, uint64_t bits);

typedef struct {
  // Completes a descriptor whose version, scheme, m and subset count are set.
  void (*plan)(const weft_codec *codec, const int8_t *deltas, weft_descriptor *descriptor);
  // Fills the regions that `plan` laid out.
  void (*write)(const weft_descriptor *descriptor, const int8_t *deltas, weft_bit_writer *regions);
} weft_scheme_encoder;

extern const weft_scheme_encoder weft_header_body_encoder, weft_class_offset_encoder;

#endif
