#include <zip.h>

#include "rewrite/layers.h"

namespace weft_test {
namespace {

using flatbuffers::FieldIndexToOffset;
using flatbuffers::Offset;

Bytes TwoLayers() {
  Layers net;
  net.Conv(net.Depthwise(net.Conv(0, 3, 8, 3), 8), 8, 4);
  return net.Finish();
}

// The same model under a new root table, with a description, a signature and one more field.
Bytes WithExtras(const Bytes &model, uint16_t field, bool is_offset) {
  flatbuffers::FlatBufferBuilder file;
  file.PushBytes(model.data(), model.size());
  const auto old = [&](const void *part) {
    return Offset<void>(
        static_cast<uint32_t>(model.data() + model.size() - static_cast<const uint8_t *>(part)));
  };
  const auto description = file.CreateString("a description");
  const auto key = file.CreateString("serving_default");
  uint32_t start = file.StartTable();
  file.AddOffset(FieldIndexToOffset(2), key);
  const auto signatures = file.CreateVector(std::vector{Offset<void>(file.EndTable(start))});
  const fb::Model *root = fb::GetModel(model.data());
  start = file.StartTable();
  file.AddElement<uint32_t>(FieldIndexToOffset(0), 3, 0);
  file.AddOffset(FieldIndexToOffset(1), old(root->codes()));
  file.AddOffset(FieldIndexToOffset(2), old(root->subgraphs()));
  file.AddOffset(FieldIndexToOffset(3), description);
  file.AddOffset(FieldIndexToOffset(4), old(root->buffers()));
  file.AddOffset(FieldIndexToOffset(7), signatures);
  if (is_offset) {
    file.AddOffset(FieldIndexToOffset(field), key);
  } else {
    file.AddElement<uint32_t>(FieldIndexToOffset(field), 77, 0);
  }
  file.Finish(Offset<void>(file.EndTable(start)), "TFL3");
  return {file.GetBufferPointer(), file.GetBufferPointer() + file.GetSize()};
}

TEST(WriteTflite, KeepsFieldsThatWeftDoesNotReadButNotTheOldWeights) {
  Rewriting model(WithExtras(TwoLayers(), 15, false));
  const Bytes old = ValuesOf(model.graph.weights[0]);
  Must(weft_check_writable(model.path.c_str(), &model.graph, Error()));
  model.Coarsen();
  const Bytes file = model.RoundTrip();
  EXPECT_FALSE(Holds(file, old));
  using flatbuffers::Table;
  const auto text = [](const Table *table, uint16_t field) {
    return table->GetPointer<const flatbuffers::String *>(FieldIndexToOffset(field))->str();
  };
  const auto *root = flatbuffers::GetRoot<Table>(file.data());
  EXPECT_EQ(text(root, 3), "a description");
  EXPECT_EQ(root->GetField<uint32_t>(FieldIndexToOffset(15), 0), 77U);
  const auto *signatures =
      root->GetPointer<const flatbuffers::Vector<Offset<Table>> *>(FieldIndexToOffset(7));
  EXPECT_EQ(text(signatures->Get(0), 2), "serving_default");
}

TEST(WriteTflite, RefusesAnUnknownOffsetRatherThanBreakIt) {
  const Rewriting model(WithExtras(TwoLayers(), 15, true));
  EXPECT_FAILS(model.Write(), WEFT_ERR_UNSUPPORTED, "cannot carry over");
}

template <typename T>
void Append(Bytes &bytes, std::initializer_list<T> values) {
  const Bytes more = BytesOf(std::vector<T>(values));
  bytes.insert(bytes.end(), more.begin(), more.end());
}

TEST(WriteTflite, KeepsTheArchiveOfAssociatedFilesReadable) {
  Bytes file = TwoLayers();
  // One empty member called "ab".
  const auto member = static_cast<uint32_t>(file.size());
  Append<uint16_t>(file, {0x4B50, 0x0403, 10, 0, 0, 0, 33, 0, 0, 0, 0, 0, 0, 2, 0, 0x6261});
  Append<uint16_t>(file,
                   {0x4B50, 0x0201, 10, 10, 0, 0, 0, 33, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0});
  Append<uint32_t>(file, {member});
  Append<uint16_t>(file, {0x6261, 0x4B50, 0x0605, 0, 0, 1, 1});
  Append<uint32_t>(file, {48, member + 32});
  Append<uint16_t>(file, {0});
  Rewriting model(file);
  model.Ignore(2, 1);
  model.Prune();
  EXPECT_NE(model.RoundTrip().size(), file.size());
  zip_t *archive = zip_open(model.output.c_str(), ZIP_RDONLY | ZIP_CHECKCONS, nullptr);
  ASSERT_NE(archive, nullptr);
  EXPECT_STREQ(zip_get_name(archive, 0, 0), "ab");
  zip_discard(archive);
}

TEST(WriteTflite, LayersThatSharedABiasGetTheirOwn) {
  Layers net;
  net.Conv(net.Conv(0, 3, 4), 4, 4);
  net.operators[1].inputs[2] = net.operators[0].inputs[2];
  Rewriting model(net.Finish());
  model.graph.layers[0].conv.filters[1].bias += 5000;
  model.RoundTrip();
}

TEST(WriteTflite, TensorsThatSharedABufferGetTheirOwn) {
  Layers net;
  net.Conv(net.Conv(0, 3, 4), 4, 4);
  Bytes file = net.Finish();
  const auto *tensors = fb::GetModel(file.data())->subgraphs()->Get(0)->tensors();
  auto *second = reinterpret_cast<flatbuffers::Table *>(const_cast<fb::Tensor *>(tensors->Get(5)));
  ASSERT_TRUE(second->SetField<uint32_t>(fb::Tensor::VT_BUFFER, tensors->Get(2)->buffer(), 0));
  Rewriting model(file);
  model.graph.layers[0].conv.filters[1].bias += 5000;
  model.RoundTrip();
}

TEST(WriteTflite, DataAfterTheFlatBufferMovesIntoIt) {
  Layers net;
  net.Conv(net.Conv(0, 3, 4), 4, 4);
  const Bytes data = std::exchange(net.tensors[1].data, {});
  net.tensors[1].offset = 4096;
  net.tensors[1].size = data.size();
  Bytes file = net.Finish();
  file.resize(4096);
  file.insert(file.end(), data.begin(), data.end());
  EXPECT_LT(Rewriting(file).RoundTrip().size(), 4096U);
}

TEST(WriteTflite, AFloatLayerKeepsItsIntegersThroughANegativeGain) {
  const auto reals = [](const Ints &shape, const std::vector<float> &values = {}) {
    return TfliteTensor{fb::TensorType::FLOAT32, shape, {}, {}, BytesOf(values)};
  };
  TfliteBuilder net(reals({1, 3}));
  const int32_t sums =
      net.Operator(fb::Builtin::FULLY_CONNECTED,
                   {0, net.Tensor(reals({2, 3}, {1, 0.3F, -0.6F, 0.2F, -0.7F, 0.5F}))}, reals({}));
  net.Operator(fb::Builtin::MUL, {sums, net.Tensor(reals({2}, {2, -0.5F}))}, reals({}));
  Rewriting model(net.Finish());
  model.Coarsen();
  model.RoundTrip();
}

TEST(WriteTflite, RefusesWhatTheFormatCannotHold) {
  Rewriting model(TwoLayers());
  model.graph.weights[0].zero_points[1] = 5;
  EXPECT_FAILS(model.Write(), WEFT_ERR_UNSUPPORTED, "cannot write weights 't1'");
}

TEST(WriteTflite, RefusesTheGraphOfAnotherModel) {
  const Rewriting model(TwoLayers());
  Layers other;
  other.Conv(0, 3, 8, 3);
  WriteFile(model.path, other.Finish());
  EXPECT_FAILS(model.Write(), WEFT_ERR_ARGUMENT, "not of this model");
}

}  // namespace
}  // namespace weft_test
