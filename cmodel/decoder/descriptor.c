#include "decoder/scheme.h"
#include "weft/limits.h"

enum { LENGTH_BITS = 29 };

const weft_scheme_decoder *weft_find_decoder(unsigned scheme) {
  static const weft_scheme_decoder *const DECODERS[WEFT_SCHEME_COUNT] = {
      [WEFT_SCHEME_RAW] = &weft_raw_decoder,
      [WEFT_SCHEME_HEADER_BODY] = &weft_header_body_decoder,
      [WEFT_SCHEME_CLASS_OFFSET] = &weft_class_offset_decoder,
  };
  return scheme < WEFT_SCHEME_COUNT ? DECODERS[scheme] : NULL;
}

const char *weft_scheme_name(unsigned scheme) {
  const weft_scheme_decoder *decoder = weft_find_decoder(scheme);
  return decoder != NULL ? decoder->name : "unknown";
}

const char *weft_stream_status_name(weft_stream_status status) {
  static const char *const NAMES[] = {"ok",         "bad-descriptor", "bus-error",
                                      "bad-header", "truncated",      "trailing"};
  return (unsigned)status <= WEFT_STREAM_TRAILING ? NAMES[status] : "unknown";
}

static bool region_legal(const weft_region *region) {
  return region->bytes >> LENGTH_BITS == 0 && region->first_bit < 8 &&
         (uint64_t)region->address + region->bytes <= UINT64_C(1) << 32;
}

bool weft_descriptor_legal(const weft_descriptor *descriptor) {
  const weft_scheme_decoder *decoder = weft_find_decoder(descriptor->scheme);
  bool legal = descriptor->version == WEFT_STREAM_VERSION && decoder != NULL &&
               descriptor->subset_log2 >= 2 && descriptor->subset_log2 <= 4 &&
               descriptor->subsets > 0 &&
               descriptor->subsets <= WEFT_MAX_POSITIONS >> descriptor->subset_log2 &&
               decoder->legal(descriptor);
  for (unsigned r = 0; legal && r < descriptor->region_count; r++) {
    legal = region_legal(&descriptor->regions[r]);
  }
  return legal;
}

size_t weft_descriptor_words(const weft_descriptor *descriptor) {
  return 2 + (size_t)descriptor->parameter_count + 2 * (size_t)descriptor->region_count;
}

void weft_descriptor_pack(const weft_descriptor *descriptor, uint32_t *words) {
  *words++ = (uint32_t)descriptor->version | (uint32_t)descriptor->scheme << 4 |
             (uint32_t)descriptor->region_count << 8 | (uint32_t)descriptor->parameter_count << 12 |
             (uint32_t)descriptor->subset_log2 << 16 | (uint32_t)descriptor->options << 20;
  *words++ = descriptor->subsets;
  for (unsigned p = 0; p < descriptor->parameter_count; p++) {
    *words++ = descriptor->parameters[p];
  }
  for (unsigned r = 0; r < descriptor->region_count; r++) {
    const weft_region *region = &descriptor->regions[r];
    *words++ = region->address;
    *words++ = region->bytes | (uint32_t)region->first_bit << LENGTH_BITS;
  }
}

size_t weft_descriptor_unpack(const uint32_t *words, size_t count, weft_descriptor *descriptor) {
  if (count < 2) {
    return 0;
  }
  *descriptor = (weft_descriptor){.version = words[0] & 15U,
                                  .scheme = words[0] >> 4 & 15U,
                                  .region_count = words[0] >> 8 & 15U,
                                  .parameter_count = words[0] >> 12 & 15U,
                                  .subset_log2 = words[0] >> 16 & 15U,
                                  .options = (uint16_t)(words[0] >> 20),
                                  .subsets = words[1]};
  if (count < weft_descriptor_words(descriptor)) {
    return 0;
  }
  words += 2;
  for (unsigned p = 0; p < descriptor->parameter_count; p++) {
    descriptor->parameters[p] = *words++;
  }
  for (unsigned r = 0; r < descriptor->region_count; r++, words += 2) {
    descriptor->regions[r] = (weft_region){words[0], words[1] & ((1U << LENGTH_BITS) - 1),
                                           (uint8_t)(words[1] >> LENGTH_BITS)};
  }
  return weft_descriptor_words(descriptor);
}

void weft_descriptor_relocate(weft_descriptor *descriptor, uint32_t offset) {
  for (unsigned r = 0; r < descriptor->region_count; r++) {
    descriptor->regions[r].address += offset;
  }
}

size_t weft_region_bytes(const weft_descriptor *descriptor) {
  size_t bytes = 0;
  for (unsigned r = 0; r < descriptor->region_count; r++) {
    bytes += descriptor->regions[r].bytes;
  }
  return bytes;
}

size_t weft_stream_bytes(const weft_descriptor *descriptor) {
  return weft_region_bytes(descriptor) + 4 * weft_descriptor_words(descriptor);
}
