// Changing a model file and reading it back.
#ifndef WEFT_TESTS_REWRITE_REWRITING_H
#define WEFT_TESTS_REWRITE_REWRITING_H

#include "support/files.h"
#include "support/network.h"
#include "weft/change.h"
#include "weft/load.h"
#include "weft/rewrite.h"

namespace weft_test {

using Channels = Owned<weft_channels, weft_channels_free>;
using Loader = decltype(&weft_load_shapes);
using Writer = decltype(&weft_write_model);
using Counts = std::vector<int32_t>;

inline Graph LoadWith(Loader load, const std::string &path) {
  Graph graph;
  Must(load(path.c_str(), &graph, Error()));
  return graph;
}

inline std::vector<Bytes> Outputs(const weft_graph &graph) {
  const Image image = Compress(graph);
  const Engine engine = GoldenEngine(graph, image);
  weft_random random = {1};
  std::vector<Bytes> outputs;
  for (int row = 0; row < 6; row++) {
    Bytes input = RandomInput(graph, &random);
    // Floats from 0.5 to 2 of either sign, or bytes at the ends of their range.
    const bool real = graph.tensors[graph.inputs[0]].type == WEFT_FLOAT32;
    for (size_t i = 0; i < input.size(); i++) {
      if (real ? i % 4 == 3 : row % 2 == 1) {
        input[i] = real ? (input[i] & 0x80) | 0x3F : 0x7F + (input[i] & 1);
      }
    }
    outputs.push_back(Infer(graph, engine.get(), input));
  }
  return outputs;
}

inline Counts Filters(const weft_graph &graph) {
  Counts counts;
  for (size_t i = 0; i < graph.weights_count; i++) {
    counts.push_back(static_cast<int32_t>(weft_weights_filters(&graph.weights[i])));
  }
  return counts;
}

inline Bytes ValuesOf(const weft_weights &weights) {
  return {weights.values, weights.values + weft_weights_count(&weights)};
}

// A model in a file, and a graph of it to change.
struct Rewriting {
  ScratchFolder folder;
  std::string path = folder / "in", output = folder / "out";
  Loader load;
  Graph graph;
  Channels kept;

  explicit Rewriting(const Bytes &file, Loader loader = weft_load_shapes)
      : load(loader), graph((WriteFile(path, file), LoadWith(load, path))) {}

  void Prune() {
    const std::vector<Bytes> before = Outputs(graph);
    Must(weft_prune_channels(path.c_str(), &graph, &kept, Error()));
    EXPECT_EQ(Outputs(graph), before);
  }

  // Makes weight tensor `index` stop using one of its input channels.
  void Ignore(size_t index, size_t channel) const {
    const weft_weights &weights = graph.weights[index];
    const size_t channels = weights.shape.dims[weights.shape.rank - 1];
    for (size_t i = channel; i < weft_weights_count(&weights); i += channels) {
      weights.values[i] = static_cast<uint8_t>(weights.zero_points[i / weights.columns]);
    }
  }

  // Gives every filter a coarser step and another bias.
  void Coarsen() {
    for (size_t l = 0; l < graph.layer_count; l++) {
      if (!weft_layer_is_changeable(&graph, l)) {
        continue;
      }
      const weft_weights &weights = graph.weights[graph.layers[l].weights];
      for (size_t i = 0; i < weft_weights_count(&weights); i++) {
        weights.values[i] = static_cast<uint8_t>(static_cast<int8_t>(weights.values[i]) / 4);
      }
      const double step = graph.tensors[graph.layers[l].output].scale;
      for (size_t f = 0; f < weft_weights_filters(&weights); f++) {
        weft_set_filter(&graph, l, f, weights.scales[f] * 4, weft_filter_bias(&graph, l, f) + step);
      }
    }
  }

  weft_status Write(Writer write = weft_write_model) const {
    const std::unique_ptr<FILE, int (*)(FILE *)> out(fopen(output.c_str(), "wb"), fclose);
    return write(path.c_str(), &graph, &kept, out.get(), Error());
  }

  // Returns the written file, which must give the changed graph again.
  Bytes RoundTrip() const {
    Must(Write());
    const Graph back = LoadWith(load, output);
    if (Filters(back) != Filters(graph)) {
      throw std::runtime_error("the written model has other filters");
    }
    for (size_t i = 0; i < graph.weights_count; i++) {
      const weft_weights &wanted = graph.weights[i];
      EXPECT_STREQ(back.weights[i].name, wanted.name);
      EXPECT_EQ(ValuesOf(back.weights[i]), ValuesOf(wanted)) << wanted.name;
      for (size_t f = 0; f < weft_weights_filters(&wanted); f++) {
        EXPECT_FLOAT_EQ(back.weights[i].scales[f], wanted.scales[f]) << wanted.name;
        EXPECT_EQ(back.weights[i].zero_points[f], wanted.zero_points[f]) << wanted.name;
      }
    }
    if (graph.layer_count > 0) {
      EXPECT_EQ(Biases(back), Biases(graph));
      EXPECT_EQ(Outputs(back), Outputs(graph));
    }
    return ReadFile(output);
  }

  static Counts Biases(const weft_graph &network) {
    Counts biases;
    for (size_t l = 0; l < network.layer_count; l++) {
      const weft_layer &layer = network.layers[l];
      for (int32_t f = 0; weft_layer_has_weights(&layer) && f < layer.conv.out_channels; f++) {
        biases.push_back(layer.conv.filters[f].bias);
      }
    }
    return biases;
  }
};

template <typename T>
bool Holds(const Bytes &file, const T &part) {
  return memmem(file.data(), file.size(), part.data(), part.size()) != nullptr;
}

}  // namespace weft_test

#endif
