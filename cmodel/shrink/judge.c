#include "shrink/judge.h"

#include <math.h>

#include "shrink/activations.h"
#include "shrink/rank.h"

// Softening the classes lets confident rows count too.
static const double TEMPERATURE = 2;
// Standard errors to a one-sided confidence of 95%.
static const double CAUTION = 1.645;
// Most rows that change class were wrong, or become right: about a fifth are a net loss. At least
// this share counts as lost.
static const double LOST_SHARE = 0.27;
static const double LOST_SHARE_OF_FEW_ROWS = 0.35;

weft_metric weft_default_metric(const weft_graph *graph, bool labels) {
  if (graph->layer_count == 0) {
    return WEFT_METRIC_WEIGHT_SNR;
  }
  bool chooses = false;
  weft_judged_tensor(graph, 0, &chooses);
  if (labels) {
    return WEFT_METRIC_TOP1;
  }
  return chooses && graph->output_count == 1 ? WEFT_METRIC_AGREEMENT : WEFT_METRIC_OUTPUT_SNR;
}

static size_t width_of(const shrink_judge *judge, size_t output) {
  return weft_shape_elements(&judge->original->tensors[judge->tensors[output]].shape);
}

// About each element's own mean, for what never varies says nothing. Few rows fall back on power.
static double variance_of(const float *values, size_t rows, size_t width) {
  double power = 0;
  double of_means = 0;
  for (size_t i = 0; i < width; i++) {
    double sum = 0;
    for (size_t row = 0; row < rows; row++) {
      sum += values[row * width + i];
      power += (double)values[row * width + i] * values[row * width + i];
    }
    of_means += sum * sum / (double)rows;
  }
  const double spread = power - of_means > 1e-9 * power ? power - of_means : power;
  return fmax(spread / (double)(rows * width), 1e-30);
}

static weft_status find_classes(shrink_judge *judge, weft_error *error) {
  bool chooses = false;
  const weft_tensor *tensor =
      &judge->original->tensors[weft_judged_tensor(judge->original, 0, &chooses)];
  const weft_shape *shape = &tensor->shape;
  const size_t width = width_of(judge, 0);
  const size_t batch = shape->rank > 1 ? (size_t)shape->dims[0] : 1;
  const bool per_position = chooses && judge->metric != WEFT_METRIC_TOP1 && shape->rank > 0;
  judge->classes = per_position ? (size_t)shape->dims[shape->rank - 1] : width / batch;
  judge->examples = width / judge->classes;
  if (judge->classes < 2) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "output '%.200s' does not have a score per class",
                     tensor->name);
  }
  return WEFT_OK;
}

// The first largest score, leaving out class `except`.
static size_t best_class(const float *scores, size_t classes, size_t except) {
  size_t best = except == 0;
  for (size_t c = best + 1; c < classes; c++) {
    best = c != except && scores[c] > scores[best] ? c : best;
  }
  return best;
}

// One example: by how much the right class leads the best other one, before and after.
typedef struct {
  double before, after;
  bool was_right, is_right;
} margins;

static margins margins_of(const shrink_judge *judge, size_t example, bool by_label) {
  const size_t classes = judge->classes;
  const float *before = judge->before[0] + example * classes;
  const float *after = judge->after[0] + example * classes;
  const size_t chosen = best_class(before, classes, SIZE_MAX);
  const weft_array *labels = judge->samples.labels;
  const size_t at =
      judge->samples.rows[example / judge->examples] * judge->examples + example % judge->examples;
  const size_t right = by_label ? (size_t)weft_element(labels->type, labels->data, at) : chosen;
  if (right >= classes) {
    return (margins){0, 0, false, false};
  }
  return (margins){before[right] - before[best_class(before, classes, right)],
                   after[right] - after[best_class(after, classes, right)], chosen == right,
                   best_class(after, classes, SIZE_MAX) == right};
}

// Training lifts the margins of the hard rows that it sees, and leaves the easy ones alone. So the
// lower half of new rows' margins is taken to mirror the upper half of these.
static weft_status find_handicaps(shrink_judge *judge, shrink_pool *pool, weft_error *error) {
  const size_t count = judge->samples.count * judge->examples;
  shrink_ranked *ranks = POOL_NEW(pool, shrink_ranked, count);
  judge->handicaps = POOL_NEW(pool, float, count);
  WEFT_TRY(pool_check(pool, error));
  for (size_t i = 0; i < count; i++) {
    const margins m = margins_of(judge, i, judge->metric == WEFT_METRIC_TOP1);
    ranks[i] = (shrink_ranked){(float)m.before, (uint32_t)i};
  }
  shrink_rank(ranks, count);
  for (size_t i = 0; i < count / 2; i++) {
    const float mirrored = 2 * ranks[count / 2].value - ranks[count - 1 - i].value;
    judge->handicaps[ranks[i].index] = fmaxf(ranks[i].value - mirrored, 0);
  }
  return WEFT_OK;
}

