#include "sources/sources.h"
#include "support/tflite_builder.h"
#include "weft/load.h"

namespace weft_test {
namespace {

using Op = fb::Builtin;
using Type = fb::TensorType;

TfliteTensor Constant(Type type, const Tensor &t, const Floats &scales = {}, int32_t axis = 0) {
  const std::string data =
      type == Type::FLOAT32 ? t.As<float>() : t.Packed(type == Type::INT4 ? 4 : 8);
  return {type, t.dims, scales, {}, {data.begin(), data.end()}, axis};
}

const TfliteTensor kActivation = {Type::FLOAT32};

// The weights are t1, t3, t6, t8, t10, t12 and t14.
std::string EveryKindOfWeights() {
  TfliteBuilder model(kActivation);
  const auto layer = [&](Op op, const TfliteTensor &weights) {
    model.Operator(op, {0, model.Tensor(weights)}, kActivation);
  };
  layer(Op::CONV_2D, Constant(Type::FLOAT32, {{2, 1, 1, 2}, {1, 2, 3, 127}}));
  const TfliteTensor halves = {Type::FLOAT16, {1, 2}, {}, {}, BytesOf<uint16_t>({0xc000, 0x57f0})};
  model.Operator(Op::FULLY_CONNECTED,
                 {0, model.Operator(Op::DEQUANTIZE, {model.Tensor(halves)}, kActivation)},
                 kActivation);
  layer(Op::DEPTHWISE_CONV_2D, Constant(Type::INT8, {{1, 2, 1, 2}, {1, 2, 3, 4}}, {1, 10}, 3));
  layer(Op::FULLY_CONNECTED, Constant(Type::INT4, {{3, 1}, {-8, 7, -1}}, {1, 2, 3}));
  layer(Op::EMBEDDING_LOOKUP, {Type::UINT8, {2, 2}, {2}, {200}, {0, 200, 201, 255}});
  layer(Op::BATCH_MATMUL, Constant(Type::INT8, Random({3, 5})));
  model.Operator(Op::BATCH_MATMUL, {0, model.Tensor(Constant(Type::INT8, Random({3, 5})))},
                 kActivation, fb::CreateBatchMatMulOptions(model.file, false, true));
  layer(Op::CUSTOM, Constant(Type::INT8, Random({4, 5})));
  TfliteTensor sparse = Constant(Type::INT8, Random({4, 5}));
  sparse.sparse = true;
  layer(Op::FULLY_CONNECTED, sparse);
  model.Operator(Op::FULLY_CONNECTED, {0, 8}, {Type::STRING});
  return Raw(model.Finish());
}

TEST(TfliteWeights, OfEveryTypeAreReadWhateverTheOtherOperators) {
  Model model = Loaded(EveryKindOfWeights());
  EXPECT_EQ(model.source.tensor_count, 7);
  model.Expect("t1", WEFT_ROLE_CONV, {{2, 1, 1, 2}, {1, 2, 3, 127}});
  model.Expect("t3", WEFT_ROLE_MATRIX, {{1, 2}, {-2, 127}});
  model.Expect("t6", WEFT_ROLE_DEPTHWISE, {{1, 2, 1, 2}, {1, 20, 3, 40}});
  model.Expect("t8", WEFT_ROLE_MATRIX, {{3, 1}, {-8, 14, -3}});
  model.Expect("t10", WEFT_ROLE_EMBEDDING, {{2, 2}, {-400, 0, 2, 110}});
  model.Expect("t12", WEFT_ROLE_MATRIX, Random({3, 5}).Permuted({1, 0}));
  model.Expect("t14", WEFT_ROLE_MATRIX, Random({3, 5}));
  EXPECT_EQ(model["t8"].bits, 4);
  EXPECT_THAT(model.left_out["t16"], ::testing::HasSubstr("CUSTOM Mine"));
  EXPECT_THAT(model.left_out["t18"], ::testing::HasSubstr("sparse"));
}

TEST(TfliteWeights, SurviveDamage) { ExpectSurvivesDamage(EveryKindOfWeights(), 3000); }

void ExpectTheNetworksWeights(const std::string &path) {
  SCOPED_TRACE(path);
  Graph network, alone;
  Must(weft_load_network(path.c_str(), &network, Error()));
  Must(weft_load_weights(path.c_str(), &alone, Error()));
  ASSERT_EQ(alone.weights_count, network.weights_count);
  for (size_t i = 0; i < alone.weights_count; i++) {
    const weft_weights &a = alone.weights[i], &b = network.weights[i];
    EXPECT_STREQ(a.name, b.name);
    ASSERT_TRUE(weft_shape_equal(&a.shape, &b.shape) && a.depthwise == b.depthwise &&
                a.type == b.type);
    EXPECT_EQ(std::memcmp(a.values, b.values, weft_weights_count(&a)), 0);
    EXPECT_TRUE(std::equal(a.scales, a.scales + weft_weights_filters(&a), b.scales));
    EXPECT_TRUE(std::equal(a.zero_points, a.zero_points + weft_weights_filters(&a), b.zero_points));
  }
}

TEST(TfliteWeights, AreThoseThatTheNetworkRunsWith) {
  ExpectTheNetworksWeights(WEFT_SOURCE_DIR "/testvectors/demo/fashion.tflite");
  for (const std::string model : {"person_detect_int8", "mobilenetv1_025_128_uint8", "ad01_int8"}) {
    const std::string path = SharedPath("models/" + model + ".tflite");
    if (std::filesystem::exists(path)) {
      ExpectTheNetworksWeights(path);
    }
  }
}

}  // namespace
}  // namespace weft_test
