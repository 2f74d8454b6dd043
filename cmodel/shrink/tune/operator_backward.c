// Gradients of the layers without weights.
#include "datapath/elements.h"
#include "formats/source/vectorise.h"
#include "shrink/tune/backward.h"
#include "weft/neural.h"

typedef struct {
  const weft_backward *pass;
  const weft_layer *layer;
  const weft_tensor *input, *output;
  size_t count;  // of the output
  const float *in, *out;
  float *from_output, *to_input;
} step;

static void binary(const step *s) {
  const weft_layer *layer = s->layer;
  weft_backward_clamp(s->pass, layer, layer->binary.out_min, layer->binary.out_max);
  const size_t length = weft_row_length(&s->output->shape);
  weft_view views[2];
  for (size_t k = 0; k < 2; k++) {
    views[k] =
        weft_broadcast_view(&s->pass->graph->tensors[layer->inputs[k]].shape, &s->output->shape);
  }
  for (size_t k = 0; k < 2; k++) {
    float *gradient = s->pass->gradients[layer->inputs[k]];
    const float sign = layer->op == WEFT_OP_SUB && k == 1 ? -1.0F : 1.0F;
    const bool whole =
        weft_shape_elements(&s->pass->graph->tensors[layer->inputs[k]].shape) == s->count;
    if (gradient != NULL && whole && layer->op != WEFT_OP_MUL) {
      SimdNeuralAddVectorMultipliedByValue(s->from_output, s->count, &sign, gradient);
      continue;
    }
    for (size_t first = 0; gradient != NULL && first < s->count; first += length) {
      float *own = gradient + weft_locate(&views[k], first);
      const float *other =
          s->pass->values[layer->inputs[1 - k]] + weft_locate(&views[1 - k], first);
      for (size_t i = 0; i < length; i++) {
        const float slope =
            layer->op == WEFT_OP_MUL ? other[i * weft_row_stride(&views[1 - k])] : sign;
        own[i * weft_row_stride(&views[k])] += slope * s->from_output[first + i];
      }
    }
  }
}

// Of equal inputs the first takes the gradient.
VECTORISED static void give_to_maxima(const float *restrict in, const float *restrict out,
                                      size_t channels, float *restrict from_output,
                                      float *restrict to_input) {
  for (size_t c = 0; c < channels; c++) {
    const float given = in[c] == out[c] ? from_output[c] : 0;
    to_input[c] += given;
    from_output[c] -= given;
  }
}

static void pool_window(const step *s, size_t pixel) {
  const weft_pool *pool = &s->layer->pool;
  const size_t channels = (size_t)pool->channels;
  const size_t row = pixel / pool->x.output;
  const int64_t top = (int64_t)(row % pool->y.output) * pool->y.stride - pool->y.pad;
  const int64_t left = (int64_t)(pixel % pool->x.output) * pool->x.stride - pool->x.pad;
  const int32_t y0 = weft_clamp_to(top, 0, pool->y.input);
  const int32_t y1 = weft_clamp_to(top + pool->y.kernel, 0, pool->y.input);
  const int32_t x0 = weft_clamp_to(left, 0, pool->x.input);
  const int32_t x1 = weft_clamp_to(left + pool->x.kernel, 0, pool->x.input);
  const float share = 1.0F / (float)((y1 - y0) * (x1 - x0));
  float *from_output = s->from_output + pixel * channels;
  for (int32_t y = y0; y < y1; y++) {
    for (int32_t x = x0; x < x1; x++) {
      const size_t place =
          ((row / pool->y.output * pool->y.input + y) * pool->x.input + x) * channels;
      if (s->layer->op == WEFT_OP_MAX_POOL) {
        give_to_maxima(s->in + place, s->out + pixel * channels, channels, from_output,
                       s->to_input + place);
      } else {
        SimdNeuralAddVectorMultipliedByValue(from_output, channels, &share, s->to_input + place);
      }
    }
  }
}

static void pool(const step *s) {
  weft_backward_clamp(s->pass, s->layer, s->layer->pool.out_min, s->layer->pool.out_max);
  for (size_t pixel = 0; pixel < s->count / (size_t)s->layer->pool.channels; pixel++) {
    pool_window(s, pixel);
  }
}

// Copies between the whole of one gradient and a view of another.
static void add_through(const weft_view *view, bool to_view, float factor, float *whole,
                        float *viewed) {
  const size_t count = weft_shape_elements(&view->shape);
  const size_t length = weft_row_length(&view->shape);
  const int64_t stride = weft_row_stride(view);
  for (size_t first = 0; first < count; first += length) {
    float *row = viewed + weft_locate(view, first);
    for (int64_t i = 0; i < (int64_t)length; i++) {
      if (to_view) {
        row[i * stride] += factor * whole[first + i];
      } else {
        whole[first + i] += factor * row[i * stride];
      }
    }
  }
}

