// Sizes every tensor under every scheme, the largest tensor first.
#include "encoder/scheme.h"
#include "study/measure/parts.h"

typedef struct {
  const weft_subject *subject;
  const weft_measure_options *options;
  weft_measurement *result;
} measuring;

static void draw(const weft_matrix *matrix, weft_measured *tensor) {
  for (size_t row = 0; row < weft_min_size(matrix->rows, WEFT_PICTURE_ROWS); row++) {
    for (size_t column = 0; column < weft_min_size(matrix->columns, WEFT_PICTURE_COLUMNS);
         column++) {
      const unsigned code = weft_code_of_delta(matrix->deltas[row * matrix->columns + column]);
      tensor->picture[row][column] = (uint8_t)(31 - __builtin_clz(2 * code + 1));
    }
  }
}

static weft_status size_one(const weft_measure_options *options, size_t coder,
                            const weft_matrix *matrix, const weft_survey *survey, weft_size *size,
                            weft_error *error) {
  WEFT_TRY(weft_coder_size(&options->coders[coder], matrix, survey, size, error));
  return options->verify ? weft_coder_verify(&options->coders[coder], matrix, survey, NULL, error)
                         : WEFT_OK;
}

static weft_status size_matrix(const weft_measure_options *options, const weft_matrix *matrix,
                               weft_measured *tensor, weft_error *error) {
  weft_survey survey;
  WEFT_TRY(weft_survey_matrix(matrix, &survey, error));
  tensor->zeros = survey.of_code[0];
  memcpy(tensor->of_body_size, survey.of_body_size, sizeof survey.of_body_size);
  draw(matrix, tensor);
  study_failure failure = {0};
  // Threads that have run out of tensors help with the slow schemes.
  for (size_t c = 0; c < options->coder_count; c++) {
#pragma omp task shared( \
    failure, survey) if (options->verify || options->coders[c].kind >= WEFT_CODER_GENERAL)
    {
      weft_error own;
      study_note(&failure, c, size_one(options, c, matrix, &survey, &tensor->sizes[c], &own), &own);
    }
  }
#pragma omp taskwait
  if (failure.status != WEFT_OK && tensor->name[0] != '\0') {
    weft_error_prefix(&failure.error, "tensor '%.300s'", tensor->name);
  }
  return study_outcome(&failure, error);
}

static size_t taps_of(const weft_weights *weights) {
  const weft_shape *shape = &weights->shape;
  if (weights->depthwise) {
    return 0;
  }
  return shape->rank > 2 ? weights->columns / (size_t)shape->dims[shape->rank - 1] : 1;
}

