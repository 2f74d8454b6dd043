// The operators that move elements. The input is 0, 1, 2, ..., so an output names its source.
#include <numeric>

#include "models/models.h"

namespace weft_test {
namespace {

TfliteTensor Plain(const Ints &shape = {}) { return Int8(1, -1, shape); }

void ExpectMoved(TfliteBuilder &model, const std::string &shape, const Reals &elements) {
  const Ints &dims = model.tensors[0].shape;
  Ints input(std::accumulate(dims.begin(), dims.end(), 1, std::multiplies<>()));
  std::iota(input.begin(), input.end(), 0);
  ExpectOutput(model, input, shape, elements);
}

TEST(Reshape, TakesItsShapeFromAnInputTheOptionOrTheOutput) {
  for (int source = 0; source < 3; source++) {
    TfliteBuilder model(Plain({2, 3}));
    const Ints option = source == 2 ? Ints{} : source == 1 ? Ints{3, -1} : Ints{6};
    model.Operator(Op::RESHAPE, {0, source == 0 ? model.Integers({-1, 2}) : -1},
                   Plain(source == 2 ? Ints{3, 2} : Ints{1}),
                   fb::CreateReshapeOptionsDirect(model.file, &option));
    ExpectMoved(model, "3x2", {0, 1, 2, 3, 4, 5});
  }
}

TEST(Reshape, SqueezesAndExpands) {
  for (const auto &[axes, shape] : {std::pair{Ints{}, "2x1"}, {Ints{-1}, "1x2x1"}}) {
    TfliteBuilder model(Plain({1, 2, 1}));
    const int32_t x = model.Operator(Op::SQUEEZE, {0}, Plain(),
                                     fb::CreateSqueezeOptionsDirect(model.file, &axes));
    model.Operator(Op::EXPAND_DIMS, {x, model.Integers({-1})}, Plain());
    ExpectMoved(model, shape, {0, 1});
  }
}

TEST(Reshape, ArithmeticOnShapesAddsNoLayer) {
  TfliteBuilder model(Plain({2, 3, 4}));
  const TfliteTensor integers = {Type::INT32};
  const int32_t shape = model.Operator(Op::SHAPE, {0}, integers);
  const int32_t one = model.Integers({1});
  const int32_t three =
      model.Operator(Op::STRIDED_SLICE, {shape, one, model.Integers({2}), one}, integers,
                     fb::CreateStridedSliceOptions(model.file, 0, 0, 0, 0, 1));
  const int32_t ends = model.Operator(Op::GATHER, {shape, model.Integers({0, 2})}, integers);
  const int32_t eight = model.Operator(Op::REDUCE_PROD, {ends, model.Integers({0})}, integers);
  const int32_t both = model.Operator(Op::PACK, {eight, three}, integers);
  const int32_t scaled = model.Operator(Op::MUL, {both, model.Integers({1, 3})}, integers);
  model.Operator(Op::RESHAPE,
                 {0, model.Operator(Op::SUB, {scaled, model.Integers({2, 5})}, integers)}, Plain());
  const Graph graph = ParseModel(model.Finish());
  ASSERT_EQ(graph.layer_count, 1);
  EXPECT_STREQ(weft_shape_format(&graph.tensors[graph.outputs[0]].shape).text, "6x4");
}

TEST(Pad, FillsWithTheZeroPointOrAGivenValue) {
  for (const double p : {-1, 9}) {
    TfliteBuilder model(Plain({2, 2}));
    const int32_t amounts =
        model.Tensor({Type::INT64, {2, 2}, {}, {}, BytesOf(std::vector<int64_t>{1, 0, 0, 2})});
    model.Operator(p < 0 ? Op::PAD : Op::PADV2,
                   {0, amounts, p < 0 ? -1 : model.Tensor(Int8(1, -1, {}, {9}))}, Plain());
    ExpectMoved(model, "3x4", {p, p, p, p, 0, 1, p, p, 2, 3, p, p});
  }
}

TEST(Transpose, PermutesAxes) {
  TfliteBuilder model(Plain({2, 2, 3}));
  model.Operator(Op::TRANSPOSE, {0, model.Integers({2, 0, 1})}, Plain());
  ExpectMoved(model, "3x2x2", {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11});
}

TEST(Transpose, MovesBlocksBetweenSpaceAndDepth) {
  TfliteBuilder deep(Plain({1, 2, 4, 1}));
  deep.Operator(Op::SPACE_TO_DEPTH, {0}, Plain(), fb::CreateSpaceToDepthOptions(deep.file, 2));
  ExpectMoved(deep, "1x1x2x4", {0, 1, 4, 5, 2, 3, 6, 7});
  TfliteBuilder wide(Plain({1, 1, 3, 4}));
  wide.Operator(Op::DEPTH_TO_SPACE, {0}, Plain(), fb::CreateDepthToSpaceOptions(wide.file, 2));
  ExpectMoved(wide, "1x2x6x1", {0, 1, 4, 5, 8, 9, 2, 3, 6, 7, 10, 11});
}

TEST(Transpose, MovesBlocksBetweenSpaceAndBatch) {
  TfliteBuilder padded(Plain({1, 2, 3, 1}));
  padded.Operator(Op::SPACE_TO_BATCH_ND,
                  {0, padded.Integers({2, 2}), padded.Integers({0, 0, 1, 0})}, Plain());
  ExpectMoved(padded, "4x1x2x1", {-1, 1, 0, 2, -1, 4, 3, 5});
  TfliteBuilder cropped(Plain({2, 3, 1}));
  cropped.Operator(Op::BATCH_TO_SPACE_ND, {0, cropped.Integers({2}), cropped.Integers({1, 2})},
                   Plain());
  ExpectMoved(cropped, "1x3x1", {3, 1, 4});
}

TEST(Slice, TakesTheRestForMinusOne) {
  TfliteBuilder model(Plain({3, 4}));
  model.Operator(Op::SLICE, {0, model.Integers({1, 1}), model.Integers({-1, 2})}, Plain());
  ExpectMoved(model, "2x2", {5, 6, 9, 10});
}

TEST(Slice, TileRepeatsAxesOfSizeOne) {
  TfliteBuilder model(Plain({1, 2, 1}));
  model.Operator(Op::TILE, {0, model.Integers({2, 1, 2})}, Plain());
  ExpectMoved(model, "2x2x2", {0, 0, 1, 1, 0, 0, 1, 1});
}

TEST(Slice, FollowsPythonSubscripts) {
  const struct {
    const char *subscript;
    Ints begins, ends, steps;
    Ints masks;  // begin, end, ellipsis, new axis, shrink, offset
    const char *shape;
    Reals elements;
  } cases[] = {
      {"-2:99, 1::2", {-2, 1}, {99, 0}, {1, 2}, {0, 2, 0, 0, 0, 0}, "2x2", {5, 7, 9, 11}},
      {"::-2", {0}, {0}, {-2}, {1, 1, 0, 0, 0, 0}, "2x4", {8, 9, 10, 11, 0, 1, 2, 3}},
      {"-1, 2:-9:-1", {-1, 2}, {0, -9}, {1, -1}, {0, 0, 0, 0, 1, 0}, "3", {10, 9, 8}},
      {"..., None, 3", {0, 0, 3}, {0, 0, 4}, {1, 1, 1}, {0, 0, 1, 2, 4, 0}, "3x1", {3, 7, 11}},
      {"2:2+1, 1:1+2", {2, 1}, {1, 2}, {1, 1}, {0, 0, 0, 0, 0, 1}, "1x2", {9, 10}}};
  for (const auto &c : cases) {
    SCOPED_TRACE(c.subscript);
    TfliteBuilder model(Plain({3, 4}));
    const Ints &m = c.masks;
    model.Operator(
        Op::STRIDED_SLICE,
        {0, model.Integers(c.begins), model.Integers(c.ends), model.Integers(c.steps)}, Plain(),
        fb::CreateStridedSliceOptions(model.file, m[0], m[1], m[2], m[3], m[4], m[5] != 0));
    ExpectMoved(model, c.shape, c.elements);
  }
}

// Gives the last operator a second output, and joins the two in reverse along the last axis.
void SwapPieces(TfliteBuilder &model, int32_t first) {
  const int32_t second = model.Tensor(Plain());
  model.operators.back().outputs.push_back(second);
  model.Operator(Op::CONCATENATION, {second, first}, Plain(),
                 fb::CreateConcatenationOptions(model.file, -1));
}

TEST(Split, CutsEqualPiecesGivenSizesOrAWholeAxis) {
  TfliteBuilder equal(Plain({2, 4}));
  SwapPieces(equal, equal.Operator(Op::SPLIT, {equal.Integers({1}), 0}, Plain()));
  ExpectMoved(equal, "2x4", {2, 3, 0, 1, 6, 7, 4, 5});
  TfliteBuilder sized(Plain({2, 4}));
  SwapPieces(sized, sized.Operator(Op::SPLIT_V, {0, sized.Integers({-1, 1}), sized.Integers({-1})},
                                   Plain()));
  ExpectMoved(sized, "2x4", {3, 0, 1, 2, 7, 4, 5, 6});
  TfliteBuilder whole(Plain({3, 2}));
  SwapPieces(whole,
             whole.Operator(Op::UNPACK, {0}, Plain(), fb::CreateUnpackOptions(whole.file, 1)));
  ExpectMoved(whole, "6", {1, 3, 5, 0, 2, 4});
}

TEST(Concatenation, RescalesAnInputOfAnotherScale) {
  TfliteBuilder model({Type::UINT8, {2, 1}, {1}, {0}});
  const int32_t other = model.Tensor({Type::UINT8, {2, 2}, {2}, {10}, {10, 13, 0, 200}});
  model.Operator(Op::CONCATENATION, {0, other}, {Type::UINT8, {}, {1}, {0}},
                 fb::CreateConcatenationOptions(model.file, 1));
  ExpectMoved(model, "2x3", {0, 0, 6, 1, 0, 255});
}

TEST(Concatenation, PackAddsAnAxis) {
  TfliteBuilder model(Plain({3}));
  model.Operator(Op::PACK, {0, 0}, Plain(), fb::CreatePackOptions(model.file, -1));
  ExpectMoved(model, "3x2", {0, 0, 1, 1, 2, 2});
}

}  // namespace
}  // namespace weft_test
