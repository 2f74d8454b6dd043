// TLM-2.0 modules: the accelerator as RTL or as its loosely timed twin, and a memory
// (docs/systemc.md). Errors of the models themselves are reported with SC_REPORT_ERROR.
#ifndef WEFT_SIM_SYSTEMC_MODULES_H
#define WEFT_SIM_SYSTEMC_MODULES_H

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <memory>
#include <vector>

#include "engine/bench.h"
#include "systemc/axi_bridge.h"
#include "weft/twin.h"

namespace weft {

// What the two models share, so that a platform takes either.
class Accelerator : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Accelerator> registers{"registers"};  // aligned 32-bit accesses
  tlm_utils::simple_initiator_socket<Accelerator> memory{"memory"};
  sc_core::sc_out<bool> irq{"irq"};

 protected:
  Accelerator(const sc_core::sc_module_name &name, const sc_core::sc_time &period);

  // Reads or writes a register, taking time if it needs to.
  virtual void Access(uint32_t offset, bool write, uint32_t *value) = 0;
  // The module's one thread.
  virtual void Run() = 0;

  const sc_core::sc_time period_;

 private:
  SC_HAS_PROCESS(Accelerator);
  void Transport(tlm::tlm_generic_payload &transaction, sc_core::sc_time &delay);
};

// The Verilated design, cycle by cycle, with its AXI4 assertions.
class RtlAccelerator final : public Accelerator {
 public:
  // `hardware` is a named configuration. `waves` is the path of an FST file, or null.
  RtlAccelerator(const sc_core::sc_module_name &name, const sc_core::sc_time &period,
                 const weft_hardware &hardware, const char *waves = nullptr);
  ~RtlAccelerator() override;

 private:
  void Access(uint32_t offset, bool write, uint32_t *value) override;
  void Run() override;

  AxiBridge bridge_;
  weft_accelerator_bench bench_ = {};
  sc_core::sc_semaphore design_{1};  // an access and the clock take turns at it
  sc_core::sc_event accessed_;
  int waiting_accesses_ = 0;
  int settling_cycles_ = 0;
  bool started_ = false;
};

// Carries out a job at once, then stays busy for as long as its array or its memory would take.
class TwinAccelerator final : public Accelerator {
 public:
  TwinAccelerator(const sc_core::sc_module_name &name, const sc_core::sc_time &period,
                  const weft_hardware &hardware);

 private:
  void Access(uint32_t offset, bool write, uint32_t *value) override;
  void Run() override;
  void RunJob();
  bool Transfer(tlm::tlm_command command, uint32_t address, uint8_t *bytes, uint32_t count);

  std::unique_ptr<weft_twin, void (*)(weft_twin *)> twin_{nullptr, weft_twin_free};
  sc_core::sc_event controlled_;
  sc_core::sc_time bus_free_;  // when the job's last transfer ends
};

// Bytes from address 0 behind a latency and one bandwidth. Latencies overlap; transfers do not.
class Memory : public sc_core::sc_module {
 public:
  Memory(const sc_core::sc_module_name &name, const sc_core::sc_time &period,
         const weft_memory_timing &timing, size_t size);

  double picojoules() const {
    return static_cast<double>(transferred_) * timing_.picojoules_per_byte;
  }

  tlm_utils::simple_target_socket<Memory> socket{"socket"};
  std::vector<uint8_t> bytes;  // a way in that takes no time

 private:
  void Transport(tlm::tlm_generic_payload &transaction, sc_core::sc_time &delay);

  const sc_core::sc_time period_;
  const weft_memory_timing timing_;
  sc_core::sc_time busy_until_;
  uint64_t transferred_ = 0;
};

}  // namespace weft

#endif
