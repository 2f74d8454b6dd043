// Small tensors, their expected stream order, and files without a graph that hold them.
#ifndef WEFT_TESTS_SOURCES_SOURCES_H
#define WEFT_TESTS_SOURCES_SOURCES_H

#include <zip.h>

#include <cstring>
#include <map>
#include <numeric>

#include "support/files.h"
#include "weft/random.h"
#include "weft/source.h"

namespace weft_test {

using Dims = std::vector<int>;
using Floats = std::vector<float>;
using Source = Owned<weft_source, weft_source_close>;

template <typename T>
std::string Raw(const std::vector<T> &values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T)};
}

struct Tensor {
  Dims dims;
  Floats values;

  template <typename T>
  std::string As() const {
    return Raw(std::vector<T>(values.begin(), values.end()));
  }

  // Each element in `bits`, from a byte's low end.
  std::string Packed(size_t bits) const {
    Bytes bytes((values.size() * bits + 7) / 8);
    for (size_t i = 0; i < values.size(); i++) {
      const unsigned field = static_cast<int>(values[i]) & ((1U << bits) - 1);
      bytes[i * bits / 8] |= static_cast<uint8_t>(field << (i * bits % 8));
    }
    return Raw(bytes);
  }

  Tensor Reshaped(const Dims &shape) const { return {shape, values}; }

  // As numpy.transpose.
  Tensor Permuted(const Dims &order) const {
    Tensor out;
    for (const int axis : order) {
      out.dims.push_back(dims[axis]);
    }
    for (size_t i = 0; i < values.size(); i++) {
      std::vector<size_t> at(dims.size());
      for (size_t axis = dims.size(), rest = i; axis-- > 0; rest /= out.dims[axis]) {
        at[order[axis]] = rest % out.dims[axis];
      }
      size_t from = 0;
      for (size_t axis = 0; axis < dims.size(); axis++) {
        from = from * dims[axis] + at[axis];
      }
      out.values.push_back(values[from]);
    }
    return out;
  }
};

inline Tensor Random(const Dims &dims, int low = -127, int high = 127, uint64_t seed = 1) {
  weft_random random = {seed};
  Tensor tensor{dims, Floats(std::accumulate(dims.begin(), dims.end(), 1, std::multiplies<>()))};
  for (float &value : tensor.values) {
    value = static_cast<float>(weft_random_range(&random, low, high));
  }
  return tensor;
}

inline std::string Joined(const Dims &dims) {
  std::string text;
  for (const int length : dims) {
    text += (text.empty() ? "" : ", ") + std::to_string(length);
  }
  return text;
}

struct Stored {
  std::string name, type;
  Dims dims;
  std::string data;
};

inline Stored F32(const std::string &name, const Tensor &t) {
  return {name, "F32", t.dims, t.As<float>()};
}
inline Stored I8(const std::string &name, const Tensor &t) {
  return {name, "I8", t.dims, t.As<int8_t>()};
}

