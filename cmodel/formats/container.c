#include "weft/container.h"

#include <errno.h>
#include <zlib.h>

#include "graph/memory.h"

// As in PNG, the first byte and the line ends show a file that was copied as text.
static const uint8_t MAGIC[8] = {0x89, 'W', 'E', 'F', 'T', '\r', '\n', 0x1a};
enum { HEADER_BYTES = 40, CHECKSUM_BYTES = 4 };
enum {
  FLAG_DEPTHWISE = 1,
  FLAG_SCALE_PER_FILTER = 2,
  FLAG_ZERO_POINT_PER_FILTER = 4,
  FLAG_BITS = 8,
  FLAG_BLOCKS = 16,
  FLAG_BLOCK_ZERO_POINTS = 32,
  FLAG_SHORT_BLOCK_SCALES = 64,
  ALL_FLAGS = 127
};

bool weft_is_container(const void *bytes, size_t size) {
  return size >= 5 && memcmp(bytes, MAGIC, 5) == 0;
}

// Only counts if `file` is NULL.
typedef struct {
  FILE *file;
  uint64_t size;
  uLong checksum;
} writer;

static void put_bytes(writer *out, const void *bytes, size_t count) {
  out->size += count;
  if (out->file != NULL && count > 0) {
    out->checksum = crc32_z(out->checksum, bytes, count);
    fwrite(bytes, 1, count, out->file);
  }
}

static void put_number(writer *out, uint64_t value, size_t count) {
  uint8_t bytes[8];
  for (size_t i = 0; i < count; i++) {
    bytes[i] = (uint8_t)(value >> (8 * i));
  }
  put_bytes(out, bytes, count);
}

static uint32_t bits_of(float scale) {
  uint32_t bits = 0;
  memcpy(&bits, &scale, sizeof bits);
  return bits;
}

static unsigned block_flags(const weft_weights *weights) {
  uint32_t digits = 0;
  for (size_t i = 0; i < weights->rows * weft_row_blocks(weights); i++) {
    digits |= bits_of(weights->block_scales[i]);
  }
  return weights->block == 0
             ? 0
             : FLAG_BLOCKS + (weights->block_zero_points != NULL) * FLAG_BLOCK_ZERO_POINTS +
                   ((digits & 0xffff) == 0) * FLAG_SHORT_BLOCK_SCALES;
}

static void put_blocks(writer *out, const weft_weights *weights, unsigned flags) {
  const size_t count = weights->rows * weft_row_blocks(weights);
  const size_t size = flags & FLAG_SHORT_BLOCK_SCALES ? 2 : 4;
  put_number(out, weights->block, 4);
  uint8_t chunk[4096];
  for (size_t i = 0, filled = 0; i < count; i++) {
    for (size_t byte = 4 - size; byte < 4; byte++) {
      chunk[filled++] = (uint8_t)(bits_of(weights->block_scales[i]) >> (8 * byte));
    }
    if (filled == sizeof chunk || i + 1 == count) {
      put_bytes(out, chunk, filled);
      filled = 0;
    }
  }
  put_bytes(out, weights->block_zero_points, flags & FLAG_BLOCK_ZERO_POINTS ? count : 0);
}

