// The fetch unit's bench: a design, a memory, a scoreboard, and a driver on the APB port.
#ifndef WEFT_SIM_FETCH_BENCH_H
#define WEFT_SIM_FETCH_BENCH_H

#include "fetch/design.h"
#include "weft/codec.h"

WEFT_BEGIN_DECLS

typedef struct {
  weft_axi_memory_options memory;  // the bus width is the design's; the seed serves the whole bench
  uint32_t back_pressure_percent;  // chance that the output is not taken in a cycle; below 100
  uint32_t hold_output, hold_statuses;  // cycles at the start of a run in which none is taken
  const char *waves;                    // path of an FST file to write, or NULL
  bool any_reads;                       // the design may read a word many times, or not at all
  uint32_t meddling_percent;  // chance that the driver's next step is an access that does no harm
} weft_fetch_options;

typedef struct {
  weft_descriptor descriptor;
  weft_expected_stream expected;
} weft_fetch_job;

// Of one run, as counted on the pins.
typedef struct {
  uint64_t bytes;          // read from the bus
  uint64_t cycles;         // from the first register write to the last beat
  uint64_t beats;          // of output
  uint64_t output_cycles;  // from the first beat to the last, both included
} weft_fetch_result;

typedef struct weft_fetch_bench weft_fetch_bench;

weft_status weft_fetch_bench_create(const weft_fetch_design *design,
                                    const weft_fetch_options *options, weft_fetch_bench **bench,
                                    weft_error *error);
void weft_fetch_bench_free(weft_fetch_bench *bench);

// What the design's CONFIG register says; it has no name, MACs or buffer budget.
const weft_hardware *weft_fetch_bench_hardware(const weft_fetch_bench *bench);
weft_axi_memory *weft_fetch_bench_memory(weft_fetch_bench *bench);

// Whether the descriptor is legal, and the design was built for its scheme, m and h.
bool weft_fetch_bench_accepts(const weft_fetch_bench *bench, const weft_descriptor *descriptor);

// The status that the design must give. `deltas` is as for weft_decode().
weft_stream_status weft_fetch_bench_predict(const weft_fetch_bench *bench,
                                            const weft_descriptor *descriptor, int8_t *deltas);

// Queues the jobs as fast as the design takes them, and runs until the last has ended. Fails with
// WEFT_ERR_MISMATCH on a wrong beat, status, byte count or counter, a failed assertion or a hang;
// after that the bench can only be freed.
weft_status weft_fetch_bench_run(weft_fetch_bench *bench, const weft_fetch_job *jobs, size_t count,
                                 weft_fetch_result *result, weft_error *error);

// The same, but resets the design and the memory after `after` cycles, or at the end if that is
// sooner. The reset lasts `length` cycles, and every register must then be as it was at first.
weft_status weft_fetch_bench_interrupt(weft_fetch_bench *bench, const weft_fetch_job *jobs,
                                       size_t count, uint32_t after, uint32_t length,
                                       weft_error *error);

// One APB transfer, between runs. Fails with WEFT_ERR_ARGUMENT if the design answers PSLVERR.
weft_status weft_fetch_bench_read(weft_fetch_bench *bench, uint8_t address, uint32_t *value,
                                  weft_error *error);
weft_status weft_fetch_bench_write(weft_fetch_bench *bench, uint8_t address, uint32_t value,
                                   weft_error *error);

WEFT_END_DECLS

#endif
