// Illegal streams: one row for each rule of docs/format.md, "Errors", and for each pair of rules
// whose order matters. The status that a case records is the golden decoder's, never a row's.
#include <stdio.h>

#include "vectors/generate.h"

typedef enum {
  SET_VERSION,
  SET_SCHEME,
  SET_SUBSET_LOG2,
  NO_SUBSETS,
  TOO_MANY_SUBSETS,
  WRAP_ADDRESS,
  ADD_REGIONS,
  ADD_PARAMETER,
  SET_OPTION_BIT,
  SET_LOW_OPTION,
  SET_MIDDLE_OPTION,
  SET_TABLE_BIT,
  TAKE_NO_BITS,
  SET_FIRST_BIT,
  RESIZE,
  OVERHANG,
  MOVE_AWAY,
  SET_FIRST_HEADER,
  SET_LAST_HEADER,
} edit_action;

// THAT stands for the region of a kind that is listed once for each.
enum { THAT = -1, LAST = -2 };

typedef struct {
  edit_action action;
  int value, region;
} edit;

struct weft_fault_kind {
  const char *name, *about;
  uint32_t schemes;      // ONCE: in any of weft's schemes; otherwise listed for each of these
  uint32_t header_bits;  // 0 for either
  weft_stream_status status;
  unsigned edit_count;
  edit edits[2];
};

enum {
  ONCE = 0,
  RAW = WEFT_SCHEME_BIT(WEFT_SCHEME_RAW),
  HEADER_BODY = WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY),
  CLASS_OFFSET = WEFT_SCHEME_BIT(WEFT_SCHEME_CLASS_OFFSET),
  LAYERED = HEADER_BODY | CLASS_OFFSET,
  OURS = RAW | LAYERED,
  EVERY = OURS | WEFT_SCHEME_BIT(WEFT_SCHEME_PLUGIN),
};

#define ILLEGAL(name, about, schemes, h, ...)                 \
  {                                                           \
    name, about, schemes, h, WEFT_STREAM_BAD_DESCRIPTOR, 1, { \
      { __VA_ARGS__ }                                         \
    }                                                         \
  }

