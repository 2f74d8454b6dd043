// The regression's library: what its stimulus reaches, and that its checks can fail.
#include "regress/regress.h"

#include <set>

#include "support/check.h"

namespace weft_test {
namespace {

using ::testing::ContainsRegex;

weft_regress_target Named(const char *config) {
  weft_regress_target target;
  Must(weft_regress_named(config, &target, Error()));
  return target;
}

weft_regress_case Parsed(const std::string &text, uint64_t seed = 0) {
  weft_regress_case test;
  Must(weft_regress_parse(text.c_str(), seed, &test, Error()));
  return test;
}

std::string Text(const weft_regress_case &test) { return weft_regress_describe(&test).text; }

// The first failure among the seeds, shrunk. Its message is in Error().
std::string FirstFailure(const weft_regress_target &target, weft_unit unit) {
  for (uint64_t seed = 0; seed < 200; seed++) {
    weft_regress_case test = weft_regress_draw(unit, seed);
    if (weft_regress_run(&target, &test, Error()) == WEFT_ERR_MISMATCH) {
      weft_regress_shrink(&target, &test, Error());
      return Text(test);
    }
  }
  return "none";
}

TEST(Regress, EveryDrawnCaseCanBeWrittenAndReadBack) {
  for (uint64_t seed = 0; seed < 3000; seed++) {
    for (const weft_unit unit : {WEFT_UNIT_FETCH, WEFT_UNIT_ACCELERATOR}) {
      const weft_regress_case drawn = weft_regress_draw(unit, seed);
      ASSERT_THAT(Parsed(Text(drawn), seed).knobs, ::testing::ElementsAreArray(drawn.knobs));
    }
  }
}

TEST(Regress, JobsEndInEveryWayAndTakeEveryLayout) {
  std::set<std::string> seen;
  weft_regress_target target = Named("small");
  target.observer.context = &seen;
  target.observer.job = [](void *context, const weft_regress_case *, const weft_job *job,
                           uint32_t result) {
    const weft_plan &plan = *job->plan;
    static_cast<std::set<std::string> *>(context)->insert(
        {weft_result_name(result), weft_scheme_name(job->stream->scheme),
         plan.gathered ? "gathered" : "shared", plan.conv.depthwise ? "depthwise" : "full",
         plan.pass_depth < plan.depth ? "passes" : "one pass",
         plan.rows < static_cast<uint32_t>(plan.conv.y.output) ? "tiles" : "one tile"});
  };
  for (uint64_t seed = 0; seed < 400; seed++) {
    const weft_regress_case test = weft_regress_draw(WEFT_UNIT_ACCELERATOR, seed);
    ASSERT_EQ(weft_regress_run(&target, &test, Error()), WEFT_OK)
        << "seed " << seed << ": " << Error()->message;
  }
  EXPECT_THAT(seen, ::testing::IsSupersetOf(
                        {"ok", "bad-descriptor", "bus-error", "truncated", "trailing", "read-error",
                         "write-error", "bad-command", "aborted", "raw", "header-body",
                         "class-offset", "gathered", "shared", "depthwise", "passes", "tiles"}));
}

TEST(Regress, AStreamThatIsShortByLessThanABeatIsABadCommand) {
  for (const char *config : {"base", "wide"}) {
    const weft_regress_target target = Named(config);
    for (uint64_t seed = 0; seed < 10; seed++) {
      const weft_regress_case test = Parsed("accelerator,channels=24,mishap=short-stream", seed);
      EXPECT_EQ(weft_regress_run(&target, &test, Error()), WEFT_OK) << Error()->message;
    }
  }
}

// The seed's first job loads no tile, and its depthwise filters fill the ring meanwhile.
TEST(Regress, TheWatchdogEndsAJobThatWaitsWithAFullRing) {
  const weft_regress_target target = Named("small");
  const weft_regress_case test =
      Parsed("accelerator,channels=10,mishap=cut-list,depthwise=1,y-kernel=8,x-kernel=13", 6473);
  EXPECT_EQ(weft_regress_run(&target, &test, Error()), WEFT_OK) << Error()->message;
}

TEST(Regress, FindsAFetchUnitThatIgnoresAReset) {
  weft_fetch_design design = weft_fetch_small;
  design.settle = [](void *instance, const weft_fetch_inputs *inputs, weft_fetch_outputs *outputs) {
    weft_fetch_inputs deaf = *inputs;
    deaf.reset = false;
    weft_fetch_small.settle(instance, &deaf, outputs);
  };
  EXPECT_EQ(FirstFailure({&design}, WEFT_UNIT_FETCH), "fetch,reset-at=1");
  EXPECT_THAT(Error()->message, ContainsRegex("register CONTROL: expected 0x0"));
}

// The accelerator behind faulty wires: `Fault` changes its inputs, and `BusFault` its outputs.
template <void (*Fault)(weft_accelerator_wiring &), void (*BusFault)(weft_axi_master &)>
std::string FirstFailureWith() {
  weft_accelerator_design design = weft_accelerator_small;
  design.run = [](void *instance, weft_accelerator_wiring *wiring, uint64_t cycles,
                  weft_error *error) {
    weft_accelerator_wiring wires = *wiring;
    Fault(wires);
    wires.port.step = [](void *memory, const weft_axi_master *master) {
      weft_axi_master changed = *master;
      BusFault(changed);
      weft_axi_memory_step(static_cast<weft_axi_memory *>(memory), &changed);
    };
    const weft_status status = weft_accelerator_small.run(instance, &wires, cycles, error);
    wiring->prdata = wires.prdata;
    wiring->irq = wires.irq;
    wiring->cycle = wires.cycle;
    return status;
  };
  weft_regress_target target = Named("small");
  target.accelerator = &design;
  return FirstFailure(target, WEFT_UNIT_ACCELERATOR);
}

template <typename Wires>
void Sound(Wires & /*wires*/) {}
void NoReset(weft_accelerator_wiring &wires) { wires.reset = false; }
void NoStop(weft_accelerator_wiring &wires) {
  wires.pwdata &= wires.paddr == WEFT_REGISTER_CONTROL ? ~2U : ~0U;
}
void NoStrobes(weft_axi_master &master) { master.wstrb = UINT64_MAX; }
void LostStrobe(weft_axi_master &master) { master.wstrb &= ~UINT64_C(4); }

TEST(Regress, FindsAnAcceleratorThatIgnoresAReset) {
  EXPECT_EQ((FirstFailureWith<NoReset, Sound>()), "accelerator,mishap=reset");
}

TEST(Regress, FindsAnAcceleratorThatIgnoresAStop) {
  EXPECT_EQ((FirstFailureWith<NoStop, Sound>()), "accelerator,mishap=stop");
}

TEST(Regress, FindsAWriteOutsideTheOutput) {
  EXPECT_EQ((FirstFailureWith<Sound, NoStrobes>()), "accelerator");
  EXPECT_THAT(Error()->message, ContainsRegex("outside the output tensor"));
}

TEST(Regress, FindsAnOutputThatIsNeverWritten) {
  EXPECT_NE((FirstFailureWith<Sound, LostStrobe>()), "none");
  EXPECT_THAT(Error()->message, ContainsRegex("^output [0-2]: expected"));
}

}  // namespace
}  // namespace weft_test
