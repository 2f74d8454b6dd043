// The cycle model: what a layer costs on the accelerator, without simulating it. It follows the
// driver's own commands, so its bytes are exact; docs/accelerator.md says how close its cycles are.
#ifndef WEFT_CYCLES_H
#define WEFT_CYCLES_H

#include "weft/rtl.h"

WEFT_BEGIN_DECLS

// What the model needs of one weight tensor. It serves any number of predictions, on any hardware
// and from any thread. The image must outlive it.
typedef struct {
  const weft_descriptor *stream;
  weft_memory memory;
  uint32_t raw_address;  // where the tensor would lie in an image of raw streams
  uint64_t *busy;        // a bit per non-empty subset; if depthwise, per non-zero weight, by filter
  uint32_t *restarts;    // of weft_job; NULL for a tensor that is unlikely to be sliced
} weft_profile;

// Profiles stream `index` of the image, which holds `weights` and decodes to `deltas`. Fails for
// interleaved subsets, which the accelerator does not take.
weft_status weft_profile_create(const weft_image *image, size_t index, const weft_weights *weights,
                                const int8_t *deltas, weft_profile *profile, weft_error *error);
void weft_profile_free(weft_profile *profile);

// Predicts weft_rtl_cost() for a layer whose input and output start at whole bus words. The
// hardware may have any figures that weft_geometry_of() accepts. Needs no filter table.
weft_status weft_predict_layer(const weft_hardware *hardware, const weft_memory_timing *memory,
                               const weft_conv *conv, const weft_profile *profile,
                               weft_layer_cost *cost, weft_error *error);

// Profiles each of a graph's weight tensors, decoding it with `decode`.
weft_status weft_profiles_create(const weft_graph *graph, const weft_image *image,
                                 weft_decoder decode, weft_profile **profiles, weft_error *error);
// Accepts NULL.
void weft_profiles_free(const weft_graph *graph, weft_profile *profiles);

// Sets a cost for each of the graph's layers; those without weights cost nothing.
weft_status weft_predict_graph(const weft_hardware *hardware, const weft_memory_timing *memory,
                               const weft_graph *graph, const weft_profile *profiles,
                               weft_layer_cost *costs, weft_error *error);

WEFT_END_DECLS

#endif
