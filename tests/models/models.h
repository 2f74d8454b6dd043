// What the tests of this folder share.
#ifndef WEFT_TESTS_MODELS_MODELS_H
#define WEFT_TESTS_MODELS_MODELS_H

#include "support/reference.h"
#include "support/tflite_builder.h"

namespace weft_test {

using Op = fb::Builtin;
using Type = fb::TensorType;
using Reals = std::vector<double>;

inline Bytes Narrow(const Ints &values) { return {values.begin(), values.end()}; }

struct Result {
  std::string shape;
  Reals elements;
};

// Reads the model and runs the golden engine on it.
inline Result RunModel(TfliteBuilder &model, const Bytes &input) {
  const Graph graph = ParseModel(model.Finish());
  if (input.size() != weft_tensor_bytes(&graph.tensors[graph.inputs[0]])) {
    throw std::runtime_error("the test's input has the wrong size");
  }
  const Image image = Compress(graph);
  const Bytes bytes = Infer(graph, GoldenEngine(graph, image).get(), input);
  const weft_tensor &output = graph.tensors[graph.outputs[0]];
  Result result = {weft_shape_format(&output.shape).text};
  for (size_t i = 0; i < weft_shape_elements(&output.shape); i++) {
    result.elements.push_back(weft_element(output.type, bytes.data(), i));
  }
  return result;
}

inline void ExpectOutput(TfliteBuilder &model, const Ints &input, const std::string &shape,
                         const Reals &elements) {
  const Result result = RunModel(model, Narrow(input));
  EXPECT_EQ(result.shape, shape);
  EXPECT_EQ(result.elements, elements);
}

}  // namespace weft_test

#endif