static weft_status size_weights(const weft_measure_options *options, const weft_weights *weights,
                                weft_measured *tensor, weft_error *error) {
  tensor->rows = weights->rows;
  tensor->columns = weights->columns;
  tensor->bits = weights->bits;
  weft_matrix matrix = {(const int8_t *)weights->values, weights->rows, weights->columns,
                        taps_of(weights), weights->bits};
  if (weights->zero_points[0] == 0 &&
      !weft_words_vary(weights->zero_points, weft_weights_filters(weights))) {
    return size_matrix(options, &matrix, tensor, error);
  }
  int8_t *deltas = weft_allocate(weft_weights_count(weights), 1);
  if (deltas == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_weights_to_deltas(weights, (weft_layout){1, 1}, deltas);
  matrix.deltas = deltas;
  const weft_status status = size_matrix(options, &matrix, tensor, error);
  free(deltas);
  return status;
}

static size_t count_tensors(const weft_subject *subject) {
  return subject->graph.weights_count > 0 ? subject->graph.weights_count
                                          : subject->source->tensor_count;
}

static void sum_squares(const weft_weights *original, const weft_weights *weights,
                        weft_measured *tensor) {
  for (size_t row = 0; row < original->rows; row++) {
    double signal = 0;
    double noise = 0;
    for (size_t column = 0; column < original->columns; column++) {
      const double real = weft_weights_real(original, row, column);
      const double change = weft_weights_real(weights, row, column) - real;
      signal += real * real;
      noise += change * change;
    }
    tensor->signal += signal;
    tensor->noise += noise;
  }
}

static weft_status compare(const weft_subject *reference, size_t index, const weft_weights *weights,
                           weft_measured *tensor, weft_error *error) {
  weft_weights original = {0};
  weft_status status = index < count_tensors(reference)
                           ? study_read_tensor(reference, index, &original, error)
                           : WEFT_OK;
  if (status == WEFT_OK &&
      (original.rows != weights->rows || original.columns != weights->columns)) {
    status = WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the reference has other tensors");
  }
  if (status == WEFT_OK) {
    sum_squares(&original, weights, tensor);
  }
  weft_weights_free(&original);
  return status;
}

// `streamed` receives the tensor if it is not in memory.
static weft_status measure_tensor(const measuring *job, size_t index, weft_weights *streamed,
                                  weft_error *error) {
  const weft_measure_options *options = job->options;
  weft_measured *tensor = &job->result->tensors[index];
  const weft_weights *weights = streamed;
  if (job->subject->graph.weights_count > 0) {
    weights = &job->result->graph.weights[index];
    tensor->narrowed = weights->bits < job->subject->graph.weights[index].bits;
  } else {
    WEFT_TRY(study_read_tensor(job->subject, index, streamed, error));
    tensor->narrowed = options->recipe.bits < streamed->bits;
    WEFT_TRY(study_apply_recipe(&options->recipe, streamed, 1, error));
  }
  if (options->reference != NULL) {
    WEFT_TRY(compare(options->reference, index, weights, tensor, error));
  }
  // 8-bit integers need their filters' scales under any scheme and from any file, and their size
  // must not depend on whether the file has them. Other scales are the price of a quantisation.
  if (job->subject->has_floats || weights->bits < 8 || weights->block > 0) {
    tensor->scale_bytes = weft_weights_scale_bytes(weights);
  }
  tensor->sizes = weft_allocate(options->coder_count, sizeof *tensor->sizes);
  return tensor->sizes != NULL ? size_weights(options, weights, tensor, error)
                               : WEFT_OUT_OF_MEMORY(error);
}

static weft_measured describe(const weft_subject *subject, size_t index) {
  if (subject->graph.layer_count == 0) {
    const weft_source_tensor *tensor = &subject->source->tensors[index];
    return (weft_measured){.name = tensor->name, .role = tensor->role, .shape = tensor->shape};
  }
  const weft_weights *weights = &subject->graph.weights[index];
  const weft_role plain = weights->shape.rank > 2 ? WEFT_ROLE_CONV : WEFT_ROLE_MATRIX;
  return (weft_measured){.name = weights->name,
                         .role = weights->depthwise ? WEFT_ROLE_DEPTHWISE : plain,
                         .shape = weights->shape};
}

typedef struct {
  size_t weights, index;
} turn;

static int larger_first(const void *left, const void *right) {
  const turn *a = left;
  const turn *b = right;
  if (a->weights != b->weights) {
    return a->weights > b->weights ? -1 : 1;
  }
  return (a->index > b->index) - (a->index < b->index);
}

static weft_status measure_tensors(const measuring *job, turn *turns, weft_error *error) {
  const size_t count = job->result->tensor_count;
  size_t total = 0;
  for (size_t i = 0; i < count; i++) {
    job->result->tensors[i] = describe(job->subject, i);
    turns[i] = (turn){weft_shape_elements(&job->result->tensors[i].shape), i};
    total += turns[i].weights;
  }
  qsort(turns, count, sizeof *turns, larger_first);
  study_failure failure = {0};
  size_t done = 0;
#pragma omp parallel for schedule(dynamic)
  for (size_t i = 0; i < count; i++) {
    if (!study_is_moot(&failure, i)) {
      weft_weights streamed = {0};
      weft_error own;
      study_note(&failure, i, measure_tensor(job, turns[i].index, &streamed, &own), &own);
      weft_weights_free(&streamed);
    }
#pragma omp critical(weft_study_progress)
    if (job->options->progress != NULL) {
      job->options->progress(done += turns[i].weights, total);
    }
  }
  return study_outcome(&failure, error);
}

weft_status weft_measure(const weft_subject *subject, const weft_measure_options *options,
                         weft_measurement *measurement, weft_error *error) {
  const weft_graph *graph = &subject->graph;
  const size_t count = count_tensors(subject);
  *measurement = (weft_measurement){
      .coders = options->coders,
      .coder_count = options->coder_count,
      .graph = *graph,
      .changed = study_recipe_changes(&options->recipe, graph->weights, graph->weights_count)};
  if (options->recipe.pruning.global && graph->weights_count == 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a global threshold needs the tensors in memory");
  }
  if (measurement->changed) {
    WEFT_TRY(study_change_graph(subject, &options->recipe, &measurement->graph, error));
  }
  measurement->tensors = weft_allocate(count, sizeof *measurement->tensors);
  measurement->tensor_count = measurement->tensors != NULL ? count : 0;
  turn *turns = weft_allocate(count, sizeof *turns);
  const weft_status status =
      measurement->tensors != NULL && turns != NULL
          ? measure_tensors(&(measuring){subject, options, measurement}, turns, error)
          : WEFT_OUT_OF_MEMORY(error);
  free(turns);
  return status;
}

void weft_measurement_free(weft_measurement *measurement) {
  for (size_t i = 0; i < measurement->tensor_count; i++) {
    free(measurement->tensors[i].sizes);
  }
  free(measurement->tensors);
  if (measurement->changed) {
    study_free_changes(&measurement->graph);
  }
  *measurement = (weft_measurement){0};
}

double weft_measured_empty(const weft_measured *tensor, uint32_t subset_size) {
  const size_t subsets = tensor->rows * weft_ceil_div(tensor->columns, subset_size);
  return tensor->of_body_size[weft_subset_index(subset_size)][0] / (double)subsets;
}
