// Resizing. TFLite interpolates int8 in fixed point, with 10 fraction bits, and uint8 in float.
#include "datapath/elements.h"
#include "datapath/golden.h"

// Where an output lies along one axis of the input: between two inputs, `fraction` past the first.
typedef struct {
  int32_t inputs[2];
  float fraction;
} position;

static position locate(const weft_call *call, int32_t axis, int32_t output) {
  const weft_resize resize = call->layer->resize;
  const int32_t last = call->input->shape.dims[axis] - 1;
  const int32_t corner = resize.align_corners && call->output->shape.dims[axis] > 1;
  const int64_t from = last + 1 - corner;
  const int64_t to = call->output->shape.dims[axis] - corner;
  const float half = resize.half_pixel_centres ? 0.5F : 0;
  const float scaled = ((float)output + half) * ((float)from / (float)to);
  if (call->layer->op == WEFT_OP_RESIZE_NEAREST) {
    const float nearest = resize.align_corners ? roundf(scaled) : floorf(scaled);
    return (position){.inputs = {weft_clamp_to((int64_t)nearest, 0, last)}};
  }
  double place = scaled - half;
  if (call->input->type == WEFT_INT8) {
    const int64_t step = (from * 1024 + to / 2) / to;
    const int64_t fixed = output * step + (resize.half_pixel_centres ? step / 2 - 512 : 0);
    place = (double)fixed / 1024;
  }
  const int32_t before = weft_clamp_to((int64_t)floor(place), 0, last);
  return (position){{before, weft_clamp_to((int64_t)ceil(place), 0, last)},
                    (float)(place - before)};
}

// `image` points at the channel's first element.
static double sample(const weft_call *call, const uint8_t *image, position y, position x) {
  const int32_t *dims = call->input->shape.dims;
  float real = 0;
  double exact = 0;
  for (int column = 0; column < 2; column++) {
    for (int row = 0; row < 2; row++) {
      const size_t place = ((size_t)y.inputs[row] * dims[2] + x.inputs[column]) * dims[3];
      const float element = (float)weft_element(call->input->type, image, place);
      const float down = row == 1 ? y.fraction : 1 - y.fraction;
      const float across = column == 1 ? x.fraction : 1 - x.fraction;
      real += element * down * across;
      exact += (double)element * down * across;
    }
  }
  if (call->input->type == WEFT_FLOAT32) {
    return real;
  }
  // A double holds the fixed-point sum exactly.
  const double rounded = call->input->type == WEFT_INT8 ? round(exact) : floorf(real + 0.5F);
  return weft_saturate(call->input->type, (int64_t)rounded);
}

void weft_golden_resize(const weft_call *call) {
  const int32_t *dims = call->output->shape.dims;
  const size_t image_size = weft_tensor_bytes(call->input) / dims[0];
  const size_t size = weft_dtype_size(call->input->type);
  float *reals = call->tensors[call->layer->output];
  size_t index = 0;
  for (int32_t n = 0; n < dims[0]; n++) {
    for (int32_t y = 0; y < dims[1]; y++) {
      const position down = locate(call, 1, y);
      for (int32_t x = 0; x < dims[2]; x++) {
        const position across = locate(call, 2, x);
        for (int32_t c = 0; c < dims[3]; c++, index++) {
          const double value = sample(call, call->in + n * image_size + c * size, down, across);
          if (size == 1) {
            call->out[index] = (uint8_t)(int32_t)value;
          } else {
            reals[index] = (float)value;
          }
        }
      }
    }
  }
}
