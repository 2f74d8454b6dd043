#include "bench/axi_memory.h"

#include <stdlib.h>
#include <string.h>

#include "weft/random.h"

enum { OKAY = 0, SLVERR = 2, DECERR = 3 };
enum { QUEUE_DEPTH = 256, WRITE_BEATS = 16, REORDER_WINDOW = 8 };
enum { CREDIT_PER_BYTE = 1 << 16 };

// Stands wherever a read has no data, so that a design that uses it shows.
#define JUNK 0xa5

typedef struct {
  uint64_t due;  // the first cycle in which it may answer
  uint32_t address;
  uint16_t beats;
  uint8_t id, size, response;
} burst;

typedef struct {
  burst entries[QUEUE_DEPTH];
  uint32_t head, tail;
} burst_queue;

typedef struct {
  uint8_t data[WEFT_AXI_MAX_BUS_BYTES];
  uint64_t strobes;
} write_beat;

struct weft_axi_memory {
  weft_axi_memory_options options;
  weft_axi_slave outputs;
  weft_axi_traffic traffic;
  weft_random random;
  uint64_t cycle;
  int64_t credit, credit_per_cycle, credit_per_beat;
  uint64_t failing_start, failing_end;
  burst_queue reads, writes;
  uint32_t writing;  // in `writes`: those before it have all their data
  write_beat beats[WRITE_BEATS];
  uint32_t beats_head, beats_tail;
};

weft_status weft_axi_memory_create(const weft_axi_memory_options *options, weft_axi_memory **memory,
                                   weft_error *error) {
  const uint32_t bus = options->bus_bytes;
  const double rate = options->timing.bytes_per_cycle;
  if (bus == 0 || bus > WEFT_AXI_MAX_BUS_BYTES || (bus & (bus - 1)) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a bus of %u bytes is not a power of two up to %d",
                     bus, WEFT_AXI_MAX_BUS_BYTES);
  }
  if (!(rate >= 0.001)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%g bytes a cycle is below 0.001", rate);
  }
  const uint32_t stalls =
      options->write_stall_percent > 99 ? options->write_stall_percent : options->stall_percent;
  if (stalls > 99) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a bus that stalls %u%% of the time never answers",
                     stalls);
  }
  weft_axi_memory *self = calloc(1, sizeof *self);
  if (self == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  self->options = *options;
  self->random.state = options->seed;
  self->credit_per_cycle = (int64_t)((rate < 2.0 * bus ? rate : 2.0 * bus) * CREDIT_PER_BYTE);
  self->credit_per_beat = (int64_t)bus * CREDIT_PER_BYTE;
  *memory = self;
  return WEFT_OK;
}

void weft_axi_memory_free(weft_axi_memory *memory) { free(memory); }

const weft_axi_slave *weft_axi_memory_outputs(const weft_axi_memory *memory) {
  return &memory->outputs;
}

const weft_axi_traffic *weft_axi_memory_traffic(const weft_axi_memory *memory) {
  return &memory->traffic;
}

void weft_axi_memory_map(weft_axi_memory *memory, uint8_t *bytes, size_t size, uint32_t base) {
  memory->options.bytes = bytes;
  memory->options.size = size;
  memory->options.base = base;
}

weft_memory weft_axi_memory_contents(const weft_axi_memory *memory) {
  return (weft_memory){memory->options.bytes, memory->options.size, memory->options.base};
}

void weft_axi_memory_reset(weft_axi_memory *memory) {
  memory->outputs.rvalid = memory->outputs.bvalid = false;
  memory->reads.head = memory->reads.tail;
  memory->writes.head = memory->writing = memory->writes.tail;
  memory->beats_head = memory->beats_tail;
}

static uint64_t word_start(const weft_axi_memory *memory, uint64_t address) {
  return address & ~(uint64_t)(memory->options.bus_bytes - 1);
}

void weft_axi_memory_fail(weft_axi_memory *memory, uint32_t address, uint32_t bytes) {
  memory->failing_start = word_start(memory, address);
  memory->failing_end = bytes == 0 ? 0 : (uint64_t)address + bytes;
}

