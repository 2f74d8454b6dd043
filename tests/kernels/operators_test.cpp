// The host's layers without weights against the golden model, and whole networks against TFLite.
#include <set>

#include "kernels/tiers.h"
#include "weft/layers.h"
#ifdef WEFT_READS_MODELS
#include "support/reference.h"
#endif

namespace weft_test {
namespace {

TEST_ON_EVERY_TIER(HostOperators);

// A graph of one operator on tensors of one random 8-bit type.
class OneLayer {
 public:
  OneLayer(weft_op op, weft_random *random)
      : random_(random), type_(weft_random_percent(random, 50) ? WEFT_INT8 : WEFT_UINT8) {
    node.graph = &graph;
    node.op = op;
    node.inputs = inputs_;
    node.output = RandomTensor({});
    node.rounding = static_cast<weft_rounding>(weft_random_range(random, 0, 2));
    node.clamp = weft_random_percent(random, 30) ? &relu6_ : nullptr;
  }

  // Scales that are powers of two make ties common.
  weft_tensor RandomTensor(const weft_shape &shape) {
    const float scale = weft_random_percent(random_, 25)
                            ? std::ldexp(1.0F, weft_random_range(random_, -6, -2))
                            : static_cast<float>(weft_random_range(random_, 500, 30000)) * 1e-5F;
    return {name_, type_, shape, scale, weft_random_range(random_, 0, 255) + Lowest()};
  }

  void AddInput(const weft_tensor &tensor) {
    Must(weft_graph_add_tensor(&graph, &tensor, Error()));
    Must(weft_graph_add_input(&graph, node.input_count++, Error()));
  }

  void AddConstant(const weft_tensor &tensor) {
    Must(weft_graph_add_tensor(&graph, &tensor, Error()));
    node.input_count++;
  }

  int32_t Lowest() const { return type_ == WEFT_INT8 ? -128 : 0; }

  Graph graph;
  weft_node node = {};

