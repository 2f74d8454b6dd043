#include "shrink/beam.h"

#include <cblas.h>
#include <math.h>

#include "datapath/elements.h"
#include "formats/source/vectorise.h"

// Paths fork cheaply within a stretch of this many weights; a matrix product then updates the rest.
enum { STRETCH = 32 };

// What each path has chosen in the stretch, and what its errors so far ask of the weights there.
typedef struct {
  size_t count;
  float cost[SHRINK_WIDEST_BEAM];
  double distortion[SHRINK_WIDEST_BEAM];
  size_t ancestor[SHRINK_WIDEST_BEAM];  // at the start of the stretch
  float pending[SHRINK_WIDEST_BEAM][STRETCH];
  int16_t levels[SHRINK_WIDEST_BEAM][STRETCH];
} paths;

// The two cheapest levels for each path's next weight.
typedef struct {
  float ideal[SHRINK_WIDEST_BEAM];  // in steps
  int32_t inner[SHRINK_WIDEST_BEAM], first[SHRINK_WIDEST_BEAM], second[SHRINK_WIDEST_BEAM];
  float first_cost[SHRINK_WIDEST_BEAM], second_cost[SHRINK_WIDEST_BEAM];
} choices;

shrink_beam shrink_beam_create(size_t most_columns, shrink_pool *pool) {
  const size_t count = SHRINK_WIDEST_BEAM * most_columns;
  return (shrink_beam){{POOL_NEW(pool, float, count), POOL_NEW(pool, float, count)},
                       {POOL_NEW(pool, int16_t, count), POOL_NEW(pool, int16_t, count)}};
}

// Offers each path the level `offset` further from 0 than the one just inside its ideal.
INLINED void offer(size_t count, choices *restrict c, const float *restrict costs, int32_t low,
                   int32_t high, float stiffness, int32_t offset) {
  for (size_t b = 0; b < count; b++) {
    const int32_t wanted = c->inner[b] + (c->ideal[b] < 0 ? -offset : offset);
    const int32_t level = wanted < low ? low : wanted > high ? high : wanted;
    const float miss = c->ideal[b] - (float)level;
    const float barred = ((level == 0) | (level != wanted)) ? INFINITY : 0;
    const float cost = stiffness * miss * miss + costs[level] + barred;
    const float least = c->first_cost[b];
    const int32_t first = c->first[b];
    const int32_t loser = cost < least ? first : level;
    const float loss = cost < least ? least : cost;
    const int32_t second = c->second[b];
    const float next = c->second_cost[b];
    c->first[b] = cost < least ? level : first;
    c->first_cost[b] = cost < least ? cost : least;
    c->second[b] = loss < next ? loser : second;
    c->second_cost[b] = loss < next ? loss : next;
  }
}

// `stiffness` is what an error of one step costs. Level 0 is always on offer.
INLINED void choose(size_t count, choices *restrict c, const float *restrict costs, int32_t low,
                    int32_t high, float stiffness) {
  for (size_t b = 0; b < count; b++) {
    const float ideal = c->ideal[b];
    const float above = ideal < (float)low ? (float)low : ideal;
    c->inner[b] = (int32_t)(above > (float)high ? (float)high : above);
    c->first[b] = c->second[b] = 0;
    c->first_cost[b] = stiffness * ideal * ideal + costs[0];
    c->second_cost[b] = INFINITY;
  }
  for (int32_t offset = -1; offset <= 1; offset++) {
    offer(count, c, costs, low, high, stiffness, offset);
  }
}

INLINED size_t extreme(const float *values, size_t count, float sign) {
  size_t best = 0;
  float most = sign * values[0];
  for (size_t i = 1; i < count; i++) {
    best = sign * values[i] > most ? i : best;
    most = sign * values[i] > most ? sign * values[i] : most;
  }
  return best;
}

// Second choices take the free places, and those of costlier paths.
INLINED void fork_paths(paths *p, choices *c, size_t width) {
  const size_t parents = p->count;
  for (;;) {
    const size_t from = extreme(c->second_cost, parents, -1);
    const size_t to = p->count < width ? p->count : extreme(p->cost, width, 1);
    if (!(c->second_cost[from] < (to == p->count ? INFINITY : p->cost[to]))) {
      return;
    }
    p->count += to == p->count;
    p->cost[to] = c->second_cost[from];
    p->distortion[to] = p->distortion[from];
    p->ancestor[to] = p->ancestor[from];
    memcpy(p->pending[to], p->pending[from], sizeof p->pending[to]);
    memcpy(p->levels[to], p->levels[from], sizeof p->levels[to]);
    c->ideal[to] = c->ideal[from];
    c->first[to] = c->second[from];
    c->second_cost[from] = c->second_cost[to] = INFINITY;
  }
}

