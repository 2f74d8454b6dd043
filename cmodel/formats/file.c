#include "weft/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/temporary.h"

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

static bool same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool weft_is_redirected_to(int descriptor, const char *path) {
  struct stat held;
  struct stat named;
  return fstat(descriptor, &held) == 0 && !S_ISCHR(held.st_mode) && stat(path, &named) == 0 &&
         same_file(&held, &named);
}

// Opening such a file again, or replacing it, would lose what the shell has put there.
static int standard_stream_named(const char *path) {
  return weft_is_redirected_to(STDOUT_FILENO, path)   ? STDOUT_FILENO
         : weft_is_redirected_to(STDERR_FILENO, path) ? STDERR_FILENO
                                                      : -1;
}

weft_status weft_output_open(const char *path, weft_output *output, weft_error *error) {
  struct stat existing;
  const bool exists = stat(path, &existing) == 0;
  const int standard = standard_stream_named(path);
  const bool in_place = standard >= 0 || (exists && !S_ISREG(existing.st_mode));
  // Replacing a symbolic link's target keeps the link.
  *output = (weft_output){.path = exists && !in_place ? realpath(path, NULL) : strdup(path)};
  if (output->path != NULL && in_place) {
    output->stream =
        standard >= 0 ? fdopen(fcntl(standard, F_DUPFD_CLOEXEC, 0), "wb") : fopen(path, "wbe");
  } else if (output->path != NULL) {
    output->temporary = weft_temporary_file(output->path, &output->stream);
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

static bool is_stored(const weft_output *output) {
  return output->stream == NULL ||
         (fflush(output->stream) == 0 && !ferror(output->stream) &&
          (output->temporary == NULL || fsync(fileno(output->stream)) == 0));
}

static bool put_in_place(weft_output *output) {
  if (output->temporary != NULL && rename(output->temporary, output->path) == 0) {
    weft_temporary_keep(output->temporary);
    output->temporary = NULL;
  }
  return output->temporary == NULL;
}

weft_status weft_output_commit_all(weft_output *outputs, size_t count, weft_error *error) {
  weft_status status = WEFT_OK;
  for (size_t i = 0; i < count && status == WEFT_OK; i++) {
    status = is_stored(&outputs[i]) ? WEFT_OK : system_failure("write", outputs[i].path, error);
  }
  const sigset_t signals = weft_hold_signals();
  for (size_t i = 0; i < count && status == WEFT_OK; i++) {
    status = put_in_place(&outputs[i]) ? WEFT_OK : system_failure("write", outputs[i].path, error);
  }
  weft_release_signals(&signals);
  for (size_t i = 0; i < count; i++) {
    weft_output_discard(&outputs[i]);
  }
  return status;
}

weft_status weft_output_commit(weft_output *output, weft_error *error) {
  return weft_output_commit_all(output, 1, error);
}

void weft_output_discard(weft_output *output) {
  if (output->stream != NULL) {
    fclose(output->stream);
  }
  weft_temporary_remove(output->temporary);
  free(output->path);
  *output = (weft_output){0};
}

weft_status weft_refuse_overwrite(const char *output, const char *input, weft_error *error) {
  struct stat written;
  struct stat read;
  if (stat(output, &written) == 0 && stat(input, &read) == 0 && same_file(&written, &read)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "writing %s would overwrite the input %s", output,
                     input);
  }
  return WEFT_OK;
}
