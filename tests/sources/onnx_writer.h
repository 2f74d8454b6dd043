// ONNX files written field by field, by the numbers of onnx.proto.
#ifndef WEFT_TESTS_SOURCES_ONNX_WRITER_H
#define WEFT_TESTS_SOURCES_ONNX_WRITER_H

#include "sources/sources.h"

namespace weft_test::wire {

enum Type : uint8_t {
  kFloat = 1,
  kUint8,
  kInt8,
  kInt64 = 7,
  kBfloat16 = 16,
  kFloat8,
  kUint4 = 21,
  kInt4
};

inline std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 128; value >>= 7) {
    bytes += static_cast<char>(value | 128);
  }
  return bytes + static_cast<char>(value);
}

inline std::string Field(int number, int64_t value) { return Varint(number << 3) + Varint(value); }

inline std::string Field(int number, const std::string &bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + bytes;
}

inline std::string Repeated(int number, const Dims &values) {
  std::string fields;
  for (const int value : values) {
    fields += Field(number, value);
  }
  return fields;
}

// `storage` is the fields that hold the elements.
inline std::string TensorProto(const std::string &name, Type type, const Dims &dims,
                               const std::string &storage) {
  return Repeated(1, dims) + Field(2, type) + Field(8, name) + storage;
}

inline std::string Initialiser(const std::string &name, Type type, const Tensor &t) {
  const std::string raw = type == kFloat   ? t.As<float>()
                          : type == kInt64 ? t.As<int64_t>()
                                           : t.Packed(type >= kUint4 ? 4 : 8);
  return Field(5, TensorProto(name, type, t.dims, Field(9, raw)));
}

inline std::string Attribute(const std::string &name, const std::string &fields) {
  return Field(5, Field(1, name) + fields);
}

inline std::string Int(const std::string &name, int value) {
  return Attribute(name, Field(3, value));
}

inline std::string Node(const std::string &op, const std::vector<std::string> &inputs,
                        const std::string &output, const std::string &attributes = "") {
  std::string fields;
  for (const std::string &input : inputs) {
    fields += Field(1, input);
  }
  return Field(1, fields + Field(2, output) + Field(4, op) + attributes);
}

inline std::string File(const std::string &graph) {
  return Field(1, 10) + Field(7, graph) + Field(8, Field(2, 21));
}

}  // namespace weft_test::wire

#endif