VECTORISED static void round_stretch(paths *p, size_t width, const shrink_filter_job *job,
                                     const shrink_factor *factor, size_t start, size_t count) {
  choices c;
  for (size_t k = count; k-- > 0;) {
    const size_t j = factor->order[start + k];
    const float scale = shrink_pivot(factor, start + k) * job->step;
    const float stiffness = job->weight * scale * scale;
    const bool is_free = job->mask == NULL || job->mask[j] != 0;
    for (size_t b = 0; b < p->count; b++) {
      c.ideal[b] = job->wanted[j] / job->step - p->pending[b][k] / scale;
    }
    choose(p->count, &c, job->costs, is_free ? job->low : 0, is_free ? job->high : 0, stiffness);
    for (size_t b = 0; b < p->count; b++) {
      c.second_cost[b] += p->cost[b];
      p->cost[b] += c.first_cost[b];
    }
    if (width > 1) {
      fork_paths(p, &c, width);
    }
    float row[STRETCH] = {0};
    memcpy(row, factor->lower + (start + k) * factor->size + start, k * sizeof *row);
    for (size_t b = 0; b < p->count; b++) {
      const float level = (float)c.first[b];
      const float error = level * job->step - job->wanted[j];
      p->levels[b][k] = (int16_t)c.first[b];
      p->distortion[b] += stiffness * (c.ideal[b] - level) * (c.ideal[b] - level);
      for (size_t i = 0; i < STRETCH; i++) {
        p->pending[b][i] += error * row[i];
      }
    }
  }
}

// Writes the paths into the beam's second rows, from their ancestors' in the first.
static void settle(const paths *p, shrink_beam beam, const shrink_filter_job *job,
                   const shrink_factor *factor, size_t start, size_t count) {
  const size_t n = factor->size;
  float errors[SHRINK_WIDEST_BEAM][STRETCH];
  for (size_t b = 0; b < p->count; b++) {
    const size_t old = p->ancestor[b] * n;
    memcpy(beam.pending[1] + b * n, beam.pending[0] + old, start * sizeof(float));
    memcpy(beam.levels[1] + b * n + start, p->levels[b], count * sizeof(int16_t));
    memcpy(beam.levels[1] + b * n + start + count, beam.levels[0] + old + start + count,
           (n - start - count) * sizeof(int16_t));
    for (size_t k = 0; k < count; k++) {
      errors[b][k] = (float)p->levels[b][k] * job->step - job->wanted[factor->order[start + k]];
    }
  }
  if (start > 0) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)p->count, (int)start, (int)count, 1,
                errors[0], STRETCH, factor->lower + start * n, (int)n, 1, beam.pending[1], (int)n);
  }
}

// Independent weights leave nothing to search, so they take the paths' places side by side.
VECTORISED static double round_apart(const shrink_filter_job *job, size_t count) {
  const float stiffness = job->weight * job->step * job->step;
  choices c;
  float squares[SHRINK_WIDEST_BEAM] = {0};
  for (size_t first = 0; first < count; first += SHRINK_WIDEST_BEAM) {
    const size_t lanes = weft_min_size(SHRINK_WIDEST_BEAM, count - first);
    for (size_t b = 0; b < lanes; b++) {
      c.ideal[b] = job->wanted[first + b] / job->step;
    }
    choose(lanes, &c, job->costs, job->low, job->high, stiffness);
    for (size_t b = 0; job->mask != NULL && b < lanes; b++) {
      c.first[b] = job->mask[first + b] != 0 ? c.first[b] : 0;
    }
    for (size_t b = 0; b < lanes; b++) {
      const float miss = c.ideal[b] - (float)c.first[b];
      job->levels[first + b] = (int16_t)c.first[b];
      squares[b] += miss * miss;
    }
  }
  return stiffness * cblas_sasum(SHRINK_WIDEST_BEAM, squares, 1);
}

double shrink_beam_search(shrink_beam beam, size_t width, const shrink_filter_job *job,
                          const shrink_factor *factor) {
  const size_t n = factor->size;
  if (factor->lower == NULL) {
    return round_apart(job, n);
  }
  paths p;
  p.count = 1;
  p.cost[0] = 0;
  p.distortion[0] = 0;
  memset(beam.pending[0], 0, n * sizeof(float));
  for (size_t end = n; end > 0;) {
    const size_t start = (end - 1) / STRETCH * STRETCH;
    const float least = p.cost[extreme(p.cost, p.count, -1)];
    for (size_t b = 0; b < p.count; b++) {
      p.cost[b] -= least;
      p.ancestor[b] = b;
      memset(p.pending[b], 0, sizeof p.pending[b]);
      memcpy(p.pending[b], beam.pending[0] + b * n + start, (end - start) * sizeof(float));
    }
    round_stretch(&p, width, job, factor, start, end - start);
    settle(&p, beam, job, factor, start, end - start);
    beam = (shrink_beam){{beam.pending[1], beam.pending[0]}, {beam.levels[1], beam.levels[0]}};
    end = start;
  }
  const size_t best = extreme(p.cost, p.count, -1);
  for (size_t i = 0; i < n; i++) {
    job->levels[factor->order[i]] = beam.levels[0][best * n + i];
  }
  return p.distortion[best];
}
