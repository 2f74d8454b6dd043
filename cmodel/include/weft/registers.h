// The accelerator's register map and command format (docs/accelerator.md). This file is their one
// source: a test holds rtl/engine/weft_engine_pkg.sv and the docs to it.
//
// A record is a string of little-endian 32-bit words. X(name, first bit, bits) lists its fields;
// none crosses a word, and bits outside the fields are 0.
#ifndef WEFT_REGISTERS_H
#define WEFT_REGISTERS_H

#include <stdint.h>

#include "weft/api.h"

WEFT_BEGIN_DECLS

#define WEFT_ACCELERATOR_ID 0x77656601U  // "wef" and the version of this interface
#define WEFT_LIST_ALIGNMENT 256U         // of a command list's address, in bytes
#define WEFT_MAX_TAPS 128U               // entries in the tap table
#define WEFT_DRAIN_CYCLES 4U             // to requantise one filter's sums for a block of pixels

// X(name, byte offset)
#define WEFT_REGISTERS(X) \
  X(ID, 0x00)             \
  X(SIZES, 0x04)          \
  X(CONTROL, 0x08)        \
  X(STATUS, 0x0c)         \
  X(JOB, 0x10)            \
  X(CYCLES, 0x40)         \
  X(MAC_CYCLES, 0x44)     \
  X(WEIGHT_BEATS, 0x48)   \
  X(READ_BEATS, 0x4c)     \
  X(WRITE_BEATS, 0x50)

// Why a job ended. 1 to 5 are the weft_stream_status of a weight stream.
#define WEFT_RESULTS(X) \
  X(OK, 0)              \
  X(READ_ERROR, 8)      \
  X(WRITE_ERROR, 9)     \
  X(BAD_COMMAND, 10)    \
  X(ABORTED, 11)

// The first field of each command in the compute list.
#define WEFT_OPCODES(X) \
  X(TAP, 1)             \
  X(STREAM, 2)          \
  X(DEPTHWISE, 3)       \
  X(COMPUTE, 4)

// Base-2 logarithms of the fields of weft_geometry.
#define WEFT_SIZES_FIELDS(X) \
  X(subset_size, 0, 4)       \
  X(block_pixels, 4, 4)      \
  X(group_filters, 8, 4)     \
  X(buffer_slots, 12, 4)     \
  X(ring_subsets, 16, 4)     \
  X(tile_pixels, 20, 4)

#define WEFT_CONTROL_FIELDS(X) \
  X(start, 0, 1)               \
  X(stop, 1, 1)                \
  X(acknowledge, 2, 1)

#define WEFT_STATUS_FIELDS(X) \
  X(busy, 0, 1)               \
  X(done, 1, 1)               \
  X(result, 4, 4)

// What holds for a whole layer. Zero points and limits are unsigned: an int8 value plus 128.
#define WEFT_JOB_FIELDS(X)    \
  X(load_list, 0, 32)         \
  X(load_words, 32, 32)       \
  X(compute_list, 64, 32)     \
  X(compute_words, 96, 32)    \
  X(in_column_step, 128, 32)  \
  X(in_row_step, 160, 32)     \
  X(out_column_step, 192, 32) \
  X(out_row_step, 224, 32)    \
  X(pitch, 256, 16)           \
  X(plane, 272, 16)           \
  X(in_zero_point, 288, 8)    \
  X(out_zero_point, 296, 8)   \
  X(out_min, 304, 8)          \
  X(out_max, 312, 8)          \
  X(rounding, 320, 2)         \
  X(is_signed, 322, 1)        \
  X(double_buffered, 323, 1)

// The load list's only command: copies or fills a rectangle of pixels in the activation buffer.
#define WEFT_LOAD_FIELDS(X) \
  X(slot, 0, 16)            \
  X(first_byte, 16, 3)      \
  X(fill, 19, 1)            \
  X(publish, 20, 1)         \
  X(rows, 32, 16)           \
  X(columns, 48, 16)        \
  X(bytes, 64, 20)          \
  X(address, 96, 32)

