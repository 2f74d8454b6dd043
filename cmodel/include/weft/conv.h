// Layers with weights: convolution, depthwise and fully connected, and their golden datapath.
#ifndef WEFT_CONV_H
#define WEFT_CONV_H

#include "weft/tensor.h"

WEFT_BEGIN_DECLS

typedef enum {
  WEFT_ROUND_DOUBLE = 0,  // TFLite's reference: a doubling high multiply, then a rounding shift
  WEFT_ROUND_SINGLE = 1,  // one rounding, ties towards +infinity
  WEFT_ROUND_EVEN = 2,    // one rounding, ties to even (ONNX; the mantissa has 24 bits)
} weft_rounding;

// The real number mantissa * 2^(shift - 31), with 0 <= mantissa < 2^31 and -31 <= shift <= 30.
typedef struct {
  int32_t mantissa;
  int32_t shift;
} weft_multiplier;

// The nearest multiplier to `real`, which must be finite and not negative.
weft_multiplier weft_multiplier_from(double real);

// value * multiplier, rounded. Double rounding applies a positive shift first, modulo 2^32, as
// TFLite does; the other modes are exact.
int64_t weft_rescale(int32_t value, weft_multiplier multiplier, weft_rounding rounding);

// One row of the filter table.
typedef struct {
  int32_t bias;
  weft_multiplier multiplier;
  int32_t zero_point;  // of the filter's weights
} weft_filter;

// One spatial axis of a sliding window. Output o reads inputs o * stride - pad + k * dilation for
// k < kernel; those outside [0, input) are padding and add nothing.
typedef struct {
  int32_t input, output;
  int32_t kernel, stride, dilation, pad;
} weft_axis;

// All that is needed to compute one layer, but for its weights and input. A fully connected layer
// is a 1x1 convolution with its rows along x.
typedef struct {
  bool depthwise;  // filter f reads input channel f / (out_channels / in_channels)
  int32_t batch, in_channels, out_channels;
  weft_axis y, x;
  weft_dtype activation_type, weight_type;  // WEFT_INT8 or WEFT_UINT8
  int32_t in_zero_point, out_zero_point;
  int32_t out_min, out_max;  // the fused activation, within the type's range
  weft_rounding rounding;
  weft_filter *filters;  // out_channels rows
} weft_conv;

size_t weft_conv_inputs(const weft_conv *conv);
size_t weft_conv_outputs(const weft_conv *conv);
// Multiplications in the dense layer, padding taps included.
uint64_t weft_conv_macs(const weft_conv *conv);

// clamp(rescale(accumulator) + out_zero_point) for one filter.
int32_t weft_conv_requantise(const weft_conv *conv, int32_t filter, int32_t accumulator);

// Computes the layer from `weights` (as weft_weights.values) and an NHWC `input`. `accumulators`
// receives each output's bias + sum of products, modulo 2^32. It or `output` may be NULL.
void weft_conv_golden(const weft_conv *conv, const uint8_t *weights, const uint8_t *input,
                      uint8_t *output, int32_t *accumulators);

WEFT_END_DECLS

#endif
