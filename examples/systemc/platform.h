// A processor's register port, an accelerator of either kind, and their memory.
#ifndef WEFT_EXAMPLES_SYSTEMC_PLATFORM_H
#define WEFT_EXAMPLES_SYSTEMC_PLATFORM_H

#include "firmware.h"
#include "systemc/modules.h"

class Platform : public sc_core::sc_module {
 public:
  enum Model { kRtl, kTwin };

  Platform(const sc_core::sc_module_name &name, Model model, const weft_hardware &hardware,
           const weft_memory_timing &timing, size_t memory_bytes)
      : sc_module(name), memory("memory", period, timing, memory_bytes) {
    if (model == kRtl) {
      accelerator_ = std::make_unique<weft::RtlAccelerator>("accelerator", period, hardware);
    } else {
      accelerator_ = std::make_unique<weft::TwinAccelerator>("accelerator", period, hardware);
    }
    processor.bind(accelerator_->registers);
    accelerator_->memory.bind(memory.socket);
    accelerator_->irq.bind(irq);
  }

  // For firmware that runs in a SystemC thread.
  firmware_board board() {
    return {{Read, Write, this}, WaitForInterrupt, memory.bytes.data(), memory.bytes.size()};
  }

  const sc_core::sc_time period{2, sc_core::SC_NS};
  tlm_utils::simple_initiator_socket<Platform> processor{"processor"};
  weft::Memory memory;
  sc_core::sc_signal<bool> irq{"irq"};

 private:
  static uint32_t Access(void *self, tlm::tlm_command command, uint32_t offset, uint32_t value) {
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    auto *bytes = reinterpret_cast<uint8_t *>(&value);
    if (weft::Send(static_cast<Platform *>(self)->processor, command, offset, bytes, 4, nullptr,
                   &delay) != tlm::TLM_OK_RESPONSE) {
      SC_REPORT_ERROR("/example", "a register access failed");
    }
    sc_core::wait(delay);
    return value;
  }

  static uint32_t Read(void *self, uint32_t offset) {
    return Access(self, tlm::TLM_READ_COMMAND, offset, 0);
  }

  static void Write(void *self, uint32_t offset, uint32_t value) {
    Access(self, tlm::TLM_WRITE_COMMAND, offset, value);
  }

  static void WaitForInterrupt(void *self) {
    const sc_core::sc_signal<bool> &line = static_cast<Platform *>(self)->irq;
    if (!line.read()) {
      sc_core::wait(line.posedge_event());
    }
  }

  std::unique_ptr<weft::Accelerator> accelerator_;
};

#endif