// The worst response among the words that start from `first` to `last`.
static uint8_t response_of(const weft_axi_memory *memory, uint64_t first, uint64_t last) {
  const weft_axi_memory_options *options = &memory->options;
  if (first + options->bus_bytes <= options->base || last >= options->base + options->size) {
    return DECERR;
  }
  const uint8_t failure = options->decode_errors ? DECERR : SLVERR;
  return last >= memory->failing_start && first < memory->failing_end ? failure : OKAY;
}

bool weft_axi_memory_fails(const weft_axi_memory *memory, uint32_t address, uint32_t bytes) {
  return bytes != 0 && response_of(memory, word_start(memory, address),
                                   word_start(memory, (uint64_t)address + bytes - 1)) != OKAY;
}

static bool stalls(weft_axi_memory *memory) {
  const uint32_t percent = memory->options.stall_percent;
  return percent != 0 && weft_random_percent(&memory->random, (int32_t)percent);
}

static bool write_stalls(weft_axi_memory *memory) {
  const uint32_t percent = memory->options.write_stall_percent;
  return stalls(memory) || (percent != 0 && weft_random_percent(&memory->random, (int32_t)percent));
}

static burst *at(burst_queue *queue, uint32_t index) {
  return &queue->entries[index % QUEUE_DEPTH];
}

static uint64_t due_cycle(const weft_axi_memory *memory) {
  return memory->cycle + memory->options.timing.latency;
}

static void accept(const weft_axi_memory *memory, const weft_axi_address *request,
                   burst_queue *queue) {
  *at(queue, queue->tail++) = (burst){.due = due_cycle(memory),
                                      .address = request->address,
                                      .beats = (uint16_t)(request->len + 1),
                                      .id = request->id % WEFT_AXI_IDS,
                                      .size = request->size % 8};
}

// Returns where the burst's next word starts, and moves the burst on.
static uint64_t next_word(const weft_axi_memory *memory, burst *transfer) {
  const uint64_t word = word_start(memory, transfer->address);
  transfer->address = ((transfer->address >> transfer->size) + 1) << transfer->size;
  transfer->beats--;
  return word;
}

static void load(weft_axi_memory *memory, uint64_t word, bool failed) {
  const weft_axi_memory_options *options = &memory->options;
  const uint64_t offset = word - options->base;
  uint8_t *data = memory->outputs.rdata;
  // A copy of fixed size is a few instructions.
  if (!failed && word >= options->base && offset + WEFT_AXI_MAX_BUS_BYTES <= options->size) {
    memcpy(data, options->bytes + offset, WEFT_AXI_MAX_BUS_BYTES);
    return;
  }
  for (uint32_t i = 0; i < options->bus_bytes; i++) {
    data[i] = !failed && offset + i < options->size ? options->bytes[offset + i] : JUNK;
  }
}

static void store(const weft_axi_memory *memory, uint64_t word, const write_beat *beat) {
  const weft_axi_memory_options *options = &memory->options;
  const uint64_t offset = word - options->base;
  for (uint32_t i = 0; i < options->bus_bytes; i++) {
    if ((beat->strobes >> i & 1) != 0 && offset + i < options->size) {
      options->bytes[offset + i] = beat->data[i];
    }
  }
}

// Brings a random burst to the front, if it is due and overtakes none with its ID.
static void shuffle_reads(weft_axi_memory *memory) {
  burst_queue *reads = &memory->reads;
  const uint32_t distance = (uint32_t)weft_random_range(&memory->random, 0, REORDER_WINDOW - 1);
  const burst chosen = *at(reads, reads->head + distance);
  if (distance >= reads->tail - reads->head || chosen.due > memory->cycle) {
    return;
  }
  for (uint32_t i = 0; i < distance; i++) {
    if (at(reads, reads->head + i)->id == chosen.id) {
      return;
    }
  }
  for (uint32_t i = distance; i > 0; i--) {
    *at(reads, reads->head + i) = *at(reads, reads->head + i - 1);
  }
  *at(reads, reads->head) = chosen;
}

