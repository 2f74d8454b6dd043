// The search for the highest price, in distortion for a bit or a cycle, that the budget allows.
#include <cblas.h>
#include <math.h>

#include "shrink/fit.h"
#include "shrink/shortlist.h"
#include "weft/random.h"

enum { MOST_HELD_OUT = 5000, MOST_JUDGED_ELEMENTS = 1 << 26 };
enum { MOST_FITS = 10, MOST_FILLINGS = 3, MOST_TUNINGS = 3 };
_Static_assert(2 + MOST_FITS + MOST_FILLINGS + MOST_TUNINGS <= SHRINK_MOST_CANDIDATES,
               "the shortlist holds them");

// The first candidate aims at this distortion.
static const double FIRST_DISTORTION = 0.01;
// Until a price is past the budget, the next is at least this much higher.
static const double LEAST_RISE = 1.4;
// The search ends once prices within and past the budget are this close.
static const double CLOSE_PRICES = 1.07;
// A tensor whose code changes with the price can take this share of all bytes at one go.
static const double LEAP = 0.04;
// Fine-tuning mends about this factor in price.
static const double TUNING_GAIN = 1.4;

typedef struct {
  shrink_fitter fitter;
  const weft_shrinking *options;
  shrink_judge judge;
  double score;  // the user's, of the original
  uint32_t tunings;
  shrink_shortlist list;
  weft_shrunk *result;
} search;

static bool is_forced(const weft_shrinking *options) {
  return options->sparsity > 0 || options->masks != NULL;
}

static weft_status judge(search *s, const weft_graph *graph, weft_verdict *verdict,
                         shrink_evidence *evidence, weft_error *error) {
  const weft_shrinking *options = s->options;
  if (options->metric == WEFT_METRIC_USER) {
    double score = s->score;
    if (graph != s->fitter.original) {
      WEFT_TRY(options->score(options->context, graph, &score, error));
    }
    *verdict = (weft_verdict){.before = s->score,
                              .after = score,
                              .drop = s->score - score,
                              .error = NAN,
                              .bound = s->score - score,
                              .agreement = NAN,
                              .snr_db = NAN};
  } else if (graph->layer_count == 0) {
    *verdict = shrink_weight_verdict(s->fitter.original, graph);
  } else {
    WEFT_TRY(shrink_hear(&s->judge, graph, error));
    *verdict = shrink_verdict(&s->judge, options->max_drop, evidence);
  }
  return WEFT_OK;
}

static weft_status held_out_distortion(search *s, const weft_graph *graph, double *distortion,
                                       weft_error *error) {
  *distortion = 0;
  if (s->options->metric != WEFT_METRIC_USER) {
    WEFT_TRY(shrink_hear(&s->judge, graph, error));
    *distortion = shrink_distortion(&s->judge);
  }
  return WEFT_OK;
}

// Fine-tuning on few rows can do harm, and is then undone.
static weft_status tune(search *s, weft_graph *graph, bool *tuned, weft_error *error) {
  const weft_shrinking *options = s->options;
  double before;
  double after = 0;
  WEFT_TRY(held_out_distortion(s, graph, &before, error));
  weft_graph other;
  WEFT_TRY(weft_graph_copy(graph, &other, error));
  weft_status status = options->tune(options->context, &other, s->fitter.masks, &s->fitter.samples,
                                     s->tunings++, error);
  status = status == WEFT_OK ? held_out_distortion(s, &other, &after, error) : status;
  *tuned = after < before || options->metric == WEFT_METRIC_USER;
  if (*tuned) {
    const weft_graph untuned = *graph;
    *graph = other;
    other = untuned;
  }
  weft_graph_free(&other);
  return status;
}

static weft_status build(search *s, shrink_entry *entry, shrink_evidence *evidence,
                         weft_error *error) {
  const weft_shrinking *options = s->options;
  weft_graph *graph = &entry->graph;
  weft_candidate *candidate = &entry->candidate;
  WEFT_TRY(weft_graph_copy(s->fitter.original, graph, error));
  if (options->for_cycles && isnan(options->sparsity)) {
    shrink_share_by_price(&s->fitter, entry->price);
  }
  WEFT_TRY(shrink_fit(&s->fitter, entry->price, graph, error));
  if (candidate->tuned) {
    WEFT_TRY(tune(s, graph, &candidate->tuned, error));
  }
  WEFT_TRY(judge(s, graph, &candidate->verdict, evidence, error));
  return weft_total_footprint(graph, &options->target, &candidate->total, error);
}

