#include "weft/conv.h"

size_t weft_conv_inputs(const weft_conv *conv) {
  return (size_t)conv->batch * conv->y.input * conv->x.input * conv->in_channels;
}

size_t weft_conv_outputs(const weft_conv *conv) {
  return (size_t)conv->batch * conv->y.output * conv->x.output * conv->out_channels;
}

uint64_t weft_conv_macs(const weft_conv *conv) {
  const uint64_t depth = conv->depthwise ? 1 : (uint64_t)conv->in_channels;
  return (uint64_t)weft_conv_outputs(conv) * conv->y.kernel * conv->x.kernel * depth;
}

int32_t weft_conv_requantise(const weft_conv *conv, int32_t filter, int32_t accumulator) {
  const int64_t value =
      weft_rescale(accumulator, conv->filters[filter].multiplier, conv->rounding) +
      conv->out_zero_point;
  if (value < conv->out_min) {
    return conv->out_min;
  }
  return value > conv->out_max ? conv->out_max : (int32_t)value;
}

// byte - zero point, for a byte of either type: from -255 to 255. An int8 is its byte with the top
// bit flipped, less 128.
static int16_t operand(uint8_t byte, weft_dtype type, int32_t zero_point) {
  const int32_t flip = type == WEFT_INT8 ? 128 : 0;
  return (int16_t)((byte ^ flip) - flip - zero_point);
}

// The input coordinate under a tap, or -1 in the padding.
static int64_t tap_coordinate(const weft_axis *axis, int32_t output, int32_t tap) {
  const int64_t at = (int64_t)output * axis->stride - axis->pad + (int64_t)tap * axis->dilation;
  return at >= 0 && at < axis->input ? at : -1;
}

// A product is below 2^16 in magnitude, so 32 bits hold the sum of 2^15 of them and far more of a
// trained layer's. Past that the sum wraps, as an accumulator in hardware does.
static int32_t accumulate(const weft_conv *conv, const uint8_t *weights, const uint8_t *image,
                          int32_t out_y, int32_t out_x, int32_t f) {
  const weft_filter *filter = &conv->filters[f];
  const size_t taps = (size_t)conv->y.kernel * conv->x.kernel;
  const size_t depth = conv->depthwise ? 1 : (size_t)conv->in_channels;
  const int32_t first_channel = conv->depthwise ? f / (conv->out_channels / conv->in_channels) : 0;
  uint32_t sum = (uint32_t)filter->bias;
  for (int32_t ky = 0; ky < conv->y.kernel; ky++) {
    const int64_t y = tap_coordinate(&conv->y, out_y, ky);
    for (int32_t kx = 0; kx < conv->x.kernel; kx++) {
      const int64_t x = tap_coordinate(&conv->x, out_x, kx);
      if (y < 0 || x < 0) {
        continue;
      }
      const size_t tap = (size_t)ky * conv->x.kernel + kx;
      const uint8_t *a = image + (y * conv->x.input + x) * conv->in_channels + first_channel;
      const uint8_t *w =
          weights + (conv->depthwise ? tap * conv->out_channels + f : (f * taps + tap) * depth);
      for (size_t c = 0; c < depth; c++) {
        sum += (uint32_t)(operand(a[c], conv->activation_type, conv->in_zero_point) *
                          operand(w[c], conv->weight_type, filter->zero_point));
      }
    }
  }
  return (int32_t)sum;
}

void weft_conv_golden(const weft_conv *conv, const uint8_t *weights, const uint8_t *input,
                      uint8_t *output, int32_t *accumulators) {
  const size_t image_bytes = weft_conv_inputs(conv) / (size_t)conv->batch;
  size_t index = 0;
  for (int32_t n = 0; n < conv->batch; n++) {
    for (int32_t y = 0; y < conv->y.output; y++) {
      for (int32_t x = 0; x < conv->x.output; x++) {
        for (int32_t f = 0; f < conv->out_channels; f++, index++) {
          const int32_t sum = accumulate(conv, weights, input + n * image_bytes, y, x, f);
          if (output != NULL) {
            output[index] = (uint8_t)weft_conv_requantise(conv, f, sum);
          }
          if (accumulators != NULL) {
            accumulators[index] = sum;
          }
        }
      }
    }
  }
}
