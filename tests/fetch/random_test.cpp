// Seeded streams of every kind, good and bad, on every design, against the golden decoder.
#include <cstdlib>
#include <map>

#include "fetch/rig.h"
#include "regress/regress.h"

extern "C" const weft_fetch_design weft_fetch_m4, weft_fetch_h4, weft_fetch_m16_h4,
    weft_fetch_plain;

namespace weft_test {
namespace {

class RandomStreamsTest : public ::testing::TestWithParam<NamedDesign> {};

TEST_P(RandomStreamsTest, MatchTheGoldenDecoder) {
  const char *seeds = std::getenv("WEFT_SEEDS");
  using Counts = std::map<weft_stream_status, int>;
  Counts seen;
  weft_regress_target target = {GetParam().design};
  target.observer.context = &seen;
  target.observer.stream = [](void *counts, const weft_regress_case *, const weft_fetch_job *job) {
    (*static_cast<Counts *>(counts))[job->expected.status]++;
  };
  for (uint64_t seed = 0; seed < (seeds != nullptr ? std::stoull(seeds) : 80); seed++) {
    const weft_regress_case test = weft_regress_draw(WEFT_UNIT_FETCH, seed);
    ASSERT_EQ(weft_regress_run(&target, &test, Error()), WEFT_OK)
        << "seed " << seed << ": " << Error()->message;
  }
  EXPECT_GT(seen[WEFT_STREAM_OK], 500);
  for (const weft_stream_status status : {WEFT_STREAM_BAD_DESCRIPTOR, WEFT_STREAM_BUS_ERROR,
                                          WEFT_STREAM_TRUNCATED, WEFT_STREAM_TRAILING}) {
    EXPECT_GT(seen[status], 10) << weft_stream_status_name(status);
  }
  const bool has_illegal_headers = Rig(*target.fetch, Latency(1)).hardware.header_bits == 4;
  EXPECT_EQ(seen[WEFT_STREAM_BAD_HEADER] > 0, has_illegal_headers);
}

TEST_P(RandomStreamsTest, DecodeInSlices) {
  Rig rig(*GetParam().design, Latency(3));
  for (uint32_t i = 0; i < 15; i++) {
    const weft_scheme scheme = static_cast<weft_scheme>(i % 3);
    if ((rig.hardware.schemes & WEFT_SCHEME_BIT(scheme)) != 0) {
      const weft_descriptor whole = rig.Store(rig.RandomDeltas(60), scheme, i);
      const uint32_t each = (1 + i / 3) * weft_slice_granule(&whole);
      Descriptors slices((whole.subsets + each - 1) / each);
      Must(weft_stream_slice(&whole, rig.Memory(), each, slices.data(), Error()));
      Must(rig.Run(slices));
      EXPECT_THAT(rig.statuses, ::testing::Each(WEFT_STREAM_OK));
    }
  }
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
