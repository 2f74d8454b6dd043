// Stored elements of any type and order, as rows of floats. Integers of weights' size are exact.
#include "formats/source/vectorise.h"
#include "formats/source/view.h"
#include "graph/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are read in place");

INLINED float float_of(uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// No step meets a subnormal float, which is slow.
INLINED float widen_half(uint32_t half) {
  const uint32_t exponent = half & 0x7c00;
  const uint32_t bias = exponent == 0x7c00 ? 224 : exponent == 0 ? 113 : 112;
  const float magnitude =
      float_of(((half & 0x7fff) << 13) + (bias << 23)) - float_of(exponent == 0 ? 113 << 23 : 0);
  uint32_t bits = 0;
  memcpy(&bits, &magnitude, sizeof bits);
  return float_of(bits | (half & 0x8000) << 16);
}

#define CONVERT(stored_type, expression)                                       \
  for (size_t i = 0; i < count; i++) {                                         \
    stored_type value;                                                         \
    memcpy(&value, bytes + (first + i * stride) * sizeof value, sizeof value); \
    out[i] = (float)(expression);                                              \
  }                                                                            \
  break

INLINED void convert_bytes(source_type type, const uint8_t *restrict bytes, size_t first,
                           size_t stride, size_t count, float *restrict out) {
  switch (type) {
    case SOURCE_FLOAT32:
      CONVERT(float, value);
    case SOURCE_FLOAT16:
      CONVERT(uint16_t, widen_half(value));
    case SOURCE_BFLOAT16:
      CONVERT(uint16_t, float_of((uint32_t)value << 16));
    case SOURCE_FLOAT64:
      CONVERT(double, value);
    case SOURCE_INT8:
      CONVERT(int8_t, value);
    default:
      CONVERT(uint8_t, value);
  }
}

// A sign bit, if there is one, counts negatively.
INLINED float field(unsigned byte, unsigned shift, unsigned bits, int sign) {
  return (float)((int)((byte >> shift & ((1U << bits) - 1)) ^ (unsigned)sign) - sign);
}

INLINED void convert_fields(const source_array *array, size_t first, size_t stride, size_t count,
                            float *restrict out) {
  const uint8_t *restrict bytes = array->bytes;
  const unsigned bits = array->type == SOURCE_UINT2 ? 2 : 4;
  const int sign = array->type == SOURCE_INT4 ? 8 : 0;
  const size_t pairs = bits == 4 && stride == 1 && first % 2 == 0 ? count / 2 : 0;
  for (size_t i = 0; i < pairs; i++) {
    out[2 * i] = field(bytes[first / 2 + i], 0, 4, sign);
    out[2 * i + 1] = field(bytes[first / 2 + i], 4, 4, sign);
  }
  for (size_t i = 2 * pairs; i < count; i++) {
    const size_t bit = (first + i * stride) * bits;
    out[i] = field(bytes[bit / 8], bit % 8, bits, sign);
  }
}

// Big-endian elements and wide integers.
static void convert_rare(const source_array *array, size_t first, size_t stride, size_t count,
                         float *out) {
  const size_t size = source_type_bits(array->type) / 8;
  for (size_t i = 0; i < count; i++) {
    const uint8_t *stored = array->bytes + (first + i * stride) * size;
    _Alignas(8) uint8_t element[8];
    for (size_t byte = 0; byte < size; byte++) {
      element[byte] = stored[array->swapped ? size - 1 - byte : byte];
    }
    out[i] = (float)weft_element((weft_dtype)array->type, element, 0);
  }
}

VECTORISED static void convert(const source_array *array, size_t first, size_t stride, size_t count,
                               float *out) {
  const source_type type = array->type;
  if (type > SOURCE_BFLOAT16) {
    convert_fields(array, first, stride, count, out);
  } else if (array->swapped || (type >= SOURCE_INT16 && type <= SOURCE_UINT64)) {
    convert_rare(array, first, stride, count, out);
  } else if (stride == 1) {
    convert_bytes(type, array->bytes, first, 1, count, out);
  } else {
    convert_bytes(type, array->bytes, first, stride, count, out);
  }
}

// Axes with those of length 1 dropped and those that continue each other joined, innermost first.
typedef struct {
  int rank;
  size_t dims[SOURCE_RANK], strides[SOURCE_RANK];
} axes;

static axes join_axes(const source_view *view, source_part part, int first, int end) {
  axes joined = {1, {1}, {0}};
  for (int axis = end - 1; axis >= first; axis--) {
    const size_t stride = view->parts[part].strides[axis];
    int top = joined.rank - 1;
    if (view->dims[axis] == 1) {
      continue;
    }
    if (stride != joined.dims[top] * joined.strides[top]) {
      top = joined.dims[top] > 1 ? joined.rank++ : top;
      joined.dims[top] = 1;
      joined.strides[top] = stride;
    }
    joined.dims[top] *= view->dims[axis];
  }
  return joined;
}

static size_t offset_of(const axes *joined, size_t index) {
  size_t offset = 0;
  for (int axis = 0; axis < joined->rank - 1; axis++) {
    offset += index % joined->dims[axis] * joined->strides[axis];
    index /= joined->dims[axis];
  }
  return offset + index * joined->strides[joined->rank - 1];
}

enum { TILE = 8, STRIP = 64, BAND = 64, LINE_BYTES = 64, COLUMNS_AHEAD = 16, BAND_FLOATS = 4096 };
typedef float tile_row __attribute__((vector_size(TILE * sizeof(float))));

// tile[c * step + r] goes to out[r * pitch + c], for 8 by 8 of them.
INLINED void transpose_tile(const float *tile, size_t step, float *out, size_t pitch) {
  tile_row a[TILE], b[TILE];
  for (int i = 0; i < TILE; i++) {
    memcpy(&a[i], tile + i * step, sizeof *a);
  }
  for (int i = 0; i < TILE; i += 2) {
    b[i] = __builtin_shufflevector(a[i], a[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    b[i + 1] = __builtin_shufflevector(a[i], a[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
  for (int i = 0; i < TILE; i += 2) {
    const int j = i / 4 * 4 + i / 2 % 2;
    a[i] = __builtin_shufflevector(b[j], b[j + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    a[i + 1] = __builtin_shufflevector(b[j], b[j + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
  for (int i = 0; i < TILE / 2; i++) {
    b[0] = __builtin_shufflevector(a[i], a[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    b[1] = __builtin_shufflevector(a[i], a[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    memcpy(out + i * pitch, &b[0], sizeof *b);
    memcpy(out + (i + 4) * pitch, &b[1], sizeof *b);
  }
}

INLINED void transpose(const float *tile, size_t step, size_t height, size_t width, float *out,
                       size_t pitch) {
  size_t row = 0;
  for (; width == STRIP && row + TILE <= height; row += TILE) {
    for (size_t column = 0; column < STRIP; column += TILE) {
      transpose_tile(tile + column * step + row, step, out + row * pitch + column, pitch);
    }
  }
  for (; row < height; row++) {
    for (size_t column = 0; column < width; column++) {
      // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): convert() has filled this much
      out[row * pitch + column] = tile[column * step + row];
    }
  }
}

// For a matrix stored column by column: up to BAND rows from `first`. Hardware does not prefetch
// such short runs.
VECTORISED static void gather_transposed(const source_array *array, const axes *across,
                                         size_t first, size_t height, size_t columns, float *out) {
  const size_t bits = source_type_bits(array->type);
  _Alignas(LINE_BYTES) float tile[STRIP * BAND];
  for (size_t left = 0; left < columns; left += STRIP) {
    const size_t width = weft_min_size(STRIP, columns - left);
    for (size_t i = 0; i < width; i++) {
      const size_t ahead = offset_of(across, weft_min_size(left + i + COLUMNS_AHEAD, columns - 1));
      const uint8_t *run = array->bytes + (first + ahead) * bits / 8;
      for (size_t byte = 0; byte < height * bits / 8 + LINE_BYTES; byte += LINE_BYTES) {
        __builtin_prefetch(run + byte, 0, 2);
      }
      convert(array, first + offset_of(across, left + i), 1, height, tile + i * BAND);
    }
    transpose(tile, BAND, height, width, out + left, columns);
  }
}

// For a filter that is stored channel by channel, as in OIHW, from element `start`.
VECTORISED static void gather_taps(const source_array *array, size_t start, size_t taps,
                                   size_t channels, float *out) {
  _Alignas(LINE_BYTES) float tile[STRIP * BAND];
  for (size_t left = 0; left < channels; left += STRIP) {
    const size_t width = weft_min_size(STRIP, channels - left);
    convert(array, start + left * taps, 1, width * taps, tile);
    transpose(tile, taps, taps, width, out + left, channels);
  }
}

static bool has_taps_innermost(const axes *across) {
  return across->rank == 2 && across->strides[1] == 1 && across->strides[0] == across->dims[1] &&
         across->dims[1] <= BAND;
}

static bool is_transposed(const axes *down) { return down->rank == 1 && down->strides[0] == 1; }

void source_gather(const source_matrix *matrix, source_part part, size_t first, size_t count,
                   float *out) {
  const source_array *array = &matrix->view.parts[part];
  const axes down = join_axes(&matrix->view, part, 0, matrix->row_axes);
  const axes across = join_axes(&matrix->view, part, matrix->row_axes, matrix->view.rank);
  const size_t columns = source_columns(matrix);
  for (size_t row = 0; row < count && is_transposed(&down); row += BAND) {
    gather_transposed(array, &across, first + row, weft_min_size(BAND, count - row), columns,
                      out + row * columns);
  }
  for (size_t row = 0; row < count && !is_transposed(&down); row++) {
    const size_t start = offset_of(&down, first + row);
    if (has_taps_innermost(&across)) {
      gather_taps(array, start, across.dims[1], across.dims[0], out + row * columns);
      continue;
    }
    for (size_t column = 0; column < columns; column += across.dims[0]) {
      convert(array, start + offset_of(&across, column), across.strides[0], across.dims[0],
              out + row * columns + column);
    }
  }
}

size_t source_band_rows(const source_matrix *matrix) {
  const size_t rows = source_rows(matrix);
  if (matrix->role == WEFT_ROLE_DEPTHWISE) {
    return rows;
  }
  const axes down = join_axes(&matrix->view, SOURCE_VALUES, 0, matrix->row_axes);
  const size_t fitting = weft_ceil_div(BAND_FLOATS, source_columns(matrix));
  // A band of floats takes no more than the finished tensor.
  const size_t tall = weft_min_size(BAND, rows / sizeof(float) / TILE * TILE);
  return weft_min_size(rows, is_transposed(&down) && tall > fitting ? tall : fitting);
}
