// The public functions, which pass each call to the chosen tier.
#include <stdatomic.h>

#include "kernels/choose.h"
#include "tier.h"

// Portable until the constructor has run, for calls from other constructors.
static _Atomic(const neural_tier *) selected = &weft_neural_portable;

static const neural_tier *current(void) {
  return atomic_load_explicit(&selected, memory_order_relaxed);
}

enum { MAX_TIERS = 3 };

// The tiers that this processor runs, the best last.
static size_t usable_tiers(const neural_tier *tiers[MAX_TIERS]) {
  size_t count = 0;
  tiers[count++] = &weft_neural_portable;
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    tiers[count++] = &weft_neural_avx2;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("bmi2")) {
      tiers[count++] = &weft_neural_avx512;
    }
  }
#elif defined(__aarch64__)
  tiers[count++] = &weft_neural_neon;
#endif
  return count;
}

// The int8 kernels have two more tiers, whose instructions are of no use for floats.
static const char *float_tier(const char *request) {
  const char *name = weft_wanted_tier(request);
  if (name && strcasecmp(name, "avxvnni") == 0) {
    return "avx2";
  }
  return name && strcasecmp(name, "neondot") == 0 ? "neon" : name;
}

bool weft_neural_select(const char *tier) {
  const neural_tier *tiers[MAX_TIERS];
  const size_t count = usable_tiers(tiers);
  for (size_t i = count; i-- > 0;) {
    if (weft_tier_is_wanted(tiers[i]->name, float_tier(tier))) {
      selected = tiers[i];
      return true;
    }
  }
  selected = tiers[count - 1];
  return false;
}

__attribute__((constructor)) static void select_on_loading(void) { weft_neural_select(NULL); }

const char *weft_neural_tier(void) { return current()->name; }

// NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own
#define DEFINE(name, body, parameters, arguments) \
  void SimdNeural##name parameters { current()->body arguments; }
// NOLINTEND(bugprone-macro-parentheses)
#define EXPAND_AND_DEFINE(...) DEFINE(__VA_ARGS__)
NEURAL_KERNELS(EXPAND_AND_DEFINE)

void SimdNeuralConvolutionForward(const float *src, size_t srcWidth, size_t srcHeight,
                                  size_t srcDepth, const float *weight, size_t kernelX,
                                  size_t kernelY, size_t padX, size_t padY, size_t strideX,
                                  size_t strideY, size_t dilationX, size_t dilationY, void *buffer,
                                  size_t *size, float *dst, size_t dstWidth, size_t dstHeight,
                                  size_t dstDepth, int add) {
  convolution conv = {
      .src = src,
      .weights = weight,
      .x = {srcWidth, dstWidth, kernelX, padX, strideX, dilationX},
      .y = {srcHeight, dstHeight, kernelY, padY, strideY, dilationY},
      .channels = srcDepth,
      .filters = dstDepth,
      .add = add != 0,
  };
  conv.dst = dst;
  current()->convolve(&conv, buffer, size);
}
