#include "support/network.h"
#include "weft/rtl.h"

namespace weft_test {
namespace {

TEST(FetchEngine, ComputesFromTheWeightsThatRtlDecoded) {
  weft_random random{1};
  for (const char *config : {"small", "base", "wide"}) {
    const Graph graph = SyntheticGraph(weft_square_conv(5, 11, 7, 3, 1, false), &random);
    weft_rtl_options options{};
    options.stall_percent = 20;
    Must(weft_hardware_named(config, &options.hardware, Error()));
    const Image image = Compress(graph, {options.hardware.schemes, 8, 3});
    Must(weft_memory_named("lpddr4", &options.memory, Error()));
    weft_engine *created = nullptr;
    Must(weft_rtl_create(&graph, &image, &options, &created, Error()));
    const Engine rtl(created);
    const Bytes input = RandomInput(graph, &random);
    EXPECT_EQ(Infer(graph, rtl.get(), input),
              Infer(graph, GoldenEngine(graph, image).get(), input));
    EXPECT_GE(weft_rtl_cost(rtl.get(), 0).weight_bytes, weft_stream_bytes(image.streams));
  }
}

}  // namespace
}  // namespace weft_test
