// The Verilated accelerator with its memory, as a device for the driver.
#ifndef WEFT_SIM_ENGINE_BENCH_H
#define WEFT_SIM_ENGINE_BENCH_H

#include "engine/design.h"
#include "weft/driver.h"
#include "weft/rtl.h"

WEFT_BEGIN_DECLS

typedef struct {
  const weft_accelerator_design *design;
  void *instance;
  weft_accelerator_wiring wiring;
  weft_device device;  // each access takes two cycles
  weft_status status;  // the first check that failed; after it the design stands still
  weft_error error;
} weft_accelerator_bench;

// The design of a named configuration; fails if the hardware's figures are not that one's.
weft_status weft_accelerator_design_of(const weft_hardware *hardware,
                                       const weft_accelerator_design **design, weft_error *error);

// The caller's `bytes` answer from address 0. The bench must not move, and is closed on failure
// too.
weft_status weft_accelerator_open(weft_accelerator_bench *bench,
                                  const weft_accelerator_design *design,
                                  const weft_rtl_options *options, uint8_t *bytes, size_t size,
                                  weft_error *error);
// The same with any memory, whose seed also serves the design.
weft_status weft_accelerator_open_on(weft_accelerator_bench *bench,
                                     const weft_accelerator_design *design,
                                     const weft_axi_memory_options *memory, const char *waves,
                                     weft_error *error);
// The same with the caller's own `port` in place of a memory.
weft_status weft_accelerator_attach(weft_accelerator_bench *bench,
                                    const weft_accelerator_design *design, weft_axi_port port,
                                    uint64_t seed, const char *waves, weft_error *error);
void weft_accelerator_close(weft_accelerator_bench *bench);

// Runs until the interrupt, for at most `cycles`. Fails if any check has since the bench opened.
weft_status weft_accelerator_run(weft_accelerator_bench *bench, uint64_t cycles, weft_error *error);

// Holds the design and the bench's memory in reset.
void weft_accelerator_reset(weft_accelerator_bench *bench, uint32_t cycles);

// Tells the scoreboard of the job's streams, which are slices of `deltas`, and sizes their
// descriptors.
weft_status weft_accelerator_expect(weft_accelerator_bench *bench, const weft_job *job,
                                    const int8_t *deltas, uint64_t *descriptor_bytes,
                                    weft_error *error);

// Adds to `cost` the bytes that have crossed the bus since `before`.
void weft_accelerator_count(const weft_accelerator_bench *bench, const weft_axi_traffic *before,
                            uint64_t descriptor_bytes, weft_layer_cost *cost);

// weft_rtl_create() for a design of the caller's.
weft_status weft_rtl_create_on(const weft_accelerator_design *design, const weft_graph *graph,
                               const weft_image *image, const weft_rtl_options *options,
                               weft_engine **engine, weft_error *error);

WEFT_END_DECLS

#endif
