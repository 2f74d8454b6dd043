// A fetch bench with a memory that tests fill with streams.
#ifndef WEFT_TESTS_FETCH_RIG_H
#define WEFT_TESTS_FETCH_RIG_H

#include "fetch/bench.h"
#include "support/check.h"
#include "support/class_streams.h"
#include "weft/random.h"

namespace weft_test {

using Deltas = std::vector<int8_t>;
using Descriptors = std::vector<weft_descriptor>;

struct NamedDesign {
  const char *name;
  const weft_fetch_design *design;
};
inline void PrintTo(const NamedDesign &design, std::ostream *out) { *out << design.name; }

// A memory that keeps up with any bus.
inline weft_fetch_options Latency(uint32_t cycles, size_t size = 1 << 16) {
  weft_fetch_options options{};
  options.memory.size = size;
  options.memory.timing = {"test", cycles, WEFT_AXI_MAX_BUS_BYTES, 0};
  return options;
}

class Rig {
 public:
  Rig(const weft_fetch_design &design, weft_fetch_options options);
  Rig(const Rig &) = delete;
  Rig &operator=(const Rig &) = delete;
  ~Rig() { weft_fetch_bench_free(bench); }

  int32_t Pick(int32_t low, int32_t high) { return weft_random_range(&random, low, high); }

  // Reserves bytes after those reserved before, and returns their address.
  uint32_t Reserve(size_t bytes, size_t gap = 0);
  uint8_t *At(uint32_t address) { return &bytes_[address - base_]; }
  weft_memory Memory() const { return {bytes_.data(), bytes_.size(), base_}; }

  Deltas RandomDeltas(size_t subsets);
  // Encodes for this design, into newly reserved bytes.
  weft_descriptor Store(const Deltas &deltas, weft_scheme scheme, size_t gap = 0);
  // Copies each region to a newly reserved place of its own.
  weft_descriptor Store(const ClassStream &stream);

  // Runs the streams against the golden decoder, as "layer 0" and so on.
  weft_status Run(const Descriptors &streams);

  weft_fetch_bench *bench = nullptr;
  weft_hardware hardware{};
  weft_random random;
  weft_fetch_result result{};                // of the last run
  std::vector<weft_stream_status> statuses;  // likewise

 private:
  Bytes bytes_;
  uint32_t base_;
  size_t used_ = 0;
};

}  // namespace weft_test

#endif
