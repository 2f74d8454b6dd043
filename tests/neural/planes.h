// Float arrays against guard pages, and what double precision expects of them.
#ifndef WEFT_TESTS_NEURAL_PLANES_H
#define WEFT_TESTS_NEURAL_PLANES_H

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "Simd/SimdLib.hpp"
#include "support/guarded.h"
#include "weft/random.h"

namespace weft_test {

// Half a unit in the last place of a float, relative to the number.
constexpr double kRounding = 0x1p-24;

class NeuralTest : public ::testing::TestWithParam<const char *> {
 protected:
  void SetUp() override {
    if (!weft_neural_select(GetParam())) {
      GTEST_SKIP() << "this processor lacks the tier";
    }
  }

  size_t Range(size_t low, size_t high) {
    return weft_random_range(&random, static_cast<int32_t>(low), static_cast<int32_t>(high));
  }

  weft_random random = {1};
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define TEST_ON_EVERY_NEURAL_TIER(suite) \
  INSTANTIATE_TEST_SUITE_P(Neural, suite, kTiers, [](const auto &tier) { return tier.param; })
// NOLINTEND(bugprone-macro-parentheses)

#if defined(__x86_64__)
inline const auto kTiers = ::testing::Values("portable", "avx2", "avx512");
#elif defined(__aarch64__)
inline const auto kTiers = ::testing::Values("portable", "neon");
#else
inline const auto kTiers = ::testing::Values("portable");
#endif

struct Expected {
  double value, bound;
};

// A sum of products, and the error that rounding each term may cause.
struct Sum {
  void Add(double term) {
    value += term;
    magnitude += std::fabs(term);
    terms++;
  }
  Expected Bounded() const { return {value, (terms + 1) * kRounding * magnitude}; }

  double value = 0, magnitude = 0, terms = 0;
};

// Random values in rows with a large number between them. Either end lies against a guard page.
class Plane {
 public:
  Plane(weft_random *random, size_t columns, size_t rows = 1, size_t gap = 0, float low = -1,
        float high = 1)
      : width(columns),
        height(rows),
        stride(columns + gap),
        before_(columns && rows ? rows * stride - gap : 0, kGap),
        memory_(std::vector<uint8_t>(before_.size() * sizeof(float)),
                weft_random_percent(random, 70)) {
    for (size_t i = 0, size = before_.size(); i < size; i++) {
      if (i % stride < width) {
        before_[i] =
            low + (high - low) * 0x1p-24f * static_cast<float>(weft_random_next(random) >> 40);
      }
    }
    old = before_.data();
    std::copy(before_.begin(), before_.end(), data());
  }

  float *data() const { return reinterpret_cast<float *>(memory_.data()); }

  // The value that it was made with.
  double operator()(size_t x, size_t y = 0) const { return old[y * stride + x]; }

  // Compares each value with expect(x, y), and the gaps with what they were.
  template <typename Expect>
  ::testing::AssertionResult Is(Expect expect) const {
    const float *now = data();
    for (size_t i = 0, size = before_.size(); i < size; i++) {
      const size_t x = i % stride, y = i / stride;
      const Expected e = x < width ? expect(x, y) : Expected{kGap, 0};
      if (!(std::fabs(now[i] - e.value) <= e.bound)) {
        return ::testing::AssertionFailure()
               << now[i] << " at (" << x << ", " << y << ") of " << width << " x " << height
               << " should be within " << e.bound << " of " << e.value;
      }
    }
    return ::testing::AssertionSuccess();
  }

  const size_t width, height, stride;
  const float *old;

 private:
  static constexpr float kGap = 1000;
  std::vector<float> before_;
  Guarded memory_;
};

}  // namespace weft_test

#endif
