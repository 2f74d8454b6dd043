// Reading files, and writing them so that a failure never leaves a partial one.
#ifndef WEFT_FILE_H
#define WEFT_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "weft/status.h"

WEFT_BEGIN_DECLS

typedef struct {
  const uint8_t *bytes;
  size_t size;
} weft_file;

// Maps a regular file that is not empty. Messages name the path.
weft_status weft_file_map(const char *path, weft_file *file, weft_error *error);
// Maps the file that the model at `owner` calls `name`, which must lie in or below its folder.
// Links are followed within that folder and, if `owner` is a link, within its target's: that is how
// a Hugging Face cache stores a model.
weft_status weft_file_map_beside(const char *owner, const char *name, weft_file *file,
                                 weft_error *error);
// Accepts a zeroed weft_file.
void weft_file_unmap(weft_file *file);

// A file being written under a temporary name beside its destination. A device, a pipe, and the
// file that standard output or error goes to are written in place.
typedef struct {
  FILE *stream;
  char *path, *temporary;
} weft_output;

// Fails if another open output has the same destination.
weft_status weft_output_open(const char *path, weft_output *output, weft_error *error);
// Puts the file in place if every write to the stream succeeded. Closes `output` either way.
weft_status weft_output_commit(weft_output *output, weft_error *error);
// The same for files that belong together: none is put in place unless all are whole, and only
// SIGKILL comes between them. Skips zeroed outputs.
weft_status weft_output_commit_all(weft_output *outputs, size_t count, weft_error *error);
// Leaves the destination as it was. Accepts a zeroed or committed output.
void weft_output_discard(weft_output *output);

// Creates the folder "PATH.PID.N.tmp" as mkdir() does. Returns its name, or NULL with errno set.
char *weft_temporary_folder(const char *path, unsigned mode);
// Removes it with the files in it, and frees the name. Accepts NULL.
void weft_temporary_remove(char *name);

// Removes every temporary file and folder. For the handler of a signal that ends the process, on
// the thread that writes them.
void weft_output_abandon_all(void);

// Whether `path` is the file or pipe that the descriptor has open. False for a terminal or device.
bool weft_is_redirected_to(int descriptor, const char *path);

// Fails if `output` and `input` are the same file.
weft_status weft_refuse_overwrite(const char *output, const char *input, weft_error *error);

WEFT_END_DECLS

#endif
