#include "fetch/registers.h"

#include "fetch/rig.h"
#include "support/files.h"

namespace weft_test {
namespace {

uint32_t Read(Rig &rig, uint8_t address) {
  uint32_t value = 0;
  Must(weft_fetch_bench_read(rig.bench, address, &value, Error()));
  return value;
}

weft_status Write(Rig &rig, uint8_t address, uint32_t value) {
  return weft_fetch_bench_write(rig.bench, address, value, Error());
}

TEST(FetchRegisters, StartFromTheirResetValues) {
  for (uint64_t seed = 0; seed < 8; seed++) {
    weft_fetch_options options = Latency(1, 64);
    options.memory.seed = seed;
    Rig rig(weft_fetch_base, options);
    EXPECT_EQ(Read(rig, WEFT_FETCH_CONFIG), 0x01003355U | rig.hardware.schemes << 16);
    EXPECT_EQ(Read(rig, WEFT_FETCH_STATE), WEFT_FETCH_ROOM);
    for (const uint8_t address :
         {WEFT_FETCH_CONTROL, WEFT_FETCH_STATUS, WEFT_FETCH_BYTES, WEFT_FETCH_CYCLES,
          WEFT_FETCH_INPUT_STALLS, WEFT_FETCH_OUTPUT_STALLS}) {
      EXPECT_EQ(Read(rig, address), 0) << int{address};
    }
  }
}

TEST(FetchRegisters, RefuseWhatTheyCannotDo) {
  Rig rig(weft_fetch_small, Latency(1));
  uint32_t value = 0;
  EXPECT_FAILS(weft_fetch_bench_read(rig.bench, 0x24, &value, Error()), WEFT_ERR_ARGUMENT, "0x24");
  EXPECT_FAILS(Write(rig, WEFT_FETCH_BYTES, 1), WEFT_ERR_ARGUMENT, "refuses a write");

  // While the unit is disabled nothing leaves the queue. Two zero words make a descriptor.
  int words = 0;
  for (; (Read(rig, WEFT_FETCH_STATE) & WEFT_FETCH_ROOM) != 0 && words < 100; words++) {
    Must(Write(rig, WEFT_FETCH_DESCRIPTOR, 0));
  }
  EXPECT_EQ(words, 2 * 18);
  EXPECT_EQ(Read(rig, WEFT_FETCH_STATE), WEFT_FETCH_BUSY);
  EXPECT_FAILS(Write(rig, WEFT_FETCH_DESCRIPTOR, 0), WEFT_ERR_ARGUMENT, "refuses a write");
}

TEST(FetchRegisters, AreBusyAsSoonAsADescriptorIsWhole) {
  Rig rig(weft_fetch_base, Latency(1));
  Must(Write(rig, WEFT_FETCH_DESCRIPTOR, 0));
  Must(Write(rig, WEFT_FETCH_DESCRIPTOR, 0));
  EXPECT_EQ(Read(rig, WEFT_FETCH_STATE), WEFT_FETCH_BUSY | WEFT_FETCH_ROOM);
}

TEST(FetchRegisters, CountEachRunAfresh) {
  weft_fetch_options options = Latency(20);
  options.back_pressure_percent = 50;
  Rig rig(weft_fetch_base, options);
  const weft_descriptor stream = rig.Store(rig.RandomDeltas(400), WEFT_SCHEME_RAW);
  for (int run = 0; run < 2; run++) {
    Must(rig.Run({stream}));
    EXPECT_EQ(Read(rig, WEFT_FETCH_BYTES), 3200);
    EXPECT_GT(Read(rig, WEFT_FETCH_INPUT_STALLS), 20);
    EXPECT_GT(Read(rig, WEFT_FETCH_OUTPUT_STALLS), 50);
  }
}

TEST(FetchUnit, DoesNotDecodeAHugeCountOfSubsetsThatAreNotThere) {
  Rig rig(weft_fetch_small, Latency(1));
  for (const weft_scheme scheme : {WEFT_SCHEME_RAW, WEFT_SCHEME_HEADER_BODY}) {
    weft_fetch_job job{rig.Store(rig.RandomDeltas(5), scheme), {"huge", WEFT_STREAM_TRUNCATED}};
    job.descriptor.subsets = (1 << 26) - 1;
    Must(weft_fetch_bench_run(rig.bench, &job, 1, &rig.result, Error()));
    EXPECT_LT(rig.result.cycles, 50);
  }
}

TEST(FetchUnit, RanksABusErrorAboveAWrongLengthInAnyOtherRegion) {
  Rig rig(weft_fetch_small, Latency(1));
  const weft_class_format format = {3, true, 1, {0, 0}, {3, 3}};
  const weft_descriptor good = rig.Store(MakeClassStream(&rig.random, format, 8, 40, 100, 100));
  for (const weft_region &failing :
       {good.regions[0], good.regions[1], good.regions[2], good.regions[3]}) {
    weft_axi_memory_fail(weft_fetch_bench_memory(rig.bench), failing.address, 1);
    Descriptors streams(good.region_count, good);
    for (size_t r = 0; r < streams.size(); r++) {
      streams[r].regions[r].bytes--;
    }
    Must(rig.Run(streams));
    EXPECT_THAT(rig.statuses, ::testing::Each(WEFT_STREAM_BUS_ERROR));
  }
}

TEST(FetchBench, WritesWavesOrSaysWhyNot) {
  const ScratchFolder folder;
  const std::string path = folder / "waves.fst", nowhere = folder / "none/waves.fst";
  weft_fetch_options options = Latency(1);
  const auto size_after = [&](size_t subsets) {
    {
      Rig rig(weft_fetch_base, options);
      Must(rig.Run({rig.Store(rig.RandomDeltas(subsets), WEFT_SCHEME_HEADER_BODY)}));
    }
    return ReadFile(path).size();
  };
  options.waves = path.c_str();
  EXPECT_GT(size_after(1000), size_after(1) + 4000);

  options.waves = nowhere.c_str();
  weft_fetch_bench *bench = nullptr;
  EXPECT_FAILS(weft_fetch_bench_create(&weft_fetch_base, &options, &bench, Error()), WEFT_ERR_IO,
               "none/waves.fst: No such file");
}

}  // namespace
}  // namespace weft_test
