// Clocks a Verilated design whose top has clk_i and rst_ni, and joins its AXI pins to the memory.
#ifndef WEFT_SIM_SIMULATION_H
#define WEFT_SIM_SIMULATION_H

#include <verilated.h>
#include <verilated_fst_c.h>

#include <cstring>
#include <memory>
#include <new>

#include "bench/axi_memory.h"

// sim/coverage compiles each design again, with WEFT_COVERED as its name.
#ifdef WEFT_COVERED
#include "coverage/recorder.h"
#define WEFT_IF_COVERED(...) __VA_ARGS__
#else
#define WEFT_IF_COVERED(...)
#endif

namespace weft {

// All that does not depend on the design's type.
class SimulationBase {
 public:
  // Rising edges since the first reset.
  uint64_t cycle() const { return cycle_; }

  // Fails with WEFT_ERR_MISMATCH, naming the first assertion that failed since the last call.
  weft_status Check(weft_error *error) const { return stopped ? Report(error) : WEFT_OK; }

  static inline thread_local bool stopped = false;

 protected:
  explicit SimulationBase(uint64_t seed);
  ~SimulationBase();

  weft_status OpenTrace(const char *path, weft_error *error);
  weft_status Report(weft_error *error) const;

  void Record() {
    if (trace_) {
      trace_->dump(context_.time());
      context_.timeInc(1);
    }
  }

  VerilatedContext context_;
  std::unique_ptr<VerilatedFstC> trace_;
  uint64_t cycle_ = 0;
};

// A cycle is: drive the inputs, Settle(), sample the outputs, Edge().
template <typename Top>
class Simulation : public SimulationBase {
 public:
  // Registers and RAMs start with random values from `seed`.
  explicit Simulation(uint64_t seed) : SimulationBase(seed), top_(&context_, "") {
    WEFT_IF_COVERED(recorder_.Start());
  }
  ~Simulation() {
    Verilated::threadContextp(&context_);
    top_.final();
    WEFT_IF_COVERED(recorder_.Finish(WEFT_COVERED));
    trace_.reset();
  }

  Top &top() { return top_; }

  // Call it before the first cycle. A cycle takes two units of time.
  weft_status OpenWaves(const char *path, weft_error *error) {
    trace_ = std::make_unique<VerilatedFstC>();
    top_.trace(trace_.get(), 99);
    return OpenTrace(path, error);
  }

  // One cycle of reset. The caller then drives every input before the next cycle.
  void Reset() {
    top_.rst_ni = 0;
    Settle();
    Edge();
    top_.rst_ni = 1;
    cycle_ = 0;
  }

  void Settle() {
    Verilated::threadContextp(&context_);
    top_.clk_i = 0;
    top_.eval();
    Record();
  }

  void Edge() {
    WEFT_IF_COVERED(recorder_.Sample());
    top_.clk_i = 1;
    top_.eval();
    Record();
    cycle_++;
  }

 private:
  WEFT_IF_COVERED(Recorder recorder_{context_};)
  Top top_;
};

// A simulation just out of reset, for C. `waves` may be NULL.
template <typename Top>
weft_status CreateSimulation(uint64_t seed, const char *waves, void **instance,
                             weft_error *error) try {
  auto simulation = std::make_unique<Simulation<Top>>(seed);
  if (waves != nullptr) {
    WEFT_TRY(simulation->OpenWaves(waves, error));
  }
  simulation->Reset();
  *instance = simulation.release();
  return WEFT_OK;
} catch (const std::bad_alloc &) {
  return WEFT_OUT_OF_MEMORY(error);
}

template <typename Top>
void DestroySimulation(void *instance) {
  delete static_cast<Simulation<Top> *>(instance);
}

// A pin's bytes, lowest first, whichever type its width gives it.
template <typename Pin>
void *Bytes(Pin &pin) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  return &pin;
}

template <typename Top>
void DriveRead(Top &top, const weft_axi_slave &slave) {
  top.axi_arready_i = slave.arready;
  top.axi_rvalid_i = slave.rvalid;
  top.axi_rid_i = slave.rid;
  top.axi_rresp_i = slave.rresp;
  top.axi_rlast_i = slave.rlast;
  std::memcpy(Bytes(top.axi_rdata_i), slave.rdata, sizeof top.axi_rdata_i);
}

template <typename Top>
void DriveWrite(Top &top, const weft_axi_slave &slave) {
  top.axi_awready_i = slave.awready;
  top.axi_wready_i = slave.wready;
  top.axi_bvalid_i = slave.bvalid;
  top.axi_bid_i = slave.bid;
  top.axi_bresp_i = slave.bresp;
}

template <typename Top>
void SampleRead(Top &top, weft_axi_master *master) {
  master->ar = {top.axi_arvalid_o != 0, top.axi_arid_o, top.axi_arlen_o, top.axi_arsize_o,
                top.axi_araddr_o};
  master->rready = top.axi_rready_o;
}

// `master->wdata` points at the pin, so step the memory before Edge().
template <typename Top>
void SampleWrite(Top &top, weft_axi_master *master) {
  master->aw = {top.axi_awvalid_o != 0, top.axi_awid_o, top.axi_awlen_o, top.axi_awsize_o,
                top.axi_awaddr_o};
  master->wvalid = top.axi_wvalid_o;
  master->wlast = top.axi_wlast_o;
  master->wdata = Bytes(top.axi_wdata_o);
  master->wstrb = top.axi_wstrb_o;
  master->bready = top.axi_bready_o;
}

}  // namespace weft

#endif
