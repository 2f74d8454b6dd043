// Writing .tflite files in tests, right or wrong. Link weft_test_models.
#ifndef WEFT_TESTS_SUPPORT_TFLITE_BUILDER_H
#define WEFT_TESTS_SUPPORT_TFLITE_BUILDER_H

#include "support/check.h"
#include "tflite_generated.h"

namespace weft_test {

namespace fb = weft_tflite;
using Ints = std::vector<int32_t>;

template <typename T>
Bytes BytesOf(const std::vector<T> &values) {
  const auto *first = reinterpret_cast<const uint8_t *>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

struct TfliteTensor {
  fb::TensorType type = fb::TensorType::INT8;
  Ints shape;  // an operator's output may leave it out
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  Bytes data;
  int32_t axis = 0;
  bool sparse = false;
  uint64_t offset = 0, size = 0;  // of data that lies after the FlatBuffer
};

inline TfliteTensor Int8(float scale, int64_t zero_point, Ints shape = {}, Bytes data = {}) {
  return {fb::TensorType::INT8, std::move(shape), {scale}, {zero_point}, std::move(data)};
}

struct TfliteOperator {
  fb::Builtin code;
  Ints inputs, outputs;
  fb::Options options_type;
  flatbuffers::Offset<void> options;
};

// Tensor i is named "ti". Tensor 0 is the model's input. Tests may change any member before
// Finish().
struct TfliteBuilder {
  flatbuffers::FlatBufferBuilder file;  // for fb::Create*Options()
  std::vector<TfliteTensor> tensors;
  std::vector<TfliteOperator> operators;
  Ints inputs = {0};
  Ints outputs;  // those of the last operator, if empty
  uint32_t version = 3;

  explicit TfliteBuilder(const TfliteTensor &input) : tensors{input} {}

  int32_t Tensor(const TfliteTensor &tensor) {
    tensors.push_back(tensor);
    return static_cast<int32_t>(tensors.size()) - 1;
  }

  int32_t Integers(const Ints &values) {
    return Tensor(
        {fb::TensorType::INT32, {static_cast<int32_t>(values.size())}, {}, {}, BytesOf(values)});
  }

  // Returns the output.
  template <typename Options = void>
  int32_t Operator(fb::Builtin code, const Ints &operands, const TfliteTensor &output,
                   flatbuffers::Offset<Options> options = {}) {
    const int32_t index = Tensor(output);
    operators.push_back(
        {code, operands, {index}, fb::OptionsTraits<Options>::enum_value, options.Union()});
    return index;
  }

  // Call it once.
  Bytes Finish() {
    std::vector<flatbuffers::Offset<fb::Buffer>> buffers = {fb::CreateBuffer(file)};
    std::vector<flatbuffers::Offset<fb::Tensor>> written;
    for (const TfliteTensor &t : tensors) {
      const auto buffer = static_cast<uint32_t>(buffers.size());
      buffers.push_back(fb::CreateBufferDirect(file, &t.data, t.offset, t.size));
      const auto quantisation =
          fb::CreateQuantisationDirect(file, &t.scales, &t.zero_points, 0, t.axis);
      const std::string name = "t" + std::to_string(written.size());
      written.push_back(fb::CreateTensorDirect(file, &t.shape, t.type, buffer, name.c_str(),
                                               quantisation,
                                               t.sparse ? fb::CreateSparsity(file) : 0));
    }
    std::vector<flatbuffers::Offset<fb::OperatorCode>> codes;
    std::vector<flatbuffers::Offset<fb::Operator>> steps;
    for (const TfliteOperator &op : operators) {
      steps.push_back(fb::CreateOperatorDirect(file, static_cast<uint32_t>(codes.size()),
                                               &op.inputs, &op.outputs, op.options_type,
                                               op.options));
      // An old file has only the short code.
      const bool old = op.code <= fb::Builtin::CUSTOM;
      codes.push_back(
          fb::CreateOperatorCodeDirect(file, static_cast<int8_t>(old ? op.code : fb::Builtin::ADD),
                                       "Mine", old ? fb::Builtin::ADD : op.code));
    }
    const Ints &results = outputs.empty() ? operators.back().outputs : outputs;
    const std::vector subgraphs = {
        fb::CreateSubgraphDirect(file, &written, &inputs, &results, &steps)};
    fb::FinishModelBuffer(file, fb::CreateModelDirect(file, version, &codes, &subgraphs, &buffers));
    return {file.GetBufferPointer(), file.GetBufferPointer() + file.GetSize()};
  }
};

}  // namespace weft_test

#endif
