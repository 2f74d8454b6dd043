// Prunes a weight matrix, compresses it, and decodes it again. It needs only the core.
#include <stdio.h>
#include <string.h>
#include <weft/image.h>
#include <weft/random.h>
#include <weft/sparsity.h>

enum { FILTERS = 64, INPUTS = 256, COUNT = FILTERS * INPUTS };

static weft_status compress(weft_weights *weights, weft_image *image, weft_error *error) {
  const weft_shape shape = {.rank = 2, .dims = {FILTERS, INPUTS}};
  WEFT_TRY(weft_weights_init(weights, "fc", WEFT_INT8, &shape, false, error));
  weft_random random = {1};
  for (size_t i = 0; i < COUNT; i++) {
    weights->values[i] = (uint8_t)weft_random_range(&random, -15, 15);
  }

  const weft_pruning pruning = {.sparsity = 0.5, .group = {.rows = 1, .columns = 16}};
  WEFT_TRY(weft_prune(weights, 1, &pruning, NULL, NULL, error));

  const weft_codec codec = weft_codec_default();
  WEFT_TRY(weft_image_build(weights, 1, &codec, 1, weft_encode, image, error));

  uint8_t restored[COUNT];
  WEFT_TRY(weft_image_restore(image, 0, weights, weft_decode, restored, error));
  if (memcmp(restored, weights->values, COUNT) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the weights came back changed");
  }
  printf("%d weights take %zu bytes as %s\n", COUNT, weft_stream_bytes(&image->streams[0]),
         weft_scheme_name(image->streams[0].scheme));
  return WEFT_OK;
}

int main(void) {
  weft_weights weights = {0};
  weft_image image = {0};
  weft_error error;
  const weft_status status = compress(&weights, &image, &error);
  if (status != WEFT_OK) {
    fprintf(stderr, "%s\n", error.message);
  }
  weft_image_free(&image);
  weft_weights_free(&weights);
  return status != WEFT_OK;
}
