#include "regress/regress.h"

#include <string.h>

#include "regress/stimulus.h"
#include "vectors/case.h"

enum { MOST_SHRINKING_RUNS = 1000 };

weft_random weft_regress_random(const weft_regress_case *test, weft_draw use, uint32_t index) {
  weft_random random = {test->seed};
  random.state =
      weft_random_next(&random) + ((uint64_t)use << 33 | (uint64_t)index << 1 | test->unit);
  random.state = weft_random_next(&random);
  return random;
}

weft_axi_memory_options weft_regress_memory(const weft_regress_case *test) {
  weft_random random = weft_regress_random(test, WEFT_DRAW_MEMORY, 0);
  const bool decode_errors = weft_random_percent(&random, 50);
  const double rate = 2.0 * WEFT_AXI_MAX_BUS_BYTES / KNOB(test, SLOWNESS);
  return (weft_axi_memory_options){.timing = {"random", KNOB(test, LATENCY), rate, 0},
                                   .stall_percent = KNOB(test, STALLS),
                                   .write_stall_percent = KNOB(test, WRITE_STALLS),
                                   .reorder = KNOB(test, REORDER) != 0,
                                   .noise = KNOB(test, NOISE) != 0,
                                   .decode_errors = decode_errors,
                                   .seed = random.state};
}

uint32_t weft_regress_base(const weft_regress_case *test, size_t size) {
  const uint32_t highest = (0 - (uint32_t)size) / WEFT_PAGE_BYTES;
  return (KNOB(test, PAGE) < highest ? KNOB(test, PAGE) : highest) * WEFT_PAGE_BYTES;
}

void weft_fill_noise(weft_random *random, uint8_t *bytes, size_t count) {
  for (; count >= sizeof(uint64_t); count -= sizeof(uint64_t), bytes += sizeof(uint64_t)) {
    const uint64_t bits = weft_random_next(random);
    memcpy(bytes, &bits, sizeof bits);
  }
  weft_random_fill(random, bytes, count);
}

weft_status weft_regress_run(const weft_regress_target *target, const weft_regress_case *test,
                             weft_error *error) {
  const bool fetch = test->unit == WEFT_UNIT_FETCH;
  if (fetch ? target->fetch == NULL : target->accelerator == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "there is no design for the unit '%s'",
                     weft_unit_names[test->unit]);
  }
  return fetch ? weft_run_fetch_case(target, test, error)
               : weft_run_accelerator_case(target, test, error);
}

typedef struct {
  weft_regress_target target;
  weft_regress_case *test;
  weft_error *error;
  uint32_t runs;
} shrinker;

// Keeps the value if the case still fails with it.
static bool try_value(shrinker *self, weft_knob knob, uint32_t value) {
  weft_regress_case trial = *self->test;
  trial.knobs[knob] = value;
  weft_error error;
  if (self->runs++ >= MOST_SHRINKING_RUNS ||
      weft_regress_run(&self->target, &trial, &error) != WEFT_ERR_MISMATCH) {
    return false;
  }
  *self->test = trial;
  weft_error_set(self->error, "%s", error.message);
  return true;
}

// Tries the lowest values first, in growing steps, and then halves the last step.
static bool lower(shrinker *self, weft_knob knob) {
  const uint32_t *value = &self->test->knobs[knob];
  const uint32_t before = *value;
  const uint32_t least = weft_knobs[knob].least;
  uint32_t untried = least;
  for (uint32_t next = least; next < *value && !try_value(self, knob, next);
       next += 1 + (next - least) / 2) {
    untried = next + 1;
  }
  while (untried < *value) {
    const uint32_t middle = untried + (*value - untried) / 2;
    untried = try_value(self, knob, middle) ? untried : middle + 1;
  }
  return *value < before;
}

void weft_regress_shrink(const weft_regress_target *target, weft_regress_case *test,
                         weft_error *error) {
  shrinker self = {.target = *target, .test = test, .error = error};
  self.target.observer = (weft_regress_observer){0};
  self.target.waves = NULL;
  for (bool lowered = true; lowered;) {
    lowered = false;
    for (weft_knob knob = 0; knob < WEFT_KNOB_COUNT; knob++) {
      lowered |= lower(&self, knob);
    }
  }
}
