// The 26 functions other than ConvolutionForward, within the bounds of docs/simd-neural.md.
#include <array>
#include <cfloat>

#include "planes.h"

namespace weft_test {
namespace {

// Past two turns of the widest loop, and then past the size from which stores are aligned.
std::vector<size_t> Sizes() {
  std::vector<size_t> sizes;
  for (size_t size = 0; size < 330; size += size < 146 ? 1 : 7) {
    sizes.push_back(size);
  }
  return sizes;
}

Expected Relative(double value, double roundings) {
  return {value, roundings * kRounding * std::fabs(value)};
}

Expected SumOf(double a, double b) {
  return {a + b, 2 * kRounding * (std::fabs(a) + std::fabs(b))};
}

class Vectors : public NeuralTest {
 protected:
  // expect(x, y, scalar) gives what `function` makes of y.
  void Check(decltype(SimdNeuralPow) *function, Expected (*expect)(double, double, double)) {
    for (const size_t size : Sizes()) {
      const Plane x(&random, size), y(&random, size), scalar(&random, 1);
      function(x.data(), size, scalar.data(), y.data());
      ASSERT_TRUE(y.Is([&](size_t i, size_t) { return expect(x(i), y(i), scalar(0)); }));
      function(x.data(), size, scalar.data(), x.data());
      ASSERT_TRUE(x.Is([&](size_t i, size_t) { return expect(x(i), x(i), scalar(0)); }));
    }
  }
};
TEST_ON_EVERY_NEURAL_TIER(Vectors);

TEST_P(Vectors, Derivatives) {
  Check(SimdNeuralDerivativeSigmoid,
        [](double x, double y, double slope) { return Relative(y * slope * (1 - x) * x, 4); });
  Check(SimdNeuralDerivativeTanh, [](double x, double y, double slope) {
    return Expected{y * slope * (1 - x * x), 4 * kRounding * std::fabs(y * slope) * (1 + x * x)};
  });
  Check(SimdNeuralDerivativeRelu,
        [](double x, double y, double slope) { return Relative(x > 0 ? y : y * slope, 1); });
}

TEST_P(Vectors, ReluTakesTheSlopeAtZeroAndNaN) {
  const std::vector<float> src = {0.0f, -0.0f, NAN, FLT_TRUE_MIN};
  std::vector<float> dst(4, 4);
  const float slope = 0.5f;
  SimdNeuralDerivativeRelu(src.data(), 4, &slope, dst.data());
  EXPECT_EQ(dst, std::vector<float>({2, 2, 2, 4}));
}

TEST_P(Vectors, Additions) {
  Check(SimdNeuralAddVectorMultipliedByValue,
        [](double x, double y, double value) { return SumOf(y, x * value); });
  Check(
      [](const float *x, size_t size, const float *, float *y) { SimdNeuralAddVector(x, size, y); },
      [](double x, double y, double) { return Relative(x + y, 1); });
  Check([](const float *, size_t size, const float *value,
           float *y) { SimdNeuralAddValue(value, y, size); },
        [](double, double y, double value) { return Relative(y + value, 1); });
}

TEST_P(Vectors, ProductSum) {
  for (const size_t size : Sizes()) {
    const Plane a(&random, size), b(&random, size), result(&random, 1);
    SimdNeuralProductSum(a.data(), b.data(), size, result.data());
    Sum sum;
    for (size_t i = 0; i < size; i++) {
      sum.Add(a(i) * b(i));
    }
    ASSERT_TRUE(result.Is([&](size_t, size_t) { return sum.Bounded(); })) << size;
  }
}

TEST_P(Vectors, UpdateWeights) {
  for (const size_t size : Sizes()) {
    const Plane x(&random, size), d(&random, size), w(&random, size), ab(&random, 2);
    SimdNeuralUpdateWeights(x.data(), size, ab.data(), ab.data() + 1, d.data(), w.data());
    ASSERT_TRUE(d.Is([&](size_t i, size_t) { return SumOf(ab(0) * d(i), ab(1) * x(i)); }));
    ASSERT_TRUE(w.Is([&](size_t i, size_t) { return Relative(w(i) + d.data()[i], 1); }));
  }
}

TEST_P(Vectors, AdaptiveGradientUpdate) {
  const std::string tier = GetParam();
  const double root_error = tier == "avx2" ? 0x1p-11 : tier == "portable" ? 0x1p-20 : 0x1p-13;
  for (const size_t size : Sizes()) {
    const Plane delta(&random, size), gradient(&random, size, 1, 0, 0, 1), weight(&random, size);
    const float alpha = 0.3f, epsilon = 0.01f;
    const size_t batch = Range(1, 7);
    SimdNeuralAdaptiveGradientUpdate(delta.data(), size, batch, &alpha, &epsilon, gradient.data(),
                                     weight.data());
    const auto d = [&](size_t i) { return delta(i) / static_cast<double>(batch); };
    ASSERT_TRUE(
        gradient.Is([&](size_t i, size_t) { return Relative(gradient(i) + d(i) * d(i), 6); }));
    ASSERT_TRUE(weight.Is([&](size_t i, size_t) {
      const double step = alpha * d(i) / std::sqrt(gradient(i) + d(i) * d(i) + epsilon);
      return Expected{weight(i) - step,
                      root_error * std::fabs(step) + kRounding * std::fabs(weight(i))};
    }));
  }
}

Expected Power(double x, double exponent) {
  const double value = std::pow(x, exponent);
  return Relative(value, 4 + 6 * std::fabs(exponent) + 2 * std::fabs(std::log2(std::fabs(value))));
}

TEST_P(Vectors, PowAtEverySize) {
  for (const size_t size : Sizes()) {
    const bool whole = size % 3 == 0;
    const Plane x(&random, size, 1, 0, whole ? -4 : 0, 4), y(&random, size),
        e(&random, 1, 1, 0, -4, 4);
    const float exponent = whole ? std::round(*e.old) : *e.old;
    for (const Plane *result : {&y, &x}) {
      SimdNeuralPow(x.data(), size, &exponent, result->data());
      ASSERT_TRUE(result->Is([&](size_t i, size_t) { return Power(x(i), exponent); })) << exponent;
    }
  }
}

TEST_P(Vectors, PowFollowsPowfOverAllFloats) {
  std::vector<float> x(1000);
  weft_random_fill(&random, x.data(), x.size() * sizeof(float));
  for (const float special :
       {0.0f, 1.0f, 2.0f, 0.99999f, 1.00001f, FLT_MIN, FLT_TRUE_MIN, FLT_MAX, INFINITY, NAN}) {
    x.insert(x.end(), {special, -special});
  }
  for (float &value : x) {
    value = std::isnan(value) ? NAN : value;  // a quiet one
  }
  std::vector<float> y(x.size());
  for (const float exponent : {0.0f, 1.0f, -1.0f, 2.0f, 3.0f, -3.0f, 0.5f, -0.75f, 1e-3f, 17.0f,
                               124.5f, 126.0f, 1e9f, INFINITY, -INFINITY, NAN}) {
    SimdNeuralPow(x.data(), x.size(), &exponent, y.data());
    for (size_t i = 0; i < x.size(); i++) {
      const float exact = std::pow(x[i], exponent);
      const Expected e = Power(x[i], exponent);
      ASSERT_TRUE(std::isnan(exact) ? std::isnan(y[i])
                                    : std::signbit(y[i]) == std::signbit(exact) &&
                                          (y[i] == exact || (std::isnormal(exact) &&
                                                             std::fabs(y[i] - e.value) <= e.bound)))
          << x[i] << " ^ " << exponent << " gave " << y[i];
    }
  }
}

class Images : public NeuralTest {
 protected:
  // Every width to past two tiles of 32 columns, each with a few heights.
  template <typename Test>
  void ForShapes(size_t widest, Test test) {
    for (size_t width = 0; width <= widest && !HasFailure(); width++) {
      for (size_t height = width % 4; height <= 13; height += 4) {
        test(width, width < 3 ? height / 4 : height);
      }
    }
    test(70, 65);  // large enough to go in bands
    test(33, 135);
    test(259, 5);  // long rows
    test(272, 2);
  }

