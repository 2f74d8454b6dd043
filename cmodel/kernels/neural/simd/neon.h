// NEON on AArch64. portable.h gives each function's contract.
#ifndef WEFT_KERNELS_NEURAL_SIMD_NEON_H
#define WEFT_KERNELS_NEURAL_SIMD_NEON_H

#include <arm_neon.h>

#define TIER weft_neural_neon
#define TIER_NAME "neon"
#define REGISTERS 32

#include "quad.h"

INLINE vf32 f_fma(vf32 a, vf32 b, vf32 c) { return vfmaq_f32(c, a, b); }
INLINE vf32 f_max(vf32 a, vf32 b) { return vmaxq_f32(a, b); }
INLINE vf32 f_floor(vf32 x) { return vrndmq_f32(x); }
INLINE vf32 f_where_positive(vf32 x, vf32 yes, vf32 no) {
  return vbslq_f32(vcgtzq_f32(x), yes, no);
}

INLINE vf32 f_inverse_root(vf32 x) {
  const vf32 estimate = vrsqrteq_f32(x);
  return estimate * vrsqrtsq_f32(estimate * estimate, x);
}

#endif
