// The functions of one element. Which steps are in float, double or fixed point is TFLite's choice.
#include "datapath/elements.h"
#include "datapath/fixed_point.h"
#include "datapath/golden.h"

static int64_t scale_by(const weft_activation *activation, int32_t value, double real) {
  return weft_rescale(real < 0 ? -value : value, weft_multiplier_from(fabs(real)),
                      activation->rounding);
}

static int32_t shift_left_16(int32_t value, int32_t bits) {
  return weft_clamp_to(value * (INT64_C(1) << bits), INT16_MIN, INT16_MAX);
}

// value * the multiplier's mantissa, cut to 16 bits.
static int32_t times_mantissa_16(int32_t value, weft_multiplier multiplier) {
  const int32_t mantissa = weft_fixed_shift_right(multiplier.mantissa, 16);
  return weft_fixed_multiply(value, weft_clamp_to(mantissa, 0, INT16_MAX), 15);
}

// x * relu6(x + 3) / 6, in 16 bits throughout.
static int32_t hard_swish(const weft_activation *activation, int32_t value) {
  const int32_t x = value * 128;
  const float x_scale = activation->input->scale / 128;
  const weft_multiplier to_gate = weft_multiplier_from(x_scale / (3.0F / 32768));
  const weft_multiplier to_output = weft_multiplier_from(x_scale / activation->output->scale);
  // x / 3, saturated to [-1, 1) in Q0.15. The last doubling comes after the multiplication, so that
  // a value that saturated before it still does.
  const int32_t third =
      to_gate.shift > 0
          ? shift_left_16(times_mantissa_16(shift_left_16(x, to_gate.shift - 1), to_gate), 1)
          : weft_fixed_shift_right(times_mantissa_16(x, to_gate), -to_gate.shift);
  const int32_t gate = (third + 32768) / 2;
  return weft_fixed_shift_right(gate * times_mantissa_16(x, to_output) / 32768, -to_output.shift);
}

static float real_leaky_relu(float x, float slope) { return x < 0 ? slope * x : x; }

static float real_hard_swish(float x, float unused) {
  (void)unused;
  return x <= -3 ? 0 : x >= 3 ? x : x * (x + 3) / 6;
}

static float real_gelu(float x, float unused) {
  (void)unused;
  return 0.5F * x * erfcf(x * -0.70710678F);
}

static float real_exp(float x, float unused) {
  (void)unused;
  return expf(x);
}

static float real_logistic(float x, float unused) {
  (void)unused;
  return 1 / (1 + expf(-x));
}

static float real_tanh(float x, float unused) {
  (void)unused;
  return tanhf(x);
}

weft_function weft_real_function(weft_op op) {
  static const weft_function FUNCTIONS[WEFT_OP_TANH + 1] = {[WEFT_OP_LEAKY_RELU] = real_leaky_relu,
                                                            [WEFT_OP_HARD_SWISH] = real_hard_swish,
                                                            [WEFT_OP_GELU] = real_gelu,
                                                            [WEFT_OP_EXP] = real_exp,
                                                            [WEFT_OP_LOGISTIC] = real_logistic,
                                                            [WEFT_OP_TANH] = real_tanh};
  return FUNCTIONS[op];
}

int64_t weft_activate(const weft_activation *activation, int32_t element) {
  const weft_tensor *output = activation->output;
  const float scale = activation->input->scale;
  const int32_t value = element - activation->input->zero_point;
  switch (activation->op) {
    case WEFT_OP_REQUANTISE:
      return output->zero_point + scale_by(activation, value, (double)scale / output->scale);
    case WEFT_OP_RELU:
      return output->zero_point + scale_by(activation, value, scale / output->scale);
    case WEFT_OP_LEAKY_RELU: {
      const float slope = value < 0 ? activation->slope : 1;
      return output->zero_point + scale_by(activation, value, scale * slope / output->scale);
    }
    case WEFT_OP_HARD_SWISH:
      return output->zero_point + hard_swish(activation, value);
    default: {
      const weft_function function = weft_real_function(activation->op);
      const float real = scale * (float)value;
      return weft_nearest(output, (function ? function(real, 0) : real) * (1 / output->scale));
    }
  }
}
