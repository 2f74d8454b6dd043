// weft shrink --eval: scoring a model file with the user's command.
#ifndef WEFT_CLI_SHRINK_EVAL_H
#define WEFT_CLI_SHRINK_EVAL_H

#include "weft/status.h"

// Runs the shell command with `path` as one more argument. The score is the last word that it
// prints.
weft_status shrink_evaluate(const char *command, const char *path, double *score,
                            weft_error *error);

#endif
