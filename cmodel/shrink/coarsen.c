#include "shrink/coarsen.h"

#include <math.h>

#include "datapath/elements.h"
#include "formats/source/vectorise.h"
#include "weft/host.h"

// Halving a step costs a bit and quarters an error of step^2 / 12, so the two balance where
// importance * step^2 = price * 6 / ln 2.
static const double BALANCE = 8.656;

// Relative to the balanced step. Rounding that knows the code prefers finer ones.
static const double STRETCHES[] = {0.56, 0.68, 0.83, 1, 1.22};
static const double FINE_STRETCH = 1.1;
// The fractions of the weights that the code table may leave out.
static const double CLIPS[] = {0, 0.003, 0.03};

// What wins most often.
static const double LIKELY_STRETCH = 0.83, LIKELY_CLIP = 0.003;

enum { HURRIED_BEAM = 4, THINNED_GROUP = 8, LEVELS = 2 * SHRINK_MOST_LEVEL + 1 };

static weft_layout layout_of(const shrink_coarsener *c) {
  return (weft_layout){c->codec.subset_size, 1};
}

static void measure_filter(shrink_coarsener *c, size_t f) {
  const shrink_problem *problem = c->rounder.problem;
  int32_t low;
  int32_t high;
  shrink_level_range(problem->weights, f, &low, &high);
  double power = 0;
  float needed = 0;
  for (size_t j = 0; j < problem->columns; j++) {
    const float weight = problem->target[f * problem->columns + j];
    const int32_t limit = weight < 0 ? low : high;
    power += (double)weight * weight;
    needed = limit != 0 && weight / (float)limit > needed ? weight / (float)limit : needed;
  }
  const float step = problem->weights->scales[f];
  c->spread[f] = (float)sqrt(power / (double)problem->columns);
  // Clipping a little costs less than leaving the grid that the weights are on.
  c->finest[f] = needed > 1.02F * step ? needed : step;
}

weft_status shrink_coarsener_create(shrink_coarsener *c, const shrink_problem *problem,
                                    const weft_codec *codec, const uint8_t *mask, shrink_pool *pool,
                                    weft_error *error) {
  const size_t filters = problem->filters;
  const size_t count = filters * problem->columns;
  const size_t positions = weft_positions(problem->weights, (weft_layout){codec->subset_size, 1});
  *c = (shrink_coarsener){
      .codec = *codec,
      .mask = mask,
      .best = {POOL_NEW(pool, float, filters), POOL_NEW(pool, int16_t, count), 0},
      .trial = {POOL_NEW(pool, float, filters), POOL_NEW(pool, int16_t, count), 0},
      .spread = POOL_NEW(pool, float, filters),
      .finest = POOL_NEW(pool, float, filters),
      .thinned = POOL_NEW(pool, uint8_t, count),
      .stream = POOL_NEW(pool, uint8_t, weft_encode_bound(positions)),
      .deltas = POOL_NEW(pool, int8_t, positions)};
  WEFT_TRY(shrink_rounder_create(&c->rounder, problem, pool, error));
  for (size_t f = 0; f < filters; f++) {
    measure_filter(c, f);
  }
  return WEFT_OK;
}

static void share_step(const shrink_coarsener *c, double price, float *steps) {
  const size_t filters = c->rounder.problem->filters;
  double importance = 0;
  double finest = 0;
  double widest = 0;
  for (size_t f = 0; f < filters; f++) {
    importance += c->rounder.importance[f] / (double)filters;
    finest = fmax(finest, c->finest[f]);
    widest = fmax(widest, c->spread[f]);
  }
  for (size_t f = 0; f < filters; f++) {
    steps[f] = (float)fmax(fmin(sqrt(BALANCE * price / importance), 8 * widest), finest);
  }
}

// The filters share one code table, so a step also follows its filter's spread: under a table for
// Laplacian levels the best one goes as the cube root of spread / importance.
static void choose_steps(const shrink_coarsener *c, double price, float *steps) {
  const shrink_problem *problem = c->rounder.problem;
  if (weft_weights_share_scale(problem->weights)) {
    share_step(c, price, steps);
    return;
  }
  double mean = 0;
  for (size_t f = 0; f < problem->filters; f++) {
    mean += c->spread[f] * sqrt((double)c->rounder.importance[f]) / (double)problem->filters;
  }
  for (size_t f = 0; f < problem->filters; f++) {
    const double step =
        sqrt(BALANCE * price) * cbrt(c->spread[f] / (c->rounder.importance[f] * fmax(mean, 1e-30)));
    steps[f] = (float)fmax(fmin(step, 8 * c->spread[f]), c->finest[f]);
  }
}

VECTORISED static void narrow(const int16_t *restrict levels, size_t count, size_t step,
                              int8_t *restrict deltas) {
  for (size_t j = 0; j < count; j++) {
    deltas[j * step] = (int8_t)levels[j];
  }
}

