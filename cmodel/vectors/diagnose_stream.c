// The context and causes of a decoder's mismatches.
#include <inttypes.h>

#include "decoder/scheme.h"
#include "encoder/scheme.h"
#include "graph/memory.h"
#include "vectors/diagnose.h"
#include "vectors/expected.h"

enum { MAX_IMAGE_BYTES = 1 << 27, MAX_BYTES_SHOWN = 32 };

// The part of the stream that the sample covers, with its fields.
typedef struct {
  const weft_evidence *evidence;
  weft_descriptor whole;
  weft_case part;
  size_t m;
  uint32_t first_subset;   // of the part
  uint32_t wrong;          // the subset of the first mismatch, within the part
  weft_descriptor around;  // the granule that holds it
  const uint8_t *headers;  // NULL unless header-body
} stream_view;

static bool load_stream(stream_view *view) {
  const weft_stored_case *stored = view->evidence->stored;
  const weft_stored_stage *image = &stored->stages[WEFT_STAGE_IMAGE];
  const weft_stored_stage *descriptor = &stored->stages[WEFT_STAGE_DESCRIPTOR];
  if (image->type != WEFT_UINT8 || image->elements > MAX_IMAGE_BYTES ||
      descriptor->type != WEFT_UINT32) {
    return false;
  }
  uint32_t *words = weft_load_elements(stored, WEFT_STAGE_DESCRIPTOR, 0, descriptor->elements);
  const bool unpacked =
      words != NULL && weft_descriptor_unpack(words, descriptor->elements, &view->whole) > 0;
  free(words);
  view->part.address = image->address;
  view->part.variant.subset_size = stored->subset_size;
  view->part.stages[WEFT_STAGE_IMAGE].array = (weft_array){
      WEFT_UINT8, image->shape, weft_load_elements(stored, WEFT_STAGE_IMAGE, 0, image->elements)};
  const size_t per_subset = view->evidence->stage == WEFT_STAGE_DELTAS ? view->m : 1;
  return unpacked && weft_stage_values(&view->part, WEFT_STAGE_IMAGE) != NULL &&
         view->m == (size_t)1 << view->whole.subset_log2 &&
         view->whole.subsets * per_subset == stored->stages[view->evidence->stage].elements;
}

static bool slice(const stream_view *view, weft_descriptor stream, uint32_t first, uint32_t count,
                  weft_descriptor *result) {
  const weft_memory memory = weft_case_memory(&view->part);
  return (first == 0 ||
          weft_stream_split(&stream, memory, first, result, &stream, NULL) == WEFT_OK) &&
         weft_stream_split(&stream, memory, count, result, &stream, NULL) == WEFT_OK;
}

static bool open_part(stream_view *view) {
  const weft_evidence *evidence = view->evidence;
  const size_t per_subset = evidence->stage == WEFT_STAGE_DELTAS ? view->m : 1;
  view->first_subset = (uint32_t)(evidence->tally->sample_first / per_subset);
  view->wrong = (uint32_t)(evidence->first / per_subset);
  const uint32_t granule =
      weft_descriptor_legal(&view->whole) ? weft_slice_granule(&view->whole) : 1;
  if (!slice(view, view->whole, view->first_subset, (uint32_t)(WEFT_SAMPLE / per_subset),
             &view->part.descriptor) ||
      !slice(view, view->part.descriptor, view->wrong / granule * granule, granule,
             &view->around) ||
      weft_case_add_fields(&view->part, NULL) != WEFT_OK) {
    return false;
  }
  view->headers = weft_stage_values(&view->part, WEFT_STAGE_HEADERS);
  return true;
}

static unsigned size_of(const stream_view *view, size_t subset) {
  return weft_body_size(&view->whole, view->headers[subset]);
}

static void append_region(weft_error *text, const stream_view *view, const char *name,
                          unsigned number) {
  const weft_region *region = &view->around.regions[number];
  const uint8_t *image = weft_stage_values(&view->part, WEFT_STAGE_IMAGE);
  if (region->bytes == 0) {
    weft_append(text, "; no %s", name);
    return;
  }
  weft_append(text, region->first_bit > 0 ? "; %s from 0x%x bit %u:" : "; %s from 0x%x:", name,
              region->address, region->first_bit);
  for (uint32_t i = 0; i < region->bytes && i < MAX_BYTES_SHOWN; i++) {
    weft_append(text, " %02x", image[region->address - view->part.address + i]);
  }
}

