// The class-offset decoder. For a chunk of positions it counts down through the layers, decodes
// the codes that remain as one dense run, and expands that back up through the mask and the groups.
#include "body/body.h"

enum {
  CHUNK = 4096,              // positions
  SLACK = 2 * VECTOR_BYTES,  // what may be touched past the last field or delta
};

typedef struct {
  const uint8_t *bytes;
  size_t size;
  uint64_t next_bit;
} source;

// Bits that start at bit `first` of bytes[0].
typedef struct {
  const uint8_t *bytes;
  unsigned first;
} window;

// Shows the next `bits` with SLACK after them. Near the region's end that takes a padded copy.
INLINE window look(const source *from, size_t bits, uint8_t *copy) {
  const size_t start = min_size(from->next_bit / 8, from->size), left = from->size - start;
  const size_t needed = bits / 8 + SLACK;
  if (needed <= left) {
    return (window){from->bytes + start, from->next_bit % 8};
  }
  memcpy(copy, from->bytes + start, left);
  memset(copy + left, 0, needed - left);
  return (window){copy, from->next_bit % 8};
}

// Takes `count` flags into whole words, with zeros after them, and returns how many are set.
static size_t take_flags(source *from, size_t count, uint64_t *flags) {
  uint8_t copy[CHUNK / 8 + SLACK];
  const window in = look(from, count, copy);
  from->next_bit += count;
  size_t set = 0;
  for (size_t i = 0; i < count; i += 64) {
    const uint8_t *bytes = in.bytes + i / 8;
    const uint64_t word = load_u64(bytes) >> in.first | load_u64(bytes + 1) << (8 - in.first);
    flags[i / 64] = count - i < 64 ? word & ((UINT64_C(1) << (count - i)) - 1) : word;
    set += (size_t)__builtin_popcountll(flags[i / 64]);
  }
  return set;
}

typedef struct {
  weft_class_format format;
  vu8 bases, widths, masks;  // by class
  source layers[WEFT_STREAM_LAYERS];
} decoder;

static void take_codes(decoder *d, size_t count, uint8_t *restrict deltas) {
  uint8_t class_copy[CHUNK * WEFT_MAX_CLASS_BITS / 8 + SLACK];
  uint8_t offset_copy[CHUNK * WEFT_MAX_CLASS_WIDTH / 8 + SLACK];
  const unsigned class_bits = d->format.class_bits;
  const window classes = look(&d->layers[WEFT_LAYER_CLASSES], count * class_bits, class_copy);
  const window offsets =
      look(&d->layers[WEFT_LAYER_OFFSETS], count * WEFT_MAX_CLASS_WIDTH, offset_copy);
  const vu8 bases = d->bases, widths = d->widths, masks = d->masks;
  size_t bit = offsets.first;
  for (size_t first = 0; first < count; first += FIELD_BATCH) {
    const size_t batch = min_size(FIELD_BATCH, count - first);
    _Alignas(VECTOR_BYTES) uint8_t base[FIELD_BATCH], width[FIELD_BATCH], mask[FIELD_BATCH],
        offset[FIELD_BATCH];
    size_t end = 0;  // a whole number of vectors
    do {
      const vu8 k =
          v_fields(classes.bytes + (first + end) / 8 * class_bits, classes.first, class_bits);
      const vu8 valid = batch - end < VECTOR_BYTES ? v_first_bytes(batch - end) : v_bytes(0xff);
      v_store(base + end, v_look_up_16(bases, k));
      v_store(width + end, v_look_up_16(widths, k) & valid);
      v_store(mask + end, v_look_up_16(masks, k) & valid);
      end += VECTOR_BYTES;
    } while (end < batch);
    take_fields(offsets.bytes, &bit, width, mask, end, offset);
    for (size_t i = 0; i < end; i += VECTOR_BYTES) {
      v_store(deltas + first + i, v_deltas(v_load(base + i) + v_load(offset + i)));
    }
  }
  d->layers[WEFT_LAYER_CLASSES].next_bit += count * class_bits;
  d->layers[WEFT_LAYER_OFFSETS].next_bit += bit - offsets.first;
}

