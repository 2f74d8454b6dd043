// The constraints: how likely each value of each knob is. Most cases are small, and a few stretch
// one way until a queue or a buffer is full.
#include "regress/layer.h"
#include "regress/stimulus.h"
#include "weft/synthetic.h"

// Every order of magnitude is as likely.
static uint32_t any_scale(weft_random *random, uint32_t low, uint32_t high) {
  const uint32_t bits = 32 - (uint32_t)__builtin_clz((high - low) | 1);
  return weft_pick(random, low, low + ((high - low) >> weft_pick(random, 0, bits - 1)));
}

// Leaves the knob at its least, but for `percent` of the cases.
static void sometimes(weft_random *random, int32_t percent, uint32_t *knob, uint32_t high) {
  if (weft_random_percent(random, percent)) {
    *knob = weft_pick(random, *knob + 1, high);
  }
}

static void draw_bus(weft_regress_case *test, weft_random *random) {
  KNOB(test, LATENCY) = any_scale(random, 1, 150);
  sometimes(random, 20, &KNOB(test, SLOWNESS), 24);
  sometimes(random, 45, &KNOB(test, STALLS), 70);
  sometimes(random, 50, &KNOB(test, REORDER), 1);
  sometimes(random, 50, &KNOB(test, NOISE), 1);
  sometimes(random, 40, &KNOB(test, MEDDLING), 60);
  sometimes(random, 25, &KNOB(test, RESET_CYCLES), 4);
  const uint32_t top = weft_knobs[WEFT_KNOB_PAGE].most;
  const uint32_t anywhere = weft_pick(random, 0, top);
  // Just below a power of two, where a carry runs through the address.
  const uint32_t carrying = anywhere | top >> weft_pick(random, 0, 19);
  const uint32_t pages[] = {0, top, anywhere, carrying};
  KNOB(test, PAGE) = pages[weft_pick(random, 0, 3)];
}

static void draw_streams(weft_regress_case *test, weft_random *random) {
  KNOB(test, STREAMS) = weft_pick(random, 1, 20);
  KNOB(test, SUBSETS) = 300;
  sometimes(random, 65, &KNOB(test, DAMAGE), 80);
  sometimes(random, 25, &KNOB(test, FAILING_BYTES), 200);
  sometimes(random, 50, &KNOB(test, BACK_PRESSURE), 80);
  sometimes(random, 15, &KNOB(test, HOLD_OUTPUT), 400);
  sometimes(random, 10, &KNOB(test, HOLD_STATUSES), 400);
  const uint32_t family = weft_pick(random, 0, 99);
  if (family < 5) {  // enough streams to fill the queues of descriptors and of statuses
    KNOB(test, STREAMS) = weft_pick(random, 60, 100);
    KNOB(test, SUBSETS) = any_scale(random, 1, 30);
    *(family < 3 ? &KNOB(test, HOLD_OUTPUT) : &KNOB(test, HOLD_STATUSES)) =
        weft_pick(random, 1000, 2500);
  } else if (family < 9) {  // long enough to fill the channels' buffers
    KNOB(test, SUBSETS) = 3000;
    sometimes(random, 50, &KNOB(test, HOLD_OUTPUT), 800);
  } else if (family < 11) {
    KNOB(test, STREAMS) = weft_pick(random, 1, 3);
    KNOB(test, SUBSETS) = weft_knobs[WEFT_KNOB_SUBSETS].most;
  }
  KNOB(test, LAST_STREAM) = KNOB(test, STREAMS) - 1;
  sometimes(random, 30, &KNOB(test, RESET_AT), 30 * KNOB(test, STREAMS) + 2 * KNOB(test, LATENCY));
  // Only a long run of class-offset streams fills the queues of tables.
  sometimes(random, family < 11 ? 50 : 0, &KNOB(test, ONE_SCHEME), WEFT_SCHEME_COUNT);
}

