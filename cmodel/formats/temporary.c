#include "formats/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TRACKED_TEMPORARIES = 128 };
static _Atomic(char *) temporaries[TRACKED_TEMPORARIES];
// A forked child inherits the list, but not the files.
static _Atomic(pid_t) owner;

sigset_t weft_hold_signals(void) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  return before;
}

void weft_release_signals(const sigset_t *before) { pthread_sigmask(SIG_SETMASK, before, NULL); }

// NOLINTNEXTLINE(readability-non-const-parameter): the slots hold them
static void replace_tracked(char *old_name, char *new_name) {
  for (size_t i = 0; i < TRACKED_TEMPORARIES; i++) {
    char *expected = old_name;
    if (atomic_compare_exchange_strong(&temporaries[i], &expected, new_name)) {
      return;
    }
  }
}

// A temporary file that a dead process with the same number left behind has no lock.
static bool is_being_written(const char *temporary) {
  const int descriptor = open(temporary, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    return false;
  }
  const bool locked = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return locked;
}

static bool create_file(const char *name, FILE **stream) {
  *stream = fopen(name, "wbxe");
  if (*stream != NULL) {
    flock(fileno(*stream), LOCK_EX | LOCK_NB);
  } else if (errno == EEXIST) {
    errno = is_being_written(name) ? EALREADY : EEXIST;
  }
  return *stream != NULL;
}

// A folder if `stream` is NULL. Unlike mkstemp and mkdtemp, this gives the permissions that the
// umask asks for.
static char *create(const char *path, FILE **stream, unsigned mode) {
  for (int attempt = 0; attempt < 100; attempt++) {
    char *name = NULL;
    if (asprintf(&name, "%s.%d.%d.tmp", path, getpid(), attempt) < 0) {
      return NULL;
    }
    const sigset_t signals = weft_hold_signals();
    const bool created = stream != NULL ? create_file(name, stream) : mkdir(name, mode) == 0;
    if (created) {
      owner = getpid();
      replace_tracked(NULL, name);
    }
    weft_release_signals(&signals);
    if (created) {
      return name;
    }
    free(name);
    if (errno != EEXIST) {
      break;
    }
  }
  return NULL;
}

char *weft_temporary_file(const char *path, FILE **stream) { return create(path, stream, 0); }

char *weft_temporary_folder(const char *path, unsigned mode) { return create(path, NULL, mode); }

// Uses only calls that a signal handler may make, which readdir is not.
static void remove_now(const char *name) {
  const int folder = open(name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) {
    unlink(name);
    return;
  }
  struct dirent64 entries[16];
  for (long size = 0; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (const char *at = (const char *)entries; at < (const char *)entries + size;) {
      const struct dirent64 *entry = (const void *)at;
      unlinkat(folder, entry->d_name, 0);
      at += entry->d_reclen;
    }
  }
  close(folder);
  rmdir(name);
}

void weft_temporary_keep(char *name) {
  replace_tracked(name, NULL);
  free(name);
}

void weft_temporary_remove(char *name) {
  if (name != NULL) {
    remove_now(name);
    weft_temporary_keep(name);
  }
}

void weft_output_abandon_all(void) {
  const bool own = owner == getpid();
  for (size_t i = 0; own && i < TRACKED_TEMPORARIES; i++) {
    const char *name = atomic_load(&temporaries[i]);
    if (name != NULL) {
      remove_now(name);
    }
  }
}
