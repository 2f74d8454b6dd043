// A folder that is filled under a temporary name, and then appears whole.
#ifndef WEFT_VECTORS_FOLDER_H
#define WEFT_VECTORS_FOLDER_H

#include <stdio.h>

#include "weft/vectors.h"

typedef struct {
  char *path, *temporary;
  size_t files;
  uint64_t bytes;
} weft_folder;

// Fails if `path` exists and is neither empty nor a set of vectors with nothing else in it.
weft_status weft_folder_open(const char *path, weft_folder *folder, weft_error *error);

weft_status weft_folder_create_file(weft_folder *folder, const char *name, FILE **file,
                                    weft_error *error);
// Closes the file, and fails if any write to it did.
weft_status weft_folder_finish_file(weft_folder *folder, FILE **file, weft_error *error);

weft_status weft_folder_commit(weft_folder *folder, weft_error *error);
// Removes whatever is left under the temporary name. Accepts a zeroed or committed folder.
void weft_folder_close(weft_folder *folder);

#endif
