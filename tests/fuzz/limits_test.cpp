// Input past a limit is refused by name, with too little memory and time to have been acted on.
#include <zlib.h>

#include "sources/onnx_writer.h"
#include "support/onnx_builder.h"
#include "support/tflite_builder.h"
#include "vectors/sets.h"

namespace weft_test {
namespace {

using Op = fb::Builtin;

// Its rows of one weight are padded to 2^29 positions.
constexpr int kTooManyRows = 1 << 25;

class Limits : public ::testing::Test {
 protected:
  // The file ends in a hole of `zeros` bytes.
  std::string Put(const std::string &contents, size_t zeros = 0) const {
    std::string path = Save(folder_ / "input", contents);
    std::filesystem::resize_file(path, contents.size() + zeros);
    return path;
  }

  // The cap leaves no room for even one thread of OpenBLAS.
  static void Refuses(const Words &arguments, const std::string &cause) {
    const Outcome outcome =
        Shell("ulimit -v 190000; ulimit -t 10;" + Quoted({WEFT_COMMAND}) + Quoted(arguments));
    EXPECT_EQ(outcome.status, 2) << Quoted(arguments);
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(cause)) << Quoted(arguments);
  }

  // The other commands go on with the weights alone.
  void RefusesToRun(const std::string &model, const std::string &cause) const {
    Refuses({"run", model, "--engine=golden"}, cause);
    Refuses({"vectors", model, "--stage=outputs", "-o", output_}, cause);
    Refuses({"shrink", model, "--max-drop=0", "-o", output_}, cause);
  }

  void RefusesWeights(const std::string &model, const std::string &cause) const {
    for (const char *command : {"pack", "vectors", "shrink"}) {
      Refuses(Words{command, model, "-o", output_} +
                  (*command == 's' ? Words{"--max-drop=0"} : Words{}),
              cause);
    }
    Refuses({"measure", model}, cause);
    Refuses({"sweep", model}, cause);
  }

