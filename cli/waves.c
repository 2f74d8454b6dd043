#include "waves.h"

weft_status cli_waves_open(const char *path, cli_waves *waves, weft_error *error) {
  WEFT_TRY(cli_output_open(path, &waves->output, error));
  return cli_scratch_create(waves->output.temporary, "waves.fst", &waves->scratch, error);
}

// A file that was cut short still looks whole, for its lengths count what was stored. But then
// there is no room for more.
static bool has_room_after(const char *path) {
  static const char MORE[1 << 14];
  FILE *file = fopen(path, "abe");
  if (file == NULL) {
    return false;
  }
  const bool written = fwrite(MORE, sizeof MORE, 1, file) == 1;
  return fclose(file) == 0 && written;
}

weft_status cli_waves_commit(cli_waves *waves, weft_error *error) {
  const char *path = waves->scratch.path;
  if (path == NULL) {
    return WEFT_OK;
  }
  weft_file file;
  const bool whole = weft_file_map(path, &file, NULL) == WEFT_OK && has_room_after(path);
  if (whole) {
    fwrite(file.bytes, 1, file.size, waves->output.stream);
  }
  weft_file_unmap(&file);
  return whole ? weft_output_commit(&waves->output, error)
               : WEFT_FAIL(error, WEFT_ERR_IO,
                           "cannot write %s: the waves were cut short, as by a full disk",
                           waves->output.path);
}

void cli_waves_close(cli_waves *waves) {
  cli_scratch_remove(&waves->scratch);
  weft_output_discard(&waves->output);
}
