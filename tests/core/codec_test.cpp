#include "weft/codec.h"

#include <algorithm>

#include "support/streams.h"
#include "weft/synthetic.h"

namespace weft_test {
namespace {

using ::testing::ElementsAre;

constexpr uint32_t kHeaderBody = WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY);

Stream Example(uint32_t header_bits = 3) {
  return Encode({0, 0, 0, 0, 0, 0, 0, 0, 1, -1, 0, 2, -3, 0, 0, 3}, {kHeaderBody, 8, header_bits});
}

// Runs `check` on seeded deltas under every scheme, m and h.
template <typename Check>
void ForRandomStreams(Check check) {
  for (uint64_t seed = 0; seed < 400; seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    const weft_codec codec = {WEFT_SCHEME_BIT(weft_random_range(&random, 0, WEFT_SCHEME_COUNT - 1)),
                              4U << weft_random_range(&random, 0, 2),
                              static_cast<uint32_t>(weft_random_range(&random, 3, 4))};
    Deltas deltas(codec.subset_size * weft_random_range(&random, 1, 70));
    weft_random_deltas(&random, deltas.data(), deltas.size(), codec.subset_size);
    check(deltas, codec, &random);
  }
}

TEST(HeaderBody, EncodesTheSpecificationsExample) {
  const Stream stream = Example();
  EXPECT_THAT(stream.bytes, ElementsAre(0x10, 0x12, 0x81, 0x98));
  std::vector<uint32_t> words(weft_descriptor_words(&stream.descriptor));
  weft_descriptor_pack(&stream.descriptor, words.data());
  EXPECT_THAT(words, ElementsAre(0x01330211, 2, 0, 1, 1, 3));
  EXPECT_EQ(weft_stream_bytes(&stream.descriptor), 28U);
}

TEST(HeaderBody, PacksPlanesOfFourAndSixteenBits) {
  EXPECT_THAT(Encode({-1, 1, 0, -2, 0, 0, -1, 0}, {kHeaderBody, 4, 4}).bytes,
              ElementsAre(0x12, 0xa9, 0x04));
  Deltas deltas(16);
  deltas[0] = 1;
  deltas[15] = -1;
  EXPECT_THAT(Encode(deltas, {kHeaderBody, 16, 4}).bytes,
              ElementsAre(0x02, 0x00, 0x80, 0x01, 0x00));
}

TEST(HeaderBody, OmitsTheRarestSizeAndRoundsItUp) {
  Deltas deltas;
  for (int size = 1; size <= 8; size++) {
    deltas.insert(deltas.end(), size == 5 ? 8 : 16, static_cast<int8_t>(-(1 << (size - 1))));
  }
  const Stream stream = Encode(deltas, {kHeaderBody, 8, 3});
  EXPECT_EQ(weft_omitted_size(&stream.descriptor), 5U);
  EXPECT_EQ(stream.descriptor.regions[1].bytes, 2U * (1 + 2 + 3 + 4 + 6 + 7 + 8) + 6);
}

TEST(HeaderBody, AcceptsWideBodiesOfZerosAndIgnoresPaddingBits) {
  Stream stream = Example();
  stream.bytes = {0xd0, 0, 0, 0};
  Deltas deltas;
  EXPECT_EQ(stream.Decode(&deltas), WEFT_STREAM_OK);
  EXPECT_EQ(deltas, Deltas(16));
  EXPECT_TRUE(weft_subset_empty(&deltas[8], 8));
  deltas[15] = -128;
  EXPECT_FALSE(weft_subset_empty(&deltas[8], 8));
}

TEST(Errors, FollowThePriorityOfTheSpecification) {
  Stream stream = Example(4);
  stream.bytes.resize(8);
  stream.descriptor.regions[1].bytes = 4;
  EXPECT_EQ(stream.Status(), WEFT_STREAM_TRAILING);
  stream.descriptor.regions[1].bytes = 2;
  EXPECT_EQ(stream.Status(), WEFT_STREAM_TRUNCATED);
  stream.bytes[0] = 0x90;
  EXPECT_EQ(stream.Status(), WEFT_STREAM_BAD_HEADER);
  stream.descriptor.regions[0].bytes = 2;
  EXPECT_EQ(stream.Status(), WEFT_STREAM_TRAILING);
  stream.descriptor.regions[1].address = 7;
  EXPECT_EQ(stream.Status(), WEFT_STREAM_BUS_ERROR);
  stream.descriptor.version = 2;
  EXPECT_EQ(stream.Status(), WEFT_STREAM_BAD_DESCRIPTOR);
}

TEST(Errors, EveryUnknownDescriptorValueIsRefused) {
  const std::vector<void (*)(weft_descriptor *)> faults = {
      [](weft_descriptor *d) { d->version = 0; },
      [](weft_descriptor *d) { d->scheme = 9; },
      [](weft_descriptor *d) { d->scheme = WEFT_SCHEME_RAW; },
      [](weft_descriptor *d) { d->subset_log2 = 1; },
      [](weft_descriptor *d) { d->subset_log2 = 5; },
      [](weft_descriptor *d) { d->region_count = 3; },
      [](weft_descriptor *d) { d->parameter_count = 1; },
      [](weft_descriptor *d) { d->options = weft_header_body_options(3, 0); },
      [](weft_descriptor *d) { d->options = weft_header_body_options(3, 8); },
      [](weft_descriptor *d) { d->options = weft_header_body_options(4, 1); },
      [](weft_descriptor *d) { d->options = weft_header_body_options(5, 0); },
      [](weft_descriptor *d) { d->options |= 0x100; },
      [](weft_descriptor *d) { d->subsets = 0; },
      [](weft_descriptor *d) { d->subsets = 1U << 26; },
      [](weft_descriptor *d) { d->regions[1].first_bit = 4; },
      [](weft_descriptor *d) { d->regions[1].address = UINT32_MAX - 1; },
  };
  for (size_t i = 0; i < faults.size(); i++) {
    Stream stream = Example();
    faults[i](&stream.descriptor);
    EXPECT_EQ(stream.Status(), WEFT_STREAM_BAD_DESCRIPTOR) << "fault " << i;
  }
}

TEST(Errors, ARegionBelowTheMemoryIsABusError) {
  Stream stream = Example();
  Deltas deltas(16);
  const weft_memory memory = {stream.bytes.data(), stream.bytes.size(), UINT32_MAX - 3};
  EXPECT_EQ(weft_decode(&stream.descriptor, memory, deltas.data()), WEFT_STREAM_BUS_ERROR);
  weft_descriptor_relocate(&stream.descriptor, memory.base);
  EXPECT_EQ(weft_decode(&stream.descriptor, memory, deltas.data()), WEFT_STREAM_OK);
}

TEST(Codec, RoundTripsThroughTheStoredDescriptor) {
  ForRandomStreams([](const Deltas &deltas, weft_codec codec, weft_random *) {
    Stream stream = Encode(deltas, codec);
    uint32_t words[WEFT_MAX_DESCRIPTOR_WORDS];
    const size_t count = weft_descriptor_words(&stream.descriptor);
    weft_descriptor_pack(&stream.descriptor, words);
    ASSERT_EQ(weft_descriptor_unpack(words, count - 1, &stream.descriptor), 0U);
    ASSERT_EQ(weft_descriptor_unpack(words, count, &stream.descriptor), count);
    Deltas decoded;
    ASSERT_EQ(stream.Decode(&decoded), WEFT_STREAM_OK);
    ASSERT_EQ(decoded, deltas);
  });
}

TEST(Codec, AutoTakesTheFewestBytes) {
  ForRandomStreams([](const Deltas &deltas, weft_codec codec, weft_random *) {
    size_t fewest = SIZE_MAX;
    for (unsigned scheme = 0; scheme < WEFT_SCHEME_COUNT; scheme++) {
      codec.schemes = WEFT_SCHEME_BIT(scheme);
      const Stream stream = Encode(deltas, codec);
      fewest = std::min(fewest, weft_stream_bytes(&stream.descriptor));
    }
    codec.schemes = WEFT_ALL_SCHEMES;
    const Stream chosen = Encode(deltas, codec);
    ASSERT_EQ(weft_stream_bytes(&chosen.descriptor), fewest);
  });
}

TEST(Codec, NoticesARegionThatIsOneByteShortOrLong) {
  ForRandomStreams([](const Deltas &deltas, weft_codec codec, weft_random *random) {
    Stream stream = Encode(deltas, codec);
    const int region = weft_random_range(random, 0, stream.descriptor.region_count - 1);
    uint32_t &bytes = stream.descriptor.regions[region].bytes;
    stream.bytes.push_back(0);
    bytes++;
    ASSERT_EQ(stream.Status(), WEFT_STREAM_TRAILING);
    if (bytes >= 2) {
      bytes -= 2;
      ASSERT_EQ(stream.Status(), WEFT_STREAM_TRUNCATED);
    }
  });
}

TEST(Codec, SlicesDecodeToTheirPartOfTheStream) {
  ForRandomStreams([](const Deltas &deltas, weft_codec codec, weft_random *random) {
    const Stream whole = Encode(deltas, codec);
    const uint32_t step = weft_slice_granule(&whole.descriptor) * weft_random_range(random, 1, 9);
    std::vector<weft_descriptor> slices((whole.descriptor.subsets + step - 1) / step);
    Must(weft_stream_slice(&whole.descriptor, whole.Memory(), step, slices.data(), Error()));
    Deltas joined;
    for (const weft_descriptor &slice : slices) {
      Deltas part;
      ASSERT_EQ((Stream{slice, whole.bytes}.Decode(&part)), WEFT_STREAM_OK);
      joined.insert(joined.end(), part.begin(), part.end());
    }
    ASSERT_EQ(joined, deltas);
  });
}

TEST(Codec, RefusesToSliceADamagedStream) {
  Stream stream = Example();
  stream.descriptor.regions[1].bytes--;
  weft_descriptor slices[2];
  EXPECT_FAILS(weft_stream_slice(&stream.descriptor, stream.Memory(), 1, slices, Error()),
               WEFT_ERR_FORMAT, "truncated");
}

}  // namespace
}  // namespace weft_test
