// Training examples: varied inputs, and the gradient of the loss on them.
#ifndef WEFT_SHRINK_TUNE_EXAMPLES_H
#define WEFT_SHRINK_TUNE_EXAMPLES_H

#include "shrink/tune/backward.h"
#include "weft/random.h"

// Fills the graph's inputs with a blend of two rows, each shifted and perhaps mirrored if it is an
// image. Only a teacher can say what the outputs should then be.
void weft_load_blend(const weft_graph *graph, const weft_samples *samples, size_t row, size_t other,
                     weft_random *random, void *const *tensors);

// Floats in all the judged tensors together.
size_t weft_judged_elements(const weft_graph *graph);

// Writes the real values of the judged tensors, one after the other.
void weft_judged_values(const weft_graph *graph, void *const *tensors, float *values);

// Sets the gradients of the judged tensors. `wanted` is NULL or has the teacher's
// weft_judged_values(), which this overwrites. `labels` is NULL or has the classes of the first
// output, of which `row` picks some. `scratch` has room for as many floats as `wanted`.
void weft_seed_loss(const weft_backward *pass, float *wanted, const weft_array *labels, size_t row,
                    float *scratch);

#endif
