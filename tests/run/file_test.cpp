#include "weft/file.h"

#include "support/files.h"

namespace weft_test {
namespace {

using ::testing::ElementsAre;
using Output = Owned<weft_output, weft_output_discard>;

Output Writing(const std::string &path) {
  Output output;
  Must(weft_output_open(path.c_str(), &output, Error()));
  fputs("new", output.stream);
  return output;
}

TEST(Output, ReplacesItsDestinationOnlyWhenCommitted) {
  const ScratchFolder folder;
  WriteFile(folder / "file", {'o'});
  Writing(folder / "file");
  EXPECT_THAT(ReadFile(folder / "file"), ElementsAre('o'));
  EXPECT_THAT(folder.Names(), ElementsAre("file"));
  Output output = Writing(folder / "file");
  Must(weft_output_commit(&output, Error()));
  EXPECT_THAT(ReadFile(folder / "file"), ElementsAre('n', 'e', 'w'));
  EXPECT_THAT(folder.Names(), ElementsAre("file"));
}

TEST(Output, KeepsALinkAndPermissions) {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  WriteFile(folder / "file", {'o'});
  const fs::perms owner = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder / "file", owner);
  fs::create_symlink("file", folder / "link");
  Output output = Writing(folder / "link");
  Must(weft_output_commit(&output, Error()));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(ReadFile(folder / "file").size(), 3U);
  EXPECT_EQ(fs::status(folder / "file").permissions(), owner);
}

TEST(Output, RefusesOneDestinationTwiceHoweverItIsSpelt) {
  const ScratchFolder folder;
  WriteFile(folder / ("file." + std::to_string(getpid()) + ".0.tmp"), {'o'});  // from a crash
  const Output first = Writing(folder / "file");
  Output second;
  EXPECT_FAILS(weft_output_open((folder / "./file").c_str(), &second, Error()), WEFT_ERR_ARGUMENT,
               "two outputs both name");
}

TEST(Output, ReportsAFullDisk) {
  Output output = Writing("/dev/full");
  EXPECT_FAILS(weft_output_commit(&output, Error()), WEFT_ERR_IO, "No space left");
}

TEST(Output, LeavesNothingWhenAbandoned) {
  const ScratchFolder folder;
  const Output output = Writing(folder / "file");
  EXPECT_EQ(folder.Names().size(), 1U);
  weft_output_abandon_all();
  EXPECT_THAT(folder.Names(), ElementsAre());
}

}  // namespace
}  // namespace weft_test
