#include "encoder/scheme.h"

// The position of the highest leading one among the subset's codes.
static unsigned needed_size(const int8_t *subset, unsigned m) {
  unsigned size = 0;
  for (unsigned i = 0; i < m; i++) {
    while (weft_code_of_delta(subset[i]) >> size != 0) {
      size++;
    }
  }
  return size;
}

static void plan(const weft_codec *codec, const int8_t *deltas, weft_descriptor *descriptor) {
  const unsigned m = codec->subset_size;
  uint64_t subsets_of_size[9] = {0};
  uint64_t planes = 0;
  for (size_t s = 0; s < descriptor->subsets; s++) {
    const unsigned size = needed_size(deltas + s * m, m);
    subsets_of_size[size]++;
    planes += size;
  }
  unsigned omitted = 0;
  if (codec->header_bits == 3) {
    omitted = 1;
    for (unsigned size = 2; size <= 7; size++) {
      omitted = subsets_of_size[size] < subsets_of_size[omitted] ? size : omitted;
    }
    planes += subsets_of_size[omitted];
  }
  descriptor->options = weft_header_body_options(codec->header_bits, omitted);
  weft_append_region(descriptor, (uint64_t)descriptor->subsets * codec->header_bits);
  weft_append_region(descriptor, planes * m);
}

static void write(const weft_descriptor *descriptor, const int8_t *deltas,
                  weft_bit_writer *regions) {
  const unsigned m = 1U << descriptor->subset_log2;
  const unsigned omitted = weft_omitted_size(descriptor);
  for (size_t s = 0; s < descriptor->subsets; s++) {
    const int8_t *subset = deltas + s * m;
    unsigned size = needed_size(subset, m);
    unsigned header = size;
    if (omitted != 0 && size >= omitted) {
      size += size == omitted;
      header = size - 1;
    }
    weft_put_bits(&regions[0], header, weft_header_bits(descriptor));
    for (unsigned plane = 0; plane < size; plane++) {
      for (unsigned i = 0; i < m; i++) {
        weft_put_bits(&regions[1], weft_code_of_delta(subset[i]) >> plane, 1);
      }
    }
  }
}

const weft_scheme_encoder weft_header_body_encoder = {plan, write};
