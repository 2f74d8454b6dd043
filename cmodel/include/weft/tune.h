// Gradients and fine-tuning of integer graphs (library weft_tune, docs/fine-tuning.md).
//
// The forward pass is the host engine's, so the network that trains is bit for bit the one that
// will run. Gradients pass straight through its roundings, and stop at its clamps. A layer between
// the weights and the outputs that has no gradient here gives WEFT_ERR_UNSUPPORTED.
#ifndef WEFT_TUNE_H
#define WEFT_TUNE_H

#include "weft/change.h"
#include "weft/sparsity.h"

WEFT_BEGIN_DECLS

// For each layer l whose curvature[l] is not NULL, adds to that filters x filters matrix the sum,
// over the rows and the layer's pixels, of g * g^T. g is the gradient at the layer's real output,
// before its clamp, of a random projection of the judged tensors: weighted as a softmax at
// temperature 2 weighs them if `classifier`, and otherwise evenly. Unless NULL, coherent[l]
// gains each row's squared length of g summed over the pixels.
weft_status weft_filter_curvature(const weft_graph *graph, const weft_samples *samples,
                                  bool classifier, uint64_t seed, float **curvature,
                                  double *coherent, weft_error *error);

typedef struct {
  uint32_t epochs, batch;
  double rate;  // the largest step, as a fraction of a layer's typical weight
  uint64_t seed;
  uint32_t threads;  // the result is the same at any count

  // Unless 0, groups are pruned little by little during the first half of the run, until this
  // fraction of the weights is in pruned groups, or with `by_macs` of the multiplications. The
  // gradients decide which groups, and so how much each layer loses.
  double sparsity;
  weft_group group;
  bool by_macs;

  // Unless NULL, the state goes to this file after every epoch, and a run with the same arguments
  // resumes from it. The file of any other run is an error. It is removed at the end.
  const char *checkpoint;
  void (*progress)(size_t done, size_t total);  // may be NULL
} weft_tuning;

// 10 epochs in batches of 32, at a rate that suits a trained network; one thread; groups of 8.
weft_tuning weft_tuning_default(void);

// Trains the weights and biases of the student's changeable layers. Scales stay, each tensor's
// weights stay within the range that they had, and what `masks` (which may be NULL) excludes stays
// 0, as do subsets of 8 that are empty.
//
// The student learns the teacher's outputs, on inputs that are also mixed and shifted, and the
// labels if there are any. `teacher` may be NULL if there are. On failure the student is valid but
// part-trained.
weft_status weft_tune(const weft_graph *teacher, weft_graph *student, uint8_t *const *masks,
                      const weft_samples *samples, const weft_tuning *tuning, weft_error *error);

WEFT_END_DECLS

#endif
