// Reads in the order of docs/format.md, "Class-offset".
#include <string.h>

#include "decoder/scheme.h"

weft_class_format weft_class_format_of(const weft_descriptor *descriptor) {
  weft_class_format format = {.class_bits = descriptor->options & 15U,
                              .group_log2 = descriptor->options >> 4 & 15U,
                              .masked = descriptor->options >> 8 & 1U};
  for (unsigned k = 0; k < 1U << format.class_bits && k < WEFT_MAX_CLASSES; k++) {
    const uint32_t *words = &descriptor->parameters[WEFT_CLASS_ENTRY_BITS * k / 32];
    const uint64_t entry = (words[0] | (uint64_t)words[1] << 32) >> WEFT_CLASS_ENTRY_BITS * k % 32;
    format.bases[k] = (uint8_t)entry;
    format.widths[k] = entry >> 8 & WEFT_MAX_CLASS_WIDTH;
  }
  return format;
}

void weft_class_format_store(const weft_class_format *format, weft_descriptor *descriptor) {
  descriptor->scheme = WEFT_SCHEME_CLASS_OFFSET;
  descriptor->options =
      (uint16_t)(format->class_bits | format->group_log2 << 4 | format->masked << 8);
  descriptor->parameter_count = (uint8_t)weft_class_table_words(format->class_bits);
  memset(descriptor->parameters, 0, sizeof descriptor->parameters);
  for (unsigned k = 0; k < 1U << format->class_bits; k++) {
    uint32_t *words = &descriptor->parameters[WEFT_CLASS_ENTRY_BITS * k / 32];
    const uint64_t entry = (uint64_t)(format->bases[k] | format->widths[k] << 8)
                           << WEFT_CLASS_ENTRY_BITS * k % 32;
    words[0] |= (uint32_t)entry;
    words[1] |= (uint32_t)(entry >> 32);
  }
}

static bool legal(const weft_descriptor *descriptor) {
  const weft_class_format format = weft_class_format_of(descriptor);
  const unsigned regions = weft_layer_region(&format, WEFT_STREAM_LAYERS);
  const bool groups_legal =
      format.group_log2 == 0 || (format.group_log2 >= 3 && format.group_log2 <= 5);
  const bool takes_bits = regions > 1 || format.widths[0] > 0;
  if (format.class_bits > WEFT_MAX_CLASS_BITS || !groups_legal || !takes_bits ||
      descriptor->region_count != regions) {
    return false;
  }
  // Storing the fields again clears every bit that must be 0.
  weft_descriptor clean;
  weft_class_format_store(&format, &clean);
  return descriptor->options == clean.options &&
         descriptor->parameter_count == clean.parameter_count &&
         memcmp(descriptor->parameters, clean.parameters,
                clean.parameter_count * sizeof *clean.parameters) == 0;
}

static uint32_t granule(const weft_descriptor *descriptor) {
  const unsigned group_log2 = weft_class_format_of(descriptor).group_log2;
  return group_log2 > descriptor->subset_log2 ? 1U << (group_log2 - descriptor->subset_log2) : 1;
}

static void decode(const weft_descriptor *descriptor, weft_bit_reader *regions, uint32_t subsets,
                   int8_t *deltas) {
  const weft_class_format format = weft_class_format_of(descriptor);
  weft_bit_reader *groups = &regions[weft_layer_region(&format, WEFT_LAYER_GROUPS)];
  weft_bit_reader *mask = &regions[weft_layer_region(&format, WEFT_LAYER_MASK)];
  weft_bit_reader *classes = &regions[weft_layer_region(&format, WEFT_LAYER_CLASSES)];
  weft_bit_reader *offsets = &regions[weft_layer_region(&format, WEFT_LAYER_OFFSETS)];

  bool group_bit = true;
  for (uint32_t i = 0; i < subsets << descriptor->subset_log2; i++) {
    if (format.group_log2 > 0 && i % (1U << format.group_log2) == 0) {
      group_bit = weft_take_bits(groups, 1);
    }
    unsigned code = 0;
    if (group_bit && (!format.masked || weft_take_bits(mask, 1))) {
      const unsigned k = weft_take_bits(classes, format.class_bits);
      code = (format.bases[k] + weft_take_bits(offsets, format.widths[k])) % 256;
    }
    deltas[i] = weft_delta_of_code(code);
  }
}

const weft_scheme_decoder weft_class_offset_decoder = {"class-offset", legal, granule, decode};
