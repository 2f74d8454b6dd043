// Where a command's files and its report go.
#ifndef WEFT_CLI_OUTPUTS_H
#define WEFT_CLI_OUTPUTS_H

#include "weft/file.h"

// As weft_output_open(). If `path` is standard output, the report goes to standard error instead.
weft_status cli_output_open(const char *path, weft_output *output, weft_error *error);

// Fails if any of the report was lost.
weft_status cli_flush_report(weft_error *error);

// A file that another program reads or writes, in a private folder that no signal leaves behind.
typedef struct {
  char *folder, *path;
} cli_scratch_file;

// The folder lies beside the path `neighbour`, or in $TMPDIR if that is NULL.
weft_status cli_scratch_create(const char *neighbour, const char *name, cli_scratch_file *file,
                               weft_error *error);
// Accepts a zeroed one.
void cli_scratch_remove(cli_scratch_file *file);

#endif