static weft_status try_price(search *s, double price, weft_candidate *candidate,
                             weft_error *error) {
  shrink_entry entry = {.price = price, .candidate = *candidate};
  shrink_evidence evidence = {.drop = NAN};
  const weft_status status = build(s, &entry, &evidence, error);
  if (status != WEFT_OK) {
    weft_graph_free(&entry.graph);
    return status;
  }
  *candidate = shrink_shortlist_add(&s->list, &entry, evidence, s->options->max_drop)->candidate;
  s->result->candidates++;
  if (s->options->tried != NULL) {
    s->options->tried(s->options->context, candidate);
  }
  return WEFT_OK;
}

// The drop grows about in proportion to the price, but is noisy, so each guess is reined in.
static double next_price(shrink_bracket known, double price, double bound, double budget) {
  const double factor = bound > 0 ? fmin(fmax(budget / bound, 0.125), 4) : 4;
  if (known.low == 0 || isinf(known.high)) {
    return known.low == 0 ? known.high * fmin(factor, 0.7) : known.low * fmax(factor, LEAST_RISE);
  }
  const double rein = pow(known.high / known.low, 0.3);
  return fmin(fmax(price * factor, known.low * rein), known.high / rein);
}

static weft_status close_in(search *s, double price, int tries, bool tuned, weft_error *error) {
  s->list.series = s->list.count;
  shrink_bracket known = shrink_shortlist_bracket(&s->list);
  for (int i = 0; i < tries && known.high > known.low * CLOSE_PRICES; i++) {
    weft_candidate candidate = {.tuned = tuned};
    WEFT_TRY(try_price(s, price, &candidate, error));
    known = shrink_shortlist_bracket(&s->list);
    price = next_price(known, price, candidate.verdict.bound, s->options->max_drop);
  }
  return WEFT_OK;
}

// If the budget ends within one tensor's leap, that tensor is held back and the others go on.
static weft_status fill_gap(search *s, shrink_bracket known, weft_error *error) {
  if (known.within == NULL || known.past == NULL || s->options->for_cycles) {
    return WEFT_OK;
  }
  for (size_t w = 0; w < known.within->graph.weights_count; w++) {
    weft_footprint before;
    weft_footprint after;
    WEFT_TRY(weft_footprint_of(&known.within->graph, w, &s->options->target, &before, error));
    WEFT_TRY(weft_footprint_of(&known.past->graph, w, &s->options->target, &after, error));
    if ((double)before.bytes - (double)after.bytes >
        LEAP * (double)known.within->candidate.total.bytes) {
      // Somewhat lower, for a change in its inputs could tip it over.
      s->fitter.plans[w].held_price = known.low / CLOSE_PRICES;
      return close_in(s, known.high * LEAST_RISE, MOST_FILLINGS, false, error);
    }
  }
  return WEFT_OK;
}

static weft_status explore(search *s, double price, weft_error *error) {
  const weft_shrinking *options = s->options;
  const bool tunes = options->tune != NULL;
  if (is_forced(options)) {
    weft_candidate finest = {.tuned = tunes};
    WEFT_TRY(try_price(s, 0, &finest, error));
    if (isnan(options->max_drop) || !finest.within_budget) {
      return WEFT_OK;
    }
  }
  if (!tunes || !is_forced(options)) {
    s->list.family = s->list.count;
    WEFT_TRY(close_in(s, price, MOST_FITS, false, error));
    const shrink_bracket known = shrink_shortlist_bracket(&s->list);
    price = known.low > 0 ? known.low * TUNING_GAIN : known.high;
    WEFT_TRY(tunes ? WEFT_OK : fill_gap(s, known, error));
  }
  s->list.family = s->list.count;
  return tunes ? close_in(s, price, MOST_TUNINGS, true, error) : WEFT_OK;
}

