// The bench must catch designs that CMakeLists.txt breaks on purpose, and say what went wrong.
#include "fetch/rig.h"

extern "C" const weft_fetch_design weft_fetch_drops_a_sign, weft_fetch_crosses_pages,
    weft_fetch_leaks_credit;

namespace weft_test {
namespace {

TEST(BrokenFetchUnit, AWrongWeightIsNamed) {
  Rig rig(weft_fetch_drops_a_sign, Latency(10));
  Deltas good(16, 5), bad(64, 5);
  bad[39] = -3;
  EXPECT_FAILS(
      rig.Run({rig.Store(good, WEFT_SCHEME_HEADER_BODY), rig.Store(bad, WEFT_SCHEME_HEADER_BODY)}),
      WEFT_ERR_MISMATCH, "layer 1: cycle 52: weight 39: expected -3, actual 2");
}

TEST(BrokenFetchUnit, ABrokenBusRuleIsNamed) {
  Rig rig(weft_fetch_crosses_pages, Latency(10));
  EXPECT_FAILS(rig.Run({rig.Store(Deltas(256), WEFT_SCHEME_RAW, 4096 - 16)}), WEFT_ERR_MISMATCH,
               "u_axi_checker.u_ar");
  EXPECT_THAT(Error()->message, ::testing::ContainsRegex("^cycle [0-9]+: .*BurstWithin4KiB"));
}

TEST(BrokenFetchUnit, AHangEndsTheRun) {
  Rig rig(weft_fetch_leaks_credit, Latency(10));
  EXPECT_FAILS(rig.Run({rig.Store(Deltas(4096), WEFT_SCHEME_RAW)}), WEFT_ERR_MISMATCH, "hangs");
}

}  // namespace
}  // namespace weft_test
