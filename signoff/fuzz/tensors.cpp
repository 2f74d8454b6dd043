// The targets for files of named tensors: safetensors with its indices and masks, and NumPy's.
#include "fuzz/model.h"
#include "sources/sources.h"
#include "weft/change.h"
#include "weft/load.h"
#include "weft/rewrite.h"
#include "weft/run.h"

namespace weft_test::fuzz {
namespace {

constexpr size_t kLengthBytes = 8, kNpyPrefixBytes = 10;

// Each is a model that has something to do with its names.
std::vector<std::vector<Stored>> Checkpoints() {
  const Tensor conv = Random({2, 3, 1, 2}), matrix = Random({3, 4}), flags = Random({3, 4}, 0, 1);
  return {
      {F32("a.weight", conv), F32("a.bias", Random({2})), F32("b.weight", Random({2, 1, 2, 2}))},
      {F32("up.weight", Random({2, 3, 2})), F32("up.bias", Random({6}))},
      {F32("fc.weight_orig", matrix), {"fc.weight_mask", "BOOL", flags.dims, flags.As<int8_t>()}},
      {I8("fc.weight", matrix), F32("fc.weight_scale", Random({3, 2}, 1, 9))},
      {I8("w", conv), F32("w.scale", Random({2}, 1, 9)), I8("w.zero_point", Random({2}))},
      {I8("w", matrix),
       F32("w.scale", Random({3, 2}, 1, 9)),
       I8("w.zero_point", Random({3, 2})),
       {"w.block", "I32", {}, Raw<int32_t>({2})}},
      {F32("wte.weight", matrix), F32("lm_head.weight", matrix), F32("pos_embed", conv)},
      {I8("h.0.c_attn.weight", Random({2, 6})), I8("h.0.c_proj.weight", Random({2, 2}))},
      {{"depthwise_kernel", "F16", conv.dims, conv.As<uint8_t>() + conv.As<uint8_t>()},
       {"transpose.kernel", "F64", conv.dims, conv.As<double>()},
       {"u.weight", "U8", matrix.dims, matrix.As<int8_t>()}},
  };
}

Inputs SafetensorsSeeds() {
  Inputs seeds;
  for (const std::vector<Stored> &tensors : Checkpoints()) {
    seeds.push_back(Bundle({{"model", Safetensors(tensors)}}));
  }
  const Tensor matrix = Random({3, 4}, 0, 9);
  const std::string model = Safetensors({F32("a.weight", matrix), I8("b.weight", matrix)});
  seeds.push_back(
      Bundle({{"masks", Safetensors({F32("a.weight_mask", matrix), I8("b.weight", matrix)})},
              {"model", model}}));
  seeds.push_back(
      Bundle({{"model.safetensors.index.json",
               R"({"weight_map": {"a.weight": "1.safetensors", "c.weight": "2.safetensors"}})"},
              {"1.safetensors", model},
              {"2.safetensors", Safetensors({{"c.weight", "BF16", {3, 4}, matrix.As<int16_t>()},
                                             {"d", "F8_E4M3", {2, 2}, "abcd"}})}}));
  return seeds;
}

// Changes the text that follows a little-endian length, and the length with it.
void MutateHeader(Mutator &mutator, std::string &file, size_t end, size_t length_bytes) {
  uint64_t length = 0;
  if (file.size() >= end) {
    std::memcpy(&length, &file[end - length_bytes], length_bytes);
  }
  if (length == 0 || length > file.size() - end || mutator.Percent(25)) {
    mutator.Binary(file, 1);
    return;
  }
  std::string header = file.substr(end, length);
  mutator.Text(header);
  file.replace(end, length, header);
  length = header.size();
  std::memcpy(&file[end - length_bytes], &length, length_bytes);
}

void MutateSafetensors(Mutator &mutator, std::string &input) {
  mutator.OneFile(input, [&](File &file) {
    if (file.name.find(".json") != std::string::npos) {
      mutator.Text(file.content);
    } else {
      MutateHeader(mutator, file.content, kLengthBytes, kLengthBytes);
    }
  });
}

bool UseMasks(const std::string &masks_path, const std::string &model) {
  Graph graph;
  uint8_t **masks = nullptr;
  const bool accepted =
      Accepted(weft_load_weights(model.c_str(), &graph, Fresh())) &&
      Accepted(weft_read_masks(masks_path.c_str(), model.c_str(), &graph, &masks, Fresh()));
  weft_masks_free(masks, graph.weights_count);
  return accepted;
}

bool RunSafetensors(const std::string &input) {
  const ScratchFolder folder;
  const Files files = Unbundle(input);
  const std::string path = PutAll(folder, files);
  return path == folder / "masks"
             ? UseMasks(path, folder / "model")
             : UseWeights(files.size() > 1 ? folder / "" : path, Choice(input, 60));
}

// A bundle is the members of an archive, or one file as it is.
Inputs NumpySeeds() {
  const std::map<std::string, std::string> types = {{"F32", "<f4"}, {"I8", "|i1"},  {"U8", "|u1"},
                                                    {"F16", ">f2"}, {"F64", "<f8"}, {"I32", "<i4"},
                                                    {"BOOL", "|b1"}};
  Inputs seeds;
  for (const std::vector<Stored> &tensors : Checkpoints()) {
    Files members;
    for (const Stored &t : tensors) {
      members.push_back({t.name + ".npy", Npy(types.at(t.type), t.dims, t.data, t.type == "U8")});
      seeds.push_back(Bundle({{"whole", members.back().content}}));
    }
    seeds.push_back(Bundle(members));
  }
  const std::string array = Npy(">i2", {2, 3}, Random({2, 3}).As<int16_t>(), true);
  const std::string weights = Npy("|i1", {2, 3}, "abcdef");
  seeds.push_back(Bundle({{"whole", array}}));
  for (const int method : {ZIP_CM_STORE, ZIP_CM_DEFLATE}) {
    seeds.push_back(Bundle({{"whole", Zip({{"a.npy", weights}, {"b", array}}, method)}}));
  }
  return seeds;
}

void MutateNumpy(Mutator &mutator, std::string &input) {
  mutator.OneFile(input, [&](File &file) {
    if (file.name != "whole" && mutator.Percent(10)) {
      mutator.Blind(file.name);
    } else {
      MutateHeader(mutator, file.content, kNpyPrefixBytes, 2);
    }
  });
}

// As a network's inputs and labels.
bool UseArray(const std::string &path) {
  Owned<weft_array, weft_array_free> array, back;
  if (!Accepted(weft_load_array(path.c_str(), &array, Fresh()))) {
    return false;
  }
  const weft_tensor tensor = {const_cast<char *>("x"), array.type, {2, {1, 3}}};
  size_t rows = 0;
  Accepted(weft_count_rows(&tensor, &array, &rows, Fresh()));
  Accepted(weft_check_labels(&tensor, 2, &array, Fresh()));
  const std::string copy = path + ".out";
  Must(WriteTo(copy, [&](FILE *out) { return weft_npy_write(out, &array, Error()); }));
  Must(weft_load_array(copy.c_str(), &back, Error()));
  const size_t bytes = weft_shape_elements(&array.shape) * weft_dtype_size(array.type);
  Require(weft_shape_equal(&back.shape, &array.shape) &&
              (bytes == 0 || std::memcmp(back.data, array.data, bytes) == 0),
          "an array that is written reads back");
  return true;
}

bool RunNumpy(const std::string &input) {
  const Files files = Unbundle(input);
  if (files.empty()) {
    return false;
  }
  std::map<std::string, std::string> members;
  for (const File &file : files) {
    members[file.name] = file.content;
  }
  const ScratchFolder folder;
  const std::string path =
      Put(folder / "model", files[0].name == "whole"
                                ? files[0].content
                                : Zip({members.begin(), members.end()}, ZIP_CM_STORE));
  const bool is_array = UseArray(path);
  return UseWeights(path, Choice(input, 60)) || is_array;
}

}  // namespace

const Target kSafetensors = {"safetensors", SafetensorsSeeds, MutateSafetensors, RunSafetensors};
const Target kNumpy = {"numpy", NumpySeeds, MutateNumpy, RunNumpy};

}  // namespace weft_test::fuzz