static void put_record(writer *out, const weft_weights *weights, const weft_descriptor *stream) {
  const size_t filters = weft_weights_filters(weights);
  const bool scales_vary = weft_words_vary(weights->scales, filters);
  const bool zero_points_vary = weft_words_vary(weights->zero_points, filters);
  put_number(out, strlen(weights->name), 4);
  put_bytes(out, weights->name, strlen(weights->name));
  put_number(out, weights->type, 1);
  const unsigned flags = weights->depthwise * FLAG_DEPTHWISE + scales_vary * FLAG_SCALE_PER_FILTER +
                         zero_points_vary * FLAG_ZERO_POINT_PER_FILTER +
                         (weights->bits != 8) * FLAG_BITS + block_flags(weights);
  put_number(out, flags, 1);
  put_number(out, weights->shape.rank, 1);
  for (int32_t i = 0; i < weights->shape.rank; i++) {
    put_number(out, weights->shape.dims[i], 4);
  }
  for (size_t f = 0; f < (scales_vary ? filters : 1); f++) {
    put_number(out, bits_of(weights->scales[f]), 4);
  }
  for (size_t f = 0; f < (zero_points_vary ? filters : 1); f++) {
    put_number(out, weights->zero_points[f], 1);
  }
  if (flags & FLAG_BITS) {
    put_number(out, weights->bits, 1);
  }
  if (flags & FLAG_BLOCKS) {
    put_blocks(out, weights, flags);
  }
  uint32_t words[WEFT_MAX_DESCRIPTOR_WORDS];
  weft_descriptor_pack(stream, words);
  put_number(out, weft_descriptor_words(stream), 1);
  for (size_t i = 0; i < weft_descriptor_words(stream); i++) {
    put_number(out, words[i], 4);
  }
}

static void put_records(writer *out, const weft_graph *graph, const weft_image *image) {
  for (size_t i = 0; i < graph->weights_count; i++) {
    put_record(out, &graph->weights[i], &image->streams[i]);
  }
}

static uint64_t record_bytes(const weft_graph *graph, const weft_image *image) {
  writer counter = {0};
  put_records(&counter, graph, image);
  return counter.size;
}

uint64_t weft_container_bytes(const weft_graph *graph, const weft_image *image) {
  return HEADER_BYTES + record_bytes(graph, image) + image->size + CHECKSUM_BYTES;
}

weft_status weft_container_write(FILE *file, const weft_graph *graph, const weft_image *image,
                                 weft_error *error) {
  writer out = {.file = file};
  put_bytes(&out, MAGIC, sizeof MAGIC);
  put_number(&out, WEFT_CONTAINER_VERSION, 4);
  put_number(&out, graph->weights_count, 4);
  put_number(&out, image->layout.subset_size, 4);
  put_number(&out, image->layout.interleave, 4);
  put_number(&out, record_bytes(graph, image), 8);
  put_number(&out, image->size, 8);
  put_records(&out, graph, image);
  put_bytes(&out, image->bytes, image->size);
  put_number(&out, out.checksum, CHECKSUM_BYTES);
  return ferror(file)
             ? WEFT_FAIL(error, WEFT_ERR_IO, "cannot write the .weft file: %s", strerror(errno))
             : WEFT_OK;
}

// Past the end it gives NULL or 0, and remembers.
typedef struct {
  const uint8_t *next;
  size_t left;
  bool overrun;
} reader;

static const uint8_t *take_bytes(reader *in, size_t count) {
  if (count > in->left) {
    in->overrun = true;
    return NULL;
  }
  in->next += count;
  in->left -= count;
  return in->next - count;
}

static uint64_t take_number(reader *in, size_t count) {
  const uint8_t *bytes = take_bytes(in, count);
  uint64_t value = 0;
  for (size_t i = 0; bytes != NULL && i < count; i++) {
    value |= (uint64_t)bytes[i] << (8 * i);
  }
  return value;
}

// One tensor's entry, checked but with nothing allocated yet.
typedef struct {
  const char *name;
  size_t name_length;
  weft_dtype type;
  unsigned flags;
  weft_shape shape;
  size_t filters;
  const uint8_t *scales, *zero_points;
  uint32_t bits;
  size_t block, block_count;
  const uint8_t *block_scales, *block_zero_points;
  weft_descriptor stream;
} record;

static size_t block_scale_size(const record *entry) {
  return entry->flags & FLAG_SHORT_BLOCK_SCALES ? 2 : 4;
}

