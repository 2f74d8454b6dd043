// The limit of one tier's dot products: nothing but them, in registers. Compiled for each tier.
#include WEFT_SIMD_HEADER

#ifdef __aarch64__
#define VECTOR_REGISTER "w"
#else
#define VECTOR_REGISTER "v"
#endif

// Returns how many multiplications it made.
size_t TIER(dot_limit)(void);

size_t TIER(dot_limit)(void) {
  enum { ROUNDS = 100000 };
  vu32 sums[ACCUMULATORS] = {{0}};
  vu8 operand = v_bytes(3);
  for (size_t round = 0; round < ROUNDS; round++) {
    _Pragma("GCC unroll 32") for (size_t i = 0; i < ACCUMULATORS; i++) {
      __asm__ volatile("" : "+" VECTOR_REGISTER(operand), "+" VECTOR_REGISTER(sums[i]));
      sums[i] = v_dot(sums[i], operand, operand);
    }
  }
  return (size_t)ROUNDS * ACCUMULATORS * VECTOR_BYTES / sizeof(dot_element);
}
