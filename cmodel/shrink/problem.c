#include "shrink/problem.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "datapath/elements.h"
#include "formats/source/vectorise.h"
#include "weft/random.h"

enum {
  MAX_BLOCK_COLUMNS = 2304,  // factorising takes the cube of this
  BATCH = 256,               // windows gathered at a time
  LEAST_WINDOWS = 8192,
  WINDOWS_PER_COLUMN = 40,
};

// Added to the diagonal, relative to its mean. The second term grows as windows get scarce.
static const double DAMPING = 0.003;
static const double SCARCITY_DAMPING = 0.1;

weft_status shrink_factorised(int info, const shrink_problem *problem, weft_error *error) {
  return info == 0 ? WEFT_OK
                   : WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                               "cannot factorise the statistics of '%.200s' (LAPACK gives %d)",
                               problem->weights->name, info);
}

weft_status shrink_pose(shrink_problem *problem, const weft_weights *weights, shrink_pool *pool,
                        weft_error *error) {
  const size_t filters = weft_weights_filters(weights);
  const size_t columns = weft_weights_count(weights) / filters;
  const size_t blocks = weights->depthwise ? filters : weft_ceil_div(columns, MAX_BLOCK_COLUMNS);
  *problem = (shrink_problem){.weights = weights,
                              .filters = filters,
                              .columns = columns,
                              .target = POOL_NEW(pool, float, filters *columns),
                              .blocks = POOL_NEW(pool, shrink_block, blocks),
                              .block_count = blocks};
  WEFT_TRY(pool_check(pool, error));
  for (size_t f = 0; f < filters; f++) {
    for (size_t j = 0; j < columns; j++) {
      problem->target[f * columns + j] =
          (float)(weights->depthwise ? weft_weights_real(weights, j, f)
                                     : weft_weights_real(weights, f, j));
    }
  }
  for (size_t b = 0; b < blocks; b++) {
    const size_t first = columns * b / blocks;
    const size_t end = columns * (b + 1) / blocks;
    problem->blocks[b] = weights->depthwise
                             ? (shrink_block){b, 1, 0, columns, 0, NULL}
                             : (shrink_block){0, filters, first, end - first, first, NULL};
  }
  return WEFT_OK;
}

// Sums over windows. x is the changed network's window, and r what its outputs lack.
typedef struct {
  shrink_problem *problem;
  const weft_layer *layer;
  const shrink_activations *original, *changed;
  size_t skip;   // a tensor that is added to the layer's output, or SIZE_MAX
  size_t width;  // of a window
  size_t count;
  float *x, *drift, *r;  // a batch; `drift` is the original's window less x
  float *centre;         // taken from each x, so that the sums do not cancel
  double *sum_x, *sum_r;
  float *sum_rx;
  int32_t *line;  // as long as a line of the input
} sums;

// The other operand of a residual add, if it is already computed: this layer can mend its errors.
static size_t find_skip(const shrink_activations *live, size_t index) {
  const weft_graph *graph = live->graph;
  const weft_layer *layer = &graph->layers[index];
  const weft_layer *add = &graph->layers[live->last_use[layer->output]];
  const int32_t lowest = weft_lowest(layer->conv.activation_type);
  if (add->op != WEFT_OP_ADD || layer->conv.out_zero_point <= layer->conv.out_min ||
      layer->conv.out_min > lowest + 1) {
    return SIZE_MAX;
  }
  for (const weft_layer *between = layer + 1; between < add; between++) {
    for (size_t i = 0; i < between->input_count; i++) {
      if (between->inputs[i] == layer->output) {
        return SIZE_MAX;
      }
    }
  }
  const size_t other = add->inputs[add->inputs[0] == layer->output];
  const bool alike =
      weft_shape_equal(&graph->tensors[other].shape, &graph->tensors[layer->output].shape);
  return alike && live->tensors[other] != NULL ? other : SIZE_MAX;
}

INLINED void to_real(const weft_tensor *tensor, const uint8_t *from, size_t count, size_t step,
                     float *restrict to) {
  const uint8_t flip = tensor->type == WEFT_INT8 ? 0x80 : 0;
  const int32_t zero_point = tensor->zero_point + flip;
  for (size_t i = 0; i < count; i++) {
    to[i * step] = tensor->scale * (float)((from[i] ^ flip) - zero_point);
  }
}

