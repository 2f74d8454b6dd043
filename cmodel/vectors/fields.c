// The fields of a valid stream as stages, one element each: what a decoder's inner signals carry.
#include "decoder/scheme.h"
#include "vectors/case.h"

static weft_bit_reader open_region(const weft_case *test, unsigned number) {
  const weft_region *region = &test->descriptor.regions[number];
  const uint8_t *image = weft_stage_values(test, WEFT_STAGE_IMAGE);
  return (weft_bit_reader){.bytes = image + (region->address - test->address),
                           .size = region->bytes,
                           .next_bit = region->first_bit};
}

// Adds a region of `count` fields of `bits` each. A stage with no elements is left out.
static weft_status add_region(weft_case *test, weft_stage stage, unsigned region, size_t count,
                              unsigned bits, weft_error *error) {
  if (count == 0) {
    return WEFT_OK;
  }
  WEFT_TRY(weft_case_add(test, stage, bits > 8 ? WEFT_UINT16 : WEFT_UINT8, weft_list_shape(count),
                         bits, NULL, error));
  weft_bit_reader reader = open_region(test, region);
  void *values = weft_stage_values(test, stage);
  for (size_t i = 0; i < count; i++) {
    if (bits > 8) {
      ((uint16_t *)values)[i] = (uint16_t)weft_take_bits(&reader, bits);
    } else {
      ((uint8_t *)values)[i] = (uint8_t)weft_take_bits(&reader, bits);
    }
  }
  return WEFT_OK;
}

static weft_status add_header_body(weft_case *test, weft_error *error) {
  const weft_descriptor *descriptor = &test->descriptor;
  WEFT_TRY(add_region(test, WEFT_STAGE_HEADERS, 0, descriptor->subsets,
                      weft_header_bits(descriptor), error));
  const uint8_t *headers = weft_stage_values(test, WEFT_STAGE_HEADERS);
  size_t planes = 0;
  for (size_t s = 0; s < descriptor->subsets; s++) {
    planes += weft_body_size(descriptor, headers[s]);
  }
  return add_region(test, WEFT_STAGE_BODIES, 1, planes, test->variant.subset_size, error);
}

// How many of `positions` a stage of flags leaves, each flag standing for `run` of them.
static size_t count_left(const weft_case *test, weft_stage stage, size_t run, size_t positions) {
  const uint8_t *flags = weft_stage_values(test, stage);
  size_t left = 0;
  for (size_t i = 0; i * run < positions; i++) {
    left += flags[i] * (positions - i * run < run ? positions - i * run : run);
  }
  return left;
}

static weft_status add_offsets(weft_case *test, const weft_class_format *format, size_t count,
                               weft_error *error) {
  if (count == 0) {
    return WEFT_OK;
  }
  WEFT_TRY(
      weft_case_add(test, WEFT_STAGE_OFFSETS, WEFT_UINT8, weft_list_shape(count), 0, NULL, error));
  const uint8_t *classes = weft_stage_values(test, WEFT_STAGE_CLASSES);
  uint8_t *offsets = weft_stage_values(test, WEFT_STAGE_OFFSETS);
  weft_bit_reader reader = open_region(test, weft_layer_region(format, WEFT_LAYER_OFFSETS));
  for (size_t i = 0; i < count; i++) {
    offsets[i] = (uint8_t)weft_take_bits(&reader, format->widths[classes != NULL ? classes[i] : 0]);
  }
  return WEFT_OK;
}

static weft_status add_class_offset(weft_case *test, weft_error *error) {
  const weft_class_format format = weft_class_format_of(&test->descriptor);
  size_t left = weft_descriptor_positions(&test->descriptor);
  unsigned region = 0;
  if (weft_has_layer(&format, WEFT_LAYER_GROUPS)) {
    const size_t run = (size_t)1 << format.group_log2;
    WEFT_TRY(add_region(test, WEFT_STAGE_GROUPS, region++, (left + run - 1) / run, 1, error));
    left = count_left(test, WEFT_STAGE_GROUPS, run, left);
  }
  if (weft_has_layer(&format, WEFT_LAYER_MASK)) {
    WEFT_TRY(add_region(test, WEFT_STAGE_NONZERO, region++, left, 1, error));
    left = count_left(test, WEFT_STAGE_NONZERO, 1, left);
  }
  if (weft_has_layer(&format, WEFT_LAYER_CLASSES)) {
    WEFT_TRY(add_region(test, WEFT_STAGE_CLASSES, region, left, format.class_bits, error));
  }
  return add_offsets(test, &format, left, error);
}

weft_status weft_case_add_fields(weft_case *test, weft_error *error) {
  switch (test->descriptor.scheme) {
    case WEFT_SCHEME_HEADER_BODY:
      return add_header_body(test, error);
    case WEFT_SCHEME_CLASS_OFFSET:
      return add_class_offset(test, error);
    default:
      return WEFT_OK;
  }
}
