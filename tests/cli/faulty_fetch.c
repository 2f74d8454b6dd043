// Linked into a copy of the command with --wrap: weft regress gets a fetch unit with a fault in its
// RTL, which tests/fetch/CMakeLists.txt plants.
#include "regress/regress.h"

extern const weft_fetch_design weft_fetch_drops_a_sign;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
weft_status __real_weft_regress_named(const char *, weft_regress_target *, weft_error *);
weft_status __wrap_weft_regress_named(const char *, weft_regress_target *, weft_error *);

weft_status __wrap_weft_regress_named(const char *config, weft_regress_target *target,
                                      weft_error *error) {
  WEFT_TRY(__real_weft_regress_named(config, target, error));
  target->fetch = &weft_fetch_drops_a_sign;
  return WEFT_OK;
}
// NOLINTEND(bugprone-reserved-identifier)