static void set_axis(uint32_t *knobs, weft_axis axis) {
  const int32_t reach = (axis.output - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
  const int32_t end_pad = reach - axis.pad - axis.input;
  const int32_t values[] = {axis.input,    axis.kernel, axis.stride,
                            axis.dilation, axis.pad,    end_pad > 0 ? end_pad : 0};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
    knobs[i] = (uint32_t)values[i];
  }
}

typedef struct {
  weft_knob knob;
  uint32_t low, high;
} stretch;

enum { MOST_STRETCHES = 6 };

// Layers that outgrow something on every configuration.
typedef struct {
  uint32_t per_mille, most_work;
  bool from_drawn;  // otherwise the shape's other knobs are at their least
  stretch stretches[MOST_STRETCHES];
} family;

#define S(NAME, low, high) \
  { WEFT_KNOB_##NAME, low, high }

// clang-format off
static const family FAMILIES[] = {
    // The output buffer: several tiles.
    {25, 8000, true, {S(Y_SIZE, 10, 60), S(X_SIZE, 20, 60), S(CHANNELS, 1, 8), S(FILTERS, 1, 2)}},
    {6, 8000, false, {S(X_SIZE, 500, 2500), S(X_KERNEL, 1, 3), S(CHANNELS, 1, 9), S(FILTERS, 1, 2)}},
    {4, 8000, false, {S(Y_SIZE, 500, 2500), S(Y_KERNEL, 1, 3), S(CHANNELS, 1, 9), S(DEPTHWISE, 0, 1)}},
    // A group of filters.
    {50, 4000, true, {S(FILTERS, 30, 200), S(CHANNELS, 1, 8), S(Y_SIZE, 1, 3), S(X_SIZE, 1, 4)}},
    {8, 8000, false, {S(FILTERS, 200, 600), S(CHANNELS, 1, 24), S(X_SIZE, 1, 3)}},
    {6, 30000, false, {S(FILTERS, 65, 140), S(X_SIZE, 200, 1100), S(CHANNELS, 1, 8)}},
    // The ring, and then the activation buffer: several passes.
    {10, 10000, false, {S(CHANNELS, 2000, 12000), S(X_SIZE, 1, 10), S(FILTERS, 1, 3)}},
    {8, 12000, false, {S(CHANNELS, 200, 900), S(X_SIZE, 9, 200), S(FILTERS, 4, 30)}},
    {5, 70000, false, {S(CHANNELS, 4000, 16000), S(X_SIZE, 20, 70), S(FILTERS, 1, 3)}},
    {5, 30000, true, {S(CHANNELS, 300, 1200), S(Y_KERNEL, 3, 3), S(X_KERNEL, 3, 3), S(FILTERS, 1, 2)}},
    // The tap table, and the store of depthwise weights.
    {20, 6000, true, {S(Y_KERNEL, 8, 14), S(X_KERNEL, 8, 14), S(FILTERS, 1, 2)}},
    {20, 6000, true, {S(DEPTHWISE, 1, 1), S(CHANNELS, 30, 200), S(FILTERS, 1, 2), S(Y_SIZE, 1, 3)}},
    {5, 20000, false, {S(DEPTHWISE, 1, 1), S(CHANNELS, 65, 150), S(Y_KERNEL, 9, 12), S(X_KERNEL, 9, 12),
                       S(Y_SIZE, 9, 12), S(X_SIZE, 9, 13)}},
    // The fields of a command.
    {15, 4000, true, {S(Y_DILATION, 1, 400), S(X_DILATION, 1, 400), S(Y_PAD, 0, 20), S(X_PAD, 0, 20)}},
    {15, 4000, true, {S(Y_STRIDE, 5, 90), S(X_STRIDE, 5, 90), S(Y_SIZE, 20, 200), S(X_SIZE, 20, 200)}},
};
// clang-format on

static const family *draw_family(weft_random *random) {
  static const family USUAL = {.most_work = 3000, .from_drawn = true};
  uint32_t ticket = weft_pick(random, 0, 999);
  for (size_t i = 0; i < sizeof FAMILIES / sizeof *FAMILIES; ticket -= FAMILIES[i++].per_mille) {
    if (ticket < FAMILIES[i].per_mille) {
      return &FAMILIES[i];
    }
  }
  return &USUAL;
}

// Halves knobs at random until the layer is quick enough.
static void trim(weft_regress_case *test, weft_random *random, uint32_t most_work) {
  static const weft_knob SIZES[] = {WEFT_KNOB_FILTERS,   WEFT_KNOB_CHANNELS, WEFT_KNOB_BATCH,
                                    WEFT_KNOB_Y_SIZE,    WEFT_KNOB_X_SIZE,   WEFT_KNOB_Y_KERNEL,
                                    WEFT_KNOB_X_KERNEL,  WEFT_KNOB_Y_PAD,    WEFT_KNOB_X_PAD,
                                    WEFT_KNOB_Y_END_PAD, WEFT_KNOB_X_END_PAD};
  while (weft_regress_work(test) > most_work) {
    const weft_knob knob = SIZES[weft_pick(random, 0, sizeof SIZES / sizeof *SIZES - 1)];
    test->knobs[knob] = (test->knobs[knob] + weft_knobs[knob].least) / 2;
  }
}

static void draw_shape(weft_regress_case *test, weft_random *random) {
  const family *kind = draw_family(random);
  if (kind->from_drawn) {
    const weft_conv conv = weft_random_conv(random, 9, 24);
    KNOB(test, DEPTHWISE) = conv.depthwise;
    KNOB(test, BATCH) = (uint32_t)conv.batch;
    KNOB(test, CHANNELS) = (uint32_t)conv.in_channels;
    KNOB(test, FILTERS) = (uint32_t)(conv.out_channels / (conv.depthwise ? conv.in_channels : 1));
    set_axis(&KNOB(test, Y_SIZE), conv.y);
    set_axis(&KNOB(test, X_SIZE), conv.x);
  }
  for (const stretch *s = kind->stretches; s < kind->stretches + MOST_STRETCHES && s->high > 0;
       s++) {
    test->knobs[s->knob] = weft_pick(random, s->low, s->high);
  }
  trim(test, random, kind->most_work);
}

static void draw_layer(weft_regress_case *test, weft_random *random) {
  draw_shape(test, random);
  KNOB(test, SCHEME) = weft_pick(random, 0, WEFT_SCHEME_COUNT - 1);
  sometimes(random, 55, &KNOB(test, STYLE), weft_knobs[WEFT_KNOB_STYLE].most);
  sometimes(random, 45, &KNOB(test, SPARSITY), 100);
  sometimes(random, 30, &KNOB(test, ZERO_POINTS), 1);
  sometimes(random, 60, &KNOB(test, MISALIGN), 1);
  sometimes(random, 20, &KNOB(test, WRITE_STALLS), 90);
  sometimes(random, 35, &KNOB(test, MISHAP), WEFT_MISHAP_COUNT - 1);
  if (weft_random_percent(random, 15)) {
    KNOB(test, MISHAP) = weft_random_percent(random, 70) ? WEFT_MISHAP_RESET : WEFT_MISHAP_STOP;
  }
  KNOB(test, MOMENT) = weft_pick(random, 0, weft_knobs[WEFT_KNOB_MOMENT].most);
}

weft_regress_case weft_regress_draw(weft_unit unit, uint64_t seed) {
  weft_regress_case test = weft_regress_simplest(unit, seed);
  weft_random random = weft_regress_random(&test, WEFT_DRAW_KNOBS, 0);
  draw_bus(&test, &random);
  (unit == WEFT_UNIT_FETCH ? draw_streams : draw_layer)(&test, &random);
  return test;
}
