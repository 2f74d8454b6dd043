// The values that each channel of an integer graph can take, whatever its inputs.
#ifndef WEFT_SHRINK_REWRITE_RANGES_H
#define WEFT_SHRINK_REWRITE_RANGES_H

#include "formats/arena.h"
#include "weft/graph.h"

// Stored elements, both included.
typedef struct {
  int32_t low, high;
} channel_range;

// Gives each tensor a range for each index along its last axis, or NULL if it is not 8-bit.
weft_status find_ranges(const weft_graph *graph, weft_arena *arena, channel_range ***ranges,
                        weft_error *error);

// What the weights for input channel `channel` of a layer with weights are multiplied by: the
// input less its zero point, or 0 in the padding.
channel_range operand_range(const weft_graph *graph, const weft_layer *layer,
                            channel_range *const *ranges, size_t channel);

#endif
