// What one instruction set provides. body/ is compiled once for each.
#ifndef WEFT_KERNELS_TIER_H
#define WEFT_KERNELS_TIER_H

#include "plan/plan.h"
#include "weft/codec.h"

// One of the `count` threads that share a layer.
typedef struct {
  void *scratch;
  size_t index, count;
} weft_worker;

// The worker's part of `total` items, which starts at a multiple of `granule`.
static inline weft_range weft_share(weft_worker worker, size_t total, size_t granule) {
  if (worker.count == 1) {
    return (weft_range){0, total};
  }
  const size_t granules = (total + granule - 1) / granule;
  const size_t first = granules * worker.index / worker.count * granule;
  const size_t end = granules * (worker.index + 1) / worker.count * granule;
  return (weft_range){first, end < total ? end : total};
}

// A plan is made once, for the tier's shape. Running it writes only to the worker's scratch memory
// and its share of `output`.
typedef void weft_kernel(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                         weft_worker worker);

// `counts[b]` becomes the number of subsets whose largest code has b bits.
typedef void weft_size_counter(const int8_t *deltas, size_t subsets, size_t subset_size,
                               size_t counts[9]);

// Completes a descriptor whose version, m and subset count are set, and that has no regions yet.
typedef void weft_stream_planner(const int8_t *deltas, weft_descriptor *descriptor);

// Fills the regions of a finished descriptor, whose addresses count from `out`.
typedef void weft_region_writer(const weft_descriptor *descriptor, const int8_t *deltas,
                                uint8_t *out);

// Decodes a legal descriptor. `regions` holds the first byte of each.
typedef weft_stream_status weft_region_reader(const weft_descriptor *descriptor,
                                              const uint8_t *const *regions, int8_t *deltas);

// Whether the region is just long enough for the `bits` that are taken from it.
static inline weft_stream_status weft_region_fit(weft_region region, uint64_t bits) {
  const uint64_t needed = (region.first_bit + bits + 7) / 8;
  if (region.bytes == needed) {
    return WEFT_STREAM_OK;
  }
  return region.bytes < needed ? WEFT_STREAM_TRUNCATED : WEFT_STREAM_TRAILING;
}

typedef struct {
  const char *name;
  weft_simd_shape shape;
  weft_size_counter *count_sizes;
  weft_region_writer *write_header_body;
  weft_region_reader *read_header_body;
  weft_stream_planner *plan_class_offset;
  weft_region_writer *write_class_offset;
  weft_region_reader *read_class_offset;
  weft_kernel *kernels[WEFT_KERNEL_COUNT];
} weft_tier;

extern const weft_tier weft_portable_tier, weft_avx2_tier, weft_avxvnni_tier, weft_avx512_tier,
    weft_neon_tier, weft_neondot_tier;

// The selected tier. If none is selected yet and $WEFT_ISA is wrong, it fails and gives the best.
weft_status weft_current_tier(const weft_tier **tier, weft_error *error);

#endif