static void describe_coding(const stream_view *view) {
  static const char *const LAYERS[WEFT_STREAM_LAYERS] = {"groups", "mask", "classes", "offsets"};
  weft_error *text = &view->evidence->diagnosis->context;
  const weft_descriptor *around = &view->around;
  weft_append(text, "subset %u of %u", view->first_subset + view->wrong, view->whole.subsets);
  if (view->headers != NULL) {
    weft_append(text, ": header %u at 0x%x bit %u, body size %u", view->headers[view->wrong],
                around->regions[0].address, around->regions[0].first_bit,
                size_of(view, view->wrong));
    weft_append(text, weft_header_bits(around) == 3 ? " (size %u is omitted)" : " (h = 4)",
                weft_omitted_size(around));
    append_region(text, view, "body", 1);
  } else if (around->scheme == WEFT_SCHEME_CLASS_OFFSET) {
    const weft_class_format format = weft_class_format_of(around);
    weft_append(text, ", in a slice of %u: g = %u, z = %d, c = %u", around->subsets,
                format.group_log2, format.masked, format.class_bits);
    for (int layer = 0; layer < WEFT_STREAM_LAYERS; layer++) {
      if (weft_has_layer(&format, layer)) {
        append_region(text, view, LAYERS[layer], weft_layer_region(&format, layer));
      }
    }
  } else {
    append_region(text, view, "bytes", 0);
  }
}

static void describe_values(const weft_evidence *evidence) {
  weft_error *text = &evidence->diagnosis->context;
  const size_t m = evidence->stored->subset_size;
  const size_t first = evidence->first / m * m;
  for (int side = 0; side < 2; side++) {
    weft_append(text, side > 0                   ? "; got"
                      : text->message[0] != '\0' ? "; expected"
                                                 : "its subset: expected");
    for (size_t i = first; i < first + m && i < evidence->count; i++) {
      weft_append(text, side > 0 && evidence->tally->is_unknown[i] ? " x" : " %d",
                  (int8_t)(side > 0 ? evidence->actual : evidence->expected)[i]);
    }
  }
}

typedef enum {
  CODES_KEPT,
  SIGN_FLIPPED,
  NEGATIVES_HIGH,
  NEGATIVES_POSITIVE,
  MINUS_128_WRONG,
  BITS_LEFT_OVER,
  // These need the body size.
  PLANES_REVERSED,
  TOP_PLANE_LOST,
  DELTA_BUGS,
} delta_bug;

static const char *const DELTA_CAUSES[DELTA_BUGS] = {
    [CODES_KEPT] = "the values are codes: they are not mapped back to deltas",
    [SIGN_FLIPPED] = "the sign is flipped: even codes are positive, and odd ones negative",
    [NEGATIVES_HIGH] = "negative deltas are one too high: an odd code gives ~(code >> 1)",
    [NEGATIVES_POSITIVE] = "the sign is lost: bit 0 of a code is its sign",
    [MINUS_128_WRONG] = "only -128 is wrong: its code is 255, and code + 1 needs nine bits",
    [PLANES_REVERSED] =
        "plane order: the planes of a body are reversed; the least significant comes first",
    [TOP_PLANE_LOST] = "the last plane of each body is lost",
    [BITS_LEFT_OVER] = "code bits of the subset before are not cleared"};

typedef struct {
  const stream_view *view;
  delta_bug bug;
} delta_hypothesis;

