// Living within `ulimit -v`.
#ifndef WEFT_CLI_MEMORY_CAP_H
#define WEFT_CLI_MEMORY_CAP_H

#include "weft/status.h"

// Call this before anything that uses OpenBLAS, which would wait for ever for its buffer.
weft_status cli_claim_blas_memory(weft_error *error);

#endif
