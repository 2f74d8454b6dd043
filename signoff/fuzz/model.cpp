#include "fuzz/model.h"

#include "weft/change.h"
#include "weft/container.h"
#include "weft/cycles.h"
#include "weft/host.h"
#include "weft/load.h"
#include "weft/real.h"
#include "weft/rewrite.h"
#include "weft/source.h"
#include "weft/synthetic.h"

namespace weft_test::fuzz {
namespace {

// Legal models may take minutes, and the code that they reach is no other.
constexpr double kMostElements = 20000, kMostOperations = 200000;

bool IsSmall(const weft_graph &graph) {
  double elements = 0, operations = weft_graph_macs(&graph);
  for (size_t i = 0; i < graph.tensor_count; i++) {
    elements += static_cast<double>(weft_shape_elements(&graph.tensors[i].shape));
  }
  for (size_t i = 0; i < graph.weights_count; i++) {
    elements += static_cast<double>(weft_weights_count(&graph.weights[i]));
  }
  return elements <= kMostElements && operations <= kMostOperations;
}

bool Pack(const weft_graph &graph, uint32_t interleave, Image *image) {
  const weft_codec codec = weft_codec_default();
  return Accepted(weft_image_build(graph.weights, graph.weights_count, &codec, interleave,
                                   weft_host_encode, image, Fresh()));
}

void PackAndUnpack(const weft_graph &graph, const std::string &path, uint32_t interleave) {
  Image image;
  if (!Pack(graph, interleave, &image)) {
    return;
  }
  Must(
      WriteTo(path, [&](FILE *out) { return weft_container_write(out, &graph, &image, Error()); }));
  const Bytes file = ReadFile(path);
  Graph back;
  Must(weft_container_read(file.data(), file.size(), weft_host_decode, &back, Error()));
  for (size_t i = 0; i < graph.weights_count; i++) {
    Require(std::memcmp(back.weights[i].values, graph.weights[i].values,
                        weft_weights_count(&graph.weights[i])) == 0,
            "unpacking restores the weights");
  }
}

// Each tensor has an allocation of its own, so that a sanitizer sees any step outside it.
std::vector<Bytes> Infer(const weft_graph &graph, weft_engine *engine) {
  const Engine owner(engine);
  weft_random random = {1};
  std::vector<Bytes> buffers(graph.tensor_count);
  std::vector<void *> tensors;
  for (size_t i = 0; i < graph.tensor_count; i++) {
    const weft_tensor &tensor = graph.tensors[i];
    buffers[i].resize(weft_tensor_bytes(&tensor));
    tensors.push_back(tensor.constant != nullptr ? tensor.constant : buffers[i].data());
  }
  for (size_t i = 0; i < graph.input_count; i++) {
    weft_random_tensor(&random, &graph.tensors[graph.inputs[i]], buffers[graph.inputs[i]].data());
  }
  Completed(weft_walk(&graph, engine, tensors.data(), Fresh()), "a graph that loads runs");
  return buffers;
}

void Calibrate(const weft_graph &real) {
  weft_random random = {1};
  std::vector<Bytes> rows(real.input_count);
  std::vector<weft_array> inputs;
  for (size_t i = 0; i < real.input_count; i++) {
    const weft_tensor &tensor = real.tensors[real.inputs[i]];
    rows[i].resize(weft_tensor_bytes(&tensor));
    weft_random_tensor(&random, &tensor, rows[i].data());
    inputs.push_back({tensor.type, tensor.shape, rows[i].data()});
  }
  Graph graph;
  Accepted(weft_calibrate(&real, inputs.data(), 1, nullptr, &graph, Fresh()));
}

void RunEngines(const weft_graph &graph) {
  Image image;
  weft_engine *engine = nullptr;
  if (!Pack(graph, 1, &image) || !Accepted(weft_golden_create(&graph, &image, &engine, Fresh()))) {
    return;
  }
  const std::vector<Bytes> expected = Infer(graph, engine);
  if (Accepted(weft_host_create(&graph, &image, &engine, Fresh()))) {
    Require(Infer(graph, engine) == expected, "the host engine equals the golden one");
  }
  weft_hardware hardware;
  weft_memory_timing memory;
  Must(weft_hardware_named("base", &hardware, Error()));
  Must(weft_memory_named("sram", &memory, Error()));
  weft_profile *profiles = nullptr;
  std::vector<weft_layer_cost> costs(graph.layer_count);
  if (Accepted(weft_profiles_create(&graph, &image, weft_host_decode, &profiles, Fresh()))) {
    Accepted(weft_predict_graph(&hardware, &memory, &graph, profiles, costs.data(), Fresh()));
    weft_profiles_free(&graph, profiles);
  }
}

// Leaves each layer's first input channel unused, and changes a scale and a bias.
void Change(weft_graph *graph) {
  for (size_t layer = 0; layer < graph->layer_count; layer++) {
    if (!weft_layer_is_changeable(graph, layer)) {
      continue;
    }
    const weft_weights &weights = graph->weights[graph->layers[layer].weights];
    const size_t channels = weights.shape.dims[weights.shape.rank - 1];
    for (size_t i = 0; i < weft_weights_count(&weights); i += channels) {
      const size_t filter = weights.depthwise ? 0 : i / weights.columns;
      weights.values[i] = static_cast<uint8_t>(weights.zero_points[filter]);
    }
    const float factor = weft_weights_share_scale(&weights) ? 1 : 0.5F;
    weft_set_filter(
        graph, layer, 0, weights.scales[0] * factor,
        weft_filter_bias(graph, layer, 0) + graph->tensors[graph->layers[layer].output].scale);
  }
}

void Rewrite(const std::string &path, weft_graph *graph, size_t choice) {
  const char *model = path.c_str();
  const std::string output = path + ".out";
  Owned<weft_channels, weft_channels_free> kept;
  const auto write = [&](decltype(&weft_write_model) writer) {
    return Accepted(
        WriteTo(output, [&](FILE *out) { return writer(model, graph, &kept, out, Fresh()); }));
  };
  uint8_t **masks = nullptr;
  if (choice % 4 == 0 && write(weft_write_masks) &&
      Accepted(weft_read_masks(output.c_str(), model, graph, &masks, Fresh()))) {
    weft_masks_free(masks, graph->weights_count);
  }
  if (choice % 4 == 1) {
    Accepted(weft_check_writable(model, graph, Fresh()));
  }
  Change(graph);
  if (!Accepted(weft_prune_channels(model, graph, &kept, Fresh()))) {
    return;
  }
  if (choice % 4 == 2) {
    write(weft_write_dequantised);
  } else if (write(weft_write_model)) {
    Graph back;
    const auto load = graph->layer_count > 0 ? weft_load_model : weft_load_weights;
    Completed(load(output.c_str(), &back, Fresh()), "a rewritten model loads");
  }
}

}  // namespace

bool UseWeights(const std::string &path, size_t choice) {
  Owned<weft_source, weft_source_close> source;
  if (!Accepted(weft_source_open(path.c_str(), &source, Fresh()))) {
    return false;
  }
  double elements = 0;
  for (size_t i = 0; i < source.tensor_count; i++) {
    elements += static_cast<double>(weft_shape_elements(&source.tensors[i].shape));
  }
  const weft_quantisation quantisations[] = {
      weft_quantisation_default(), {3, WEFT_PER_TENSOR, 2}, {4, WEFT_PER_BLOCK, 3}};
  Graph graph;
  if (elements > kMostElements ||
      !Accepted(weft_source_read_all(&source, &quantisations[choice % 3], &graph, Fresh()))) {
    return false;
  }
  PackAndUnpack(graph, path + ".out", choice % 5 == 0 ? 2 : 1);
  if (choice % 3 == 0) {
    Rewrite(source.path, &graph, choice);
  }
  return true;
}

bool UseNetwork(const std::string &path, size_t choice) {
  Graph loaded, lowered;
  if (!Accepted(weft_load_model(path.c_str(), &loaded, Fresh()))) {
    Require(loaded.tensor_count == 0, "a refused model leaves an empty graph");
    return false;
  }
  if (loaded.real && IsSmall(loaded) && choice % 3 == 0) {
    Calibrate(loaded);
  }
  if (loaded.real && !Accepted(weft_lower(&loaded, nullptr, &lowered, Fresh())) &&
      !Accepted(weft_lower_shapes(&loaded, &lowered, Fresh()))) {
    return false;
  }
  Graph &graph = loaded.real ? lowered : loaded;
  if (IsSmall(graph)) {
    RunEngines(graph);
    if (graph.weights_count > 0) {
      Rewrite(path, &graph, choice);
    }
  }
  return true;
}

bool UseModel(const std::string &input) {
  const ScratchFolder folder;
  const std::string path = PutAll(folder, Unbundle(input));
  const size_t choice = Choice(input, 60);
  const bool has_weights = UseWeights(path, choice);
  return UseNetwork(path, choice) || has_weights;
}

}  // namespace weft_test::fuzz
