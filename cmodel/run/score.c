// Accuracy, and how far outputs moved.
#include <math.h>

#include "weft/run.h"

static size_t examples_per_row(const weft_tensor *tensor) {
  return tensor->shape.rank > 1 ? (size_t)tensor->shape.dims[0] : 1;
}

static size_t classes(const weft_tensor *tensor) {
  return weft_shape_elements(&tensor->shape) / examples_per_row(tensor);
}

// A model that ends in an arg-max gives the class itself.
static bool gives_class(const weft_tensor *tensor) {
  return classes(tensor) == 1 && (tensor->type == WEFT_INT32 || tensor->type == WEFT_INT64);
}

static bool has_classes(const weft_tensor *tensor) {
  return classes(tensor) > 1 || gives_class(tensor);
}

static double predicted_class(const weft_tensor *tensor, const weft_array *outputs,
                              size_t example) {
  const size_t count = classes(tensor);
  size_t best = 0;
  double highest = weft_element(outputs->type, outputs->data, example * count);
  for (size_t c = 1; c < count; c++) {
    const double value = weft_element(outputs->type, outputs->data, example * count + c);
    best = value > highest ? c : best;
    highest = value > highest ? value : highest;
  }
  return gives_class(tensor) ? highest : (double)best;
}

weft_status weft_check_labels(const weft_tensor *tensor, size_t rows, const weft_array *labels,
                              weft_error *error) {
  const size_t examples = rows * examples_per_row(tensor);
  if (!has_classes(tensor)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "output '%s' is a single score, not one per class",
                     tensor->name);
  }
  if (weft_shape_elements(&labels->shape) != examples) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "wrong shape: the labels are %s, and %zu inputs need one class number each",
                     weft_shape_format(&labels->shape).text, examples);
  }
  const double limit = gives_class(tensor) ? INT32_MAX : (double)classes(tensor);
  for (size_t i = 0; i < examples; i++) {
    const double label = weft_element(labels->type, labels->data, i);
    if (!(label >= 0 && label < limit && label == floor(label))) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "label %zu is %g, and the classes are 0 to %.0f",
                       i, label, limit - 1);
    }
  }
  return WEFT_OK;
}

double weft_top1(const weft_tensor *tensor, size_t rows, const weft_array *outputs,
                 const weft_array *labels) {
  const size_t examples = rows * examples_per_row(tensor);
  size_t right = 0;
  for (size_t i = 0; i < examples; i++) {
    right += predicted_class(tensor, outputs, i) == weft_element(labels->type, labels->data, i);
  }
  return (double)right / (double)examples;
}

static double real_value(const weft_tensor *tensor, const weft_array *array, size_t index) {
  const double element = weft_element(array->type, array->data, index);
  return tensor->scale > 0 ? tensor->scale * (element - tensor->zero_point) : element;
}

weft_drift weft_output_drift(const weft_graph *graph, size_t rows, const weft_array *before,
                             const weft_array *after) {
  weft_drift drift = {0};
  double signal = 0;
  double noise = 0;
  for (size_t o = 0; o < graph->output_count; o++) {
    const weft_tensor *tensor = &graph->tensors[graph->outputs[o]];
    const size_t count = rows * weft_shape_elements(&tensor->shape);
    for (size_t i = 0; i < count; i++) {
      const double original = real_value(tensor, &before[o], i);
      const double change = real_value(tensor, &after[o], i) - original;
      signal += original * original;
      noise += change * change;
      drift.largest_change = fmax(drift.largest_change, fabs(change));
    }
  }
  drift.snr_db = noise > 0 ? 10 * log10(signal / noise) : INFINITY;

  const weft_tensor *first = &graph->tensors[graph->outputs[0]];
  const size_t examples = rows * examples_per_row(first);
  size_t agreeing = 0;
  for (size_t i = 0; i < examples; i++) {
    agreeing += predicted_class(first, before, i) == predicted_class(first, after, i);
  }
  drift.top1_agreement = has_classes(first) ? (double)agreeing / (double)examples : NAN;
  return drift;
}
