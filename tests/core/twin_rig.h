// The twin with a small job, written record by record so that a test can spoil any field.
#ifndef WEFT_TESTS_CORE_TWIN_RIG_H
#define WEFT_TESTS_CORE_TWIN_RIG_H

#include <cstring>
#include <numeric>

#include "support/check.h"
#include "weft/twin.h"

namespace weft_test {

// One pixel of the bytes 1 to 8 meets one filter of eight 2s: (2 * 36 + 8) / 2 + 3 = 43.
class TwinRig {
 public:
  static constexpr uint32_t kLoads = 0x100, kComputes = 0x200, kWeights = 0x300, kInput = 0x310,
                            kOutput = 0x320, kNowhere = 0x400;
  using Words = std::vector<uint32_t>;

  TwinRig() {
    Must(weft_hardware_named("small", &hardware, Error()));
    std::fill_n(&memory[kWeights], 8, 2);
    std::iota(&memory[kInput], &memory[kInput + 8], 1);
    job.load_list = kLoads;
    job.compute_list = kComputes;
    job.pitch = job.plane = 1;
    job.out_zero_point = 3;
    job.out_max = 255;
    descriptor.version = WEFT_STREAM_VERSION;
    descriptor.subset_log2 = 3;
    descriptor.region_count = 1;
    descriptor.subsets = 1;
    descriptor.regions[0] = {kWeights, 8, 0};
  }

  // The lists that the records make. With `stream.keep`, the filter is depthwise: 2 * 1 + 8.
  Words Loads() const { return Append({}, weft_pack_load, load, WEFT_LOAD_WORDS); }
  Words Weights() const {
    Words words = Append({WEFT_OPCODE_TAP}, weft_pack_stream, stream, WEFT_STREAM_WORDS);
    words = Append(words, weft_descriptor_pack, descriptor, weft_descriptor_words(&descriptor));
    return stream.keep ? Append(words, weft_pack_depthwise, depthwise, WEFT_DEPTHWISE_WORDS)
                       : words;
  }
  Words WithCompute(const Words &words) const {
    Words all = Append(words, weft_pack_compute, compute, WEFT_COMPUTE_WORDS);
    for (uint32_t f = 0; f < compute.filters; f++) {
      all = Append(all, weft_pack_filter, filter, WEFT_FILTER_WORDS);
    }
    return all;
  }

  void Store(const Words &loads, const Words &computes) {
    std::copy_n(reinterpret_cast<const uint8_t *>(loads.data()), 4 * loads.size(), &memory[kLoads]);
    std::copy_n(reinterpret_cast<const uint8_t *>(computes.data()), 4 * computes.size(),
                &memory[kComputes]);
    job.load_words = static_cast<uint32_t>(loads.size());
    job.compute_words = static_cast<uint32_t>(computes.size());
  }
  void Store() { Store(Loads(), WithCompute(Weights())); }

  void Start() {
    weft_twin *made = nullptr;
    Must(weft_twin_create(&hardware, {Read, Write, this}, &made, Error()));
    twin.reset(made);
    device = weft_twin_device(made);
    weft_device_start(&device, &job);
  }

  // The name of the job's result.
  std::string Finish() {
    Must(weft_twin_execute(twin.get(), &compute_cycles, Error()));
    weft_twin_complete(twin.get(), 99);
    return weft_result_name(weft_device_finish(&device));
  }

  std::string Run() {
    Start();
    return Finish();
  }

  weft_hardware hardware{};
  Bytes memory = Bytes(kNowhere);
  weft_job_record job{};
  weft_load_record load = {0, 0, 0, 1, 1, 1, 8, kInput};
  weft_stream_record stream = {WEFT_OPCODE_STREAM, 0, 1, 0, 1, 1, 1};
  weft_descriptor descriptor{};
  weft_depthwise_record depthwise = {WEFT_OPCODE_DEPTHWISE, 1, 1, 1, 1, 0, 1};
  weft_compute_record compute = {WEFT_OPCODE_COMPUTE, 0, 0, 1, 1, 0, 1, 1, 1, kOutput};
  weft_filter_record filter = {8, 1 << 30, 0, 128};

  std::unique_ptr<weft_twin, void (*)(weft_twin *)> twin{nullptr, weft_twin_free};
  weft_device device{};
  uint64_t compute_cycles = 0;

 private:
  template <typename Record>
  static Words Append(Words words, void (*pack)(const Record *, uint32_t *), const Record &record,
                      size_t count) {
    words.resize(words.size() + count);
    pack(&record, &words[words.size() - count]);
    return words;
  }

  static bool Read(void *self, uint32_t address, uint8_t *bytes, uint32_t count) {
    return size_t{address} + count <= kNowhere &&
           std::memcpy(bytes, &static_cast<TwinRig *>(self)->memory[address], count) != nullptr;
  }
  static bool Write(void *self, uint32_t address, const uint8_t *bytes, uint32_t count) {
    return size_t{address} + count <= kNowhere &&
           std::memcpy(&static_cast<TwinRig *>(self)->memory[address], bytes, count) != nullptr;
  }
};

}  // namespace weft_test

#endif
