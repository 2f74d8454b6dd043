#include "weft/image.h"

#include "graph/memory.h"

static weft_status fill_image(const weft_weights *weights, size_t count, const weft_codec *codec,
                              weft_encoder encode, int8_t *deltas, weft_image *image,
                              weft_error *error) {
  for (size_t i = 0; i < count; i++) {
    weft_descriptor *stream = &image->streams[i];
    weft_weights_to_deltas(&weights[i], image->layout, deltas);
    encode(codec, deltas, weft_positions(&weights[i], image->layout), image->bytes + image->size,
           stream);
    weft_descriptor_relocate(stream, (uint32_t)image->size);
    image->size += weft_region_bytes(stream);
    if (image->size > WEFT_MAX_IMAGE_BYTES) {
      return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the compressed weights are past the limit of 4 GiB");
    }
  }
  return WEFT_OK;
}

weft_status weft_image_build(const weft_weights *weights, size_t count, const weft_codec *codec,
                             uint32_t interleave, weft_encoder encode, weft_image *image,
                             weft_error *error) {
  *image = (weft_image){0};
  WEFT_TRY(weft_codec_check(codec, error));
  image->layout = (weft_layout){codec->subset_size, interleave > 1 ? interleave : 1};
  size_t bound = 0;
  size_t largest = 0;
  for (size_t i = 0; i < count; i++) {
    const size_t positions = weft_positions(&weights[i], image->layout);
    bound += weft_encode_bound(positions);
    largest = positions > largest ? positions : largest;
  }
  image->stream_count = count;
  image->streams = weft_allocate(count, sizeof *image->streams);
  // Pages past the encoded bytes are never touched, so the bound costs only address space.
  image->bytes = weft_allocate(bound, 1);
  int8_t *deltas = weft_allocate(largest, 1);
  const weft_status status = image->streams && image->bytes && deltas
                                 ? fill_image(weights, count, codec, encode, deltas, image, error)
                                 : WEFT_OUT_OF_MEMORY(error);
  free(deltas);
  if (status != WEFT_OK) {
    weft_image_free(image);
  }
  return status;
}

void weft_image_free(weft_image *image) {
  free(image->bytes);
  free(image->streams);
  *image = (weft_image){0};
}

weft_memory weft_image_memory(const weft_image *image) {
  return (weft_memory){image->bytes, image->size, 0};
}

weft_status weft_image_decode(const weft_image *image, size_t index, const weft_weights *weights,
                              weft_decoder decode, int8_t **deltas, weft_error *error) {
  const size_t positions = weft_positions(weights, image->layout);
  if (index >= image->stream_count ||
      weft_descriptor_positions(&image->streams[index]) != positions) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "no stream of the right length for weights '%s' (%s)",
                     weights->name, weft_shape_format(&weights->shape).text);
  }
  int8_t *decoded = weft_allocate(positions, 1);
  if (decoded == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const weft_stream_status status =
      decode(&image->streams[index], weft_image_memory(image), decoded);
  if (status != WEFT_STREAM_OK) {
    free(decoded);
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the stream of weights '%s' is damaged: %s",
                     weights->name, weft_stream_status_name(status));
  }
  *deltas = decoded;
  return WEFT_OK;
}

weft_status weft_image_restore(const weft_image *image, size_t index, const weft_weights *weights,
                               weft_decoder decode, uint8_t *values, weft_error *error) {
  int8_t *deltas = NULL;
  WEFT_TRY(weft_image_decode(image, index, weights, decode, &deltas, error));
  weft_weights_from_deltas(weights, image->layout, deltas, values);
  free(deltas);
  return WEFT_OK;
}
