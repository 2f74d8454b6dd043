// The twin's registers, and the result that it gives each kind of bad job.
#include "core/twin_rig.h"

namespace weft_test {
namespace {

// The result of the rig's job after `change` to its records.
#define RESULT_AFTER(...) \
  ([] {                   \
    TwinRig rig;          \
    __VA_ARGS__;          \
    rig.Store();          \
    return rig.Run();     \
  }())

TEST(TwinRegisters, CountAWorkedJob) {
  TwinRig rig;
  rig.Store();
  EXPECT_EQ(rig.Run(), "ok");
  EXPECT_EQ(rig.memory[TwinRig::kOutput], 43);
  EXPECT_EQ(rig.compute_cycles, WEFT_DRAIN_CYCLES);
  // The lists have 4 and 13 words, and the bus moves 2 at a time.
  const std::pair<uint32_t, uint32_t> registers[] = {
      {WEFT_REGISTER_CYCLES, 99},        {WEFT_REGISTER_MAC_CYCLES, 1},
      {WEFT_REGISTER_WEIGHT_BEATS, 1},   {WEFT_REGISTER_READ_BEATS, 2 + 7 + 1 + 1},
      {WEFT_REGISTER_WRITE_BEATS, 1},    {WEFT_REGISTER_JOB, TwinRig::kLoads},
      {WEFT_REGISTER_WRITE_BEATS + 4, 0}};
  rig.device.write(rig.device.context, WEFT_REGISTER_WRITE_BEATS + 4, 7);
  for (const auto &[offset, value] : registers) {
    EXPECT_EQ(rig.device.read(rig.device.context, offset), value) << offset;
  }
}

TEST(TwinRegisters, IgnoreANewJobWhileBusy) {
  TwinRig rig;
  rig.Store();
  rig.Start();
  const weft_job_record nothing = {};
  weft_device_start(&rig.device, &nothing);
  EXPECT_FALSE(weft_device_done(&rig.device));
  EXPECT_EQ(rig.Finish(), "ok");
  EXPECT_EQ(rig.memory[TwinRig::kOutput], 43);
}

TEST(TwinRegisters, StopOnlyARunningJob) {
  TwinRig rig;
  rig.Store();
  rig.Start();
  weft_device_stop(&rig.device);
  weft_device_stop(&rig.device);
  EXPECT_EQ(rig.Finish(), "aborted");
  EXPECT_EQ(rig.memory[TwinRig::kOutput], 0);

  EXPECT_EQ(rig.Run(), "ok");
  weft_device_stop(&rig.device);
  EXPECT_EQ(rig.Finish(), "ok");
  EXPECT_EQ(rig.compute_cycles, 0U) << "an idle twin runs nothing";
}

TEST(TwinFaults, OnTheBusNameTheirSide) {
  EXPECT_EQ(RESULT_AFTER(rig.job.load_list = TwinRig::kNowhere), "read-error");
  EXPECT_EQ(RESULT_AFTER(rig.job.compute_list = TwinRig::kNowhere), "read-error");
  EXPECT_EQ(RESULT_AFTER(rig.job.compute_list = UINT32_MAX - 3), "read-error");
  EXPECT_EQ(RESULT_AFTER(rig.load.address = TwinRig::kNowhere - 7), "read-error");
  EXPECT_EQ(RESULT_AFTER(rig.descriptor.regions[0].address = TwinRig::kNowhere), "bus-error");
  EXPECT_EQ(RESULT_AFTER(rig.compute.address = TwinRig::kNowhere), "write-error");
}

TEST(TwinFaults, InAStreamGiveItsStatus) {
  EXPECT_EQ(RESULT_AFTER(rig.descriptor.regions[0].bytes = 7), "truncated");
  EXPECT_EQ(RESULT_AFTER(rig.descriptor.regions[0].bytes = 9), "trailing");
  EXPECT_EQ(RESULT_AFTER(rig.descriptor.version = 2), "bad-descriptor");
  EXPECT_EQ(RESULT_AFTER(rig.descriptor.subset_log2 = 2), "bad-descriptor");
  EXPECT_EQ(RESULT_AFTER(rig.hardware.schemes = WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY)),
            "bad-descriptor");
  EXPECT_EQ(RESULT_AFTER(rig.descriptor.scheme = WEFT_SCHEME_HEADER_BODY,
                         rig.descriptor.region_count = 2, rig.descriptor.options = 4),
            "bad-descriptor");
}

TEST(TwinFaults, InARecordAreBadCommands) {
  const std::string results[] = {
      RESULT_AFTER(rig.load.rows = 0),
      RESULT_AFTER(rig.load.columns = 0),
      RESULT_AFTER(rig.load.bytes = 0),
      RESULT_AFTER(rig.load.publish = 0),
      RESULT_AFTER(rig.stream.opcode = 7),
      RESULT_AFTER(rig.stream.taps = 0),
      RESULT_AFTER(rig.stream.skip = 1),
      RESULT_AFTER(rig.stream.keep = 1, rig.depthwise.taps = 0),
      RESULT_AFTER(rig.stream.keep = 1, rig.depthwise.filters = 0),
      RESULT_AFTER(rig.stream.keep = 1, rig.depthwise.run = 0),
      RESULT_AFTER(rig.stream.keep = 1, rig.depthwise.filters = rig.compute.filters = 9),
      RESULT_AFTER(rig.compute.filters = 0),
      RESULT_AFTER(rig.compute.filters = 2),
      RESULT_AFTER(rig.compute.blocks = 0),
      RESULT_AFTER(rig.compute.rows = 0),
      RESULT_AFTER(rig.compute.rows = rig.compute.columns = 17)};
  EXPECT_THAT(results, ::testing::Each("bad-command"));
}

TEST(TwinFaults, InAListThatEndsWithinARecordAreBadCommands) {
  TwinRig rig;
  rig.stream.keep = 1;
  const TwinRig::Words whole = rig.WithCompute(rig.Weights());
  for (size_t words = 0; words <= whole.size(); words++) {
    rig.Store(rig.Loads(), whole);
    rig.job.compute_words = static_cast<uint32_t>(words);
    // After nothing, TAP, STREAM and its descriptor, DEPTHWISE, and COMPUTE and its filter.
    const bool between = words == 0 || words == 1 || words == 7 || words == 9 || words == 15;
    EXPECT_EQ(rig.Run(), between ? "ok" : "bad-command") << words;
  }
  EXPECT_EQ(rig.memory[TwinRig::kOutput], (2 * 1 + 8) / 2 + 3);
}

TEST(TwinFaults, InListsThatWaitForEachOtherAreBadCommands) {
  TwinRig rig;
  TwinRig::Words computes;
  for (int i = 0; i < 5; i++) {
    computes = rig.WithCompute(computes);
  }
  rig.Store(rig.Loads(), computes);
  EXPECT_EQ(rig.Run(), "bad-command") << "more COMPUTEs than can wait for their weights";

  TwinRig::Words loads = rig.Loads();
  for (const uint32_t word : rig.Loads()) {
    loads.push_back(word);
  }
  rig.Store(loads, {});
  EXPECT_EQ(rig.Run(), "bad-command") << "a second tile for a single buffer";
}

TEST(TwinFaults, InTheHardwareAreRefused) {
  TwinRig rig;
  weft_twin *twin = nullptr;
  rig.hardware.subset_size = 4;
  EXPECT_FAILS(weft_twin_create(&rig.hardware, {}, &twin, Error()), WEFT_ERR_UNSUPPORTED,
               "subsets of 8");
  for (const uint32_t bytes : {0, 24, 256, 1 << 17}) {
    rig.hardware.bus_bytes = bytes;
    EXPECT_FAILS(weft_twin_create(&rig.hardware, {}, &twin, Error()), WEFT_ERR_ARGUMENT,
                 "bus bytes must be");
  }
}

}  // namespace
}  // namespace weft_test
