// Operators that map each element, or pair of elements, to one.
#include "body/requantise.h"

// TFLite's three rescalings, one by one.
__attribute__((noinline)) static vu8 add_exactly(const weft_binary_plan *add, vu8 a, vu8 b) {
  vu32 values[4];
  vi32 terms[2][4];
  UNROLLED for (size_t i = 0; i < 2; i++) {
    v_widen(i == 0 ? a : b, values);
    UNROLLED for (size_t v = 0; v < 4; v++) {
      values[v] = (values[v] - add->zero_points[i]) << add->left_shift;
    }
    rescale_uniform(&add->rescales[i], values, terms[i]);
  }
  UNROLLED for (size_t v = 0; v < 4; v++) {
    values[v] =
        (vu32)(add->op == WEFT_OP_SUB ? terms[0][v] - terms[1][v] : terms[0][v] + terms[1][v]);
  }
  rescale_uniform(&add->rescales[2], values, terms[0]);
  return clamp_quad(terms[0], add->clamp);
}

// Adds from `at` until `end`, or a vector whose estimate is in doubt. Returns where it stopped.
__attribute__((noinline)) static size_t add_estimates(const weft_binary_plan *plan,
                                                      const uint8_t *first, const uint8_t *second,
                                                      uint8_t *output, size_t at, size_t end) {
  const weft_binary_plan add = *plan;
  const vi32 fraction_bits = (vi32){0} + add.fraction_bits;
  for (; at + VECTOR_BYTES <= end; at += VECTOR_BYTES) {
    vu32 a[4], b[4], doubt = {0};
    vi32 results[4];
    v_widen(v_load(first + at) ^ add.flip, a);
    v_widen(v_load(second + at) ^ add.flip, b);
    UNROLLED for (size_t v = 0; v < 4; v++) {
      const vu32 sum = a[v] * add.factors[0] + b[v] * add.factors[1] + add.offset;
      doubt |= (sum & add.certain_bits) - 1;
      results[v] = (vi32)sum >> fraction_bits;
    }
    if (v_any_negative((vi32)doubt)) {
      break;
    }
    v_store(output + at, clamp_quad(results, add.clamp));
  }
  return at;
}

static void add(const weft_binary_plan *plan, const uint8_t *a, const uint8_t *b, uint8_t *output,
                size_t end) {
  for (size_t at = 0; (at = add_estimates(plan, a, b, output, at, end)) < end; at += VECTOR_BYTES) {
    const size_t count = min_size(VECTOR_BYTES, end - at);
    v_store_part(output + at,
                 add_exactly(plan, v_load_part(a + at, count) ^ plan->flip,
                             v_load_part(b + at, count) ^ plan->flip),
                 count);
  }
}

static void multiply(const weft_binary_plan *plan, const uint8_t *a, const uint8_t *b,
                     uint8_t *output, size_t end) {
  alignas(VECTOR_BYTES) uint32_t products[STRIP * VECTOR_BYTES];
  const weft_binary_plan mul = *plan;
  for (size_t first = 0; first < end; first += (size_t)STRIP * VECTOR_BYTES) {
    const size_t length = min_size((size_t)STRIP * VECTOR_BYTES, end - first);
    for (size_t at = 0; at < length; at += VECTOR_BYTES) {
      const size_t count = min_size(VECTOR_BYTES, length - at);
      vu32 x[4], y[4];
      v_widen(v_load_part(a + first + at, count) ^ mul.flip, x);
      v_widen(v_load_part(b + first + at, count) ^ mul.flip, y);
      UNROLLED for (size_t v = 0; v < 4; v++) {
        v_store(products + at + v * LANES,
                (vu8)((x[v] - mul.zero_points[0]) * (y[v] - mul.zero_points[1])));
      }
    }
    TIER(requantise)
    (&mul.rescales[2], mul.clamp, products,
     &(output_rows){output + first, 1, 0, length, VECTOR_BYTES, VECTOR_BYTES, true});
  }
}

void TIER(binary)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                  weft_worker worker) {
  const weft_binary_plan *binary = &plan->binary;
  uint8_t *scratch = worker.scratch;
  const uint8_t *repeated = inputs[binary->broadcast];
  if (binary->period < min_size(binary->chunk, binary->count)) {
    repeated = memcpy(scratch, repeated, binary->period);
    for (size_t filled = binary->period; filled < binary->chunk; filled *= 2) {
      memcpy(scratch + filled, scratch, min_size(filled, binary->chunk - filled));
    }
  }
  const weft_range share = weft_share(worker, binary->count, VECTOR_BYTES);
  for (size_t at = share.first; at < share.end;) {
    const size_t phase = at % binary->chunk;
    const size_t count = min_size(binary->chunk - phase, share.end - at);
    const uint8_t *whole = inputs[1 - binary->broadcast] + at, *part = repeated + phase;
    (binary->op == WEFT_OP_MUL ? multiply : add)(binary, binary->broadcast ? whole : part,
                                                 binary->broadcast ? part : whole, output + at,
                                                 count);
    at += count;
  }
}

// The nearest integer, ties away from zero; far values only stay far, and NaN is far
// below.
INLINE vi32 nearest(vf32 x) {
  const vi32 above = x > 1024, below = ~(x >= -1024);
  x = (vf32)((vi32)x & ~(above | below));
  const vi32 whole = __builtin_convertvector(x, vi32);
  const vf32 fraction = x - __builtin_convertvector(whole, vf32);
  return whole - (fraction >= 0.5F) + (fraction <= -0.5F) + (above & 1024) - (below & 1024);
}

void TIER(quantise)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                    weft_worker worker) {
  const weft_quantise_plan quantise = plan->quantise;
  const weft_range share = weft_share(worker, quantise.count, VECTOR_BYTES);
  for (size_t at = share.first; at < share.end; at += VECTOR_BYTES) {
    const size_t count = min_size(VECTOR_BYTES, quantise.count - at);
    vi32 results[4] = {{0}};
    UNROLLED for (size_t v = 0; v < 4; v++) {
      if (v * LANES < count) {
        const vu8 reals =
            v_load_part(inputs[0] + 4 * (at + v * LANES), 4 * min_size(LANES, count - v * LANES));
        const vf32 steps = (vf32)reals / quantise.scale;
        // Floats of this size are whole, so adding it rounds to even.
        results[v] = nearest(quantise.ties_to_even ? steps + 0x1.8p23F - 0x1.8p23F : steps);
      }
    }
    v_store_part(output + at, v_unzip(clamp_quad(results, quantise.clamp)), count);
  }
}

void TIER(table)(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                 weft_worker worker) {
  (void)worker;
  const weft_table_plan table = plan->table;
  for (size_t at = 0; at < table.count; at += VECTOR_BYTES) {
    const size_t count = min_size(VECTOR_BYTES, table.count - at);
    v_store_part(output + at, v_look_up(table.values, v_load_part(inputs[0] + at, count)), count);
  }
}
