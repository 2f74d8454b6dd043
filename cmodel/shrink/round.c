#include "shrink/round.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "datapath/elements.h"
#include "shrink/rank.h"

// The elements that matter most are rounded first, while most is left to make up for them.
static weft_status factorise(shrink_factor *factor, const float *matrix, size_t n,
                             const shrink_problem *problem, shrink_pool *pool, weft_error *error) {
  *factor = (shrink_factor){n, POOL_NEW(pool, uint32_t, n),
                            matrix != NULL ? POOL_NEW(pool, float, n *n) : NULL};
  shrink_ranked *ranks = POOL_NEW(pool, shrink_ranked, n);
  WEFT_TRY(pool_check(pool, error));
  for (size_t i = 0; i < n; i++) {
    ranks[i] = (shrink_ranked){matrix != NULL ? matrix[i * n + i] : 1, (uint32_t)i};
  }
  shrink_rank(ranks, n);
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

static float mean_pivot_square(const shrink_rounder *rounder, size_t filter) {
  const shrink_problem *problem = rounder->problem;
  size_t count;
  const shrink_factor *factors =
      rounder->of_blocks + (shrink_blocks_of(problem, filter, &count) - problem->blocks);
  float sum = 0;
  for (const shrink_factor *factor = factors; factor < factors + count; factor++) {
    for (size_t i = 0; i < factor->size; i++) {
      sum += shrink_pivot(factor, i) * shrink_pivot(factor, i);
    }
  }
  return sum / (float)problem->columns;
}

weft_status shrink_rounder_create(shrink_rounder *rounder, const shrink_problem *problem,
                                  shrink_pool *pool, weft_error *error) {
  *rounder = (shrink_rounder){
      .problem = problem,
      .of_blocks = POOL_NEW(pool, shrink_factor, problem->block_count),
      .importance = POOL_NEW(pool, float, problem->filters),
      .errors = POOL_NEW(pool, float, problem->filters * problem->columns),
      .wanted = POOL_NEW(pool, float, problem->columns),
      .beam = shrink_beam_create(problem->blocks[problem->block_count - 1].columns, pool)};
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
        shrink_pivot(of_filters, i) * shrink_pivot(of_filters, i) * mean_pivot_square(rounder, f);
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

// The filter's target, moved to make up for the errors of the filters before it.
static void aim(shrink_rounder *rounder, size_t rank) {
  const shrink_factor *factor = &rounder->of_filters;
  const size_t columns = rounder->problem->columns;
  const size_t done = factor->size - 1 - rank;
  memcpy(rounder->wanted, rounder->problem->target + factor->order[rank] * columns,
         columns * sizeof(float));
  // Depthwise filters read different inputs, so one cannot stand in for another.
  if (factor->lower != NULL && done > 0 && !rounder->problem->weights->depthwise) {
    cblas_sgemv(CblasRowMajor, CblasTrans, (int)done, (int)columns, -1 / shrink_pivot(factor, rank),
                rounder->errors + (rank + 1) * columns, (int)columns,
                factor->lower + (rank + 1) * factor->size + rank, (int)factor->size, 1,
                rounder->wanted, 1);
  }
}

static double round_filter(shrink_rounder *rounder, shrink_filter_job *job, size_t f,
                           const uint8_t *mask, size_t width, shrink_rounding *rounding) {
  const shrink_problem *problem = rounder->problem;
  size_t count;
  const shrink_block *blocks = shrink_blocks_of(problem, f, &count);
  double distortion = 0;
  for (const shrink_block *block = blocks; block < blocks + count; block++) {
    const size_t first = f * problem->columns + block->first_column;
    job->wanted = rounder->wanted + block->first_column;
    job->mask = mask != NULL ? mask + first : NULL;
    job->levels = rounding->levels + first;
    distortion +=
        shrink_beam_search(rounder->beam, width, job, &rounder->of_blocks[block - problem->blocks]);
  }
  return distortion;
}

// The tensor's code is fixed by now, and each filter can suit its step to it.
static float best_step(shrink_rounder *rounder, shrink_filter_job job, size_t f,
                       const uint8_t *mask, shrink_rounding *rounding) {
  static const float STRETCHES[] = {1, 0.83F, 0.91F, 1.1F, 1.21F};
  const size_t columns = rounder->problem->columns;
  double least = INFINITY;
  float best = job.step;
  for (size_t i = 0; i < sizeof STRETCHES / sizeof *STRETCHES; i++) {
    job.step = fmaxf(rounding->steps[f] * STRETCHES[i], rounder->problem->weights->scales[f]);
    double cost = round_filter(rounder, &job, f, mask, 1, rounding);
    for (size_t j = 0; j < columns; j++) {
      cost += job.costs[rounding->levels[f * columns + j]];
    }
    best = cost < least ? job.step : best;
    least = fmin(cost, least);
  }
  return best;
}

void shrink_round(shrink_rounder *rounder, const shrink_tariff *tariff, const uint8_t *mask,
                  size_t width, shrink_rounding *rounding) {
  const shrink_problem *problem = rounder->problem;
  const size_t columns = problem->columns;
  rounding->distortion = 0;
  for (size_t rank = problem->filters; rank-- > 0;) {
    const size_t f = rounder->of_filters.order[rank];
    const float root = shrink_pivot(&rounder->of_filters, rank);
    shrink_filter_job job = {.costs = tariff->of_level + SHRINK_MOST_LEVEL,
                             .step = rounding->steps[f],
                             .weight = root * root};
    shrink_level_range(problem->weights, f, &job.low, &job.high);
    job.low = job.low > tariff->low ? job.low : tariff->low;
    job.high = job.high < tariff->high ? job.high : tariff->high;
    aim(rounder, rank);
    if (width > 1 && !weft_weights_share_scale(problem->weights)) {
      rounding->steps[f] = job.step = best_step(rounder, job, f, mask, rounding);
    }
    rounding->distortion += round_filter(rounder, &job, f, mask, width, rounding);
    for (size_t j = 0; problem->curvature != NULL && j < columns; j++) {
      rounder->errors[rank * columns + j] =
          (float)rounding->levels[f * columns + j] * job.step - problem->target[f * columns + j];
    }
  }
}
