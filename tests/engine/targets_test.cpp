// The figures that docs/accelerator.md claims for `base`. Simulated cycles are exact.
#include "engine/on_rtl.h"
#include "support/reference.h"

namespace weft_test {
namespace {

constexpr double kMacs = 256;

weft_layer_cost RunPruned(const weft_conv &conv, double sparsity, const char *memory) {
  weft_random random = {1};
  Graph graph = SyntheticGraph(conv, &random);
  Prune(&graph, sparsity, 16);
  const weft_rtl_options options = Platform("base", memory);
  return RunAndCheck(graph, CompressFor(graph, options), options)[0];
}

double Sum(const std::vector<weft_layer_cost> &costs, uint64_t weft_layer_cost::*field) {
  double sum = 0;
  for (const weft_layer_cost &cost : costs) {
    sum += static_cast<double>(cost.*field);
  }
  return sum;
}

// The network has four such layers at 56 x 56 and three at each other size. Weighing them equally
// gives the small images, which fill the array worst, a little more than their due.
TEST(Targets, ResNet18LayersKeepTheArrayBusyAndGainFromPruning) {
  double macs = 0;
  double cycles[3] = {};
  const double sparsities[] = {0, 0.5, 0.75};
  for (int32_t size = 56, channels = 64; size >= 7; size /= 2, channels *= 2) {
    const weft_conv conv = weft_square_conv(size, channels, channels, 3, 1, false);
    macs += static_cast<double>(weft_conv_macs(&conv));
    for (int i = 0; i < 3; i++) {
      cycles[i] += static_cast<double>(RunPruned(conv, sparsities[i], "sram").cycles);
    }
  }
  std::printf("utilisation %.3f, speed-ups %.2f and %.2f\n", macs / kMacs / cycles[0],
              cycles[0] / cycles[1], cycles[0] / cycles[2]);
  EXPECT_GE(macs / kMacs / cycles[0], 0.85);
  EXPECT_GE(cycles[0] / cycles[1], 1.8);
  EXPECT_GE(cycles[0] / cycles[2], 3.2);
}

TEST(Targets, FullyConnectedFromFlashGainsWhatItSavesInBytes) {
  const weft_conv conv = FullyConnected(1, 2048, 128);
  const weft_layer_cost dense = RunPruned(conv, 0, "flash");
  for (const double sparsity : {0.5, 0.75}) {
    const weft_layer_cost pruned = RunPruned(conv, sparsity, "flash");
    const double saving = Ratio(dense.weight_bytes, pruned.weight_bytes);
    const double speed_up = Ratio(dense.cycles, pruned.cycles);
    std::printf("saving %.3f, speed-up %.3f\n", saving, speed_up);
    EXPECT_NEAR(speed_up, saving, 0.05 * saving);
  }
}

Graph PublicModel(const std::string &name) {
  return ParseModel(ReadFile(SharedPath("models/" + name + ".tflite")));
}

// Also holds the cycle model to the whole network.
std::vector<weft_layer_cost> RunNetwork(const weft_graph &graph, const weft_image &image,
                                        const weft_rtl_options &options) {
  std::vector<weft_layer_cost> costs = RunAndCheck(graph, image, options);
  const double cycles = Sum(costs, &weft_layer_cost::cycles);
  EXPECT_NEAR(Sum(Predict(graph, image, options), &weft_layer_cost::cycles), cycles, 0.02 * cycles);
  return costs;
}

TEST(Targets, MobileNetV2KeepsTheArrayBusy) {
  SKIP_WITHOUT_SHARED();
  const Graph graph = PublicModel("mobilenetv2_224_int8");
  double macs = 0;
  for (size_t i = 0; i < graph.layer_count; i++) {
    if (weft_layer_has_weights(&graph.layers[i])) {
      macs += static_cast<double>(weft_conv_macs(&graph.layers[i].conv));
    }
  }
  const double cycles =
      Sum(RunNetwork(graph, CompressFor(graph, Platform("base")), Platform("base")),
          &weft_layer_cost::cycles);
  std::printf("utilisation %.3f\n", macs / kMacs / cycles);
  EXPECT_GE(macs / kMacs / cycles, 0.45);
}

TEST(Targets, HalfPrunedResNetFetchesLittleOverHalfItsRawBytes) {
  SKIP_WITHOUT_SHARED();
  Graph graph = PublicModel("resnet_large_int8");
  Prune(&graph, 0.5, 16);
  const auto costs =
      RunNetwork(graph, CompressWith(graph, WEFT_SCHEME_HEADER_BODY), Platform("base"));
  EXPECT_LE(Sum(costs, &weft_layer_cost::weight_bytes),
            0.56 * Sum(costs, &weft_layer_cost::raw_weight_bytes));
}

using Names = std::vector<std::string>;
using Networks = OnEveryConfiguration;
INSTANTIATE_ON_EVERY_CONFIGURATION(Networks);

TEST_P(Networks, AreModelledWithinTwoPercent) {
  SKIP_WITHOUT_SHARED();
  const bool all = Seeds(1) > 1;
  for (const std::string &model : all ? ReferenceModels() : Names{"kws_dscnn_int8", "ad01_int8"}) {
    const Graph graph = PublicModel(model);
    for (const std::string &memory :
         all ? Names{"sram", "lpddr4", "flash"} : Names{"sram", "lpddr4"}) {
      SCOPED_TRACE(::testing::Message() << model << " from " << memory);
      const weft_rtl_options options = Platform(GetParam(), memory.c_str());
      RunNetwork(graph, CompressFor(graph, options), options);
    }
  }
}

}  // namespace
}  // namespace weft_test
