#include "sources/onnx_writer.h"

namespace weft_test::wire {
namespace {

using ::testing::HasSubstr;

// (value - zero point) * scale, where each element has those of index `at`.
template <typename At>
Tensor Real(Tensor levels, const Tensor &scales, const Tensor &zero_points, At at) {
  for (size_t i = 0; i < levels.values.size(); i++) {
    levels.values[i] = (levels.values[i] - zero_points.values[at(i)]) * scales.values[at(i)];
  }
  return levels;
}

std::string Layer(const std::string &op, const std::string &name, const Tensor &weights,
                  const std::string &attributes = "") {
  return Initialiser(name, kInt8, weights) + Node(op, {"x", name}, name + "_out", attributes);
}

TEST(OnnxWeights, EveryLayerIsInStreamOrder) {
  const Tensor conv = Random({6, 4, 2, 3}), line = Random({5, 2, 3}), single = Random({6, 1, 2, 3});
  const Tensor volume = Random({2, 3, 2, 4, 5}), matrix = Random({7, 9}), stack = Random({2, 8, 3});
  const Model model = Loaded(File(
      Layer("Conv", "grouped", conv, Int("group", 2)) + Layer("Conv", "line", line) +
      Layer("Conv", "volume", volume) + Layer("Conv", "grey", single) +
      Layer("Conv", "depthwise", single, Int("group", 3)) + Layer("ConvTranspose", "up", conv) +
      Layer("ConvTranspose", "up2", conv, Int("group", 2)) +
      Layer("ConvTranspose", "up6", conv, Int("group", 6)) + Layer("MatMul", "io", matrix) +
      Layer("Gemm", "oi", matrix, Int("transB", 1)) + Layer("Gemm", "gemm", matrix) +
      Layer("LSTM", "gates", stack) + Layer("MatMul", "heads", stack) +
      Initialiser("left", kInt8, matrix) + Node("MatMul", {"left", "x"}, "y")));
  model.Expect("grouped", WEFT_ROLE_CONV, conv.Permuted({0, 2, 3, 1}));
  model.Expect("line", WEFT_ROLE_CONV, line.Permuted({0, 2, 1}).Reshaped({5, 1, 3, 2}));
  model.Expect("volume", WEFT_ROLE_CONV, volume.Permuted({0, 2, 3, 4, 1}));
  model.Expect("grey", WEFT_ROLE_CONV, single.Permuted({0, 2, 3, 1}));
  model.Expect("depthwise", WEFT_ROLE_DEPTHWISE, single.Permuted({1, 2, 3, 0}));
  model.Expect("up", WEFT_ROLE_CONV, conv.Permuted({1, 2, 3, 0}));
  model.Expect("up2", WEFT_ROLE_CONV,
               conv.Reshaped({2, 3, 4, 2, 3}).Permuted({0, 2, 3, 4, 1}).Reshaped({8, 2, 3, 3}));
  model.Expect("up6", WEFT_ROLE_DEPTHWISE, conv.Permuted({2, 3, 0, 1}).Reshaped({1, 2, 3, 24}));
  model.Expect("io", WEFT_ROLE_MATRIX, matrix.Permuted({1, 0}));
  model.Expect("gemm", WEFT_ROLE_MATRIX, matrix.Permuted({1, 0}));
  model.Expect("oi", WEFT_ROLE_MATRIX, matrix);
  model.Expect("left", WEFT_ROLE_MATRIX, matrix);
  model.Expect("gates", WEFT_ROLE_MATRIX, stack.Reshaped({16, 3}));
  model.Expect("heads", WEFT_ROLE_MATRIX, stack.Permuted({0, 2, 1}).Reshaped({6, 8}));
}

TEST(OnnxWeights, QdqAndQOperatorKeepTheirIntegers) {
  const Tensor w = Random({5, 3}, 0, 255), scales = Random({3}, 1, 9),
               zeros = Random({3}, 0, 255, 2);
  const Tensor real = Real(w, scales, zeros, [](size_t i) { return i % 3; });
  const std::string constants = Initialiser("s", kFloat, scales) + Initialiser("z", kUint8, zeros);
  const std::string integers = constants + Initialiser("w", kUint8, w);
  const std::string dequantised =
      Node("DequantizeLinear", {"q", "s", "z"}, "d") + Node("MatMul", {"x", "d"}, "y");
  const std::vector<std::string> graphs = {
      integers + Node("Identity", {"w"}, "q") + dequantised,
      constants + Initialiser("w", kFloat, real) + Node("QuantizeLinear", {"w", "s", "z"}, "q") +
          dequantised,
      integers + Node("QLinearMatMul", {"x", "a", "b", "w", "s", "z"}, "y"),
      integers + Node("QGemm", {"x", "a", "b", "w", "s", "z"}, "y"),
      integers + Node("MatMulInteger", {"x", "w", "a", "z"}, "sums") + Node("Cast", {"sums"}, "f") +
          Node("Mul", {"b", "s"}, "both") + Node("Mul", {"f", "both"}, "y"),
  };
  for (const std::string &graph : graphs) {
    const Model model = Loaded(File(graph), {2, WEFT_PER_TENSOR, 0});
    model.Expect("w", WEFT_ROLE_MATRIX, real.Permuted({1, 0}));
    EXPECT_FALSE(model.source.tensors[0].quantised_here);
    EXPECT_EQ(model["w"].type, WEFT_UINT8);
    EXPECT_EQ(weft_weights_scale_bytes(&model["w"]), 15);
    EXPECT_THAT(model.left_out, ::testing::IsEmpty());
  }
}

TEST(OnnxWeights, ADepthwiseLayersScalesFollowItsColumns) {
  const Tensor w = Random({4, 1, 3, 3}), scales = Random({4}, 1, 9), zeros = Random({4}, -3, 3);
  Loaded(File(Initialiser("w", kInt8, w) + Initialiser("s", kFloat, scales) +
              Initialiser("z", kInt8, zeros) +
              Node("QLinearConv", {"x", "a", "b", "w", "s", "z"}, "y", Int("group", 4))))
      .Expect("w", WEFT_ROLE_DEPTHWISE,
              Real(w, scales, zeros, [](size_t i) { return i / 9; }).Permuted({1, 2, 3, 0}));
}

TEST(OnnxWeights, AQuantisedTableTakesTheScaleThatFollowsItsGather) {
  const Tensor w = Random({5, 3}, 0, 255), scale = {{}, {2}}, zero = {{}, {130}};
  for (const std::string &next : {Node("DequantizeLinear", {"rows", "s", "z"}, "y"),
                                  Node("QLinearAdd", {"x", "a", "b", "rows", "s", "z"}, "y")}) {
    Loaded(File(Initialiser("w", kUint8, w) + Initialiser("s", kFloat, scale) +
                Initialiser("z", kUint8, zero) + Node("Gather", {"w", "i"}, "rows") + next))
        .Expect("w", WEFT_ROLE_EMBEDDING, Real(w, scale, zero, [](size_t) { return 0; }));
  }
}

std::string BlockedInt4(const Tensor &w, const Tensor &scales, const Tensor &zeros) {
  return Initialiser("w", kInt4, w) + Initialiser("s", kFloat, scales) +
         Initialiser("z", kInt4, zeros) +
         Node("DequantizeLinear", {"w", "s", "z"}, "d", Int("axis", 0) + Int("block_size", 4)) +
         Node("MatMul", {"x", "d"}, "y");
}

TEST(OnnxWeights, Int4HasScalesPerBlock) {
  const Tensor w = Random({9, 3}, -8, 7), scales = Random({3, 3}, -9, 9),
               zeros = Random({3, 3}, -8, 7, 2);
  const Model model = Loaded(File(BlockedInt4(w, scales, zeros)));
  model.Expect("w", WEFT_ROLE_MATRIX, Real(w, scales, zeros, [](size_t i) {
                                        return i / 12 * 3 + i % 3;
                                      }).Permuted({1, 0}));
  EXPECT_STREQ(model.source.tensors[0].stored_type, "int4");
  EXPECT_EQ(weft_weights_raw_bytes(&model["w"]), 14);
  EXPECT_EQ(weft_weights_scale_bytes(&model["w"]), 9 * 2 + 5);
}

// Each row's first `length` elements.
Tensor Cropped(const Tensor &matrix, int length) {
  Tensor out{{matrix.dims[0], length}, {}};
  for (int row = 0; row < matrix.dims[0]; row++) {
    const auto first = matrix.values.begin() + row * matrix.dims[1];
    out.values.insert(out.values.end(), first, first + length);
  }
  return out;
}

// 5 filters of 40 weights in 3 blocks of 16, with `bits` each.
std::pair<std::string, Tensor> NBits(int bits, bool offset) {
  const int top = (1 << bits) - 1, pitch = bits == 8 ? 3 : 4;
  const Tensor w = Random({5, 48}, 0, top), scales = Random({15}, -9, 9);
  const Tensor zeros = Random({5, pitch}, offset ? 0 : top / 2 + 1, offset ? top : top / 2 + 1, 3);
  const std::string graph =
      Field(5, TensorProto("packed", kUint8, {5, 3, 2 * bits}, Field(9, w.Packed(bits)))) +
      Field(5, TensorProto("zeros", kUint8, {5 * pitch * bits / 8}, Field(9, zeros.Packed(bits)))) +
      Initialiser("scales", kFloat, scales) +
      Node("MatMulNBits", {"x", "packed", "scales", offset ? "zeros" : ""}, "product",
           Int("K", 40) + Int("N", 5) + Int("bits", bits) + Int("block_size", 16));
  return {graph, Cropped(Real(w, scales, Cropped(zeros, 3), [](size_t i) { return i / 16; }), 40)};
}

TEST(OnnxWeights, MatMulNBitsIsUnpacked) {
  for (const int bits : {2, 4, 8}) {
    for (const bool offset : {false, true}) {
      const auto [graph, real] = NBits(bits, offset);
      const Model model = Loaded(File(graph));
      model.Expect("packed", WEFT_ROLE_MATRIX, real);
      EXPECT_EQ(model["packed"].bits, bits);
      EXPECT_EQ(model["packed"].block_zero_points != nullptr, offset);
    }
  }
}

std::string Detours(const Tensor &w) {
  Tensor mask = Random({6, 2, 2}, 0, 1);
  return Node("Constant", {}, "c",
              Attribute("value",
                        Field(5, TensorProto("", kFloat, w.dims, Field(4, w.As<float>()))))) +
         Initialiser("mask", kUint8, mask) + Node("Cast", {"mask"}, "m", Int("to", kFloat)) +
         Node("Mul", {"m", "c"}, "pruned") + Initialiser("shape", kInt64, {{2}, {0, -1}}) +
         Node("Reshape", {"pruned", "shape"}, "flat") + Node("Transpose", {"flat"}, "turned") +
         Initialiser("axes", kInt64, {{2}, {-1, 2}}) +
         Node("Unsqueeze", {"turned", "axes"}, "kernel") +
         Node("If", {"b"}, "result",
              Attribute("then_branch", Field(6, Node("Conv", {"x", "kernel"}, "inner"))));
}

TEST(OnnxWeights, AreFoundBehindOtherNodesAndInSubgraphs) {
  Tensor w = Random({6, 2, 2}), pruned = w;
  const Tensor mask = Random({6, 2, 2}, 0, 1);
  const size_t kept = std::find(mask.values.begin(), mask.values.end(), 1) - mask.values.begin();
  w.values[kept] = 127;
  std::transform(w.values.begin(), w.values.end(), mask.values.begin(), pruned.values.begin(),
                 std::multiplies<>());
  Loaded(File(Detours(w)))
      .Expect("c", WEFT_ROLE_CONV, pruned.Reshaped({6, 4}).Permuted({1, 0}).Reshaped({4, 1, 1, 6}));
}

TEST(OnnxWeights, ScalesFollowAReshapeOrStopIt) {
  const Tensor w = Random({4, 6}), scales = Random({4}, 1, 9);
  const std::string start = Initialiser("w", kInt8, w) + Initialiser("s", kFloat, scales) +
                            Node("DequantizeLinear", {"w", "s"}, "d", Int("axis", 0)) +
                            Node("Reshape", {"d", "to"}, "r") + Node("RNN", {"x", "r"}, "y");
  Loaded(File(start + Initialiser("to", kInt64, {{3}, {2, 2, 6}})))
      .Expect("w", WEFT_ROLE_MATRIX,
              Real(w, Random({4}, 1, 9), {{}, Floats(4)}, [](size_t i) { return i / 6; }));
  ExpectFileRefused(File(start + Initialiser("to", kInt64, {{2}, {3, 8}})), "rearranged");
}

TEST(OnnxWeights, TiedOnesCountOnceButEqualLayersTwice) {
  const Tensor table = Random({9, 4}), layer = Random({4, 4});
  const Model model = Loaded(
      File(Layer("MatMul", "copy", table.Permuted({1, 0})) + Initialiser("table", kInt8, table) +
           Node("Gather", {"table", "i"}, "e") + Node("Transpose", {"table"}, "t") +
           Node("MatMul", {"x", "t"}, "head") + Layer("MatMul", "a", layer) +
           Node("MatMul", {"x", "a"}, "again") + Layer("MatMul", "b", layer)));
  EXPECT_EQ(model.source.tensor_count, 3);
  model.Expect("table", WEFT_ROLE_EMBEDDING, table);
  EXPECT_THAT(model.left_out, ::testing::ElementsAre(std::pair{"copy", "tied to table"}));
}

TEST(OnnxWeights, WhatIsLeftOutSaysWhy) {
  const Tensor w = Random({4, 6});
  Model model = Loaded(File(Layer("MatMul", "w", w) + Layer("Mystery", "odd", w) +
                            Layer("Add", "bias", Random({6})) + Initialiser("tiny", kFloat8, w) +
                            Node("MatMul", {"x", "tiny"}, "y1") + Initialiser("across", kInt8, w) +
                            Initialiser("s", kFloat, Random({4})) +
                            Node("DequantizeLinear", {"across", "s"}, "d", Int("axis", 0)) +
                            Node("MatMul", {"x", "d"}, "y2") + Layer("Conv", "flat", w)));
  EXPECT_EQ(model.source.tensor_count, 1);
  EXPECT_THAT(model.left_out["odd"], HasSubstr("Mystery"));
  EXPECT_THAT(model.left_out["bias"], HasSubstr("bias"));
  EXPECT_THAT(model.left_out["tiny"], HasSubstr("float8"));
  EXPECT_THAT(model.left_out["across"], HasSubstr("scales"));
  EXPECT_THAT(model.left_out["flat"], HasSubstr("shape"));
}

TEST(OnnxWeights, ExternalDataStaysInTheFolder) {
  const ScratchFolder folder;
  const Tensor w = Random({4, 6});
  std::filesystem::create_directory(folder / "m");
  const auto naming = [&](const std::string &location) {
    const std::string storage = Field(13, Field(1, "location") + Field(2, location)) +
                                Field(13, Field(1, "offset") + Field(2, "3")) + Field(14, 1);
    return Save(folder / "m/model.onnx", File(Field(5, TensorProto("w", kInt8, w.dims, storage)) +
                                              Node("MatMul", {"w", "x"}, "y")));
  };
  Save(folder / "m/data", "abc" + w.As<int8_t>());
  Save(folder / "outside", "abc" + w.As<int8_t>());
  Save(folder / "m/pointer",
       "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 27\n");
  ExpectPathRefused(naming("../outside"), "outside the model's folder");
  ExpectPathRefused(naming(folder / "outside"), "outside the model's folder");
  ExpectPathRefused(naming("pointer"), "git lfs pull");
  Model model;
  Must(model.Load(naming("data")));
  model.Expect("w", WEFT_ROLE_MATRIX, w);
  EXPECT_FAILS(weft_source_refuse_overwrite(&model.source, (folder / "m/data").c_str(), Error()),
               WEFT_ERR_ARGUMENT, "overwrite");
}

TEST(OnnxWeights, SurviveDamage) {
  ExpectSurvivesDamage(File(Detours(Random({6, 2, 2})) + NBits(4, true).first +
                            BlockedInt4(Random({9, 3}), Random({3, 3}), Random({3, 3})) +
                            Layer("ConvTranspose", "up", Random({4, 2, 2}), Int("group", 2))),
                       4000);
}

}  // namespace
}  // namespace weft_test::wire
