#include "engine/bench.h"

enum { FIRST_ENGINE_ID = 8 };  // the AXI IDs below carry weight streams

static void run(weft_accelerator_bench *bench, uint64_t cycles) {
  if (bench->status == WEFT_OK && cycles > 0) {
    bench->status = bench->design->run(bench->instance, &bench->wiring, cycles, &bench->error);
  }
}

// The design never makes an access wait, so read data is there after the setup phase.
static uint32_t transfer(weft_accelerator_bench *bench, uint32_t offset, bool write,
                         uint32_t value) {
  weft_accelerator_wiring *wiring = &bench->wiring;
  wiring->psel = true;
  wiring->penable = false;
  wiring->pwrite = write;
  wiring->paddr = (uint8_t)offset;
  wiring->pwdata = value;
  run(bench, 1);
  const uint32_t data = wiring->prdata;
  wiring->penable = true;
  run(bench, 1);
  wiring->psel = wiring->penable = false;
  return data;
}

static uint32_t read_register(void *context, uint32_t offset) {
  return transfer(context, offset, false, 0);
}

static void write_register(void *context, uint32_t offset, uint32_t value) {
  transfer(context, offset, true, value);
}

weft_status weft_accelerator_attach(weft_accelerator_bench *bench,
                                    const weft_accelerator_design *design, weft_axi_port port,
                                    uint64_t seed, const char *waves, weft_error *error) {
  *bench = (weft_accelerator_bench){
      .design = design, .wiring.port = port, .device = {read_register, write_register, bench}};
  return design->create(seed, waves, &bench->instance, error);
}

static void step_memory(void *memory, const weft_axi_master *master) {
  weft_axi_memory_step(memory, master);
}

weft_status weft_accelerator_open_on(weft_accelerator_bench *bench,
                                     const weft_accelerator_design *design,
                                     const weft_axi_memory_options *memory, const char *waves,
                                     weft_error *error) {
  *bench = (weft_accelerator_bench){0};
  weft_axi_memory *created = NULL;
  WEFT_TRY(weft_axi_memory_create(memory, &created, error));
  const weft_axi_port port = {weft_axi_memory_outputs(created), step_memory, created};
  const weft_status status =
      weft_accelerator_attach(bench, design, port, memory->seed, waves, error);
  bench->wiring.memory = created;
  return status;
}

weft_status weft_accelerator_open(weft_accelerator_bench *bench,
                                  const weft_accelerator_design *design,
                                  const weft_rtl_options *options, uint8_t *bytes, size_t size,
                                  weft_error *error) {
  weft_axi_memory_options memory = {.size = size,
                                    .bus_bytes = options->hardware.bus_bytes,
                                    .timing = options->memory,
                                    .stall_percent = options->stall_percent,
                                    .reorder = options->stall_percent > 0,
                                    .seed = options->seed};
  memory.bytes = bytes;
  return weft_accelerator_open_on(bench, design, &memory, options->waves, error);
}

void weft_accelerator_close(weft_accelerator_bench *bench) {
  if (bench->instance != NULL) {
    bench->design->destroy(bench->instance);
  }
  weft_axi_memory_free(bench->wiring.memory);
}

weft_status weft_accelerator_run(weft_accelerator_bench *bench, uint64_t cycles,
                                 weft_error *error) {
  run(bench, cycles);
  return bench->status == WEFT_OK ? WEFT_OK
                                  : WEFT_FAIL(error, bench->status, "%s", bench->error.message);
}

void weft_accelerator_reset(weft_accelerator_bench *bench, uint32_t cycles) {
  bench->wiring.reset = true;
  for (uint32_t i = 0; i < cycles; i++) {
    run(bench, 1);
    weft_axi_memory_reset(bench->wiring.memory);
  }
  bench->wiring.reset = false;
}

typedef struct {
  weft_scoreboard *scoreboard;
  const int8_t *deltas;
  uint64_t descriptor_bytes;
  weft_status status;
  weft_error *error;
} expectation;

static void expect_stream(void *context, const weft_command *command) {
  expectation *e = context;
  if (command->kind != WEFT_COMMAND_STREAM || e->status != WEFT_OK) {
    return;
  }
  const size_t first = (size_t)command->first_subset << command->slice->subset_log2;
  const weft_expected_stream stream = {.name = "the fetch core",
                                       .deltas = e->deltas + first,
                                       .positions = weft_descriptor_positions(command->slice),
                                       .first_position = first};
  e->descriptor_bytes += sizeof(uint32_t) * weft_descriptor_words(command->slice);
  e->status = weft_scoreboard_expect(e->scoreboard, &stream, e->error);
}

weft_status weft_accelerator_expect(weft_accelerator_bench *bench, const weft_job *job,
                                    const int8_t *deltas, uint64_t *descriptor_bytes,
                                    weft_error *error) {
  expectation expected = {bench->wiring.scoreboard, deltas, 0, WEFT_OK, error};
  WEFT_TRY(weft_job_commands(job, expect_stream, &expected, error));
  *descriptor_bytes = expected.descriptor_bytes;
  return expected.status;
}

void weft_accelerator_count(const weft_accelerator_bench *bench, const weft_axi_traffic *before,
                            uint64_t descriptor_bytes, weft_layer_cost *cost) {
  const weft_axi_traffic *after = weft_axi_memory_traffic(bench->wiring.memory);
  for (size_t id = 0; id < WEFT_AXI_IDS; id++) {
    *(id < FIRST_ENGINE_ID ? &cost->weight_bytes : &cost->other_read_bytes) +=
        after->read[id] - before->read[id];
    cost->written_bytes += after->written[id] - before->written[id];
  }
  // Descriptors cross the bus inside the compute list.
  cost->weight_bytes += descriptor_bytes;
  cost->other_read_bytes -= descriptor_bytes;
}
