#include "shrink/tune/backward.h"

#include "datapath/elements.h"
#include "formats/source/vectorise.h"
#include "graph/memory.h"

enum { AFTER_WEIGHTS = 1, BEFORE_OUTPUT = 2, ON_THE_PATH = 3, READ = 4 };

static size_t elements(const weft_graph *graph, size_t tensor) {
  return weft_shape_elements(&graph->tensors[tensor].shape);
}

static weft_status mark_tensors(const weft_graph *graph, uint8_t *marks, weft_error *error) {
  for (size_t l = 0; l < graph->layer_count; l++) {
    const weft_layer *layer = &graph->layers[l];
    marks[layer->output] = weft_layer_has_weights(layer) ? AFTER_WEIGHTS : 0;
    for (size_t i = 0; i < layer->input_count; i++) {
      marks[layer->output] |= marks[layer->inputs[i]];
    }
  }
  for (size_t o = 0; o < graph->output_count; o++) {
    bool before_softmax = false;
    marks[weft_judged_tensor(graph, o, &before_softmax)] |= BEFORE_OUTPUT | READ;
  }
  for (size_t l = graph->layer_count; l-- > 0;) {
    const weft_layer *layer = &graph->layers[l];
    if ((marks[layer->output] & ON_THE_PATH) != ON_THE_PATH) {
      continue;
    }
    if (!weft_has_backward(layer)) {
      return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                       "there is no gradient through layer '%.200s' (%s)",
                       weft_layer_name(graph, l), weft_op_name(layer->op));
    }
    for (size_t i = 0; i < layer->input_count; i++) {
      marks[layer->inputs[i]] |= BEFORE_OUTPUT | READ;
    }
  }
  return WEFT_OK;
}

static bool allocate_buffers(weft_backward *pass, const uint8_t *marks) {
  const weft_graph *graph = pass->graph;
  bool allocated = true;
  for (size_t t = 0; t < graph->tensor_count; t++) {
    if ((marks[t] & READ) != 0) {
      allocated &= (pass->values[t] = weft_allocate(elements(graph, t), sizeof(float))) != NULL;
    }
    if ((marks[t] & ON_THE_PATH) == ON_THE_PATH) {
      allocated &= (pass->gradients[t] = weft_allocate(elements(graph, t), sizeof(float))) != NULL;
    }
  }
  size_t scratch = 0;
  for (size_t l = 0; l < graph->layer_count; l++) {
    const size_t needed = weft_backward_scratch(graph, &graph->layers[l]);
    scratch = needed > scratch ? needed : scratch;
  }
  pass->windows = weft_allocate(scratch, sizeof(float));
  pass->transposed = weft_allocate(scratch, sizeof(float));
  return allocated && pass->windows != NULL && pass->transposed != NULL;
}

weft_status weft_backward_init(weft_backward *pass, const weft_graph *graph, weft_error *error) {
  *pass = (weft_backward){.graph = graph,
                          .values = weft_allocate(graph->tensor_count, sizeof(float *)),
                          .gradients = weft_allocate(graph->tensor_count, sizeof(float *))};
  uint8_t *marks = weft_allocate(graph->tensor_count, 1);
  weft_status status = pass->values && pass->gradients && marks ? mark_tensors(graph, marks, error)
                                                                : WEFT_OUT_OF_MEMORY(error);
  if (status == WEFT_OK && !allocate_buffers(pass, marks)) {
    status = WEFT_OUT_OF_MEMORY(error);
  }
  free(marks);
  return status;
}

void weft_backward_free(weft_backward *pass) {
  for (size_t t = 0; pass->values && pass->gradients && t < pass->graph->tensor_count; t++) {
    free(pass->values[t]);
    free(pass->gradients[t]);
  }
  free((void *)pass->values);
  free((void *)pass->gradients);
  free(pass->windows);
  free(pass->transposed);
  free(pass->gemm_buffer);
  *pass = (weft_backward){0};
}

VECTORISED static void dequantise(const weft_tensor *tensor, const uint8_t *restrict bytes,
                                  size_t count, float *restrict values) {
  const int32_t flip = tensor->type == WEFT_INT8 ? 128 : 0;
  const int32_t zero = flip + tensor->zero_point;
  const float scale = tensor->scale;
  for (size_t i = 0; i < count; i++) {
    values[i] = scale * (float)((bytes[i] ^ flip) - zero);
  }
}

void weft_real_values(const weft_tensor *tensor, const void *data, float *values) {
  const size_t count = weft_shape_elements(&tensor->shape);
  if (weft_is_8bit(tensor->type)) {
    dequantise(tensor, data, count, values);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    values[i] = (float)weft_element(tensor->type, data, i);
  }
}

void weft_backward_load(weft_backward *pass, void *const *tensors) {
  for (size_t t = 0; t < pass->graph->tensor_count; t++) {
    if (pass->values[t] != NULL) {
      weft_real_values(&pass->graph->tensors[t], tensors[t], pass->values[t]);
    }
    if (pass->gradients[t] != NULL) {
      memset(pass->gradients[t], 0, elements(pass->graph, t) * sizeof(float));
    }
  }
}

VECTORISED static void zero_outside(const float *restrict values, float low, float high,
                                    size_t count, float *restrict gradient) {
  for (size_t i = 0; i < count; i++) {
    gradient[i] = ((values[i] > low) & (values[i] < high)) ? gradient[i] : 0;
  }
}

void weft_backward_clamp(const weft_backward *pass, const weft_layer *layer, int32_t low,
                         int32_t high) {
  const weft_tensor *output = &pass->graph->tensors[layer->output];
  zero_outside(pass->values[layer->output], output->scale * (float)(low - output->zero_point),
               output->scale * (float)(high - output->zero_point),
               elements(pass->graph, layer->output), pass->gradients[layer->output]);
}

void weft_backward_run(weft_backward *pass, float *const *weights,
                       const weft_gradient_sinks *sinks) {
  for (size_t l = pass->graph->layer_count; l-- > 0;) {
    const weft_layer *layer = &pass->graph->layers[l];
    if (pass->gradients[layer->output] == NULL) {
      continue;
    }
    if (weft_layer_has_weights(layer)) {
      weft_backward_conv(pass, l, weights[layer->weights], sinks);
    } else {
      weft_backward_operator(pass, layer);
    }
  }
}
