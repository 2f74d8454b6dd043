// Softmax of 8-bit rows, in TFLite's fixed point, with the exponentials from a table.
#include "body/body.h"

// a * b / 2^31, ties up.
INLINE int64_t product(int64_t a, int64_t b) { return (a * b + (1 << 30)) >> 31; }

// 2^62 / x for x from 2^31 to 2^32, with the errors of TFLite's three Newton steps.
static int64_t reciprocal(uint32_t x) {
  const int64_t half = x / 2;
  int64_t estimate = 1515870810 + product(half, -1010580540);
  for (int step = 0; step < 3; step++) {
    estimate += 4 * product(estimate, (1 << 29) - product(half, estimate));
  }
  return estimate < 1 << 30 ? 2 * estimate : INT32_MAX;
}

static void softmax_row(weft_softmax_plan plan, const uint8_t *restrict input,
                        uint8_t *restrict output) {
  uint8_t largest = 0;
  for (size_t i = 0; i < plan.length; i++) {
    const uint8_t value = input[i] ^ plan.in_flip;
    largest = value > largest ? value : largest;
  }
  uint64_t sum = 0;  // in Q12.19
  for (size_t i = 0; i < plan.length; i++) {
    sum += ((uint32_t)plan.exponentials[largest - (input[i] ^ plan.in_flip)] + 2048) >> 12;
  }
  const uint32_t total = sum < INT32_MAX ? (uint32_t)sum : INT32_MAX;
  const int headroom = __builtin_clz(total), shift = 35 - headroom;
  const int64_t scale = reciprocal(total << headroom);
  for (size_t i = 0; i < plan.length; i++) {
    const int64_t share = product(scale, plan.exponentials[largest - (input[i] ^ plan.in_flip)]);
    const int64_t steps = (share + (INT64_C(1) << (shift - 1))) >> shift;
    output[i] = (uint8_t)(steps < 255 ? steps : 255) ^ plan.out_flip;
  }
}

void TIER(softmax)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                   weft_worker worker) {
  (void)worker;
  for (size_t row = 0; row < plan->softmax.rows; row++) {
    const size_t at = row * plan->softmax.length;
    softmax_row(plan->softmax, inputs[0] + at, output + at);
  }
}
