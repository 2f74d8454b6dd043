// External data, and files that must be refused.
#include <functional>

#include "formats/onnx/model.h"
#include "onnx/networks.h"
#include "support/files.h"
#include "weft/load.h"

namespace weft_test::onnx {
namespace {

namespace fs = std::filesystem;

Bytes WithExternalData(const std::string &location, const std::string &offset = "4") {
  Builder m({1, 2});
  const auto entry = [](const char *key, const std::string &value) {
    return Nested(13, Nested(1, key) + Nested(2, value));
  };
  m.Node("MatMul",
         {"x", m.Stored(kFloat, {2, 1},
                        Integer(14, 1) + entry("location", location) + entry("offset", offset))});
  return m.Finish();
}

class ExternalData : public ::testing::Test {
 protected:
  ExternalData() {
    fs::create_directories(folder / "model/data");
    fs::create_directories(folder / "model2");
    for (const char *name : {"model/data/w", "model2/w"}) {
      WriteFile(folder / name, Row<float>({9, 2, 3}));
    }
  }

  weft_status Load(const Bytes &file) {
    WriteFile(folder / "model/m.onnx", file);
    weft_graph_free(&real);
    return weft_load_model((folder / "model/m.onnx").c_str(), &real, Error());
  }

  ScratchFolder folder;
  Graph real;
};

TEST_F(ExternalData, IsReadFromTheModelsFolder) {
  Must(Load(WithExternalData("data/w")));
  EXPECT_EQ(RunFloat(real, Row<float>({1, 10})), Values{32});
  EXPECT_FAILS(Load(WithExternalData("data/w", "5")), WEFT_ERR_FORMAT, "past the end of data/w");
  EXPECT_FAILS(Load(WithExternalData("data/w", "-4")), WEFT_ERR_FORMAT, "is no number");
  EXPECT_FAILS(Load(WithExternalData("gone")), WEFT_ERR_IO, "cannot read gone");
}

TEST_F(ExternalData, StaysWithinIt) {
  fs::create_symlink("../model2/w", folder / "model/file");
  fs::create_symlink("../model2", folder / "model/folder");
  for (const std::string &location :
       Names{"../model2/w", "data/../../model2/w", folder / "model2/w", "file", "folder/w"}) {
    EXPECT_FAILS(Load(WithExternalData(location)), WEFT_ERR_FORMAT, "outside the model's folder");
  }
}

TEST_F(ExternalData, FollowsACachesLinks) {
  WriteFile(folder / "model2/blob", WithExternalData("weights"));
  fs::create_symlink("../model2/blob", folder / "model/linked.onnx");
  fs::create_symlink("../model2/w", folder / "model/weights");
  EXPECT_EQ(weft_load_model((folder / "model/linked.onnx").c_str(), &real, Error()), WEFT_OK);
}

void ExpectRefused(const Bytes &file, const std::string &cause) {
  Graph real;
  EXPECT_NE(weft_onnx_read(file.data(), file.size(), nullptr, &real, Error()), WEFT_OK) << cause;
  EXPECT_THAT(Error()->message, ::testing::HasSubstr(cause));
  EXPECT_EQ(real.tensor_count, 0U);
}

TEST(OnnxFile, UnknownFieldsAndUnusedTensorsDoNotMatter) {
  Builder m({1});
  m.Stored(99, {4}, {});
  m.Node("Relu", {"x"}, Nested(77, "new") + Nested(5, Nested(1, "new") + Integer(20, 99)));
  EXPECT_EQ(Operators(Read(m.Finish())), "relu");
}

TEST(OnnxFile, FloatDataIsReadInPlaceOrInPieces) {
  const auto with = [](int type, const Fields &storage) {
    Builder m({1, 2});
    m.Node("MatMul", {"x", m.Stored(type, {2, 1}, storage)});
    return m.Finish();
  };
  const std::string two = Raw<float>({2}), three = Raw<float>({3});
  const std::string unpacked = Varint(4 << 3 | 5);
  const std::string one_by_one = unpacked + two + unpacked + three;
  for (const Fields &storage :
       {Nested(4, two + three), Nested(4, two) + Nested(4, three), one_by_one}) {
    EXPECT_EQ(RunFloat(Read(with(kFloat, storage)), Row<float>({1, 10})), Values{32});
  }
  ExpectRefused(with(kFloat16, Nested(4, two)), "it holds 0 bytes");

  const Bytes file = with(kFloat, Nested(4, two + three));
  weft_onnx_model model;
  Must(weft_onnx_open(file.data(), file.size(), nullptr, &model, Error()));
  EXPECT_EQ(model.proto->graph->initializer[0]->raw_data.data,
            memmem(file.data(), file.size(), two.data(), two.size()));
  weft_onnx_close(&model);
}

TEST(OnnxFile, NestingIsBounded) {
  Builder m({1});
  for (int depth = 0; depth < 1000; depth++) {
    m.graph = Nested(1, Nested(5, Nested(6, m.graph)));
  }
  ExpectRefused(m.Finish(), "nests more than");
}

TEST(OnnxFile, FaultsAreNamed) {
  const auto conv = [](Builder &m, const Fields &attributes, float weight = 1) {
    m.Node("Conv", {"x", m.Floats({1, 2, 1, 1}, {1, weight})}, attributes);
  };
  const std::pair<const char *, std::function<void(Builder &)>> faults[] = {
      {"node 0 (LSTM): unsupported operator", [](Builder &m) { m.Node("LSTM", {"x"}); }},
      {"'y' is read, but nothing", [](Builder &m) { m.Node("Relu", {"y"}); }},
      {"input 1 is missing",
       [](Builder &m) {
         m.Node("Conv", {"x", ""});
       }},
      {"'x' must be a constant",
       [](Builder &m) {
         m.Node("Conv", {"x", "x"});
       }},
      {"defined twice", [](Builder &m) { m.Node("Relu", {"x"}, Nested(2, "x")); }},
      {"axis 2 of input 'x' has no fixed size",
       [](Builder &m) {
         m = Builder({1, 2, -1});
       }},
      {"past the limit",
       [](Builder &m) {
         m = Builder({1L << 40, 2});
       }},
      {"past the limit",
       [](Builder &m) {
         m.Node("ConstantOfShape", {m.List({1 << 30, 1 << 30})});
       }},
      {"holds 4 bytes",
       [](Builder &m) {
         m.Node("Add", {"x", m.Floats({1 << 28}, {1})});
       }},
      {"do not broadcast",
       [](Builder &m) {
         m.Node("Add", {"x", m.Floats({3}, {1, 2, 3})});
       }},
      {"cannot become",
       [](Builder &m) {
         m.Node("Reshape", {"x", m.List({5, -1})});
       }},
      {"no permutation",
       [](Builder &m) {
         m.Node("Transpose", {"x"}, Ints("perm", {0, 1, 1, 2}));
       }},
      {"only padding with zeros",
       [](Builder &m) { m.Node("Pad", {"x"}, Text("mode", "reflect")); }},
      {"invalid scale",
       [](Builder &m) {
         m.Node("QuantizeLinear", {"x", m.Scalar(NAN)});
       }},
      {"no usable scale",
       [](Builder &m) {
         m.Node("QuantizeLinear", {"x", m.Scalar(0)});
       }},
      {"in 2 groups do not fit", [&](Builder &m) { conv(m, Int("group", 2)); }},
      {"stride is not positive",
       [&](Builder &m) {
         conv(m, Ints("strides", {1, 0}));
       }},
      {"past the limit",
       [&](Builder &m) {
         conv(m, Ints("pads", {1L << 40, 0, 0, 0}));
       }},
      {"NaN", [&](Builder &m) { conv(m, {}, NAN); }},
  };
  for (const auto &[cause, damage] : faults) {
    Builder m({1, 2, 4, 4});
    damage(m);
    ExpectRefused(m.Finish(), cause);
  }
}

// Under the sanitizers, this holds whatever loads to its tensors.
TEST(OnnxFile, DamageIsRefusedOrRuns) {
  const Bytes whole = MobileNetwork().Finish();
  for (size_t size = 0; size + 4 < whole.size(); size += 97) {
    ExpectRefused({whole.begin(), whole.begin() + static_cast<int>(size)}, "ONNX file is damaged");
  }
  int ran = 0;
  for (uint64_t seed = 0; seed < 1500; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    Bytes file = whole;
    file[weft_random_next(&random) % file.size()] =
        static_cast<uint8_t>(weft_random_next(&random) % 12);
    Graph real, graph;
    if (weft_onnx_read(file.data(), file.size(), nullptr, &real, Error()) == WEFT_OK &&
        weft_lower_shapes(&real, &graph, Error()) == WEFT_OK) {
      const Bytes input(weft_tensor_bytes(&real.tensors[0]));
      EXPECT_EQ(RunFloat(real, input).size(), RunIntegers(graph, input).size());
      ran++;
    }
  }
  EXPECT_GT(ran, 500);
}

}  // namespace
}  // namespace weft_test::onnx
