// The memory image: every weight tensor of a graph as a stream, back to back from address 0.
#ifndef WEFT_IMAGE_H
#define WEFT_IMAGE_H

#include "weft/codec.h"
#include "weft/weights.h"

WEFT_BEGIN_DECLS

typedef struct {
  weft_layout layout;
  uint8_t *bytes;
  size_t size;
  weft_descriptor *streams;  // one per weight tensor, in their order
  size_t stream_count;
} weft_image;

// Encodes `count` weight tensors with `encode` (weft_encode or weft_host_encode). `interleave` is
// that of weft_layout. On failure `image` is left empty.
weft_status weft_image_build(const weft_weights *weights, size_t count, const weft_codec *codec,
                             uint32_t interleave, weft_encoder encode, weft_image *image,
                             weft_error *error);
void weft_image_free(weft_image *image);

weft_memory weft_image_memory(const weft_image *image);

// Decodes stream `index`, which must hold `weights`, into weft_positions() deltas. The caller frees
// them.
weft_status weft_image_decode(const weft_image *image, size_t index, const weft_weights *weights,
                              weft_decoder decode, int8_t **deltas, weft_error *error);

// Decodes stream `index`, whose shape and zero points `weights` gives, into rows * columns values.
weft_status weft_image_restore(const weft_image *image, size_t index, const weft_weights *weights,
                               weft_decoder decode, uint8_t *values, weft_error *error);

WEFT_END_DECLS

#endif
