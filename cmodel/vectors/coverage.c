// Each bin is written once, in a walk that either names the bins or marks those that a case hits.
#include "vectors/coverage.h"

#include <stdarg.h>
#include <stdio.h>

#include "encoder/scheme.h"
#include "graph/memory.h"

enum { SIZES = 9, TAILS = 4, LONG_SUBSETS = 128 };

typedef struct {
  const weft_coverage_plan *plan;
  const weft_case *test;
  weft_bin *bins;
  uint64_t *hits;
  size_t count;
  char prefix[48];
  bool active;  // whether the case is of the kind that the prefix names
} walk;

WEFT_PRINTF(3) static void bin(walk *at, bool hit, const char *format, ...) {
  if (at->hits != NULL && at->active && hit) {
    at->hits[at->count / 64] |= UINT64_C(1) << at->count % 64;
  }
  if (at->bins != NULL) {
    char *name = at->bins[at->count].name;
    const size_t length = (size_t)snprintf(name, sizeof at->bins->name, "%s/", at->prefix);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name + length, sizeof at->bins->name - length, format, arguments);
    va_end(arguments);
  }
  at->count++;
}

static bool holds(const weft_case *test, weft_stage stage, int byte) {
  const size_t count = weft_stage_elements(test, stage);
  return count > 0 && memchr(weft_stage_values(test, stage), byte, count) != NULL;
}

static void cover_regions(walk *at, unsigned scheme) {
  const weft_descriptor *descriptor = &at->test->descriptor;
  const weft_region *regions = descriptor->regions;
  const uint64_t end =
      (uint64_t)at->test->address + weft_stage_elements(at->test, WEFT_STAGE_IMAGE);
  bool unaligned = false;
  bool at_the_end = false;
  for (unsigned r = 0; r < descriptor->region_count; r++) {
    unaligned |= regions[r].bytes > 0 && regions[r].address % 4 != 0;
    at_the_end |= regions[r].bytes > 0 && (uint64_t)regions[r].address + regions[r].bytes == end;
  }
  const bool own_format = scheme == WEFT_SCHEME_PLUGIN;
  for (unsigned r = 0; r < weft_scheme_regions(scheme); r++) {
    const bool used = r < descriptor->region_count && regions[r].bytes > 0;
    bin(at, used && regions[r].address % WEFT_PAGE_BYTES + regions[r].bytes > WEFT_PAGE_BYTES,
        "region-%u-crosses-4k", r);
    const bool may_be_sliced = scheme == WEFT_SCHEME_HEADER_BODY && r == 1
                                   ? (at->plan->design.subset_sizes & WEFT_BIT(4)) != 0
                                   : scheme != WEFT_SCHEME_RAW && !own_format;
    if (at->plan->cases.slices && may_be_sliced) {
      bin(at, used && regions[r].first_bit > 0, "region-%u-first-bit", r);
    }
  }
  if (at->plan->alignment < 4) {
    bin(at, unaligned, "unaligned");
  }
  bin(at, at_the_end, "ends-with-memory");
  if (weft_scheme_regions(scheme) > 1) {
    const bool two = descriptor->region_count > 1 && regions[0].bytes > 0 && regions[1].bytes > 0;
    bin(at, two && regions[1].address < regions[0].address, "regions-backwards");
    bin(at, two && regions[1].address == regions[0].address, "regions-overlap");
    bin(at, descriptor->region_count > 1 && regions[descriptor->region_count - 1].bytes == 0,
        "region-of-length-0");
  }
}

static void cover_shape(walk *at) {
  const weft_case *test = at->test;
  const uint32_t subsets = test->descriptor.subsets;
  const uint32_t most = at->plan->cases.max_subsets;
  bin(at, subsets == 1, "one-subset");
  if (most >= LONG_SUBSETS) {
    bin(at, subsets >= LONG_SUBSETS, "long");
  }
  for (uint32_t tail = 0; tail < TAILS && TAILS + tail <= most; tail++) {
    bin(at, subsets >= TAILS && subsets % TAILS == tail, "tail-%u", tail);
  }
  const bool several = subsets >= (most < TAILS ? most : TAILS);
  bin(at, several && !holds(test, WEFT_STAGE_EMPTY, 0), "all-empty");
  bin(at, several && !holds(test, WEFT_STAGE_EMPTY, 1), "none-empty");
}

typedef struct {
  bool size[SIZES], transition[SIZES][SIZES];
  bool oversized, zeros_with_body;
} size_survey;

