// What one instruction set provides. body/ is compiled once for each.
#ifndef WEFT_KERNELS_TIER_H
#define WEFT_KERNELS_TIER_H

#include "plan/plan.h"
#include "weft/codec.h"

// A plan is made once, for the tier's shape. Running it writes only to `output` and `scratch`.
typedef void weft_kernel(const weft_plan *plan, const uint8_t *const *inputs, uint8_t *output,
                         void *scratch);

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

extern const weft_tier weft_portable_tier, weft_avx2_tier, weft_avx512_tier;

// The selected tier. If none is selected yet and $WEFT_ISA is wrong, it fails and gives the best.
weft_status weft_current_tier(const weft_tier **tier, weft_error *error);

#endif
