// Records the coverage of one simulation of a covered design, and adds it to the process's totals.
#ifndef WEFT_SIM_COVERAGE_RECORDER_H
#define WEFT_SIM_COVERAGE_RECORDER_H

#include <verilated.h>

#include <string>
#include <vector>

namespace weft {

class Recorder {
 public:
  // Verilator's, of a block, a branch or a cover statement in one instance of its module.
  struct Counter {
    const uint32_t *hits;
    const char *file;
    int line, column;
    const char *scope, *page, *kind;
  };

  // Construct the design next: its counters come to the newest recorder of the thread.
  explicit Recorder(VerilatedContext &context);
  static void Add(const Counter &counter);

  void Start();                     // once the design exists
  void Sample();                    // before each rising edge
  void Finish(const char *design);  // while the design still exists

 private:
  struct Signal {
    const char *scope, *name;
    const uint8_t *bytes;
    size_t bits, place;  // in the three arrays below
  };
  // Signals that lie close together, and are compared in one loop.
  struct Span {
    const uint8_t *bytes;
    size_t size, place;
  };

  VerilatedContext &context_;
  std::vector<Counter> counters_;
  std::vector<Signal> signals_;
  std::vector<Span> spans_;
  std::vector<uint8_t> before_, rose_, fell_;
};

}  // namespace weft

#endif
