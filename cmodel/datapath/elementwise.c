#include "datapath/elements.h"
#include "datapath/golden.h"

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
  const weft_view view_a = weft_broadcast_view(&call->input->shape, &call->output->shape);
  const weft_view view_b = weft_broadcast_view(&second->shape, &call->output->shape);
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

// The 8-bit tensor, with the scale and zero point of element `index`.
static weft_tensor quantisation_at(const weft_call *call, const weft_tensor *tensor, size_t index) {
  const weft_layer *layer = call->layer;
  weft_tensor result = *tensor;
  if (layer->input_count == 3) {
    const size_t entries = weft_shape_elements(&call->graph->tensors[layer->inputs[1]].shape);
    const size_t entry = index / layer->conversion.run % entries;
    result.scale = ((const float *)call->tensors[layer->inputs[1]])[entry];
    result.zero_point = ((const int32_t *)call->tensors[layer->inputs[2]])[entry];
  }
  return result;
}

void weft_golden_quantise(const weft_call *call) {
  const float *in = call->tensors[call->layer->inputs[0]];
  for (size_t i = 0; i < call->count; i++) {
    const weft_tensor output = quantisation_at(call, call->output, i);
    const float steps = in[i] / output.scale;
    call->out[i] =
        (uint8_t)weft_nearest(&output, call->layer->conversion.ties_to_even ? rintf(steps) : steps);
  }
}

void weft_golden_dequantise(const weft_call *call) {
  float *out = call->tensors[call->layer->output];
  for (size_t i = 0; i < call->count; i++) {
    const weft_tensor input = quantisation_at(call, call->input, i);
    out[i] = input.scale * (float)(weft_load(input.type, call->in, i) - input.zero_point);
  }
}
