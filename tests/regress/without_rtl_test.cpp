#include "support/command.h"

namespace weft_test {
namespace {

TEST(RegressCommand, SaysThatItNeedsTheRtl) { ExpectRefused({"regress"}, "built without it"); }

}  // namespace
}  // namespace weft_test
