#include <jansson.h>

#include <map>

#include "onnx/networks.h"
#include "rewrite/rewriting.h"

namespace weft_test::onnx {
namespace {

struct Tensor {
  std::string type, shape, bytes;
  bool operator==(const Tensor &other) const {
    return type == other.type && shape == other.shape && bytes == other.bytes;
  }
};
using Named = std::map<std::string, Tensor>;

Bytes Pack(const Named &tensors) {
  std::string header = R"({"__metadata__":{"format":"pt"})", data;
  for (const auto &[name, tensor] : tensors) {
    header += ",\"" + name + R"(":{"dtype":")" + tensor.type + R"(","shape":)" + tensor.shape;
    header += R"(,"data_offsets":[)" + std::to_string(data.size());
    data += tensor.bytes;
    header += "," + std::to_string(data.size()) + "]}";
  }
  const std::string file = Raw(std::vector<uint64_t>{header.size() + 1}) + header + "}" + data;
  return {file.begin(), file.end()};
}

Named Written(const Rewriting &model, Writer write) {
  Must(model.Write(write));
  const Bytes bytes = ReadFile(model.output);
  const std::string file(bytes.begin(), bytes.end());
  uint64_t length = 0;
  std::memcpy(&length, file.data(), sizeof length);
  json_t *header = json_loadb(file.data() + 8, length, 0, nullptr), *entry = nullptr;
  const char *name = nullptr;
  Named tensors;
  json_object_foreach(header, name, entry) {
    const char *type = nullptr;
    json_t *shape = nullptr;
    int start = 0, end = 0;
    if (json_unpack(entry, "{s:s, s:o, s:[ii]}", "dtype", &type, "shape", &shape, "data_offsets",
                    &start, &end) == 0) {
      char text[64] = {};
      json_dumpb(shape, text, sizeof text - 1, JSON_COMPACT);
      tensors[name] = {type, text, file.substr(8 + length + start, end - start)};
      EXPECT_TRUE(tensors[name].type != "F32" || (length + start) % 4 == 0) << name;
    }
  }
  json_decref(header);
  return tensors;
}

// One for each weight tensor; empty if it has none.
std::vector<Bytes> Masks(const Rewriting &model, const Named &tensors) {
  const std::string path = model.folder / "masks";
  WriteFile(path, Pack(tensors));
  const Graph graph = LoadWith(model.load, model.path);
  uint8_t **masks = nullptr;
  Must(weft_read_masks(path.c_str(), model.path.c_str(), &graph, &masks, Error()));
  std::vector<Bytes> found(graph.weights_count);
  for (size_t i = 0; i < found.size(); i++) {
    found[i].assign(masks[i], masks[i] + (masks[i] ? weft_weights_count(&graph.weights[i]) : 0));
  }
  weft_masks_free(masks, found.size());
  return found;
}

// In OIHW. Stream order has the second and third of each filter the other way round.
Reals Kernel() { return {127, 2, 0, 4, 5, 0, -127, 8}; }

Named Checkpoint() {
  return {{"conv.weight", {"F32", "[2,2,1,2]", Raw(Kernel())}},
          {"conv.bias", {"F32", "[2]", Raw(Reals{1, 2})}},
          {"flags", {"F8_E4M3", "[3]", "abc"}}};
}

TEST(WriteTensors, WeightsAloneKeepTheirLayoutAndTheirCompany) {
  const Rewriting model(Pack(Checkpoint()), weft_load_weights);
  EXPECT_TRUE(Written(model, weft_write_dequantised) == Checkpoint());
  model.graph.weights[0].values[0] = 3;
  model.graph.weights[0].scales[0] = 0.5F;
  EXPECT_TRUE(Holds(model.RoundTrip(), std::string(R"("format":"pt")")));
  Named expected = Checkpoint();
  expected["conv.weight"] = {"I8", "[2,2,1,2]",
                             Raw(std::vector<int8_t>{3, 2, 0, 4, 5, 0, -127, 8})};
  expected["conv.weight_scale"] = {"F32", "[2]", Raw(Reals{0.5F, 1})};
  EXPECT_TRUE(Written(model, weft_write_model) == expected);
  // The old scales must not come along a second time.
  EXPECT_TRUE(Written(Rewriting(Pack(expected), weft_load_weights), weft_write_model) == expected);
}

TEST(WriteTensors, AnotherFormatsWeightsReadBackAlike) {
  Rewriting(MobileNetwork().Finish(), weft_load_weights).RoundTrip();
}

TEST(WriteTensors, AFortranArrayComesOutRowMajor) {
  std::string header = "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3), }";
  header.resize(117, ' ');
  const std::string file =
      std::string("\x93NUMPY\1\0\x76\0", 10) + header + "\n" + Raw(Reals{127, 4, 2, 5, 3, 127});
  const Rewriting model({file.begin(), file.end()}, weft_load_weights);
  EXPECT_EQ(Written(model, weft_write_dequantised).at("weight").bytes,
            Raw(Reals{127, 2, 3, 4, 5, 127}));
}

TEST(WriteTensors, PrunedChannelsAreZerosInTheOriginalShape) {
  Builder net({1, 2});
  const Reals first = {127, 2, 127, 4, -127, 6}, second = {127, 1, 0, 0, 3, 127};
  net.Node("MatMul", {"x", net.Floats({2, 3}, first)});
  net.Node("MatMul", {net.last, net.Floats({3, 2}, second)});
  Rewriting model(net.Finish());
  model.Prune();
  ASSERT_EQ(Filters(model.graph), (Counts{2, 2}));
  const Named reals = Written(model, weft_write_dequantised),
              masks = Written(model, weft_write_masks);
  EXPECT_TRUE(reals.at("c0") == (Tensor{"F32", "[2,3]", Raw(Reals{127, 0, 127, 4, 0, 6})}));
  EXPECT_TRUE(reals.at("c2") == (Tensor{"F32", "[3,2]", Raw(second)}));
  EXPECT_TRUE(masks.at("c0") == (Tensor{"BOOL", "[2,3]", Raw(Bytes{1, 0, 1, 1, 0, 1})}));
  EXPECT_EQ(Masks(model, masks), (std::vector<Bytes>{{1, 1, 0, 0, 1, 1}, {1, 0, 1, 1, 0, 1}}));
}

TEST(ReadMasks, GroupsShareOutTheirTensorsMask) {
  const Rewriting model(MobileNetwork().Finish());
  model.Ignore(4, 1);
  const std::vector<Bytes> masks = Masks(model, Written(model, weft_write_masks));
  for (size_t i = 0; i < masks.size(); i++) {
    Bytes expected = ValuesOf(model.graph.weights[i]);
    std::transform(expected.begin(), expected.end(), expected.begin(),
                   [](uint8_t v) { return v != 0; });
    EXPECT_EQ(masks[i], expected) << i;
  }
}

TEST(ReadMasks, TakesPyTorchsNamesAndFloats) {
  const Rewriting model(Pack(Checkpoint()), weft_load_weights);
  Named state = Checkpoint();
  EXPECT_EQ(Masks(model, state)[0], (Bytes{1, 0, 1, 1, 1, 1, 0, 1}));
  state["conv.weight_mask"] = {"F32", "[2,2,1,2]", Raw(Reals{1, -0.0F, 1, 1, 0, 1, 1, 1})};
  EXPECT_EQ(Masks(model, state)[0], (Bytes{1, 1, 0, 1, 0, 1, 1, 1}));
}

TEST(ReadMasks, RefusesMasksThatFitNothing) {
  const Rewriting model(Pack(Checkpoint()), weft_load_weights);
  const auto refuses = [&](const std::string &name, const Tensor &mask, const std::string &text) {
    EXPECT_THAT(
        [&] {
          Masks(model, {{name, mask}});
        },
        testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(text)));
  };
  refuses("conv.weight", {"U8", "[2,4]", "12345678"}, "is 2x4, but its weights are 2x2x1x2");
  refuses("other.weight", {"BOOL", "[1]", "\1"}, "no weights for mask 'other.weight'");
  refuses("other.weight", {"U8", "[1]", "\1"}, "such as 'conv.weight'");
}

}  // namespace
}  // namespace weft_test::onnx
