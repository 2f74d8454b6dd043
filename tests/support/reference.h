// Holding any engine to TFLite's recorded results for the public models. Link weft_test_models.
#ifndef WEFT_TESTS_SUPPORT_REFERENCE_H
#define WEFT_TESTS_SUPPORT_REFERENCE_H

#include <zip.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "support/files.h"
#include "support/network.h"
#include "weft/npy.h"
#include "weft/tflite.h"

namespace weft_test {

using Array = Owned<weft_array, weft_array_free>;
using EngineFactory = std::function<Engine(const weft_graph &, const weft_image &)>;

inline Array ParseArray(const Bytes &bytes) {
  Array array;
  Must(weft_npy_read(bytes.data(), bytes.size(), &array, Error()));
  return array;
}

inline Graph ParseModel(const Bytes &bytes) {
  Graph graph;
  Must(weft_tflite_read(bytes.data(), bytes.size(), &graph, Error()));
  return graph;
}

// The arrays of a .npz file with their names, in the order they were saved.
inline std::vector<std::pair<std::string, Array>> ReadArchive(const std::string &path) {
  const std::unique_ptr<zip_t, void (*)(zip_t *)> zip(zip_open(path.c_str(), ZIP_RDONLY, nullptr),
                                                      zip_discard);
  std::vector<std::pair<std::string, Array>> arrays;
  zip_stat_t entry;
  while (zip != nullptr && zip_stat_index(zip.get(), arrays.size(), 0, &entry) == 0) {
    Bytes bytes(entry.size);
    zip_file_t *file = zip_fopen_index(zip.get(), entry.index, 0);
    EXPECT_EQ(zip_fread(file, bytes.data(), bytes.size()), bytes.size());
    zip_fclose(file);
    arrays.emplace_back(entry.name, ParseArray(bytes));
  }
  return arrays;
}

// The names of the models that have recorded results.
inline std::vector<std::string> ReferenceModels() {
  std::vector<std::string> names;
  for (const auto &entry : std::filesystem::directory_iterator(SharedPath("models"))) {
    const std::string name = entry.path().stem();
    if (std::filesystem::exists(SharedPath("expected/" + name + "_input.npy"))) {
      names.push_back(name);
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

// One public model on one engine. Integers must be equal, and floats within 1e-5.
class ReferenceCheck {
 public:
  ReferenceCheck(const std::string &model, const EngineFactory &factory,
                 const weft_codec &codec = weft_codec_default())
      : model_(model),
        graph_(ParseModel(ReadFile(SharedPath("models/" + model + ".tflite")))),
        image_(Compress(graph_, codec)),
        engine_(factory(graph_, image_)),
        tensors_(CreateTensors(graph_)) {}

  // The outputs and logits of the first `rows` recorded inputs, and every tensor of the first.
  void ExpectRecordedRows(int32_t rows = INT32_MAX) {
    const Array inputs = Recorded("input");
    const Array outputs = Recorded("output");
    for (int32_t row = 0; row < std::min(rows, inputs.shape.dims[0]); row++) {
      SCOPED_TRACE(model_ + ", row " + std::to_string(row));
      Run(static_cast<const uint8_t *>(inputs.data) + row * weft_tensor_bytes(&Input()));
      if (row == 0 && std::filesystem::exists(Path("ops_input0.npz"))) {
        ExpectEveryLayer();
      }
      if (std::filesystem::exists(Path("logits.npy"))) {
        ExpectTensor(Logits(), Recorded("logits"), row);
      }
      ExpectTensor(graph_.outputs[0], outputs, row);
    }
  }

  // The outputs for the first `rows` images of the model's test set, if it has one.
  void ExpectTestSet(int32_t rows = INT32_MAX) {
    if (!std::filesystem::exists(Path("eval_output.npy"))) {
      return;
    }
    const bool mnist = Input().type == WEFT_FLOAT32;
    const Array images = ParseArray(ReadFile(
        SharedPath(mnist ? "samples/mnist_test3000_x.npy" : "samples/cifar10_test1000_x.npy")));
    const Array outputs = Recorded("eval_output");
    const size_t size = weft_shape_elements(&Input().shape);
    std::vector<float> real(size);
    Bytes centred(size);
    for (int32_t row = 0; row < std::min(rows, images.shape.dims[0]); row++) {
      SCOPED_TRACE(model_ + ", test image " + std::to_string(row));
      const uint8_t *pixels = static_cast<const uint8_t *>(images.data) + row * size;
      for (size_t i = 0; i < size; i++) {
        real[i] = static_cast<float>(pixels[i]) / 255;
        centred[i] = pixels[i] ^ 0x80;
      }
      Run(mnist ? static_cast<const void *>(real.data()) : centred.data());
      ExpectTensor(graph_.outputs[0], outputs, row);
    }
  }

 private:
  std::string Path(const std::string &part) const {
    return SharedPath("expected/" + model_ + "_" + part);
  }

  Array Recorded(const std::string &part) const {
    return ParseArray(ReadFile(Path(part + ".npy")));
  }

  const weft_tensor &Input() const { return graph_.tensors[graph_.inputs[0]]; }

  size_t Logits() const {
    for (size_t layer = graph_.layer_count; layer-- > 0;) {
      if (graph_.layers[layer].op == WEFT_OP_SOFTMAX) {
        return graph_.layers[layer].inputs[0];
      }
    }
    throw std::runtime_error(model_ + " has no softmax");
  }

  void Run(const void *input) {
    std::memcpy(tensors_[graph_.inputs[0]], input, weft_tensor_bytes(&Input()));
    Must(weft_walk(&graph_, engine_.get(), tensors_.get(), Error()));
  }

  void ExpectEveryLayer() const {
    const auto arrays = ReadArchive(Path("ops_input0.npz"));
    ASSERT_EQ(arrays.size(), graph_.layer_count);
    for (size_t layer = 0; layer < arrays.size(); layer++) {
      SCOPED_TRACE(arrays[layer].first);
      const size_t output = graph_.layers[layer].output;
      ASSERT_TRUE(weft_shape_equal(&graph_.tensors[output].shape, &arrays[layer].second.shape));
      ExpectTensor(output, arrays[layer].second, 0);
    }
  }

  void ExpectTensor(size_t index, const weft_array &expected, int32_t row) const {
    const weft_tensor &tensor = graph_.tensors[index];
    const size_t count = weft_shape_elements(&tensor.shape);
    ASSERT_EQ(tensor.type, expected.type) << tensor.name;
    ASSERT_EQ(count * expected.shape.dims[0], weft_shape_elements(&expected.shape)) << tensor.name;
    for (size_t i = 0; i < count; i++) {
      const double actual = weft_element(tensor.type, tensors_[index], i);
      const double wanted = weft_element(expected.type, expected.data, row * count + i);
      if (!(std::abs(actual - wanted) <= 1e-5)) {
        FAIL() << tensor.name << "[" << i << "] is " << actual << ", not " << wanted;
      }
    }
  }

  std::string model_;
  Graph graph_;
  Image image_;
  Engine engine_;
  Tensors tensors_;
};

}  // namespace weft_test

#endif
