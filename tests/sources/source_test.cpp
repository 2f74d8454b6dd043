// What holds for every format, and `weft pack` on top of it.
#include <cmath>
#include <thread>

#include "sources/onnx_writer.h"
#include "support/command.h"
#include "support/tflite_builder.h"

namespace weft_test {
namespace {

using ::testing::HasSubstr;

TEST(Source, TheSameIntegersGiveTheSameBytesFromEveryFormat) {
  const Tensor ohwi = Random({10, 3, 2, 5}, -9, 9), oihw = ohwi.Permuted({0, 3, 1, 2});
  const std::string stored = ohwi.As<int8_t>();
  TfliteBuilder tflite(Int8(1, 0));
  tflite.Operator(fb::Builtin::CONV_2D,
                  {0, tflite.Tensor(Int8(1, 0, ohwi.dims, {stored.begin(), stored.end()}))},
                  Int8(1, 0));
  const ScratchFolder folder;
  std::vector<Bytes> restored;
  std::vector<double> sizes;
  for (const std::string &file :
       {Raw(tflite.Finish()), Npy("|i1", ohwi.dims, stored), Safetensors({I8("c.weight", oihw)}),
        Zip({{"c.weight.npy", Npy("|i1", oihw.dims, oihw.As<int8_t>())}}),
        wire::File(wire::Initialiser("w", wire::kInt8, oihw) +
                   wire::Node("ConvInteger", {"x", "w"}, "y"))}) {
    sizes.push_back(
        Number(WeftJson({"pack", Save(folder / "m", file), "-o", folder / "p"}), {"stream_bytes"}));
    WeftJson({"unpack", folder / "p", "-o", folder / "w.npy"});
    restored.push_back(ReadFile(folder / "w.npy"));
  }
  EXPECT_THAT(sizes, ::testing::Each(sizes[0]));
  EXPECT_THAT(restored, ::testing::Each(restored[0]));
}

TEST(Source, FiltersOfManyChannelsAndTapsKeepTheirOrder) {
  const ScratchFolder folder;
  for (const int side : {3, 8, 9}) {
    const Tensor ohwi = Random({2, side, side, 131}, -99, 99);
    const std::string file = Safetensors({I8("c.weight", ohwi.Permuted({0, 3, 1, 2}))});
    WeftJson({"pack", Save(folder / "m", file), "-o", folder / "p"});
    WeftJson({"unpack", folder / "p", "-o", folder / "w.npy"});
    EXPECT_THAT(ReadText(folder / "w.npy"), ::testing::EndsWith(ohwi.As<int8_t>())) << side;
  }
}

TEST(Source, SaysWhatAWrongFileIsAndWhatToDo) {
  ExpectFileRefused("version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull");
  ExpectFileRefused(Zip({{"archive/data.pkl", "x"}, {"archive/data/0", "y"}}),
                    "pickled checkpoint");
  ExpectFileRefused("\x80\x02\x8a\x0al\xfc\x9c", "safetensors.torch.save_file");
  ExpectFileRefused(Zip({{"model.weights.h5", "x"}}), "Keras");
  ExpectFileRefused("GGUF\x03", "GGUF");
  ExpectFileRefused("\n<!DOCTYPE html>", "web page");
  ExpectFileRefused(R"({"model_type": "gpt2"})", "name the model's folder");
  ExpectFileRefused("hello", "not a TFLite, ONNX, safetensors or NumPy file");
  ExpectFileRefused(Npy("<i4", {1, 2}, "abcdefgh"), "int32");
  const std::string whole = Safetensors({F32("fc.weight", {{2, 2}, {1, 2, NAN, 4}})});
  ExpectFileRefused(whole, "'fc.weight' holds NaN");
  ExpectFileRefused(whole.substr(0, whole.size() - 1), "truncated");
  const ScratchFolder folder;
  ExpectPathRefused(folder / "", "a folder with no");
  Save(folder / "pytorch_model.bin", "\x80\x02\x8a");
  ExpectPathRefused(folder / "", "pickled checkpoint");
}

TEST(Source, ThreadsReadAtOnce) {
  std::vector<std::pair<std::string, std::string>> entries;
  entries.reserve(8);
  for (uint64_t i = 0; i < 8; i++) {
    entries.emplace_back("w" + std::to_string(i) + ".npy",
                         Npy("<f4", {40, 90}, Random({40, 90}, -99, 99, i).As<float>()));
  }
  const ScratchFolder folder;
  Model model;
  Must(model.Load(Save(folder / "m.npz", Zip(entries))));
  std::vector<std::thread> threads(4);
  for (std::thread &thread : threads) {
    thread = std::thread([&] {
      for (size_t i = 0; i < 200; i++) {
        Weights weights;
        ASSERT_EQ(weft_source_read(&model.source, i % 8, &kPerTensor, &weights, nullptr), WEFT_OK);
        ASSERT_EQ(std::memcmp(weights.values, model.graph.weights[i % 8].values, 3600), 0);
      }
    });
  }
  for (std::thread &thread : threads) {
    thread.join();
  }
}

TEST(Source, FindsTheWeightsOfEveryPublicModel) {
  SKIP_WITHOUT_SHARED();
  std::map<std::string, size_t> counts;
  for (const auto &entry : std::filesystem::directory_iterator(SharedPath("models"))) {
    Model model;
    Must(model.Load(entry.path()));
    for (size_t i = 0; i < model.graph.weights_count; i++) {
      counts[entry.path().stem()] += weft_weights_count(&model.graph.weights[i]);
    }
    for (size_t i = 0; i < model.source.left_out_count; i++) {
      EXPECT_TRUE(model.source.left_out[i].minor) << entry.path() << model.source.left_out[i].name;
    }
  }
  EXPECT_EQ(counts["resnet8_float"], 77360);
  EXPECT_EQ(counts["vww_mobilenetv1_int8"], 208112);
  EXPECT_EQ(counts["mobilenetv2_224_int8"], 3471040);
  for (const char *model : {"micro_kws_m_float", "micro_kws_m_qdq", "micro_kws_m_qoperator"}) {
    EXPECT_EQ(counts[model], counts["micro_kws_m_int8"]) << model;
  }
}

TEST(Pack, SaysWhatItQuantisedAndLeftOut) {
  const ScratchFolder folder;
  const std::string path = Save(
      folder / "m", Safetensors({F32("fc.weight", Random({6, 40})), F32("fc.bias", Random({6})),
                                 F32("attn\\u001b.mask", Random({4, 4}))}));
  const Words command = {"pack", path, "-o", folder / "p", "--bits", "3", "--block", "16"};
  const std::string text = Weft(command).out;
  EXPECT_THAT(text, HasSubstr("Quantised 1 float tensor to 3 bits, with a scale per block of 16."));
  EXPECT_THAT(text, HasSubstr("Left out 1 vector"));
  EXPECT_THAT(text, HasSubstr("attn?.mask"));
  const Json report = WeftJson(command);
  EXPECT_EQ(Number(report, {"raw_bytes"}), 90);
  EXPECT_EQ(Number(report, {"left_out", "0", "elements"}), 16);
  EXPECT_EQ(
      Number(WeftJson({"unpack", folder / "p", "-o", folder / "u.npz"}), {"tensors", "0", "bits"}),
      3);
  ExpectRefused({"pack", path, "-o", folder / "p", "--bits", "9"}, "2 to 8 bits");
  ExpectRefused({"pack", path, "-o", folder / "p", "--per", "row"}, "channel");
}

// Through a .weft file and its .npz, every weight keeps its real value.
void ExpectRoundTrip(const std::string &file, const weft_quantisation &quantisation) {
  const ScratchFolder folder;
  WeftJson({"pack", Save(folder / "m", file), "-o", folder / "p", "--bits",
            std::to_string(quantisation.bits), "--block", std::to_string(quantisation.block),
            "--per", weft_granularity_name(quantisation.per)});
  WeftJson({"unpack", folder / "p", "-o", folder / "u.npz"});
  const Model before = Loaded(file, quantisation);
  Model after;
  Must(after.Load(folder / "u.npz"));
  ASSERT_EQ(after.graph.weights_count, before.graph.weights_count);
  EXPECT_EQ(after.source.left_out_count, 0);
  for (size_t t = 0; t < before.graph.weights_count; t++) {
    const weft_weights &a = before.graph.weights[t], &b = after[a.name];
    ASSERT_TRUE(a.rows == b.rows && a.columns == b.columns && a.depthwise == b.depthwise) << a.name;
    for (size_t i = 0; i < weft_weights_count(&a); i++) {
      ASSERT_EQ(weft_weights_real(&a, i / a.columns, i % a.columns),
                weft_weights_real(&b, i / a.columns, i % a.columns))
          << a.name;
    }
  }
}

TEST(Pack, KeepsBitsBlocksAndTheirZeroPoints) {
  const std::string floats =
      Safetensors({F32("c.weight", Random({6, 4, 3, 3})), F32("dw.weight", Random({6, 1, 3, 3})),
                   F32("fc.weight", Random({1, 50})), F32("wte.weight", Random({7, 5}))});
  for (const weft_granularity per : {WEFT_PER_CHANNEL, WEFT_PER_TENSOR, WEFT_PER_BLOCK}) {
    ExpectRoundTrip(floats, {4, per, 16});
  }
  ExpectRoundTrip(Safetensors({I8("w", Random({3, 8})), F32("w_scale", Random({3, 2}, 1000, 9000)),
                               I8("w_zero_point", Random({3, 2}, -128, 127, 5))}),
                  weft_quantisation_default());
}

}  // namespace
}  // namespace weft_test
