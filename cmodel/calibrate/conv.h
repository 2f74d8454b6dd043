// Layers with weights in float32.
#ifndef WEFT_CALIBRATE_CONV_H
#define WEFT_CALIBRATE_CONV_H

#include "weft/graph.h"

// The floats of scratch memory that the layer needs.
size_t weft_real_conv_scratch(const weft_graph *real, const weft_layer *layer);

// `weights` are in stream order.
void weft_real_conv(const weft_graph *real, const weft_layer *layer, const float *weights,
                    const float *input, float *output, float *scratch);

#endif
