// Functional bins for the shapes of layers, which the RTL never sees (docs/coverage.md). Each is
// crossed with the kind of layer and the scheme of its weights.
#ifndef WEFT_SIM_REGRESS_LAYER_BINS_H
#define WEFT_SIM_REGRESS_LAYER_BINS_H

#include "regress/regress.h"

WEFT_BEGIN_DECLS

enum { WEFT_LAYER_SHAPES = 26, WEFT_LAYER_BINS = 2 * WEFT_SCHEME_COUNT * WEFT_LAYER_SHAPES };

typedef struct {
  uint64_t hits[WEFT_LAYER_BINS];
} weft_layer_bins;

// Counts each job that ends well.
weft_regress_observer weft_layer_bins_observer(weft_layer_bins *bins);

// "layer.depthwise.raw.Strided", for example.
weft_regress_text weft_layer_bin_name(size_t bin);

WEFT_END_DECLS

#endif
