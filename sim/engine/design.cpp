// Compiled once per design, with WEFT_DESIGN as its name and WEFT_TOP as its Verilated class.
#include "engine/design.h"

#include "bench/simulation.h"
#include WEFT_TOP_HEADER
#include WEFT_ROOT_HEADER

// A signal that probes.vlt keeps readable.
#define PROBE(top, name) ((top).rootp->weft_accelerator__DOT__##name)

namespace {

using Instance = weft::Simulation<WEFT_TOP>;

weft_status CheckWeights(Instance &simulation, weft_scoreboard *scoreboard, weft_error *error) {
  auto &top = simulation.top();
  if (scoreboard == nullptr || !PROBE(top, run) || !PROBE(top, beat_valid) ||
      !PROBE(top, beat_ready)) {
    return WEFT_OK;
  }
  const weft_beat beat = {weft::Bytes(PROBE(top, beat)), PROBE(top, beat_keep),
                          PROBE(top, beat_empty), PROBE(top, beat_last) != 0,
                          PROBE(top, beat_status)};
  return weft_scoreboard_check(scoreboard, &beat, simulation.cycle(), error);
}

weft_status Run(void *instance, weft_accelerator_wiring *wiring, uint64_t cycles,
                weft_error *error) {
  auto &simulation = *static_cast<Instance *>(instance);
  auto &top = simulation.top();
  top.rst_ni = !wiring->reset;
  top.apb_psel_i = wiring->psel;
  top.apb_penable_i = wiring->penable;
  top.apb_pwrite_i = wiring->pwrite;
  top.apb_paddr_i = wiring->paddr;
  top.apb_pwdata_i = wiring->pwdata;
  const weft_axi_slave &slave = *wiring->port.outputs;
  do {
    weft::DriveRead(top, slave);
    weft::DriveWrite(top, slave);
    simulation.Settle();
    WEFT_TRY(CheckWeights(simulation, wiring->scoreboard, error));
    if (wiring->psel && wiring->penable && (!top.apb_pready_o || top.apb_pslverr_o)) {
      return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "a register access waits or fails");
    }
    weft_axi_master master;
    weft::SampleRead(top, &master);
    weft::SampleWrite(top, &master);
    for (const weft_axi_address &burst : {master.ar, master.aw}) {
      if (burst.valid && burst.address % sizeof top.axi_rdata_i != 0) {
        return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "an unaligned burst at 0x%08x", burst.address);
      }
    }
    wiring->port.step(wiring->port.context, &master);
    simulation.Edge();
    WEFT_TRY(simulation.Check(error));
  } while (--cycles > 0 && !top.irq_o);
  wiring->prdata = top.apb_prdata_o;
  wiring->irq = top.irq_o;
  wiring->cycle = simulation.cycle();
  return WEFT_OK;
}

}  // namespace

extern "C" const weft_accelerator_design WEFT_DESIGN = {weft::CreateSimulation<WEFT_TOP>,
                                                        weft::DestroySimulation<WEFT_TOP>, Run};
