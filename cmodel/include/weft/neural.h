// The float neural functions of the Simd Library 7.1, under its names and signatures.
// docs/simd-neural.md gives their error bounds.
//
// Any size or alignment will do, and no byte outside the arrays is touched. Strides count elements.
// Scalars that are passed by pointer are read once, first. An element-wise function may be given
// the same array as source and destination; other arrays must not overlap. All are thread-safe.
#ifndef WEFT_NEURAL_H
#define WEFT_NEURAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "weft/api.h"

WEFT_BEGIN_DECLS

// Chooses the tier by name: "portable", "avx2", "avx512" or "neon". NULL takes $WEFT_ISA or, if
// that is unset, the best that the processor has, as loading the library does. An unknown name or a
// tier that the processor lacks gives false and the best tier.
bool weft_neural_select(const char *tier);
const char *weft_neural_tier(void);

// dst = src / 255, or (255 - src) / 255 with `inversion`.
void SimdNeuralConvert(const uint8_t *src, size_t srcStride, size_t width, size_t height,
                       float *dst, size_t dstStride, int inversion);

// dst *= slope * (1 - src) * src.
void SimdNeuralDerivativeSigmoid(const float *src, size_t size, const float *slope, float *dst);
// dst *= slope * (1 - src * src).
void SimdNeuralDerivativeTanh(const float *src, size_t size, const float *slope, float *dst);
// dst *= src > 0 ? 1 : slope.
void SimdNeuralDerivativeRelu(const float *src, size_t size, const float *slope, float *dst);

// dst = src ^ exponent. Signs, zeros, infinities and NaNs follow powf.
void SimdNeuralPow(const float *src, size_t size, const float *exponent, float *dst);

// *sum = the sum of a * b.
void SimdNeuralProductSum(const float *a, const float *b, size_t size, float *sum);

// dst += src * value.
void SimdNeuralAddVectorMultipliedByValue(const float *src, size_t size, const float *value,
                                          float *dst);
// dst += src.
void SimdNeuralAddVector(const float *src, size_t size, float *dst);
// dst += value.
void SimdNeuralAddValue(const float *value, float *dst, size_t size);

// d = a * d + b * x, then w += d.
void SimdNeuralUpdateWeights(const float *x, size_t size, const float *a, const float *b, float *d,
                             float *w);
// With d = delta / batch: gradient += d * d, then weight -= alpha * d / sqrt(gradient + epsilon).
void SimdNeuralAdaptiveGradientUpdate(const float *delta, size_t size, size_t batch,
                                      const float *alpha, const float *epsilon, float *gradient,
                                      float *weight);

// For a K x K kernel, dst[y][x] += the sum of src[y + ky][x + kx] * weights[ky * K + kx].
// dst is width x height, and src is K - 1 larger each way.
void SimdNeuralAddConvolution2x2Forward(const float *src, size_t srcStride, size_t width,
                                        size_t height, const float *weights, float *dst,
                                        size_t dstStride);
void SimdNeuralAddConvolution3x3Forward(const float *src, size_t srcStride, size_t width,
                                        size_t height, const float *weights, float *dst,
                                        size_t dstStride);
void SimdNeuralAddConvolution4x4Forward(const float *src, size_t srcStride, size_t width,
                                        size_t height, const float *weights, float *dst,
                                        size_t dstStride);
void SimdNeuralAddConvolution5x5Forward(const float *src, size_t srcStride, size_t width,
                                        size_t height, const float *weights, float *dst,
                                        size_t dstStride);

// dst[y + ky][x + kx] += src[y][x] * weights[ky * K + kx].
// src is width x height, and dst is K - 1 larger each way.
void SimdNeuralAddConvolution2x2Backward(const float *src, size_t srcStride, size_t width,
                                         size_t height, const float *weights, float *dst,
                                         size_t dstStride);