static size_survey survey_sizes(const weft_case *test) {
  size_survey seen = {0};
  const uint8_t *headers = weft_stage_values(test, WEFT_STAGE_HEADERS);
  const int8_t *deltas = weft_stage_values(test, WEFT_STAGE_DELTAS);
  const size_t m = test->variant.subset_size;
  unsigned before = 0;
  for (size_t s = 0; s < weft_stage_elements(test, WEFT_STAGE_HEADERS); s++) {
    const unsigned size = weft_body_size(&test->descriptor, headers[s]);
    unsigned codes = 0;
    for (size_t i = 0; i < m; i++) {
      codes |= weft_code_of_delta(deltas[s * m + i]);
    }
    seen.size[size] = true;
    seen.transition[before][size] |= s > 0;
    seen.oversized |= codes > 0 && size >= 2 && codes >> (size - 2) == 0;
    seen.zeros_with_body |= codes == 0 && size > 0;
    before = size;
  }
  return seen;
}

static void cover_sizes(walk *at, uint32_t header_bits) {
  const size_survey seen = at->active ? survey_sizes(at->test) : (size_survey){0};
  bool smaller = false;
  for (unsigned size = 0; size < SIZES; size++) {
    bin(at, seen.size[size], "size-%u", size);
    smaller |= seen.size[size] && size < SIZES - 1;
    for (unsigned next = 0; next < SIZES && at->plan->cases.max_subsets > 1; next++) {
      bin(at, seen.transition[size][next], "size-%u-then-%u", size, next);
    }
  }
  bin(at,
      !smaller && at->test->descriptor.subsets >= weft_min_size(TAILS, at->plan->cases.max_subsets),
      "all-size-8");
  bin(at, seen.oversized, "oversized-body");
  bin(at, seen.zeros_with_body, "zeros-with-body");
  // The header that equals the omitted size is the first whose size differs from it.
  for (unsigned omitted = 1; omitted <= 7 && header_bits == 3; omitted++) {
    bin(at,
        weft_omitted_size(&at->test->descriptor) == omitted && seen.size[omitted + 1] &&
            seen.size[omitted - 1],
        "omitted-%u", omitted);
  }
}

static weft_class_format class_format(const walk *at) {
  return at->active ? weft_class_format_of(&at->test->descriptor) : (weft_class_format){0};
}

static void cover_groups(walk *at, uint32_t subset_size) {
  const weft_class_format format = class_format(at);
  const weft_case *test = at->test;
  const bool mixed = holds(test, WEFT_STAGE_GROUPS, 0) && holds(test, WEFT_STAGE_GROUPS, 1);
  bin(at, format.group_log2 == 0, "no-groups");
  for (unsigned g = 3; g <= 5; g++) {
    bin(at, format.group_log2 == g && mixed, "groups-of-%u", 1U << g);
  }
  const size_t groups = weft_stage_elements(test, WEFT_STAGE_GROUPS);
  const uint8_t *bits = weft_stage_values(test, WEFT_STAGE_GROUPS);
  bin(at,
      groups > 0 && bits[groups - 1] &&
          test->descriptor.subsets * subset_size < groups << format.group_log2,
      "last-group-cut-short");
}

static void cover_classes(walk *at) {
  const weft_class_format format = class_format(at);
  const weft_case *test = at->test;
  const uint8_t *classes = weft_stage_values(test, WEFT_STAGE_CLASSES);
  const uint8_t *offsets = weft_stage_values(test, WEFT_STAGE_OFFSETS);
  const size_t coded = at->active ? weft_stage_elements(test, WEFT_STAGE_OFFSETS) : 0;
  bool width[WEFT_MAX_CLASS_WIDTH + 1] = {0};
  bool used[WEFT_MAX_CLASSES] = {0};
  bool wraps = false;
  bool zero = false;
  for (size_t i = 0; i < coded; i++) {
    const unsigned k = classes != NULL ? classes[i] : 0;
    width[format.widths[k]] = used[k] = true;
    wraps |= format.bases[k] + offsets[i] > 255;
    zero |= (format.bases[k] + offsets[i]) % 256 == 0;
  }
  for (unsigned c = 0; c <= WEFT_MAX_CLASS_BITS; c++) {
    const bool all_used = format.class_bits == c && memchr(used, 0, 1U << c) == NULL;
    bin(at, all_used && !format.masked, "c%u", c);
    bin(at, all_used && holds(test, WEFT_STAGE_NONZERO, 0), "c%u-with-mask", c);
  }
  for (unsigned w = 0; w <= WEFT_MAX_CLASS_WIDTH; w++) {
    bin(at, width[w], "width-%u", w);
  }
  bin(at, wraps, "code-wraps");
  bin(at, zero && format.masked, "zero-despite-mask");
}

