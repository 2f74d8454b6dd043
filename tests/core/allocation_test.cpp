// Each allocation of the core fails in turn. The linker sends them here (--wrap).
#include <cmath>

#include "core/builder.h"
#include "core/twin_rig.h"
#include "support/network.h"
#include "weft/real.h"
#include "weft/sparsity.h"

namespace {

long until_failure = -1, live_blocks = 0;

bool Fails() { return until_failure-- == 0; }

void *Counted(void *block) {
  live_blocks += block != nullptr;
  return block;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *block);

void *__wrap_malloc(size_t size) { return Fails() ? nullptr : Counted(__real_malloc(size)); }
void *__wrap_calloc(size_t count, size_t size) {
  return Fails() ? nullptr : Counted(__real_calloc(count, size));
}
void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  return Fails() ? nullptr : Counted(__real_aligned_alloc(alignment, size));
}
void *__wrap_realloc(void *block, size_t size) {
  if (block == nullptr) {
    return __wrap_malloc(size);
  }
  return Fails() ? nullptr : __real_realloc(block, size);
}
void __wrap_free(void *block) {
  live_blocks -= block != nullptr;
  __real_free(block);
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace weft_test {
namespace {

// Every failure must be reported and leak nothing. Returns what the run without one gave.
template <typename Work>
auto FailEachAllocation(Work work) {
  for (long allocation = 0;; allocation++) {
    SCOPED_TRACE("allocation " + std::to_string(allocation));
    const long before = live_blocks;
    until_failure = allocation;
    try {
      auto result = work();
      EXPECT_GE(std::exchange(until_failure, -1), 0) << "the failure went unreported";
      EXPECT_GT(allocation, 0);
      EXPECT_EQ(live_blocks, before);
      return result;
    } catch (const std::runtime_error &error) {
      if (std::exchange(until_failure, -1) >= 0) {
        throw;
      }
      EXPECT_THAT(error.what(), ::testing::HasSubstr("out of memory"));
      EXPECT_EQ(live_blocks, before);
    }
  }
}

Bytes PruneAndInfer() {
  weft_random random = {1};
  Graph graph = SyntheticGraph(weft_square_conv(4, 8, 4, 3, 1, false), &random);
  const weft_pruning pruning = {0.5, {1, 8}, WEFT_SALIENCY_MAX, false};
  Must(weft_prune(graph.weights, graph.weights_count, &pruning, nullptr, nullptr, Error()));
  const Image image = Compress(graph);
  return Infer(graph, GoldenEngine(graph, image).get(), RandomInput(graph, &random));
}

TEST(OutOfMemory, WhilePruningCompressingAndRunning) {
  EXPECT_EQ(FailEachAllocation(PruneAndInfer), PruneAndInfer());
}

TEST(OutOfMemory, WhileGivingWeightsBlocks) {
  const size_t blocks = FailEachAllocation([] {
    Builder builder;
    weft_weights *weights = builder.OnlyWeights({2, {2, 5}});
    Must(weft_weights_add_blocks(weights, 2, true, Error()));
    return weft_row_blocks(weights);
  });
  EXPECT_EQ(blocks, 3U);
}

TEST(OutOfMemory, InTheTwin) {
  for (const uint32_t depthwise : {0, 1}) {
    const int output = FailEachAllocation([&] {
      TwinRig rig;
      rig.stream.keep = depthwise;
      rig.Store();
      EXPECT_EQ(rig.Run(), "ok");
      return rig.memory[TwinRig::kOutput];
    });
    EXPECT_EQ(output, depthwise ? 8 : 43);
  }
}

// Each layer of a float network reads the one before, and sometimes the input too.
class FloatNetwork : public Builder {
 public:
  FloatNetwork() {
    graph.real = true;
    Must(weft_graph_add_input(&graph, input_, Error()));
    const float gains[] = {0.5F, 0.25F}, offsets[] = {1, -1};
    Conv({4, {2, 1, 1, 1}});                    // two groups:  1, 2
    Binary(WEFT_OP_MUL, Constant(gains));       // fused:       0.5, 0.5
    Binary(WEFT_OP_SUB, Constant(offsets));     // fused:      -0.5, 1.5
    Binary(WEFT_OP_ADD, input_);                //              0.5, 3.5
    Binary(WEFT_OP_SUB, Constant(offsets));     //             -0.5, 4.5
    Binary(WEFT_OP_SQUARED_DIFFERENCE, last_);  // a table:   0, 0
    Binary(WEFT_OP_MAXIMUM, input_);            //              1, 2
    Conv({4, {2, 1, 1, 2}});                    //              3, 3
    Added(weft_add_pool(Node(WEFT_OP_AVERAGE_POOL, {last_}), 1, 1, kPlain, kPlain, Error()));
    Added(weft_add_concatenation(Node(WEFT_OP_CONCATENATION, {last_, input_}), 3, false, Error()));
    Added(weft_add_reduction(Node(WEFT_OP_MEAN, {last_}), 8, true, Error()));  // of 3, 3, 1, 2
    Added(weft_add_conversion(Node(WEFT_OP_QUANTISE, {last_}, WEFT_UINT8), Error()));  // 2
    Added(weft_add_conversion(Node(WEFT_OP_DEQUANTISE, {last_}, WEFT_FLOAT32), Error()));
    Must(weft_graph_add_output(&graph, last_, Error()));
    Added(weft_add_softmax(Node(WEFT_OP_SOFTMAX, {last_}), 1, Error()));
    Must(weft_fuse(&graph, Error()));
  }

 private:
  void Added(weft_status status) {
    Must(status);
    last_ = Last();
  }
  void Conv(weft_shape shape) {
    const weft_conv_spec spec = {Ones(shape), nullptr, false, kPlain, kPlain};
    weft_node *node = Node(WEFT_OP_CONV, {last_});
    Added(weft_add_conv(node, &spec, Error()));
  }
  void Binary(weft_op op, size_t other) {
    Added(weft_add_binary(Node(op, {last_, other}), Error()));
  }
  // Reshaping a constant folds it.
  size_t Constant(const float *values) {
    const size_t column = Tensor(WEFT_FLOAT32, {2, {2, 1}}, values);
    Must(weft_add_reshape(Node(WEFT_OP_RESHAPE, {column}), {1, {2}}, Error()));
    return Last();
  }

  size_t input_ = Tensor(WEFT_FLOAT32, {4, {1, 1, 1, 2}}), last_ = input_;
};

TEST(OutOfMemory, WhileBuildingFusingAndLowering) {
  const float output = FailEachAllocation([] {
    const FloatNetwork network;
    Graph graph;
    Must(weft_lower_shapes(&network.graph, &graph, Error()));
    const Image image = Compress(graph);
    const float input[] = {1, 2};
    const auto *bytes = reinterpret_cast<const uint8_t *>(input);
    float value = 0;
    std::memcpy(
        &value,
        Infer(graph, GoldenEngine(graph, image).get(), {bytes, bytes + sizeof input}).data(),
        sizeof value);
    return value;
  });
  EXPECT_EQ(output, 2);
}

}  // namespace
}  // namespace weft_test
