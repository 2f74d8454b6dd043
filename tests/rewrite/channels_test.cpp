#include "rewrite/layers.h"

namespace weft_test {
namespace {

using Op = fb::Builtin;

// Makes a filter of weight tensor `index` give `level` above the zero point, whatever its input.
void MakeConstant(Rewriting &model, size_t index, size_t filter, int level) {
  const weft_weights &weights = model.graph.weights[index];
  std::fill_n(weights.values + filter * weights.columns, weights.columns, 0);
  for (size_t l = 0; l < model.graph.layer_count; l++) {
    if (weft_layer_has_weights(&model.graph.layers[l]) && model.graph.layers[l].weights == index) {
      weft_set_filter(&model.graph, l, filter, weights.scales[filter], 0.1 * level);
    }
  }
}

Counts Indices(const weft_kept &kept) { return {kept.indices, kept.indices + kept.count}; }

TEST(Channels, AnUnusedChannelGoesWithTheFiltersThatMakeIt) {
  Layers net;
  net.Conv(net.Pool(Op::MAX_POOL_2D, net.Depthwise(net.Conv(0, 3, 6), 6)), 6, 4, 3);
  Rewriting model(net.Finish());
  model.Prune();
  EXPECT_EQ(Filters(model.graph), (Counts{6, 6, 4}));
  model.Ignore(2, 1);
  model.Prune();
  model.Ignore(2, 3);
  model.Prune();
  EXPECT_EQ(Filters(model.graph), (Counts{4, 4, 4}));
  EXPECT_EQ(Indices(model.kept.filters[0]), (Counts{0, 2, 3, 5}));
  EXPECT_EQ(Indices(model.kept.channels[2]), (Counts{0, 2, 3, 5}));
  model.RoundTrip();
}

TEST(Channels, EveryReaderOfAResidualSumMustAgree) {
  Layers net;
  const int32_t stem = net.Conv(0, 3, 5);
  net.Conv(net.Plain(Op::ADD, {stem, net.Conv(stem, 5, 5, 3)}), 5, 2);
  Rewriting model(net.Finish());
  model.Ignore(2, 0);
  model.Ignore(2, 4);
  model.Ignore(1, 4);
  model.Prune();
  EXPECT_EQ(Indices(model.kept.filters[0]), (Counts{0, 1, 2, 3}));
  EXPECT_EQ(Filters(model.graph), (Counts{4, 4, 2}));
  model.RoundTrip();
}

TEST(Channels, AConstantFoldsIntoABiasThatTheLayerDidNotHave) {
  Layers net;
  const int32_t pooled = net.Pool(Op::AVERAGE_POOL_2D, net.Conv(0, 3, 4));
  net.biased = false;
  net.Dense(net.Plain(Op::RESHAPE, {pooled, net.Integers({1, 16})}), 16, 3);
  Rewriting model(net.Finish());
  MakeConstant(model, 0, 2, 40);
  model.Prune();
  EXPECT_EQ(model.graph.weights[1].columns, 12U);
  EXPECT_NE(Rewriting::Biases(model.graph).back(), 0);
  model.RoundTrip();
}

TEST(Channels, NextToPaddingOnlyAConstantZeroFolds) {
  Layers net;
  net.Conv(net.Conv(0, 3, 4), 4, 3, 3);
  Rewriting model(net.Finish());
  MakeConstant(model, 0, 0, 40);
  MakeConstant(model, 0, 1, 0);
  model.Prune();
  EXPECT_EQ(Indices(model.kept.filters[0]), (Counts{0, 2, 3}));
}

TEST(Channels, AFilterGoesOnlyIfNoInputCanMakeItFire) {
  for (const bool fires : {false, true}) {
    Layers net;
    net.Conv(net.Conv(0, 3, 4), 4, 3);
    Rewriting model(net.Finish());
    // The input reaches 124 above its zero point, and two roundings take 255 / 512 to 1.
    std::fill_n(model.graph.weights[0].values, 3, 10);
    model.graph.layers[0].conv.filters[0].bias = -3 * 10 * 124 + (fires ? 255 : 254);
    model.Prune();
    EXPECT_EQ(Filters(model.graph)[0], fires ? 4 : 3);
  }
}

TEST(Channels, TwoChannelsStay) {
  Layers net;
  net.Conv(net.Conv(0, 3, 4), 4, 3);
  Rewriting model(net.Finish());
  for (size_t channel = 0; channel < 4; channel++) {
    model.Ignore(1, channel);
  }
  model.Prune();
  EXPECT_EQ(Filters(model.graph), (Counts{2, 3}));
  model.RoundTrip();
}

TEST(Channels, WhatTheFileOrTheGraphCannotExpressStays) {
  for (int obstacle = 0; obstacle < 4; obstacle++) {
    Layers net;
    int32_t middle = net.Conv(0, 3, 4);
    if (obstacle == 0) {
      const int32_t shape =
          net.Operator(Op::SHAPE, {middle}, {fb::TensorType::INT32, {}, {}, {}, {}});
      middle = net.Plain(Op::RESHAPE, {middle, shape});
    } else if (obstacle == 1) {
      middle = net.Plain(Op::ADD, {middle, net.Tensor(Int8(0.1F, 0, {4}, {1, 2, 3, 4}))});
    } else if (obstacle == 2) {
      middle = net.Plain(Op::TRANSPOSE, {middle, net.Integers({0, 1, 3, 2})});
    }
    net.outputs = {net.Conv(middle, 4, 3)};
    net.outputs.resize(obstacle == 3 ? 2 : 1, middle);
    Rewriting model(net.Finish());
    model.Ignore(1, 2);
    model.Prune();
    EXPECT_EQ(Filters(model.graph), (Counts{4, 3})) << obstacle;
  }
}

int32_t RandomBlock(Layers &net, int32_t x) {
  switch (weft_random_range(&net.random, 0, 6)) {
    case 0:
      return net.Depthwise(x, 6);
    case 1:
      return net.Plain(Op::ADD, {x, net.Conv(x, 6, 6)});
    case 2:
      return net.Plain(Op::SUB, {net.Conv(x, 6, 6), x});
    case 3:
      return net.Plain(Op::MUL, {x, net.Plain(Op::MEAN, {x, net.Integers({1, 2})})});
    case 4:
      return net.Plain(Op::HARD_SWISH, {x});
    default:
      return net.Conv(x, 6, 6, weft_random_percent(&net.random, 50) ? 1 : 3);
  }
}

TEST(Channels, RandomNetworksKeepEveryOutputBit) {
  int narrowed = 0;
  for (uint64_t seed = 0; seed < 60; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Layers net(seed);
    net.biased = seed % 3 != 0;
    int32_t x = net.Conv(0, 3, 6);
    for (int block = 0; block < 4; block++) {
      x = RandomBlock(net, x);
    }
    net.Dense(net.Pool(Op::AVERAGE_POOL_2D, x), 24, 5);
    Rewriting model(net.Finish());
    for (size_t i = 0; i + 1 < model.graph.weights_count; i++) {
      for (size_t c = 0; c < 3 && !model.graph.weights[i].depthwise; c++) {
        const int32_t fate = weft_random_range(&net.random, 0, 3);
        if (fate == 0) {
          model.Ignore(i, c);
        } else if (fate > 1) {
          MakeConstant(model, i, c, (fate - 2) * 30);
        }
      }
    }
    model.Prune();
    model.RoundTrip();
    narrowed += model.kept.filters[0].indices != nullptr;
  }
  EXPECT_GT(narrowed, 20);
}

TEST(Channels, VisualWakeWordsLosesMostOfItsWeights) {
  SKIP_WITHOUT_SHARED();
  Rewriting model(ReadFile(SharedPath("models/vww_mobilenetv1_int8.tflite")));
  model.Prune();
  size_t count = 0;
  for (size_t i = 0; i < model.graph.weights_count; i++) {
    count += weft_weights_count(&model.graph.weights[i]);
  }
  EXPECT_EQ(count, 29066U);
  EXPECT_LT(model.RoundTrip().size(), ReadFile(model.path).size() / 3);
}

}  // namespace
}  // namespace weft_test