  size_t Gap() { return Range(0, 1) * Range(1, 17); }

  void CheckPool(decltype(SimdNeuralPooling1x1Max3x3) *pool, size_t window, size_t stride) {
    ForShapes(67, [&](size_t width, size_t height) {
      const size_t pad = 2 - stride, up = 3 - window;
      const Plane src(&random, width, height, Gap(), -2, 0.2f);
      const Plane dst(&random, (width + up) / stride, (height + up) / stride, Gap());
      pool(src.data(), src.stride, width, height, dst.data(), dst.stride);
      EXPECT_TRUE(dst.Is([&](size_t x, size_t y) {
        double most = -INFINITY;
        for (size_t i = 0; i < window * window; i++) {
          const size_t column = x * stride + i % window - pad, row = y * stride + i / window - pad;
          most = column < width && row < height ? std::max(most, src(column, row)) : most;
        }
        return Expected{most, 0};
      }));
    });
  }

  // Calls test(k, large, small, kernel) for each kernel size, with planes k - 1 apart in size.
  template <typename Test>
  void ForKernels(Test test) {
    for (size_t k = 2; k <= 5; k++) {
      SCOPED_TRACE(k);
      ForShapes(38, [&](size_t width, size_t height) {
        const Plane large(&random, width + k - 1, height + k - 1, Gap());
        const Plane small(&random, width, height, Gap()), kernel(&random, k, k);
        test(k, large, small, kernel);
      });
    }
  }
};
TEST_ON_EVERY_NEURAL_TIER(Images);

#define OF_SIZE(k, name)                                                           \
  std::array{SimdNeuralAddConvolution2x2##name, SimdNeuralAddConvolution3x3##name, \
             SimdNeuralAddConvolution4x4##name, SimdNeuralAddConvolution5x5##name}[(k)-2]

// `start` plus the products of `weights` with the window of `image` at (left, top), clipped.
Expected Window(double start, const Plane &weights, const Plane &image, size_t left, size_t top,
                ptrdiff_t direction) {
  Sum sum;
  sum.Add(start);
  for (size_t y = 0; y < weights.height; y++) {
    for (size_t x = 0; x < weights.width; x++) {
      const size_t column = left + x * direction, row = top + y * direction;
      if (column < image.width && row < image.height) {
        sum.Add(weights(x, y) * image(column, row));
      }
    }
  }
  return sum.Bounded();
}

TEST_P(Images, Forward) {
  ForKernels([](size_t k, const Plane &src, const Plane &dst, const Plane &weights) {
    OF_SIZE(k, Forward)
    (src.data(), src.stride, dst.width, dst.height, weights.data(), dst.data(), dst.stride);
    EXPECT_TRUE(
        dst.Is([&](size_t x, size_t y) { return Window(dst(x, y), weights, src, x, y, 1); }));
  });
}

TEST_P(Images, Backward) {
  ForKernels([](size_t k, const Plane &dst, const Plane &src, const Plane &weights) {
    OF_SIZE(k, Backward)
    (src.data(), src.stride, src.width, src.height, weights.data(), dst.data(), dst.stride);
    EXPECT_TRUE(
        dst.Is([&](size_t x, size_t y) { return Window(dst(x, y), weights, src, x, y, -1); }));
  });
}

TEST_P(Images, Sums) {
  ForKernels([](size_t k, const Plane &src, const Plane &dst, const Plane &sums) {
    OF_SIZE(k, Sum)
    (src.data(), src.stride, dst.data(), dst.stride, dst.width, dst.height, sums.data());
    EXPECT_TRUE(sums.Is([&](size_t x, size_t y) { return Window(sums(x, y), dst, src, x, y, 1); }))
        << dst.width << " x " << dst.height;
  });
}

TEST_P(Images, Pooling1x1Max3x3) { CheckPool(SimdNeuralPooling1x1Max3x3, 3, 1); }
TEST_P(Images, Pooling2x2Max2x2) { CheckPool(SimdNeuralPooling2x2Max2x2, 2, 2); }
TEST_P(Images, Pooling2x2Max3x3) { CheckPool(SimdNeuralPooling2x2Max3x3, 3, 2); }

TEST_P(Images, Convert) {
  ForShapes(83, [&](size_t width, size_t height) {
    const size_t gap = Gap(), stride = width + gap;
    std::vector<uint8_t> bytes(height ? height * stride - gap : 0);
    weft_random_fill(&random, bytes.data(), bytes.size());
    const Guarded src(bytes, Range(0, 1));
    const Plane dst(&random, width, height, Gap());
    const int inversion = static_cast<int>(Range(0, 2));
    SimdNeuralConvert(src.data(), stride, width, height, dst.data(), dst.stride, inversion);
    EXPECT_TRUE(dst.Is([&](size_t x, size_t y) {
      const int value = bytes[y * stride + x];
      return Relative((inversion ? 255 - value : value) / 255.0, 2);
    }));
  });
}

TEST(Neural, ConvertsAnyViewEvenUpsideDown) {
  const uint8_t pixels[] = {0, 255, 9, 255, 255};
  const struct {
    int width, height;
    ptrdiff_t stride;
    const uint8_t *data;
  } view = {2, 2, -3, pixels + 3};
  std::vector<float> dst(5, 7);
  Simd::NeuralConvert(view, dst.data(), 3, true);
  EXPECT_EQ(dst, std::vector<float>({0, 0, 7, 1, 0}));
}

TEST(Neural, AnUnknownTierGivesTheBest) {
  ASSERT_TRUE(weft_neural_select(""));
  const std::string best = weft_neural_tier();
  ASSERT_TRUE(weft_neural_select("portable"));
  EXPECT_STREQ(weft_neural_tier(), "portable");
  EXPECT_FALSE(weft_neural_select("mmx"));
  EXPECT_EQ(weft_neural_tier(), best);
}

}  // namespace
}  // namespace weft_test
