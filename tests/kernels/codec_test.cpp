// The host codec against the golden one.
#include "kernels/tiers.h"
#include "support/class_streams.h"

namespace weft_test {
namespace {

TEST_ON_EVERY_TIER(HostCodec);

struct Stream {
  weft_codec codec;
  Bytes deltas, bytes;
  weft_descriptor descriptor;
};

// Mostly short, so that every tail occurs; some run over many chunks.
Stream RandomStream(weft_random *random) {
  Stream stream;
  stream.codec = {weft_random_percent(random, 70)
                      ? WEFT_SCHEME_BIT(weft_random_range(random, 1, WEFT_SCHEME_COUNT - 1))
                      : static_cast<uint32_t>(weft_random_range(random, 1, WEFT_ALL_SCHEMES)),
                  4U << weft_random_range(random, 0, 2), 3U + weft_random_percent(random, 50)};
  const size_t subsets =
      weft_random_percent(random, 10)
          ? 512 * weft_random_range(random, 1, 3) + weft_random_range(random, -1, 1)
          : weft_random_range(random, 1, weft_random_percent(random, 70) ? 150 : 3000);
  const size_t positions = subsets * stream.codec.subset_size;
  stream.deltas.resize(positions);
  auto *deltas = reinterpret_cast<int8_t *>(stream.deltas.data());
  const int32_t kind = weft_random_range(random, 0, 9);
  if (kind == 0) {
    weft_random_fill(random, deltas, positions);
  } else if (kind > 1) {  // kind 2 ends in a long run of zeros
    weft_random_deltas(random, deltas,
                       (kind == 2 ? subsets / 3 + 1 : subsets) * stream.codec.subset_size,
                       stream.codec.subset_size);
  }
  stream.bytes.resize(weft_encode_bound(positions));
  weft_encode(&stream.codec, deltas, positions, stream.bytes.data(), &stream.descriptor);
  stream.bytes.resize(weft_region_bytes(&stream.descriptor));
  return stream;
}

std::vector<uint32_t> Words(const weft_descriptor &descriptor) {
  std::vector<uint32_t> words(weft_descriptor_words(&descriptor));
  weft_descriptor_pack(&descriptor, words.data());
  return words;
}

// Lays the regions out again in a random order, so that each gets its turn at a guard page.
Bytes Gather(weft_descriptor *descriptor, const Bytes &bytes, weft_random *random) {
  Bytes gathered;
  const int32_t first = weft_random_range(random, 0, descriptor->region_count - 1);
  for (int32_t i = 0; i < descriptor->region_count; i++) {
    weft_region &region = descriptor->regions[(first + i) % descriptor->region_count];
    const auto start = bytes.begin() + region.address;
    region.address = static_cast<uint32_t>(gathered.size());
    gathered.insert(gathered.end(), start, start + region.bytes);
  }
  return gathered;
}

weft_stream_status ExpectGoldenDecode(const weft_descriptor &descriptor, const Bytes &bytes,
                                      weft_random *random, uint32_t base = 0) {
  Bytes expected(weft_descriptor_legal(&descriptor) ? weft_descriptor_positions(&descriptor) : 0,
                 0xa5);
  const bool at_end = weft_random_percent(random, 75);
  const Guarded memory(bytes, at_end), actual(expected, at_end);
  const weft_stream_status status = weft_decode(&descriptor, {bytes.data(), bytes.size(), base},
                                                reinterpret_cast<int8_t *>(expected.data()));
  EXPECT_EQ(weft_host_decode(&descriptor, {memory.data(), bytes.size(), base}, actual.deltas()),
            status);
  if (status == WEFT_STREAM_OK) {
    EXPECT_EQ(actual.bytes(), expected);
  }
  return status;
}

TEST_P(HostCodec, EncodesTheGoldenBytesAndDescriptor) {
  ForSeeds(1000, [](weft_random *random) {
    const Stream stream = RandomStream(random);
    const bool at_end = weft_random_percent(random, 75);
    const Guarded deltas(stream.deltas, at_end);
    const Guarded out(Bytes(weft_encode_bound(stream.deltas.size()), 0xa5), at_end);
    weft_descriptor descriptor;
    weft_host_encode(&stream.codec, deltas.deltas(), stream.deltas.size(), out.data(), &descriptor);
    ASSERT_EQ(Words(descriptor), Words(stream.descriptor));
    ASSERT_EQ(Bytes(out.data(), out.data() + stream.bytes.size()), stream.bytes);
  });
}

TEST_P(HostCodec, DecodesStreamsAndTheirSlices) {
  ForSeeds(700, [](weft_random *random) {
    const Stream stream = RandomStream(random);
    const uint32_t granule = weft_slice_granule(&stream.descriptor);
    const uint32_t cut =
        granule * weft_random_range(random, 1, static_cast<int32_t>(stream.descriptor.subsets));
    weft_descriptor parts[3] = {stream.descriptor};
    Must(weft_stream_split(&stream.descriptor, {stream.bytes.data(), stream.bytes.size(), 0}, cut,
                           &parts[1], &parts[2], Error()));
    for (weft_descriptor &part : parts) {
      if (part.subsets != 0) {
        const Bytes bytes = Gather(&part, stream.bytes, random);
        const auto base = static_cast<uint32_t>(weft_random_range(random, 0, INT32_MAX));
        weft_descriptor_relocate(&part, base);
        EXPECT_EQ(ExpectGoldenDecode(part, bytes, random, base), WEFT_STREAM_OK);
      }
    }
  });
}

TEST_P(HostCodec, DecodesClassOffsetStreamsThatTheEncoderNeverWrites) {
  ForSeeds(600, [](weft_random *random) {
    const uint32_t m = 4U << weft_random_range(random, 0, 2);
    const int32_t most = weft_random_percent(random, 10) ? 1500 : 60;
    ClassStream stream = RandomClassStream(random, m, weft_random_range(random, 1, most));
    const Bytes bytes = Gather(&stream.descriptor, stream.bytes, random);
    EXPECT_EQ(ExpectGoldenDecode(stream.descriptor, bytes, random), WEFT_STREAM_OK);
  });
}

void Damage(weft_descriptor *descriptor, Bytes *bytes, weft_random *random) {
  weft_region &region =
      descriptor->regions[weft_random_range(random, 0, descriptor->region_count - 1)];
  switch (weft_random_range(random, 0, 5)) {
    case 0:
      region.bytes = weft_random_range(random, 0, static_cast<int32_t>(region.bytes) + 1);
      break;
    case 1:
      region.first_bit = static_cast<uint8_t>(weft_random_range(random, 0, 7));
      break;
    case 2:
      region.address += weft_random_range(random, -2, 2);
      break;
    case 3:
      descriptor->subsets += weft_random_range(random, -1, 1);
      break;
    default:  // the first region holds the headers
      (*bytes)[weft_random_range(random, 0, static_cast<int32_t>(bytes->size() / 16))] ^=
          static_cast<uint8_t>(weft_random_next(random));
  }
}

TEST_P(HostCodec, GivesDamagedStreamsTheGoldenStatus) {
  std::vector<int> seen(WEFT_STREAM_TRAILING + 1);
  ForSeeds(2000, [&seen](weft_random *random) {
    Stream stream = RandomStream(random);
    stream.bytes.resize(std::max<size_t>(stream.bytes.size(), 1));
    for (int32_t faults = weft_random_range(random, 1, 3); faults > 0; faults--) {
      Damage(&stream.descriptor, &stream.bytes, random);
    }
    seen.at(ExpectGoldenDecode(stream.descriptor, stream.bytes, random))++;
  });
  EXPECT_THAT(seen, ::testing::Each(::testing::Gt(20)));
}

TEST(HostTier, FollowsTheNameThenTheEnvironment) {
  setenv("WEFT_ISA", "Portable", 1);
  Must(weft_host_select(nullptr, Error()));
  EXPECT_STREQ(weft_host_tier(), "portable");
  EXPECT_FAILS(weft_host_select("mmx", Error()), WEFT_ERR_UNSUPPORTED, "'mmx'");
  setenv("WEFT_ISA", "sse9", 1);
  EXPECT_FAILS(weft_host_select(nullptr, Error()), WEFT_ERR_UNSUPPORTED, "WEFT_ISA");
  EXPECT_STREQ(weft_host_tier(), "portable");
  unsetenv("WEFT_ISA");
}

}  // namespace
}  // namespace weft_test
