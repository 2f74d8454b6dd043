// Plans for layers without weights. A case that no kernel covers is left to the golden model.
#include <math.h>

#include "datapath/fixed_point.h"
#include "plan/planner.h"

enum {
  MIN_CHUNK = 2048,
  MAX_WINDOW = 1 << 14,  // pixels whose sum stays exact in a float
};

static bool is_8_bit(weft_dtype type) { return type == WEFT_INT8 || type == WEFT_UINT8; }

static weft_byte_clamp saturation(const weft_tensor *output) {
  return (weft_byte_clamp){weft_unsigned(output->type, output->zero_point), 0, 255,
                           weft_flip(output->type)};
}

static void plan_uniform(weft_rescales *rescales, weft_multiplier multiplier,
                         weft_rounding rounding, weft_value_range range) {
  weft_multiplier multipliers[WEFT_MAX_QUAD];
  for (size_t lane = 0; lane < WEFT_MAX_QUAD; lane++) {
    multipliers[lane] = multiplier;
  }
  weft_plan_rescales(rescales, WEFT_MAX_QUAD, multipliers, rounding, range);
}

static double real(weft_multiplier multiplier) {
  return ldexp(multiplier.mantissa, multiplier.shift - 31);
}

// Leaves `certain_bits` 0 where no estimate is good enough.
static void plan_estimate(const weft_binary *binary, weft_binary_plan *add) {
  const double output = real(binary->output);
  const double factors[2] = {ldexp(real(binary->inputs[0]) * output, binary->left_shift),
                             ldexp(real(binary->inputs[1]) * output, binary->left_shift)};
  const int bits = 30 - ilogb(255 * (factors[0] + factors[1]) + 256);
  if (bits < 12 || binary->output.shift >= 0) {
    return;
  }
  // In units of 2^-bits: each factor is off by up to 1/2 for each of 255 steps, each input's
  // rescaling by up to 1, and the first of the output's two roundings by up to 1/2.
  const double error = 256 + ldexp(2 * output + ldexp(0.5, binary->output.shift), bits);
  const uint32_t doubt = UINT32_C(4) << ilogb(error);  // more than twice the error
  add->fraction_bits = bits;
  add->certain_bits = ((UINT32_C(1) << bits) - 1) & ~(doubt - 1);
  add->offset = (UINT32_C(1) << (bits - 1)) + doubt / 2;
  for (size_t i = 0; i < 2; i++) {
    add->factors[i] =
        (uint32_t)lround(ldexp(i == 1 && add->op == WEFT_OP_SUB ? -factors[i] : factors[i], bits));
    add->offset -= add->factors[i] * add->zero_points[i];
  }
}

// Whether broadcasting `part` to `whole` just repeats it: only leading axes grow.
static bool repeats(const weft_shape *part, const weft_shape *whole) {
  size_t left = weft_shape_elements(part);
  for (int32_t i = 1; left > 1; i++) {
    if (part->dims[part->rank - i] != whole->dims[whole->rank - i]) {
      return false;
    }
    left /= (size_t)part->dims[part->rank - i];
  }
  return true;
}

static void plan_binary_rescales(const weft_binary *binary, bool multiplies, int32_t out_zero_point,
                                 weft_rescales rescales[3]) {
  const uint64_t magnitude = UINT64_C(255) << binary->left_shift;
  for (size_t i = 0; !multiplies && i < 2; i++) {
    plan_uniform(&rescales[i], binary->inputs[i], binary->rounding,
                 (weft_value_range){magnitude, false});
    if (binary->rounding == WEFT_ROUND_EVEN) {
      rescales[i].form = WEFT_RESCALE_ANY;  // these results do not saturate
    }
  }
  plan_uniform(&rescales[2], binary->output, binary->rounding,
               (weft_value_range){multiplies ? 255 * magnitude : 2 * magnitude,
                                  binary->out_min >= out_zero_point});
}