static void cover_variant(walk *at, weft_variant variant) {
  const weft_case *test = at->test;
  const bool has_headers = variant.scheme == WEFT_SCHEME_HEADER_BODY;
  const bool of_scheme = at->active;
  const size_t length = strlen(at->prefix);
  at->active = of_scheme && test->variant.subset_size == variant.subset_size &&
               (!has_headers || test->variant.header_bits == variant.header_bits);
  if (at->bins != NULL) {
    snprintf(at->prefix + length, sizeof at->prefix - length, "/m%u%s", variant.subset_size,
             !has_headers               ? ""
             : variant.header_bits == 3 ? "h3"
                                        : "h4");
  }
  bin(at, at->active && holds(test, WEFT_STAGE_DELTAS, 0x80), "minus-128");
  bin(at, at->active && holds(test, WEFT_STAGE_DELTAS, 0x7f), "plus-127");
  bin(at, at->active && holds(test, WEFT_STAGE_EMPTY, 0) && holds(test, WEFT_STAGE_EMPTY, 1),
      "some-empty");
  if (has_headers) {
    cover_sizes(at, variant.header_bits);
  } else if (variant.scheme == WEFT_SCHEME_CLASS_OFFSET) {
    cover_groups(at, variant.subset_size);
  }
  at->prefix[length] = '\0';
  at->active = of_scheme;
}

static void cover_scheme(walk *at, unsigned scheme) {
  const weft_design *design = &at->plan->design;
  const weft_case *test = at->test;
  snprintf(at->prefix, sizeof at->prefix, "%s", weft_design_scheme_name(design, scheme));
  at->active = weft_stage_elements(test, WEFT_STAGE_DELTAS) > 0 && test->variant.scheme == scheme;
  cover_shape(at);
  cover_regions(at, scheme);
  if (scheme == WEFT_SCHEME_CLASS_OFFSET) {
    cover_classes(at);
  }
  for (uint32_t sizes = design->subset_sizes; sizes != 0; sizes &= sizes - 1) {
    uint32_t bits = scheme == WEFT_SCHEME_HEADER_BODY ? design->header_bits : 1;
    for (; bits != 0; bits &= bits - 1) {
      cover_variant(at, (weft_variant){scheme, (uint32_t)__builtin_ctz(sizes),
                                       (uint32_t)__builtin_ctz(bits)});
    }
  }
}

typedef struct {
  bool largest, smallest, below, above, gain;
  bool tie[2];      // by whether the product is negative
  bool differs[3];  // by the other rounding mode
} output_survey;

// Only an output inside the clamp shows how it was rounded.
static void survey_rounding(const weft_conv *conv, int32_t f, int32_t sum, int32_t output,
                            output_survey *seen) {
  const weft_multiplier multiplier = conv->filters[f].multiplier;
  const uint64_t half = UINT64_C(1) << (30 - multiplier.shift);
  seen->tie[sum < 0] |= ((uint64_t)((int64_t)sum * multiplier.mantissa) & (2 * half - 1)) == half;
  seen->gain |= multiplier.shift > 0;
  for (unsigned mode = 0; mode < 3; mode++) {
    if (mode != conv->rounding && !seen->differs[mode]) {
      seen->differs[mode] =
          weft_rescale(sum, multiplier, (weft_rounding)mode) + conv->out_zero_point != output;
    }
  }
}

static output_survey survey_outputs(const weft_case *test) {
  output_survey seen = {0};
  const weft_conv *conv = &test->conv;
  const int32_t *sums = weft_stage_values(test, WEFT_STAGE_ACCUMULATORS);
  const uint8_t *outputs = weft_stage_values(test, WEFT_STAGE_OUTPUTS);
  const size_t count = weft_stage_elements(test, WEFT_STAGE_OUTPUTS);
  for (size_t i = 0; i < count;) {
    for (int32_t f = 0; f < conv->out_channels; f++, i++) {
      const int32_t output = conv->activation_type == WEFT_INT8 ? (int8_t)outputs[i] : outputs[i];
      seen.largest |= sums[i] == INT32_MAX;
      seen.smallest |= sums[i] == INT32_MIN;
      if (output > conv->out_min && output < conv->out_max) {
        survey_rounding(conv, f, sums[i], output, &seen);
      } else if (!(output == conv->out_min ? seen.below : seen.above)) {
        const int64_t free = weft_rescale(sums[i], conv->filters[f].multiplier, conv->rounding) +
                             conv->out_zero_point;
        seen.below |= free < conv->out_min;
        seen.above |= free > conv->out_max;
      }
    }
  }
  return seen;
}

