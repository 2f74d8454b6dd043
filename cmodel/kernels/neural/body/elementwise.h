// Functions of each element of an array.
#ifndef WEFT_KERNELS_NEURAL_BODY_ELEMENTWISE_H
#define WEFT_KERNELS_NEURAL_BODY_ELEMENTWISE_H

#include "parts.h"

enum {
  STEPS = LANES == 16 ? 4 : 8,  // vectors in one turn of a loop
  WORTH_ALIGNING = 16 * LANES,  // elements
};

typedef struct {
  vf32 a, b, c;
} scalars;

// Updates one vector of `dst` and, in the optimisers, of their `state`.
typedef void element_step(const float *src, float *dst, float *state, const scalars *s, part lanes);

INLINE void map_vectors(element_step *step, size_t count, const float *src, float *dst,
                        float *state, const scalars *s) {
  UNROLLED for (size_t i = 0; i < count * LANES; i += LANES) {
    step(src + i, dst + i, state + i, s, WHOLE);
  }
}

INLINE void map(element_step *step, const float *src, float *dst, float *state, size_t size,
                scalars s) {
  if (__builtin_expect(before_alignment(dst) && size >= WORTH_ALIGNING, 0)) {
    const size_t head = before_alignment(dst);
    step(src, dst, state, &s, first_lanes(head));
    src += head, dst += head, state += head, size -= head;
  }
  const size_t turn = (size_t)STEPS * LANES;
  for (const float *end = dst + size / turn * turn; dst != end;
       src += turn, dst += turn, state += turn) {
    map_vectors(step, STEPS, src, dst, state, &s);
  }
  if (size % turn == 0) {
    return;
  }
  UNROLLED for (size_t count = STEPS / 2; count > 0; count /= 2) {
    if (size & count * LANES) {
      map_vectors(step, count, src, dst, state, &s);
      src += count * LANES, dst += count * LANES, state += count * LANES;
    }
  }
  if (size % LANES) {
    step(src, dst, state, &s, first_lanes(size % LANES));
  }
}

// Defines `name`_step, which sets dst to an expression of x (src), y (dst) and a (the scalar).
#define DEFINE_STEP(name, expression)                                                          \
  static inline void name##_step(const float *src, float *dst, float *state, const scalars *s, \
                                 part lanes) {                                                 \
    const vf32 x = get(src, lanes), y = get(dst, lanes), a = s->a;                             \
    (void)state, (void)x, (void)a;                                                             \
    put(dst, lanes, expression);                                                               \
  }

// NOLINTBEGIN(readability-non-const-parameter): element_step fixes the types
DEFINE_STEP(sigmoid, (y * a) * ((1 - x) * x))
DEFINE_STEP(tanh, (y * a) * f_fma(-x, x, f_set(1)))
DEFINE_STEP(relu, y *f_where_positive(x, f_set(1), a))
DEFINE_STEP(multiple, f_fma(x, a, y))
DEFINE_STEP(vector, y + x)
DEFINE_STEP(value, y + a)
// NOLINTEND(readability-non-const-parameter)

static void derivative_sigmoid(const float *src, size_t size, const float *slope, float *dst) {
  map(sigmoid_step, src, dst, dst, size, (scalars){.a = f_set(*slope)});
}

static void derivative_tanh(const float *src, size_t size, const float *slope, float *dst) {
  map(tanh_step, src, dst, dst, size, (scalars){.a = f_set(*slope)});
}

static void derivative_relu(const float *src, size_t size, const float *slope, float *dst) {
  map(relu_step, src, dst, dst, size, (scalars){.a = f_set(*slope)});
}

static void add_multiple(const float *src, size_t size, const float *value, float *dst) {
  map(multiple_step, src, dst, dst, size, (scalars){.a = f_set(*value)});
}

static void add_vector(const float *src, size_t size, float *dst) {
  map(vector_step, src, dst, dst, size, (scalars){.a = f_set(0)});
}