 private:
  weft_random *random_;
  weft_dtype type_;
  char name_[2] = "t";
  size_t inputs_[3] = {0, 1, 2};
  weft_clamp relu6_ = {0, 6};
};

weft_shape RandomImage(weft_random *random) {
  return {4,
          {weft_random_range(random, 1, 2), weft_random_range(random, 1, 7),
           weft_random_range(random, 1, 7),
           weft_random_range(random, 1, weft_random_percent(random, 50) ? 9 : 140)}};
}

TEST_P(HostOperators, AddSubtractAndMultiply) {
  ForSeeds(400, [](weft_random *random) {
    const weft_op ops[] = {WEFT_OP_ADD, WEFT_OP_ADD, WEFT_OP_SUB, WEFT_OP_MUL};
    OneLayer one(ops[weft_random_range(random, 0, 3)], random);
    // The long ones meet most pairs of inputs, and so the few that lie next to a tie.
    const weft_shape whole =
        weft_random_percent(random, 15) ? weft_shape{2, {41, 2501}} : RandomImage(random);
    const int32_t broadcast_percent = weft_random_percent(random, 50) ? 40 : 0;
    for (int input = 0; input < 2; input++) {
      weft_shape shape = whole;
      for (int32_t axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = weft_random_percent(random, broadcast_percent) ? 1 : shape.dims[axis];
      }
      one.AddInput(one.RandomTensor(weft_random_percent(random, 5) ? weft_shape{} : shape));
    }
    Must(weft_add_binary(&one.node, Error()));
    ExpectGoldenOutput(one.graph, random, weft_random_range(random, 1, 3));
  });
}

TEST_P(HostOperators, Pools) {
  ForSeeds(300, [](weft_random *random) {
    const weft_op ops[] = {WEFT_OP_AVERAGE_POOL, WEFT_OP_MAX_POOL, WEFT_OP_MEAN_POOL};
    OneLayer one(ops[weft_random_range(random, 0, 2)], random);
    const bool rescales = one.node.op == WEFT_OP_MEAN_POOL && weft_random_percent(random, 70);
    weft_tensor input = rescales ? one.RandomTensor({}) : one.node.output;
    input.shape = RandomImage(random);
    one.AddInput(input);
    const bool same = weft_random_percent(random, 50);
    const weft_window y = {weft_random_range(random, 1, 3), 1, same},
                      x = {weft_random_range(random, 1, 3), 1, same};
    const int32_t height = weft_random_range(random, 1, input.shape.dims[1]);
    Must(weft_add_pool(&one.node, height, weft_random_range(random, 1, input.shape.dims[2]), y, x,
                       Error()));
    ExpectGoldenOutput(one.graph, random);
  });
}

TEST_P(HostOperators, MeansAndSumsOverAnyAxes) {
  ForSeeds(300, [](weft_random *random) {
    OneLayer one(weft_random_percent(random, 60) ? WEFT_OP_MEAN : WEFT_OP_SUM, random);
    one.AddInput(one.RandomTensor(RandomImage(random)));
    Must(weft_add_reduction(&one.node, weft_random_range(random, 1, 15), false, Error()));
    ExpectGoldenOutput(one.graph, random);
  });
}

TEST_P(HostOperators, Tables) {
  ForSeeds(50, [](weft_random *random) {
    OneLayer one(WEFT_OP_REQUANTISE, random);
    one.AddInput(one.RandomTensor(RandomImage(random)));
    Must(weft_add_table(&one.node, 0, Error()));
    weft_random_fill(random, one.graph.layers[0].table.values, 256);
    ExpectGoldenOutput(one.graph, random);
  });
}

TEST_P(HostOperators, Softmax) {
  ForSeeds(200, [](weft_random *random) {
    OneLayer one(WEFT_OP_SOFTMAX, random);
    const bool saturates = weft_random_percent(random, 5);
    one.AddInput(one.RandomTensor(saturates ? weft_shape{1, {30000}} : RandomImage(random)));
    one.node.output.scale = 1.0F / 256;
    one.node.output.zero_point = one.Lowest();
    Must(weft_add_softmax(&one.node, saturates ? 0.01F : 1, Error()));
    ExpectGoldenOutput(one.graph, random);
  });
}

// Sums of random earlier tensors, so that lifetimes overlap in every way.
TEST(HostTensors, SharedBuffersGiveTheSameOutputsInLessMemory) {
  ForSeeds(40, [](weft_random *random) {
    OneLayer one(WEFT_OP_ADD, random);
    for (const int32_t rows : {1, 3, 3}) {
      one.AddInput(one.RandomTensor({2, {rows, 50}}));
    }
    one.node.input_count = 2;
    for (int32_t last = 2; last < 42; last++) {
      const size_t inputs[] = {
          static_cast<size_t>(weft_random_range(random, std::max(0, last - 4), last)),
          static_cast<size_t>(weft_random_range(random, 0, last))};
      one.node.inputs = inputs;
      one.node.output = one.RandomTensor({});
      Must(weft_add_binary(&one.node, Error()));
      if (weft_random_percent(random, 15) || last == 41) {
        Must(weft_graph_add_output(&one.graph, last + 1, Error()));
      }
    }
    const weft_graph &graph = one.graph;
    const Image image = Compress(graph);
    void **separate = nullptr, **shared = nullptr;
    Must(weft_tensors_create(&graph, &separate, Error()));
    Must(weft_host_tensors_create(&graph, &shared, Error()));
    const auto bytes = [&](void **tensors, size_t i) {
      const auto *first = static_cast<const uint8_t *>(tensors[i]);
      return Bytes(first, first + weft_tensor_bytes(&graph.tensors[i]));
    };
    for (size_t i = 0; i < 3; i++) {
      weft_random_fill(random, separate[i], bytes(separate, i).size());
      std::memcpy(shared[i], separate[i], bytes(separate, i).size());
    }
    Must(weft_walk(&graph, GoldenEngine(graph, image).get(), separate, Error()));
    Must(weft_walk(&graph, HostEngine(graph, image).get(), shared, Error()));
    for (size_t i = 0; i < 3 + graph.output_count; i++) {
      const size_t tensor = i < 3 ? i : graph.outputs[i - 3];
      EXPECT_EQ(bytes(shared, tensor), bytes(separate, tensor)) << tensor;
    }
    EXPECT_LT(std::set<void *>(shared, shared + graph.tensor_count).size(), graph.tensor_count);
    weft_tensors_free(separate);
    weft_tensors_free(shared);
  });
}

TEST_P(HostOperators, QuantisesOnSeveralThreadsAndPerAxis) {
  weft_random random = {1};
  for (const bool per_axis : {false, true}) {
    OneLayer one(WEFT_OP_QUANTISE, &random);
    weft_tensor input = one.RandomTensor({2, {20001, 3}});
    input.type = WEFT_FLOAT32;
    one.AddInput(input);
    float scales[] = {0.5F, 1, 2};
    int32_t zero_points[] = {1, 20, 100};
    if (per_axis) {
      one.AddConstant({input.name, WEFT_FLOAT32, {1, {3}}, 0, 0, scales});
      one.AddConstant({input.name, WEFT_INT32, {1, {3}}, 0, 0, zero_points});
    }
    Must(per_axis ? weft_add_axis_conversion(&one.node, 1, Error())
                  : weft_add_conversion(&one.node, Error()));
    ExpectGoldenOutput(one.graph, &random, 3);
  }
}

TEST_P(HostOperators, QuantisesAnyFloat) {
  ForSeeds(60, [](weft_random *random) {
    OneLayer one(WEFT_OP_QUANTISE, random);
    weft_tensor input = one.RandomTensor(RandomImage(random));
    input.type = WEFT_FLOAT32;
    one.AddInput(input);
    Must(weft_add_conversion(&one.node, Error()));
    Must(weft_graph_add_output(&one.graph, 1, Error()));
    ExpectGoldenOutput(one.graph, random);  // any bits: NaN, huge and tiny

    std::vector<float> ties(weft_shape_elements(&input.shape));
    for (float &tie : ties) {
      tie = static_cast<float>(weft_random_range(random, -600, 600)) / 2 * one.node.output.scale;
    }
    const auto *first = reinterpret_cast<const uint8_t *>(ties.data());
    const Bytes bytes(first, first + sizeof(float) * ties.size());
    const Image image = Compress(one.graph);
    EXPECT_EQ(Infer(one.graph, HostEngine(one.graph, image).get(), bytes),
              Infer(one.graph, GoldenEngine(one.graph, image).get(), bytes));
  });
}

#ifdef WEFT_READS_MODELS
TEST_P(HostOperators, PublicModelsGiveTheRecordedResults) {
  SKIP_WITHOUT_SHARED();
  for (const std::string &model : ReferenceModels()) {
    ReferenceCheck check(model, HostEngine);
    check.ExpectRecordedRows();
    check.ExpectTestSet(100);
  }
}
#endif

}  // namespace
}  // namespace weft_test
