#include "vectors/case.h"

#include "graph/memory.h"

// The fetch unit's registers (docs/fetch-unit.md).
enum { FETCH_CONTROL = 0x04, FETCH_ENABLE = 1, FETCH_DESCRIPTOR = 0x0c };

void weft_case_free(weft_case *test) {
  for (int stage = 0; stage < WEFT_STAGE_COUNT; stage++) {
    weft_array_free(&test->stages[stage].array);
  }
  free(test->about);
  *test = (weft_case){0};
}

weft_status weft_case_add(weft_case *test, weft_stage stage, weft_dtype type, weft_shape shape,
                          uint32_t bits, const void *values, weft_error *error) {
  const size_t size = weft_dtype_size(type);
  const size_t bytes = weft_shape_elements(&shape) * size;
  void *data = values != NULL ? weft_duplicate(values, bytes) : weft_allocate(bytes, 1);
  if (data == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  test->stages[stage] =
      (weft_stage_data){.array = {type, shape, data}, .bits = bits > 0 ? bits : 8 * (uint32_t)size};
  return WEFT_OK;
}

static weft_status reserve(weft_case *test, uint64_t address, uint64_t bytes, weft_error *error) {
  test->end = address + bytes;
  if (test->end > UINT64_C(1) << 32) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT,
                     "from address 0x%x it passes the end of 32-bit memory; lower the base address",
                     test->address);
  }
  return WEFT_OK;
}

weft_status weft_case_locate(weft_case *test, weft_stage stage, uint32_t alignment,
                             weft_error *error) {
  weft_stage_data *data = &test->stages[stage];
  const uint64_t address = weft_round_up(test->end, alignment);
  data->placed = true;
  data->address = (uint32_t)address;
  return reserve(test, address,
                 weft_stage_elements(test, stage) * weft_dtype_size(data->array.type), error);
}

weft_memory weft_case_memory(const weft_case *test) {
  return (weft_memory){weft_stage_values(test, WEFT_STAGE_IMAGE),
                       weft_stage_elements(test, WEFT_STAGE_IMAGE), test->address};
}

weft_status weft_draft_encode(const weft_vector_options *options, uint32_t schemes,
                              weft_variant variant, const weft_plugin_shape *shape,
                              const int8_t *deltas, weft_draft *draft, weft_error *error) {
  if (options->design.plugin != NULL) {
    return weft_plugin_encode(options->design.plugin, shape, deltas, &draft->bytes,
                              &draft->descriptor, error);
  }
  const size_t positions = shape->rows * shape->columns;
  draft->bytes = malloc(weft_encode_bound(positions));
  if (draft->bytes == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const weft_codec codec = {schemes, variant.subset_size, variant.header_bits};
  options->encode(&codec, deltas, positions, draft->bytes, &draft->descriptor);
  return WEFT_OK;
}

// Where a region goes, at `next` or later: mostly close by, and sometimes across a page boundary.
static uint64_t scatter(uint64_t next, uint32_t bytes, weft_random *random) {
  if (bytes >= 2 && weft_random_percent(random, 12)) {
    const uint64_t before = (uint64_t)weft_random_range(random, 1, (int32_t)bytes - 1);
    return weft_round_up(next + before, WEFT_PAGE_BYTES) - before;
  }
  return weft_random_percent(random, 40) ? next : next + (uint64_t)weft_random_range(random, 1, 70);
}

// Regions that start together in the draft stay together. Returns the address after the last.
static uint64_t lay_out(const weft_descriptor *draft, uint64_t first, uint32_t alignment,
                        weft_random *random, uint64_t *addresses) {
  const unsigned count = draft->region_count;
  const bool backwards = random != NULL && weft_random_percent(random, 30);
  uint64_t next = first;
  const weft_region *previous = NULL;
  uint64_t address = 0;
  for (unsigned i = 0; i < count; i++) {
    const unsigned r = backwards ? count - 1 - i : i;
    const weft_region *region = &draft->regions[r];
    const bool shares = previous != NULL && previous->address == region->address &&
                        previous->bytes > 0 && region->bytes > 0;
    if (!shares) {
      address = random != NULL ? scatter(next, region->bytes, random) : next;
      address = address / alignment * alignment;
      address = address >= next ? address : weft_round_up(next, alignment);
    }
    addresses[r] = address;
    next = address + region->bytes > next ? address + region->bytes : next;
    previous = region;
  }
  return next;
}

weft_status weft_case_place(weft_case *test, const weft_vector_options *options,
                            const weft_draft *draft, weft_random *random, weft_error *error) {
  uint64_t addresses[WEFT_MAX_REGIONS];
  const uint64_t end =
      lay_out(&draft->descriptor, test->address, options->alignment, random, addresses);
  const size_t bytes =
      weft_round_up(end > test->address ? end - test->address : 1, WEFT_IMAGE_ALIGNMENT);
  WEFT_TRY(reserve(test, test->address, bytes, error));
  if (bytes > INT32_MAX) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "its image is past the limit of 2 GiB");
  }
  WEFT_TRY(
      weft_case_add(test, WEFT_STAGE_IMAGE, WEFT_UINT8, weft_list_shape(bytes), 0, NULL, error));
  test->stages[WEFT_STAGE_IMAGE].placed = true;
  test->stages[WEFT_STAGE_IMAGE].address = test->address;
  uint8_t *image = weft_stage_values(test, WEFT_STAGE_IMAGE);
  if (random != NULL) {
    weft_random_fill(random, image, bytes);
  }
  test->descriptor = draft->descriptor;
  test->variant.scheme = draft->descriptor.scheme;
  for (unsigned r = 0; r < test->descriptor.region_count; r++) {
    weft_region *region = &test->descriptor.regions[r];
    memcpy(image + (addresses[r] - test->address), draft->bytes + region->address, region->bytes);
    region->address = (uint32_t)addresses[r];
  }
  return WEFT_OK;
}