  const ScratchFolder folder_;
  const std::string output_ = folder_ / "output";
};

// It starts with a layer that has weights, and gives its input to the rest.
TfliteBuilder Tflite(const Ints &shape) {
  TfliteBuilder model(Int8(1, 0, shape));
  model.inputs.push_back(model.Tensor(Int8(1, 0, {1, 2})));
  model.Operator(Op::FULLY_CONNECTED, {1, model.Tensor(Int8(1, 0, {2, 2}, {1, 2, 3, 4}))},
                 Int8(1, 0));
  return model;
}

TEST_F(Limits, OfTfliteModels) {
  const auto repeated = [&](const Ints &shape, int count) {
    TfliteBuilder model = Tflite(shape);
    for (int i = 0; i < count; i++) {
      model.Operator(Op::RELU, {0}, Int8(1, 0));
    }
    return Put(Raw(model.Finish()));
  };
  RefusesToRun(repeated({1, 1, 1, 1, 1, 1, 1}, 1), "limit of 6 axes");
  RefusesToRun(repeated({1 << 15, 1 << 15, 2}, 1), "limit of 1024 MiB");
  RefusesToRun(repeated({1 << 15, 1 << 15}, 4), "limit of 4096 MiB");
  RefusesToRun(repeated({1}, WEFT_MAX_LAYERS), "65536");

  TfliteBuilder pool = Tflite({1, 1, 1, 1});
  pool.Operator(Op::MAX_POOL_2D, {0}, Int8(1, 0),
                fb::CreatePool2DOptions(pool.file, fb::Padding::SAME, 1, 1, 65536, 1));
  RefusesToRun(Put(Raw(pool.Finish())), "65535");

  TfliteBuilder sum = Tflite({WEFT_MAX_SUMMED + 1});
  sum.Operator(Op::SUM, {0, sum.Integers({0})}, Int8(1, 0));
  RefusesToRun(Put(Raw(sum.Finish())), "limit of 8388608");

  TfliteBuilder tall(Int8(1, 0, {1, 1}));
  TfliteTensor weights = Int8(1, 0, {kTooManyRows, 1});
  weights.offset = 4096;
  weights.size = kTooManyRows;
  tall.Operator(Op::FULLY_CONNECTED, {0, tall.Tensor(weights)}, Int8(1, 0));
  const std::string path = Put(Raw(tall.Finish()), 4096 + kTooManyRows);
  RefusesWeights(path, "weights, padding included");
  RefusesToRun(path, "weights, padding included");
}

TEST_F(Limits, OfOnnxModels) {
  const auto model = [&](const std::function<void(onnx::Builder &)> &rest) {
    onnx::Builder m({1, 2});
    m.Node("MatMul", {"x", m.Floats({2, 2}, {1, 2, 3, 4})});
    rest(m);
    return Put(Raw(m.Finish()));
  };
  const auto constant = [&](const onnx::Dims &shape) {
    return model([&](onnx::Builder &m) {
      m.Node("Add", {"x", m.Node("ConstantOfShape", {m.List(shape)})});
    });
  };
  RefusesToRun(constant({1, 1, 1, 1, 1, 1, 1}), "limit of 6");
  RefusesToRun(constant({1 << 15, 1 << 15, 1}), "limit of 1024 MiB");
  RefusesToRun(model([](onnx::Builder &m) {
                 m.Node("Pad", {m.last, m.List({0, 0, 1 << 15, 1 << 15})});
               }),
               "limit of 1024 MiB");
  RefusesToRun(model([](onnx::Builder &m) {
                 for (int i = 0; i < WEFT_MAX_TENSORS; i++) {
                   m.graph += "\x0a\x03\x22\x01r";
                 }
               }),
               "nodes are past the limit");
  std::string nested;
  for (int i = 0; i < 40; i++) {
    nested = wire::Node("If", {}, "y", wire::Attribute("then_branch", wire::Field(6, nested)));
  }
  RefusesWeights(Put(wire::File(nested)), "more than 100 deep");
}

// Every tensor has the same bytes, but a shape of its own.
std::string Overlapping(int count, int rows, int columns) {
  std::string header = "{";
  for (int i = 0; i < count; i++) {
    header += (i > 0 ? ",\"" : "\"") + std::to_string(i) + R"(.weight":{"dtype":"I8","shape":[)" +
              Joined({rows - i, columns}) + R"(],"data_offsets":[0,)" +
              std::to_string((rows - i) * columns) + "]}";
  }
  return Raw<uint64_t>({header.size() + 1}) + header + "}";
}

TEST_F(Limits, OfNamedTensors) {
  RefusesWeights(Put(Raw<uint64_t>({100000001}) + "{", 100000000), "limit of 100000000 bytes");
  RefusesWeights(Put("{", 100000000), "limit of 100000000 bytes");
  RefusesWeights(Put(Overlapping(1, kTooManyRows, 2), size_t{2} * kTooManyRows),
                 "weights, padding included");
  const std::string many = Put(Overlapping(600, 1 << 15, 1 << 10), 1 << 25);
  Refuses({"pack", many, "-o", output_}, "limit of 16 GiB");
  Refuses({"shrink", many, "-o", output_}, "limit of 16 GiB");
}

TEST_F(Limits, OfArrays) {
  for (const auto &[file, cause] :
       {std::pair{Npy("|i1", {1, 1, 1, 1, 1, 1, 1}, "x"), "limit of 6 axes"},
        {Npy("|i1", {1 << 30, 1 << 30}, "x"), "truncated"}}) {
    RefusesWeights(Put(file), cause);
    RefusesWeights(Put(Zip({{"a.npy", file}})), cause);
    Refuses({"run", kDemoModel, "--engine=golden", "--input", Put(file)}, cause);
  }
  RefusesWeights(Put(Npy("|i1", {kTooManyRows, 2}, ""), size_t{2} * kTooManyRows),
                 "weights, padding included");
}

// Tensors of 16 columns, whose streams are one subset long.
std::string Container(uint32_t count, uint32_t rows, uint32_t interleave = 1) {
  std::string records;
  for (uint32_t i = 0; i < count; i++) {
    records += Raw<uint32_t>({0}) + Raw<uint8_t>({0, 0, 2}) + Raw<uint32_t>({rows, 16}) +
               Raw<float>({1}) + Raw<uint8_t>({0, 2}) + Raw<uint32_t>({0, 0});
  }
  const std::string file = "\x89WEFT\r\n\x1a" + Raw<uint32_t>({1, count, 8, interleave}) +
                           Raw<uint64_t>({records.size(), 0}) + records;
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef *>(file.data()), file.size());
  return file + Raw<uint32_t>({static_cast<uint32_t>(checksum)});
}

TEST_F(Limits, OfContainers) {
  Refuses({"unpack", Put(Container(40, kTooManyRows - 1)), "-o", output_}, "limit of 16 GiB");
  Refuses({"unpack", Put(Container(1, kTooManyRows)), "-o", output_}, "malformed");
  // Within the limits, but not what the stream holds.
  Refuses({"unpack", Put(Container(1, kTooManyRows - 1)), "-o", output_}, "stream");
}

TEST_F(Limits, OfSetsAndDescriptions) {
  const Set set({"--random=1", "--stage=deltas", "--errors=none"});
  const auto check = [&](const Words &path, const char *key, json_t *value, const char *cause) {
    const Json manifest(json_deep_copy(set.manifest.get()), json_decref);
    json_object_set_new(At(manifest, path), key, value);
    json_dump_file(manifest.get(), (set.path + "/manifest.json").c_str(), JSON_COMPACT);
    Refuses({"check", set.path, set.dump}, cause);
  };
  const Words deltas = {"cases", "0", "stages", "deltas"};
  check(deltas, "shape", json_pack("[ii]", 1 << 16, 1 << 16), "not valid");
  check(deltas, "word_bits", json_integer(8193), "not valid");
  Refuses({"measure", kDemoModel, "--hardware", Put("{", 1 << 20)}, "at most 1 MiB");
}

TEST_F(Limits, OfMemoryForLinearAlgebra) {
  const std::string packed = folder_ / "weights.weft";
  Weft({"pack", kDemoModel, "-o", packed});
  const std::string arrays = folder_ / "weights.npz";
  Weft({"unpack", packed, "-o", arrays});
  Refuses({"shrink", arrays, "-o", output_}, "OpenBLAS needs 128 MiB");
}

TEST_F(Limits, OfOptions) {
  for (const char *option :
       {"--random=100001", "--max-subsets=1048577", "--max-size=257", "--max-channels=1025"}) {
    Refuses({"vectors", "--random=1", option, "-o", output_}, "must be from 1 to");
  }
  Refuses({"vectors", "--random=1", "--width=8200", "-o", output_}, "limit of 8192");
  Refuses({"run", kDemoModel, "--engine=golden", "--rows=2000000000"}, "limit of 16 GiB");
  std::string list = "1";
  for (int i = 2; i <= 60; i++) {
    list += "," + std::to_string(i);
  }
  Refuses({"sweep", kDemoModel, "--group", list, "--offset", list, "--bits=2,3,4,5,6,7,8"},
          "more than 100000 points");
}

}  // namespace
}  // namespace weft_test
