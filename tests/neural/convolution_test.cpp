// ConvolutionForward, within the bounds of docs/simd-neural.md.
#include <sys/resource.h>

#include <utility>

#include "planes.h"

namespace weft_test {
namespace {

struct Axis {
  size_t src, kernel, pad = 0, stride = 1, dilation = 1;

  size_t Reach() const { return dilation * (kernel - 1) + 1; }
  size_t Dst() const { return (src + 2 * pad - Reach()) / stride + 1; }
  bool SuitsWinograd() const { return kernel == 3 && stride == 1 && dilation == 1; }
};

std::ostream &operator<<(std::ostream &out, const Axis &a) {
  return out << "{" << a.src << ", " << a.kernel << ", " << a.pad << ", " << a.stride << ", "
             << a.dilation << "}";
}

struct Layer {
  Layer(weft_random *random, Axis across, Axis down, size_t depth, size_t filters)
      : x(across),
        y(down),
        channels(depth),
        add(weft_random_percent(random, 50)),
        src(random, x.src * y.src, channels),
        weights(random, channels * y.kernel * x.kernel, filters),
        dst(random, x.Dst() * y.Dst(), filters) {}

  void Run(void *buffer, size_t *size) const {
    std::copy_n(dst.old, dst.width * dst.height, dst.data());
    if (!add) {
      std::fill_n(dst.data(), dst.width * dst.height, NAN);
    }
    SimdNeuralConvolutionForward(src.data(), x.src, y.src, channels, weights.data(), x.kernel,
                                 y.kernel, x.pad, y.pad, x.stride, y.stride, x.dilation, y.dilation,
                                 buffer, size, dst.data(), x.Dst(), y.Dst(), dst.height,
                                 add ? 2 : 0);
  }

  Expected Output(size_t pixel, size_t filter) const {
    const size_t left = pixel % x.Dst() * x.stride - x.pad,
                 top = pixel / x.Dst() * y.stride - y.pad;
    const float *weight = weights.old + filter * weights.stride;
    Sum sum;
    sum.Add(add ? dst(pixel, filter) : 0);
    double weight_sum = 0;
    for (size_t c = 0; c < channels; c++) {
      for (size_t ky = 0; ky < y.kernel; ky++) {
        for (size_t kx = 0; kx < x.kernel; kx++, weight++) {
          const size_t column = left + kx * x.dilation, row = top + ky * y.dilation;
          weight_sum += std::fabs(*weight);
          if (column < x.src && row < y.src) {
            sum.Add(*weight * src(row * x.src + column, c));
          }
        }
      }
    }
    // No input exceeds 1.
    return x.SuitsWinograd() && y.SuitsWinograd()
               ? Expected{sum.value, kRounding * (32 * weight_sum + std::fabs(sum.value))}
               : sum.Bounded();
  }

  // Large layers are checked at a spread of outputs, and elsewhere only for having been written.
  ::testing::AssertionResult IsRight() const {
    const size_t every = dst.width * dst.height * weights.width / 200000;
    weft_random sampler = {every};
    return dst.Is([&](size_t pixel, size_t filter) {
      return weft_random_next(&sampler) % (every + 1) ? Expected{0, 1000} : Output(pixel, filter);
    }) << " for "
       << x << ", " << y << ", " << channels << ", " << dst.height;
  }

  Axis x, y;
  size_t channels;
  bool add;
  Plane src, weights, dst;
};

class Convolution : public NeuralTest {
 protected:
  // Runs without a buffer, then with one of the size that this asked for, full of NaNs.
  void Check(Axis x, Axis y, size_t channels, size_t filters) {
    const Layer layer(&random, x, y, channels, filters);
    size_t size = 0;
    layer.Run(nullptr, &size);
    const std::vector<float> first(layer.dst.data(), layer.dst.data() + layer.dst.width * filters);
    size_t given = size + Range(0, 63);
    const size_t before = given;
    const Guarded buffer(std::vector<uint8_t>(given, 0xff), Range(0, 3));
    layer.Run(buffer.data(), &given);
    ASSERT_TRUE(layer.IsRight());
    ASSERT_TRUE(std::equal(first.begin(), first.end(), layer.dst.data()));
    ASSERT_EQ(given, before);
  }

