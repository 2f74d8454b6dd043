// NumPy's .npy files, and .npz archives of them.
#include <pthread.h>
#include <zip.h>

#include "formats/npy_header.h"
#include "formats/source/named.h"
#include "graph/memory.h"

enum { MAX_HEADER_BYTES = 4096, MAX_DEFLATE_RATIO = 1032 };

static source_view view_of(const weft_npy_header *header, source_array array) {
  array.type = (source_type)header->array.type;
  array.swapped = header->swapped && source_type_bits(array.type) > 8;
  array.fortran = header->fortran;
  source_view view = source_view_of(array, &header->array.shape);
  for (int axis = 0; header->fortran && axis < view.rank; axis++) {
    view.parts[SOURCE_VALUES].strides[axis] = source_product(view.dims, 0, axis);
  }
  return view;
}

weft_status source_list_npy(weft_source *source, weft_file file, weft_error *error) {
  weft_npy_header header;
  WEFT_TRY(weft_npy_read_header(file.bytes, file.size, file.size, &header, error));
  source_view view =
      view_of(&header, (source_array){.bytes = file.bytes + header.size, .mapped = true});
  view.zero = SOURCE_ZERO_IS_COMMONEST;
  source_matrix matrix;
  weft_shape shape;
  const char *reason = source_arrange(view, SOURCE_OHWI, 1, &matrix, &shape);
  if (reason != NULL) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "the array, %s of %s, is %s",
                     weft_shape_format(&header.array.shape).text,
                     weft_dtype_name(header.array.type), reason);
  }
  return source_add(source, "", &view, SOURCE_OHWI, 1, error);
}

// A zip_t serves one thread at a time, so each borrows one.
enum { MAX_IDLE = 256 };
struct source_archive {
  const char *path;
  pthread_mutex_t lock;
  zip_t *idle[MAX_IDLE];
  size_t idle_count;
};

static void release_archive(void *pointer) {
  source_archive *archive = pointer;
  while (archive->idle_count > 0) {
    zip_discard(archive->idle[--archive->idle_count]);
  }
  pthread_mutex_destroy(&archive->lock);
  free(archive);
}

static weft_status zip_failure(zip_error_t *cause, weft_error *error) {
  return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the archive is truncated or damaged: %s",
                   zip_error_strerror(cause));
}

static weft_status borrow(source_archive *archive, zip_t **zip, weft_error *error) {
  pthread_mutex_lock(&archive->lock);
  *zip = archive->idle_count > 0 ? archive->idle[--archive->idle_count] : NULL;
  pthread_mutex_unlock(&archive->lock);
  int code = 0;
  *zip = *zip != NULL ? *zip : zip_open(archive->path, ZIP_RDONLY, &code);
  if (*zip != NULL) {
    return WEFT_OK;
  }
  zip_error_t cause;
  zip_error_init_with_code(&cause, code);
  const weft_status status = zip_failure(&cause, error);
  zip_error_fini(&cause);
  return status;
}

static void give_back(source_archive *archive, zip_t *zip) {
  pthread_mutex_lock(&archive->lock);
  if (archive->idle_count < MAX_IDLE) {
    archive->idle[archive->idle_count++] = zip;
  } else {
    zip_discard(zip);
  }
  pthread_mutex_unlock(&archive->lock);
}

// Reads an entry's first `size` bytes. Reading past its end is what checks its CRC.
static weft_status read_member(zip_t *zip, uint64_t index, void *bytes, uint64_t size,
                               weft_error *error) {
  zip_file_t *file = zip_fopen_index(zip, index, 0);
  if (file == NULL) {
    return zip_failure(zip_get_error(zip), error);
  }
  char next = 0;
  const bool read =
      zip_fread(file, bytes, size) == (zip_int64_t)size && zip_fread(file, &next, 1) >= 0;
  const weft_status status = read ? WEFT_OK : zip_failure(zip_file_get_error(file), error);
  zip_fclose(file);
  return status;
}