static int64_t predict_delta(const weft_evidence *evidence, size_t i, const void *bug) {
  const delta_hypothesis *guess = bug;
  const size_t m = guess->view->m;
  const int8_t delta = (int8_t)evidence->expected[i];
  const int8_t actual = (int8_t)evidence->actual[i];
  const unsigned code = weft_code_of_delta(delta);
  const unsigned size = guess->bug >= PLANES_REVERSED ? size_of(guess->view, i / m) : 0;
  unsigned reversed = 0;
  switch (guess->bug) {
    case CODES_KEPT:
      return code;
    case SIGN_FLIPPED:
      return actual == ~delta ? ~delta : -delta;
    case NEGATIVES_HIGH:
      return delta + (delta < 0);
    case NEGATIVES_POSITIVE:
      return code / 2;
    case MINUS_128_WRONG:
      return delta == INT8_MIN ? actual : delta;
    case PLANES_REVERSED:
      for (unsigned p = 0; p < size; p++) {
        reversed |= (code >> p & 1U) << (size - 1 - p);
      }
      return weft_delta_of_code(reversed);
    case BITS_LEFT_OVER:
      return i < m
                 ? WEFT_NO_PREDICTION
                 : weft_delta_of_code(code | (weft_code_of_delta(actual) &
                                              weft_code_of_delta((int8_t)evidence->actual[i - m])));
    default:
      return weft_delta_of_code(code & ~(1U << size >> 1));
  }
}

static void suggest_values(const stream_view *view) {
  const delta_bug end = view->headers != NULL ? DELTA_BUGS : PLANES_REVERSED;
  for (delta_bug bug = 0; bug < end; bug++) {
    if (weft_fits(view->evidence, predict_delta, &(delta_hypothesis){view, bug})) {
      weft_suggest(view->evidence, "%s", DELTA_CAUSES[bug]);
    }
  }
}

typedef enum {
  AT_OMITTED,
  FROM_OMITTED,
  SIZE_8,
  SIZE_0,
  STRADDLING,
  HEADER_FEATURES
} header_feature;

static const char *const HEADER_CAUSES[HEADER_FEATURES] = {
    [AT_OMITTED] =
        "it goes wrong at the first header that equals the omitted size, which already means v + 1",
    [FROM_OMITTED] =
        "it goes wrong at the first header at or above the omitted size, which means v + 1",
    [SIZE_8] = "it goes wrong at the first body of size 8; a size needs four bits",
    [SIZE_0] = "it goes wrong at the first subset of size 0, which has no body",
    [STRADDLING] = "it goes wrong at the first header that lies across two bytes"};

static bool has_feature(const stream_view *view, size_t subset, header_feature feature) {
  const unsigned bits = weft_header_bits(&view->whole);
  const unsigned omitted = bits == 3 ? weft_omitted_size(&view->whole) : 16;
  const bool features[HEADER_FEATURES] = {
      [AT_OMITTED] = view->headers[subset] == omitted,
      [FROM_OMITTED] = view->headers[subset] >= omitted,
      [SIZE_8] = size_of(view, subset) == 8,
      [SIZE_0] = size_of(view, subset) == 0,
      [STRADDLING] = (view->whole.regions[0].first_bit + subset * bits) % 8 + bits > 8};
  return features[feature];
}

// Whether a decoder that lost its place in `subset` would show it where the dump does: there, or in
// the next subset that is not all zeros.
static bool shows_at_first_mismatch(const stream_view *view, size_t subset) {
  const size_t wrong = view->evidence->first / view->m;
  for (size_t i = (subset + 1) * view->m; i < wrong * view->m; i++) {
    if (view->evidence->expected[i] != 0) {
      return false;
    }
  }
  return subset <= wrong;
}

