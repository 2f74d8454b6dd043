// Writing .onnx files in tests, right or wrong, straight in protobuf's wire format.
#ifndef WEFT_TESTS_SUPPORT_ONNX_BUILDER_H
#define WEFT_TESTS_SUPPORT_ONNX_BUILDER_H

#include "support/check.h"

namespace weft_test::onnx {

using Dims = std::vector<int64_t>;
using Names = std::vector<std::string>;

// Fields in wire format; `+` joins them.
using Fields = std::string;

enum Type { kFloat = 1, kUint8 = 2, kInt8 = 3, kInt32 = 6, kInt64 = 7, kFloat16 = 10, kInt4 = 22 };

inline std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) {
    bytes += static_cast<char>(value | 0x80);
  }
  return bytes + static_cast<char>(value);
}

inline Fields Integer(int field, int64_t value) { return Varint(field << 3) + Varint(value); }

inline Fields Nested(int field, const std::string &bytes) {
  return Varint(field << 3 | 2) + Varint(bytes.size()) + bytes;
}

inline Fields Integers(int field, const Dims &values) {
  Fields fields;
  for (const int64_t value : values) {
    fields += Integer(field, value);
  }
  return fields;
}

template <typename T>
std::string Raw(const std::vector<T> &values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T)};
}

// A node's attributes.
inline Fields Int(const std::string &name, int64_t value) {
  return Nested(5, Nested(1, name) + Integer(3, value));
}

inline Fields Ints(const std::string &name, const Dims &values) {
  return Nested(5, Nested(1, name) + Integers(8, values));
}

inline Fields Text(const std::string &name, const std::string &text) {
  return Nested(5, Nested(1, name) + Nested(4, text));
}

// The input is called "x", and the output is the last node's. A negative dimension is symbolic.
struct Builder {
  Fields graph;
  std::string last;
  int64_t opset = 17;
  int names = 0;

  explicit Builder(const Dims &shape, Type type = kFloat) : last("x") {
    Fields dims;
    for (const int64_t size : shape) {
      dims += Nested(1, size < 0 ? Nested(2, "n") : Integer(1, size));
    }
    graph = Nested(11, Nested(1, "x") + Nested(2, Nested(1, Integer(1, type) + Nested(2, dims))));
  }

  // `storage` is any of TensorProto's fields for elements.
  std::string Stored(int type, const Dims &shape, const Fields &storage) {
    std::string name = "c" + std::to_string(names++);
    graph += Nested(5, Integers(1, shape) + Integer(2, type) + Nested(8, name) + storage);
    return name;
  }

  std::string Floats(const Dims &shape, const std::vector<float> &values) {
    return Stored(kFloat, shape, Nested(9, Raw(values)));
  }

  std::string Scalar(float value) { return Floats({}, {value}); }

  // Of a type no wider than 32 bits.
  std::string Narrow(Type type, const Dims &shape, const Dims &values) {
    return Stored(type, shape, Integers(5, values));
  }

  std::string List(const Dims &values) {
    return Stored(kInt64, {static_cast<int64_t>(values.size())}, Integers(7, values));
  }

  // Returns the output. "ms.Name" is in the domain com.microsoft.
  std::string Node(const std::string &type, const Names &inputs, const Fields &attributes = {}) {
    last = "t" + std::to_string(names++);
    Fields node = Nested(2, last) + attributes;
    for (const std::string &input : inputs) {
      node += Nested(1, input);
    }
    const bool microsoft = type.rfind("ms.", 0) == 0;
    node += microsoft ? Nested(4, type.substr(3)) + Nested(7, "com.microsoft") : Nested(4, type);
    graph += Nested(1, node);
    return last;
  }

  Bytes Finish() const {
    const Fields file = Integer(1, 8) + Nested(7, graph + Nested(12, Nested(1, last))) +
                        Nested(8, Integer(2, opset));
    return {file.begin(), file.end()};
  }
};

}  // namespace weft_test::onnx

#endif