// A depthwise layer's window has each channel's taps together.
VECTORISED static void gather(const sums *s, const shrink_activations *live, size_t row,
                              size_t pixel, float *window) {
  const weft_conv *conv = &s->layer->conv;
  const size_t channels = (size_t)conv->in_channels;
  const size_t taps = s->width / channels;
  const size_t line = pixel / conv->x.output;
  const uint8_t *image = shrink_row_of(live, s->layer->inputs[0], row) +
                         line / conv->y.output * (weft_conv_inputs(conv) / conv->batch);
  const int32_t top = (int32_t)(line % conv->y.output) * conv->y.stride - conv->y.pad;
  const int32_t left = (int32_t)(pixel % conv->x.output) * conv->x.stride - conv->x.pad;
  memset(window, 0, s->width * sizeof *window);
  for (int32_t tap = 0; tap < (int32_t)taps; tap++) {
    const int32_t y = top + tap / conv->x.kernel * conv->y.dilation;
    const int32_t x = left + tap % conv->x.kernel * conv->x.dilation;
    if (y >= 0 && y < conv->y.input && x >= 0 && x < conv->x.input) {
      to_real(&live->graph->tensors[s->layer->inputs[0]],
              image + ((size_t)y * conv->x.input + x) * channels, channels,
              conv->depthwise ? taps : 1, window + tap * (conv->depthwise ? 1 : channels));
    }
  }
}

VECTORISED static void add_skip_error(const sums *s, size_t row, size_t pixel, float weight,
                                      float *r) {
  const size_t filters = s->problem->filters;
  const weft_tensor *skip = &s->original->graph->tensors[s->skip];
  const uint8_t *was = shrink_row_of(s->original, s->skip, row) + pixel * filters;
  const uint8_t *is = shrink_row_of(s->changed, s->skip, row) + pixel * filters;
  const uint8_t flip = skip->type == WEFT_INT8 ? 0x80 : 0;
  const float scale = weight * skip->scale;
  for (size_t f = 0; f < filters; f++) {
    r[f] += scale * (float)((was[f] ^ flip) - (is[f] ^ flip));
  }
}

static void sample(sums *s, size_t slot, size_t row, size_t pixel) {
  float *x = s->x + slot * s->width;
  float *drift = s->drift + slot * s->width;
  gather(s, s->changed, row, pixel, x);
  gather(s, s->original, row, pixel, drift);
  cblas_saxpy((int)s->width, -1, x, 1, drift, 1);
  const size_t filters = s->problem->filters;
  float *r = s->r + slot * filters;
  memset(r, 0, filters * sizeof *r);
  if (s->skip != SIZE_MAX) {
    add_skip_error(s, row, pixel, 1, r);
  }
}

static size_t first_of(const shrink_problem *problem, const shrink_block *block) {
  return block->first_filter * problem->columns + block->first_column;
}

static void add_products(sums *s, int count) {
  const shrink_problem *p = s->problem;
  const bool drifted = s->original != s->changed;
  const int width = (int)s->width;
  for (const shrink_block *b = p->blocks; drifted && b < p->blocks + p->block_count; b++) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, (int)b->filters, (int)b->columns, 1,
                s->drift + b->offset, width, p->target + first_of(p, b), (int)p->columns, 1,
                s->r + b->first_filter, (int)p->filters);
  }
  for (const shrink_block *b = p->blocks; b < p->blocks + p->block_count; b++) {
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, (int)b->columns, count, 1, s->x + b->offset,
                width, 1, b->covariance, (int)b->columns);
    if (drifted) {
      cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)b->filters, (int)b->columns, count,
                  1, s->r + b->first_filter, (int)p->filters, s->x + b->offset, width, 1,
                  s->sum_rx + first_of(p, b), (int)p->columns);
    }
  }
}

static void add_batch(sums *s, size_t count) {
  for (size_t i = 0; s->count == 0 && i < count; i++) {
    cblas_saxpy((int)s->width, 1 / (float)count, s->x + i * s->width, 1, s->centre, 1);
  }
  for (size_t i = 0; i < count; i++) {
    float *x = s->x + i * s->width;
    for (size_t j = 0; j < s->width; j++) {
      x[j] -= s->centre[j];
      s->sum_x[j] += x[j];
    }
  }
  add_products(s, (int)count);
  for (size_t i = 0; i < count; i++) {
    for (size_t f = 0; f < s->problem->filters; f++) {
      s->sum_r[f] += s->r[i * s->problem->filters + f];
    }
  }
  s->count += count;
}

