// Input past these limits is refused before anything is allocated for it.
#ifndef WEFT_LIMITS_H
#define WEFT_LIMITS_H

#include <stdint.h>

#define WEFT_MAX_RANK 6
#define WEFT_MAX_LAYERS 65536
#define WEFT_MAX_TENSORS 262144

// Stream positions in one weight tensor, padding included: what a descriptor can address.
#define WEFT_MAX_POSITIONS ((UINT32_C(1) << 29) - 1)

// Bytes in one memory image: addresses have 32 bits.
#define WEFT_MAX_IMAGE_BYTES UINT32_MAX

// Bytes that the tensors of one .weft file take once restored, and the rows of one output.
#define WEFT_MAX_UNPACKED_BYTES (UINT64_C(1) << 34)

// Bytes in one activation tensor, and in all of a graph's together.
#define WEFT_MAX_TENSOR_BYTES (UINT64_C(1) << 30)
#define WEFT_MAX_ACTIVATION_BYTES (UINT64_C(1) << 32)

// A window's span, stride, dilation and padding along one axis.
#define WEFT_MAX_WINDOW 65535

// Elements in one sum, mean or pooling window, so that the sum fits 32 bits.
#define WEFT_MAX_SUMMED (1 << 23)

#endif
