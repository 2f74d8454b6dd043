// Real graphs: networks as their files describe them, and their way to the integer engines.
//
// A real graph is a weft_graph whose layers may compute on float32 tensors (weft_real). Scales that
// the file fixes appear as quantise and dequantise layers. Its weights are integers already, made
// by weft_quantise() where the file has floats. docs/float-models.md describes what lowering does.
#ifndef WEFT_REAL_H
#define WEFT_REAL_H

#include "weft/engine.h"
#include "weft/npy.h"

WEFT_BEGIN_DECLS

// Folds scalings and offsets per channel, such as batch norm, and ReLUs into the layers before
// them. The readers have done this.
weft_status weft_fuse(weft_graph *real, weft_error *error);

// Fills an empty `graph` that any engine runs, and leaves it empty on failure. Its inputs and
// outputs have the real graph's types and shapes, and its layers and weights the real ones' names.
// Group g of a grouped convolution has weights of its own, called "NAME#g".
//
// `ranges` has the values to cover for each real tensor. If it is NULL, the file must give every
// scale; otherwise the status is WEFT_ERR_ARGUMENT.
weft_status weft_lower(const weft_graph *real, const weft_clamp *ranges, weft_graph *graph,
                       weft_error *error);

// The same with placeholder ranges: right in its shapes and weights, but not in its results.
weft_status weft_lower_shapes(const weft_graph *real, weft_graph *graph, weft_error *error);

// The rest is in the library weft_calibrate, which needs OpenBLAS.

// An engine that computes a real graph in float32. It needs no image.
weft_status weft_real_create(const weft_graph *real, weft_engine **engine, weft_error *error);

// Runs the real graph on `rows` rows of `inputs`, an array for each of its inputs that
// weft_count_rows() accepts, and lowers it for the values seen. `progress` may be NULL.
weft_status weft_calibrate(const weft_graph *real, const weft_array *inputs, size_t rows,
                           void (*progress)(size_t done, size_t total), weft_graph *graph,
                           weft_error *error);

WEFT_END_DECLS

#endif
