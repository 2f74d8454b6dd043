// What is particular to class-offset. codec_test.cpp has the properties of every scheme.
#include <set>

#include "support/class_streams.h"
#include "support/streams.h"

namespace weft_test {
namespace {

using ::testing::ElementsAre;

constexpr weft_codec kClassOffset = {WEFT_SCHEME_BIT(WEFT_SCHEME_CLASS_OFFSET), 8, 3};

Stream ClassOffsetExample() {
  const uint32_t words[] = {0x13131421, 3, 0x00328101, 0, 1, 1, 2, 3, 1, 4, 2};
  Stream stream = {{}, {0x05, 0x99, 0x42, 0x1c, 0xa1, 0x0e}};
  EXPECT_EQ(weft_descriptor_unpack(words, std::size(words), &stream.descriptor), std::size(words));
  return stream;
}

template <typename Check>
void ForSeeds(uint64_t count, Check check) {
  for (uint64_t seed = 0; seed < count && !::testing::Test::HasFailure(); seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    check(&random);
  }
}

int8_t DeltaOf(int code) { return static_cast<int8_t>(code >> 1 ^ -(code & 1)); }

TEST(ClassOffset, DecodesTheSpecificationsExample) {
  Deltas deltas;
  ASSERT_EQ(ClassOffsetExample().Decode(&deltas), WEFT_STREAM_OK);
  EXPECT_THAT(deltas, ElementsAre(1, 0, 0, -1, 20, 0, 0, -23, 0, 0, 0, 0, 0, 0, 0, 0, 0, 23, 0, 0,
                                  0, 0, 1, 0));
}

TEST(ClassOffset, DecodesAndSlicesEveryKindOfStream) {
  ForSeeds(1000, [](weft_random *random) {
    const uint32_t m = 4U << weft_random_range(random, 0, 2);
    const int32_t most = weft_random_percent(random, 5) ? 600 : 40;
    const ClassStream made = RandomClassStream(random, m, weft_random_range(random, 1, most));
    Stream rest = {made.descriptor, made.bytes};
    Deltas deltas;
    ASSERT_EQ(rest.Decode(&deltas), WEFT_STREAM_OK);
    ASSERT_EQ(deltas, made.deltas);

    Deltas joined;
    for (Stream head = rest; rest.descriptor.subsets > 0;) {
      const uint32_t step = weft_slice_granule(&rest.descriptor) * weft_random_range(random, 1, 9);
      Must(weft_stream_split(&rest.descriptor, rest.Memory(), step, &head.descriptor,
                             &rest.descriptor, Error()));
      ASSERT_EQ(head.Decode(&deltas), WEFT_STREAM_OK);
      joined.insert(joined.end(), deltas.begin(), deltas.end());
    }
    ASSERT_EQ(joined, made.deltas);
  });
}

TEST(ClassOffset, SlicesOnlyBetweenGroups) {
  weft_random random = {1};
  const ClassStream made = MakeClassStream(&random, {5}, 8, 8, 50, 50);
  weft_descriptor slices[4];
  EXPECT_FAILS(weft_stream_slice(&made.descriptor, {made.bytes.data(), made.bytes.size(), 0}, 2,
                                 slices, Error()),
               WEFT_ERR_ARGUMENT, "multiple of 4 subsets");
}

TEST(ClassOffset, RefusesEveryUnknownDescriptorValue) {
  const std::vector<void (*)(weft_descriptor *)> faults = {
      [](weft_descriptor *d) { d->options = 0x135; },
      [](weft_descriptor *d) { d->options = 0x13f; },
      [](weft_descriptor *d) { d->options = 0x121; },
      [](weft_descriptor *d) { d->options = 0x161; },
      [](weft_descriptor *d) { d->options = 0x331; },
      [](weft_descriptor *d) { d->options = 0x031; },
      [](weft_descriptor *d) { d->region_count = 3; },
      [](weft_descriptor *d) { d->parameter_count = 0; },
      [](weft_descriptor *d) { d->parameter_count = 2; },
      [](weft_descriptor *d) { d->parameters[0] |= 1U << 11; },
      [](weft_descriptor *d) { d->parameters[0] |= 1U << 24; },
      [](weft_descriptor *d) {  // takes no bits
        const weft_class_format constant = {0, false, 0, {7}};
        weft_class_format_store(&constant, d);
        d->region_count = 1;
      },
  };
  for (size_t i = 0; i < faults.size(); i++) {
    Stream stream = ClassOffsetExample();
    faults[i](&stream.descriptor);
    EXPECT_EQ(stream.Status(), WEFT_STREAM_BAD_DESCRIPTOR) << "fault " << i;
  }
}

TEST(ClassOffset, TheEarliestFaultyLayerGivesTheStatus) {
  Stream stream = ClassOffsetExample();
  stream.bytes.resize(8);
  for (int r = 3; r >= 0; r--) {
    stream.descriptor.regions[r].bytes += r % 2 == 0 ? 1 : -1;
    EXPECT_EQ(stream.Status(), r % 2 == 0 ? WEFT_STREAM_TRAILING : WEFT_STREAM_TRUNCATED);
  }
}

// The fewest offset bits for codes[first...] in disjoint classes, by trying every table.
uint64_t FewestBits(const std::vector<int> &codes, const std::vector<uint64_t> &counts,
                    size_t first, int classes) {
  if (first == codes.size() || classes == 0) {
    return first == codes.size() ? 0 : UINT32_MAX;
  }
  uint64_t fewest = UINT32_MAX;
  uint64_t members = 0;
  for (size_t last = first; last < codes.size(); last++) {
    members += counts[last];
    uint64_t width = 0;
    while ((codes[last] - codes[first]) >> width != 0) {
      width++;
    }
    const bool disjoint =
        last + 1 == codes.size() || (codes[last + 1] - codes[first]) >> width != 0;
    if (width <= WEFT_MAX_CLASS_WIDTH && disjoint) {
      fewest = std::min(fewest, width * members + FewestBits(codes, counts, last + 1, classes - 1));
    }
  }
  return fewest;
}

TEST(ClassOffset, NoTableTakesFewerBytesThanTheEncoders) {
  ForSeeds(150, [](weft_random *random) {
    std::set<int> distinct;
    const int32_t highest = weft_random_percent(random, 50) ? 255 : 40;
    for (size_t n = weft_random_range(random, 2, 11); distinct.size() < n;) {
      distinct.insert(weft_random_range(random, 1, highest));
    }
    const std::vector<int> codes(distinct.begin(), distinct.end());
    std::vector<uint64_t> counts;
    Deltas deltas;
    for (const int code : codes) {
      counts.push_back(8U << weft_random_range(random, 0, 7));
      deltas.insert(deltas.end(), counts.back(), DeltaOf(code));
    }
    uint64_t fewest = UINT64_MAX;
    for (int c = 0; c <= WEFT_MAX_CLASS_BITS; c++) {
      const uint64_t words = 2 + weft_class_table_words(c) + (c > 0 ? 4 : 2);
      fewest = std::min(fewest,
                        4 * words + (c * deltas.size() + FewestBits(codes, counts, 0, 1 << c)) / 8);
    }
    const Stream stream = Encode(deltas, kClassOffset);
    ASSERT_EQ(weft_stream_bytes(&stream.descriptor), fewest);
  });
}

TEST(ClassOffset, SixteenValuesTakeFourBitsEach) {
  Deltas deltas(4096);
  for (size_t i = 0; i < deltas.size(); i++) {
    deltas[i] = static_cast<int8_t>(i % 16 * 17 - 128);
  }
  EXPECT_EQ(Encode(deltas, kClassOffset).bytes.size(), 2048U);
}

TEST(ClassOffset, AConstantTensorTakesABitPer32Positions) {
  for (const int8_t delta : Deltas{0, 1, -128}) {
    const Stream stream = Encode(Deltas(4096, delta), kClassOffset);
    EXPECT_EQ(stream.bytes.size(), 16U);
    Deltas deltas;
    ASSERT_EQ(stream.Decode(&deltas), WEFT_STREAM_OK);
    EXPECT_EQ(deltas, Deltas(4096, delta));
  }
}

TEST(ClassOffset, TheLayersFollowThePatternOfZeros) {
  for (const int run_log2 : {0, 3, 4, 5}) {
    weft_random random = {1};
    Deltas deltas;
    while (deltas.size() < 32768) {
      const bool kept = weft_random_percent(&random, 50);
      for (int i = 0; i < 1 << run_log2; i++) {
        deltas.push_back(kept ? DeltaOf(weft_random_range(&random, 1, 255)) : int8_t{0});
      }
    }
    const Stream stream = Encode(deltas, kClassOffset);
    const weft_class_format format = weft_class_format_of(&stream.descriptor);
    EXPECT_EQ(format.group_log2, run_log2);
    EXPECT_EQ(format.masked, run_log2 == 0);
  }
}

}  // namespace
}  // namespace weft_test
