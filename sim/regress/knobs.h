// A regression case, and the knobs that give it its shape (docs/regress.md).
#ifndef WEFT_SIM_REGRESS_KNOBS_H
#define WEFT_SIM_REGRESS_KNOBS_H

#include <stdint.h>

#include "weft/status.h"

WEFT_BEGIN_DECLS

typedef enum { WEFT_UNIT_FETCH, WEFT_UNIT_ACCELERATOR, WEFT_UNIT_COUNT } weft_unit;

// "fetch", "accelerator", NULL.
extern const char *const weft_unit_names[WEFT_UNIT_COUNT + 1];

// What befalls the accelerator's first job. Unless it is NONE, a good job follows.
#define WEFT_MISHAPS(X)               \
  X(NONE, "none")                     \
  X(ANOTHER_JOB, "another-job")       \
  X(STOP, "stop")                     \
  X(RESET, "reset")                   \
  X(LOADS_ERROR, "loads-error")       \
  X(COMPUTES_ERROR, "computes-error") \
  X(INPUT_ERROR, "input-error")       \
  X(WEIGHTS_ERROR, "weights-error")   \
  X(OUTPUT_ERROR, "output-error")     \
  X(BAD_STREAM, "bad-stream")         \
  X(SHORT_STREAM, "short-stream")     \
  X(BAD_OPCODE, "bad-opcode")         \
  X(BAD_LOAD, "bad-load")             \
  X(BAD_COMPUTE, "bad-compute")       \
  X(CUT_LIST, "cut-list")

#define WEFT_DECLARE_MISHAP(NAME, name) WEFT_MISHAP_##NAME,
typedef enum { WEFT_MISHAPS(WEFT_DECLARE_MISHAP) WEFT_MISHAP_COUNT } weft_mishap;

// X(NAME, name, unit, least, most). The least value is the simplest. Shrinking takes the knobs in
// this order, so those that save most time come first.
#define WEFT_KNOBS(X)                                        \
  X(STREAMS, "streams", FETCH, 1, 1000)                      \
  X(LAST_STREAM, "last-stream", FETCH, 0, 999)               \
  X(RESET_AT, "reset-at", FETCH, 0, 1000000)                 \
  X(SUBSETS, "subsets", FETCH, 1, 16000)                     \
  X(ONE_SCHEME, "one-scheme", FETCH, 0, 3)                   \
  X(DAMAGE, "damage", FETCH, 0, 100)                         \
  X(FAILING_BYTES, "failing-bytes", FETCH, 0, 10000)         \
  X(BACK_PRESSURE, "back-pressure", FETCH, 0, 95)            \
  X(HOLD_OUTPUT, "hold-output", FETCH, 0, 100000)            \
  X(HOLD_STATUSES, "hold-statuses", FETCH, 0, 100000)        \
  X(FILTERS, "filters", ACCELERATOR, 1, 10000)               \
  X(CHANNELS, "channels", ACCELERATOR, 1, 1000000)           \
  X(BATCH, "batch", ACCELERATOR, 1, 100)                     \
  X(MISHAP, "mishap", ACCELERATOR, 0, WEFT_MISHAP_COUNT - 1) \
  X(MOMENT, "moment", ACCELERATOR, 0, 999)                   \
  X(DEPTHWISE, "depthwise", ACCELERATOR, 0, 1)               \
  WEFT_AXIS_KNOBS(X, Y_, "y-")                               \
  WEFT_AXIS_KNOBS(X, X_, "x-")                               \
  X(SCHEME, "scheme", ACCELERATOR, 0, 2)                     \
  X(STYLE, "style", ACCELERATOR, 0, 6)                       \
  X(SPARSITY, "sparsity", ACCELERATOR, 0, 100)               \
  X(ZERO_POINTS, "zero-points", ACCELERATOR, 0, 1)           \
  X(MISALIGN, "misalign", ACCELERATOR, 0, 1)                 \
  X(WRITE_STALLS, "write-stalls", ACCELERATOR, 0, 95)        \
  X(LATENCY, "latency", COUNT, 1, 10000)                     \
  X(SLOWNESS, "slowness", COUNT, 1, 100)                     \
  X(STALLS, "stalls", COUNT, 0, 95)                          \
  X(REORDER, "reorder", COUNT, 0, 1)                         \
  X(NOISE, "noise", COUNT, 0, 1)                             \
  X(MEDDLING, "meddling", COUNT, 0, 100)                     \
  X(RESET_CYCLES, "reset-cycles", COUNT, 1, 100)             \
  X(PAGE, "page", COUNT, 0, 0xfffff)

#define WEFT_AXIS_KNOBS(X, AXIS, axis)                     \
  X(AXIS##SIZE, axis "size", ACCELERATOR, 1, 100000)       \
  X(AXIS##KERNEL, axis "kernel", ACCELERATOR, 1, 1000)     \
  X(AXIS##STRIDE, axis "stride", ACCELERATOR, 1, 1000)     \
  X(AXIS##DILATION, axis "dilation", ACCELERATOR, 1, 1000) \
  X(AXIS##PAD, axis "pad", ACCELERATOR, 0, 10000)          \
  X(AXIS##END_PAD, axis "end-pad", ACCELERATOR, 0, 10000)

#define WEFT_DECLARE_KNOB(NAME, ...) WEFT_KNOB_##NAME,
typedef enum { WEFT_KNOBS(WEFT_DECLARE_KNOB) WEFT_KNOB_COUNT } weft_knob;

typedef struct {
  const char *name;
  weft_unit unit;  // WEFT_UNIT_COUNT for both
  uint32_t least, most;
} weft_knob_range;

extern const weft_knob_range weft_knobs[WEFT_KNOB_COUNT];

// The seed gives a case its data, its stalls and the registers' initial values.
typedef struct {
  weft_unit unit;
  uint64_t seed;
  uint32_t knobs[WEFT_KNOB_COUNT];
} weft_regress_case;

// Every knob at its least.
weft_regress_case weft_regress_simplest(weft_unit unit, uint64_t seed);

// "fetch,streams=2,latency=9": the unit, and the knobs that are above their least.
typedef struct {
  char text[32 * (WEFT_KNOB_COUNT + 1)];
} weft_regress_text;

weft_regress_text weft_regress_describe(const weft_regress_case *test);
weft_status weft_regress_parse(const char *text, uint64_t seed, weft_regress_case *test,
                               weft_error *error);

WEFT_END_DECLS

#endif
