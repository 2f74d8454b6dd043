// Fails unless a call works and the tier is the one named.
#include <string.h>

#include "Simd/SimdLib.h"

int main(int argc, char **argv) {
  const float base = -2, exponent = 3;
  float result = 0;
  SimdNeuralPow(&base, 1, &exponent, &result);
  return argc != 2 || result != -8 || strcmp(weft_neural_tier(), argv[1]) != 0;
}
