// Legal streams. Some come from the encoder. The others are drawn bit by bit and then given the
// lengths that the golden decoder takes, which makes streams that the encoder never writes.
//
// Each draw is a statement of its own, as in graph/synthetic.c.
#include "graph/memory.h"
#include "vectors/generate.h"
#include "weft/synthetic.h"

enum { PLAIN_SUBSETS = 12 };

uint32_t weft_random_member(weft_random *random, uint32_t set) {
  for (int32_t skip = weft_random_range(random, 1, __builtin_popcount(set)); skip > 1; skip--) {
    set &= set - 1;
  }
  return (uint32_t)__builtin_ctz(set);
}

static uint32_t draw(weft_random *random, uint32_t low, uint32_t high) {
  return (uint32_t)weft_random_range(random, (int32_t)low, (int32_t)high);
}

static uint32_t draw_length(weft_random *random, uint32_t most) {
  const uint32_t limits[] = {1, 4, 20, 20, 130, 130, most, most};
  const uint32_t limit = limits[draw(random, 0, 7)];
  return draw(random, 1, limit < most ? limit : most);
}

static void draw_deltas(weft_random *random, int8_t *deltas, size_t positions, size_t m) {
  static const int8_t EXTREMES[] = {-128, 127, -128, -127, -1, 1};
  const uint32_t style = draw(random, 0, 9);
  if (style > 2) {
    weft_random_deltas(random, deltas, positions, m);
    return;
  }
  for (size_t i = 0; i < positions && style > 0; i++) {
    deltas[i] = (int8_t)(style == 1 ? EXTREMES[draw(random, 0, 5)] : (int)draw(random, 0, 255));
  }
}

