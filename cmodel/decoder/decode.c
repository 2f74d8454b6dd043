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
  const uint32_t granule = weft_slice_granule(descriptor);
  int8_t discarded[WEFT_MAX_GRANULE_POSITIONS];
  for (uint32_t s = 0; s < subsets; s += granule) {
    int8_t *out = deltas != NULL ? deltas + ((size_t)s << descriptor->subset_log2) : discarded;
    decoder->decode(descriptor, readers, min_u32(granule, subsets - s), out);
  }
}

weft_stream_status weft_decode(const weft_descriptor *descriptor, weft_memory memory,
                               int8_t *deltas) {
  weft_bit_reader readers[WEFT_MAX_REGIONS];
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

// Describes the next `subsets` of the stream, and moves the readers past them.
static weft_descriptor next_slice(const weft_descriptor *whole, weft_bit_reader *readers,
                                  uint32_t subsets) {
  uint64_t starts[WEFT_MAX_REGIONS];
  const unsigned region_count = whole->region_count;
  for (unsigned r = 0; r < region_count; r++) {
    starts[r] = readers[r].next_bit;
  }
  decode_subsets(whole, readers, subsets, NULL);
  weft_descriptor slice = *whole;
  slice.subsets = subsets;
  for (unsigned r = 0; r < region_count; r++) {
    const bool unused = readers[r].next_bit == starts[r];
    slice.regions[r].address += (uint32_t)(starts[r] / 8);
    slice.regions[r].bytes = unused ? 0 : (uint32_t)(bytes_taken(&readers[r]) - starts[r] / 8);
    slice.regions[r].first_bit = unused ? 0 : (uint8_t)(starts[r] % 8);
  }
  return slice;
}

weft_status weft_stream_slice(const weft_descriptor *descriptor, weft_memory memory,
                              uint32_t subsets_per_slice, weft_descriptor *slices,
                              weft_error *error) {
  weft_bit_reader readers[WEFT_MAX_REGIONS];
  weft_stream_status status = open_regions(descriptor, memory, readers);
  if (status == WEFT_STREAM_OK) {
    const uint32_t granule = weft_slice_granule(descriptor);
    if (subsets_per_slice == 0 ||
        (subsets_per_slice % granule != 0 && subsets_per_slice < descriptor->subsets)) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                       "a slice of this stream has a multiple of %u subsets, not %u", granule,
                       subsets_per_slice);
    }
    for (uint32_t left = descriptor->subsets; left > 0; left -= slices++->subsets) {
      *slices = next_slice(descriptor, readers, min_u32(subsets_per_slice, left));
    }
    status = judge_regions(descriptor, readers);
  }
  if (status != WEFT_STREAM_OK) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "cannot slice a stream that ends in %s",
                     weft_stream_status_name(status));
  }
  return WEFT_OK;
}
