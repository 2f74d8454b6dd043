#include "weft/engine.h"

void weft_golden_operator(const weft_graph *graph, const weft_layer *layer, void *const *tensors) {
  (void)graph;
  (void)layer;
  (void)tensors;
}
