// What the golden decoder does under every scheme: regions, errors and restart points.
#include "decoder/scheme.h"
#include "weft/codec.h"

static weft_stream_status open_regions(const weft_descriptor *descriptor, weft_memory memory,
                                       weft_bit_reader *readers) {
  if (!weft_descriptor_legal(descriptor)) {
    return WEFT_STREAM_BAD_DESCRIPTOR;
  }
  for (unsigned r = 0; r < descriptor->region_count; r++) {
    const weft_region *region = &descriptor->regions[r];
    readers[r] = (weft_bit_reader){.size = region->bytes, .next_bit = region->first_bit};
    if (region->bytes == 0) {
      continue;
    }
    if (region->address < memory.base ||
        (uint64_t)(region->address - memory.base) + region->bytes > memory.size) {
      return WEFT_STREAM_BUS_ERROR;
    }
    readers[r].bytes = memory.bytes + (region->address - memory.base);
  }
  return WEFT_STREAM_OK;
}

static uint64_t bytes_taken(const weft_bit_reader *reader) { return (reader->next_bit + 7) / 8; }

static weft_stream_status judge_regions(const weft_descriptor *descriptor,
                                        const weft_bit_reader *readers) {
  for (unsigned r = 0; r < descriptor->region_count; r++) {
    if (readers[r].size < bytes_taken(&readers[r])) {
      return WEFT_STREAM_TRUNCATED;
    }
    if (readers[r].size > bytes_taken(&readers[r])) {
      return WEFT_STREAM_TRAILING;
    }
    if (readers[r].illegal_value) {
      return WEFT_STREAM_BAD_HEADER;
    }
  }
  return WEFT_STREAM_OK;
}

uint32_t weft_slice_granule(const weft_descriptor *descriptor) {
  const weft_scheme_decoder *decoder = weft_find_decoder(descriptor->scheme);
  return decoder != NULL && decoder->granule != NULL ? decoder->granule(descriptor) : 1;
}

static uint32_t min_u32(uint32_t a, uint32_t b) { return a < b ? a : b; }

// Discards the deltas if `deltas` is NULL.
static void decode_subsets(const weft_descriptor *descriptor, weft_bit_reader *readers,
                           uint32_t subsets, int8_t *deltas) {
  const weft_scheme_decoder *decoder = weft_find_decoder(descriptor->scheme);
  int8_t discarded[1024];  // a multiple of every granule
  const uint32_t run = sizeof discarded >> descriptor->subset_log2;
  for (uint32_t s = 0; s < subsets; s += run) {
    int8_t *out = deltas != NULL ? deltas + ((size_t)s << descriptor->subset_log2) : discarded;
    decoder->decode(descriptor, readers, min_u32(run, subsets - s), out);
  }
}

weft_stream_status weft_decode(const weft_descriptor *descriptor, weft_memory memory,
                               int8_t *deltas) {
  weft_bit_reader readers[WEFT_MAX_REGIONS] = {{0}};
  const weft_stream_status status = open_regions(descriptor, memory, readers);
  if (status != WEFT_STREAM_OK) {
    return status;
  }
  decode_subsets(descriptor, readers, descriptor->subsets, deltas);
  return judge_regions(descriptor, readers);
}

bool weft_subset_empty(const int8_t *deltas, size_t subset_size) {
  for (size_t i = 0; i < subset_size; i++) {
    if (deltas[i] != 0) {
      return false;
    }
  }
  return true;
}

static weft_stream_status split(const weft_descriptor *whole, weft_bit_reader *readers,
                                uint32_t subsets, weft_descriptor *head, weft_descriptor *rest) {
  decode_subsets(whole, readers, subsets, NULL);
  *head = *rest = *whole;
  head->subsets = subsets;
  rest->subsets -= subsets;
  for (unsigned r = 0; r < whole->region_count; r++) {
    const weft_bit_reader *reader = &readers[r];
    if (reader->size < bytes_taken(reader)) {
      return WEFT_STREAM_TRUNCATED;
    }
    if (reader->illegal_value) {
      return WEFT_STREAM_BAD_HEADER;
    }
    const bool unused = reader->next_bit == whole->regions[r].first_bit;
    head->regions[r].bytes = unused ? 0 : (uint32_t)bytes_taken(reader);
    head->regions[r].first_bit = unused ? 0 : whole->regions[r].first_bit;
    rest->regions[r].address += (uint32_t)(reader->next_bit / 8);
    rest->regions[r].bytes -= (uint32_t)(reader->next_bit / 8);
    rest->regions[r].first_bit = (uint8_t)(reader->next_bit % 8);
  }
  return rest->subsets == 0 ? judge_regions(whole, readers) : WEFT_STREAM_OK;
}

weft_status weft_stream_split(const weft_descriptor *descriptor, weft_memory memory,
                              uint32_t subsets, weft_descriptor *head, weft_descriptor *rest,
                              weft_error *error) {
  const weft_descriptor whole = *descriptor;
  weft_bit_reader readers[WEFT_MAX_REGIONS] = {{0}};
  weft_stream_status status = open_regions(&whole, memory, readers);
  if (status == WEFT_STREAM_OK) {
    const uint32_t granule = weft_slice_granule(&whole);
    if (subsets == 0 || (subsets % granule != 0 && subsets < whole.subsets)) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                       "a slice of this stream has a multiple of %u subsets, not %u", granule,
                       subsets);
    }
    status = split(&whole, readers, min_u32(subsets, whole.subsets), head, rest);
  }
  if (status != WEFT_STREAM_OK) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "cannot slice a stream that ends in %s",
                     weft_stream_status_name(status));
  }
  return WEFT_OK;
}

weft_status weft_stream_slice(const weft_descriptor *descriptor, weft_memory memory,
                              uint32_t subsets_per_slice, weft_descriptor *slices,
                              weft_error *error) {
  weft_descriptor rest = *descriptor;
  do {
    WEFT_TRY(weft_stream_split(&rest, memory, subsets_per_slice, slices++, &rest, error));
  } while (rest.subsets > 0);
  return WEFT_OK;
}
