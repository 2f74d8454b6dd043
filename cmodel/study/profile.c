// Which parts of a weight tensor cost MAC cycles, and where its slices start.
#include "graph/memory.h"
#include "weft/cycles.h"
#include "weft/driver.h"

// Shorter filters are cut into passes only by very small buffers; the driver then searches.
enum { SLICED_FILTER_SUBSETS = 128 };

static void set_bit(uint64_t *bits, size_t index, bool value) {
  bits[index / 64] |= (uint64_t)value << index % 64;
}

static void mark_busy(const weft_weights *weights, const weft_descriptor *stream,
                      const int8_t *deltas, uint64_t *busy) {
  const size_t m = (size_t)1 << stream->subset_log2;
  if (!weights->depthwise) {
    for (size_t subset = 0; subset < stream->subsets; subset++) {
      set_bit(busy, subset, !weft_subset_empty(deltas + subset * m, m));
    }
    return;
  }
  const size_t row = weft_round_up(weights->columns, m);
  for (size_t tap = 0; tap < weights->rows; tap++) {
    for (size_t filter = 0; filter < weights->columns; filter++) {
      set_bit(busy, filter * weights->rows + tap, deltas[tap * row + filter] != 0);
    }
  }
}

weft_status weft_profile_create(const weft_image *image, size_t index, const weft_weights *weights,
                                const int8_t *deltas, weft_profile *profile, weft_error *error) {
  const weft_descriptor *stream = &image->streams[index];
  *profile = (weft_profile){.stream = stream, .memory = weft_image_memory(image)};
  if (image->layout.interleave > 1) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                     "the accelerator takes adjacent subsets, not interleaved ones");
  }
  for (size_t i = 0; i < index; i++) {
    profile->raw_address += (uint32_t)weft_descriptor_positions(&image->streams[i]);
  }
  const size_t bits = weights->depthwise ? weft_weights_count(weights) : stream->subsets;
  const bool sliced = weights->depthwise || stream->subsets / weights->rows > SLICED_FILTER_SUBSETS;
  // A word to spare lets any 64 bits be read from two words.
  profile->busy = weft_allocate(bits / 64 + 2, sizeof(uint64_t));
  profile->restarts = sliced ? weft_allocate(weft_restart_words(stream), sizeof(uint32_t)) : NULL;
  weft_status status = WEFT_OK;
  if (profile->busy == NULL || (sliced && profile->restarts == NULL)) {
    status = WEFT_OUT_OF_MEMORY(error);
  } else {
    mark_busy(weights, stream, deltas, profile->busy);
    if (sliced) {
      status = weft_list_restarts(stream, profile->memory, profile->restarts, error);
    }
  }
  if (status != WEFT_OK) {
    weft_profile_free(profile);
  }
  return status;
}

void weft_profile_free(weft_profile *profile) {
  free(profile->busy);
  free(profile->restarts);
  *profile = (weft_profile){0};
}

static weft_status decode_and_profile(const weft_graph *graph, const weft_image *image,
                                      size_t index, weft_decoder decode, weft_profile *profile,
                                      weft_error *error) {
  const weft_weights *weights = &graph->weights[index];
  int8_t *deltas = NULL;
  WEFT_TRY(weft_image_decode(image, index, weights, decode, &deltas, error));
  const weft_status status = weft_profile_create(image, index, weights, deltas, profile, error);
  free(deltas);
  return status;
}

weft_status weft_profiles_create(const weft_graph *graph, const weft_image *image,
                                 weft_decoder decode, weft_profile **profiles, weft_error *error) {
  weft_profile *made = weft_allocate(graph->weights_count, sizeof *made);
  if (made == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < graph->weights_count; i++) {
    const weft_status status = decode_and_profile(graph, image, i, decode, &made[i], error);
    if (status != WEFT_OK) {
      weft_profiles_free(graph, made);
      return status;
    }
  }
  *profiles = made;
  return WEFT_OK;
}

void weft_profiles_free(const weft_graph *graph, weft_profile *profiles) {
  for (size_t i = 0; profiles != NULL && i < graph->weights_count; i++) {
    weft_profile_free(&profiles[i]);
  }
  free(profiles);
}