// Sets one entry of the tap table.
#define WEFT_TAP_FIELDS(X) \
  X(opcode, 0, 3)          \
  X(index, 8, 7)           \
  X(offset, 16, 16)

// Fetches weights. A stream descriptor follows.
#define WEFT_STREAM_FIELDS(X) \
  X(opcode, 0, 3)             \
  X(keep, 3, 1)               \
  X(rewind, 4, 1)             \
  X(skip, 5, 2)               \
  X(taps, 8, 8)               \
  X(subsets, 16, 16)          \
  X(filters, 32, 32)

// Turns kept weights into depthwise filters.
#define WEFT_DEPTHWISE_FIELDS(X) \
  X(opcode, 0, 3)                \
  X(taps, 8, 8)                  \
  X(filters, 16, 8)              \
  X(run, 24, 8)                  \
  X(first_run, 32, 8)            \
  X(first, 40, 12)               \
  X(step, 52, 12)

// Applies a group of filters to a tile. A filter record follows for each.
#define WEFT_COMPUTE_FIELDS(X) \
  X(opcode, 0, 3)              \
  X(resume, 3, 1)              \
  X(suspend, 4, 1)             \
  X(retire, 5, 1)              \
  X(filters, 8, 8)             \
  X(slot, 16, 16)              \
  X(blocks, 32, 8)             \
  X(rows, 40, 12)              \
  X(columns, 52, 12)           \
  X(address, 64, 32)

// `bias` and `shift` are two's complement; `zero_point` is unsigned, as in the job.
#define WEFT_FILTER_FIELDS(X) \
  X(bias, 0, 32)              \
  X(mantissa, 32, 31)         \
  X(shift, 64, 6)             \
  X(zero_point, 72, 8)

// X(name, NAME, words)
#define WEFT_RECORDS(X)      \
  X(sizes, SIZES, 1)         \
  X(control, CONTROL, 1)     \
  X(status, STATUS, 1)       \
  X(job, JOB, 11)            \
  X(load, LOAD, 4)           \
  X(tap, TAP, 1)             \
  X(stream, STREAM, 2)       \
  X(depthwise, DEPTHWISE, 2) \
  X(compute, COMPUTE, 3)     \
  X(filter, FILTER, 3)

#define WEFT_DECLARE_REGISTER(name, value) WEFT_REGISTER_##name = (value),
#define WEFT_DECLARE_RESULT(name, value) WEFT_RESULT_##name = (value),
#define WEFT_DECLARE_OPCODE(name, value) WEFT_OPCODE_##name = (value),
typedef enum { WEFT_REGISTERS(WEFT_DECLARE_REGISTER) } weft_register;
typedef enum { WEFT_RESULTS(WEFT_DECLARE_RESULT) } weft_result;
typedef enum { WEFT_OPCODES(WEFT_DECLARE_OPCODE) } weft_opcode;

// Each record, `load` for example, has a struct weft_load_record with a member per field, a length
// WEFT_LOAD_WORDS, weft_pack_load(), which cuts each field to its bits, and weft_unpack_load().
#define WEFT_DECLARE_FIELD(name, first, bits) uint32_t name;
#define WEFT_DECLARE_RECORD(name, NAME, length)                               \
  enum { WEFT_##NAME##_WORDS = (length) };                                    \
  typedef struct {                                                            \
    WEFT_##NAME##_FIELDS(WEFT_DECLARE_FIELD)                                  \
  } weft_##name##_record;                                                     \
  void weft_pack_##name(const weft_##name##_record *record, uint32_t *words); \
  weft_##name##_record weft_unpack_##name(const uint32_t *words);
WEFT_RECORDS(WEFT_DECLARE_RECORD)

WEFT_END_DECLS

#endif