static bool plan_binary(weft_planner planner, const weft_graph *graph, const weft_layer *layer,
                        weft_plan *plan) {
  const weft_binary *binary = &layer->binary;
  const weft_tensor *a = &graph->tensors[layer->inputs[0]], *b = &graph->tensors[layer->inputs[1]];
  const weft_tensor *output = &graph->tensors[layer->output];
  const size_t count = weft_shape_elements(&output->shape);
  const bool first_whole = weft_shape_elements(&a->shape) == count,
             multiplies = layer->op == WEFT_OP_MUL;
  const bool fits = multiplies || (binary->inputs[0].shift <= 0 && binary->inputs[1].shift <= 0 &&
                                   binary->left_shift <= 21);
  if (!fits || !repeats(&a->shape, &output->shape) || !repeats(&b->shape, &output->shape)) {
    return true;
  }
  weft_rescales *rescales = weft_arena_alloc(planner.arena, 3 * sizeof *rescales);
  if (!rescales) {
    return false;
  }
  plan_binary_rescales(binary, multiplies, output->zero_point, rescales);
  const size_t period = weft_shape_elements(first_whole ? &b->shape : &a->shape);
  plan->kernel = WEFT_KERNEL_BINARY;
  plan->binary = (weft_binary_plan){
      .op = layer->op,
      .count = count,
      .broadcast = first_whole,
      .period = period,
      .chunk = weft_divide_up(MIN_CHUNK, period) * period,
      .flip = weft_flip(output->type),
      .left_shift = (uint32_t)binary->left_shift,
      .zero_points = {weft_unsigned(a->type, a->zero_point), weft_unsigned(b->type, b->zero_point)},
      .rescales = rescales,
      .clamp = weft_plan_clamp(output->type, output->zero_point, binary->out_min, binary->out_max),
  };
  plan->scratch_bytes = period < MIN_CHUNK ? plan->binary.chunk : 0;
  plan->work = 8 * (double)count / (double)planner.shape.lanes;
  if (!multiplies) {
    plan_estimate(binary, &plan->binary);
  }
  return true;
}

static void plan_pool(const weft_layer *layer, weft_dtype type, weft_plan *plan) {
  const weft_pool *pool = &layer->pool;
  if ((int64_t)pool->y.kernel * pool->x.kernel <= MAX_WINDOW) {
    plan->kernel = layer->op == WEFT_OP_MAX_POOL ? WEFT_KERNEL_MAX_POOL : WEFT_KERNEL_AVERAGE_POOL;
    plan->pool = (weft_pool_plan){.shape = *pool,
                                  .clamp = weft_plan_clamp(type, 0, pool->out_min, pool->out_max)};
  }
}

// Plans the windows whose rows are as many as those under output row `y`.
static bool plan_means(weft_planner planner, double ratio, int32_t y, weft_pool_plan *pool) {
  size_t first;
  const size_t rows = weft_clip(pool->shape.y, y, &first);
  for (int32_t x = 0; x < pool->shape.x.output; x++) {
    const size_t terms = rows * weft_clip(pool->shape.x, x, &first);
    if (!pool->by_terms[terms]) {
      weft_rescales *rescales = weft_arena_alloc(planner.arena, sizeof *rescales);
      if (!rescales) {
        return false;
      }
      plan_uniform(rescales, weft_multiplier_from(ratio / (double)terms), WEFT_ROUND_EVEN,
                   (weft_value_range){255 * terms, false});
      pool->by_terms[terms] = rescales;
    }
  }
  return true;
}

static bool plan_mean_pool(weft_planner planner, const weft_tensor *input,
                           const weft_tensor *output, const weft_pool *pool, weft_plan *plan) {
  const int64_t terms = (int64_t)pool->y.kernel * pool->x.kernel;
  if (terms > MAX_WINDOW || input->type != output->type) {
    return true;
  }
  plan->kernel = WEFT_KERNEL_MEAN_POOL;
  plan->pool = (weft_pool_plan){
      *pool, weft_plan_clamp(output->type, output->zero_point, pool->out_min, pool->out_max),
      weft_unsigned(input->type, input->zero_point),
      weft_arena_alloc(planner.arena, (terms + 1) * sizeof(void *))};
  bool ok = plan->pool.by_terms != NULL;
  for (int32_t y = 0; ok && y < pool->y.output; y++) {
    ok = plan_means(planner, (double)input->scale / output->scale, y, &plan->pool);
  }
  return ok;
}

