// The subcommands.
#ifndef WEFT_CLI_COMMANDS_H
#define WEFT_CLI_COMMANDS_H

#include "options.h"

extern const cli_command cli_run_command;
extern const cli_command cli_measure_command;
extern const cli_command cli_sweep_command;
extern const cli_command cli_pack_command;
extern const cli_command cli_unpack_command;
extern const cli_command cli_shrink_command;
extern const cli_command cli_vectors_command;
extern const cli_command cli_check_command;
extern const cli_command cli_regress_command;

#endif
