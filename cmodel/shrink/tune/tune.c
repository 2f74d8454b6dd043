// The training loop.
#include "weft/tune.h"

#include <math.h>
#include <stdio.h>

#include "graph/memory.h"
#include "shrink/tune/examples.h"
#include "shrink/tune/forward.h"
#include "shrink/tune/parameters.h"
#include "weft/neural.h"

// A batch's gradient is summed in this many parts whatever the threads, so that its rounding is the
// same.
enum { LANES = 4 };
// With a teacher and labels, one example in this many is a plain row with its label.
enum { LABELLED_EVERY = 4 };
enum { PRUNING_ROUNDS = 24, BLUR_STEPS = 3, MAX_BATCH = 1024 };
static const double WARM_UP = 0.05, PRUNE_FROM = 0.05, PRUNE_UNTIL = 0.55;
static const double PI = 3.14159265358979323846;

typedef struct {
  void **tensors;
  float *wanted;  // the teacher's outputs
  size_t row;
  bool labelled;
} example;

typedef struct {
  weft_backward pass;
  float *gradient, *scratch;
  weft_gradient_sinks sinks;
} lane;

typedef struct {
  const weft_graph *teacher;
  weft_graph *student;
  const weft_samples *samples;
  const weft_tuning *tuning;
  size_t batch, steps_per_epoch, steps;
  weft_parameters parameters;
  weft_forward teaching, learning;
  void **teacher_tensors;
  size_t *order;
  example *examples;
  lane lanes[LANES];
} trainer;

weft_tuning weft_tuning_default(void) {
  return (weft_tuning){
      .epochs = 10, .batch = 32, .rate = 0.015, .seed = 1, .threads = 1, .group = {1, 8}};
}

static weft_status open_lane(trainer *t, lane *l, weft_error *error) {
  const size_t layers = t->student->layer_count;
  WEFT_TRY(weft_backward_init(&l->pass, t->student, error));
  l->gradient = weft_allocate(t->parameters.count, sizeof(float));
  l->scratch = weft_allocate(weft_judged_elements(t->student), sizeof(float));
  l->sinks = (weft_gradient_sinks){.weights = weft_allocate(layers, sizeof(float *)),
                                   .biases = weft_allocate(layers, sizeof(float *))};
  if (!l->gradient || !l->scratch || !l->sinks.weights || !l->sinks.biases) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < t->parameters.layer_count; i++) {
    const weft_trained_layer *trained = &t->parameters.layers[i];
    l->sinks.weights[trained->layer] = l->gradient + trained->first;
    l->sinks.biases[trained->layer] = l->gradient + trained->first + trained->weights;
  }
  return WEFT_OK;
}

