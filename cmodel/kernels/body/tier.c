// The function table of one tier.
#include "body/body.h"

const weft_tier TIER(tier) = {
    .name = TIER_NAME,
    .shape =
        {
            .lanes = LANES,
            .element_bytes = sizeof(dot_element),
            .input_offset = INPUT_OFFSET,
            .quick_planes = QUICK_PLANES,
        },
    .count_sizes = TIER(count_sizes),
    .write_header_body = TIER(write_header_body),
    .read_header_body = TIER(read_header_body),
    .plan_class_offset = TIER(plan_class_offset),
    .write_class_offset = TIER(write_class_offset),
    .read_class_offset = TIER(read_class_offset),
    .kernels =
        {
            [WEFT_KERNEL_DENSE] = TIER(dense),
            [WEFT_KERNEL_SPARSE] = TIER(sparse),
            [WEFT_KERNEL_STREAMED] = TIER(streamed),
            [WEFT_KERNEL_DEPTHWISE] = TIER(depthwise),
            [WEFT_KERNEL_BINARY] = TIER(binary),
            [WEFT_KERNEL_TABLE] = TIER(table),
            [WEFT_KERNEL_AVERAGE_POOL] = TIER(average_pool),
            [WEFT_KERNEL_MAX_POOL] = TIER(max_pool),
            [WEFT_KERNEL_MEAN_POOL] = TIER(mean_pool),
            [WEFT_KERNEL_SUM] = TIER(sum),
            [WEFT_KERNEL_QUANTISE] = TIER(quantise),
            [WEFT_KERNEL_SOFTMAX] = TIER(softmax),
        },
};
