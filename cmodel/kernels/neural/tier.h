// The functions that each tier supplies, listed once.
#ifndef WEFT_KERNELS_NEURAL_TIER_H
#define WEFT_KERNELS_NEURAL_TIER_H

#include "weft/neural.h"

// Each signature is a list of parameters and the arguments that pass them on.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define WITH_SCALAR(scalar) \
  (const float *src, size_t size, const float *scalar, float *dst), (src, size, scalar, dst)
#define WITH_WEIGHTS \
  (const float *src, size_t srcStride, size_t width, size_t height, const float *weights, \
   float *dst, size_t dstStride), (src, srcStride, width, height, weights, dst, dstStride)
#define WITH_SUMS \
  (const float *src, size_t srcStride, const float *dst, size_t dstStride, size_t width, \
   size_t height, float *sums), (src, srcStride, dst, dstStride, width, height, sums)
#define POOLING \
  (const float *src, size_t srcStride, size_t width, size_t height, float *dst, size_t dstStride), \
  (src, srcStride, width, height, dst, dstStride)

#define KERNELS_OF_SIZE(X, k) \
  X(AddConvolution##k##x##k##Forward, forward_##k, WITH_WEIGHTS) \
  X(AddConvolution##k##x##k##Backward, backward_##k, WITH_WEIGHTS) \
  X(AddConvolution##k##x##k##Sum, sum_##k, WITH_SUMS)

// X(the public name after SimdNeural, the name of its body, its signature)
#define NEURAL_KERNELS(X) \
  X(Convert, convert, \
    (const uint8_t *src, size_t srcStride, size_t width, size_t height, float *dst, \
     size_t dstStride, int inversion), (src, srcStride, width, height, dst, dstStride, inversion)) \
  X(DerivativeSigmoid, derivative_sigmoid, WITH_SCALAR(slope)) \
  X(DerivativeTanh, derivative_tanh, WITH_SCALAR(slope)) \
  X(DerivativeRelu, derivative_relu, WITH_SCALAR(slope)) \
  X(Pow, power, WITH_SCALAR(exponent)) \
  X(ProductSum, product_sum, \
    (const float *a, const float *b, size_t size, float *sum), (a, b, size, sum)) \
  X(AddVectorMultipliedByValue, add_multiple, WITH_SCALAR(value)) \
  X(AddVector, add_vector, (const float *src, size_t size, float *dst), (src, size, dst)) \
  X(AddValue, add_value, (const float *value, float *dst, size_t size), (value, dst, size)) \
  X(UpdateWeights, update_weights, \
    (const float *x, size_t size, const float *a, const float *b, float *d, float *w), \
    (x, size, a, b, d, w)) \
  X(AdaptiveGradientUpdate, adaptive_update, \
    (const float *delta, size_t size, size_t batch, const float *alpha, const float *epsilon, \
     float *gradient, float *weight), (delta, size, batch, alpha, epsilon, gradient, weight)) \
  KERNELS_OF_SIZE(X, 2) KERNELS_OF_SIZE(X, 3) KERNELS_OF_SIZE(X, 4) KERNELS_OF_SIZE(X, 5) \
  X(Pooling1x1Max3x3, pool_1x1_max_3x3, POOLING) \
  X(Pooling2x2Max2x2, pool_2x2_max_2x2, POOLING) \
  X(Pooling2x2Max3x3, pool_2x2_max_3x3, POOLING)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

// One direction of a convolution; `src` and `dst` are lengths.
typedef struct {
  size_t src, dst, kernel, pad, stride, dilation;
} conv_axis;

typedef struct {
  const float *src, *weights;
  float *dst;
  conv_axis x, y;
  size_t channels, filters;
  bool add;
} convolution;

typedef struct {
  const char *name;
#define MEMBER(name, body, ...) __typeof__(SimdNeural##name) *(body);
  NEURAL_KERNELS(MEMBER)
#undef MEMBER
  void (*convolve)(const convolution *conv, void *buffer, size_t *size);
} neural_tier;

__attribute__((visibility("hidden"))) extern const neural_tier weft_neural_portable,
    weft_neural_avx2, weft_neural_avx512, weft_neural_neon;

#endif