static size_t most_held_out(const weft_graph *graph) {
  size_t elements = 1;
  for (size_t o = 0; o < graph->output_count; o++) {
    bool chooses = false;
    elements += weft_shape_elements(&graph->tensors[weft_judged_tensor(graph, o, &chooses)].shape);
  }
  return weft_min_size(MOST_HELD_OUT, 2 + MOST_JUDGED_ELEMENTS / elements);
}

static weft_status split_rows(search *s, const weft_array *inputs, const weft_array *labels,
                              size_t rows, weft_error *error) {
  const bool holds_out = s->options->metric != WEFT_METRIC_USER;
  if (rows < 1 + (size_t)holds_out) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "too few calibration rows (%zu): some fit the weights, and others judge them",
                     rows);
  }
  size_t *order = POOL_NEW(&s->fitter.pool, size_t, rows);
  WEFT_TRY(pool_check(&s->fitter.pool, error));
  weft_random random = {s->options->seed};
  for (size_t i = 0; i < rows; i++) {
    const size_t other = weft_random_next(&random) % (i + 1);
    order[i] = order[other];
    order[other] = i;
  }
  const size_t held = holds_out ? weft_min_size(rows / 2, most_held_out(s->fitter.original)) : 0;
  s->fitter.samples = (weft_samples){inputs, labels, order + held, rows - held};
  s->result->fitted_rows = rows - held;
  const weft_samples held_out = {inputs, labels, order, held};
  return holds_out ? shrink_judge_create(&s->judge, s->fitter.original, &held_out,
                                         s->options->metric, &s->fitter.pool, error)
                   : WEFT_OK;
}

static bool is_changeable(const weft_graph *graph, size_t weights) {
  for (size_t l = 0; l < graph->layer_count; l++) {
    if (weft_layer_has_filters(&graph->layers[l]) && graph->layers[l].weights == weights) {
      return weft_layer_is_changeable(graph, l);
    }
  }
  return graph->layer_count == 0;
}

static weft_status take_mask(shrink_fitter *fitter, size_t w, weft_error *error) {
  const weft_weights *weights = &fitter->original->weights[w];
  const uint8_t *mask = fitter->options->masks[w];
  const size_t count = weft_weights_count(weights);
  if (mask == NULL || memchr(mask, 0, count) == NULL) {
    return WEFT_OK;
  }
  if (!is_changeable(fitter->original, w)) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                     "cannot mask '%.200s': it does not belong to exactly one accelerated layer",
                     weights->name);
  }
  uint8_t *given = fitter->plans[w].given = POOL_NEW(&fitter->pool, uint8_t, count);
  WEFT_TRY(pool_check(&fitter->pool, error));
  const size_t columns = count / weft_weights_filters(weights);
  for (size_t i = 0; i < count; i++) {
    given[i] = mask[shrink_stored_at(weights, i / columns, i % columns)];
  }
  return WEFT_OK;
}

static weft_status make_plans(shrink_fitter *fitter, weft_error *error) {
  const weft_graph *graph = fitter->original;
  fitter->plans = POOL_NEW(&fitter->pool, shrink_plan, graph->weights_count);
  fitter->masks = POOL_NEW(&fitter->pool, uint8_t *, graph->weights_count);
  WEFT_TRY(pool_check(&fitter->pool, error));
  for (size_t w = 0; w < graph->weights_count; w++) {
    const weft_weights *weights = &graph->weights[w];
    if (weights->block > 0) {
      return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "weights '%.200s' have a scale per block",
                       weights->name);
    }
    if (fitter->options->tune != NULL && is_changeable(graph, w)) {
      fitter->masks[w] = POOL_NEW(&fitter->pool, uint8_t, weft_weights_count(weights));
    }
    if (fitter->options->masks != NULL) {
      WEFT_TRY(take_mask(fitter, w, error));
    }
  }
  return pool_check(&fitter->pool, error);
}

// The original stands unless something does better.
static weft_status start_from_original(search *s, weft_footprint *whole, weft_error *error) {
  const weft_graph *original = s->fitter.original;
  if (s->options->metric == WEFT_METRIC_USER) {
    WEFT_TRY(s->options->score(s->options->context, original, &s->score, error));
  }
  WEFT_TRY(weft_total_footprint(original, &s->options->target, whole, error));
  if (s->options->for_cycles && whole->cycles == 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "counting cycles needs a network, and subsets that the accelerator takes");
  }
  if (!is_forced(s->options)) {
    shrink_entry unchanged = {.candidate = {.total = *whole}};
    WEFT_TRY(judge(s, original, &unchanged.candidate.verdict, &(shrink_evidence){0}, error));
    WEFT_TRY(weft_graph_copy(original, &unchanged.graph, error));
    shrink_shortlist_add(&s->list, &unchanged, (shrink_evidence){.drop = NAN}, INFINITY);
  }
  return WEFT_OK;
}

