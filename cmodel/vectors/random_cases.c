// weft_vectors_random(): case i depends only on the options, the seed and i.
#include "graph/memory.h"
#include "vectors/manifest.h"
#include "vectors/set_writer.h"

enum { MAX_SUBSETS = 1 << 20, MAX_SIZE = 256, MAX_CHANNELS = 1024, FAULT_ATTEMPTS = 20 };

typedef struct {
  const weft_vector_options *options;
  const weft_coverage_plan *plan;
} generator;

weft_random_cases weft_random_defaults(uint32_t count) {
  return (weft_random_cases){.count = count,
                             .streams = true,
                             .layers = true,
                             .errors = WEFT_ERRORS_ALL,
                             .slices = true,
                             .max_subsets = 300,
                             .max_size = 8,
                             .max_channels = 16,
                             .roundings = WEFT_BIT(WEFT_ROUND_DOUBLE) |
                                          WEFT_BIT(WEFT_ROUND_SINGLE) | WEFT_BIT(WEFT_ROUND_EVEN),
                             .types = WEFT_BIT(WEFT_INT8) | WEFT_BIT(WEFT_UINT8)};
}

weft_variant weft_random_variant(uint32_t schemes, uint32_t subset_sizes, uint32_t header_bits,
                                 weft_random *random) {
  weft_variant variant;
  variant.scheme = weft_random_member(random, schemes);
  variant.subset_size = weft_random_member(random, subset_sizes);
  variant.header_bits = weft_random_member(random, header_bits);
  return variant;
}

static weft_status make_stream(const generator *from, const weft_fault *fault, weft_random *random,
                               weft_case *test, weft_error *error) {
  size_t rows = 0;
  WEFT_TRY(weft_random_stream(test, from->options, &from->plan->cases, fault != NULL, random, &rows,
                              error));
  if (fault != NULL) {
    weft_plant_fault(fault, test);
  }
  return weft_case_decode(test, from->options, rows, error);
}

static uint32_t preferably(uint32_t set, uint32_t member) {
  return (set & WEFT_BIT(member)) != 0 ? WEFT_BIT(member) : set;
}

// Leaves the case empty if the fault does not take, as when a plug-in overlooks it.
static weft_status make_illegal(const generator *from, size_t index, weft_random *random,
                                weft_case *test, weft_error *error) {
  const weft_fault *fault = &from->plan->faults[index];
  const weft_case blank = *test;
  // A minimal set has one case for each fault, and most designs have these sizes.
  const bool usual = from->options->minimal;
  const uint32_t sizes = from->plan->design.subset_sizes;
  for (int attempt = 0; attempt < FAULT_ATTEMPTS; attempt++) {
    test->variant =
        weft_random_variant(fault->schemes, usual ? preferably(sizes, 8) : sizes,
                            usual ? preferably(fault->header_bits, 3) : fault->header_bits, random);
    WEFT_TRY(make_stream(from, fault, random, test, error));
    const bool own_status = from->plan->design.plugin != NULL && test->status != WEFT_STREAM_OK &&
                            test->status != WEFT_STREAM_BUS_ERROR;
    if (test->status == fault->status || own_status) {
      test->fault = index + 1;
      test->about = weft_duplicate_text(fault->about);
      return test->about != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
    }
    weft_case_free(test);
    *test = blank;
  }
  return WEFT_OK;
}

