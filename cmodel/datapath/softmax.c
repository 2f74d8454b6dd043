#include "datapath/elements.h"
#include "datapath/fixed_point.h"
#include "datapath/golden.h"

typedef struct {
  const weft_softmax *softmax;
  weft_dtype type;
  const uint8_t *in;
  size_t length;
  int32_t maximum;
} row;

static int32_t difference(const row *r, size_t index) {
  return weft_load(r->type, r->in, index) - r->maximum;
}

// In Q5.26.
static int32_t real_difference(const row *r, size_t index) {
  return (int32_t)weft_rescale(difference(r, index), r->softmax->input, WEFT_ROUND_DOUBLE);
}

// In Q0.31.
static int32_t exponential(const row *r, size_t index) {
  const bool counts = difference(r, index) >= r->softmax->min_difference;
  return counts ? weft_fixed_exp(real_difference(r, index)) : 0;
}

// In Q12.19, saturating.
static int32_t sum_of_exponentials(const row *r) {
  int64_t sum = 0;
  for (size_t i = 0; i < r->length; i++) {
    sum += weft_fixed_shift_right(exponential(r, i), 12);
  }
  return weft_clamp_to(sum, 0, INT32_MAX);
}

static void softmax_row(const row *r, uint8_t *out) {
  int32_t exponent;
  const int32_t reciprocal = weft_fixed_reciprocal(sum_of_exponentials(r), &exponent);
  for (size_t i = 0; i < r->length; i++) {
    const int32_t share = weft_fixed_multiply(reciprocal, exponential(r, i), 31);
    const int32_t steps = weft_fixed_shift_right(share, exponent + 31 - 8);
    out[i] = (uint8_t)weft_saturate(r->type, weft_lowest(r->type) + steps);
  }
}

static void log_softmax_row(const row *r, uint8_t *out) {
  const int32_t lowest = weft_lowest(r->type);
  const int32_t log_sum = weft_fixed_log(sum_of_exponentials(r));
  // At and below this difference the result does not fit Q5.26.
  const int64_t floor = weft_rescale(weft_clamp_to((int64_t)log_sum + INT32_MIN, INT32_MIN, 0),
                                     r->softmax->inverse, WEFT_ROUND_DOUBLE);
  for (size_t i = 0; i < r->length; i++) {
    out[i] = (uint8_t)lowest;
    if (difference(r, i) >= r->softmax->min_difference && difference(r, i) > floor) {
      const int32_t steps =
          weft_fixed_shift_right((int64_t)real_difference(r, i) - log_sum, 26 - 4);
      out[i] = (uint8_t)weft_saturate(r->type, lowest + 255 + steps);
    }
  }
}

static void quantised_row(const weft_call *call, size_t start, size_t length) {
  row r = {&call->layer->softmax, call->input->type, call->in + start, length, INT32_MIN};
  for (size_t i = 0; i < length; i++) {
    const int32_t element = weft_load(r.type, r.in, i);
    r.maximum = element > r.maximum ? element : r.maximum;
  }
  (call->layer->op == WEFT_OP_SOFTMAX ? softmax_row : log_softmax_row)(&r, call->out + start);
}

static void float_row(const weft_call *call, size_t start, size_t length) {
  const float *in = (const float *)call->tensors[call->layer->inputs[0]] + start;
  float *out = (float *)call->tensors[call->layer->output] + start;
  float maximum = in[0];
  for (size_t i = 0; i < length; i++) {
    maximum = fmaxf(maximum, in[i]);
  }
  float sum = 0;
  for (size_t i = 0; i < length; i++) {
    out[i] = (in[i] - maximum) * call->layer->softmax.beta;
    sum += expf(out[i]);
  }
  for (size_t i = 0; i < length; i++) {
    out[i] = call->layer->op == WEFT_OP_SOFTMAX ? expf(out[i]) / sum : out[i] - logf(sum);
  }
}

void weft_golden_softmax(const weft_call *call) {
  const size_t length = weft_row_length(&call->input->shape);
  for (size_t start = 0; start < call->count; start += length) {
    (call->input->type == WEFT_FLOAT32 ? float_row : quantised_row)(call, start, length);
  }
}