static bool take_blocks(reader *in, record *entry) {
  if (!(entry->flags & FLAG_BLOCKS)) {
    return entry->flags < FLAG_BLOCKS;
  }
  entry->block = take_number(in, 4);
  const size_t count = weft_shape_elements(&entry->shape);
  if (entry->block == 0 || count == 0 || entry->type != WEFT_INT8 ||
      entry->flags & FLAG_DEPTHWISE) {
    return false;
  }
  entry->block_count = entry->filters * weft_ceil_div(count / entry->filters, entry->block);
  entry->block_scales = take_bytes(in, entry->block_count * block_scale_size(entry));
  entry->block_zero_points =
      entry->flags & FLAG_BLOCK_ZERO_POINTS ? take_bytes(in, entry->block_count) : NULL;
  return true;
}

static bool take_record(reader *in, record *entry) {
  *entry = (record){.name_length = take_number(in, 4)};
  entry->name = (const char *)take_bytes(in, entry->name_length);
  entry->type = (weft_dtype)take_number(in, 1);
  entry->flags = (unsigned)take_number(in, 1);
  entry->shape.rank = (int32_t)take_number(in, 1);
  const int32_t rank = entry->shape.rank;
  if (entry->type > WEFT_UINT8 || entry->flags > ALL_FLAGS || rank > WEFT_MAX_RANK) {
    return false;
  }
  for (int32_t i = 0; i < rank; i++) {
    entry->shape.dims[i] = (int32_t)take_number(in, 4);
  }
  entry->filters = weft_shape_filters(&entry->shape, entry->flags & FLAG_DEPTHWISE);
  if (weft_shape_elements(&entry->shape) > WEFT_MAX_POSITIONS) {
    return false;
  }
  entry->scales = take_bytes(in, 4 * (entry->flags & FLAG_SCALE_PER_FILTER ? entry->filters : 1));
  entry->zero_points =
      take_bytes(in, entry->flags & FLAG_ZERO_POINT_PER_FILTER ? entry->filters : 1);
  entry->bits = entry->flags & FLAG_BITS ? (uint32_t)take_number(in, 1) : 8;
  if (entry->bits < 2 || entry->bits > 8 || !take_blocks(in, entry)) {
    return false;
  }
  uint32_t words[UINT8_MAX];
  const size_t count = take_number(in, 1);
  for (size_t i = 0; i < count; i++) {
    words[i] = (uint32_t)take_number(in, 4);
  }
  return !in->overrun && count > 0 && weft_descriptor_unpack(words, count, &entry->stream) == count;
}

// A few bytes could otherwise have gigabytes allocated, before the decoder finds them wanting.
static bool has_stream_for_shape(const record *entry) {
  return weft_descriptor_legal(&entry->stream) &&
         weft_descriptor_positions(&entry->stream) >= weft_shape_elements(&entry->shape);
}

static weft_status check_records(reader records, size_t count, weft_error *error) {
  uint64_t total = 0;
  size_t first_unfit = count;
  for (size_t i = 0; i < count; i++) {
    record entry;
    if (!take_record(&records, &entry)) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the record of tensor %zu is malformed", i);
    }
    // A filter's scale and zero point take 8 bytes once restored.
    total += weft_shape_elements(&entry.shape) + 8 * entry.filters;
    first_unfit = first_unfit < i || has_stream_for_shape(&entry) ? first_unfit : i;
  }
  if (records.left != 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%zu bytes follow the last record", records.left);
  }
  if (total > WEFT_MAX_UNPACKED_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the tensors take %zu GiB, past the limit of %d GiB",
                     (size_t)(total >> 30), (int)(WEFT_MAX_UNPACKED_BYTES >> 30));
  }
  if (first_unfit < count) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "no stream of the right length for tensor %zu",
                     first_unfit);
  }
  return WEFT_OK;
}

// A short scale is the upper half of a float.
static float scale_at(const uint8_t *scales, size_t index, size_t size) {
  reader in = {scales + index * size, size, false};
  const uint32_t bits = (uint32_t)take_number(&in, size) << (32 - 8 * size);
  float scale = 0;
  memcpy(&scale, &bits, sizeof scale);
  return scale;
}