static void offer_read(weft_axi_memory *memory) {
  burst_queue *reads = &memory->reads;
  burst *oldest = at(reads, reads->head);
  if (reads->head == reads->tail || oldest->due > memory->cycle || stalls(memory)) {
    return;
  }
  if (memory->options.reorder) {
    shuffle_reads(memory);
  }
  weft_axi_slave *out = &memory->outputs;
  const uint64_t word = next_word(memory, oldest);
  out->rvalid = true;
  out->rid = oldest->id;
  out->rlast = oldest->beats == 0;
  out->rresp = response_of(memory, word, word);
  load(memory, word, out->rresp != OKAY);
  reads->head += out->rlast;
  memory->credit -= memory->credit_per_beat;
}

// Data waits in `beats` until its address has come.
static void commit_writes(weft_axi_memory *memory) {
  while (memory->beats_head != memory->beats_tail && memory->writing != memory->writes.tail) {
    burst *transfer = at(&memory->writes, memory->writing);
    const write_beat *beat = &memory->beats[memory->beats_head++ % WRITE_BEATS];
    const uint64_t word = next_word(memory, transfer);
    const uint8_t response = response_of(memory, word, word);
    if (response == OKAY) {
      store(memory, word, beat);
    } else {
      transfer->response = response;
      memory->traffic.failed += memory->options.bus_bytes;
    }
    memory->traffic.written[transfer->id] += memory->options.bus_bytes;
    transfer->due = due_cycle(memory);
    memory->writing += transfer->beats == 0;
  }
}

static void offer_response(weft_axi_memory *memory) {
  burst_queue *writes = &memory->writes;
  const burst *oldest = at(writes, writes->head);
  if (writes->head != memory->writing && oldest->due <= memory->cycle && !write_stalls(memory)) {
    memory->outputs.bvalid = true;
    memory->outputs.bid = oldest->id;
    memory->outputs.bresp = oldest->response;
    writes->head++;
  }
}

static void complete_handshakes(weft_axi_memory *memory, const weft_axi_master *master) {
  weft_axi_slave *out = &memory->outputs;
  if (master->ar.valid && out->arready) {
    accept(memory, &master->ar, &memory->reads);
  }
  if (out->rvalid && master->rready) {
    memory->traffic.read[out->rid] += memory->options.bus_bytes;
    memory->traffic.failed += out->rresp != OKAY ? memory->options.bus_bytes : 0;
    out->rvalid = false;
  }
  if (master->aw.valid && out->awready) {
    accept(memory, &master->aw, &memory->writes);
  }
  if (master->wvalid && out->wready) {
    write_beat *beat = &memory->beats[memory->beats_tail++ % WRITE_BEATS];
    memcpy(beat->data, master->wdata, memory->options.bus_bytes);
    beat->strobes = master->wstrb;
    memory->credit -= memory->credit_per_beat;
  }
  if (master->bready) {
    out->bvalid = false;
  }
}

static void add_noise(weft_axi_memory *memory) {
  weft_axi_slave *out = &memory->outputs;
  const uint64_t bits = weft_random_next(&memory->random);
  if (!out->rvalid) {
    out->rid = bits % WEFT_AXI_IDS;
    out->rresp = bits >> 4 & 3;
    out->rlast = (bits >> 6 & 1) != 0;
    memset(out->rdata, (uint8_t)(bits >> 8), sizeof out->rdata);
  }
  if (!out->bvalid) {
    out->bid = (bits >> 16) % WEFT_AXI_IDS;
    out->bresp = bits >> 20 & 3;
  }
}

void weft_axi_memory_step(weft_axi_memory *memory, const weft_axi_master *master) {
  weft_axi_slave *out = &memory->outputs;
  complete_handshakes(memory, master);
  commit_writes(memory);

  memory->cycle++;
  memory->credit = (memory->credit < 0 ? memory->credit : 0) + memory->credit_per_cycle;
  const bool in_credit = memory->credit > 0;
  if (in_credit && !out->rvalid) {
    offer_read(memory);
  }
  if (!out->bvalid) {
    offer_response(memory);
  }
  out->arready = memory->reads.tail - memory->reads.head < QUEUE_DEPTH && !stalls(memory);
  out->awready = memory->writes.tail - memory->writes.head < QUEUE_DEPTH && !write_stalls(memory);
  out->wready =
      in_credit && memory->beats_tail - memory->beats_head < WRITE_BEATS && !write_stalls(memory);
  if (memory->options.noise) {
    add_noise(memory);
  }
}
