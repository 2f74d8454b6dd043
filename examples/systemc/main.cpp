// Runs a network with one driver on the RTL and on its twin, and compares both with the golden
// model. Usage: systemc_example MODEL [CONFIG [MEMORY]]
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <algorithm>
#include <cstdio>

#include "platform.h"
#include "weft/load.h"
#include "weft/run.h"

namespace {

constexpr size_t kActivationRoom = size_t{32} << 20;

// Sends the layers with weights to a platform's accelerator.
struct PlatformEngine : weft_engine {
  PlatformEngine(Platform &on, const weft_graph &network, const weft_image &weights)
      : weft_engine(), platform(on), graph(network), image(weights) {
    name = on.name();
    run_layer = RunLayer;
    std::copy_n(image.bytes, image.size, platform.memory.bytes.begin());
  }

  static weft_status RunLayer(weft_engine *base, size_t index, void *const *tensors,
                              weft_error *error) {
    auto &self = *static_cast<PlatformEngine *>(base);
    const weft_layer &layer = self.graph.layers[index];
    if (!weft_layer_has_weights(&layer)) {
      weft_golden_operator(&self.graph, &layer, tensors);
      return WEFT_OK;
    }
    const firmware_board board = self.platform.board();
    const double start = sc_core::sc_time_stamp() / self.platform.period;
    WEFT_TRY(firmware_run_layer(&board, &layer.conv, &self.image, layer.weights,
                                static_cast<uint8_t *>(tensors[layer.inputs[0]]),
                                static_cast<uint8_t *>(tensors[layer.output]), error));
    self.cycles += sc_core::sc_time_stamp() / self.platform.period - start;
    return WEFT_OK;
  }

  Platform &platform;
  const weft_graph &graph;
  const weft_image &image;
  double cycles = 0;
};

weft_status Compare(const weft_graph &graph, const weft_image &image, weft_engine *golden,
                    const weft_hardware &hardware, const weft_memory_timing &timing,
                    weft_error *error) {
  Platform rtl("rtl", Platform::kRtl, hardware, timing, image.size + kActivationRoom);
  Platform twin("twin", Platform::kTwin, hardware, timing, image.size + kActivationRoom);
  PlatformEngine on_rtl(rtl, graph, image);
  PlatformEngine on_twin(twin, graph, image);
  weft_engine *const engines[] = {golden, &on_twin, &on_rtl};
  weft_run run = {&graph, engines, 3, 1};
  weft_status status = WEFT_FAIL(error, WEFT_ERR_MISMATCH, "an interrupt never came");
  sc_core::sc_spawn([&] { status = weft_run_rows(&run, error); });
  sc_core::sc_start();
  WEFT_TRY(status);
  for (const PlatformEngine *engine : {&on_rtl, &on_twin}) {
    std::printf("%-4s %9.0f cycles, %8.2f uJ in memory\n", engine->name, engine->cycles,
                engine->platform.memory.picojoules() * 1e-6);
  }
  if (run.mismatches > 0) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "%s differs in layer %zu", run.first_mismatch.engine,
                     run.first_mismatch.layer);
  }
  std::puts("Both give the golden model's bytes in every layer.");
  return WEFT_OK;
}

weft_status Run(int argc, char **argv, weft_graph *graph, weft_image *image, weft_engine **golden,
                weft_error *error) {
  if (argc < 2 || argc > 4) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "usage: systemc_example MODEL [CONFIG [MEMORY]]");
  }
  weft_hardware hardware;
  weft_memory_timing timing;
  WEFT_TRY(weft_hardware_named(argc > 2 ? argv[2] : "base", &hardware, error));
  WEFT_TRY(weft_memory_named(argc > 3 ? argv[3] : "sram", &timing, error));
  WEFT_TRY(weft_load_network(argv[1], graph, error));
  const weft_codec codec = {hardware.schemes, hardware.subset_size, hardware.header_bits};
  WEFT_TRY(
      weft_image_build(graph->weights, graph->weights_count, &codec, 1, weft_encode, image, error));
  WEFT_TRY(weft_golden_create(graph, image, golden, error));
  return Compare(*graph, *image, *golden, hardware, timing, error);
}

}  // namespace

int sc_main(int argc, char **argv) {
  weft_graph graph = {};
  weft_image image = {};
  weft_engine *golden = nullptr;
  weft_error error;
  const weft_status status = Run(argc, argv, &graph, &image, &golden, &error);
  weft_engine_free(golden);
  weft_image_free(&image);
  weft_graph_free(&graph);
  if (status != WEFT_OK) {
    std::fprintf(stderr, "%s\n", error.message);
  }
  return status == WEFT_OK ? 0 : status == WEFT_ERR_MISMATCH ? 1 : 2;
}
