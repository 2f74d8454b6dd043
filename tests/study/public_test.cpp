// The public models, against sizes that were worked out without weft.
#include "study/study.h"
#include "weft/load.h"

namespace weft_test {
namespace {

TEST(PublicModels, EveryFileIsMeasuredAndTheSmallOnesDecodeBack) {
  SKIP_WITHOUT_SHARED();
  for (const auto &entry : std::filesystem::directory_iterator(SharedPath("models"))) {
    SCOPED_TRACE(entry.path());
    const Json alone = WeftJson({"measure", entry.path(), "--sizes-only"});
    const Json report = WeftJson(Words{"measure", entry.path()} +
                                 (entry.file_size() < 120000 ? Words{"--verify"} : Words{}));
    EXPECT_GT(Number(report, {"weights"}), 5000);
    EXPECT_TRUE(json_equal(At(report, {"schemes"}), At(alone, {"schemes"})));
    EXPECT_EQ(Number(RankOf(report, "auto"), {"cycles"}) > 0,
              entry.path().extension() != ".safetensors");
  }
}

TEST(PublicModels, AFloatModelIsSweptAtEachWidthOnceCalibrated) {
  SKIP_WITHOUT_SHARED();
  const ScratchFolder folder;
  const std::string model = SharedPath("models/resnet8_float.tflite");
  const std::string x =
      Save(folder / "x.npy", Npy("|u1", {2, 32, 32, 3}, Random({2, 3072}, 0, 255).As<uint8_t>()));
  const Words sweep = {"sweep", model,       "--sparsity", "0",       "--bits",
                       "8,6",   "--schemes", "auto",       "--input", x};
  ExpectRefused(sweep, "give sample inputs with --calibration");
  const Json report = WeftJson(sweep + Words{"--calibration", x});
  EXPECT_NEAR(Number(report, {"points", "1", "weight_snr_db"}), 30, 3);
  EXPECT_EQ(
      Number(report, {"points", "1", "bytes"}),
      Number(WeftJson({"measure", model, "--bits", "6", "--sizes-only"}), {"schemes", "auto"}));
}

// Each tensor coded alone, with no descriptor, padding or scales.
struct Known {
  const char *model;
  double raw, header_body, class_offset, entropy;
};

const Known kKnown[] = {{"resnet8_int8", 77360, 76583, 71942, 70740},
                        {"resnet_large_int8", 479480, 441752, 407121, 404290},
                        {"kws_dscnn_int8", 22016, 22616, 21418, 20786},
                        {"vww_mobilenetv1_int8", 208112, 56119, 38736, 38958},
                        {"ad01_int8", 264192, 187786, 179540, 170143},
                        {"mobilenetv2_224_int8", 3471040, 3415873, 3207911, 3157270}};

double BareBytes(const Json &report, const std::string &scheme) {
  return Number(report, {"schemes", scheme}) - Number(RankOf(report, scheme), {"descriptor_bytes"});
}

// weft's class tables are its own, so its class-offset sizes differ a little either way.
TEST(PublicModels, SizesAgreeWithKnownFigures) {
  SKIP_WITHOUT_SHARED();
  for (const Known &known : kKnown) {
    SCOPED_TRACE(known.model);
    const Json report =
        WeftJson({"measure", SharedPath("models/") + known.model + ".tflite", "--sizes-only"});
    double padding = 0;
    for (const Json &layer : Items(report, "layers")) {
      for (const Json &subsets : Items(layer, "body_sizes")) {
        padding += 8 * Number(subsets, {});
      }
      padding -= Number(layer, {"weights"});
    }
    const double rounding = static_cast<double>(Items(report, "layers").size());
    EXPECT_EQ(BareBytes(report, "raw"), known.raw);
    EXPECT_NEAR(BareBytes(report, "entropy"), known.entropy, rounding);
    EXPECT_NEAR(BareBytes(report, "header-body"), known.header_body,
                rounding + padding + 1e-4 * known.raw);
    EXPECT_NEAR(BareBytes(report, "class-offset") / known.class_offset, 1, 0.011);
  }
}

// The known figures rank weights by their integers, where weft takes real values. Without scales
// the two are the same.
std::string WithoutScales(const std::string &model, const ScratchFolder &folder) {
  Graph graph;
  Must(weft_load_weights(model.c_str(), &graph, Error()));
  std::vector<Stored> tensors;
  for (size_t i = 0; i < graph.weights_count; i++) {
    const weft_weights &w = graph.weights[i];
    tensors.push_back({std::to_string(i) + ".weight",
                       "I8",
                       {static_cast<int>(w.rows), static_cast<int>(w.columns)},
                       {w.values, w.values + weft_weights_count(&w)}});
  }
  return Save(folder / "m.safetensors", Safetensors(tensors));
}

// The zeros that fill NVDLA's weight and mask surfaces, and its surface of group sizes.
double NvdlaOverhead(const Json &report) {
  double bytes = 0;
  for (const Json &layer : Items(report, "layers")) {
    const double weights = Number(layer, {"weights"});
    for (const double used : {weights - Number(layer, {"zeros"}), weights / 8}) {
      bytes += 128 * std::ceil(used / 128) - used;
    }
    bytes += 128;
  }
  return bytes;
}

TEST(PublicModels, PrunedSizesAgreeWithKnownFigures) {
  SKIP_WITHOUT_SHARED();
  const struct {
    const char *sparsity, *group;
    double header_body, class_offset, nvdla, zstd;  // bits a weight
  } cases[] = {{"0", "1", 7.92, 7.44, 8.92, 7.47},
               {"0.5", "1", 7.88, 4.57, 5.00, 4.62},
               {"0.5", "8", 4.38, 3.96, 4.96, 4.19},
               {"0.75", "16", 2.33, 1.98, 2.98, 2.12}};
  const ScratchFolder folder;
  const std::string model = WithoutScales(SharedPath("models/resnet8_int8.tflite"), folder);
  for (const auto &known : cases) {
    SCOPED_TRACE(std::string(known.sparsity) + " of " + known.group);
    const Json report = WeftJson({"measure", model, "--sparsity", known.sparsity, "--group",
                                  known.group, "--schemes", "all"});
    const double to_bits = 8 / Number(report, {"weights"});
    EXPECT_NEAR(BareBytes(report, "header-body") * to_bits, known.header_body, 0.01);
    EXPECT_NEAR(BareBytes(report, "class-offset") * to_bits, known.class_offset, 0.03);
    EXPECT_NEAR((BareBytes(report, "nvdla") - NvdlaOverhead(report)) * to_bits, known.nvdla, 0.01);
    EXPECT_NEAR(BareBytes(report, "zstd-19") * to_bits, known.zstd, 0.01);
  }
}

}  // namespace
}  // namespace weft_test
