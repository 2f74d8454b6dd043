// Turns the design's AXI4 bursts into TLM-2.0 transactions.
#ifndef WEFT_SIM_SYSTEMC_AXI_BRIDGE_H
#define WEFT_SIM_SYSTEMC_AXI_BRIDGE_H

#include <deque>
#include <tlm>
#include <vector>

#include "engine/design.h"

namespace weft {

// One blocking transaction. `enables` is null or has `length` elements.
tlm::tlm_response_status Send(tlm::tlm_initiator_socket<> &socket, tlm::tlm_command command,
                              uint64_t address, uint8_t *data, uint32_t length, uint8_t *enables,
                              sc_core::sc_time *delay);

// A burst is sent as soon as it is whole, and answered when the delay that the target annotated has
// passed, so many can be outstanding. Bursts are of whole, aligned words, as the accelerator's are.
class AxiBridge {
 public:
  AxiBridge(tlm::tlm_initiator_socket<> &socket, const sc_core::sc_time &period,
            uint32_t bus_bytes);

  weft_axi_port port();

 private:
  struct Answer {
    uint64_t due;  // the first cycle in which it may be offered
    uint8_t id, response;
    std::vector<uint8_t> data;  // of a read
    size_t delivered;
  };

  void Step(const weft_axi_master &master);
  void AcceptRead(const weft_axi_address &request);
  void AcceptWriteData(const weft_axi_master &master);
  void SendWholeWrites();
  void OfferAnswers();
  Answer Transact(tlm::tlm_command command, const weft_axi_address &request, uint8_t *data,
                  uint8_t *enables);
  uint32_t BurstBytes(const weft_axi_address &request) const {
    return (request.len + 1U) * bus_bytes_;
  }

  tlm::tlm_initiator_socket<> &socket_;
  const sc_core::sc_time period_;
  const uint32_t bus_bytes_;
  uint64_t cycle_ = 0;
  weft_axi_slave pins_ = {};
  std::deque<Answer> reads_, writes_;
  std::deque<weft_axi_address> write_addresses_;
  std::vector<uint8_t> write_data_, write_enables_;
};

}  // namespace weft

#endif
