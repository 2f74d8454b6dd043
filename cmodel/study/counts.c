#include "study/counts.h"

#include "driver/tiling.h"

// Steps until an address has the same place in a bus word again.
static uint32_t period_of(uint32_t bus_log2, uint32_t step) {
  const uint32_t bus = 1U << bus_log2;
  return bus >> __builtin_ctz(step | bus);
}

// How many of `count` steps are `index` modulo a period that is a power of two.
static uint32_t repeats(uint32_t index, uint32_t count, uint32_t period) {
  return (count - index + period - 1) >> __builtin_ctz(period);
}

// Whether a run of bytes ends in the word where the run at `next` starts, which is then not moved
// twice.
static bool shares_word(uint32_t bus_log2, uint32_t address, uint32_t bytes, uint32_t next) {
  return (address + bytes - 1) >> bus_log2 == next >> bus_log2;
}

static weft_transfers row_transfers(uint32_t bus_log2, const weft_rectangle *r, uint32_t address) {
  const uint32_t period = period_of(bus_log2, r->column_step);
  weft_transfers sum = {0, 0};
  for (uint32_t x = 0; x < min_u32(period, r->columns); x++, address += r->column_step) {
    const uint64_t pieces =
        weft_words_of(bus_log2, address, r->bytes) * repeats(x, r->columns, period);
    const bool shared = shares_word(bus_log2, address, r->bytes, address + r->column_step);
    sum.pieces += pieces;
    sum.words += pieces - (shared ? repeats(x, r->columns - 1, period) : 0);
  }
  return sum;
}

weft_transfers weft_count_transfers(uint32_t bus_log2, const weft_rectangle *rectangle) {
  const weft_rectangle *r = rectangle;
  const uint32_t period = period_of(bus_log2, r->row_step);
  weft_transfers sum = {0, 0};
  for (uint32_t y = 0; y < min_u32(period, r->rows); y++) {
    const uint32_t address = r->address + y * r->row_step;
    const uint32_t last = address + (r->columns - 1) * r->column_step;
    const weft_transfers row = row_transfers(bus_log2, r, address);
    sum.pieces += row.pieces * repeats(y, r->rows, period);
    sum.words += row.words * repeats(y, r->rows, period);
    sum.words -= shares_word(bus_log2, last, r->bytes, address + r->row_step)
                     ? repeats(y, r->rows - 1, period)
                     : 0;
  }
  return sum;
}

// The 64 bits from `first` on, with those from `end` on cleared.
static uint64_t bits_at(const uint64_t *bits, size_t first, size_t end) {
  const uint64_t word = bits[first / 64] >> first % 64 | bits[first / 64 + 1] << 1
                                                                              << (63 - first % 64);
  return end - first < 64 ? word & ((UINT64_C(1) << (end - first)) - 1) : word;
}

// Compilers turn this into one instruction where they may, and the builtin into a call where not.
static uint32_t count_ones(uint64_t bits) {
  bits -= bits >> 1 & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
  return (uint32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

uint32_t weft_count_bits(const uint64_t *bits, size_t first, size_t end) {
  uint32_t count = 0;
  for (; first < end; first += 64) {
    count += count_ones(bits_at(bits, first, end));
  }
  return count;
}

// The picker looks at a beat, or the part of it within one tap, at a time.
typedef struct {
  uint32_t beat, tap;  // subsets in each
  uint64_t beats;      // a bit every `beat` bits
  uint32_t lane;       // of the next subset in its beat
} picker;

static void pass_subsets(picker *p, uint32_t subsets) {
  const uint32_t lane = p->lane + subsets;
  const bool needs_division = p->beat > 2 && (p->beat & (p->beat - 1)) != 0;
  p->lane = needs_division ? lane % p->beat : lane & (p->beat - 1);
}

// Counts the looks at a filter that find nothing.
static uint32_t count_idle_looks(picker p, const uint64_t *busy, size_t first, size_t end) {
  uint32_t count = 0;
  uint64_t carry = 1;
  for (size_t tap_end = first + p.tap; first < end; first += 64, pass_subsets(&p, 64)) {
    uint64_t ends = p.beat - 1 - p.lane < 64 ? p.beats << (p.beat - 1 - p.lane) : 0;
    for (; tap_end <= first + 64 && tap_end <= end; tap_end += p.tap) {
      ends |= UINT64_C(1) << (tap_end - 1 - first);
    }
    // A one added at a look's first subset carries to its last only through empty subsets.
    const uint64_t empty = ~bits_at(busy, first, end);
    uint64_t carried;
    const bool overflow = __builtin_add_overflow(empty & ~ends, ends << 1 | carry, &carried);
    const uint64_t inside = end - first < 64 ? (UINT64_C(1) << (end - first)) - 1 : UINT64_MAX;
    count += count_ones(carried & empty & ends & inside);
    carry = overflow || ends >> 63;
  }
  return count;
}

weft_filter_work weft_count_filter_work(const weft_plan *plan, const uint64_t *busy,
                                        uint32_t beat_subsets, size_t first, uint32_t depth,
                                        uint32_t filters) {
  const uint32_t all = filters * depth;
  const uint32_t block_cycles = max_u32(depth, WEFT_DRAIN_CYCLES);
  if (depth == plan->depth && weft_count_bits(busy, first, first + all) == all) {
    return (weft_filter_work){all, all, all, filters * block_cycles, block_cycles};
  }
  picker p = {beat_subsets, plan->gathered ? depth : depth / weft_taps(&plan->conv), 1, 0};
  for (uint32_t span = p.beat; span < 64; span *= 2) {
    p.beats |= p.beats << span;
  }
  const bool skips = !plan->conv.depthwise && p.beat > 1;
  p.lane = skips && depth == plan->depth ? (uint32_t)first % p.beat : 0;
  weft_filter_work work = {0};
  for (uint32_t i = 0; i < filters; i++, first += plan->depth, pass_subsets(&p, depth)) {
    const uint32_t found = weft_count_bits(busy, first, first + depth);
    work.busy += found;
    work.entries += max_u32(found, 1);
    work.last_block_cycles = max_u32(found, WEFT_DRAIN_CYCLES);
    work.block_cycles += work.last_block_cycles;
    work.pick_cycles +=
        skips && found < depth ? found + count_idle_looks(p, busy, first, first + depth) : depth;
  }
  return work;
}
