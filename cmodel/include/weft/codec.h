// The golden encoder and decoder. host.h has fast ones that give the same bytes.
#ifndef WEFT_CODEC_H
#define WEFT_CODEC_H

#include "weft/status.h"
#include "weft/stream.h"

WEFT_BEGIN_DECLS

typedef struct {
  uint32_t schemes;      // WEFT_SCHEME_BIT set; the fewest bytes win, then the lowest number
  uint32_t subset_size;  // m: 4, 8 or 16
  uint32_t header_bits;  // h: 3 or 4
} weft_codec;

// Every scheme, m = 8, h = 3.
weft_codec weft_codec_default(void);
weft_status weft_codec_check(const weft_codec *codec, weft_error *error);

// The most bytes that an encoder writes for `positions` deltas under any codec.
size_t weft_encode_bound(size_t positions);

// Encodes `positions` deltas, a multiple of m from m to WEFT_MAX_POSITIONS, with a codec that
// passes weft_codec_check(). The regions lie back to back from out[0], which is address 0; `out`
// has room for weft_encode_bound() bytes, and those after the regions are left undefined.
typedef void (*weft_encoder)(const weft_codec *codec, const int8_t *deltas, size_t positions,
                             uint8_t *out, weft_descriptor *descriptor);
void weft_encode(const weft_codec *codec, const int8_t *deltas, size_t positions, uint8_t *out,
                 weft_descriptor *descriptor);

// `size` bytes that answer at the addresses from `base`. A region outside them is a bus error.
typedef struct {
  const uint8_t *bytes;
  size_t size;
  uint32_t base;
} weft_memory;

// Decodes any descriptor and memory, and reads only inside the regions. If the descriptor is legal,
// `deltas` needs room for weft_descriptor_positions(); it is undefined unless the stream is OK.
typedef weft_stream_status (*weft_decoder)(const weft_descriptor *descriptor, weft_memory memory,
                                           int8_t *deltas);
weft_stream_status weft_decode(const weft_descriptor *descriptor, weft_memory memory,
                               int8_t *deltas);

// The flag that accompanies a decoded subset under every scheme.
bool weft_subset_empty(const int8_t *deltas, size_t subset_size);

// A slice starts at a multiple of this many subsets; it divides 32 / m.
uint32_t weft_slice_granule(const weft_descriptor *descriptor);

// Finds a restart point. `head` becomes a slice of the first `subsets` subsets, or all that there
// are, and `rest` the remainder, whose subset count may be 0. Both are streams of their own within
// the same bytes. `rest` may be `descriptor`. Takes time in proportion to the head.
weft_status weft_stream_split(const weft_descriptor *descriptor, weft_memory memory,
                              uint32_t subsets, weft_descriptor *head, weft_descriptor *rest,
                              weft_error *error);

// Splits a whole stream. `slices` has room for ceil(subsets / subsets_per_slice) descriptors.
weft_status weft_stream_slice(const weft_descriptor *descriptor, weft_memory memory,
                              uint32_t subsets_per_slice, weft_descriptor *slices,
                              weft_error *error);

WEFT_END_DECLS

#endif
