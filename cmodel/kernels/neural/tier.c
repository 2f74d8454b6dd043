// Compiled once for each tier: every kernel body over that tier's header.
#include WEFT_SIMD_HEADER
// The bodies need the header above.
#include "body/convolution.h"
#include "body/elementwise.h"
#include "body/gradient.h"
#include "body/plane.h"
#include "body/pool.h"
#include "body/power.h"

#define ENTRY(name, body, ...) .body = (body),
const neural_tier TIER = {.name = TIER_NAME, .convolve = convolve, NEURAL_KERNELS(ENTRY)};