static void reduction(const step *s) {
  weft_shape kept = s->input->shape;
  for (int32_t axis = 0; axis < kept.rank; axis++) {
    kept.dims[axis] = (s->layer->reduction.axes >> axis & 1) != 0 ? 1 : kept.dims[axis];
  }
  const weft_view spread = weft_broadcast_view(&kept, &s->input->shape);
  const float share = (float)s->count / (float)weft_shape_elements(&s->input->shape);
  add_through(&spread, false, s->layer->op == WEFT_OP_MEAN ? share : 1, s->to_input,
              s->from_output);
}

// Passes on the gradient of the part of the output that `input` fills, from `before` on each axis.
static void take_part(const step *s, size_t input, const weft_shape *shape, const int32_t *before) {
  weft_view inside = weft_whole_view(&s->output->shape);
  inside.shape = *shape;
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    inside.offset += before[axis] * inside.strides[axis];
  }
  if (s->pass->gradients[input] != NULL) {
    add_through(&inside, false, 1, s->pass->gradients[input], s->from_output);
  }
}

static void concatenation(const step *s) {
  const int32_t axis = s->layer->axis;
  const size_t slice = s->count / (size_t)s->output->shape.dims[axis];
  int32_t before[WEFT_MAX_RANK] = {0};
  weft_shape shape = s->output->shape;
  for (size_t i = 0; i < s->layer->input_count; i++) {
    const size_t input = s->layer->inputs[i];
    shape.dims[axis] =
        (int32_t)(weft_shape_elements(&s->pass->graph->tensors[input].shape) / slice);
    take_part(s, input, &shape, before);
    before[axis] += shape.dims[axis];
  }
}

// The table rises in whole steps, so its slope is taken over several entries.
static void multiply_by_table_slope(const step *s) {
  enum { REACH = 3 };
  const int32_t lowest = weft_lowest(s->input->type);
  const uint8_t *table = s->layer->table.values;
  float slopes[256];
  for (int32_t level = 0; level < 256; level++) {
    const int32_t low = weft_clamp_to(level - REACH, 0, 255);
    const int32_t high = weft_clamp_to(level + REACH, 0, 255);
    const int32_t rise = weft_load(s->output->type, table, (uint8_t)(lowest + high)) -
                         weft_load(s->output->type, table, (uint8_t)(lowest + low));
    slopes[level] = (float)rise * s->output->scale / ((float)(high - low) * s->input->scale);
  }
  const float offset = (float)(s->input->zero_point - lowest) + 0.5F;
  for (size_t i = 0; i < s->count; i++) {
    s->from_output[i] *=
        slopes[weft_clamp_to((int64_t)(s->in[i] / s->input->scale + offset), 0, 255)];
  }
}

static void function(const step *s) {
  const float one = 1;
  if (s->layer->op == WEFT_OP_LOGISTIC) {
    SimdNeuralDerivativeSigmoid(s->out, s->count, &one, s->from_output);
  } else if (s->layer->op == WEFT_OP_TANH) {
    SimdNeuralDerivativeTanh(s->out, s->count, &one, s->from_output);
  } else {
    multiply_by_table_slope(s);
  }
  SimdNeuralAddVector(s->from_output, s->count, s->to_input);
}

static void pad(const step *s) {
  take_part(s, s->layer->inputs[0], &s->input->shape, s->layer->pad.before);
}

static void view(const step *s) {
  add_through(&s->layer->view, true, 1, s->from_output, s->to_input);
}

static void identity(const step *s) { SimdNeuralAddVector(s->from_output, s->count, s->to_input); }

typedef void (*step_function)(const step *s);

static step_function step_of(const weft_layer *layer) {
  switch (layer->op) {
    case WEFT_OP_ADD:
    case WEFT_OP_SUB:
    case WEFT_OP_MUL:
      return binary;
    case WEFT_OP_AVERAGE_POOL:
    case WEFT_OP_MAX_POOL:
    case WEFT_OP_MEAN_POOL:
      return pool;
    case WEFT_OP_MEAN:
    case WEFT_OP_SUM:
      return reduction;
    case WEFT_OP_PAD:
      return pad;
    case WEFT_OP_TRANSPOSE:
    case WEFT_OP_SLICE:
      return view;
    case WEFT_OP_CONCATENATION:
      return concatenation;
    case WEFT_OP_RESHAPE:
    case WEFT_OP_REQUANTISE:
      return identity;
    case WEFT_OP_QUANTISE:
    case WEFT_OP_DEQUANTISE:
      return layer->input_count == 1 ? identity : NULL;
    default:
      return weft_op_is_table(layer->op) ? function : NULL;
  }
}

bool weft_has_backward(const weft_layer *layer) {
  return weft_layer_has_weights(layer) || step_of(layer) != NULL;
}

void weft_backward_operator(const weft_backward *pass, const weft_layer *layer) {
  const size_t input = layer->inputs[0];
  const weft_tensor *output = &pass->graph->tensors[layer->output];
  const step s = {pass,
                  layer,
                  &pass->graph->tensors[input],
                  output,
                  weft_shape_elements(&output->shape),
                  pass->values[input],
                  pass->values[layer->output],
                  pass->gradients[layer->output],
                  pass->gradients[input]};
  step_of(layer)(&s);
}