weft_status weft_random_case(const weft_vector_options *options, const weft_coverage_plan *plan,
                             size_t index, weft_case *test, weft_error *error) {
  enum { CYCLE = 8 };  // cases 0 to 4 of each eight are legal streams, 5 and 6 illegal, 7 a layer
  const generator *from = &(generator){options, plan};
  weft_random random = {from->options->seed};
  random.state = weft_random_next(&random) + index;
  random.state = weft_random_next(&random);
  snprintf(test->name, sizeof test->name, "case%05u", (unsigned)index);

  const size_t turn = index % CYCLE;
  if (plan->fault_count > 0 && (turn == 5 || turn == 6)) {
    const size_t earlier = index / CYCLE * 2 + turn - 5;
    const size_t fault =
        (size_t)((from->options->seed % plan->fault_count + earlier) % plan->fault_count);
    WEFT_TRY(make_illegal(from, fault, &random, test, error));
    if (test->fault != 0) {
      return WEFT_OK;
    }
  }
  test->variant = weft_random_variant(weft_design_schemes(&plan->design), plan->design.subset_sizes,
                                      plan->design.header_bits, &random);
  return plan->cases.layers && (turn == 7 || !plan->cases.streams)
             ? weft_random_layer(test, from->options, &plan->cases, &random, error)
             : make_stream(from, NULL, &random, test, error);
}

static weft_status make(void *context, size_t index, weft_case *test, weft_error *error) {
  const generator *from = context;
  return weft_random_case(from->options, from->plan, index, test, error);
}

static weft_status check_range(const char *what, uint32_t value, uint32_t most, weft_error *error) {
  return value >= 1 && value <= most
             ? WEFT_OK
             : WEFT_FAIL(error, WEFT_ERR_LIMIT, "%s must be from 1 to %u, not %u", what, most,
                         value);
}

static weft_status check_cases(const weft_random_cases *cases, weft_error *error) {
  const weft_random_cases all = weft_random_defaults(0);
  WEFT_TRY(check_range("the number of cases", cases->count, WEFT_MAX_CASES, error));
  WEFT_TRY(check_range("the most subsets in a stream", cases->max_subsets, MAX_SUBSETS, error));
  WEFT_TRY(check_range("the largest side of a layer", cases->max_size, MAX_SIZE, error));
  WEFT_TRY(check_range("the most channels in a layer", cases->max_channels, MAX_CHANNELS, error));
  if ((!cases->streams && !cases->layers) || cases->roundings - 1 >= all.roundings ||
      cases->types - 1 >= all.types || (unsigned)cases->errors > WEFT_ERRORS_ALL) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "the kinds, roundings, types or errors are none or unknown");
  }
  return WEFT_OK;
}

static json_t *origin_json(const weft_random_cases *cases) {
  const char *const types[] = {weft_dtype_name(WEFT_INT8), weft_dtype_name(WEFT_UINT8)};
  return json_pack("{s:s, s:i, s:b, s:b, s:s, s:b, s:i, s:i, s:i, s:o, s:o}", "kind", "random",
                   "count", (int)cases->count, "streams", cases->streams, "layers", cases->layers,
                   "errors", weft_error_level_names[cases->errors], "slices", cases->slices,
                   "max_subsets", (int)cases->max_subsets, "max_size", (int)cases->max_size,
                   "max_channels", (int)cases->max_channels, "roundings",
                   weft_json_set(cases->roundings, weft_rounding_names), "types",
                   weft_json_set(cases->types, types));
}

weft_status weft_plan_cases(const weft_random_cases *cases, const weft_vector_options *options,
                            weft_coverage_plan *plan, weft_error *error) {
  WEFT_TRY(weft_check_vector_options(options, error));
  WEFT_TRY(check_cases(cases, error));
  plan->design = options->design;
  plan->cases = *cases;
  plan->alignment = options->alignment;
  plan->fault_count = weft_list_faults(
      &options->design, cases->streams ? cases->errors : WEFT_ERRORS_NONE, plan->faults);
  return WEFT_OK;
}

weft_status weft_vectors_random(const char *folder, const weft_random_cases *cases,
                                const weft_vector_options *options, weft_set_summary *summary,
                                weft_error *error) {
  *summary = (weft_set_summary){0};
  weft_coverage_plan plan;
  WEFT_TRY(weft_plan_cases(cases, options, &plan, error));
  const weft_case_source source = {cases->count, make, &(generator){options, &plan}, &plan,
                                   origin_json(cases)};
  return weft_write_set(folder, &source, options, summary, error);
}
