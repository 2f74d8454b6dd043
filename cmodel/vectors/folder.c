#include "vectors/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "formats/temporary.h"
#include "vectors/forms.h"
#include "vectors/manifest.h"

static weft_status cannot_write(const char *path, weft_error *error) {
  return WEFT_FAIL(error, WEFT_ERR_IO, "cannot write %s: %s", path, strerror(errno));
}

static const char *next_name(DIR *listing) {
  for (const struct dirent *entry = NULL; (entry = readdir(listing)) != NULL;) {
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
      return entry->d_name;
    }
  }
  return NULL;
}

// The names of the files that the set in `path` wrote, as keys; none if there is no set.
static json_t *files_of_set(const char *path) {
  json_t *names = json_object();
  weft_manifest manifest;
  if (weft_manifest_open(path, &manifest, NULL) != WEFT_OK) {
    return names;
  }
  json_object_set(names, WEFT_MANIFEST_NAME, json_true());
  json_object_set(names, WEFT_INDEX_NAME, json_true());
  json_object_set(names, WEFT_SIZES_NAME, json_true());
  weft_stored_case stored;
  for (size_t i = 0; weft_manifest_read_case(&manifest, i, &stored, NULL) == WEFT_OK; i++) {
    for (int stage = 0; stage < WEFT_STAGE_COUNT; stage++) {
      uint32_t forms = stored.stages[stage].present ? manifest.forms : 0;
      for (; forms != 0; forms &= forms - 1) {
        json_object_set(names, weft_vector_file(stored.name, stage, __builtin_ctz(forms)).text,
                        json_true());
      }
    }
  }
  weft_manifest_close(&manifest);
  return names;
}

static weft_status check_replaceable(const char *path, weft_error *error) {
  DIR *listing = opendir(path);
  if (listing == NULL) {
    return errno == ENOENT ? WEFT_OK : cannot_write(path, error);
  }
  json_t *own = files_of_set(path);
  const char *name = NULL;
  do {
    name = next_name(listing);
  } while (name != NULL && json_object_get(own, name) != NULL);
  const weft_status status =
      name == NULL
          ? WEFT_OK
          : WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                      "%s holds other files, such as '%s', and is not overwritten; name a new "
                      "or empty directory",
                      path, name);
  json_decref(own);
  closedir(listing);
  return status;
}

static bool is_current_directory(const char *path) {
  struct stat named;
  struct stat current;
  return stat(path, &named) == 0 && stat(".", &current) == 0 && named.st_dev == current.st_dev &&
         named.st_ino == current.st_ino;
}

weft_status weft_folder_open(const char *path, weft_folder *folder, weft_error *error) {
  *folder = (weft_folder){0};
  WEFT_TRY(check_replaceable(path, error));
  if (is_current_directory(path)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "%s is the current directory, which cannot be replaced; name a new one in it",
                     path);
  }
  // Replacing a symbolic link's target keeps the link.
  folder->path = access(path, F_OK) == 0 ? realpath(path, NULL) : strdup(path);
  if (folder->path == NULL) {
    return cannot_write(path, error);
  }
  for (size_t n = strlen(folder->path); n > 1 && folder->path[n - 1] == '/'; n--) {
    folder->path[n - 1] = '\0';
  }
  folder->temporary = weft_temporary_folder(folder->path, 0777);
  return folder->temporary != NULL ? WEFT_OK : cannot_write(path, error);
}

weft_status weft_folder_create_file(weft_folder *folder, const char *name, FILE **file,
                                    weft_error *error) {
  char path[PATH_MAX];
  errno = ENAMETOOLONG;
  const bool fits = snprintf(path, sizeof path, "%s/%s", folder->temporary, name) < PATH_MAX;
  *file = fits ? fopen(path, "wbxe") : NULL;
  return *file != NULL ? WEFT_OK : cannot_write(folder->path, error);
}

weft_status weft_folder_finish_file(weft_folder *folder, FILE **file, weft_error *error) {
  folder->files++;
  folder->bytes += (uint64_t)ftello(*file);
  const bool failed = ferror(*file) != 0;
  const bool closed = fclose(*file) == 0;
  *file = NULL;
  return closed && !failed ? WEFT_OK : cannot_write(folder->path, error);
}

// In one step. C libraries before glibc 2.28 have no function for it.
static bool exchange(const char *a, const char *b) {
#ifdef SYS_renameat2
  enum { EXCHANGE = 2 };
  return syscall(SYS_renameat2, AT_FDCWD, a, AT_FDCWD, b, EXCHANGE) == 0;
#else
  (void)a;
  (void)b;
  return false;
#endif
}

// For file systems that cannot exchange folders, such as NFS.
static weft_status replace_in_two_steps(const weft_folder *folder, weft_error *error) {
  char *old = weft_temporary_folder(folder->path, 0777);
  const sigset_t signals = weft_hold_signals();
  weft_status status = WEFT_OK;
  if (old == NULL || rename(folder->path, old) != 0) {
    status = cannot_write(folder->path, error);
  } else if (rename(folder->temporary, folder->path) != 0) {
    status = cannot_write(folder->path, error);
    rename(old, folder->path);
    weft_temporary_keep(old);
    old = NULL;
  }
  weft_release_signals(&signals);
  weft_temporary_remove(old);
  return status;
}

weft_status weft_folder_commit(weft_folder *folder, weft_error *error) {
  if (rename(folder->temporary, folder->path) == 0) {
    return WEFT_OK;
  }
  if (errno != ENOTEMPTY && errno != EEXIST) {
    return cannot_write(folder->path, error);
  }
  // Files may have arrived while the set was being made.
  WEFT_TRY(check_replaceable(folder->path, error));
  return exchange(folder->temporary, folder->path) ? WEFT_OK : replace_in_two_steps(folder, error);
}

void weft_folder_close(weft_folder *folder) {
  weft_temporary_remove(folder->temporary);
  free(folder->path);
  *folder = (weft_folder){0};
}