// Once a decoder loses its place the values are noise, so look at what is new where that happens.
static void suggest_place(const stream_view *view) {
  const weft_evidence *evidence = view->evidence;
  bool crosses = false;
  bool sliced = false;
  bool unaligned = false;
  for (unsigned r = 0; r < view->whole.region_count; r++) {
    const weft_region *whole = &view->whole.regions[r];
    const weft_region *here = &view->around.regions[r];
    const uint64_t boundary =
        ((uint64_t)here->address + here->bytes - 1) / WEFT_PAGE_BYTES * WEFT_PAGE_BYTES;
    crosses |= here->bytes > 0 && boundary > whole->address && boundary + view->m >= here->address;
    sliced |= whole->bytes > 0 && whole->first_bit > 0;
    unaligned |= whole->bytes > 0 && whole->address % 4 != 0;
  }
  const bool from_the_start = view->first_subset == 0 && shows_at_first_mismatch(view, 0);
  if (crosses) {
    weft_suggest(evidence, "it goes wrong where a region crosses a 4 KiB boundary");
  }
  if (from_the_start && sliced) {
    weft_suggest(evidence, "it is wrong from the start, and a region has a first bit other than 0");
  }
  for (header_feature feature = 0;
       feature < HEADER_FEATURES && view->headers != NULL && view->first_subset == 0; feature++) {
    size_t subset = 0;
    while (subset <= view->wrong && !has_feature(view, subset, feature)) {
      subset++;
    }
    if (shows_at_first_mismatch(view, subset)) {
      weft_suggest(evidence, "%s", HEADER_CAUSES[feature]);
    }
  }
  if (view->wrong > 0 && view->first_subset + view->wrong + 1 == view->whole.subsets) {
    weft_suggest(evidence,
                 "only the last subset is wrong: the end of a region is not read or flushed");
  }
  if (from_the_start && unaligned && !sliced) {
    weft_suggest(evidence, "it is wrong from the start, and a region's address is not aligned");
  }
}

static int64_t flag_from_header(const weft_evidence *evidence, size_t i, const void *bug) {
  (void)evidence;
  return size_of(bug, i) == 0;
}

static void diagnose_status(const weft_evidence *evidence) {
  const char *expected = weft_stream_status_name((weft_stream_status)evidence->expected[0]);
  const char *actual = weft_stream_status_name((weft_stream_status)evidence->actual[0]);
  if (evidence->tally->is_unknown[0]) {
    return;
  }
  if (evidence->actual[0] == WEFT_STREAM_OK) {
    weft_suggest(evidence, "a stream that should end in %s is accepted", expected);
  } else if (evidence->expected[0] != WEFT_STREAM_OK) {
    weft_suggest(evidence, "%s is reported where %s wins (docs/format.md, \"Errors\")", actual,
                 expected);
  } else if (evidence->actual[0] == WEFT_STREAM_BAD_DESCRIPTOR) {
    weft_suggest(evidence,
                 "a legal descriptor is refused; if the design lacks its scheme, m or h, "
                 "say so with --scheme, --subset or --header-bits");
  } else {
    weft_suggest(evidence,
                 "a legal stream ends in an error: the design takes other bits than the stream "
                 "has, or keeps an error from the stream before");
  }
}

static void diagnose_data(stream_view *view) {
  const weft_evidence *evidence = view->evidence;
  weft_diagnosis *diagnosis = evidence->diagnosis;
  const bool has_deltas = evidence->stage == WEFT_STAGE_DELTAS;
  const bool loaded = load_stream(view);
  const bool opened = loaded && open_part(view);
  if (opened) {
    describe_coding(view);
  } else if (loaded && evidence->plugin != NULL) {
    weft_plugin_explain(evidence->plugin, &view->whole, weft_case_memory(&view->part),
                        evidence->tally->first * (has_deltas ? 1 : view->m),
                        diagnosis->context.message, sizeof diagnosis->context.message / 2);
  }
  if (has_deltas) {
    describe_values(evidence);
  }
  if (evidence->tally->is_unknown[evidence->first]) {
    return;
  }
  if (has_deltas) {
    suggest_values(view);
  } else if (view->headers != NULL && weft_fits(evidence, flag_from_header, view)) {
    weft_suggest(
        evidence,
        "the empty flag follows the header; a subset of zeros is empty even if it has a body");
  }
  weft_suggest_wiring(evidence);
  if (has_deltas && opened) {
    suggest_place(view);
  }
}

void weft_diagnose_stream(const weft_evidence *evidence) {
  if (evidence->stage == WEFT_STAGE_STATUS) {
    const weft_stored_case *stored = evidence->stored;
    weft_append(&evidence->diagnosis->context,
                stored->header_bits > 0 ? "%s, m = %u, h = %u" : "%s, m = %u", stored->scheme,
                stored->subset_size, stored->header_bits);
    diagnose_status(evidence);
    return;
  }
  stream_view view = {.evidence = evidence, .m = evidence->stored->subset_size};
  diagnose_data(&view);
  weft_case_free(&view.part);
}
