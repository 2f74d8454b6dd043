// Layers that move elements of any type.
#include <string.h>

#include "datapath/elements.h"
#include "datapath/golden.h"

void weft_golden_reshape(const weft_call *call) {
  memcpy(call->out, call->in, weft_tensor_bytes(call->output));
}

void weft_golden_pad(const weft_call *call) {
  const weft_shape *shape = &call->input->shape;
  weft_view inside = weft_whole_view(&call->output->shape);
  inside.shape = *shape;
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    inside.offset += call->layer->pad.before[axis] * inside.strides[axis];
  }
  memset(call->out, (uint8_t)call->layer->pad.value, weft_tensor_bytes(call->output));
  const size_t size = weft_dtype_size(call->input->type);
  const size_t length = weft_row_length(shape);
  const size_t count = weft_shape_elements(shape);
  for (size_t row = 0; row < count; row += length) {
    memcpy(call->out + weft_locate(&inside, row) * size, call->in + row * size, length * size);
  }
}

void weft_golden_view(const weft_call *call) {
  const weft_view *view = &call->layer->view;
  const size_t size = weft_dtype_size(call->input->type);
  const size_t run = weft_row_stride(view) == 1 ? weft_row_length(&view->shape) : 1;
  for (size_t i = 0; i < call->count; i += run) {
    memcpy(call->out + i * size, call->in + weft_locate(view, i) * size, run * size);
  }
}

// Restates 8-bit elements of `from` in the scale of `to`.
static void rescale_in_place(const weft_tensor *from, const weft_tensor *to, uint8_t *elements,
                             size_t count) {
  const float scale = from->scale * (1 / to->scale);
  const float bias = (float)-from->zero_point * scale;
  for (size_t i = 0; i < count; i++) {
    elements[i] = (uint8_t)weft_nearest(to, (float)weft_load(to->type, elements, i) * scale + bias);
  }
}

void weft_golden_concatenation(const weft_call *call) {
  const weft_layer *layer = call->layer;
  weft_shape outer = call->output->shape;
  outer.rank = layer->axis;
  const size_t rounds = weft_shape_elements(&outer);
  const size_t round_bytes = weft_tensor_bytes(call->output) / rounds;
  uint8_t *out = call->out;
  for (size_t i = 0; i < layer->input_count; i++) {
    const weft_tensor *input = &call->graph->tensors[layer->inputs[i]];
    const uint8_t *in = call->tensors[layer->inputs[i]];
    const size_t bytes = weft_tensor_bytes(input) / rounds;
    for (size_t round = 0; round < rounds; round++) {
      memcpy(out + round * round_bytes, in + round * bytes, bytes);
      if (weft_needs_rescaling(input, call->output)) {
        rescale_in_place(input, call->output, out + round * round_bytes, bytes);
      }
    }
    out += bytes;
  }
}
