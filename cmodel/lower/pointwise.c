#include "lower/pointwise.h"

// Each case is a loop of its own, which the compiler vectorises.
static void combine(weft_op op, const float *b, size_t step, size_t count, float *out) {
#define EACH(expression)               \
  for (size_t i = 0; i < count; i++) { \
    const float x = out[i];            \
    const float y = b[i * step];       \
    out[i] = (expression);             \
  }                                    \
  return
  switch (op) {
    case WEFT_OP_ADD:
      EACH(x + y);
    case WEFT_OP_SUB:
      EACH(x - y);
    case WEFT_OP_MUL:
      EACH(x * y);
    case WEFT_OP_SQUARED_DIFFERENCE:
      EACH((x - y) * (x - y));
    case WEFT_OP_PRELU:
      EACH(x < 0 ? x * y : x);
    case WEFT_OP_MAXIMUM:
      EACH(x < y ? y : x);
    default:
      EACH(x > y ? y : x);
  }
#undef EACH
}

void weft_real_pointwise(const weft_layer *layer, const weft_operand_row *inputs, size_t count,
                         float *out) {
  const weft_real real = layer->real;
  for (size_t i = 0; i < count; i++) {
    out[i] = inputs[0].values[inputs[0].repeated ? 0 : i];
  }
  if (weft_op_is_binary(layer->op)) {
    combine(layer->op, inputs[1].values, !inputs[1].repeated, count, out);
  } else if (real.function != NULL) {
    for (size_t i = 0; i < count; i++) {
      out[i] = real.function(out[i], real.parameter);
    }
  }
  for (size_t i = 0; i < count; i++) {
    out[i] = weft_clamp_real(out[i], real.clamp);
  }
}
