#include "systemc/modules.h"

#include <algorithm>
#include <cstring>

namespace weft {
namespace {

using sc_core::sc_time;
using sc_core::sc_time_stamp;
using sc_core::SC_ZERO_TIME;

constexpr uint64_t kRegisterBytes = 256;
constexpr int kAccessCycles = 2;  // an APB transfer
// A write to CONTROL shows on the interrupt line within this many cycles.
constexpr int kSettlingCycles = 2;

void Check(weft_status status, const weft_error &error) {
  if (status != WEFT_OK) {
    SC_REPORT_ERROR("/weft", error.message);
  }
}

tlm::tlm_response_status RegisterResponse(const tlm::tlm_generic_payload &transaction) {
  if (transaction.get_address() >= kRegisterBytes || transaction.get_address() % 4 != 0) {
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  if (transaction.get_data_length() != 4 || transaction.get_streaming_width() < 4) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  return transaction.get_byte_enable_ptr() != nullptr ? tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE
                                                      : tlm::TLM_OK_RESPONSE;
}

void AccessDevice(const weft_device &device, uint32_t offset, bool write, uint32_t *value) {
  if (write) {
    device.write(device.context, offset, *value);
  } else {
    *value = device.read(device.context, offset);
  }
}

}  // namespace

Accelerator::Accelerator(const sc_core::sc_module_name &name, const sc_time &period)
    : sc_module(name), period_(period) {
  registers.register_b_transport(this, &Accelerator::Transport);
  irq.initialize(false);
  SC_THREAD(Run);
}

void Accelerator::Transport(tlm::tlm_generic_payload &transaction, sc_time &delay) {
  transaction.set_response_status(RegisterResponse(transaction));
  if (!transaction.is_response_ok() || transaction.get_command() == tlm::TLM_IGNORE_COMMAND) {
    return;
  }
  // What a register holds depends on the time, so catch up with the initiator's.
  wait(delay);
  delay = SC_ZERO_TIME;
  uint32_t value = 0;
  if (transaction.is_write()) {
    std::memcpy(&value, transaction.get_data_ptr(), sizeof value);
  }
  Access(static_cast<uint32_t>(transaction.get_address()), transaction.is_write(), &value);
  if (transaction.is_read()) {
    std::memcpy(transaction.get_data_ptr(), &value, sizeof value);
  }
}

RtlAccelerator::RtlAccelerator(const sc_core::sc_module_name &name, const sc_time &period,
                               const weft_hardware &hardware, const char *waves)
    : Accelerator(name, period), bridge_(memory, period, hardware.bus_bytes) {
  weft_error error;
  const weft_accelerator_design *design = nullptr;
  Check(weft_accelerator_design_of(&hardware, &design, &error), error);
  Check(weft_accelerator_attach(&bench_, design, bridge_.port(), 1, waves, &error), error);
}

RtlAccelerator::~RtlAccelerator() { weft_accelerator_close(&bench_); }

void RtlAccelerator::Access(uint32_t offset, bool write, uint32_t *value) {
  waiting_accesses_++;
  design_.wait();
  AccessDevice(bench_.device, offset, write, value);
  started_ |= write && offset == WEFT_REGISTER_CONTROL && weft_unpack_control(value).start != 0;
  settling_cycles_ = kSettlingCycles;
  wait(kAccessCycles * period_);
  waiting_accesses_--;
  design_.post();
  accessed_.notify();
}

// The clock stops while the design is idle, so that it costs a platform nothing.
void RtlAccelerator::Run() {
  for (;;) {
    irq.write(bench_.wiring.irq);
    if (waiting_accesses_ > 0 || (!started_ && settling_cycles_ == 0)) {
      wait(accessed_);
      continue;
    }
    design_.wait();
    weft_error error;
    Check(weft_accelerator_run(&bench_, 1, &error), error);
    settling_cycles_ = std::max(settling_cycles_ - 1, 0);
    started_ &= settling_cycles_ > 0 || !bench_.wiring.irq;
    wait(period_);
    design_.post();
  }
}

TwinAccelerator::TwinAccelerator(const sc_core::sc_module_name &name, const sc_time &period,
                                 const weft_hardware &hardware)
    : Accelerator(name, period) {
  const auto read = [](void *self, uint32_t address, uint8_t *bytes, uint32_t count) {
    return static_cast<TwinAccelerator *>(self)->Transfer(tlm::TLM_READ_COMMAND, address, bytes,
                                                          count);
  };
  const auto write = [](void *self, uint32_t address, const uint8_t *bytes, uint32_t count) {
    return static_cast<TwinAccelerator *>(self)->Transfer(tlm::TLM_WRITE_COMMAND, address,
                                                          const_cast<uint8_t *>(bytes), count);
  };
  weft_error error;
  weft_twin *twin = nullptr;
  Check(weft_twin_create(&hardware, {read, write, this}, &twin, &error), error);
  twin_.reset(twin);
}

// Every transfer starts when the job does, as if all were outstanding at once.
bool TwinAccelerator::Transfer(tlm::tlm_command command, uint32_t address, uint8_t *bytes,
                               uint32_t count) {
  sc_time delay = SC_ZERO_TIME;
  const bool ok =
      Send(memory, command, address, bytes, count, nullptr, &delay) == tlm::TLM_OK_RESPONSE;
  bus_free_ = std::max(bus_free_, sc_time_stamp() + delay);
  return ok;
}

void TwinAccelerator::Access(uint32_t offset, bool write, uint32_t *value) {
  AccessDevice(weft_twin_device(twin_.get()), offset, write, value);
  if (write && offset == WEFT_REGISTER_CONTROL) {
    controlled_.notify();
  }
  wait(kAccessCycles * period_);
}

void TwinAccelerator::RunJob() {
  const sc_time start = bus_free_ = sc_time_stamp();
  weft_error error;
  uint64_t compute_cycles = 0;
  Check(weft_twin_execute(twin_.get(), &compute_cycles, &error), error);
  const sc_time end = std::max(bus_free_, start + static_cast<double>(compute_cycles) * period_);
  while (sc_time_stamp() < end && weft_twin_status(twin_.get()).result != WEFT_RESULT_ABORTED) {
    wait(end - sc_time_stamp(), controlled_);
  }
  weft_twin_complete(twin_.get(), static_cast<uint64_t>((sc_time_stamp() - start) / period_));
}

void TwinAccelerator::Run() {
  for (;;) {
    const weft_status_record status = weft_twin_status(twin_.get());
    irq.write(status.done != 0);
    if (status.busy != 0) {
      // Lets the line fall before a job that takes no time raises it again.
      wait(period_);
      RunJob();
    } else {
      wait(controlled_);
    }
  }
}

Memory::Memory(const sc_core::sc_module_name &name, const sc_time &period,
               const weft_memory_timing &timing, size_t size)
    : sc_module(name), bytes(size), period_(period), timing_(timing) {
  socket.register_b_transport(this, &Memory::Transport);
}

void Memory::Transport(tlm::tlm_generic_payload &transaction, sc_time &delay) {
  const uint64_t address = transaction.get_address();
  const size_t length = transaction.get_data_length();
  if (address > bytes.size() || length > bytes.size() - address) {
    transaction.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return;
  }
  if (transaction.get_streaming_width() < length) {
    transaction.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
    return;
  }
  uint8_t *data = transaction.get_data_ptr();
  const uint8_t *enables = transaction.get_byte_enable_ptr();
  for (size_t i = 0; i < length && transaction.get_command() != tlm::TLM_IGNORE_COMMAND; i++) {
    if (enables != nullptr &&
        enables[i % transaction.get_byte_enable_length()] == TLM_BYTE_DISABLED) {
      continue;
    }
    if (transaction.is_write()) {
      bytes[address + i] = data[i];
    } else {
      data[i] = bytes[address + i];
    }
  }
  transferred_ += length;
  busy_until_ = std::max(busy_until_, sc_time_stamp() + delay + timing_.latency * period_) +
                static_cast<double>(length) / timing_.bytes_per_cycle * period_;
  delay = busy_until_ - sc_time_stamp();
  transaction.set_response_status(tlm::TLM_OK_RESPONSE);
}

}  // namespace weft
