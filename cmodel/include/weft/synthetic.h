// Seeded layers and deltas for tests, vectors and benchmarks.
#ifndef WEFT_SYNTHETIC_H
#define WEFT_SYNTHETIC_H

#include "weft/graph.h"
#include "weft/random.h"

WEFT_BEGIN_DECLS

// An int8 layer on a square image, padded by kernel / 2, without a filter table.
weft_conv weft_square_conv(int32_t size, int32_t in_channels, int32_t out_channels, int32_t kernel,
                           int32_t stride, bool depthwise);

// A layer of any kind, type, stride, dilation, padding, zero points, clamp and rounding, without a
// filter table. Images are at most `max_size` a side, and inputs at most `max_channels` deep.
weft_conv weft_random_conv(weft_random *random, int32_t max_size, int32_t max_channels);

// Makes an empty `graph` a network of the one layer `conv`, with seeded weights and a filter table
// that spreads the outputs of a uniform input over their range. Tensor 0 is the input, tensor 1 the
// output. uint8 weights have a random zero point, int8 weights none.
weft_status weft_synthetic_graph(const weft_conv *conv, weft_random *random, weft_graph *graph,
                                 weft_error *error);

// Gives the filter any multiplier, and a bias that is mostly near a rounding tie. With weights of 0
// the sum is the bias, so this drives the requantiser directly.
void weft_random_rounding(weft_random *random, weft_filter *filter);

// Deltas whose subsets take every body size, in runs and at random, with scattered zeros.
void weft_random_deltas(weft_random *random, int8_t *deltas, size_t positions, size_t subset_size);

// A seeded input. Floats lie in [0, 1), where most models' inputs do; any byte is a valid quantised
// input.
void weft_random_tensor(weft_random *random, const weft_tensor *tensor, void *buffer);

WEFT_END_DECLS

#endif
