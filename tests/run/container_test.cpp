#include "weft/container.h"

#include <zlib.h>

#include "support/network.h"

namespace weft_test {
namespace {

Bytes Pack(const weft_graph &graph, weft_codec codec, uint32_t interleave) {
  Image image;
  Must(weft_image_build(graph.weights, graph.weights_count, &codec, interleave, weft_encode, &image,
                        Error()));
  Bytes bytes(weft_container_bytes(&graph, &image) + 1);
  FILE *file = fmemopen(bytes.data(), bytes.size(), "wb");
  Must(weft_container_write(file, &graph, &image, Error()));
  EXPECT_EQ(static_cast<size_t>(ftell(file)), bytes.size() - 1);
  fclose(file);
  bytes.pop_back();
  return bytes;
}

Graph RandomWeights(weft_random *random) {
  Graph all;
  for (int count = weft_random_range(random, 1, 3); count > 0; count--) {
    Graph layer = SyntheticGraph(weft_random_conv(random, 1, 6), random);
    weft_weights &weights = layer.weights[0];
    const int32_t low = weights.type == WEFT_INT8 ? -128 : 0;
    weights.scales[0] = weft_random_percent(random, 50) ? 1 : 0.37F;
    weights.zero_points[0] = weft_random_percent(random, 50) ? weights.zero_points[0] : low;
    Must(weft_graph_add_weights(&all, &weights, Error()));
  }
  return all;
}

weft_status Read(const Bytes &bytes, weft_graph *graph) {
  return weft_container_read(bytes.data(), bytes.size(), weft_decode, graph, Error());
}

void RenewChecksum(Bytes *bytes) {
  const auto sum = static_cast<uint32_t>(crc32_z(0, bytes->data(), bytes->size() - 4));
  std::memcpy(&*(bytes->end() - 4), &sum, 4);
}

template <typename T>
std::vector<T> Span(const T *first, size_t count) {
  return {first, first + count};
}

void ExpectSame(const weft_weights &a, const weft_weights &b) {
  EXPECT_STREQ(a.name, b.name);
  EXPECT_EQ(a.type, b.type);
  ASSERT_EQ(a.depthwise, b.depthwise);
  ASSERT_TRUE(weft_shape_equal(&a.shape, &b.shape));
  const size_t filters = weft_weights_filters(&a);
  EXPECT_EQ(Span(a.values, weft_weights_count(&a)), Span(b.values, weft_weights_count(&b)));
  EXPECT_EQ(Span(a.scales, filters), Span(b.scales, filters));
  EXPECT_EQ(Span(a.zero_points, filters), Span(b.zero_points, filters));
}

TEST(Container, RestoresEverythingAboutItsTensors) {
  for (uint64_t seed = 0; seed < 100; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    const Graph original = RandomWeights(&random);
    const weft_codec codec = {WEFT_SCHEME_BIT(seed / 7 % WEFT_SCHEME_COUNT), 4U << seed % 3,
                              seed % 2 == 0 ? 3U : 4U};
    Graph restored;
    Must(Read(Pack(original, codec, static_cast<uint32_t>(seed % 5)), &restored));
    ASSERT_EQ(restored.weights_count, original.weights_count);
    for (size_t i = 0; i < original.weights_count; i++) {
      ExpectSame(restored.weights[i], original.weights[i]);
    }
  }
}

// Users keep these files, so these bytes must open in every later release.
Bytes VersionOne() {
  Bytes bytes = {0x89, 'W',  'E',  'F',  'T',  0x0d, 0x0a, 0x1a,  // magic
                 1,    0,    0,    0,    1,    0,    0,    0,    8,
                 0,    0,    0,    1,    0,    0,    0,  // version, tensors, m, interleave
                 50,   0,    0,    0,    0,    0,    0,    0,    4,
                 0,    0,    0,    0,    0,    0,    0,  // record and image bytes
                 1,    0,    0,    0,    'w',  1,    2,    2,    2,
                 0,    0,    0,    8,    0,    0,    0,                // name, type, flags, shape
                 0,    0,    0,    0x3f, 0,    0,    0,    0x40, 200,  // scales, zero point
                 6,    0x11, 0x02, 0x33, 0x01, 2,    0,    0,    0,    // descriptor
                 0,    0,    0,    0,    1,    0,    0,    0,    1,
                 0,    0,    0,    3,    0,    0,    0,         // its regions
                 0x10, 0x12, 0x81, 0x98, 0,    0,    0,    0};  // image, checksum
  RenewChecksum(&bytes);
  return bytes;
}

TEST(Container, ReadsVersionOneAsDocumented) {
  Graph graph;
  Must(Read(VersionOne(), &graph));
  ASSERT_EQ(graph.weights_count, 1U);
  const weft_weights &weights = graph.weights[0];
  EXPECT_STREQ(weights.name, "w");
  EXPECT_EQ(weights.type, WEFT_UINT8);
  EXPECT_THAT(Span(weights.scales, 2), ::testing::ElementsAre(0.5, 2));
  EXPECT_EQ(Span(weights.values, 16), (Bytes{200, 200, 200, 200, 200, 200, 200, 200, 201, 199, 200,
                                             202, 197, 200, 200, 203}));
}

TEST(Container, NoticesEveryTruncationAndFlippedBit) {
  const Bytes whole = VersionOne();
  for (size_t i = 0; i < whole.size(); i++) {
    Graph graph;
    EXPECT_FAILS(Read(Bytes(whole.data(), whole.data() + i), &graph), WEFT_ERR_FORMAT,
                 i < 5 ? "not a .weft file" : "truncated");
    for (int bit = 0; bit < 8; bit++) {
      Bytes damaged = whole;
      damaged[i] = static_cast<uint8_t>(damaged[i] ^ 1 << bit);
      ASSERT_NE(Read(damaged, &graph), WEFT_OK) << "byte " << i << ", bit " << bit;
    }
  }
}

TEST(Container, SurvivesWrongContentsUnderARightChecksum) {
  size_t refused = 0;
  for (uint64_t seed = 0; seed < 2000; seed++) {
    weft_random random = {seed};
    Bytes bytes = VersionOne();
    const int32_t at = weft_random_range(&random, 12, static_cast<int32_t>(bytes.size()) - 5);
    bytes[at] = static_cast<uint8_t>(weft_random_next(&random));
    RenewChecksum(&bytes);
    Graph graph;
    const bool failed = Read(bytes, &graph) != WEFT_OK;
    refused += failed;
    ASSERT_EQ(graph.weights_count, failed ? 0U : 1U) << "seed " << seed;
  }
  EXPECT_GT(refused, 1000U);
}

TEST(Container, NamesANewerVersionAndATextModeCopy) {
  Graph graph;
  Bytes bytes = VersionOne();
  bytes[8] = 9;
  EXPECT_FAILS(Read(bytes, &graph), WEFT_ERR_UNSUPPORTED, "version 9");
  bytes.erase(bytes.begin() + 5);
  EXPECT_FAILS(Read(bytes, &graph), WEFT_ERR_FORMAT, "line ends");
}

}  // namespace
}  // namespace weft_test
