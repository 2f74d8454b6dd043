// The interface between the network walker and the golden, host and RTL engines.
#ifndef WEFT_ENGINE_H
#define WEFT_ENGINE_H

#include "weft/graph.h"
#include "weft/image.h"

WEFT_BEGIN_DECLS

// An engine is made for one graph and its memory image, which must outlive it. It takes the weights
// from the image, never from `weft_weights.values`.
typedef struct weft_engine weft_engine;
struct weft_engine {
  const char *name;
  // Computes one layer. `tensors` holds a buffer for each of the graph's tensors.
  weft_status (*run_layer)(weft_engine *engine, size_t layer, void *const *tensors,
                           weft_error *error);
  void (*destroy)(weft_engine *engine);
};

// Accepts NULL.
void weft_engine_free(weft_engine *engine);

// Plain scalar C: the golden decoder, then the golden datapath.
weft_status weft_golden_create(const weft_graph *graph, const weft_image *image,
                               weft_engine **engine, weft_error *error);

// Computes a layer without weights. Other engines call it where they have no kernel of their own.
void weft_golden_operator(const weft_graph *graph, const weft_layer *layer, void *const *tensors);

// Allocates a buffer for each tensor, aligned to 64 bytes; a constant's is the graph's own.
weft_status weft_tensors_create(const weft_graph *graph, void ***tensors, weft_error *error);
void weft_tensors_free(void **tensors);

// Runs every layer in order. The caller has filled the graph's inputs; every tensor keeps its
// value.
weft_status weft_walk(const weft_graph *graph, weft_engine *engine, void *const *tensors,
                      weft_error *error);

WEFT_END_DECLS

#endif
