#include "weft/npy.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "formats/npy_header.h"

static const char MAGIC[] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};

// The letter of each type in a header; its size follows it.
static const char KINDS[] = {
    [WEFT_INT8] = 'i',    [WEFT_UINT8] = 'u',   [WEFT_INT16] = 'i',   [WEFT_UINT16] = 'u',
    [WEFT_INT32] = 'i',   [WEFT_UINT32] = 'u',  [WEFT_INT64] = 'i',   [WEFT_UINT64] = 'u',
    [WEFT_FLOAT16] = 'f', [WEFT_FLOAT32] = 'f', [WEFT_FLOAT64] = 'f', [WEFT_BOOL] = 'b',
};

static char host_order(void) { return *(const char *)&(uint16_t){1} == 1 ? '<' : '>'; }

// What is left of a header, which is a Python dictionary.
typedef struct {
  const char *next, *end;
} cursor;

// Skips spaces, and then `text` if it comes next.
static bool take(cursor *at, const char *text) {
  while (at->next < at->end && isspace((unsigned char)*at->next)) {
    at->next++;
  }
  const size_t length = strlen(text);
  const bool found = (size_t)(at->end - at->next) >= length && memcmp(at->next, text, length) == 0;
  at->next += found ? length : 0;
  return found;
}

static bool take_string(cursor *at, char *text, size_t capacity) {
  if (!take(at, "'") && !take(at, "\"")) {
    return false;
  }
  const char *close = memchr(at->next, at->next[-1], at->end - at->next);
  if (close == NULL || (size_t)(close - at->next) >= capacity) {
    return false;
  }
  snprintf(text, capacity, "%.*s", (int)(close - at->next), at->next);
  at->next = close + 1;
  return true;
}

static weft_status damaged(weft_error *error) {
  return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the .npy header is damaged");
}

static weft_status parse_type(cursor *at, weft_npy_header *parsed, weft_error *error) {
  if (take(at, "[")) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "a structured array: save one field of it");
  }
  char text[16];
  if (!take_string(at, text, sizeof text)) {
    return damaged(error);
  }
  const char *kind = text + (strspn(text, "<>|=") > 0);
  parsed->swapped = (text[0] == '<' || text[0] == '>') && text[0] != host_order();
  for (weft_dtype type = 0; type < sizeof KINDS; type++) {
    const char name[] = {KINDS[type], (char)('0' + weft_dtype_size(type)), 0};
    if (strcmp(kind, name) == 0) {
      parsed->array.type = type;
      return WEFT_OK;
    }
  }
  if (kind[0] == 'O') {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                     "an array of pickled Python objects: save it with a numeric dtype");
  }
  return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "dtype '%s' is not an integer, float or bool",
                   text);
}

static weft_status parse_dimension(cursor *at, int32_t *dimension, weft_error *error) {
  const char *start = at->next;
  int64_t value = 0;
  for (; at->next < at->end && isdigit((unsigned char)*at->next); at->next++) {
    value = value * 10 + (*at->next - '0');
    if (value > INT32_MAX) {
      return WEFT_FAIL(error, WEFT_ERR_LIMIT, "a dimension is past the limit of %d", INT32_MAX);
    }
  }
  *dimension = (int32_t)value;
  return at->next > start ? WEFT_OK : damaged(error);
}

static weft_status parse_shape(cursor *at, weft_shape *shape, weft_error *error) {
  if (!take(at, "(")) {
    return damaged(error);
  }
  for (shape->rank = 0; !take(at, ")"); shape->rank++) {
    if (shape->rank == WEFT_MAX_RANK) {
      return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the array is past the limit of %d axes",
                       WEFT_MAX_RANK);
    }
    WEFT_TRY(parse_dimension(at, &shape->dims[shape->rank], error));
    take(at, "L");  // Python 2
    take(at, ",");
  }
  return WEFT_OK;
}

static weft_status parse_header(cursor at, weft_npy_header *parsed, weft_error *error) {
  bool has_type = false, has_shape = false, has_order = false;
  if (!take(&at, "{")) {
    return damaged(error);
  }
  while (!take(&at, "}")) {
    char key[16];
    if (!take_string(&at, key, sizeof key) || !take(&at, ":")) {
      return damaged(error);
    }
    if (strcmp(key, "descr") == 0) {
      has_type = true;
      WEFT_TRY(parse_type(&at, parsed, error));
    } else if (strcmp(key, "shape") == 0) {
      has_shape = true;
      WEFT_TRY(parse_shape(&at, &parsed->array.shape, error));
    } else if (strcmp(key, "fortran_order") == 0) {
      parsed->fortran = take(&at, "True");
      has_order = parsed->fortran || take(&at, "False");
    } else {
      return damaged(error);
    }
    take(&at, ",");
  }
  return has_type && has_shape && has_order ? WEFT_OK : damaged(error);
}

