#include "study/study.h"

namespace weft_test {
namespace {

using Deltas = std::vector<int8_t>;

weft_matrix Matrix(const Deltas &deltas, size_t rows, size_t taps = 1, uint32_t bits = 8) {
  return {deltas.data(), rows, deltas.size() / rows, taps, bits};
}

Bytes Encoded(const char *name, const weft_matrix &matrix) {
  const weft_coder coder = Coder(name);
  const weft_survey survey = Survey(matrix);
  uint8_t *bytes = nullptr;
  Must(weft_coder_verify(&coder, &matrix, &survey, &bytes, Error()));
  const std::unique_ptr<uint8_t, void (*)(void *)> owner(bytes, free);
  return {bytes, bytes + RegionBytes(name, matrix)};
}

// Runs of zeros of any length, between deltas of any density.
Deltas RandomDeltas(weft_random *random, size_t count, uint32_t bits) {
  Deltas deltas(count);
  const int32_t top = (1 << weft_random_range(random, 1, static_cast<int32_t>(bits))) / 2;
  const int32_t density = weft_random_range(random, 0, 4) * 25;
  const int32_t gaps = weft_random_range(random, 0, 3) * 4;
  for (size_t i = 0; i < count; i++) {
    if (weft_random_percent(random, gaps)) {
      i += weft_random_range(random, 0, 70);
    } else if (weft_random_percent(random, density)) {
      deltas[i] = static_cast<int8_t>(weft_random_range(random, -top, top - 1));
    }
  }
  return deltas;
}

void ExpectEveryRoundTrip(const weft_matrix &matrix, uint32_t subset_size, const char *set) {
  const weft_codec codec = {WEFT_ALL_SCHEMES, subset_size, 3};
  weft_coders coders = {};
  Must(weft_coders_add_named(&coders, set, &codec, Error()));
  const weft_survey survey = Survey(matrix);
  for (size_t c = 0; c < coders.count; c++) {
    EXPECT_EQ(weft_coder_verify(&coders.items[c], &matrix, &survey, nullptr, Error()), WEFT_OK)
        << Error()->message;
  }
}

TEST(Coders, EverySizeIsThatOfAnEncodingThatDecodesBack) {
  for (uint64_t seed = 1; seed <= 300 && !HasFailure(); seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    // Some have several bands.
    const size_t rows = weft_random_range(&random, 1, seed % 30 == 0 ? 1500 : 40);
    const size_t taps = weft_random_range(&random, 0, 3);
    const size_t columns = std::max<size_t>(taps, 1) * weft_random_range(&random, 1, 80);
    const uint32_t bits = seed % 2 == 0 ? 8 : weft_random_range(&random, 2, 7);
    const Deltas deltas = RandomDeltas(&random, rows * columns, bits);
    ExpectEveryRoundTrip(Matrix(deltas, rows, taps, bits), 4U << seed % 3,
                         seed % 7 == 0 ? "all" : "default");
  }
}

TEST(Coders, GeneralCodecsSpanBlocks) {
  Deltas deltas((1 << 20) + 13);
  weft_random random = {1};
  weft_random_fill(&random, deltas.data(), deltas.size());
  ExpectEveryRoundTrip(Matrix(deltas, 1), 8, "lz4");
  ExpectEveryRoundTrip(Matrix(deltas, 1, 1, 4), 8, "zstd");
}

TEST(Coders, VerifyingFindsASizeThatIsWrong) {
  const Deltas deltas(64, 5);
  const weft_matrix matrix = Matrix(deltas, 4);
  weft_survey survey = Survey(matrix);
  survey.busy_squares--;
  const weft_coder coder = Coder("block-csr-4x4");
  EXPECT_FAILS(weft_coder_verify(&coder, &matrix, &survey, nullptr, Error()), WEFT_ERR_MISMATCH,
               "region 0 takes 64 bytes, not 48");
}

TEST(Coders, WeftsStreamsHaveTheGoldenEncodersSize) {
  for (uint64_t seed = 1; seed <= 60; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    const weft_codec codec = {WEFT_ALL_SCHEMES, 4U << seed % 3,
                              3 + static_cast<uint32_t>(seed % 2)};
    const size_t rows = weft_random_range(&random, 1, 20);
    const Deltas deltas =
        RandomDeltas(&random, rows * codec.subset_size * weft_random_range(&random, 1, 9), 8);
    Bytes out(weft_encode_bound(deltas.size()));
    weft_descriptor stream;
    weft_encode(&codec, deltas.data(), deltas.size(), out.data(), &stream);
    const weft_size size = SizeOf(Coder("auto", codec), Matrix(deltas, rows));
    EXPECT_EQ(size.bytes, weft_stream_bytes(&stream));
    EXPECT_EQ(size.scheme, stream.scheme);
  }
}

TEST(Coders, SizesOfASmallMatrixAreAsWorkedByHand) {
  Deltas deltas(4 * 16);
  deltas[0] = 1;
  deltas[1] = 1;
  deltas[40] = -3;
  const weft_matrix matrix = Matrix(deltas, 4);
  EXPECT_EQ(RegionBytes("raw", Matrix(deltas, 4, 1, 3)), 64 * 3 / 8);
  EXPECT_EQ(RegionBytes("run-length", matrix), 8);  // 3 deltas and 2 fillers of 12 bits
  EXPECT_EQ(RegionBytes("csr", matrix), 3 + 2 + 1);
  EXPECT_EQ(RegionBytes("block-csr-1x8", matrix), 16 + 1 + 1);
  EXPECT_EQ(RegionBytes("block-csr-4x4", matrix), 32 + 1 + 1);
  EXPECT_EQ(RegionBytes("2:4", matrix), 32 + 8);
  EXPECT_EQ(RegionBytes("palette", matrix), 3 + 16);
  EXPECT_EQ(RegionBytes("huffman", matrix), 3 + 9);  // 6 lengths; 61 + 2 * 3 bits
  EXPECT_EQ(RegionBytes("entropy", matrix), 3);      // 20.2 bits
}

TEST(Coders, TwoOfFourSaysWhenItCannotHoldAMatrix) {
  Deltas deltas = {0, 7, 0, -7, 0, 0, 0, 1, 3, 0, 0, 0};
  EXPECT_EQ(Encoded("2:4", Matrix(deltas, 1)), (Bytes{7, 0xf9, 0, 1, 3, 0, 0xed, 0x0c}));
  deltas[0] = 1;
  const weft_size size = SizeOf(Coder("2:4"), Matrix(deltas, 1));
  EXPECT_FALSE(size.held);
  EXPECT_EQ(size.bytes, SizeOf(Coder("raw"), Matrix(deltas, 1)).bytes);
}

TEST(Coders, HuffmanLimitsItsLengths) {
  Deltas deltas;
  for (int code = 0, count = 1, next = 2; code < 20;
       code++, count = std::exchange(next, count + next)) {
    deltas.insert(deltas.end(), count, static_cast<int8_t>(code));
  }
  ExpectEveryRoundTrip(Matrix(deltas, 1), 8, "huffman");
  EXPECT_LT(RegionBytes("huffman", Matrix(deltas, 1)),
            RegionBytes("entropy", Matrix(deltas, 1)) * 21 / 20);
}

TEST(Coders, NvdlaScansCubesByKernelThenTapThenChannelInAlignedSurfaces) {
  const size_t kernels = 33, taps = 2, channels = 65;
  Deltas deltas(kernels * taps * channels);
  const auto at = [&](size_t kernel, size_t tap, size_t channel) -> int8_t & {
    return deltas[(kernel * taps + tap) * channels + channel];
  };
  at(0, 0, 1) = 1;
  at(1, 0, 0) = 2;
  at(0, 1, 0) = 3;
  at(0, 0, 64) = 4;
  at(32, 0, 0) = 5;
  Bytes expected(128 + 640 + 128);
  std::iota(expected.begin(), expected.begin() + 5, 1);
  for (const size_t bit : {1, 64, 32 * 64, 2 * 32 * 64, 32 * 130}) {
    expected[128 + bit / 8] = static_cast<uint8_t>(1 << bit % 8);
  }
  expected[768] = 4;
  expected[772] = 1;
  EXPECT_EQ(Encoded("nvdla", Matrix(deltas, kernels, taps)), expected);
}

}  // namespace
}  // namespace weft_test
