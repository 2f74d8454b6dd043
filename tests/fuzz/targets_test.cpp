// The fuzz targets on their seeds, and on a few seeded mutations of each.
#include "fuzz/promises.h"

namespace weft_test::fuzz {
namespace {

class Fuzz : public ::testing::TestWithParam<size_t> {};

TEST_P(Fuzz, SeedsAndTheirMutationsKeepEveryPromise) {
  const Target &target = *kTargets[GetParam()];
  const Inputs seeds = target.seeds();
  const size_t mutations = 200;
  size_t accepted = 0;
  for (const std::string &seed : seeds) {
    accepted += target.run(seed);
  }
  EXPECT_GE(accepted, seeds.size() * 3 / 4);
  accepted = 0;
  for (size_t seed = 0; seed < mutations; seed++) {
    Mutator mutator(seed);
    std::string input = seeds[seed % seeds.size()];
    for (size_t changes = 1 + seed % 2; changes > 0; changes--) {
      target.mutate(mutator, input);
    }
    ASSERT_NO_THROW(accepted += target.run(input)) << "seed " << seed;
  }
  EXPECT_GT(accepted, mutations / 20);
  EXPECT_LT(accepted, mutations * 19 / 20);
}

INSTANTIATE_TEST_SUITE_P(Target, Fuzz, ::testing::Range(size_t{0}, std::size(kTargets)),
                         [](const auto &index) { return kTargets[index.param]->name; });

}  // namespace
}  // namespace weft_test::fuzz
