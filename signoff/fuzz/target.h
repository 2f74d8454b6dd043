// The fuzz targets, which libFuzzer and the tests share (docs/fuzzing.md).
#ifndef WEFT_SIGNOFF_FUZZ_TARGET_H
#define WEFT_SIGNOFF_FUZZ_TARGET_H

#include "fuzz/mutator.h"

namespace weft_test::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  const char *name;
  Inputs (*seeds)();
  void (*mutate)(Mutator &mutator, std::string &input);
  // Returns whether weft accepted the input, and throws if weft broke a promise.
  bool (*run)(const std::string &input);
};

extern const Target kTflite, kOnnx, kSafetensors, kNumpy, kStreams, kVectors, kSettings;

inline const Target *const kTargets[] = {&kTflite,  &kOnnx,    &kSafetensors, &kNumpy,
                                         &kStreams, &kVectors, &kSettings};

}  // namespace weft_test::fuzz

#endif
