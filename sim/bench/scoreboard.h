// Compares the fetch unit's output, beat by beat, with what the C decoder gave.
#ifndef WEFT_SIM_SCOREBOARD_H
#define WEFT_SIM_SCOREBOARD_H

#include "weft/status.h"
#include "weft/stream.h"

WEFT_BEGIN_DECLS

// The pointers must stay valid until the stream's last beat.
typedef struct {
  const char *name;  // starts each message, such as "layer 3 (conv1)"
  weft_stream_status status;
  const int8_t *deltas;   // compared only if the status is OK
  size_t positions;       // of the stream; after an error, the most that may be delivered
  size_t first_position;  // of a slice in its tensor, for messages
  int8_t *decoded;        // unless NULL, receives the design's deltas of an OK stream
} weft_expected_stream;

// One transfer of the output stream.
typedef struct {
  const void *deltas;    // a byte per lane
  uint32_t keep, empty;  // a bit per subset
  bool last;
  uint8_t status;  // with `last`
} weft_beat;

typedef struct weft_scoreboard weft_scoreboard;

weft_status weft_scoreboard_create(uint32_t lanes, uint32_t subset_size,
                                   weft_scoreboard **scoreboard, weft_error *error);
void weft_scoreboard_free(weft_scoreboard *scoreboard);

// Queues a stream behind those already expected.
weft_status weft_scoreboard_expect(weft_scoreboard *scoreboard, const weft_expected_stream *stream,
                                   weft_error *error);

// Fails with WEFT_ERR_MISMATCH, naming the stream, the weight, both values and the cycle.
weft_status weft_scoreboard_check(weft_scoreboard *scoreboard, const weft_beat *beat,
                                  uint64_t cycle, weft_error *error);

// Forgets the streams that are expected.
void weft_scoreboard_clear(weft_scoreboard *scoreboard);

// Streams whose last beat has yet to come.
size_t weft_scoreboard_pending(const weft_scoreboard *scoreboard);

WEFT_END_DECLS

#endif
