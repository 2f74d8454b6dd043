// Builds a graph through weft/layers.h, a layer at a time.
#ifndef WEFT_TESTS_CORE_BUILDER_H
#define WEFT_TESTS_CORE_BUILDER_H

#include <optional>

#include "support/check.h"
#include "weft/layers.h"

namespace weft_test {

constexpr weft_window kPlain = {1, 1};

class Builder {
 public:
  // 8-bit tensors have a scale of 1.
  size_t Tensor(weft_dtype type, weft_shape shape, const void *constant = nullptr) {
    const weft_tensor tensor = {nullptr,       type, shape,
                                ScaleOf(type), 0,    const_cast<void *>(constant)};
    Must(weft_graph_add_tensor(&graph, &tensor, Error()));
    return Last();
  }

  // All of them are 1.
  size_t Ones(weft_shape shape, bool depthwise = false) {
    weft_weights weights;
    Must(weft_weights_init(&weights, "ones", WEFT_INT8, &shape, depthwise, Error()));
    std::fill_n(weights.values, weft_weights_count(&weights), 1);
    Must(weft_graph_add_weights(&graph, &weights, Error()));
    return graph.weights_count - 1;
  }

  weft_weights *OnlyWeights(weft_shape shape) {
    Ones(shape);
    return graph.weights;
  }

  // Lasts until the next call. The output has the first input's type unless `type` is given.
  weft_node *Node(weft_op op, std::vector<size_t> inputs, std::optional<weft_dtype> type = {}) {
    inputs_ = std::move(inputs);
    const weft_dtype output = type ? *type : graph.tensors[inputs_[0]].type;
    node_ = {&graph, op, inputs_.data(), inputs_.size(), {nullptr, output, {}, ScaleOf(output)}};
    return &node_;
  }

  size_t Last() const { return graph.tensor_count - 1; }

  Graph graph;

 private:
  static float ScaleOf(weft_dtype type) { return type == WEFT_INT8 || type == WEFT_UINT8 ? 1 : 0; }

  std::vector<size_t> inputs_;
  weft_node node_{};
};

}  // namespace weft_test

#endif