static weft_descriptor encode(shrink_coarsener *c, const int16_t *levels, uint32_t schemes) {
  const shrink_problem *problem = c->rounder.problem;
  const size_t pitch = weft_row_positions(problem->weights, layout_of(c));
  const bool depthwise = problem->weights->depthwise;
  for (size_t f = 0; f < problem->filters; f++) {
    narrow(levels + f * problem->columns, problem->columns, depthwise ? pitch : 1,
           c->deltas + f * (depthwise ? 1 : pitch));
  }
  weft_codec codec = c->codec;
  codec.schemes = schemes;
  weft_descriptor descriptor;
  weft_host_encode(&codec, c->deltas, weft_positions(problem->weights, layout_of(c)), c->stream,
                   &descriptor);
  return descriptor;
}

// Under class-offset, what each code takes; under header-body, what it makes its subset take.
static void code_lengths(shrink_coarsener *c, const int16_t *levels, float *bits, int32_t *top) {
  if ((c->codec.schemes & WEFT_SCHEME_BIT(WEFT_SCHEME_CLASS_OFFSET)) == 0) {
    int32_t reach = 1;
    for (size_t i = 0; i < weft_weights_count(c->rounder.problem->weights); i++) {
      reach |= levels[i] < 0 ? -2 * levels[i] - 1 : 2 * levels[i];
    }
    *top = (2 << ilogb(reach)) - 1;
    for (int32_t code = 0; code < 256; code++) {
      bits[code] = code > 0 ? (float)(ilogb(code) + 1) / 2 : 0;
    }
    return;
  }
  const weft_descriptor descriptor = encode(c, levels, WEFT_SCHEME_BIT(WEFT_SCHEME_CLASS_OFFSET));
  const weft_class_format format = weft_class_format_of(&descriptor);
  const int32_t prefix = format.masked + format.class_bits;
  *top = 0;
  for (int32_t code = 0; code < 256; code++) {
    bits[code] = (float)(prefix + WEFT_MAX_CLASS_WIDTH);
  }
  for (int32_t k = 0; k < 1 << format.class_bits && (k == 0 || format.bases[k] > 0); k++) {
    *top = format.bases[k] + (1 << format.widths[k]) - 1;
    for (int32_t code = format.bases[k]; code <= *top && code < 256; code++) {
      bits[code] = (float)(prefix + format.widths[k]);
    }
  }
  bits[0] = format.masked ? 1 : bits[0];
}

// The tariff of the code that the encoder would give these levels.
static shrink_tariff tariff_for(shrink_coarsener *c, const int16_t *levels) {
  float bits[256];
  int32_t top;
  code_lengths(c, levels, bits, &top);
  shrink_tariff tariff = {top < 253 ? -(top + 1) / 2 : -SHRINK_MOST_LEVEL,
                          top < 253 ? top / 2 : SHRINK_MOST_LEVEL,
                          {0}};
  for (int32_t i = 0; i < LEVELS; i++) {
    const int32_t delta = (i - SHRINK_MOST_LEVEL + 384) % 256 - 128;
    tariff.of_level[i] = (float)c->price * bits[delta < 0 ? -2 * delta - 1 : 2 * delta];
  }
  return tariff;
}

VECTORISED static void round_plainly(const float *restrict weights, size_t count, float inverse,
                                     int16_t *restrict levels) {
  const float most = SHRINK_MOST_LEVEL;
  for (size_t i = 0; i < count; i++) {
    const float steps = weights[i] * inverse;
    const float away = steps + copysignf(0.5F, steps);
    const float above = away < -most ? -most : away;
    levels[i] = (int16_t)(above > most ? most : above);
  }
}

VECTORISED static void clip_levels(int16_t *levels, size_t count, int16_t limit) {
  for (size_t i = 0; i < count; i++) {
    levels[i] = (int16_t)(levels[i] < -limit ? -limit : levels[i] > limit ? limit : levels[i]);
  }
}

// Plain rounding, with the largest levels clipped: a guess at what the code will have to hold.
static void sketch(shrink_coarsener *c, double clip) {
  const shrink_problem *problem = c->rounder.problem;
  const size_t count = problem->filters * problem->columns;
  int16_t *levels = c->trial.levels;
  for (size_t f = 0; f < problem->filters; f++) {
    round_plainly(problem->target + f * problem->columns, problem->columns, 1 / c->trial.steps[f],
                  levels + f * problem->columns);
  }
  if (clip == 0) {
    return;
  }
  size_t of_size[SHRINK_MOST_LEVEL + 1] = {0};
  for (size_t i = 0; i < count; i++) {
    of_size[abs(levels[i])]++;
  }
  int32_t limit = SHRINK_MOST_LEVEL;
  for (size_t clipped = of_size[limit]; limit > 1 && (double)clipped <= clip * (double)count;) {
    clipped += of_size[--limit];
  }
  clip_levels(levels, count, (int16_t)limit);
}

