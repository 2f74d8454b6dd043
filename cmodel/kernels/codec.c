// The parts of the host codec that no instruction set changes: descriptors and the choice of
// scheme.
#include <string.h>

#include "tier.h"
#include "weft/host.h"

// The descriptor of a raw stream, and the start of any other.
static weft_descriptor describe_raw(const weft_codec *codec, size_t positions) {
  return (weft_descriptor){
      .version = WEFT_STREAM_VERSION,
      .scheme = WEFT_SCHEME_RAW,
      .subset_log2 = (uint8_t)__builtin_ctz(codec->subset_size),
      .region_count = 1,
      .subsets = (uint32_t)(positions / codec->subset_size),
      .regions = {{.bytes = (uint32_t)positions}},
  };
}

static weft_descriptor describe_header_body(const weft_tier *tier, const weft_codec *codec,
                                            const int8_t *deltas, size_t positions) {
  weft_descriptor stream = describe_raw(codec, positions);
  size_t counts[9];
  tier->count_sizes(deltas, stream.subsets, codec->subset_size, counts);
  unsigned rarest = 1;
  uint64_t planes = 0;
  for (unsigned size = 1; size <= 8; size++) {
    planes += size * counts[size];
    if (size < 8 && counts[size] < counts[rarest]) {
      rarest = size;
    }
  }
  const bool omits = codec->header_bits == 3;
  planes += omits ? counts[rarest] : 0;
  stream.scheme = WEFT_SCHEME_HEADER_BODY;
  stream.options = weft_header_body_options(codec->header_bits, omits ? rarest : 0);
  stream.region_count = 2;
  stream.regions[0].bytes = (stream.subsets * codec->header_bits + 7) / 8;
  stream.regions[1].address = stream.regions[0].bytes;
  stream.regions[1].bytes = (uint32_t)((planes * codec->subset_size + 7) / 8);
  return stream;
}

static weft_descriptor describe_class_offset(const weft_tier *tier, const weft_codec *codec,
                                             const int8_t *deltas, size_t positions) {
  weft_descriptor stream = describe_raw(codec, positions);
  stream.region_count = 0;
  tier->plan_class_offset(deltas, &stream);
  return stream;
}

// Rivals come in the order of their numbers, after a raw stream that may not be allowed.
static void keep_smaller(const weft_codec *codec, weft_descriptor rival, weft_descriptor *best) {
  if (!(codec->schemes & WEFT_SCHEME_BIT(best->scheme)) ||
      weft_stream_bytes(&rival) < weft_stream_bytes(best)) {
    *best = rival;
  }
}

void weft_host_encode(const weft_codec *codec, const int8_t *deltas, size_t positions, uint8_t *out,
                      weft_descriptor *descriptor) {
  const weft_tier *tier;
  weft_current_tier(&tier, NULL);
  *descriptor = describe_raw(codec, positions);
  if (codec->schemes & WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY)) {
    keep_smaller(codec, describe_header_body(tier, codec, deltas, positions), descriptor);
  }
  if (codec->schemes & WEFT_SCHEME_BIT(WEFT_SCHEME_CLASS_OFFSET)) {
    keep_smaller(codec, describe_class_offset(tier, codec, deltas, positions), descriptor);
  }
  switch (descriptor->scheme) {
    case WEFT_SCHEME_HEADER_BODY:
      tier->write_header_body(descriptor, deltas, out);
      break;
    case WEFT_SCHEME_CLASS_OFFSET:
      tier->write_class_offset(descriptor, deltas, out);
      break;
    default:
      memcpy(out, deltas, positions);
  }
}

// NULL if a byte of the region is outside the memory.
static const uint8_t *locate(weft_region region, weft_memory memory) {
  static const uint8_t nothing[1];
  if (region.bytes == 0) {
    return nothing;
  }
  const uint64_t offset = region.address - memory.base;
  return region.address >= memory.base && offset + region.bytes <= memory.size
             ? memory.bytes + offset
             : NULL;
}

static weft_stream_status read_raw(const weft_descriptor *descriptor, const uint8_t *const *regions,
                                   int8_t *deltas) {
  const size_t positions = weft_descriptor_positions(descriptor);
  const weft_stream_status status =
      weft_region_fit(descriptor->regions[0], UINT64_C(8) * positions);
  if (status == WEFT_STREAM_OK) {
    memcpy(deltas, regions[0], positions);
  }
  return status;
}

weft_stream_status weft_host_decode(const weft_descriptor *descriptor, weft_memory memory,
                                    int8_t *deltas) {
  if (!weft_descriptor_legal(descriptor)) {
    return WEFT_STREAM_BAD_DESCRIPTOR;
  }
  const uint8_t *regions[WEFT_MAX_REGIONS];
  size_t region = 0;
  do {  // every scheme has a region
    regions[region] = locate(descriptor->regions[region], memory);
    if (!regions[region]) {
      return WEFT_STREAM_BUS_ERROR;
    }
  } while (++region < descriptor->region_count);
  const weft_tier *tier;
  weft_current_tier(&tier, NULL);
  switch (descriptor->scheme) {
    case WEFT_SCHEME_RAW:
      return read_raw(descriptor, regions, deltas);
    case WEFT_SCHEME_HEADER_BODY:
      return tier->read_header_body(descriptor, regions, deltas);
    default:
      return tier->read_class_offset(descriptor, regions, deltas);
  }
}