// clang-format off
static const weft_fault_kind KINDS[] = {
  ILLEGAL("version-0", "the version is 0", ONCE, 0, SET_VERSION, 0, 0),
  ILLEGAL("version-15", "the version is 15", ONCE, 0, SET_VERSION, 15, 0),
  ILLEGAL("scheme-15", "the scheme is 15", ONCE, 0, SET_SCHEME, 15, 0),
  ILLEGAL("m-2", "m is 2", ONCE, 0, SET_SUBSET_LOG2, 1, 0),
  ILLEGAL("m-32", "m is 32", ONCE, 0, SET_SUBSET_LOG2, 5, 0),
  ILLEGAL("no-subsets", "S is 0", ONCE, 0, NO_SUBSETS, 0, 0),
  ILLEGAL("too-many-subsets", "m times S is 2^29", ONCE, 0, TOO_MANY_SUBSETS, 0, 0),
  ILLEGAL("address-wraps", "the last region ends one byte past 2^32", ONCE, 0, WRAP_ADDRESS, 0, LAST),
  ILLEGAL("extra-region", "R is one too many", OURS, 0, ADD_REGIONS, 1, 0),
  ILLEGAL("missing-region", "R is one too few", OURS, 0, ADD_REGIONS, -1, 0),
  ILLEGAL("extra-parameter", "P is one too many", OURS, 0, ADD_PARAMETER, 0, 0),
  ILLEGAL("reserved-option", "option bit 11 is set", OURS, 0, SET_OPTION_BIT, 11, 0),
  ILLEGAL("first-bit", "the last region's first bit is 1", RAW | HEADER_BODY, 0, SET_FIRST_BIT, 1, LAST),
  ILLEGAL("h-5", "h is 5", HEADER_BODY, 0, SET_LOW_OPTION, 5, 0),
  ILLEGAL("omitted-0", "h is 3 and the omitted size is 0", HEADER_BODY, 3, SET_MIDDLE_OPTION, 0, 0),
  ILLEGAL("omitted-8", "h is 3 and the omitted size is 8", HEADER_BODY, 3, SET_MIDDLE_OPTION, 8, 0),
  ILLEGAL("omitted-with-h-4", "h is 4 and a size is omitted", HEADER_BODY, 4, SET_MIDDLE_OPTION, 1, 0),
  ILLEGAL("c-5", "c is 5", CLASS_OFFSET, 0, SET_LOW_OPTION, 5, 0),
  ILLEGAL("g-2", "g is 2", CLASS_OFFSET, 0, SET_MIDDLE_OPTION, 2, 0),
  ILLEGAL("g-6", "g is 6", CLASS_OFFSET, 0, SET_MIDDLE_OPTION, 6, 0),
  ILLEGAL("entry-bit-11", "bit 11 of the last table entry is set", CLASS_OFFSET, 0, SET_TABLE_BIT, -1, 0),
  ILLEGAL("table-padding", "a bit after the table is set", CLASS_OFFSET, 0, SET_TABLE_BIT, 0, 0),
  ILLEGAL("takes-no-bits", "c, g, z and the width are all 0", CLASS_OFFSET, 0, TAKE_NO_BITS, 0, 0),
  {"truncated", "is one byte too short", EVERY, 0, WEFT_STREAM_TRUNCATED, 1, {{RESIZE, -1, THAT}}},
  {"trailing", "is one byte too long", EVERY, 0, WEFT_STREAM_TRAILING, 1, {{RESIZE, 1, THAT}}},
  {"bus-error", "lies outside the image", EVERY, 0, WEFT_STREAM_BUS_ERROR, 1, {{MOVE_AWAY, 0, THAT}}},
  {"first-header-9", "the first header is 9", HEADER_BODY, 4, WEFT_STREAM_BAD_HEADER, 1,
   {{SET_FIRST_HEADER, 9, 0}}},
  {"last-header-15", "the last header is 15", HEADER_BODY, 4, WEFT_STREAM_BAD_HEADER, 1,
   {{SET_LAST_HEADER, 15, 0}}},
  {"descriptor-beats-bus", "the version is 0, which wins over a region outside the image", ONCE, 0,
   WEFT_STREAM_BAD_DESCRIPTOR, 2, {{SET_VERSION, 0, 0}, {MOVE_AWAY, 0, 0}}},
  {"bus-beats-trailing", "the last region is too long, and only its last byte is outside the image",
   OURS, 0, WEFT_STREAM_BUS_ERROR, 1, {{OVERHANG, 0, LAST}}},
  {"bus-beats-truncated", "the last region is outside the image, which wins over region 0 being short",
   LAYERED, 0, WEFT_STREAM_BUS_ERROR, 2, {{RESIZE, -1, 0}, {MOVE_AWAY, 0, LAST}}},
  {"lower-region-wins", "region 0 is too long, which wins over the last being too short", LAYERED, 0,
   WEFT_STREAM_TRAILING, 2, {{RESIZE, 1, 0}, {RESIZE, -1, LAST}}},
  {"length-beats-header", "region 0 is too long, which wins over its illegal header", HEADER_BODY, 4,
   WEFT_STREAM_TRAILING, 2, {{SET_FIRST_HEADER, 12, 0}, {RESIZE, 1, 0}}},
};
// clang-format on

static bool needs_bus_errors(const weft_fault_kind *kind) {
  return kind->status == WEFT_STREAM_BUS_ERROR || kind->edits[1].action == MOVE_AWAY;
}

static size_t list_for_scheme(const weft_design *design, weft_fault fault, unsigned scheme,
                              weft_fault *faults) {
  const weft_fault_kind *kind = fault.kind;
  const char *scheme_name = weft_design_scheme_name(design, scheme);
  fault.schemes = WEFT_BIT(scheme);
  if (kind->edits[0].region != THAT) {
    snprintf(fault.name, sizeof fault.name, "%s/%s", scheme_name, kind->name);
    *faults = fault;
    return 1;
  }
  for (fault.region = 0; fault.region < weft_scheme_regions(scheme); fault.region++) {
    snprintf(fault.name, sizeof fault.name, "%s/%s-%u", scheme_name, kind->name, fault.region);
    snprintf(fault.about, sizeof fault.about, "region %u %s", fault.region, kind->about);
    faults[fault.region] = fault;
  }
  return fault.region;
}