// Covers one run of reduced axes that others follow, such as an image's height and width.
static bool plan_sum(weft_planner planner, const weft_tensor *input, const weft_tensor *output,
                     const weft_reduction *reduction, weft_plan *plan) {
  weft_sum_plan sum = {.outer = 1, .terms = 1, .inner = 1, .flip = weft_flip(input->type)};
  for (int32_t axis = 0; axis < input->shape.rank; axis++) {
    const size_t size = (size_t)input->shape.dims[axis];
    if (!(reduction->axes >> axis & 1)) {
      *(sum.terms > 1 ? &sum.inner : &sum.outer) *= size;
    } else if (sum.inner == 1 || size == 1) {
      sum.terms *= size;
    } else {
      return true;
    }
  }
  if (sum.inner == 1 || sum.terms > 1 << 23) {
    return true;
  }
  weft_rescales *rescales = weft_arena_alloc(planner.arena, sizeof *rescales);
  if (!rescales) {
    return false;
  }
  plan_uniform(rescales, reduction->multiplier, reduction->rounding,
               (weft_value_range){255 * sum.terms, false});
  sum.rescales = rescales;
  sum.bias = -(uint32_t)(sum.terms * weft_unsigned(input->type, input->zero_point));
  sum.clamp = saturation(output);
  *plan = (weft_plan){.kernel = WEFT_KERNEL_SUM, .sum = sum};
  return true;
}

static bool plan_softmax(weft_planner planner, const weft_tensor *input, const weft_tensor *output,
                         const weft_softmax *softmax, weft_plan *plan) {
  int32_t *exponentials = weft_arena_alloc(planner.arena, 256 * sizeof *exponentials);
  for (int32_t i = 0; exponentials && i < 256 && -i >= softmax->min_difference; i++) {
    exponentials[i] = weft_fixed_exp((int32_t)weft_rescale(-i, softmax->input, WEFT_ROUND_DOUBLE));
  }
  const size_t length =
      input->shape.rank > 0 ? (size_t)input->shape.dims[input->shape.rank - 1] : 1;
  plan->kernel = WEFT_KERNEL_SOFTMAX;
  plan->softmax =
      (weft_softmax_plan){weft_shape_elements(&input->shape) / length, length,
                          weft_flip(input->type), weft_flip(output->type), exponentials};
  return exponentials != NULL;
}

bool weft_plan_operator(weft_planner planner, const weft_graph *graph, const weft_layer *layer,
                        weft_plan *plan) {
  const weft_tensor *input = &graph->tensors[layer->inputs[0]];
  const weft_tensor *output = &graph->tensors[layer->output];
  if (layer->op == WEFT_OP_QUANTISE && layer->input_count == 1) {
    plan->kernel = WEFT_KERNEL_QUANTISE;
    plan->quantise = (weft_quantise_plan){weft_shape_elements(&output->shape), output->scale,
                                          saturation(output), layer->conversion.ties_to_even};
    plan->work = 12 * (double)plan->quantise.count / (double)planner.shape.lanes;
  }
  if (!is_8_bit(input->type) || !is_8_bit(output->type)) {
    return true;
  }
  switch (layer->op) {
    case WEFT_OP_ADD:
    case WEFT_OP_SUB:
    case WEFT_OP_MUL:
      return plan_binary(planner, graph, layer, plan);
    case WEFT_OP_AVERAGE_POOL:
    case WEFT_OP_MAX_POOL:
      plan_pool(layer, output->type, plan);
      return true;
    case WEFT_OP_MEAN_POOL:
      return plan_mean_pool(planner, input, output, &layer->pool, plan);
    case WEFT_OP_MEAN:
    case WEFT_OP_SUM:
      return plan_sum(planner, input, output, &layer->reduction, plan);
    case WEFT_OP_SOFTMAX:
      return plan_softmax(planner, input, output, &layer->softmax, plan);
    default:
      if (weft_op_is_table(layer->op)) {
        plan->kernel = WEFT_KERNEL_TABLE;
        plan->table = (weft_table_plan){weft_shape_elements(&output->shape), layer->table.values};
      }
      return true;
  }
}
