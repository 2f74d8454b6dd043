#include "weft/change.h"

#include <math.h>

#include "graph/memory.h"

// Leaves room in the accumulator for the products.
static const double MAX_BIAS = 0x1p30;

static weft_status copy_weights(const weft_weights *from, weft_graph *copy, weft_error *error) {
  weft_weights to;
  WEFT_TRY(weft_weights_init(&to, from->name, from->type, &from->shape, from->depthwise, error));
  const size_t filters = weft_weights_filters(from);
  to.bits = from->bits;
  memcpy(to.values, from->values, weft_weights_count(from));
  memcpy(to.scales, from->scales, filters * sizeof *to.scales);
  memcpy(to.zero_points, from->zero_points, filters * sizeof *to.zero_points);
  return weft_graph_add_weights(copy, &to, error);
}

static weft_status copy_parts(const weft_graph *graph, weft_graph *copy, weft_error *error) {
  *copy = (weft_graph){.real = graph->real, .rounding = graph->rounding};
  for (size_t i = 0; i < graph->tensor_count; i++) {
    WEFT_TRY(weft_graph_add_tensor(copy, &graph->tensors[i], error));
  }
  for (size_t i = 0; i < graph->weights_count; i++) {
    WEFT_TRY(copy_weights(&graph->weights[i], copy, error));
  }
  for (size_t i = 0; i < graph->layer_count; i++) {
    WEFT_TRY(weft_graph_add_layer(copy, &graph->layers[i], error));
  }
  for (size_t i = 0; i < graph->input_count; i++) {
    WEFT_TRY(weft_graph_add_input(copy, graph->inputs[i], error));
  }
  for (size_t i = 0; i < graph->output_count; i++) {
    WEFT_TRY(weft_graph_add_output(copy, graph->outputs[i], error));
  }
  return WEFT_OK;
}

weft_status weft_graph_copy(const weft_graph *graph, weft_graph *copy, weft_error *error) {
  const weft_status status = copy_parts(graph, copy, error);
  if (status != WEFT_OK) {
    weft_graph_free(copy);
  }
  return status;
}

double weft_graph_macs(const weft_graph *graph) {
  double macs = 0;
  for (size_t l = 0; l < graph->layer_count; l++) {
    if (weft_layer_has_filters(&graph->layers[l])) {
      macs += (double)weft_conv_macs(&graph->layers[l].conv);
    }
  }
  return macs;
}

bool weft_layer_is_changeable(const weft_graph *graph, size_t layer) {
  const weft_layer *own = &graph->layers[layer];
  size_t users = 0;
  for (size_t i = 0; weft_layer_has_weights(own) && i < graph->layer_count; i++) {
    users += weft_layer_has_filters(&graph->layers[i]) && graph->layers[i].weights == own->weights;
  }
  return users == 1;
}

bool weft_weights_share_scale(const weft_weights *weights) {
  return !weft_words_vary(weights->scales, weft_weights_filters(weights));
}

double weft_filter_bias(const weft_graph *graph, size_t layer, size_t filter) {
  const weft_layer *own = &graph->layers[layer];
  return (double)own->conv.filters[filter].bias * graph->tensors[own->inputs[0]].scale *
         graph->weights[own->weights].scales[filter];
}

void weft_set_filter(weft_graph *graph, size_t layer, size_t filter, float scale, double bias) {
  const weft_layer *own = &graph->layers[layer];
  weft_weights *weights = &graph->weights[own->weights];
  const double product = (double)graph->tensors[own->inputs[0]].scale * scale;
  const double ratio = fmin(product / graph->tensors[own->output].scale, 0x1p29);
  weights->scales[filter] = scale;
  own->conv.filters[filter] = (weft_filter){
      .bias = (int32_t)rint(fmin(fmax(bias / product, -MAX_BIAS), MAX_BIAS)),
      .multiplier =
          weft_multiplier_from(own->conv.rounding == WEFT_ROUND_EVEN ? (float)ratio : ratio),
      .zero_point = weights->zero_points[filter]};
}

size_t weft_judged_tensor(const weft_graph *graph, size_t output, bool *before_softmax) {
  size_t tensor = graph->outputs[output];
  *before_softmax = false;
  for (size_t i = graph->layer_count; i-- > 0;) {
    const weft_layer *layer = &graph->layers[i];
    if (layer->output != tensor) {
      continue;
    }
    const bool softmax = layer->op == WEFT_OP_SOFTMAX || layer->op == WEFT_OP_LOG_SOFTMAX ||
                         layer->op == WEFT_OP_ARG_MAX;
    const bool converts = layer->op == WEFT_OP_DEQUANTISE || layer->op == WEFT_OP_REQUANTISE;
    // The softmax's axis must stay the last.
    const bool reshapes = layer->op == WEFT_OP_RESHAPE && !*before_softmax;
    if (!softmax && !converts && !reshapes) {
      break;
    }
    *before_softmax |= softmax;
    tensor = layer->inputs[0];
  }
  return tensor;
}

void weft_masks_free(uint8_t **masks, size_t count) {
  for (size_t i = 0; masks != NULL && i < count; i++) {
    free(masks[i]);
  }
  free((void *)masks);
}
