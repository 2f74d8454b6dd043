// Pooling and reductions.
#include "datapath/elements.h"
#include "datapath/golden.h"

// The inputs from `first` to before `end` that one output's window holds.
typedef struct {
  int32_t first, end;
} span;

static span window_of(const weft_axis *axis, int32_t output) {
  const int32_t start = output * axis->stride - axis->pad;
  return (span){weft_clamp_to(start, 0, axis->input),
                weft_clamp_to(start + axis->kernel, 0, axis->input)};
}

// `image` points at the channel's first element.
static int32_t pool_window(const weft_call *call, const uint8_t *image, span rows, span columns) {
  const weft_pool *pool = &call->layer->pool;
  int64_t sum = 0;
  int32_t maximum = INT32_MIN;
  for (int32_t y = rows.first; y < rows.end; y++) {
    for (int32_t x = columns.first; x < columns.end; x++) {
      const size_t place = ((size_t)y * pool->x.input + x) * pool->channels;
      const int32_t element = weft_load(call->input->type, image, place);
      sum += element;
      maximum = element > maximum ? element : maximum;
    }
  }
  const int32_t count = (rows.end - rows.first) * (columns.end - columns.first);
  if (call->layer->op == WEFT_OP_MEAN_POOL) {
    const double ratio = (double)call->input->scale / call->output->scale / count;
    const int64_t steps = weft_rescale((int32_t)(sum - (int64_t)count * call->input->zero_point),
                                       weft_multiplier_from(ratio), WEFT_ROUND_EVEN);
    return weft_clamp_to(steps + call->output->zero_point, pool->out_min, pool->out_max);
  }
  const int64_t average = llround((double)sum / count);
  return weft_clamp_to(call->layer->op == WEFT_OP_MAX_POOL ? maximum : average, pool->out_min,
                       pool->out_max);
}

void weft_golden_pool(const weft_call *call) {
  const weft_pool *pool = &call->layer->pool;
  const size_t image_size = (size_t)pool->y.input * pool->x.input * pool->channels;
  uint8_t *out = call->out;
  for (int32_t n = 0; n < pool->batch; n++) {
    for (int32_t y = 0; y < pool->y.output; y++) {
      for (int32_t x = 0; x < pool->x.output; x++) {
        for (int32_t c = 0; c < pool->channels; c++) {
          *out++ = (uint8_t)pool_window(call, call->in + n * image_size + c, window_of(&pool->y, y),
                                        window_of(&pool->x, x));
        }
      }
    }
  }
}

// The elements that go into output number `index`.
static weft_view reduced_into(const weft_call *call, size_t index) {
  weft_view kept = weft_whole_view(&call->input->shape);
  weft_view reduced = kept;
  for (int32_t axis = 0; axis < kept.shape.rank; axis++) {
    const bool is_reduced = (call->layer->reduction.axes >> axis & 1) != 0;
    (is_reduced ? &kept : &reduced)->shape.dims[axis] = 1;
  }
  reduced.offset = (int64_t)weft_locate(&kept, index);
  return reduced;
}

static int32_t element_of(const weft_call *call, const weft_view *view, size_t index) {
  return weft_load(call->input->type, call->in, weft_locate(view, index));
}

void weft_golden_sum(const weft_call *call) {
  const weft_reduction *reduction = &call->layer->reduction;
  const size_t terms = weft_shape_elements(&call->input->shape) / call->count;
  for (size_t o = 0; o < call->count; o++) {
    const weft_view view = reduced_into(call, o);
    int32_t sum = 0;  // at most 255 * WEFT_MAX_SUMMED
    for (size_t i = 0; i < terms; i++) {
      sum += element_of(call, &view, i) - call->input->zero_point;
    }
    const int64_t steps = weft_rescale(sum, reduction->multiplier, reduction->rounding);
    call->out[o] = (uint8_t)weft_saturate(call->output->type, steps + call->output->zero_point);
  }
}

void weft_golden_extreme(const weft_call *call) {
  const weft_op op = call->layer->op;
  const int32_t sign = op == WEFT_OP_REDUCE_MAX || op == WEFT_OP_ARG_MAX ? 1 : -1;
  const size_t candidates = weft_shape_elements(&call->input->shape) / call->count;
  void *indices = call->out;
  for (size_t o = 0; o < call->count; o++) {
    const weft_view view = reduced_into(call, o);
    size_t best = 0;
    for (size_t i = 1; i < candidates; i++) {
      best = sign * element_of(call, &view, i) > sign * element_of(call, &view, best) ? i : best;
    }
    if (call->output->type == WEFT_INT64) {
      ((int64_t *)indices)[o] = (int64_t)best;
    } else if (call->output->type == WEFT_INT32) {
      ((int32_t *)indices)[o] = (int32_t)best;
    } else {
      call->out[o] = (uint8_t)element_of(call, &view, best);
    }
  }
}
