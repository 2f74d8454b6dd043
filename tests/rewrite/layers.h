// Small TFLite networks with random weights.
#ifndef WEFT_TESTS_REWRITE_LAYERS_H
#define WEFT_TESTS_REWRITE_LAYERS_H

#include "rewrite/rewriting.h"
#include "support/tflite_builder.h"

namespace weft_test {

// The input is 4x4x3. Each method returns the layer's output.
struct Layers : TfliteBuilder {
  weft_random random;
  bool biased = true;

  explicit Layers(uint64_t seed = 1) : TfliteBuilder(Int8(0.1F, 3, {1, 4, 4, 3})), random{seed} {}

  static TfliteTensor Activation() { return Int8(0.1F, -20); }

  template <typename Options>
  int32_t Weighted(fb::Builtin code, int32_t input, const Ints &shape, int32_t axis,
                   flatbuffers::Offset<Options> options) {
    size_t count = 1;
    for (const int32_t size : shape) {
      count *= size;
    }
    TfliteTensor filters = Int8(0, 0, shape, Bytes(count));
    weft_random_fill(&random, filters.data.data(), count);
    filters.axis = axis;
    filters.scales.clear();
    Ints biases;
    for (int32_t f = 0; f < shape[axis]; f++) {
      filters.scales.push_back(0x1p-9F + 0x1p-13F * static_cast<float>(f));
      biases.push_back(weft_random_range(&random, -999, 999));
    }
    Ints operands = {input, Tensor(filters)};
    if (biased) {
      operands.push_back(Integers(biases));
    }
    return Operator(code, operands, Activation(), options);
  }

  int32_t Conv(int32_t input, int32_t channels, int32_t filters, int32_t kernel = 1) {
    return Weighted(fb::Builtin::CONV_2D, input, {filters, kernel, kernel, channels}, 0,
                    fb::CreateConv2DOptions(file, fb::Padding::SAME, 1, 1, fb::Activation::RELU));
  }

  int32_t Depthwise(int32_t input, int32_t channels) {
    return Weighted(fb::Builtin::DEPTHWISE_CONV_2D, input, {1, 3, 3, channels}, 3,
                    fb::CreateDepthwiseConv2DOptions(file, fb::Padding::SAME, 1, 1));
  }

  int32_t Dense(int32_t input, int32_t columns, int32_t filters) {
    return Weighted(fb::Builtin::FULLY_CONNECTED, input, {filters, columns}, 0,
                    fb::CreateFullyConnectedOptions(file));
  }

  int32_t Pool(fb::Builtin code, int32_t input) {
    return Operator(code, {input}, Activation(),
                    fb::CreatePool2DOptions(file, fb::Padding::VALID, 2, 2, 2, 2));
  }

  int32_t Plain(fb::Builtin code, const Ints &operands) {
    return Operator(code, operands, Activation());
  }
};

}  // namespace weft_test

#endif
