// Reading, lowering and running the models of these tests.
#ifndef WEFT_TESTS_ONNX_NETWORKS_H
#define WEFT_TESTS_ONNX_NETWORKS_H

#include <cmath>

#include "support/network.h"
#include "support/onnx_builder.h"
#include "weft/host.h"
#include "weft/onnx.h"
#include "weft/real.h"

namespace weft_test::onnx {

using Reals = std::vector<float>;
using Values = std::vector<double>;

inline Graph Read(const Bytes &file) {
  Graph real;
  Must(weft_onnx_read(file.data(), file.size(), nullptr, &real, Error()));
  return real;
}

inline Graph Lower(const weft_graph &real) {
  Graph graph;
  Must(weft_lower(&real, nullptr, &graph, Error()));
  return graph;
}

inline Graph Calibrate(const weft_graph &real, Bytes row) {
  const weft_array rows = {.data = row.data()};
  Graph graph;
  Must(weft_calibrate(&real, &rows, 1, nullptr, &graph, Error()));
  return graph;
}

template <typename T>
Bytes Row(const std::vector<T> &values) {
  const std::string raw = Raw(values);
  return {raw.begin(), raw.end()};
}

inline Values Elements(const weft_graph &graph, const Bytes &output) {
  const weft_tensor &tensor = graph.tensors[graph.outputs[0]];
  Values values(weft_shape_elements(&tensor.shape));
  for (size_t i = 0; i < values.size(); i++) {
    values[i] = weft_element(tensor.type, output.data(), i);
  }
  return values;
}

inline Values RunFloat(const weft_graph &real, const Bytes &input) {
  weft_engine *engine = nullptr;
  Must(weft_real_create(&real, &engine, Error()));
  return Elements(real, Infer(real, Engine(engine).get(), input));
}

// On the golden engine, which the host engine must match.
inline Values RunIntegers(const weft_graph &graph, const Bytes &input) {
  const Image image = Compress(graph);
  const Bytes output = Infer(graph, GoldenEngine(graph, image).get(), input);
  weft_engine *host = nullptr;
  Must(weft_host_create(&graph, &image, &host, Error()));
  EXPECT_EQ(Infer(graph, Engine(host).get(), input), output);
  return Elements(graph, output);
}

inline double Snr(const Values &expected, const Values &actual) {
  double signal = 1e-30, noise = 1e-60;
  for (size_t i = 0; i < expected.size(); i++) {
    signal += expected[i] * expected[i];
    noise += std::pow(expected[i] - actual.at(i), 2);
  }
  return 10 * std::log10(signal / noise);
}

// "conv relu ...".
inline std::string Operators(const weft_graph &graph) {
  std::string text;
  for (size_t i = 0; i < graph.layer_count; i++) {
    text += std::string(i > 0 ? " " : "") + weft_op_name(graph.layers[i].op);
  }
  return text;
}

inline Reals Uniform(size_t count, weft_random *random, float low = -1, float high = 1) {
  Reals values(count);
  for (float &value : values) {
    value = low + (high - low) * static_cast<float>(weft_random_next(random) >> 40) * 0x1p-24F;
  }
  return values;
}

inline std::string RandomConstant(Builder &model, const Dims &shape, weft_random *random,
                                  float low = -1, float high = 1) {
  size_t count = 1;
  for (const int64_t size : shape) {
    count *= size;
  }
  return model.Floats(shape, Uniform(count, random, low, high));
}

// What PyTorch's mobile networks are made of, on an input of 4x6x6.
inline Builder MobileNetwork() {
  weft_random random = {7};
  Builder m({-1, 4, 6, 6});
  const auto any = [&](const Dims &shape) { return RandomConstant(m, shape, &random); };
  const Fields same = Ints("pads", {1, 1, 1, 1});
  m.Node("Conv", {"x", any({8, 4, 3, 3})}, same);
  m.Node("BatchNormalization",
         {m.last, any({8}), any({8}), any({8}), RandomConstant(m, {8}, &random, 1, 4)});
  const std::string stem = m.Node("Clip", {m.last, m.Scalar(0), m.Scalar(6)});
  const std::string wide =
      m.Node("Conv", {stem, any({8, 1, 3, 3}), any({8})}, same + Int("group", 8));
  const std::string silu = m.Node("Mul", {wide, m.Node("Sigmoid", {wide})});
  m.Node("Conv", {m.Node("ReduceMean", {silu}, Ints("axes", {2, 3})), any({8, 8, 1, 1})});
  m.Node("Mul", {m.Node("HardSigmoid", {m.last}), silu});
  m.Node("Add", {m.Node("Conv", {m.last, any({8, 4, 1, 1})}, Int("group", 2)), stem});
  const std::string pooled = m.Node("GlobalAveragePool", {m.Node("Relu", {m.last})});
  // x.view(x.size(0), -1)
  const std::string batch =
      m.Node("Gather", {m.Node("Shape", {pooled}), m.Stored(kInt64, {}, Integer(7, 0))});
  m.Node("Concat", {m.Node("Unsqueeze", {batch, m.List({0})}), m.List({-1})}, Int("axis", 0));
  m.Node("Gemm", {m.Node("Reshape", {pooled, m.last}), any({5, 8}), any({5})}, Int("transB", 1));
  return m;
}

}  // namespace weft_test::onnx

#endif
