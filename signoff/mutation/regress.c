// Runs the seeds from FIRST up to END of the regression on one design, as far as the first failure.
// `weft regress` would go on, and shrink it. Exits with 1 for a mismatch, and 2 for other trouble.
#include "regress/regress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

extern const DESIGN_TYPE DESIGN;

int main(int argc, char **argv) {
  weft_regress_target target = {.MEMBER = &DESIGN};
  weft_error error;
  if (argc != 3 || weft_hardware_named("small", &target.hardware, &error) != WEFT_OK) {
    fprintf(stderr, "Usage: WEFT_MUTANT=N %s FIRST END\n", argv[0]);
    return 2;
  }
  for (uint64_t seed = strtoull(argv[1], NULL, 10); seed < strtoull(argv[2], NULL, 10); seed++) {
    const weft_regress_case test = weft_regress_draw(UNIT, seed);
    const weft_status status = weft_regress_run(&target, &test, &error);
    if (status != WEFT_OK) {
      printf("seed %" PRIu64 ": %s\n", seed, error.message);
      return status == WEFT_ERR_MISMATCH ? 1 : 2;
    }
  }
  return 0;
}