weft_status shrink_judge_create(shrink_judge *judge, const weft_graph *original,
                                const weft_samples *samples, weft_metric metric, shrink_pool *pool,
                                weft_error *error) {
  const size_t outputs = original->output_count;
  *judge = (shrink_judge){.original = original,
                          .samples = *samples,
                          .metric = metric,
                          .tensors = POOL_NEW(pool, size_t, outputs),
                          .before = POOL_NEW(pool, float *, outputs),
                          .after = POOL_NEW(pool, float *, outputs),
                          .variance = POOL_NEW(pool, double, outputs)};
  WEFT_TRY(pool_check(pool, error));
  for (size_t o = 0; o < outputs; o++) {
    bool chooses = false;
    judge->tensors[o] = weft_judged_tensor(original, o, &chooses);
    judge->before[o] = POOL_NEW(pool, float, samples->count *width_of(judge, o));
    judge->after[o] = POOL_NEW(pool, float, samples->count *width_of(judge, o));
  }
  WEFT_TRY(pool_check(pool, error));
  if (metric == WEFT_METRIC_TOP1 || metric == WEFT_METRIC_AGREEMENT) {
    WEFT_TRY(find_classes(judge, error));
  }
  WEFT_TRY(shrink_infer(original, samples, judge->tensors, outputs, judge->before, error));
  for (size_t o = 0; o < outputs; o++) {
    judge->variance[o] = variance_of(judge->before[o], samples->count, width_of(judge, o));
  }
  return judge->classes > 0 ? find_handicaps(judge, pool, error) : WEFT_OK;
}

weft_status shrink_hear(shrink_judge *judge, const weft_graph *changed, weft_error *error) {
  return shrink_infer(changed, &judge->samples, judge->tensors, changed->output_count, judge->after,
                      error);
}

typedef struct {
  double count, sum, squares;
} tally;

static void add(tally *t, double value) {
  *t = (tally){t->count + 1, t->sum + value, t->squares + value * value};
}

static double mean(tally t) { return t.sum / t.count; }

static double standard_error(tally t) {
  return sqrt(fmax(t.squares / t.count - mean(t) * mean(t), 0) / fmax(t.count - 1, 1));
}

// Of each row, over the output's variance.
static tally noise_of(const shrink_judge *judge, size_t output) {
  const size_t width = width_of(judge, output);
  tally noise = {0};
  for (size_t row = 0; row < judge->samples.count; row++) {
    double sum = 0;
    for (size_t i = row * width; i < (row + 1) * width; i++) {
      const double change = judge->after[output][i] - judge->before[output][i];
      sum += change * change;
    }
    add(&noise, sum / (double)width / judge->variance[output]);
  }
  return noise;
}

static double log_partition(const float *scores, size_t classes) {
  const double top = scores[best_class(scores, classes, SIZE_MAX)];
  double sum = 0;
  for (size_t c = 0; c < classes; c++) {
    sum += exp((scores[c] - top) / TEMPERATURE);
  }
  return top / TEMPERATURE + log(sum);
}

static double divergence(const shrink_judge *judge) {
  const size_t count = judge->samples.count * judge->examples;
  double sum = 0;
  for (size_t i = 0; i < count; i++) {
    const float *before = judge->before[0] + i * judge->classes;
    const float *after = judge->after[0] + i * judge->classes;
    const double total_before = log_partition(before, judge->classes);
    const double total_after = log_partition(after, judge->classes);
    for (size_t c = 0; c < judge->classes; c++) {
      const double was = before[c] / TEMPERATURE - total_before;
      sum += exp(was) * (was - (after[c] / TEMPERATURE - total_after));
    }
  }
  return sum / (double)count;
}

double shrink_distortion(const shrink_judge *judge) {
  double sum = judge->classes > 0 ? divergence(judge) : 0;
  for (size_t o = judge->classes > 0; o < judge->original->output_count; o++) {
    sum += mean(noise_of(judge, o));
  }
  return sum;
}

static double normal_cdf(double x) { return erfc(-x / sqrt(2)) / 2; }

// Which of the rows near a boundary cross it is mostly luck, so these weigh each by its chance.
typedef struct {
  tally counted, smoothed, right_before, flips, smoothed_flips;
  tally new_drop, new_flips;  // smoothed, with the handicaps
} class_tallies;