static weft_status add_descriptor(weft_case *test, weft_error *error) {
  uint32_t words[WEFT_MAX_DESCRIPTOR_WORDS];
  const size_t count = weft_descriptor_words(&test->descriptor);
  weft_descriptor_pack(&test->descriptor, words);
  WEFT_TRY(weft_case_add(test, WEFT_STAGE_DESCRIPTOR, WEFT_UINT32, weft_list_shape(count), 0, words,
                         error));
  uint32_t writes[1 + WEFT_MAX_DESCRIPTOR_WORDS][2] = {{FETCH_CONTROL, FETCH_ENABLE}};
  for (size_t i = 0; i < count; i++) {
    writes[1 + i][0] = FETCH_DESCRIPTOR;
    writes[1 + i][1] = words[i];
  }
  return weft_case_add(test, WEFT_STAGE_REGISTERS, WEFT_UINT32, weft_matrix_shape(1 + count, 2), 0,
                       writes, error);
}

static weft_status add_flags(weft_case *test, weft_error *error) {
  const size_t subsets = test->descriptor.subsets;
  const size_t m = test->variant.subset_size;
  WEFT_TRY(
      weft_case_add(test, WEFT_STAGE_EMPTY, WEFT_UINT8, weft_list_shape(subsets), 1, NULL, error));
  const int8_t *deltas = weft_stage_values(test, WEFT_STAGE_DELTAS);
  uint8_t *empty = weft_stage_values(test, WEFT_STAGE_EMPTY);
  for (size_t s = 0; s < subsets; s++) {
    empty[s] = weft_subset_empty(deltas + s * m, m);
  }
  return WEFT_OK;
}

weft_status weft_case_decode(weft_case *test, const weft_vector_options *options, size_t rows,
                             weft_error *error) {
  const weft_plugin *plugin = options->design.plugin;
  const weft_descriptor *descriptor = &test->descriptor;
  const bool legal =
      plugin != NULL ? weft_plugin_descriptor_legal(descriptor) : weft_descriptor_legal(descriptor);
  const size_t columns = legal ? weft_descriptor_positions(descriptor) / rows : 0;
  WEFT_TRY(weft_case_add(test, WEFT_STAGE_DELTAS, WEFT_INT8, weft_matrix_shape(rows, columns), 0,
                         NULL, error));
  int8_t *deltas = weft_stage_values(test, WEFT_STAGE_DELTAS);
  test->status = plugin != NULL
                     ? weft_plugin_decode(plugin, descriptor, weft_case_memory(test), deltas)
                     : weft_decode(descriptor, weft_case_memory(test), deltas);
  const uint8_t status = (uint8_t)test->status;
  WEFT_TRY(
      weft_case_add(test, WEFT_STAGE_STATUS, WEFT_UINT8, weft_list_shape(1), 0, &status, error));
  WEFT_TRY(add_descriptor(test, error));
  if (test->status != WEFT_STREAM_OK) {
    weft_array_free(&test->stages[WEFT_STAGE_DELTAS].array);
    return WEFT_OK;
  }
  WEFT_TRY(add_flags(test, error));
  return weft_case_add_fields(test, error);
}
