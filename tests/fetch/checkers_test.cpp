// Each AXI rule, broken by hand, fails by name, and the legal traffic next to it passes.
#include "Vcheckers.h"
#include "bench/simulation.h"
#include "support/check.h"

namespace weft_test {
namespace {

enum Channel { kIdle = 0, kAr = 1, kR = 2, kAw = 4, kW = 8, kB = 16 };
enum { kFixed, kIncr, kWrap, kReserved };

struct Cycle {
  int valid = kIdle;
  uint32_t addr = 0, data = 0;
  uint8_t len = 0, size = 2, burst = kIncr, id = 0, strb = 15, resp = 0;
  bool ready = true, last = true;
};

// The first failure, or "".
std::string Play(const std::vector<Cycle> &cycles, bool idle_first = true) {
  weft::Simulation<Vcheckers> simulation(1);
  Vcheckers &top = simulation.top();
  simulation.Reset();
  for (size_t i = idle_first ? 0 : 1; i <= cycles.size(); i++) {
    const Cycle now = i == 0 ? Cycle{} : cycles[i - 1];
    top.ar_valid_i = (now.valid & kAr) != 0;
    top.r_valid_i = (now.valid & kR) != 0;
    top.aw_valid_i = (now.valid & kAw) != 0;
    top.w_valid_i = (now.valid & kW) != 0;
    top.b_valid_i = (now.valid & kB) != 0;
    std::tie(top.addr_i, top.data_i, top.len_i, top.size_i, top.burst_i, top.id_i, top.strb_i,
             top.resp_i, top.ready_i, top.last_i) =
        std::tie(now.addr, now.data, now.len, now.size, now.burst, now.id, now.strb, now.resp,
                 now.ready, now.last);
    simulation.Settle();
    simulation.Edge();
    if (simulation.Check(Error()) != WEFT_OK) {
      return Error()->message;
    }
  }
  return "";
}

#define EXPECT_BREAKS(rule, ...) EXPECT_THAT(Play({__VA_ARGS__}), ::testing::HasSubstr(rule))
#define EXPECT_LEGAL(...) EXPECT_EQ(Play({__VA_ARGS__}), "")

TEST(AxiCheckers, Handshakes) {
  EXPECT_THAT(Play({{.valid = kAr}}, false), ::testing::HasSubstr("IdleAfterReset"));
  for (const int channel : {kAr, kR, kAw, kW, kB}) {
    const Cycle opening{.valid = kAr | kAw | kW}, stalled{.valid = channel, .ready = false};
    EXPECT_LEGAL(opening, stalled, stalled, {.valid = channel});
    EXPECT_BREAKS("ValidHeldUntilReady", opening, stalled, {});
    EXPECT_BREAKS("StableUntilReady", opening, stalled,
                  {.valid = channel, .addr = 4, .data = 1, .resp = 2});
  }
}

TEST(AxiCheckers, Addresses) {
  for (const int channel : {kAr, kAw}) {
    EXPECT_LEGAL({.valid = channel, .addr = 4091, .len = 1},
                 {.valid = channel, .addr = 4092, .len = 15, .burst = kFixed},
                 {.valid = channel, .addr = 4092, .len = 3, .burst = kWrap});
    EXPECT_BREAKS("BurstWithin4KiB", {.valid = channel, .addr = 4092, .len = 1});
    EXPECT_BREAKS("SizeWithinBus", {.valid = channel, .size = 3});
    EXPECT_BREAKS("BurstTypeNotReserved", {.valid = channel, .burst = kReserved});
    EXPECT_BREAKS("FixedBurstLength", {.valid = channel, .len = 16, .burst = kFixed});
    EXPECT_BREAKS("WrapBurstShape", {.valid = channel, .len = 2, .burst = kWrap});
    EXPECT_BREAKS("WrapBurstShape", {.valid = channel, .addr = 2, .len = 1, .burst = kWrap});
  }
}

TEST(AxiCheckers, Reads) {
  EXPECT_LEGAL({.valid = kAr, .len = 1}, {.valid = kAr, .id = 1}, {.valid = kR, .last = false},
               {.valid = kR, .id = 1}, {.valid = kR});
  EXPECT_BREAKS("DataFollowsAddress", {.valid = kAr | kR});
  EXPECT_BREAKS("DataFollowsAddress", {.valid = kAr}, {.valid = kR, .id = 1});
  EXPECT_BREAKS("LastEndsBurst", {.valid = kAr, .len = 1}, {.valid = kR});
  EXPECT_BREAKS("LastEndsBurst", {.valid = kAr}, {.valid = kR, .last = false});
  EXPECT_BREAKS("NoExclusiveResponse", {.valid = kAr}, {.valid = kR, .resp = 1});
}

TEST(AxiCheckers, Writes) {
  EXPECT_LEGAL({.valid = kW, .last = false}, {.valid = kW}, {.valid = kAw, .len = 1, .id = 2},
               {.valid = kB, .id = 2});
  EXPECT_LEGAL({.valid = kAw | kW, .addr = 1, .len = 1, .size = 1, .strb = 2, .last = false},
               {.valid = kW, .strb = 12});
  EXPECT_BREAKS("StrobesWithinTransfer", {.valid = kAw | kW, .addr = 1});
  EXPECT_BREAKS("StrobesWithinTransfer", {.valid = kAw | kW, .size = 1, .strb = 4});
  EXPECT_BREAKS("LastEndsBurst", {.valid = kAw, .len = 1}, {.valid = kW});
  EXPECT_BREAKS("DataMatchesLength", {.valid = kW}, {.valid = kAw, .len = 1});
  EXPECT_BREAKS("ResponseFollowsWrite", {.valid = kAw}, {.valid = kW | kB});
  EXPECT_BREAKS("ResponseFollowsWrite", {.valid = kW}, {.valid = kB});
  EXPECT_BREAKS("NoExclusiveResponse", {.valid = kAw | kW}, {.valid = kB, .resp = 1});
}

}  // namespace
}  // namespace weft_test
