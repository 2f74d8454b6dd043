// The context and causes of mismatches in accumulators and outputs.
#include "graph/memory.h"
#include "vectors/diagnose.h"
#include "vectors/expected.h"

typedef struct {
  const weft_evidence *evidence;
  weft_filter *filters;
  size_t filter_count;
  int32_t *sums;  // those of the sample
  int variant;
} datapath_view;

static const weft_filter *filter_at(const datapath_view *view, size_t i) {
  return &view->filters[(view->evidence->tally->sample_first + i) % view->filter_count];
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
  return value < low ? low : value > high ? high : value;
}

// The first three are the weft_rounding modes.
enum { FLOOR = 3, TOWARDS_ZERO, NO_CLAMP, NO_ACTIVATION, NO_ZERO_POINT, OUTPUT_BUGS };

static const char *const OUTPUT_CAUSES[OUTPUT_BUGS] = {
    [WEFT_ROUND_DOUBLE] = "rounding mode: the design rounds twice, as mode double does",
    [WEFT_ROUND_SINGLE] =
        "rounding mode: the design rounds once with ties upwards, as mode single does",
    [WEFT_ROUND_EVEN] =
        "rounding mode: the design rounds once with ties to even, as mode even does",
    [FLOOR] = "rounding mode: the design shifts without rounding",
    [TOWARDS_ZERO] = "rounding mode: the design rounds towards zero",
    [NO_CLAMP] = "outputs wrap instead of saturating",
    [NO_ACTIVATION] = "outputs are clamped to their type, not to the activation's range",
    [NO_ZERO_POINT] = "the output zero point is not added"};

static int64_t predict_output(const weft_evidence *evidence, size_t i, const void *bug) {
  const datapath_view *view = bug;
  const weft_conv *conv = &evidence->stored->conv;
  const weft_multiplier multiplier = filter_at(view, i)->multiplier;
  const int64_t product = (int64_t)view->sums[i] * multiplier.mantissa;
  const int32_t bits = 31 - multiplier.shift;
  const weft_rounding rounding =
      view->variant < FLOOR ? (weft_rounding)view->variant : conv->rounding;
  int64_t value = view->variant == FLOOR ? product >> bits
                  : view->variant == TOWARDS_ZERO
                      ? product / (INT64_C(1) << bits)
                      : weft_rescale(view->sums[i], multiplier, rounding);
  value += view->variant == NO_ZERO_POINT ? 0 : conv->out_zero_point;
  const int64_t low = evidence->stored->stages[WEFT_STAGE_OUTPUTS].type == WEFT_INT8 ? -128 : 0;
  return view->variant == NO_CLAMP        ? value
         : view->variant == NO_ACTIVATION ? clamp(value, low, low + 255)
                                          : clamp(value, conv->out_min, conv->out_max);
}

static int64_t without_bias(const weft_evidence *evidence, size_t i, const void *bug) {
  return (int64_t)evidence->expected[i] - filter_at(bug, i)->bias;
}

// The sum in `variant` bits: wrapped if that is positive, saturated if it is negative.
static int64_t narrowed(const weft_evidence *evidence, size_t i, const void *bug) {
  const datapath_view *view = bug;
  const int64_t half = INT64_C(1) << (abs(view->variant) - 1);
  const int64_t sum = (int32_t)evidence->expected[i];
  return view->variant < 0 ? clamp(sum, -half, half - 1) : ((sum + half) & (2 * half - 1)) - half;
}

// Each filter is off by as much as at its first output in the sample.
static int64_t offset_per_filter(const weft_evidence *evidence, size_t i, const void *bug) {
  const size_t first = i % ((const datapath_view *)bug)->filter_count;
  return evidence->expected[i] + (evidence->actual[first] - evidence->expected[first]);
}

static void suggest_for_sums(datapath_view *view) {
  const weft_evidence *evidence = view->evidence;
  if (weft_fits(evidence, without_bias, view)) {
    weft_suggest(evidence, "the bias is not added");
  }
  for (int bits = 31; bits >= 8; bits--) {
    for (view->variant = -bits; view->variant <= bits; view->variant += 2 * bits) {
      if (weft_fits(evidence, narrowed, view)) {
        weft_suggest(evidence, "the accumulator is too narrow, and %s",
                     view->variant < 0 ? "saturates" : "wraps");
        return;
      }
    }
  }
  if (evidence->count >= 2 * view->filter_count && weft_fits(evidence, offset_per_filter, view)) {
    weft_suggest(evidence,
                 "each filter is off by a constant: a wrong bias, or the input zero point is not "
                 "subtracted");
  }
}

static void suggest_for_outputs(datapath_view *view) {
  const weft_evidence *evidence = view->evidence;
  const weft_conv *conv = &evidence->stored->conv;
  const weft_multiplier multiplier = filter_at(view, evidence->first)->multiplier;
  weft_append(&evidence->diagnosis->context,
              "accumulator %d, mantissa %d, shift %d, rounding %s, zero point %d, range %d to %d",
              view->sums[evidence->first], multiplier.mantissa, multiplier.shift,
              weft_rounding_names[conv->rounding], conv->out_zero_point, conv->out_min,
              conv->out_max);
  for (view->variant = 0; view->variant < OUTPUT_BUGS; view->variant++) {
    if (!evidence->tally->is_unknown[evidence->first] &&
        weft_fits(evidence, predict_output, view)) {
      weft_suggest(evidence, "%s", OUTPUT_CAUSES[view->variant]);
    }
  }
}

static bool load_filters(datapath_view *view) {
  const weft_stored_stage *stage = &view->evidence->stored->stages[WEFT_STAGE_FILTERS];
  view->filter_count = stage->type == WEFT_INT32 ? stage->elements / 4 : 0;
  view->filters =
      weft_load_elements(view->evidence->stored, WEFT_STAGE_FILTERS, 0, 4 * view->filter_count);
  bool valid = view->filters != NULL && view->filter_count > 0;
  for (size_t f = 0; valid && f < view->filter_count; f++) {
    const weft_multiplier multiplier = view->filters[f].multiplier;
    valid = multiplier.mantissa >= 0 && multiplier.shift >= -31 && multiplier.shift <= 30;
  }
  return valid;
}

void weft_diagnose_datapath(const weft_evidence *evidence) {
  const weft_stored_case *stored = evidence->stored;
  datapath_view view = {.evidence = evidence};
  if (stored->has_conv && stored->stages[WEFT_STAGE_ACCUMULATORS].type == WEFT_INT32 &&
      load_filters(&view)) {
    view.sums = weft_load_elements(stored, WEFT_STAGE_ACCUMULATORS, evidence->tally->sample_first,
                                   evidence->count);
  }
  if (view.sums != NULL && evidence->stage == WEFT_STAGE_OUTPUTS) {
    suggest_for_outputs(&view);
  } else if (view.sums != NULL) {
    weft_append(&evidence->diagnosis->context, "bias %d", filter_at(&view, evidence->first)->bias);
    if (!evidence->tally->is_unknown[evidence->first]) {
      suggest_for_sums(&view);
    }
  }
  weft_suggest_wiring(evidence);
  free(view.filters);
  free(view.sums);
}
