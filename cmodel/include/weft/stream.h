// Descriptors of compressed weight streams (docs/format.md).
#ifndef WEFT_STREAM_H
#define WEFT_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "weft/api.h"

WEFT_BEGIN_DECLS

#define WEFT_STREAM_VERSION 1
#define WEFT_MAX_REGIONS 15
#define WEFT_MAX_PARAMETERS 15
#define WEFT_MAX_DESCRIPTOR_WORDS (2 + WEFT_MAX_PARAMETERS + 2 * WEFT_MAX_REGIONS)

// The values are those of the descriptor's scheme field.
typedef enum {
  WEFT_SCHEME_RAW = 0,
  WEFT_SCHEME_HEADER_BODY = 1,
  WEFT_SCHEME_CLASS_OFFSET = 2,
  WEFT_SCHEME_COUNT,
} weft_scheme;

// A set of schemes.
#define WEFT_SCHEME_BIT(scheme) (1U << (scheme))
#define WEFT_ALL_SCHEMES (WEFT_SCHEME_BIT(WEFT_SCHEME_COUNT) - 1)

// "raw", "header-body", "class-offset"; "unknown" for any other value.
const char *weft_scheme_name(unsigned scheme);

// How a stream ends, in the C model and in hardware.
typedef enum {
  WEFT_STREAM_OK = 0,
  WEFT_STREAM_BAD_DESCRIPTOR = 1,
  WEFT_STREAM_BUS_ERROR = 2,
  WEFT_STREAM_BAD_HEADER = 3,
  WEFT_STREAM_TRUNCATED = 4,
  WEFT_STREAM_TRAILING = 5,
} weft_stream_status;

// "ok", "bad-descriptor" and so on.
const char *weft_stream_status_name(weft_stream_status status);

typedef struct {
  uint32_t address;
  uint32_t bytes;     // below 2^29
  uint8_t first_bit;  // bits of the first byte that belong to the slice before, 0 to 7
} weft_region;

// The descriptor's fields as stored, so that it can hold illegal values too.
typedef struct {
  uint8_t version, scheme;
  uint8_t subset_log2;  // m = 1 << subset_log2
  uint8_t parameter_count, region_count;
  uint16_t options;  // 12 bits that the scheme defines
  uint32_t subsets;
  uint32_t parameters[WEFT_MAX_PARAMETERS];
  weft_region regions[WEFT_MAX_REGIONS];
} weft_descriptor;

// The options of a header-body stream.
static inline uint16_t weft_header_body_options(unsigned header_bits, unsigned omitted_size) {
  return (uint16_t)(header_bits | omitted_size << 4);
}
static inline unsigned weft_header_bits(const weft_descriptor *descriptor) {
  return descriptor->options & 15U;
}
static inline unsigned weft_omitted_size(const weft_descriptor *descriptor) {
  return (descriptor->options >> 4) & 15U;
}

// The layers of a class-offset stream, in the order of their regions.
typedef enum {
  WEFT_LAYER_GROUPS,
  WEFT_LAYER_MASK,
  WEFT_LAYER_CLASSES,
  WEFT_LAYER_OFFSETS,
  WEFT_STREAM_LAYERS,
} weft_stream_layer;

#define WEFT_MAX_CLASS_BITS 4
#define WEFT_MAX_CLASSES (1 << WEFT_MAX_CLASS_BITS)
#define WEFT_MAX_CLASS_WIDTH 7

// The options and parameters of a class-offset stream.
typedef struct {
  uint8_t group_log2;  // g: 0 for no groups, or 3 to 5
  bool masked;         // z
  uint8_t class_bits;  // c
  uint8_t bases[WEFT_MAX_CLASSES], widths[WEFT_MAX_CLASSES];
} weft_class_format;

#define WEFT_CLASS_ENTRY_BITS 12

// P, given c.
static inline unsigned weft_class_table_words(unsigned class_bits) {
  return ((WEFT_CLASS_ENTRY_BITS << class_bits) + 31) / 32;
}

// Entries past 2^c come out as 0.
weft_class_format weft_class_format_of(const weft_descriptor *descriptor);
// Sets the scheme, options, parameters and their count. Each field must be within its range.
void weft_class_format_store(const weft_class_format *format, weft_descriptor *descriptor);

// Whether the layer has a region.
static inline bool weft_has_layer(const weft_class_format *format, weft_stream_layer layer) {
  const bool present[WEFT_STREAM_LAYERS] = {format->group_log2 > 0, format->masked,
                                            format->class_bits > 0, true};
  return present[layer];
}

// The number of the layer's region, if it has one; of WEFT_STREAM_LAYERS, the number of regions.
static inline unsigned weft_layer_region(const weft_class_format *format, weft_stream_layer layer) {
  unsigned region = 0;
  for (unsigned before = 0; before < (unsigned)layer; before++) {
    region += weft_has_layer(format, (weft_stream_layer)before);
  }
  return region;
}

// Whether the descriptor alone is legal; it does not look at the regions' contents.
bool weft_descriptor_legal(const weft_descriptor *descriptor);

// Deltas that a legal descriptor decodes to.
static inline size_t weft_descriptor_positions(const weft_descriptor *descriptor) {
  return (size_t)descriptor->subsets << descriptor->subset_log2;
}

// Length of the stored form in 32-bit words.
size_t weft_descriptor_words(const weft_descriptor *descriptor);
// Writes weft_descriptor_words() words.
void weft_descriptor_pack(const weft_descriptor *descriptor, uint32_t *words);
// Returns the words read, or 0 if `count` words do not hold a whole descriptor.
size_t weft_descriptor_unpack(const uint32_t *words, size_t count, weft_descriptor *descriptor);

// Adds `offset` to every region's address.
void weft_descriptor_relocate(weft_descriptor *descriptor, uint32_t offset);

// Bytes in the regions alone, and with the stored descriptor.
size_t weft_region_bytes(const weft_descriptor *descriptor);
size_t weft_stream_bytes(const weft_descriptor *descriptor);

WEFT_END_DECLS

#endif
