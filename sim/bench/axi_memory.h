// A memory behind one AXI4 port, with latency, limited bandwidth, random stalls and errors.
//
// Timing, without stalls. It accepts an address a cycle on AR and on AW, up to 256 of each, and
// answers in order. A read accepted in cycle t offers its first beat in cycle t + latency at the
// earliest; a write whose address and last beat are in by cycle t responds in t + latency.
// Bandwidth is one credit: each cycle adds bytes_per_cycle, up to a balance of bytes_per_cycle;
// each beat, read or written, costs a whole bus word; R and W may each move a beat while it is
// positive.
#ifndef WEFT_SIM_AXI_MEMORY_H
#define WEFT_SIM_AXI_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

#include "weft/codec.h"
#include "weft/hardware.h"

WEFT_BEGIN_DECLS

#define WEFT_AXI_IDS 16
#define WEFT_AXI_MAX_BUS_BYTES 64

// The AR or the AW channel. Bursts are INCR.
typedef struct {
  bool valid;
  uint8_t id, len, size;
  uint32_t address;
} weft_axi_address;

// What the design drives.
typedef struct {
  weft_axi_address ar, aw;
  bool rready, wvalid, wlast, bready;
  const void *wdata;
  uint64_t wstrb;
} weft_axi_master;

// What the memory drives. None of it depends on the master's signals of the same cycle.
typedef struct {
  bool arready, rvalid, rlast, awready, wready, bvalid;
  uint8_t rid, rresp, bid, bresp;
  uint8_t rdata[WEFT_AXI_MAX_BUS_BYTES];
} weft_axi_slave;

// Bytes that crossed the bus, in whole words, by AXI ID.
typedef struct {
  uint64_t read[WEFT_AXI_IDS], written[WEFT_AXI_IDS];
  uint64_t failed;  // of all those, the bytes that met an error
} weft_axi_traffic;

typedef struct {
  uint8_t *bytes;  // the caller's; a bus word that holds none of them answers DECERR
  size_t size;
  uint32_t base;  // the address of bytes[0]
  uint32_t bus_bytes;
  weft_memory_timing timing;  // a latency of 0 counts as 1
  uint32_t stall_percent;     // chance that a channel stalls in a cycle
  bool reorder;               // interleave the read data of different IDs at random
  uint64_t seed;
  uint32_t write_stall_percent;  // a further chance for AW, W and B
  bool noise;                    // R and B carry random values while they are not valid
  bool decode_errors;            // weft_axi_memory_fail() gives DECERR in place of SLVERR
} weft_axi_memory_options;

typedef struct weft_axi_memory weft_axi_memory;

weft_status weft_axi_memory_create(const weft_axi_memory_options *options, weft_axi_memory **memory,
                                   weft_error *error);
void weft_axi_memory_free(weft_axi_memory *memory);

// Replaces the options' bytes, size and base, while no transfer is open.
void weft_axi_memory_map(weft_axi_memory *memory, uint8_t *bytes, size_t size, uint32_t base);
weft_memory weft_axi_memory_contents(const weft_axi_memory *memory);

// A rising clock edge in reset: forgets every open transfer, and keeps the contents.
void weft_axi_memory_reset(weft_axi_memory *memory);

// From now on, bus words that hold any of these bytes answer SLVERR. Replaces the range before.
void weft_axi_memory_fail(weft_axi_memory *memory, uint32_t address, uint32_t bytes);
// Whether reading these bytes would meet an error of either kind.
bool weft_axi_memory_fails(const weft_axi_memory *memory, uint32_t address, uint32_t bytes);

// Both pointers stay valid, and up to date, for the memory's life.
const weft_axi_slave *weft_axi_memory_outputs(const weft_axi_memory *memory);
const weft_axi_traffic *weft_axi_memory_traffic(const weft_axi_memory *memory);

// One rising clock edge. `master` holds the signals just before it.
void weft_axi_memory_step(weft_axi_memory *memory, const weft_axi_master *master);

WEFT_END_DECLS

#endif
