// The functions of one tier. TIER() gives each the tier's prefix.
#ifndef WEFT_KERNELS_BODY_BODY_H
#define WEFT_KERNELS_BODY_BODY_H

#include WEFT_SIMD_HEADER
#include "tier.h"

// Elements that v_dot() sums into one lane.
enum { DOT_DEPTH = 4 / sizeof(dot_element) };

weft_size_counter TIER(count_sizes);
weft_stream_planner TIER(plan_class_offset);
weft_region_writer TIER(write_header_body), TIER(write_class_offset);
weft_region_reader TIER(read_header_body), TIER(read_class_offset);
weft_kernel TIER(dense), TIER(sparse), TIER(streamed), TIER(depthwise), TIER(binary), TIER(table),
    TIER(average_pool), TIER(max_pool), TIER(mean_pool), TIER(sum), TIER(quantise), TIER(softmax);

// Keeps the compiler from holding in registers what `pointer` leads to, and spilling sums for it.
#define RELOAD(pointer) __asm__ volatile("" : "+r"(pointer) : : "memory")

// For each width from 0 to 7, a byte with that many low bits set.
INLINE vu8 v_low_bits(vu8 widths) {
  static const uint8_t masks[16] = {0, 1, 3, 7, 15, 31, 63, 127};
  return v_look_up_16(v_table_16(masks), widths);
}

// Computes some blocks of some output rows of an image from their staged band.
typedef void band_kernel(const weft_conv_plan *conv, weft_range blocks, const dot_element *staged,
                         weft_range rows, uint8_t *output);

// Stages and computes the worker's share of a layer: some rows or, if they are few, some blocks.
void TIER(run_bands)(const weft_conv_plan *conv, band_kernel *kernel, const uint8_t *input,
                     uint8_t *output, weft_worker worker);

#endif
