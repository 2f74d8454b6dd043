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

// The number of inputs under one output, and the first of them.
INLINE size_t clip(weft_axis axis, int32_t output, size_t *first) {
  const int64_t start = (int64_t)output * axis.stride - axis.pad, end = start + axis.kernel;
  *first = start < 0 ? 0 : (size_t)start;
  return (size_t)(end < axis.input ? end : axis.input) - *first;
}

INLINE void pool(bool averages, const weft_pool_plan *plan, const uint8_t *input,
                 uint8_t *restrict output) {
  const weft_pool shape = plan->shape;
  const size_t channels = (size_t)shape.channels;
  window w = {.row_pitch = shape.x.input * channels, .column_pitch = channels};
  for (int32_t image = 0; image < shape.batch; image++, input += shape.y.input * w.row_pitch) {
    for (int32_t y = 0; y < shape.y.output; y++) {
      size_t top, left;
      w.rows = clip(shape.y, y, &top);
      for (int32_t x = 0; x < shape.x.output; x++, output += channels) {
        w.columns = clip(shape.x, x, &left);
        for (size_t c = 0; c < channels; c += VECTOR_BYTES) {
          w.first = input + top * w.row_pitch + left * channels + c;
          w.count = min_size(VECTOR_BYTES, channels - c);
          v_store_part(output + c, averages ? average(w, plan->clamp) : maximum(w, plan->clamp),
                       w.count);
        }
      }
    }
  }
}

void TIER(average_pool)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                        weft_worker worker) {
  (void)worker;
  pool(true, &plan->pool, inputs[0], output);
}

void TIER(max_pool)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                    weft_worker worker) {
  (void)worker;
  pool(false, &plan->pool, inputs[0], output);
}

void TIER(sum)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
               weft_worker worker) {
  (void)worker;
  const weft_sum_plan sum = plan->sum;
  for (size_t outer = 0; outer < sum.outer; outer++, output += sum.inner) {
    for (size_t c = 0; c < sum.inner; c += VECTOR_BYTES) {
      const window w = {inputs[0] + outer * sum.terms * sum.inner + c, 1, sum.terms, 0, sum.inner,
                        min_size(VECTOR_BYTES, sum.inner - c)};
      const vu32 bias = (vu32){0} + sum.bias;
      vu32 sums[4] = {bias, bias, bias, bias};
      vi32 results[4];
      add_window(w, sum.flip, sums);
      rescale_quad(sum.rescales, NULL, WEFT_RESCALE_ANY, 4, sums, results);
      v_store_part(output + c, clamp_quad(results, sum.clamp), w.count);
    }
  }
}