static void cover_arithmetic(walk *at) {
  const weft_conv *conv = &at->test->conv;
  const output_survey seen = at->active ? survey_outputs(at->test) : (output_survey){0};
  const int32_t low = conv->activation_type == WEFT_INT8 ? -128 : 0;
  bin(at, seen.largest, "accumulator-max");
  bin(at, seen.smallest, "accumulator-min");
  bin(at, seen.below && conv->out_min == low, "saturates-low");
  bin(at, seen.above && conv->out_max == low + 255, "saturates-high");
  bin(at, seen.below && conv->out_min > low, "activation-low");
  bin(at, seen.above && conv->out_max < low + 255, "activation-high");
  bin(at, seen.gain, "left-shift");
  for (unsigned mode = 0; mode < 3; mode++) {
    if ((at->plan->cases.roundings & WEFT_BIT(mode)) == 0) {
      continue;
    }
    const char *name = weft_rounding_names[mode];
    bin(at, conv->rounding == mode && seen.tie[0], "%s-positive-tie", name);
    bin(at, conv->rounding == mode && seen.tie[1], "%s-negative-tie", name);
    for (unsigned other = 0; other < 3; other++) {
      if (other != mode) {
        bin(at, conv->rounding == mode && seen.differs[other], "%s-unlike-%s", name,
            weft_rounding_names[other]);
      }
    }
  }
}

// Whether a uint8 weight is further from its zero point than an int8 delta can say.
static bool some_weight_wraps(const weft_case *test) {
  const uint8_t *weights = weft_stage_values(test, WEFT_STAGE_WEIGHTS);
  bool wraps = false;
  for (size_t i = 0; i < weft_stage_elements(test, WEFT_STAGE_WEIGHTS); i++) {
    const int32_t operand = weights[i] - test->conv.filters[0].zero_point;
    wraps |= operand != (int8_t)operand;
  }
  return wraps;
}

static void cover_layer(walk *at) {
  const weft_case *test = at->test;
  const weft_conv *conv = &test->conv;
  snprintf(at->prefix, sizeof at->prefix, "layer");
  at->active = test->has_conv;
  const int32_t taps = conv->y.kernel * conv->x.kernel;
  const int32_t row = conv->depthwise ? conv->out_channels : taps * conv->in_channels;
  bin(at, !conv->depthwise && taps > 1, "convolution");
  bin(at, !conv->depthwise && taps == 1, "pointwise");
  bin(at, conv->depthwise, "depthwise");
  bin(at, conv->depthwise && conv->out_channels > conv->in_channels, "depth-multiplier");
  bin(at, conv->x.stride > 1 && conv->x.output > 1, "stride");
  bin(at, conv->x.dilation > 1 && conv->x.kernel > 1, "dilation");
  bin(at, conv->x.pad > 0 && conv->y.pad > 0, "padding");
  bin(at, conv->batch > 1, "batch");
  bin(at, at->active && row % (int32_t)test->variant.subset_size != 0, "ragged-rows");
  bin(at, holds(test, WEFT_STAGE_MASK, 0), "pruned");
  if ((at->plan->cases.types & WEFT_BIT(WEFT_INT8)) != 0) {
    bin(at, conv->activation_type == WEFT_INT8, "int8");
    bin(at, conv->weight_type == WEFT_INT8 && holds(test, WEFT_STAGE_WEIGHTS, 0x80),
        "weight-minus-128");
  }
  if ((at->plan->cases.types & WEFT_BIT(WEFT_UINT8)) != 0) {
    bin(at, conv->activation_type == WEFT_UINT8, "uint8");
    bin(at, conv->weight_type == WEFT_UINT8 && some_weight_wraps(test), "weight-wraps");
  }
  cover_arithmetic(at);
}

static size_t walk_bins(walk at) {
  const weft_coverage_plan *plan = at.plan;
  uint32_t schemes = plan->cases.streams ? weft_design_schemes(&plan->design) : 0;
  for (; schemes != 0; schemes &= schemes - 1) {
    cover_scheme(&at, (unsigned)__builtin_ctz(schemes));
  }
  snprintf(at.prefix, sizeof at.prefix, "error");
  at.active = true;
  for (size_t i = 0; i < plan->fault_count; i++) {
    bin(&at, at.test->fault == i + 1, "%s", plan->faults[i].name);
  }
  if (plan->cases.layers) {
    cover_layer(&at);
  }
  return at.count;
}

size_t weft_name_bins(const weft_coverage_plan *plan, weft_bin *bins) {
  static const weft_case NONE;
  return walk_bins((walk){.plan = plan, .test = &NONE, .bins = bins});
}

// NOLINTNEXTLINE(readability-non-const-parameter): the walk writes through it
void weft_hit_bins(const weft_coverage_plan *plan, const weft_case *test, uint64_t *hits) {
  walk_bins((walk){.plan = plan, .test = test, .hits = hits});
}