static void add_value(const float *value, float *dst, size_t size) {
  map(value_step, dst, dst, dst, size, (scalars){.a = f_set(*value)});
}

static inline void momentum_step(const float *x, float *w, float *d, const scalars *s, part lanes) {
  const vf32 change = f_fma(s->a, get(d, lanes), s->b * get(x, lanes));
  const vf32 weight = get(w, lanes) + change;
  put(d, lanes, change);
  put(w, lanes, weight);
}

static void update_weights(const float *x, size_t size, const float *a, const float *b, float *d,
                           float *w) {
  map(momentum_step, x, w, d, size, (scalars){.a = f_set(*a), .b = f_set(*b)});
}

static inline void adaptive_step(const float *delta, float *weight, float *gradient,
                                 const scalars *s, part lanes) {
  const vf32 d = get(delta, lanes) * s->a, old = get(weight, lanes);
  const vf32 squares = f_fma(d, d, get(gradient, lanes));
  put(gradient, lanes, squares);
  put(weight, lanes, f_fma(d * s->b, f_inverse_root(squares + s->c), old));
}

static void adaptive_update(const float *delta, size_t size, size_t batch, const float *alpha,
                            const float *epsilon, float *gradient, float *weight) {
  map(adaptive_step, delta, weight, gradient, size,
      (scalars){f_set(1 / (float)batch), f_set(-*alpha), f_set(*epsilon)});
}

static void product_sum(const float *a, const float *b, size_t size, float *sum) {
  vf32 sums[STEPS];
  UNROLLED for (size_t j = 0; j < STEPS; j++) { sums[j] = f_set(0); }
  if (__builtin_expect(before_alignment(a) && size >= WORTH_ALIGNING, 0)) {
    const size_t head = before_alignment(a);
    sums[0] = get(a, first_lanes(head)) * get(b, first_lanes(head));
    a += head, b += head, size -= head;
  }
  for (; size >= (size_t)STEPS * LANES; size -= (size_t)STEPS * LANES) {
    UNROLLED for (size_t j = 0; j < STEPS; j++, a += LANES, b += LANES) {
      sums[j] = f_fma(f_load(a), f_load(b), sums[j]);
    }
  }
  for (; size >= LANES; size -= LANES, a += LANES, b += LANES) {
    sums[1] = f_fma(f_load(a), f_load(b), sums[1]);
  }
  if (size > 0) {
    sums[2] = f_fma(get(a, first_lanes(size)), get(b, first_lanes(size)), sums[2]);
  }
  UNROLLED for (size_t j = 4; j < STEPS; j++) { sums[j - 4] += sums[j]; }
  *sum = f_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

INLINE void convert_vector(const uint8_t *src, float *dst, int flip) {
  f_store(dst, __builtin_convertvector(f_load_bytes(src) ^ flip, vf32) * (1.0f / 255));
}

// The first and last vectors overlap their neighbours, so that the rest are stored aligned.
INLINE void convert_row(const uint8_t *src, size_t width, float *dst, int flip) {
  if (width < LANES) {
    for (size_t x = 0; x < width; x++) {
      dst[x] = (float)(src[x] ^ flip) * (1.0f / 255);
    }
    return;
  }
  convert_vector(src, dst, flip);
  _Pragma("GCC unroll 4") for (size_t x = before_alignment(dst + 1) + 1; x + LANES < width;
                               x += LANES) {
    convert_vector(src + x, dst + x, flip);
  }
  convert_vector(src + width - LANES, dst + width - LANES, flip);
}

static void convert(const uint8_t *src, size_t src_stride, size_t width, size_t height, float *dst,
                    size_t dst_stride, int inversion) {
  if (src_stride == width && dst_stride == width) {
    width *= height;
    height = 1;
  }
  for (size_t y = 0; y < height; y++) {
    // A view that is upside down has a negative stride.
    convert_row(src + (ptrdiff_t)(y * src_stride), width, dst + y * dst_stride,
                inversion ? 255 : 0);
  }
}

#endif