static weft_status restore_blocks(const record *entry, weft_weights *weights, weft_error *error) {
  WEFT_TRY(weft_weights_add_blocks(weights, entry->block, entry->block_zero_points != NULL, error));
  for (size_t i = 0; i < entry->block_count; i++) {
    weights->block_scales[i] = scale_at(entry->block_scales, i, block_scale_size(entry));
  }
  if (entry->block_zero_points != NULL) {
    memcpy(weights->block_zero_points, entry->block_zero_points, entry->block_count);
  }
  return WEFT_OK;
}

static weft_status restore_record(record *entry, weft_image image, weft_decoder decode,
                                  weft_graph *graph, weft_error *error) {
  char *name = strndup(entry->name, entry->name_length);
  if (name == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_weights added;
  const weft_status status = weft_weights_init(&added, name, entry->type, &entry->shape,
                                               entry->flags & FLAG_DEPTHWISE, error);
  free(name);
  WEFT_TRY(status);
  WEFT_TRY(weft_graph_add_weights(graph, &added, error));
  weft_weights *weights = &graph->weights[graph->weights_count - 1];
  for (size_t f = 0; f < entry->filters; f++) {
    weights->scales[f] = scale_at(entry->scales, entry->flags & FLAG_SCALE_PER_FILTER ? f : 0, 4);
    weights->zero_points[f] = (int32_t)weft_element(
        entry->type, entry->zero_points, entry->flags & FLAG_ZERO_POINT_PER_FILTER ? f : 0);
  }
  weights->bits = entry->bits;
  WEFT_TRY(entry->block > 0 ? restore_blocks(entry, weights, error) : WEFT_OK);
  image.streams = &entry->stream;
  image.stream_count = 1;
  return weft_image_restore(&image, 0, weights, decode, weights->values, error);
}

// Checks all but the records, and finds them and the image.
static weft_status open_container(const uint8_t *bytes, size_t size, size_t *count, reader *records,
                                  weft_image *image, weft_error *error) {
  if (!weft_is_container(bytes, size)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "not a .weft file");
  }
  if (size < HEADER_BYTES + CHECKSUM_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "truncated: the .weft header is cut short");
  }
  if (memcmp(bytes, MAGIC, sizeof MAGIC) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "damaged: its line ends were converted, as if it were text");
  }
  reader in = {bytes + sizeof MAGIC, size - sizeof MAGIC, false};
  const uint32_t version = (uint32_t)take_number(&in, 4);
  if (version != WEFT_CONTAINER_VERSION) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                     ".weft version %u is unknown; this weft reads version %d", version,
                     WEFT_CONTAINER_VERSION);
  }
  *count = take_number(&in, 4);
  image->layout.subset_size = (uint32_t)take_number(&in, 4);
  image->layout.interleave = (uint32_t)take_number(&in, 4);
  *records = (reader){.left = take_number(&in, 8)};
  image->size = take_number(&in, 8);
  records->next = take_bytes(&in, records->left);
  image->bytes = (uint8_t *)take_bytes(&in, image->size);
  const uint64_t checksum = take_number(&in, CHECKSUM_BYTES);
  if (in.overrun) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "truncated: it has %zu bytes, fewer than its header says", size);
  }
  if (in.left > 0 || checksum != crc32_z(0, bytes, size - CHECKSUM_BYTES)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "damaged: its checksum does not match");
  }
  const weft_codec codec = {WEFT_ALL_SCHEMES, image->layout.subset_size, 3};
  return weft_codec_check(&codec, error);
}

weft_status weft_container_read(const void *bytes, size_t size, weft_decoder decode,
                                weft_graph *graph, weft_error *error) {
  size_t count = 0;
  reader records = {0};
  weft_image image = {0};
  WEFT_TRY(open_container(bytes, size, &count, &records, &image, error));
  WEFT_TRY(check_records(records, count, error));
  weft_status status = WEFT_OK;
  record entry;
  for (size_t i = 0; i < count && status == WEFT_OK && take_record(&records, &entry); i++) {
    status = restore_record(&entry, image, decode, graph, error);
  }
  if (status != WEFT_OK) {
    weft_graph_free(graph);
  }
  return status;
}
