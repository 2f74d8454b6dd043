#include "systemc/axi_bridge.h"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr uint8_t kOkay = 0, kSlaveError = 2, kDecodeError = 3;
constexpr size_t kOutstanding = 256;

uint8_t AxiResponse(tlm::tlm_response_status status) {
  if (status == tlm::TLM_OK_RESPONSE) {
    return kOkay;
  }
  return status == tlm::TLM_ADDRESS_ERROR_RESPONSE ? kDecodeError : kSlaveError;
}

}  // namespace

tlm::tlm_response_status Send(tlm::tlm_initiator_socket<> &socket, tlm::tlm_command command,
                              uint64_t address, uint8_t *data, uint32_t length, uint8_t *enables,
                              sc_core::sc_time *delay) {
  tlm::tlm_generic_payload transaction;
  transaction.set_command(command);
  transaction.set_address(address);
  transaction.set_data_ptr(data);
  transaction.set_data_length(length);
  transaction.set_streaming_width(length);
  transaction.set_byte_enable_ptr(enables);
  transaction.set_byte_enable_length(enables != nullptr ? length : 0);
  socket->b_transport(transaction, *delay);
  return transaction.get_response_status();
}

AxiBridge::AxiBridge(tlm::tlm_initiator_socket<> &socket, const sc_core::sc_time &period,
                     uint32_t bus_bytes)
    : socket_(socket), period_(period), bus_bytes_(bus_bytes) {}

weft_axi_port AxiBridge::port() {
  const auto step = [](void *self, const weft_axi_master *master) {
    static_cast<AxiBridge *>(self)->Step(*master);
  };
  return {&pins_, step, this};
}

AxiBridge::Answer AxiBridge::Transact(tlm::tlm_command command, const weft_axi_address &request,
                                      uint8_t *data, uint8_t *enables) {
  sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
  const auto status =
      Send(socket_, command, request.address, data, BurstBytes(request), enables, &delay);
  return {cycle_ + static_cast<uint64_t>(std::ceil(delay / period_)), request.id,
          AxiResponse(status)};
}

void AxiBridge::AcceptRead(const weft_axi_address &request) {
  std::vector<uint8_t> data(BurstBytes(request));
  Answer answer = Transact(tlm::TLM_READ_COMMAND, request, data.data(), nullptr);
  // The delay runs to the last beat.
  answer.due -= std::min<uint64_t>(request.len, answer.due);
  answer.data = std::move(data);
  reads_.push_back(std::move(answer));
}

void AxiBridge::AcceptWriteData(const weft_axi_master &master) {
  const auto *bytes = static_cast<const uint8_t *>(master.wdata);
  write_data_.insert(write_data_.end(), bytes, bytes + bus_bytes_);
  for (uint32_t i = 0; i < bus_bytes_; i++) {
    write_enables_.push_back((master.wstrb >> i & 1) != 0 ? TLM_BYTE_ENABLED : TLM_BYTE_DISABLED);
  }
}

void AxiBridge::SendWholeWrites() {
  while (!write_addresses_.empty() && write_data_.size() >= BurstBytes(write_addresses_.front())) {
    const weft_axi_address request = write_addresses_.front();
    write_addresses_.pop_front();
    // Many targets refuse byte enables, so a whole word goes without.
    const auto enables_end = write_enables_.begin() + BurstBytes(request);
    const bool whole =
        std::find(write_enables_.begin(), enables_end, TLM_BYTE_DISABLED) == enables_end;
    writes_.push_back(Transact(tlm::TLM_WRITE_COMMAND, request, write_data_.data(),
                               whole ? nullptr : write_enables_.data()));
    write_data_.erase(write_data_.begin(), write_data_.begin() + BurstBytes(request));
    write_enables_.erase(write_enables_.begin(), enables_end);
  }
}

void AxiBridge::OfferAnswers() {
  if (!pins_.rvalid && !reads_.empty() && reads_.front().due <= cycle_) {
    Answer &read = reads_.front();
    std::copy_n(&read.data[read.delivered], bus_bytes_, pins_.rdata);
    read.delivered += bus_bytes_;
    pins_.rvalid = true;
    pins_.rid = read.id;
    pins_.rresp = read.response;
    pins_.rlast = read.delivered == read.data.size();
    if (pins_.rlast) {
      reads_.pop_front();
    }
  }
  if (!pins_.bvalid && !writes_.empty() && writes_.front().due <= cycle_) {
    pins_.bvalid = true;
    pins_.bid = writes_.front().id;
    pins_.bresp = writes_.front().response;
    writes_.pop_front();
  }
}

void AxiBridge::Step(const weft_axi_master &master) {
  if (master.ar.valid && pins_.arready) {
    AcceptRead(master.ar);
  }
  if (master.aw.valid && pins_.awready) {
    write_addresses_.push_back(master.aw);
  }
  if (master.wvalid && pins_.wready) {
    AcceptWriteData(master);
  }
  SendWholeWrites();
  pins_.rvalid = pins_.rvalid && !master.rready;
  pins_.bvalid = pins_.bvalid && !master.bready;
  cycle_++;
  OfferAnswers();
  pins_.arready = reads_.size() < kOutstanding;
  pins_.awready = pins_.wready = writes_.size() < kOutstanding;
}

}  // namespace weft