static weft_status find_header(const uint8_t *bytes, size_t size, cursor *at, weft_error *error) {
  if (size == 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the file is empty");
  }
  if (size >= 2 && memcmp(bytes, "PK", 2) == 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "a zip archive such as .npz, not a .npy file: save one array with numpy.save");
  }
  if (memcmp(bytes, MAGIC, size < sizeof MAGIC ? size : sizeof MAGIC) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "not a NumPy .npy file");
  }
  const int version = size > 6 ? bytes[6] : 1;
  if (version < 1 || version > 3) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "unknown .npy version %d", version);
  }
  const size_t start = version == 1 ? 10 : 12;
  size_t length = 0;
  for (size_t i = 8; i < start && i < size; i++) {
    length |= (size_t)bytes[i] << 8 * (i - 8);
  }
  if (size < start || length > size - start) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the .npy file is truncated within its header");
  }
  *at = (cursor){(const char *)bytes + start, (const char *)bytes + start + length};
  return WEFT_OK;
}

// Where row-major element `index` lies in column-major order.
static size_t fortran_place(const weft_shape *shape, size_t index) {
  size_t place = 0;
  for (int32_t axis = shape->rank - 1; axis >= 0; axis--) {
    place = place * shape->dims[axis] + index % shape->dims[axis];
    index /= shape->dims[axis];
  }
  return place;
}

static void copy_elements(const weft_npy_header *parsed, const char *from, char *to) {
  const size_t count = weft_shape_elements(&parsed->array.shape);
  const size_t size = weft_dtype_size(parsed->array.type);
  if (!parsed->fortran && !parsed->swapped) {
    memcpy(to, from, count * size);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    const size_t place = parsed->fortran ? fortran_place(&parsed->array.shape, i) : i;
    for (size_t byte = 0; byte < size; byte++) {
      *to++ = from[place * size + (parsed->swapped ? size - 1 - byte : byte)];
    }
  }
}

weft_status weft_npy_read_header(const void *bytes, size_t size, uint64_t file_size,
                                 weft_npy_header *parsed, weft_error *error) {
  cursor at;
  *parsed = (weft_npy_header){0};
  WEFT_TRY(find_header(bytes, size, &at, error));
  WEFT_TRY(parse_header(at, parsed, error));
  parsed->size = (size_t)(at.end - (const char *)bytes);
  const size_t available = file_size - parsed->size;
  const weft_array *array = &parsed->array;
  if (weft_shape_elements(&array->shape) > available / weft_dtype_size(array->type)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "the .npy file is truncated: %zu bytes of data cannot hold %s %s", available,
                     weft_shape_format(&array->shape).text, weft_dtype_name(array->type));
  }
  return WEFT_OK;
}

weft_status weft_npy_read(const void *bytes, size_t size, weft_array *array, weft_error *error) {
  *array = (weft_array){0};
  weft_npy_header parsed;
  WEFT_TRY(weft_npy_read_header(bytes, size, size, &parsed, error));
  const size_t count = weft_shape_elements(&parsed.array.shape);
  parsed.array.data = malloc(count * weft_dtype_size(parsed.array.type) + 1);
  if (parsed.array.data == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  copy_elements(&parsed, (const char *)bytes + parsed.size, parsed.array.data);
  *array = parsed.array;
  return WEFT_OK;
}

void weft_array_free(weft_array *array) {
  free(array->data);
  *array = (weft_array){0};
}

weft_status weft_npy_write(FILE *file, const weft_array *array, weft_error *error) {
  const size_t size = weft_dtype_size(array->type);
  const weft_shape *shape = &array->shape;
  char text[256];
  int length = sprintf(text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                       size == 1 ? '|' : host_order(), KINDS[array->type], size);
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    length += sprintf(text + length, "%s%d", axis > 0 ? ", " : "", shape->dims[axis]);
  }
  length += sprintf(text + length, "%s), }", shape->rank == 1 ? "," : "");
  // Spaces and a newline align the data to 64 bytes.
  const int padded = (10 + length + 64) / 64 * 64 - 10;
  const size_t count = weft_shape_elements(shape);
  if (fprintf(file, "%.6s%c%c%c%c%-*s\n", MAGIC, 1, 0, padded, 0, padded - 1, text) < 0 ||
      (count > 0 && fwrite(array->data, size, count, file) != count)) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "cannot write the array: %s", strerror(errno));
  }
  return WEFT_OK;
}