  Axis RandomAxis(size_t longest) {
    Axis a = {Range(1, longest), Range(1, 5), Range(0, 1) * Range(0, 4), Range(1, 3),
              Range(0, 1) * Range(0, 3) + 1};
    a.src = std::max(a.src + 2 * a.pad, a.Reach()) - 2 * a.pad;
    return a;
  }
};
TEST_ON_EVERY_NEURAL_TIER(Convolution);

TEST_P(Convolution, RandomShapes) {
  for (int i = 0; i < 250 && !HasFailure(); i++) {
    const bool tiny = i % 4 == 0;
    Check(RandomAxis(tiny ? 4 : 40), RandomAxis(tiny ? 4 : 12), Range(1, tiny ? 20 : 3),
          Range(1, 14));
  }
}

TEST_P(Convolution, EveryWidthOfAPointwiseLayer) {
  for (size_t width = 1; width <= 140 && !HasFailure(); width++) {
    Check({width, 1}, {1, 1}, Range(1, width < 16 ? 70 : 4), width % 14 + 1);
  }
}

TEST_P(Convolution, LongFiltersOnFewPixels) {
  for (size_t width = 1; width <= 36 && !HasFailure(); width++) {
    Check({width, 5, 2}, {3, 3}, Range(30, 40), Range(4, 9));
  }
}

TEST_P(Convolution, FewFilters) {
  for (size_t width = 5; width <= 52 && !HasFailure(); width++) {
    const size_t k = Range(2, 5);
    Check({width, k, Range(0, 6)}, {Range(5, 13), k, Range(0, 6)}, Range(1, 3), Range(1, 3));
  }
}

TEST_P(Convolution, WinogradShapes) {
  for (size_t width = 3; width <= 40 && !HasFailure(); width++) {
    Check({width, 3, Range(0, 2)}, {Range(6, 13), 3, Range(0, 1)}, Range(28, 50), Range(28, 80));
  }
  Check({70, 3, 7}, {9, 3, 7}, 32, 32);    // tiles that hold only padding
  Check({36, 3, 1}, {32, 3, 1}, 130, 67);  // several blocks, chunks and sets of filters
}

TEST_P(Convolution, SeveralBandsAndChunks) {
  Check({23, 3, 1, 2}, {90, 3, 1, 2}, 70, 7);
  Check({300, 2, 1}, {9, 3, 2, 1, 4}, 5, 7);
  Check({37, 1}, {31, 1}, 150, 7);
}

TEST_P(Convolution, PlanesOfSeveralBands) {
  for (size_t k = 2; k <= 5; k++) {
    Check({Range(70, 90), k, Range(0, k - 1)}, {Range(70, 90), k, Range(0, k - 1)}, 2, 1);
  }
}

TEST_P(Convolution, ShapesThatSimdGetsWrong) {
  Check({9, 1, 2}, {9, 1, 2}, 3, 5);
  Check({70, 1, 0, 2}, {70, 1, 0, 2}, 3, 5);
  Check({4, 7, 3}, {2000, 7, 3}, 1, 2);
  Check({2000, 7, 3}, {4, 7, 3}, 1, 2);
}

TEST_P(Convolution, EmptySums) {
  Check({5, 3}, {5, 3}, 0, 4);
  Check({5, 3}, {5, 3}, 4, 0);
  Check({0, 3, 2}, {5, 3}, 4, 4);
}

TEST_P(Convolution, UsesABufferOnlyIfItIsLargeEnough) {
  const Layer layer(&random, {20, 3, 1, 2}, {20, 3, 1, 2}, 4, 8);
  size_t needed = 0;
  layer.Run(nullptr, &needed);
  const std::vector<uint8_t> filling(needed, 0xff);
  const Guarded buffer(filling, true);
  size_t size = needed - 1;
  for (size_t *given : {static_cast<size_t *>(nullptr), &size}) {
    layer.Run(buffer.data(), given);
    EXPECT_TRUE(layer.IsRight());
    EXPECT_TRUE(buffer.bytes() == filling);
  }
  ASSERT_EQ(size, needed);
  layer.Run(buffer.data(), &size);
  EXPECT_TRUE(layer.IsRight());
  EXPECT_FALSE(buffer.bytes() == filling);
}

#ifndef __SANITIZE_ADDRESS__  // it cannot live without memory itself
TEST(ConvolutionDeathTest, IsRightWhenMemoryRunsOut) {
  weft_random random = {1};
  const Layer layer(&random, {20, 3, 1, 2}, {17, 2, 2, 1, 2}, 4, 8);
  const auto starve = [&] {
    rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    const rlimit none = {0, limit.rlim_max};
    setrlimit(RLIMIT_AS, &none);
    void *hoard = nullptr;
    // Bounded, since an emulator may ignore the limit.
    for (int i = 0; i < 100000; i++) {
      void *more = malloc(1024);
      if (!more) {
        break;
      }
      *static_cast<void **>(more) = std::exchange(hoard, more);
    }
    layer.Run(nullptr, nullptr);
    setrlimit(RLIMIT_AS, &limit);
    _exit(layer.IsRight() ? 0 : 1);
  };
  EXPECT_EXIT(starve(), ::testing::ExitedWithCode(0), "");
}
#endif

}  // namespace
}  // namespace weft_test
