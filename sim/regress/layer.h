// The layer of an accelerator case: its data, its job in memory, and what the golden model expects.
#ifndef WEFT_SIM_REGRESS_LAYER_H
#define WEFT_SIM_REGRESS_LAYER_H

#include "regress/regress.h"

// The parts of the memory, in their order. No two share a bus word.
typedef enum {
  WEFT_AREA_WEIGHTS,
  WEFT_AREA_INPUT,
  WEFT_AREA_OUTPUT,
  WEFT_AREA_LOADS,
  WEFT_AREA_COMPUTES,
  WEFT_AREA_COUNT,
} weft_area;

// It points into itself, so it must not move.
typedef struct {
  weft_graph graph;
  weft_image image;  // from address 0
  int8_t *deltas;
  uint8_t *input;
  weft_plan plan;
  weft_descriptor stream;  // at its address
  weft_job job;
  weft_job_record registers;

  struct {
    size_t offset, bytes;
  } areas[WEFT_AREA_COUNT];
  uint8_t *memory;
  uint8_t *expected;  // the memory after a good job
  size_t size;
  uint32_t base;

  weft_layer_cost predicted;  // its bytes hold unless the case misaligns the tensors
  uint64_t mac_cycles;
} weft_regress_layer;

// Roughly the cycles that the case's layer takes on `small`.
double weft_regress_work(const weft_regress_case *test);

// Layers of another `index` have the same shape and other data. Free one on failure too.
weft_status weft_regress_layer_create(const weft_regress_case *test, const weft_hardware *hardware,
                                      uint32_t index, weft_regress_layer *layer, weft_error *error);
void weft_regress_layer_free(weft_regress_layer *layer);

// Damages the layer's job or its memory as the case's mishap says, and returns the result that the
// job must then end with, provided that it meets the bus error if the mishap is one.
uint32_t weft_regress_damage_job(const weft_regress_case *test, weft_regress_layer *layer,
                                 weft_axi_memory *memory);

#endif
