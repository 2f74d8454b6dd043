// Included ahead of a covered design's generated code. It sends each line counter and cover
// statement to the recorder, because Verilator's own registry takes longer to fill than a case
// runs.
#ifndef WEFT_SIM_COVERAGE_COUNTER_HOOK_H
#define WEFT_SIM_COVERAGE_COUNTER_HOOK_H

#include <verilated_cov.h>

#include "coverage/recorder.h"

// The names are those of the one generated function that uses the macro.
#undef VL_COVER_INSERT
#define VL_COVER_INSERT(...) \
  weft::Recorder::Add({count32p, filenamep, lineno, column, hierp, pagep, commentp})

#endif
