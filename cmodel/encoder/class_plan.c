#include "encoder/class_plan.h"

#include "encoder/scheme.h"
#include "graph/memory.h"

// The first class for the codes from `from` up, of which `zeros` are 0.
typedef struct {
  int base;  // `end` if no code is left
  unsigned width;
  uint32_t bits;  // with those of the classes after it; UINT32_MAX if they cannot reach the end
} first_class;

static first_class best_class(const weft_class_search *s, int from, uint32_t zeros, unsigned more) {
  first_class best = {from, 0, UINT32_MAX};
  while (zeros == 0 && best.base < s->end && s->at_least[best.base] == s->at_least[best.base + 1]) {
    best.base++;
  }
  for (unsigned width = 0; width <= WEFT_MAX_CLASS_WIDTH; width++) {
    if (best.base >= weft_lowest_base(s, width, more)) {
      const uint32_t bits = weft_bits_from(s, best.base, width, more) + width * zeros;
      if (bits < best.bits) {
        best.width = width;
        best.bits = bits;
      }
    }
  }
  return best;
}

static void fill_table(const weft_class_search *s, uint32_t zeros, weft_class_format *format) {
  const unsigned classes = 1U << format->class_bits;
  int from = 0;
  for (unsigned k = 0; k < classes && from < s->end; k++) {
    const first_class next = best_class(s, from, k == 0 ? zeros : 0, classes - 1 - k);
    format->bases[k] = next.base < s->end ? (uint8_t)next.base : 0;
    format->widths[k] = (uint8_t)next.width;
    from = next.base + (1 << next.width);
  }
}

typedef struct {
  weft_class_format format;  // without its table
  uint32_t zeros;            // that the layers leave to the table
  uint64_t bits[WEFT_STREAM_LAYERS];
  uint64_t
      bytes;  // beyond the two words of every descriptor; UINT64_MAX if there is no such stream
} candidate;

static candidate weigh(const weft_class_search *s, const weft_census *census,
                       weft_class_format format) {
  const uint32_t positions = s->at_least[0] + census->of_code[0];
  const uint32_t dropped = census->in_empty_groups[format.group_log2];
  const uint32_t zeros = format.masked ? 0 : census->of_code[0] - dropped;
  const uint32_t offset_bits = best_class(s, 0, zeros, (1U << format.class_bits) - 1).bits;
  candidate c = {format, zeros, .bytes = UINT64_MAX};
  if (offset_bits == UINT32_MAX ||
      (offset_bits == 0 && weft_layer_region(&format, WEFT_LAYER_OFFSETS) == 0)) {
    return c;
  }
  c.bits[WEFT_LAYER_GROUPS] = ((positions - 1) >> format.group_log2) + 1;
  c.bits[WEFT_LAYER_MASK] = positions - dropped;
  c.bits[WEFT_LAYER_CLASSES] = (uint64_t)format.class_bits * (s->at_least[0] + zeros);
  c.bits[WEFT_LAYER_OFFSETS] = offset_bits;
  c.bytes = 4 * weft_class_table_words(format.class_bits);
  for (weft_stream_layer layer = 0; layer < WEFT_STREAM_LAYERS; layer++) {
    c.bytes += weft_has_layer(&format, layer) ? 8 + (c.bits[layer] + 7) / 8 : 0;
  }
  return c;
}

void weft_plan_classes(const weft_census *census, const weft_class_search *s,
                       weft_descriptor *descriptor) {
  candidate best = {.bytes = UINT64_MAX};
  for (int g = 0; g <= WEFT_MOST_GROUP_LOG2; g = g == 0 ? WEFT_LEAST_GROUP_LOG2 : g + 1) {
    for (int z = 0; z <= 1; z++) {
      for (int c = 0; c <= WEFT_MAX_CLASS_BITS; c++) {
        const candidate next = weigh(
            s, census,
            (weft_class_format){.group_log2 = (uint8_t)g, .masked = z, .class_bits = (uint8_t)c});
        best = next.bytes < best.bytes ? next : best;
      }
    }
  }
  fill_table(s, best.zeros, &best.format);
  weft_class_format_store(&best.format, descriptor);
  for (weft_stream_layer layer = 0; layer < WEFT_STREAM_LAYERS; layer++) {
    if (weft_has_layer(&best.format, layer)) {
      weft_append_region(descriptor, best.bits[layer]);
    }
  }
}

void weft_classify_codes(const weft_class_format *format, uint8_t class_of_code[WEFT_CODES]) {
  memset(class_of_code, 0, WEFT_CODES);
  // Downwards, so that class 0 overwrites the unused entries, which claim code 0.
  for (int k = (1 << format->class_bits) - 1; k >= 0; k--) {
    const size_t room = WEFT_CODES - format->bases[k];
    memset(class_of_code + format->bases[k], k, weft_min_size(1U << format->widths[k], room));
  }
}
