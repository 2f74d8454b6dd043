// Layers and platforms for the tests of the accelerator and its driver.
#ifndef WEFT_TESTS_ENGINE_CASES_H
#define WEFT_TESTS_ENGINE_CASES_H

#include <sstream>

#include "support/network.h"
#include "weft/cycles.h"
#include "weft/driver.h"
#include "weft/sparsity.h"

namespace weft_test {

// WEFT_SEEDS multiplies the number of random cases; scripts/verify-accelerator sets it.
inline uint64_t Seeds(uint64_t usual) {
  const char *factor = std::getenv("WEFT_SEEDS");
  return usual * (factor != nullptr ? std::stoull(factor) : 1);
}

inline weft_rtl_options Platform(const char *hardware, const char *memory = "sram",
                                 uint32_t stall_percent = 0, uint64_t seed = 1) {
  weft_rtl_options options = {};
  Must(weft_hardware_named(hardware, &options.hardware, Error()));
  Must(weft_memory_named(memory, &options.memory, Error()));
  options.stall_percent = stall_percent;
  options.seed = seed;
  return options;
}

inline weft_plan Plan(const weft_hardware &hardware, const weft_conv &conv) {
  weft_geometry geometry;
  Must(weft_geometry_of(&hardware, &geometry, Error()));
  weft_plan plan;
  weft_plan_layer(&geometry, &conv, &plan);
  return plan;
}

inline weft_axis Axis(int32_t input, int32_t kernel, int32_t stride = 1, int32_t dilation = 1,
                      int32_t pad = 0) {
  const int32_t output = (input + 2 * pad - (kernel - 1) * dilation - 1) / stride + 1;
  return {input, output, kernel, stride, dilation, pad};
}

inline weft_conv Conv(weft_axis y, weft_axis x, int32_t in, int32_t out, bool depthwise = false) {
  weft_conv conv = weft_square_conv(1, in, out, 1, 1, depthwise);
  conv.y = y;
  conv.x = x;
  return conv;
}

inline weft_conv FullyConnected(int32_t rows, int32_t in, int32_t out) {
  return Conv(Axis(1, 1), Axis(rows, 1), in, out);
}

inline std::string Describe(const weft_conv &conv) {
  std::ostringstream text;
  text << (conv.depthwise ? "depthwise " : "") << conv.in_channels << " to " << conv.out_channels
       << " channels, batch " << conv.batch;
  for (const weft_axis &a : {conv.y, conv.x}) {
    text << "; " << a.input << " to " << a.output << " k" << a.kernel << " s" << a.stride << " d"
         << a.dilation << " p" << a.pad;
  }
  return text.str();
}

inline void Prune(weft_graph *graph, double sparsity, uint32_t group) {
  const weft_pruning pruning = {sparsity, {1, group}, WEFT_SALIENCY_MAX, false};
  Must(weft_prune(graph->weights, graph->weights_count, &pruning, nullptr, nullptr, Error()));
}

// With the best of the schemes that the hardware decodes.
inline weft_codec CodecFor(const weft_rtl_options &options) {
  return {options.hardware.schemes, options.hardware.subset_size, options.hardware.header_bits};
}

inline Image CompressFor(const weft_graph &graph, const weft_rtl_options &options) {
  return Compress(graph, CodecFor(options));
}

inline Image CompressWith(const weft_graph &graph, unsigned scheme) {
  weft_codec codec = weft_codec_default();
  codec.schemes = WEFT_SCHEME_BIT(scheme);
  return Compress(graph, codec);
}

// Layers that outgrow the buffers, the ring, the tap table or the depthwise store.
inline std::vector<weft_conv> AwkwardLayers() {
  return {
      FullyConnected(1, 25088, 11),
      FullyConnected(3, 70001, 3),
      FullyConnected(1, 300000, 2),
      FullyConnected(40, 9000, 2),
      FullyConnected(1, 1, 1),
      FullyConnected(1, 3, 700),
      FullyConnected(2100, 1, 1),
      FullyConnected(20, 4096, 3),
      FullyConnected(35, 8192, 2),
      Conv(Axis(1, 1), Axis(1040, 1000), 3, 4),
      Conv(Axis(1, 1), Axis(9, 1000, 1, 1, 500), 8, 2),
      Conv(Axis(1, 1), Axis(1010, 1000), 9, 18, true),
      Conv(Axis(300, 290), Axis(2, 1), 2, 3),
      Conv(Axis(5, 3, 1, 1, 1), Axis(5, 3, 1, 1, 1), 1000, 9),
      Conv(Axis(4, 3, 1, 1, 1), Axis(4, 3, 1, 1, 1), 1100, 1100, true),
      Conv(Axis(13, 11), Axis(13, 11), 70, 70, true),
      Conv(Axis(14, 12), Axis(14, 12), 70, 70, true),
      Conv(Axis(5, 3), Axis(5, 2), 2, 200, true),
      Conv(Axis(5, 3), Axis(5, 2), 30, 210, true),
      Conv(Axis(9, 3, 1, 400, 400), Axis(9, 3, 1, 400, 400), 8, 8),
      Conv(Axis(200, 2, 90), Axis(200, 2, 70), 16, 5),
      Conv(Axis(3, 1, 1, 1, 20), Axis(3, 2, 3, 1, 20), 8, 3),
      Conv(Axis(3, 3, 1, 1, 1), Axis(1500, 3, 1, 1, 1), 8, 2),
      Conv(Axis(700, 3, 1, 1, 1), Axis(1, 3, 1, 1, 1), 3, 3, true),
  };
}

inline std::vector<weft_layer_cost> Predict(const weft_graph &graph, const weft_image &image,
                                            const weft_rtl_options &options) {
  weft_profile *profiles = nullptr;
  Must(weft_profiles_create(&graph, &image, weft_decode, &profiles, Error()));
  std::vector<weft_layer_cost> costs(graph.layer_count);
  const weft_status status = weft_predict_graph(&options.hardware, &options.memory, &graph,
                                                profiles, costs.data(), Error());
  weft_profiles_free(&graph, profiles);
  Must(status);
  return costs;
}

}  // namespace weft_test

#endif
