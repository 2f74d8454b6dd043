// What a model's weights take under each scheme, and what they cost to fetch (docs/measuring.md).
#ifndef WEFT_MEASURE_H
#define WEFT_MEASURE_H

#include "weft/platform.h"
#include "weft/run.h"
#include "weft/source.h"
#include "weft/sparsity.h"

WEFT_BEGIN_DECLS

// A model to measure. Its tensors are those of `graph` if that has any, and otherwise the source's,
// which are read one at a time.
typedef struct {
  const weft_source *source;
  weft_quantisation quantisation;
  weft_graph graph;
  bool has_floats;       // weft quantises some of the file's weights
  bool runnable;         // the graph's scales are real ones
  weft_error no_layers;  // why the graph has no layers, if it has none
} weft_subject;

typedef struct {
  bool layers;                    // load the graph, if the file has one that weft understands
  bool resident;                  // keep the tensors in memory even if it has none
  const weft_array *calibration;  // inputs that give a float model its scales, or NULL
  size_t calibration_rows;
} weft_subject_options;

// `source` must outlive the subject. Free the subject on failure too.
weft_status weft_subject_open(const weft_source *source, const weft_quantisation *quantisation,
                              const weft_subject_options *options, weft_subject *subject,
                              weft_error *error);
void weft_subject_free(weft_subject *subject);

// What to do to the weights before they are measured.
typedef struct {
  uint32_t bits;         // integers with more are rounded to this many, with a new scale per filter
  weft_pruning pruning;  // a global threshold needs a subject whose tensors are in memory
  uint32_t offset;       // groups start this many weights into each row, and wrap round its end
} weft_recipe;

enum { WEFT_PICTURE_ROWS = 32, WEFT_PICTURE_COLUMNS = 64 };

typedef struct {
  const char *name;  // the subject's
  weft_role role;
  weft_shape shape;
  size_t rows, columns;
  uint32_t bits;
  bool narrowed;  // by the recipe
  uint64_t zeros, scale_bytes;
  uint32_t of_body_size[WEFT_SUBSET_SIZES][WEFT_BODY_SIZES];
  double signal, noise;  // sums of squares: of the reference's real weights, and of the changes
  uint8_t picture[WEFT_PICTURE_ROWS][WEFT_PICTURE_COLUMNS];  // bits in each code, at the top left
  weft_size *sizes;  // one for each coder; scales are not in them
} weft_measured;

typedef struct {
  weft_recipe recipe;
  const weft_coder *coders;
  size_t coder_count;
  bool verify;                                  // call weft_coder_verify() too
  const weft_subject *reference;                // the same model, for `signal` and `noise`; or NULL
  void (*progress)(size_t done, size_t total);  // may be NULL; called by one thread at a time
} weft_measure_options;

// It points into its subject and to its coders.
typedef struct {
  const weft_coder *coders;
  weft_measured *tensors;
  size_t coder_count, tensor_count;
  weft_graph graph;  // the subject's, after the recipe
  bool changed;      // `graph` has weights and layers of its own
} weft_measurement;

// Uses all cores, and gives the same results and errors on any number. Free the measurement on
// failure too.
weft_status weft_measure(const weft_subject *subject, const weft_measure_options *options,
                         weft_measurement *measurement, weft_error *error);
void weft_measurement_free(weft_measurement *measurement);

static inline uint64_t weft_measured_count(const weft_measured *tensor) {
  return (uint64_t)tensor->rows * tensor->columns;
}

// The share of its subsets that hold only zeros.
double weft_measured_empty(const weft_measured *tensor, uint32_t subset_size);

// The layers that use one tensor, or all layers, for one input. Divided by any batch.
typedef struct {
  double fetched_bytes;  // weight traffic
  double other_bytes;    // activations in and out, and any filter tables and commands
  double macs;           // of the dense layers
  double cycles;
  double compute_cycles, memory_cycles, decode_cycles;  // if each were the only limit
} weft_traffic;

void weft_traffic_add(weft_traffic *sum, const weft_traffic *part);

// "compute", "memory" or "decode": the one that takes longest.
const char *weft_traffic_bound(const weft_traffic *traffic);

// Whether there is traffic to give. Without layers a user's platform still takes a model of
// matrices, each of which then multiplies one vector an input.
bool weft_traffic_known(const weft_measurement *measurement, const weft_platform *platform,
                        size_t coder);

// Fills `traffic` by coder, then by platform, then by tensor, with 0 where it is not known. The
// platforms share each coder's encoding.
weft_status weft_traffic_of(const weft_measurement *measurement, const weft_platform *platforms,
                            size_t platform_count, weft_traffic *traffic, weft_error *error);

// Runs a graph on the host. `inputs` is as in weft_run. Free the outputs on failure too.
weft_status weft_outputs_create(const weft_graph *graph, const weft_array *inputs, size_t rows,
                                weft_array **outputs, weft_error *error);
void weft_outputs_free(const weft_graph *graph, weft_array *outputs);

WEFT_END_DECLS

#endif
