// Exact counts for single commands: bus words, and the work in a group of filters.
#ifndef WEFT_STUDY_COUNTS_H
#define WEFT_STUDY_COUNTS_H

#include "weft/driver.h"

// Bus words that hold any of these bytes.
static inline uint64_t weft_words_of(uint32_t bus_log2, uint64_t address, uint64_t bytes) {
  return bytes == 0 ? 0 : ((address + bytes - 1) >> bus_log2) - (address >> bus_log2) + 1;
}

// Pixels of `bytes` bytes in memory.
typedef struct {
  uint32_t address, rows, columns, bytes, row_step, column_step;
} weft_rectangle;

typedef struct {
  uint64_t words;   // on the bus
  uint64_t pieces;  // the same, counting a word once for each pixel in it
} weft_transfers;

weft_transfers weft_count_transfers(uint32_t bus_log2, const weft_rectangle *rectangle);

// Set bits from `first` up to `end`. The array has a word to spare.
uint32_t weft_count_bits(const uint64_t *bits, size_t first, size_t end);

typedef struct {
  uint32_t busy;               // non-empty subsets
  uint32_t entries;            // for the ring
  uint32_t pick_cycles;        // to make those
  uint32_t block_cycles;       // to apply them to one block of pixels
  uint32_t last_block_cycles;  // of the last filter alone
} weft_filter_work;

// `depth` bits of weft_profile.busy from `first` on, and the same of the filters that follow.
weft_filter_work weft_count_filter_work(const weft_plan *plan, const uint64_t *busy,
                                        uint32_t beat_subsets, size_t first, uint32_t depth,
                                        uint32_t filters);

#endif