static class_tallies tally_classes(const shrink_judge *judge) {
  const size_t count = judge->samples.count * judge->examples;
  const bool by_label = judge->metric == WEFT_METRIC_TOP1;
  tally moves = {0};
  for (size_t i = 0; i < count; i++) {
    const margins own = margins_of(judge, i, false);
    add(&moves, own.after - own.before);
  }
  const double width = fmax(sqrt(moves.squares / moves.count), 1e-30);
  class_tallies t = {0};
  for (size_t i = 0; i < count; i++) {
    const margins own = margins_of(judge, i, false);
    const margins m = margins_of(judge, i, by_label);
    add(&t.counted, 100 * (m.was_right - m.is_right));
    add(&t.right_before, 100 * m.was_right);
    add(&t.smoothed, 100 * (normal_cdf(m.before / width) - normal_cdf(m.after / width)));
    add(&t.flips, 100 * !own.is_right);
    add(&t.smoothed_flips, moves.squares > 0 ? 100 * normal_cdf(-own.before / width) : 0);
    const double before = (m.before - judge->handicaps[i]) / width;
    const double after = (m.after - judge->handicaps[i]) / width;
    add(&t.new_drop, 100 * (normal_cdf(before) - normal_cdf(after)));
    add(&t.new_flips, moves.squares > 0 ? 100 * normal_cdf(-fabs(before)) : 0);
  }
  return t;
}

// The drop grows about in proportion to the distortion, and closer candidates count for more.
double shrink_pooled_bound(const shrink_evidence *all, size_t count, size_t own) {
  double drops = 0;
  double distortions = 0;
  for (size_t i = 0; all[own].distortion > 0 && i < count; i++) {
    const double distance = log2(fmax(all[i].distortion, 1e-30) / all[own].distortion);
    drops += exp(-distance * distance) * all[i].drop;
    distortions += exp(-distance * distance) * all[i].distortion;
  }
  return all[own].margin +
         (distortions > 0 ? all[own].distortion * drops / distortions : all[own].drop);
}

static void judge_classes(shrink_judge *judge, double budget, weft_verdict *verdict,
                          shrink_evidence *evidence) {
  const class_tallies t = tally_classes(judge);
  verdict->before = mean(t.right_before);
  verdict->drop = mean(t.counted);
  verdict->after = verdict->before - verdict->drop;
  verdict->agreement = 100 - mean(t.flips);
  // Seeing no change in n rows does not show that there is none.
  verdict->error = hypot(standard_error(t.counted), 100 / t.counted.count);
  verdict->too_few_rows = verdict->error > budget;
  const bool by_label = judge->metric == WEFT_METRIC_TOP1;
  tally smooth = by_label ? t.smoothed : t.smoothed_flips;
  // Smoothing hides losses if the labels end sharply at the boundary, as the model's own would.
  smooth = verdict->drop > mean(smooth) + 2 * verdict->error ? t.counted : smooth;
  // With few rows, full confidence would allow nothing.
  const double margin = fmin(CAUTION * standard_error(smooth), budget / 2);
  const double on_new_rows = mean(by_label ? t.new_drop : t.new_flips);
  *evidence =
      (shrink_evidence){divergence(judge), fmax(mean(smooth), on_new_rows - margin), margin};
  const double share = verdict->too_few_rows ? LOST_SHARE_OF_FEW_ROWS : LOST_SHARE;
  const double flips = fmax(mean(t.smoothed_flips), mean(t.new_flips));
  verdict->bound = fmax(verdict->drop, share * flips);
}

static double decibels(double noise_ratio) { return -10 * log10(noise_ratio); }

weft_verdict shrink_verdict(shrink_judge *judge, double budget, shrink_evidence *evidence) {
  tally worst = noise_of(judge, 0);
  for (size_t o = 1; o < judge->original->output_count; o++) {
    const tally noise = noise_of(judge, o);
    worst = noise.sum > worst.sum ? noise : worst;
  }
  const double error = 100 * (worst.count > 1 ? standard_error(worst) : mean(worst));
  weft_verdict verdict = {.rows = judge->samples.count,
                          .before = INFINITY,
                          .after = decibels(mean(worst)),
                          .drop = 100 * mean(worst),
                          .error = error,
                          .bound = 100 * mean(worst) + fmin(CAUTION * error, budget / 2),
                          .too_few_rows = error > budget / 4,
                          .agreement = NAN,
                          .snr_db = decibels(mean(worst))};
  if (judge->classes > 0) {
    judge_classes(judge, budget, &verdict, evidence);
  }
  return verdict;
}

weft_verdict shrink_weight_verdict(const weft_graph *original, const weft_graph *changed) {
  double worst = 0;
  for (size_t w = 0; w < original->weights_count; w++) {
    const weft_weights *weights = &original->weights[w];
    double power = 0;
    double noise = 0;
    for (size_t row = 0; row < weights->rows; row++) {
      for (size_t column = 0; column < weights->columns; column++) {
        const double was = weft_weights_real(weights, row, column);
        const double change = weft_weights_real(&changed->weights[w], row, column) - was;
        power += was * was;
        noise += change * change;
      }
    }
    worst = power > 0 ? fmax(worst, noise / power) : worst;
  }
  return (weft_verdict){.before = INFINITY,
                        .after = decibels(worst),
                        .drop = 100 * worst,
                        .bound = 100 * worst,
                        .agreement = NAN,
                        .snr_db = decibels(worst)};
}
