// Safetensors and NumPy files.
#include <cmath>

#include "sources/sources.h"

namespace weft_test {
namespace {

using ::testing::HasSubstr;

// With 127 among them, so that one scale keeps them all.
Tensor Full(const Dims &dims, uint64_t seed = 1) {
  Tensor tensor = Random(dims, -127, 127, seed);
  tensor.values[0] = 127;
  return tensor;
}

// For whole numbers up to 127, which both types hold.
std::string Halves(const Tensor &tensor, bool brain) {
  std::vector<uint16_t> halves;
  for (const float value : tensor.values) {
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    const uint32_t half = (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10));
    halves.push_back(static_cast<uint16_t>(brain || value == 0 ? bits >> 16 : half));
  }
  return Raw(halves);
}

std::string Swapped(std::string bytes, int size) {
  for (auto element = bytes.begin(); element != bytes.end(); element += size) {
    std::reverse(element, element + size);
  }
  return bytes;
}

TEST(Named, EveryTypeAndOrderAtSizesAroundTheTiles) {
  for (const Dims &dims : {Dims{2, 3}, {33, 64}, {67, 130}, {290, 71}}) {
    SCOPED_TRACE(Joined(dims));
    const Tensor w = Full(dims), turned = w.Permuted({1, 0});
    for (const bool transposed : {false, true}) {
      const Tensor &t = transposed ? turned : w;
      const std::string name = transposed ? "dense/kernel" : "fc.weight";
      for (const Stored &stored :
           {F32(name, t), I8(name, t), Stored{name, "F16", t.dims, Halves(t, false)},
            Stored{name, "BF16", t.dims, Halves(t, true)},
            Stored{name, "F64", t.dims, t.As<double>()}}) {
        Loaded(Safetensors({stored})).Expect(name, WEFT_ROLE_MATRIX, w);
      }
      Loaded(Npy(">f4", dims, Swapped(t.As<float>(), 4), transposed))
          .Expect("", WEFT_ROLE_MATRIX, w);
      Loaded(Zip({{"arr_0.npy", Npy(">f2", dims, Swapped(Halves(t, false), 2), transposed)}},
                 transposed ? ZIP_CM_STORE : ZIP_CM_DEFLATE))
          .Expect("arr_0", WEFT_ROLE_MATRIX, w);
    }
  }
}

TEST(Named, EveryFiniteFloat16IsWidenedExactly) {
  std::vector<uint16_t> halves(0x7c00);
  std::iota(halves.begin(), halves.end(), 0);
  const Model model = Loaded(
      Safetensors({I8("w", Random({0x7c00, 2})), {"w_scale", "F16", {0x7c00}, Raw(halves)}}));
  for (const uint16_t half : halves) {
    const int exponent = half >> 10;
    ASSERT_EQ(model["w"].scales[half],
              std::ldexp((half & 1023) + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25));
  }
}

TEST(Named, PyTorchLayoutsFollowFromNamesAndShapes) {
  const Tensor conv = Random({6, 4, 2, 3}), single = Random({6, 1, 3, 3}),
               first = Random({5, 1, 3, 3});
  const Tensor line = Random({1, 4, 1}), table = Random({9, 4}), places = Random({1, 5, 4});
  Model model = Loaded(Safetensors({I8("a.weight", conv),
                                    F32("a.bias", Random({6})),
                                    I8("b.weight", single),
                                    I8("first.weight", first),
                                    I8("up.weight", conv),
                                    F32("up.bias", Random({4})),
                                    I8("up2.weight", conv),
                                    F32("up2.bias", Random({8})),
                                    I8("out.weight", line),
                                    I8("embed_tokens.weight", table),
                                    I8("pos_embed", places),
                                    I8("patch_embed.proj.weight", conv),
                                    F32("cls_token", Random({1, 1, 4})),
                                    F32("attn.bias", Random({1, 1, 4, 4})),
                                    {"index", "I64", {2, 2}, std::string(32, '\0')},
                                    {"small.weight", "F8_E4M3", {2, 2}, "abcd"},
                                    F32("none.weight", Random({0, 4}))}));
  model.Expect("a.weight", WEFT_ROLE_CONV, conv.Permuted({0, 2, 3, 1}));
  model.Expect("patch_embed.proj.weight", WEFT_ROLE_CONV, conv.Permuted({0, 2, 3, 1}));
  model.Expect("b.weight", WEFT_ROLE_DEPTHWISE, single.Permuted({1, 2, 3, 0}));
  model.Expect("first.weight", WEFT_ROLE_CONV, first.Permuted({0, 2, 3, 1}));
  model.Expect("up.weight", WEFT_ROLE_CONV, conv.Permuted({1, 2, 3, 0}));
  model.Expect("up2.weight", WEFT_ROLE_CONV,
               conv.Reshaped({2, 3, 4, 2, 3}).Permuted({0, 2, 3, 4, 1}).Reshaped({8, 2, 3, 3}));
  model.Expect("out.weight", WEFT_ROLE_CONV, line.Reshaped({1, 1, 1, 4}));
  model.Expect("embed_tokens.weight", WEFT_ROLE_EMBEDDING, table);
  model.Expect("pos_embed", WEFT_ROLE_EMBEDDING, places.Reshaped({5, 4}));
  EXPECT_EQ(model.source.tensor_count, 9);
  EXPECT_THAT(model.left_out["cls_token"], HasSubstr("vector"));
  EXPECT_THAT(model.left_out["attn.bias"], HasSubstr("mask"));
  EXPECT_THAT(model.left_out["index"], HasSubstr("type"));
  EXPECT_THAT(model.left_out["small.weight"], HasSubstr("F8_E4M3"));
  EXPECT_EQ(model.left_out["none.weight"], "empty");
}

TEST(Named, Gpt2sLayersAreTransposedButNotLinearOnesOfTheSameNames) {
  const Tensor square = Random({4, 4}), wide = Random({4, 12});
  const Model gpt2 = Loaded(
      Safetensors({I8("h.0.attn.c_attn.weight", wide), I8("h.0.attn.c_proj.weight", square)}));
  gpt2.Expect("h.0.attn.c_attn.weight", WEFT_ROLE_MATRIX, wide.Permuted({1, 0}));
  gpt2.Expect("h.0.attn.c_proj.weight", WEFT_ROLE_MATRIX, square.Permuted({1, 0}));
  Loaded(Safetensors({I8("h.0.attn.c_attn.weight", wide.Permuted({1, 0})),
                      I8("h.0.attn.c_proj.weight", square)}))
      .Expect("h.0.attn.c_proj.weight", WEFT_ROLE_MATRIX, square);
}

TEST(Named, NumPyArraysAreAsStoredUnlessNamedAsAFrameworkWould) {
  const Tensor w = Random({2, 3, 4, 5});
  const std::string npy = Npy("|i1", w.dims, w.As<int8_t>());
  Model model = Loaded(Zip({{"arr_0.npy", npy},
                            {"c.weight.npy", npy},
                            {"conv2d/kernel:0.npy", npy},
                            {"d/depthwise_kernel.npy", npy},
                            {"notes.txt", "x"},
                            {"meta.npy", Npy("|O", {}, "x")}}));
  model.Expect("arr_0", WEFT_ROLE_CONV, w);
  model.Expect("c.weight", WEFT_ROLE_CONV, w.Permuted({0, 2, 3, 1}));
  model.Expect("conv2d/kernel:0", WEFT_ROLE_CONV, w.Permuted({3, 0, 1, 2}));
  model.Expect("d/depthwise_kernel", WEFT_ROLE_DEPTHWISE, w.Reshaped({1, 2, 3, 20}));
  EXPECT_THAT(model.left_out["meta"], HasSubstr("pickled"));
  Loaded(Npy("|i1", w.dims, w.Permuted({3, 2, 1, 0}).As<int8_t>(), true))
      .Expect("", WEFT_ROLE_CONV, w);
}

TEST(Named, APrunedLayerIsItsOriginalTimesItsMask) {
  const Tensor w = {{2, 3}, {1, 500, 3, -127, 5, 6}}, mask = {{2, 3}, {1, 0, 1, 1, 1, 0}};
  for (const Stored &stored : {F32("fc.weight_mask", mask),
                               Stored{"fc.weight_mask", "BOOL", mask.dims, mask.As<int8_t>()}}) {
    const Model model = Loaded(Safetensors({F32("fc.weight_orig", w), stored}));
    model.Expect("fc.weight", WEFT_ROLE_MATRIX, {{2, 3}, {1, 0, 3, -127, 5, 0}});
    EXPECT_EQ(model.source.left_out_count, 0);
  }
}

TEST(Named, IntegersTakeTheScalesBesideThem) {
  const Tensor w = {{2, 4}, {1, 2, 9, 4, 9, 6, 7, 9}};
  Loaded(Safetensors({I8("fc.weight", w), F32("fc.weight_scale", {{2, 2}, {1, 2, 3, 4}})}))
      .Expect("fc.weight", WEFT_ROLE_MATRIX, {{2, 4}, {1, 2, 18, 8, 27, 18, 28, 36}});
  Loaded(Npy("|u1", w.dims, w.As<int8_t>()))
      .Expect("", WEFT_ROLE_MATRIX, {{2, 4}, {-8, -7, 0, -5, 0, -3, -2, 0}});
}

TEST(Named, ACopyOfAnEmbeddingIsTiedButANearCopyIsNot) {
  const Tensor table = Full({9, 20});
  Tensor near = table;
  near.values.back() /= 2;
  const std::string npy = Npy("<f4", table.dims, table.As<float>());
  for (const std::string &file : {Safetensors({F32("lm_head.weight", table),
                                               F32("near.weight", near), F32("wte.weight", table)}),
                                  Zip({{"lm_head.weight.npy", npy},
                                       {"near.weight.npy", Npy("<f4", near.dims, near.As<float>())},
                                       {"wte.weight.npy", npy}})}) {
    const Model model = Loaded(file);
    EXPECT_EQ(model.source.tensor_count, 2);
    EXPECT_THAT(model.left_out,
                ::testing::ElementsAre(std::pair{"lm_head.weight", "tied to wte.weight"}));
  }
}

class Shards : public ::testing::Test {
 protected:
  Shards() {
    std::filesystem::create_directory(folder_ / "m");
    Save(folder_ / "m/1.safetensors", Safetensors({F32("h.10.weight_orig", Full({2, 3}))}));
    Save(folder_ / "m/2.safetensors", second_);
  }

