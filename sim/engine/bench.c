#include "engine/bench.h"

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

weft_status weft_accelerator_open(weft_accelerator_bench *bench,
                                  const weft_accelerator_design *design,
                                  const weft_rtl_options *options, uint8_t *bytes, size_t size,
                                  weft_error *error) {
  *bench = (weft_accelerator_bench){0};
  weft_axi_memory_options memory = {.size = size,
                                    .bus_bytes = options->hardware.bus_bytes,
                                    .timing = options->memory,
                                    .stall_percent = options->stall_percent,
                                    .reorder = options->stall_percent > 0,
                                    .seed = options->seed};
  memory.bytes = bytes;
  weft_axi_memory *created = NULL;
  WEFT_TRY(weft_axi_memory_create(&memory, &created, error));
  const weft_axi_port port = {weft_axi_memory_outputs(created), step_memory, created};
  const weft_status status =
      weft_accelerator_attach(bench, design, port, options->seed, options->waves, error);
  bench->wiring.memory = created;
  return status;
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
