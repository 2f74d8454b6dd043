// Networks and rows to shrink, and an independent look at the result.
#ifndef WEFT_TESTS_SHRINK_NETWORKS_H
#define WEFT_TESTS_SHRINK_NETWORKS_H

#include "tune/builder.h"
#include "weft/host.h"
#include "weft/run.h"
#include "weft/shrink.h"

namespace weft_test {

// Neighbouring elements are alike, as pixels are, which is what compensation lives on.
inline Bytes SmoothRows(size_t elements, uint64_t seed) {
  weft_random random = {seed};
  Bytes data(elements);
  int value = 0;
  for (uint8_t &element : data) {
    value = std::clamp(value * 15 / 16 + weft_random_range(&random, -30, 30), -128, 127);
    element = static_cast<uint8_t>(value);
  }
  return data;
}

struct Rows {
  Rows(const weft_graph &graph, size_t rows, uint64_t seed)
      : count(rows),
        data(SmoothRows(rows * weft_tensor_bytes(&graph.tensors[graph.inputs[0]]), seed)) {}

  weft_array Array() { return {WEFT_INT8, {}, data.data()}; }

  size_t count;
  Bytes data;
};

// A strided convolution, a depthwise one, a residual add and a fully connected layer.
inline Graph ResidualNetwork() {
  Builder b({4, {1, 8, 8, 8}}, 1);
  const size_t stem = b.Conv(0, WEFT_OP_CONV, {4, {16, 3, 3, 8}}, true, 2);
  const size_t spread = b.Conv(stem, WEFT_OP_DEPTHWISE, {4, {1, 3, 3, 32}}, true);
  const size_t mixed = b.Conv(spread, WEFT_OP_CONV, {4, {16, 3, 3, 32}}, false);
  const size_t sum = b.Layer(weft_add_binary, WEFT_OP_ADD, {stem, mixed});
  return b.Finish(b.Conv(sum, WEFT_OP_FULLY_CONNECTED, {2, {10, 256}}, false));
}

inline Bytes Outputs(const weft_graph &graph, Rows *rows) {
  const Image image = Compress(graph);
  weft_engine *engine = nullptr;
  Must(weft_host_create(&graph, &image, &engine, Error()));
  const Engine owner(engine);
  Bytes bytes(rows->count * weft_tensor_bytes(&graph.tensors[graph.outputs[0]]));
  const weft_array inputs = rows->Array();
  weft_array outputs = {WEFT_INT8, {}, bytes.data()};
  weft_run run = {&graph, &engine, 1, rows->count, &inputs, 0, &outputs};
  Must(weft_run_rows(&run, Error()));
  return bytes;
}

inline weft_drift Drift(const weft_graph &original, const weft_graph &changed, Rows *rows) {
  Bytes before = Outputs(original, rows);
  Bytes after = Outputs(changed, rows);
  const weft_dtype type = original.tensors[original.outputs[0]].type;
  const weft_array arrays[] = {{type, {}, before.data()}, {type, {}, after.data()}};
  return weft_output_drift(&original, rows->count, &arrays[0], &arrays[1]);
}

inline weft_target BaseTarget() {
  weft_target target = {weft_codec_default()};
  Must(weft_hardware_named("base", &target.hardware, Error()));
  Must(weft_memory_named("sram", &target.memory, Error()));
  return target;
}

inline weft_footprint Footprint(const weft_graph &graph) {
  const weft_target target = BaseTarget();
  weft_footprint total;
  Must(weft_total_footprint(&graph, &target, &total, Error()));
  return total;
}

}  // namespace weft_test

#endif