static weft_status run(search *s, const weft_array *inputs, const weft_array *labels, size_t rows,
                       weft_error *error) {
  const weft_graph *graph = s->fitter.original;
  const weft_shrinking *options = s->options;
  WEFT_TRY(make_plans(&s->fitter, error));
  if (graph->layer_count > 0) {
    WEFT_TRY(split_rows(s, inputs, labels, rows, error));
  }
  weft_footprint whole;
  WEFT_TRY(start_from_original(s, &whole, error));
  if (isnan(options->max_drop) && !is_forced(options)) {
    return WEFT_OK;
  }
  WEFT_TRY(shrink_survey(&s->fitter, error));
  if (options->sparsity > 0) {
    WEFT_TRY(shrink_share_sparsity(&s->fitter, options->sparsity, error));
  }
  // At the balance, each weight adds about the price of a bit to the distortion.
  const double units = options->for_cycles
                           ? (double)whole.cycles / 8
                           : (double)whole.subsets * options->target.codec.subset_size;
  const double tensors = graph->layer_count > 0 ? 1 : (double)graph->weights_count;
  return explore(s, FIRST_DISTORTION * tensors / fmax(units, 1), error);
}

static weft_status take_best(search *s, weft_graph *changed, weft_error *error) {
  shrink_entry *best = shrink_shortlist_best(&s->list, s->options->for_cycles);
  if (best == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH,
                     "the pruning alone may cost %.2f, which is past the budget of %g",
                     s->list.entries[0].candidate.verdict.bound, s->options->max_drop);
  }
  *changed = best->graph;
  best->graph = (weft_graph){0};
  s->result->verdict = best->candidate.verdict;
  s->result->tuned = best->candidate.tuned;
  s->result->changed = is_forced(s->options) || best != s->list.entries;
  return WEFT_OK;
}

static weft_status check_options(const weft_graph *graph, bool labels,
                                 const weft_shrinking *options, weft_error *error) {
  const weft_metric metric = options->metric;
  const bool measurable = metric == WEFT_METRIC_USER
                              ? options->score != NULL
                              : (metric == WEFT_METRIC_WEIGHT_SNR) == (graph->layer_count == 0) &&
                                    (metric != WEFT_METRIC_TOP1 || labels);
  if (!measurable) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the metric does not suit this model and its data");
  }
  if (graph->real || options->group == 0 || options->max_drop <= 0 || options->sparsity < 0 ||
      options->sparsity > 1 || (options->tune != NULL && graph->layer_count == 0)) {
    return WEFT_FAIL(
        error, WEFT_ERR_ARGUMENT,
        "shrinking needs an integer graph, a group, a budget above 0, a sparsity from 0 "
        "to 1, and layers to fine-tune");
  }
  return weft_codec_check(&options->target.codec, error);
}

weft_status weft_shrink(const weft_graph *graph, const weft_array *inputs, const weft_array *labels,
                        size_t rows, const weft_shrinking *options, weft_graph *changed,
                        weft_shrunk *result, weft_error *error) {
  *changed = (weft_graph){0};
  *result = (weft_shrunk){0};
  WEFT_TRY(check_options(graph, labels != NULL, options, error));
  const weft_metric metric = options->metric == WEFT_METRIC_USER
                                 ? weft_default_metric(graph, labels != NULL)
                                 : options->metric;
  search s = {.fitter = {.original = graph, .options = options, .metric = metric},
              .options = options,
              .result = result};
  // Sums must not depend on the number of cores.
  const int threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
  weft_status status = run(&s, inputs, labels, rows, error);
  openblas_set_num_threads(threads);
  status = status == WEFT_OK ? take_best(&s, changed, error) : status;
  shrink_shortlist_free(&s.list);
  return pool_close(&s.fitter.pool, status);
}
