// The limit of one tier's multiply-adds: nothing but them, in registers. Compiled for each tier.
#include WEFT_SIMD_HEADER

#define JOIN(a, b) a##b
#define LIMIT(tier) JOIN(tier, _limit)

// Stores how many multiplications it made, as a double.
void LIMIT(TIER)(void *count);

void LIMIT(TIER)(void *count) {
  enum { ROUNDS = 20000, SUMS = 12 };
  static volatile float opaque = 0.5f;
  const vf32 half = f_set(opaque);
  vf32 sums[SUMS];
  UNROLLED for (size_t i = 0; i < SUMS; i++) { sums[i] = f_set(opaque); }
  for (size_t round = 0; round < ROUNDS; round++) {
    UNROLLED for (size_t i = 0; i < SUMS; i++) { sums[i] = f_fma(sums[i], half, half); }
  }
  UNROLLED for (size_t i = 1; i < SUMS; i++) { sums[0] += sums[i]; }
  // Every sum has converged on 1.
  *(double *)count = (double)f_sum(sums[0]) * ROUNDS;
}
