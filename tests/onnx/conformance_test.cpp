// ONNX's own cases, from Debian's libonnx-testdata. Each gives all its operands as inputs: the
// first stays one, and the others become initialisers, as they are in real models.
#include "formats/onnx/model.h"
#include "onnx/networks.h"
#include "support/files.h"

namespace weft_test::onnx {
namespace {

namespace fs = std::filesystem;

fs::path DataFolder() { return "/usr/share/libonnx-testdata/data"; }

// A model's graph with a file's tensor as its initialiser. Protobuf merges a repeated graph.
Fields AsInitialiser(const fs::path &path) {
  const Bytes tensor = ReadFile(path);
  return Nested(7, Nested(5, {tensor.begin(), tensor.end()}));
}

struct Stored {
  Bytes bytes;
  Values values;
  std::string shape;
};

Stored ReadTensor(const fs::path &path) {
  const Fields file = AsInitialiser(path);
  Owned<weft_onnx_model, weft_onnx_close> model;
  weft_onnx_tensor tensor;
  Must(weft_onnx_open(file.data(), file.size(), nullptr, &model, Error()));
  Must(weft_onnx_read_tensor(&model, model.proto->graph->initializer[0], &tensor, Error()));
  Stored stored = {
      {tensor.bytes, tensor.bytes + tensor.size}, {}, weft_shape_format(&tensor.shape).text};
  for (size_t i = 0; i < tensor.count; i++) {
    stored.values.push_back(weft_onnx_element(&tensor, i));
  }
  return stored;
}

fs::path Operand(const fs::path &folder, const std::string &kind, int index) {
  return folder / "test_data_set_0" / (kind + "_" + std::to_string(index) + ".pb");
}

Bytes BoundModel(const fs::path &folder) {
  Bytes file = ReadFile(folder / "model.onnx");
  for (int i = 1; fs::exists(Operand(folder, "input", i)); i++) {
    const Fields initialiser = AsInitialiser(Operand(folder, "input", i));
    file.insert(file.end(), initialiser.begin(), initialiser.end());
  }
  return file;
}

class Conformance : public ::testing::Test {
  void SetUp() override {
    if (!fs::exists(DataFolder())) {
      GTEST_SKIP() << "install libonnx-testdata";
    }
  }
};

TEST_F(Conformance, QuantisedCasesAreExact) {
  for (const std::string name :
       {"qlinearconv", "basic_convinteger", "convinteger_with_padding",
        "convinteger_without_padding", "qlinearmatmul_2D", "qlinearmatmul_3D", "matmulinteger",
        "quantizelinear", "quantizelinear_axis", "dequantizelinear", "dequantizelinear_axis"}) {
    SCOPED_TRACE(name);
    const fs::path folder = DataFolder() / "node" / ("test_" + name);
    const Graph graph = Lower(Read(BoundModel(folder)));
    const Stored expected = ReadTensor(Operand(folder, "output", 0));
    EXPECT_EQ(weft_shape_format(&graph.tensors[graph.outputs[0]].shape).text, expected.shape);
    EXPECT_EQ(RunIntegers(graph, ReadTensor(Operand(folder, "input", 0)).bytes), expected.values);
  }
}

// False if weft refuses the case, or it is not one of floats.
bool CheckFloatCase(const fs::path &folder) {
  const Bytes file = BoundModel(folder);
  Graph real;
  if (weft_onnx_read(file.data(), file.size(), nullptr, &real, Error()) != WEFT_OK ||
      real.input_count != 1) {
    return false;
  }
  const Stored input = ReadTensor(Operand(folder, "input", 0));
  const weft_tensor &taken = real.tensors[real.inputs[0]];
  if (taken.type != WEFT_FLOAT32 || input.bytes.size() != weft_tensor_bytes(&taken)) {
    return false;
  }
  const Stored expected = ReadTensor(Operand(folder, "output", 0));
  const weft_tensor &output = real.tensors[real.outputs[0]];
  EXPECT_EQ(weft_shape_format(&output.shape).text, expected.shape);
  EXPECT_GT(Snr(expected.values, RunFloat(real, input.bytes)), 100);
  // Rounding may change which of two close elements is the largest.
  if (output.type == WEFT_FLOAT32) {
    EXPECT_GT(Snr(expected.values, RunIntegers(Calibrate(real, input.bytes), input.bytes)), 25);
  }
  return true;
}

// Half precision is computed in float32, and no one scale holds both 0 and 10,000 to within 1.
bool IsBeyondEightBits(const std::string &name) {
  return name.find("FLOAT16") != std::string::npos ||
         name.find("large_number") != std::string::npos;
}

TEST_F(Conformance, FloatCasesAreRightOrRefused) {
  int checked = 0;
  for (const char *kind : {"node", "pytorch-converted"}) {
    for (const auto &entry : fs::directory_iterator(DataFolder() / kind)) {
      const fs::path &folder = entry.path();
      SCOPED_TRACE(folder.filename());
      checked += !IsBeyondEightBits(folder.filename()) && CheckFloatCase(folder);
    }
  }
  EXPECT_GE(checked, 320);
}

}  // namespace
}  // namespace weft_test::onnx
