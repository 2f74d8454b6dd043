// Small seeded int8 networks.
#ifndef WEFT_TESTS_TUNE_BUILDER_H
#define WEFT_TESTS_TUNE_BUILDER_H

#include <cmath>

#include "support/network.h"
#include "weft/layers.h"

namespace weft_test {

// Every activation has the same scale, so real values lie within about 4 of 0.
class Builder {
 public:
  static constexpr float kScale = 1.0F / 32;

  Builder(weft_shape input, uint64_t seed) : random_{seed} {
    const weft_tensor tensor = {const_cast<char *>("input"), WEFT_INT8, input, kScale, 0};
    Must(weft_graph_add_tensor(&graph, &tensor, Error()));
    Must(weft_graph_add_input(&graph, 0, Error()));
  }

  // Calls a weft_add_* function, and returns the layer's output.
  template <typename Add, typename... Arguments>
  size_t Layer(Add add, weft_op op, const std::vector<size_t> &inputs, Arguments... arguments) {
    weft_node node = {&graph,
                      op,
                      inputs.data(),
                      inputs.size(),
                      {const_cast<char *>("layer"), WEFT_INT8, {}, kScale, 0},
                      clamp_};
    if (op == WEFT_OP_SOFTMAX || op == WEFT_OP_LOGISTIC || op == WEFT_OP_TANH) {
      node.output.scale = op == WEFT_OP_TANH ? 1.0F / 128 : 1.0F / 256;
      node.output.zero_point = op == WEFT_OP_TANH ? 0 : -128;
    }
    clamp_ = nullptr;
    Must(add(&node, arguments..., Error()));
    return graph.tensor_count - 1;
  }

  size_t Conv(size_t input, weft_op op, weft_shape shape, bool relu, int32_t stride = 1,
              int32_t dilation = 1) {
    static const weft_clamp kRelu = {0, INFINITY};
    weft_weights weights;
    Must(weft_weights_init(&weights, "w", WEFT_INT8, &shape, op == WEFT_OP_DEPTHWISE, Error()));
    const size_t filters = weft_weights_filters(&weights);
    weft_random_fill(&random_, weights.values, weft_weights_count(&weights));
    const size_t terms = weft_weights_count(&weights) / filters;
    for (size_t f = 0; f < filters; f++) {
      weights.scales[f] =
          (0.008F + 0.001F * static_cast<float>(f % 4)) / std::sqrt(static_cast<float>(terms));
    }
    Must(weft_graph_add_weights(&graph, &weights, Error()));
    const weft_window window = {stride, dilation, true};
    const weft_conv_spec spec = {graph.weights_count - 1, nullptr, false, window, window};
    clamp_ = relu ? &kRelu : nullptr;
    return Layer(weft_add_conv, op, {input}, &spec);
  }

  Graph Finish(size_t output) {
    Must(weft_graph_add_output(&graph, output, Error()));
    return std::move(graph);
  }

  Graph graph;

 private:
  weft_random random_;
  const weft_clamp *clamp_ = nullptr;
};

}  // namespace weft_test

#endif
