// The designs of the named configurations. Only this file needs them.
#include "regress/regress.h"

weft_status weft_regress_named(const char *config, weft_regress_target *target, weft_error *error) {
  *target = (weft_regress_target){.fetch = &weft_fetch_wide};
  WEFT_TRY(weft_hardware_named(config, &target->hardware, error));
  WEFT_TRY(weft_accelerator_design_of(&target->hardware, &target->accelerator, error));
  if (target->accelerator != &weft_accelerator_wide) {
    target->fetch =
        target->accelerator == &weft_accelerator_base ? &weft_fetch_base : &weft_fetch_small;
  }
  return WEFT_OK;
}