size_t weft_list_faults(const weft_design *design, weft_error_level level, weft_fault *faults) {
  const uint32_t schemes = level != WEFT_ERRORS_NONE ? weft_design_schemes(design) : 0;
  size_t count = 0;
  for (size_t k = 0; k < sizeof KINDS / sizeof *KINDS; k++) {
    const weft_fault_kind *kind = &KINDS[k];
    weft_fault fault = {.kind = kind, .schemes = schemes & OURS, .status = kind->status};
    fault.header_bits =
        design->header_bits & (kind->header_bits > 0 ? WEFT_BIT(kind->header_bits) : ~0U);
    snprintf(fault.name, sizeof fault.name, "%s", kind->name);
    snprintf(fault.about, sizeof fault.about, "%s", kind->about);
    if (fault.header_bits == 0 || (needs_bus_errors(kind) && level != WEFT_ERRORS_ALL)) {
      continue;
    }
    if (kind->schemes == ONCE && fault.schemes != 0) {
      faults[count++] = fault;
    }
    for (uint32_t left = kind->schemes & schemes; left != 0; left &= left - 1) {
      count += list_for_scheme(design, fault, (unsigned)__builtin_ctz(left), faults + count);
    }
  }
  return count;
}

static void set_table_bit(weft_descriptor *descriptor, int after_table) {
  const unsigned table_bits = WEFT_CLASS_ENTRY_BITS << weft_class_format_of(descriptor).class_bits;
  const unsigned bit = table_bits + (unsigned)after_table;
  descriptor->parameters[bit / 32] |= 1U << bit % 32;
}

static void edit_descriptor(edit change, weft_descriptor *descriptor) {
  switch (change.action) {
    case SET_VERSION:
      descriptor->version = (uint8_t)change.value;
      break;
    case SET_SCHEME:
      descriptor->scheme = (uint8_t)change.value;
      break;
    case SET_SUBSET_LOG2:
      descriptor->subset_log2 = (uint8_t)change.value;
      break;
    case NO_SUBSETS:
      descriptor->subsets = 0;
      break;
    case TOO_MANY_SUBSETS:
      descriptor->subsets = (WEFT_MAX_POSITIONS + 1) >> descriptor->subset_log2;
      break;
    case ADD_REGIONS:
      descriptor->region_count = (uint8_t)(descriptor->region_count + change.value);
      break;
    case ADD_PARAMETER:
      descriptor->parameter_count++;
      break;
    case SET_OPTION_BIT:
      descriptor->options |= (uint16_t)(1U << change.value);
      break;
    case SET_LOW_OPTION:
      descriptor->options = (uint16_t)((descriptor->options & ~0x0f) | change.value);
      break;
    case SET_MIDDLE_OPTION:
      descriptor->options = (uint16_t)((descriptor->options & ~0xf0) | change.value << 4);
      break;
    case SET_TABLE_BIT:
      set_table_bit(descriptor, change.value);
      break;
    default:
      weft_class_format_store(&(weft_class_format){0}, descriptor);
      descriptor->region_count = 1;
      descriptor->regions[0].bytes = 0;
  }
}

static void apply(edit change, weft_region *region, weft_case *test) {
  weft_descriptor *descriptor = &test->descriptor;
  uint8_t *image = weft_stage_values(test, WEFT_STAGE_IMAGE);
  const uint32_t offset = region->address - test->address;
  switch (change.action) {
    case WRAP_ADDRESS:
      region->address = 1 - region->bytes;
      break;
    case SET_FIRST_BIT:
      region->first_bit = (uint8_t)change.value;
      break;
    case RESIZE:
      region->bytes += region->bytes > 0 || change.value > 0 ? (uint32_t)change.value : 0;
      break;
    case OVERHANG:
      region->bytes = (uint32_t)weft_stage_elements(test, WEFT_STAGE_IMAGE) - offset + 1;
      break;
    case MOVE_AWAY:
      // A design that drops the top address bit finds the right bytes here.
      region->address ^= UINT32_C(1) << 31;
      break;
    case SET_FIRST_HEADER:
    case SET_LAST_HEADER:
      weft_set_header(descriptor, image + offset,
                      change.action == SET_LAST_HEADER ? descriptor->subsets - 1 : 0,
                      (uint32_t)change.value);
      break;
    default:
      edit_descriptor(change, descriptor);
  }
}

void weft_plant_fault(const weft_fault *fault, weft_case *test) {
  for (unsigned i = 0; i < fault->kind->edit_count; i++) {
    const edit change = fault->kind->edits[i];
    const unsigned region = change.region == THAT   ? fault->region
                            : change.region == LAST ? test->descriptor.region_count - 1U
                                                    : (unsigned)change.region;
    apply(change, &test->descriptor.regions[region], test);
  }
}
