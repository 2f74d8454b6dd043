#include "encoder/class_plan.h"
#include "encoder/scheme.h"
#include "graph/memory.h"

// The positions in the group that starts at `first`, if all are zeros; otherwise 0.
static size_t empty_group_size(const int8_t *deltas, size_t positions, size_t first, unsigned g) {
  const size_t size = weft_min_size((size_t)1 << g, positions - first);
  return weft_subset_empty(deltas + first, size) ? size : 0;
}

static void plan(const weft_codec *codec, const int8_t *deltas, weft_descriptor *descriptor) {
  (void)codec;
  const size_t positions = weft_descriptor_positions(descriptor);
  weft_census census = {0};
  for (size_t i = 0; i < positions; i++) {
    census.of_code[weft_code_of_delta(deltas[i])]++;
  }
  for (unsigned g = WEFT_LEAST_GROUP_LOG2; g <= WEFT_MOST_GROUP_LOG2; g++) {
    for (size_t i = 0; i < positions; i += (size_t)1 << g) {
      census.in_empty_groups[g] += (uint32_t)empty_group_size(deltas, positions, i, g);
    }
  }
  weft_class_search search;
  weft_search_classes(census.of_code, &search);
  weft_plan_classes(&census, &search, descriptor);
}

static void write(const weft_descriptor *descriptor, const int8_t *deltas,
                  weft_bit_writer *regions) {
  const size_t positions = weft_descriptor_positions(descriptor);
  const weft_class_format format = weft_class_format_of(descriptor);
  weft_bit_writer *groups = &regions[weft_layer_region(&format, WEFT_LAYER_GROUPS)];
  weft_bit_writer *mask = &regions[weft_layer_region(&format, WEFT_LAYER_MASK)];
  weft_bit_writer *classes = &regions[weft_layer_region(&format, WEFT_LAYER_CLASSES)];
  weft_bit_writer *offsets = &regions[weft_layer_region(&format, WEFT_LAYER_OFFSETS)];
  uint8_t class_of_code[WEFT_CODES];
  weft_classify_codes(&format, class_of_code);

  bool group_bit = true;
  for (size_t i = 0; i < positions; i++) {
    if (format.group_log2 > 0 && i % (1U << format.group_log2) == 0) {
      group_bit = empty_group_size(deltas, positions, i, format.group_log2) == 0;
      weft_put_bits(groups, group_bit, 1);
    }
    const unsigned code = weft_code_of_delta(deltas[i]);
    // Not `code != 0`, which GCC 16.2 at -O3 takes to be always true.
    const bool nonzero = deltas[i] != 0;
    if (group_bit && format.masked) {
      weft_put_bits(mask, nonzero, 1);
    }
    if (group_bit && (!format.masked || nonzero)) {
      const unsigned k = class_of_code[code];
      weft_put_bits(classes, k, format.class_bits);
      weft_put_bits(offsets, code - format.bases[k], format.widths[k]);
    }
  }
}

const weft_scheme_encoder weft_class_offset_encoder = {plan, write};
