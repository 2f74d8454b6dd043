// Running a test on every tier, with buffers that fault when overrun.
#ifndef WEFT_TESTS_KERNELS_TIERS_H
#define WEFT_TESTS_KERNELS_TIERS_H

#include <cstring>
#include <list>

#include "support/guarded.h"
#include "support/network.h"
#include "weft/host.h"

namespace weft_test {

#ifdef __aarch64__
inline const char *const kTiers[] = {"portable", "neon", "neondot"};
#else
inline const char *const kTiers[] = {"portable", "avx2", "avxvnni", "avx512"};
#endif

class TierTest : public ::testing::TestWithParam<const char *> {
 protected:
  void SetUp() override {
    if (weft_host_select(GetParam(), Error()) != WEFT_OK) {
      GTEST_SKIP() << Error()->message;
    }
  }
  void TearDown() override { weft_host_assume_cache(WEFT_HOST_DEFAULT_CACHE); }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define TEST_ON_EVERY_TIER(suite)                                    \
  using suite = TierTest;                                            \
  INSTANTIATE_TEST_SUITE_P(Host, suite, ::testing::ValuesIn(kTiers), \
                           [](const auto &tier) { return tier.param; })
// NOLINTEND(bugprone-macro-parentheses)

inline Engine HostEngine(const weft_graph &graph, const weft_image &image) {
  weft_engine *engine = nullptr;
  Must(weft_host_create(&graph, &image, &engine, Error()));
  return Engine(engine);
}

// Runs a graph on both engines, from the same random bytes in every tensor. `kernel`, unless NULL,
// receives the name of the first layer's.
inline void ExpectGoldenOutput(const weft_graph &graph, weft_random *random, uint32_t threads = 1,
                               std::string *kernel = nullptr) {
  const Image image = Compress(graph);
  const Engine host = HostEngine(graph, image);
  Must(weft_host_set_threads(host.get(), threads, Error()));
  if (kernel != nullptr) {
    *kernel = weft_host_kernel(host.get(), 0);
  }
  const bool at_end = weft_random_percent(random, 75);
  std::vector<Bytes> expected(graph.tensor_count);
  std::list<Guarded> actual;
  std::vector<void *> golden_tensors, host_tensors;
  for (size_t i = 0; i < graph.tensor_count; i++) {
    expected[i].resize(weft_tensor_bytes(&graph.tensors[i]));
    weft_random_fill(random, expected[i].data(), expected[i].size());
    if (graph.tensors[i].constant != nullptr) {
      std::memcpy(expected[i].data(), graph.tensors[i].constant, expected[i].size());
    }
    golden_tensors.push_back(expected[i].data());
    host_tensors.push_back(actual.emplace_back(expected[i], at_end).data());
  }
  Must(weft_walk(&graph, GoldenEngine(graph, image).get(), golden_tensors.data(), Error()));
  Must(weft_walk(&graph, host.get(), host_tensors.data(), Error()));
  size_t tensor = 0;
  for (const Guarded &buffer : actual) {
    ASSERT_EQ(buffer.bytes(), expected[tensor++]);
  }
}

// Calls `test` with each of `count` seeds, and stops at the first that fails.
template <typename Test>
void ForSeeds(uint64_t count, Test test) {
  for (uint64_t seed = 0; seed < count && !::testing::Test::HasFailure(); seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    weft_random random = {seed};
    test(&random);
  }
}

}  // namespace weft_test

#endif
