// SystemC elaborates once in a process, so one test holds both models to the same behaviour.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include "platform.h"

#include "engine/cases.h"

// The library refers to it, although GoogleTest's main() is the one that runs.
int sc_main(int /*argc*/, char ** /*argv*/) { return 1; }

namespace weft_test {
namespace {

constexpr uint32_t kMemoryBytes = 0x40000;

class Scenario {
 public:
  Scenario(const char *name, ::Platform::Model model)
      : platform_(name, model, options_.hardware, options_.memory, kMemoryBytes),
        board_(platform_.board()) {
    std::copy_n(image_.bytes, image_.size, board_.memory);
  }

  void Play() {
    SCOPED_TRACE(platform_.name());
    GoodJob();
    for (const uint32_t offset :
         {WEFT_REGISTER_ID, WEFT_REGISTER_SIZES, WEFT_REGISTER_STATUS, WEFT_REGISTER_JOB,
          WEFT_REGISTER_MAC_CYCLES, WEFT_REGISTER_WEIGHT_BEATS}) {
      registers.push_back(Read(offset));
    }
    cycles = Read(WEFT_REGISTER_CYCLES);
    write_beats = Read(WEFT_REGISTER_WRITE_BEATS);
    Faults();
    Stop();
    GoodJob();
    BadAccesses();
    finished = true;
  }

  uint64_t PredictedCycles() const { return Predict(graph_, image_, options_)[0].cycles; }

  std::vector<uint32_t> registers;
  uint32_t cycles = 0, write_beats = 0;
  bool finished = false;

 private:
  uint32_t Read(uint32_t offset) const { return board_.device.read(board_.device.context, offset); }

  void GoodJob() {
    Bytes output(expected_.size());
    Must(firmware_run_layer(&board_, &graph_.layers[0].conv, &image_, 0, input_.data(),
                            output.data(), Error()));
    EXPECT_EQ(output, expected_);
  }

  weft_job_record LastJob() const {
    uint32_t words[WEFT_JOB_WORDS];
    for (uint32_t i = 0; i < WEFT_JOB_WORDS; i++) {
      words[i] = Read(WEFT_REGISTER_JOB + 4 * i);
    }
    return weft_unpack_job(words);
  }

  std::string Finish() {
    board_.wait_for_interrupt(board_.device.context);
    const uint32_t result = weft_device_finish(&board_.device);
    sc_core::wait(4 * platform_.period);
    EXPECT_FALSE(platform_.irq.read());
    return weft_result_name(result);
  }

  // Runs the last job again with one word of memory changed.
  std::string ResultWith(const weft_job_record &job, uint32_t address, uint32_t added) {
    auto *word = reinterpret_cast<uint32_t *>(board_.memory + address);
    *word += added;
    weft_device_start(&board_.device, &job);
    std::string result = Finish();
    *word -= added;
    return result;
  }

  void Faults() {
    const weft_job_record job = LastJob();
    // Nine TAPs, then a STREAM, its descriptor and a COMPUTE.
    const uint32_t descriptor = job.compute_list + 4 * (9 * WEFT_TAP_WORDS + WEFT_STREAM_WORDS);
    EXPECT_EQ(ResultWith(job, job.compute_list, 6), "bad-command");
    EXPECT_EQ(ResultWith(job, descriptor, 1), "bad-descriptor");
    EXPECT_EQ(ResultWith(job, descriptor + 4 * 4, kMemoryBytes), "bus-error");
    EXPECT_EQ(ResultWith(job, descriptor + 4 * 5, -1U), "truncated");
    EXPECT_EQ(ResultWith(job, descriptor + 4 * 8, kMemoryBytes), "write-error");
    weft_job_record lost = job;
    lost.load_list = kMemoryBytes;
    EXPECT_EQ(ResultWith(lost, 0, 0), "read-error");
    EXPECT_EQ(ResultWith(job, 0, 0), "ok");
  }

  void Stop() {
    const weft_job_record job = LastJob();
    weft_device_start(&board_.device, &job);
    sc_core::wait(300 * platform_.period);
    EXPECT_FALSE(weft_device_done(&board_.device));
    weft_device_stop(&board_.device);
    EXPECT_EQ(Finish(), "aborted");
  }

  void BadAccesses() {
    uint8_t data[4] = {};
    sc_core::sc_time delay;
    const auto read = [&](uint64_t address, uint32_t length) {
      return weft::Send(platform_.processor, tlm::TLM_READ_COMMAND, address, data, length, nullptr,
                        &delay);
    };
    EXPECT_EQ(read(2, 4), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(read(256, 4), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(read(0, 2), tlm::TLM_BURST_ERROR_RESPONSE);
  }

  weft_rtl_options options_ = Platform("base", "lpddr4");
  weft_random random_ = {1};
  Graph graph_ = SyntheticGraph(weft_square_conv(14, 32, 40, 3, 1, false), &random_);
  Image image_ = CompressWith(graph_, WEFT_SCHEME_HEADER_BODY);
  Bytes input_ = RandomInput(graph_, &random_);
  Bytes expected_ = Infer(graph_, GoldenEngine(graph_, image_).get(), input_);
  ::Platform platform_;
  firmware_board board_;
};

TEST(SystemC, TheRtlAndItsTwinBehaveAlike) {
  Scenario rtl("rtl", ::Platform::kRtl);
  Scenario twin("twin", ::Platform::kTwin);
  sc_core::sc_spawn([&] { rtl.Play(); });
  sc_core::sc_spawn([&] { twin.Play(); });
  sc_core::sc_start();
  EXPECT_TRUE(rtl.finished);
  EXPECT_TRUE(twin.finished);
  EXPECT_EQ(twin.registers, rtl.registers);
  EXPECT_GE(twin.write_beats, rtl.write_beats);
  const auto predicted = static_cast<double>(rtl.PredictedCycles());
  EXPECT_NEAR(rtl.cycles, predicted, 0.05 * predicted);
  EXPECT_NEAR(twin.cycles, predicted, 0.2 * predicted);
}

}  // namespace
}  // namespace weft_test
