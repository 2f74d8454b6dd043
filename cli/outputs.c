#include "outputs.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

weft_status cli_output_open(const char *path, weft_output *output, weft_error *error) {
  if (weft_is_redirected_to(STDOUT_FILENO, path)) {
    if (stdout == stderr) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "two outputs both name standard output");
    }
    // Not dup2(), after which /dev/stdout would name standard error.
    stdout = stderr;
  }
  return weft_output_open(path, output, error);
}

weft_status cli_flush_report(weft_error *error) {
  return fflush(stdout) == 0 && !ferror(stdout)
             ? WEFT_OK
             : WEFT_FAIL(error, WEFT_ERR_IO, "cannot write to standard output: %s",
                         strerror(errno));
}

weft_status cli_scratch_create(const char *neighbour, const char *name, cli_scratch_file *file,
                               weft_error *error) {
  const char *parent = getenv("TMPDIR");
  char shared[PATH_MAX];
  snprintf(shared, sizeof shared, "%s/weft", parent != NULL && *parent != '\0' ? parent : P_tmpdir);
  const char *start = neighbour != NULL ? neighbour : shared;
  *file = (cli_scratch_file){weft_temporary_folder(start, 0700), NULL};
  if (file->folder == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "cannot create a temporary folder beside %s: %s", start,
                     strerror(errno));
  }
  if (asprintf(&file->path, "%s/%s", file->folder, name) < 0) {
    file->path = NULL;
    cli_scratch_remove(file);
    return WEFT_OUT_OF_MEMORY(error);
  }
  return WEFT_OK;
}

void cli_scratch_remove(cli_scratch_file *file) {
  weft_temporary_remove(file->folder);
  free(file->path);
  *file = (cli_scratch_file){0};
}
