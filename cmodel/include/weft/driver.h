// The accelerator's driver (docs/accelerator.md). It allocates nothing, and reaches the hardware
// only through weft_device. One job computes one layer:
//
//   weft_device_geometry -> weft_plan_layer -> weft_job_write -> weft_device_start -> interrupt
//   -> weft_device_finish
#ifndef WEFT_DRIVER_H
#define WEFT_DRIVER_H

#include "weft/codec.h"
#include "weft/conv.h"
#include "weft/hardware.h"
#include "weft/registers.h"

WEFT_BEGIN_DECLS

// The sizes that tiling depends on.
typedef struct {
  uint32_t subset_size;    // m; also the bytes in a slot of the activation buffer
  uint32_t block_pixels;   // pixels that one subset meets in a cycle: MACs / m
  uint32_t group_filters;  // the most filters in a COMPUTE command; also the bytes in a bus word
  uint32_t buffer_slots;   // in the activation buffer
  uint32_t ring_subsets;   // in the weight ring
  uint32_t tile_pixels;    // in each half of the output buffer
} weft_geometry;

// Shares out the hardware's buffer budget, as the RTL does for the named configurations. Fails if
// the figures make no machine.
weft_status weft_geometry_of(const weft_hardware *hardware, weft_geometry *geometry,
                             weft_error *error);

// Subsets in the store of depthwise weights.
static inline uint32_t weft_kept_subsets(const weft_geometry *geometry) {
  return WEFT_MAX_TAPS * geometry->group_filters / geometry->subset_size;
}

// How a layer is cut up. It depends on the layer's shape, not on its weights.
typedef struct {
  weft_geometry geometry;
  weft_conv conv;          // the layer; the pixels of a pointwise one are put in a single row
  bool gathered;           // each pixel holds its whole window, instead of sharing its neighbours'
  uint32_t buffers;        // tiles in the activation buffer at once: 1 or 2
  uint32_t rows, columns;  // output pixels in a tile
  uint32_t pitch;          // slots from a pixel to the one below
  uint32_t area;           // slots from one phase or gathered depthwise tap to the next
  uint32_t plane;          // slots from a pixel's m bytes to its next m
  uint32_t depth;          // subsets in a filter; taps if depthwise
  uint32_t pass_depth;     // how many of those one pass takes
} weft_plan;

// Finds a tiling for any valid layer. The plan keeps the pointer `conv->filters`.
void weft_plan_layer(const weft_geometry *geometry, const weft_conv *conv, weft_plan *plan);

// A planned layer and where its data lie. Addresses are the accelerator's, with any alignment.
typedef struct {
  const weft_plan *plan;
  uint32_t input, output;         // NHWC tensors
  const weft_descriptor *stream;  // the whole weight tensor, with adjacent subsets
  weft_memory weights;            // the stream's bytes, read only to find restart points
  const uint32_t *restarts;       // NULL, or weft_list_restarts(), which saves that search
} weft_job;

// Some depthwise layers, and layers of several passes, fetch slices. This lists every restart point
// of a stream, as bit offsets from each region's address, in weft_restart_words() words.
size_t weft_restart_words(const weft_descriptor *stream);
weft_status weft_list_restarts(const weft_descriptor *stream, weft_memory weights,
                               uint32_t *restarts, weft_error *error);

typedef enum {
  WEFT_COMMAND_LOAD = 0,  // goes to the load list, the others to the compute list
  WEFT_COMMAND_TAP = WEFT_OPCODE_TAP,
  WEFT_COMMAND_STREAM = WEFT_OPCODE_STREAM,
  WEFT_COMMAND_DEPTHWISE = WEFT_OPCODE_DEPTHWISE,
  WEFT_COMMAND_COMPUTE = WEFT_OPCODE_COMPUTE,
} weft_command_kind;

// A command before packing.
typedef struct {
  weft_command_kind kind;
  union {
    weft_load_record load;
    weft_tap_record tap;
    weft_stream_record stream;
    weft_depthwise_record depthwise;
    weft_compute_record compute;
  };
  const weft_descriptor *slice;  // STREAM: what it fetches
  uint32_t first_subset;         // STREAM: where the slice starts in the tensor
  uint32_t first_filter;         // DEPTHWISE and COMPUTE
  uint32_t first_depth;          // DEPTHWISE and COMPUTE: where the pass starts in each filter
} weft_command;

typedef void (*weft_command_sink)(void *context, const weft_command *command);

// Hands the job's commands to `sink` in order, a tile's loads before the commands that use them.
// Fails if the stream does not fit the layer, or is damaged where restart points are needed.
weft_status weft_job_commands(const weft_job *job, weft_command_sink sink, void *context,
                              weft_error *error);

// Words that a command takes in its list, with the descriptor or filter records after it.
size_t weft_command_words(const weft_command *command);

// A command list in memory that the accelerator reads.
typedef struct {
  uint32_t *words;   // NULL to count only
  size_t capacity;   // in words
  uint32_t address;  // of words[0], a multiple of WEFT_LIST_ALIGNMENT
  size_t count;      // set by weft_job_write
} weft_list;

// Writes both lists and the job's registers. Sets each `count` even if it fails with WEFT_ERR_LIMIT
// because a list is too short.
weft_status weft_job_write(const weft_job *job, weft_list *loads, weft_list *computes,
                           weft_job_record *registers, weft_error *error);

// Register access. `offset` is in bytes.
typedef struct {
  uint32_t (*read)(void *context, uint32_t offset);
  void (*write)(void *context, uint32_t offset, uint32_t value);
  void *context;
} weft_device;

// Fails if the device is not this version of the accelerator.
weft_status weft_device_geometry(const weft_device *device, weft_geometry *geometry,
                                 weft_error *error);

// The device must not be busy, and the lists, weights and input must be visible to it.
void weft_device_start(const weft_device *device, const weft_job_record *registers);

// Whether the job has ended; the interrupt line says the same.
bool weft_device_done(const weft_device *device);

// Ends a running job early, with WEFT_RESULT_ABORTED once the bus is quiet.
void weft_device_stop(const weft_device *device);

// Clears the interrupt of a job that has ended, and returns its weft_result or weft_stream_status.
uint32_t weft_device_finish(const weft_device *device);

// "ok", "read-error", "truncated" and so on.
const char *weft_result_name(uint32_t result);

WEFT_END_DECLS

#endif
