#include "datapath/elements.h"
#include "datapath/golden.h"

// The input as seen from the output: an axis that is broadcast has stride 0.
static weft_view broadcast_view(const weft_shape *input, const weft_shape *output) {
  const weft_view whole = weft_whole_view(input);
  weft_view view = {.shape = *output};
  for (int32_t axis = 0; axis < input->rank; axis++) {
    view.strides[axis + output->rank - input->rank] =
        input->dims[axis] > 1 ? whole.strides[axis] : 0;
  }
  return view;
}

static int32_t aligned(const weft_binary *binary, int input, int32_t value) {
  return (int32_t)weft_rescale(value * (1 << binary->left_shift), binary->inputs[input],
                               binary->rounding);
}

// The result for inputs `a` and `b`, all three without their zero points.
static int64_t combine(weft_op op, const weft_binary *binary, int32_t a, int32_t b) {
  if (op == WEFT_OP_PRELU && a >= 0) {
    return weft_rescale(a, binary->inputs[0], binary->rounding);
  }
  if (op == WEFT_OP_MUL || op == WEFT_OP_PRELU) {
    return weft_rescale(a * b, binary->output, binary->rounding);
  }
  a = aligned(binary, 0, a);
  b = aligned(binary, 1, b);
  const int32_t x = op == WEFT_OP_ADD ? a + b : op == WEFT_OP_SUB ? a - b : (a - b) * (a - b);
  return weft_rescale(x, binary->output, binary->rounding);
}

static int32_t binary_element(const weft_call *call, const weft_tensor *second, int32_t a,
                              int32_t b) {
  const weft_layer *layer = call->layer;
  if (layer->op == WEFT_OP_MAXIMUM || layer->op == WEFT_OP_MINIMUM) {
    return (a > b) == (layer->op == WEFT_OP_MAXIMUM) ? a : b;
  }
  const int64_t result =
      combine(layer->op, &layer->binary, a - call->input->zero_point, b - second->zero_point);
  return weft_clamp_to(result + call->output->zero_point, layer->binary.out_min,
                       layer->binary.out_max);
}

void weft_golden_binary(const weft_call *call) {
  const weft_tensor *second = &call->graph->tensors[call->layer->inputs[1]];
  const weft_view view_a = broadcast_view(&call->input->shape, &call->output->shape);
  const weft_view view_b = broadcast_view(&second->shape, &call->output->shape);
  const size_t length = weft_row_length(&call->output->shape);
  for (size_t row = 0; row < call->count; row += length) {
    const uint8_t *row_a = call->in + weft_locate(&view_a, row);
    const uint8_t *row_b =
        (const uint8_t *)call->tensors[call->layer->inputs[1]] + weft_locate(&view_b, row);
    for (size_t i = 0; i < length; i++) {
      const int32_t a = weft_load(second->type, row_a, i * weft_row_stride(&view_a));
      const int32_t b = weft_load(second->type, row_b, i * weft_row_stride(&view_b));
      call->out[row + i] = (uint8_t)binary_element(call, second, a, b);
    }
  }
}

void weft_golden_table(const weft_call *call) {
  for (size_t i = 0; i < call->count; i++) {
    call->out[i] = call->layer->table.values[call->in[i]];
  }
}

void weft_golden_quantise(const weft_call *call) {
  const float *in = call->tensors[call->layer->inputs[0]];
  for (size_t i = 0; i < call->count; i++) {
    call->out[i] = (uint8_t)weft_quantise(call->output, in[i]);
  }
}

void weft_golden_dequantise(const weft_call *call) {
  const weft_tensor *input = call->input;
  float *out = call->tensors[call->layer->output];
  for (size_t i = 0; i < call->count; i++) {
    out[i] = input->scale * (float)(weft_load(input->type, call->in, i) - input->zero_point);
  }
}
