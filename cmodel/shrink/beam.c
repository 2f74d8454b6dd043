#include "shrink/beam.h"

#include <cblas.h>
#include <math.h>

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

// The two cheapest levels for each path's next weight, and the path's cost with them.
typedef struct {
  float ideal[SHRINK_WIDEST_BEAM];  // in steps
  int32_t first[SHRINK_WIDEST_BEAM], second[SHRINK_WIDEST_BEAM];
  float second_cost[SHRINK_WIDEST_BEAM];
} choices;

shrink_beam shrink_beam_create(size_t most_columns, shrink_pool *pool) {
  const size_t count = SHRINK_WIDEST_BEAM * most_columns;
  return (shrink_beam){{POOL_NEW(pool, float, count), POOL_NEW(pool, float, count)},
                       {POOL_NEW(pool, int16_t, count), POOL_NEW(pool, int16_t, count)}};
}

// `stiffness` is what an error of one step costs.
INLINED void choose(paths *restrict p, choices *restrict c, const float *restrict costs,
                    int32_t low, int32_t high, float stiffness) {
  for (size_t b = 0; b < p->count; b++) {
    const float ideal = c->ideal[b];
    const float within = ideal < (float)low    ? (float)low
                         : ideal > (float)high ? (float)high
                                               : ideal;
    const int32_t inner = (int32_t)within;
    const int32_t outwards = within < 0 ? -1 : 1;
    int32_t first = 0;
    int32_t second = 0;
    float least = stiffness * ideal * ideal + costs[0];
    float next = INFINITY;
    for (int32_t offset = -1; offset <= 1; offset++) {
      const int32_t level = inner + offset * outwards;
      const bool allowed = (level != 0) & (level >= low) & (level <= high);
      const float miss = ideal - (float)level;
      const float cost =
          stiffness * miss * miss + costs[allowed ? level : 0] + (allowed ? 0 : INFINITY);
      second = cost < least ? first : cost < next ? level : second;
      next = cost < least ? least : cost < next ? cost : next;
      first = cost < least ? level : first;
      least = cost < least ? cost : least;
    }
    c->first[b] = first;
    c->second[b] = second;
    c->second_cost[b] = p->cost[b] + next;
    p->cost[b] += least;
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
    choose(p, &c, job->costs, is_free ? job->low : 0, is_free ? job->high : 0, stiffness);
    if (width > 1) {
      fork_paths(p, &c, width);
    }
    float row[STRETCH] = {0};
    if (factor->lower != NULL) {
      memcpy(row, factor->lower + (start + k) * factor->size + start, k * sizeof *row);
    }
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
  if (factor->lower != NULL && start > 0) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)p->count, (int)start, (int)count, 1,
                errors[0], STRETCH, factor->lower + start * n, (int)n, 1, beam.pending[1], (int)n);
  }
}

double shrink_beam_search(shrink_beam beam, size_t width, const shrink_filter_job *job,
                          const shrink_factor *factor) {
  const size_t n = factor->size;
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
    // Independent weights leave nothing to search.
    round_stretch(&p, factor->lower != NULL ? width : 1, job, factor, start, end - start);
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
