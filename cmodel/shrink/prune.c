// The alternating direction method of multipliers. It keeps a dense and a sparse copy of the
// weights, and ties them ever more tightly: a solve in the eigenbases of G and H, then a
// projection.
#include "shrink/prune.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "weft/sparsity.h"

static const float TIES[] = {0.12F, 0.18F, 0.26F, 0.38F, 0.56F, 0.83F};
enum { STAGES = sizeof TIES / sizeof *TIES, RAMP_STAGES = 2, POLISH_STAGES = 2 };
// With the mask fixed, a loose tie converges fastest.
static const float POLISH_TIE = 0.15F;

static weft_status decompose(shrink_spectrum *spectrum, const float *matrix, size_t n, float *units,
                             const shrink_problem *problem, shrink_pool *pool, weft_error *error) {
  float *vectors = matrix != NULL ? POOL_NEW(pool, float, n *n) : NULL;
  *spectrum = (shrink_spectrum){vectors, POOL_NEW(pool, float, n)};
  WEFT_TRY(pool_check(pool, error));
  for (size_t i = 0; i < n; i++) {
    spectrum->values[i] = 1;
    units[i] = matrix != NULL ? sqrtf(matrix[i * n + i]) : 1;
    for (size_t j = 0; matrix != NULL && j <= i; j++) {
      vectors[i * n + j] = matrix[i * n + j] / (units[i] * units[j]);
    }
  }
  if (matrix == NULL) {
    return WEFT_OK;
  }
  return shrink_factorised(
      LAPACKE_ssyevd(LAPACK_COL_MAJOR, 'V', 'U', (int)n, vectors, (int)n, spectrum->values),
      problem, error);
}

weft_status shrink_pruner_create(shrink_pruner *p, const shrink_problem *problem, size_t group,
                                 const uint8_t *given, shrink_pool *pool, weft_error *error) {
  const size_t count = problem->filters * problem->columns;
  const size_t groups = problem->filters * weft_ceil_div(problem->columns, group);
  *p = (shrink_pruner){.problem = problem,
                       .group = group,
                       .groups = groups,
                       .of_blocks = POOL_NEW(pool, shrink_spectrum, problem->block_count),
                       .filter_units = POOL_NEW(pool, float, problem->filters),
                       .column_units = POOL_NEW(pool, float, problem->columns),
                       .dense = POOL_NEW(pool, float, count),
                       .sparse = POOL_NEW(pool, float, count),
                       .dual = POOL_NEW(pool, float, count),
                       .work = POOL_NEW(pool, float, count),
                       .spare = POOL_NEW(pool, float, count),
                       .energy = POOL_NEW(pool, double, groups),
                       .kept = POOL_NEW(pool, uint8_t, groups),
                       .given = given,
                       .mask = POOL_NEW(pool, uint8_t, count)};
  WEFT_TRY(decompose(&p->of_filters, problem->curvature, problem->filters, p->filter_units, problem,
                     pool, error));
  for (size_t b = 0; b < problem->block_count; b++) {
    const shrink_block *block = &problem->blocks[b];
    WEFT_TRY(decompose(&p->of_blocks[b], block->covariance, block->columns,
                       p->column_units + block->first_column, problem, pool, error));
  }
  for (size_t i = 0; i < count; i++) {
    p->dense[i] = problem->target[i] * p->filter_units[i / problem->columns] *
                  p->column_units[i % problem->columns];
  }
  return WEFT_OK;
}

static void swap_work(shrink_pruner *p) {
  float *former = p->work;
  p->work = p->spare;
  p->spare = former;
}

