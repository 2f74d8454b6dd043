// Makes a covered GoogleTest program write its coverage to the file that WEFT_COVERAGE names.
#include <gtest/gtest.h>

#include "coverage/totals.h"

namespace {

class Listing : public testing::Environment {
  void TearDown() override {
    const char *path = std::getenv("WEFT_COVERAGE");
    ASSERT_NE(path, nullptr) << "set WEFT_COVERAGE to the file to write";
    json_t *coverage = json_object();
    weft_coverage_list(coverage);
    json_t *report = json_pack("{so}", "coverage", coverage);
    EXPECT_EQ(json_dump_file(report, path, JSON_INDENT(1)), 0) << "cannot write " << path;
    json_decref(report);
  }
};

[[maybe_unused]] const auto *const kListing = testing::AddGlobalTestEnvironment(new Listing);

}  // namespace
