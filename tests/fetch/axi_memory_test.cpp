#include "bench/axi_memory.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "support/check.h"

namespace weft_test {
namespace {

using ::testing::ElementsAre;

class AxiMemoryTest : public ::testing::Test {
 protected:
  AxiMemoryTest() { std::iota(bytes.begin(), bytes.end(), 0); }
  ~AxiMemoryTest() override { weft_axi_memory_free(memory); }

  void Start() {
    Must(weft_axi_memory_create(&options, &memory, Error()));
    out = weft_axi_memory_outputs(memory);
    master.rready = master.bready = true;
    weft_axi_memory_step(memory, &master);
  }

  // Offers stand until they are taken.
  void Run(int cycles) {
    for (int i = 0; i < cycles; i++, cycle++) {
      const weft_axi_slave before = *out;
      weft_axi_memory_step(memory, &master);
      master.ar.valid &= !before.arready;
      master.aw.valid &= !before.awready;
      master.wvalid &= !before.wready;
      if (before.rvalid) {
        reads.push_back({cycle, before.rid, before.rdata[0], before.rresp, before.rlast});
      }
      if (before.bvalid) {
        responses.push_back({cycle, before.bid, before.bresp});
      }
    }
  }

  Bytes bytes = Bytes(250);
  weft_axi_memory_options options{bytes.data(), bytes.size(), 1000, 8, {"test", 5, 8, 0}};
  weft_axi_memory *memory = nullptr;
  const weft_axi_slave *out = nullptr;
  weft_axi_master master{};
  int cycle = 0;
  std::vector<std::array<int, 5>> reads;      // cycle, ID, first byte, response, last
  std::vector<std::array<int, 3>> responses;  // cycle, ID, response
};

TEST_F(AxiMemoryTest, ReadsKeepToLatencyAndBandwidthAndReportErrors) {
  options.timing.bytes_per_cycle = 4;
  Start();
  weft_axi_memory_fail(memory, 1247, 1);
  master.ar = {true, 3, 3, 3, 1232};
  Run(20);
  EXPECT_THAT(reads, ElementsAre(ElementsAre(5, 3, 232, 0, 0), ElementsAre(7, 3, 0xa5, 2, 0),
                                 ElementsAre(9, 3, 248, 0, 0), ElementsAre(11, 3, 0xa5, 3, 1)));
  EXPECT_EQ(weft_axi_memory_traffic(memory)->read[3], 32);
}

TEST_F(AxiMemoryTest, WritesFollowStrobesAndMayComeBeforeTheirAddress) {
  Start();
  const Bytes data(8, 77);
  master.wvalid = master.wlast = true;
  master.wdata = data.data();
  master.wstrb = 0b110;
  Run(2);
  master.aw = {true, 9, 0, 3, 1008};
  Run(1);
  master.aw = {true, 8, 0, 3, 992};
  master.wvalid = true;
  Run(10);
  EXPECT_THAT(Bytes(&bytes[8], &bytes[12]), ElementsAre(8, 77, 77, 11));
  EXPECT_THAT(responses, ElementsAre(ElementsAre(7, 9, 0), ElementsAre(8, 8, 3)));
  EXPECT_EQ(weft_axi_memory_traffic(memory)->written[9], 8);
}

TEST_F(AxiMemoryTest, ReadsAndWritesShareTheBandwidth) {
  Start();
  master.wdata = bytes.data();
  for (int i = 0; i < 1000; i++) {
    master.ar = master.aw = {true, 0, 0, 3, 1000};
    master.wvalid = master.wlast = true;
    Run(1);
  }
  EXPECT_NEAR(static_cast<double>(reads.size()), 500, 10);
  EXPECT_NEAR(static_cast<double>(responses.size()), 500, 10);
}

TEST_F(AxiMemoryTest, ReorderingKeepsEachIdInOrder) {
  options.reorder = true;
  options.stall_percent = 40;
  Start();
  for (uint8_t burst = 0; burst < 8; burst++) {
    for (master.ar = {true, static_cast<uint8_t>(burst % 2), 2, 3, 1000U + 24 * burst};
         master.ar.valid;) {
      Run(1);
    }
  }
  Run(200);
  std::map<int, std::vector<int>> by_id;
  std::vector<int> all;
  for (const auto &read : reads) {
    by_id[read[1]].push_back(read[2]);
    all.push_back(read[2]);
  }
  EXPECT_EQ(all.size(), 24);
  EXPECT_FALSE(std::is_sorted(all.begin(), all.end()));
  for (const auto &[id, firsts] : by_id) {
    EXPECT_TRUE(std::is_sorted(firsts.begin(), firsts.end())) << id;
  }
}

TEST_F(AxiMemoryTest, RefusesAMemoryThatWouldNeverAnswer) {
  options.stall_percent = 100;
  EXPECT_FAILS(weft_axi_memory_create(&options, &memory, Error()), WEFT_ERR_ARGUMENT, "100%");
  options.timing.bytes_per_cycle = 0;
  EXPECT_FAILS(weft_axi_memory_create(&options, &memory, Error()), WEFT_ERR_ARGUMENT, "0 bytes");
}

}  // namespace
}  // namespace weft_test
