// The page as Chromium shows it.
#include "study/study.h"

namespace weft_test {
namespace {

class Page : public ::testing::Test {
 protected:
  void SetUp() override {
    if (Shell("command -v chromium").status != 0) {
      GTEST_SKIP() << "install chromium";
    }
  }

  // What the script has made of the page's <main>. Its errors, and any attempt to load something,
  // show on the console.
  std::string Show(const Words &command) {
    WeftJson(command + Words{"--html", folder / "page.html"});
    const Outcome browser = Shell(Quoted(
        {"timeout", "120", "chromium", "--headless", "--no-sandbox", "--disable-gpu",
         "--disable-background-networking", "--disable-component-update", "--enable-logging=stderr",
         "--user-data-dir=" + folder / "profile", "--dump-dom", "file://" + folder / "page.html"}));
    EXPECT_EQ(browser.status, 0) << browser.err;
    EXPECT_THAT(browser.err, Not(HasSubstr(":CONSOLE")));
    const size_t start = browser.out.find("<main>");
    std::string main = browser.out.substr(start, browser.out.find("</main>") - start);
    for (const char *slip : {"NaN", "undefined", "Infinity", "null", "[object"}) {
      EXPECT_THAT(main, Not(HasSubstr(slip)));
    }
    return main;
  }

  const ScratchFolder folder;
};

TEST_F(Page, OfAMeasurementHasEveryChart) {
  const std::string page = Show({"measure", kDemoModel, "--sparsity", "0.5"});
  for (const char *part : {"Schemes ranked", "Body sizes", "Roofline", "<circle", "<canvas",
                           "Savings by layer and scheme", "<td>holds none</td>"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
}

TEST_F(Page, OfASweepHasTheFront) {
  const std::string page = Show({"sweep", kDemoModel, "--schemes", "header-body,nvdla"});
  for (const char *part :
       {"Pareto front: base with sram memory", "Pareto front: stored size alone",
        "Bytes saved by nvdla", "Masks at 50% sparsity", "<td>1x16 aligned</td>"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
}

TEST_F(Page, KeepsNamesAsText) {
  const std::string model =
      Save(folder / "<i>m.safetensors", Safetensors({I8("</script><em>a&b", Random({4, 8})),
                                                     I8(R"(<!--<script>\"x)", Random({2, 8}))}));
  const std::string page = Show({"measure", model});
  EXPECT_THAT(page, HasSubstr("<h1>&lt;i&gt;m.safetensors</h1>"));
  EXPECT_THAT(page, HasSubstr(">&lt;/script&gt;&lt;em&gt;a&amp;b</td>"));
  EXPECT_THAT(page, HasSubstr(">&lt;!--&lt;script&gt;\"x</td>"));
}

}  // namespace
}  // namespace weft_test
