// What can be checked of the driver and the cycle model without the RTL.
#include "engine/cases.h"

namespace weft_test {
namespace {

std::vector<uint32_t> ComputeList(const weft_job &job) {
  weft_list loads = {};
  weft_list computes = {};
  weft_job_record registers;
  Must(weft_job_write(&job, &loads, &computes, &registers, Error()));
  std::vector<uint32_t> words(computes.count);
  computes = {words.data(), words.size()};
  Must(weft_job_write(&job, &loads, &computes, &registers, Error()));
  return words;
}

TEST(Driver, FindsTheSameSlicesWithAndWithoutAListOfRestartPoints) {
  uint64_t seed = 0;
  for (const weft_conv &conv : AwkwardLayers()) {
    SCOPED_TRACE(Describe(conv));
    weft_random random = {++seed};
    Graph graph = SyntheticGraph(conv, &random);
    Prune(&graph, 0.5, 16);
    const Image image = CompressWith(graph, WEFT_SCHEME_COUNT - 1 - seed % 2);
    const weft_plan plan = Plan(Platform("small").hardware, graph.layers[0].conv);
    weft_job job = {&plan, 0, 0, image.streams, weft_image_memory(&image)};
    const std::vector<uint32_t> searched = ComputeList(job);
    std::vector<uint32_t> restarts(weft_restart_words(job.stream));
    Must(weft_list_restarts(job.stream, job.weights, restarts.data(), Error()));
    job.restarts = restarts.data();
    EXPECT_TRUE(ComputeList(job) == searched);
  }
}

TEST(Driver, RefusesListsAndStreamsThatDoNotFit) {
  weft_random random = {1};
  const Graph graph = SyntheticGraph(FullyConnected(1, 64, 4), &random);
  const Image image = Compress(graph);
  const weft_plan plan = Plan(Platform("base").hardware, graph.layers[0].conv);
  const weft_job job = {&plan, 0, 0, image.streams};
  std::vector<uint32_t> words(3);
  weft_list loads = {words.data(), words.size()};
  weft_list computes = {};
  weft_job_record registers;
  EXPECT_FAILS(weft_job_write(&job, &loads, &computes, &registers, Error()), WEFT_ERR_LIMIT,
               "needs 4 words");
  loads = {nullptr, 0, 128};
  EXPECT_FAILS(weft_job_write(&job, &loads, &computes, &registers, Error()), WEFT_ERR_ARGUMENT,
               "multiple of 256");
  image.streams[0].subsets--;
  EXPECT_FAILS(weft_job_write(&job, &loads, &computes, &registers, Error()), WEFT_ERR_ARGUMENT,
               "does not fit");
}

TEST(Driver, TakesAListThatEndsWithTheAddressSpace) {
  const auto write = [](int32_t filters, weft_list *computes) {
    weft_random random = {1};
    const Graph graph = SyntheticGraph(FullyConnected(1, 64, filters), &random);
    const Image image = CompressWith(graph, WEFT_SCHEME_RAW);
    const weft_plan plan = Plan(Platform("base").hardware, graph.layers[0].conv);
    const weft_job job = {&plan, 0, 0, image.streams};
    weft_list loads = {};
    weft_job_record registers;
    return weft_job_write(&job, &loads, computes, &registers, Error());
  };
  weft_list computes = {nullptr, 0, 0xffffff00};
  EXPECT_EQ(write(18, &computes), WEFT_OK);
  EXPECT_EQ(computes.count, 64);
  EXPECT_FAILS(write(19, &computes), WEFT_ERR_LIMIT, "has room for 64");
}

TEST(Driver, RefusesAnotherDevice) {
  const weft_device device = {[](void *, uint32_t) { return 7U; }, nullptr, nullptr};
  weft_geometry geometry;
  EXPECT_FAILS(weft_device_geometry(&device, &geometry, Error()), WEFT_ERR_UNSUPPORTED,
               "0x00000007");
}

weft_hardware RandomHardware(weft_random *random) {
  weft_hardware hardware = Platform("base").hardware;
  hardware.subset_size = 4U << weft_random_range(random, 0, 2);
  hardware.lanes = hardware.subset_size * weft_random_range(random, 1, 80);
  hardware.bus_bytes = 16U << weft_random_range(random, 0, 3);
  hardware.macs = hardware.subset_size * weft_random_range(random, 1, 200);
  hardware.buffer_bytes =
      std::max(8 * hardware.bus_bytes * hardware.macs / hardware.subset_size, 16384U) *
      weft_random_range(random, 2, 20) / 2;
  return hardware;
}

TEST(CycleModel, RespectsTheLimitsOfAnyHardwareAndMemory) {
  const std::vector<weft_conv> awkward = AwkwardLayers();
  for (uint64_t seed = 0; seed < Seeds(400); seed++) {
    weft_random random = {seed};
    const weft_conv conv =
        seed < awkward.size() ? awkward[seed] : weft_random_conv(&random, 60, 70);
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + Describe(conv));
    weft_rtl_options options = {RandomHardware(&random)};
    options.memory.latency = weft_random_range(&random, 0, 500);
    options.memory.bytes_per_cycle = std::ldexp(1.3, weft_random_range(&random, -4, 8));
    const weft_plan plan = Plan(options.hardware, conv);
    const uint32_t m = options.hardware.subset_size;
    EXPECT_LE((plan.rows - 1) * plan.pitch + plan.columns, plan.geometry.tile_pixels);

    const Graph graph = SyntheticGraph(conv, &random);
    const Image image = Compress(graph, {WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY), m, 3});
    const weft_layer_cost cost = Predict(graph, image, options)[0];
    const auto bytes =
        static_cast<double>(cost.weight_bytes + cost.other_read_bytes + cost.written_bytes);
    const auto cycles = static_cast<double>(cost.cycles);
    const double ideal = static_cast<double>(weft_conv_macs(&conv)) / options.hardware.macs;
    EXPECT_GE(cost.weight_bytes, weft_stream_bytes(image.streams));
    EXPECT_GE(cost.written_bytes, weft_conv_outputs(&conv));
    // A read and a write may both cross the bus before the memory has spent its time on them.
    const double memory = (bytes - 2 * options.hardware.bus_bytes) / options.memory.bytes_per_cycle;
    EXPECT_GE(cycles, 0.99 * memory);
    EXPECT_GE(cycles, 0.95 * ideal) << "a few depthwise weights are 0";
  }
}

TEST(CycleModel, RefusesFiguresThatMakeNoMachine) {
  const weft_hardware base = Platform("base").hardware;
  const auto expect_refused = [&](uint32_t weft_hardware::*figure, uint32_t value,
                                  const char *text) {
    weft_hardware hardware = base;
    hardware.*figure = value;
    weft_geometry geometry;
    EXPECT_FAILS(weft_geometry_of(&hardware, &geometry, Error()), WEFT_ERR_ARGUMENT, text);
  };
  expect_refused(&weft_hardware::subset_size, 0, "4, 8 or 16");
  expect_refused(&weft_hardware::macs, 100, "MACs must be a multiple of 8");
  expect_refused(&weft_hardware::bus_bytes, 24, "power of two");
  expect_refused(&weft_hardware::buffer_bytes, 4096, "needs 8192");
}

}  // namespace
}  // namespace weft_test
