// What the parts of the regression share. Each random draw is a statement of its own, as in
// graph/synthetic.c.
#ifndef WEFT_SIM_REGRESS_STIMULUS_H
#define WEFT_SIM_REGRESS_STIMULUS_H

#include "regress/regress.h"
#include "weft/random.h"

#define KNOB(test, NAME) ((test)->knobs[WEFT_KNOB_##NAME])

// Each use has random numbers of its own, so that turning one knob leaves the rest of a case alone.
typedef enum {
  WEFT_DRAW_KNOBS,
  WEFT_DRAW_MEMORY,
  WEFT_DRAW_STREAM,
  WEFT_DRAW_DAMAGE,
  WEFT_DRAW_LAYER,
  WEFT_DRAW_PLACES,
  WEFT_DRAW_MEDDLING,
} weft_draw;

weft_random weft_regress_random(const weft_regress_case *test, weft_draw use, uint32_t index);

static inline uint32_t weft_pick(weft_random *random, uint32_t low, uint32_t high) {
  return (uint32_t)weft_random_range(random, (int32_t)low, (int32_t)high);
}

// All but the contents and the bus width.
weft_axi_memory_options weft_regress_memory(const weft_regress_case *test);

// Where `size` bytes start: at the case's page, or as near as lets them end by 2^32.
uint32_t weft_regress_base(const weft_regress_case *test, size_t size);

// Random bytes, eight at a time.
void weft_fill_noise(weft_random *random, uint8_t *bytes, size_t count);

weft_status weft_run_fetch_case(const weft_regress_target *target, const weft_regress_case *test,
                                weft_error *error);
weft_status weft_run_accelerator_case(const weft_regress_target *target,
                                      const weft_regress_case *test, weft_error *error);

#endif
