// What weft/layers.h refuses, whichever reader calls it.
#include <cmath>

#include "core/builder.h"

namespace weft_test {
namespace {

class AddingLayers : public ::testing::Test, protected Builder {
 protected:
  void TearDown() override { EXPECT_EQ(graph.layer_count, 0U) << "a refused layer was added"; }

  weft_status Conv(weft_op op, size_t input, weft_conv_spec spec) {
    return weft_add_conv(Node(op, {input}), &spec, Error());
  }
  weft_status Pool(size_t input, int32_t size, weft_window y, weft_window x) {
    return weft_add_pool(Node(WEFT_OP_MAX_POOL, {input}), size, size, y, x, Error());
  }

  size_t image_ = Tensor(WEFT_INT8, {4, {1, 4, 4, 2}});
  size_t words_ = Tensor(WEFT_INT32, {4, {1, 4, 4, 2}});
  size_t row_ = Tensor(WEFT_INT8, {1, {8}});
  size_t scalar_ = Tensor(WEFT_INT8, {});
};

TEST_F(AddingLayers, RefusesTheWrongNumberOfInputs) {
  const weft_node *two = Node(WEFT_OP_RELU, {image_, image_});
  const weft_conv_spec spec = {};
  const char *one = "2 inputs where 1 belong";
  EXPECT_FAILS(weft_add_conv(two, &spec, Error()), WEFT_ERR_FORMAT, one);
  EXPECT_FAILS(weft_add_table(two, 0, Error()), WEFT_ERR_FORMAT, one);
  EXPECT_FAILS(weft_add_reduction(two, 1, false, Error()), WEFT_ERR_FORMAT, one);
  EXPECT_FAILS(weft_add_conversion(two, Error()), WEFT_ERR_FORMAT, one);
  EXPECT_FAILS(weft_add_axis_conversion(two, 1, Error()), WEFT_ERR_FORMAT, "2 inputs where 3");
  EXPECT_FAILS(
      weft_add_concatenation(Node(WEFT_OP_CONCATENATION, {}, WEFT_INT8), 0, false, Error()),
      WEFT_ERR_FORMAT, "0 inputs where 1");
}

TEST_F(AddingLayers, RefusesArithmeticOnOtherTypes) {
  const char *cause = "is int32; this operator runs on int8 and uint8";
  EXPECT_FAILS(weft_add_binary(Node(WEFT_OP_MAXIMUM, {words_, words_}), Error()),
               WEFT_ERR_UNSUPPORTED, cause);
  EXPECT_FAILS(weft_add_reduction(Node(WEFT_OP_REDUCE_MAX, {words_}), 1, false, Error()),
               WEFT_ERR_UNSUPPORTED, cause);
  EXPECT_FAILS(weft_add_resize(Node(WEFT_OP_RESIZE_NEAREST, {words_}), 2, 2, {}, Error()),
               WEFT_ERR_UNSUPPORTED, cause);
  EXPECT_FAILS(Pool(words_, 2, kPlain, kPlain), WEFT_ERR_UNSUPPORTED, cause);
  weft_pad pad = {};
  pad.value = 1;
  EXPECT_FAILS(weft_add_pad(Node(WEFT_OP_PAD, {words_}), &pad, pad.before, Error()),
               WEFT_ERR_UNSUPPORTED, cause);
  EXPECT_FAILS(weft_add_reduction(Node(WEFT_OP_REDUCE_MIN, {row_}, WEFT_UINT8), 1, false, Error()),
               WEFT_ERR_UNSUPPORTED, "is int8 but the output is uint8");
}

TEST_F(AddingLayers, RefusesScalesAndParametersThatGiveNoMultiplier) {
  const weft_clamp relu = {0, INFINITY};
  for (const float scale : {0.0F, 0x1p31F}) {
    weft_node *maximum = Node(WEFT_OP_MAXIMUM, {row_, row_});
    maximum->output.scale = scale;
    maximum->clamp = &relu;
    EXPECT_FAILS(weft_add_binary(maximum, Error()), WEFT_ERR_FORMAT, "no usable scale");
    weft_node *pool = Node(WEFT_OP_MAX_POOL, {image_});
    pool->output.scale = scale;
    pool->clamp = &relu;
    EXPECT_FAILS(weft_add_pool(pool, 1, 1, kPlain, kPlain, Error()), WEFT_ERR_FORMAT, "no usable");
  }
  EXPECT_FAILS(weft_add_table(Node(WEFT_OP_LEAKY_RELU, {row_}), NAN, Error()), WEFT_ERR_FORMAT,
               "invalid slope");
  weft_node *swish = Node(WEFT_OP_HARD_SWISH, {row_});
  swish->output.scale = 1.0F / 128;
  EXPECT_FAILS(weft_add_table(swish, 0, Error()), WEFT_ERR_UNSUPPORTED, "128 times");
  for (const auto &[input, beta] : {std::pair{scalar_, 1.0F}, {row_, INFINITY}, {row_, -1.0F}}) {
    EXPECT_FAILS(weft_add_softmax(Node(WEFT_OP_SOFTMAX, {input}), beta, Error()), WEFT_ERR_FORMAT,
                 "invalid softmax");
  }
  const weft_conv_spec spec = {Ones({2, {1, 8}})};
  for (const float scale : {-1.0F, 0x1p30F}) {
    graph.weights[0].scales[0] = scale;
    weft_node *node = Node(WEFT_OP_FULLY_CONNECTED, {row_});
    node->rounding = WEFT_ROUND_EVEN;
    EXPECT_FAILS(weft_add_conv(node, &spec, Error()), WEFT_ERR_FORMAT, "give a multiplier of");
  }
}

TEST_F(AddingLayers, RefusesWindowsThatCannotSlide) {
  EXPECT_FAILS(Pool(image_, 0, kPlain, kPlain), WEFT_ERR_FORMAT, "invalid window: kernel 0");
  for (const weft_window window :
       {weft_window{0, 1}, {1, 0}, {1, 1, false, -1, 0}, {1, 1, false, 0, -1}}) {
    EXPECT_FAILS(Pool(image_, 1, window, kPlain), WEFT_ERR_FORMAT, "invalid window");
  }
  EXPECT_FAILS(Pool(image_, 1, kPlain, {1, 1, false, 0, WEFT_MAX_WINDOW + 1}), WEFT_ERR_LIMIT,
               "past the limit of 65535");
  EXPECT_FAILS(Pool(image_, 5, kPlain, kPlain), WEFT_ERR_FORMAT,
               "a window of 5 does not fit an input of 4");
  for (const weft_window window : {weft_window{1, 2}, {1, 1, false, 2, 0}, {1, 1, false, 0, 2}}) {
    EXPECT_FAILS(Pool(image_, 2, window, kPlain), WEFT_ERR_UNSUPPORTED, "dilated or all padding");
    EXPECT_FAILS(Pool(image_, 2, kPlain, window), WEFT_ERR_UNSUPPORTED, "dilated or all padding");
  }
}

TEST_F(AddingLayers, RefusesSumsAndPaddingPastTheLimits) {
  const weft_window same = {1, 1, true};
  EXPECT_FAILS(Pool(image_, 2897, same, same), WEFT_ERR_LIMIT, "a window of 2897x2897");
  EXPECT_FAILS(Pool(Tensor(WEFT_INT8, {4, {1, 4, 4, 1024}}), 2048, same, same), WEFT_ERR_LIMIT,
               "1x2051x2051x1024 is past the limit");
  const size_t row = Tensor(WEFT_INT8, {1, {WEFT_MAX_SUMMED + 1}});
  EXPECT_FAILS(weft_add_reduction(Node(WEFT_OP_SUM, {row}), 1, false, Error()), WEFT_ERR_LIMIT,
               "a sum of 8388609 elements");
  const int8_t value = 0;
  const weft_pad pad = {};
  const int32_t after = 1 << 30;
  EXPECT_FAILS(
      weft_add_pad(Node(WEFT_OP_PAD, {Tensor(WEFT_INT8, {1, {1}}, &value)}), &pad, &after, Error()),
      WEFT_ERR_LIMIT, "past the limit of 1024 MiB");
}

TEST_F(AddingLayers, RefusesWeightsThatDoNotFitTheInput) {
  const auto expect_misfit = [&](weft_op op, size_t input, size_t weights, bool keep_rank = false) {
    EXPECT_FAILS(Conv(op, input, {weights, nullptr, false, kPlain, kPlain, keep_rank}),
                 WEFT_ERR_FORMAT, "do not fit an input");
  };
  expect_misfit(WEFT_OP_CONV, image_, Ones({2, {3, 2}}));
  expect_misfit(WEFT_OP_CONV, image_, Ones({4, {1, 1, 1, 2}}, true));
  expect_misfit(WEFT_OP_DEPTHWISE, image_, Ones({4, {2, 1, 1, 2}}, true));
  expect_misfit(WEFT_OP_DEPTHWISE, image_, Ones({4, {1, 1, 1, 3}}, true));
  expect_misfit(WEFT_OP_FULLY_CONNECTED, image_, Ones({4, {1, 1, 1, 2}}));
  expect_misfit(WEFT_OP_FULLY_CONNECTED, image_, Ones({2, {1, 5}}));
  expect_misfit(WEFT_OP_FULLY_CONNECTED, image_, Ones({2, {1, 8}}), true);
  expect_misfit(WEFT_OP_FULLY_CONNECTED, scalar_, Ones({2, {1, 1}}), true);
}

TEST_F(AddingLayers, RefusesScalesPerAxisThatAreNotMatchingConstants) {
  const float steps[] = {0.5F, 0};
  const int32_t zeros[] = {0, 0};
  const size_t scales = Tensor(WEFT_FLOAT32, {1, {2}}, steps);
  const size_t zero_points = Tensor(WEFT_INT32, {1, {2}}, zeros);
  const auto add = [&](size_t scale, size_t zero_point, size_t run = 1) {
    return weft_add_axis_conversion(
        Node(WEFT_OP_DEQUANTISE, {image_, scale, zero_point}, WEFT_FLOAT32), run, Error());
  };
  const std::pair<size_t, size_t> pairs[] = {{Tensor(WEFT_FLOAT32, {1, {2}}), zero_points},
                                             {zero_points, zero_points},
                                             {scales, Tensor(WEFT_INT32, {1, {2}})},
                                             {scales, scales},
                                             {scales, Tensor(WEFT_INT32, {1, {1}}, zeros)}};
  for (const auto &[scale, zero_point] : pairs) {
    EXPECT_FAILS(add(scale, zero_point), WEFT_ERR_ARGUMENT, "matching constants");
  }
  EXPECT_FAILS(add(scales, zero_points, 0), WEFT_ERR_ARGUMENT, "matching constants");
  EXPECT_FAILS(add(scales, zero_points), WEFT_ERR_FORMAT, "no usable scale (0)");
  EXPECT_FAILS(add(Tensor(WEFT_FLOAT32, {1, {0}}, steps), zero_points), WEFT_ERR_UNSUPPORTED,
               "has no elements");
}

TEST_F(AddingLayers, RefusesShapesThatContradictEachOther) {
  EXPECT_FAILS(weft_add_resize(Node(WEFT_OP_RESIZE_NEAREST, {row_}), 2, 2, {}, Error()),
               WEFT_ERR_FORMAT, "not an NHWC image");
  weft_resize both = {};
  both.align_corners = both.half_pixel_centres = true;
  EXPECT_FAILS(weft_add_resize(Node(WEFT_OP_RESIZE_BILINEAR, {image_}), 2, 2, both, Error()),
               WEFT_ERR_FORMAT, "contradict");
  EXPECT_FAILS(weft_add_reshape(Node(WEFT_OP_RESHAPE, {row_}), {2, {0, -1}}, Error()),
               WEFT_ERR_FORMAT, "cannot become");
  const weft_range three = {0, 1, 3};
  const weft_shape four = {1, {4}};
  EXPECT_FAILS(weft_add_slice(Node(WEFT_OP_SLICE, {row_}), &three, &four, Error()), WEFT_ERR_FORMAT,
               "shape 3 cannot become 4");
  for (const weft_range range : {weft_range{0, 1, 0}, {-1, 1, 2}, {8, -1, 2}, {0, -1, 2}}) {
    EXPECT_FAILS(weft_add_slice(Node(WEFT_OP_SLICE, {row_}), &range, nullptr, Error()),
                 WEFT_ERR_FORMAT, "cannot take");
  }
}

TEST(Shapes, TakeANewAxisAnywhereUpToTheLimit) {
  weft_shape shape = {5, {2, 3, 4, 5, 6}};
  int32_t axis = 6;
  EXPECT_FAILS(weft_insert_axis(&shape, &axis, Error()), WEFT_ERR_FORMAT, "has no axis 6");
  axis = -5;
  Must(weft_insert_axis(&shape, &axis, Error()));
  EXPECT_EQ(axis, 1);
  EXPECT_STREQ(weft_shape_format(&shape).text, "2x1x3x4x5x6");
  EXPECT_FAILS(weft_insert_axis(&shape, &axis, Error()), WEFT_ERR_LIMIT, "limit of 6 axes");
}

TEST(Graphs, RefuseToGrowPastTheLimits) {
  Builder builder;
  const weft_tensor huge = {nullptr, WEFT_INT8, {1, {(1 << 30) + 1}}};
  EXPECT_EQ(weft_graph_add_tensor(&builder.graph, &huge, Error()), WEFT_ERR_LIMIT);
  for (int i = 0; i < 5; i++) {
    builder.Tensor(WEFT_INT8, {1, {1 << 30}});
  }
  void **tensors = nullptr;
  EXPECT_EQ(weft_tensors_create(&builder.graph, &tensors, Error()), WEFT_ERR_LIMIT);

  weft_graph full = {};
  full.tensor_count = WEFT_MAX_TENSORS;
  full.layer_count = WEFT_MAX_LAYERS;
  const weft_tensor tensor = {};
  const weft_layer layer = {};
  EXPECT_FAILS(weft_graph_add_tensor(&full, &tensor, Error()), WEFT_ERR_LIMIT, "262144");
  EXPECT_FAILS(weft_graph_add_layer(&full, &layer, Error()), WEFT_ERR_LIMIT, "65536");
}

}  // namespace
}  // namespace weft_test