inline std::string Safetensors(const std::vector<Stored> &tensors) {
  std::string header = R"({"__metadata__": {"format": "pt"})", data;
  for (const Stored &t : tensors) {
    header += ", \"" + t.name + R"(": {"dtype": ")" + t.type + R"(", "shape": [)" + Joined(t.dims) +
              R"(], "data_offsets": [)" + std::to_string(data.size()) + ", " +
              std::to_string(data.size() + t.data.size()) + "]}";
    data += t.data;
  }
  header += "}  ";
  return Raw<uint64_t>({header.size()}) + header + data;
}

inline std::string Npy(const std::string &type, const Dims &dims, const std::string &data,
                       bool fortran = false) {
  const std::string header = "{'descr': '" + type +
                             "', 'fortran_order': " + (fortran ? "True" : "False") +
                             ", 'shape': (" + Joined(dims) + "), }\n";
  return std::string("\x93NUMPY\1\0", 8) + Raw<uint16_t>({static_cast<uint16_t>(header.size())}) +
         header + data;
}

inline std::string Zip(const std::vector<std::pair<std::string, std::string>> &entries,
                       int method = ZIP_CM_DEFLATE) {
  const ScratchFolder folder;
  zip_t *archive = zip_open((folder / "z").c_str(), ZIP_CREATE, nullptr);
  for (const auto &[name, data] : entries) {
    zip_source_t *source = zip_source_buffer(archive, data.data(), data.size(), 0);
    zip_set_file_compression(archive, zip_file_add(archive, name.c_str(), source, 0), method, 0);
  }
  zip_close(archive);
  return Raw(ReadFile(folder / "z"));
}

// Returns the path.
inline std::string Save(const std::string &path, const std::string &contents) {
  WriteFile(path, {contents.begin(), contents.end()});
  return path;
}

// Floats whose largest magnitude is 127 then keep their values.
inline constexpr weft_quantisation kPerTensor = {8, WEFT_PER_TENSOR, 0};

// Everything that a source gives.
struct Model {
  Source source;
  Graph graph;
  std::map<std::string, std::string> left_out;  // names and reasons

  weft_status Load(const std::string &path, const weft_quantisation &quantisation = kPerTensor) {
    WEFT_TRY(weft_source_open(path.c_str(), &source, Error()));
    for (size_t i = 0; i < source.left_out_count; i++) {
      left_out[source.left_out[i].name] = source.left_out[i].reason;
    }
    return weft_source_read_all(&source, &quantisation, &graph, Error());
  }

  size_t Index(const std::string &name) const {
    for (size_t i = 0; i < source.tensor_count; i++) {
      if (name == source.tensors[i].name) {
        return i;
      }
    }
    throw std::runtime_error("no weights named " + name + "; " +
                             ::testing::PrintToString(left_out));
  }

  const weft_weights &operator[](const std::string &name) const {
    return graph.weights[Index(name)];
  }

  // Compares real values, in stream order.
  void Expect(const std::string &name, weft_role role, const Tensor &expected) const {
    SCOPED_TRACE(name);
    const weft_weights &weights = (*this)[name];
    EXPECT_EQ(source.tensors[Index(name)].role, role);
    EXPECT_EQ(weights.depthwise, role == WEFT_ROLE_DEPTHWISE);
    EXPECT_EQ(Dims(weights.shape.dims, weights.shape.dims + weights.shape.rank), expected.dims);
    Floats reals;
    for (size_t i = 0; i < weft_weights_count(&weights); i++) {
      reals.push_back(static_cast<float>(
          weft_weights_real(&weights, i / weights.columns, i % weights.columns)));
    }
    EXPECT_EQ(reals, expected.values);
  }
};

inline Model Loaded(const std::string &contents,
                    const weft_quantisation &quantisation = kPerTensor) {
  const ScratchFolder folder;
  Model model;
  Must(model.Load(Save(folder / "model", contents), quantisation));
  return model;
}

inline void ExpectPathRefused(const std::string &path, const std::string &cause) {
  Model model;
  EXPECT_NE(model.Load(path), WEFT_OK) << cause;
  EXPECT_THAT(Error()->message, ::testing::HasSubstr(cause));
  EXPECT_EQ(model.graph.weights_count, 0);
}

inline void ExpectFileRefused(const std::string &contents, const std::string &cause) {
  const ScratchFolder folder;
  ExpectPathRefused(Save(folder / "model", contents), cause);
}

// Truncates the file or changes a few bytes. Whatever comes of it is whole, or a one-line message.
inline void ExpectSurvivesDamage(const std::string &whole, uint64_t seeds = 1500) {
  const ScratchFolder folder;
  const auto last = static_cast<int32_t>(whole.size()) - 1;
  uint64_t refused = 0;
  for (uint64_t seed = 0; seed < seeds; seed++) {
    weft_random random = {seed};
    std::string file = whole;
    for (int changes = weft_random_range(&random, 1, 3); changes > 0; changes--) {
      char &byte = file[weft_random_range(&random, 0, last)];
      const int step = weft_random_percent(&random, 50) ? 2 : 128;
      byte = static_cast<char>(byte + weft_random_range(&random, -step, step));
    }
    file.resize(seed % 10 == 0 ? weft_random_range(&random, 0, last) : file.size());
    Error()->message[0] = '\0';
    Model model;
    const std::string path = Save(folder / "model", file);
    const bool failed = model.Load(path) != WEFT_OK;
    std::filesystem::remove(path);
    refused += failed;
    ASSERT_EQ(model.graph.weights_count, failed ? 0 : model.source.tensor_count) << "seed " << seed;
    ASSERT_TRUE(!failed || std::strstr(Error()->message, "model")) << "seed " << seed;
  }
  EXPECT_GT(refused, seeds / 10);
  EXPECT_LT(refused, seeds);
}

}  // namespace weft_test

#endif