// Takes `work` into the eigenbases or back.
static void rotate(shrink_pruner *p, bool back) {
  const int filters = (int)p->problem->filters;
  const int pitch = (int)p->problem->columns;
  if (p->of_filters.vectors != NULL) {
    cblas_sgemm(CblasRowMajor, back ? CblasTrans : CblasNoTrans, CblasNoTrans, filters, pitch,
                filters, 1, p->of_filters.vectors, filters, p->work, pitch, 0, p->spare, pitch);
    swap_work(p);
  }
  if (p->of_blocks[0].vectors == NULL) {
    return;
  }
  for (size_t b = 0; b < p->problem->block_count; b++) {
    const size_t first = p->problem->blocks[b].first_column;
    const int n = (int)p->problem->blocks[b].columns;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, back ? CblasNoTrans : CblasTrans, filters, n, n, 1,
                p->work + first, pitch, p->of_blocks[b].vectors, n, 0, p->spare + first, pitch);
  }
  swap_work(p);
}

// Scales `work`, in the eigenbases, by tie / (tie + eigenvalue). Returns its distortion before.
static double damp(shrink_pruner *p, float tie) {
  double distortion = 0;
  float *work = p->work;
  for (size_t f = 0; f < p->problem->filters; f++) {
    for (size_t b = 0; b < p->problem->block_count; b++) {
      for (size_t j = 0; j < p->problem->blocks[b].columns; j++, work++) {
        const float value = p->of_filters.values[f] * p->of_blocks[b].values[j];
        distortion += value * *work * *work;
        *work *= tie / (tie + value);
      }
    }
  }
  return distortion;
}

static void choose_mask(shrink_pruner *p, size_t count) {
  const size_t columns = p->problem->columns;
  const size_t size = p->problem->filters * columns;
  double *energy = p->energy;
  for (size_t row = 0; row < size; row += columns) {
    for (size_t j = 0; j < columns; j += p->group, energy++) {
      *energy = 0;
      for (size_t i = row + j; i < row + weft_min_size(j + p->group, columns); i++) {
        *energy += p->given == NULL || p->given[i] != 0 ? p->work[i] * p->work[i] : 0;
      }
    }
  }
  weft_reduced_mask(p->energy, p->groups, count, p->kept);
  weft_expand_mask(p->problem->weights, (weft_group){1, (uint32_t)p->group}, p->kept, p->mask);
  for (size_t i = 0; p->given != NULL && i < size; i++) {
    p->mask[i] &= p->given[i] != 0;
  }
}

// `dual` is kept unscaled, so that the tie may change. A `count` of SIZE_MAX keeps the mask.
static void iterate(shrink_pruner *p, float tie, size_t count) {
  const size_t size = p->problem->filters * p->problem->columns;
  for (size_t i = 0; i < size; i++) {
    p->work[i] = p->sparse[i] - p->dual[i] / tie - p->dense[i];
  }
  rotate(p, false);
  damp(p, tie);
  rotate(p, true);
  for (size_t i = 0; i < size; i++) {
    p->work[i] += p->dense[i] + p->dual[i] / tie;
  }
  if (count != SIZE_MAX) {
    choose_mask(p, count);
  }
  for (size_t i = 0; i < size; i++) {
    p->sparse[i] = p->mask[i] != 0 ? p->work[i] : 0;
    p->dual[i] = tie * (p->work[i] - p->sparse[i]);
  }
}

double shrink_prune(shrink_pruner *p, size_t count, int effort, float *pruned) {
  const size_t columns = p->problem->columns;
  const size_t size = p->problem->filters * columns;
  memcpy(p->sparse, p->dense, size * sizeof(float));
  memset(p->dual, 0, size * sizeof(float));
  for (int i = 0; i < STAGES * effort; i++) {
    const double left = fmax(1 - (double)(i + 1) / (RAMP_STAGES * effort), 0);
    iterate(p, TIES[i / effort], (size_t)((double)count * (1 - left * left * left)));
  }
  for (int i = 0; i < POLISH_STAGES * effort; i++) {
    iterate(p, POLISH_TIE, SIZE_MAX);
  }
  for (size_t i = 0; i < size; i++) {
    pruned[i] = p->sparse[i] / (p->filter_units[i / columns] * p->column_units[i % columns]);
    p->work[i] = p->sparse[i] - p->dense[i];
  }
  rotate(p, false);
  return damp(p, 1);
}
