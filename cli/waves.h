// --waves. The simulator writes in place and reports no failure, so it gets a scratch file.
#ifndef WEFT_CLI_WAVES_H
#define WEFT_CLI_WAVES_H

#include "outputs.h"

typedef struct {
  weft_output output;
  cli_scratch_file scratch;  // its path is for the simulator
} cli_waves;

weft_status cli_waves_open(const char *path, cli_waves *waves, weft_error *error);
// Puts the waves in place, once the simulation has been destroyed. Fails unless they are whole.
// Each of these two accepts zeroed waves.
weft_status cli_waves_commit(cli_waves *waves, weft_error *error);
void cli_waves_close(cli_waves *waves);

#endif
