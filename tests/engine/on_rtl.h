// Running networks on the Verilated accelerator.
#ifndef WEFT_TESTS_ENGINE_ON_RTL_H
#define WEFT_TESTS_ENGINE_ON_RTL_H

#include "engine/cases.h"
#include "weft/host.h"

namespace weft_test {

inline Engine RtlEngine(const weft_graph &graph, const weft_image &image,
                        const weft_rtl_options &options) {
  weft_engine *engine = nullptr;
  Must(weft_rtl_create(&graph, &image, &options, &engine, Error()));
  return Engine(engine);
}

// The golden engine, or for a large layer the host's, which other tests hold to it.
inline Bytes Expected(const weft_graph &graph, const weft_image &image, const Bytes &input) {
  if (graph.layer_count == 1 && weft_conv_macs(&graph.layers[0].conv) < 5'000'000) {
    return Infer(graph, GoldenEngine(graph, image).get(), input);
  }
  weft_engine *host = nullptr;
  Must(weft_host_create(&graph, &image, &host, Error()));
  return Infer(graph, Engine(host).get(), input);
}

inline double Ratio(uint64_t a, uint64_t b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

// Checks the output for a random input, and the cycle model against each layer's cost.
inline std::vector<weft_layer_cost> RunAndCheck(const weft_graph &graph, const weft_image &image,
                                                const weft_rtl_options &options) {
  weft_random random = {options.seed};
  const Bytes input = RandomInput(graph, &random);
  const Engine engine = RtlEngine(graph, image, options);
  EXPECT_TRUE(Infer(graph, engine.get(), input) == Expected(graph, image, input));
  const std::vector<weft_layer_cost> predicted = Predict(graph, image, options);
  std::vector<weft_layer_cost> costs;
  for (size_t layer = 0; layer < graph.layer_count; layer++) {
    SCOPED_TRACE("layer " + std::to_string(layer));
    const weft_layer_cost cost = weft_rtl_cost(engine.get(), layer);
    EXPECT_EQ(predicted[layer].weight_bytes, cost.weight_bytes);
    EXPECT_EQ(predicted[layer].other_read_bytes, cost.other_read_bytes);
    EXPECT_EQ(predicted[layer].written_bytes, cost.written_bytes);
    if (options.stall_percent == 0 && cost.cycles > 10'000) {
      EXPECT_NEAR(Ratio(predicted[layer].cycles, cost.cycles), 1, 0.05) << cost.cycles << " cycles";
    }
    costs.push_back(cost);
  }
  return costs;
}

class OnEveryConfiguration : public ::testing::TestWithParam<const char *> {};

#define INSTANTIATE_ON_EVERY_CONFIGURATION(suite)                               \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values("small", "base", "wide"), \
                           [](const auto &named) { return std::string(named.param); })

}  // namespace weft_test

#endif