static void take_masked(decoder *d, size_t count, uint8_t *restrict deltas) {
  if (!d->format.masked) {
    take_codes(d, count, deltas);
    return;
  }
  uint64_t flags[CHUNK / 64];
  _Alignas(VECTOR_BYTES) uint8_t dense[CHUNK + SLACK];
  take_codes(d, take_flags(&d->layers[WEFT_LAYER_MASK], count, flags), dense);
  const uint8_t *next = dense;
  for (size_t i = 0; i < count; i += 64) {
    next += expand_64(deltas + i, next, flags[i / 64]);
  }
}

// The flags of the groups in the 64 positions from `first`, repeated to one for every 8 positions.
INLINE uint8_t word_flags(const uint64_t *flags, size_t first, unsigned g) {
  static const uint8_t doubled[16] = {0x00, 0x03, 0x0c, 0x0f, 0x30, 0x33, 0x3c, 0x3f,
                                      0xc0, 0xc3, 0xcc, 0xcf, 0xf0, 0xf3, 0xfc, 0xff};
  const size_t group = first >> g;
  uint8_t eight = (uint8_t)(flags[group / 64] >> group % 64);
  eight = g > 3 ? doubled[eight % 16] : eight;
  return g > 4 ? doubled[eight % 16] : eight;
}

static void take_grouped(decoder *d, size_t count, uint8_t *restrict deltas) {
  const unsigned g = d->format.group_log2;
  if (g == 0) {
    take_masked(d, count, deltas);
    return;
  }
  uint64_t flags[CHUNK / 8 / 64];
  _Alignas(VECTOR_BYTES) uint8_t dense[CHUNK + SLACK];
  const size_t last = (count - 1) >> g, cut = ((last + 1) << g) - count;
  const size_t live = take_flags(&d->layers[WEFT_LAYER_GROUPS], last + 1, flags) << g;
  take_masked(d, live - cut * (flags[last / 64] >> last % 64), dense);
  const uint8_t *next = dense;
  for (size_t i = 0; i < count; i += 64) {
    next += expand_words(deltas + i, next, word_flags(flags, i, g));
  }
}

weft_stream_status TIER(read_class_offset)(const weft_descriptor *descriptor,
                                           const uint8_t *const *regions, int8_t *deltas) {
  decoder d = {.format = weft_class_format_of(descriptor)};
  d.bases = v_table_16(d.format.bases);
  d.widths = v_table_16(d.format.widths);
  d.masks = v_low_bits(d.widths);
  for (weft_stream_layer layer = 0; layer < WEFT_STREAM_LAYERS; layer++) {
    const unsigned r = weft_layer_region(&d.format, layer);  // the next layer's, if it has none
    d.layers[layer] =
        (source){regions[r], descriptor->regions[r].bytes, descriptor->regions[r].first_bit};
  }

  const size_t positions = weft_descriptor_positions(descriptor);
  for (size_t first = 0; first < positions; first += CHUNK) {
    const size_t count = min_size(CHUNK, positions - first);
    if (count % 64 == 0) {  // whole vectors, words of flags and groups
      take_grouped(&d, count, (uint8_t *)deltas + first);
    } else {
      _Alignas(VECTOR_BYTES) uint8_t tail[CHUNK];
      take_grouped(&d, count, tail);
      memcpy(deltas + first, tail, count);
    }
  }

  weft_stream_status status = WEFT_STREAM_OK;
  for (weft_stream_layer layer = 0; layer < WEFT_STREAM_LAYERS; layer++) {
    if (status == WEFT_STREAM_OK && weft_has_layer(&d.format, layer)) {
      const weft_region region = descriptor->regions[weft_layer_region(&d.format, layer)];
      status = weft_region_fit(region, d.layers[layer].next_bit - region.first_bit);
    }
  }
  return status;
}