void SimdNeuralAddConvolution3x3Backward(const float *src, size_t srcStride, size_t width,
                                         size_t height, const float *weights, float *dst,
                                         size_t dstStride);
void SimdNeuralAddConvolution4x4Backward(const float *src, size_t srcStride, size_t width,
                                         size_t height, const float *weights, float *dst,
                                         size_t dstStride);
void SimdNeuralAddConvolution5x5Backward(const float *src, size_t srcStride, size_t width,
                                         size_t height, const float *weights, float *dst,
                                         size_t dstStride);

// sums[ky * K + kx] += the sum of src[y + ky][x + kx] * dst[y][x].
// dst is width x height, and src is K - 1 larger each way.
void SimdNeuralAddConvolution2x2Sum(const float *src, size_t srcStride, const float *dst,
                                    size_t dstStride, size_t width, size_t height, float *sums);
void SimdNeuralAddConvolution3x3Sum(const float *src, size_t srcStride, const float *dst,
                                    size_t dstStride, size_t width, size_t height, float *sums);
void SimdNeuralAddConvolution4x4Sum(const float *src, size_t srcStride, const float *dst,
                                    size_t dstStride, size_t width, size_t height, float *sums);
void SimdNeuralAddConvolution5x5Sum(const float *src, size_t srcStride, const float *dst,
                                    size_t dstStride, size_t width, size_t height, float *sums);

// The maximum of each window, clipped to src, which is width x height. A window that holds a NaN
// gives any of its values.
// 3 x 3 windows centred on (x, y); dst is width x height.
void SimdNeuralPooling1x1Max3x3(const float *src, size_t srcStride, size_t width, size_t height,
                                float *dst, size_t dstStride);
// 2 x 2 windows that start at (2x, 2y); dst is (width + 1) / 2 x (height + 1) / 2.
void SimdNeuralPooling2x2Max2x2(const float *src, size_t srcStride, size_t width, size_t height,
                                float *dst, size_t dstStride);
// 3 x 3 windows that start at (2x, 2y); dst is width / 2 x height / 2.
void SimdNeuralPooling2x2Max3x3(const float *src, size_t srcStride, size_t width, size_t height,
                                float *dst, size_t dstStride);

// Convolves src[srcDepth][srcHeight][srcWidth], padded with zeros, with
// weight[dstDepth][srcDepth][kernelY][kernelX]. The result replaces
// dst[dstDepth][dstHeight][dstWidth] or, with `add`, is added to it. dstWidth must be
// (srcWidth + 2 * padX - (dilationX * (kernelX - 1) + 1)) / strideX + 1, and dstHeight likewise.
//
// `buffer` is scratch memory of *size bytes, at any alignment; either pointer may be NULL. If it is
// missing or too small, the call allocates its own and sets *size to the bytes that would do. Some
// shapes need none, and leave *size alone.
void SimdNeuralConvolutionForward(const float *src, size_t srcWidth, size_t srcHeight,
                                  size_t srcDepth, const float *weight, size_t kernelX,
                                  size_t kernelY, size_t padX, size_t padY, size_t strideX,
                                  size_t strideY, size_t dilationX, size_t dilationY, void *buffer,
                                  size_t *size, float *dst, size_t dstWidth, size_t dstHeight,
                                  size_t dstDepth, int add);

WEFT_END_DECLS

#ifdef __cplusplus
namespace Simd {

// SimdNeuralConvert for any view of an 8-bit grey image with the members `data`, `stride`, `width`
// and `height`. `stride` is that of dst.
template <class View>
void NeuralConvert(const View &src, float *dst, size_t stride, bool inversion) {
  static_assert(sizeof *src.data == 1, "the view must hold bytes");
  SimdNeuralConvert(reinterpret_cast<const uint8_t *>(src.data), static_cast<size_t>(src.stride),
                    static_cast<size_t>(src.width), static_cast<size_t>(src.height), dst, stride,
                    inversion ? 1 : 0);
}

}  // namespace Simd
#endif

#endif
