#include "weft/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static weft_status system_failure(const char *verb, const char *path, weft_error *error) {
  return WEFT_FAIL(error, WEFT_ERR_IO, "cannot %s %s: %s", verb, path, strerror(errno));
}

static weft_status map_descriptor(int descriptor, const char *path, weft_file *file,
                                  weft_error *error) {
  struct stat info;
  if (fstat(descriptor, &info) != 0) {
    return system_failure("read", path, error);
  }
  if (!S_ISREG(info.st_mode)) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "%s is %s, not a file", path,
                     S_ISDIR(info.st_mode) ? "a directory" : "a pipe or device");
  }
  if (info.st_size == 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%s is empty", path);
  }
  const void *bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (bytes == MAP_FAILED) {
    return system_failure("read", path, error);
  }
  *file = (weft_file){bytes, (size_t)info.st_size};
  static const char LFS[] = "version https://git-lfs";
  if (file->size >= strlen(LFS) && memcmp(bytes, LFS, strlen(LFS)) == 0) {
    weft_file_unmap(file);
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "%s is a Git LFS pointer: run 'git lfs pull' to fetch the real file", path);
  }
  return WEFT_OK;
}

weft_status weft_file_map(const char *path, weft_file *file, weft_error *error) {
  *file = (weft_file){0};
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    return system_failure("read", path, error);
  }
  const weft_status status = map_descriptor(descriptor, path, file, error);
  close(descriptor);
  return status;
}

// The length of the path up to and with its last slash.
static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash != NULL ? (int)(slash - path) + 1 : 0;
}

static bool resolve_beside(const char *owner, const char *name, char resolved[PATH_MAX]) {
  char *path = NULL;
  if (asprintf(&path, "%.*s%s", folder_length(owner), owner, name) < 0) {
    return false;
  }
  const bool found = realpath(path, resolved) != NULL;
  free(path);
  return found;
}

static bool lies_within(const char *path, const char *folder) {
  const size_t length = strlen(folder);
  return strncmp(path, folder, length) == 0 && (length == 1 || path[length] == '/');
}

static bool climbs(const char *name) {
  return name[0] == '/' || strncmp(name, "../", 3) == 0 || strstr(name, "/../") != NULL;
}

weft_status weft_file_map_beside(const char *owner, const char *name, weft_file *file,
                                 weft_error *error) {
  *file = (weft_file){0};
  if (!climbs(name)) {
    char folder[PATH_MAX];
    char real_owner[PATH_MAX];
    char target[PATH_MAX];
    if (!resolve_beside(owner, ".", folder) || realpath(owner, real_owner) == NULL ||
        !resolve_beside(owner, name, target)) {
      return WEFT_FAIL(error, WEFT_ERR_IO, "cannot read %s, which belongs beside the model: %s",
                       name, strerror(errno));
    }
    if (lies_within(target, folder) || lies_within(target, dirname(real_owner))) {
      return weft_file_map(target, file, error);
    }
  }
  return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%s is outside the model's folder", name);
}

void weft_file_unmap(weft_file *file) {
  if (file->bytes != NULL) {
    munmap((void *)file->bytes, file->size);
  }
  *file = (weft_file){0};
}

// The temporary files that exist, where a signal handler can find them.
enum { TRACKED_TEMPORARIES = 128 };
static _Atomic(char *) temporaries[TRACKED_TEMPORARIES];

// NOLINTNEXTLINE(readability-non-const-parameter): the slots hold them
static void replace_tracked(char *old_name, char *new_name) {
  for (size_t i = 0; i < TRACKED_TEMPORARIES; i++) {
    char *expected = old_name;
    if (atomic_compare_exchange_strong(&temporaries[i], &expected, new_name)) {
      return;
    }
  }
}

static void forget_temporary(weft_output *output) {
  replace_tracked(output->temporary, NULL);
  free(output->temporary);
  output->temporary = NULL;
}

void weft_output_abandon_all(void) {
  for (size_t i = 0; i < TRACKED_TEMPORARIES; i++) {
    const char *name = atomic_load(&temporaries[i]);
    if (name != NULL) {
      unlink(name);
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

// Creates "PATH.PID.N.tmp". Unlike mkstemp, fopen gives the permissions that the umask asks for.
static FILE *open_temporary(weft_output *output) {
  for (int attempt = 0; attempt < 100; attempt++) {
    char *name = NULL;
    if (asprintf(&name, "%s.%d.%d.tmp", output->path, getpid(), attempt) < 0) {
      return NULL;
    }
    FILE *stream = fopen(name, "wbxe");
    if (stream != NULL) {
      flock(fileno(stream), LOCK_EX | LOCK_NB);
      output->temporary = name;
      replace_tracked(NULL, name);
      return stream;
    }
    if (errno == EEXIST) {
      errno = is_being_written(name) ? EALREADY : EEXIST;
    }
    free(name);
    if (errno != EEXIST) {
      break;
    }
  }
  return NULL;
}

weft_status weft_output_open(const char *path, weft_output *output, weft_error *error) {
  struct stat existing;
  const bool exists = stat(path, &existing) == 0;
  const bool in_place = exists && !S_ISREG(existing.st_mode);
  // Replacing a symbolic link's target keeps the link.
  *output = (weft_output){.path = exists && !in_place ? realpath(path, NULL) : strdup(path)};
  if (output->path != NULL) {
    output->stream = in_place ? fopen(path, "wbe") : open_temporary(output);
  }
  if (output->stream == NULL) {
    const weft_status status =
        errno == EALREADY ? WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "two outputs both name %s", path)
                          : system_failure("write", path, error);
    weft_output_discard(output);
    return status;
  }
  if (exists && !in_place) {
    fchmod(fileno(output->stream), existing.st_mode & 0777);
  }
  return WEFT_OK;
}

weft_status weft_output_commit(weft_output *output, weft_error *error) {
  bool written = fflush(output->stream) == 0 && !ferror(output->stream);
  if (written && output->temporary != NULL) {
    written = fsync(fileno(output->stream)) == 0 && rename(output->temporary, output->path) == 0;
  }
  const weft_status status = written ? WEFT_OK : system_failure("write", output->path, error);
  if (written) {
    forget_temporary(output);
  }
  weft_output_discard(output);
  return status;
}

void weft_output_discard(weft_output *output) {
  if (output->stream != NULL) {
    fclose(output->stream);
  }
  if (output->temporary != NULL) {
    unlink(output->temporary);
    forget_temporary(output);
  }
  free(output->path);
  *output = (weft_output){0};
}

weft_status weft_refuse_overwrite(const char *output, const char *input, weft_error *error) {
  struct stat written;
  struct stat read;
  if (stat(output, &written) == 0 && stat(input, &read) == 0 && written.st_dev == read.st_dev &&
      written.st_ino == read.st_ino) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "writing %s would overwrite the input %s", output,
                     input);
  }
  return WEFT_OK;
}
