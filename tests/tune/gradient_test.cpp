// Holds the backward pass to finite differences of a smooth forward pass in double precision.
#include <algorithm>
#include <functional>
#include <numeric>

#include "datapath/elements.h"
#include "shrink/tune/backward.h"
#include "tune/builder.h"
#include "weft/tune.h"

namespace weft_test {
namespace {

using Reals = std::vector<double>;

struct Point {
  Reals input;
  std::vector<Reals> weights, biases;  // per layer
};

// Calls visit(input pixel, tap) for the window of an output pixel.
template <typename Visit>
void ForWindow(const weft_axis &y, const weft_axis &x, int pixel, Visit visit) {
  for (int tap = 0; tap < y.kernel * x.kernel; tap++) {
    const int row = pixel / x.output % y.output * y.stride - y.pad + tap / x.kernel * y.dilation;
    const int column = pixel % x.output * x.stride - x.pad + tap % x.kernel * x.dilation;
    if (row >= 0 && row < y.input && column >= 0 && column < x.input) {
      visit((pixel / x.output / y.output * y.input + row) * x.input + column, tap);
    }
  }
}

double ConvElement(const weft_conv &c, const Reals &in, const Reals &weights, int i) {
  const int f = i % c.out_channels;
  double sum = 0;
  ForWindow(c.y, c.x, i / c.out_channels, [&](int pixel, int tap) {
    for (int k = 0; k < (c.depthwise ? 1 : c.in_channels); k++) {
      sum += c.depthwise ? in[pixel * c.in_channels + f / (c.out_channels / c.in_channels)] *
                               weights[tap * c.out_channels + f]
                         : in[pixel * c.in_channels + k] *
                               weights[(f * c.y.kernel * c.x.kernel + tap) * c.in_channels + k];
    }
  });
  return sum;
}

double PoolElement(const weft_layer &layer, const Reals &in, int i) {
  Reals window;
  const int channels = layer.pool.channels;
  ForWindow(layer.pool.y, layer.pool.x, i / channels,
            [&](int pixel, int) { window.push_back(in[pixel * channels + i % channels]); });
  return layer.op == WEFT_OP_MAX_POOL ? *std::max_element(window.begin(), window.end())
                                      : std::accumulate(window.begin(), window.end(), 0.0) /
                                            static_cast<double>(window.size());
}

// The tests pad axis 2, take means over axes 1 and 2 of one image, and join along the last axis.
double Element(const weft_graph &graph, size_t l, const std::vector<Reals> &values,
               const Point &point, int i) {
  const weft_layer &layer = graph.layers[l];
  const weft_tensor &output = graph.tensors[layer.output];
  const weft_shape &from = graph.tensors[layer.inputs[0]].shape;
  const Reals &in = values[layer.inputs[0]];
  const int channels = static_cast<int>(weft_row_length(&output.shape));
  const auto operand = [&](size_t k) {
    const weft_view view =
        weft_broadcast_view(&graph.tensors[layer.inputs[k]].shape, &output.shape);
    return values[layer.inputs[k]][weft_locate(&view, i)];
  };
  const auto clamp = [&](double value, int32_t low, int32_t high) {
    return std::clamp<double>(value, output.scale * static_cast<float>(low),
                              output.scale * static_cast<float>(high));
  };
  switch (layer.op) {
    case WEFT_OP_ADD:
      return clamp(operand(0) + operand(1), -128, 127);
    case WEFT_OP_SUB:
      return clamp(operand(0) - operand(1), -128, 127);
    case WEFT_OP_MUL:
      return clamp(operand(0) * operand(1), -128, 127);
    case WEFT_OP_MAX_POOL:
    case WEFT_OP_AVERAGE_POOL:
      return PoolElement(layer, in, i);
    case WEFT_OP_MEAN: {
      double sum = 0;
      for (size_t at = i; at < in.size(); at += channels) {
        sum += in[at];
      }
      return sum / from.dims[1] / from.dims[2];
    }
    case WEFT_OP_LOGISTIC:
      return 1 / (1 + std::exp(-in[i]));
    case WEFT_OP_TANH:
      return std::tanh(in[i]);
    case WEFT_OP_HARD_SWISH:
      return in[i] * std::clamp(in[i] + 3, 0.0, 6.0) / 6;
    case WEFT_OP_PAD: {
      const int x = i / channels % output.shape.dims[2] - layer.pad.before[2];
      return x < 0 || x >= from.dims[2]
                 ? 0
                 : in[(i / channels / output.shape.dims[2] * from.dims[2] + x) * channels +
                      i % channels];
    }
    case WEFT_OP_TRANSPOSE:
    case WEFT_OP_SLICE:
      return in[weft_locate(&layer.view, i)];
    case WEFT_OP_CONCATENATION: {
      const int first = from.dims[3];
      return i % channels < first
                 ? in[i / channels * first + i % channels]
                 : values[layer.inputs[1]]
                         [i / channels * (channels - first) + i % channels - first];
    }
    case WEFT_OP_RESHAPE:
      return in[i];
    default:
      return clamp(ConvElement(layer.conv, in, point.weights[l], i) + point.biases[l][i % channels],
                   layer.conv.out_min, layer.conv.out_max);
  }
}

std::vector<Reals> Forward(const weft_graph &graph, const Point &point) {
  std::vector<Reals> values(graph.tensor_count);
  values[0] = point.input;
  for (size_t l = 0; l < graph.layer_count; l++) {
    const size_t output = graph.layers[l].output;
    for (size_t i = 0; i < weft_shape_elements(&graph.tensors[output].shape); i++) {
      values[output].push_back(Element(graph, l, values, point, static_cast<int>(i)));
    }
  }
  return values;
}

Reals Uniform(weft_random *random, size_t count, double reach) {
  Reals reals(count);
  std::generate(reals.begin(), reals.end(),
                [&] { return reach * weft_random_range(random, -99999, 99999) / 99999; });
  return reals;
}

Point PointOf(const weft_graph &graph, weft_random *random) {
  Point point = {Uniform(random, weft_shape_elements(&graph.tensors[0].shape), 2),
                 std::vector<Reals>(graph.layer_count), std::vector<Reals>(graph.layer_count)};
  for (size_t l = 0; l < graph.layer_count; l++) {
    if (weft_layer_has_weights(&graph.layers[l])) {
      const weft_weights &weights = graph.weights[graph.layers[l].weights];
      for (size_t i = 0; i < weft_weights_count(&weights); i++) {
        point.weights[l].push_back(
            weft_weights_real(&weights, i / weights.columns, i % weights.columns));
      }
      point.biases[l] = Uniform(random, weft_weights_filters(&weights), 0.2);
    }
  }
  return point;
}

// Float copies of per-layer values, and the list of pointers to them that the pass takes.
struct FloatLists {
  FloatLists(const std::vector<Reals> &like, double factor) {
    for (const Reals &reals : like) {
      lists.emplace_back(reals.size());
      std::transform(reals.begin(), reals.end(), lists.back().begin(),
                     [&](double x) { return static_cast<float>(factor * x); });
      if (!reals.empty()) {
        of_weights.push_back(lists.back().data());
      }
      of_layers.push_back(reals.empty() ? nullptr : lists.back().data());
    }
  }
  std::vector<std::vector<float>> lists;
  std::vector<float *> of_layers, of_weights;
};

// The loss is a random projection of the output. Each layer's gradient is tried along random
// directions.
void ExpectNumericalGradients(const weft_graph &graph, double tolerance = 1e-4) {
  weft_random random = {5};
  const Point point = PointOf(graph, &random);
  const std::vector<Reals> values = Forward(graph, point);
  const size_t output = graph.outputs[0];
  const Reals projection = Uniform(&random, values[output].size(), 1);

  Owned<weft_backward, weft_backward_free> pass;
  Must(weft_backward_init(&pass, &graph, Error()));
  for (size_t t = 0; t < graph.tensor_count; t++) {
    if (pass.values[t] != nullptr) {
      std::copy(values[t].begin(), values[t].end(), pass.values[t]);
    }
  }
  std::copy(projection.begin(), projection.end(), pass.gradients[output]);
  FloatLists weights(point.weights, 1);
  FloatLists gradients[] = {{point.weights, 0}, {point.biases, 0}};
  const weft_gradient_sinks sinks = {gradients[0].of_layers.data(), gradients[1].of_layers.data()};
  weft_backward_run(&pass, weights.of_weights.data(), &sinks);

  for (size_t trial = 0; trial < 4 * graph.layer_count; trial++) {
    const size_t l = trial / 4;
    const std::vector<float> &gradient = gradients[trial % 2].lists[l];
    if (gradient.empty()) {
      continue;
    }
    const Reals direction = Uniform(&random, gradient.size(), 1);
    const auto loss = [&](double distance) {
      Point moved = point;
      Reals &part = (trial % 2 == 0 ? moved.weights : moved.biases)[l];
      std::transform(part.begin(), part.end(), direction.begin(), part.begin(),
                     [&](double x, double d) { return x + distance * d; });
      return std::inner_product(projection.begin(), projection.end(),
                                Forward(graph, moved)[output].begin(), 0.0);
    };
    const double size =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    ASSERT_GT(size, 0) << "layer " << l;
    EXPECT_NEAR(std::inner_product(direction.begin(), direction.end(), gradient.begin(), 0.0),
                (loss(1e-8) - loss(-1e-8)) / 2e-8, tolerance * size)
        << "layer " << l << (trial % 2 == 0 ? ", weights" : ", biases");
  }
}

size_t FirstLayer(Builder *b) { return b->Conv(0, WEFT_OP_CONV, {4, {4, 3, 2, 3}}, true); }

TEST(Gradients, OfLayersWithWeightsMatchFiniteDifferences) {
  Builder b({4, {2, 7, 6, 3}}, 1);
  size_t x = b.Conv(FirstLayer(&b), WEFT_OP_CONV, {4, {5, 3, 3, 4}}, false, 1, 2);
  x = b.Conv(x, WEFT_OP_DEPTHWISE, {4, {1, 3, 3, 5}}, true);
  x = b.Conv(x, WEFT_OP_DEPTHWISE, {4, {1, 2, 3, 10}}, false, 2);
  x = b.Conv(x, WEFT_OP_CONV, {4, {3, 3, 3, 10}}, true, 2);
  x = b.Layer(weft_add_reshape, WEFT_OP_RESHAPE, {x}, weft_shape{2, {2, 12}});
  ExpectNumericalGradients(b.Finish(b.Conv(x, WEFT_OP_FULLY_CONNECTED, {2, {7, 12}}, false)));
}

TEST(Gradients, OfALayerOfSeveralTilesMatchFiniteDifferences) {
  Builder b({4, {1, 9, 9, 1}}, 2);
  const size_t x = b.Conv(0, WEFT_OP_CONV, {4, {100, 1, 1, 1}}, false);
  ExpectNumericalGradients(b.Finish(b.Conv(x, WEFT_OP_CONV, {4, {2, 3, 3, 100}}, false)));
}

TEST(Gradients, OfOtherOperatorsMatchFiniteDifferences) {
  Builder b({4, {1, 7, 6, 3}}, 3);
  const size_t trunk = FirstLayer(&b);
  const size_t branch = b.Conv(trunk, WEFT_OP_CONV, {4, {4, 1, 1, 4}}, false);
  size_t x = b.Layer(weft_add_binary, WEFT_OP_ADD, {trunk, branch});
  const size_t mean = b.Layer(weft_add_reduction, WEFT_OP_MEAN, {x}, 6U, true);
  const size_t gate = b.Layer(weft_add_table, WEFT_OP_LOGISTIC,
                              {b.Conv(mean, WEFT_OP_CONV, {4, {4, 1, 1, 4}}, false)}, 0.0F);
  x = b.Layer(weft_add_binary, WEFT_OP_SUB,
              {b.Layer(weft_add_binary, WEFT_OP_MUL, {x, gate}), mean});
  const weft_pad pad = {{0, 0, 1, 0}, 0};
  const int32_t after[] = {0, 0, 2, 0};
  x = b.Layer(weft_add_pad, WEFT_OP_PAD, {x}, &pad, after);
  const weft_window window = {2, 1, true};
  const size_t largest = b.Layer(weft_add_pool, WEFT_OP_MAX_POOL, {x}, 3, 3, window, window);
  x = b.Layer(weft_add_pool, WEFT_OP_AVERAGE_POOL, {x}, 3, 2, window, window);
  x = b.Layer(weft_add_concatenation, WEFT_OP_CONCATENATION, {largest, x}, 3, false);
  const int32_t order[] = {0, 3, 1, 2};
  x = b.Layer(weft_add_transpose, WEFT_OP_TRANSPOSE, {x}, nullptr, order, nullptr);
  const weft_range ranges[] = {{0, 1, 1}, {7, -2, 4}, {1, 1, 3}, {0, 2, 3}};
  x = b.Layer(weft_add_slice, WEFT_OP_SLICE, {x}, ranges, nullptr);
  ExpectNumericalGradients(b.Finish(b.Layer(weft_add_table, WEFT_OP_TANH, {x}, 0.0F)));
}

TEST(Gradients, OfATableComeCloseToItsFunctions) {
  Builder b({4, {1, 7, 6, 3}}, 4);
  const size_t x = b.Conv(0, WEFT_OP_CONV, {4, {4, 3, 2, 3}}, false);
  ExpectNumericalGradients(b.Finish(b.Layer(weft_add_table, WEFT_OP_HARD_SWISH, {x}, 0.0F)), 0.2);
}

TEST(Gradients, AreRefusedThroughAnOperatorThatHasNone) {
  Builder b({4, {1, 7, 6, 3}}, 5);
  const size_t x = FirstLayer(&b);
  const Graph graph = b.Finish(b.Layer(weft_add_binary, WEFT_OP_MAXIMUM, {x, x}));
  Owned<weft_backward, weft_backward_free> pass;
  EXPECT_FAILS(weft_backward_init(&pass, &graph, Error()), WEFT_ERR_UNSUPPORTED,
               "no gradient through");
}

// With y = W x for the last layer and random signs at y, the mean of g g^T before it is W^T W.
TEST(Curvature, OfALinearNetworkIsItsWeightsGramMatrix) {
  Builder b({2, {1, 4}}, 6);
  const size_t hidden = b.Conv(0, WEFT_OP_FULLY_CONNECTED, {2, {3, 4}}, false);
  const Graph graph = b.Finish(b.Conv(hidden, WEFT_OP_FULLY_CONNECTED, {2, {5, 3}}, false));
  int8_t input[4] = {1, 2, 3, 4};
  const weft_array inputs = {WEFT_INT8, {2, {1, 4}}, input};
  const std::vector<size_t> rows(4000);
  const weft_samples samples = {&inputs, nullptr, rows.data(), rows.size()};
  float sums[9] = {};
  float *curvature[] = {sums, nullptr};
  Must(weft_filter_curvature(&graph, &samples, false, 1, curvature, nullptr, Error()));
  for (size_t i = 0; i < 9; i++) {
    double expected = 0;
    for (size_t f = 0; f < 5; f++) {
      expected += weft_weights_real(&graph.weights[1], f, i / 3) *
                  weft_weights_real(&graph.weights[1], f, i % 3);
    }
    EXPECT_NEAR(sums[i] / 4000, expected, 0.06) << i;
  }
}

}  // namespace
}  // namespace weft_test