// Takes one window at random from each of as many equal stretches as are wanted.
static void add_windows(sums *s, uint64_t seed) {
  const size_t pixels = weft_conv_outputs(&s->layer->conv) / s->problem->filters;
  const uint64_t all = (uint64_t)pixels * s->changed->rows;
  const size_t wanted =
      weft_min_size(all, LEAST_WINDOWS + WINDOWS_PER_COLUMN * s->problem->blocks[0].columns);
  weft_random random = {seed};
  for (size_t i = 0; i < wanted; i++) {
    const uint64_t first = all * i / wanted;
    const uint64_t at = first + weft_random_next(&random) % (all * (i + 1) / wanted - first);
    sample(s, i % BATCH, at / pixels, at % pixels);
    if ((i + 1) % BATCH == 0 || i + 1 == wanted) {
      add_batch(s, i % BATCH + 1);
    }
  }
}

// Sums the inputs that each tap reads over one image: first down the columns, then along them.
VECTORISED static void add_mean_window(const sums *s, const shrink_activations *live, size_t row,
                                       float weight, float *window) {
  const weft_conv *conv = &s->layer->conv;
  const weft_tensor *input = &live->graph->tensors[s->layer->inputs[0]];
  const uint8_t *image = shrink_row_of(live, s->layer->inputs[0], row);
  const size_t channels = (size_t)conv->in_channels;
  const size_t length = channels * conv->x.input;
  const uint8_t flip = input->type == WEFT_INT8 ? 0x80 : 0;
  const int32_t zero_point = input->zero_point + flip;
  const float scale = weight * input->scale / (float)conv->y.output / (float)conv->x.output;
  int32_t *restrict line = s->line;
  for (int32_t ky = 0; ky < conv->y.kernel; ky++) {
    memset(line, 0, length * sizeof *line);
    for (int32_t oy = 0; oy < conv->y.output; oy++) {
      const int32_t y = oy * conv->y.stride - conv->y.pad + ky * conv->y.dilation;
      const size_t end = y >= 0 && y < conv->y.input ? length : 0;
      for (size_t i = 0; i < end; i++) {
        line[i] += (image[y * length + i] ^ flip) - zero_point;
      }
    }
    for (int32_t at = 0; at < conv->x.kernel * conv->x.output; at++) {
      const int32_t kx = at / conv->x.output;
      const int32_t x = at % conv->x.output * conv->x.stride - conv->x.pad + kx * conv->x.dilation;
      float *to = window + (size_t)(ky * conv->x.kernel + kx) * (conv->depthwise ? 1 : channels);
      const size_t step = conv->depthwise ? s->width / channels : 1;
      for (size_t c = 0; x >= 0 && x < conv->x.input && c < channels; c++) {
        to[c * step] += scale * (float)line[x * channels + c];
      }
    }
  }
}

// Each image's mean window counts as one more, scaled about the means so far.
static void add_images(sums *s) {
  const shrink_problem *p = s->problem;
  const size_t rows = s->changed->rows;
  const size_t pixels = weft_conv_outputs(&s->layer->conv) / p->filters;
  const double count = (double)s->count;
  const float weight = (float)sqrt(p->coherence * count / (double)rows);
  for (size_t row = 0; row < rows; row++) {
    float *x = s->x + row % BATCH * s->width;
    float *drift = s->drift + row % BATCH * s->width;
    float *r = s->r + row % BATCH * p->filters;
    memset(x, 0, s->width * sizeof *x);
    add_mean_window(s, s->changed, row, weight, x);
    for (size_t j = 0; j < s->width; j++) {
      drift[j] = -x[j];
      x[j] -= weight * (s->centre[j] + (float)(s->sum_x[j] / count));
    }
    add_mean_window(s, s->original, row, weight, drift);
    for (size_t f = 0; f < p->filters; f++) {
      r[f] = -weight * (float)(s->sum_r[f] / count);
    }
    for (size_t pixel = 0; s->skip != SIZE_MAX && pixel < pixels; pixel++) {
      add_skip_error(s, row, pixel, weight / (float)pixels, r);
    }
    if ((row + 1) % BATCH == 0 || row + 1 == rows) {
      add_products(s, (int)(row % BATCH + 1));
    }
  }
}

static void finish_covariance(const sums *s, const shrink_block *block) {
  const size_t n = block->columns;
  const double count = (double)s->count;
  const double *sum = s->sum_x + block->offset;
  double trace = 0;
  for (size_t i = 0; i < n; i++) {
    float *row = block->covariance + i * n;
    for (size_t j = 0; j <= i; j++) {
      row[j] = (float)((row[j] - sum[i] * sum[j] / count) / count);
    }
    trace += row[i];
  }
  // No input is known better than to its own rounding.
  const double step = s->changed->graph->tensors[s->layer->inputs[0]].scale;
  const double damping =
      trace * (DAMPING / (double)n + SCARCITY_DAMPING / count) + step * step / 12;
  for (size_t i = 0; i < n; i++) {
    block->covariance[i * n + i] += (float)damping;
  }
}

