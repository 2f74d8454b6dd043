// The class-offset encoder. For a chunk of positions it squeezes out the empty groups, then the
// zeros, and packs what remains. encoder/class_plan.h chooses the layers and the table.
#include "body/body.h"
#include "encoder/class_plan.h"
#include "encoder/scheme.h"

enum {
  CHUNK = 4096,  // positions
  SLACK = 64,    // what may be touched past the last field or delta
};

// Counts one block of 32 positions, or the `count` that are left, followed by zeros.
INLINE void count_block(const int8_t *block, size_t count, uint32_t tallies[4][WEFT_CODES],
                        uint32_t in_empty_groups[]) {
  uint64_t words[4];
  memcpy(words, block, sizeof words);
  UNROLLED for (size_t w = 0; w < 4; w++) {
    const uint32_t left = (uint32_t)(count - min_size(count, 8 * w));
    in_empty_groups[3] += words[w] == 0 ? (uint32_t)min_size(left, 8) : 0;
    if (w % 2 == 0) {
      in_empty_groups[4] += (words[w] | words[w + 1]) == 0 ? (uint32_t)min_size(left, 16) : 0;
    }
  }
  in_empty_groups[5] += (words[0] | words[1] | words[2] | words[3]) == 0 ? (uint32_t)count : 0;
  // Several tallies, so that equal neighbours do not wait for each other.
  UNROLLED for (size_t w = 0; w < 4; w++) {
    UNROLLED for (size_t i = 0; i < 8; i++) { tallies[i % 4][(uint8_t)(words[w] >> 8 * i)]++; }
  }
}

void TIER(plan_class_offset)(const int8_t *deltas, weft_descriptor *descriptor) {
  const size_t positions = weft_descriptor_positions(descriptor);
  uint32_t tallies[4][WEFT_CODES] = {{0}};
  weft_census census = {0};
  const size_t whole = positions / 32 * 32;
  for (size_t i = 0; i < whole; i += 32) {
    count_block(deltas + i, 32, tallies, census.in_empty_groups);
  }
  int8_t tail[32] = {0};
  memcpy(tail, deltas + whole, positions - whole);
  count_block(tail, positions - whole, tallies, census.in_empty_groups);
  tallies[0][0] -= (uint32_t)(32 - (positions - whole));  // the sum below wraps back
  for (unsigned byte = 0; byte < WEFT_CODES; byte++) {
    census.of_code[weft_code_of_delta((int8_t)byte)] =
        tallies[0][byte] + tallies[1][byte] + tallies[2][byte] + tallies[3][byte];
  }
  weft_class_search search;
  weft_search_classes(census.of_code, &search);
  weft_plan_classes(&census, &search, descriptor);
}

// Appends bits, and may write 8 bytes past them. Fewer than 8 are `pending`.
typedef struct {
  uint8_t *next;
  uint64_t pending;
  unsigned count;
} sink;

// Up to 56 bits.
INLINE void put(sink *to, uint64_t bits, unsigned count) {
  to->pending |= bits << to->count;
  to->count += count;
  store_u64(to->next, to->pending);
  to->next += to->count / 8;
  to->pending >>= to->count & 56;
  to->count %= 8;
}

// A chunk's bits go to a buffer first, since the next region starts right after this one.
INLINE sink divert(sink region, uint8_t *buffer) {
  region.next = buffer;
  return region;
}

INLINE void commit(sink *region, sink diverted, const uint8_t *buffer) {
  const size_t bytes = (size_t)(diverted.next - buffer);
  diverted.next = (uint8_t *)memcpy(region->next, buffer, bytes) + bytes;
  *region = diverted;
}

typedef struct {
  weft_class_format format;
  uint8_t class_of_code[WEFT_CODES];
  sink layers[WEFT_STREAM_LAYERS];
} encoder;