static weft_status draft_encoded(const weft_vector_options *options, weft_variant variant,
                                 const weft_plugin_shape *shape, weft_random *random,
                                 weft_draft *draft, weft_error *error) {
  int8_t *deltas = weft_allocate(shape->rows, shape->columns);
  if (deltas == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  draw_deltas(random, deltas, shape->rows * shape->columns, shape->subset_size);
  const weft_status status = weft_draft_encode(options, WEFT_SCHEME_BIT(variant.scheme), variant,
                                               shape, deltas, draft, error);
  free(deltas);
  return status;
}

// Bits that are set never, seldom, half the time, mostly or always.
static void draw_bits(weft_random *random, uint8_t *bytes, size_t count, bool plain) {
  const uint32_t density = plain || weft_random_percent(random, 50) ? 2 : draw(random, 0, 4);
  for (size_t i = 0; i < count; i++) {
    const uint64_t a = weft_random_next(random);
    const uint64_t choices[] = {0, a & a >> 8 & a >> 16, a, a | a >> 8 | a >> 16, 255};
    bytes[i] = (uint8_t)choices[density];
  }
}

// Header `s` of a sequence in which every value follows every other: 0 0 1 0 2 ... 1 1 2 1 3 ...
static uint32_t touring_header(uint32_t s, uint32_t values) {
  s %= values * values;
  uint32_t low = 0;
  for (; s >= 2 * (values - low) - 1; low++) {
    s -= 2 * (values - low) - 1;
  }
  return s % 2 == 0 ? low + s / 2 : low;
}

void weft_set_header(const weft_descriptor *descriptor, uint8_t *region, uint32_t subset,
                     uint32_t header) {
  const unsigned bits = weft_header_bits(descriptor);
  uint64_t at = descriptor->regions[0].first_bit + (uint64_t)subset * bits;
  for (unsigned i = 0; i < bits; i++, at++) {
    region[at / 8] = (uint8_t)((region[at / 8] & ~(1U << at % 8)) | (header >> i & 1U) << at % 8);
  }
}

static void draw_headers(weft_random *random, const weft_descriptor *descriptor, bool plain,
                         uint8_t *region) {
  const uint32_t top = weft_header_bits(descriptor) == 3 ? 7 : 8;
  const uint32_t style = plain ? 0 : draw(random, 0, 7);
  for (uint32_t s = 0; s < descriptor->subsets; s++) {
    const uint32_t any = draw(random, 0, top);
    const uint32_t choices[] = {any, 0, top, any % 2 * top};
    weft_set_header(descriptor, region, s, style < 4 ? choices[style] : touring_header(s, top + 1));
  }
}

static void draw_table(weft_random *random, bool plain, weft_descriptor *descriptor) {
  weft_class_format format = {0};
  format.group_log2 = (uint8_t)(plain || weft_random_percent(random, 60) ? draw(random, 3, 5) : 0);
  format.masked = plain || weft_random_percent(random, 50);
  format.class_bits = (uint8_t)draw(random, plain, WEFT_MAX_CLASS_BITS);
  const bool alone = format.group_log2 == 0 && !format.masked && format.class_bits == 0;
  for (unsigned k = 0; k < 1U << format.class_bits; k++) {
    format.bases[k] = (uint8_t)(weft_random_percent(random, 25) ? 0 : draw(random, 0, 255));
    format.widths[k] = (uint8_t)draw(random, alone, WEFT_MAX_CLASS_WIDTH);
  }
  weft_class_format_store(&format, descriptor);
  descriptor->region_count = (uint8_t)weft_layer_region(&format, WEFT_STREAM_LAYERS);
}

// Shortens each region to what the stream takes from it. The lowest region with a fault decides the
// status, and those above it are still too long, so `truncated` is about this one.
static void trim_regions(weft_descriptor *descriptor, weft_memory memory, int8_t *scratch) {
  for (unsigned r = 0; r < descriptor->region_count; r++) {
    uint32_t low = 0;
    uint32_t high = descriptor->regions[r].bytes;
    while (low < high) {
      const uint32_t middle = descriptor->regions[r].bytes = (low + high) / 2;
      if (weft_decode(descriptor, memory, scratch) == WEFT_STREAM_TRUNCATED) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    descriptor->regions[r].bytes = low;
  }
}

static uint8_t draw_first_bit(weft_variant variant, unsigned region, weft_random *random) {
  const uint32_t bit = draw(random, 0, 7);
  if (variant.scheme == WEFT_SCHEME_HEADER_BODY && region == 1) {
    return (uint8_t)(bit / variant.subset_size * variant.subset_size);
  }
  return (uint8_t)(variant.scheme != WEFT_SCHEME_RAW ? bit : 0);
}

static weft_status draft_drawn(weft_variant variant, uint32_t subsets, bool plain, bool slices,
                               weft_random *random, weft_draft *draft, weft_error *error) {
  weft_descriptor *descriptor = &draft->descriptor;
  *descriptor = (weft_descriptor){.version = WEFT_STREAM_VERSION,
                                  .scheme = (uint8_t)variant.scheme,
                                  .subset_log2 = (uint8_t)__builtin_ctz(variant.subset_size),
                                  .region_count = (uint8_t)weft_scheme_regions(variant.scheme),
                                  .subsets = subsets};
  // No region takes more than a byte per position. The last part is for the decoder's output.
  const size_t room = (size_t)subsets * variant.subset_size + 2;
  const size_t bytes = descriptor->region_count * room;
  draft->bytes = weft_allocate(bytes + room, 1);
  if (draft->bytes == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  if (variant.scheme == WEFT_SCHEME_CLASS_OFFSET) {
    draw_table(random, plain, descriptor);
  }
  const bool overlap = !plain && weft_random_percent(random, 4);
  const bool sliced = !plain && weft_random_percent(random, 50) && slices;
  for (unsigned r = 0; r < descriptor->region_count; r++) {
    const uint8_t first_bit = sliced ? draw_first_bit(variant, r, random) : 0;
    descriptor->regions[r] =
        (weft_region){overlap ? 0 : (uint32_t)(r * room), (uint32_t)room, first_bit};
    draw_bits(random, draft->bytes + r * room, room, plain);
  }
  if (variant.scheme == WEFT_SCHEME_HEADER_BODY) {
    const uint32_t omitted = variant.header_bits == 3 ? draw(random, 1, 7) : 0;
    descriptor->options = weft_header_body_options(variant.header_bits, omitted);
    draw_headers(random, descriptor, plain, draft->bytes);
  }
  trim_regions(descriptor, (weft_memory){draft->bytes, bytes, 0}, (int8_t *)draft->bytes + bytes);
  return WEFT_OK;
}

weft_status weft_random_stream(weft_case *test, const weft_vector_options *options,
                               const weft_random_cases *cases, bool plain, weft_random *random,
                               size_t *rows, weft_error *error) {
  const weft_variant variant = test->variant;
  const bool own_format = variant.scheme == WEFT_SCHEME_PLUGIN;
  const uint32_t subsets =
      plain ? (uint32_t)weft_min_size(draw(random, 6, PLAIN_SUBSETS), cases->max_subsets)
            : draw_length(random, cases->max_subsets);
  // Only a plug-in may care where rows end.
  *rows = own_format ? draw(random, 1, 8) : 1;
  while (subsets % *rows != 0) {
    --*rows;
  }
  weft_draft draft = {0};
  weft_status status = WEFT_OK;
  if (own_format || (!plain && weft_random_percent(random, 40))) {
    const weft_plugin_shape shape = {*rows, subsets / *rows * variant.subset_size,
                                     variant.subset_size};
    status = draft_encoded(options, variant, &shape, random, &draft, error);
  } else {
    status = draft_drawn(variant, subsets, plain, cases->slices, random, &draft, error);
  }
  if (status == WEFT_OK) {
    status = weft_case_place(test, options, &draft, random, error);
  }
  free(draft.bytes);
  return status;
}
