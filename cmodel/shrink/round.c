#include "shrink/round.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "datapath/elements.h"

typedef struct {
  float variance;
  uint32_t index;
} ranked;

static int by_variance(const void *left, const void *right) {
  const ranked *a = left;
  const ranked *b = right;
  if (a->variance != b->variance) {
    return a->variance < b->variance ? -1 : 1;
  }
  return a->index < b->index ? -1 : 1;
}

// The elements that matter most are rounded first, while most is left to make up for them.
static weft_status factorise(shrink_factor *factor, const float *matrix, size_t n,
                             const shrink_problem *problem, shrink_pool *pool, weft_error *error) {
  *factor = (shrink_factor){n, POOL_NEW(pool, uint32_t, n),
                            matrix != NULL ? POOL_NEW(pool, float, n *n) : NULL};
  ranked *ranks = POOL_NEW(pool, ranked, n);
  WEFT_TRY(pool_check(pool, error));
  for (size_t i = 0; i < n; i++) {
    ranks[i] = (ranked){matrix != NULL ? matrix[i * n + i] : 1, (uint32_t)i};
  }
  qsort(ranks, n, sizeof *ranks, by_variance);
  // NOLINTBEGIN(clang-analyzer-core.NullDereference): pool_check() has seen to it
  for (size_t i = 0; i < n; i++) {
    const size_t a = factor->order[i] = ranks[i].index;
    for (size_t j = 0; matrix != NULL && j <= i; j++) {
      const size_t b = factor->order[j];
      factor->lower[i * n + j] = matrix[a > b ? a * n + b : b * n + a];
    }
  }
  // NOLINTEND(clang-analyzer-core.NullDereference)
  if (matrix == NULL) {
    return WEFT_OK;
  }
  return shrink_factorised(
      LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'U', (int)n, factor->lower, (int)n), problem, error);
}

static float pivot(const shrink_factor *factor, size_t i) {
  return factor->lower != NULL ? factor->lower[i * factor->size + i] : 1;
}

static float mean_pivot_square(const shrink_rounder *rounder, size_t filter) {
  const shrink_problem *problem = rounder->problem;
  size_t count;
  const shrink_factor *factors =
      rounder->of_blocks + (shrink_blocks_of(problem, filter, &count) - problem->blocks);
  float sum = 0;
  for (const shrink_factor *factor = factors; factor < factors + count; factor++) {
    for (size_t i = 0; i < factor->size; i++) {
      sum += pivot(factor, i) * pivot(factor, i);
    }
  }
  return sum / (float)problem->columns;
}

weft_status shrink_rounder_create(shrink_rounder *rounder, const shrink_problem *problem,
                                  shrink_pool *pool, weft_error *error) {
  *rounder = (shrink_rounder){.problem = problem,
                              .of_blocks = POOL_NEW(pool, shrink_factor, problem->block_count),
                              .importance = POOL_NEW(pool, float, problem->filters),
                              .errors = POOL_NEW(pool, float, problem->filters * problem->columns),
                              .wanted = POOL_NEW(pool, float, problem->columns),
                              .pending = POOL_NEW(pool, float, problem->columns)};
  shrink_factor *of_filters = &rounder->of_filters;
  WEFT_TRY(factorise(of_filters, problem->curvature, problem->filters, problem, pool, error));
  for (size_t b = 0; b < problem->block_count; b++) {
    const shrink_block *block = &problem->blocks[b];
    WEFT_TRY(
        factorise(&rounder->of_blocks[b], block->covariance, block->columns, problem, pool, error));
  }
  for (size_t i = 0; i < problem->filters; i++) {
    const size_t f = of_filters->order[i];
    rounder->importance[f] =
        pivot(of_filters, i) * pivot(of_filters, i) * mean_pivot_square(rounder, f);
  }
  return WEFT_OK;
}

void shrink_level_range(const weft_weights *weights, size_t filter, int32_t *low, int32_t *high) {
  const int32_t zero_point = weights->zero_points[filter];
  const int32_t span = 1 << weights->bits;
  // TFLite keeps int8 weights symmetric.
  const int32_t lowest = weights->type == WEFT_INT8 ? -span / 2 + (span == 256) : 0;
  const int32_t highest = (weights->type == WEFT_INT8 ? span / 2 : span) - 1;
  *low = weft_clamp_to(lowest - zero_point, -SHRINK_MOST_LEVEL, 0);
  *high = weft_clamp_to(highest - zero_point, 0, SHRINK_MOST_LEVEL);
}

