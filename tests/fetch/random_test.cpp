// Seeded streams of every kind, good and bad, on every design, against the golden decoder.
#include <cstdlib>
#include <map>

#include "fetch/rig.h"

extern "C" const weft_fetch_design weft_fetch_m4, weft_fetch_h4, weft_fetch_m16_h4,
    weft_fetch_plain;

namespace weft_test {
namespace {

constexpr uint32_t kMemoryBytes = 1 << 17;

uint32_t RandomWord(Rig &rig) { return static_cast<uint32_t>(weft_random_next(&rig.random)); }

uint32_t RandomSubsets(Rig &rig) { return rig.Pick(1, rig.Pick(0, 7) == 0 ? 400 : 20); }

weft_descriptor Encoded(Rig &rig) {
  const weft_scheme scheme = static_cast<weft_scheme>((rig.Pick(0, 4) + 1) / 2);
  Deltas deltas = rig.RandomDeltas(RandomSubsets(rig));
  if (rig.Pick(0, 7) == 0) {
    deltas.assign(deltas.size(), static_cast<int8_t>(rig.Pick(0, 1) * -128));
  }
  return rig.Store(deltas, scheme, rig.Pick(0, 70));
}

// What the encoder never writes: any sizes over any bodies, any first bits, bodies before headers.
weft_descriptor Unusual(Rig &rig) {
  const uint32_t m = rig.hardware.subset_size, h = rig.hardware.header_bits;
  const uint32_t omitted = h == 3 ? rig.Pick(1, 7) : 0;
  weft_descriptor stream = rig.Store(Deltas(m), WEFT_SCHEME_HEADER_BODY);
  stream.options = weft_header_body_options(h, omitted);
  stream.subsets = RandomSubsets(rig);
  weft_region &headers = stream.regions[0], &bodies = stream.regions[1];
  headers.first_bit = static_cast<uint8_t>(rig.Pick(0, 7));
  headers.bytes = (headers.first_bit + stream.subsets * h + 7) / 8;
  bodies.first_bit = static_cast<uint8_t>(rig.Pick(0, 1) * m % 8);
  bodies.address = rig.Reserve(stream.subsets * m + 1, rig.Pick(0, 70));
  headers.address = rig.Reserve(headers.bytes);

  const int32_t largest = rig.Pick(0, h == 3 ? 7 : 8);
  uint32_t body_bits = bodies.first_bit;
  for (uint32_t s = 0, bit = headers.first_bit; s < stream.subsets; s++) {
    const uint32_t header = rig.Pick(0, largest);
    body_bits += m * (header + (h == 3 && header >= omitted));
    for (uint32_t b = 0; b < h; b++, bit++) {
      uint8_t &byte = rig.At(headers.address)[bit / 8];
      byte = static_cast<uint8_t>((byte & ~(1U << bit % 8)) | (header >> b & 1) << bit % 8);
    }
  }
  bodies.bytes = (body_bits + 7) / 8;
  if (rig.Pick(0, 3) == 0) {
    std::fill_n(rig.At(bodies.address), bodies.bytes, 0);
  }
  return stream;
}

weft_descriptor UnusualClasses(Rig &rig) {
  const uint32_t subsets = RandomSubsets(rig);
  return rig.Store(RandomClassStream(&rig.random, rig.hardware.subset_size, subsets));
}

void FlipDescriptorBit(Rig &rig, weft_descriptor &stream) {
  uint32_t words[WEFT_MAX_DESCRIPTOR_WORDS] = {};
  weft_descriptor_pack(&stream, words);
  const int32_t word = rig.Pick(0, static_cast<int32_t>(weft_descriptor_words(&stream)) - 1);
  words[rig.Pick(0, 1) * word] ^= 1U << rig.Pick(0, 31);
  weft_descriptor_unpack(words, WEFT_MAX_DESCRIPTOR_WORDS, &stream);
}

void Damage(Rig &rig, weft_descriptor &stream) {
  weft_region &region = stream.regions[rig.Pick(0, std::max(1, stream.region_count - 1))];
  const weft_memory memory = rig.Memory();
  switch (rig.Pick(0, 8)) {
    case 0:
      region.bytes += rig.Pick(1, rig.Pick(0, 1) != 0 ? 2 : 300);
      break;
    case 1:
      region.bytes -= std::min<uint32_t>(region.bytes, rig.Pick(1, rig.Pick(0, 1) != 0 ? 2 : 300));
      break;
    case 2:
      stream.subsets += rig.Pick(-3, 3);
      break;
    case 3:
      region.first_bit = static_cast<uint8_t>(rig.Pick(0, 7));
      break;
    case 4:  // at the end of the memory, which may be that of the address space
      region.address = memory.base + kMemoryBytes - region.bytes + rig.Pick(-1, 1);
      break;
    case 5:  // junk contents
      stream.regions[0].address = memory.base + rig.Pick(0, kMemoryBytes / 2);
      break;
    case 6:  // just past the limit on mS
      stream.subsets = (1U << 29) / rig.hardware.subset_size;
      break;
    default:
      FlipDescriptorBit(rig, stream);
  }
}

weft_descriptor Junk(Rig &rig) {
  uint32_t words[WEFT_MAX_DESCRIPTOR_WORDS];
  weft_random_fill(&rig.random, words, sizeof words);
  weft_descriptor stream;
  weft_descriptor_unpack(words, WEFT_MAX_DESCRIPTOR_WORDS, &stream);
  return stream;
}

void AddSlices(Rig &rig, Descriptors &streams) {
  const weft_descriptor whole = Encoded(rig);
  const uint32_t granule = weft_slice_granule(&whole);
  const uint32_t each = (whole.subsets / 8 / granule + rig.Pick(1, 5)) * granule;
  Descriptors slices((whole.subsets + each - 1) / each);
  Must(weft_stream_slice(&whole, rig.Memory(), each, slices.data(), Error()));
  streams.insert(streams.end(), slices.begin(), slices.end());
}

Descriptors RandomStreams(Rig &rig) {
  Descriptors streams;
  for (int i = 0; i < 80; i++) {
    const int32_t kind = rig.Pick(0, 19);
    if (kind == 0) {
      streams.push_back(Junk(rig));
    } else if (kind < 3) {
      AddSlices(rig, streams);
    } else {
      weft_descriptor stream = kind % 3 == 0   ? Encoded(rig)
                               : kind % 3 == 1 ? Unusual(rig)
                                               : UnusualClasses(rig);
      for (int32_t faults = rig.Pick(-2, 2); faults > 0; faults--) {
        Damage(rig, stream);
      }
      // Keep flipped sizes affordable: the design reads a legal region to its end.
      if (weft_descriptor_legal(&stream)) {
        stream.subsets %= 1 << 13;
      }
      for (weft_region &region : stream.regions) {
        region.bytes %= 1 << 13;
      }
      streams.push_back(stream);
    }
  }
  return streams;
}

weft_fetch_options RandomOptions(uint64_t seed) {
  weft_random random{seed};
  const auto often_zero = [&](int32_t high) {
    return static_cast<uint32_t>(std::max(0, weft_random_range(&random, -high, high)));
  };
  weft_fetch_options options = Latency(often_zero(150), kMemoryBytes);
  options.memory.seed = seed;
  options.memory.base = seed % 2 == 0 ? 0 : 0 - kMemoryBytes;
  options.memory.timing.bytes_per_cycle /= 1 + often_zero(20);
  options.memory.stall_percent = often_zero(70);
  options.memory.reorder = weft_random_percent(&random, 50);
  options.back_pressure_percent = often_zero(80);
  options.hold_output = often_zero(1500);
  options.hold_statuses = often_zero(4000);
  return options;
}

class RandomStreamsTest : public ::testing::TestWithParam<NamedDesign> {};

TEST_P(RandomStreamsTest, MatchTheGoldenDecoder) {
  const char *seeds = std::getenv("WEFT_SEEDS");
  std::map<weft_stream_status, int> seen;
  uint32_t header_bits = 0;
  for (uint64_t seed = 0; seed < (seeds != nullptr ? std::stoull(seeds) : 24); seed++) {
    Rig rig(*GetParam().design, RandomOptions(seed));
    const Descriptors streams = RandomStreams(rig);
    weft_axi_memory_fail(weft_fetch_bench_memory(rig.bench),
                         rig.Memory().base + RandomWord(rig) % 8192, rig.Pick(0, 200));
    ASSERT_EQ(rig.Run(streams), WEFT_OK) << "seed " << seed << ": " << Error()->message;
    for (const weft_stream_status status : rig.statuses) {
      seen[status]++;
    }
    header_bits = rig.hardware.header_bits;
  }
  EXPECT_GT(seen[WEFT_STREAM_OK], 600);
  for (const weft_stream_status status : {WEFT_STREAM_BAD_DESCRIPTOR, WEFT_STREAM_BUS_ERROR,
                                          WEFT_STREAM_TRUNCATED, WEFT_STREAM_TRAILING}) {
    EXPECT_GT(seen[status], 20) << weft_stream_status_name(status);
  }
  EXPECT_EQ(seen[WEFT_STREAM_BAD_HEADER] > 20, header_bits == 4);
}

// Every alignment of a stream's start against a 4 KiB boundary and the bus words before it.
TEST_P(RandomStreamsTest, CrossPagesAtEveryAlignment) {
  Rig rig(*GetParam().design, Latency(3, 1 << 20));
  Descriptors streams;
  for (uint32_t before = 0; before < 130; before++) {
    const size_t gap = 4096 - (rig.Reserve(0) + before) % 4096;
    const weft_scheme scheme = static_cast<weft_scheme>(before % 3);
    if ((rig.hardware.schemes & WEFT_SCHEME_BIT(scheme)) != 0) {
      streams.push_back(rig.Store(rig.RandomDeltas(60), scheme, gap));
    }
  }
  Must(rig.Run(streams));
  EXPECT_THAT(rig.statuses, ::testing::Each(WEFT_STREAM_OK));
}

INSTANTIATE_TEST_SUITE_P(Fetch, RandomStreamsTest,
                         ::testing::Values(NamedDesign{"small", &weft_fetch_small},
                                           NamedDesign{"base", &weft_fetch_base},
                                           NamedDesign{"wide", &weft_fetch_wide},
                                           NamedDesign{"m4", &weft_fetch_m4},
                                           NamedDesign{"h4", &weft_fetch_h4},
                                           NamedDesign{"m16_h4", &weft_fetch_m16_h4},
                                           NamedDesign{"plain", &weft_fetch_plain}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace weft_test
