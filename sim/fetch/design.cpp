// Compiled once per design, with WEFT_DESIGN as its name and WEFT_TOP as its Verilated class.
#include "fetch/design.h"

#include "bench/simulation.h"
#include WEFT_TOP_HEADER

namespace {

using Instance = weft::Simulation<WEFT_TOP>;

void Settle(void *instance, const weft_fetch_inputs *inputs, weft_fetch_outputs *outputs) {
  auto *simulation = static_cast<Instance *>(instance);
  auto &top = simulation->top();
  top.rst_ni = !inputs->reset;
  top.psel_i = inputs->psel;
  top.penable_i = inputs->penable;
  top.pwrite_i = inputs->pwrite;
  top.paddr_i = inputs->paddr;
  top.pwdata_i = inputs->pwdata;
  top.axis_tready_i = inputs->tready;
  weft::DriveRead(top, *inputs->axi);

  simulation->Settle();

  outputs->pready = top.pready_o;
  outputs->pslverr = top.pslverr_o;
  outputs->prdata = top.prdata_o;
  outputs->irq = top.irq_o;
  outputs->tvalid = top.axis_tvalid_o;
  outputs->beat = {weft::Bytes(top.axis_tdata_o), top.axis_keep_o, top.axis_empty_o,
                   top.axis_tlast_o != 0, top.axis_status_o};
  weft::SampleRead(top, &outputs->axi);
}

weft_status Edge(void *instance, weft_error *error) {
  auto *simulation = static_cast<Instance *>(instance);
  simulation->Edge();
  return simulation->Check(error);
}

}  // namespace

extern "C" const weft_fetch_design WEFT_DESIGN = {weft::CreateSimulation<WEFT_TOP>,
                                                  weft::DestroySimulation<WEFT_TOP>, Settle, Edge};
