// Reads in the order of docs/format.md, "Header-body".
#include "decoder/scheme.h"

static bool legal(const weft_descriptor *descriptor) {
  const unsigned header_bits = weft_header_bits(descriptor);
  const unsigned omitted = weft_omitted_size(descriptor);
  const bool sizes_legal =
      header_bits == 3 ? omitted >= 1 && omitted <= 7 : header_bits == 4 && omitted == 0;
  return descriptor->region_count == 2 && descriptor->parameter_count == 0 && sizes_legal &&
         descriptor->options >> 8 == 0 &&
         descriptor->regions[1].first_bit % (1U << descriptor->subset_log2) == 0;
}

static void decode_subset(const weft_descriptor *descriptor, weft_bit_reader *regions,
                          int8_t *deltas) {
  weft_bit_reader *headers = &regions[0];
  weft_bit_reader *bodies = &regions[1];
  const unsigned m = 1U << descriptor->subset_log2;

  const unsigned header = weft_take_bits(headers, weft_header_bits(descriptor));
  unsigned size = header;
  if (weft_header_bits(descriptor) == 3 && header >= weft_omitted_size(descriptor)) {
    size = header + 1;
  }
  if (size > 8) {
    headers->illegal_value = true;
    size = 0;
  }

  unsigned codes[16] = {0};
  for (unsigned p = 0; p < size; p++) {
    const uint32_t plane = weft_take_bits(bodies, m);
    for (unsigned i = 0; i < m; i++) {
      codes[i] |= ((plane >> i) & 1U) << p;
    }
  }
  for (unsigned i = 0; i < m; i++) {
    deltas[i] = weft_delta_of_code(codes[i]);
  }
}

static void decode(const weft_descriptor *descriptor, weft_bit_reader *regions, uint32_t subsets,
                   int8_t *deltas) {
  for (size_t s = 0; s < subsets; s++) {
    decode_subset(descriptor, regions, deltas + (s << descriptor->subset_log2));
  }
}

const weft_scheme_decoder weft_header_body_decoder = {"header-body", legal, NULL, decode};
