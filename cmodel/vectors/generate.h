// Random cases: legal streams, the faults that make them illegal, and layers.
#ifndef WEFT_VECTORS_GENERATE_H
#define WEFT_VECTORS_GENERATE_H

#include "vectors/case.h"

// The design's schemes as a set; with a plug-in, WEFT_SCHEME_PLUGIN alone.
static inline uint32_t weft_design_schemes(const weft_design *design) {
  return design->plugin != NULL ? WEFT_BIT(WEFT_SCHEME_PLUGIN) : design->schemes;
}

static inline const char *weft_design_scheme_name(const weft_design *design, unsigned scheme) {
  return scheme == WEFT_SCHEME_PLUGIN ? design->plugin->name : weft_scheme_name(scheme);
}

// The most regions that a stream of the scheme has; for a plug-in, the one that it is sure to have.
static inline unsigned weft_scheme_regions(unsigned scheme) {
  return scheme == WEFT_SCHEME_CLASS_OFFSET ? WEFT_STREAM_LAYERS
                                            : 1 + (scheme == WEFT_SCHEME_HEADER_BODY);
}

// One member of a set that is not empty.
uint32_t weft_random_member(weft_random *random, uint32_t set);

// One member of each set.
weft_variant weft_random_variant(uint32_t schemes, uint32_t subset_sizes, uint32_t header_bits,
                                 weft_random *random);

// Overwrites one header in the bytes of a header-body stream's region 0.
void weft_set_header(const weft_descriptor *descriptor, uint8_t *region, uint32_t subset,
                     uint32_t header);

// Places a legal stream of `test->variant`, and says how many rows its deltas have. A `plain` one
// is short and has every region that its scheme can have, ready for a fault.
weft_status weft_random_stream(weft_case *test, const weft_vector_options *options,
                               const weft_random_cases *cases, bool plain, weft_random *random,
                               size_t *rows, weft_error *error);

typedef enum {
  WEFT_STYLE_TYPICAL,
  WEFT_STYLE_PRUNED,
  WEFT_STYLE_TIES,
  WEFT_STYLE_GAIN,
  WEFT_STYLE_WRAPPING,
  WEFT_STYLE_EXTREME,
  WEFT_STYLE_COUNT,
} weft_layer_style;

// Fills `input`, and pushes the layer of a weft_synthetic_graph() into a corner of the datapath.
// Pruning is left to the caller.
weft_status weft_style_layer(weft_graph *graph, weft_layer_style style, weft_random *random,
                             uint8_t *input, weft_error *error);

// Makes a whole case of `test->variant`.
weft_status weft_random_layer(weft_case *test, const weft_vector_options *options,
                              const weft_random_cases *cases, weft_random *random,
                              weft_error *error);

typedef struct weft_fault_kind weft_fault_kind;

typedef struct {
  const weft_fault_kind *kind;
  uint32_t schemes, header_bits;  // the sets that it can be planted in
  unsigned region;
  weft_stream_status status;  // what it causes; a plug-in may report any error instead
  char name[64];              // its coverage bin
  char about[160];
} weft_fault;

enum { WEFT_MAX_FAULTS = 128 };

// Lists the faults that the design must report, and returns how many there are.
size_t weft_list_faults(const weft_design *design, weft_error_level level, weft_fault *faults);

// Damages a plain stream. By chance it may then end in another status than the fault's.
void weft_plant_fault(const weft_fault *fault, weft_case *test);

#endif
