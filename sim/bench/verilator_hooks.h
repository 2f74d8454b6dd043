// Included ahead of Verilator's runtime, so that a failed assertion neither prints nor aborts.
#ifndef WEFT_SIM_VERILATOR_HOOKS_H
#define WEFT_SIM_VERILATOR_HOOKS_H

#include "weft/api.h"

void weft_verilator_print(const char *format, ...) WEFT_PRINTF(1);
void vl_stop_maybe(const char *file, int line, const char *hierarchy, bool maybe);

#define VL_PRINTF weft_verilator_print
#define VL_USER_STOP_MAYBE

#endif
