// Writing sets of test vectors (docs/vectors.md). check.h judges dumps against them.
#ifndef WEFT_VECTORS_H
#define WEFT_VECTORS_H

#include "weft/graph.h"
#include "weft/hardware.h"
#include "weft/npy.h"
#include "weft/plugin_codec.h"
#include "weft/source.h"
#include "weft/sparsity.h"

WEFT_BEGIN_DECLS

#define WEFT_MANIFEST_VERSION 1
#define WEFT_MAX_CASES 100000
#define WEFT_MAX_WORD_BITS 8192
#define WEFT_IMAGE_ALIGNMENT 64  // of an image's address and length: the widest bus word

// A case has one array for each stage that applies to it. Files hold the names, not the values.
typedef enum {
  WEFT_STAGE_IMAGE,
  WEFT_STAGE_DESCRIPTOR,
  WEFT_STAGE_REGISTERS,
  WEFT_STAGE_UNPRUNED,
  WEFT_STAGE_MASK,
  WEFT_STAGE_HEADERS,
  WEFT_STAGE_BODIES,
  WEFT_STAGE_GROUPS,
  WEFT_STAGE_NONZERO,
  WEFT_STAGE_CLASSES,
  WEFT_STAGE_OFFSETS,
  WEFT_STAGE_DELTAS,
  WEFT_STAGE_EMPTY,
  WEFT_STAGE_STATUS,
  WEFT_STAGE_WEIGHTS,
  WEFT_STAGE_INPUT,
  WEFT_STAGE_FILTERS,
  WEFT_STAGE_JOB,
  WEFT_STAGE_LOADS,
  WEFT_STAGE_COMMANDS,
  WEFT_STAGE_ACCUMULATORS,
  WEFT_STAGE_OUTPUTS,
  WEFT_STAGE_COUNT,
} weft_stage;

typedef enum {
  WEFT_FORM_HEX,
  WEFT_FORM_BIN,
  WEFT_FORM_NPY,
  WEFT_FORM_C,
  WEFT_FORM_COE,
  WEFT_FORM_MIF,
  WEFT_FORM_COUNT,
} weft_form;

// Which illegal streams random cases include; each level adds to the one before.
typedef enum { WEFT_ERRORS_NONE, WEFT_ERRORS_FORMAT, WEFT_ERRORS_ALL } weft_error_level;

// Each is indexed by its enum and ends with NULL.
extern const char *const weft_stage_names[], *const weft_form_names[];
extern const char *const weft_error_level_names[], *const weft_rounding_names[];
extern const char *const weft_byte_order_names[];  // by `big_endian`

// Sets of stages, forms and small numbers have one bit for each member.
#define WEFT_BIT(member) (UINT32_C(1) << (member))
#define WEFT_ALL_STAGES (WEFT_BIT(WEFT_STAGE_COUNT) - 1)
// The stages that only a layer with an input has.
#define WEFT_DATAPATH_STAGES (WEFT_ALL_STAGES & ~(WEFT_BIT(WEFT_STAGE_INPUT) - 1))
// The stages whose elements are bytes in a memory or on a bus.
#define WEFT_BYTE_STAGES                                                                     \
  (WEFT_BIT(WEFT_STAGE_IMAGE) | WEFT_BIT(WEFT_STAGE_DELTAS) | WEFT_BIT(WEFT_STAGE_WEIGHTS) | \
   WEFT_BIT(WEFT_STAGE_UNPRUNED) | WEFT_BIT(WEFT_STAGE_INPUT) | WEFT_BIT(WEFT_STAGE_OUTPUTS))

// What the design under test decodes.
typedef struct {
  uint32_t schemes;           // WEFT_SCHEME_BIT set
  uint32_t subset_sizes;      // WEFT_BIT(m) for m = 4, 8, 16
  uint32_t header_bits;       // WEFT_BIT(h) for h = 3, 4
  const weft_plugin *plugin;  // unless NULL, takes the place of `schemes`
} weft_design;

typedef struct {
  weft_design design;  // for a model: one m and one h, and per tensor the smallest scheme
  uint64_t seed;

  uint32_t stages, forms;                // `bin` is added if there is neither `hex` nor `bin`
  uint32_t word_bits[WEFT_STAGE_COUNT];  // 0 for one element to a word
  bool big_endian;                       // a word's first element is its most significant

  uint32_t base;       // the address of each image, a multiple of WEFT_IMAGE_ALIGNMENT
  uint32_t alignment;  // of each region: a power of two, at most 4096
  bool stacked;        // each case lies after the one before, instead of at `base`
  bool minimal;        // keep only enough cases to hit every bin that all of them hit

  weft_hardware hardware;  // the accelerator that `job`, `loads` and `commands` are for
  weft_encoder encode;     // weft_encode, or another that gives the same bytes
  // Unless NULL, called before each case. Returning false abandons the set.
  bool (*progress)(size_t done, size_t total);
} weft_vector_options;

// Header-body with m = 8 and h = 3, seed 1, every stage as `hex`, for the `base` accelerator.
weft_vector_options weft_vector_defaults(void);

typedef struct {
  uint32_t count;
  bool streams, layers;  // the kinds of case
  weft_error_level errors;
  bool slices;  // whether a region may start in the middle of a byte
  uint32_t max_subsets;
  uint32_t max_size, max_channels;  // of a layer
  uint32_t roundings;               // WEFT_BIT(weft_rounding) set
  uint32_t types;                   // WEFT_BIT(WEFT_INT8), WEFT_BIT(WEFT_UINT8)
} weft_random_cases;

// All that there is, in small sizes.
weft_random_cases weft_random_defaults(uint32_t count);

typedef struct {
  const char *name;  // for the manifest
  // A network, which is pruned in place. Without layers, each weight tensor is a case.
  weft_graph *graph;
  // Unless NULL, the graph is empty and these tensors are the cases, read one at a time.
  const weft_source *source;
  const weft_quantisation *quantisation;  // of float weights; may be NULL without a source
  const bool *chosen;           // per layer, or per weight tensor if there are none; NULL for all
  const weft_pruning *pruning;  // may be NULL
  const weft_array *inputs;     // one per graph input, of its type and at least its size, or NULL
} weft_model_cases;

// How many layers or weight tensors `chosen` is about, and the name of one.
size_t weft_model_candidates(const weft_model_cases *cases);
const char *weft_model_candidate_name(const weft_model_cases *cases, size_t index);

typedef struct {
  char name[80];
  bool hit;
} weft_bin;

typedef struct {
  size_t cases, files;
  uint64_t bytes;
  uint32_t stages;  // those that some case has
  weft_bin *bins;   // the caller frees it
  size_t bin_count, bins_hit;
} weft_set_summary;

// Each writes a set to `folder`, whole or not at all. It replaces an empty folder or an earlier set
// with no other file in it, and refuses anything else. On failure `summary` is zeroed.
weft_status weft_vectors_random(const char *folder, const weft_random_cases *cases,
                                const weft_vector_options *options, weft_set_summary *summary,
                                weft_error *error);
weft_status weft_vectors_model(const char *folder, const weft_model_cases *cases,
                               const weft_vector_options *options, weft_set_summary *summary,
                               weft_error *error);

WEFT_END_DECLS

#endif
