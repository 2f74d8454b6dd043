// Files and folders under temporary names, where a signal handler can find them.
#ifndef WEFT_FORMATS_TEMPORARY_H
#define WEFT_FORMATS_TEMPORARY_H

#include <signal.h>

#include "weft/file.h"

// Creates "PATH.PID.N.tmp". NULL with errno set on failure: EALREADY if this process is writing
// `path` already.
char *weft_temporary_file(const char *path, FILE **stream);

// Frees the name, and leaves what it names.
void weft_temporary_keep(char *name);

// Signals to this thread wait from one call to the other, for steps that belong together.
sigset_t weft_hold_signals(void);
void weft_release_signals(const sigset_t *before);

#endif