static weft_status open_trainer(trainer *t, uint8_t *const *masks, weft_error *error) {
  WEFT_TRY(weft_parameters_init(&t->parameters, t->student, masks, t->samples, error));
  for (size_t i = 0; i < LANES; i++) {
    WEFT_TRY(open_lane(t, &t->lanes[i], error));
  }
  t->order = weft_allocate(t->samples->count, sizeof *t->order);
  t->examples = weft_allocate(t->batch, sizeof *t->examples);
  if (t->order == NULL || t->examples == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < t->batch; i++) {
    WEFT_TRY(weft_tensors_create(t->student, &t->examples[i].tensors, error));
    t->examples[i].wanted = weft_allocate(weft_judged_elements(t->student), sizeof(float));
    if (t->examples[i].wanted == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
  }
  if (t->teacher != NULL) {
    WEFT_TRY(weft_forward_prepare(&t->teaching, t->teacher, error));
    WEFT_TRY(weft_tensors_create(t->teacher, &t->teacher_tensors, error));
  }
  return WEFT_OK;
}

static void close_trainer(trainer *t) {
  for (size_t i = 0; t->examples != NULL && i < t->batch; i++) {
    weft_tensors_free(t->examples[i].tensors);
    free(t->examples[i].wanted);
  }
  for (lane *l = t->lanes; l < t->lanes + LANES; l++) {
    weft_backward_free(&l->pass);
    free(l->gradient);
    free(l->scratch);
    free((void *)l->sinks.weights);
    free((void *)l->sinks.biases);
  }
  free(t->examples);
  free(t->order);
  weft_tensors_free(t->teacher_tensors);
  weft_forward_free(&t->teaching);
  weft_forward_free(&t->learning);
  weft_parameters_free(&t->parameters);
}

static weft_status ask_teacher(trainer *t, example *e, weft_error *error) {
  for (size_t i = 0; i < t->student->input_count; i++) {
    const size_t input = t->student->inputs[i];
    memcpy(t->teacher_tensors[t->teacher->inputs[i]], e->tensors[input],
           weft_tensor_bytes(&t->student->tensors[input]));
  }
  WEFT_TRY(weft_walk(t->teacher, t->teaching.engine, t->teacher_tensors, error));
  weft_judged_values(t->teacher, t->teacher_tensors, e->wanted);
  return WEFT_OK;
}

static weft_status run_forward(trainer *t, const size_t *rows, weft_random *random,
                               weft_error *error) {
  WEFT_TRY(weft_forward_prepare(&t->learning, t->student, error));
  for (size_t i = 0; i < t->batch; i++) {
    example *e = &t->examples[i];
    e->row = rows[i];
    e->labelled = t->samples->labels != NULL && (t->teacher == NULL || i % LABELLED_EVERY == 0);
    if (e->labelled) {
      weft_load_row(t->student, t->samples, e->row, e->tensors);
    } else {
      const size_t other = t->order[weft_random_next(random) % t->samples->count];
      weft_load_blend(t->student, t->samples, e->row, other, random, e->tensors);
    }
    if (t->teacher != NULL) {
      WEFT_TRY(ask_teacher(t, e, error));
    }
    WEFT_TRY(weft_walk(t->student, t->learning.engine, e->tensors, error));
  }
  return WEFT_OK;
}

// A student that equals its teacher has no gradients to rank its groups by, so until pruning starts
// the teacher errs by up to a few steps.
static void blur_teacher(trainer *t, weft_random *random) {
  bool before_softmax = false;
  const float step = t->teacher->tensors[weft_judged_tensor(t->teacher, 0, &before_softmax)].scale;
  const size_t count = weft_judged_elements(t->teacher);
  for (example *e = t->examples; e < t->examples + t->batch; e++) {
    for (size_t i = 0; i < count; i++) {
      e->wanted[i] += step * (float)weft_random_range(random, -BLUR_STEPS, BLUR_STEPS);
    }
  }
}

// Leaves the batch's gradient in the first lane.
static void run_backward(trainer *t) {
#pragma omp parallel for num_threads(weft_min_size(t->tuning->threads, LANES)) schedule(static)
  for (size_t index = 0; index < LANES; index++) {
    lane *l = &t->lanes[index];
    memset(l->gradient, 0, t->parameters.count * sizeof(float));
    for (size_t i = index; i < t->batch; i += LANES) {
      const example *e = &t->examples[i];
      weft_backward_load(&l->pass, e->tensors);
      weft_seed_loss(&l->pass, t->teacher != NULL ? e->wanted : NULL,
                     e->labelled ? t->samples->labels : NULL, e->row, l->scratch);
      weft_backward_run(&l->pass, t->learning.weights, &l->sinks);
    }
  }
  for (size_t index = 1; index < LANES; index++) {
    SimdNeuralAddVector(t->lanes[index].gradient, t->parameters.count, t->lanes[0].gradient);
  }
}

static float rate_at(const trainer *t, size_t step) {
  const double done = ((double)step + 0.5) / (double)t->steps;
  return (float)(t->tuning->rate * fmin(done / WARM_UP, 1) * (1 + cos(PI * done)) / 2);
}

// Rounds of pruning that are due once `steps` are done.
static int rounds_due(const trainer *t, size_t steps) {
  const double done = ((double)steps / (double)t->steps - PRUNE_FROM) / (PRUNE_UNTIL - PRUNE_FROM);
  return (int)(fmin(fmax(done, 0), 1) * PRUNING_ROUNDS);
}

static weft_status run_step(trainer *t, size_t step, weft_random *random, weft_error *error) {
  if (t->tuning->progress != NULL) {
    t->tuning->progress(step, t->steps);
  }
  WEFT_TRY(run_forward(t, t->order + step % t->steps_per_epoch * t->batch, random, error));
  if (t->teacher != NULL && t->tuning->sparsity > 0 && rounds_due(t, step) == 0) {
    blur_teacher(t, random);
  }
  run_backward(t);
  weft_parameters_update(&t->parameters, t->student, t->lanes[0].gradient, rate_at(t, step), step);
  const int round = rounds_due(t, step + 1);
  if (t->tuning->sparsity > 0 && round > rounds_due(t, step)) {
    // Fastest at first, while there is most to spare.
    const double left = 1 - (double)round / PRUNING_ROUNDS;
    WEFT_TRY(weft_parameters_prune(&t->parameters, t->student, t->tuning,
                                   t->tuning->sparsity * (1 - left * left * left), error));
  }
  weft_parameters_store(&t->parameters, t->student);
  return WEFT_OK;
}

// An epoch's random numbers depend on nothing before it, so a resumed run repeats them.
static weft_status run_epoch(trainer *t, uint32_t epoch, weft_error *error) {
  weft_random random = {t->tuning->seed};
  random.state = weft_random_next(&random) + epoch;
  random.state = weft_random_next(&random);
  for (size_t i = 0; i < t->samples->count; i++) {
    const size_t j = weft_random_next(&random) % (i + 1);
    t->order[i] = t->order[j];
    t->order[j] = t->samples->rows[i];
  }
  for (size_t step = 0; step < t->steps_per_epoch; step++) {
    WEFT_TRY(run_step(t, epoch * t->steps_per_epoch + step, &random, error));
  }
  return WEFT_OK;
}

static weft_status train(trainer *t, weft_error *error) {
  const char *checkpoint = t->tuning->checkpoint;
  uint32_t run = 0;
  uint32_t epoch = 0;
  if (checkpoint != NULL) {
    run = weft_checkpoint_run(&t->parameters, t->teacher, t->student, t->samples, t->tuning);
    WEFT_TRY(weft_checkpoint_load(checkpoint, run, &epoch, &t->parameters, error));
  }
  weft_parameters_store(&t->parameters, t->student);
  for (; epoch < t->tuning->epochs; epoch++) {
    WEFT_TRY(run_epoch(t, epoch, error));
    if (checkpoint != NULL) {
      WEFT_TRY(weft_checkpoint_save(checkpoint, run, epoch + 1, &t->parameters, error));
    }
  }
  if (checkpoint != NULL) {
    remove(checkpoint);
  }
  return WEFT_OK;
}

static weft_status check_arguments(const weft_graph *teacher, const weft_graph *student,
                                   const weft_samples *samples, const weft_tuning *tuning,
                                   weft_error *error) {
  if (samples->count == 0 || (teacher == NULL && samples->labels == NULL)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "fine-tuning needs rows, and labels or a teacher");
  }
  if (teacher != NULL && (teacher->input_count != student->input_count ||
                          weft_judged_elements(teacher) != weft_judged_elements(student))) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "the teacher's inputs or outputs are not the student's");
  }
  const bool valid = tuning->epochs > 0 && tuning->batch > 0 && tuning->batch <= MAX_BATCH &&
                     tuning->threads > 0 && tuning->rate > 0 && tuning->rate <= 1 &&
                     tuning->sparsity >= 0 && tuning->sparsity < 1 && tuning->group.rows > 0 &&
                     tuning->group.columns > 0;
  return valid ? WEFT_OK
               : WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                           "fine-tuning needs epochs, threads, a group, a batch up to %d, a rate "
                           "up to 1 and a sparsity below 1",
                           MAX_BATCH);
}

weft_status weft_tune(const weft_graph *teacher, weft_graph *student, uint8_t *const *masks,
                      const weft_samples *samples, const weft_tuning *tuning, weft_error *error) {
  WEFT_TRY(check_arguments(teacher, student, samples, tuning, error));
  trainer t = {.teacher = teacher,
               .student = student,
               .samples = samples,
               .tuning = tuning,
               .batch = weft_min_size(tuning->batch, samples->count)};
  t.steps_per_epoch = samples->count / t.batch;
  t.steps = t.steps_per_epoch * tuning->epochs;
  weft_status status = open_trainer(&t, masks, error);
  status = status == WEFT_OK ? train(&t, error) : status;
  close_trainer(&t);
  return status;
}