static weft_status inflate_member(zip_t *zip, source_array *array, void **buffer,
                                  weft_error *error) {
  zip_stat_t info;
  if (zip_stat_index(zip, array->member, 0, &info) != 0 || info.crc != array->checksum ||
      info.size < source_array_bytes(array)) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "the archive has changed since it was opened");
  }
  *buffer = malloc(info.size);
  if (*buffer == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  array->bytes = (const uint8_t *)*buffer + info.size - source_array_bytes(array);
  return read_member(zip, array->member, *buffer, info.size, error);
}

weft_status source_inflate(source_archive *archive, source_array *array, void **buffer,
                           weft_error *error) {
  zip_t *zip = NULL;
  WEFT_TRY(borrow(archive, &zip, error));
  const weft_status status = inflate_member(zip, array, buffer, error);
  give_back(archive, zip);
  return status;
}

static weft_status view_member(zip_t *zip, const zip_stat_t *info, size_t archive_size,
                               source_view *view, weft_error *error) {
  if (info->size / MAX_DEFLATE_RATIO > archive_size) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "it claims more bytes than the archive can hold");
  }
  uint8_t start[MAX_HEADER_BYTES];
  const size_t size = weft_min_size(sizeof start, info->size);
  weft_npy_header header;
  WEFT_TRY(read_member(zip, info->index, start, size, error));
  WEFT_TRY(weft_npy_read_header(start, size, info->size, &header, error));
  *view = view_of(&header, (source_array){.member = info->index, .checksum = info->crc});
  if (header.size + source_array_bytes(&view->parts[SOURCE_VALUES]) != info->size) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "it is longer than its header says");
  }
  return WEFT_OK;
}

static weft_status list_member(weft_source *source, zip_t *zip, uint64_t index, size_t archive_size,
                               source_names *names, weft_error *error) {
  zip_stat_t info;
  if (zip_stat_index(zip, index, 0, &info) != 0) {
    return zip_failure(zip_get_error(zip), error);
  }
  const char *dot = strrchr(info.name, '.');
  if (dot == NULL || strcasecmp(dot, ".npy") != 0 || strncmp(info.name, "__MACOSX/", 9) == 0) {
    const char *name = source_text(source, "%s", info.name);
    return source_leave_out(source, (weft_left_out){name, "not an array", 0, info.size, true},
                            error);
  }
  source_named item = {.name = source_text(source, "%.*s", (int)(dot - info.name), info.name)};
  weft_error cause;
  const weft_status status = view_member(zip, &info, archive_size, &item.view, &cause);
  if (status == WEFT_ERR_UNSUPPORTED || status == WEFT_ERR_LIMIT || item.name == NULL) {
    const char *reason = item.name != NULL ? source_text(source, "%s", cause.message) : NULL;
    return source_leave_out(source, (weft_left_out){item.name, reason, 0, info.size, false}, error);
  }
  if (status != WEFT_OK) {
    return WEFT_FAIL(error, status, "array '%s': %s", item.name, cause.message);
  }
  WEFT_TRY(source_grow(&names->items, names->count, sizeof item, error));
  names->items[names->count++] = item;
  return WEFT_OK;
}

weft_status source_list_npz(weft_source *source, weft_file file, weft_error *error) {
  const source_archive empty = {.path = source->path, .lock = PTHREAD_MUTEX_INITIALIZER};
  source_archive *archive = weft_duplicate(&empty, sizeof empty);
  WEFT_TRY(source_keep(source, archive, release_archive, error));
  source->state->archive = archive;
  zip_t *zip = NULL;
  WEFT_TRY(borrow(archive, &zip, error));
  source_names names = {0};
  weft_status status = WEFT_OK;
  for (zip_int64_t i = 0; i < zip_get_num_entries(zip, 0) && status == WEFT_OK; i++) {
    status = list_member(source, zip, (uint64_t)i, file.size, &names, error);
  }
  const char *comment = zip_get_archive_comment(zip, NULL, 0);
  const bool ours = comment != NULL && strcmp(comment, SOURCE_STREAM_ORDER_COMMENT) == 0;
  give_back(archive, zip);
  if (status == WEFT_OK) {
    status = source_add_named(source, names, ours ? SOURCE_ALL_AS_STORED : SOURCE_AS_STORED, error);
  }
  free(names.items);
  return status;
}
