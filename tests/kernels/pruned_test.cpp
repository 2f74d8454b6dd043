// The kernels for compressible weights, and threads, against the golden datapath.
#include "kernels/tiers.h"
#include "weft/sparsity.h"

namespace weft_test {
namespace {

TEST_ON_EVERY_TIER(HostPruned);

Graph PrunedGraph(const weft_conv &conv, double sparsity, uint32_t group, weft_random *random) {
  Graph graph = SyntheticGraph(conv, random);
  weft_pruning pruning = {};
  pruning.sparsity = sparsity;
  pruning.group = {1, group};
  Must(weft_prune(graph.weights, 1, &pruning, nullptr, nullptr, Error()));
  return graph;
}

std::string CheckedKernel(const weft_graph &graph, weft_random *random, uint32_t threads = 1) {
  std::string kernel;
  ExpectGoldenOutput(graph, random, threads, &kernel);
  return kernel;
}

weft_axis RandomAxis(weft_random *random) {
  weft_axis axis = {};
  axis.kernel = weft_random_range(random, 1, 3);
  axis.stride = weft_random_percent(random, 60) ? 1 : weft_random_range(random, 2, 3);
  axis.dilation = weft_random_percent(random, 75) ? 1 : 2;
  axis.pad = weft_random_range(random, 0, axis.kernel - 1);
  axis.output = weft_random_range(random, 6, 11);
  axis.input = axis.output * axis.stride + weft_random_range(random, -2, 2);
  return axis;
}

TEST_P(HostPruned, RandomSparseLayers) {
  int sparse = 0;
  ForSeeds(40, [&](weft_random *random) {
    weft_conv conv = weft_random_conv(random, 4, 4);
    conv.depthwise = false;
    conv.y = RandomAxis(random);
    conv.x = RandomAxis(random);
    conv.in_channels = 8 * weft_random_range(random, 4, 10) - weft_random_percent(random, 30);
    conv.out_channels = weft_random_range(random, 33, 80);
    sparse += CheckedKernel(PrunedGraph(conv, 0.9, 8, random), random) == "sparse";
  });
  EXPECT_GE(sparse, 20);
}

TEST_P(HostPruned, EveryRunLengthAndSeveralChunks) {
  weft_random random = {1};
  for (int32_t run = 4; run <= 8; run++) {
    SCOPED_TRACE(run);
    weft_conv conv = weft_square_conv(run, 136, 33, 3, 1, false);
    conv.y.input = conv.y.output = 15;
    EXPECT_EQ(CheckedKernel(PrunedGraph(conv, 0.9, 8, &random), &random), "sparse");
    conv = weft_square_conv(1, 600, 67, 1, 1, false);
    conv.x.input = conv.x.output = 16 * run - 1;
    EXPECT_EQ(CheckedKernel(PrunedGraph(conv, 0.85, 8, &random), &random), "sparse");
  }
}

TEST_P(HostPruned, DenseWeightsKeepTheDenseKernel) {
  weft_random random = {2};
  EXPECT_EQ(
      CheckedKernel(SyntheticGraph(weft_square_conv(8, 64, 64, 3, 1, false), &random), &random),
      "dense");
}

TEST_P(HostPruned, FullyConnectedLayersPastTheCacheStayCompressed) {
  const bool streams = std::string(GetParam()) == "avx512";
  weft_random random = {3};
  weft_host_assume_cache(1000);
  for (const auto &[inputs, filters] : {std::pair{4500, 35}, {256, 5}, {8192, 1}, {321, 2000}}) {
    const Graph graph = SyntheticGraph(weft_square_conv(1, inputs, filters, 1, 1, false), &random);
    weft_random_deltas(&random, reinterpret_cast<int8_t *>(graph.weights[0].values),
                       weft_weights_count(graph.weights) / 16 * 16, 16);
    EXPECT_EQ(CheckedKernel(graph, &random, filters < inputs ? 1 : 3) == "streamed", streams);
  }
}

TEST_P(HostPruned, NineBitOperandsAreNotStreamed) {
  weft_random random = {4};
  weft_host_assume_cache(1000);
  const Graph graph = PrunedGraph(weft_square_conv(1, 1024, 70, 1, 1, false), 0.9, 8, &random);
  graph.layers[0].conv.filters[66].zero_point = graph.weights[0].zero_points[66] = 100;
  graph.weights[0].values[size_t{66} * 1024] = static_cast<uint8_t>(-100);
  EXPECT_NE(CheckedKernel(graph, &random), "streamed");
}

TEST_P(HostPruned, AnyNumberOfThreadsGivesTheSameBytes) {
  weft_random random = {5};
  weft_conv batched = weft_square_conv(13, 24, 40, 3, 1, false);
  batched.batch = 3;
  uint32_t turn = 0;
  for (const weft_conv &conv :
       {batched, weft_square_conv(67, 16, 24, 1, 1, false),
        weft_square_conv(7, 64, 700, 1, 1, false), weft_square_conv(2, 96, 300, 3, 1, false),
        weft_square_conv(61, 40, 40, 3, 1, true), weft_square_conv(5, 3000, 3000, 3, 1, true)}) {
    for (const double sparsity : {0.0, 0.6}) {
      ExpectGoldenOutput(PrunedGraph(conv, sparsity, 8, &random), &random, 2 + turn++ % 3);
    }
  }
  EXPECT_EQ(CheckedKernel(PrunedGraph(weft_square_conv(21, 32, 64, 3, 1, false), 0.8, 16, &random),
                          &random, 3),
            "sparse");
  EXPECT_EQ(CheckedKernel(PrunedGraph(weft_square_conv(4, 64, 800, 3, 1, false), 0.9, 16, &random),
                          &random, 2),
            "sparse");
}

TEST(HostThreads, RefusesOtherEnginesAndCounts) {
  weft_random random = {6};
  const Graph graph = SyntheticGraph(weft_square_conv(2, 2, 2, 1, 1, false), &random);
  const Image image = Compress(graph);
  EXPECT_FAILS(weft_host_set_threads(GoldenEngine(graph, image).get(), 2, Error()),
               WEFT_ERR_ARGUMENT, "golden engine has no threads");
  for (const uint32_t threads : {0, 257}) {
    EXPECT_FAILS(weft_host_set_threads(HostEngine(graph, image).get(), threads, Error()),
                 WEFT_ERR_ARGUMENT, "1 to 256");
  }
}

}  // namespace
}  // namespace weft_test
