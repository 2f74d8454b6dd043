// Opening users' files by path, whatever their kind. Messages start with the path.
#ifndef WEFT_LOAD_H
#define WEFT_LOAD_H

#include "weft/graph.h"
#include "weft/npy.h"
#include "weft/quantise.h"

WEFT_BEGIN_DECLS

// Each fills an empty `graph`, and leaves it empty on failure.

// A network that can run. A float model needs calibration, and gives WEFT_ERR_ARGUMENT.
weft_status weft_load_network(const char *path, weft_graph *graph, weft_error *error);

// The same, but a float model gets placeholder scales: good for traffic and cycles, not for
// results.
weft_status weft_load_shapes(const char *path, weft_graph *graph, weft_error *error);

// The model as its file has it. If `graph->real`, it must be lowered or calibrated to run (real.h).
weft_status weft_load_model(const char *path, weft_graph *graph, weft_error *error);

// Quantises a loaded model's float weights anew, per tensor or channel, instead of by default.
weft_status weft_requantise_model(weft_graph *graph, const weft_quantisation *quantisation,
                                  weft_error *error);

// The weight tensors alone, of any file that weft/source.h opens, with floats quantised by default.
weft_status weft_load_weights(const char *path, weft_graph *graph, weft_error *error);

weft_status weft_load_array(const char *path, weft_array *array, weft_error *error);

WEFT_END_DECLS

#endif
