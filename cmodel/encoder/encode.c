// The golden encoder: plans the stream under each allowed scheme and writes the smallest.
#include <string.h>

#include "encoder/scheme.h"

weft_codec weft_codec_default(void) { return (weft_codec){WEFT_ALL_SCHEMES, 8, 3}; }

weft_status weft_codec_check(const weft_codec *codec, weft_error *error) {
  if (codec->schemes == 0 || (codec->schemes & ~WEFT_ALL_SCHEMES) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "unknown set of schemes 0x%x", codec->schemes);
  }
  if (codec->subset_size != 4 && codec->subset_size != 8 && codec->subset_size != 16) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a subset has 4, 8 or 16 weights, not %u",
                     codec->subset_size);
  }
  if (codec->header_bits != 3 && codec->header_bits != 4) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a header has 3 or 4 bits, not %u",
                     codec->header_bits);
  }
  return WEFT_OK;
}

// At worst a header bit per weight, and each region's last byte. The rest is slack that lets a SIMD
// encoder store whole vectors.
size_t weft_encode_bound(size_t positions) { return positions + positions / 8 + 256; }

void weft_append_region(weft_descriptor *descriptor, uint64_t bits) {
  const uint32_t address = (uint32_t)weft_region_bytes(descriptor);
  descriptor->regions[descriptor->region_count++] =
      (weft_region){address, (uint32_t)((bits + 7) / 8), 0};
}

static void plan_raw(const weft_codec *codec, const int8_t *deltas, weft_descriptor *descriptor) {
  (void)codec;
  (void)deltas;
  weft_append_region(descriptor, 8 * (uint64_t)weft_descriptor_positions(descriptor));
}

static void write_raw(const weft_descriptor *descriptor, const int8_t *deltas,
                      weft_bit_writer *regions) {
  memcpy(regions[0].bytes, deltas, weft_descriptor_positions(descriptor));
}

static const weft_scheme_encoder RAW_ENCODER = {plan_raw, write_raw};

static const weft_scheme_encoder *const ENCODERS[WEFT_SCHEME_COUNT] = {
    [WEFT_SCHEME_RAW] = &RAW_ENCODER,
    [WEFT_SCHEME_HEADER_BODY] = &weft_header_body_encoder,
    [WEFT_SCHEME_CLASS_OFFSET] = &weft_class_offset_encoder,
};

void weft_encode(const weft_codec *codec, const int8_t *deltas, size_t positions, uint8_t *out,
                 weft_descriptor *descriptor) {
  weft_descriptor blank = {.version = WEFT_STREAM_VERSION,
                           .subsets = (uint32_t)(positions / codec->subset_size)};
  while (1U << blank.subset_log2 < codec->subset_size) {
    blank.subset_log2++;
  }
  *descriptor = blank;
  size_t fewest_bytes = SIZE_MAX;
  for (unsigned scheme = 0; scheme < WEFT_SCHEME_COUNT; scheme++) {
    if ((codec->schemes & WEFT_SCHEME_BIT(scheme)) == 0) {
      continue;
    }
    weft_descriptor candidate = blank;
    candidate.scheme = (uint8_t)scheme;
    ENCODERS[scheme]->plan(codec, deltas, &candidate);
    if (weft_stream_bytes(&candidate) < fewest_bytes) {
      fewest_bytes = weft_stream_bytes(&candidate);
      *descriptor = candidate;
    }
  }

  weft_bit_writer regions[WEFT_MAX_REGIONS] = {{out, 0}};
  for (unsigned r = 0; r < descriptor->region_count; r++) {
    regions[r].bytes = out + descriptor->regions[r].address;
  }
  memset(out, 0, weft_region_bytes(descriptor));
  ENCODERS[descriptor->scheme]->write(descriptor, deltas, regions);
}