// Rounds with the trial's steps, and keeps the result if it is the best so far.
static bool attempt(shrink_coarsener *c, const shrink_tariff *tariff, const uint8_t *mask,
                    size_t width) {
  shrink_round(&c->rounder, tariff, mask, width, &c->trial);
  const weft_descriptor descriptor = encode(c, c->trial.levels, c->codec.schemes);
  const double cost = c->trial.distortion + c->price * 8 * (double)weft_stream_bytes(&descriptor);
  if (cost >= c->least_cost) {
    return false;
  }
  const shrink_rounding former = c->best;
  c->best = c->trial;
  c->trial = former;
  c->least_cost = cost;
  return true;
}

static bool attempt_sketch(shrink_coarsener *c, double stretch, double clip) {
  choose_steps(c, c->price * stretch * stretch, c->trial.steps);
  sketch(c, clip);
  const shrink_tariff tariff = tariff_for(c, c->trial.levels);
  return attempt(c, &tariff, c->mask, 1);
}

static bool attempt_again(shrink_coarsener *c, const uint8_t *mask, size_t width) {
  memcpy(c->trial.steps, c->best.steps, c->rounder.problem->filters * sizeof(float));
  const shrink_tariff tariff = tariff_for(c, c->best.levels);
  return attempt(c, &tariff, mask, width);
}

// Masks the groups whose few levels are worth less than the mask bits that they keep alive.
static bool thin(shrink_coarsener *c, double eagerness) {
  const shrink_problem *problem = c->rounder.problem;
  size_t thinned = 0;
  for (size_t f = 0; f < problem->filters; f++) {
    const double stiffness = c->rounder.importance[f] * c->best.steps[f] * c->best.steps[f];
    for (size_t j = 0; j < problem->columns; j += THINNED_GROUP) {
      const size_t first = f * problem->columns + j;
      const size_t end = first + weft_min_size(THINNED_GROUP, problem->columns - j);
      double worth = 0;
      double bits = THINNED_GROUP;
      for (size_t i = first; i < end; i++) {
        worth += stiffness * c->best.levels[i] * c->best.levels[i];
        bits += c->best.levels[i] != 0;
      }
      const bool kept = worth > eagerness * c->price * bits;
      thinned += kept ? 0 : end - first;
      for (size_t i = first; i < end; i++) {
        c->thinned[i] = kept && (c->mask == NULL || c->mask[i] != 0);
      }
    }
  }
  // Fewer would not pay for a bit on every group.
  return thinned * THINNED_GROUP > problem->filters * problem->columns;
}

double shrink_signal(shrink_coarsener *c) {
  static const shrink_tariff ONLY_ZERO = {0, 0, {0}};
  choose_steps(c, 0, c->trial.steps);
  shrink_round(&c->rounder, &ONLY_ZERO, NULL, 1, &c->trial);
  return c->trial.distortion;
}

void shrink_coarsen_roughly(shrink_coarsener *c, double price) {
  static const shrink_tariff FREE = {-SHRINK_MOST_LEVEL, SHRINK_MOST_LEVEL, {0}};
  choose_steps(c, price, c->best.steps);
  shrink_round(&c->rounder, &FREE, c->mask, 1, &c->best);
}

static void attempt_sketches(shrink_coarsener *c) {
  double stretch = 1;
  double clip = 0;
  for (size_t s = 0; s < sizeof STRETCHES / sizeof *STRETCHES; s++) {
    for (size_t k = 0; k < sizeof CLIPS / sizeof *CLIPS; k++) {
      if (attempt_sketch(c, STRETCHES[s], CLIPS[k])) {
        stretch = STRETCHES[s];
        clip = CLIPS[k];
      }
    }
  }
  if (!attempt_sketch(c, stretch * FINE_STRETCH, clip)) {
    attempt_sketch(c, stretch / FINE_STRETCH, clip);
  }
  attempt_again(c, c->mask, 1);
}

void shrink_coarsen(shrink_coarsener *c, double price) {
  shrink_coarsen_roughly(c, price);
  if (price == 0) {
    return;
  }
  const weft_descriptor rough = encode(c, c->best.levels, c->codec.schemes);
  c->price = price;
  c->least_cost = c->best.distortion + price * 8 * (double)weft_stream_bytes(&rough);
  if (c->hurried) {
    attempt_sketch(c, LIKELY_STRETCH, LIKELY_CLIP);
    attempt_sketch(c, 1, LIKELY_CLIP);
  } else {
    attempt_sketches(c);
  }
  const size_t width = c->hurried ? HURRIED_BEAM : SHRINK_WIDEST_BEAM;
  attempt_again(c, c->mask, width);
  for (int i = 1; i <= 2 && !c->rounder.problem->weights->depthwise; i++) {
    if (thin(c, 0.6 * i)) {
      attempt_again(c, c->thinned, width);
    }
  }
}
