// Building and running networks in tests.
#ifndef WEFT_TESTS_SUPPORT_NETWORK_H
#define WEFT_TESTS_SUPPORT_NETWORK_H

#include <cstring>

#include "support/check.h"
#include "weft/synthetic.h"

namespace weft_test {

inline Graph SyntheticGraph(const weft_conv &conv, weft_random *random) {
  Graph graph;
  Must(weft_synthetic_graph(&conv, random, &graph, Error()));
  return graph;
}

inline Image Compress(const weft_graph &graph, weft_codec codec = weft_codec_default()) {
  Image image;
  Must(weft_image_build(graph.weights, graph.weights_count, &codec, 1, weft_encode, &image,
                        Error()));
  return image;
}

inline Engine GoldenEngine(const weft_graph &graph, const weft_image &image) {
  weft_engine *engine = nullptr;
  Must(weft_golden_create(&graph, &image, &engine, Error()));
  return Engine(engine);
}

inline Tensors CreateTensors(const weft_graph &graph) {
  void **tensors = nullptr;
  Must(weft_tensors_create(&graph, &tensors, Error()));
  return Tensors(tensors);
}

inline Bytes TensorBytes(const weft_graph &graph, const Tensors &tensors, size_t tensor) {
  const auto *bytes = static_cast<const uint8_t *>(tensors[tensor]);
  return {bytes, bytes + weft_tensor_bytes(&graph.tensors[tensor])};
}

inline Bytes RandomInput(const weft_graph &graph, weft_random *random) {
  Bytes input(weft_tensor_bytes(&graph.tensors[graph.inputs[0]]));
  weft_random_fill(random, input.data(), input.size());
  return input;
}

// The first output for the first input.
inline Bytes Infer(const weft_graph &graph, weft_engine *engine, const Bytes &input) {
  const Tensors tensors = CreateTensors(graph);
  std::memcpy(tensors[graph.inputs[0]], input.data(), input.size());
  Must(weft_walk(&graph, engine, tensors.get(), Error()));
  return TensorBytes(graph, tensors, graph.outputs[0]);
}

}  // namespace weft_test

#endif
