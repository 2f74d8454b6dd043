// A format that weft does not know: region 0 has a bit per delta, set if it is not 0, and region 1
// has the deltas that are not 0.
//
//   cc -shared -fPIC -I cmodel/include examples/bitmask/plugin.c -o bitmask.so
#include "weft/plugin.h"

#include <stdio.h>

enum { OK = 0, TRUNCATED = 4, TRAILING = 5 };

static size_t positions(const weft_plugin_shape *shape) { return shape->rows * shape->columns; }

static size_t mask_bytes(const weft_plugin_shape *shape) { return (positions(shape) + 7) / 8; }

static size_t bound(const weft_plugin_shape *shape) { return mask_bytes(shape) + positions(shape); }

static int encode(const weft_plugin_shape *shape, const int8_t *deltas, uint8_t *out,
                  weft_plugin_stream *stream) {
  uint8_t *values = out + mask_bytes(shape);
  size_t count = 0;
  for (size_t i = 0; i < positions(shape); i++) {
    if (deltas[i] != 0) {
      out[i / 8] |= (uint8_t)(1U << i % 8);
      values[count++] = (uint8_t)deltas[i];
    }
  }
  stream->region_count = 2;
  stream->regions[0] = (weft_plugin_region){out, mask_bytes(shape)};
  stream->regions[1] = (weft_plugin_region){values, count};
  return OK;
}

static int judge(size_t size, size_t needed) {
  return size < needed ? TRUNCATED : size > needed ? TRAILING : OK;
}

static unsigned mask_bit(const weft_plugin_stream *stream, size_t position) {
  return stream->regions[0].bytes[position / 8] >> position % 8 & 1U;
}

static int decode(const weft_plugin_shape *shape, const weft_plugin_stream *stream,
                  int8_t *deltas) {
  const weft_plugin_region *values = &stream->regions[1];
  if (stream->regions[0].size != mask_bytes(shape)) {
    return judge(stream->regions[0].size, mask_bytes(shape));
  }
  size_t count = 0;
  for (size_t i = 0; i < positions(shape); i++) {
    deltas[i] = (int8_t)(mask_bit(stream, i) && count < values->size ? values->bytes[count] : 0);
    count += mask_bit(stream, i);
  }
  return judge(values->size, count);
}

static void explain(const weft_plugin_shape *shape, const weft_plugin_stream *stream,
                    size_t position, char *text, size_t size) {
  (void)shape;
  size_t before = 0;
  for (size_t i = 0; i < position; i++) {
    before += mask_bit(stream, i);
  }
  snprintf(text, size, "mask byte %zu is 0x%02x, and %zu values come before", position / 8,
           stream->regions[0].bytes[position / 8], before);
}

const weft_plugin weft_plugin_entry = {WEFT_PLUGIN_ABI, "bitmask", bound, encode, decode, explain};