// Here and below, `deltas` can be read up to a multiple of 64, and holds zeros past `count`.
static void put_codes(encoder *e, const uint8_t *deltas, size_t count) {
  uint8_t class_buffer[CHUNK * WEFT_MAX_CLASS_BITS / 8 + SLACK];
  uint8_t offset_buffer[CHUNK * WEFT_MAX_CLASS_WIDTH / 8 + SLACK];
  sink classes = divert(e->layers[WEFT_LAYER_CLASSES], class_buffer);
  sink offsets = divert(e->layers[WEFT_LAYER_OFFSETS], offset_buffer);
  const vu8 bases = v_table_16(e->format.bases), widths = v_table_16(e->format.widths);
  const unsigned class_bits = e->format.class_bits;
  const uint64_t class_masks = ((1U << class_bits) - 1) * EACH_BYTE;
  for (size_t i = 0; i < count; i += VECTOR_BYTES) {
    const size_t valid = min_size(VECTOR_BYTES, count - i);
    const vu8 codes = v_codes(v_load(deltas + i));
    const vu8 k = v_look_up(e->class_of_code, codes);  // 0 past `count`, like the codes
    const vu8 width = v_look_up_16(widths, k) & v_first_bytes(valid), mask = v_low_bits(width);
    const vu8 offset = (codes - v_look_up_16(bases, k)) & mask;
    UNROLLED for (size_t w = 0; w < VECTOR_BYTES / 8; w++) {
      const size_t fields = min_size(8, valid - min_size(valid, 8 * w));
      put(&classes, join_fields(((vu64)k)[w], class_bits * EACH_BYTE, class_masks),
          (unsigned)fields * class_bits);
      put(&offsets, join_fields(((vu64)offset)[w], ((vu64)width)[w], ((vu64)mask)[w]),
          field_bits(((vu64)width)[w], ((vu64)mask)[w]));
    }
  }
  commit(&e->layers[WEFT_LAYER_CLASSES], classes, class_buffer);
  commit(&e->layers[WEFT_LAYER_OFFSETS], offsets, offset_buffer);
}

static void put_masked(encoder *e, const uint8_t *deltas, size_t count) {
  if (!e->format.masked) {
    put_codes(e, deltas, count);
    return;
  }
  uint8_t buffer[CHUNK / 8 + SLACK], dense[CHUNK + SLACK];
  sink mask = divert(e->layers[WEFT_LAYER_MASK], buffer);
  size_t kept = 0;
  for (size_t i = 0; i < count; i += 64) {
    uint64_t present;
    kept += compress_64(dense + kept, deltas + i, &present);
    const unsigned valid = (unsigned)min_size(64, count - i), low = valid < 32 ? valid : 32;
    put(&mask, (uint32_t)present, low);
    put(&mask, present >> 32, valid - low);
  }
  commit(&e->layers[WEFT_LAYER_MASK], mask, buffer);
  memset(dense + kept, 0, SLACK);
  put_codes(e, dense, kept);
}

static void put_grouped(encoder *e, const uint8_t *deltas, size_t count) {
  if (e->format.group_log2 == 0) {
    put_masked(e, deltas, count);
    return;
  }
  uint8_t buffer[CHUNK / 8 / 8 + SLACK], dense[CHUNK + SLACK];
  sink groups = divert(e->layers[WEFT_LAYER_GROUPS], buffer);
  const size_t size = (size_t)1 << e->format.group_log2;
  size_t kept = 0;
  for (size_t i = 0; i < count; i += size) {
    uint64_t any = 0;
    for (size_t w = 0; w < size; w += 8) {
      const uint64_t word = load_u64(deltas + i + w);
      store_u64(dense + kept + w, word);
      any |= word;
    }
    put(&groups, any != 0, 1);
    kept += (any != 0) * min_size(size, count - i);
  }
  commit(&e->layers[WEFT_LAYER_GROUPS], groups, buffer);
  memset(dense + kept, 0, SLACK);
  put_masked(e, dense, kept);
}

void TIER(write_class_offset)(const weft_descriptor *descriptor, const int8_t *deltas,
                              uint8_t *out) {
  encoder e = {.format = weft_class_format_of(descriptor)};
  weft_classify_codes(&e.format, e.class_of_code);
  for (weft_stream_layer layer = 0; layer < WEFT_STREAM_LAYERS; layer++) {
    e.layers[layer].next = out + descriptor->regions[weft_layer_region(&e.format, layer)].address;
  }
  const size_t positions = weft_descriptor_positions(descriptor), whole = positions / 64 * 64;
  for (size_t first = 0; first < whole; first += CHUNK) {
    put_grouped(&e, (const uint8_t *)deltas + first, min_size(CHUNK, whole - first));
  }
  uint8_t tail[64] = {0};
  memcpy(tail, deltas + whole, positions - whole);
  put_grouped(&e, tail, positions - whole);
  for (weft_stream_layer layer = 0; layer < WEFT_STREAM_LAYERS; layer++) {
    if (e.layers[layer].count > 0) {
      *e.layers[layer].next = (uint8_t)e.layers[layer].pending;
    }
  }
}
