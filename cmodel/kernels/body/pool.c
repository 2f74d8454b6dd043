// Pooling and sums, a vector of channels at a time.
#include "body/requantise.h"

// `count` channels of a rectangle of pixels.
typedef struct {
  const uint8_t *first;
  size_t rows, columns, row_pitch, column_pitch, count;
} window;

INLINE void add_window(window w, uint8_t flip, vu32 sums[4]) {
  for (size_t y = 0; y < w.rows; y++) {
    for (size_t x = 0; x < w.columns; x++) {
      vu32 values[4];
      v_widen(v_load_part(w.first + y * w.row_pitch + x * w.column_pitch, w.count) ^ flip, values);
      UNROLLED for (size_t v = 0; v < 4; v++) { sums[v] += values[v]; }
    }
  }
}

INLINE vu8 average(window w, weft_byte_clamp clamp) {
  const int32_t terms = (int32_t)(w.rows * w.columns);
  vu32 sums[4] = {{0}};
  vi32 results[4];
  add_window(w, clamp.flip, sums);
  UNROLLED for (size_t v = 0; v < 4; v++) {
    const vi32 sum = (vi32)sums[v] - terms * clamp.zero_point;
    // Half the divisor, with the sum's sign. The division then truncates.
    const vi32 half = ((terms / 2) ^ (sum >> 31)) - (sum >> 31);
    results[v] =
        __builtin_convertvector(__builtin_convertvector(sum + half, vf32) / (float)terms, vi32);
  }
  return clamp_quad(results, clamp);
}

INLINE vu8 rescaled_sum(window w, uint32_t bias, uint8_t flip, const weft_rescales *rescales,
                        weft_byte_clamp clamp) {
  const vu32 biases = (vu32){0} + bias;
  vu32 sums[4] = {biases, biases, biases, biases};
  vi32 results[4];
  add_window(w, flip, sums);
  rescale_uniform(rescales, sums, results);
  return clamp_quad(results, clamp);
}

INLINE vu8 mean(window w, const weft_pool_plan *plan) {
  const uint32_t terms = (uint32_t)(w.rows * w.columns);
  return rescaled_sum(w, -terms * plan->in_zero_point, plan->clamp.flip, plan->by_terms[terms],
                      plan->clamp);
}

INLINE vu8 maximum(window w, weft_byte_clamp clamp) {
  vu8 largest = {0};
  for (size_t y = 0; y < w.rows; y++) {
    for (size_t x = 0; x < w.columns; x++) {
      largest =
          v_max(largest,
                v_load_part(w.first + y * w.row_pitch + x * w.column_pitch, w.count) ^ clamp.flip);
    }
  }
  return clamp_bytes(largest, clamp);
}

INLINE void pool(weft_op op, const weft_pool_plan *plan, const uint8_t *input,
                 uint8_t *restrict output) {
  const weft_pool shape = plan->shape;
  const size_t channels = (size_t)shape.channels;
  window w = {.row_pitch = shape.x.input * channels, .column_pitch = channels};
  for (int32_t image = 0; image < shape.batch; image++, input += shape.y.input * w.row_pitch) {
    for (int32_t y = 0; y < shape.y.output; y++) {
      size_t top, left;
      w.rows = weft_clip(shape.y, y, &top);
      for (int32_t x = 0; x < shape.x.output; x++, output += channels) {
        w.columns = weft_clip(shape.x, x, &left);
        for (size_t c = 0; c < channels; c += VECTOR_BYTES) {
          w.first = input + top * w.row_pitch + left * channels + c;
          w.count = min_size(VECTOR_BYTES, channels - c);
          v_store_part(output + c,
                       op == WEFT_OP_AVERAGE_POOL ? average(w, plan->clamp)
                       : op == WEFT_OP_MAX_POOL   ? maximum(w, plan->clamp)
                                                  : mean(w, plan),
                       w.count);
        }
      }
    }
  }
}

void TIER(average_pool)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                        weft_worker worker) {
  (void)worker;
  pool(WEFT_OP_AVERAGE_POOL, &plan->pool, inputs[0], output);
}

void TIER(max_pool)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                    weft_worker worker) {
  (void)worker;
  pool(WEFT_OP_MAX_POOL, &plan->pool, inputs[0], output);
}

void TIER(mean_pool)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                     weft_worker worker) {
  (void)worker;
  pool(WEFT_OP_MEAN_POOL, &plan->pool, inputs[0], output);
}

void TIER(sum)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
               weft_worker worker) {
  (void)worker;
  const weft_sum_plan sum = plan->sum;
  for (size_t outer = 0; outer < sum.outer; outer++, output += sum.inner) {
    for (size_t c = 0; c < sum.inner; c += VECTOR_BYTES) {
      const window w = {inputs[0] + outer * sum.terms * sum.inner + c, 1, sum.terms, 0, sum.inner,
                        min_size(VECTOR_BYTES, sum.inner - c)};
      v_store_part(output + c, rescaled_sum(w, sum.bias, sum.flip, sum.rescales, sum.clamp),
                   w.count);
    }
  }
}