// Ridge regression of what the outputs lack on the changed inputs.
static weft_status refit(const sums *s, const shrink_block *block, float *scratch,
                         weft_error *error) {
  const shrink_problem *p = s->problem;
  const size_t n = block->columns;
  const double count = (double)s->count;
  float *change = s->sum_rx + first_of(p, block);
  for (size_t f = 0; f < block->filters; f++) {
    const double mean_r = s->sum_r[block->first_filter + f] / count;
    for (size_t j = 0; j < n; j++) {
      float *entry = &change[f * p->columns + j];
      *entry = (float)((*entry - mean_r * s->sum_x[block->offset + j]) / count);
    }
  }
  memcpy(scratch, block->covariance, n * n * sizeof *scratch);
  WEFT_TRY(shrink_factorised(LAPACKE_sposv_work(LAPACK_COL_MAJOR, 'U', (int)n, (int)block->filters,
                                                scratch, (int)n, change, (int)p->columns),
                             p, error));
  // Blocks that share a filter would each mend the same error.
  const float share = (float)n / (float)p->columns;
  for (size_t f = 0; f < block->filters; f++) {
    cblas_saxpy((int)n, share, change + f * p->columns, 1,
                p->target + first_of(p, block) + f * p->columns, 1);
  }
  return WEFT_OK;
}

static void finish_means(const sums *s, size_t layer) {
  shrink_problem *p = s->problem;
  for (size_t j = 0; j < s->width; j++) {
    p->mean_input[j] = s->centre[j] + (float)(s->sum_x[j] / (double)s->count);
  }
  for (size_t f = 0; f < p->filters; f++) {
    size_t blocks;
    const float *mean = p->mean_input + shrink_blocks_of(p, f, &blocks)->offset;
    p->mean_output[f] = weft_filter_bias(s->original->graph, layer, f) +
                        s->sum_r[f] / (double)s->count +
                        cblas_dsdot((int)p->columns, p->target + f * p->columns, 1, mean, 1);
  }
}

weft_status shrink_observe(shrink_problem *problem, size_t layer,
                           const shrink_activations *original, const shrink_activations *changed,
                           uint64_t seed, shrink_pool *pool, weft_error *error) {
  const weft_layer *own = &original->graph->layers[layer];
  const size_t channels = (size_t)own->conv.in_channels;
  const size_t width = problem->columns * (own->conv.depthwise ? channels : 1);
  sums s = {.problem = problem,
            .layer = own,
            .original = original,
            .changed = changed,
            .skip = find_skip(original, layer),
            .width = width,
            .x = POOL_NEW(pool, float, BATCH *width),
            .drift = POOL_NEW(pool, float, BATCH *width),
            .r = POOL_NEW(pool, float, BATCH * problem->filters),
            .centre = POOL_NEW(pool, float, width),
            .sum_x = POOL_NEW(pool, double, width),
            .sum_r = POOL_NEW(pool, double, problem->filters),
            .sum_rx = POOL_NEW(pool, float, problem->filters * problem->columns),
            .line = POOL_NEW(pool, int32_t, channels * own->conv.x.input)};
  problem->mean_input = POOL_NEW(pool, float, width);
  problem->mean_output = POOL_NEW(pool, double, problem->filters);
  for (size_t b = 0; b < problem->block_count; b++) {
    shrink_block *block = &problem->blocks[b];
    block->covariance = POOL_NEW(pool, float, block->columns * block->columns);
    if (own->conv.depthwise) {
      block->offset = b / (problem->filters / channels) * problem->columns;
    }
  }
  const size_t widest = problem->blocks[problem->block_count - 1].columns;
  float *scratch = POOL_NEW(pool, float, widest *widest);
  WEFT_TRY(pool_check(pool, error));
  add_windows(&s, seed);
  if (problem->coherence > 0.1 && own->conv.batch == 1) {
    add_images(&s);
  }
  finish_means(&s, layer);
  for (size_t b = 0; b < problem->block_count; b++) {
    finish_covariance(&s, &problem->blocks[b]);
    if (original != changed) {
      WEFT_TRY(refit(&s, &problem->blocks[b], scratch, error));
    }
  }
  return WEFT_OK;
}
