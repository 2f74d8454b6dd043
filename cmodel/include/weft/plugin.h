// What a plug-in for a weight format of your own implements (docs/cosimulation.md). A plug-in is a
// shared object that defines `weft_plugin_entry`. It needs this header and nothing else of weft.
#ifndef WEFT_PLUGIN_H
#define WEFT_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_PLUGIN_ABI 1
#define WEFT_PLUGIN_MAX_REGIONS 8
#define WEFT_PLUGIN_MAX_PARAMETERS 8

// The deltas are a row-major matrix (docs/format.md, "Stream order").
typedef struct {
  size_t rows;
  size_t columns;  // a multiple of subset_size
  size_t subset_size;
} weft_plugin_shape;

typedef struct {
  const uint8_t *bytes;
  size_t size;
} weft_plugin_region;

// An encoded tensor: regions that go to memory, and parameters that go to its descriptor.
typedef struct {
  uint32_t region_count, parameter_count;
  weft_plugin_region regions[WEFT_PLUGIN_MAX_REGIONS];
  uint32_t parameters[WEFT_PLUGIN_MAX_PARAMETERS];
} weft_plugin_stream;

// The functions keep no state: several threads may call them at once.
typedef struct {
  uint32_t abi;      // WEFT_PLUGIN_ABI
  const char *name;  // 1 to 31 letters, digits, '-', '_' or '.'

  // The most bytes that `encode` writes for this shape.
  size_t (*bound)(const weft_plugin_shape *shape);

  // Writes the regions anywhere in `out`, which is zeroed and has `bound` bytes, and describes them
  // in the zeroed `stream`. Returns 0, or another value if the format cannot hold these deltas.
  int (*encode)(const weft_plugin_shape *shape, const int8_t *deltas, uint8_t *out,
                weft_plugin_stream *stream);

  // Writes rows * columns deltas. Returns the status that hardware reports: 0 for success, or 1 to
  // 255. It may be given regions that are too short or too long, and must not read outside them.
  int (*decode)(const weft_plugin_shape *shape, const weft_plugin_stream *stream, int8_t *deltas);

  // May be NULL. Says in one line how delta `position` of a valid stream is coded, for `weft
  // check`.
  void (*explain)(const weft_plugin_shape *shape, const weft_plugin_stream *stream, size_t position,
                  char *text, size_t size);
} weft_plugin;

extern const weft_plugin weft_plugin_entry;

#ifdef __cplusplus
}
#endif

#endif
