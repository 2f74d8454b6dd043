#include "decoder/scheme.h"

static bool legal(const weft_descriptor *descriptor) {
  return descriptor->region_count == 1 && descriptor->parameter_count == 0 &&
         descriptor->options == 0 && descriptor->regions[0].first_bit == 0;
}

static void decode(const weft_descriptor *descriptor, weft_bit_reader *regions, uint32_t subsets,
                   int8_t *deltas) {
  for (uint32_t i = 0; i < subsets << descriptor->subset_log2; i++) {
    deltas[i] = (int8_t)weft_take_bits(&regions[0], 8);
  }
}

const weft_scheme_decoder weft_raw_decoder = {"raw", legal, NULL, decode};