typedef struct {
  const float *costs;  // by level
  int32_t low, high;
  float step, weight;
  const float *wanted;
  const uint8_t *mask;
  int16_t *levels;
} filter_job;

// `ideal` is in steps, and `stiffness` is what an error of one step costs.
static int32_t cheapest_level(const filter_job *job, float ideal, float stiffness) {
  const float within = ideal < (float)job->low    ? (float)job->low
                       : ideal > (float)job->high ? (float)job->high
                                                  : ideal;
  const int32_t inner = (int32_t)within;
  const int32_t outwards = within < 0 ? -1 : 1;
  const int32_t choices[] = {inner, inner + outwards, inner - outwards};
  int32_t best = 0;
  float least = stiffness * ideal * ideal + job->costs[0];
  for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
    const int32_t level = weft_clamp_to(choices[i], job->low, job->high);
    const float miss = ideal - (float)level;
    const float cost = stiffness * miss * miss + job->costs[level];
    best = cost < least ? level : best;
    least = cost < least ? cost : least;
  }
  return best;
}

// Babai's nearest plane, which is what Optimal Brain Compression and GPTQ compute.
static double round_block(const filter_job *job, const shrink_factor *factor, size_t first,
                          float *pending) {
  memset(pending, 0, factor->size * sizeof *pending);
  double distortion = 0;
  for (size_t i = factor->size; i-- > 0;) {
    const size_t j = first + factor->order[i];
    const float scale = pivot(factor, i) * job->step;
    const float ideal = (job->wanted[j] * pivot(factor, i) - pending[i]) / scale;
    const float stiffness = job->weight * scale * scale;
    const bool is_free = job->mask == NULL || job->mask[j] != 0;
    const int32_t level = is_free ? cheapest_level(job, ideal, stiffness) : 0;
    job->levels[j] = (int16_t)level;
    distortion += stiffness * (ideal - (float)level) * (ideal - (float)level);
    if (factor->lower != NULL) {
      cblas_saxpy((int)i, (float)level * job->step - job->wanted[j],
                  factor->lower + i * factor->size, 1, pending, 1);
    }
  }
  return distortion;
}

// The filter's target, moved to make up for the errors of the filters before it.
static void aim(shrink_rounder *rounder, size_t rank) {
  const shrink_factor *factor = &rounder->of_filters;
  const size_t columns = rounder->problem->columns;
  const size_t done = factor->size - 1 - rank;
  memcpy(rounder->wanted, rounder->problem->target + factor->order[rank] * columns,
         columns * sizeof(float));
  // Depthwise filters read different inputs, so one cannot stand in for another.
  if (factor->lower != NULL && done > 0 && !rounder->problem->weights->depthwise) {
    cblas_sgemv(CblasRowMajor, CblasTrans, (int)done, (int)columns, -1 / pivot(factor, rank),
                rounder->errors + (rank + 1) * columns, (int)columns,
                factor->lower + (rank + 1) * factor->size + rank, (int)factor->size, 1,
                rounder->wanted, 1);
  }
}

void shrink_round(shrink_rounder *rounder, const shrink_tariff *tariff, const uint8_t *mask,
                  shrink_rounding *rounding) {
  const shrink_problem *problem = rounder->problem;
  const size_t columns = problem->columns;
  rounding->distortion = 0;
  for (size_t rank = problem->filters; rank-- > 0;) {
    const size_t f = rounder->of_filters.order[rank];
    const float root = pivot(&rounder->of_filters, rank);
    filter_job job = {.costs = tariff->of_level + SHRINK_MOST_LEVEL,
                      .step = rounding->steps[f],
                      .weight = root * root,
                      .wanted = rounder->wanted,
                      .mask = mask != NULL ? mask + f * columns : NULL,
                      .levels = rounding->levels + f * columns};
    shrink_level_range(problem->weights, f, &job.low, &job.high);
    job.low = job.low > tariff->low ? job.low : tariff->low;
    job.high = job.high < tariff->high ? job.high : tariff->high;
    aim(rounder, rank);
    size_t count;
    const shrink_block *blocks = shrink_blocks_of(problem, f, &count);
    for (const shrink_block *block = blocks; block < blocks + count; block++) {
      rounding->distortion += round_block(&job, &rounder->of_blocks[block - problem->blocks],
                                          block->first_column, rounder->pending);
    }
    for (size_t j = 0; j < columns; j++) {
      rounder->errors[rank * columns + j] =
          (float)job.levels[j] * job.step - problem->target[f * columns + j];
    }
  }
}
