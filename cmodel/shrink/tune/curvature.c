#include "datapath/elements.h"
#include "shrink/tune/backward.h"
#include "shrink/tune/forward.h"
#include "weft/random.h"
#include "weft/tune.h"

static float random_sign(weft_random *random) {
  return (weft_random_next(random) & 1) != 0 ? 1.0F : -1.0F;
}

// A vector whose covariance is diag(p) - p p^T, the curvature of a cross-entropy.
static void seed_classes(float *logits, size_t classes, weft_random *random, float *gradient) {
  float *p = logits;
  weft_soften(logits, classes, 2, p);
  float sum = 0;
  for (size_t c = 0; c < classes; c++) {
    sum += gradient[c] = sqrtf(p[c]) * random_sign(random);
  }
  for (size_t c = 0; c < classes; c++) {
    gradient[c] -= p[c] * sum;
  }
}

static void seed_outputs(const weft_backward *pass, void *const *tensors, bool classifier,
                         weft_random *random) {
  const weft_graph *graph = pass->graph;
  for (size_t o = 0; o < (classifier ? 1 : graph->output_count); o++) {
    bool before_softmax = false;
    const size_t judged = weft_judged_tensor(graph, o, &before_softmax);
    const weft_tensor *tensor = &graph->tensors[judged];
    const size_t count = weft_shape_elements(&tensor->shape);
    const size_t classes = weft_row_length(&tensor->shape);
    float *gradient = pass->gradients[judged];
    for (size_t i = 0; gradient != NULL && i < count; i += classifier ? classes : 1) {
      if (classifier) {
        seed_classes(pass->values[judged] + i, classes, random, gradient + i);
      } else {
        gradient[i] = random_sign(random);
      }
    }
    // seed_classes() has overwritten the values.
    weft_real_values(tensor, tensors[judged], pass->values[judged]);
  }
}

static double pooled_square(const weft_backward *pass, const weft_layer *layer) {
  const float *gradient = pass->gradients[layer->output];
  const size_t filters = (size_t)layer->conv.out_channels;
  const size_t count = gradient != NULL ? weft_conv_outputs(&layer->conv) : 0;
  double square = 0;
  for (size_t f = 0; f < filters; f++) {
    double sum = 0;
    for (size_t i = f; i < count; i += filters) {
      sum += gradient[i];
    }
    square += sum * sum;
  }
  return square;
}

weft_status weft_filter_curvature(const weft_graph *graph, const weft_samples *samples,
                                  bool classifier, uint64_t seed, float **curvature,
                                  double *coherent, weft_error *error) {
  weft_backward pass;
  weft_forward forward = {0};
  void **tensors = NULL;
  weft_status status = weft_backward_init(&pass, graph, error);
  status = status == WEFT_OK ? weft_forward_prepare(&forward, graph, error) : status;
  status = status == WEFT_OK ? weft_tensors_create(graph, &tensors, error) : status;
  weft_random random = {seed};
  for (size_t i = 0; status == WEFT_OK && i < samples->count; i++) {
    weft_load_row(graph, samples, samples->rows[i], tensors);
    status = weft_walk(graph, forward.engine, tensors, error);
    weft_backward_load(&pass, tensors);
    seed_outputs(&pass, tensors, classifier, &random);
    weft_backward_run(&pass, forward.weights, &(weft_gradient_sinks){.curvature = curvature});
    for (size_t l = 0; coherent != NULL && l < graph->layer_count; l++) {
      coherent[l] += curvature[l] != NULL ? pooled_square(&pass, &graph->layers[l]) : 0;
    }
  }
  weft_tensors_free(tensors);
  weft_forward_free(&forward);
  weft_backward_free(&pass);
  return status;
}