  // Returns the model's folder.
  std::string Index(const std::string &shard, const std::string &before = "") const {
    Save(folder_ / "m/model.safetensors.index.json",
         before +
             "{\"weight_map\": {\r\n\"h.10.weight_orig\": \"1.safetensors\", \"h.2.weight\": \"" +
             shard + "\"}}");
    return folder_ / "m";
  }

  ScratchFolder folder_;
  std::string second_ = Safetensors(
      {I8("h.2.weight", Random({4, 5})), F32("h.10.weight_mask", Random({2, 3}, 1, 1))});
};

TEST_F(Shards, AreOneModelInNaturalOrder) {
  Model model;
  Must(model.Load(Index("2.safetensors", "\xef\xbb\xbf\n")));
  EXPECT_EQ(model.Index("h.2.weight"), 0);
  model.Expect("h.10.weight", WEFT_ROLE_MATRIX, Full({2, 3}));
  EXPECT_FAILS(
      weft_source_refuse_overwrite(&model.source, (folder_ / "m/2.safetensors").c_str(), Error()),
      WEFT_ERR_ARGUMENT, "overwrite");
}

TEST_F(Shards, CannotLeaveTheFolder) {
  Save(folder_ / "outside", second_);
  std::filesystem::create_symlink("../outside", folder_ / "m/link");
  for (const std::string &shard :
       {std::string("../outside"), folder_ / "outside", std::string("link")}) {
    ExpectPathRefused(Index(shard), "outside the model's folder");
  }
}

TEST_F(Shards, MustBeThereAndHoldTheirTensors) {
  ExpectPathRefused(folder_ / "m", "no index of shards");
  ExpectPathRefused(Index("3.safetensors"), "cannot read 3.safetensors");
  ExpectPathRefused(Index("1.safetensors"), "which lacks it");
  ExpectPathRefused(Index("2.safetensors", "// mine\n"), "not valid JSON: line 1");
  Save(folder_ / "m/pointer", "version https://git-lfs.github.com/spec/v1\n");
  ExpectPathRefused(Index("pointer"), "git lfs pull");
  Save(folder_ / "m/1.bin", Zip({{"archive/data.pkl", "x"}}));
  ExpectPathRefused(Index("1.bin"), "pickled checkpoint");
}

TEST(Named, FilesSurviveDamage) {
  ExpectSurvivesDamage(Safetensors(
      {F32("c.weight_orig", Random({2, 2, 1, 2})), I8("c.weight_mask", Random({2, 2, 1, 2})),
       I8("wte.weight", Random({2, 4})), F32("wte.weight_scale", Random({2, 2})),
       I8("t.weight", Random({2, 3, 2})), F32("t.bias", Random({6}))}));
  const std::string npy = Npy(">f4", {2, 3}, Random({2, 3}).As<float>(), true);
  ExpectSurvivesDamage(npy, 500);
  ExpectSurvivesDamage(Zip({{"a.npy", npy}, {"b.npy", npy}}), 500);
}

TEST(Named, AChangedByteInAnArchiveIsNoticed) {
  std::string file =
      Zip({{"w.npy", Npy("|i1", {100, 100}, Random({100, 100}).As<int8_t>())}}, ZIP_CM_STORE);
  file[9000] ^= 1;
  ExpectFileRefused(file, "CRC");
}

}  // namespace
}  // namespace weft_test
