// Finds the tensors to measure, and their layers if it can.
#include "study/measure/parts.h"
#include "weft/load.h"
#include "weft/real.h"

// Lowering fits weights to the scales around them, which placeholders must not do.
static void take_back_weights(weft_graph *real, weft_graph *graph) {
  for (size_t i = 0; i < graph->weights_count; i++) {
    weft_weights *lowered = &graph->weights[i];
    for (size_t step = 0; step < real->weights_count; step++) {
      weft_weights *original = &real->weights[(i + step) % real->weights_count];
      if (original->values != NULL && strcmp(original->name, lowered->name) == 0 &&
          weft_shape_equal(&original->shape, &lowered->shape)) {
        weft_weights_free(lowered);
        *lowered = *original;
        *original = (weft_weights){0};
        break;
      }
    }
  }
}

static weft_status lower(weft_graph *real, const weft_subject_options *options,
                         weft_subject *subject, weft_error *error) {
  WEFT_TRY(weft_requantise_model(real, &subject->quantisation, error));
  if (options->calibration != NULL) {
    return weft_calibrate(real, options->calibration, options->calibration_rows, NULL,
                          &subject->graph, error);
  }
  const weft_status status = weft_lower(real, NULL, &subject->graph, error);
  subject->runnable = status == WEFT_OK;
  if (status != WEFT_ERR_ARGUMENT) {
    return status;
  }
  WEFT_TRY(weft_lower_shapes(real, &subject->graph, error));
  take_back_weights(real, &subject->graph);
  return WEFT_OK;
}

static weft_status load_layers(const weft_subject_options *options, weft_subject *subject,
                               weft_error *error) {
  WEFT_TRY(weft_load_model(subject->source->path, &subject->graph, error));
  subject->runnable = true;
  if (!subject->graph.real) {
    return WEFT_OK;
  }
  weft_graph real = subject->graph;
  subject->graph = (weft_graph){0};
  const weft_status status = lower(&real, options, subject, error);
  weft_graph_free(&real);
  return status;
}

// A graph stands in for the file only if it has the same weights.
static weft_status check_complete(const weft_subject *subject, weft_error *error) {
  uint64_t in_file = 0;
  uint64_t in_graph = 0;
  for (size_t i = 0; i < subject->source->tensor_count; i++) {
    in_file += weft_shape_elements(&subject->source->tensors[i].shape);
  }
  for (size_t i = 0; i < subject->graph.weights_count; i++) {
    in_graph += weft_weights_count(&subject->graph.weights[i]);
  }
  if (in_file != in_graph) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "its layers hold %ju weights, and the file %ju",
                     (uintmax_t)in_graph, (uintmax_t)in_file);
  }
  return WEFT_OK;
}

static weft_status find_layers(const weft_subject_options *options, weft_subject *subject,
                               weft_error *error) {
  const char *format = subject->source->format;
  if (!options->layers) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "only sizes were asked for");
  }
  if (strcmp(format, "TFLite") != 0 && strcmp(format, "ONNX") != 0) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "a %s file has no graph", format);
  }
  WEFT_TRY(load_layers(options, subject, error));
  return check_complete(subject, error);
}

weft_status weft_subject_open(const weft_source *source, const weft_quantisation *quantisation,
                              const weft_subject_options *options, weft_subject *subject,
                              weft_error *error) {
  *subject = (weft_subject){.source = source, .quantisation = *quantisation};
  for (size_t i = 0; i < source->tensor_count; i++) {
    subject->has_floats |= source->tensors[i].quantised_here;
  }
  const weft_status status = find_layers(options, subject, &subject->no_layers);
  if (status == WEFT_OK) {
    return WEFT_OK;
  }
  weft_graph_free(&subject->graph);
  subject->runnable = false;
  if (status == WEFT_ERR_MEMORY || options->calibration != NULL) {
    return WEFT_FAIL(error, status, "%s", subject->no_layers.message);
  }
  char *reason = subject->no_layers.message;
  const size_t length = strlen(source->path);
  if (strncmp(reason, source->path, length) == 0 && strncmp(reason + length, ": ", 2) == 0) {
    memmove(reason, reason + length + 2, strlen(reason + length + 2) + 1);
  }
  return options->resident ? weft_source_read_all(source, quantisation, &subject->graph, error)
                           : WEFT_OK;
}

void weft_subject_free(weft_subject *subject) { weft_graph_free(&subject->graph); }

// Returns whether it has what `from` has.
static bool copy_into(void *pointer, const void *from, size_t bytes) {
  void *copy = from != NULL ? weft_duplicate(from, bytes) : NULL;
  memcpy(pointer, &copy, sizeof copy);
  return copy != NULL || from == NULL;
}

weft_status study_read_tensor(const weft_subject *subject, size_t index, weft_weights *weights,
                              weft_error *error) {
  if (subject->graph.weights_count == 0) {
    return weft_source_read(subject->source, index, &subject->quantisation, weights, error);
  }
  const weft_weights *from = &subject->graph.weights[index];
  const size_t filters = weft_weights_filters(from);
  const size_t blocks = from->rows * weft_row_blocks(from);
  *weights = *from;
  bool copied = copy_into(&weights->name, from->name, strlen(from->name) + 1);
  copied &= copy_into(&weights->values, from->values, weft_weights_count(from));
  copied &= copy_into(&weights->scales, from->scales, filters * sizeof *from->scales);
  copied &= copy_into(&weights->zero_points, from->zero_points, filters * sizeof(int32_t));
  copied &= copy_into(&weights->block_scales, from->block_scales, blocks * sizeof(float));
  copied &= copy_into(&weights->block_zero_points, from->block_zero_points, blocks);
  return copied ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}
